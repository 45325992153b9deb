"""What the caller asks of one run, beyond the config."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from integration.model import Check, Link

# The link to each check's newest failed-row sample, by check key; None if the samples cannot be read.
SampleLinks = Callable[[Sequence[Check]], Mapping[str, Link] | None]


@dataclass(frozen=True)
class Options:
    dry_run: bool = False
    datasets: tuple[str, ...] = ()
    datasources: tuple[str, ...] = ()
    allow_removals: int | None = None
    retire_leftovers: bool = False

    @property
    def narrowed(self) -> bool:
        return bool(self.datasets or self.datasources)
