"""Opens a page in headless Chromium, or in Firefox if TEST_BROWSER is "firefox".

A test appends a script to a copy of the page. It uses the page as a person would, and reports what it saw.
"""

import html
import json
import os
import re
import shutil
import subprocess
import tempfile
import threading
from base64 import b64encode
from hashlib import sha256
from pathlib import Path

import pytest

CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)
CHROMIUM_REPORTER = """
const reportSeen = (json) => (document.body.appendChild(document.createElement("output")).textContent = json);
"""
FIREFOX_PREFERENCES = {
    "browser.dom.window.dump.enabled": True,
    # No host name resolves, so no background service can make a request.
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "termsofuse.bypassNotification": True,
    "browser.preonboarding.enabled": False,
    "browser.aboutwelcome.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "browser.newtabpage.enabled": False,
    "dom.ipc.processPrelaunch.enabled": False,
    "focusmanager.testmode": True,
}
# Firefox has no --dump-dom, so the page writes to standard output. The first line that it writes ends the test.
FIREFOX_REPORTER = """
const reportSeen = (json) => dump(`\\nPAGE:seen ${json}\\n`);
const reportFailure = (text) => dump(`\\nPAGE:error ${text}\\n`);
addEventListener("error", (event) => reportFailure(event.message));
addEventListener("unhandledrejection", (event) => reportFailure(event.reason));
addEventListener("securitypolicyviolation", (event) => reportFailure(`Content Security Policy: ${event.blockedURI}`));
for (const level of ["log", "info", "warn", "error"]) console[level] = reportFailure;
"""
TIMEOUT_SECONDS = 120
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
  reportSeen(JSON.stringify(seen));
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
    run, reporter = BROWSERS[os.environ.get("TEST_BROWSER") or "chromium"]
    reporter += "document.currentScript.remove();"
    script = DRIVER.replace("STEPS", steps)
    digests = " ".join(f"'sha256-{b64encode(sha256(each.encode()).digest()).decode()}'" for each in (reporter, script))
    text = page.read_text(encoding="utf-8").replace("script-src ", f"script-src {digests} ", 1)
    # The reporter runs first, to see the errors of the page's own script, and leaves no element behind.
    text = text.replace("<script", f"<script>{reporter}</script><script", 1)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy, profile = Path(folder, "page.html"), Path(folder, "profile")
        copy.write_text(f"{text}<script>{script}</script>", encoding="utf-8")
        profile.mkdir()
        return json.loads(run(copy.as_uri() + fragment, profile, width))


def _program(variable, default):
    path = shutil.which(os.environ.get(variable) or default)
    if not path:
        pytest.fail(f"The browser is not found. Put {default} on PATH, or set {variable} to it.", pytrace=False)
    return path


def _run_chromium(url, profile, width):
    flags = (f"--user-data-dir={profile}", f"--window-size={width},900", "--enable-logging=stderr")
    arguments = [_program("CHROMIUM", "chromium"), *CHROMIUM_FLAGS, *flags, "--virtual-time-budget=5000", "--dump-dom"]
    ran = subprocess.run([*arguments, url], capture_output=True, encoding="utf-8", timeout=TIMEOUT_SECONDS, check=True)
    assert ":CONSOLE" not in ran.stderr, ran.stderr
    return html.unescape(re.search(r"<output>(.*)</output>", ran.stdout, re.DOTALL)[1])


def _run_firefox(url, profile, width):
    preferences = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(preferences), encoding="utf-8")
    flags = ("--headless", "--no-remote", "--profile", profile, "--width", str(width), "--height", "900")
    with subprocess.Popen(
        [_program("FIREFOX", "firefox-esr"), *flags, url],
        stdout=subprocess.PIPE,
        encoding="utf-8",
        env={**os.environ, "HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"},
    ) as browser:
        timer = threading.Timer(TIMEOUT_SECONDS, browser.kill)
        timer.start()
        try:
            line = next((line for line in browser.stdout if line.startswith("PAGE:")), "Firefox reported nothing.")
        finally:
            timer.cancel()
            browser.kill()
    assert line.startswith("PAGE:seen "), line
    return line.removeprefix("PAGE:seen ")


BROWSERS = {"chromium": (_run_chromium, CHROMIUM_REPORTER), "firefox": (_run_firefox, FIREFOX_REPORTER)}
