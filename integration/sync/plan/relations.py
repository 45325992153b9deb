"""The relations that a check's asset should have, compared with those that it has."""

from dataclasses import dataclass
from typing import NamedTuple

from integration.collibra.asset_contents import StoredRelation
from integration.collibra.check_assets import Asset
from integration.collibra.config_resolution import ResolvedConfig
from integration.collibra.matching import CatalogAsset
from integration.config import Config
from integration.model import Check, Dataset, named
from integration.sync.plan.changes import RelationChange, RelationKind
from integration.sync.plan.selection import dimensions_of
from integration.sync.read import Places, only
from integration.util.warnings import Notices


class Linked(NamedTuple):
    changes: tuple[RelationChange, ...]
    subject: str | None
    unlinked: tuple[str, ...]


@dataclass(frozen=True)
class RelationPlanner:
    setup: ResolvedConfig
    places: Places
    config: Config
    accounts: frozenset[str]
    notices: Notices

    def link(self, check: Check, asset: Asset | None) -> Linked:
        unlinked: list[str] = []
        changes: list[RelationChange] = []
        subject = self._subject(check, unlinked) if self.setup.subject_relation else None
        # One relation type may serve both uses, so it is the asset's end that tells them apart.
        standing = asset.ties if asset else []
        ties = [tie for tie in standing if tie.our_end == "target"]
        if subject is None:
            changes += self._reconcile(self._disproved(check, ties), [], "subject")
        # Columns that are switched off do not show that a standing relation is wrong.
        elif self.setup.column_type or not check.column or not any(tie.author in self.accounts for tie in ties):
            changes += self._reconcile(ties, [subject], "subject")
        if self.setup.dimension_relation:
            ties = [tie for tie in standing if tie.our_end == "source"]
            changes += self._reconcile(ties, self._dimensions(check, unlinked), "dimension")
        return Linked(tuple(changes), subject.other_name if subject else None, tuple(unlinked))

    def _subject(self, check: Check, unlinked: list[str]) -> RelationChange | None:
        relation, table = self.setup.subject_relation, self.places.table_of(check.dataset)
        if table is None:
            unlinked.append(self._why_no_table(check.dataset))
            return None
        if check.column and self.setup.column_type:
            candidates = self.places.columns[table.id, check.column]
            if column := only(candidates):
                return RelationChange("column", relation, column.id, column.name, "target")
            unlinked.append(self._why_none("column", check.column, candidates, table.name))
        return RelationChange("table", relation, table.id, table.name, "target")

    def _dimensions(self, check: Check, unlinked: list[str]) -> list[RelationChange]:
        found = {}
        for name in dimensions_of(check, self.config):
            if dimension := only(self.places.dimensions[name]):
                found[dimension.id] = dimension.name
            else:
                unlinked.append(self._why_none("dimension", name, self.places.dimensions[name]))
        return [RelationChange("dimension", self.setup.dimension_relation, *each, "source") for each in found.items()]

    def _why_no_table(self, dataset: Dataset) -> str:
        if not dataset.path:
            return "The check names no table."
        candidates = self.places.tables[dataset.id]
        if not candidates:
            self.notices.warn("Datasets with no table in Collibra: their checks are not linked", dataset.qualified_name)
            prefix = named(self.config.collibra.general.datasource_prefixes, dataset.datasource)
            start = f"starts with {prefix} and " if prefix else ""
            return f"Collibra has no table whose name {start}ends in {self._delimiter.join(dataset.path)}."
        self.notices.warn(
            "Datasets that fit several tables: their checks are not linked until"
            " collibra.general.datasource_prefixes settles it",
            f"{dataset.qualified_name} (data source {dataset.datasource}): {_listed(candidates)}",
        )
        return f"Several tables fit: {_listed(candidates)}."

    def _why_none(self, kind: str, name: str, candidates: list[CatalogAsset], table: str = "") -> str:
        case = f"{table}: {name}" if table else name
        effect = ": their checks are linked to the table" if table else ": checks are not linked to them"
        if candidates:
            self.notices.warn(f"{kind.title()}s that fit several assets{effect}", f"{case}: {_listed(candidates)}")
            return f"Several {kind}s fit {name}: {_listed(candidates)}."
        self.notices.warn(f"{kind.title()}s that Collibra does not have{effect}", case)
        return f"Collibra has no {kind} {name}" + (f" in {table}." if table else ".")

    @property
    def _delimiter(self) -> str:
        return self.config.collibra.general.naming_delimiter

    def _disproved(self, check: Check, ties: list[StoredRelation]) -> list[StoredRelation]:
        """With no single table: the relations to none of the tables that fit. Soda's script matched in its own way."""
        fitting = tuple(table.name for table in self.places.tables.get(check.dataset.id, ()))
        return [tie for tie in ties if tie.asset == check.key and not tie.other_name.startswith(fitting)]

    def _reconcile(
        self, ties: list[StoredRelation], wanted: list[RelationChange], kind: RelationKind
    ) -> list[RelationChange]:
        missing = {change.other: change for change in wanted}
        surplus = []
        for tie in sorted(ties, key=lambda each: (each.author in self.accounts, each.id)):
            if missing.pop(tie.other, None) is None and tie.author in self.accounts:
                surplus.append(RelationChange(kind, tie.type, tie.other, tie.other_name, tie.our_end, tie.id))
        return [*missing.values(), *surplus]


def _listed(candidates: list[CatalogAsset]) -> str:
    names = [each.name for each in candidates]
    return ", ".join(
        f"{each.name} in {each.domain_name}" if names.count(each.name) > 1 else each.name for each in candidates
    )
