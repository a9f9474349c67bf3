"""Reads a workbook's sheets as numbered rows of text, within limits of memory and time.

Calamine holds a whole sheet as a rectangle, with a copy of the text in each cell. A few kilobytes can ask it
for gigabytes, by a stray cell, a repeated row or a shared text, and no header tells beforehand. So it runs in
a child process, which is killed at the limit. That also keeps it from stalling the window.
"""

import marshal
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from engine.records import Progress
from suggest_app.importers.csv_files import READING_SHARE, Row
from suggest_app.importers.files import REPORT_EVERY, InputFile, unpacked_limit
from suggest_app.importers.guarded_reading import read_in_child
from suggest_app.importers.threads import MEGABYTE
from suggest_app.runtime.atomic_files import scratch

BASE_SECONDS = 4  # of processor time, for the smallest workbook
SECONDS_PER_MEGABYTE = 3  # several times what an ordinary workbook takes

_DAMAGED = "not a readable workbook: damaged, locked, or with a cell far from the rest. Save it as CSV"
_CURE = "Delete any cell far from the rest, or save it as CSV"

SheetSize = tuple[str, int]  # a sheet's name, and how many of its rows hold anything


def workbook_sheets(file: InputFile) -> Iterator[tuple[str, Iterator[Row]]]:
    """Yield each sheet's name with its rows. Empty rows are left out."""
    seconds = BASE_SECONDS + SECONDS_PER_MEGABYTE * file.size / MEGABYTE
    with scratch() as folder:
        sheets = read_in_child(file, _convert, folder, seconds=seconds, cure=_CURE)
        for number, (name, count) in enumerate(sheets):
            yield name, _read_rows(file, folder / str(number), count)


def _read_rows(file: InputFile, path: Path, count: int) -> Iterator[Row]:
    with path.open("rb") as stream:
        for done in range(count):
            if not done % REPORT_EVERY:
                file.report(READING_SHARE * done / count)
            number, width, cells = marshal.loads(stream.read(int.from_bytes(stream.read(8))))
            yield number, cells + [""] * (width - len(cells))


def _convert(on_progress: Callable[[Progress], object], path: Path, folder: Path) -> list[SheetSize] | str:
    """Write each sheet's rows to a file in `folder`, or return why that cannot be done. Runs in the child."""
    sheets: list[SheetSize] = []
    room = limit = unpacked_limit(path.stat().st_size)
    try:
        with path.open("rb") as source, CalamineWorkbook.from_filelike(source) as workbook:
            for name in workbook.sheet_names:
                on_progress(Progress(name, 0))  # the chance to cancel
                with (folder / str(len(sheets))).open("wb") as stream:
                    count = 0
                    for row in _rows_of(workbook, name):
                        packed, count = marshal.dumps(row), count + 1
                        room -= stream.write(len(packed).to_bytes(8) + packed)
                        if room < 0:
                            return f"its cells pass the limit of {limit // MEGABYTE:,} MB. Save it as CSV"
                sheets.append((name, count))
    except (CalamineError, MemoryError, OverflowError, ValueError):
        return _DAMAGED
    return sheets


def _rows_of(workbook: CalamineWorkbook, name: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield each filled row's number, its width, and its cells up to the last that holds anything."""
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    for number, values in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        if values.count("") < (width := len(values)):
            while values[-1] == "":
                values.pop()
            yield number, width, [_cell_text(value) for value in values]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value)) if abs(value) < 1e15 else f"{value:E}"  # Excel keeps only fifteen digits
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).replace("\r\n", "\n")
