"""Makes a backup, and restores one, while other processes may have the workspace open."""

import filecmp
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from store import backups, removals
from store.database import Connection, copying, snapshots
from store.keys import now
from suggest_app import backup_archive
from suggest_app.backup_archive import UnpackedBackup, is_intact, unpacked
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workflows import cleanup, shared_files
from suggest_app.workflows.cleanup import erase_from_copy
from suggest_app.workflows.models import training_lock
from suggest_app.workspace import Workspace, default_folder


def back_up(workspace: Workspace, path: Path) -> Path:
    """Write a backup to a file or into a folder. Its path is recorded, so that an erasure can name it."""
    workspace.require_supervisor("make a backup")
    path = path.expanduser().resolve()
    if path.is_dir():
        path /= suggested_name()
    _check_destination(workspace, path)
    with cleanup.exclusive(workspace):
        with workspace.database.read() as connection:
            if snapshots.problems(connection):
                raise UserError("The database is damaged, so no backup was made. Restore an earlier one.")
        backup_archive.write(workspace.folder, workspace.database, path)
        with workspace.database.write() as connection:
            backups.add_backup(connection, str(path), now())
    return path


def suggested_name() -> str:
    return f"suggest-{now().astimezone():%Y-%m-%d-%H%M%S}.zip"


def _check_destination(workspace: Workspace, path: Path) -> None:
    if not path.parent.is_dir():
        raise UserError(f"There is no folder {path.parent}. Name a file in a folder that exists.")
    if workspace.folder.resolve() in path.parents:
        raise UserError(f"{path} would be lost with the workspace. Choose a folder outside it.")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or backup_archive.is_backup(path))):
        raise UserError(f"{path} exists and is no backup of Suggest. Choose another name.")


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    kept: Path  # what it replaced
    held: int  # replies that were unsent in the backup, and now wait in the outbox for a decision

    @property
    def summary(self) -> str:
        made = f"Restored the backup of {self.made_at.astimezone():%Y-%m-%d at %H:%M}."
        held = f" The outbox holds back {counted(self.held, 'reply')} that may have been sent since."
        return f"{made} What it replaced is kept as {self.kept}.{held if self.held else ''}"


def restore(folder: Path | None, path: Path) -> Restored:
    """Replace a workspace's data by a backup. Nothing is touched until the backup has been checked.

    It takes a folder and not a `Workspace`, as the database may be too damaged to open.
    """
    folder, path = (folder or default_folder()).expanduser().absolute(), path.expanduser().resolve()
    if path.is_dir():
        raise UserError(f"{path} is a folder. Name a backup's ZIP file, as it was before any unpacking.")
    if not path.is_file():
        raise UserError(f"There is no file {path}. Check its name.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with unpacked(path, folder) as backup:
        damaged = _set_aside_if_damaged(folder)
        with Workspace(folder) as workspace:
            workspace.require_supervisor("restore a backup")
            # One lock for both steps, so that nothing is written and then not kept.
            with (
                training_lock(workspace),
                cleanup.exclusive(workspace),
                workspace.database.write(is_slow=True) as present,
            ):
                kept = (
                    damaged if damaged and not workspace.database.is_shared else _make_safety_copy(workspace)
                )
                held = _replace(workspace, present, backup)
                if folder.resolve() not in path.parents:  # it cannot hold the record of itself
                    backups.add_backup(present, str(path), backup.made_at)
            if not workspace.database.is_shared:  # the backup may be from a colleague's machine
                _copy_files(backup.folder, folder, ["settings"])
            cleanup.catch_up(workspace)
        return Restored(backup.made_at, kept, held)


def _set_aside_if_damaged(folder: Path) -> Path | None:
    file = folder / backup_archive.DATABASE
    if not file.exists() or is_intact(file):
        return None
    (aside := backup_archive.safety_copy(folder, "damaged").with_suffix("")).mkdir()
    for part in sorted(folder.glob(f"{file.name}*"), reverse=True):  # its log first
        part.rename(aside / part.name)
    for name in backup_archive.FOLDERS:
        if (folder / name).exists():
            shutil.copytree(folder / name, aside / name)
    return aside


def _make_safety_copy(workspace: Workspace) -> Path:
    path = backup_archive.safety_copy(workspace.folder, "before-restore")
    backup_archive.write(workspace.folder, workspace.database, path)
    return path


def _replace(workspace: Workspace, present: Connection, backup: UnpackedBackup) -> int:
    """Swap the backup in, files before the rows that name them. Returns how many replies are held back."""
    erase_from_copy(
        backup.database, cleanup.remembered_tombstones(workspace.folder) | removals.tombstones(present)
    )
    with backup.database.write() as restored:
        cleanup.drop_orphans(restored, backup.folder)
        _copy_files(backup.folder, workspace.folder, ["attachments", "models", "drafts"])
        held = backups.carry_over(present, restored)
        copying.clear(present)
        copying.copy(restored, present)
    shared_files.upload_all(present, workspace)
    removals.add_removal(present, "restore", workspace.agent)
    return held


def _copy_files(source: Path, target: Path, names: Iterable[str]) -> None:
    for file in backup_archive.files_of(source, names):
        if not ((target / file).exists() and filecmp.cmp(source / file, target / file, shallow=False)):
            (target / file).parent.mkdir(mode=0o700, exist_ok=True)
            with replacing(target / file) as draft:
                shutil.copyfile(source / file, draft)
