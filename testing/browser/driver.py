"""Opens a page in headless Chromium.

A test appends a script to a copy of the page. It uses the page as a person would, and leaves what it saw in the DOM.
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
const texts = (selector) => all(selector).map((each) => each.textContent);
const cells = (id) => all(`#${id} tbody tr`).map((row) => [...row.cells].map((cell) => cell.innerText.trim()));
const range = (id) => one(`#${id} [role=status]`).textContent.replace("\\u2013", "-");
const press = (selector, text) => all(`${selector} button`).find((each) => each.textContent.includes(text)).click();
const back = () => new Promise((done) => (addEventListener("popstate", done), history.back()));
function type(text) {
  one("#filters input").value = text;
  one("#filters input").dispatchEvent(new Event("input"));
}
function usePrintStyles() {
  const rules = [...document.styleSheets[0].cssRules];
  rules.find((rule) => rule.conditionText === "print").media.mediaText = "all";
  dispatchEvent(new Event("beforeprint"));
}
addEventListener("pageshow", async () => {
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


def look(page, steps, width=1200, fragment=""):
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
        arguments = [browser, *FLAGS, *flags, "--virtual-time-budget=5000", "--dump-dom", copy.as_uri() + fragment]
        ran = subprocess.run(arguments, capture_output=True, encoding="utf-8", timeout=120, check=True)
    assert ":CONSOLE" not in ran.stderr, ran.stderr
    return json.loads(html.unescape(re.search(r"<output>(.*)</output>", ran.stdout, re.DOTALL)[1]))
