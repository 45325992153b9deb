"""How the console lists rejected records."""

import pytest

from integration.sandbox import ids

CAUSE = 'The attribute type "Threshold" cannot take the value'
FIX = "Correct the value in Soda, or have your Collibra admin change the type's options or kind."


@pytest.fixture
def add_limits(tool, soda):
    """Adds a check for each value, which the sync writes to the numeric type Threshold."""
    tool.config["soda"]["attributes"].update(
        custom_attributes_mapping_soda_attribute_name_to_collibra_attribute_type_id={"limit": ids.THRESHOLD}
    )
    orders = soda.add_dataset("orders")

    def add(values):
        for number, value in enumerate(values):
            soda.add_check(orders, f"check {number:02}", attributes={"limit": value})

    return add


def listing(ran):
    return ran.out[ran.out.index("Rejected records (") :].splitlines()


def test_one_cause_has_a_count_a_fix_and_three_examples(tool, add_limits):
    add_limits(f"low {number}" for number in range(53))

    ran = tool.command()

    assert listing(ran) == [
        "Rejected records (53):",
        f"  {CAUSE} (53).",
        f"    Fix: {FIX}",
        *(f"    shop.public.orders: check 0{n}: Threshold: 'low {n}' is not a number." for n in range(3)),
        "    and 50 more, which --report-json lists",
    ]
    assert (ran.code, ran.err.splitlines()[-1]) == (3, f"  53 in all: {CAUSE}. {FIX}")


def test_verbose_lists_every_record(tool, add_limits):
    add_limits(["low"] * 53)

    lines = listing(tool.command("--verbose"))

    assert sum("is not a number" in line for line in lines) == 53
    assert not any("more, which" in line for line in lines)


def test_a_rare_reason_is_among_the_examples(tool, add_limits):
    add_limits(["low"] * 9 + ["high"])

    assert "    shop.public.orders: check 09: Threshold: 'high' is not a number." in listing(tool.command())


def test_the_most_frequent_cause_comes_first(tool, collibra, add_limits):
    add_limits([7, "low", "high"])
    collibra.refuse(lambda _method, route, item: route == "/attributes/bulk" and item["typeId"] == ids.THRESHOLD)

    causes = [line for line in listing(tool.command())[1:] if not line.startswith("    ")]

    assert causes == [f"  {CAUSE} (2).", "  Collibra did not accept attributes of the type Threshold (status 400) (1)."]


def test_tolerated_records_are_listed_but_are_no_reason_for_attention(tool, add_limits):
    add_limits(["low"] * 2)
    tool.set("rejects.reject_value", 2)

    ran = tool.command()

    assert listing(ran)[:2] == ["Rejected records (2, within rejects.reject_value):", f"  {CAUSE} (2)."]
    assert (ran.code, "Records rejected" in ran.err) == (0, False)
