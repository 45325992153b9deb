"""Reads a dataset as it is now, because an update replaces its whole list of owners and perhaps its attributes."""

import threading

from cachetools import TTLCache, cached

from integration.errors import ClientError
from integration.model import Dataset
from integration.soda.cloud.client import SodaClient
from integration.soda.cloud.parse import InvalidItem, read_dataset
from integration.util import clock
from integration.util.json_values import Json

# Soda allows only ten pages of datasets a minute, so updates share a listing for this long.
_LISTING_SECONDS = 20


class CurrentDatasets:
    """Older organisations may lack the route for one dataset, so the listing serves where it finds nothing."""

    def __init__(self, client: SodaClient) -> None:
        self._client = client
        self._has_route = True
        cache: TTLCache[object, dict[str, Json]] = TTLCache(1, _LISTING_SECONDS, clock.monotonic)
        self._listing = cached(cache, condition=threading.Condition())(self._list)

    def read(self, dataset_id: str) -> Dataset:
        try:
            return read_dataset(self._item(dataset_id)).dataset
        except InvalidItem as error:
            raise ClientError(f"Soda's dataset cannot be read: {error}.") from None

    def _item(self, dataset_id: str) -> Json:
        try:
            if self._has_route:
                return self._client.dataset(dataset_id)
        except ClientError as error:
            if error.status not in (404, 405):
                raise
        if dataset_id not in (listed := self._listing()):
            raise ClientError("Soda no longer lists this dataset.", 404)
        self._has_route = False
        return listed[dataset_id]

    def _list(self) -> dict[str, Json]:
        return {str(item.get("id")): item for item in self._client.directory("/datasets", "id")}
