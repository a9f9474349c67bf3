"""Writes pairs to a file, as TRL's conversational datasets or as CSV for Excel."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import groupby
from typing import Any, TextIO

from engine.records import Message

EXCEL_CELL_LIMIT = 32_767

Row = dict[str, Any]


class Format(StrEnum):
    MESSAGES = "messages"
    PROMPT_COMPLETION = "prompt-completion"
    PREFERENCE = "preference"
    UNPAIRED = "unpaired"
    CSV = "csv"

    @property
    def suffix(self) -> str:
        return ".csv" if self is Format.CSV else ".jsonl"


@dataclass(frozen=True, slots=True)
class ExportPair:
    """Holds a reply and the turns before it. No field is None, as `datasets` types by the first rows."""

    id: str
    context: tuple[Message, ...]
    reply: str
    tone: float
    polarity: float
    suggested: str = ""
    edited: bool = False
    model: str = ""
    approved: bool = True


def alternating(messages: Iterable[Message]) -> tuple[Message, ...]:
    """Make turns that start and end with the customer, alternate, and are never empty.

    Chat templates such as Gemma's and Mistral's refuse any others. One side's messages in a row are joined.
    The team's last messages are left out, as joining them to the reply would teach what nobody approved.
    """
    said = (each for each in messages if each.content.strip())
    turns = [
        Message(role, "\n\n".join(each.content for each in run))
        for role, run in groupby(said, lambda each: each.role)
    ]
    asked = [place for place, turn in enumerate(turns) if turn.role == "user"]
    return tuple(turns[asked[0] : asked[-1] + 1]) if asked else ()


def write(file: TextIO, pairs: Iterable[ExportPair], format: Format) -> None:
    """Write the pairs to a file that is open as UTF-8 with `newline=""`."""
    rows = (_row(pair, format) for pair in pairs)
    if format is Format.CSV:
        file.write("\N{BYTE ORDER MARK}")  # without it Excel assumes a legacy code page
        csv.writer(file).writerows(_table(rows))
    else:
        file.writelines(_json_line(row) for row in rows)


def as_written(pairs: Iterable[ExportPair], format: Format) -> str:
    """Give what the file would hold, for reading on a screen."""
    file = io.StringIO()
    write(file, pairs, format)
    return file.getvalue().removeprefix("\N{BYTE ORDER MARK}").rstrip()


def _row(pair: ExportPair, format: Format) -> Row:
    facts = {name: getattr(pair, name) for name in ("tone", "polarity", "suggested", "edited", "model")}
    return {"id": pair.id, **_columns(pair, format), **facts}


def _columns(pair: ExportPair, format: Format) -> Row:
    prompt = [{"role": message.role, "content": message.content} for message in pair.context]
    reply = [{"role": "assistant", "content": pair.reply}]
    match format:
        case Format.MESSAGES:
            return {"messages": prompt + reply}
        case Format.PROMPT_COMPLETION:
            return {"prompt": prompt, "completion": reply}
        case Format.PREFERENCE:
            rejected = [{"role": "assistant", "content": pair.suggested}]
            return {"prompt": prompt, "chosen": reply, "rejected": rejected}
        case Format.UNPAIRED:
            return {"prompt": prompt, "completion": reply, "label": pair.approved}
        case Format.CSV:
            return _spreadsheet_columns(pair)


def _spreadsheet_columns(pair: ExportPair) -> Row:
    """Give the customer's last turn as the question, the reply, and the turns before both."""
    *earlier, question = pair.context
    speakers = {"user": "Customer", "assistant": "Agent"}
    return {
        "question": question.content,
        "reply": pair.reply,
        "earlier": "\n".join(f"{speakers[m.role]}: {m.content}" for m in earlier),
    }


def _json_line(row: Row) -> str:
    line = json.dumps(row, ensure_ascii=False)
    for separator in "\x85\u2028\u2029":  # legal in JSON, yet many readers end a line there
        line = line.replace(separator, f"\\u{ord(separator):04x}")
    return line + "\n"


def _table(rows: Iterable[Row]) -> Iterator[Iterable[Any]]:
    for number, row in enumerate(rows):
        if number == 0:
            yield row.keys()
        yield [as_cell(value) if isinstance(value, str) else value for value in row.values()]


def as_cell(cell: str) -> str:
    """Keep Excel from running a cell as a formula, and from spilling a long one into the next row."""
    if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")):
        cell = "'" + cell
    return cell if len(cell) <= EXCEL_CELL_LIMIT else cell[: EXCEL_CELL_LIMIT - 1] + "…"
