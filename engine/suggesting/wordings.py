"""Finding the team's sentences that make the points of an agent's shorthand."""

import re
from functools import cache
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from engine.library.courtesies import CLOSING
from engine.library.index import Index
from engine.library.library import Sentence
from engine.privacy.names import split_greeting
from engine.suggesting.agreement import denies, does_the_same, has_number_for, nouns, with_number_of
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.reading import Reading
from engine.suggesting.shorthand import Point, is_number
from engine.text.acts import NEEDS_CHECK, STATEMENT, SUBSTANCE, Act, Floats
from engine.text.language import NEGATION, content_words, language_of

Points = int  # a set of a shorthand's points, as a bit for each

CHOICES = 4  # wordings that are tried for what a reply lacks
POOL = 60  # of the likeliest sentences for one point
# A wording's score is the logarithm of its chance, and these for each point that it makes, for its cosine
# to the other wordings, and for each of its words.
COVER, TYPICAL, WORDY = 6.0, 8.0, -0.3
MEANT = 0.34  # the share of a sentence's words from which keywords ask for it
EXPECTED = 0.003  # the chance from which the team says a sentence to such tickets anyway
USUAL_WORD = 0.08  # the share of the replies to such tickets from which one of their words is no surprise
USUAL_ACT = 0.3  # the same for a courtesy that the agent did not ask for

# Where a sentence goes on to say something else, as in "Send me a photo and I'll replace it".
_NEXT_CLAUSE = re.compile(r"(?i);|,? (?:and|so|but|then) (?=(?:I|we|you|your|it|please|just)\b)")
_HARMLESS = content_words(CLOSING)


class Wordings:
    """Knows which sentences make which points, and which would contradict one."""

    def __init__(self, index: Index, ticket: Reading, neighbours: Neighbours) -> None:
        self._index, self._ticket, self._words = index, ticket, index.sentence_index
        self._chances, self._unasked = map(self._sentence_chances, (neighbours.scores, neighbours.unsteered))
        self._typed = {word for each in ticket.points for word in content_words(each.typed) | each.words}
        self._made: dict[int, Points] = {}  # by the sentence's row, as are the next three
        self._renumbered: dict[int, Sentence] = {}
        self._contrary: set[int] = set()
        self._named: set[int] = set()
        self._numbered = sum(1 << place for place, each in enumerate(ticket.points) if each.numbers)
        self._is_usual = cache(self._is_usual_word)
        pools = [self._pool(point, 1 << place) for place, point in enumerate(ticket.points)]
        self.is_meant = cache(self._is_meant)  # only now is it known which points each sentence makes
        self._pools = [list(islice(filter(self._may_stand_alone, each), POOL)) for each in pools]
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

    def is_renumbered(self, sentence: Sentence) -> bool:
        return sentence.row in self._renumbered

    def suits(self, courtesy: Sentence) -> bool:
        """Say whether a courtesy was asked for or is usual here, and takes nothing for granted."""
        usual = self._unasked[self._words.acts & courtesy.acts > 0].sum()
        words = content_words(split_greeting(courtesy.text)[1]) - self._typed - _HARMLESS
        return bool(self.made_by(courtesy) or usual >= USUAL_ACT) and all(map(self._is_usual, words))

    def _is_meant(self, sentence: Sentence) -> bool:
        """Say whether a sentence may stand outside its own reply, as it says no more than the agent did."""
        acts, row, points = sentence.acts, sentence.row, self._ticket.points
        made = [each for place, each in enumerate(points) if self.made_by(sentence) >> place & 1]
        if acts & NEEDS_CHECK and all(each.acts & Act.ASK or not each.words for each in made):
            return False  # neither a question nor a courtesy asks for a promise
        if acts & NEEDS_CHECK and not _has_each_clause_of(sentence, made):
            return False
        if row in self._named and (self.is_expected(row) or not acts & NEEDS_CHECK):
            return True
        if points[0].is_keyword and not acts & NEEDS_CHECK and not self.is_renumbered(sentence):
            words = {word.lower() for word in sentence.words if not is_number(word)}
            typed = len(words & self._typed)
            is_enough = typed > 1 or not acts & SUBSTANCE  # one keyword justifies only a courtesy
            return is_enough and (typed >= MEANT * len(words) or self.is_expected(row))
        return self._adds_little(sentence, made) if acts & SUBSTANCE else self.suits(sentence)

    def _adds_little(self, sentence: Sentence, made: list[Point]) -> bool:
        """Count the things that the agent did not type. A statement may add one for every two typed words.

        It may also name what the customer did, and a rule or an instruction what such replies usually do.
        """
        typed = {word for each in made for word in each.words}.intersection(sentence.words)
        added = nouns(split_greeting(sentence.text)[1], self._typed) - self._typed
        if not sentence.acts & STATEMENT:
            return not added
        if not sentence.acts & (NEEDS_CHECK | Act.ASK):
            return sum(not self._is_usual(word) for word in added) <= len(typed) // 2
        spare = 0 if sentence.acts & Act.ASK or any(each.numbers for each in made) else len(typed) // 2
        is_asked = _has_each_clause_of(sentence, made) and not any(map(is_number, added))
        return is_asked and len(added - self._ticket.words) <= spare

    def _is_usual_word(self, word: str) -> bool:
        share = self._unasked[self._words.holding(word)].sum()
        return word in self._ticket.words or bool(share >= USUAL_WORD)

    def is_expected(self, row: int) -> bool:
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
        """Mark the sentences that make a point, and list the likeliest."""
        words = point.words - {NEGATION, *point.numbers}
        does = (self._words.acts & point.acts == point.acts) & bool(words or point.acts)
        fits = np.logical_and.reduce([does, *map(self._words.holding, words)])
        members = self._members(point, fits)
        self._made |= {row: self._made.get(row, 0) | bit for row in members}
        self._named.update(members)
        if any(map(self._may_stand_alone, members)):
            return members
        return [row for row in self._likeliest(fits) if self._makes(row, point, bit)][: 20 * POOL]

    def _members(self, point: Point, has_words: NDArray[np.bool_]) -> list[int]:
        """List the sentences of the intent that a point names. A statement needs its words too."""
        named = [] if point.is_keyword or not point.words else self._index.intents.named(point.typed)
        rows = [each.row for each in named if has_words[each.row] or not each.acts & STATEMENT]
        return sorted(rows, key=lambda row: -self._chances[row])

    def _makes(self, row: int, point: Point, bit: Points) -> bool:
        """Check the act, denial and numbers of a sentence that has a point's words, and note the result."""
        sentence = self._words.sentences[row]
        if (not point.is_keyword or sentence.acts & NEEDS_CHECK) and not does_the_same(sentence, point):
            return False
        agrees = denies(sentence, point) if NEGATION in point.words else self._affirms(sentence)
        agrees &= not (point.numbers and row in self._renumbered)
        is_new = not set(point.numbers) <= set(sentence.words)
        if point.numbers and (is_new or not point.is_keyword):
            agrees &= has_number_for(point, sentence.text)
        if agrees and is_new:
            is_free = not self._made.get(row, 0) & self._numbered  # or its number is another point's
            if agrees := is_free and bool(text := with_number_of(point, sentence.text)):
                self._renumbered[row] = sentence.reworded(text)
        if agrees:
            self._made[row] = self._made.get(row, 0) | bit
        elif point.is_exact or not point.is_keyword:
            self._contrary.add(row)
        return agrees

    def _affirms(self, sentence: Sentence) -> bool:
        """Say whether it denies nothing that the agent did not. A courtesy's "Oh no" is no denial."""
        if NEGATION not in sentence.words or any(denies(sentence, each) for each in self._ticket.points):
            return True
        is_keyword = self._ticket.points[0].is_keyword
        return not sentence.acts & STATEMENT and (is_keyword or self.is_expected(sentence.row))

    def _may_stand_alone(self, row: int) -> bool:
        sentence = self.as_asked(self._words.sentences[row])
        return self.is_open(sentence) and self._is_meant(sentence)

    def _likeliest(self, marked: NDArray[np.bool_]) -> list[int]:
        rows = np.flatnonzero(marked)
        return rows[np.argsort(-self._chances[rows], kind="stable")].tolist()

    def _sentence_chances(self, scores: Floats) -> Floats:
        chances = softmax(scores) if np.isfinite(scores).any() else np.zeros_like(scores)
        return self._words.sentence_weights(chances) + 1e-9


def _has_each_clause_of(sentence: Sentence, made: list[Point]) -> bool:
    """Say whether the points that a sentence makes have a word in each of its clauses."""
    typed = {word for each in made for word in each.words}
    return all(content_words(each) & typed for each in _NEXT_CLAUSE.split(sentence.text))
