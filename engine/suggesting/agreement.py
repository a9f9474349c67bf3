"""Whether a sentence that has a point's words also says what the point does."""

import re
from collections.abc import Collection
from itertools import pairwise

from engine.library.library import Sentence
from engine.suggesting.shorthand import FUTURE, NAMED_ACTS, PARTICLES, Point, is_number
from engine.text.acts import ASKS_FOR_DETAIL, STATEMENT, Act
from engine.text.english import part_of_speech
from engine.text.language import NEGATION, content_words, stem
from engine.text.tokens import terms, words

LINKING_WORDS = 2  # between a thing and its number, as in "refunds are issued within 5 days"

_MORE_THAN_A_QUESTION = int(STATEMENT | ASKS_FOR_DETAIL | Act.CLOSING)


def does_the_same(sentence: Sentence, point: Point) -> bool:
    """Tell "cancelled" from "you can cancel", "will check" from "please check", and a fact from a query."""
    if PARTICLES.intersection(words(point.typed)).difference(words(sentence.text)):
        return False
    if point.acts & Act.APOLOGY and Act.APOLOGY not in map(NAMED_ACTS.get, sentence.words):
        return False  # "Oh no" is not yet an apology
    if point.acts & Act.ASK or point.typed.endswith("?"):  # "which item" is not "has the item shipped"
        return _question_words(point.typed) <= _question_words(sentence.text)
    only_asks = sentence.text.endswith("?") and not sentence.acts & _MORE_THAN_A_QUESTION
    if only_asks or (FUTURE.search(point.typed) and not FUTURE.search(sentence.text)):
        return False
    ours, theirs = (_past_verbs(text) & point.words for text in (point.typed, sentence.text))
    return ours == theirs if sentence.acts & Act.CLAIM else ours <= theirs


def nouns(text: str, typed: Collection[str] = ()) -> set[str]:
    """Collect a text's things and numbers. What completes a typed word, as in "email address", is none."""
    found = [("", ""), *((stem(term), part_of_speech(term.lower()) or "NN") for term in terms(text))]
    return {
        word
        for (before, _), (word, tag) in pairwise(found)
        if word and (is_number(word) or (tag.startswith(("NN", "CD", "VBG")) and before not in typed))
    }


def has_number_for(point: Point, text: str) -> bool:
    """Say whether a number is of what the point names. In "We refund price drops in 14 days" it is not."""
    subject = re.split(r"\d", text)[0]
    return nouns(subject) <= point.words and len(content_words(subject) - point.words) <= LINKING_WORDS


def denies(sentence: Sentence, point: Point) -> bool:
    """Say whether a sentence denies what the point denies. "You haven't had your refund" refuses none."""
    if NEGATION not in point.words or NEGATION not in sentence.words:
        return False
    found = [word for word in map(stem, terms(sentence.text)) if word]
    reach = 2 if sentence.acts & Act.RULE else 1  # as in "we cannot give refunds"
    denied = {word for n, each in enumerate(found) if each == NEGATION for word in found[n + 1 :][:reach]}
    return bool(denied & point.words) or len(point.words) == 1


def with_number_of(point: Point, text: str) -> str:
    """Put the agent's number in the place of a sentence's only one, if both count the same thing."""
    old, new = _numbers(text), _numbers(point.spelled_out)
    if len(old) != 1 or len(new) != 1 or text.count(old[0][0]) != 1:
        return ""
    said = iter(map(stem, terms(text)))
    if not all(
        word in said for word in map(stem, terms(point.spelled_out)) if word in point.words - {new[0][0]}
    ):
        return ""  # the words are in another order, as in "within 14 days, we refund the difference"
    (number, before, after), (own, own_before, own_after) = old[0], new[0]
    counts_the_same = own_after[0] in after if own_after else before == own_before != [] and not after
    if (number == "1") != (own == "1") and after:
        return ""  # the unit would have the wrong number, as in "1 days"
    is_money = [each[0] for each in (before, own_before) if each and not each[0][0].isalnum()]
    if (counts_the_same and not is_money) or (len(is_money) == 2 and before == own_before):
        return text.replace(number, own)
    return ""


def _numbers(text: str) -> list[tuple[str, list[str], list[str]]]:
    """List a text's numbers, each with the content word or sign before it and the two after it."""
    found = [word for word in map(stem, terms(text)) if word]
    return [(w, found[max(0, n - 1) : n], found[n + 1 : n + 3]) for n, w in enumerate(found) if is_number(w)]


def _question_words(text: str) -> set[str]:
    return {word.replace("which", "what") for word in words(text) if part_of_speech(word).startswith("W")}


def _past_verbs(text: str) -> set[str]:
    return {stem(term) for term in terms(text) if part_of_speech(term.lower()) in ("VBD", "VBN")}
