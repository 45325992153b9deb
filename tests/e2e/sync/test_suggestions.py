import json
from pathlib import Path

import pytest
import yaml

from integration.sandbox import ids
from integration.sync.match.near_tables import MAX_SEARCHES


def printed(text):
    return text[text.index("table_mapping:\n") :]


def paste(tool, text):
    tool.config["table_mapping"] = yaml.safe_load(text)["table_mapping"]


def run(tool, *arguments):
    ran = tool.command("--report-json", "report.json", *arguments)
    assert ran.code == 0, ran.text
    return ran.out, json.loads(Path("report.json").read_bytes())


def choose(text, is_right):
    """Uncomment the other candidates, and delete those that a user would not choose."""
    lines = text.replace("# table:", "table:").splitlines()
    return "\n".join(line for line in lines if not line.startswith("    table:") or is_right(line))


def test_the_printed_entries_link_all_recorded_checks_and_change_no_other_link(tool, soda, collibra, reference):
    soda.load(reference / "recorded" / "soda-cloud-earlier.json")
    table_ids = collibra.catalog_tables(soda)
    names = {table.id: table.name for table in collibra.assets_of(ids.TABLE)}
    preview, _ = run(tool, "--dry-run")
    out, report = run(tool)
    assert f"Suggested table_mapping entries: {len(report['suggestions'])} (" in out
    assert "table_mapping:\n" not in out
    before = {each["id"]: each["linked_to"] for each in report["checks"] if each["linked_to"]}
    assert 0 < len(before) < 745

    # The recording's datasets without a prefix are catalogued directly under the system.
    paste(tool, choose(printed(preview), lambda line: line.count(">") == 1))
    out, report = run(tool)

    assert len(report["checks"]) == 745
    for check in report["checks"]:
        table = names[table_ids[check["dataset_id"]]]
        assert f"{check['linked_to']}>".startswith(f"{table}>")
        assert collibra.related(check["asset_id"], ids.COMPLIES_TO) == [check["linked_to"]]
    assert before.items() <= {each["id"]: each["linked_to"] for each in report["checks"]}.items()
    assert (report["suggestions"], "table_mapping:\n" in out) == ([], False)


@pytest.mark.parametrize("skips", [False, True])
@pytest.mark.parametrize(
    ("name", "table", "delimiter"),
    [
        ("v_items", "dwh>shop>public>items", ">"),
        ("items", "dwh>shop>public>items", "/"),
        ('it[e]ms "${X}" #: é*', 'dwh>moved>it[e]ms "${X}" #: é*', ">"),
    ],
)
def test_the_previews_entry_links_the_dataset(tool, soda, collibra, name, table, delimiter, skips):
    collibra.add_table(table)
    collibra.add_table("dwh>shop>public>customers")
    soda.add_check(soda.add_dataset(name), "rows")
    tool.set("collibra.general.naming_delimiter", delimiter)
    tool.set("soda.general.soda_no_collibra_dataset_skip_checks", skips)

    out, report = run(tool, "--dry-run")
    assert [len(each["candidates"]) for each in report["suggestions"]] == [1]
    paste(tool, printed(out))
    run(tool)

    assert tool.related("rows") == [table]


def test_the_searches_and_the_console_are_capped_but_not_the_json(tool, sandbox, soda, collibra):
    def searches():
        return sum(each.path.endswith("/assets") and each.query.get("limit") == ["200"] for each in sandbox.requests)

    for number in range(30):
        soda.add_check(soda.add_dataset(f"orders{number}"), "rows")
        collibra.add_table(f"dwh>place{number}>orders{number}")
    out, report = run(tool, "--dry-run")
    assert (len(yaml.safe_load(printed(out))["table_mapping"]), len(report["suggestions"])) == (20, 30)
    assert ("# and 10 more" in out, searches()) == (True, 0)

    for number in range(30):
        soda.add_check(soda.add_dataset(f"unknown{number}"), "rows")
    run(tool, "--dry-run")
    assert searches() == MAX_SEARCHES
