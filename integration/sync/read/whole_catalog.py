"""The reader for a run that needs every check asset, such as a full sync."""

from collections.abc import Callable
from dataclasses import replace

from integration.collibra.model import CurrentState
from integration.collibra.names import KnownTables
from integration.collibra.read.assets import CheckAssetReader
from integration.collibra.read.tables import read_summaries


def read_whole_catalog(reader: CheckAssetReader, known_tables: Callable[[], KnownTables]) -> CurrentState:
    """Every check asset and, for table summaries, each table that has a check or a summary.

    `known_tables` waits until Soda's datasets are matched to tables, so it is called after the assets are read.
    """
    reader.list_all()
    # Only the assets that a sync or Soda's script may have written get their values and relations.
    reader.read_synced_contents(reader.assets.values())
    state = reader.state()
    if not reader.resolved.table_summary:
        return state
    table_of = reader.read_tables_of(state.check_assets.values(), known_tables())
    tables = read_summaries(reader.client, reader.resolved, set(table_of.values()), state)
    return replace(state, tables=tables, table_of=table_of)
