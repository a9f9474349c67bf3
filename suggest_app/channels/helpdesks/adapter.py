"""Defines what each helpdesk's adapter must say, and the paging that several of them share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from math import inf
from typing import Any, ClassVar, NamedTuple

from suggest_app.channels.helpdesks.client import Client, Refused
from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.channels.markup import formatted_html, reply_html
from suggest_app.importers.dates import parse_date
from suggest_app.importers.helpdesk_documents import Found
from suggest_app.importers.json_records import Record, text_of
from suggest_app.importers.threads import Attachment, Person, Thread

PAGE_SIZE = 100  # the most that any of them gives

Cursor = Any  # JSON that only its adapter reads. None is the start of a listing, and also its end.


@dataclass(frozen=True)
class RemoteTicket:
    """A ticket as its helpdesk lists it, without its messages."""

    id: str
    stamp: float  # the helpdesk's time of its last change
    record: Record = field(repr=False)
    number: str = ""  # when agents know it by another than its id


class TicketPage(NamedTuple):
    tickets: list[RemoteTicket]
    next: Cursor


@dataclass(frozen=True)
class Outgoing:
    text: str
    is_public: bool
    files: tuple[Attachment, ...] = ()

    @property
    def html(self) -> str:
        """Give the text as HTML. Braces are escaped too, or a helpdesk would take them for placeholders."""
        return reply_html(self.text).replace("{", "&#123;")

    @property
    def typed_body(self) -> tuple[str, str]:
        """Give a media type and a body, for a helpdesk that takes either. Only formatting needs HTML."""
        return ("text/html", self.html) if formatted_html(self.text) else ("text/plain", self.text)


class Adapter(ABC):
    """Turns what Suggest needs into one helpdesk's requests, and its answers into threads."""

    ASSUMED_LIMIT: ClassVar[int] = 1800  # requests a minute, for a team's own server that states none
    LISTS_REMOVED: ClassVar[bool] = False  # whether it has `lately_removed`

    def __init__(self, settings: HelpdeskSettings, client: Client) -> None:
        self.settings, self.client = settings, client

    @staticmethod
    @abstractmethod
    def authorization(secret: str) -> Mapping[str, str]:
        """Give the headers that sign a request in."""

    @abstractmethod
    def identify(self, secret: str) -> Person | None:
        """Say who is signed in, or None when that is no agent."""

    @abstractmethod
    def page(self, since: float, cursor: Cursor) -> TicketPage:
        """List tickets, the latest changed first. Those unchanged since `since` may be left out."""

    @abstractmethod
    def look_up(self, remote_id: str) -> RemoteTicket | None:
        """Read one ticket without its messages. None means that it is deleted, spam or merged away."""

    @abstractmethod
    def thread(self, ticket: RemoteTicket) -> Thread:
        """Read a ticket's messages, oldest first, each with its role and its id."""

    @abstractmethod
    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        """Add a message with one `client.change` that states its visibility, and return its id."""

    @abstractmethod
    def link(self, remote_id: str) -> str:
        """Give the address of a ticket in the helpdesk's own pages."""

    @abstractmethod
    def articles(self) -> Iterable[Found]: ...

    def macros(self) -> Iterable[Found]:
        return ()

    def lately_removed(self, turn: int) -> list[str]:
        """List the ids of lately deleted tickets with one request, if the helpdesk has such a list."""
        return []

    def root(self) -> str:
        """Give the address by which the helpdesk is known, once `identify` has run."""
        return self.settings.url

    def find(self, remote_id: str) -> RemoteTicket | None:
        """Look a ticket up, and take "not found" for deleted."""
        try:
            return self.look_up(remote_id)
        except Refused as error:
            if error.status == 404 and "json" in self.client.headers.get("content-type", ""):  # not a proxy's
                return None
            raise


def numbered_page(read: Callable[[int], list[RemoteTicket]], cursor: Cursor) -> TicketPage:
    """Read the next page of a numbered list that may have shifted since the last was read.

    A changed ticket moves to the top, which only repeats others. A deleted one pulls the rest up, past the
    edge of the page, so earlier pages are read again until one reaches back to where the walk had come.
    """
    number, reached = cursor or (1, inf)
    found = tickets = read(number)
    for earlier in range(number - 1, 0, -1):
        tickets = (before := read(earlier)) + tickets
        if before and before[0].stamp >= reached:
            break
    unique = {ticket.id: ticket for ticket in tickets if ticket.stamp <= reached}
    lowest = min((ticket.stamp for ticket in unique.values()), default=reached)
    return TicketPage(list(unique.values()), [number + 1, lowest] if found else None)


def all_pages(read: Callable[[int], list[Record]], size: int = PAGE_SIZE) -> Iterator[Record]:
    """Yield the records of a short numbered list. A server that ignores paging repeats its first page."""
    before = None
    for number in count(1):
        if (records := read(number)) == before:
            return
        yield from (before := records)
        if len(records) < size:
            return


def seconds(moment: object) -> float:
    parsed = parse_date(text_of(moment))
    return parsed.timestamp() if parsed else 0
