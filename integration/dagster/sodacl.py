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
_MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class DeclaredCheck:
    asset: str
    name: str
    table: str
    header: str
    is_filtered: bool
    # The file, line and column, counted as in a result's `location`.
    location: tuple[str, int, int]
    # Which of `warn` and `fail` the check defines, or `threshold` for neither. A `group by` combines its checks.
    levels: frozenset[str]


def declared_checks(paths: Sequence[Path], asset_key_map: Mapping[str, str]) -> list[DeclaredCheck]:
    """Return the checks under the names that dagster-soda gives them, which preserves their history in Dagster."""
    sections = [checks for path in paths for checks in _sections(path, asset_key_map) if checks]
    # Unfiltered sections go first, so that a filtered check never takes the name of its unfiltered counterpart.
    sections.sort(key=lambda checks: checks[0].is_filtered)
    return _uniquely_named([check for checks in sections for check in _uniquely_named(checks)])


def sanitized(text: str) -> str:
    return re.sub(r"\W", "_", text, flags=re.ASCII)[:_MAX_NAME_LENGTH].strip("_") or "check"


def _sections(path: Path, asset_key_map: Mapping[str, str]) -> Iterator[list[DeclaredCheck]]:
    for title, body in _entries(_compose(path)).items():
        header = _HEADER.fullmatch(title.strip())
        if not header:
            continue
        asset = _asset(header, asset_key_map)
        if not asset:
            continue
        if not isinstance(body, yaml.SequenceNode):
            raise ConfigError(f"{path}, line {body.start_mark.line + 1}: `{title}` must hold a list of checks.")
        checks = (_parse_check(node, path, header, asset) for node in body.value)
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
    for name in (header["dataset"], header["table"], plain):
        if asset_key := asset_key_map.get(name):
            return asset_key
    return None


def _parse_check(node: yaml.Node, path: Path, header: re.Match[str], asset: str) -> DeclaredCheck | None:
    line, body = _line_and_body(node)
    # This entry gives attributes to the checks below it.
    if line == "attributes":
        return None
    options = _entries(body)
    return DeclaredCheck(
        asset=asset,
        name=sanitized(_scalar(options.get("name")) or line),
        table=header["table"],
        header=header[0],
        is_filtered=bool(header["filter"]),
        location=(str(path), node.start_mark.line + 1, node.start_mark.column + 1),
        levels=_levels(options),
    )


def _line_and_body(node: yaml.Node) -> tuple[str, yaml.Node | None]:
    """Split a check into its first line and its options. A check without options is a plain scalar."""
    entries = _entries(node)
    if not entries:
        return _scalar(node), None
    return next(iter(entries.items()))


def _levels(options: dict[str, yaml.Node]) -> frozenset[str]:
    nested = options.get("checks")
    options_per_check = [options]
    if isinstance(nested, yaml.SequenceNode):
        options_per_check = [_entries(body) for _, body in map(_line_and_body, nested.value)]
    levels: set[str] = set()
    for check_options in options_per_check:
        explicit = check_options.keys() & {"warn", "fail"}
        levels.update(explicit or {"threshold"})
    return frozenset(levels)


def _uniquely_named(checks: list[DeclaredCheck]) -> list[DeclaredCheck]:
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
