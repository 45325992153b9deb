"""Checks a config file without a network or credentials, and describes the file's format for editors."""

from pathlib import Path

from integration.config.json_schema import schema_text
from integration.config.loading import check_config

__all__ = ["schema_text", "validate_config"]


def validate_config(path: Path) -> str:
    """Return the success message, or raise ConfigError with every error."""
    success = f"{path} is valid. To check its ids and names against the tenant, use --test-collibra."
    return "\n".join([*check_config(path), success])
