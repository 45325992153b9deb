"""A Collibra whose listings repeat rows, ignore filters, shift or never end, or that normalises names."""

import itertools
import subprocess
import sys
import unicodedata
from random import Random

import pytest

from integration.collibra.read import sweep as lookup
from integration.sandbox import ids
from integration.sandbox.collibra import content_reads, paging, people_reads, structure_reads
from integration.sandbox.web import Query, Reply
from tests.support import ROOT

OWNER = "owner@shop.example"


@pytest.fixture
def pages(monkeypatch):
    """Replaces the function that builds the sandbox's pages."""

    def replace(build, modules=(content_reads, people_reads, structure_reads)):
        for module in modules:
            monkeypatch.setattr(module, "page", build)

    return replace


@pytest.fixture
def datasets(soda, collibra):
    soda.add_user(OWNER)
    soda.add_user("steward@shop.example")
    owner, steward = collibra.add_user(OWNER), collibra.add_user("steward@shop.example")
    added = []
    for name in ("orders", "items"):
        table = collibra.add_table(f"dwh>shop>public>{name}", ["id"])
        collibra.add_responsibility(table, owner)
        collibra.add_responsibility(table, steward, ids.DATA_STEWARD_ROLE)
        added.append(soda.add_dataset(name))
        soda.add_check(added[-1], f"{name} filled", column="id", tested=10, failed=1)
    return added


def test_repeated_rows_cause_no_write(tool, datasets, pages):
    def twice(*arguments):
        reply = paging.page(*arguments)
        reply.body["results"] *= 2
        return reply

    assert tool.sync().ok
    pages(twice)
    tool.assert_in_sync()


@pytest.mark.parametrize(
    "ignored", ["assetId", "typeIds", "relationTypeId", "sourceId", "targetId", "roleIds", "resourceIds"]
)
def test_an_ignored_filter_changes_no_result(tool, soda, datasets, monkeypatch, ignored):
    assert tool.sync().ok
    if ignored == "relationTypeId":
        monkeypatch.setattr(lookup, "_ALWAYS_TARGETED", 0)
    dropped = []

    allow_only = Query.allow_only

    def drop_filter(query, names):
        dropped.append(query.pop(ignored, None))
        allow_only(query, names)

    monkeypatch.setattr(Query, "allow_only", drop_filter)
    tool.assert_in_sync()
    assert any(dropped)
    assert [soda.owners(each) for each in datasets] == [{OWNER}] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap needs Linux")
@pytest.mark.parametrize(
    ("module", "fields", "cause"),
    [
        (content_reads, lambda n: {"results": [], "nextCursor": f"c{n}"}, "pages were empty"),
        (structure_reads, lambda n: {"results": [{"id": f"r{n}"}], "total": 2**31 - 1}, "2,147,483,647 rows"),
    ],
)
def test_an_endless_listing_exits_1_and_names_the_cause(tool, sandbox, datasets, pages, module, fields, cause):
    numbers = itertools.count()

    def endless(*_):
        return Reply(200, fields(next(numbers)))

    pages(endless, [module])
    capped = 'export MALLOC_ARENA_MAX=2; ulimit -v 1048576; exec "$@"'
    arguments = ["sh", "-c", capped, "sh", sys.executable, ROOT / "main.py", "--config", tool.config_file()]
    ran = subprocess.run(arguments, capture_output=True, text=True, timeout=30, check=False)
    assert (ran.returncode, sandbox.writes()) == (1, [])
    assert cause in ran.stdout + ran.stderr


def test_over_1000_responsibilities_in_unstable_order(tool, sandbox, soda, collibra, pages):
    tool.set("owners.max_changes", 70)
    tool.set("owners.all_datasets", True)
    emails = [f"owner{number}@shop.example" for number in range(16)]
    users = [collibra.add_user(email) for email in emails]
    for email in emails:
        soda.add_user(email)
    # Enough tables for a sweep, and one group of 70 with more than a page of rows.
    tables = sorted((collibra.add_table(f"dwh>shop>public>t{number}"), f"t{number}") for number in range(490))
    owned = [soda.add_dataset(name) for _, name in tables][:70]
    for (table, _), user in itertools.product(tables[:70], users):
        collibra.add_responsibility(table, user)
    dice = Random(1)
    pages(lambda rows, *others: paging.page(dice.sample(rows, len(rows)), *others), [people_reads])

    assert tool.sync().ok
    assert [soda.owners(each) for each in owned] == [set(emails)] * 70
    assert sum(each.path.endswith("/responsibilities") for each in sandbox.requests) <= 13


@pytest.mark.parametrize(("kind", "path"), [("status", "/responsibilities"), ("drop", "/responsibilities")])
def test_unreadable_owners_stay_and_the_checks_are_synced(tool, sandbox, soda, datasets, kind, path):
    soda.set_owners(datasets[0], [soda.add_user("earlier@shop.example")])
    sandbox.faults.add(kind, "collibra", "GET", path, times=None)

    result = tool.sync()

    assert (result.exit_code, len(tool.assets())) == (3, 2)
    assert "No owners are synced" in result.to_dict()["rejects"][0]["reason"]
    assert soda.owners(datasets[0]) == {"earlier@shop.example"}


@pytest.mark.parametrize("form", ["NFC", "NFD", "NFKC"])
def test_a_normalised_name_is_not_rewritten(tool, soda, datasets, form):
    soda.add_check(datasets[0], "Caf\u00e9  cre\u0300me\u00a0\ufb01lled")
    assert tool.sync().ok
    for asset in tool.assets():
        asset.name = " ".join(unicodedata.normalize(form, asset.name).split())
        asset.display_name = " ".join(unicodedata.normalize(form, asset.display_name).split())
    tool.assert_in_sync()
