"""Writes files so that a crash leaves the old one or the new one, and nothing that stays in the way."""

import os
import platform
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import gettempdir
from uuid import uuid4
from zlib import crc32

PARTIAL = ".suggest-"
_OURS = f"{PARTIAL}{crc32(platform.node().encode()):x}"  # a shared drive holds other machines' too
_RETRY_SECONDS = 0.01, 0.05, 0.1, 0.3, 0.5  # about a second, which outlasts a read or a virus scan


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which becomes `path` if the block ends well."""
    with _partial(path.parent, path) as draft:
        yield draft
        flush(draft)
        _rename_over(draft, path)
    flush(path.parent)


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """Make a private folder for the length of the block, by default among the system's temporary files."""
    parent = parent or Path(gettempdir())
    clear_leftovers(parent)
    with _partial(parent, parent) as folder:
        folder.mkdir(mode=0o700)
        yield folder


def clear_leftovers(folder: Path) -> None:
    """Remove what killed processes of this machine were writing here."""
    for path in folder.glob(f"{_OURS}-*.partial"):
        from psutil import pid_exists  # seldom needed, and slow to import

        with suppress(OSError, ValueError):
            if not pid_exists(int(path.name.split("-")[2])):
                remove(path)


def flush(path: Path) -> None:
    """Put a file's bytes, or a folder's names, on the disk."""
    if not path.is_dir():
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    elif sys.platform != "win32":
        with suppress(OSError):  # some network drives cannot
            handle = os.open(path, os.O_RDONLY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _rename_over(draft: Path, path: Path) -> None:
    """Put `draft` in the place of `path`. Windows refuses while anyone has either open, so wait a little."""
    for seconds in _RETRY_SECONDS if sys.platform == "win32" else ():
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(seconds)
    draft.replace(path)


@contextmanager
def _partial(folder: Path, shown: Path) -> Iterator[Path]:
    """Yield a temporary path, and remove it after. A failure names `shown`, the path that the user knows."""
    path = folder / f"{_OURS}-{os.getpid()}-{uuid4().hex[:12]}.partial"
    try:
        yield path
    except OSError as error:
        if error.errno and (error.filename is None or path.name in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(shown)) from error
        raise
    finally:
        with suppress(OSError):
            remove(path)
