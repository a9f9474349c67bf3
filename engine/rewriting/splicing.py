"""Putting a phrase into a reply, or taking one out, so that the grammar around it holds."""

import re

from engine.rewriting.courtesies import GREETING, NAME, SMILE, Courtesy
from engine.text import english
from engine.text.tokens import sentences

_OPENS = re.compile(rf"(?:^|[.!?…\n]|{SMILE})\s*$")
_TIED_ON = re.compile(r"(?:[,;]| [-–—])?(?: (?:and|but))? *$")
_JOINT = re.compile(r" *(?:[,;–—-] *)?(?:(?:and|but) )?")
_FULL_STOP = re.compile(r" *(?:[.!…]+[ \t]*|$|(?=\n))")
_SUBJECT = re.compile(r"(?-i:[a-z]|I\b)")
_LEANS = re.compile(r" (?:if|and (?:will|would|hope|thank|appreciate|understand|can))\b")
_GREETED = re.compile(rf"(?i)(?:{GREETING}(?:[.!,:]+| -|(?=\n)|$)|{NAME},(?=\n))(?:\s+|$)")
_NAMED = re.compile(
    rf"(?!(?:Mrs?|Ms|Dr|Prof|St|[A-Z])\.)({NAME})(?:[.!] |, (?=(?i:i|we|your?|it|thanks?|please)\b))"
)
_ACKNOWLEDGEMENT = re.compile(
    r"(?i)(?:thanks|thank you|got it|ok(?:ay)?|al+ ?right|sure|yes|no|of course|you[a-z' ]* welcome)\b"
    r"[\w ,'’{}]{0,60}(?<!\b[DM][rs])(?<!Mrs)[.!](?: +|$)"
)
_FINISHED = re.compile(rf"(?:(?<!\.)[.!?]|{SMILE})$")
_LEADS_ON = frozenset("the a an and or your our my".split())
_ASKS = re.compile(r"(?i) *(?:and )?(?:wh\w+|how|can|could|would|may|do|does|did|is|are|have|has)\b")


def swapped(text: str, courtesy: Courtesy, phrase: str) -> str:
    """Put the phrase in the courtesy's place, with a capital if it opens the sentence."""
    before = text[: courtesy.start]
    return (
        before
        + (capitalised(phrase) if courtesy.text[0].isupper() and _may_open(before) else phrase)
        + text[courtesy.end :]
    )


def without(text: str, courtesy: Courtesy) -> str | None:
    """Remove the courtesy, or give None when a name or the rest of the sentence hangs on it."""
    before, after = text[: courtesy.start], text[courtesy.end :]
    if courtesy.kind in ("aside", "smile"):
        return before.rstrip(" ") + after if before else after.lstrip()
    if courtesy.kind == "hedge":
        return _rejoined(before, after)
    if stop := _FULL_STOP.match(after):
        return (
            _without_sentence(before, after[stop.end() :])
            if _opens(before)
            else _TIED_ON.sub("", before, 1) + after
        )
    rest = _JOINT.sub("", after, 1)
    return _rejoined(before, rest) if _SUBJECT.match(rest) and not _LEANS.match(after) else None


def begun_with(text: str, sentence: str) -> str:
    """Insert the sentence straight after the greeting."""
    return _inserted(text, _greeting_end(text), sentence)


def opened_with(text: str, sentence: str) -> str:
    """Insert the sentence after the greeting and after any brief acknowledgement, such as "Got it"."""
    at = _greeting_end(text)
    while brief := _ACKNOWLEDGEMENT.match(text, at):
        at = brief.end()
    return _inserted(text, at, sentence)


def _inserted(text: str, at: int, sentence: str) -> str:
    before, rest = text[:at], text[at:]
    if not rest.strip():
        return f"{before.rstrip()} {capitalised(sentence)}".lstrip()
    runs_on = before.rstrip(" ").endswith((",", "-")) and not _is_capitalised_opening(rest)
    return f"{before}{sentence if runs_on else capitalised(sentence)} {_as_opening(rest)}"


def closed_with(text: str, sentence: str) -> str | None:
    """Append the sentence, or give None when the text breaks off or ends on a link, a code or a list."""
    if _FINISHED.search(text):
        return f"{text} {capitalised(sentence)}"
    last = re.search(r" ([a-z]+)$", text)
    lacks_only_its_stop = last and _is_word(last[1]) and last[1] not in _LEADS_ON and "\n" not in text
    return (
        f"{text}. {capitalised(sentence)}"
        if lacks_only_its_stop and not _ASKS.match(sentences(text)[-1])
        else None
    )


def _greeting_end(text: str) -> int:
    named = _NAMED.match(text)
    greeted = _GREETED.match(text) or (named if named and not _is_word(named[1].lower()) else None)
    return greeted.end() if greeted else 0


def capitalised(phrase: str) -> str:
    return phrase[:1].upper() + phrase[1:]


def _opens(before: str) -> bool:
    return bool(_OPENS.search(before[-20:]))


def _may_open(before: str) -> bool:
    return _opens(before) or bool(_GREETED.fullmatch(before) and "\n" in before)


def _rejoined(before: str, rest: str) -> str:
    return before + (_as_opening(rest) if _may_open(before) else rest)


def _without_sentence(before: str, after: str) -> str:
    if not before or before.endswith("\n"):
        return (before + after.lstrip("\n")).rstrip()
    return before.rstrip(" ") + after if after[:1] in ("", "\n") else before + after


def _as_opening(text: str) -> str:
    """Capitalise the first word, unless it is a product, an address or a code."""
    word = re.match(r"([a-z]+)(?:['’][a-z]+)?(?=[,.!?]?(?:\s|$))", text)
    return capitalised(text) if word and _is_word(word[1]) else text


def _is_word(word: str) -> bool:
    return english.is_english(word) or english.is_english(word.removesuffix("n"))  # "didn" of "didn't"


def _is_capitalised_opening(text: str) -> bool:
    return text[:1].isupper() and not re.match(r"I\b", text)
