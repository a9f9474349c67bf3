"""Gives the engine its cache folder, and clears that of whatever the database no longer has.

A file beside the folder names the last deletion that was followed. When the database names another, this
machine's cache may still hold a deleted customer's words, whichever machine or process deleted them.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from store.database import Connection
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workspace import Workspace


def cache_folder(workspace: Workspace) -> Path:
    """Give the folder in which the engine keeps what is slow to derive. Nothing else may be stored there."""
    return workspace.cache / "engine"


def refresh(workspace: Workspace, library: StoredLibrary, connection: Connection) -> bool:
    """Bring the library up to date, and the cache with it. Returns True when anything changed.

    A process that had read the library before a deletion clears the cache even if another already has,
    because it may have written the deleted examples there again since.
    """
    before = library.deletions
    if not library.refresh(connection):
        return False
    with suppress(OSError):  # a read-only disk must not stop suggestions
        if before not in ((), library.deletions) or _followed(workspace) != repr(library.deletions):
            _forget(workspace, library)
    return True


def forget_missing(workspace: Workspace) -> None:
    """Leave in the cache no text, word or vector of an example that is gone."""
    library = StoredLibrary()
    with workspace.database.read() as connection:
        library.refresh(connection)
    _forget(workspace, library)


def _forget(workspace: Workspace, library: StoredLibrary) -> None:
    from engine.library.corpus import forget_all_but  # numpy would stall the window

    with suppress(FileNotFoundError):  # the first release's cache, which holds customers' words too
        shutil.rmtree(workspace.cache / "library")
    for path in workspace.cache.glob("*.safetensors"):
        path.unlink(missing_ok=True)
    if any(library.deletions) and cache_folder(workspace).is_dir():
        forget_all_but(library.examples, cache_folder(workspace))
    (workspace.cache / "last-deletion").write_text(repr(library.deletions), "utf-8")


def _followed(workspace: Workspace) -> str:
    with suppress(FileNotFoundError, ValueError):
        return (workspace.cache / "last-deletion").read_text("utf-8")
    return ""
