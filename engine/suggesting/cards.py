"""From a ticket to its cards: gathering candidates from every source, and choosing among them."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from itertools import filterfalse, islice
from typing import NamedTuple

from engine.library.articles import Articles, PassageMatch
from engine.library.courtesies import GREETING
from engine.library.index import Index
from engine.library.library import TYPED, Library, LibraryReply, Sentence, reusable_sentences
from engine.privacy.slots import fill
from engine.records import SimilarTicket, Suggestion, Suggestions
from engine.rewriting.phrasebook import Phrasebook
from engine.rewriting.rewriter import rewrites
from engine.suggesting import letters
from engine.suggesting.neighbours import Neighbours, endorse, find_neighbours, likeliest
from engine.suggesting.penalties import Penalties
from engine.suggesting.picks import Picks
from engine.suggesting.reading import Query, Reading, is_question
from engine.suggesting.selection import LEEWAY, SET_SIZE, Selection, most_typical
from engine.suggesting.steering import Steering
from engine.suggesting.writer import Writer
from engine.text.acts import NEEDS_CHECK, Act
from engine.text.language import ENGLISH, content_words, language_of
from engine.text.tokens import word_codes
from engine.text.tone import feeling, feelings, joint_tone, tone_of

SAMPLES = 12  # replies that NewGCA writes for a ticket
RETONED = 24  # of the candidates, brought to the tone that was asked for
ARTICLE_MARGIN = 0.1  # what a passage must gain over a macro's cosine to outrank a history that has answers
RELATED = 0.4  # of the cosine from which a passage answers; below it, an article is not worth a look
LETTER_MARGIN = 0.08  # of familiarity, for a paragraph that may not ask anything
INTENT_POOL = 100  # of the likeliest past replies, from which the likely intents are told
SIMILAR_POOL = 12  # of the likeliest past replies, among which the similar tickets are chosen


class Choice(NamedTuple):
    """What was found for one query."""

    cards: list[LibraryReply]
    is_confident: bool
    tone: float
    neighbours: Neighbours
    matches: list[PassageMatch]
    for_letter: list[LibraryReply]  # those cards that are sure enough to stand among other answers
    doubtful: list[LibraryReply]  # those that the agent should check, though they claim nothing


class Cards:
    def __init__(self, index: Index, articles: Articles, writer: Writer, picks: Picks) -> None:
        self._index, self._articles, self._writer = index, articles, writer
        self._library, self.picks = index.library, picks

    def suggest(self, ticket: Reading, tone: float | None, exclude: Sequence[str]) -> Suggestions:
        def present(reply: LibraryReply, text: str) -> Suggestion:
            row = self._index.row_of(reply.origin_id) if reply.source == "library" else None
            question = None if row is None else self._index.questions.masked(row)
            is_marked = bool(reply.acts & NEEDS_CHECK) or any(
                reply in each.doubtful for each in (whole, *parts)
            )
            return Suggestion(
                fill(text, ticket.slots), reply.source, reply.tone, reply.origin_id, question, is_marked
            )

        whole = self.answer(ticket, ticket.whole, tone, exclude, writes=not ticket.requests)
        is_several = not exclude and letters.has_several_requests(ticket, self._index)
        parts = [self.answer(ticket, request, tone, ()) for request in ticket.requests if is_several]
        answers = [each.for_letter for each in parts]
        letter = letters.compose(ticket, self._index, answers, present) if parts else None
        if not letter and not whole.is_confident:  # the mail's other paragraphs only hid its one request
            whole = next((each for each in parts if each.for_letter), whole)
        cards, matches = [present(reply, reply.text) for reply in whole.cards], whole.matches
        if letter:
            used = [request.answers[0] for request in letter.requests if request.answers]
            text, is_marked = letter.text(), any(each.needs_check for each in used)
            cards = [Suggestion(text, used[0].source, tone_of(text), needs_check=is_marked), *cards]
            matches = [*matches[:1], *(match for each in parts for match in each.matches[:1]), *matches]
        passages = {match.passage.article_id: match.passage for match in matches}
        return Suggestions(
            tuple(cards[:SET_SIZE]),
            round(whole.tone, 2),
            bool(letter) or whole.is_confident,
            ticket.assessment.concerns,
            self._similar(ticket, whole.neighbours),
            tuple(passages.values())[:SET_SIZE],
            letter,
            ticket.language,
            lacks_language=not cards and not whole.neighbours.candidates,
            intents=self._likely_intents(ticket, whole.neighbours),
        )

    def answer(
        self, ticket: Reading, query: Query, tone: float | None, exclude: Sequence[str], writes: bool = False
    ) -> Choice:
        """Choose the cards for a whole ticket or for one request. NewGCA takes part if it `writes`."""
        neighbours = find_neighbours(self._index, ticket, query, tone)
        least = RELATED * self._index.weights.answering
        matches = self._articles.search(
            query.topic, query.codes, neighbours.rows, neighbours.row_weights, least
        )
        if matches and not neighbours.endorsed and not ticket.points:
            neighbours = endorse(neighbours, self._article_card(matches[0], ticket, neighbours))
        penalties = Penalties(self._index, ticket, neighbours, tone, self.picks)
        shown = [codes for text in exclude if (codes := word_codes(_without_values(text, ticket)))]
        if ticket.points:
            return self._steered(ticket, neighbours, penalties, shown)._replace(matches=matches)
        candidates = list(neighbours.candidates)
        if writes and len(neighbours.rows):
            candidates += self._written(query, penalties.tones(SAMPLES), neighbours, seed=len(exclude))
        candidates += _retoned(candidates, ticket, penalties, self._library)
        selection = Selection(self._index, neighbours, penalties, candidates, shown)
        cards, expected = selection.choose()
        is_confident = self._is_confident(neighbours, cards, expected)
        if not is_confident and self._has_own_voice(ticket):  # the team may have an answer of its own
            as_team = replace(ticket, conversation=replace(ticket.conversation, agent=""))
            return self.answer(as_team, query, tone, exclude, writes)
        if not is_confident:
            cards = selection.choose_safely()
        is_sure = is_confident and (
            neighbours.endorsed or is_question(query.text) or neighbours.familiarity >= LETTER_MARGIN
        )
        sure = [
            each for each in cards if is_sure and not (each.acts & Act.CLAIM and penalties.is_unproven(each))
        ]
        doubtful = list(filter(selection.is_doubtful, cards))
        return Choice(cards, is_confident, penalties.tones(1)[0], neighbours, matches, sure, doubtful)

    def _steered(
        self, ticket: Reading, neighbours: Neighbours, penalties: Penalties, shown: Sequence[str]
    ) -> Choice:
        """Choose among replies that all make the agent's points."""
        steering, query = Steering(self._index, ticket, neighbours), neighbours.query
        conditions = self._writer.conditions(query.question, query.vector, penalties.tones(SAMPLES))
        written = self._writer.write_for(conditions, steering.intents(), steering.steps())
        candidates = steering.candidates(written)
        candidates += filter(steering.keeps_points, _retoned(candidates, ticket, penalties, self._library))
        if not neighbours.likely:  # the team has nothing in this language, so the shorthand is all there is
            neighbours = endorse(neighbours, next(iter(candidates), None))
        cards, _ = Selection(self._index, neighbours, penalties, candidates, shown).choose()
        if len(cards) < SET_SIZE and (near := steering.near_misses()):
            taken = [*shown, *(each.codes for each in cards)]
            cards = [*cards, *Selection(self._index, neighbours, penalties, near, taken).choose()[0]][
                :SET_SIZE
            ]
        rough = [each for each in cards if steering.is_rough(each) or penalties.presumes(each, LEEWAY)]
        return Choice(cards, bool(cards), penalties.tones(1)[0], neighbours, [], [], rough)

    def _likely_intents(self, ticket: Reading, neighbours: Neighbours) -> tuple[str, ...]:
        """Name what the reply is likely to do. Shorthand does not count, so the names stay as it is typed."""
        rows, weights = likeliest(neighbours.unsteered, INTENT_POOL)
        replies = [self._library.replies[row] for row in rows]
        barred = ticket.given | Act.SIGNOFF | Act.ACKNOWLEDGEMENT | Act.CHEER * ticket.is_grave
        return self._index.intents.likeliest(replies, weights, int(barred))

    def _written(
        self, query: Query, tones: list[float], neighbours: Neighbours, seed: int
    ) -> list[LibraryReply]:
        paths = self._writer.write(self._writer.conditions(query.question, query.vector, tones), seed)
        language = self._library.replies[neighbours.rows[0]].language
        written = self._library.composed(paths, "generated")
        return [
            each for each in written if each.language == language and not self._library.is_retired(each.text)
        ]

    def _has_own_voice(self, ticket: Reading) -> bool:
        """Say whether the agent wrote some of the library, but not all of it."""
        is_own = self._index.written_by(ticket.conversation.agent)
        return bool(ticket.conversation.agent and is_own.any() and not is_own.all())

    def _is_confident(self, neighbours: Neighbours, cards: list[LibraryReply], expected: float) -> bool:
        """Say whether the team has answered such a question, and in a way that the cards come close to."""
        if neighbours.endorsed and any(card.origin_id == neighbours.endorsed.origin_id for card in cards):
            return True
        is_the_teams = any(card.source != "courtesy" for card in cards)
        return is_the_teams and self._index.weights.is_confident(neighbours.familiarity, expected)

    def _article_card(
        self, match: PassageMatch, ticket: Reading, neighbours: Neighbours
    ) -> LibraryReply | None:
        """Make a card of an article's passage and link, if it answers and the customer can read it."""
        passage, cosine, vector = match
        language = ticket.language_or_usual
        needed = self._index.weights.answering + ARTICLE_MARGIN * (neighbours.familiarity >= 0)
        if passage.internal or cosine < needed or (language_of(passage.text) or language) != language:
            return None
        link = f"{passage.title}: {passage.url}" if passage.url else ""
        text = "\n\n".join(filter(None, (GREETING * (language == ENGLISH), passage.text, link)))
        whole = Sentence(
            text,
            "",
            sorted(content_words(text)),
            [],
            word_codes(text),
            feeling(""),
            Act.INSTRUCTION,
            frozenset(),
            row=TYPED,
        )
        reply = LibraryReply(text, [whole], "article", passage.article_id, language, frozenset())
        reply.vector = vector
        return None if self._library.is_retired(text) else reply

    def _similar(self, ticket: Reading, neighbours: Neighbours) -> tuple[SimilarTicket, ...]:
        """Choose likely past replies, each from another conversation, that cover the ways to answer."""
        examples, rows = self._index.questions.examples, dict[str, int]()
        for row in neighbours.rows[:SIMILAR_POOL].tolist():
            if examples[row].conversation_id not in (ticket.conversation.id, ""):
                rows.setdefault(examples[row].conversation_id, row)
        pool = list(rows.values())
        chosen = most_typical([self._library.replies[row] for row in pool], neighbours)
        return tuple(self._index.questions.similar_ticket(pool[place]) for place in sorted(chosen))


def phrasebook_of(replies: Sequence[LibraryReply]) -> Phrasebook:
    """Collect the courtesies of these replies' reusable sentences."""
    return Phrasebook(" ".join(reusable_sentences(reply)) for reply in replies)


def _retoned(
    candidates: Sequence[LibraryReply], ticket: Reading, penalties: Penalties, library: Library
) -> list[LibraryReply]:
    """Bring the likeliest replies to the tone that was asked for. Only their courtesies change."""
    if penalties.asked is None or ticket.is_grave:
        return []
    book, tone, versions = phrasebook_of(candidates[: 4 * RETONED]), penalties.asked, []
    for reply in islice(_off_tone(candidates, penalties), RETONED):
        for text in islice(filterfalse(library.is_retired, rewrites(reply.text, tone, book)), 1):
            versions.append(version := copy(reply))
            version.text, version.codes, version.feelings = text, word_codes(text), feelings(text)
            version.tone = joint_tone(version.feelings)
    return versions


def _off_tone(candidates: Sequence[LibraryReply], penalties: Penalties) -> Iterator[LibraryReply]:
    editable = (each for each in candidates if each.source not in ("macro", "article"))
    return (each for each in editable if penalties.miss(each) and penalties.allows(each))


def _without_values(text: str, ticket: Reading) -> str:
    for value in ticket.slots.values():
        text = text.replace(value, "")
    return text
