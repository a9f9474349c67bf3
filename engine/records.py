"""The plain values that go into the engine and come out of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

Role = Literal["user", "assistant"]
Source = Literal["generated", "library", "macro", "article", "courtesy", "rewrite"]
Device = Literal["auto", "cpu", "cuda", "mps"]


class EngineError(Exception):
    """An expected failure, worded for the user: the cause, then the cure."""


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    content: str


@dataclass(frozen=True, slots=True)
class Conversation:
    """What the customer and the team have said so far, oldest first."""

    messages: tuple[Message, ...]
    customer_name: str = ""  # of whoever wrote last
    customer_email: str = ""
    notes: tuple[str, ...] = ()  # the team's private notes, which may support a claim and are never quoted
    id: str = ""  # keeps a ticket out of its own similar tickets
    subject: str = ""
    agent: str = ""  # who writes the reply

    @property
    def recent(self) -> tuple[Message, ...]:
        """The messages that the engine reads."""
        return self.messages[-12:]


@dataclass(frozen=True, slots=True)
class Example:
    """A reply that the team stands behind, as it was written, and the conversation before it."""

    id: str
    conversation_id: str
    context: Conversation
    reply: str
    reviewed: bool = False  # a supervisor approved it, as opposed to imported history
    reusable_text: str = ""  # the wording, with slots, that a supervisor approved for any customer


@dataclass(frozen=True, slots=True)
class Macro:
    """A reply that the team wrote in advance. Its text may hold slots."""

    id: str
    title: str
    text: str


@dataclass(frozen=True, slots=True)
class Article:
    """A help article, as Markdown or plain text."""

    id: str
    title: str
    text: str
    url: str = ""
    internal: bool = False  # agents may read it, but it is never a card


@dataclass(frozen=True, slots=True)
class Suggestion:
    text: str
    source: Source
    tone: float
    origin_id: str | None = None  # the example, macro or article that it came from
    question: str | None = None  # what that example answered, with identifiers as slots
    needs_check: bool = False  # it claims, promises or presumes something about this case


@dataclass(frozen=True, slots=True)
class SimilarTicket:
    """What another customer asked and was told. It is evidence for the agent, and never a card."""

    example_id: str
    conversation_id: str
    question: str  # with identifiers as slots, like the reply
    reply: str


@dataclass(frozen=True, slots=True)
class Passage:
    """The part of an article that comes closest to answering a ticket."""

    article_id: str
    title: str
    text: str
    url: str = ""
    internal: bool = False


@dataclass(frozen=True, slots=True)
class Request:
    """One of the things that a mail asks for, and its answers, best first. With none, it is a gap."""

    text: str
    answers: tuple[Suggestion, ...]


@dataclass(frozen=True, slots=True)
class Letter:
    """The parts of the first card for a mail with several requests."""

    greeting: str
    requests: tuple[Request, ...]
    closing: str

    def text(self, choices: Sequence[int] = ()) -> str:
        """Write the letter with the chosen answer to each request, or else with the best ones."""
        chosen = zip(self.requests, choices or [0] * len(self.requests), strict=True)
        answers = [request.answers[choice].text for request, choice in chosen if request.answers]
        return "\n\n".join(dict.fromkeys(filter(None, (self.greeting, *answers, self.closing))))


@dataclass(frozen=True, slots=True)
class Suggestions:
    """Up to three replies, best first."""

    items: tuple[Suggestion, ...]
    tone: float  # as asked, or as predicted when none was asked
    confident: bool
    concerns: tuple[str, ...] = ()  # "bereavement", "self-harm", "injury", "legal threat"
    similar: tuple[SimilarTicket, ...] = ()
    articles: tuple[Passage, ...] = ()
    letter: Letter | None = None  # when the first card answers several requests
    language: str = ""  # the ticket's ISO 639-1 code, or empty when it cannot be told
    lacks_language: bool = False  # the team has nothing reusable in that language
    intents: tuple[str, ...] = ()  # what the reply is likely to do, each as shorthand for `say`


@dataclass(frozen=True, slots=True)
class Impression:
    """One showing of a card, and what the agent did with it."""

    text: str
    position: int  # from 1
    saved: float | None = None  # the share of the reply's typing that it saved, if it was picked
    is_flagged: bool = False


@dataclass(frozen=True, slots=True)
class Assessment:
    """How a customer's message sounds."""

    mood: float  # from -1 for a complaint to 1 for praise, and 0 when the classifier is unsure
    concerns: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class LibraryEntry:
    """One wording in the library, with slots, and the examples or the macro behind it."""

    text: str
    example_ids: tuple[str, ...] = ()  # newest first
    macro: Macro | None = None
    approved: bool = False  # a supervisor approved it for reuse
    echoes: bool = False  # it has words that make it a card only for a ticket that has them too
    would_answer: int = 0  # for a proposal, how many past tickets it fits


@dataclass(frozen=True, slots=True)
class Progress:
    stage: str
    fraction: float  # of the whole job
    seconds_left: float | None = None
    loss: float | None = None


OnProgress = Callable[[Progress], None] | None
