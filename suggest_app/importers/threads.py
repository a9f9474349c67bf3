"""Defines what every reader yields, and the limits that every reader keeps."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, TypeVar

from engine.records import Role

MEGABYTE = 1024 * 1024
MAX_MESSAGE_CHARACTERS = 2_000_000
MAX_ATTACHMENT_BYTES = 25 * MEGABYTE
MAX_RECORD_BYTES = 50 * MEGABYTE  # one mail with its attachments, one line or one row
MAX_NESTING = 30  # MIME parts within parts, XML elements within elements
MAX_UNPACKED_BYTES = 4096 * MEGABYTE  # all that one ZIP holds

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


# Only "public" is ever learned from, shown to the engine or exported. "automatic" covers
# auto-replies, bounces and bots; "unknown" is for files that do not say who could read a message.
Kind = Literal["public", "note", "automatic", "unknown"]


@dataclass(frozen=True, slots=True)
class Person:
    name: str = ""
    email: str = ""
    id: str = ""  # the source's own: a user id or a handle

    @property
    def key(self) -> str:
        """The id, address or name by which a list of agents knows this person."""
        return (self.id or self.email or self.name).casefold()


NOBODY = Person()


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str  # as the sender gave it, so never use it as a path
    content_type: str
    content: bytes = b""
    link: str = ""
    stated_size: int | None = None  # set for a file that an export only names; 0 when it does not say


@dataclass(frozen=True, slots=True)
class Headers:
    """What threads a mail and addresses the answer to it. Message ids keep their angle brackets."""

    message_id: str
    in_reply_to: str = ""
    references: tuple[str, ...] = ()
    reply_to: tuple[str, ...] = ()
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    via: str = ""  # the group, form or colleague that passed the mail on for its author
    delivered_to: str = ""  # the recipient that is us, when the server says so
    subject: str = ""
    date: int = 0  # the Date header in Unix seconds, which every copy of a mail shares


@dataclass(slots=True)
class Post:
    """One message of a thread."""

    role: Role | None  # None when the file does not say: the list of agents then decides
    text: str  # plain, with quotes and signature folded away
    id: str = ""  # the source's own, unique within the thread
    sent_at: datetime | None = None  # always with a time zone
    author: Person = NOBODY
    kind: Kind = "public"
    original: str | None = None  # the whole text, when folding changed it
    headers: Headers | None = None
    attachments: tuple[Attachment, ...] = ()
    is_for_team: bool = False  # a mail from the team's own side that is addressed to the team


@dataclass(slots=True)
class Thread:
    """A conversation, or the part of it that one file holds, oldest message first.

    The id is the source's own, and empty when it has none.
    """

    source: str  # the format: "mail", "twitter", "zendesk", "native" and so on
    id: str
    posts: list[Post]
    subject: str = ""
    customer: Person = NOBODY  # when left out, the author of the first message that is not the team's
    closed: bool = False  # the source says that it needs no answer
    origin: str = ""  # the file that it is from, unless it spans several


@dataclass(frozen=True, slots=True)
class Failure:
    """A line, row, mail or file that could not be read. The rest of the import goes on."""

    where: str  # "history.jsonl, line 12"
    reason: str
    messages: int = 1


@dataclass(frozen=True, slots=True)
class Skip:
    """Something left out on purpose, such as spam or a draft. Skips are counted by reason."""

    reason: str
    messages: int = 1


@dataclass(frozen=True, slots=True)
class Member:
    """Someone whom a file places on one side, such as a row of a helpdesk's list of users."""

    person: Person
    role: Role


@dataclass(frozen=True, slots=True)
class ImportNotice:
    """Something that the user should know about how a file was read."""

    text: str


Item = Thread | Failure | Skip | Member | ImportNotice
Part = TypeVar("Part")


def by_customer(parts: Sequence[Part], customers: Sequence[str]) -> list[list[Part]]:
    """Group the parts of one conversation id by customer, as joined files give one id to several.

    A part that names no customer goes with the one before.
    """
    groups, latest = defaultdict(list), next(filter(None, customers), "")
    for part, customer in zip(parts, customers, strict=True):
        groups[latest := customer or latest].append(part)
    return list(groups.values())


def letters_of(text: str) -> str:
    """Reduce a text to its letters and digits, which survive HTML, Markdown and the clipboard."""
    return "".join(filter(str.isalnum, text))


def clean_text(text: str) -> str:
    """Normalise the text, and remove what a database refuses: NUL, or half a character."""
    if not text.isascii():
        # Each step hands back the same text if it changes nothing, so that a huge one is not copied.
        text = unicodedata.normalize("NFC", _HALF_CHARACTER.sub("?", text)).replace("\xa0", " ")
    return text.replace("\0", "")
