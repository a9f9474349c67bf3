"""Where the library keeps its notes, and clearing the cache of what the database no longer has.

Each deletion in the database starts a new folder of notes. Any other folder is then a sign that this
machine's cache may still hold something deleted, whichever machine or process deleted it.
"""

import hashlib
import shutil
from contextlib import suppress
from pathlib import Path

from suggest_app.workflows.library import StoredLibrary
from suggest_app.workspace import Workspace


def cache_folder(workspace: Workspace, library: StoredLibrary) -> Path:
    return workspace.cache / "library" / hashlib.sha256(repr(library.deletions).encode()).hexdigest()[:16]


def sweep(workspace: Workspace, library: StoredLibrary) -> None:
    """Costs nothing unless there was a deletion. The library must be up to date."""
    with suppress(OSError):  # a read-only disk must not stop suggestions
        _forget(workspace, library)


def forget_missing(workspace: Workspace) -> None:
    """Leave in the library's caches no text, word or vector of an example that is gone."""
    library = StoredLibrary()
    with workspace.database.read() as connection:
        library.refresh(connection)
    _forget(workspace, library)


def _forget(workspace: Workspace, library: StoredLibrary) -> None:
    from engine.retrieval.forgetting import keep_only, note_keys  # numpy would stall the window

    current = cache_folder(workspace, library)
    folders = list(current.parent.glob("*"))
    if folders == [current] or not (folders or any(library.deletions)):
        return
    keys = keep_only(library.examples, workspace.cache, folders)
    for folder in set(folders) - {current}:
        with suppress(FileNotFoundError):  # another process is at it too
            shutil.rmtree(folder)
    note_keys(current, keys)  # for the next deletion
