"""Builds the HTML report's rows for the failing tables, and for the assets that use them."""

from collections import Counter, defaultdict

from integration.collibra.client import asset_url
from integration.history.figures import domain_labels
from integration.report.html.rows import DatasetLabels, web_url
from integration.report.json_report import Json
from integration.sync.result import RunResult

_NAMES_SHOWN = 3


def downstream_tables(result: RunResult, datasets: DatasetLabels) -> dict[str, list[Json]]:
    """Each asset and each table has one row. They refer to each other by position, to keep the page small."""
    counts = Counter(each.table_id for each in result.downstream)
    labels = domain_labels({each.table_id: each.table_name for each in result.downstream})
    table_ids = sorted(counts, key=lambda table: (-counts[table], labels[table]))
    table_positions = {table: position for position, table in enumerate(table_ids)}
    assets: list[Json] = []
    asset_positions: dict[str, int] = {}
    examples: defaultdict[str, list[int]] = defaultdict(list)

    def url(asset_id: str) -> str | None:
        return web_url(asset_url(result.collibra_url, asset_id))

    for each in sorted(result.downstream, key=lambda each: (each.asset.name.casefold(), each.asset.id)):
        asset = each.asset
        position = asset_positions.setdefault(asset.id, len(assets))
        if position == len(assets):
            names = {"name": asset.name, "location": "" if asset.full_name == asset.name else asset.full_name}
            assets.append({**names, "type": asset.type_name, "collibra": url(asset.id), "uses": []})
        assets[position]["uses"].append([table_positions[each.table_id], *each.columns])
        if len(examples[each.table_id]) < _NAMES_SHOWN:
            examples[each.table_id].append(position)
    tables = [
        {
            "name": labels[table],
            "dataset": datasets.of_table(table),
            "collibra": url(table),
            "count": counts[table],
            "examples": examples[table],
        }
        for table in table_ids
    ]
    return {"affected": assets, "failing_tables": tables}
