"""A file as numbered rows of text."""

import csv
import re
from collections import deque
from collections.abc import Generator
from functools import partial
from itertools import islice, tee

from suggest_app.importers.files import InputFile, Unreadable
from suggest_app.importers.plain_text import encoding_of
from suggest_app.importers.threads import MAX_RECORD_BYTES, MEGABYTE

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

READING_SHARE = 0.3  # of the work on a table; the rest is putting its threads together and saving them

_LAG = 50  # lines
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{5}|\xc3[\xa0-\xbc]|\xe2\x80")  # another script, or pieces of UTF-8
_OTHER_ENCODING = "not all in one of UTF-8, UTF-16 and Windows-1252. Save it as CSV UTF-8"

csv.field_size_limit(MAX_RECORD_BYTES)


def file_encoding(file: InputFile) -> str:
    block = _telling_block(file)
    encoding = encoding_of(block)
    if encoding == "cp1252" and _NOT_WESTERN.search(block):
        raise Unreadable(_OTHER_ENCODING)
    return "utf-8-sig" if encoding == "utf_8" else encoding


def _telling_block(file: InputFile) -> bytes:
    """The first block that is not plain ASCII, on which all the encodings agree. No character is cut."""
    with file.path.open("rb") as stream:
        blocks = iter(partial(stream.read, MEGABYTE // 4), b"")
        block = next((block for block in blocks if not block.isascii()), b"")
        for _ in range(1000):
            block += b"" if block[-1:].isascii() else stream.read(2)
    return block


def delimited_rows(file: InputFile, encoding: str, delimiter: str) -> Generator[Row, None, None]:
    """An unclosed quote costs its own line: the lines that it swallowed are read again."""
    lines, number = file.lines(encoding, "strict", READING_SHARE), 1
    while True:
        ahead, lines = tee(lines)  # the second follows some way behind
        reader = csv.reader(ahead, delimiter=delimiter, skipinitialspace=True, strict=True)
        first = behind = number
        try:
            for cells in reader:
                yield number, cells
                if (number := first + reader.line_num) - behind > _LAG:
                    deque(islice(lines, number - behind), maxlen=0)
                    behind = number
            return
        except UnicodeError as error:
            raise Unreadable(_OTHER_ENCODING) from error
        except csv.Error:
            cells = next(islice(lines, number - behind, None)).rstrip("\n").split(delimiter)
            if any(cell.count('"') % 2 for cell in cells):
                file.fail(f"line {number}", "a quotation mark opens a cell and does not close it")
            else:  # typed quotation marks, which the writer did not escape
                yield number, cells
            number += 1
