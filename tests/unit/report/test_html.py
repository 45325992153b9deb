import json
import re
from dataclasses import replace

import pytest

from integration.api import SyncResult
from integration.model import Check, Dataset, RowMetrics
from integration.sync.plan.changes import Plan, PlannedCheck
from integration.sync.result import RunResult


def page_of(url="", **fields):
    dataset = Dataset(id="id", name="orders", qualified_name="orders", path=())
    check = Check(key="key", id="id", name="loaded", dataset=dataset, status="pass", url=url, **fields)
    row = PlannedCheck(check=check, asset_id="key", adopted=False, subject=None, unlinked=())
    return SyncResult(RunResult(collibra_url=url, plan=Plan(checks=(row,)))).to_html()


@pytest.mark.parametrize(
    ("tested", "failed", "shown"), [(10**6, 1, "99.99%"), (10, 0, "100%"), (10, 10, "0%"), (0, 0, None)]
)
def test_the_passing_share_is_100_only_when_no_row_failed(tested, failed, shown):
    html = page_of(rows=RowMetrics.of(tested, failed))

    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    assert data["checks"][0]["passing"] == shown


@pytest.mark.parametrize(
    ("url", "links"),
    [("HTTPS://shop.example/1", 2), ("javascript:go('https://shop.example')", 0), ("//shop.example", 0)],
)
def test_only_web_addresses_become_links(url, links):
    assert page_of(url).count("shop.example") == links


def test_owners_that_soda_refused_need_no_invitation():
    html = SyncResult(RunResult(ownership_failures=1)).to_html()

    assert "Ownership sync failures: 1." in html
    assert "invite" not in html


@pytest.mark.parametrize(("stale", "tone"), [(2, "pass"), (3, "warn")])
def test_the_headline_is_amber_when_over_a_fifth_of_the_checks_are_stale(stale, tone):
    dataset = Dataset(id="id", name="orders", qualified_name="orders", path=())
    check = Check(key="key", id="id", name="loaded", dataset=dataset, status="pass")
    row = PlannedCheck(check=check, asset_id="key", adopted=False, subject="orders", unlinked=())
    rows = tuple(replace(row, asset_id=str(number), is_stale=number < stale) for number in range(10))

    html = SyncResult(RunResult(plan=Plan(checks=rows))).to_html()

    assert f'id="verdict" class="{tone}"' in html
    assert (f"Of 10 checks, {stale} are stale." in html) == (tone == "warn")
