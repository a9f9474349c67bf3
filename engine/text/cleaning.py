"""Removing what frames a message but is no part of it: handles, part numbers and signatures."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from engine.config import MAX_CHARACTERS
from engine.text import english
from engine.text.tokens import LINK, sentences

_HANDLES = re.compile(r"^(?:\.?@\w+[\s,:]*)+")
_ENTITY = re.compile(r"&(?:[a-z]{2,6}|#\d+);")
_INVISIBLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u200b\u202a-\u202e\ufeff\ud800-\udfff]")
_PART = r"(?<![\w/])[(\[]?([1-6]) ?(?:/|of) ?([2-6])[)\]]?(?![\w/])"
_TWEET_ENDS = rf"(?=(?:\s*(?:{LINK}|{_PART}))*\s*(?:$|@\w))"
_INITIALS = re.compile(
    r"(?:(?:(?<![\w*])[*~]|\^) ?[A-Z][A-Za-z]{0,11}(?: [A-Z]\b)?|\^[a-z]{1,12}|(?<!\S)/[A-Z]{1,3}"
    rf"|(?<=[^\w\s]) *[-–—] ?[A-Z][A-Za-z]{{0,11}}(?: [A-Z][a-z]*)?)\.?{_TWEET_ENDS}"
)
_BARE_NAME = re.compile(rf"(?:(?<=[^\w\s,:])\s+|\s[-–—] ?)([A-Z][a-z]+|[A-Z]{{2}}){_TWEET_ENDS}")
_COUNTER = re.compile(r"(?:^|@\w+ )([1-6]): ")
_SEAM = re.compile(r"\s*(?:\.{3}|…)?\s*\0[\s\0]*(?:@\w+\s*)*(?:\.{3}|…)?\s*")
_FINISHED = re.compile(r"(?:(?<!\.)\.|[!?]|[\U0001f300-\U0001faff\u2600-\u27bf\ufe0f])[\"')]?$")
# Up to six words that are neither a sentence nor an item of a list, or the "--" before a signature.
_SIGNATURE_LINE = re.compile(r"\s*\n(?:--|(?![-*•]|\d+[.)])(?:\S+ ){0,5}\S*[^\s.!?:。！？])")


class Body(NamedTuple):
    """A reply's whole sentences, and whether they are how it began and how it ended."""

    text: str
    has_start: bool = True
    has_end: bool = True


def tidy(text: str) -> str:
    """Give the text plain apostrophes and spacing, and remove its HTML entities and invisible signs."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _INVISIBLE.sub("", text).replace("’", "'").replace("‘", "'")
    text = "\n".join(" ".join(line.split()) for line in text.strip().split("\n"))
    return re.sub(r"(?<=\w) (?=[,.!?]+(?:\s|$))|(?<=\n\n)\n+", "", text)


def without_handles(text: str) -> str:
    """Tidy the text and remove the handles that open a tweet."""
    return _HANDLES.sub("", tidy(text))


def reply_body(text: str, limit: int = MAX_CHARACTERS) -> Body:
    """Remove a tweet's frame from a reply, and any sentence that the limit or a missing part broke off."""
    tidied = tidy(text[:limit])
    body = _tweet_body(tidied) if _HANDLES.match(tidied) else Body(tidied)
    has_end = body.has_end and len(text) <= limit
    if body.has_start and has_end:
        return body
    kept = sentences(body.text)
    if kept and not has_end and not _FINISHED.search(kept[-1]):
        kept.pop()
    if kept and not body.has_start and not kept[0][0].isupper():
        kept.pop(0)
    return Body("".join(kept).strip(), body.has_start, has_end)


def _tweet_body(text: str) -> Body:
    text = _INITIALS.sub("", _HANDLES.sub("", text))
    text = _BARE_NAME.sub(lambda found: found[0] if _is_no_name(found[1]) else "", text)
    text = re.sub("  +", " ", text).strip()
    if counted := _COUNTER.match(text):  # "1: ..." has a second part, and no number says which is the last
        parts = _COUNTER.findall(text)
        return Body(_SEAM.sub(" ", _COUNTER.sub("\0", text)).strip(), counted[1] == "1", parts[-1] != "1")
    marks = list(re.finditer(rf"{_PART}\.?{_TWEET_ENDS}|^{_PART}(?=[.:]? [A-Z.…])", text))
    if not marks:  # "1/2 a tablet" is no part number
        return Body(text, not text.startswith(("...", "…")), not text.endswith(("...", "…")))
    numbers = [re.findall(r"\d", mark[0]) for mark in marks]
    for mark in reversed(marks):
        text = f"{text[: mark.start()]}\0{text[mark.end() :]}"
    return Body(_SEAM.sub(" ", text).strip(), numbers[0][0] == "1", numbers[-1][0] == numbers[-1][1])


def _is_no_name(word: str) -> bool:
    return english.is_english(word.lower()) and word.lower() not in english.WORD_NAMES


class Signatures:
    """Knows a team's signatures: closing lines that name their author, or that close different replies."""

    def __init__(self, replies: Iterable[Sequence[str]] = ()) -> None:
        """Learn from the team's replies, each given as a tuple of its sentences."""
        self._bodies: defaultdict[Sequence[str], set[str]] = defaultdict(set)
        for reply in replies:
            for start in _closings(reply):
                self._bodies[reply[start:]].add(reply[start - 1].strip())

    def kept(self, reply: Sequence[str], author: str = "") -> Sequence[int]:
        """Give the places of the reply's sentences that are not its signature. A postscript stays."""
        for start in _closings(reply):
            end = start + 1
            while end < len(reply) and _SIGNATURE_LINE.fullmatch(reply[end]):
                end += 1
            lines = [line.strip() for line in reply[start:end]]
            is_signed = not {author, author.partition(" ")[0]}.isdisjoint(lines)
            is_formula = lines[0] == "--" or (lines[0].endswith(",") and len(lines[0].split()) <= 3)
            bodies = len(self._bodies.get(reply[start:], ()))
            if (is_formula or len(lines) > 1) and bodies >= 3:  # with a footer that all its mail has
                return range(start)
            if is_signed or (end == len(reply) and (is_formula or bodies >= 2)):
                return (*range(start), *range(end, len(reply)))
        return range(len(reply))


def _closings(reply: Sequence[str]) -> Iterator[int]:
    """Yield the places where a signature could start: short lines that no colon or list leads into."""
    for start in range(1, len(reply)):
        if "\n" in reply[start] and _SIGNATURE_LINE.fullmatch(reply[start]) and "://" not in reply[start]:
            before = reply[start - 1]
            if _FINISHED.search(before) or ("\n\n" in reply[start] and not before.endswith((":", ","))):
                yield start


def margins(draft: str) -> tuple[int, int]:
    """Find where the words of a draft start and end, between its handles and its signature."""
    start = len(draft) - len(_HANDLES.sub("", draft.lstrip()))
    parts = tuple(sentences(draft))
    end = len("".join(parts[: next(_closings(parts), len(parts))]))
    bare = _BARE_NAME.search(draft)
    for mark in (_INITIALS.search(draft), None if bare and _is_no_name(bare[1]) else bare):
        if mark and start < mark.start() < end:
            end = mark.start()
    return start, max(start, len(draft[:end].rstrip()))
