"""Making a sentence of the agent's own words, for a point that no sentence of the team makes."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile

import numpy as np
from numpy.typing import NDArray

from engine.library.word_index import SentenceIndex
from engine.rewriting.splicing import capitalised
from engine.suggesting.shorthand import Point
from engine.text.acts import ASKS_FOR_DETAIL
from engine.text.english import part_of_speech
from engine.text.language import stem
from engine.text.tokens import terms

VOTERS = 20  # of the team's commonest sentences, which decide how it asks

_REQUEST = r"(?i)\b((?:could|can|may|would) (?:you|I) (?:please )?\w+(?: me| us)?) "
_ARTICLE, _QUESTION_WORD = r"(?:your|the|an?)\b", r"(?:wh(?:at|ich|en|ere|o|y|ether)|how|if)\b"


def as_typed(points: Sequence[Point]) -> str:
    text = " ".join(point.typed for point in points)
    first, stop = text.split()[0], "." * text[-1].isalnum()
    if first.lower() in ("apologize", "apologise"):  # or the customer would be told to
        return f"I {first.lower()}{text.removeprefix(first)}{stop}"
    return (capitalised(text) if first.isalpha() and first.islower() else text) + stop


def as_question(point: Point, index: SentenceIndex) -> str:
    """Word "ask size" in English, as the team asks for other things. Any other point gives nothing."""
    found = re.fullmatch(r"(?i)ask +(?:(?:for|about) +)?(\w.*?)[ .?!]*", point.spelled_out)
    if not found or not terms(found[1]):
        return ""
    rest, first, requests = found[1], terms(found[1])[0].lower(), index.acts & ASKS_FOR_DETAIL > 0
    if re.match(_QUESTION_WORD, first):
        frame = _commonest(_REQUEST + _QUESTION_WORD, requests, index)
    elif first == "to" or part_of_speech(first) == "VB":
        frame, rest = "could you", rest.removeprefix("to ")
    else:
        frame = _commonest(_REQUEST + _ARTICLE, requests, index)
        if head := list(takewhile(stem, terms(rest)))[-1:]:  # "photo" of "clear photo of the zip"
            pattern = rf"(?i)\b({_ARTICLE}) (?:\w+ )?{re.escape(head[0])}\b"
            article = _commonest(pattern, index.holding(stem(head[0])), index).lower() or "the"
            rest = f"{'a' + 'n' * (first[0] in 'aeiou') if article in ('a', 'an') else article} {rest}"
    return frame and f"{capitalised(frame)} {rest}?"


def _commonest(pattern: str, marked: NDArray[np.bool_], index: SentenceIndex) -> str:
    """Give what a pattern's group most often is, in those marked sentences that any customer may get."""
    reusable = [each for row in np.flatnonzero(marked) if (each := index.sentences[row]).needs == frozenset()]
    texts = (each.text for each in sorted(reusable, key=lambda each: -each.uses))
    votes = Counter(each[1] for each in islice(filter(None, map(re.compile(pattern).search, texts)), VOTERS))
    return max(votes, key=votes.__getitem__, default="")
