"""The verdict as text."""

from integration.commands.verdict.rules import Verdict
from integration.report.text import one_line


def format_verdict(verdict: Verdict) -> str:
    answers = {
        "Quality tab, checks on columns": verdict.quality_tab,
        "Quality tab, checks on a whole table": verdict.quality_tab_for_tables,
        "Table page": verdict.table_page,
        "Column page": verdict.column_page,
    }
    lines = []
    if verdict.unknowns:
        lines += ["The API cannot tell:", *(_item(f"- {each}") for each in verdict.unknowns), ""]
    lines.append("Verdict: will the checks show in Collibra?")
    lines += [_item(f"{place}: {answer.shows}. {answer.reason}") for place, answer in answers.items()]
    if verdict.admin_steps:
        lines += ["", "Send this list to your Collibra admin:"]
        lines += [_item(f"{number}. {step}") for number, step in enumerate(verdict.admin_steps, start=1)]
    return "\n".join(lines)


def _item(text: str) -> str:
    """One indented line, whatever the names in it contain."""
    return "  " + one_line(text, width=None)
