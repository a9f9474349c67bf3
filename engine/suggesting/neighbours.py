"""The replies that the team is likely to give to a request, with their chances."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from engine.library.index import Index, voice_of
from engine.library.library import Reply, Sentence
from engine.suggesting.reading import Query, Ticket
from engine.text import english
from engine.text.acts import Act, Floats
from engine.text.language import ENGLISH, NEGATION, stem
from engine.text.tokens import word_codes

NEIGHBOURS, CANDIDATES = 300, 150  # more changed no measure
WORD_BUDGET = 9000  # of each, so that long replies take no longer to compare than short ones
ON_TONE_SHARE = 0.12  # of the weight, for replies at the tone asked for; the rest keep to the subject
ENDORSED_SHARE = 0.5  # enough to outvote the habit that a macro or an approval corrects
AS_CLOSE = 0.1  # two questions whose cosines to the ticket differ by less are equally good evidence

_NUMBERS = frozenset(map(stem, english.NUMBERS))


@dataclass(frozen=True)
class Neighbours:
    rows: NDArray[np.intp]  # of the index, likeliest first
    row_weights: Floats
    likely: list[Reply]  # those rows' replies, with any that is written for such a ticket
    weights: Floats  # of `likely`; they sum to 1
    candidates: list[Reply]
    familiarity: float  # above 0 when the team has answered such a question before
    endorsed: Reply | None  # the macro, approval or article that answers it
    outdated: frozenset[Sentence]


def find_neighbours(
    index: Index, ticket: Ticket, query: Query, tone: float | None = None, article: Reply | None = None
) -> Neighbours:
    replies, language = index.library.replies, ticket.language or index.usual_language
    scores = np.where(index.written_in(language), _scores(index, ticket, query), -np.inf)
    rows = _top(scores, NEIGHBOURS)
    asked = (index.asked[rows] @ query.vector).numpy()
    outdated = _outdated(replies, rows, asked)
    if outdated:
        is_current = np.array([outdated.isdisjoint(replies[row].sentences) for row in rows])
        rows, asked = rows[is_current], asked[is_current]
    rows = rows[: _within_budget([replies[row] for row in rows])]
    row_weights = _softmax(scores[rows])
    shares: defaultdict[Reply, float] = defaultdict(float)
    _mix(shares, [replies[row] for row in rows], row_weights, 1.0)
    if tone is not None:
        scores = scores - 20 * np.maximum(0, abs(index.tones.clip(-0.5) - max(tone, -0.5)) - 0.2)
        on_tone = _top(scores, NEIGHBOURS // 4)
        _mix(shares, [replies[row] for row in on_tone], _softmax(scores[on_tone]), ON_TONE_SHARE)
    pool = [replies[row] for row in _top(np.where(index.are_reusable, scores, -np.inf), 2 * CANDIDATES)]
    pool = [*(replies[row] for row in rows[:40] if index.are_reusable[row]), *pool]
    candidates = list({reply.text: reply for reply in reversed(pool)}.values())[::-1][:CANDIDATES]
    candidates = candidates[: _within_budget(candidates)]
    familiarity = _familiarity(asked) - index.weights.familiar
    if language == ENGLISH:  # the less the history knows, the more the shipped courtesies stand in
        courtesies = index.library.courtesies
        _mix(shares, courtesies, _courtesy_weights(index, ticket, query), expit(-20 * (familiarity + 0.1)))
        candidates += courtesies
    if endorsed := _endorsed(index, query, language) or article:
        _mix(shares, [endorsed], [1.0], ENDORSED_SHARE)
        candidates.insert(0, endorsed)
    weights = np.array(list(shares.values()), np.float32)
    return Neighbours(rows, row_weights, list(shares), weights, candidates, familiarity, endorsed, outdated)


def _scores(index: Index, ticket: Ticket, query: Query) -> Floats:
    weights, conversation = index.weights, ticket.conversation
    voice = voice_of(conversation)
    scores = (index.fits @ query.vector).numpy() - weights.recency * index.ages
    scores += weights.words * index.words.cosines(word_codes(query.question[-1].content))
    scores += weights.voice * index.voices.cosines(voice) + weights.stage * (
        index.are_follow_ups == bool(voice)
    )
    scores += weights.mood * ticket.assessment.mood * index.tones
    if conversation.agent:
        scores += weights.agent * index.written_by(conversation.agent)
    if "bereavement" in ticket.assessment.concerns:
        scores += weights.grave * index.condole
    return scores


def _mix(
    shares: defaultdict[Reply, float],
    replies: Sequence[Reply],
    weights: Sequence[float] | Floats,
    share: float,
) -> None:
    """Give the replies that share of the whole weight, or all of it if they are the first."""
    if not replies or (shares and share < 0.01):
        return
    share = share if shares else 1.0
    for reply in shares:
        shares[reply] *= 1 - share
    for reply, weight in zip(replies, weights, strict=True):
        shares[reply] += share * float(weight)


def _outdated(replies: Sequence[Reply], rows: NDArray[np.intp], asked: Floats) -> frozenset[Sentence]:
    """Find the sentences that differ only in a number or a negation from one that has replaced them.

    The newest wins among those that answered as close a question, as two products may have two rules.
    """
    rivals: defaultdict[tuple[str, ...], list[tuple[float, int, Sentence]]] = defaultdict(list)
    for row, cosine in zip(rows[:60].tolist(), asked.tolist(), strict=False):
        for sentence in replies[row].sentences:
            if sentence.needs is not None and sentence.acts & _STATING:
                frame = tuple(word for word in sentence.words if not _varies(word))
                rivals[frame].append((cosine, row, sentence))
    outdated: set[Sentence] = set()
    for frame, uses in rivals.items():
        if len(frame) > 1 and len(uses) > 1:
            closest = max(cosine for cosine, _, _ in uses)
            newest = max((use for use in uses if use[0] >= closest - AS_CLOSE), key=lambda use: use[1])[2]
            outdated.update(sentence for _, _, sentence in uses if sentence.words != newest.words)
    return frozenset(outdated)


_STATING = int(Act.RULE | Act.INSTRUCTION | Act.CLAIM | Act.PROMISE)


def _varies(word: str) -> bool:
    return word == NEGATION or word in _NUMBERS or not word[0].isalpha()


def _endorsed(index: Index, query: Query, language: str) -> Reply | None:
    """Find the macro or approved reply that answers the request best, if any answers it."""
    asked, answered = (index.endorsed_questions @ query.topic), (index.endorsed_replies @ query.topic)
    fits = (asked.maximum(answered) * 0.7 + asked.minimum(answered) * 0.3).numpy()
    fits = fits * index.written_in(language)[index.endorsed] - 1e-3 * index.ages[index.endorsed]
    if fits.max(initial=0) < index.weights.answering:
        return None
    return index.library.replies[index.endorsed[fits.argmax()]]


def _courtesy_weights(index: Index, ticket: Ticket, query: Query) -> Floats:
    cosines = np.maximum.reduceat((index.cues @ query.topic).numpy(), index.cue_starts)
    tones = np.array([reply.tone for reply in index.library.courtesies])
    return _softmax(12 * cosines + 2 * ticket.assessment.mood * tones)


def _familiarity(cosines: Floats) -> float:
    """Take one very close question, or several fairly close ones: a single fair match is often chance."""
    closest = np.sort(cosines)[::-1][:5]
    return float(max(closest[0] - 0.15, closest.mean())) if len(closest) else -1.0


def _within_budget(replies: Sequence[Reply]) -> int:
    return max(20, int(np.searchsorted(np.cumsum([len(reply.codes) for reply in replies]), WORD_BUDGET)))


def _softmax(scores: Floats) -> Floats:
    return softmax(scores) if len(scores) else scores


def _top(scores: Floats, count: int) -> NDArray[np.intp]:
    """Give the rows of the highest scores that are not barred, highest first."""
    rows = np.argpartition(-scores, count)[:count] if len(scores) > count else np.arange(len(scores))
    rows = rows[np.isfinite(scores[rows])]
    return rows[np.argsort(-scores[rows], kind="stable")]
