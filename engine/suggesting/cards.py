"""From a ticket to its cards: the candidates from every source, the choice, and the letter for a long mail."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import islice

from engine.library.articles import Articles, Match
from engine.library.courtesies import CLOSING, GREETING
from engine.library.index import Index
from engine.library.library import Reply, Sentence, reusable_sentences
from engine.privacy.names import split_greeting
from engine.privacy.slots import fill
from engine.records import Letter, Request, SimilarTicket, Suggestion, Suggestions
from engine.rewriting.phrasebook import Phrasebook
from engine.rewriting.rewriter import rewrites
from engine.rewriting.splicing import capitalised
from engine.suggesting.neighbours import Neighbours, find_neighbours
from engine.suggesting.penalties import Penalties, is_safe_anyway
from engine.suggesting.reading import Query, Ticket
from engine.suggesting.selection import SET_SIZE, Selection
from engine.suggesting.writer import Writer
from engine.text.acts import NEEDS_CHECK, SUBSTANCE, Act
from engine.text.language import ENGLISH, content_words, language_of
from engine.text.tokens import sentences, word_codes
from engine.text.tone import feeling, feelings, joint_tone, tone_of

SAMPLES = 16  # replies that NewGCA writes for a ticket
RETONED = 20  # of the likeliest replies, brought to the tone that was asked for
ARTICLE_MARGIN = 0.1  # a passage is long, so it lies nearer to any question than a macro does

_FRAME = int(Act.GREETING | Act.CLOSING | Act.SIGNOFF)


@dataclass(frozen=True)
class Answer:
    """What was found for one query."""

    cards: list[Reply]
    is_confident: bool
    tone: float
    neighbours: Neighbours
    matches: list[Match]


class Cards:
    def __init__(self, index: Index, articles: Articles, writer: Writer) -> None:
        self._index, self._articles, self._writer = index, articles, writer
        self._library = index.library

    def suggest(self, ticket: Ticket, tone: float | None, exclude: Sequence[str]) -> Suggestions:
        whole = self.answer(ticket, ticket.whole, tone, exclude, writes=not ticket.requests)
        cards = [self._present(reply, ticket) for reply in whole.cards]
        answers = [self.answer(ticket, request, tone, ()) for request in ticket.requests if not exclude]
        if letter := self._letter(ticket, answers):
            first = [request.answers[0] for request in letter.requests if request.answers]
            text, is_checked = letter.text(), any(each.needs_check for each in first)
            cards = [Suggestion(text, first[0].source, tone_of(text), needs_check=is_checked), *cards][
                :SET_SIZE
            ]
        matches = [each.matches[0] for each in answers if letter and each.matches] + whole.matches
        passages = {match.passage.article_id: match.passage for match in reversed(matches)}
        return Suggestions(
            tuple(cards),
            round(whole.tone, 2),
            bool(letter) or whole.is_confident,
            ticket.assessment.concerns,
            tuple(islice(self._similar(ticket, whole.neighbours), SET_SIZE)),
            tuple(passages[key] for key in dict.fromkeys(m.passage.article_id for m in matches))[:SET_SIZE],
            letter,
            ticket.language,
            lacks_language=not cards and not whole.neighbours.candidates,
        )

    def answer(
        self, ticket: Ticket, query: Query, tone: float | None, exclude: Sequence[str], writes: bool = False
    ) -> Answer:
        neighbours = find_neighbours(self._index, ticket, query, tone)
        codes = word_codes(query.question[-1].content)
        matches = self._articles.search(query.topic, codes, neighbours.rows, neighbours.row_weights)
        if not neighbours.endorsed and (article := self._article_card(matches, ticket, neighbours)):
            neighbours = find_neighbours(self._index, ticket, query, tone, article)
        penalties = Penalties(self._index, ticket, neighbours, tone)
        candidates = list(neighbours.candidates)
        if writes and len(neighbours.rows):
            conditions = self._writer.conditions(query.question, query.vector, penalties.tones(SAMPLES))
            written = self._library.composed(self._writer.write(conditions, len(exclude)), "generated")
            language = neighbours.likely[0].language
            candidates += [
                w for w in written if w.language == language and not self._library.is_retired(w.text)
            ]
        if penalties.asked is not None and not ticket.assessment.concerns:
            candidates += _retoned([each for each in candidates if penalties.allows(each)], penalties)
        shown = [word_codes(_nameless(text, ticket)) for text in exclude]
        selection = Selection(self._index, neighbours, penalties, candidates, shown)
        cards, expected = selection.choose()
        self.debug = expected, neighbours.familiarity
        is_confident = bool(cards) and self._is_confident(neighbours, cards, expected)
        if not is_confident:
            cards, _ = selection.choose([is_safe_anyway(each) for each in selection.candidates])
        return Answer(cards, is_confident, penalties.tones(1)[0], neighbours, matches)

    def _is_confident(self, neighbours: Neighbours, cards: list[Reply], expected: float) -> bool:
        if neighbours.endorsed and any(card.origin_id == neighbours.endorsed.origin_id for card in cards):
            return True
        is_the_teams = any(card.source != "courtesy" for card in cards)
        return is_the_teams and neighbours.familiarity >= 0 and expected >= self._index.weights.confident

    def _article_card(self, matches: list[Match], ticket: Ticket, neighbours: Neighbours) -> Reply | None:
        """Make a card of the best article's passage and link, if it answers and the customer can read it."""
        if not matches:
            return None
        passage, cosine, vector = matches[0]
        language = ticket.language or self._index.usual_language
        needed = self._index.weights.answering + ARTICLE_MARGIN * (neighbours.familiarity >= 0)
        if passage.internal or cosine < needed or (language_of(passage.text) or language) != language:
            return None
        link = f"{passage.title}: {passage.url}" if passage.url else ""
        text = "\n\n".join(filter(None, (GREETING * (language == ENGLISH), passage.text, link)))
        whole = Sentence(
            text, "", sorted(content_words(text)), [], word_codes(text), feeling(""), Act.INSTRUCTION
        )
        reply = Reply(text, [whole], "article", passage.article_id, language, frozenset())
        reply.vector = vector
        return None if self._library.is_retired(text) else reply

    def _letter(self, ticket: Ticket, answers: list[Answer]) -> Letter | None:
        """Answer each request in turn. None when the requests turn out to be one, or none has an answer."""
        useful = [
            [c for c in each.cards if c.acts & SUBSTANCE] if each.is_confident else [] for each in answers
        ]
        best = [cards[0] for cards in useful if cards]
        if not best or (len({card.codes for card in best}) == 1 and all(useful)):
            return None
        greetings, _, closings = zip(*map(_unframed, best), strict=True)
        greeting, closing = (GREETING, CLOSING) if best[0].language in (ENGLISH, "") else ("", "")
        requests = [
            Request(query.text, tuple(self._present(card, ticket, _unframed(card)[1]) for card in cards))
            for query, cards in zip(ticket.requests, useful, strict=True)
        ]
        greeting, closing = (
            next(filter(None, greetings), greeting),
            next(filter(None, closings[::-1]), closing),
        )
        return Letter(fill(greeting, ticket.slots), tuple(requests), fill(closing, ticket.slots))

    def _present(self, reply: Reply, ticket: Ticket, text: str = "") -> Suggestion:
        row = self._index.row_of(reply.origin_id) if reply.source == "library" else None
        question = None if row is None else self._index.masked(row).question
        filled = fill(text or reply.text, ticket.slots)
        return Suggestion(
            filled, reply.source, reply.tone, reply.origin_id, question, bool(reply.acts & NEEDS_CHECK)
        )

    def _similar(self, ticket: Ticket, neighbours: Neighbours) -> Iterator[SimilarTicket]:
        seen = {ticket.conversation.id, ""}
        for row in neighbours.rows.tolist():
            if (conversation := self._index.questions.examples[row].conversation_id) not in seen:
                seen.add(conversation)
                yield self._index.masked(row)


def phrasebook_of(replies: Sequence[Reply]) -> Phrasebook:
    """Collect the courtesies of these replies' reusable sentences."""
    return Phrasebook(" ".join(reusable_sentences(reply)) for reply in replies)


def _retoned(candidates: Sequence[Reply], penalties: Penalties) -> Iterator[Reply]:
    """Bring the likeliest replies to the tone that was asked for. Only their courtesies change."""
    book, tone = phrasebook_of(candidates), penalties.asked or 0.0
    elsewhere = [
        each for each in candidates if each.source not in ("macro", "article") and penalties.miss(each)
    ]
    for reply in [
        *elsewhere[:RETONED],
        *(each for each in elsewhere[RETONED:] if each.source == "generated"),
    ]:
        for text in islice(rewrites(reply.text, tone, book), 1):
            version = copy(reply)
            version.text, version.codes, version.feelings = text, word_codes(text), feelings(text)
            version.tone = joint_tone(version.feelings)
            yield version


def _unframed(reply: Reply) -> tuple[str, str, str]:
    """Split a reply into its greeting, its answer and its closing."""
    greeting, rest = split_greeting(reply.text)
    closings = {each.text for each in reply.sentences if each.acts & _FRAME and not each.acts & SUBSTANCE}
    parts = sentences(rest)
    end = max((n + 1 for n, part in enumerate(parts) if part.strip() not in closings), default=len(parts))
    return (
        greeting and f"{greeting},",
        capitalised("".join(parts[:end]).strip()),
        "".join(parts[end:]).strip(),
    )


def _nameless(text: str, ticket: Ticket) -> str:
    for value in ticket.slots.values():
        text = text.replace(value, "")
    return text
