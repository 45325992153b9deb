"""The values on a check's asset."""

import pytest

from integration.sandbox import ids
from tests.e2e.sync.helpers import attribute_of, cases, figures, link, one, script_asset, sync_and_verify
from tests.support import CUSTOM_MAPPING, warnings_of

SCALE = "collibra.general.passing_fraction_scale"
NEW_YEAR = 1_735_689_600_000
LEVELS = {"allowed": ("Low", "High", "A, B")}
# By kind: the type's traits, what each of Soda's values becomes, and the values that do not fit.
KINDS = {
    "Boolean": ({}, [("true", True), (" No ", False), (False, False), (["yes"], True)], ["maybe"]),
    "Numeric": ({}, [("0", 0), (" 1.5 ", 1.5), ("1e3", 1000), (0.1, 0.1)], ["many", "nan", "1_0", "1,5", True]),
    "Numeric integer": ({"is_integer": True}, [("3.0", 3)], ["3.5"]),
    "Date": ({}, [("2025-01-01", NEW_YEAR), ("2025-01-01T18:00:00Z", NEW_YEAR)], ["01/02/2025", "1701011200000"]),
    "String": ({}, [("a <b>\r\nc", "a <b>\r\nc"), (["x", None, " ", "y"], "x, y"), (2.0, "2"), (True, "true")], []),
    "String rich": ({"rich": True}, [("a <b>\r\nc", "a &lt;b&gt;<br>c")], []),
    "Script": ({}, [("a < b", "a < b")], []),
    "SingleValueList": (LEVELS, [(" high ", "High"), (["Low", ""], "Low")], ["Medium", ["Low", "High"]]),
    "MultiValueList": (LEVELS, [("low, High", ["High", "Low"]), ("A, B", ["A, B"]), (["Low"], ["Low"])], ["Low, x"]),
}


@pytest.fixture
def types(tool, collibra):
    """An attribute type of each kind, mapped from the check attribute of the same name."""
    mapping = {label: collibra.add_attribute_type(label, label.split()[0], **kind[0]) for label, kind in KINDS.items()}
    tool.set(CUSTOM_MAPPING, mapping)
    return mapping


@pytest.mark.parametrize("old_server", [False, True])
def test_a_custom_value_takes_the_form_of_its_attribute_type(tool, soda, collibra, orders, types, old_server):
    collibra.old_server = old_server
    empty = [(given, None) for given in ("", " ", None, [], [""], [None], {})]
    table = [(label, *pair) for label, (_, pairs, _) in KINDS.items() for pair in (*pairs, *empty)]
    for label, given, _ in table:
        soda.add_check(orders, f"{label} {given!r}", attributes={label: given})

    sync_and_verify(tool)

    assert [(label, given, one(tool.values(f"{label} {given!r}", types[label]))) for label, given, _ in table] == table


def test_a_value_that_does_not_fit_is_rejected_alone_and_the_old_one_goes(tool, soda, orders, types):
    table = [(label, pairs[0][0], unfit) for label, (_, pairs, unfits) in KINDS.items() for unfit in unfits]
    checks = [soda.add_check(orders, f"{label} {unfit}", attributes={label: fit}) for label, fit, unfit in table]
    tool.sync()
    for check, (label, _, unfit) in zip(checks, table, strict=True):
        check.update(attributes={label: unfit}, evaluationStatus="fail")

    assert tool.sync(dry_run=True).counts["held"] == len(table)
    result = tool.sync(allow_removals=len(table))

    assert (result.exit_code, result.counts["rejected"]) == (3, len(table))
    for label, _, unfit in table:
        assert tool.values(f"{label} {unfit}", types[label]) == []
        assert tool.values(f"{label} {unfit}", ids.RESULT) == [False]


@pytest.mark.parametrize("tidy_html", [False, True])
def test_text_in_rich_text_stays_text(tool, soda, collibra, orders, tidy_html):
    collibra.tidy_html = tidy_html
    text = "</code></pre><script>a && b</script> &lt; <!-- <![x"
    escaped = "&lt;/code&gt;&lt;/pre&gt;&lt;script&gt;a &amp;&amp; b&lt;/script&gt; &amp;lt; &lt;!-- &lt;![x"
    soda.add_check(orders, "markup", definition=text, attributes={"description": text})
    spaced = "\n  \"a\"\xa0 'b'\r\n\r\n\tc  \n"
    check = soda.add_check(orders, "spaces", definition=spaced, attributes={"description": spaced})
    check["cloudUrl"] += '?a=1&b="><img src=x>'

    sync_and_verify(tool)

    assert tool.values("markup", ids.PREDICATE) == [f"<pre><code>{escaped}</code></pre>"]
    assert tool.values("markup", ids.DESCRIPTION) == [escaped]
    assert "<img" not in one(tool.values("spaces", ids.URL))


@pytest.mark.parametrize("tidy_html", [False, True])
def test_a_definition_that_changes_only_in_its_spaces_is_written(tool, soda, collibra, orders, tidy_html):
    collibra.tidy_html = tidy_html
    changed = {"a:\n  b:\n  c: 1": "a:\n  b:\n    c: 1", "a:\n  like 'x y'": "a:\n  like 'x  y'"}
    checks = [soda.add_check(orders, old, definition=old) for old in changed]
    tool.sync()
    for check in checks:
        check["definition"] = changed[check["name"]]

    sync_and_verify(tool)

    for old, new in changed.items():
        assert tool.values(old, ids.PREDICATE) == [f"<pre><code>{new}</code></pre>"]


def test_other_spellings_of_the_same_rich_text_are_not_rewritten(tool, soda, collibra, orders):
    spellings = [
        "<pre>a:<br>&nbsp;&nbsp;b &#60; 1</pre>",
        '<div><pre class="x"><code>\r\na: \r\n  b &lt; 1\r\n</code></pre></div>',
        "<p>a:</p>\n<p>b &lt; 1</p>",
        "<pre><code>a: b &lt; 1</code></pre>",
    ]
    for spelling in spellings:
        soda.add_check(orders, spelling, definition="a:\n  b < 1\n", description="See https://wiki.example")
    tool.sync()

    for spelling in spellings:
        asset = tool.asset(spelling)
        for type_id, value in {ids.PREDICATE: spelling, ids.DESCRIPTION: f"See {link('https://wiki.example')}"}.items():
            collibra.change_attribute(attribute_of(asset, type_id).id, value, by=ids.SYNC_ACCOUNT)

    tool.assert_in_sync()


def test_plain_attribute_types_get_the_definition_and_link_without_markup(tool, soda, collibra, orders):
    script, plain = collibra.add_attribute_type("Code", "Script"), collibra.add_attribute_type("Address")
    tool.set("collibra.attribute_types.check_definition_attribute", script)
    tool.set("collibra.attribute_types.check_cloud_url_attribute", plain)
    check = soda.add_check(orders, "plain", definition="a < b")

    sync_and_verify(tool)

    assert (tool.values("plain", script), tool.values("plain", plain)) == (["a < b"], [check["cloudUrl"]])


def test_a_fixed_check_shows_no_failed_rows_and_only_differences_are_written(tool, soda, sandbox, orders):
    check = soda.add_check(orders, "fixed", "fail", tested=274_577, failed=3_331)
    tool.sync()
    soda.set_result(check, "pass", tested=274_577, failed=0)

    tool.sync()

    assert figures(tool, "fixed") == (True, 274_577, 0, 274_577, 100)
    assert [(each.method, len(each.body)) for each in sandbox.writes()] == [("PATCH", 4)]
    tool.assert_in_sync()


def test_a_value_gone_from_soda_goes_from_collibra(tool, soda, orders):
    check = soda.add_check(orders, "emptied", tested=5, failed=0, attributes={"description": "Words"})
    tool.sync()
    assert len(tool.asset("emptied").attributes) == 10
    soda.set_result(check, "notEvaluated")
    del check["definition"], check["attributes"], check["cloudUrl"]

    sync_and_verify(tool)

    assert {each.type_id for each in tool.asset("emptied").attributes} == {ids.URL, ids.LAST_SYNC_DATE}


def test_the_last_sync_date_moves_once_a_day(tool, soda, sandbox, orders, fake_time):
    soda.add_check(orders, "daily", tested=5, failed=0)
    midnight = fake_time.now().replace(hour=0).timestamp() * 1000
    tool.sync()
    assert tool.values("daily", ids.LAST_SYNC_DATE) == [midnight]

    fake_time.advance(hours=14, minutes=50)
    tool.assert_in_sync()

    fake_time.advance(minutes=20)
    tool.sync()
    assert [item["value"] for write in sandbox.writes() for item in write.body] == [midnight + 86_400_000]
    assert tool.values("daily", ids.LAST_SYNC_DATE) == [midnight + 86_400_000]
    tool.assert_in_sync()


@pytest.mark.parametrize(("given", "warns"), [("", False), (None, False), ("abc-123", True)])
def test_a_part_without_a_usable_id_is_off_and_its_old_values_stay(tool, soda, orders, given, warns):
    check = soda.add_check(orders, "old", tested=4, failed=1, attributes={"dimension": "Validity"})
    tool.sync()
    keys = [f"collibra.attribute_types.{name}" for name in tool.config["collibra"]["attribute_types"]]
    keys.append("collibra.relation_types.check_to_dq_dimension_relation_type")
    for key in keys:
        tool.set(key, given)
    soda.set_result(check, "fail")
    soda.add_check(orders, "new", tested=4, failed=1, attributes={"dimension": "Validity"})

    result = sync_and_verify(tool)

    assert figures(tool, "old") == (True, 4, 1, 3, 75)
    assert tool.related("old", ids.METRIC_TO_DIMENSION) == ["Validity"]
    assert (tool.asset("new").attributes, tool.related("new", ids.METRIC_TO_DIMENSION)) == ([], [])
    assert [key in warnings_of(result) for key in keys] == [warns] * len(keys)


def test_results_are_managed_whoever_edited_them_and_the_lowest_id_stays(tool, soda, collibra, orders):
    soda.add_check(orders, "edited", "fail", tested=4, failed=1)
    tool.sync()
    asset = tool.asset("edited")
    first = attribute_of(asset, ids.ROWS_FAILED)
    collibra.add_attribute(asset.id, ids.ROWS_FAILED, 1, by=ids.SYNC_ACCOUNT)
    collibra.change_attribute(first.id, 0, by=ids.SYNC_ACCOUNT)
    collibra.change_attribute(attribute_of(asset, ids.RESULT).id, True)
    collibra.remove_attribute(attribute_of(asset, ids.LOADED_ROWS).id)

    sync_and_verify(tool)

    assert figures(tool, "edited") == (False, 4, 1, 3, 75)
    assert attribute_of(asset, ids.ROWS_FAILED) is first


def test_a_custom_value_that_a_steward_edited_stays_with_a_warning(tool, soda, collibra, orders):
    check = soda.add_check(orders, "edited", attributes={"description": "Soda's words"})
    tool.sync()
    collibra.change_attribute(attribute_of(tool.asset("edited"), ids.DESCRIPTION).id, "Better words")

    assert cases(sync_and_verify(tool), "previous_accounts") == ["shop.public.orders: edited: Description"]

    check["attributes"] = {}
    sync_and_verify(tool)
    assert tool.values("edited", ids.DESCRIPTION) == ["Better words"]


def test_a_mapped_threshold_is_filled_from_the_definition_and_never_removed(tool, soda, orders):
    tool.set(CUSTOM_MAPPING, {"threshold": ids.THRESHOLD})
    check = soda.add_check(orders, "limit", definition="checks for orders:\n  - missing_percent(id) < 5%\n")
    tool.sync()
    check["definition"] = "checks for orders:\n  - row_count > 0\n"

    sync_and_verify(tool)

    assert tool.values("limit", ids.THRESHOLD) == [0.05]


@pytest.mark.parametrize(
    ("scale", "stored", "score"),
    [(None, None, 98.79), (None, 0.5, 98.79), (None, 97.5, 98.79), ("fraction", 97.5, 0.9879), ("percent", 0.5, 98.79)],
)
def test_the_scale_is_the_setting_or_else_percent_whatever_is_stored(
    tool, soda, collibra, orders, scale, stored, score
):
    tool.set(SCALE, scale)
    old, _ = (soda.add_check(orders, name, tested=274_577, failed=3_331) for name in ("old", "new"))
    script_asset(collibra, "old___orders", old["cloudUrl"], score=stored)

    result = sync_and_verify(tool)

    assert [tool.values(name, ids.PASSING_FRACTION) for name in ("old", "new")] == [[score], [score]]
    assert SCALE not in warnings_of(result)


def test_a_type_of_the_tenants_own_gets_fractions(tool, soda, collibra, orders):
    own = collibra.add_attribute_type("Share Passed", "Numeric")
    tool.set("collibra.attribute_types.check_passing_fraction_attribute", own)
    soda.add_check(orders, "scored", tested=4, failed=1)

    assert warnings_of(sync_and_verify(tool)) == ""
    assert tool.values("scored", own) == [0.75]
