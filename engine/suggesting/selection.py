"""Choosing suggestions as a set (SimSR, Towle and Zhou 2023).

An agent takes the best of the three, so a set is worth the expectation, over the replies that the team is
likely to give, of its best member's closeness. A second way to say the same thing adds nothing to that.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse

from engine.library.index import Index
from engine.library.library import LibraryReply, vectors_of
from engine.library.word_index import code_bags
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.penalties import Penalties
from engine.text.acts import STATEMENT, SUBSTANCE, Floats

SET_SIZE = 3
TOO_ALIKE = 0.7  # the share of words in common from which two cards read as one
STEERED_ALIKE = 0.8  # the same for cards that were asked to say the same
WORTH_A_CARD = 0.002  # a card that adds less to the set is filler
SAME_MEANING = 0.85  # the cosine from which they do so too
OFF_TONE_ANSWER = 0.5  # a card that adds so much is the answer, and is shown even in the wrong tone
COURTESY = 0.05  # what a shipped courtesy must add to a set of the team's own replies
SAME_ANSWER = 0.65  # the cosine from which a likely reply bears a card out
BORNE_OUT = 0.16  # the share of the likely replies from which a statement is beyond doubt
LEEWAY = 3.0  # before a confident card is marked, as a mark on every card is read on none
STRAY = 0.12  # a card that is borne out less than this share of the best is about something else
_NOTHING = -0.5  # less than any closeness
_BUCKETS = 16381  # a prime, into which pairs of words are hashed


class Selection:
    """Prices a candidate only once its closeness alone could win it a place, as most never come near."""

    def __init__(
        self,
        index: Index,
        neighbours: Neighbours,
        penalties: Penalties,
        candidates: Sequence[LibraryReply],
        shown: Sequence[str],
    ) -> None:
        """`shown` holds the `word_codes` of cards that the agent has passed over."""
        self._candidates, self._penalties, self._shown = candidates, penalties, shown
        self._weights, self._config = neighbours.weights, index.weights
        self._close, cosines = closeness(candidates, neighbours, index)
        self._support = support = (cosines >= SAME_ANSWER) @ self._weights
        self._are_stray = support < STRAY * support[[bool(each.acts & SUBSTANCE) for each in candidates]].max(
            initial=0
        )
        self._are_stray &= not penalties.is_steered
        self._merits = self._close @ self._weights
        self._rows = {each: row for row, each in enumerate(candidates)}
        self._is_familiar = neighbours.familiarity >= 0
        self._read_as_one = _are_worded_alike if penalties.is_steered else _say_the_same
        self._price = cache(self._price_of)

    def choose(
        self, fits: Callable[[LibraryReply], bool] = lambda _: True
    ) -> tuple[list[LibraryReply], float]:
        """Give the best set of the candidates that fit, best first, and its expected closeness."""
        chosen: list[int] = []
        for _ in range(SET_SIZE):
            chosen += self._best(chosen, fits)
        for _ in range(len(chosen)):  # the first was chosen to stand alone; now it can specialise
            chosen = chosen[1:] + (self._best(chosen[1:], fits) or chosen[:1])
        chosen.sort(key=lambda row: sum(self._price(row)) - self._merits[row])
        chosen = self._led_by_a_proven_card(chosen, fits)
        return [self._candidates[row] for row in chosen], float(self._covered(chosen) @ self._weights)

    def choose_safely(self) -> list[LibraryReply]:
        """Give the best set for a ticket that is not understood."""
        penalties = self._penalties
        safest, _ = self.choose(lambda each: penalties.is_harmless(each) and not self.is_doubtful(each, 1))
        return safest or self.choose(penalties.is_harmless)[0]  # only English has courtesies to fall back on

    def is_doubtful(self, reply: LibraryReply, leeway: float = LEEWAY) -> bool:
        """Say whether a candidate takes something for granted, or states what few likely replies do."""
        is_unusual = reply.acts & STATEMENT and self._support[self._rows[reply]] * leeway < BORNE_OUT
        return bool(is_unusual) or self._penalties.presumes(reply, leeway)

    def _led_by_a_proven_card(self, chosen: list[int], fits: Callable[[LibraryReply], bool]) -> list[int]:
        """Keep a claim that nothing supports from being the card that two keys send."""
        is_unproven = self._penalties.is_unproven
        first = [row for row in chosen if not is_unproven(self._candidates[row])][:1]
        first = first or self._best(
            chosen[:2], lambda each: fits(each) and not is_unproven(each), is_needed=True
        )
        return list(dict.fromkeys([*first, *chosen]))[:SET_SIZE]

    def _covered(self, chosen: list[int]) -> Floats:
        return self._close[chosen].max(0) if chosen else np.full_like(self._weights, _NOTHING)

    def _best(
        self, others: list[int], fits: Callable[[LibraryReply], bool], is_needed: bool = False
    ) -> list[int]:
        gains = np.maximum(self._close - self._covered(others), 0) @ self._weights
        hopes, best, highest = gains + self._config.own_merit * self._merits, [], -np.inf
        least = -np.inf if is_needed or not others else WORTH_A_CARD
        for row in np.argsort(-hopes, kind="stable").tolist():
            if hopes[row] <= highest:
                break
            if gains[row] > least and fits(candidate := self._candidates[row]):
                cost, miss = self._price(row)
                filler = min(miss, OFF_TONE_ANSWER) + COURTESY * (
                    candidate.source == "courtesy" and self._is_familiar
                )
                is_better = hopes[row] - cost - miss > highest and gains[row] - filler > least
                if is_better and not any(self._read_as_one(candidate, self._candidates[n]) for n in others):
                    best, highest = [row], hopes[row] - cost - miss
        return best

    def _price_of(self, row: int) -> tuple[float, float]:
        """Give what is held against a candidate, and the cost of its missing the tone that was asked for."""
        reply, penalties = self._candidates[row], self._penalties
        is_stray = self._are_stray[row] and reply.acts & SUBSTANCE and reply.source != "courtesy"
        if is_stray or not penalties.allows(reply) or any(_alike(reply.codes, each) for each in self._shown):
            return np.inf, 0.0
        doubt = max(0.0, 1 - self._support[row] / (BORNE_OUT if reply.acts & STATEMENT else BORNE_OUT / 4))
        cost = penalties.cost(reply) + self._config.unusual * doubt * (reply.source != "courtesy")
        cost += self._config.neglect * penalties.neglect(reply) * abs(self._merits[row])
        return cost, self._config.off_tone * penalties.miss(reply)


def most_typical(replies: Sequence[LibraryReply], neighbours: Neighbours) -> list[int]:
    """Choose the places of up to three replies, so that each likely reply has one near it in meaning."""
    if len(replies) <= SET_SIZE:
        return list(range(len(replies)))
    cosines, chosen = (vectors_of(replies) @ neighbours.vectors.T).numpy(), [0]
    while len(chosen) < SET_SIZE:
        gains = np.maximum(cosines, cosines[chosen].max(0)) @ neighbours.weights
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return chosen


def closeness(
    candidates: Sequence[LibraryReply], neighbours: Neighbours, index: Index
) -> tuple[Floats, Floats]:
    """Add up typing saved, shared phrases and shared meaning [candidates, likely]. Also give the cosines."""
    likely = neighbours.likely
    if not candidates:
        return (np.zeros((0, len(likely)), np.float32),) * 2
    weights = index.weights
    ours, theirs = [each.codes for each in candidates], [each.codes for each in likely]
    own_lengths, lengths = (
        np.array([max(1, len(each)) for each in side], np.float32) for side in (ours, theirs)
    )
    saved = np.maximum(0, 1 - cdist(ours, theirs, scorer=Levenshtein.distance, dtype=np.float32) / lengths)
    phrases = 2 * (_word_pairs(ours) @ _word_pairs(theirs).T).toarray() / (own_lengths[:, None] + lengths)
    vectors = vectors_of(candidates)
    cosines = (vectors @ neighbours.vectors.T).numpy()
    meaning = cosines - weights.blandness * (vectors @ index.typical).numpy()[:, None]
    return weights.typing * saved + weights.phrases * phrases + weights.meaning * meaning, cosines


def _word_pairs(texts: Sequence[str]) -> sparse.csr_array:
    bags = code_bags(texts)
    columns = (bags.indices.astype(np.int64) * 31 + np.roll(bags.indices, -1) * 7919) % _BUCKETS
    bags.data[bags.indptr[bags.indptr > 0] - 1] = 0  # a last word has no neighbour
    pairs = sparse.csr_array((bags.data, columns.astype(np.int32), bags.indptr), shape=(len(texts), _BUCKETS))
    pairs.sum_duplicates()
    pairs.data.clip(max=1, out=pairs.data)  # or a long reply that repeats itself would be close to all
    return pairs


def _say_the_same(one: LibraryReply, other: LibraryReply) -> bool:
    ours, theirs = ({word for each in reply.sentences for word in each.words} for reply in (one, other))
    return (
        ours == theirs or float(one.vector @ other.vector) >= SAME_MEANING or _alike(one.codes, other.codes)
    )


def _are_worded_alike(one: LibraryReply, other: LibraryReply) -> bool:
    return Levenshtein.normalized_similarity(one.codes, other.codes) >= STEERED_ALIKE


def _alike(one: str, other: str) -> bool:
    return one in other or other in one or Levenshtein.normalized_similarity(one, other) >= TOO_ALIKE
