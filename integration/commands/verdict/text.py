"""The verdict as text."""

from integration.commands.verdict.rules import Verdict
from integration.commands.verdict.steps import format_admin_list, indented


def format_verdict(verdict: Verdict) -> str:
    answers = {
        "Quality tab, checks on columns": verdict.quality_tab,
        "Quality tab, checks on a whole table": verdict.quality_tab_for_tables,
        "Table page": verdict.table_page,
        "Column page": verdict.column_page,
    }
    lines = []
    if verdict.unknowns:
        lines += ["The API cannot tell:", *(indented(f"- {each}") for each in verdict.unknowns), ""]
    lines.append("Verdict: will the checks show in Collibra?")
    lines += [indented(f"{place}: {answer.shows}. {answer.reason}") for place, answer in answers.items()]
    if verdict.admin_steps:
        lines += ["", format_admin_list(verdict.admin_steps)]
    return "\n".join(lines)
