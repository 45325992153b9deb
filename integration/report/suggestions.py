"""The suggested `table_mapping` entries as YAML that is ready to paste."""

from collections.abc import Iterator, Sequence

from integration.report.text import one_line
from integration.sync.plan.changes import Suggestion
from integration.util.text import yaml_quoted

_MAX_ENTRIES_SHOWN = 20
_MAX_DATASETS_SHOWN = 5


def suggestion_lines(suggestions: Sequence[Suggestion]) -> Iterator[str]:
    if not suggestions:
        return
    yield ""
    yield "# These entries would link datasets to tables. They are guesses from names, so check each"
    yield "# table, or choose one that is commented out. Put them in the config before any existing entries."
    yield "# An entry also makes the table's owners Managers of the dataset, so leave out development copies."
    yield "table_mapping:"
    for suggestion in suggestions[:_MAX_ENTRIES_SHOWN]:
        yield from _entry_lines(suggestion)
    if len(suggestions) > _MAX_ENTRIES_SHOWN:
        yield f"  # and {len(suggestions) - _MAX_ENTRIES_SHOWN:,} more, which --report-json lists"


def _entry_lines(suggestion: Suggestion) -> Iterator[str]:
    names = ", ".join(suggestion.datasets[:_MAX_DATASETS_SHOWN])
    if len(suggestion.datasets) > _MAX_DATASETS_SHOWN:
        names += f" and {len(suggestion.datasets) - _MAX_DATASETS_SHOWN:,} more"
    yield f"  # Links {one_line(names, width=None)}"
    yield f"  - datasource: {yaml_quoted(suggestion.datasource)}"
    yield f"    dataset: {yaml_quoted(suggestion.dataset)}"
    for position, candidate in enumerate(suggestion.candidates):
        line = f"table: {yaml_quoted(candidate.table)}"
        if candidate.note:
            line += f"  # {one_line(candidate.note, width=None)}"
        yield f"    # {line}" if position else f"    {line}"
