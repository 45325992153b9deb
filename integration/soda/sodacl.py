"""Extracts options and thresholds from a check's definition, line by line because it is not always valid YAML."""

import re
from dataclasses import dataclass
from decimal import Decimal

_HEADER = re.compile(r"checks for [^\[]+?(?P<filter>\[.*\])?\s*:")
_PERCENT_METRIC = re.compile(r"(?:missing|invalid|duplicate)_percent\s*\([^()]*\)(.*)")
_NUMBER = r"\s*(\d+(?:\.\d*)?|\.\d+)\s*%?"
# "Equal to" is an upper limit only at zero.
_ZERO = r"\s*(0(?:\.0*)?)\s*%?"
_PASSES_AT_ZERO = re.compile(f"={_ZERO}")
_PASSES_BELOW = re.compile(f"<=?{_NUMBER}")
_ALERTS_ABOVE = re.compile(rf"when\s*>=?{_NUMBER}")
_CONTRACT = re.compile(r"^(?:checks|columns):", re.MULTILINE)
_CONTRACT_PERCENT = re.compile(r"^[ \t]*metric:[ \t]*percent[ \t]*$", re.MULTILINE)
_CONTRACT_LIMIT = re.compile(r"^[ \t]*(must_be\w*):[ \t]*(.*)$", re.MULTILINE)
_CONTRACT_UPPER_LIMITS = {"must_be_less_than": _NUMBER, "must_be_less_than_or_equal": _NUMBER, "must_be": _ZERO}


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
    return float(Decimal(limit[1]) / 100) if limit else None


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


def _sodacl_limit(rule: Rule) -> re.Match[str] | None:
    metric = _PERCENT_METRIC.fullmatch(rule.line)
    if not metric:
        return None
    alerts = [rule.options[level] for level in ("warn", "fail") if level in rule.options]
    if alerts:
        return _ALERTS_ABOVE.fullmatch(alerts[0]) if len(alerts) == 1 else None
    return _PASSES_BELOW.fullmatch(metric[1].strip()) or _PASSES_AT_ZERO.fullmatch(metric[1].strip())


def _contract_limit(definition: str) -> re.Match[str] | None:
    limits = _CONTRACT_LIMIT.findall(definition)
    if len(limits) != 1 or not _CONTRACT_PERCENT.search(definition):
        return None
    keyword, value = limits[0]
    if keyword not in _CONTRACT_UPPER_LIMITS:
        return None
    return re.fullmatch(_CONTRACT_UPPER_LIMITS[keyword], _without_comment(value))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _without_comment(text: str) -> str:
    return text.partition(" #")[0].strip()
