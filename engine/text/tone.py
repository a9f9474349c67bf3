"""Sentiment: Pattern's polarity and a reply's tone, each from -1 to 1."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from engine.config import MAX_CHARACTERS
from engine.text.tokens import LINK, lowered, sentences

NEUTRAL_BAND = 0.25  # a reader notices no tone within it
TOLERANCE = 0.2  # nor so small a miss
FLAT = 0.5  # the miss of a reply that scores as cheerful and has no cheerful word

_PIECE = re.compile(rf"{LINK}|\{{\w+\}}|n't|\w+?(?=n't)|[\w-]+|!|[:;]-?[()D]")
_APOLOGY = re.compile(r"sorry|apolog|regret|forgive us")
_DEPTH = re.compile(
    r"\b(?:so|very|truly|really|terribly|deeply|deepest|sincerel?y?|sincerest|extremely|awfully|incredibly"
    r"|genuinely|heartfelt|humbly|accept)\b(?=(?: \w+){0,2} (?:sorry|apolog|regret))"
)
_REGRET = re.compile(r"unfortunately|sadly|(?:i'm|we're|i am|we are) afraid|oh no\b|condolence")
# Words that Pattern scores but that carry no feeling at a help desk: "the right team", "a direct message".
_NEUTRAL = frozenset(
    "able available back certain clean down due early exact exactly few first free full further high "
    "late latest limited little live long low main many mean minor more most much new next original other "
    "own past previous ready real really right safe same several single small special sure top usual usually "
    "very whole direct general".split()
)
_CHEER = {"thanks": 0.3, "thank": 0.3, "appreciate": 0.3, "congratulations": 0.9, "congrats": 0.9, "yay": 0.9}
_CHEERFUL = re.compile(
    r"!|[\U0001f300-\U0001faff\u2600-\u27bf]|[:;]-?\)|\b(?:glad|happy|pleased|delighted|love|enjoy|welcome"
    r"|have an? (?:good|nice)|great|wonderful|fantastic|awesome|lovely)\b"
)


class Feeling(NamedTuple):
    """What one sentence adds to the sentiment of a text."""

    raw: Sequence[float]  # Pattern's scores
    corrected: Sequence[float]
    apology: int  # 0 for none, 1 for a plain one, and more for each word that deepens it
    regret: bool
    cheer: bool  # as a reader sees it: Pattern also takes "OK" and "handy" for cheer


@cache
def _pattern() -> Any:
    from textblob.en import sentiment  # here, because it would delay the window by a second

    return sentiment


@lru_cache(maxsize=131072)
def feeling(sentence: str) -> Feeling:
    sentiment, text = _pattern(), lowered(sentence)
    pieces = _PIECE.findall(text)
    raw = tuple(
        found[1] for found in sentiment.assessments((piece, None) for piece in pieces if piece != "n't")
    )
    # Pattern misses "n't", and lets a negation reach only the very next word.
    negated = ("not" if piece == "n't" else piece for piece in pieces if piece not in ("be", "too", "that"))
    assessed = sentiment.assessments((piece, None) for piece in negated)
    corrected = [
        score for chunk, score, *_ in assessed if score and not _NEUTRAL.issuperset(set(chunk) - {"!"})
    ]
    corrected += [_CHEER[piece] for piece in pieces if piece in _CHEER and piece not in sentiment]
    apology = len(_APOLOGY.findall(text))
    regret, cheer = bool(_REGRET.search(text)), bool(_CHEERFUL.search(text))
    return Feeling(raw, tuple(corrected), apology + len(_DEPTH.findall(text)), regret, cheer)


def feelings(text: str) -> list[Feeling]:
    return [feeling(sentence.strip()) for sentence in sentences(text[:MAX_CHARACTERS])]


def _mean(scores: Sequence[float]) -> float:
    return sum(scores) / max(1, len(scores))


def polarity(text: str) -> float:
    """Give Pattern's own score, which calls "our sincere apologies" positive."""
    return _joint_polarity(feelings(text))


def tone_of(text: str) -> float:
    """Score a reply's tone: -1 is a deep apology, -0.5 a plain one, 0 neutral and 1 cheerful."""
    return joint_tone(feelings(text))


def _joint_polarity(parts: Sequence[Feeling]) -> float:
    return _mean([score for part in parts for score in part.raw])


def joint_tone(parts: Sequence[Feeling]) -> float:
    """Score the tone of a text from the feelings of its sentences."""
    if apology := sum([part.apology for part in parts]):
        return max(-1.0, -0.25 - 0.25 * apology)
    if any(part.regret for part in parts):
        return -0.3
    warmth = _mean([score for part in parts for score in part.corrected])
    # Real replies seldom pass 0.8, and harsh words are no apology.
    return round(max(-0.2, min(1.0, warmth * 1.25 if warmth > 0.2 else warmth)), 2)


def tone_miss(text: str, asked: float) -> float:
    """Measure how far a reply is from a tone: 0 when it has it, and at least 1 for another kind."""
    return joint_miss(feelings(text), asked)


def joint_miss(parts: Sequence[Feeling], asked: float) -> float:
    """Measure `tone_miss` from the feelings of a text's sentences."""
    tone = joint_tone(parts)
    distance = max(0.0, round(abs(tone - asked) - TOLERANCE, 6))
    is_flat = asked > NEUTRAL_BAND and not any(part.cheer for part in parts)
    return 2 * distance + FLAT * is_flat + (not _reads_as(asked, tone, _joint_polarity(parts)))


def _reads_as(asked: float, tone: float, polarity: float) -> bool:
    """Tell whether a reply is clearly of the kind asked for, which takes both scores to agree."""
    if asked < -NEUTRAL_BAND:
        return tone <= -0.5
    if asked > NEUTRAL_BAND:
        return tone > 0 and polarity > 0
    return abs(tone) <= NEUTRAL_BAND and abs(polarity) <= NEUTRAL_BAND


def word_polarity(word: str) -> float:
    """Give one word's part in the sentiment loss."""
    part = feeling(word.strip())
    return -0.5 if part.apology else _mean(part.corrected)
