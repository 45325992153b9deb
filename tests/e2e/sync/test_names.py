"""One asset per check, whatever it is called."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import names, sync_and_verify


@pytest.mark.parametrize("delimiter", [">", " > ", "/"])
def test_the_full_name_joins_dataset_column_and_check_and_ends_in_the_id(tool, soda, orders, delimiter):
    tool.set("collibra.general.naming_delimiter", delimiter)
    soda.add_check(orders, "Filled", column="id")

    sync_and_verify(tool)

    asset = tool.asset("Filled")
    assert asset.name == f"shop.public.orders{delimiter}id{delimiter}Filled {asset.id[-8:]}"


def test_a_renamed_check_keeps_its_asset_even_when_two_swap_names(tool, soda, collibra, orders):
    first, second = soda.add_check(orders, "A", "pass"), soda.add_check(orders, "B", "fail")
    tool.sync()
    passing, failing = tool.asset("A"), tool.asset("B")
    first["name"], second["name"] = "B", "A"

    result = sync_and_verify(tool)

    assert (tool.asset("B"), tool.asset("A")) == (passing, failing)
    assert passing.name == f"shop.public.orders>B {passing.id[-8:]}"
    assert collibra.values(passing.id, ids.RESULT) == [True]
    assert [result.counts[f"checks_{verb}"] for verb in ("created", "updated", "deleted")] == [0, 2, 0]


def test_checks_and_datasets_of_one_name_stay_apart(tool, soda, collibra, orders):
    datasets = [
        orders,
        orders,
        soda.add_dataset("orders", datasource="replica"),
        soda.add_dataset("orders", "shop.raw"),
    ]
    checks = [soda.add_check(each, "Same", column="id", tested=9, failed=place) for place, each in enumerate(datasets)]

    def failed_rows():
        return sorted(value for asset in tool.assets() for value in collibra.values(asset.id, ids.ROWS_FAILED))

    sync_and_verify(tool)
    assert failed_rows() == [0, 1, 2, 3]

    soda.remove_check(checks[1])
    sync_and_verify(tool)
    assert failed_rows() == [0, 2, 3]


@pytest.mark.parametrize("trim_names", [False, True])
def test_long_and_odd_names_fit_and_sync_and_verify(tool, soda, collibra, orders, trim_names):
    collibra.trim_names = trim_names
    shown = {
        "  padded \n": "padded",
        "\x01control\x00": "control",
        'a>b <i>&"%\n\tü': 'a>b <i>&"%\n\tü',
        "x" * 2500 + "1": "x" * 2000,
        "x" * 2500 + "2": "x" * 2000,
        "y" * 1999 + " z": "y" * 1999,
        "z" + "😀" * 1500: "z" + "😀" * 999,
        "half \ud83d pair": "half ? pair",
    }
    for name in shown:
        soda.add_check(orders, name)
    blank = [soda.add_check(orders, name)["id"] for name in ("", " ", "\x01")]

    sync_and_verify(tool)

    assert names(tool) == sorted([*shown.values(), *blank])
    for asset in tool.assets():
        assert asset.name.endswith(asset.id[-8:])
        assert len(asset.name.encode("utf-16-le")) <= 4000
