from integration.config.loading import Purpose, load_config
from integration.config.schema import Config, Tuning

__all__ = ["Config", "Purpose", "Tuning", "load_config"]
