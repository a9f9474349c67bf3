"""Reads a team's own table, which has a row for each pair or a row for each message."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import cast

from suggest_app.channels.mail.quotes import fold
from suggest_app.importers import cell_values
from suggest_app.importers.column_mapping import TableLayout, further_marks
from suggest_app.importers.csv_files import READING_SHARE
from suggest_app.importers.dates import DateColumn, with_time
from suggest_app.importers.files import REPORT_EVERY
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.row_order import RowOrder, RowTurn
from suggest_app.importers.sheets import Sheet
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import (
    NOBODY,
    ImportNotice,
    Item,
    Kind,
    Person,
    Post,
    Role,
    Skip,
    Thread,
    by_customer,
    clean_text,
)
from suggest_app.importers.visibility import Mark, Sense, most_guarded

Values = dict[str, str]  # a row's cells, by field

_MAPPED_SENSES: tuple[Sense, ...] = "public", "private"  # the fields of a mapping that are marks
_HTML = re.compile(r"(?is)<(p|div|html|body)[ >].*</\w+>$|(?![^\n]*\n).*\S<br ?/?>")
_QUOTE = re.compile(r"(?m)wrote: *\n\s*>|^-+ ?Original Message|^From: .*\n(Sent|Date): ")


def read(sheet: Sheet, day_first: bool | None) -> Iterator[Item]:
    """Yield the table's threads. Their rows may lie anywhere, so they wait on disk until all are read."""
    conversations: defaultdict[str | int, list[int]] = defaultdict(list)
    calendar, is_message = DateColumn(sheet.layout.name, day_first), sheet.layout.has_a_row_a_message
    with Spool[Values](is_plain=True) as spool:
        for row in _rows(sheet):
            if not isinstance(row, dict):
                yield row
                continue
            conversations[row.get("conversation") or len(spool)].append(len(spool))
            calendar.observe(row.get("date", ""))
            spool.add(row)
        calendar.settle([row["date"] for row in spool.take(numbers)] for numbers in conversations.values())

        def turns() -> Iterator[list[RowTurn]]:
            for numbers in conversations.values():
                yield [RowTurn(calendar.read(row["date"]), _role(row)) for row in spool.take(numbers)]

        order = RowOrder(sheet.layout.name, turns)
        for count, numbers in enumerate(conversations.values()):
            if not count % REPORT_EVERY:
                sheet.file.report(READING_SHARE + (1 - READING_SHARE) * count / len(conversations))
            rows = list(spool.take(numbers))
            for own in [rows] if is_message else by_customer(rows, _askers(rows)):
                times = [calendar.read(row.get("date", "")) for row in own]
                yield _thread([(times[place], own[place]) for place in order.oldest_first(times)], is_message)
    yield from calendar.notices()
    yield from order.notices()


def _rows(sheet: Sheet) -> Iterator[Values | Skip | ImportNotice]:
    """Yield each row's values, with the kind that its marks give it, and what the user should be told."""
    mapping, is_message = sheet.layout.mapping, sheet.layout.has_a_row_a_message
    marks = _Marks(sheet.layout)
    fields = [(name, column) for name, column in mapping.items() if name not in (*_MAPPED_SENSES, "type")]
    for number, cells in sheet.rows:
        row = {name: clean_text(cells[column]).strip() for name, column in fields}
        for name in [name for name, cell in row.items() if len(cell) < 5 and _is_blank(name, cell)]:
            if name == "reply":
                yield Skip('replies such as "N/A" or "-", which stand for none')
            row[name] = ""
        if "time" in row:
            row["date"] = with_time(row.get("date", ""), row.pop("time"))
        is_footer = not (row["message"] or row.get("reply")) and sum(map(bool, map(str.strip, cells))) <= 2
        id = cell_values.id_of(row.get("conversation", ""))
        if is_message and "conversation" in row and row["message"] and (not id or cell_values.is_rounded(id)):
            cause = f"a spreadsheet has rounded the id to {id}" if id else "no conversation id"
            sheet.fail(number, f"{cause}, so the row cannot be placed. Give each row its id, as text")
        elif not is_footer:
            row["conversation"], row["kind"] = "" if cell_values.is_rounded(id) else id, marks.kind(cells)
            yield row
    yield from marks.notices.values()


def _is_blank(field: str, cell: str) -> bool:
    if field in ("reply", "subject", "name", "author"):
        return cell_values.is_placeholder(cell) or (field != "reply" and cell in ("NA", "None"))
    return field != "message" and cell_values.is_nothing(cell)


class _Marks:
    """Reads what a table's columns say about each row's readers, and notes what it does not understand."""

    def __init__(self, layout: TableLayout) -> None:
        self._layout, mapping = layout, layout.mapping
        self._named = [mapping[name] for name in ("role", "type", "author") if name in mapping]
        self._marks = further_marks(layout) | {
            mapping[sense]: Mark(sense) for sense in _MAPPED_SENSES if sense in mapping
        }
        self.notices: dict[int, ImportNotice] = {}  # the first for each column
        self._columns = [*self._named, *self._marks]
        self._kind_of = lru_cache(maxsize=4096)(self._read)  # most rows repeat a few values

    def kind(self, cells: list[str]) -> Kind:
        return self._kind_of(tuple(map(cells.__getitem__, self._columns)))

    def _read(self, picked: tuple[str, ...]) -> Kind:
        cells = dict(zip(self._columns, picked, strict=True))
        kinds = [cell_values.kind_of(cells[column].strip()) for column in self._named]
        for column, mark in self._marks.items():
            value = cells[column].strip()
            kinds.append(mark.kind("" if cell_values.is_nothing(value) else value))
            if kinds[-1] == "unknown" and column not in self.notices:
                self.notices[column] = ImportNotice(
                    f'{self._layout.name}: "{value[:40]}" under "{self._layout.header[column][:40]}" does '
                    "not say whether the customer could read a message, so such rows are not learned from"
                )
        return most_guarded(kinds)


def _askers(pairs: list[Values]) -> list[str]:
    field = "email" if any(row.get("email") for row in pairs) else "name"
    return [row.get(field, "").casefold() for row in pairs]


def _thread(dated: list[tuple[datetime | None, Values]], is_message: bool) -> Thread:
    posts, customer = [], NOBODY
    for time, row in dated:
        said = [_message(row)] if is_message else _pair(row)
        for post in said:
            post.sent_at = time
        if customer is NOBODY and said[0].role != "assistant":
            customer = _customer(row, said[0].author if said[0].role else NOBODY)
        posts += said
    subject = next((row["subject"] for _, row in dated if row.get("subject")), "")
    closed = cell_values.is_closed(dated[-1][1].get("status", ""))
    return Thread("table", dated[0][1]["conversation"], posts, subject, customer, closed)


def _pair(row: Values) -> list[Post]:
    """Read a question and its reply. What the row says about visibility is about the reply, if it has one."""
    kind = cast(Kind, row["kind"])
    if not row.get("reply"):
        return [_post("user", row["message"], "public" if "reply" in row else kind)]
    return [_post("user", row["message"], "public"), _post("assistant", row["reply"], kind)]


def _message(row: Values) -> Post:
    role, id = _role(row), cell_values.id_of(row.get("message-id", ""))
    author = _person(row.get("author") or ("" if role else row.get("role", "")))
    if not role and "conversation" in row and not row["conversation"]:
        role = "user"
    post = _post(role, row["message"], cast(Kind, row["kind"]))
    post.id, post.author = "" if cell_values.is_rounded(id) else id, author
    return post


def _post(role: Role | None, cell: str, kind: Kind) -> Post:
    """Make a post of a cell, which may hold a whole mail: as HTML, or with earlier mail quoted below."""
    text = html_to_text(cell) if _HTML.match(cell) else cell
    text = fold(text) if _QUOTE.search(text) else text
    return Post(role, text, kind=kind, original=None if text == cell else cell)


def _role(row: Values) -> Role | None:
    for name, means_customer in (("inbound", True), ("outbound", False)):
        if (flag := cell_values.flag_of(row.get(name, ""))) is not None:
            return "user" if flag == means_customer else "assistant"
    return cell_values.role_of(row.get("role", "")) or cell_values.role_of(row.get("author", ""))


def _person(cell: str) -> Person:
    if not cell or cell_values.role_of(cell):
        return NOBODY
    if "@" in cell[1:]:
        name, _, address = cell.rstrip(">").rpartition("<")
        return Person(name.strip('" '), address)
    return (
        Person(id=cell_values.id_of(cell))
        if " " not in cell and any(map(str.isdigit, cell))
        else Person(name=cell)
    )


def _customer(row: Values, author: Person) -> Person:
    named = _person(row.get("name", ""))
    person = replace(
        author, name=named.name or author.name, email=row.get("email") or named.email or author.email
    )
    return person if person.key else NOBODY
