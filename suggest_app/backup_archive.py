"""Writes and unpacks a backup: one ZIP file of the database, as SQLite, and the folders beside it."""

import errno
import json
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from store import DatabaseDamaged, migrations
from store.database import Database, snapshots
from store.keys import new_id, now
from suggest_app.errors import UserError
from suggest_app.runtime.atomic_files import replacing, scratch

FORMAT = 1
DATABASE = "suggest.db"
OWN_FOLDERS = ("drafts", "settings")
SAFETY_COPIES = "backups"  # the folder of those that Suggest makes by itself

_MANIFEST = "suggest-backup.json"
_CONNECTION = Path("settings", "teamdatabase.json")  # a restore never moves a machine to another database
_SIGNS_OF_DAMAGE = BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError, RuntimeError


FOLDERS = ("attachments", "models", *OWN_FOLDERS)  # a team's database holds the first two itself


class UnreadableBackup(UserError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} is damaged, or is no backup of Suggest. Choose another.")


def write(folder: Path, database: Database, path: Path, made_at: datetime | None = None) -> None:
    """Write a backup while others go on working. It replaces `path` only once it has read back whole."""
    with scratch(path.parent) as aside, replacing(path) as draft:
        with database.read() as connection:
            manifest = {"format": FORMAT, "revision": migrations.revision_of(connection)}
        snapshots.write(database, aside / DATABASE)
        manifest["created_at"] = (made_at or now()).isoformat()
        draft.touch(0o600)
        with ZipFile(draft, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
            archive.write(aside / DATABASE, DATABASE)
            for file in files_of(folder, OWN_FOLDERS if database.is_shared else FOLDERS):
                with suppress(FileNotFoundError):  # removed meanwhile, so no longer needed
                    archive.write(folder / file, file.as_posix())
            archive.writestr(_MANIFEST, json.dumps(manifest | {"files": archive.namelist()}))
        with _opened(draft) as (archive, _):
            if archive.testzip():
                raise UserError(f"{path} does not read back as it was written. Use another disk.")


def unpack(path: Path, folder: Path) -> datetime:
    """Unpack a backup, checking each file's checksum, and return the time at which it was made."""
    with _opened(path) as (archive, manifest):
        if manifest["format"] > FORMAT or manifest["revision"] not in migrations.REVISIONS:
            raise UserError(f"The backup {path} is from a newer release. Update Suggest to restore it.")
        if sum(entry.file_size for entry in archive.infolist()) > shutil.disk_usage(folder).free:
            raise UserError(f"The disk is too full to unpack {path}. Free some space, then try again.")
        archive.extractall(folder, {DATABASE, *manifest["files"]})
        return datetime.fromisoformat(manifest["created_at"])


def is_backup(path: Path) -> bool:
    with suppress(UserError), _opened(path):
        return True
    return False


def files_of(folder: Path, names: Iterable[str]) -> Iterator[Path]:
    """Yield the files in the named subfolders, relative to `folder`, but none that is being written."""
    for name in names:
        for path in sorted((folder / name).rglob("*")):
            file = path.relative_to(folder)
            if (
                path.is_file()
                and file != _CONNECTION
                and not any(part.startswith(".") for part in file.parts)
            ):
                yield file


def safety_copy(folder: Path, occasion: str) -> Path:
    """Return a free path for a backup that Suggest makes by itself."""
    (folder / SAFETY_COPIES).mkdir(mode=0o700, exist_ok=True)
    return folder / SAFETY_COPIES / f"{occasion}-{now().astimezone():%Y-%m-%d-%H%M%S}-{new_id()[-4:]}.zip"


def keep_before_upgrade(folder: Path, database: Database) -> None:
    write(folder, database, safety_copy(folder, "before-upgrade"))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, dict[str, Any]]]:
    try:
        with ZipFile(path) as archive:
            yield archive, json.loads(archive.read(_MANIFEST))
    except _SIGNS_OF_DAMAGE as error:
        raise UnreadableBackup(path) from error
    except OSError as error:
        if error.errno in (None, errno.EINVAL):  # a damaged offset, or a damaged stream
            raise UnreadableBackup(path) from error
        raise


class UnpackedBackup(NamedTuple):
    folder: Path
    database: Database  # brought up to this release's schema
    made_at: datetime


@contextmanager
def unpacked(path: Path, parent: Path) -> Iterator[UnpackedBackup]:
    with scratch(parent) as folder:
        made_at = unpack(path, folder)
        if not is_intact(folder / DATABASE):
            raise UnreadableBackup(path)
        with closing(Database(folder / DATABASE)) as database:
            yield UnpackedBackup(folder, database, made_at)


def is_intact(file: Path) -> bool:
    try:
        with closing(Database(file, as_found=True)) as database, database.read() as connection:
            return not snapshots.problems(connection)
    except DatabaseDamaged:
        return False
