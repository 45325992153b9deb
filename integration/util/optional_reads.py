"""The rule for a read that only saves requests or adds advice: its failure does not fail the run."""

import logging
from collections.abc import Callable
from typing import TypeVar

from integration.errors import ServiceError

log = logging.getLogger(__name__)
T = TypeVar("T")


def read_optional(read: Callable[[], T], default: T) -> T:
    """The result of `read`, or `default` if the service fails. Refused credentials and cancellation are raised.

    `read` must not use `Tasks.together`, which cancels the run on any failure.
    """
    try:
        return read()
    except ServiceError as error:
        log.info("Continuing without an optional read: %s", error)
        return default
