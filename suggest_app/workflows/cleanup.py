"""Deletes what an erasure, a restore or a crash left in a workspace's folder and its safety copies."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from store import StoreError, backups, erasure, removals, shared_files
from store.database import Connection, Database, snapshots
from store.removals import Tombstones
from suggest_app import backup_archive
from suggest_app.backup_archive import unpacked
from suggest_app.errors import UserError, explain
from suggest_app.importers import tombstones
from suggest_app.runtime.atomic_files import PARTIAL, clear_leftovers, remove, replacing
from suggest_app.workspace import Workspace

# The last removal that this machine has followed, and the tombstones, in case the database is lost.
_LEDGER = "removals.json"


def catch_up(workspace: Workspace) -> None:
    """Apply to this folder any erasure or restore that another machine made, or that was cut short.

    When there is none, this costs one small query.
    """
    with workspace.database.read() as connection:
        latest = removals.last_removal(connection)
    if not latest or latest == _ledger(workspace.folder)["followed"]:
        return
    try:
        with exclusive(workspace):
            _follow(workspace)
    except (UserError, StoreError, OSError) as error:
        raise UserError(f"Removed data is still on this disk. {explain(error)}") from error


@contextmanager
def exclusive(workspace: Workspace) -> Iterator[None]:
    """Allow one backup, restore or erasure at a time, or a backup could keep whom an erasure removes."""
    from filelock import FileLock  # slow to import, and every command catches up

    with FileLock(workspace.folder / "care.lock"):
        yield


def _follow(workspace: Workspace) -> None:
    """Apply the latest removals to this folder. The ledger is written last, so it is safe to repeat."""
    from suggest_app.workflows import library_cache  # seldom needed, and every command comes here

    with workspace.database.write(is_slow=True) as connection:  # imports write attachments under this lock
        latest, erased = removals.last_removal(connection), removals.tombstones(connection)
        if latest == _ledger(workspace.folder)["followed"]:
            return
        drop_orphans(connection, workspace.folder)
    clear_crashes(workspace)
    library_cache.forget_missing(workspace)
    if erased != remembered_tombstones(workspace.folder):
        _erase_from_safety_copies(workspace, erased)
        snapshots.scrub(workspace.database)
    ledger = json.dumps({"followed": latest, "marks": erased}, default=datetime.isoformat)
    with replacing(workspace.folder / _LEDGER) as draft:
        draft.write_text(ledger, "utf-8")


def remembered_tombstones(folder: Path) -> Tombstones:
    return {mark: datetime.fromisoformat(moment) for mark, moment in _ledger(folder)["marks"].items()}


def drop_orphans(connection: Connection, folder: Path) -> None:
    """Delete the files whose rows are gone. Each file is named after the row that it belongs to."""
    digests = shared_files.attachments_in_use(connection)
    for path in _finished(folder / "attachments"):
        if path.name not in digests:
            remove(path)
    for name, table in (("drafts", "messages"), ("unsaved", "tickets"), ("models", "models")):
        paths = {path.stem: path for path in _finished(folder / name)}
        for stem in paths.keys() - backups.existing(connection, table, paths):
            remove(paths[stem])
    for path in _finished(folder / "unsaved"):
        _drop_cards(connection, path)


def clear_crashes(workspace: Workspace) -> None:
    for name in ("", *backup_archive.FOLDERS, backup_archive.SAFETY_COPIES, "unsaved", "cache"):
        clear_leftovers(workspace.folder / name)


def _finished(folder: Path) -> Iterator[Path]:
    return (path for path in folder.glob("*") if not path.name.startswith(PARTIAL))


def _drop_cards(connection: Connection, autosaved: Path) -> None:
    """Take the suggestions out of an autosaved draft if any of them came from a message that is gone."""
    try:
        agent, state = json.loads(autosaved.read_bytes())
    except (FileNotFoundError, ValueError):  # saved meanwhile, or cut short by a crash
        autosaved.unlink(missing_ok=True)
        return
    if (cited := erasure.origins(state)) != backups.existing(connection, "messages", cited):
        with replacing(autosaved) as draft:
            draft.write_text(json.dumps([agent, erasure.without_cards(state)]), "utf-8")


def _ledger(folder: Path) -> dict:
    with suppress(FileNotFoundError, ValueError):
        return json.loads((folder / _LEDGER).read_bytes())
    return {"followed": None, "marks": {}}


def _erase_from_safety_copies(workspace: Workspace, erased: Tombstones) -> None:
    """Erase from the backups inside the workspace. An unreadable one may hold the customer, so it goes."""
    for path in (workspace.folder / backup_archive.SAFETY_COPIES).glob("damaged-*"):
        if any(path.stat().st_mtime < erased_at.timestamp() for erased_at in erased.values()):
            remove(path)
    for path in workspace.folder.glob("suggest.retired*.db"):  # left by the move to PostgreSQL
        with closing(Database(path)) as retired:
            if erase_from_copy(retired, erased):
                snapshots.scrub(retired)
    for path in (workspace.folder / backup_archive.SAFETY_COPIES).glob("before-*.zip"):
        try:
            with unpacked(path, workspace.folder) as copy:
                if erase_from_copy(copy.database, erased):
                    with copy.database.read() as connection:
                        drop_orphans(connection, copy.folder)
                    snapshots.scrub(copy.database)
                    backup_archive.write(copy.folder, copy.database, path, copy.made_at)
        except backup_archive.UnreadableBackup:
            remove(path)


def erase_from_copy(copy: Database, erased: Tombstones) -> bool:
    """Repeat later erasures in a copy of the database. Returns True when it held any of those customers."""
    with copy.write() as connection:
        if not (new := dict(erased.items() - removals.tombstones(connection).items())):
            return False
        removals.add_tombstones(connection, new)
        scope = tombstones.erased_in(connection, new)
        if not (scope.ticket_ids or scope.message_ids):
            return False
        erasure.erase(connection, scope)
    return True
