"""Extracts options and thresholds from a check's definition. SodaCL is read by line: it is not always valid YAML."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import Any

from integration.soda.definitions import parse_definition
from integration.util.json_values import Json, NotANumberError, as_map, as_number, parsed_number

_HEADER = re.compile(r"checks for [^\[]+?(?P<filter>\[.*\])?\s*:")
_PERCENT_METRIC = re.compile(r"(?:missing|invalid|duplicate)_percent\s*\([^()]*\)(.*)")
_NUMBER = r"\s*(\d+(?:\.\d*)?|\.\d+)\s*%?"
# "Equal to" is an upper limit only at zero.
_ZERO = r"\s*(0(?:\.0*)?)\s*%?"
_PASSES_AT_ZERO = re.compile(f"={_ZERO}")
_PASSES_BELOW = re.compile(f"<=?{_NUMBER}")
_ALERTS_ABOVE = re.compile(rf"when\s*>=?{_NUMBER}")
_CONTRACT = re.compile(r"^(?:checks|columns):", re.MULTILINE)
# The keys below these are names that the user chose.
_USER_KEYED = ("attributes", "check_attributes", "variables")
_CONTRACT_UPPER_LIMITS = ("must_be_less_than", "must_be_less_than_or_equal")


@dataclass(frozen=True, slots=True)
class Rule:
    """One SodaCL check: its first line, and the options right below it."""

    line: str
    options: dict[str, str]
    dataset_filter: bool


def parse_rule(definition: str | None) -> Rule | None:
    lines = [line.rstrip() for line in (definition or "").splitlines()]
    lines = [line for line in lines if line and not line.lstrip().startswith("#")]
    header = _HEADER.fullmatch(lines[0]) if len(lines) > 1 else None
    if not header:
        return None
    first, *body = lines[1:]
    if any(_indent(line) <= _indent(first) for line in body):
        return None
    line = _without_comment(first).removeprefix("-").removesuffix(":").strip()
    # Inline options (in braces or behind an anchor) are not parsed. One could be a filter, so the rule is unusable.
    if ": " in line:
        return None
    return Rule(line=line, options=_options(body), dataset_filter=bool(header["filter"]))


def threshold(definition: str | None) -> float | None:
    """Return the check's single upper percentage limit as a fraction: 5% gives 0.05."""
    if not definition or "percent" not in definition:
        return None
    rule = parse_rule(definition)
    limit = _sodacl_limit(rule) if rule else _contract_limit(definition)
    return None if limit is None else float(Decimal(limit) / 100)


def with_check_type(definition: str | None, check_type: str | None) -> str | None:
    """Add the type to a v4 definition, which omits it: a plain row count is only `checks: - {}`."""
    if not definition or not check_type or not _CONTRACT.search(definition):
        return definition
    if f"- {check_type}:" in definition:
        return definition
    return f"# Check type: {check_type}\n{definition}"


def _options(body: list[str]) -> dict[str, str]:
    """Return every top-level key, known or not, so that callers can skip a rule that has an unknown option."""
    depth = min(map(_indent, body), default=0)
    options = {}
    for line in body:
        if _indent(line) == depth and not line.startswith("-", depth):
            key, _, value = line.partition(":")
            options[key.strip()] = _without_comment(value)
    return options


def _sodacl_limit(rule: Rule) -> str | None:
    metric = _PERCENT_METRIC.fullmatch(rule.line)
    if not metric:
        return None
    alerts = [rule.options[level] for level in ("warn", "fail") if level in rule.options]
    if alerts:
        limit = _ALERTS_ABOVE.fullmatch(alerts[0]) if len(alerts) == 1 else None
    else:
        limit = _PASSES_BELOW.fullmatch(metric[1].strip()) or _PASSES_AT_ZERO.fullmatch(metric[1].strip())
    return limit[1] if limit else None


@lru_cache(maxsize=4096)
def _contract_limit(definition: str) -> str | None:
    thresholds = _thresholds(parse_definition(definition)) if "must_be" in definition else []
    if len(thresholds) != 1 or thresholds[0].get("metric") != "percent" or "additional" in thresholds[0]:
        return None
    limits = [(key, value) for key, value in thresholds[0].items() if str(key).startswith("must_")]
    if len(limits) != 1:
        return None
    keyword, value = limits[0]
    try:
        limit = as_number(parsed_number(value.removesuffix("%") if isinstance(value, str) else value))
    except NotANumberError:
        return None
    is_upper_limit = keyword in _CONTRACT_UPPER_LIMITS or (keyword == "must_be" and limit == 0)
    return str(limit) if is_upper_limit and limit is not None and limit >= 0 else None


def _thresholds(document: Any) -> list[Json]:
    """Search at any depth, because a check may be under a column or a section, with or without its type."""
    found, pending, seen = [], [document], set()
    while pending:
        node = pending.pop()
        # An alias may refer to its own parent.
        if id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            pending += node
        elif "threshold" in as_map(node):
            found.append(as_map(node["threshold"]))
        else:
            pending += [value for key, value in as_map(node).items() if key not in _USER_KEYED]
    return found


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _without_comment(text: str) -> str:
    return text.partition(" #")[0].strip()
