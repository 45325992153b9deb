import gc

from integration.util.garbage import rare_garbage_collection

with rare_garbage_collection():
    from integration.cli.main import main

    # The imported objects live until the process ends, so no collection needs to scan them.
    gc.freeze()

__all__ = ["main"]
