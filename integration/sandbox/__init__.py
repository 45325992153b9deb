"""Stateful simulators of Soda Cloud and Collibra, served over real HTTP on loopback.

They follow the vendors' specifications and import nothing from the client, so they cannot share its mistakes.
"""

from integration.sandbox import ids
from integration.sandbox.collibra.tenant import Collibra
from integration.sandbox.services import Sandbox
from integration.sandbox.soda.organisation import Soda
from integration.sandbox.traffic import Latency, Record
from integration.sandbox.web import Refusal

__all__ = ["Collibra", "Latency", "Record", "Refusal", "Sandbox", "Soda", "ids"]
