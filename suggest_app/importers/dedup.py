"""Decides whether two versions of a conversation, as exported or as stored, are the same one.

No single fact decides it: anyone's file may call its first row "1", and many customers write "Hi" and get
the same macro. In doubt they are two, as a double costs less than one customer's words in another's
ticket.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, takewhile
from operator import attrgetter
from typing import NamedTuple

from rapidfuzz.distance import OSA

from store import duplicates
from store.database import Connection
from suggest_app.importers.threads import Kind, Post, Thread

DAY = 86_400

_TELLING_WORDS = 6  # two customers seldom choose this many alike
_CLOSING_WORDS = 4  # "Thanks!" or a signature; more may well change what the message says
_SHORTEST_MISSPELT = 5  # letters; one letter turns "now" into "not"
_ALPHABETIC = re.compile(r"[a-zß-\u052f]+")  # in scripts of syllables or words, one character negates
_WORD = re.compile(r"\w+|[^\w\s.,!?;:'’\"-]")  # or a symbol, such as a currency's


@dataclass(slots=True)
class Match:
    thread: Thread
    new: list[Post]  # its posts that are not stored yet
    ticket_id: str = ""  # empty when it has no ticket yet
    fingerprints: Sequence[int] = ()  # by which a later export will find its new ticket
    kinds: Sequence[tuple[str, Kind]] = ()  # stored messages whose readers have changed, and what they are
    repeated: Sequence[str] = ()  # stored messages that the thread holds too
    edited: int = 0  # stored messages that the thread words otherwise
    closes: bool = False  # its source has closed the open ticket without another word


def address_of(thread: Thread) -> str:
    return thread.customer.id if thread.source == "twitter" else thread.customer.email.lower()


def differ(one: object, other: object) -> bool:
    """Say whether two values are both known and unequal."""
    return bool(one and other) and one != other


def squeezed(text: str) -> str:
    return " ".join(text.split())


class VersionMessage(NamedTuple):
    role: str | None
    text: str
    id: str  # the source's
    time: float | None
    kind: Kind
    origin: str | Post  # the id of the stored message, or the post that is yet to be stored

    @classmethod
    def of(cls, post: Post) -> "VersionMessage":
        time = post.sent_at.timestamp() if post.sent_at else None
        return cls(post.role, squeezed(post.text), post.id, time, post.kind, post)

    @property
    def minute(self) -> int | None:
        """The minute, since spreadsheets drop seconds. It is None when at most the day is known."""
        return int(self.time // 60) if self.time and self.time % DAY else None

    @property
    def moment(self) -> int | None:
        """The minute or, failing that, the start of the day."""
        return int(self.time // 60) if self.time else None


@dataclass(eq=False, slots=True)
class Version:
    id: str  # the source's
    address: str
    name: str
    subject: str
    said: list[VersionMessage]
    ticket_id: str = ""
    is_open: bool = False
    logged: list[str] = field(default_factory=list)  # written here, and perhaps pasted into a helpdesk
    match: Match | None = None  # what this batch adds to it

    @classmethod
    def of(cls, thread: Thread) -> "Version":
        said = list(map(VersionMessage.of, thread.posts))
        return cls(thread.id, address_of(thread), thread.customer.name, thread.subject.strip(), said)

    @property
    def texts(self) -> list[str]:
        return [one.text for one in self.said]

    def logged_as(self, said: VersionMessage) -> str | None:
        """Find the logged reply that this is, perhaps with a greeting handle or a signature around it."""
        logged = self.logged if said.role == "assistant" else ()
        return next((text for text in logged if text in said.text and len(text) > len(said.text) / 3), None)


def stored_versions(connection: Connection, ticket_ids: Collection[str]) -> Iterator[Version]:
    for ticket_id, group in groupby(
        duplicates.conversations(connection, ticket_ids), attrgetter("ticket_id")
    ):
        first, *_ = rows = list(group)
        labels = first.name or "", first.customer_address, first.customer_name, first.subject
        version = Version(*labels, [], ticket_id, first.status == "open")
        for *_, id, import_id, external_id, role, kind, text, time in rows:
            if import_id:
                version.said.append(VersionMessage(role, squeezed(text), external_id or "", time, kind, id))
            elif role == "assistant":
                version.logged.append(squeezed(text))
        if version.said:
            yield version


def is_same_ticket(stored: Version, read: Version) -> bool:
    """Say whether two versions with one helpdesk id are one ticket.

    Another account may use the same id, and a helpdesk may change a ticket's requester.
    """
    return not differ(stored.address, read.address) or overlaps(stored, read)


def is_same(stored: Version, read: Version, may_wait: bool) -> bool:
    """Say whether two versions are one conversation. With `may_wait`, an unanswered one would be queued."""
    if differ(stored.address, read.address):
        return False
    first, other = stored.said[0], read.said[0]
    by_id, by_address = _agree(stored.id, read.id), _agree(stored.address, read.address)
    if differ(stored.name, read.name) and not by_address:
        return by_id and bool(first.minute) and overlaps(stored, read)
    if by_id and overlaps(stored, read):
        return True
    by_customer, by_minute = by_address or _agree(stored.name, read.name), _agree(first.minute, other.minute)
    facts = by_id + by_customer + by_minute
    if differ(first.time, other.time) and abs((first.time or 0) - (other.time or 0)) >= DAY:
        return False
    if facts == 3 or (by_customer and by_minute and (first.text == other.text or is_edit(first, other))):
        return True

    is_telling = first.text.count(" ") + 1 >= _TELLING_WORDS
    shared = _shared_start(stored, read, allows_edits=is_telling or facts > 1)
    if not shared or differ(stored.subject, read.subject):
        return False
    is_answered = any(one.role == "assistant" for one in shared)
    if first.text != other.text:
        return facts + (is_telling and is_answered) > 1
    if differ(first.moment, other.moment):  # an export in another time zone, or the same question again
        return facts + is_telling > 1 and (by_id or is_answered)
    if differ(stored.id, read.id):
        by_day = by_customer and _agree(first.moment, other.moment)
        return by_day or (by_minute and (is_telling or is_answered)) or (by_address and is_answered)
    would_lose_a_question = may_wait and read.said[-1].role == "user" and len(read.said) < len(stored.said)
    return facts > 0 or not would_lose_a_question


def is_other_period(stored: Version, read: Version) -> bool:
    """Say whether two versions are parts of one conversation, as exports of two months would cut it."""
    first, other = stored.said[0], read.said[0]
    if not (first.time and other.time) or first.time == other.time:
        return False
    if differ(stored.subject, read.subject) or differ(stored.name, read.name):
        return False
    if stored.address and read.address:
        return stored.address == read.address
    return (first if first.time > other.time else other).role == "assistant"


def overlaps(stored: Version, read: Version) -> bool:
    """Say whether one begins within the other. Any shared message is not enough: it may be a macro."""
    return _holds(stored, read.said[0]) or _holds(read, stored.said[0])


def is_edit(one: VersionMessage, other: VersionMessage) -> bool:
    """Say whether two messages differ only in punctuation, case, slips of the pen or a few closing words.

    Any other word makes another message, as one word turns "you can" into "you cannot".
    """
    shorter, longer = sorted((one.text.casefold(), other.text.casefold()), key=len)
    if one.role != other.role:
        return False
    if longer.startswith(shorter) and shorter.endswith((".", "!", "?")) and len(shorter) > len(longer) / 2:
        return len(longer[len(shorter) :].split()) <= _CLOSING_WORDS
    ours, theirs = _WORD.findall(shorter), _WORD.findall(longer)
    return bool(ours) and len(ours) == len(theirs) and all(map(_is_same_word, ours, theirs))


def _is_same_word(word: str, other: str) -> bool:
    if word == other:
        return True
    is_spelt = min(len(word), len(other)) >= _SHORTEST_MISSPELT and _ALPHABETIC.fullmatch(word + other)
    return bool(is_spelt) and word[0] == other[0] and OSA.distance(word, other, score_cutoff=1) == 1


def shared_length(stored: Version, read: Version) -> int:
    pairs = zip(stored.said, read.said, strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0].text == pair[1].text, pairs))


def _shared_start(stored: Version, read: Version, allows_edits: bool) -> list[VersionMessage]:
    """Give the shorter version's messages, if they start the other. Some exports leave out notes."""
    private = {one.text for one in stored.said + read.said if one.kind != "public"}
    ours, theirs = ([one for one in version.said if not stored.logged_as(one)] for version in (stored, read))
    for left_out in (set(), private) if private else (private,):
        spoken = ([one for one in said if one.text not in left_out] for said in (ours, theirs))
        pairs = list(zip(*spoken, strict=False))
        if all(one.text == other.text or (allows_edits and is_edit(one, other)) for one, other in pairs):
            return [one for one, _ in pairs]
    return []


def _holds(version: Version, said: VersionMessage) -> bool:
    return any(one.text == said.text and _agree(one.moment, said.moment) for one in version.said)


def _agree(one: object, other: object) -> bool:
    return bool(one) and one == other
