"""A sample of failed rows, and the `_reason` file that says whose it is."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from integration.util.json_values import as_count, as_map, as_moment, as_text

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Origin:
    """All that Soda tells of the check behind a sample. It sends no check id."""

    check: str
    dataset: str | None = None
    datasource: str | None = None
    column: str | None = None
    scan_definition: str | None = None
    scan_time: datetime | None = None


@dataclass(frozen=True)
class Sample:
    origin: Origin
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]] = field(repr=False)
    # The rows that Soda's sample query gave, which is not the number that failed.
    count: int


@dataclass(frozen=True)
class Reason:
    origin: Origin
    stored_at: datetime
    rows_sampled: int
    rows_stored: int
    columns_excluded: int

    @property
    def moment(self) -> datetime:
        return self.origin.scan_time or self.stored_at

    def encode(self) -> bytes:
        record = {"version": FORMAT_VERSION, **vars(self.origin), **vars(self)}
        del record["origin"]
        return json.dumps(record, default=datetime.isoformat).encode() + b"\n"

    @classmethod
    def decode(cls, content: bytes) -> "Reason | None":
        """None for a damaged file, or one of another version."""
        try:
            record = as_map(json.loads(content))
        except (ValueError, RecursionError):
            return None
        check, stored_at = as_text(record.get("check")), as_moment(record.get("stored_at"))
        sampled, stored, excluded = (
            as_count(record.get(name)) for name in ("rows_sampled", "rows_stored", "columns_excluded")
        )
        if record.get("version") != FORMAT_VERSION or not (check and stored_at and sampled and stored):
            return None
        dataset, datasource, column, definition = (
            as_text(record.get(name)) for name in ("dataset", "datasource", "column", "scan_definition")
        )
        origin = Origin(check, dataset, datasource, column, definition, as_moment(record.get("scan_time")))
        return cls(origin, stored_at, sampled, stored, excluded or 0)
