"""A team's own table, with a row a pair or a row a message."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from operator import itemgetter

from suggest_app.channels.mail.quotes import fold
from suggest_app.importers import cell_values
from suggest_app.importers.csv_files import READING_SHARE
from suggest_app.importers.dates import DateColumn
from suggest_app.importers.files import REPORT_EVERY
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.sheets import Sheet
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import (
    NOBODY,
    Item,
    Kind,
    Person,
    Post,
    Role,
    Thread,
    by_customer,
    clean_text,
)

Values = dict[str, str]  # a row's cells, by field

_HTML = re.compile(r"(?is)<(p|div|html|body)[ >].*</\w+>$|(?![^\n]*\n).*\S<br ?/?>")
_QUOTE = re.compile(r"(?m)wrote: *\n\s*>|^-+ ?Original Message|^From: .*\n(Sent|Date): ")


def read(sheet: Sheet, day_first: bool | None) -> Iterator[Item]:
    """A conversation's rows may lie anywhere in the file, so they wait on disk until all are read."""
    conversations: defaultdict[str | int, list[int]] = defaultdict(list)
    calendar, is_message = DateColumn(sheet.layout.name, day_first), sheet.layout.has_a_row_a_message
    with Spool[Values](is_plain=True) as spool:
        for row in _rows(sheet):
            conversations[row.get("conversation") or len(spool)].append(len(spool))
            calendar.observe(row.get("date", ""))
            spool.add(row)
        calendar.settle([row["date"] for row in spool.take(numbers)] for numbers in conversations.values())
        for count, numbers in enumerate(conversations.values()):
            if not count % REPORT_EVERY:
                sheet.file.report(READING_SHARE + (1 - READING_SHARE) * count / len(conversations))
            rows = list(spool.take(numbers))
            for own in [rows] if is_message else by_customer(rows, _askers(rows)):
                yield _thread(own, calendar, is_message)
    yield from calendar.notices()


def _rows(sheet: Sheet) -> Iterator[Values]:
    mapping, is_message = sheet.layout.mapping, sheet.layout.has_a_row_a_message
    for number, cells in sheet.rows:
        row = {name: clean_text(cells[column]).strip() for name, column in mapping.items()}
        row |= {name: "" for name, cell in row.items() if name != "message" and cell_values.is_nothing(cell)}
        is_footer = not (row["message"] or row.get("reply")) and sum(map(bool, map(str.strip, cells))) <= 2
        id = cell_values.id_of(row.get("conversation", ""))
        if is_message and "conversation" in row and row["message"] and (not id or cell_values.is_rounded(id)):
            cause = f"a spreadsheet has rounded the id to {id}" if id else "no conversation id"
            sheet.fail(number, f"{cause}, so the row cannot be placed. Give each row its id, as text")
        elif not is_footer:
            yield row | {"conversation": "" if cell_values.is_rounded(id) else id}


def _askers(pairs: list[Values]) -> list[str]:
    field = "email" if any(row.get("email") for row in pairs) else "name"
    return [row.get(field, "").casefold() for row in pairs]


def _thread(rows: list[Values], calendar: DateColumn, is_message: bool) -> Thread:
    dated = _oldest_first([(calendar.read(row.get("date", "")), row) for row in rows])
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
    return Thread("table", rows[0]["conversation"], posts, subject, customer, closed)


def _oldest_first(dated: list[tuple[datetime | None, Values]]) -> list[tuple[datetime | None, Values]]:
    """In a file with the newest first, rows of the same minute are in reverse too."""
    times = [time for time, _ in dated if time]
    if len(times) < len(dated):
        return dated
    return sorted(dated[::-1] if times[0] > times[-1] else dated, key=itemgetter(0))


def _pair(row: Values) -> list[Post]:
    """What the row says about visibility is about the reply, when it has one."""
    if not row.get("reply"):
        return [_post("user", row["message"], "public" if "reply" in row else cell_values.kind_in(row))]
    return [
        _post("user", row["message"], "public"),
        _post("assistant", row["reply"], cell_values.kind_in(row)),
    ]


def _message(row: Values) -> Post:
    role, id = _role(row), cell_values.id_of(row.get("message-id", ""))
    author = _person(row.get("author") or ("" if role else row.get("role", "")))
    if not role and "conversation" in row and not row["conversation"]:
        role = "user"
    post = _post(role, row["message"], cell_values.kind_in(row))
    post.id, post.author = "" if cell_values.is_rounded(id) else id, author
    return post


def _post(role: Role | None, cell: str, kind: Kind) -> Post:
    """A cell may hold a whole mail, as HTML or with the earlier mail quoted below."""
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
