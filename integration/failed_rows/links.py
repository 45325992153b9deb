"""Finds, for each failing check, the newest sample since its last run."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from integration import clock
from integration.collibra.rich_text import is_web_url
from integration.config.schema import FailedRows
from integration.failed_rows import layout, names
from integration.failed_rows.sample import Origin, Reason
from integration.model import Check, Link
from integration.notices import Notices
from integration.storage import REASON, StorageError, Store

# How long after a run its sample can arrive. It also bounds what a check that has stopped running costs to look up.
_REACH = timedelta(days=1)
_MAX_REASON_BYTES = 2**20


class _Found(NamedTuple):
    file: str
    reason: Reason


def sample_links(settings: FailedRows, checks: Sequence[Check], notices: Notices) -> Mapping[str, Link] | None:
    """The link for each failing check that has a sample, by key; None if the samples cannot be read."""
    try:
        store = layout.open_store(settings)
        samples = list(_read(store, _files_worth_reading(store, checks), notices))
    except StorageError as error:
        notices.warn(f"The links to failed-row samples stay as they are. {error}")
        return None
    if not layout.template_is_sound(settings.link_template):
        notices.warn("failed_rows.link_template is not used: it may hold only {path}, {folder} and {file} in braces.")
    return {
        key: _link(found.reason, layout.address(store, settings.link_template, found.file))
        for key, found in _newest(samples, checks, notices).items()
    }


def _files_worth_reading(store: Store, checks: Sequence[Check]) -> Iterator[str]:
    folders = store.folders()
    if not folders and not store.exists():
        # A volume that is not mounted is no proof that the samples are gone.
        raise StorageError("failed_rows.location does not exist, or no sample has been stored there yet.")
    for folder, tags in _wanted(folders, checks).items():
        listed = set(store.names(folder))
        for name in listed:
            found = layout.FILE_NAME.fullmatch(name)
            whole = found and name.endswith(REASON) and f"{found['stem']}.csv" in listed
            if found and whole and (tags is None or found["tag"] in tags):
                yield f"{folder}/{name}"


def _wanted(folders: list[tuple[datetime, str]], checks: Sequence[Check]) -> dict[str, set[str] | None]:
    """By folder, the tags of the samples that could be linked. None is all, so that strays get their warning."""
    moments = [moment for moment, _ in folders]

    def between(start: datetime, span: timedelta) -> list[str]:
        first = bisect_left(moments, start)
        return [folder for _, folder in folders[first : bisect_right(moments, span, key=lambda each: each - start)]]

    failing: defaultdict[datetime, set[str]] = defaultdict(set)
    for check in checks:
        if check.passed is False:
            failing[_since(check)].add(layout.tag(check.name))
    tags: defaultdict[str, set[str]] = defaultdict(set)
    for start, due in failing.items():
        for folder in between(start, _REACH):
            tags[folder] |= due
    runs = {_since(check) for check in checks if check.last_run}
    whole = [folder for start in failing for folder in between(start, timedelta())]
    return {**tags, **dict.fromkeys(whole + (between(max(runs), _REACH) if runs else []))}


def _read(store: Store, files: Iterator[str], notices: Notices) -> Iterator[_Found]:
    for file, content in store.read(list(files), _MAX_REASON_BYTES).items():
        if reason := Reason.decode(content):
            yield _Found(f"{file.removesuffix(REASON)}.csv", reason)
        else:
            notices.warn("Samples whose _reason file is damaged, or is from a later release, are not linked", file)


def _newest(samples: list[_Found], checks: Sequence[Check], notices: Notices) -> dict[str, _Found]:
    namesakes = _Namesakes(checks)
    newest: dict[str, _Found] = {}
    for found in sorted(samples, key=lambda each: (each.reason.moment, each.reason.stored_at, each.file)):
        origin = found.reason.origin
        fitting = namesakes.fitting(origin)
        current = [check for check in fitting if _is_current(found.reason, check)]
        case = ": ".join(filter(None, (origin.datasource, origin.dataset, origin.check)))
        if len(current) > 1 and any(check.passed is False for check in current):
            notices.warn("Samples that fit several checks are not linked. Give each check a name of its own", case)
        elif len(current) == 1 and current[0].passed is False:
            newest[current[0].key] = found
        elif not fitting and namesakes.should_know(origin):
            notices.warn("Samples that fit no check are not linked", case)
    return newest


class _Namesakes:
    """The checks by name and table, since one name may be in use on thousands of tables."""

    def __init__(self, checks: Sequence[Check]) -> None:
        self._by_name: defaultdict[str, defaultdict[str | None, list[Check]]] = defaultdict(lambda: defaultdict(list))
        for check in checks:
            table = names.parts(check.dataset.path[-1])[-1] if check.dataset.path else None
            self._by_name[layout.tag(check.name)][table].append(check)
        self._scans = {_since(check) for check in checks} if all(map(_is_from_core, checks)) else None

    def fitting(self, origin: Origin) -> list[Check]:
        by_table = self._by_name[layout.tag(origin.check)]
        if origin.dataset:
            return [check for check in by_table.get(names.parts(origin.dataset)[-1], ()) if _agrees(origin, check)]
        tableless = [check for check in by_table.get(None, ()) if _agrees(origin, check)]
        return tableless or [check for group in by_table.values() for check in group if _agrees(origin, check)]

    def should_know(self, origin: Origin) -> bool:
        """Soda Core results speak for their own scans only, and other pipelines may share the location."""
        return self._scans is None or origin.scan_time is None or _second(origin.scan_time) in self._scans


def _agrees(origin: Origin, check: Check) -> bool:
    pairs = (
        (origin.datasource, check.dataset.datasource),
        (origin.dataset, ".".join(check.dataset.path)),
        (origin.column, check.column),
    )
    return all(names.same(ours, theirs) for ours, theirs in pairs if ours and theirs)


def _is_current(reason: Reason, check: Check) -> bool:
    if reason.origin.scan_time and check.last_run and _is_from_core(check):
        # Soda Core stamps the result and the sample with one time, so any other is another scan's.
        return _second(reason.origin.scan_time) == _since(check)
    return timedelta() <= _second(reason.moment) - _since(check) <= _REACH


def _is_from_core(check: Check) -> bool:
    return check.url is None


def _since(check: Check) -> datetime:
    return _second(check.last_run or clock.now() - _REACH)


def _second(moment: datetime) -> datetime:
    # Soda's results drop the fraction that its samples keep.
    return moment.replace(microsecond=0)


def _link(reason: Reason, address: str) -> Link:
    rows = f"{reason.rows_stored:,} row{'' if reason.rows_stored == 1 else 's'}"
    when = f"{'scanned' if reason.origin.scan_time else 'received'} {reason.moment:%Y-%m-%d %H:%M:%S} UTC"
    text = f"Sample of {rows}, {when}"
    return Link(text, address) if is_web_url(address) else Link(f"{text}: {address}", None)
