"""After any history of changes in Soda, one plan gives what a new tenant would get, and the next plan is empty."""

from dataclasses import replace
from random import Random

import pytest

from integration.attributes.checks import FAILING_SINCE
from integration.model import RowMetrics
from tests.unit.sync.catalog import RESOLVED, Catalog, check

NAMES = ["Same", "same", " Same ", "a>b <i>", "x" * 2100]
COUNTS = [None, 0, 3, 1000]


# Failing Since is the one value that depends on earlier runs.
WITHOUT_PAST = replace(
    RESOLVED, attributes={key: each for key, each in RESOLVED.attributes.items() if key != FAILING_SINCE}
)


def random_check(dice, number):
    attributes = {
        "description": dice.choice([None, "", "One", "<Two> &\nthree"]),
        "dimension": dice.choice([None, "", "Validity", "Accuracy, Validity", "Unknown"]),
    }
    made = check(
        str(number),
        table=dice.choice(["orders", "customers", "uncatalogued"]),
        column=dice.choice([None, "id", "total", "unknown"]),
        status=dice.choice(["pass", "warn", "fail", "notEvaluated"]),
        definition=dice.choice([None, "a:\n  b < 1", "a:\n    b < 1", "&amp; <b>"]),
        rows=RowMetrics.of(dice.choice(COUNTS), dice.choice(COUNTS)),
        attributes=attributes,
    )
    return replace(made, name=dice.choice(NAMES))


@pytest.mark.parametrize("first_seed", range(0, 300, 100))
@pytest.mark.parametrize("on_removed", ["retire", "delete"])
def test_one_run_converges_and_the_next_changes_nothing(on_removed, first_seed):
    for seed in range(first_seed, first_seed + 100):
        dice = Random(seed)
        used, new = Catalog(removal={"on_removed": on_removed}), Catalog()
        for _ in range(3):
            checks = [random_check(dice, number) for number in dice.sample(range(4), dice.randint(1, 3))]
            used.sync(checks, resolved=WITHOUT_PAST)
        new.sync(checks, resolved=WITHOUT_PAST)

        assert used.plan(checks, resolved=WITHOUT_PAST).changes == (), seed
        retired = {key for key, each in used.assets.items() if each.status == RESOLVED.retired_status}
        assert {key: each for key, each in used.dump().items() if key not in retired} == new.dump(), seed
        assert len(used.assets) == len(checks) + (len(retired) if on_removed == "retire" else 0), seed
