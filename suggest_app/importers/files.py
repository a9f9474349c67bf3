"""Finds the files behind the paths that a user gives, by walking folders and unpacking ZIPs."""

import errno
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import StringIO, TextIOWrapper
from pathlib import Path
from tempfile import mkdtemp
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from suggest_app.channels.mail.mbox import is_maildir
from suggest_app.importers.threads import (
    MAX_NESTING,
    MAX_RECORD_BYTES,
    MAX_UNPACKED_BYTES,
    MEGABYTE,
    Failure,
    clean_text,
)

MAX_ZIP_DEPTH = 2  # a download of several exports is a ZIP of ZIPs
MAX_ZIP_FILES = 500_000  # years of mail, at a file each
MAX_EXPANSION = 200  # times its own size that a packed file may hold; text packs about ten to one
MAX_FAILURES = 50_000  # in one file. Each is kept for the report, and by then the file is plainly wrong
RECORD_LIMIT = f"the limit of {MAX_RECORD_BYTES // MEGABYTE} MB"
UNKNOWN_FORMAT = "not a format that can be imported. Use JSON, CSV, XLSX, mail or a helpdesk's export"
REPORT_EVERY = 2000  # lines, rows or threads

_ANY_EXPANSION_BYTES = 2 * MEGABYTE  # so little is harmless, however tightly it was packed
_MAX_EMPTY_LINES = 1_100_000  # Excel may write out all of its 1,048,576 rows
_BLOCK = 32_768  # characters
_WIDE = re.compile("[\U00010000-\U0010ffff]")
CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Unreadable(Exception):
    """Says why a record, or the rest of a file, cannot be read."""


@dataclass
class InputFile:
    """A file to import, with what has failed in it so far."""

    path: Path
    name: str  # as shown to the user
    report: Callable[[float], None] = lambda share: None  # told how much is done; raises to cancel
    failures: list[Failure] = field(default_factory=list)

    @property
    def size(self) -> int:
        return self.path.stat().st_size

    def head(self) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(64 * 1024)

    def fail(self, place: str, reason: str, messages: int = 1) -> None:
        """Record a line or row that cannot be read. Too many of them end the reading of the file."""
        self.failures.append(Failure(f"{self.name}, {place}", reason, messages))
        if len(self.failures) >= MAX_FAILURES:
            raise Unreadable(f"given up at {place}, at the limit of {MAX_FAILURES:,} failures in one file")

    def blocks(
        self, encoding: str, errors: str, share: float = 1.0, longest_wide: int = MAX_RECORD_BYTES
    ) -> Iterator[list[str]]:
        """Yield lists of lines, reporting progress up to `share`. An overlong line fails and is blanked.

        `longest_wide` limits a line with an emoji, as Python then spends four bytes on each character.
        """
        number, last_filled, size = 0, 0, self.size
        with self.path.open("rb") as stream, TextIOWrapper(stream, encoding, errors) as text:
            while block := text.read(_BLOCK):
                lines = StringIO(block).readlines()
                number += len(lines)
                if block.strip(' \t\n,;|"'):
                    last_filled = number
                elif number - last_filled > _MAX_EMPTY_LINES:
                    raise Unreadable(f"more than the limit of {_MAX_EMPTY_LINES:,} empty lines in a row")
                if not block.endswith("\n"):
                    lines[-1] = self._whole_line(lines[-1], text, number, longest_wide)
                yield lines
                self.report(share * stream.tell() / size)

    def _whole_line(self, start: str, text: TextIOWrapper, number: int, longest_wide: int) -> str:
        """Read the rest of a line in pieces, which are joined only if it keeps the limit."""
        pieces, piece, length, limit = [start], start, len(start), MAX_RECORD_BYTES
        while not piece.endswith("\n") and (piece := text.readline(_BLOCK)):
            if (length := length + len(piece)) < limit:
                pieces.append(piece)
        if length >= longest_wide and any(not one.isascii() and _WIDE.search(one) for one in pieces):
            limit = longest_wide
        if length < limit:
            return "".join(pieces)
        self.fail(f"line {number}", f"longer than the limit of {limit:,} characters")
        return "\n"


def unpacked_limit(size: int) -> int:
    """Return how many bytes a ZIP or a workbook of this size may unpack to."""
    return min(max(size * MAX_EXPANSION, _ANY_EXPANSION_BYTES), MAX_UNPACKED_BYTES)


@dataclass
class _Budget:
    """What one ZIP has unpacked so far. The ZIPs inside it share it, or nesting would multiply the limits."""

    max_bytes: int
    bytes: int = 0
    files: int = 0


def find_files(
    path: Path, name: str, scratch: Path, depth: int = 0, budget: _Budget | None = None
) -> Iterator[InputFile | Failure]:
    """Yield the files at or below `path`, unpacking ZIPs into `scratch`. A Maildir counts as one file."""
    name = clean_text(name)
    try:
        if path.is_dir() and not is_maildir(path):
            for child in sorted(path.iterdir()):
                if not child.name.startswith(CLUTTER) and not (child.is_symlink() and child.is_dir()):
                    yield from find_files(child, f"{name}/{child.name}", scratch, depth, budget)
        elif not (path.is_dir() or path.is_file()):
            raise Unreadable("not a regular file. Save its content as a file first")
        else:
            budget = budget or _Budget(unpacked_limit(path.stat().st_size))
            if path.is_file() and (folder := _unpack(path, scratch, depth, budget)):
                yield from find_files(folder, name, scratch, depth + 1, budget)
            else:
                yield InputFile(path, name)
    except Unreadable as error:
        yield Failure(name, str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # the fault is not the file's
            raise
        yield Failure(name, f"cannot be read ({error.strerror})")


def _unpack(path: Path, scratch: Path, depth: int, budget: _Budget) -> Path | None:
    """Unpack a ZIP and return its folder. Return None for any other file, workbooks included."""
    if not InputFile(path, path.name).head().startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    try:
        with ZipFile(path) as archive:
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return None
            _check_limits(archive, depth, budget)
            folder = Path(mkdtemp(dir=scratch))
            archive.extractall(folder)  # no name can leave the folder, and no file outgrow its stated size
            if sum(each.is_file() for each in folder.rglob("*")) < sum(
                not part.is_dir() for part in archive.infolist()
            ):
                raise Unreadable(
                    "two files in this ZIP have the same name on this system. Rename one, and pack it again"
                )
            return folder
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise Unreadable(
            "this ZIP is damaged or packed in an unusual way. Unpack it, and import the folder"
        ) from error


def _check_limits(archive: ZipFile, depth: int, budget: _Budget) -> None:
    parts, cure = archive.infolist(), "Unpack it, and import the folder"
    files, size = budget.files + len(parts), budget.bytes + sum(part.file_size for part in parts)
    if "[Content_Types].xml" in archive.namelist():
        raise Unreadable("an Office document, but not a workbook. Put the messages in a table")
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable(f"this ZIP needs a password. {cure}")
    if depth >= MAX_ZIP_DEPTH:
        raise Unreadable(f"ZIPs nested past the limit of {MAX_ZIP_DEPTH}. {cure}")
    if any(part.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for part in parts):
        # Python unpacks bzip2 and LZMA in memory without a bound, whatever size the ZIP states.
        raise Unreadable(f"this ZIP is packed in an unusual way. {cure}")
    if any(part.filename.count("/") > MAX_NESTING for part in parts):
        raise Unreadable(f"folders nested past the limit of {MAX_NESTING} levels. {cure}")
    if files > MAX_ZIP_FILES:
        raise Unreadable(f"this ZIP holds more than the limit of {MAX_ZIP_FILES:,} files. {cure}")
    if size > budget.max_bytes:
        limit = f"the limit of {budget.max_bytes // MEGABYTE:,} MB for a ZIP of its size"
        raise Unreadable(f"unpacks to more than {limit}. {cure}")
    budget.files, budget.bytes = files, size
