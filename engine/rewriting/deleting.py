"""Taking the apology or the cheer out of a reply. Where a sentence needs a phrase, a plain one stands in."""

import re
from collections.abc import Callable

from engine.rewriting import splicing
from engine.rewriting.courtesies import GREETING, THANKING, Courtesy, blanked, courtesies
from engine.rewriting.phrasebook import in_voice_of, speaker
from engine.text.tokens import lowered

JOY = "reaction", "delight", "welcome"

_CALM = dict.fromkeys((*JOY, "thanking"), "thanks") | {
    "farewell": "take care",
    "offer": "we're here to help",
    "glad_that": "thanks for letting us know ",
}
_EXCLAIMED = re.compile(rf"(?:(?<!\S)[A-Z]?[a-z']+|(?i:{GREETING})|\}})(!+)(?=\s|$)")
_SECRET = re.compile(r"(?:password|passcode|\bcode|user ?name)\b[^.?!]*!+$")
_OWN_DEED = re.compile(r"(?:not|(?:keep|be|mak|tak|hav|caus|lett|miss|gett|send|ask)ing)\b")


def without_apologies(text: str) -> str:
    return _edited(text, _without_apology)


def without_cheer(text: str) -> str:
    return _with_full_stops(_edited(text, _without_joy))


def calmed(text: str) -> str:
    """Remove the cheer, and also make plain the warm farewells and offers that an apology can keep."""
    return _edited(without_cheer(text), _plainly)


def _edited(text: str, edit: Callable[[str, Courtesy], str]) -> str:
    """Edit each courtesy, from the end, so that the places still to be edited do not move."""
    for courtesy in reversed(courtesies(text)):
        text = edit(text, courtesy)
    return text


def _without_apology(text: str, courtesy: Courtesy) -> str:
    """Remove an apology or turn it into thanks. What it was for is a fact, so that stays."""
    rest = lowered(text[courtesy.end : courtesy.end + 80])
    if _is_dispensable(text, courtesy, rest) and (shorter := splicing.without(text, courtesy)):
        return shorter
    if (thanks := _thanks_instead(text, courtesy, rest)) is None:
        return text
    return splicing.swapped(text, courtesy, in_voice_of(speaker(courtesy.text, text), thanks))


def _is_dispensable(text: str, courtesy: Courtesy, rest: str) -> bool:
    if courtesy.kind in ("apology", "sympathy"):
        return bool(THANKING.search(text)) or bool(re.match(r",? ?but\b", rest))
    return courtesy.kind in ("hedge", "aside", "dismay")


def _thanks_instead(text: str, courtesy: Courtesy, rest: str) -> str | None:
    thanks, us = _thanks_for(text, courtesy, rest), "us " if _OWN_DEED.match(rest) else ""
    match courtesy.kind:
        case "apology":
            return f"{thanks} your patience"
        case "sympathy" | "dismay":
            return f"{thanks} letting us know"
        case "sorry_at":
            return f"{thanks} letting us know about "
        case "sorry_for" if rest.startswith("any ") or "patience" in text:
            return f"{thanks} bearing with us despite {us}"
        case "sorry_for":
            return f"{thanks} your patience with {us}"
        case "sorry_we":
            return f"{thanks} understanding that "
        case "sorry_that":
            was_told = re.search(" to |hearing", courtesy.text) or re.match("(?:that )?you", rest)
            return f"{thanks} letting us know " if was_told else "we understand "
    return None


def _thanks_for(text: str, courtesy: Courtesy, rest: str) -> str:
    """Choose the form of "thanks for" that keeps a subject or verb which the rest of the sentence shares."""
    if re.match(r"(?i)(?:i|we)\b", courtesy.text) and re.match(r"[^.!?]* and\b", " " + rest):
        return "we thank you for"
    return "thank you for" if text[: courtesy.start].endswith(("and ", "but ")) else "thanks for"


def _without_joy(text: str, courtesy: Courtesy) -> str:
    return (splicing.without(text, courtesy) or text) if courtesy.kind in (*JOY, "smile") else text


def _plainly(text: str, courtesy: Courtesy) -> str:
    phrase = _CALM.get(courtesy.kind)
    return splicing.swapped(text, courtesy, in_voice_of(text, phrase)) if phrase else text


def _with_full_stops(text: str) -> str:
    """Turn exclamation marks into full stops, unless one might belong to a password."""
    for found in reversed(list(_EXCLAIMED.finditer(blanked(text)))):
        if not _SECRET.search(text[max(0, found.start() - 40) : found.end()].lower()):
            text = f"{text[: found.start(1)]}.{text[found.end(1) :]}"
    return text
