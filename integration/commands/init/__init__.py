"""--init: finds the ids in a tenant, and writes a commented config. It changes nothing in either service."""

from integration.commands.init.command import write_config

__all__ = ["write_config"]
