"""What is slow to derive from a text, kept in a folder that may be deleted at any time.

Each table is one NumPy archive of keys and values. It is named after all that its values depend on.
"""

import ctypes
import hashlib
import json
import os
import sys
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Report = Callable[[float], None]

_CHUNK = 512  # items between reports of progress
_WORTH_SAVING = 32  # fewer are derived again sooner than a table is written
_OWN_FILES = f"*-{'[0-9a-f]' * 12}.*"  # named after the code's hash; the folder may hold others
_STALE_SECONDS = 30 * 24 * 3600  # a table that is unused so long belongs to an old model or release


def key_of(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "surrogatepass"), digest_size=7).digest())


class Table:
    """Remembers a value for each key that it was last asked for: a NumPy vector, or anything of JSON's."""

    def __init__(self, folder: Path | None, name: str, worth_saving: int = _WORTH_SAVING) -> None:
        self._path = folder and folder / f"{name}-{_code_version()}.table"
        self._worth_saving, self._unsaved = worth_saving, 0
        self._values: dict[int, Any] = {}

    def get(
        self,
        keys: Sequence[int],
        items: Sequence[Item],
        derive: Callable[[Sequence[Item]], Any],
        report: Report | None = None,
    ) -> list[Any]:
        """Give each item's value. `derive` makes the values of a batch of items that are not known."""
        known = self._values
        if self._path and len(set(keys) - known.keys()) >= min(self._worth_saving, len(keys) or 1):
            known = _read(self._path) | known
        missing = list({key: item for key, item in zip(keys, items, strict=True) if key not in known}.items())
        for start in range(0, len(missing), _CHUNK):
            if report:
                report(start / len(missing))
            new_keys, new_items = zip(*missing[start : start + _CHUNK], strict=True)
            known.update(zip(new_keys, derive(new_items), strict=True))
        self._values, self._unsaved = {key: known[key] for key in keys}, self._unsaved + len(missing)
        if self._path and self._unsaved >= self._worth_saving and keys:
            with suppress(OSError):  # a full disk must not stop suggestions
                _write(self._path, self._values)
            self._unsaved = 0
            _give_back_memory()
        return [known[key] for key in keys]

    def count_unknown(self, keys: Collection[int]) -> int:
        """Count the keys whose values `get` would have to derive."""
        unknown = set(keys) - self._values.keys()
        return len(unknown - _read(self._path).keys() if unknown and self._path else unknown)


def keep_only(folder: Path, keys: Collection[int], spared: tuple[str, ...]) -> None:
    """Delete all from the folder but this release's values for the keys, and the tables that are spared."""
    for path in [path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(spared)]:
        values = _read(path) if path.name.endswith(f"-{_code_version()}.table") else {}
        if not (kept := {key: value for key, value in values.items() if key in keys}):
            path.unlink(missing_ok=True)
        elif len(kept) < len(values):
            _write(path, kept)


def _read(path: Path) -> dict[int, Any]:
    with suppress(
        OSError, ValueError, KeyError, EOFError, BadZipFile
    ):  # a damaged table is only an empty one
        with path.open("rb") as file, np.load(file) as archive:
            keys, values = archive["keys"].tolist(), archive["values"]
        path.touch()
        return dict(
            zip(keys, json.loads(values.tobytes()) if values.dtype == np.uint8 else values, strict=True)
        )
    return {}


def _write(path: Path, table: dict[int, Any]) -> None:
    values = list(table.values())
    if isinstance(values[0], np.ndarray):
        packed: NDArray = np.stack(values)
    else:
        packed = np.frombuffer(json.dumps(values).encode(), np.uint8)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    with partial.open("wb") as file:
        np.savez(file, keys=np.array(list(table)), values=packed)
    partial.replace(path)
    for other in path.parent.glob(_OWN_FILES):
        if time.time() - other.stat().st_mtime > _STALE_SECONDS:
            other.unlink()


@cache
def _code_version() -> str:
    """Hash the code that derives the values, so that no release reads what another derived."""
    root, digest = Path(__file__).parents[1], hashlib.blake2b(digest_size=6)
    for pattern in ("text/**/*.tsv", "text/*.py", "privacy/*.py", "library/*.py", "networks/*.py"):
        for path in sorted(root.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def _give_back_memory() -> None:
    """glibc keeps what is freed between blocks that live on: hundreds of megabytes, after much encoding."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
