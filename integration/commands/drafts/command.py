"""Saves the drafts in a folder, and says what was written."""

import logging
from collections.abc import Callable
from pathlib import Path

from integration.commands.drafts.contracts import Contract, Contracts
from integration.errors import SyncError
from integration.sync.result import ExitCode
from integration.util.files import create_atomically
from integration.util.warnings import RunWarning, group_warnings

log = logging.getLogger(__name__)

_DIFFERENT = "Files that differ from their new draft are not overwritten. Delete them, or draft into an empty folder"


def save_contracts(contracts: Contracts, folder: Path, say: Callable[[str], None]) -> ExitCode:
    written, same, different = 0, 0, []
    for contract in contracts.drafts:
        path, content = folder / contract.file_name, contract.text.encode(errors="replace")
        if _create(path, content):
            written += 1
            say(f"Wrote {path} ({_contents(contract)})")
        elif _has_content(path, content):
            same += 1
        else:
            different.append(RunWarning(_DIFFERENT, str(path)))
    for warning in group_warnings([*contracts.warnings, *contracts.problems, *different]):
        log.warning("%s", warning)
    say(
        f"Datasets with a table: {contracts.dataset_count}. Drafts written: {written}, already there: {same},"
        f" not written because the file differs: {len(different)}."
        f" Datasets with nothing to draft: {contracts.dataset_count - len(contracts.drafts)}."
    )
    return ExitCode.NEEDS_ATTENTION if contracts.problems or different else ExitCode.IN_SYNC


def _create(path: Path, content: bytes) -> bool:
    """False if the name is taken."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        create_atomically(path, content)
    except OSError as error:
        if isinstance(error, FileExistsError) and path.parent.is_dir():
            return False
        raise SyncError(f"Cannot write {path}: {error.strerror}.") from None
    return True


def _has_content(path: Path, content: bytes) -> bool:
    """Git on Windows may have changed the line ends."""
    try:
        return path.is_file() and path.read_bytes().splitlines() == content.splitlines()
    except OSError:
        return False


def _contents(contract: Contract) -> str:
    text = f"checks: {contract.check_count}"
    if contract.comment_count:
        text += f", critical columns that still need one: {contract.comment_count}"
    return text
