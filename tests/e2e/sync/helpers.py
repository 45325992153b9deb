"""What the tests of the sync ask of a sandbox."""

from integration.sandbox import ids

ORDERS = "dwh>shop>public>orders"
FIGURES = (ids.RESULT, ids.LOADED_ROWS, ids.ROWS_FAILED, ids.ROWS_PASSED, ids.PASSING_FRACTION)


def sync_and_verify(tool, **options):
    """Syncs, and shows that the next run writes nothing."""
    result = tool.sync(**options)
    assert result.ok, str(result)
    tool.assert_in_sync()
    return result


def names(tool):
    return sorted(asset.display_name for asset in tool.assets())


def active_names(tool):
    """The names of the assets that are neither deleted nor retired."""
    return sorted(asset.display_name for asset in tool.assets() if asset.status_id != ids.OBSOLETE)


def one(values):
    assert len(values) <= 1
    return values[0] if values else None


def figures(tool, name):
    """Result, loaded, failed, passed and the fraction."""
    return tuple(one(tool.values(name, each)) for each in FIGURES)


def cases(result, words):
    """The cases of the one warning that has these words; none if there is no such warning."""
    warning = one([each for each in result.to_dict()["warnings"] if words in each["message"]])
    return warning["cases"] if warning else []


def attribute_of(asset, type_id):
    (found,) = [each for each in asset.attributes if each.type_id == type_id]
    return found


def link(url):
    return f'<a href="{url}">{url}</a>'


def script_asset(collibra, name, url=None, by=ids.SYNC_ACCOUNT, domain=ids.DEFAULT_DOMAIN, score=None):
    """An asset as Soda's script writes it: a random id, a result, a sync date, and mostly a link."""
    asset = collibra.add_asset(name, ids.METRIC, domain, by=by)
    values = {
        ids.RESULT: True,
        ids.LAST_SYNC_DATE: 1_735_689_600_000,
        ids.URL: url and link(url),
        ids.PASSING_FRACTION: score,
    }
    for type_id, value in values.items():
        if value is not None:
            collibra.add_attribute(asset, type_id, value, by=by)
    return asset


def use_model(tool, config):
    """Switches between Metrics and Rules, and leaves the other settings."""
    for section in ("asset_types", "relation_types"):
        tool.set(f"collibra.{section}", config["collibra"][section])
