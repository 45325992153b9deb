"""The steps of the admin's list that give the account its permissions."""

from collections.abc import Iterator

from integration.collibra.model import Metamodel
from integration.collibra.resolve.config import ResolvedConfig
from integration.commands.verdict.steps import AdminStep, quoted
from integration.commands.verdict.tenant_setup import TenantSetup

# The global permissions in Collibra's OpenAPI file that stand for a product. An asset type's `product` is free text.
_PRODUCTS = (
    "BUSINESS_SEMANTICS_GLOSSARY",
    "CATALOG",
    "DATA_DICTIONARY",
    "DATA_HELPDESK",
    "DATA_STEWARDSHIP_MANAGER",
    "POLICY_MANAGER",
    "REFERENCE_DATA_MANAGER",
)
# The product that is assumed to own the check type on a server that does not name a known one.
_DEFAULT_PRODUCT = "POLICY_MANAGER"
# The sync reads an asset's tags before it removes the asset, and listing tags probably needs this global permission.
_TO_READ_TAGS = "TAGS_VIEW"
_ON_ATTRIBUTES = ("ASSET_ATTRIBUTE_ADD", "ASSET_ATTRIBUTE_CHANGE", "ASSET_ATTRIBUTE_REMOVE")
_ON_ASSETS = (
    "ASSET_ADD",
    "ASSET_CHANGE",
    "ASSET_REMOVE",
    "ASSET_STATUS_CHANGE",
    "ASSET_TYPE_CHANGE",
    "ASSET_TAG_CHANGE",
)


def permission_steps(resolved: ResolvedConfig, model: Metamodel, setup: TenantSetup) -> Iterator[AdminStep]:
    granted, account = setup.global_permissions, resolved.account_name or resolved.account_id
    give = f'Give the account "{account}"' if setup.is_sync_account else "Give the sync's account"
    products = {asset_type: name for asset_type, name in model.products.items() if name in _PRODUCTS}
    needed = {products.get(resolved.check_type, _DEFAULT_PRODUCT), _TO_READ_TAGS}
    needed.update(products[each] for each in resolved.table_types if each in products)
    if lacking := sorted(needed - (granted or set())):
        yield AdminStep(f"{give} a global role with {', '.join(lacking)}.", is_verified=granted is not None)
    domains = quoted(sorted(resolved.names[each] for each in resolved.domains)) or "the Rulebook domain"
    yield AdminStep(
        f"{give} a resource role on {domains} with {', '.join(_ON_ASSETS + _ON_ATTRIBUTES)}.", is_verified=False
    )
    yield AdminStep(
        f"{give} view access to dimensions, responsibilities, users and groups. On the domains of the tables and"
        " columns, give it view access and a resource role with"
        f" {', '.join(_ON_ATTRIBUTES)}.",
        is_verified=False,
    )
