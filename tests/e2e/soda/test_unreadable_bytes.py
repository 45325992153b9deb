"""Values that no JSON encoder writes, from the raw bytes of a page or scan file to the report files."""

import json
from pathlib import Path

from integration.http import reply
from tests.core_results import item, scan

# The raw JSON that replaces each placeholder, and the cause that the reports must give.
UNREADABLE = {
    "byte": (b'"caf\xe9"', "not UTF-8"),
    "number": (b"9" * 5000, "too large"),
    "deep": (b"[" * 600 + b"]" * 600, "nested more than 50 levels"),
}
REPORTS = ("--report-json", "report.json", "--report-html", "report.html")


def corrupted(body):
    for name, (raw, _) in UNREADABLE.items():
        body = body.replace(f'"RAW-{name}"'.encode(), raw)
    return body


def assert_only_unreadable_checks_are_rejected(tool, *arguments):
    tool.set("rejects.location", str(Path("rejects").resolve()))

    ran = tool.command(*arguments, *REPORTS)

    assert ran.code == 3
    assert {asset.display_name for asset in tool.assets()} == {*UNREADABLE, "good"}
    report = json.loads(Path("report.json").read_text(encoding="utf-8"))
    reasons = {each["check"]: each["reason"] for each in report["rejects"]}
    assert reasons.keys() == UNREADABLE.keys()
    html = Path("report.html").read_text(encoding="utf-8")
    stored = Path("rejects", report["rejects_file"]).read_text(encoding="utf-8")
    for name, (_, cause) in UNREADABLE.items():
        assert cause in reasons[name]
        assert cause in html
        assert cause in stored


def test_a_page_with_unreadable_values_loses_only_those_checks(tool, soda, monkeypatch):
    dataset = soda.add_dataset("orders")
    checks = {name: soda.add_check(dataset, name) for name in UNREADABLE}
    assert tool.sync().ok
    for name, check in checks.items():
        check["attributes"] = {"description": f"RAW-{name}"}
    soda.add_check(dataset, "good")
    original = reply.Reply
    monkeypatch.setattr(reply, "Reply", lambda body, **fields: original(body=corrupted(body), **fields))

    assert_only_unreadable_checks_are_rejected(tool)


def test_a_scan_file_with_unreadable_values_loses_only_those_checks(tool):
    path = Path("results.json")
    path.write_text(json.dumps(scan(*(item(name, identity=name) for name in UNREADABLE))))
    assert tool.command("--scan-results", str(path)).code == 0
    items = [item(name, identity=name, attributes={"description": f"RAW-{name}"}) for name in UNREADABLE]
    path.write_bytes(corrupted(json.dumps(scan(*items, item("good", identity="good"))).encode()))

    assert_only_unreadable_checks_are_rejected(tool, "--scan-results", str(path), "--prune")
