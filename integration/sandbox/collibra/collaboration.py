"""The routes for tags and comments."""

from integration.sandbox.collibra.paging import BY_OFFSET, Order, page
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.collibra.views import Views
from integration.sandbox.web import Call, Query, Reply, invalid


class Collaboration:
    def __init__(self, tenant: Collibra) -> None:
        self._tenant = tenant

    def tags(self, query: Query) -> Reply:
        query.allow_only(BY_OFFSET)
        views = Views(self._tenant)
        return page(Order().sort(self._tenant.tags.values()), query, Order(), lambda row: views.named(row, "Tag"))

    def asset_tags(self, query: Query, asset_id: str) -> Reply:
        # The specification answers an unknown asset with 400 on this route.
        names = self._tenant.store.assets.need(asset_id, 400).tags
        views = Views(self._tenant)
        return Reply(200, [views.named(self._tenant.tags[name], "Tag") for name in names], items_read=len(names))

    def add_tags(self, call: Call, asset_id: str) -> Reply:
        body = call.json()
        names = body.get("tagNames") if isinstance(body, dict) and len(body) == 1 else None
        if not isinstance(names, list) or not all(isinstance(name, str) and name for name in names):
            raise invalid("The body must be an object with only tagNames, a list of names.")
        self._tenant.add_tags(asset_id, *names)
        views = Views(self._tenant)
        return Reply(201, [views.named(self._tenant.tags[name], "Tag") for name in names], items_written=len(names))

    def comments(self, query: Query) -> Reply:
        query.allow_only((*BY_OFFSET, "baseResourceId", "sortOrder"))
        order, asset_id = Order.asked(query, ("CREATED_ON",), "DESC"), query.uuid("baseResourceId")
        rows = [row for row in self._tenant.comments.values() if asset_id in (None, row.asset_id)]
        return page(order.sort(rows), query, order, Views(self._tenant).comment)
