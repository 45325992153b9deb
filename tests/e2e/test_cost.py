"""Request counts. Times are the benchmark's."""

import threading

import pytest

from integration.commands.verdict.recommended import SUMMARY_TYPES
from integration.sandbox import ids
from testing.benchmark_limits import CEILINGS, FIRST, IDLE, TENTH
from testing.estate import DATASETS_WITH_OTHER_OWNERS, Estate
from tests.support import command


def cost(tool, estate, **options):
    assert tool.sync(**options).ok
    assert list(estate.mismatches()) == []
    assert tool.sandbox.overlaps == 0
    return len(tool.sandbox.requests), len(tool.sandbox.writes())


def test_a_thousand_checks_stay_within_their_request_ceilings(tool, sandbox):
    estate = Estate(sandbox, 1000)

    requests, _ = cost(tool, estate, allow_owner_changes=DATASETS_WITH_OTHER_OWNERS)
    assert requests <= CEILINGS["1000", FIRST]["requests"]
    requests, writes = cost(tool, estate)
    assert requests <= CEILINGS["1000", IDLE]["requests"]
    assert writes == 0
    estate.rescan(0.1)
    assert cost(tool, estate)[0] <= CEILINGS["1000", TENTH]["requests"]
    estate.age_sync_dates()
    assert cost(tool, estate)[1] == 3


@pytest.mark.parametrize("has_summary", [False, True])
def test_the_config_from_init_stays_within_its_request_ceilings(sandbox, monkeypatch, has_summary):
    for wanted in SUMMARY_TYPES.values() if has_summary else ():
        sandbox.collibra.add_attribute_type(wanted.default.name, wanted.kinds[0])
    estate = Estate(sandbox, 1000, recommended=True)
    for name, value in {
        "COLLIBRA_BASE_URL": sandbox.collibra_url,
        "COLLIBRA_USERNAME": sandbox.collibra.username,
        "COLLIBRA_PASSWORD": sandbox.collibra.password,
        "SODA_BASE_URL": sandbox.soda_url,
        "SODA_API_KEY_ID": sandbox.soda.api_key_id,
        "SODA_API_KEY_SECRET": sandbox.soda.api_key_secret,
    }.items():
        monkeypatch.setenv(name, value)
    assert command("--init").code == 0

    for run in (FIRST, IDLE):
        sandbox.clear_log()
        assert command("--config", "config.yaml", "--allow-owner-changes", DATASETS_WITH_OTHER_OWNERS).code == 0
        assert list(estate.mismatches()) == []
        assert len(sandbox.requests) <= CEILINGS["init", run]["requests"]
    assert sandbox.writes() == []


def test_a_crowded_tenant_is_not_swept(tool, sandbox):
    estate = Estate(sandbox, 100)
    estate.crowd(25_000)

    for run in (FIRST, IDLE):
        assert cost(tool, estate)[0] <= CEILINGS["crowded", run]["requests"]
        rows = sum(len(record.reply.get("results", ())) for record in sandbox.requests if type(record.reply) is dict)
        assert rows < 2_500


def test_many_descriptions_do_not_stop_the_other_attribute_types_from_being_swept(tool, sandbox):
    estate = Estate(sandbox, 20)
    estate.crowd(4_000)
    tool.sync()

    assert cost(tool, estate)[1] == 0
    queries = [str(each.query) for each in sandbox.requests if each.path.endswith("/attributes")]
    targeted = [query for query in queries if "assetId" in query]
    assert len(targeted) == 20
    assert all(ids.DESCRIPTION in query and ids.RESULT not in query for query in targeted)


def test_datasets_without_checks_cost_nothing_in_collibra(tool, sandbox):
    def collibra_requests():
        tool.sync()
        return sorted((each.path, str(each.query)) for each in sandbox.requests if each.service == "collibra")

    Estate(sandbox, 30)
    tool.sync()
    before = collibra_requests()
    for number in range(200):
        sandbox.soda.add_dataset(f"idle_{number}")

    assert collibra_requests() == before


@pytest.mark.parametrize("damage", ["value", "asset", "relation", "owner"])
def test_the_benchmarks_verification_detects_a_wrong_catalog(tool, sandbox, damage):
    estate = Estate(sandbox, 10)
    cost(tool, estate)
    asset, collibra = tool.assets()[0], sandbox.collibra

    if damage == "value":
        collibra.add_attribute(asset.id, ids.ROWS_FAILED, 7)
    elif damage == "asset":
        collibra.remove_asset(asset.id)
    elif damage == "relation":
        collibra.remove_relation(next(iter(asset.relations)))
    else:
        sandbox.soda.set_owners(next(iter(sandbox.soda.datasets.values())), [])

    assert len(list(estate.mismatches())) == 1


@pytest.mark.parametrize("change", [Estate.age_sync_dates, Estate.rescan_first_dataset, Estate.core_scan])
def test_the_benchmarks_verification_detects_a_run_that_did_nothing(tool, sandbox, change):
    estate = Estate(sandbox, 10)
    cost(tool, estate)
    change(estate)

    assert len(list(estate.mismatches())) == 10


def test_columns_are_listed_once_while_sodas_rate_limit_delays_the_checks(tool, sandbox):
    for number in range(31):
        dataset = sandbox.soda.add_dataset(f"table_{number}")
        for column in range(20):
            sandbox.soda.add_check(dataset, f"Rule {number}.{column}", column=f"column_{column}")
    sandbox.collibra.catalog_tables(sandbox.soda)
    tool.set("tuning.default_page_size", 10)
    has_begun = threading.Event()

    def column_sweeps():
        listings = (each.query for each in list(sandbox.requests) if each.path.endswith("/assets"))
        return [query for query in listings if ids.COLUMN in query.get("typeIds", ()) and query.get("cursor") == [""]]

    def note_sweep():
        if column_sweeps():
            has_begun.set()

    overlapped = []
    sandbox.faults.add("call", "collibra", "GET", "/assets", times=None, callback=note_sweep)
    sandbox.faults.add("call", "soda", "GET", "/checks", callback=lambda: overlapped.append(has_begun.wait(20)))

    assert tool.sync().ok
    assert overlapped == [True]
    assert len(column_sweeps()) == 1
    assert tool.related("Rule 30.19") == ["dwh>shop>public>table_30>column_19(column)"]
