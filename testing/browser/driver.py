"""Opens a page in headless Chromium, or in Firefox if TEST_BROWSER is "firefox".

A test appends a script to a copy of the page. It uses the page as a person would, and reports what it saw.
"""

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
from urllib.parse import unquote

import pytest

CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # No host name resolves, so no background service can make a request.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
)
# Chromium logs errors and policy violations as console messages, so the report is one too.
CHROMIUM_REPORTER = """
const report = (text) => console.log(`PAGE:${text}`);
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
# Firefox does not log its console, so the page writes its errors to standard output.
FIREFOX_REPORTER = """
const report = (text) => dump(`\\nPAGE:${text}\\n`);
const reportFailure = (text) => report(`error ${text}`);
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
function download(button = "#download") {
  const createURL = URL.createObjectURL;
  let file;
  URL.createObjectURL = (blob) => createURL((file = blob));
  return new Promise((done) => {
    HTMLAnchorElement.prototype.click = async function () {
      done([this.download, new TextDecoder("utf-8", { ignoreBOM: true }).decode(await file.arrayBuffer())]);
    };
    one(button).click();
  });
}
function usePrintStyles() {
  const rules = [...document.styleSheets[0].cssRules];
  rules.find((rule) => rule.conditionText === "print").media.mediaText = "all";
  dispatchEvent(new Event("beforeprint"));
}
addEventListener("pageshow", async () => {
  const seen = {};
  STEPS
  // The browser reports a rejected promise in a later task, which must come first.
  setTimeout(() => report(`seen ${encodeURIComponent(JSON.stringify(seen))}`), 50);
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
        message = run(copy.as_uri() + fragment, profile, width)
    seen = re.search(r'PAGE:seen ([^"\s]+)', message)
    assert seen, message
    return json.loads(unquote(seen[1]))


def _program(variable, default):
    path = shutil.which(os.environ.get(variable) or default)
    if not path:
        pytest.fail(f"The browser is not found. Put {default} on PATH, or set {variable} to it.", pytrace=False)
    return path


def _run_chromium(url, profile, width):
    flags = (f"--user-data-dir={profile}", f"--window-size={width},900", "--enable-logging=stderr")
    return _first_message([_program("CHROMIUM", "chromium"), *CHROMIUM_FLAGS, *flags, url], profile, ":CONSOLE")


def _run_firefox(url, profile, width):
    preferences = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in FIREFOX_PREFERENCES.items())
    (profile / "user.js").write_text("".join(preferences), encoding="utf-8")
    flags = ("--headless", "--no-remote", "--profile", profile, "--width", str(width), "--height", "900")
    return _first_message([_program("FIREFOX", "firefox-esr"), *flags, url], profile, "PAGE:")


def _first_message(arguments, profile, marker):
    """Runs the browser until it prints a line that has `marker`, which is the page's report or its first error."""
    # A killed browser leaves its temporary files, so they go where they are removed with the profile.
    environment = {**os.environ, "HOME": str(profile), "TMPDIR": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8", env=environment
    ) as browser:
        timer = threading.Timer(TIMEOUT_SECONDS, browser.kill)
        timer.start()
        try:
            return next((line for line in browser.stdout if marker in line), "The browser reported nothing.")
        finally:
            timer.cancel()
            browser.kill()


BROWSERS = {"chromium": (_run_chromium, CHROMIUM_REPORTER), "firefox": (_run_firefox, FIREFOX_REPORTER)}
