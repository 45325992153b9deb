"""What a check's definition says for certain. It is read by lines, as it is not always valid YAML."""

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
_CONTRACT_PERCENT = re.compile(r"^[ \t]*metric:[ \t]*percent[ \t]*$", re.MULTILINE)
_CONTRACT_LIMIT = re.compile(r"^[ \t]*(must_be\w*):[ \t]*(.*)$", re.MULTILINE)
_CONTRACT_UPPER_LIMITS = {"must_be_less_than": _NUMBER, "must_be_less_than_or_equal": _NUMBER, "must_be": _ZERO}


@dataclass(frozen=True)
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
    # Options on the check's own line, in braces or behind an anchor, are not read, and one may be a filter.
    return None if ": " in line else Rule(line, _options(body), bool(header["filter"]))


def threshold(definition: str | None) -> float | None:
    """The check's one upper limit in percent, as a fraction: 5% gives 0.05."""
    if not definition or "percent" not in definition:
        return None
    rule = parse_rule(definition)
    limit = _sodacl_limit(rule) if rule else _contract_limit(definition)
    return float(Decimal(limit[1]) / 100) if limit else None


def _options(body: list[str]) -> dict[str, str]:
    """Every key counts, however it is spelt: callers distrust a rule with one that they do not know."""
    depth = min(map(_indent, body), default=0)
    entries = (line.partition(":") for line in body if _indent(line) == depth and not line.startswith("-", depth))
    return {key.strip(): _without_comment(value) for key, _, value in entries}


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
    if len(limits) == 1 and limits[0][0] in _CONTRACT_UPPER_LIMITS and _CONTRACT_PERCENT.search(definition):
        return re.fullmatch(_CONTRACT_UPPER_LIMITS[limits[0][0]], _without_comment(limits[0][1]))
    return None


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _without_comment(text: str) -> str:
    return text.partition(" #")[0].strip()
