from integration.util.garbage import rare_garbage_collection

with rare_garbage_collection():
    from integration.cli.main import main

__all__ = ["main"]
