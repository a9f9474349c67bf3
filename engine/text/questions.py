"""A conversation as the encoder reads it: what is being asked, after the few messages that led to it."""

import re
from collections.abc import Callable, Sequence

from engine.config import MAX_CHARACTERS
from engine.privacy.identifiers import identifiers
from engine.records import Conversation, Message
from engine.text.acts import Act
from engine.text.cleaning import reply_body, without_handles
from engine.text.tokens import sentences

EARLIER_MESSAGES = 4  # older ones only draw the suggestions to a turn that is over
_EARLIER_CHARACTERS = 300  # more than the encoder reads of each
_NUMBERED = re.compile(r"(?= \(\d\) )")  # as in "tell me (1) this and (2) that"
_AFTERTHOUGHT = re.compile(r"[?？]|^\s*P\.? ?S\b")
_NAME_LINE = re.compile(r" *\n(?:\S+ ){0,3}\S*[^\s.!?]")
_ASKING = int(Act.REQUEST | Act.COMPLAINT)
_PLEASANTRY = int(Act.PRAISE | Act.THANKS)


def unanswered(conversation: Conversation) -> list[str]:
    """Cut all that the customer wrote since the team's last reply into sentences.

    The subject counts until the first reply, after which it may name a question that is long settled.
    """
    start, end = _last_turn(conversation.recent)
    texts = [without_handles(each.content[:MAX_CHARACTERS]) for each in conversation.recent[start:end]]
    subject = conversation.subject.strip()[:200]
    is_first = all(each.role == "user" for each in conversation.messages[: end or None]) and start == 0
    is_new = is_first and subject and not (texts and texts[0].startswith(subject.rstrip(".…")))
    text = f"{subject}\n\n" * bool(is_new) + "\n".join(texts)[-MAX_CHARACTERS:]
    return [item for sentence in sentences(text) for item in _NUMBERED.split(sentence) if item]


def telling(parts: Sequence[str], acts: Callable[[Sequence[str]], Sequence[int]]) -> list[int]:
    """Give the places of the sentences of a mail that are no banner, signature or pleasantry."""
    if not any("\n\n" in part for part in parts):  # in a tweet or a chat, every word counts
        return list(range(len(parts)))
    found = acts(parts)
    filler = Act.BOILERPLATE | (_PLEASANTRY if any(each & _ASKING for each in found) else 0)
    kept, is_signed = list[int](), False
    for place, (part, does) in enumerate(zip(parts, found, strict=True)):
        # A closing with a name under it ends the letter, and a footer may follow.
        follows_closing = place and found[place - 1] & Act.BOILERPLATE and "\n\n" in parts[place - 1]
        is_signed |= bool(follows_closing and _NAME_LINE.fullmatch(part)) and any(
            found[n] & _ASKING for n in kept if n
        )
        is_telling = not does & filler or (does & _ASKING and not does & Act.BOILERPLATE)
        if is_telling and (not is_signed or _AFTERTHOUGHT.search(part)):
            kept.append(place)
    return kept or list(range(len(parts)))


def question_of(conversation: Conversation, asked: str) -> tuple[Message, ...]:
    """Put what is asked after the earlier messages, with slots where identifiers would only be noise."""
    start, end = _last_turn(conversation.recent)
    earlier = [*conversation.recent[:start], *conversation.recent[end:]][-EARLIER_MESSAGES:]
    return (
        *(Message(each.role, _plain(_opening(each))) for each in earlier),
        Message("user", _plain(asked.strip())),
    )


def team_text(conversation: Conversation) -> list[str]:
    """List what the team has written in the conversation, as it was sent."""
    return [each.content[:MAX_CHARACTERS] for each in conversation.recent if each.role == "assistant"]


def _last_turn(messages: Sequence[Message]) -> tuple[int, int]:
    """Find where the customer's latest run of messages starts and ends."""
    end = max((n + 1 for n, each in enumerate(messages) if each.role == "user"), default=0)
    return max((n + 1 for n, each in enumerate(messages[:end]) if each.role == "assistant"), default=0), end


def _opening(message: Message) -> str:
    text = message.content[:_EARLIER_CHARACTERS]
    return reply_body(text).text if message.role == "assistant" else without_handles(text)


def _plain(text: str) -> str:
    for kind, _, start, end in reversed(identifiers(text)):
        text = f"{text[:start]}{{{kind}}}{text[end:]}"
    return text
