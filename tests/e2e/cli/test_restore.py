import json

import fsspec
import pytest

from integration.sandbox import ids
from tests.support import command


@pytest.fixture
def datasets(sandbox):
    """One person is made Owner of the top community. The last dataset has no owner in Soda."""
    soda, collibra = sandbox.soda, sandbox.collibra
    found = [soda.add_dataset(name) for name in ("orders", "payments", "returns")]
    owners = ([soda.add_user("a@shop.example"), soda.add_group("Finance")], [soda.add_user("b@shop.example")], [])
    for dataset, each in zip(found, owners, strict=True):
        soda.add_check(dataset, "Has rows")
        soda.set_owners(dataset, each)
    collibra.catalog_tables(soda)
    soda.add_user("top@shop.example")
    collibra.add_responsibility(ids.COMPANY_COMMUNITY, collibra.add_user("top@shop.example"))
    return found


@pytest.fixture
def owners(sandbox, datasets):
    return lambda: [sandbox.soda.owners(each) for each in datasets]


@pytest.fixture
def before(owners):
    return owners()


@pytest.fixture
def report(tool, tmp_path, before, owners):
    tool.set("owners.mode", "replace")
    path = tmp_path / "report.json"
    assert tool.command("--report-json", path).code == 0
    assert owners() == [{"top@shop.example"}] * 3
    return path


def without_ids(report):
    document = json.loads(report.read_text())
    for update in document["dataset_updates"]:
        update["owners"] = {key: update["owners"][key] for key in ("old", "new")}
    report.write_text(json.dumps(document))


@pytest.mark.parametrize("has_ids", [True, False])
def test_an_owner_of_the_top_community_is_undone_by_one_command(sandbox, tool, report, owners, before, has_ids):
    if not has_ids:
        without_ids(report)
    preview = tool.command("--restore-soda", report, "--dry-run")
    assert (preview.code, sandbox.writes()) == (0, [])
    assert preview.out.count("Owners removed in Soda: top@shop.example") == 3

    assert tool.command("--restore-soda", report).code == 0

    assert owners() == before
    assert (tool.command("--restore-soda", report).code, sandbox.writes()) == (0, [])


def test_a_restore_has_a_report_that_undoes_it_and_is_no_successful_sync(tool, report, owners, tmp_path):
    second, metrics, page = tmp_path / "second.json", tmp_path / "metrics.prom", tmp_path / "page.html"
    tool.command("--restore-soda", report, "--report-json", second, "--metrics-file", metrics, "--report-html", page)

    assert 'exit_code{source="restore"} 0' in metrics.read_text()
    assert "last_success" not in metrics.read_text()
    assert "b@shop.example" in page.read_text()
    assert tool.command("--restore-soda", second).code == 0
    assert owners() == [{"top@shop.example"}] * 3


def test_a_dataset_that_was_changed_or_deleted_since_is_skipped_and_named(sandbox, tool, report, datasets, before):
    soda = sandbox.soda
    soda.set_owners(datasets[0], [soda.add_user("later@shop.example")])
    soda.remove_dataset(datasets[2])
    tool.set("rejects.reject_value", 10)

    ran = tool.command("--restore-soda", report)

    assert ran.code == 3
    assert "orders: Not restored: it was changed after that run (owners)" in ran.out
    assert "returns: Not restored: Soda does not list" in ran.out
    assert [soda.owners(each) for each in datasets[:2]] == [{"later@shop.example"}, before[1]]


@pytest.mark.parametrize("has_ids", [True, False])
def test_a_previous_owner_who_is_gone_is_reported(sandbox, tool, report, owners, before, has_ids):
    if not has_ids:
        without_ids(report)
    sandbox.soda.groups.clear()

    ran = tool.command("--restore-soda", report)

    assert (ran.code, owners()) == (3, [{"top@shop.example"}, *before[1:]])
    assert "shop.public.orders: " in ran.out


def test_owners_that_soda_keeps_are_reported(sandbox, tool, report):
    sandbox.soda.ignored_fields = {"owners"}

    ran = tool.command("--restore-soda", report)

    assert ran.code == 3
    assert "returns: owners: Soda accepted the update, but" in ran.out


def test_attributes_are_restored_or_cleared(sandbox, tool, datasets, tmp_path):
    sandbox.soda.define_attribute("area", "text")
    datasets[0]["attributes"] = {"area": "Sales"}
    tool.set("dataset_attributes", {"domain": "area"})
    tool.command("--report-json", tmp_path / "report.json")
    assert len({each["attributes"]["area"] for each in datasets}) == 1
    datasets[2]["attributes"]["area"] = "Edited"

    ran = tool.command("--restore-soda", tmp_path / "report.json")

    assert [each["attributes"].get("area") or None for each in datasets] == ["Sales", None, "Edited"]
    assert (ran.code, sandbox.soda.owners(datasets[2])) == (3, {"top@shop.example"})


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_report_is_read_from_a_bucket_with_a_bom(tool, report, owners, before, encoding):
    url = f"memory://reports/{encoding}.json"
    with fsspec.open(url, "wb") as file:
        file.write(report.read_text().replace("\n", "\r\n").encode(encoding))

    assert (tool.command("--restore-soda", url).code, owners()) == (0, before)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"<html>", "not JSON"),
        (b"\xff\x00\xfe", "not JSON"),
        (b"[]", "not a run's report"),
        (b'{"version": 1, "dry_run": false}', "dataset_updates is missing"),
        (b'{"version": 1, "dry_run": false, "dataset_updates": [{}]}', "dataset_updates.0.dataset_id"),
        (b'{"version": 2, "dry_run": false, "dataset_updates": []}', "format version 2"),
    ],
)
def test_anything_but_a_report_is_refused(tool, tmp_path, content, message):
    if content:
        (tmp_path / "file").write_bytes(content)

    ran = tool.command("--restore-soda", tmp_path / "file")

    assert ran.code == 2
    assert message in ran.err


@pytest.mark.parametrize("depth", [400, 100_000])
def test_a_deeply_nested_report_is_refused(tool, report, depth):
    document = json.loads(report.read_text(encoding="utf-8"))
    document["dataset_updates"][0]["attributes"] = [{"name": "tier", "old": "NESTED", "new": "NESTED"}]
    report.write_text(json.dumps(document).replace('"NESTED"', "[" * depth + "]" * depth), encoding="utf-8")

    ran = tool.command("--restore-soda", report)

    assert (ran.code, "levels deep" in ran.err) == (2, True)


def test_the_report_of_a_dry_run_is_refused(tool, datasets, tmp_path):
    tool.command("--dry-run", "--report-json", tmp_path / "plan.json")

    ran = tool.command("--restore-soda", tmp_path / "plan.json")

    assert ran.code == 2
    assert "report of a dry run" in ran.err


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ("--restore-soda r.json --report-json r.json", "--report-json would overwrite the file of --restore-soda"),
        ("--restore-soda r.json --dataset orders", "--dataset is not allowed with --restore-soda"),
        ("--restore-soda r.json --allow-removals 0", "--allow-removals is not allowed with --restore-soda"),
        ("--restore-soda r.json --uninstall", "--restore-soda is not allowed with --uninstall"),
        ("--restore-soda r.json --test-soda", "--restore-soda is not allowed with --test-soda"),
        ("--uninstall --dataset orders", "--dataset is not allowed with --uninstall"),
        ("--uninstall --init", "--uninstall is not allowed with --init"),
        ("--uninstall --explain orders", "--explain is not allowed with --uninstall"),
        ("--uninstall --scan-results s.json --prune", "--scan-results is not allowed with --uninstall"),
        ("--allow-owner-changes -1", "--allow-owner-changes: give a whole number"),
        ("--allow-owner-changes 0 --scan-results s.json", "--allow-owner-changes is not allowed with --scan-results"),
        ("--validate --dry-run", "--dry-run is not allowed with --validate"),
        ("--validate --test-soda", "--test-soda is not allowed with --validate"),
        ("--print-schema --validate", "--validate is not allowed with --print-schema"),
    ],
)
def test_conflicting_flags_are_refused(arguments, error):
    ran = command(*arguments.split())

    assert ran.code == 2
    assert error in ran.err


def test_validate_and_print_schema_need_no_service(sandbox, tool):
    assert (tool.command("--validate").code, sandbox.writes()) == (0, [])
    tool.set("removals.on_removed", "retire")
    assert tool.command("--validate").code == 2
    assert "removal" in json.loads(command("--print-schema").out)["properties"]
