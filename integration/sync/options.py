"""What the caller asks of one run, beyond the config."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Options:
    dry_run: bool = False
    datasets: tuple[str, ...] = ()
    datasources: tuple[str, ...] = ()
    allow_removals: int | None = None
    retire_leftovers: bool = False
    expire_stale: bool = False
    # Whether the result includes what was read, which takes most of a run's memory.
    keep_inputs: bool = False

    @property
    def narrowed(self) -> bool:
        return bool(self.datasets or self.datasources)
