"""Searches tickets by the starts of their words, in any case or accent, alike on both databases.

SQLite's indexes would make a large import several times slower, so `index_more` fills them afterwards.
Rows that they have not reached are scanned, which is slower but finds the same.

PostgreSQL's index lists every hit before it gives the first, so for common words the tickets are read
instead, and a query with a limit stops early. Its SQL functions and indexes come from the migrations.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from sqlalchemy import (
    ColumnCollection,
    ColumnElement,
    Connection,
    LargeBinary,
    Select,
    Text,
    and_,
    any_,
    column,
    exists,
    false,
    func,
    literal_column,
    or_,
    select,
    table,
    true,
    union_all,
)

from store.schema import messages, tickets

_LATIN = {*range(0x41, 0x250), *range(0x1E00, 0x1F00)}

_VERY_COMMON = 50_000  # rows; a word that so many have is found sooner by reading on than by listing them


TICKET_FIELDS = "subject", "customer_name", "customer_address", "external_id"

_SAMPLE, _COMMON = 500, 4  # words are common if so many of the latest tickets have them all
_LONGEST_TEXT = 500_000  # bytes; the index only notes that a longer text has to be read
_LONGEST_WORD = 100  # characters; the index cuts a longer word
_SPACE: ColumnElement[str] = literal_column("' '", Text)

TicketId = ColumnElement[str]

MAX_WORDS, MAX_LETTERS = 12, 200
FEW = 1000  # rows; up to so many, listing a word's tickets is quicker than checking the newest for it


def parts_of(word: str) -> list[str]:
    """Split a word as an index does: "É-12" is "e", then "12"."""
    return re.findall(r"[^\W_]+", _folded(word))


def pattern_of(parts: list[str]) -> str:
    """Build a pattern that finds the parts in a row, from the start of a word, in any case or accent."""
    return r"(?i)(?<![^\W_])" + r"[\W_]+".join("".join(map(_any_accent, part)) for part in parts)


def _folded(text: str) -> str:
    """Put text in lower case, and take the accents off Latin letters."""
    composed = unicodedata.normalize("NFC", text).lower()
    return "".join(
        unicodedata.normalize("NFD", each)[0] if ord(each) in _LATIN else each for each in composed
    )


@cache
def _any_accent(letter: str) -> str:
    accented = (each for each in map(chr, _LATIN) if each.islower() and _folded(each) == letter)
    return f"[{letter}{''.join(accented)}]"


class FullTextIndex:
    def __init__(self, name: str, progress: str, source: str, ticket_id: str, *fields: str) -> None:
        self._index = table(name, *map(column, (name, "rowid", *fields)))
        self._progress = table(progress, column("last_rowid"))
        self._rows = table(source, *map(column, ("rowid", ticket_id, *fields))).alias()
        self._ticket_id, self._fields = self._rows.c[ticket_id], [self._rows.c[field] for field in fields]
        self._is_pending = self._rows.c.rowid > select(self._progress.c.last_rowid).scalar_subquery()

    def fill(self, connection: Connection, limit: int) -> bool:
        """Index up to `limit` more rows. Returns True when there may be more."""
        pending = select(self._rows.c.rowid, *self._fields).where(self._is_pending)
        rows = connection.execute(pending.order_by(self._rows.c.rowid).limit(limit)).mappings().all()
        if rows:
            connection.execute(self._index.insert(), [dict(row) for row in rows])
            connection.execute(self._progress.update().values(last_rowid=rows[-1]["rowid"]))
        return len(rows) == limit

    def has_few(self, connection: Connection, word: str, few: int) -> bool:
        """Say whether `tickets_with` would be quick. The whole word is counted first, as that is cheaper."""
        lists = self._hits(word, ""), self._hits(word), select(self._rows.c.rowid).where(self._is_pending)
        return not any(_reaches(connection, rows, few) for rows in lists)

    def tickets_with(self, word: str) -> list[Select]:
        found = self._rows.c.rowid.in_(self._hits(word)), self._is_pending & self._scan(word)
        return [select(self._ticket_id).where(condition) for condition in found]

    def is_everywhere(self, connection: Connection, word: str) -> bool:
        return _reaches(connection, self._hits(word, ""), _VERY_COMMON)

    def has(self, ticket_id: ColumnElement[str], word: str, *, by_reading: bool) -> ColumnElement[bool]:
        """Build a condition that is checked a ticket at a time, so a query with a limit can stop early."""
        found = self._scan(word)
        if not by_reading:
            listed = (self._rows.c.rowid + 0).in_(self._hits(word))  # or SQLite tries each hit on each ticket
            found = listed | (self._is_pending & found)
        return select(self._ticket_id).where(self._ticket_id == ticket_id, found).exists()

    def _hits(self, word: str, ending: str = "*") -> Select:
        phrase = '"' + word.replace('"', '""') + '"' + ending
        return select(self._index.c.rowid).where(self._index.c[self._index.name].match(phrase))

    def _scan(self, word: str) -> ColumnElement[bool]:
        """Match as the index would, but by reading. LIKE spares most ASCII the slower regular expression."""
        if not (parts := parts_of(word)):
            return false()
        likely = (
            (
                field.contains(max(parts, key=len))
                | (func.length(field) < func.length(field.cast(LargeBinary)))
            )
            & field.regexp_match(pattern_of(parts))
            for field in self._fields
        )
        return or_(*likely)


def _reaches(connection: Connection, rows: Select, count: int) -> bool:
    return connection.scalar(rows.offset(count - 1).limit(1)) is not None


INDEXES = (
    FullTextIndex("search_tickets", "search_tickets_progress", "tickets", "id", *TICKET_FIELDS),
    FullTextIndex("search_index", "search_progress", "messages", "ticket_id", "text"),
)


def _in_postgresql(
    connection: Connection, ticket_id: TicketId, words: list[str]
) -> list[ColumnElement[bool]]:
    """Look the rarest word up and read its tickets for the others, unless the words are common together."""
    if not words or sum(map(all, sample := _sample(connection, words))) >= _COMMON:
        return [_by_reading(ticket_id, word) for word in words]
    hits = {word: sum(found[place] for found in sample) for place, word in enumerate(words)}
    rarest, *others = sorted(words, key=lambda word: (hits[word], -len(word)))
    return [_by_index(ticket_id, rarest), *(_by_reading(ticket_id, word) for word in others)]


def _sample(connection: Connection, words: list[str]) -> list[tuple[bool, ...]]:
    """Find which of the words each recent ticket has, leaving out the few and short open tickets."""
    latest = select(tickets.c.id).where(tickets.c.status != "open").order_by(tickets.c.waiting_since.desc())
    ticket_id = latest.limit(_SAMPLE).subquery().c.id
    found = select(*(_by_reading(ticket_id, word).label(None) for word in words)).select_from(ticket_id.table)
    return list(map(tuple, connection.execute(found)))


def _by_index(ticket_id: TicketId, word: str) -> ColumnElement[bool]:
    """Look a word up in the index. The hits go in an array, or the planner would expect thousands."""
    said = select(messages.c.ticket_id).where(_is_indexed(messages.c.text, word)).correlate(None)
    named = select(tickets.c.id).where(_is_indexed(_fields(tickets.c), word)).correlate(None)
    return ticket_id == any_(func.array(union_all(said, named).scalar_subquery()))


def _by_reading(ticket_id: TicketId, word: str) -> ColumnElement[bool]:
    """Read a ticket at a time for a word. Without the offset, the planner would read all messages first."""
    if not (parts := parts_of(word)):
        return false()
    message, ticket = messages.alias().c, tickets.alias().c
    found = (
        select(key).where(key == ticket_id, text.collate("und-x-icu").regexp_match(pattern_of(parts)))
        for key, text in ((message.ticket_id, message.text), (ticket.id, _fields(ticket)))
    )
    return or_(*(rows.offset(0).exists() for rows in found))


def _is_indexed(text: ColumnElement[str], word: str) -> ColumnElement[bool]:
    """Match a word by the index. It knows no order, so for "A-1234" the texts found are read as well."""
    indexed = func.words_of(text).bool_op("@@")(func.words_query(word))
    read = func.strpos(_SPACE + func.folded(text), _SPACE + func.btrim(func.folded(word))) > 0
    if word.isalnum() and len(word) <= _LONGEST_WORD:
        return and_(indexed, or_(func.octet_length(text) <= _LONGEST_TEXT, read))
    return and_(indexed, read)


def _fields(ticket: ColumnCollection) -> ColumnElement[str]:
    """Join a ticket's fields exactly as the index's expression does, or the index would not be used."""
    named = ticket.subject + _SPACE + ticket.customer_name + _SPACE + ticket.customer_address
    return named + _SPACE + func.coalesce(ticket.external_id, _SPACE)


def matches(connection: Connection, query: str, ticket_id: TicketId = tickets.c.id) -> ColumnElement[bool]:
    """Build a condition on a ticket's id: each word starts a word of its subject, customer or messages."""
    words = [word[:MAX_LETTERS] for word in query.replace("\0", " ").split()[:MAX_WORDS]]
    # An index splits words at spaces, which Chinese, Japanese and Thai do not write, and skips emoji.
    indexed = [word for word in words if max(word) < "\u0e00"]
    find = _in_sqlite if connection.dialect.name == "sqlite" else _in_postgresql
    others = (_contains(ticket_id, word) for word in words if word not in indexed)
    return and_(true(), *find(connection, ticket_id, indexed), *others)


def index_more(connection: Connection, limit: int = 2000) -> bool:
    """Add some rows to SQLite's word indexes. Returns True when there may be more to add."""
    return connection.dialect.name == "sqlite" and any(index.fill(connection, limit) for index in INDEXES)


def _in_sqlite(
    connection: Connection, ticket_id: TicketId, words: list[str]
) -> Iterator[ColumnElement[bool]]:
    """Yield a condition for each word. A rare word's tickets are few enough to read for the others."""
    rare = [word for word in words if all(index.has_few(connection, word, FEW) for index in INDEXES)]
    for word in words:
        if word in rare:
            yield ticket_id.in_(
                union_all(*(found for index in INDEXES for found in index.tickets_with(word)))
            )
        else:
            by_reading = bool(rare) or any(index.is_everywhere(connection, word) for index in INDEXES)
            yield or_(*(index.has(ticket_id, word, by_reading=by_reading) for index in INDEXES))


def _contains(ticket_id: TicketId, word: str) -> ColumnElement[bool]:
    message, ticket = messages.alias().c, tickets.alias().c
    named = or_(*(field.icontains(word, autoescape=True) for field in ticket[TICKET_FIELDS]))
    said = message.text.icontains(word, autoescape=True)
    return exists().where(message.ticket_id == ticket_id, said) | exists().where(
        ticket.id == ticket_id, named
    )
