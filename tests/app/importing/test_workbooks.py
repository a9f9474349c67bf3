"""A workbook reads as its cells show, and a small one cannot ask for much memory or time."""

import io
from datetime import date, datetime, time
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from suggest_app.importers import workbooks
from suggest_app.importers.files import InputFile

ROWS = [
    [1, datetime(2024, 3, 4, 9, 30, 12), True, "Zoë <b> &\nmore_x000D_\n"],
    [1.5, date(2024, 3, 4), time(9, 30), CellRichText("a ", TextBlock(InlineFont(b=True), "bold"))],
    [],
    [123456789012345678, "=1+1", "#N/A", " 007 "],
]
PAIR = [["question", "answer"], ["Late", "Sorry"]]


def workbook(rows, epoch=WINDOWS_EPOCH, **cells):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in rows:
        book.active.append(row)
    for place, value in cells.items():
        book.active[place] = value
    book.create_sheet("Second").append(["only"])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def repeating_ods(text, rows):
    """OpenDocument says how often a row repeats, so a few bytes can stand for any number."""
    cell = f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    with ZipFile(saved := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="S">{row}</table:table>')
    return saved.getvalue()


def test_cells_become_the_text_that_they_show(desk):
    path = desk.write("a.xlsx", workbook(ROWS, MAC_EPOCH))
    sheets = workbooks.workbook_sheets(InputFile(path, path.name))
    assert [(name, number, "|".join(row)) for name, rows in sheets for number, row in rows] == [
        ("Sheet", 1, "1|2024-03-04 09:30:12|True|Zoë <b> &\nmore\n"),
        ("Sheet", 2, "1.5|2024-03-04|09:30:00|a bold"),
        ("Sheet", 4, "1.234568E+17||| 007 "),
        ("Second", 1, "only"),
    ]


def test_a_sheet_that_breaks_off_names_the_cause(desk):
    with ZipFile(io.BytesIO(workbook(PAIR))) as whole, ZipFile(broken := io.BytesIO(), "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name)[: -200 if "sheet1" in name else None])
    assert "not a readable workbook" in desk.load("a.xlsx", broken.getvalue()).failures[0].reason


@pytest.mark.parametrize(
    ("content", "limit", "value", "cause"),
    [
        (
            workbook(PAIR, Z1048576="stray"),
            "guarded_reading.MAX_MEMORY_BYTES",
            150 * 2**20,
            "150 MB of memory",
        ),
        (workbook(PAIR, J1048576="stray"), "workbooks.BASE_SECONDS", 0, "0 seconds"),
        (repeating_ods("a" * 1000, 10_000), "workbooks.BASE_SECONDS", 60, "its cells pass the limit of 2 MB"),
    ],
    ids=["memory", "time", "text"],
)
def test_a_small_workbook_that_asks_for_much_costs_only_itself(
    desk, monkeypatch, content, limit, value, cause
):
    monkeypatch.setattr(f"suggest_app.importers.{limit}", value)
    desk.write("all/a", content)
    desk.write("all/b.csv", "question,answer\nHi,Hello\n")
    assert [cause in failure.reason for failure in desk.load("all").failures] == [True]
    assert desk.pairs == [("Hi", "Hello")]
