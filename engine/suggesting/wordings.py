"""Finding the team's sentences that make the points of an agent's shorthand."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from engine.library.index import Index
from engine.library.library import Sentence
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.reading import Reading
from engine.suggesting.shorthand import Point, is_number
from engine.text.acts import NEEDS_CHECK, STATEMENT, Act, Floats
from engine.text.language import NEGATION, content_words, language_of, stem
from engine.text.tokens import terms

Points = int  # a set of a shorthand's points, as a bit for each

CHOICES = 4  # wordings that are tried for what a reply lacks
POOL = 60  # of the likeliest sentences for one point
# A wording's score is the logarithm of its chance, and these for each point that it makes, for its cosine
# to the other wordings, and for each of its words.
COVER, TYPICAL, WORDY = 6.0, 8.0, -0.3
MEANT = 0.34  # the share of a sentence's words from which the agent has asked for it, and not for one word
EXPECTED = 0.003  # the chance from which the team says a sentence to such tickets anyway
SYNONYM = 0.33  # the cosine from which the team's word stands for the agent's, as "ID" does for "number"
SYNONYM_POOL = 20  # sentences, whose words must all be encoded

_FACTS = int(NEEDS_CHECK | Act.RULE)


class Wordings:
    """Knows which sentences make which points, and which would contradict one."""

    def __init__(self, index: Index, ticket: Reading, neighbours: Neighbours) -> None:
        self._index, self._ticket, self._words = index, ticket, index.sentence_index
        self._chances, self._unasked = map(self._sentence_chances, (neighbours.scores, neighbours.unsteered))
        self._typed = {word for each in ticket.points for word in content_words(each.typed) | each.words}
        self._made: dict[int, Points] = {}  # by the sentence's row, as are the next four
        self._renumbered: dict[int, Sentence] = {}
        self._contrary: set[int] = set()
        self._synonymous: set[int] = set()
        self._named: set[int] = set()
        self._numbered = sum(1 << place for place, each in enumerate(ticket.points) if each.numbers)
        self._pools = [self._pool(point, 1 << place) for place, point in enumerate(ticket.points)]
        self.best = cache(self._best)

    def made_by(self, sentence: Sentence) -> Points:
        return self._made.get(sentence.row, 0)

    def as_asked(self, sentence: Sentence) -> Sentence:
        """Give a sentence the agent's number, if it makes a point only so."""
        return self._renumbered.get(sentence.row, sentence)

    def contradicts(self, sentence: Sentence) -> bool:
        """Say whether it speaks of a point with another number, or denies it, or affirms what it denies."""
        return sentence.row in self._contrary and not self.made_by(sentence)

    def is_open(self, sentence: Sentence) -> bool:
        """Say whether this ticket may get the sentence, and it needs no list after it."""
        ticket = self._ticket
        is_allowed = sentence.needs is not None and sentence.needs <= ticket.words
        language = sentence.language or language_of(sentence.text) or self._index.usual_language
        return is_allowed and language == ticket.language_or_usual and sentence.text[-1] != ":"

    def is_meant(self, sentence: Sentence) -> bool:
        """Say whether a sentence may stand outside its own reply. One keyword justifies no statement."""
        words = {word.lower() for word in sentence.words if not is_number(word)}
        typed = len(words & self._typed)
        is_enough = typed > 1 or not sentence.acts & STATEMENT or not self._ticket.points[0].is_keyword
        is_usual = is_enough and self._is_expected(sentence.row)
        return typed >= MEANT * len(words) or is_usual or sentence.row in self._named

    def is_paraphrase(self, sentence: Sentence) -> bool:
        """Say whether it makes a point with a word or a number other than it was written with."""
        return sentence.row in self._synonymous or sentence.row in self._renumbered

    def _is_expected(self, row: int) -> bool:
        return bool(self._unasked[row] >= EXPECTED)

    def _best(self, wanted: Points, done: Points) -> list[Sentence]:
        """Rank the sentences that make some of the wanted points, and none of those that are done."""
        rows = list({row for place, pool in enumerate(self._pools) if wanted >> place & 1 for row in pool})
        if not rows:
            return []
        pool, chances = [self.as_asked(self._words.sentences[row]) for row in rows], self._chances[rows]
        vectors = self._index.library.sentence_vectors[rows].numpy()
        scores = np.log(chances) + TYPICAL * vectors @ (chances @ vectors) / chances.sum()
        scores += [COVER * (self.made_by(s) & wanted).bit_count() + WORDY * len(s.codes) for s in pool]
        ranked = (pool[place] for place in np.argsort(-scores, kind="stable"))
        return [each for each in ranked if not self.made_by(each) & done][:CHOICES]

    def _pool(self, point: Point, bit: Points) -> list[int]:
        """Mark the sentences that make a point, and list the likeliest of those that may stand alone."""
        words = point.words - {NEGATION, *point.numbers}
        does = (self._words.acts & point.acts == point.acts) & bool(words or point.acts)
        holds = {word: self._words.holding(word) for word in words}
        fits = np.logical_and.reduce([does, *holds.values()])
        pool = [row for row in self._likeliest(fits) if self._makes(row, point, bit)]
        if members := self._members(point, fits):
            self._made |= {row: self._made.get(row, 0) | bit for row in members}
            self._named.update(pool := members)
        if not any(map(self._may_stand_alone, pool)) and len(words) > 1:
            pool = [row for row in self._in_other_words(point, does, holds) if self._makes(row, point, bit)]
        return [row for row in pool[: 20 * POOL] if self._may_stand_alone(row)][:POOL]

    def _members(self, point: Point, has_words: NDArray[np.bool_]) -> list[int]:
        """List the sentences of the intent that a point names. A statement needs its words too."""
        named = [] if point.is_keyword or not point.words else self._index.intents.named(point.typed)
        rows = [each.row for each in named if has_words[each.row] or not each.acts & STATEMENT]
        return sorted(rows, key=lambda row: -self._chances[row])

    def _makes(self, row: int, point: Point, bit: Points) -> bool:
        """Check the denial and the numbers of a sentence that has a point's words, and note the result."""
        sentence = self._words.sentences[row]
        agrees = _denies(sentence, point) if NEGATION in point.words else self._affirms(sentence)
        agrees &= not (point.numbers and row in self._renumbered)
        if agrees and not set(point.numbers) <= set(sentence.words):
            # A number and its unit, such as "90 days", do not say what they are of.
            is_known = len(point.words) > 2 or self._is_expected(row)
            is_known &= not self._made.get(row, 0) & self._numbered  # its number is another point's
            if agrees := is_known and bool(text := _with_number_of(point, sentence.text)):
                self._renumbered[row] = sentence.reworded(text)
        if agrees:
            self._made[row] = self._made.get(row, 0) | bit
        elif point.is_exact or not point.is_keyword:
            self._contrary.add(row)
        return agrees

    def _affirms(self, sentence: Sentence) -> bool:
        """Say whether it denies nothing that the agent did not. A courtesy's "Oh no" is no denial."""
        if NEGATION not in sentence.words or any(_denies(sentence, each) for each in self._ticket.points):
            return True
        is_keyword = self._ticket.points[0].is_keyword
        return not sentence.acts & STATEMENT and (is_keyword or self._is_expected(sentence.row))

    def _in_other_words(
        self, point: Point, does: NDArray[np.bool_], holds: dict[str, NDArray[np.bool_]]
    ) -> Iterator[int]:
        """Find the team's usual requests and instructions that have a synonym for one of a point's words."""
        acts, encoder = self._words.acts, self._index.library.encoding.encoder
        is_like = does & (acts & _FACTS == 0) & (acts & Act.ASK == point.acts & Act.ASK)
        is_usual = (self._unasked >= EXPECTED) | bool(point.acts & Act.ASK)
        lacks_one = self._likeliest(is_like & is_usual & (sum(holds.values()) == len(holds) - 1))
        rows = [row for row in lacks_one[: 20 * POOL] if self._may_stand_alone(row)][:SYNONYM_POOL]
        texts = [point.spelled_out, *(self._words.sentences[row].text for row in rows)] if rows else []
        spelled = {stem(term): term.lower() for text in texts for term in terms(text) if term.isalpha()}
        vectors = dict(zip(spelled, encoder.text_vectors(list(spelled.values())), strict=True))
        for row in rows:
            lacking = next(word for word, has in holds.items() if not has[row])
            others = vectors.keys() & set(self._words.sentences[row].words) - holds.keys()
            is_open = lacking in vectors and lacking not in point.names
            if is_open and any(float(vectors[each] @ vectors[lacking]) >= SYNONYM for each in others):
                self._synonymous.add(row)
                yield row

    def _may_stand_alone(self, row: int) -> bool:
        sentence = self.as_asked(self._words.sentences[row])
        return self.is_open(sentence) and self.is_meant(sentence)

    def _likeliest(self, marked: NDArray[np.bool_]) -> list[int]:
        rows = np.flatnonzero(marked)
        return rows[np.argsort(-self._chances[rows], kind="stable")].tolist()

    def _sentence_chances(self, scores: Floats) -> Floats:
        chances = softmax(scores) if np.isfinite(scores).any() else np.zeros_like(scores)
        return self._words.sentence_weights(chances) + 1e-9


def _denies(sentence: Sentence, point: Point) -> bool:
    """Say whether a sentence denies what the point denies. "You haven't had your refund" refuses none."""
    if NEGATION not in point.words or NEGATION not in sentence.words:
        return False
    found = [word for word in map(stem, terms(sentence.text)) if word]
    reach = 2 if sentence.acts & Act.RULE else 1  # as in "we cannot give refunds"
    denied = {word for n, each in enumerate(found) if each == NEGATION for word in found[n + 1 :][:reach]}
    return bool(denied & point.words) or len(point.words) == 1


def _with_number_of(point: Point, text: str) -> str:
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
