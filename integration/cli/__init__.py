import atexit
import gc

from integration.util.memory import rare_garbage_collection

with rare_garbage_collection():
    from integration.cli.main import main

# The interpreter would scan every remaining object as it exits.
atexit.register(gc.freeze)

__all__ = ["main"]
