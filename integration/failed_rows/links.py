"""Finds, for each failing check, the newest sample since its last run."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from integration.collibra.rich_text import is_web_url
from integration.config.schema import FailedRows
from integration.failed_rows import layout
from integration.failed_rows.check_matching import ChecksByName, scan_definition
from integration.failed_rows.sample import Origin, Reason
from integration.model import Check, Link
from integration.storage import REASON, StorageError, Store
from integration.util import clock
from integration.util.warnings import RunWarning

# How long after a run its sample can arrive. It also bounds what a check that has stopped running costs to look up.
_MAX_DELAY = timedelta(days=1)
_MAX_REASON_BYTES = 2**20


@dataclass(frozen=True, slots=True)
class _Found:
    file: str
    reason: Reason


class SampleLinks(NamedTuple):
    # By check key, for each failing check that has a sample. None if the samples cannot be read.
    links: Mapping[str, Link] | None
    warnings: list[RunWarning]


def sample_links(settings: FailedRows, checks: Sequence[Check]) -> SampleLinks:
    try:
        store = layout.open_store(settings)
        samples, warnings = _read(store, _files_worth_reading(store, checks))
    except StorageError as error:
        return SampleLinks(None, [RunWarning(f"The links to failed-row samples stay as they are. {error}")])
    if not layout.template_is_sound(settings.link_template):
        message = "failed_rows.link_template is not used: it may hold only {path}, {folder} and {file} in braces."
        warnings.append(RunWarning(message))
    newest, unmatched = _newest(samples, checks)
    links = {
        key: _link(found.reason, layout.address(store, settings.link_template, found.file))
        for key, found in newest.items()
    }
    return SampleLinks(links, warnings + unmatched)


def _files_worth_reading(store: Store, checks: Sequence[Check]) -> Iterator[str]:
    folders = store.folders()
    if not folders and not store.exists():
        # A volume that is not mounted is no proof that the samples are gone.
        raise StorageError("failed_rows.location does not exist, or no sample has been stored there yet.")
    wanted = _Wanted(checks)
    for moment, folder in folders:
        listed = set(store.names(folder) if wanted.folder(moment) else ())
        for name in listed:
            found = layout.FILE_NAME.fullmatch(name)
            complete = found and name.endswith(REASON) and f"{found['stem']}.csv" in listed
            if found and complete and wanted.sample(moment, found["tag"]):
                yield f"{folder}/{name}"


class _Wanted:
    """What is worth listing and reading, told from a folder's time and a file's tag alone."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self._failures_by_tag: defaultdict[str, list[datetime]] = defaultdict(list)
        self._failures: list[datetime] = []
        for moment, name in sorted((_since(check), check.name) for check in checks if check.passed is False):
            self._failures.append(moment)
            self._failures_by_tag[layout.tag(name)].append(moment)
        self._last_run = sorted(_since(check) for check in checks if check.last_run)[-1:]

    def folder(self, moment: datetime) -> bool:
        return _follows(self._failures, moment) or _follows(self._last_run, moment)

    def sample(self, moment: datetime, tag: str) -> bool:
        # Every sample of a failing scan and of the last scan is read, to warn about those that match no check.
        reads_all = _follows(self._failures, moment, timedelta()) or _follows(self._last_run, moment)
        return reads_all or _follows(self._failures_by_tag.get(tag, []), moment)


def _follows(runs: list[datetime], moment: datetime, max_delay: timedelta = _MAX_DELAY) -> bool:
    """Whether the moment is at most `max_delay` after one of the runs, which are sorted."""
    earlier = bisect_right(runs, moment)
    return earlier > 0 and moment - runs[earlier - 1] <= max_delay


def _read(store: Store, files: Iterator[str]) -> tuple[list[_Found], list[RunWarning]]:
    samples, warnings = [], []
    for file, content in store.read(list(files), _MAX_REASON_BYTES).items():
        if reason := Reason.decode(content):
            samples.append(_Found(f"{file.removesuffix(REASON)}.csv", reason))
        else:
            message = "Samples whose _reason file is damaged, or is from a later release, are not linked"
            warnings.append(RunWarning(message, file))
    return samples, warnings


def _newest(samples: list[_Found], checks: Sequence[Check]) -> tuple[dict[str, _Found], list[RunWarning]]:
    warnings = []
    checks_by_name = ChecksByName(checks, {found.reason.origin.check for found in samples})
    scans = {(check.dataset.scan_definition, _since(check)) for check in checks}
    from_core = all(map(_is_from_core, checks))
    newest: dict[str, _Found] = {}
    for found in sorted(samples, key=lambda each: (each.reason.moment, each.reason.stored_at, each.file)):
        origin = found.reason.origin
        fitting = checks_by_name.fitting(origin)
        current = [check for check in fitting if _is_current(found.reason, check)]
        case = ": ".join(filter(None, (origin.datasource, origin.dataset, origin.check)))
        if len(current) > 1 and any(check.passed is False for check in current):
            message = "Samples that fit several checks are not linked. Give each check a name of its own"
            warnings.append(RunWarning(message, case))
        elif len(current) == 1 and current[0].passed is False:
            newest[current[0].key] = found
        elif not fitting and not (from_core and _is_of_another_scan(origin, scans)):
            warnings.append(RunWarning("Samples that fit no check are not linked", case))
    return newest, warnings


def _is_of_another_scan(origin: Origin, scans: set[tuple[str | None, datetime]]) -> bool:
    """Soda Core results speak for their own scans only, and other pipelines may share the location."""
    return origin.scan_time is not None and (scan_definition(origin), _second(origin.scan_time)) not in scans


def _is_current(reason: Reason, check: Check) -> bool:
    if reason.origin.scan_time and check.last_run and _is_from_core(check):
        # Soda Core stamps the result and the sample with one time, so any other is another scan's.
        return _second(reason.origin.scan_time) == _since(check)
    return timedelta() <= _second(reason.moment) - _since(check) <= _MAX_DELAY


def _is_from_core(check: Check) -> bool:
    return check.dataset.scan_definition is not None


def _since(check: Check) -> datetime:
    return _second(check.last_run or clock.now() - _MAX_DELAY)


def _second(moment: datetime) -> datetime:
    # Soda's results drop the fraction that its samples keep.
    return moment.replace(microsecond=0)


def _link(reason: Reason, address: str) -> Link:
    rows = f"{reason.rows_stored:,} row{'' if reason.rows_stored == 1 else 's'}"
    when = f"{'scanned' if reason.origin.scan_time else 'received'} {reason.moment:%Y-%m-%d %H:%M:%S} UTC"
    text = f"Sample of {rows}, {when}"
    return Link(text, address) if is_web_url(address) else Link(f"{text}: {address}", None)
