"""Each function makes the shop's next sync fail or need attention."""

from tests.e2e.sync.helpers import script_asset


def break_config(tool):
    tool.set("http.max_workers", "many")


def refuse_sign_in(tool):
    tool.set("collibra.password", "not-the-password")


def fail_asset_writes(tool):
    tool.sandbox.faults.add("status", "collibra", "POST", "/assets/bulk", times=None, status=503)


def refuse_a_value(tool):
    """Rows Failed of "Every order has a customer", when it is first written."""
    tool.sandbox.collibra.refuse(
        lambda _method, route, item: route == "/attributes/bulk" and item["value"] == 3331, message="Too many."
    )


def hold_removals(tool):
    tool.set("removal.max_assets", 0)


def add_leftover(tool):
    script_asset(tool.sandbox.collibra, "old___orders")
