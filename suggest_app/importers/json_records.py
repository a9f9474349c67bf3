"""Reads the objects of a JSON or JSON Lines file one at a time, and looks into them safely."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TextIO

from suggest_app.importers.files import RECORD_LIMIT, InputFile, Unreadable
from suggest_app.importers.threads import MAX_RECORD_BYTES, MEGABYTE, clean_text

Record = dict[str, Any]

_DECODER = json.JSONDecoder(strict=False)  # people leave tabs in strings
_BETWEEN = re.compile(r"[\s,\[\]\ufeff\x1a]*")
_LONG_LIST = re.compile(r'\s*\{[^\[\n]*\s*"(?:tickets|conversations|results)"\s*:\s*\[')
_UNDECODED = re.compile("[\udc80-\udcff]")
_MAX_PARTS = 3_000_000  # keys, items, objects and lists in one value: parsed, each takes up to 100 bytes
_TOO_MANY = f"a value has more than the limit of {_MAX_PARTS:,} parts"
_TOO_DEEP = "nested past the limit of about 1,000 levels"


def text_of(value: object) -> str:
    """Return a string or a number as text that can be stored. Anything else gives an empty text."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (
        clean_text(value) if isinstance(value, str) else str(value) if isinstance(value, int | float) else ""
    )


def at(value: object, *keys: str) -> Record:
    """Return the object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def each(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def head_text(file: InputFile) -> str:
    head = file.head()
    return head.decode(json.detect_encoding(head), "ignore")


def read_records(file: InputFile) -> Iterator[tuple[int, object]]:
    """Yield each value with the line that it starts on. A list at the top is read item by item."""
    head, encoding = head_text(file), json.detect_encoding(file.head())
    wrapper = _LONG_LIST.match(head)
    wrapper = wrapper if wrapper and _is_too_large(file) else None
    if not wrapper and _is_a_record_a_line(head):
        yield from _by_line(file, encoding)
        return
    with file.path.open(encoding=encoding, errors="surrogateescape") as text:
        line = 1 + text.read(wrapper.end() if wrapper else 0).count("\n")
        yield from _by_value(file, text, line, until="]" if wrapper else None)


def _is_too_large(file: InputFile) -> bool:
    """Tell whether the file would pass a limit if it were one value."""
    return file.size > MAX_RECORD_BYTES or (
        file.size > _MAX_PARTS and _has_too_many_parts(file.path.read_bytes().decode("latin-1"))
    )


def _has_too_many_parts(source: str) -> bool:
    """Count the punctuation, which tells what parsing would cost before the memory is spent."""
    return len(source) > _MAX_PARTS and sum(map(source.count, ",:[{")) > _MAX_PARTS


def _is_a_record_a_line(head: str) -> bool:
    first, *later = re.split(r"[\r\n]+", head.strip())
    if first.startswith("["):
        return bool(later) and first.rstrip().endswith("]")
    return first.strip() != "{" and (
        not later or any(line.startswith("{") for line in later) or _parses(first)
    )


def _parses(line: str) -> bool:
    with suppress(ValueError, RecursionError):
        return bool(_DECODER.decode(line))
    return False


def _by_line(file: InputFile, encoding: str) -> Iterator[tuple[int, object]]:
    number = 0
    for lines in file.blocks(encoding, "surrogateescape"):
        lines.reverse()
        while lines:  # each is taken out, so that a huge one is gone before its value is worked on
            number += 1
            lines[-1] = lines[-1].strip("\ufeff\x1a \t\n,")
            if not lines[-1]:
                lines.pop()
                continue
            try:
                yield number, _value_of(lines.pop())
            except (ValueError, RecursionError, Unreadable) as error:
                file.fail(f"line {number}", _reason(error))


def _value_of(line: str) -> object:
    if _has_too_many_parts(line):
        raise Unreadable(_TOO_MANY)
    _check_encoding(line, 0, len(line))
    return _DECODER.decode(line)


def _by_value(file: InputFile, text: TextIO, line: int, until: str | None) -> Iterator[tuple[int, object]]:
    """Yield one value after another, growing the buffer until it holds a whole one."""
    buffer, position = "", 0
    while True:
        start = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        if until and until in buffer[position:start]:
            return
        line += buffer.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(buffer, start)
            _check_encoding(buffer, start, position)
        except (ValueError, RecursionError, Unreadable) as error:
            rest = len(buffer) - start
            if rest <= MAX_RECORD_BYTES and (more := text.read(max(rest // 2, MEGABYTE))):
                buffer, position = buffer[start:] + more, 0
                if _has_too_many_parts(buffer):
                    file.fail(f"line {line}", f"{_TOO_MANY}, so the rest of the file was not read")
                    return
                file.report(text.buffer.tell() / file.size)
                continue
            if rest:
                line += buffer.count("\n", start, getattr(error, "pos", start))
                reason = f"broken, or over {RECORD_LIMIT}" if rest > MAX_RECORD_BYTES else _reason(error)
                file.fail(f"line {line}", f"{reason}, so the rest of the file was not read")
            return
        first, line = line, line + buffer.count("\n", start, position)
        if position > MEGABYTE:  # a huge value's source goes before the value is worked on
            buffer, position = buffer[position:], 0
        yield first, value


def _check_encoding(source: str, start: int, end: int) -> None:
    if not source.isascii() and _UNDECODED.search(source, start, end):
        raise Unreadable("not UTF-8. Save the file as UTF-8")


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').lower()})"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)
