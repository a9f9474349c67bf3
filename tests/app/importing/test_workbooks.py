"""A large workbook is streamed, and must read as a small one does."""

import io
from datetime import date, datetime
from zipfile import ZipFile

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from suggest_app.importers import workbooks
from suggest_app.importers.files import InputFile

ROWS = [
    ["id", "date", None, "text"],
    [1, datetime(2024, 3, 4, 9, 30, 12), True, "Zoë <b> &\nmore_x000D_\n"],
    [1.5, date(2024, 3, 4), False, CellRichText("a ", TextBlock(InlineFont(b=True), "bold"))],
    [],
    [123456789012345678, "=1+1", "#N/A", " 007 "],
]


def workbook(rows, epoch=WINDOWS_EPOCH):
    book = openpyxl.Workbook()
    book.epoch = epoch
    for row in rows:
        book.active.append(row)
    book.create_sheet("Second").append(["only"])
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def cells_of(path):
    sheets = workbooks.workbook_sheets(InputFile(path, path.name))
    return [
        (name, number, "|".join(row).rstrip("|")) for name, rows in sheets for number, row in rows if any(row)
    ]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH], ids=str)
def test_streaming_gives_the_same_cells(desk, monkeypatch, epoch):
    path = desk.write("a.xlsx", workbook(ROWS, epoch))
    whole = cells_of(path)
    monkeypatch.setattr(workbooks, "STREAMED_FROM", 0)
    assert cells_of(path) == whole
    assert whole[1] == ("Sheet", 2, "1|2024-03-04 09:30:12|True|Zoë <b> &\nmore\n")


def test_a_sheet_that_breaks_off_names_the_cause(desk, monkeypatch):
    monkeypatch.setattr(workbooks, "STREAMED_FROM", 0)
    saved, broken = io.BytesIO(workbook([["question", "answer"], ["Late", "Sorry"]])), io.BytesIO()
    with ZipFile(saved) as whole, ZipFile(broken, "w") as copy:
        for name in whole.namelist():
            copy.writestr(name, whole.read(name)[: -200 if "sheet1" in name else None])
    assert "not a readable workbook" in desk.load("a.xlsx", broken.getvalue()).failures[0].reason
