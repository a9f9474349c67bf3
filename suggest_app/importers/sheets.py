"""Finds the table in a file: its delimiter, and its header under any title rows."""

from collections.abc import Collection, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

from suggest_app.importers.cell_values import plain
from suggest_app.importers.column_mapping import TableLayout, match_headers, signature_of
from suggest_app.importers.csv_files import MAX_COLUMNS, TOO_WIDE, Row, delimited_rows, file_encoding
from suggest_app.importers.files import InputFile, Unreadable

SAMPLE_ROWS = 60  # enough to find the header, and to see what a column holds


@dataclass
class Sheet:
    """One table of a file, whose rows can be read once."""

    file: InputFile
    layout: TableLayout
    rows: Iterator[Row]  # below the header, none empty, and each as wide as the header
    place: str = "line"
    encoding: str = "utf-8"

    def fail(self, number: int, reason: str, messages: int = 1) -> None:
        self.file.fail(f"{self.place} {number}", reason, messages)

    def column(self, *titles: str) -> int | None:
        return next(iter(self.columns(*titles)), None)

    def columns(self, *titles: str) -> list[int]:
        return [column for column, title in enumerate(self.layout.header) if plain(title) in titles]


def read_delimited(file: InputFile, known: Collection[str]) -> Iterator[Sheet]:
    """Yield the table in a CSV file. `known` holds the signatures of headers that were mapped before."""
    encoding = file_encoding(file)
    delimiter = max(",;\t|", key=lambda delimiter: _fit(file, encoding, delimiter, known))
    for sheet in _sheet(file, file.name, "line", delimited_rows(file, encoding, delimiter), known):
        sheet.encoding = encoding
        yield sheet


def read_workbook(file: InputFile, known: Collection[str]) -> Iterator[Sheet]:
    from suggest_app.importers.workbooks import workbook_sheets  # calamine takes a while to load

    for name, rows in workbook_sheets(file):
        yield from _sheet(file, f"{file.name}, sheet {name}", f"sheet {name}, row", rows, known)


def _fit(file: InputFile, encoding: str, delimiter: str, known: Collection[str]) -> tuple[int, int]:
    """Score a delimiter by the usual headers that it finds, and then by the rows of even width."""
    with closing(delimited_rows(InputFile(file.path, file.name), encoding, delimiter)) as rows:
        head = [cells for _, cells in _first(rows)]
    header = head[_header_index(head, known)] if head else []
    return _familiarity(header, known), sum(len(cells) == len(header) > 1 for cells in head)


def _first(rows: Iterator[Row]) -> list[Row]:
    filled = ((number, cells) for number, cells in rows if any(map(str.strip, cells)))
    return [(number, cells[: MAX_COLUMNS + 1]) for number, cells in islice(filled, SAMPLE_ROWS)]


def _familiarity(cells: list[str], known: Collection[str]) -> int:
    return 100 if signature_of(cells) in known else len(match_headers(cells))


def _header_index(head: list[list[str]], known: Collection[str]) -> int:
    """Find the header, at or above the first row of the usual width, since titles are narrower."""
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in head]
    usual = sorted(widths)[len(widths) * 3 // 4]
    last = next(index for index, width in enumerate(widths) if width >= usual)
    return max(range(last + 1), key=lambda index: (_familiarity(head[index], known), widths[index], -index))


def _sheet(
    file: InputFile, name: str, place: str, rows: Iterator[Row], known: Collection[str]
) -> Iterator[Sheet]:
    if head := _first(rows):
        index = _header_index([cells for _, cells in head], known)
        header, body = [title.strip() for title in head[index][1]], head[index + 1 :]
        if len(header) > MAX_COLUMNS:
            raise Unreadable(TOO_WIDE)
        sheet = Sheet(file, TableLayout(name, header, [cells for _, cells in body], {}), iter(()), place)
        sheet.rows = _even_rows(sheet, chain(body, rows), head[index][1])
        yield sheet


def _even_rows(sheet: Sheet, rows: Iterator[Row], header: list[str]) -> Iterator[Row]:
    width = len(header)
    for row in rows:
        number, cells = row
        if len(cells) != width:
            if "".join(cells[width:]).strip():
                sheet.fail(
                    number,
                    f"{len(cells)} cells under {width} headers. Quote text that holds the separator",
                )
                continue
            cells[:] = [*cells, *[""] * width][:width]
        if (cells[0].strip() or "".join(cells).strip()) and cells != header:  # joined files repeat it
            yield row
