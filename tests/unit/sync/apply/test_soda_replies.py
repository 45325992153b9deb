"""What a dataset update counts as applied, and what it records when the outcome is unknown."""

import logging
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from integration.errors import Cancelled, ServiceError
from integration.model import Dataset, Owner
from integration.sync.apply.soda import write_datasets
from integration.sync.plan.changes import AttributeUpdate, DatasetUpdate
from integration.util.concurrency import CancelToken, Tasks

FINANCE = Owner(kind="userGroup", id="1", label="Finance")
SALES = Owner(kind="userGroup", id="2", label="Sales")
ORDERS = Dataset(id="d", name="orders", qualified_name="shop.orders", path=(), owners=(FINANCE,))


def write(update, outcome):
    client = SimpleNamespace(tasks=Tasks(1, CancelToken()), update_dataset=Mock(side_effect=[outcome]))
    return write_datasets([update], client, seed=0, progress=lambda count: None)


@pytest.mark.parametrize(
    ("reply", "is_applied"),
    [
        ({}, True),
        ({"id": "d"}, True),
        ({"id": "d", "attributes": None}, True),
        ({"id": "d", "attributes": {"team": "Sales"}}, True),
        ({"id": "d", "attributes": {"team": "Finance"}}, False),
        ({"id": "d", "attributes": {}}, False),
    ],
)
def test_an_attribute_is_rejected_only_if_the_reply_contradicts_it(reply, is_applied):
    update = DatasetUpdate(dataset=ORDERS, attributes=(AttributeUpdate(name="team", old=None, new="Sales"),))
    result = write(update, reply)
    assert result.error is None
    assert (len(result.applied), len(result.rejected)) == ((1, 0) if is_applied else (0, 1))


@pytest.mark.parametrize("error", [Cancelled("Stopped."), ServiceError("The reply cannot be read.")])
def test_the_previous_owners_are_logged_if_the_reply_is_abandoned_or_unreadable(error, caplog):
    with caplog.at_level(logging.INFO, "integration.audit"):
        result = write(DatasetUpdate(dataset=ORDERS, owners=(SALES,)), error)
    assert result.error is error
    assert "Owners of shop.orders were: Finance; they may have changed" in caplog.messages
