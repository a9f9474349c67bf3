"""Reads Freshdesk's tickets, conversations and agents, from its API's JSON or its account export.

The export is Tickets0.xml onwards, with the people in Users0.xml and AllAgents0.xml.
"""

from collections.abc import Iterator
from typing import BinaryIO
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from suggest_app.importers.assembly import person_of, post_of
from suggest_app.importers.files import RECORD_LIMIT, InputFile, Unreadable
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import (
    MAX_NESTING,
    MAX_RECORD_BYTES,
    ImportNotice,
    Item,
    Kind,
    Member,
    Person,
    Post,
    Role,
    Skip,
    Thread,
)

_TICKET_KEYS = {"responder_id", "description_text", "fr_escalated", "due_by", "conversations"}
_CLOSED = {"4", "5"}  # resolved, closed
_MOST_EMBEDDED = 10  # conversations that the API puts in a ticket, however many there are
_CUT_SHORT = (
    "Freshdesk puts at most ten conversations in a ticket, so tickets with ten may lack the rest. "
    "Import each one's full list, from /api/v2/tickets/ID/conversations, together with the tickets"
)
_REPLY_SOURCES = {"", "0", "1", "2", "5", "7"}  # mail, form, note, tweet, Facebook: not forwards or surveys

_ROOTS = {"helpdesk-tickets", "users", "agents"}
_MAX_XML_PARTS = 500_000  # tags and attributes in a ticket, each of which takes a few hundred bytes
_FLAGS = {"true": True, "false": False}
_FLAG_FIELDS = {"incoming", "private", "deleted", "spam", "helpdesk-agent"}


def recognises(record: Record) -> bool:
    is_ticket = "id" in record and not _TICKET_KEYS.isdisjoint(record)
    is_note, is_agent = (
        {"incoming", "ticket_id"} <= record.keys(),
        {"ticket_scope", "contact"} <= record.keys(),
    )
    return is_ticket or is_note or is_agent


def read(record: Record) -> Iterator[Item]:
    if "ticket_scope" in record:
        yield Member(person_of(at(record, "contact"), record.get("id")), "assistant")
    elif "incoming" in record:
        yield Thread("freshdesk", text_of(record["ticket_id"]), [_post(record)])
    else:
        if len(each(record.get("conversations"))) == _MOST_EMBEDDED:
            yield ImportNotice(_CUT_SHORT)
        yield from read_ticket(record)


def read_ticket(ticket: Record) -> Iterator[Item]:
    notes = each(ticket.get("conversations"))
    if ticket.get("spam") is True or ticket.get("deleted") is True:
        yield Skip("spam or deleted in Freshdesk", 1 + len(notes))
        return
    about = {"name": ticket.get("requester_name")} | at(ticket, "requester")
    requester = person_of(about, ticket.get("requester_id"))
    posts = [*_opening(ticket, requester), *map(_post, notes)]
    subject, closed = text_of(ticket.get("subject")), text_of(ticket.get("status")) in _CLOSED
    yield Thread("freshdesk", text_of(ticket["id"]), posts, subject, requester, closed)


def _opening(ticket: Record, requester: Person) -> Iterator[Post]:
    html = ticket.get("description_html") or ("description_text" in ticket and ticket.get("description"))
    text = ticket.get("description_text") or ticket.get("description")
    role: Role = "assistant" if text_of(ticket.get("source")) == "10" else "user"  # 10: the team wrote first
    if (files := ticket.get("attachments")) or text or html:
        yield post_of(
            role, "public", requester, text=text, html=html, at=ticket.get("created_at"), files=files
        )


def _post(note: Record) -> Post:
    kind: Kind = "public"
    if note.get("private") is True:
        kind = "note"
    elif (
        note.get("private") is not False
        or not isinstance(note.get("incoming"), bool)
        or text_of(note.get("source")) not in _REPLY_SOURCES
    ):
        kind = "unknown"
    elif note.get("auto_response") is True:
        kind = "automatic"
    return post_of(
        "user" if note.get("incoming") is True else "assistant",
        kind,
        person_of({}, note.get("user_id")),
        text=note.get("body_text"),
        html=note.get("body"),
        id=note.get("id") or f"{note.get('created_at')}-{len(text_of(note.get('body')))}",
        at=note.get("created_at"),
        files=note.get("attachments"),
    )


def read_xml(file: InputFile) -> Iterator[Item]:
    try:
        for number, element in enumerate(_records(file), 1):
            if all(element.find(path) is None for path in ("id", "display-id", "email", "name", "user")):
                file.fail(f"record {number}", "neither a ticket nor a person")
            elif element.tag == "helpdesk-ticket":
                yield from read_ticket(_ticket(element))
            else:
                yield from _member(element)
    except DefusedXmlException as error:
        raise Unreadable(
            "a web page, or XML that may define entities (DOCTYPE). Save a mail as .eml"
        ) from error
    except (ParseError, LookupError, ValueError) as error:
        raise Unreadable(f"broken XML, or not Freshdesk's export ({error})") from error


class _LimitedStream:
    """Feeds the XML parser, and refuses a record that passes a limit before the parser has built it."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._bytes, self._parts = stream, 0, 0

    def start_record(self) -> None:
        self._bytes = self._parts = 0

    def read(self, size: int) -> bytes:
        # The blocks grow, because the parser starts an unfinished tag again with each.
        block = self._stream.read(max(size, self._bytes // 4))
        self._bytes += len(block)
        self._parts += block.count(b"<") + block.count(b"=")
        if self._bytes > MAX_RECORD_BYTES:
            raise Unreadable(f"a ticket is larger than {RECORD_LIMIT}")
        if self._parts > _MAX_XML_PARTS:
            raise Unreadable(f"a ticket has more than the limit of {_MAX_XML_PARTS:,} tags and attributes")
        return block


def _records(file: InputFile) -> Iterator[Element]:
    """Yield the root's children, and forget each once it is read."""
    with file.path.open("rb") as stream:
        stream.seek(len(file.head()) - len(file.head().lstrip()))
        events = iterparse(limited := _LimitedStream(stream), ("start", "end"), forbid_dtd=True)
        root, depth, size = next(events)[1], 1, file.size
        if root.tag not in _ROOTS:
            raise Unreadable("a web page, or XML other than Freshdesk's export. Save a mail as .eml")
        for event, element in events:
            depth += 1 if event == "start" else -1
            if depth > MAX_NESTING:
                raise Unreadable(f"nested past the limit of {MAX_NESTING} levels")
            if depth == 1 and event == "end":
                limited.start_record()
                file.report(stream.tell() / size)
                yield element
                root.clear()


def _fields(element: Element) -> Record:
    """Return an element's children as a record, with the names and the flags that the API uses."""
    values = {child.tag: (child.text or "").strip() for child in element}
    fields: Record = {
        tag.replace("-", "_"): _FLAGS.get(text.lower()) if tag in _FLAG_FIELDS else text
        for tag, text in values.items()
    }
    return fields | {"attachments": list(map(_fields, element.iterfind("attachments/*")))}


def _ticket(element: Element) -> Record:
    ticket = _fields(element)
    notes = [
        note for note in map(_fields, element.iterfind("notes/helpdesk-note")) if not note.get("deleted")
    ]
    conversations = [note | {"body_text": note.get("body"), "body": note.get("body_html")} for note in notes]
    return ticket | {"id": ticket.get("display_id") or ticket.get("id"), "conversations": conversations}


def _member(element: Element) -> Iterator[Member]:
    user = _fields(nested if (nested := element.find("user")) is not None else element)
    yield Member(
        person_of(user), "assistant" if element.tag == "agent" or user.get("helpdesk_agent") else "user"
    )
