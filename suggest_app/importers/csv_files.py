"""Reads a CSV or other delimited file as numbered rows of text."""

import csv
import re
import sys
from collections import deque
from collections.abc import Generator, Iterator
from itertools import chain, islice, tee

from suggest_app.importers.files import RECORD_LIMIT, InputFile, Unreadable
from suggest_app.importers.plain_text import encoding_of
from suggest_app.importers.threads import MAX_RECORD_BYTES, MEGABYTE

Row = tuple[int, list[str]]  # the line that it starts on, and its cells

READING_SHARE = 0.3  # of the work on a table; the rest is putting its threads together and saving them
MAX_COLUMNS = 16_384  # as in Excel
TOO_WIDE = f"a row is wider than the limit of {MAX_COLUMNS:,} columns"

_LAG = 50  # lines that may be read again, before the older ones are let go
_MAX_REREAD_LINES = 1_000_000  # or else unclosed quotes on every line would take quadratic time
_MAX_SEPARATORS = 1_000_000  # in a row, with those in its text: each may become a cell, at 60 bytes
_LONGEST_WIDE_LINE = 12_000_000  # characters: the limit of a record, at four bytes each
_SAMPLE_BYTES = 50_000  # plenty to tell an encoding by
_ASCII_LINES = re.compile(rb"\n(?:[\t\r -~]*+\n)++")
_LONG_ASCII = re.compile(rb"([\t\n\r -~]{100})[\t\n\r -~]+([\t\n\r -~]{100})")
_MIXED = "not all in one encoding. Save it as CSV UTF-8"

csv.field_size_limit(MAX_RECORD_BYTES)


def file_encoding(file: InputFile) -> str:
    """Return the file's encoding. UTF-8 joined to anything else is refused, as part would be garbled."""
    sample = _sample(file)
    encoding = encoding_of(sample)
    if not encoding.startswith("utf"):
        lines = [line for line in sample.splitlines() if not line.isascii()]
        # A tenth, because a short line of Chinese can be valid UTF-8 by chance.
        if sum(line.decode(errors="ignore").encode() == line for line in lines) > len(lines) / 10:
            raise Unreadable(_MIXED)
    return encoding


def _sample(file: InputFile) -> bytes:
    """Return the file's start without lines and long runs of ASCII, which would drown the other bytes."""
    sample = b""
    with file.path.open("rb") as stream:
        while len(sample) <= _SAMPLE_BYTES and (block := stream.read(MEGABYTE // 4)):
            block += stream.readline(MEGABYTE)  # so that no character is cut
            if not (sample and block.isascii()):
                sample += _LONG_ASCII.sub(rb"\1\2", _ASCII_LINES.sub(b"\n", block))
    return sample


def delimited_rows(file: InputFile, encoding: str, delimiter: str) -> Generator[Row, None, None]:
    """Yield the rows. An unclosed quote costs only its own line: those that it swallowed are read again."""
    number, reread = 1, 0

    def checked(blocks: Iterator[list[str]]) -> Iterator[list[str]]:
        """Refuse a row that is too long or wide before it is split. Only quotes let it go on over lines."""
        row, separators, size = number, 0, 0
        for block in blocks:
            if row != number:
                row, separators, size = number, 0, 0
            elif size > MAX_RECORD_BYTES:
                raise Unreadable(
                    f"the row at line {row} is longer than {RECORD_LIMIT}. "
                    "Shorten its cell, or close its quotation mark"
                )
            else:
                size += sum(map(sys.getsizeof, block))  # short lines and emoji take far more than in the file
                if '"' in (text := "".join(block)):
                    separators += text.count(delimiter)
            if max(separators, block[-1].count(delimiter)) > _MAX_SEPARATORS:
                raise Unreadable(TOO_WIDE)
            yield block

    blocks = file.blocks(encoding, "strict", READING_SHARE, _LONGEST_WIDE_LINE)
    lines: Iterator[str] = chain.from_iterable(checked(blocks))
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
            raise Unreadable(_MIXED) from error
        except csv.Error as error:
            if reread > _MAX_REREAD_LINES + number:
                raise Unreadable(f"too many unclosed quotation marks to read past line {number}") from error
            reread += first + reader.line_num - number - 1
            cells = next(islice(lines, number - behind, None)).rstrip("\n").split(delimiter)
            if any(cell.count('"') % 2 for cell in cells):
                file.fail(f"line {number}", "a quotation mark opens a cell and does not close it")
            else:  # typed quotation marks, which the writer did not escape
                yield number, cells
            number += 1
