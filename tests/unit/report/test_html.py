import json
import re

import pytest

from integration.model import Check, Dataset, RowMetrics
from integration.report.html.render import render
from integration.sync.plan.changes import CheckRow, Plan
from integration.sync.result import RunResult


def page_of(url="", **fields):
    dataset = Dataset(id="id", name="orders", qualified_name="orders", path=())
    check = Check(key="key", id="id", name="loaded", dataset=dataset, status="pass", url=url, **fields)
    row = CheckRow(check=check, asset_id="key", adopted=False, subject=None, unlinked=())
    return render(RunResult(collibra_url=url, plan=Plan(checks=(row,))))


@pytest.mark.parametrize(
    ("tested", "failed", "shown"), [(10**6, 1, ">99.99%"), (10, 0, "100%"), (10, 10, "0%"), (0, 0, None)]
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
