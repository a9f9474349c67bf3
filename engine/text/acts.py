"""What a sentence does in a conversation, learned from the labelled sentences beside this module.

Sentences are shipped instead of weights, so that the classifier follows whichever encoder is in use.
"""

from collections import Counter
from collections.abc import Sequence
from enum import IntFlag, auto
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain, pairwise

import numpy as np
import regex
import torch
from numpy.typing import NDArray
from scipy import sparse

from engine.text.tokens import LINK, SLOT, UNSPACED

Floats = NDArray[np.float32]

_FEATURE = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[?!]|'\w+")
_NOT_WORDS = regex.compile(rf"{LINK}|{SLOT.pattern}")
# The kernel's weights, as cross-validation on the labelled sentences chose them.
_MEANING, _SHARPNESS, _WORDS, _RIDGE = 3.0, 1.5, 1.4, 0.7


class Act(IntFlag):
    """Each member is a label in team.tsv or customer.tsv."""

    GREETING, SIGNOFF, CLOSING, ACKNOWLEDGEMENT = auto(), auto(), auto(), auto()
    THANKS, APOLOGY, CONDOLENCE, CHEER, RESOLVED = auto(), auto(), auto(), auto(), auto()
    ASK, ASK_ORDER, ASK_NAME, ASK_EMAIL, ASK_PHONE = auto(), auto(), auto(), auto(), auto()
    ASK_ADDRESS, ASK_ACCOUNT, ASK_PHOTO, ASK_DEVICE = auto(), auto(), auto(), auto()
    INSTRUCTION, RULE, CLAIM, PROMISE = auto(), auto(), auto(), auto()
    REQUEST, COMPLAINT, PRAISE, DETAIL, BOILERPLATE = auto(), auto(), auto(), auto(), auto()
    BEREAVEMENT, SELF_HARM, INJURY, LEGAL = auto(), auto(), auto(), auto()


# Plain integers, as they are tested many times for each suggestion.
NEEDS_CHECK = int(Act.CLAIM | Act.PROMISE)
_GENERAL = int(Act.INSTRUCTION | Act.RULE)
STATEMENT = _GENERAL | NEEDS_CHECK
SUBSTANCE = int(Act.ASK | STATEMENT)
ASKS_FOR_DETAIL = sum(act for act in Act if str(act.name).startswith("ASK_"))
CONCERNS = {
    Act.BEREAVEMENT: "bereavement",
    Act.SELF_HARM: "self-harm",
    Act.INJURY: "injury",
    Act.LEGAL: "legal threat",
}
_USUAL_THRESHOLD = 0.38
# Missing a claim is worse than a needless mark, while a false alarm blunts the next warning.
_THRESHOLDS = {Act.CLAIM: 0.33, Act.PROMISE: 0.33, Act.BOILERPLATE: 0.45} | dict.fromkeys(CONCERNS, 0.4)


@cache
def labelled(side: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Read the sentences of the "team" or the "customer", and the acts of each."""
    lines = files("engine.text").joinpath("labelled", f"{side}.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    acts = (sum(Act[label.upper()] for label in labels.split()) for labels, _ in rows)
    return tuple(sentence for _, sentence in rows), tuple(acts)


class Classifier:
    """Kernel ridge regression for each act, over a sentence's vector, words, word pairs and letter runs.

    It is fitted by one linear solve, and its scores can be read as rough chances.
    """

    def __init__(self, sentences: Sequence[str], acts: Sequence[int], vectors: Floats | None = None) -> None:
        """Prepare the labelled sentences. Without `vectors`, the classifier goes by the words alone."""
        found = list(map(_features, sentences))
        uses = Counter(chain.from_iterable(found))
        self._columns = {each: n for n, each in enumerate(sorted(f for f in uses if uses[f] > 1))}
        self._rarity = (
            np.log(len(sentences) / np.array([uses[each] for each in self._columns], np.float32)) ** 0.5
        )
        self._known, self._vectors, self._acts = self._bags(found), vectors, np.array(acts)
        self.labels = [act for act in Act if (self._acts & act).any()]
        self._thresholds = np.array([_THRESHOLDS.get(act, _USUAL_THRESHOLD) for act in self.labels])

    def fit(self) -> Floats:
        """Find how much each labelled sentence counts for each label: [sentences, labels]."""
        kernel = _WORDS * (self._known @ self._known.T).toarray() + self._by_meaning(self._vectors)
        kernel[np.diag_indices_from(kernel)] += _RIDGE
        truth = (self._acts[:, None] & np.array(self.labels) > 0).astype(np.float32)
        return torch.cholesky_solve(
            torch.from_numpy(truth), torch.linalg.cholesky(torch.from_numpy(kernel))
        ).numpy()

    def adopt(self, weights: Floats) -> None:
        """Take the weights that `fit` gave, now or at an earlier start. Nothing can be scored before this."""
        self._weights, self._word_weights = torch.from_numpy(weights), _WORDS * (self._known.T @ weights)

    def chances(self, sentences: Sequence[str], vectors: Floats | None = None) -> Floats:
        """Score each of `labels`: [sentences, labels]. Give vectors if it was fitted with them."""
        scores = self._bags(list(map(_features, sentences))) @ self._word_weights
        if vectors is not None and self._vectors is not None:
            scores += (torch.from_numpy(self._by_meaning(vectors)) @ self._weights).numpy()
        return scores.clip(0, 1)

    def acts(self, sentences: Sequence[str], vectors: Floats | None = None) -> list[int]:
        """Give each sentence's acts as the bits of one number."""
        return self.decide(self.chances(sentences, vectors))

    def decide(self, chances: Floats) -> list[int]:
        """Turn the scores [sentences, labels] into each sentence's acts."""
        holds = chances > self._thresholds
        if Act.RULE in self.labels:  # "This will sign you out" is a rule, though it sounds like a promise
            general, particular = (
                [self.labels.index(act) for act in Act(acts)] for acts in (_GENERAL, NEEDS_CHECK)
            )
            holds[:, particular] &= chances[:, particular] > chances[:, general].max(1, keepdims=True).clip(
                max=0.5
            )
            details = [self.labels.index(act) for act in Act(ASKS_FOR_DETAIL)]
            holds[:, details] &= chances[:, [self.labels.index(Act.ASK)]] > _USUAL_THRESHOLD / 2
        return (holds @ np.array(self.labels)).tolist()

    def _by_meaning(self, vectors: Floats | None) -> Floats:
        if vectors is None or self._vectors is None:
            return np.zeros(1, np.float32)
        cosines = torch.from_numpy(vectors) @ torch.from_numpy(self._vectors).T
        return cosines.sub_(1).mul_(_SHARPNESS).exp_().mul_(_MEANING).numpy()

    def _bags(self, found: Sequence[set[str]]) -> sparse.csr_array:
        """Weigh each sentence's known features by their rarity, to a length of 1."""
        rows = [[self._columns[each] for each in features & self._columns.keys()] for features in found]
        columns, lengths = np.array(list(chain.from_iterable(rows)), np.int32), list(map(len, rows))
        values, owners = self._rarity[columns], np.repeat(np.arange(len(rows)), lengths)
        values /= np.sqrt(np.bincount(owners, values**2, len(rows)))[owners] + 1e-6
        return sparse.csr_array((values, columns, np.cumsum([0, *lengths])), (len(rows), len(self._columns)))


def _features(sentence: str) -> set[str]:
    found = ["^", *_FEATURE.findall(_NOT_WORDS.sub(" ", sentence.lower().replace("’", "'")))[:80]]
    return {*found, *map(" ".join, pairwise(found)), *chain.from_iterable(map(_letter_runs, found))}


@lru_cache(maxsize=65536)
def _letter_runs(word: str) -> list[str]:
    return [f"<{word}>"[start : start + 4] + "~" for start in range(len(word) - 1)]
