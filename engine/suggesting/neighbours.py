"""The replies that the team is likely to give to a request, with their chances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import LCSseq
from scipy.special import expit, softmax
from torch import Tensor

from engine.library.courtesies import GENERAL_COURTESIES
from engine.library.index import Index
from engine.library.library import LibraryReply, Sentence, vectors_of
from engine.library.past_questions import voice_of
from engine.suggesting.reading import Query, Reading
from engine.suggesting.shorthand import Point
from engine.text.acts import Floats
from engine.text.language import ENGLISH, content_words
from engine.text.tokens import word_codes

NEIGHBOURS, LIKELIEST, CENTRAL = 300, 100, 100  # more changed no measure
WORD_BUDGET = 9000  # of each, so that long replies take no longer to compare than short ones
ON_TONE_SHARE = 0.12  # of the weight, for replies at the tone asked for; the rest keep to the subject
ENDORSED_SHARE = 0.5  # enough to outvote the habit that a macro or an approval corrects
CUED = 0.75  # of the cosine from which a macro answers, as a courtesy that misses does less harm
NOTE_CHARACTERS = 300  # of the latest note, which hints at the reply; a longer one is a report
AS_CLOSE = 0.1  # two questions whose cosines to the ticket differ by less are equally good evidence


@dataclass(frozen=True)
class Neighbours:
    query: Query
    scores: Floats  # the logarithm of each of the index's rows' chances, but for a constant
    unsteered: Floats  # the same without the agent's shorthand
    rows: NDArray[np.intp]  # of the index, likeliest first
    row_weights: Floats
    likely: list[LibraryReply]  # those rows' replies, with any that is written for such a ticket
    weights: Floats  # of `likely`; they sum to 1
    candidates: list[LibraryReply]
    familiarity: float  # above 0 when the team has answered such a question before
    endorsed: LibraryReply | None  # the macro, approval or article that answers it
    outdated: frozenset[Sentence]

    @cached_property
    def vectors(self) -> Tensor:
        """Those of `likely`."""
        return vectors_of(self.likely)


def find_neighbours(index: Index, ticket: Reading, query: Query, tone: float | None = None) -> Neighbours:
    replies, language = index.library.replies, ticket.language_or_usual
    scores = unsteered = np.where(index.written_in(language), _scores(index, ticket, query), -np.inf)
    if ticket.points:
        scores = _steered(index, ticket.points, scores)
    rows = _top(scores, NEIGHBOURS)
    asked = (index.asked[rows] @ query.vector).numpy()
    outdated = _outdated(replies, rows, asked)
    if outdated:
        is_current = np.array([outdated.isdisjoint(replies[row].sentences) for row in rows])
        rows, asked = rows[is_current], asked[is_current]
    rows = rows[: _within_budget([replies[row] for row in rows])]
    row_weights = _softmax(scores[rows])
    shares: defaultdict[LibraryReply, float] = defaultdict(float)
    _mix(shares, [replies[row] for row in rows.tolist()], row_weights, 1.0)
    if tone is not None:
        scores = scores - 20 * np.maximum(0, abs(index.tones.clip(-0.5) - max(tone, -0.5)) - 0.2)
        on_tone, chances = likeliest(scores, NEIGHBOURS // 4)
        _mix(shares, [replies[row] for row in on_tone], chances, ON_TONE_SHARE)
    candidates = _candidates(index, scores, shares)
    familiarity = index.familiarity(asked)
    if language == ENGLISH:  # the less the history knows, the more the shipped courtesies stand in
        courtesies, chances = _courtesies(index, ticket, query)
        _mix(shares, courtesies, chances, expit(-20 * (familiarity + 0.15)))
        candidates += courtesies
    weights = np.array(list(shares.values()), np.float32)
    found = Neighbours(
        query,
        scores,
        unsteered,
        rows,
        row_weights,
        list(shares),
        weights,
        candidates,
        familiarity,
        None,
        outdated,
    )
    return endorse(found, _endorsed(index, query, language))


def endorse(neighbours: Neighbours, reply: LibraryReply | None) -> Neighbours:
    """Let a macro, an approved reply or an article that answers the request outrank the history."""
    if reply is None:
        return neighbours
    weights = np.append(neighbours.weights * (1 - ENDORSED_SHARE), np.float32(ENDORSED_SHARE))
    likely, candidates = [*neighbours.likely, reply], [reply, *neighbours.candidates]
    return replace(
        neighbours, likely=likely, weights=weights / weights.sum(), candidates=candidates, endorsed=reply
    )


def likeliest(scores: Floats, count: int) -> tuple[NDArray[np.intp], Floats]:
    """Give the rows of the highest scores, and their chances among themselves."""
    rows = _top(scores, count)
    return rows, _softmax(scores[rows])


def _candidates(index: Index, scores: Floats, shares: dict[LibraryReply, float]) -> list[LibraryReply]:
    """Gather the reusable replies that are likeliest themselves, and those most like all the likely ones."""
    if not shares:
        return []
    replies, weights = index.library.replies, np.array(list(shares.values()), np.float32)
    reusable = _top(np.where(index.are_reusable, scores, -np.inf), 2 * LIKELIEST)
    centrality = np.where(np.isfinite(scores[index.stock]), index.centrality(list(shares), weights), -np.inf)
    found: dict[str, LibraryReply] = {}
    for rows, count in ((reusable, LIKELIEST), (index.stock[_top(centrality, CENTRAL)], CENTRAL)):
        some = list({replies[row].text: replies[row] for row in rows[::-1].tolist()}.values())[::-1][:count]
        found |= {
            each.text: each
            for each in some[: _within_budget(some, WORD_BUDGET // 2)]
            if each.text not in found
        }
    return list(found.values())


def _scores(index: Index, ticket: Reading, query: Query) -> Floats:
    weights, conversation = index.weights, ticket.conversation
    voice = voice_of(conversation) if len(query.question) > 1 else ""
    scores = (index.fits @ query.vector).numpy() - weights.recency * index.ages
    scores += weights.words * index.words.cosines(query.codes)
    scores += weights.voice * index.voices.cosines(voice) + weights.stage * (
        index.are_follow_ups == bool(voice)
    )
    scores += weights.mood * ticket.assessment.mood * index.tones
    if conversation.agent:
        scores += weights.agent * index.written_by(conversation.agent)
    if conversation.notes:
        hint = content_words(conversation.notes[-1][:NOTE_CHARACTERS])
        scores += weights.note * index.sentence_index.likelihoods(hint)
    if "bereavement" in ticket.assessment.concerns:
        scores += weights.grave * index.condole
    return scores


def _steered(index: Index, points: Sequence[Point], scores: Floats) -> Floats:
    """Favour the replies that have the words of the shorthand, and most those that have them in its order."""
    weights, replies = index.weights, index.library.replies
    hint = {word for each in points for word in content_words(each.typed) | each.words}
    context = weights.beside_keywords if points[0].is_keyword else weights.beside_clauses
    scores = context * scores + weights.shorthand * index.sentence_index.likelihoods(hint)
    rows, codes = _top(scores, 3 * NEIGHBOURS), word_codes(" ".join(each.spelled_out for each in points))
    scores[rows] += [weights.word_order * LCSseq.similarity(codes, replies[row].codes) for row in rows]
    return scores


def _mix(
    shares: defaultdict[LibraryReply, float],
    replies: Sequence[LibraryReply],
    weights: Floats,
    share: float,
) -> None:
    """Give the replies that share of the whole weight, or all of it if they are the first."""
    if not replies or (shares and share < 0.01):
        return
    share = share if shares else 1.0
    for reply in shares:
        shares[reply] *= 1 - share
    for reply, weight in zip(replies, weights.tolist(), strict=True):
        shares[reply] += share * weight


def _outdated(replies: Sequence[LibraryReply], rows: NDArray[np.intp], asked: Floats) -> frozenset[Sentence]:
    """Find the sentences that differ only in a number or a negation from one that has replaced them.

    The newest wins among those that answered as close a question, as two products may have two rules.
    """
    rivals: defaultdict[tuple[str, ...], list[tuple[float, int, Sentence]]] = defaultdict(list)
    for row, cosine in zip(rows[:60].tolist(), asked.tolist(), strict=False):
        for sentence in replies[row].sentences:
            if sentence.frame:
                rivals[sentence.frame].append((cosine, row, sentence))
    outdated: set[Sentence] = set()
    for uses in rivals.values():
        if len(uses) > 1:
            closest = max(cosine for cosine, _, _ in uses)
            newest = max((use for use in uses if use[0] >= closest - AS_CLOSE), key=lambda use: use[1])[2]
            outdated.update(sentence for _, _, sentence in uses if sentence.words != newest.words)
    return frozenset(outdated)


def _endorsed(index: Index, query: Query, language: str) -> LibraryReply | None:
    """Find the macro or approved reply that answers the request best, if any answers it."""
    asked, answered = (index.endorsed_questions @ query.topic), (index.endorsed_replies @ query.topic)
    fits = (asked.maximum(answered) * 0.7 + asked.minimum(answered) * 0.3).numpy()
    fits = fits * index.written_in(language)[index.endorsed] + 1e-6 * np.arange(len(fits))
    if fits.max(initial=0) < index.weights.answering:
        return None
    return index.library.replies[index.endorsed[fits.argmax()]]


def _courtesies(index: Index, ticket: Reading, query: Query) -> tuple[list[LibraryReply], Floats]:
    """Choose the shipped courtesies that suit a request, with their chances."""
    replies = index.library.courtesies
    cosines = np.maximum.reduceat((index.cues @ query.topic).numpy(), index.cue_starts)
    is_cued = (cosines >= CUED * index.weights.answering) | (np.arange(len(replies)) < GENERAL_COURTESIES)
    scores = 12 * cosines + 2 * ticket.assessment.mood * np.array([reply.tone for reply in replies])
    rows, chances = likeliest(np.where(is_cued & index.open_courtesies, scores, -np.inf), len(replies))
    return [replies[row] for row in rows], chances


def _within_budget(replies: Sequence[LibraryReply], budget: int = WORD_BUDGET) -> int:
    return max(20, int(np.searchsorted(np.cumsum([len(reply.codes) for reply in replies]), budget)))


def _softmax(scores: Floats) -> Floats:
    return softmax(scores) if len(scores) else scores


def _top(scores: Floats, count: int) -> NDArray[np.intp]:
    """Give the rows of the highest scores that are not barred, highest first."""
    rows = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    rows = rows[np.isfinite(scores[rows])]
    return rows[np.argsort(-scores[rows], kind="stable")]
