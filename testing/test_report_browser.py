"""The stewards' page in headless Chromium: python -m pytest testing/test_report_browser.py

Each test appends a script to a copy of a page. It uses the page as a person would, and leaves what it saw in the DOM.
"""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pytest

from integration.sandbox import Sandbox, ids
from tests.support import CUSTOM_MAPPING, Tool, command

FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)
DRIVER = """
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((each) => each.textContent);
const cells = (id) => all(`#${id} tbody tr`).map((row) => [...row.cells].map((cell) => cell.innerText.trim()));
const range = (id) => one(`#${id} [role=status]`).textContent;
function type(id, text) {
  one(`#${id} input`).value = text;
  one(`#${id} input`).dispatchEvent(new Event("input"));
}
addEventListener("pageshow", () => {
  const seen = {};
  STEPS
  document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
});
"""
MARKUP = [
    "</script><script>document.title='run'</script>",
    "<img src=x onerror=\"document.title='run'\">",
    "<!--<script>",
    "</noscript></title><b>bold</b>",
    "\"'&amp; {{ 7 * 7 }} ${7} \\u003c",
    "__proto__",
    "注文 😀 مرحبا",
    "x" * 1500,
]


def look(page, steps, width=1200):
    """Runs `steps` in the page, and gives what they put in `seen`. Anything on the browser's console fails."""
    browser = shutil.which(os.environ.get("CHROMIUM") or "chromium")
    if not browser:
        pytest.fail("Chromium is not found. Put chromium on PATH, or set CHROMIUM to the browser.", pytrace=False)
    script = DRIVER.replace("STEPS", steps)
    digest = b64encode(sha256(script.encode()).digest()).decode()
    text = page.read_text(encoding="utf-8").replace("script-src ", f"script-src 'sha256-{digest}' ", 1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = Path(folder, "page.html")
        copy.write_text(f"{text}<script>{script}</script>", encoding="utf-8")
        flags = (f"--user-data-dir={folder}/profile", f"--window-size={width},900", "--enable-logging=stderr")
        arguments = [browser, *FLAGS, *flags, "--dump-dom", copy.as_uri()]
        ran = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert ":CONSOLE" not in ran.stderr, ran.stderr
    return json.loads(html.unescape(re.search(r"<output>(.*)</output>", ran.stdout, re.DOTALL)[1]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("pages"))
        patch.setenv("no_proxy", "127.0.0.1")
        yield Path.cwd()


@pytest.fixture(scope="module")
def demo(folder):
    assert command("--demo").code == 0
    return folder / "demo-report.html"


@pytest.fixture(scope="module")
def odd_names(folder):
    """Markup in every kind of text that users write, and in every list."""
    with Sandbox() as sandbox:
        soda, tool = sandbox.soda, Tool(sandbox, folder)
        tool.set(CUSTOM_MAPPING, {"limit": ids.THRESHOLD})
        urls = ("javascript:document.title='run'", "data:text/html,x", '//shop.example/"', 'https://shop.example/"><b>')
        for text, url in zip(MARKUP, urls * 2, strict=True):
            attributes = {"dimension": text, "limit": text}
            soda.add_check(soda.add_dataset(text), text, "fail", text, attributes=attributes, cloudUrl=url)
            sandbox.collibra.add_asset(text, ids.METRIC, ids.DEFAULT_DOMAIN, by=ids.SYNC_ACCOUNT)
        assert tool.command("--report-html", "odd.html").code == 3
    return folder / "odd.html"


@pytest.fixture(scope="module")
def large(folder):
    """10,000 checks on 500 datasets. Every hundredth fails, with as many rows as its number."""
    with Sandbox(log_bodies=False) as sandbox:
        datasets = [sandbox.soda.add_dataset(f"table_{number:03}") for number in range(500)]
        for number in range(10_000):
            failed = 0 if number % 100 != 99 else number
            status = "fail" if failed else "pass"
            sandbox.soda.add_check(datasets[number // 20], f"check {number:04}", status, tested=50_000, failed=failed)
        assert Tool(sandbox, folder).command("--dry-run", "--report-html", "large.html").code == 0
    return folder / "large.html"


@pytest.fixture(scope="module")
def no_plan(folder):
    assert command("--config", "<b>missing.yaml", "--report-html", "empty.html").code == 2
    return folder / "empty.html"


def test_the_demo_page_shows_what_fails_what_changed_and_what_did_not_link(demo):
    seen = look(
        demo,
        """for (const id of ["checks", "datasets", "changes", "unlinked"]) seen[id] = cells(id);
        seen.totals = texts("#totals strong");
        seen.links = all("#checks tbody tr:first-child a").map((link) => link.href);
        seen.bar = all("#datasets tbody tr:first-child .bar span").map((part) => part.offsetWidth);
        seen.patterns = all("#totals .swatch").map((each) => getComputedStyle(each))
          .map((style) => style.backgroundImage + style.outlineStyle);""",
    )

    assert seen["totals"] == ["2", "1", "1", "15"]
    assert [row[0].split()[0] for row in seen["checks"]] == ["✕Fail", "✕Fail", "!Warn", "–No"]  # noqa: RUF001
    assert seen["checks"][0][1:5] == [
        "Method is a known one\nshop.public.payments · method",
        "208",
        "269,904",
        "99.92%",
    ]
    assert [re.search("/(checks|asset)/", link)[1] for link in seen["links"]] == ["checks", "asset"]
    assert seen["datasets"][0] == ["shop.public.payments", "", "1 failing, 1 no result, 2 passing"]
    assert [round(4 * width / sum(seen["bar"]), 1) for width in seen["bar"]] == [1, 1, 2]
    assert len(set(seen["patterns"])) == 4
    assert [row[0] for row in seen["changes"]] == ["Deleted", "Changed", "Changed", "New", "On table", "On table"]
    assert "Rows Failed: 3331 → 0" in seen["changes"][2][2]
    assert "no table whose name ends in shop>public>returns" in seen["unlinked"][0][1]


def test_datasets_totals_and_search_narrow_the_checks(demo):
    seen = look(
        demo,
        """const note = (step) => (seen[step] = texts("#checks .name"));
        type("checks", " UNIQUE payments"); note("search");
        type("checks", "no such check"); seen.none = range("checks");
        one("#checks .all").click(); note("all");
        all("#datasets .name").at(-1).click(); note("dataset");
        one("#only-dataset").click(); note("cleared");
        one("#totals .warn").click(); note("total");""",
    )

    assert seen["search"] == ["Payment id is unique"]
    assert seen["none"] == "Nothing matches."
    assert seen["dataset"] == ["Every return has a reason", "Returns are loaded"]
    assert seen["total"] == ["Total is not negative"]
    assert len(seen["all"]) == len(seen["cleared"]) == 19


def test_users_text_stays_text(odd_names):
    seen = look(
        odd_names,
        """for (const id of ["checks", "rejects", "unlinked", "leftovers", "changes", "datasets"]) {
          seen[id] = texts(`#${id} .name`);
        }
        seen.title = document.title;
        seen.foreign = all("img, b").length;
        seen.scripts = document.scripts.length;
        seen.schemes = all("section a").map((link) => link.protocol);""",
    )

    for name in ("checks", "rejects", "unlinked", "leftovers", "changes"):
        assert sorted(seen[name]) == sorted(MARKUP), name
    assert sorted(seen["datasets"]) == sorted(f"shop.public.{text}" for text in MARKUP)
    assert seen["title"].startswith("Data quality report")
    assert (seen["foreign"], seen["scripts"]) == (0, 3)
    assert set(seen["schemes"]) == {"http:", "https:"}


def test_the_policy_stops_a_script_that_is_not_the_page_s_own(demo, tmp_path):
    page = tmp_path / "page.html"
    page.write_text(demo.read_text(encoding="utf-8") + "<script>document.title = 'run'</script>", encoding="utf-8")

    with pytest.raises(AssertionError, match="Content Security Policy"):
        look(page, "")


def test_10_000_checks_can_be_paged_searched_and_printed_in_a_small_dom(large):
    seen = look(
        large,
        """seen.elements = [];
        function note(step) {
          seen[step] = [texts("#checks .name")[0], range("checks").replace("\\u2013", "-")];
          seen.elements.push(all("*").length);
        }
        note("first");
        one("#checks .next").click(); note("next");
        one("#checks .all").click(); note("all");
        type("checks", "check 4321"); note("search");
        type("datasets", "table_499"); one("#datasets .name").click(); note("dataset");
        one("#checks .all").click();
        dispatchEvent(new Event("beforeprint")); seen.printed = cells("checks").length;
        dispatchEvent(new Event("afterprint")); note("after");""",
    )

    assert seen["first"] == ["check 9999", "1-25 of 100 matching, out of 10,000"]
    assert seen["next"] == ["check 7499", "26-50 of 100 matching, out of 10,000"]
    assert seen["all"] == seen["after"] == ["check 9999", "1-25 of 10,000"]
    assert seen["search"] == ["check 4321", "1 matching, out of 10,000"]
    assert seen["dataset"] == ["check 9999", "20 matching, out of 10,000"]
    assert seen["printed"] == 500
    assert max(seen["elements"]) < 2_000


def test_a_run_with_no_plan_shows_its_error_and_no_results(no_plan):
    seen = look(no_plan, 'seen.verdict = one("#verdict").innerText; seen.parts = all("section, #totals").length;')

    assert "The run did not start" in seen["verdict"]
    assert "<b>missing.yaml" in seen["verdict"]
    assert seen["parts"] == 0


@pytest.mark.parametrize("width", [500, 800, 1200])
@pytest.mark.parametrize("page", ["demo", "odd_names"])
def test_the_page_fits_the_window_and_loads_nothing(request, page, width):
    seen = look(
        request.getfixturevalue(page),
        """seen.overflow = document.documentElement.scrollWidth - document.documentElement.clientWidth;
        seen.loaded = performance.getEntriesByType("resource").length;
        seen.dangling = all("nav a").filter((link) => !one(link.hash)).length;""",
        width,
    )

    assert seen == {"overflow": 0, "loaded": 0, "dangling": 0}
