"""The ways to say one reply at a tone: its courtesies deleted or swapped, and others added."""

import re
from collections.abc import Iterator
from itertools import chain

from engine.rewriting import splicing
from engine.rewriting.courtesies import THANKING, Courtesy, blanked, courtesies
from engine.rewriting.deleting import JOY, calmed, without_apologies, without_cheer
from engine.rewriting.phrasebook import APOLOGISING, Phrasebook, speaker, way_of_apologising
from engine.text.tokens import lowered, words
from engine.text.tone import NEUTRAL_BAND

WARM = 0.6  # past this, cheer exclaims

_REFUSAL = re.compile(r"n't|\b(?:no|not|never|cannot|unable|only|too late|out of)\b")
_AWAITS_ANSWER = re.compile(r"\?|\b(?:dm|send us|tell us|let (?:us|me) know wh|(?:one|a) moment|provide)\b")
_FAREWELL = re.compile(r"\bhave an? \w+ (?:day|night|trip|week|even)|\benjoy|\bbye|anything else|take care")
_TROUBLED = re.compile(r"patience|bearing with|letting \w+ know|understand")  # what apologies turn into
_JARRING_TWICE = {"out", "touch", "hear"}


def versions(text: str, tone: float, book: Phrasebook) -> Iterator[str]:
    """Yield ways to say the text at a tone, the lightest edits first. None is checked for tone or facts."""
    if tone < -NEUTRAL_BAND:
        return _apologetic(without_cheer(text), tone, book)
    unapologetic = without_apologies(text)
    bases = dict.fromkeys((unapologetic, calmed(unapologetic)))
    if tone <= NEUTRAL_BAND:
        return iter(bases)
    return chain.from_iterable(_cheerful(base, tone, book) for base in bases)


def _apologetic(text: str, tone: float, book: Phrasebook) -> Iterator[str]:
    """Give an apology the right depth. If there is none, put one in place of a hedge or cheer, or add it."""
    yield text
    found = courtesies(text)
    if apologies := [sorry for each in found if (sorry := _apologising_words(text, each))]:
        sorry = apologies[0]
        ways = book.phrases(way_of_apologising(sorry.text), speaker(sorry.text, text), tone)
        yield from (splicing.swapped(text, sorry, way) for way in ways)
    elif hedges := [each for each in found if each.kind == "hedge" and "but" not in text[: each.start]]:
        ways = book.phrases("sorry", text, tone)
        yield from (splicing.swapped(text, hedges[0], f"{way}, but ") for way in ways)
    else:
        joys = [each for each in found if each.kind in JOY]
        for way in book.phrases("apology", text, tone):
            yield splicing.swapped(text, joys[0], way) if joys else splicing.opened_with(text, f"{way}.")


def _apologising_words(text: str, courtesy: Courtesy) -> Courtesy | None:
    """Find the words of a courtesy that apologise. "We regret" is left, as nothing else fits its place."""
    sorry = APOLOGISING.match(blanked(text), courtesy.start)
    if sorry and not sorry[0].lower().endswith("regret"):
        return Courtesy("apology", *sorry.span(), sorry[0])
    return None


def _cheerful(text: str, tone: float, book: Phrasebook) -> Iterator[str]:
    fitting = _fitting_sentences(text, tone, book)
    endings = [text, *filter(None, (splicing.closed_with(text, last) for last in fitting["farewell"]))]
    if not (fitting["thanks"] and _REFUSAL.search(lowered(text))):  # a bare no and a wave would be curt
        yield from endings
    yield from (splicing.opened_with(text, first) for first in fitting["offer"])
    endings += filter(None, (splicing.closed_with(text, last) for last in fitting["offer"]))
    for ending in endings:
        yield from (splicing.begun_with(ending, first) for first in fitting["welcome"] + fitting["thanks"])


def _fitting_sentences(text: str, tone: float, book: Phrasebook) -> dict[str, list[str]]:
    """List the sentences that may be added for each purpose, without repeating or praising a trouble."""
    said, mark = _JARRING_TWICE.intersection(words(text)), "!" if tone > WARM else "."
    said |= {"wonderful"} if _TROUBLED.search(text) else set()
    served = {courtesy.kind for courtesy in courtesies(text)}
    return {
        purpose: [each + mark for each in book.phrases(purpose, text, tone) if said.isdisjoint(words(each))]
        if fits and purpose not in served
        else []
        for purpose, fits in _purposes(text).items()
    }


def _purposes(text: str) -> dict[str, bool]:
    """Tell which additions fit: no offer of help beside a refusal, and no farewell to an open question."""
    said = lowered(text)
    awaits_answer = bool(_AWAITS_ANSWER.search(said))
    return {
        "offer": awaits_answer and not _REFUSAL.search(said) and not re.search("help|assist|happy", said),
        "welcome": not re.search("for (?:reaching out|getting in touch|contacting)", said),
        "thanks": not THANKING.search(text),
        "farewell": not _FAREWELL.search(said) and not awaits_answer,
    }
