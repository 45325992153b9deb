import pytest

from integration.sandbox import ids
from tests.e2e.safety.scene import add_checks


@pytest.fixture
def moved(tool, sandbox, soda):
    """Three synced checks, which then fail and move to a dataset that has no table."""
    checks = add_checks(sandbox, 3)
    assert tool.sync().ok
    archive = soda.add_dataset("archive")
    elsewhere = soda.add_check(archive, "template")
    soda.remove_check(elsewhere)
    for check in checks:
        check["datasets"] = elsewhere["datasets"]
        soda.set_result(check, "fail", tested=100, failed=7)


def state(tool):
    """Whether the first asset has the new full name, and whether it is linked."""
    return "archive" in tool.asset("orders 000").name, bool(tool.related("orders 000"))


@pytest.mark.usefixtures("moved")
def test_held_removals_keep_the_link_and_the_name_but_not_the_result(tool):
    tool.set("removal.max_assets", 2)
    preview = str(tool.sync(dry_run=True))
    assert "! orders 000 (these changes are held)\n      Full name:" in preview
    assert preview.count("unlink from") == 3

    for expected in ("partial", "held"):
        report = tool.sync().to_dict()
        assert (report["exit_code"], report["counts"]["held"], report["unwritten"]) == (3, 3, [])
        assert {each["state"] for each in report["checks"]} == {expected}
        assert (state(tool), tool.values("orders 000", ids.RESULT)) == ((False, True), [False])

    assert tool.sync(allow_removals=3).ok
    assert state(tool) == (True, False)
    tool.assert_in_sync()


@pytest.mark.usefixtures("moved")
@pytest.mark.parametrize(
    ("write", "is_linked"), [(("DELETE", "/relations/bulk"), True), (("PATCH", "/assets/bulk"), False)]
)
def test_the_rename_follows_the_removal(tool, collibra, write, is_linked):
    refused = {write}
    collibra.refuse(lambda method, route, item: (method, route) in refused, 403)

    report = tool.sync().to_dict()

    assert (report["exit_code"], state(tool)) == (3, (False, is_linked))
    assert [each["fields"] for each in report["changes"]] == [[]] * 3
    assert [each["fields"][0]["name"] for each in report["unwritten"]] == ["Full name"] * 3
    refused.clear()
    assert tool.sync().ok
    assert state(tool) == (True, False)


@pytest.mark.usefixtures("moved")
def test_a_refused_conversion_keeps_the_link_and_the_name(tool, sandbox, collibra):
    tool.config = sandbox.rule_config()
    collibra.refuse(lambda method, route, item: (method, route) == ("PATCH", "/assets/bulk") and "typeId" in item, 403)

    assert tool.sync().exit_code == 3
    assert state(tool) == (False, True)
