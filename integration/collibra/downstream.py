"""The paths from a table or column to the assets that use it. Nothing here sends a request."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar

from integration import builtin_ids
from integration.collibra.model import Metamodel, RelationEnd, RelationType, RelationUse

T = TypeVar("T")

# How a report names the assets at the end of each built-in path.
_ONE_STEP = {
    builtin_ids.SOURCE_FOR_REPORT: "Report",
    builtin_ids.SOURCE_FOR_VIEW: "View",
    builtin_ids.DATA_SET_CONTAINS: "Data set",
}
_SHOWN = 3


@dataclass(frozen=True, kw_only=True, slots=True)
class DownstreamPath:
    # Each is seen from the asset before it.
    steps: tuple[RelationUse, ...]
    from_tables: bool
    from_columns: bool
    # Those of the assets at its end.
    type_id: str
    type_name: str


class Subject(NamedTuple):
    """What a failing check is on."""

    table_id: str
    table_name: str
    column_id: str = ""
    column: str | None = None


class DownstreamAsset(NamedTuple):
    # The display name.
    name: str
    id: str
    type_name: str
    full_name: str = ""
    domain: str = ""


Users = Mapping[Subject, Sequence[DownstreamAsset]]


@dataclass(frozen=True, slots=True)
class Affected:
    asset: DownstreamAsset
    table_id: str
    table_name: str
    # The columns that it uses and that have a failing check. There are none if it uses the table itself.
    columns: tuple[str, ...] = ()


def downstream_paths(
    model: Metamodel, table_types: Sequence[str], column_types: Sequence[str], others: Iterable[RelationType]
) -> tuple[DownstreamPath, ...]:
    """A path that the tenant lacks is left out. Technical lineage can have millions of relations, so it is none."""

    def first_step(relation: RelationType | None, name: str) -> Iterator[DownstreamPath]:
        """The relation type itself says at which end the table is. If both fit, data flows from its source."""
        ends: tuple[RelationEnd, ...] = ("source", "target") if relation else ()
        for end, other in zip(ends, reversed(ends), strict=True):
            fits = [
                any(model.is_a(each, getattr(relation, end)) for each in types) for types in (table_types, column_types)
            ]
            if relation and any(fits):
                found = getattr(relation, other)
                yield DownstreamPath(
                    steps=(RelationUse(relation.id, end),),
                    from_tables=fits[0],
                    from_columns=fits[1],
                    type_id=found,
                    type_name=name or model.asset_types.get(found, "Asset"),
                )
                return

    paths = [path for each, name in _ONE_STEP.items() for path in first_step(model.find_relation_type(each), name)]
    if has_port := model.find_relation_type(builtin_ids.HAS_OUTPUT_PORT):
        ports = first_step(model.find_relation_type(builtin_ids.PORT_IMPLEMENTED_BY), "Data product")
        paths += (_to_products(each, has_port, model) for each in ports)
    known = {path.steps for path in paths}
    return (*paths, *(path for each in others for path in first_step(each, "") if path.steps not in known))


def _to_products(to_ports: DownstreamPath, has_port: RelationType, model: Metamodel) -> DownstreamPath:
    port = to_ports.type_id
    is_port_target = model.is_a(port, has_port.target) or model.is_a(has_port.target, port)
    use = RelationUse(has_port.id, "target" if is_port_target else "source")
    product = has_port.source if is_port_target else has_port.target
    return replace(to_ports, steps=(*to_ports.steps, use), type_id=product, from_columns=False)


def first_few(assets: Sequence[T]) -> tuple[Sequence[T], int]:
    """The assets to name, and the number of the others."""
    return assets[:_SHOWN], max(0, len(assets) - _SHOWN)
