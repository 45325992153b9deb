"""The parts that rows of different tables in the HTML report share."""

from collections import Counter
from collections.abc import Mapping, Sequence

from integration.collibra.rich_text import is_web_url
from integration.report.json_report import Json


def detail_row(name: str, place: str, lines: Sequence[str | Json], collibra_url: str | None = None) -> Json:
    return {"name": name, "location": place, "lines": lines, "collibra": web_url(collibra_url)}


def domain_labels(names: Mapping[str, str]) -> dict[str, str]:
    """`names` is by id. Domains in different communities can have the same name."""
    counts = Counter(names.values())
    return {domain: name if counts[name] == 1 else f"{name} ({domain})" for domain, name in names.items()}


def location(dataset: str, column: str | None) -> str:
    return " · ".join(filter(None, (dataset, column)))


def web_url(url: str | None) -> str | None:
    return url if url and is_web_url(url) else None
