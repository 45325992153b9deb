"""The wording of a digest, as text and as HTML."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from heapq import nsmallest
from html import escape
from typing import Literal, NamedTuple, Self

from integration.collibra.client import asset_url
from integration.collibra.downstream import DownstreamAsset, Users, first_few
from integration.history.notices import Audience, Notice
from integration.notify.recipients import subject_of
from integration.util.text import printable

MAX_CHECKS = 50
_MAX_NAME_LENGTH = 200
_MAX_SUBJECT_NAME_LENGTH = 60
_MAX_REASONS = 3
_MAX_TABLES_UPSTREAM = 10
# The heading of a check, its words in the subject and its colour, in the order in which checks are shown.
_STYLES = {
    "fail": ("Failing", "failing", "#b3261e"),
    "warn": ("Warning", "warning", "#8a5a00"),
    "reminder": ("Still failing", "still failing", "#b3261e"),
    "lost": ("Without a current result", "without a current result", "#8a5a00"),
    "recovered": ("Recovered", "recovered", "#1b6e3c"),
    "removed": ("Removed while failing", "removed", "#555555"),
}
_NO_USERS: Users = {}
_RANKS = {style: rank for rank, style in enumerate(_STYLES)}
# Chat services read these even in plain text: <!channel> or a tag, and then @here, [text](url), a URL and www.
_TAG_START = re.compile(r"<(?![\s=\d])")
_MENTION_OR_LINK = re.compile(r"(?<=@)|(?<=\])(?=[(\[:])|(?<=:)(?=//)|(?<=www)(?=\.)", re.IGNORECASE)
# SodaCL's first line only repeats the table. One that names a partition, as in `orders [daily]`, is kept.
_RULE_HEADER = re.compile(r"^checks(?: for [^\s:]+)?: - ")
_PLAIN_ADDRESS = re.compile(r"[\w.+'-]{1,64}@[\w.-]{1,255},?")
_ZERO_WIDTH_SPACE = "\u200b"
_MAIL_STYLE = "font:15px/1.45 sans-serif;max-width:640px;overflow-wrap:anywhere;word-break:break-word"


@dataclass(frozen=True, slots=True)
class Line:
    text: str = ""
    url: str = ""
    # A heading has one.
    colour: str = ""

    def html(self, is_styled: bool) -> str:
        text = escape(self.text)
        if self.colour:
            return f'<b style="color:{self.colour}">{text}</b>' if is_styled else f"<b>{text}</b>"
        # A link shows its URL, because the plain-text part of an e-mail keeps only what is shown.
        style = ' style="font-size:12px"' if is_styled else ""
        return text + (self.url and f'<a href="{escape(self.url)}"{style}>{escape(self.url)}</a>')


@dataclass(frozen=True, slots=True)
class Message:
    title: str
    lines: tuple[Line, ...]
    # Services for alerts choose their action by it.
    type: Literal["failure", "success"] = "failure"

    @property
    def text(self) -> str:
        return "\n".join(line.text + line.url for line in self.lines)

    @property
    def html(self) -> str:
        return "<br>".join(line.html(is_styled=False) for line in self.lines)

    @property
    def mail_html(self) -> str:
        return f'<div style="{_MAIL_STYLE}">{"<br>".join(line.html(is_styled=True) for line in self.lines)}</div>'


class _UpstreamTable(NamedTuple):
    """A table that the recipient's own assets use."""

    name: str
    owners: str
    # The ids and names of a few of those assets.
    assets: Sequence[tuple[str, str]]
    other_assets: int
    is_count_exact: bool

    @classmethod
    def of(cls, audiences: Sequence[Audience]) -> Self:
        """There is an audience for each column, role and group. The assets that they only count may be the same."""
        named = sorted({asset for each in audiences for asset in each.assets}, key=lambda asset: asset[::-1])
        total = max(len(named), *(len(each.assets) + each.other_assets for each in audiences))
        lists = {(each.assets, each.other_assets) for each in audiences}
        is_exact = len(lists) == 1 or not any(each.other_assets for each in audiences)
        shown, _ = first_few(named)
        return cls(audiences[0].table, audiences[0].table_owners, shown, total - len(shown), is_exact)


class Digest:
    def __init__(
        self,
        news: Iterable[tuple[Audience, Sequence[Notice]]],
        collibra_url: str,
        open_failures: int | None,
        users: Users | None = _NO_USERS,
    ) -> None:
        """`open_failures` counts those that concern the recipient, including the ones here. None if it is unknown.

        `users` has the assets that use the failing tables. It is None if they could not be read.
        """
        by_check: dict[str, Notice] = {}
        reasons, by_table = set(), defaultdict[str, list[Audience]](list)
        for audience, notices in news:
            reasons.add(audience.reason)
            if audience.assets:
                by_table[audience.table].append(audience)
            for notice in notices:
                # Two entries may have news of one check, and a reminder says less than any other.
                if notice.kind != "reminder" or notice.state.key not in by_check:
                    by_check[notice.state.key] = notice
        self._collibra_url = collibra_url
        self._reasons = sorted(reasons)[:_MAX_REASONS]
        self._counts = Counter(map(_style, by_check.values()))
        self._users = users or {}
        self._lacks_users = users is None and any(_is_open(each) and each.state.table_id for each in by_check.values())
        self._upstream = sorted(map(_UpstreamTable.of, by_table.values()))
        self._title = _title(self._counts, by_check.values(), self._upstream)
        self._has_several_sources = len({each.state.datasource for each in by_check.values()}) > 1
        self._worst = nsmallest(MAX_CHECKS, by_check.values(), key=_rank)
        self._other_failures = open_failures and open_failures - sum(map(_is_open, by_check.values()))
        self._may_hide_failures = open_failures is None and self._counts.keys() <= {"recovered", "removed"}
        self._is_all_clear = self._counts.keys() == {"recovered"} and open_failures == 0

    @property
    def size(self) -> int:
        return len(self._worst)

    def message(self, shown: int = MAX_CHECKS, in_full: int = MAX_CHECKS) -> Message:
        """Shows the worst checks, the first of them in full and the others on one line each, and counts the rest."""
        lines = list(_own_assets(self._upstream, self._collibra_url))
        for position, notice in enumerate(self._worst[:shown]):
            if position < in_full:
                users = self._users.get(subject_of(notice.state), ()) if _is_open(notice) else ()
                lines += (*_describe(notice, self._collibra_url), *_used_by(users, self._collibra_url), Line())
            else:
                lines.append(_summary(notice, self._has_several_sources))
        if rest := self._counts - Counter(map(_style, self._worst[:shown])):
            lines.append(Line(f"And {rest.total():,} more: {_counted(rest)}."))
        if self._other_failures and self._other_failures > 0:
            lines.append(Line(f"Other failures that are still open: {self._other_failures:,}."))
        if self._may_hide_failures:
            lines.append(Line("This lists only what changed. Other checks on these tables may still fail."))
        if self._lacks_users:
            lines.append(Line("What uses the failing tables could not be read from Collibra."))
        lines.append(Line(f"You get this because {_inert(', and because '.join(self._reasons), 400)}."))
        return Message(self._title, tuple(lines), "success" if self._is_all_clear else "failure")


def _style(notice: Notice) -> str:
    """A failure is shown as it stands, which may differ from when its notice was queued."""
    status = notice.state.status
    if notice.kind in ("failing", "lost") and _is_open(notice):
        return status if status in ("fail", "warn") else "lost"
    return "fail" if notice.kind == "failing" else notice.kind


def _is_open(notice: Notice) -> bool:
    return notice.state.failing_since is not None


def _rank(notice: Notice) -> tuple[int, bool, str, str]:
    return _RANKS[_style(notice)], notice.state.status != "fail", notice.state.dataset, notice.state.check


def _counted(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[style]:,} {words}" for style, (_, words, _) in _STYLES.items() if counts[style])


def _title(counts: Counter[str], notices: Iterable[Notice], upstream: Sequence[_UpstreamTable]) -> str:
    states = {each.state.dataset: each.state for each in notices}.values()
    names = [each.dataset_name or each.table_name or each.dataset for each in states]
    sources = sorted({each.datasource for each in states} - {""})
    tables = _inert(names[0], _MAX_SUBJECT_NAME_LENGTH) if len(names) == 1 else f"{len(names):,} tables"
    named = ", ".join(_inert(each, _MAX_SUBJECT_NAME_LENGTH) for each in sources[:2])
    place = f"{len(sources):,} data sources" if len(sources) > 2 else named
    own = list(dict.fromkeys(asset for each in upstream for asset in each.assets))
    topic = "Data quality"
    if own:
        topic += f" upstream of {_inert(own[0][1], _MAX_SUBJECT_NAME_LENGTH)}{' and others' * (len(own) > 1)}"
    return f"{topic}: {_counted(counts)}" + (tables and f" in {tables}") + (place and f" ({place})")


def _own_assets(tables: Sequence[_UpstreamTable], collibra_url: str) -> Iterator[Line]:
    for table in tables[:_MAX_TABLES_UPSTREAM]:
        yield from (Line(f"Yours: {_inert(name)} ", asset_url(collibra_url, key)) for key, name in table.assets)
        if table.other_assets:
            yield Line(f"Yours: {'' if table.is_count_exact else 'at least '}{table.other_assets:,} more")
        yield Line(f"Uses the table: {_inert(table.name)}")
        # A zero-width space would be copied with the address. Role holders get only e-mail, which has no mentions.
        owners = (each if _PLAIN_ADDRESS.fullmatch(each) else _inert(each) for each in table.owners.split(" "))
        yield from (Line(f"Its owner: {' '.join(owners) or 'none with an e-mail address in Collibra'}"), Line())
    if rest := len(tables[_MAX_TABLES_UPSTREAM:]):
        yield from (Line(f"Other such tables that your assets use: {rest:,}."), Line())


def _used_by(users: Sequence[DownstreamAsset], collibra_url: str) -> Iterator[Line]:
    shown, rest = first_few(users)
    for each in shown:
        yield Line(
            f"Used by: {_inert(each.name)} ({_inert(each.type_name.lower())}) ", asset_url(collibra_url, each.id)
        )
    if rest:
        yield Line(f"Used by: {rest:,} more")


def _summary(notice: Notice, names_source: bool) -> Line:
    state = notice.state
    table = state.dataset_name or state.dataset
    if names_source and state.datasource:
        table += f" in {state.datasource}"
    place = ", ".join(_inert(each) for each in (table, state.column) if each)
    return Line(f"{_STYLES[_style(notice)][0]}: {_inert(state.check)}" + (place and f" ({place})"))


def _describe(notice: Notice, collibra_url: str) -> Iterator[Line]:
    state, (heading, _, colour) = notice.state, _STYLES[_style(notice)]
    yield Line(f"{heading}: {_inert(state.check)}", colour=colour)
    table = state.table_name or state.dataset
    rows = "" if state.failed_rows is None else f"{state.failed_rows:,}"
    facts = {
        "Table": table and table + (f", column {state.column}" if state.column else ""),
        "Data source": state.datasource,
        "Rule": _RULE_HEADER.sub("", " ".join((state.definition or "").split())),
        "Failed rows": rows and rows + ("" if state.loaded_rows is None else f" of {state.loaded_rows:,}"),
        "Last scan": _time(state.last_run),
        "Failing since": _time(state.failing_since),
        "Had been failing since": _time(notice.failed_since),
        "Reason": state.reason,
    }
    yield from (Line(f"{label}: {_inert(value)}") for label, value in facts.items() if value)
    yield Line("Collibra: ", asset_url(collibra_url, state.asset_id))
    if state.soda_url and re.fullmatch(r"https?://[\w.:/?&=%#~+-]+", state.soda_url):
        yield Line("Soda: ", state.soda_url)


def _time(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if time else ""


def _inert(name: str, length: int = _MAX_NAME_LENGTH) -> str:
    """The name on one line, in a form that no service reads as a mention, a tag or a link."""
    if len(name) > length:
        name = name[:length] + "…"
    return _MENTION_OR_LINK.sub(_ZERO_WIDTH_SPACE, _TAG_START.sub("< ", printable(name)))
