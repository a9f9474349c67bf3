"""Opens a database in an SQLite file, for one machine.

A file on a network drive is refused, because SQLite's locks and its log are not safe there.
"""

import ctypes
import sqlite3
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import Any

import psutil
from sqlalchemy import URL, Connection, Engine, create_engine, event
from sqlalchemy.exc import OperationalError

from store import DatabaseDamaged, StoreError

BUSY_SECONDS = 30  # how long a writer waits for the lock, on either database
_TURN_SECONDS = 10  # after which a writer goes on without its turn
_DRIVE_REMOTE = 4  # what Windows' GetDriveType answers for a share or a mapped drive
_OLDEST = 3, 35  # the first release with RETURNING

_CURES = {
    sqlite3.SQLITE_BUSY: "is busy. Wait for the other import or window to finish, then try again",
    sqlite3.SQLITE_PROTOCOL: "is busy. Try again",  # a race for its log, lost many times over
    sqlite3.SQLITE_FULL: "has no room, as the disk is full. Free some space, then try again",
    sqlite3.SQLITE_READONLY: "is read-only. Make its folder writable, or choose another workspace",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Make its folder writable, or choose another workspace",
    sqlite3.SQLITE_IOERR: "cannot be read or written. Check the disk and its free space",
}
_DAMAGE = {sqlite3.SQLITE_NOTADB: "is not a Suggest database", sqlite3.SQLITE_CORRUPT: "is damaged"}

_REMOTE = set(
    """9p afpfs afs beegfs ceph ceph-fuse cifs davfs gcsfuse glusterfs gpfs gvfsd-fuse lustre ncpfs nfs nfs4
    rclone s3fs smb3 smbfs smbnetfs sshfs vboxsf vmhgfs-fuse webdav""".split()
)


@dataclass(frozen=True)
class SQLiteFile:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def engine(self) -> Engine:
        if sqlite3.sqlite_version_info < _OLDEST:
            raise StoreError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Suggest needs 3.35 or later. "
                "Install Suggest with a newer Python."
            )
        engine = create_engine(
            URL.create("sqlite", database=str(self.path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},  # we say when to begin
            hide_parameters=True,  # keeps ticket text out of tracebacks
        )
        event.listen(engine, "connect", _configure)
        return engine

    def begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("PRAGMA cache_size = -8192")  # KiB, which each connection keeps for good
        connection.exec_driver_sql("BEGIN")

    def begin_write(self, connection: Connection, is_slow: bool) -> None:
        """Take the write lock. SQLite keeps no queue, so a busy writer would starve the rest.

        A writer therefore holds a lock file while it waits, and the busy one must get that file first.
        """
        from filelock import FileLock  # which commands that only read need not load

        connection.exec_driver_sql("PRAGMA cache_size = -65536")  # for large imports; the next read frees it
        with ExitStack() as waiting:
            with suppress(OSError):  # a turn is a courtesy, and SQLite words a disk's troubles better
                waiting.enter_context(FileLock(self.path.with_name("turn.lock"), _TURN_SECONDS))
            connection.exec_driver_sql("BEGIN IMMEDIATE")

    def explain(self, error: Exception) -> StoreError | None:
        code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
        if code in _DAMAGE:
            return DatabaseDamaged(
                f"The database {self} {_DAMAGE[code]}. Restore a backup with `suggest-app restore`."
            )
        return StoreError(f"The database {self} {_CURES[code]}.") if code in _CURES else None


def lock_exclusively(connection: Connection) -> None:
    """Take an exclusive lock on the file, which fails while another process has it open."""
    connection.exec_driver_sql("PRAGMA busy_timeout = 1000")
    connection.exec_driver_sql("PRAGMA locking_mode = EXCLUSIVE")
    try:
        connection.exec_driver_sql("BEGIN EXCLUSIVE")
    except OperationalError as error:
        if getattr(error.orig, "sqlite_errorcode", 0) != sqlite3.SQLITE_BUSY:
            raise
        raise StoreError("This workspace is open elsewhere. Close its window, then try again.") from None


@contextmanager
def without_foreign_keys(connection: Connection) -> Iterator[None]:
    """Turn foreign-key checks off for the block. The setting can change only between transactions."""
    connection.exec_driver_sql("PRAGMA foreign_keys = OFF")
    try:
        yield
    finally:
        connection.rollback()
        connection.exec_driver_sql("PRAGMA foreign_keys = ON")


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    with closing(connection.cursor()) as cursor:
        cursor.execute("PRAGMA page_size = 16384")  # for a new file: large imports commit twice as fast
        cursor.execute("PRAGMA foreign_keys = ON")
        cursor.execute("PRAGMA synchronous = FULL")


def refuse_network_drive(path: Path) -> None:
    resolved = path.resolve()
    if sys.platform == "win32":  # psutil would query every drive, and wait for each that is disconnected
        is_mapped = ctypes.windll.kernel32.GetDriveTypeW(resolved.anchor) == _DRIVE_REMOTE
        is_on_network = is_mapped or is_remote(resolved, ())
    else:
        is_on_network = is_remote(resolved, psutil.disk_partitions(all=True))
    if is_on_network:
        raise StoreError(
            f"{path.parent} is on a network drive, where SQLite loses data. Keep the workspace on this "
            "machine's own disk, and share it with `suggest-app team move`."
        )


def is_remote(path: PurePath, mounts: Iterable[Any]) -> bool:
    """Say whether a path names a Windows share, or lies under one of `mounts` that is on a network."""
    if path.drive.startswith("\\\\") and not path.drive.endswith(":"):  # \\server\share, but not \\?\C:
        return True
    holding = [mount for mount in mounts if path.is_relative_to(mount.mountpoint)]
    if not holding:
        return False
    mount = max(reversed(holding), key=lambda each: len(each.mountpoint))  # a later mount hides an earlier
    is_share = mount.device.startswith("//") or (":" in mount.device and "fuse" in mount.fstype)
    return is_share or mount.fstype.removeprefix("fuse.") in _REMOTE
