"""The checks that SodaCL files declare, which Dagster must know before any scan runs."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import yaml

from integration.errors import ConfigError
from integration.soda.core.v3 import table_path

_HEADER = re.compile(r"checks for (?P<dataset>(?P<table>.+?)(?P<filter>\s+\[[^\]]+\])?)")
_LONGEST_NAME = 100


@dataclass(frozen=True)
class Declared:
    asset: str
    name: str
    table: str
    header: str
    is_filtered: bool
    # The file, line and column, counted as in a result's `location`.
    place: tuple[str, int, int]
    # Which of `warn` and `fail` the check spells out, or `threshold` for neither. A `group by` has all its checks'.
    levels: frozenset[str]


def declared_checks(paths: Sequence[Path], asset_key_map: Mapping[str, str]) -> list[Declared]:
    """Named as dagster-soda names them, so that their history in Dagster goes on."""
    sections = [checks for path in paths for checks in _sections(path, asset_key_map) if checks]
    # So that a filtered twin never takes the name of the plain check.
    sections.sort(key=lambda checks: checks[0].is_filtered)
    return _uniquely_named([check for checks in sections for check in _uniquely_named(checks)])


def sanitized(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)[:_LONGEST_NAME].strip("_") or "check"


def _sections(path: Path, asset_key_map: Mapping[str, str]) -> Iterator[list[Declared]]:
    for title, body in _entries(_compose(path)).items():
        header = _HEADER.fullmatch(title.strip())
        if not header or not (asset := _asset(header, asset_key_map)):
            continue
        if not isinstance(body, yaml.SequenceNode):
            raise ConfigError(f"{path}, line {body.start_mark.line + 1}: `{title}` must hold a list of checks.")
        checks = (_declared(node, path, header, asset) for node in body.value)
        yield [check for check in checks if check]


def _compose(path: Path) -> yaml.Node | None:
    try:
        with path.open("rb") as file:
            node: yaml.Node | None = yaml.compose(file, yaml.SafeLoader)
    except OSError as error:
        raise ConfigError(f"Cannot read the checks in {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise ConfigError(f"{path} is not valid YAML: {error}") from None
    return node


def _asset(header: re.Match[str], asset_key_map: Mapping[str, str]) -> str | None:
    plain = ".".join(table_path(header["table"]))
    if not asset_key_map:
        return plain
    return next(filter(None, map(asset_key_map.get, (header["dataset"], header["table"], plain))), None)


def _declared(node: yaml.Node, path: Path, header: re.Match[str], asset: str) -> Declared | None:
    line, body = next(iter(_entries(node).items()), (_scalar(node), None))
    # This entry gives attributes to the checks below it.
    if line == "attributes":
        return None
    options = _entries(body)
    return Declared(
        asset=asset,
        name=sanitized(_scalar(options.get("name")) or line),
        table=header["table"],
        header=header[0],
        is_filtered=bool(header["filter"]),
        place=(str(path), node.start_mark.line + 1, node.start_mark.column + 1),
        levels=_levels(options),
    )


def _levels(options: dict[str, yaml.Node]) -> frozenset[str]:
    nested = options.get("checks")
    checks = [options]
    if isinstance(nested, yaml.SequenceNode):
        checks = [_entries(next(iter(_entries(node).values()), None)) for node in nested.value]
    return frozenset(level for check in checks for level in check.keys() & {"warn", "fail"} or {"threshold"})


def _uniquely_named(checks: list[Declared]) -> list[Declared]:
    taken: defaultdict[str, set[str]] = defaultdict(set)
    named = []
    for check in checks:
        name, number = check.name, 0
        while name in taken[check.asset]:
            number += 1
            name = f"{check.name}_{number}"
        taken[check.asset].add(name)
        named.append(replace(check, name=name))
    return named


def _entries(node: yaml.Node | None) -> dict[str, yaml.Node]:
    return {_scalar(key): value for key, value in node.value} if isinstance(node, yaml.MappingNode) else {}


def _scalar(node: yaml.Node | None) -> str:
    return str(node.value) if isinstance(node, yaml.ScalarNode) else ""
