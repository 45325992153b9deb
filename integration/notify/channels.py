"""The config's `notify` entries, grouped by URL. Everything for one URL and one address makes one digest."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from hashlib import pbkdf2_hmac

from cachetools import LRUCache, cached
from pydantic import SecretStr

from integration.config import Config
from integration.config.notify_urls import split_urls
from integration.config.schema import NotifyEntry
from integration.history.notices import DatasetFilter, Subscription, matches_dataset
from integration.model import Dataset
from integration.util.text import printable
from integration.util.warnings import RunWarning

# A URL may hold a weak password, which must be slow to guess from its hash.
_HASH_ROUNDS = 50_000


@dataclass(frozen=True, slots=True)
class Channel:
    url: SecretStr
    id: str
    # The position of the first entry with this URL.
    entry: int
    # Holds no part of the URL.
    name: str
    subscriptions: tuple[Subscription, ...]

    def name_of(self, address: str) -> str:
        if address.isdecimal():
            return self.name if address == "0" else f"{self.name}, recipient {int(address) + 1}"
        return f"{printable(address)} ({self.name})"


def channels_of(config: Config) -> list[Channel]:
    names: dict[str, tuple[int, str]] = {}
    # By URL, and then by the roles and whether they are on downstream assets.
    filters: defaultdict[str, dict[tuple[tuple[str, ...], bool], list[DatasetFilter]]] = defaultdict(dict)
    for index, entry in enumerate(config.notify):
        for position, url in enumerate(split_urls(entry.url.get_secret_value())):
            names.setdefault(url, (index, f"notify.{index}" + (f", URL {position + 1}" if position else "")))
            for is_downstream in {False, entry.downstream}:
                found = filters[url].setdefault((tuple(sorted(set(entry.roles))), is_downstream), [])
                found.append(DatasetFilter(entry.datasets, entry.reminder_interval))
    channels = []
    for url, by_roles in filters.items():
        channel = _hashed(SecretStr(url), config.collibra.base_url.lower())
        subscriptions = tuple(
            Subscription(channel=channel, roles=roles, is_downstream=is_downstream, filters=tuple(each))
            for (roles, is_downstream), each in by_roles.items()
        )
        channels.append(Channel(SecretStr(url), channel, *names[url], subscriptions))
    return channels


def subscriptions_of(config: Config) -> list[Subscription]:
    return [each for channel in channels_of(config) for each in channel.subscriptions]


def unused_patterns(datasets: Collection[Dataset], entries: Iterable[NotifyEntry]) -> Iterator[RunWarning]:
    for pattern in (pattern for entry in entries for pattern in entry.datasets):
        if not any(matches_dataset(dataset.qualified_name, dataset.name, pattern) for dataset in datasets):
            yield RunWarning("Patterns in notify that match no dataset of this run, so that nobody is told", pattern)


@cached(LRUCache(1024))
def _hashed(url: SecretStr, tenant: str) -> str:
    secret = url.get_secret_value().encode(errors="replace")
    return pbkdf2_hmac("sha256", secret, tenant.encode(), _HASH_ROUNDS, dklen=12).hex()
