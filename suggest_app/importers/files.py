"""The files behind the paths that a user gives: folders walked, ZIPs unpacked."""

import errno
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from io import StringIO, TextIOWrapper
from itertools import chain
from pathlib import Path
from tempfile import mkdtemp
from zipfile import BadZipFile, ZipFile

from suggest_app.channels.mail.mbox import is_maildir
from suggest_app.importers.threads import MAX_RECORD_BYTES, MAX_UNPACKED_BYTES, MEGABYTE, Failure, clean_text

MAX_ZIP_DEPTH = 2
MAX_ZIP_FILES = 500_000
RECORD_LIMIT = f"the limit of {MAX_RECORD_BYTES // MEGABYTE} MB"
UNKNOWN_FORMAT = "not a format that can be imported. Use JSON, CSV, XLSX, mail or a helpdesk's export"
REPORT_EVERY = 2000  # lines, rows or threads

_BLOCK = 32_768  # characters
CLUTTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}


class Unreadable(Exception):
    """Why a record, or the rest of a file, cannot be read."""


@dataclass
class InputFile:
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
        self.failures.append(Failure(f"{self.name}, {place}", reason, messages))

    def lines(self, encoding: str, errors: str, share: float = 1.0) -> Iterator[str]:
        """Reading them is `share` of the work on this file. An overlong line fails, and is left blank."""
        return chain.from_iterable(self._blocks(encoding, errors, share))

    def _blocks(self, encoding: str, errors: str, share: float) -> Iterator[list[str]]:
        number, size = 0, self.size
        with self.path.open("rb") as stream, TextIOWrapper(stream, encoding, errors) as text:
            while block := text.read(_BLOCK):
                lines = StringIO(block).readlines()
                number += len(lines)
                if not block.endswith("\n"):
                    lines[-1] = self._whole_line(lines[-1], text, number)
                yield lines
                self.report(share * stream.tell() / size)

    def _whole_line(self, start: str, text: TextIOWrapper, number: int) -> str:
        rest = text.readline(MAX_RECORD_BYTES)
        if len(start) + len(rest) < MAX_RECORD_BYTES:
            return start + rest
        while rest and not rest.endswith("\n"):
            rest = text.readline(MAX_RECORD_BYTES)
        self.fail(f"line {number}", f"longer than {RECORD_LIMIT}")
        return "\n"


def find_files(path: Path, name: str, scratch: Path, depth: int = 0) -> Iterator[InputFile | Failure]:
    """A Maildir counts as one file. ZIPs are unpacked into `scratch`."""
    name = clean_text(name)
    try:
        if path.is_dir() and not is_maildir(path):
            for child in sorted(path.iterdir()):
                if not child.name.startswith(CLUTTER) and not (child.is_symlink() and child.is_dir()):
                    yield from find_files(child, f"{name}/{child.name}", scratch, depth)
        elif not (path.is_dir() or path.is_file()):
            raise Unreadable("not a regular file. Save its content as a file first")
        elif path.is_file() and (folder := _unpack(path, scratch, depth)):
            yield from find_files(folder, name, scratch, depth + 1)
        else:
            yield InputFile(path, name)
    except Unreadable as error:
        yield Failure(name, str(error))
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # the fault is not the file's
            raise
        yield Failure(name, f"cannot be read ({error.strerror})")


def _unpack(path: Path, scratch: Path, depth: int) -> Path | None:
    """The folder that a ZIP was unpacked into. None for any other file, workbooks included."""
    if not InputFile(path, path.name).head().startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    try:
        with ZipFile(path) as archive:
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return None
            _check_limits(archive, scratch, depth)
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


def _check_limits(archive: ZipFile, scratch: Path, depth: int) -> None:
    parts, cure = archive.infolist(), "Unpack it, and import the folder"
    unpacked = sum(path.stat().st_size for path in scratch.rglob("*")) if depth else 0
    if "[Content_Types].xml" in archive.namelist():
        raise Unreadable("an Office document, but not a workbook. Put the messages in a table")
    if any(part.flag_bits & 1 for part in parts):
        raise Unreadable(f"this ZIP needs a password. {cure}")
    if depth >= MAX_ZIP_DEPTH:
        raise Unreadable(f"ZIPs nested past the limit of {MAX_ZIP_DEPTH}. {cure}")
    if len(parts) > MAX_ZIP_FILES:
        raise Unreadable(f"this ZIP holds more than the limit of {MAX_ZIP_FILES:,} files. {cure}")
    if unpacked + sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise Unreadable(f"unpacks to more than the limit of {MAX_UNPACKED_BYTES // MEGABYTE:,} MB. {cure}")
