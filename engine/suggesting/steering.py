"""Wording an agent's shorthand: whole replies, out of the team's sentences, that make each point once.

Each likely reply is an outline, which gets a sentence for each point that it lacks. NewGCA writes more.
"""

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import filterfalse, groupby
from operator import or_

from torch import Tensor

from engine.library.index import Index
from engine.library.library import TYPED, LibraryReply, Sentence, Step, typed_sentence
from engine.privacy.names import split_greeting
from engine.privacy.slots import CUSTOMER_NAME, without_name
from engine.rewriting.splicing import capitalised
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.own_words import as_question, as_typed
from engine.suggesting.reading import Reading
from engine.suggesting.wordings import CHOICES, Points, Wordings
from engine.text.acts import NEEDS_CHECK, STATEMENT, SUBSTANCE, Act
from engine.text.language import ENGLISH, content_words

Draft = list[tuple[str, Sentence]]  # each sentence after its white space

OUTLINES = 60  # more changed no measure
SPARE_KEYWORDS = 4  # of so many, one ordinary word may go unsaid, as a whole sentence for it is often wrong

_CLOSING = int(Act.CLOSING | Act.SIGNOFF)
_FRAMING = int(_CLOSING | Act.THANKS | Act.APOLOGY | Act.CONDOLENCE)
_ONCE = int(Act.APOLOGY | Act.THANKS | Act.ASK | Act.CLOSING)


class Steering:
    def __init__(self, index: Index, ticket: Reading, neighbours: Neighbours) -> None:
        self._index, self._ticket, self._neighbours = index, ticket, neighbours
        self._points, self._wordings = ticket.points, Wordings(index, ticket, neighbours)
        self._frames = cache(self._is_frame)
        self._in_own_words = cache(self._as_typed)
        self._all = (1 << len(self._points)) - 1
        self._may_spare = (
            sum(bool(each.words) for each in self._points) >= SPARE_KEYWORDS and self._points[0].is_keyword
        )
        self._worded = sum(1 << place for place, each in enumerate(self._points) if each.words)
        self._apologies = sum(bool(each.acts & Act.APOLOGY) for each in self._points)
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
        found = list(filterfalse(self._repeats_itself, found)) or found
        first = {each.text: each for each in reversed(found)}
        return [each for each in reversed(first.values()) if not library.is_retired(each.text)]

    def near_misses(self) -> list[LibraryReply]:
        """List whole instructions that have some of the keywords, as an agent may type those to find one."""
        if not self._points[0].is_keyword:
            return []
        exact = sum(1 << place for place, each in enumerate(self._points) if each.is_exact)
        return [
            each
            for each in self._neighbours.candidates
            if each.acts & Act.INSTRUCTION
            and (made := self._made(each.sentences)) & self._worded
            and not exact & ~made
            and not any(map(self._wordings.contradicts, each.sentences))
        ]

    def intents(self) -> Tensor:
        """Give the vectors [K, D] of the intents that best make the points."""
        intents, path = self._index.intents, self._completed([], 0, False)
        return intents.centres[intents.done_by(each for _, each in path)]

    def steps(self) -> list[Step]:
        """List what NewGCA may write with: wordings of the points, and the likely replies' courtesies."""
        wordings = [each for n in range(len(self._points)) for each in self._wordings.best(1 << n, 0)]
        parts = (each for reply in self._outlines for each in reply.sentences if not each.acts & SUBSTANCE)
        likely = filter(self._belongs, parts)
        courtesies = [s for s in likely if self._wordings.is_open(s) and not self._wordings.contradicts(s)]
        return [*((" ", each) for each in dict.fromkeys([*wordings, *courtesies])), ("", None)]

    def keeps_points(self, version: LibraryReply) -> bool:
        """Say whether a reply that was brought to another tone still makes the points."""
        lost = {word for each in version.sentences for word in each.words} - content_words(version.text)
        lost_acts = Act.APOLOGY * (version.tone >= 0) | Act.THANKS * ("thank" in lost)
        return not any(each.words & lost or each.acts & lost_acts for each in self._points)

    def is_rough(self, reply: LibraryReply) -> bool:
        """Say whether a reply has words as the agent typed them, or has changed or left out one."""
        is_changed = any(each.row == TYPED or self._wordings.is_renumbered(each) for each in reply.sentences)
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
        return [(space, s) for space, s in usable if self._belongs(s)]

    def _says_more(self, reply: LibraryReply) -> bool:
        """Say whether it goes beyond the agent's clauses. The other steps of an instruction belong to it."""
        parts = list(map(self._wordings.as_asked, reply.sentences))
        if self._points[0].is_keyword:
            doubtful = SUBSTANCE if self._falls_short(parts, self._may_spare) else NEEDS_CHECK
            return not all(self._is_asked_for(each) for each in parts if each.acts & doubtful)
        others = [each for each in parts if not self._belongs(each)]
        instructs = any(each.acts & Act.INSTRUCTION for each in parts if self._is_asked_for(each))
        return not all(instructs and each.acts & SUBSTANCE == Act.INSTRUCTION for each in others)

    def _falls_short(self, parts: Sequence[Sentence], may_spare: bool) -> bool:
        """Say whether sentences miss keywords. For the ticket's usual instructions, one is enough."""
        made = self._made(parts)
        guides = any(each.acts & Act.INSTRUCTION and self._wordings.is_expected(each.row) for each in parts)
        return self._is_unfinished(made, may_spare) and not (guides and made & self._worded)

    def _belongs(self, sentence: Sentence) -> bool:
        """Say whether it was asked for, or is a courtesy. Keywords leave room for any courtesy."""
        is_loose = self._points[0].is_keyword and _is_courtesy(sentence)
        return is_loose or self._frames(sentence) or self._is_asked_for(sentence)

    def _is_frame(self, sentence: Sentence) -> bool:
        """Say whether it greets, or is a courtesy that suits the ticket and answers nothing."""
        is_framing = bool(sentence.acts & _FRAMING) and not sentence.acts & (SUBSTANCE | Act.ACKNOWLEDGEMENT)
        return _is_greeting(sentence) or (is_framing and self._wordings.suits(sentence))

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
            draft, done = self._with(new, draft), done | self._made([new])
        if self._points[0].is_keyword and self._falls_short([s for _, s in draft], may_spare):
            # Stray keywords between the team's sentences are no reply, so the phrase stays together.
            draft = [
                (space, s) for space, s in draft if self._frames(s) and not self._made([s]) & self._worded
            ]
            done = self._made([s for _, s in draft])
            while found := self._wordings.best(self._all & ~self._worded & ~done, done | self._worded):
                draft, done = self._with(found[0], draft), done | self._made(found[:1])
        for new in self._in_own_words(self._all ^ done) if self._is_unfinished(done, may_spare) else ():
            draft = self._with(new, draft)
        return tuple(_smoothed(draft))

    def _with(self, new: Sentence, draft: Draft) -> Draft:
        draft = [(space, old) for space, old in draft if self._made([old]) or not _replaces(new, old)]
        draft.insert(self._place_for(new, draft), (" ", new))
        return draft

    def _is_unfinished(self, done: Points, may_spare: bool) -> bool:
        left = [point for place, point in enumerate(self._points) if not done >> place & 1]
        return len(left) > may_spare or any(each.is_exact for each in left)

    def _as_typed(self, left: Points) -> list[Sentence]:
        """Make a sentence of each clause that is left, or of each run of keywords."""
        places, found = [place for place in range(len(self._points)) if left >> place & 1], []
        for _, run in groupby(places, lambda n: n - places.index(n) * self._points[n].is_keyword):
            points = {place: self._points[place] for place in run}
            first, is_english = points[min(points)], self._ticket.language_or_usual == ENGLISH
            question = as_question(first, self._index.sentence_index) if is_english else ""
            found.append(sentence := typed_sentence(question or as_typed(list(points.values()))))
            sentence.acts = reduce(or_, (each.acts for each in points.values()))
            self._typed[sentence.identity] = sum(1 << place for place in points)
        return found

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
        """Say whether two sentences apologise, have one intent, or speak of one clause's point."""
        parts, of, is_keyword = reply.sentences, self._index.intents.of, self._points[0].is_keyword
        # Steps to follow often share an intent and its words.
        telling = [each for each in parts if each.acts & SUBSTANCE != Act.INSTRUCTION]
        intents = [of[each.row] for each in (telling if is_keyword else parts) if each.row in of]
        apologies = sum(bool(each.acts & Act.APOLOGY) for each in parts)
        if len(intents) > len(set(intents)) or apologies > max(1, self._apologies):
            return True
        echoes = [self._made([each]) | self._echoed(each) * (each in telling) for each in parts]
        return not is_keyword and sum(echoes) != reduce(or_, echoes, 0)

    def _echoed(self, sentence: Sentence) -> Points:
        shared = (each.words.intersection(sentence.words) for each in self._points)
        return sum(1 << place for place, words in enumerate(shared) if len(words) > 1)


def _is_greeting(sentence: Sentence) -> bool:
    return not split_greeting(sentence.text)[1].strip()


def _is_courtesy(sentence: Sentence) -> bool:
    return bool(sentence.acts) and not sentence.acts & SUBSTANCE


def _replaces(new: Sentence, old: Sentence) -> bool:
    """Say whether a reply would otherwise apologise, thank, ask or close twice."""
    return bool(new.acts & old.acts & _ONCE) and not old.acts & STATEMENT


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
        if place == 1 and "\n" not in space and draft[0][1].text.endswith(","):
            space = "\n\n"  # the salutation had a line of its own
        if text:
            yield space or " ", sentence if text == sentence.text else sentence.reworded(text)
