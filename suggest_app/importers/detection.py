"""Detects each file's format from its content, and hands it, or each JSON record, to its reader."""

import re
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from engine.records import Progress
from suggest_app.channels.mail.mbox import looks_like_mail, read_mail
from suggest_app.errors import UserError
from suggest_app.importers import freshdesk, helpscout, intercom, native, zendesk
from suggest_app.importers.assembly import assemble
from suggest_app.importers.files import UNKNOWN_FORMAT, InputFile, Unreadable, find_files
from suggest_app.importers.json_records import Record, each, head_text, read_records
from suggest_app.importers.tables import TableReader
from suggest_app.importers.threads import Failure, Item, Thread
from suggest_app.runtime.atomic_files import scratch

FileFormat = Literal["mail", "json", "xml", "workbook", "delimited"]

_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OUTLOOK = "Outlook's own format cannot be read. Save the mail as .eml, or export it to mbox"

_JSON_START = re.compile(r'\s*[\[{]\s*([\[{\]}"]|$)')
_UNKNOWN = 'no "messages" here, and not the shape of a Zendesk, Freshdesk, Help Scout or Intercom export'


@dataclass
class Reader:
    """Reads the files of one import, whatever their formats."""

    tables: TableReader
    on_progress: Callable[[Progress], object]

    def read(self, paths: Sequence[Path]) -> Iterator[Item]:
        for items in self.read_each(paths):
            yield from items

    def read_each(self, paths: Sequence[Path]) -> Generator[Iterable[Item], None, None]:
        """Yield the items of each file. Mail and helpdesks' files come together, as threads span them."""
        if missing := next((path for path in paths if not path.exists()), None):
            raise UserError(f"There is no file or folder {missing}. Check the path.")
        with scratch() as folder:
            files, failures = self._recognise(paths, folder)
            yield failures
            for file in files["workbook"]:
                yield _guarded(file, self.tables.read(file, is_workbook=True))
            for file in files["delimited"]:
                yield _guarded(file, self.tables.read(file, is_workbook=False))
            yield from self._documents(files["json"], files["xml"])
            yield read_mail(
                [file.path for file in files["mail"]], partial(self._report, "Reading mail", 0, 1)
            )

    def _recognise(
        self, paths: Sequence[Path], folder: Path
    ) -> tuple[dict[FileFormat, list[InputFile]], list[Failure]]:
        files: dict[FileFormat, list[InputFile]] = {
            "workbook": [],
            "delimited": [],
            "json": [],
            "xml": [],
            "mail": [],
        }
        failures = []
        for found in (found for path in paths for found in find_files(path, path.name or str(path), folder)):
            self.on_progress(Progress("Looking at the files", 0))
            if isinstance(found, Failure):
                failures.append(found)
                continue
            try:
                files[_format_of(found)].append(found)
            except (Unreadable, OSError) as error:
                failures.append(_failure(found, error))
        if not failures and not any(files.values()):
            raise UserError(f"There are no files in {paths[0]}. Choose the folder that holds the export.")
        self._share_progress([file for kind, group in files.items() if kind != "mail" for file in group])
        return files, failures

    def _share_progress(self, files: list[InputFile]) -> None:
        sizes = [file.size for file in files]
        total, done = sum(sizes), 0
        for file, size in zip(files, sizes, strict=True):
            file.report = partial(self._report, "Going through the files", done / total, size / total)
            done += size

    def _report(self, stage: str, before: float, weight: float, share: float) -> None:
        self.on_progress(Progress(stage, before + weight * share))

    def _documents(self, json_files: list[InputFile], xml_files: list[InputFile]) -> Iterator[Iterable[Item]]:
        helpdesk = [_guarded(file, freshdesk.read_xml(file)) for file in xml_files]
        for file in json_files:
            items = _guarded(file, read_json(file))
            if is_native(file):
                yield items
            else:
                helpdesk.append(items)
        yield assemble((item for items in helpdesk for item in items), partial(self._report, "Saving", 0, 1))


def _format_of(file: InputFile) -> FileFormat:
    if file.path.is_dir():
        return "mail"
    head, text = file.head(), head_text(file).strip()
    if not text:
        raise Unreadable("the file is empty")
    if head.startswith(b"!BDN") or (head.startswith(_OLD_OFFICE) and file.path.suffix.lower() == ".msg"):
        raise Unreadable(_OUTLOOK)
    if head.startswith((b"PK\x03\x04", _OLD_OFFICE)):
        return "workbook"
    if looks_like_mail(head):
        return "mail"
    if looks_like_json(text):
        return "json"
    if text.startswith("<"):
        return "xml"
    if head.startswith((b"%PDF", b"\x1f\x8b")) or sum(map(text.count, "\0\1\2\3")) > 1 + len(text) / 200:
        raise Unreadable(UNKNOWN_FORMAT)
    return "delimited"


def _guarded(file: InputFile, items: Iterable[Item]) -> Iterator[Item]:
    """Yield a file's items and then its failures, so that a file that breaks off costs only its own rest."""
    origin = str(file.path)
    try:
        file.report(0)
        for item in items:
            if isinstance(item, Thread) and not item.origin:
                item.origin = origin
            yield item
    except Unreadable as error:
        file.failures.append(_failure(file, error))
    except MemoryError:
        file.failures.append(Failure(file.name, "there is not enough free memory to read it. Split the file"))
    yield from file.failures


def _failure(file: InputFile, error: Exception) -> Failure:
    return Failure(
        file.name, f"cannot be read ({error.strerror})" if isinstance(error, OSError) else str(error)
    )


def looks_like_json(head: str) -> bool:
    """Tell whether a file starts as JSON does, even if its first lines are broken."""
    first, *later = head.split("\n", 5)[:5]
    return (
        bool(_JSON_START.match(head)) or first.startswith("{") or any(line.startswith('{"') for line in later)
    )


def is_native(file: InputFile) -> bool:
    return bool(re.search(r'"messages"\s*:\s*\[', head_text(file)))


def read_json(file: InputFile) -> Iterator[Item]:
    for line, value in read_records(file):
        record = value if isinstance(value, dict) else {}
        try:
            yield from list(_read_record(record))  # all of a record or none, so that the counts add up
        except Unreadable as error:
            file.fail(f"line {line}", str(error), len(each(record.get("messages"))) or 1)


def _read_record(record: Record) -> Iterator[Item]:
    for reader in (native, intercom, helpscout, freshdesk, zendesk):
        if reader.recognises(record):
            return reader.read(record)
    raise Unreadable(_UNKNOWN)
