from integration.cli.main import main

__all__ = ["main"]
