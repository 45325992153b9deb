"""After any series of changes in Soda, one run gives what a new tenant would get.

The planner's own test has hundreds of examples. These few cover the readers and writers too.
"""

from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from integration.sandbox import Sandbox
from tests.support import Tool

TABLES = ("orders", "ORDERS", "customers")
NAMES = st.sampled_from(["Same", "same", " Same ", "a>b <i>", "x" * 2100])
COLUMNS = st.sampled_from([None, "id", '"Total"', "id::text", "unknown"])
COUNTS = st.sampled_from([None, 0, 3, 1000])
STATUSES = st.sampled_from(["pass", "warn", "fail", "notEvaluated", "excluded"])
TEXTS = st.sampled_from([None, "", "a:\n  b < 1", "a:\n    b < 1", "&amp; <b>"])
ATTRIBUTES = st.fixed_dictionaries(
    {},
    optional={
        "description": st.sampled_from(["", "One", "<Two> &\nthree"]),
        "dimension": st.sampled_from(["", "Validity", "accuracy, Validity", "Unknown"]),
    },
)
PICKS = st.integers(0, 7)


def pick(items, number):
    return list(items.values())[number % len(items)]


def add_check(soda, number, name, column, attributes):
    soda.add_check(pick(soda.datasets, number), name, column=column, tested=10, failed=1, attributes=attributes)


def edit_check(soda, number, fields):
    pick(soda.checks, number).update(fields)


def scan(soda, number, status, tested, failed):
    soda.set_result(pick(soda.checks, number), status, tested, failed)


def move_check(soda, number, to):
    pick(soda.checks, number)["datasets"] = [{"id": pick(soda.datasets, to)["id"]}]


def remove_check(soda, number):
    # With no check left the guard holds the removals, which is tested apart.
    if len(soda.checks) > 1:
        soda.remove_check(pick(soda.checks, number))


def replace_dataset(soda, number, name):
    old = pick(soda.datasets, number)
    soda.add_check(soda.add_dataset(name), "Same")
    soda.remove_dataset(old)


def edit_dataset(soda, number, name, rulebook):
    fields = {"name": name, "qualifiedName": f"shop.public.{name}", "attributes": {"rulebook": rulebook}}
    pick(soda.datasets, number).update(fields)


def step(change, *arguments):
    return st.tuples(st.just(change), PICKS, *arguments)


FIELDS = {"name": NAMES, "column": COLUMNS, "definition": TEXTS, "attributes": ATTRIBUTES}
DATASET_NAMES = st.sampled_from([*TABLES, "uncatalogued"])
STEPS = st.one_of(
    step(add_check, NAMES, COLUMNS, ATTRIBUTES),
    step(edit_check, st.fixed_dictionaries({}, optional=FIELDS)),
    step(scan, STATUSES, COUNTS, COUNTS),
    step(move_check, PICKS),
    step(remove_check),
    step(replace_dataset, DATASET_NAMES),
    step(edit_dataset, DATASET_NAMES, st.sampled_from([None, "Sales", "Other"])),
)


def tool_on(sandbox, folder, quirks):
    sandbox.collibra.tidy_html = sandbox.collibra.trim_names = quirks
    for name in TABLES:
        sandbox.collibra.add_table(f"dwh>shop>public>{name}", ["id", "total"])
    tool = Tool(sandbox, folder)
    # A new tenant has no retired assets to compare with.
    tool.set("removal", {"on_removed": "delete", "max_percent": 100})
    return tool


@settings(
    max_examples=3,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(rounds=st.lists(st.lists(STEPS, min_size=5, max_size=12), min_size=2, max_size=3), quirks=st.booleans())
def test_one_run_converges_and_the_next_writes_nothing(fake_time, tmp_path, rounds, quirks):
    with Sandbox(clock=fake_time.monotonic) as lived, Sandbox(clock=fake_time.monotonic) as fresh:
        tool, soda = tool_on(lived, tmp_path, quirks), lived.soda
        for name in TABLES:
            soda.add_check(soda.add_dataset(name), "Same", column="id", attributes={"dimension": "Validity"})
        for steps in rounds:
            for change, *arguments in steps:
                change(soda, *arguments)
            assert tool.sync().ok
        tool.assert_in_sync()

        newcomer = tool_on(fresh, tmp_path, quirks)
        newcomer.config["soda"] = tool.config["soda"]
        assert newcomer.sync().ok
        assert lived.collibra.dump() == fresh.collibra.dump()
        assert len(tool.assets()) == len(soda.checks)
