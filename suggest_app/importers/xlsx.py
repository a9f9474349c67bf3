"""A large XLSX file, a row at a time.

Calamine holds a whole sheet in memory, and openpyxl every text of the workbook. Here the texts wait on disk.
"""

import re
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from zipfile import ZipFile

from lxml.etree import XMLPullParser, _Element

from suggest_app.importers.files import RECORD_LIMIT, Unreadable
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import MAX_RECORD_BYTES

_BLOCK = 65_536
_MOST_COLUMNS = 16_384
_DATE_FORMATS = {str(number) for number in (*range(14, 23), 45, 47)}  # those that Excel has built in
_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|\\.')
_ESCAPE = re.compile("_x(00[0-9A-F]{2})_")


class Workbook:
    def __init__(self, archive: ZipFile, texts: Spool[str], report: Callable[[float], None]) -> None:
        self._archive, self._texts, self._report = archive, texts, report
        self._done, self._size = 0, sum(part.file_size for part in archive.infolist())
        self._parts, self._date_styles = dict[str, str](), set[str]()
        for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship"):
            self._follow(link)
        since_1904 = any(
            each.get("date1904") in ("1", "true") for each in self._elements("xl/workbook.xml", "workbookPr")
        )
        self._epoch = datetime(1904, 1, 1) if since_1904 else datetime(1899, 12, 30)

    def sheets(self) -> Iterator[tuple[str, Iterator[tuple[int, list[object]]]]]:
        for sheet in self._elements("xl/workbook.xml", "sheet"):
            link = next(value for name, value in sheet.items() if str(name).endswith("}id"))
            yield sheet.get("name", ""), self._rows(self._parts[str(link)])

    def _follow(self, link: _Element) -> None:
        target, kind = link.get("Target", ""), link.get("Type", "").rpartition("/")[2]
        part = self._parts[link.get("Id", "")] = target[1:] if target.startswith("/") else f"xl/{target}"
        if kind == "sharedStrings":
            for text in self._elements(part, "si"):
                self._texts.add(_text_in(text))
        elif kind == "styles":
            for styles in self._elements(part, "styleSheet"):
                self._date_styles = _date_styles(styles)

    def _rows(self, part: str) -> Iterator[tuple[int, list[object]]]:
        number = 0
        for row in self._elements(part, "row"):
            number, values = int(row.get("r", number + 1)), list[object]()
            for cell in row.iterchildren("{*}c"):
                if (value := self._value(cell)) != "":
                    values += [""] * (_column(cell.get("r", "").rstrip("0123456789")) - len(values) - 1)
                if value != "" or not cell.get("r"):
                    values.append(value)
            yield number, values

    def _value(self, cell: _Element) -> object:
        kind, text = cell.get("t", "n"), ""
        for child in cell:
            if kind == "inlineStr" and str(child.tag).endswith("}is"):
                return _text_in(child)
            text = child.text or "" if str(child.tag).endswith("}v") else text
        if not text or kind == "e":
            return ""
        if kind == "s":
            return next(self._texts.take([int(text)]))
        if kind != "n":
            return text == "1" if kind == "b" else text
        if cell.get("s") in self._date_styles and 1 <= float(text) < 1e6:
            return self._epoch + timedelta(milliseconds=round(float(text) * 86_400_000))
        return float(text)

    def _elements(self, part: str, name: str) -> Iterator[_Element]:
        """Each is forgotten once the next is asked for."""
        parser, unfinished = XMLPullParser(tag=f"{{*}}{name}", resolve_entities=False), 0
        with self._archive.open(part) as stream:
            while block := stream.read(_BLOCK):
                parser.feed(block)
                self._done, unfinished = self._done + len(block), unfinished + len(block)
                self._report(min(self._done / self._size, 1))
                for _, element in parser.read_events():
                    yield element
                    unfinished = 0
                    while element.getprevious() is not None:
                        del element.getparent()[0]
                if unfinished > MAX_RECORD_BYTES:
                    raise Unreadable(f"a row is larger than {RECORD_LIMIT}")
        parser.close()


def _text_in(element: _Element) -> str:
    """Without the phonetic guide that Japanese text may have."""
    pieces = (piece for piece in element.iter("{*}t") if not str(piece.getparent().tag).endswith("}rPh"))
    text = "".join([piece.text or "" for piece in pieces])
    return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text) if "_x" in text else text


def _date_styles(styles: _Element) -> set[str]:
    codes = {each.get("numFmtId"): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/*")}
    dates = _DATE_FORMATS | {
        id for id, code in codes.items() if re.search("(?i)[dy]", _LITERALS.sub("", code))
    }
    return {
        str(number)
        for number, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        if style.get("numFmtId") in dates
    }


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    """From 1, and 0 for a cell that does not say."""
    number = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(letters[::-1][:4]))
    return min(number, _MOST_COLUMNS)
