"""The result as one page for stewards. The lists travel as JSON, and the page's script shows a screenful at a time."""

from base64 import b64encode
from collections import Counter
from datetime import UTC
from hashlib import sha256
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from integration.report.lists import lists
from integration.sync.result import RunResult


def render(result: RunResult) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["number"] = "{:,}".format
    style, script, data = _part("page.css"), _part("page.js"), lists(result)
    return environment.from_string(_part("page.html")).render(
        run=result,
        started=result.started.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        counts=result.counts(),
        results=Counter(check["result"] for check in data["checks"]),
        data=data,
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)};"
            " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
    )


def _part(name: str) -> str:
    return (files("integration.report") / "page" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
