"""The schema that a Core 3 scan read. A result has it only in the SQL of its queries."""

import re
from collections import defaultdict

from integration.model import unquoted
from integration.util.json_values import Json, as_maps, as_text

# The queries that Soda builds on a check's table. A query that a user wrote may read any table.
_GENERATED_QUERY = re.compile(r"\.(aggregation\[\d+\]|duplicate_count|reference\[.*\])$")
_IDENTIFIER = r'"[^"]+"|`[^`]+`|\[[^\]]+\]|[\w$#:-]+'
_FROM = re.compile(rf"\bFROM\s+((?:{_IDENTIFIER})(?:\.(?:{_IDENTIFIER}))*)")


def scanned_schemas(result: Json) -> dict[str, str]:
    """By data source, the schema that Soda put before unqualified table names, if all its queries agree."""
    found: defaultdict[str, set[str]] = defaultdict(set)
    for query in as_maps(result.get("queries")):
        name, datasource, table, sql = (as_text(query.get(key)) or "" for key in ("name", "dataSource", "table", "sql"))
        if not _GENERATED_QUERY.search(name) or "." in table:
            continue
        for qualified_name in _FROM.findall(sql):
            parts = _parts(qualified_name)
            if parts[-1].casefold() == unquoted(table).casefold():
                found[datasource].add(parts[-2] if len(parts) > 1 else "")
    return {datasource: schemas.pop() for datasource, schemas in found.items() if len(schemas) == 1 and any(schemas)}


def _parts(qualified_name: str) -> list[str]:
    parts = []
    for identifier in re.findall(_IDENTIFIER, qualified_name):
        # BigQuery's backticks may enclose several parts.
        if identifier.startswith("`"):
            parts += unquoted(identifier).split(".")
        else:
            parts.append(unquoted(identifier))
    return parts
