"""Replacing what identifies a customer with slots, and leaving every other word as it was written."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from typing import NamedTuple

import regex

from engine.config import MAX_CHARACTERS, MIN_CUSTOMERS
from engine.privacy.identifiers import (
    REMEMBERED,
    asks_for_secret,
    identifiers,
    names_a_credential,
    order_numbers,
)
from engine.privacy.names import (
    GREETED,
    Names,
    Vocative,
    introduced,
    is_ordinary,
    vocatives,
)
from engine.privacy.proper_names import ProperNames, Usage, is_foreign, usage
from engine.records import Conversation, Message
from engine.text import english
from engine.text.cleaning import reply_body, without_handles
from engine.text.tokens import words

_NAME_PART = re.compile(r"[^\W\d_][^\W\d_'-]+(?:['-][^\W\d_]{2,})*")
_FULL_NAME = regex.compile(r"\b\p{Lu}\p{Ll}+(?: \p{Lu}\p{Ll}+){1,2}\b")
_RUN_OF_NAMES = re.compile(r"(\{(?:customer_)?name\})(?:[ -](?:[A-Z]\.? )?\{(?:customer_)?name\})+")
_ASKS_FOR_NAME = re.compile(r"\bname\b", re.IGNORECASE)
_WORD = re.compile(r"(?<![\w{@./])\w+(?:\.\w+)*(?![\w}@/])")  # and no part of a slot, an address or a link
_LOGIN = re.compile(r"[^\W\d_][\w.]{2,}\d\w*")  # letters and then digits, as in "mgarcia82"
_AFTER_NAME = re.compile(r"(\{(?:customer_)?name\}) ([^\W\d_]{2,})\b(?!')")
_GOES_ON = regex.compile(r" \p{Ll}")
_STILL_ASKED = 10  # messages, as in a chat other questions come between a request and its answer
_SHORT_ANSWER = 4  # words, which in answer to "What is your PIN?" are the secret itself
_ALWAYS_PRIVATE = {"secret", "card_number", "order_number", "customer_email", "customer_name"}


class Span(NamedTuple):
    """A part of a text that may identify someone. Only the whole desk can tell whether it does."""

    start: int
    end: int
    slot: str  # empty for a word that may or may not be the customer's name
    lead: str = ""  # for such a word, as in `Vocative`
    is_echoed: bool = False  # the customer wrote it first


def spans_in(text: str, said: str, customer_name: str) -> list[Span]:
    """Find the spans of a text to a customer who has written `said`, in order."""
    spans = []
    for kind, value, start, end in identifiers(text):
        is_echoed = value.lstrip("#").casefold() in said.casefold()
        if is_echoed and kind == "email":
            kind = "customer_email"
        elif is_echoed and order_numbers(said) == {value.lstrip("#")}:
            kind, start = "order_number", end - len(value.lstrip("#"))
        spans.append(Span(start, end, kind, is_echoed=is_echoed))
    own = {part.casefold() for part in _NAME_PART.findall(customer_name)}
    for lead, name, start in _vocatives(text):
        is_own = name.split()[-1].casefold() in own
        could_be = not own or lead == GREETED
        if (is_own or could_be) and not any(each.start <= start < each.end for each in spans):
            spans.append(Span(start, start + len(name), "customer_name" * is_own, lead))
    return sorted(spans)


@lru_cache(maxsize=REMEMBERED)
def _vocatives(text: str) -> Sequence[Vocative]:
    """Find the vocatives. In "Hey! PayPal works", the word opens a sentence and is not being greeted."""

    def opens_sentence(each: Vocative) -> bool:
        return text.endswith("! ", 0, each.start) and bool(_GOES_ON.match(text, each.start + len(each.text)))

    return [each._replace(lead="") if opens_sentence(each) else each for each in vocatives(text)]


class _Details(NamedTuple):
    """What masking takes from a conversation. It is gathered once for all of its messages."""

    said: str  # by the customer
    customer_name: str
    names: frozenset[str]
    secrets: frozenset[str]
    texts: frozenset[str]
    expects_login: bool


class Masker:
    """Knows which names are customers' and which identifiers are the team's own, from the team's replies."""

    def __init__(
        self,
        found: Iterable[tuple[str, str, Span]] = (),
        capitals: Iterable[str] = (),
        proper: ProperNames | None = None,
    ) -> None:
        """Learn from the spans `found`, each with its customer and text, and from the other `capitals`."""
        addressed, customers = [], defaultdict(set)
        for customer, text, span in found:
            if span.slot in ("", "customer_name"):
                addressed.append(Vocative(span.lead, text, span.start))
            elif not span.is_echoed:
                customers[text.casefold()].add(customer)
        self.names = Names(addressed, capitals)
        self._shared = {text for text, told in customers.items() if len(told) >= MIN_CUSTOMERS}
        self._named = lru_cache(maxsize=REMEMBERED)(partial(_without_names, proper or ProperNames()))

    def slotted(self, text: str, spans: Sequence[Span]) -> str:
        """Replace the spans that are private with their slots."""
        for start, end, slot, lead, _ in reversed(spans):
            value = text[start:end]
            if not slot and self.names.is_addressee(Vocative(lead, value, start)):
                slot = "customer_name"
            if slot in _ALWAYS_PRIVATE or (slot and value.casefold() not in self._shared):
                text = f"{text[:start]}{{{slot}}}{text[end:]}"
        return text

    def reply(self, text: str, conversation: Conversation) -> str:
        """Mask a text of the team's for a reader outside its conversation, without cutting it short."""
        return self._reply(text, _details(conversation))

    def question(self, text: str, conversation: Conversation, after: str = "") -> str:
        """Mask a text of the customer's. `after` is the team's message before it."""
        return self._question(text, _details(conversation), after)

    def messages(self, conversation: Conversation) -> tuple[Message, ...]:
        """Mask each message for a reader outside the conversation."""
        masked, after, details = [], "", _details(conversation)
        for message in conversation.messages:
            if message.role == "assistant":
                masked.append(Message(message.role, self._reply(after := message.content, details)))
            else:
                masked.append(Message(message.role, self._question(message.content, details, after)))
        return tuple(masked)

    def named(self, text: str, conversation: Conversation) -> str:
        """Replace every name that is left in a slotted text, wherever it stands."""
        return self._named(text, _details(conversation).names, conversation.customer_name)

    def _reply(self, text: str, details: _Details) -> str:
        return self._named(self._plain(_whole_reply(text), details), details.names, details.customer_name)

    def _question(self, text: str, details: _Details, after: str) -> str:
        masked = self._named(
            self._plain(_without_handles(text), details), details.names, details.customer_name
        )
        masked = _AFTER_NAME.sub(_with_family_name, masked)
        is_short = len(masked.split()) <= _SHORT_ANSWER and not re.search("[{?]", masked)
        is_secret = masked and is_short and asks_for_secret(after) and not _is_reaction(masked)
        return "{secret}" if is_secret else masked

    def _plain(self, text: str, details: _Details) -> str:
        slotted, secrets = (
            self.slotted(text, spans_in(text, details.said, details.customer_name)),
            details.secrets,
        )
        if names_a_credential(text) or (details.expects_login and text not in details.texts):
            secrets |= _logins(slotted)
        if not any(map(slotted.casefold().__contains__, secrets)):
            return slotted
        return _WORD.sub(lambda word: "{secret}" if word[0].casefold() in secrets else word[0], slotted)


_without_handles = lru_cache(maxsize=REMEMBERED)(without_handles)


@lru_cache(maxsize=REMEMBERED)
def _whole_reply(text: str) -> str:
    body = reply_body(text, len(text))
    return body.text if body.has_start and body.has_end else without_handles(text)


def _without_names(proper: ProperNames, text: str, own: frozenset[str], sender: str) -> str:
    """Replace the customer's `own` names, any that is introduced, and every other word that may be one."""
    others = {part for name in introduced(text) for part in _NAME_PART.findall(name)}
    for slot, names in (("{customer_name}", own), ("{name}", others - own)):
        found = {name for name in names if name.casefold() in text.casefold()}
        for name in sorted(found, key=len, reverse=True):
            is_word = proper.is_word(name)
            if name in sender or not is_word:
                text = re.sub(rf"(?<![\w{{])(?:{_spellings(name, is_word)})(?![\w}}])", slot, text)
    return _RUN_OF_NAMES.sub(r"\1", proper.masked(text))


def usage_in(conversation: Conversation, reply: str) -> Usage:
    """Note how a reply and the messages that it answers use their words."""
    messages = conversation.messages
    asked = [each.content for each in takewhile(lambda each: each.role == "user", reversed(messages))]
    texts = [_without_handles(text[:MAX_CHARACTERS]) for text in (reply, *asked)]
    addressed = (each.text for text in texts for each in _vocatives(text) if _is_addressed(each, text))
    unprompted = "\n".join(texts[1:]) if len(asked) == len(messages) else ""
    return usage(texts, _customer_names(conversation) | _name_parts(addressed), unprompted)


def _is_addressed(vocative: Vocative, text: str) -> bool:
    """Tell "Thanks Ada," and "Sorry, Ada." from the opening of a sentence and from an item of a list."""
    lead, name, start = vocative
    return bool(lead) and not (lead.endswith(",") and text.startswith(",", start + len(name)))


def customer_text(conversation: Conversation) -> str:
    """Join all that the customer wrote, with the subject."""
    said = (message.content for message in conversation.messages if message.role == "user")
    return "\n".join([conversation.subject, *said])


@lru_cache(maxsize=8)
def _details(conversation: Conversation) -> _Details:
    return _Details(
        customer_text(conversation),
        conversation.customer_name,
        _customer_names(conversation),
        _secrets(conversation),
        frozenset(message.content for message in conversation.messages),
        _expects_login(conversation.messages),
    )


def _secrets(conversation: Conversation) -> frozenset[str]:
    """Collect the usernames and passwords of a conversation, so that each is masked wherever it recurs."""
    secrets, asked_at = {conversation.customer_email.partition("@")[0]}, -_STILL_ASKED - 1
    for place, message in enumerate(conversation.messages):
        text = message.content[:MAX_CHARACTERS]
        kinds = ("secret", "email") if message.role == "user" else ("secret",)
        secrets.update(each.text.partition("@")[0] for each in identifiers(text) if each.kind in kinds)
        if place - asked_at <= _STILL_ASKED:
            secrets |= _logins(text)
        if names_a_credential(text):
            asked_at = place
    return frozenset(secret.casefold() for secret in secrets if not _is_short_or_english(secret))


def _expects_login(messages: Sequence[Message]) -> bool:
    return any(names_a_credential(each.content[:MAX_CHARACTERS]) for each in messages[-_STILL_ASKED:])


@lru_cache(maxsize=REMEMBERED)
def _logins(text: str) -> frozenset[str]:
    """Collect the words that are shaped like a username."""
    return frozenset(word.casefold() for word in _WORD.findall(text) if _LOGIN.fullmatch(word))


def _customer_names(conversation: Conversation) -> frozenset[str]:
    """Collect the parts of every name that the customer goes by in a conversation."""
    parts, was_asked = _name_parts([conversation.customer_name]), False
    for message in conversation.messages:
        text = message.content[:MAX_CHARACTERS]
        if message.role == "assistant":
            greeted, was_asked = _names_greeted(text)
            parts |= greeted
        else:
            parts |= _names_stated(text, was_asked)
    return parts


@lru_cache(maxsize=REMEMBERED)
def _names_greeted(text: str) -> tuple[frozenset[str], bool]:
    """Collect the names that the team's message greets, and say whether it asks for one."""
    names = (each.text for each in _vocatives(text) if each.lead == GREETED and not is_ordinary(each.text))
    return _name_parts(names), bool(_ASKS_FOR_NAME.search(text))


@lru_cache(maxsize=REMEMBERED)
def _names_stated(text: str, was_asked: bool) -> frozenset[str]:
    """Collect the names that a customer gives in an answer or an introduction."""
    parts = _NAME_PART.findall(text) if was_asked else []
    is_only_name = len(text.split()) == len(parts) <= 3 and all(map(_may_be_name, parts))
    stated = (name for name in _FULL_NAME.findall(text) if was_asked and not is_ordinary(name.split()[0]))
    return _name_parts([*(parts if is_only_name else ()), *introduced(text), *stated])


def _name_parts(names: Iterable[str]) -> frozenset[str]:
    return frozenset(
        part for name in names for part in _NAME_PART.findall(name) if " " in name or not is_ordinary(part)
    )


def _with_family_name(found: re.Match[str]) -> str:
    """Take the word after a name into its slot, if it is capitalised or is a stranger in an English text."""
    slot, word = found.groups()
    if word.istitle():
        is_name = slot == "{customer_name}" and not _is_reaction(word)
    else:
        is_name = word.islower() and not _is_short_or_english(word) and not is_foreign(found.string)
    return slot if is_name else found[0]


def _may_be_name(word: str) -> bool:
    return not is_ordinary(word) and not _is_reaction(word)


def _is_short_or_english(word: str) -> bool:
    """Tell whether masking the word everywhere would also hide ordinary text."""
    return len(word) < 3 or english.is_english(word.lower())


def _spellings(name: str, is_word: bool) -> str:
    """Match a name in any case, unless in lower case it is a word."""
    is_word = is_word or english.is_english(name.lower()) or len(name) < 3
    return re.escape(name.title()) if is_word else f"(?i:{re.escape(name)})"


def _is_reaction(text: str) -> bool:
    """Tell whether a short message is small talk, such as "ok, one moment", and so no secret."""
    return any(
        english.rank(word) < 400 or word in ("ok", "okay", "thanks", "sure", "yes") for word in words(text)
    )
