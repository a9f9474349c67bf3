"""Wording an agent's shorthand: whole replies, out of the team's sentences, that make each point once.

Each likely reply is an outline, which gets a sentence for each point that it lacks. NewGCA writes more.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import groupby
from operator import or_

from torch import Tensor

from engine.library.index import Index
from engine.library.library import TYPED, LibraryReply, Sentence, Step, typed_sentence
from engine.privacy.names import split_greeting
from engine.privacy.slots import CUSTOMER_NAME, without_name
from engine.rewriting.splicing import capitalised
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.reading import Reading
from engine.suggesting.shorthand import Point
from engine.suggesting.wordings import CHOICES, Points, Wordings
from engine.text.acts import NEEDS_CHECK, STATEMENT, SUBSTANCE, Act
from engine.text.language import content_words

Draft = list[tuple[str, Sentence]]  # each sentence after its white space

OUTLINES = 60  # more changed no measure
SPARE_KEYWORDS = 4  # of so many, one ordinary word may go unsaid, as a whole sentence for it is often wrong

_CLOSING = int(Act.CLOSING | Act.SIGNOFF)
_ONCE = int(Act.APOLOGY | Act.THANKS | Act.ASK | Act.CLOSING)


class Steering:
    def __init__(self, index: Index, ticket: Reading, neighbours: Neighbours) -> None:
        self._index, self._ticket, self._neighbours = index, ticket, neighbours
        self._points, self._wordings = ticket.points, Wordings(index, ticket, neighbours)
        self._all = (1 << len(self._points)) - 1
        self._may_spare = len(self._points) >= SPARE_KEYWORDS and self._points[0].is_keyword
        self._typed: dict[str, Points] = {}  # by the sentence's identity
        endorsed = [neighbours.endorsed] if neighbours.endorsed else []
        self._outlines = [*endorsed, *neighbours.likely[:OUTLINES]]

    def candidates(self, written: Sequence[Sequence[Step]]) -> list[LibraryReply]:
        """Gather replies that make the points: whole ones, completed outlines, and NewGCA's."""
        library, drafts = self._index.library, [(list[tuple[str, Sentence]](), n) for n in range(CHOICES)]
        for variant, reply in enumerate(self._outlines):
            outline = self._outline(reply)
            lean = [(space, s) for space, s in outline if _is_greeting(s) or self._is_asked_for(s)]
            drafts += [(outline, variant), (lean, variant)]
        paths = [self._completed(*each, spare) for spare in {False, self._may_spare} for each in drafts]
        own = [[(space, self._wordings.as_asked(s)) for space, s in path if s] for path in written]
        found = [
            *(each for each in self._neighbours.candidates if self._fits_as_it_is(each)),
            *library.composed(dict.fromkeys(paths), "library"),
            *library.composed((self._completed(each, 0, False) for each in own), "generated"),
        ]
        first = {each.text: each for each in reversed(found) if not self._repeats_itself(each)}
        return [each for each in reversed(first.values()) if not library.is_retired(each.text)]

    def intents(self) -> Tensor:
        """Give the vectors [K, D] of the intents that best make the points."""
        intents, path = self._index.intents, self._completed([], 0, False)
        return intents.centres[intents.done_by(each for _, each in path)]

    def steps(self) -> list[Step]:
        """List what NewGCA may write with: wordings of the points, and the likely replies' courtesies."""
        wordings = [each for n in range(len(self._points)) for each in self._wordings.best(1 << n, 0)]
        likely = (each for reply in self._outlines for each in reply.sentences if not each.acts & SUBSTANCE)
        courtesies = [s for s in likely if self._wordings.is_open(s) and not self._wordings.contradicts(s)]
        return [*((" ", each) for each in dict.fromkeys([*wordings, *courtesies])), ("", None)]

    def keeps_points(self, version: LibraryReply) -> bool:
        """Say whether a reply that was brought to another tone still makes the points."""
        lost = {word for each in version.sentences for word in each.words} - content_words(version.text)
        lost_acts = Act.APOLOGY * (version.tone >= 0) | Act.THANKS * ("thank" in lost)
        return not any(each.words & lost or each.acts & lost_acts for each in self._points)

    def is_rough(self, reply: LibraryReply) -> bool:
        """Say whether a reply has words as the agent typed them, or has changed or left out one."""
        is_changed = any(each.row == TYPED or self._wordings.is_paraphrase(each) for each in reply.sentences)
        return is_changed or self._made(reply.sentences) != self._all

    def _fits_as_it_is(self, reply: LibraryReply) -> bool:
        parts = list(reply.sentences)
        return self._made(parts) == self._all and [each for _, each in self._outline(reply)] == parts

    def _outline(self, reply: LibraryReply) -> Draft:
        """Take a reply whole, or only its courtesies and what was asked for if any of it is out of place."""
        wordings = self._wordings
        draft = [(space, wordings.as_asked(each)) for space, each in reply.path()]
        is_out_of_place = any(wordings.contradicts(each) for _, each in draft) or self._says_more(reply)
        if reply.needs is not None and reply.needs <= self._ticket.words and not is_out_of_place:
            return draft
        usable = [(space, s) for space, s in draft if wordings.is_open(s) and not wordings.contradicts(s)]
        return [(space, s) for space, s in usable if self._is_asked_for(s) or _is_courtesy(s)]

    def _says_more(self, reply: LibraryReply) -> bool:
        """Say whether it goes beyond the agent's clauses. The other steps of an instruction belong to it."""
        made = [each for each in reply.sentences if self._wordings.made_by(each)]
        if self._points[0].is_keyword or reply is self._neighbours.endorsed:
            return not made
        others = [each for each in reply.sentences if each not in made and not _is_courtesy(each)]
        if any(each.acts & Act.INSTRUCTION for each in made):
            return any(each.acts & NEEDS_CHECK for each in others)
        return bool(others)

    def _is_asked_for(self, sentence: Sentence) -> bool:
        return bool(self._wordings.made_by(sentence)) and self._wordings.is_meant(sentence)

    def _completed(self, outline: Draft, variant: int, may_spare: bool) -> tuple[tuple[str, Sentence], ...]:
        """Add a sentence for each point that an outline lacks. What no sentence says stays as typed."""
        draft, done = Draft(), 0
        for space, sentence in outline:
            made = self._made([sentence])
            if made & ~done or not made or sentence.acts & STATEMENT:
                draft, done = [*draft, (space, sentence)], done | made
        while self._is_unfinished(done, may_spare) and (found := self._wordings.best(self._all ^ done, done)):
            variant, choice = divmod(variant, CHOICES)
            new = found[choice % len(found)]
            draft = [(space, old) for space, old in draft if self._made([old]) or not _replaces(new, old)]
            draft.insert(self._place_for(new, draft), (" ", new))
            done |= self._made([new])
        for new in self._as_typed(self._all ^ done) if self._is_unfinished(done, may_spare) else ():
            draft.insert(self._place_for(new, draft), (" ", new))
        return tuple(_smoothed(draft))

    def _is_unfinished(self, done: Points, may_spare: bool) -> bool:
        left = [point for place, point in enumerate(self._points) if not done >> place & 1]
        return len(left) > may_spare or any(each.is_exact for each in left)

    def _as_typed(self, left: Points) -> Iterator[Sentence]:
        """Make a sentence of each clause that is left, or of each run of keywords."""
        places = [place for place in range(len(self._points)) if left >> place & 1]
        for _, run in groupby(places, lambda n: n - places.index(n) * self._points[n].is_keyword):
            together = list(run)
            sentence = typed_sentence(_sentence_of([self._points[place] for place in together]))
            self._typed[sentence.identity] = sum(1 << place for place in together)
            yield sentence

    def _place_for(self, new: Sentence, draft: Draft) -> int:
        """Keep the agent's order. Beyond that, a courtesy comes first, and a closing last."""
        own, *firsts = (made & -made for made in (self._made([s]) for _, s in [("", new), *draft]))
        start = max((place + 1 for place, first in enumerate(firsts) if 0 < first < own), default=0)
        end = next((place for place in range(start, len(draft)) if firsts[place] > own), len(draft))
        if new.acts & _CLOSING and not new.acts & SUBSTANCE:
            return end
        for place, (_, old) in enumerate(draft[start:end], start):
            if not _is_greeting(old) and (_is_courtesy(new) or old.acts & (Act.ASK | _CLOSING)):
                return place
        return end

    def _made(self, parts: Sequence[Sentence]) -> Points:
        made = (
            self._typed.get(s.identity, 0) if s.row == TYPED else self._wordings.made_by(s) for s in parts
        )
        return reduce(or_, made, 0)

    def _repeats_itself(self, reply: LibraryReply) -> bool:
        """Say whether two sentences have one intent, or make one clause's point. Steps to follow often do."""
        of, parts = (
            self._index.intents.of,
            [each for each in reply.sentences if not each.acts & Act.INSTRUCTION],
        )
        intents = [of[each.row] for each in parts if each.row in of]
        made = [self._made([each]) for each in parts if not self._points[0].is_keyword]
        return len(intents) > len(set(intents)) or sum(made) != reduce(or_, made, 0)


def _is_greeting(sentence: Sentence) -> bool:
    return not split_greeting(sentence.text)[1].strip()


def _is_courtesy(sentence: Sentence) -> bool:
    return bool(sentence.acts) and not sentence.acts & SUBSTANCE


def _replaces(new: Sentence, old: Sentence) -> bool:
    """Say whether a reply would otherwise apologise, thank, ask or close twice."""
    return bool(new.acts & old.acts & _ONCE) and not old.acts & STATEMENT


def _sentence_of(points: Sequence[Point]) -> str:
    text = " ".join(point.typed for point in points)
    first = text.split()[0]
    return (capitalised(text) if first.isalpha() and first.islower() else text) + "." * text[-1].isalnum()


def _smoothed(draft: Draft) -> Iterator[tuple[str, Sentence]]:
    """Make sentences from several replies read as one: one greeting, one name, and a stop between them."""
    greeted = [n for n, (_, each) in enumerate(draft) if each.row != TYPED and split_greeting(each.text)[0]]
    is_named = False
    for place, (space, sentence) in enumerate(draft):
        text = sentence.text
        if place and place in greeted:
            text = capitalised(split_greeting(text)[1])
        elif not place and greeted and greeted[0]:
            text = f"{split_greeting(draft[greeted[0]][1].text)[0]}. {text}"
        text = without_name(text) if is_named and sentence.row != TYPED else text
        is_named |= CUSTOMER_NAME in text
        runs_on = place + 1 < len(draft) and "\n" not in draft[place + 1][0]
        text += "." * (runs_on and text[-1:].isalnum() and "/" not in text.rpartition(" ")[2])
        if text:
            yield space or " ", sentence if text == sentence.text else sentence.reworded(text)
