"""Renders the result as one HTML page. Table rows are embedded as JSON, and the page's script paginates them."""

from base64 import b64encode
from collections import Counter
from datetime import UTC
from hashlib import sha256
from importlib.resources import files
from typing import BinaryIO

from jinja2 import Environment, FunctionLoader, StrictUndefined

from integration.report.csv_report import DECIMAL_COLUMNS, result_of
from integration.report.html.changes import count_by_filter
from integration.report.html.checks import compressed_csv
from integration.report.html.tables import TRANSITION_LABELS, table_rows, transition_filter
from integration.report.sections import disabled_names, narrowing_note
from integration.report.write_status import WriteStatus
from integration.sync.result import RunResult

# The headline is amber if more than this share of the checks is not linked, or is stale.
_MANY = 0.2
# In the order in which they run.
_SCRIPTS = ("cells.js", "data.js", "search.js", "sorting.js", "list.js", "download.js", "downstream.js", "page.js")


def write_page(result: RunResult, file: BinaryIO) -> None:
    status = WriteStatus(result)
    data = table_rows(result, status)
    counts = result.counts()
    lacking = {"not linked": counts["checks_unlinked"], "stale": counts["checks_stale"]}
    transitions = Counter(map(transition_filter, result.transitions))
    render(
        "run.html",
        file,
        run=result,
        started=result.started.astimezone(UTC).strftime("%Y-%m-%d %H:%M UTC"),
        counts=counts,
        many={kind: count for kind, count in lacking.items() if count > _MANY * len(data["checks"]) > 0},
        results=Counter(map(result_of, result.plan.checks)),
        changes=count_by_filter(data["changes"]),
        transitions=transitions,
        transition_names=TRANSITION_LABELS,
        has_no_new_failure=not transitions["failing"] and _would_show_new_failures(result, counts),
        narrowing=narrowing_note(result) if result.scope.is_narrowed else "",
        disabled=disabled_names(result),
        data=data,
        csv=compressed_csv(result, status),
        decimal_columns=list(DECIMAL_COLUMNS),
    )


def _would_show_new_failures(result: RunResult, counts: dict[str, int]) -> bool:
    """A first load reports no transitions. Without a history, neither does a result that was not written."""
    is_first_load = counts["checks_created"] + counts["checks_adopted"] >= counts["checks"]
    is_complete = result.is_recorded or not (result.disabled or result.rejects or result.has_unwritten_changes)
    return is_complete and not is_first_load and not result.error


def render(template: str, file: BinaryIO, **values: object) -> None:
    """The page in UTF-8. It is encoded piece by piece, because a large one does not fit in memory several times."""
    loader = FunctionLoader(_read_page_file)
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters["number"] = "{:,}".format
    style = _read_page_file("page.css")
    script = "".join(map(_read_page_file, _SCRIPTS))
    pieces = environment.get_template(template).stream(
        values,
        style=style,
        script=script,
        policy=(
            f"default-src 'none'; style-src {_csp_hash(style)}; script-src {_csp_hash(script)};"
            " base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        ),
    )
    # A lone surrogate in a name cannot be saved as UTF-8.
    pieces.dump(file, encoding="utf-8", errors="replace")


def _read_page_file(name: str) -> str:
    return (files("integration.report.html") / "page" / name).read_text(encoding="utf-8")


def _csp_hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"
