"""Choosing suggestions as a set (SimSR, Towle and Zhou 2023).

An agent takes the best of the three, so a set is worth the expectation, over the replies that the team is
likely to give, of its best member's closeness. A second way to say the same thing adds nothing to that.
"""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist
from scipy import sparse

from engine.library.index import Index, code_bags
from engine.library.library import Reply
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.penalties import Penalties
from engine.text.acts import Floats

SET_SIZE = 3
TOO_ALIKE = 0.7  # the share of words in common from which two cards read as one
WORTH_A_CARD = 0.002  # a card that adds less to the set is filler
_BUCKETS = 16381  # a prime, into which pairs of words are hashed


class Selection:
    def __init__(
        self,
        index: Index,
        neighbours: Neighbours,
        penalties: Penalties,
        candidates: Sequence[Reply],
        shown: Sequence[str],
    ) -> None:
        """`shown` holds the `word_codes` of cards that the agent has passed over."""
        allowed = {(each.codes, each.tone): each for each in reversed(candidates) if penalties.allows(each)}
        self.candidates = [
            each for each in reversed(allowed.values()) if not any(_alike(each.codes, s) for s in shown)
        ]
        self._weights, self._penalties = neighbours.weights, penalties
        self._close = closeness(self.candidates, neighbours.likely, index)
        self._merits = self._close @ self._weights
        self._costs = np.array(list(map(penalties.cost, self.candidates)), np.float32)
        self._misses = index.weights.off_tone * np.array(
            list(map(penalties.miss, self.candidates)), np.float32
        )
        self._bias = index.weights.own_merit * self._merits - self._costs - self._misses

    def choose(self, among: Sequence[bool] | None = None) -> tuple[list[Reply], float]:
        """Give the best set, best first, and its expected closeness. `among` narrows the candidates."""
        bias = self._bias if among is None else np.where(among, self._bias, -np.inf)
        chosen: list[int] = []
        for _ in range(SET_SIZE):
            chosen += self._best(chosen, bias)
        for _ in range(len(chosen)):  # the first was chosen to stand alone; now it can specialise
            chosen = chosen[1:] + (self._best(chosen[1:], bias) or chosen[:1])
        chosen.sort(key=lambda row: self._costs[row] + self._misses[row] - self._merits[row])
        chosen = self._led_by_a_proven_card(chosen, bias)
        return [self.candidates[row] for row in chosen], float(self._covered(chosen) @ self._weights)

    def _led_by_a_proven_card(self, chosen: list[int], bias: NDArray) -> list[int]:
        """Keep a claim that nothing supports from being the card that two keys send."""
        is_unproven = self._penalties.is_unproven
        if chosen and all(is_unproven(self.candidates[row]) for row in chosen):
            proven = np.where(list(map(is_unproven, self.candidates)), -np.inf, bias)
            return self._best(chosen[:2], proven, is_needed=True) + chosen[:2]
        first = next((row for row in chosen if not is_unproven(self.candidates[row])), None)
        return sorted(chosen, key=lambda row: row != first)

    def _covered(self, chosen: list[int]) -> Floats:
        return self._close[chosen].max(0, initial=-0.5 * (not chosen) or -np.inf)

    def _best(self, others: list[int], bias: NDArray, is_needed: bool = False) -> list[int]:
        gains = np.maximum(self._close - self._covered(others), 0) @ self._weights
        is_worthy = (gains - self._misses > WORTH_A_CARD) | (is_needed or not others)
        scores = np.where(is_worthy, gains + bias, -np.inf)
        for row in np.argsort(-scores, kind="stable").tolist():
            if scores[row] == -np.inf:
                break
            if not any(_alike(self.candidates[row].codes, self.candidates[other].codes) for other in others):
                return [row]
        return []


def closeness(candidates: Sequence[Reply], likely: Sequence[Reply], index: Index) -> Floats:
    """Add the typing saved, the shared phrases and the shared meaning: [candidates, likely]."""
    if not candidates:
        return np.zeros((0, len(likely)), np.float32)
    ours, theirs = [each.codes for each in candidates], [each.codes for each in likely]
    own_lengths, lengths = (
        np.array([max(1, len(each)) for each in side], np.float32) for side in (ours, theirs)
    )
    saved = np.maximum(0, 1 - cdist(ours, theirs, scorer=Levenshtein.distance, dtype=np.float32) / lengths)
    phrases = 2 * (_word_pairs(ours) @ _word_pairs(theirs).T).toarray() / (own_lengths[:, None] + lengths)
    own_vectors, vectors = (np.stack([each.vector for each in side]) for side in (candidates, likely))
    # In torch, as NumPy's own threads would fight with those of the networks.
    meaning = (
        torch.from_numpy(own_vectors) @ torch.from_numpy(vectors - index.weights.blandness * index.typical).T
    )
    return saved + index.weights.phrases * phrases + index.weights.meaning * meaning.numpy()


def _word_pairs(texts: Sequence[str]) -> sparse.csr_array:
    bags = code_bags(texts)
    columns = (bags.indices.astype(np.int64) * 31 + np.roll(bags.indices, -1) * 7919) % _BUCKETS
    bags.data[bags.indptr[bags.indptr > 0] - 1] = 0  # a last word has no neighbour
    pairs = sparse.csr_array((bags.data, columns.astype(np.int32), bags.indptr), shape=(len(texts), _BUCKETS))
    pairs.sum_duplicates()
    pairs.data.clip(max=1, out=pairs.data)  # or a long reply that repeats itself would be close to all
    return pairs


def _alike(one: str, other: str) -> bool:
    return one in other or other in one or Levenshtein.normalized_similarity(one, other) >= TOO_ALIKE
