"""The objects in a JSON or JSON Lines file, one at a time, and safe ways to look into them."""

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
_TOO_DEEP = "nested past the limit of about 1,000 levels"


def text_of(value: object) -> str:
    """A string or a number as text that can be stored. Anything else is empty."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (
        clean_text(value) if isinstance(value, str) else str(value) if isinstance(value, int | float) else ""
    )


def at(value: object, *keys: str) -> Record:
    """The object under these keys, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def each(value: object) -> list[Record]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def head_text(file: InputFile) -> str:
    head = file.head()
    return head.decode(json.detect_encoding(head), "ignore")


def read_records(file: InputFile) -> Iterator[tuple[int, object]]:
    """Each value with the line that it starts on. A list at the top is read item by item."""
    head, encoding = head_text(file), json.detect_encoding(file.head())
    wrapper = _LONG_LIST.match(head) if file.size > MAX_RECORD_BYTES else None
    if not wrapper and _is_a_record_a_line(head):
        yield from _by_line(file, encoding)
        return
    with file.path.open(encoding=encoding, errors="surrogateescape") as text:
        line = 1 + text.read(wrapper.end() if wrapper else 0).count("\n")
        yield from _by_value(file, text, line, until="]" if wrapper else None)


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
    for number, line in enumerate(file.lines(encoding, "surrogateescape"), 1):
        if line := line.strip("\ufeff\x1a \t\n,"):
            try:
                yield number, _DECODER.decode(_checked(line))
            except (ValueError, RecursionError, Unreadable) as error:
                file.fail(f"line {number}", _reason(error))


def _by_value(file: InputFile, text: TextIO, line: int, until: str | None) -> Iterator[tuple[int, object]]:
    """The buffer doubles until it holds a whole value."""
    buffer, position = "", 0
    while True:
        start = _BETWEEN.match(buffer, position).end()  # type: ignore[union-attr]
        if until and until in buffer[position:start]:
            return
        line += buffer.count("\n", position, start)
        try:
            value, position = _DECODER.raw_decode(buffer, start)
            source = _checked(buffer[start:position])
        except (ValueError, RecursionError, Unreadable) as error:
            rest = buffer[start:]
            if len(rest) <= MAX_RECORD_BYTES and (more := text.read(max(len(rest), MEGABYTE))):
                buffer, position = rest + more, 0
                file.report(text.buffer.tell() / file.size)
                continue
            if rest:
                line += buffer.count("\n", start, getattr(error, "pos", start))
                reason = f"broken, or over {RECORD_LIMIT}" if len(rest) > MAX_RECORD_BYTES else _reason(error)
                file.fail(f"line {line}", f"{reason}, so the rest of the file was not read")
            return
        yield line, value
        line += source.count("\n")


def _checked(source: str) -> str:
    if not source.isascii() and _UNDECODED.search(source):
        raise Unreadable("not UTF-8. Save the file as UTF-8")
    return source


def _reason(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at').lower()})"
    return _TOO_DEEP if isinstance(error, RecursionError) else str(error)
