"""A workbook's sheets as numbered rows of text."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from zipfile import BadZipFile, ZipFile, is_zipfile

from lxml.etree import XMLSyntaxError
from python_calamine import CalamineError, CalamineWorkbook

from suggest_app.importers import xlsx
from suggest_app.importers.csv_files import READING_SHARE, Row
from suggest_app.importers.files import REPORT_EVERY, InputFile, Unreadable
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import MAX_UNPACKED_BYTES, MEGABYTE

STREAMED_FROM = 30 * MEGABYTE  # unpacked. Below it, a sheet is read whole, which is faster
MAX_WHOLE_BYTES = 300 * MEGABYTE  # for XLS, XLSB and ODS, which are always read whole

_DAMAGE = CalamineError, BadZipFile, zlib.error, EOFError, XMLSyntaxError, LookupError, ValueError


def workbook_sheets(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    with _naming_damage():
        size, is_xlsx = _unpacked(file)
        if size > (limit := MAX_UNPACKED_BYTES if is_xlsx else MAX_WHOLE_BYTES):
            raise Unreadable(f"unpacks to more than the limit of {limit // MEGABYTE:,} MB. Save it as CSV")
        yield from _streamed(file) if is_xlsx and size > STREAMED_FROM else _whole(file)


def _unpacked(file: InputFile) -> tuple[int, bool]:
    if not is_zipfile(file.path):
        return file.size, False
    with ZipFile(file.path) as archive:
        return sum(part.file_size for part in archive.infolist()), "xl/workbook.xml" in archive.namelist()


def _streamed(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    with ZipFile(file.path) as archive, Spool[str](is_plain=True) as texts:
        for name, rows in xlsx.Workbook(
            archive, texts, lambda share: file.report(READING_SHARE * share)
        ).sheets():
            yield name, _as_text(rows)


def _whole(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    def reporting(rows: Iterator[list], count: int) -> Iterator[tuple[int, list]]:
        for number, values in enumerate(rows, 1):
            if not number % REPORT_EVERY:
                file.report(READING_SHARE * number / count)
            yield number, values

    with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as workbook:
        for name in workbook.sheet_names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.height:
                yield name, _as_text(reporting(sheet.iter_rows(), sheet.total_height + 1))


def _as_text(rows: Iterable[tuple[int, list]]) -> Iterator[Row]:
    with _naming_damage():
        for number, values in rows:
            yield number, [_cell_text(value) for value in values]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 1e15 else f"{value:E}"  # Excel keeps only fifteen digits
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).replace("\r\n", "\n")


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise Unreadable(
            "not a readable workbook: damaged, locked, or with a cell far from the rest. Save it as CSV"
        ) from error
