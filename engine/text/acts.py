"""What a sentence does in a conversation, learned from the labelled sentences beside this module.

Sentences are shipped instead of weights, so that the classifier follows whichever encoder is in use.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from enum import IntFlag, auto
from functools import cache
from importlib.resources import files
from itertools import pairwise

import numpy as np
import regex
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from engine.text.tokens import LINK, SLOT, UNSPACED

Floats = NDArray[np.float32]

_FEATURE = regex.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+|[?!]|'\w+")
_NOT_WORDS = regex.compile(rf"{LINK}|{SLOT.pattern}")
_VECTOR_SCALE = 4.0  # a unit vector would count for less than a handful of words
_DECAY = 0.3  # the weights' L2 penalty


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
STATEMENT = int(Act.INSTRUCTION | Act.RULE | NEEDS_CHECK)
SUBSTANCE = int(Act.ASK | STATEMENT)
ASKS_FOR_DETAIL = sum(act for act in Act if str(act.name).startswith("ASK_"))
CONCERNS = {
    Act.BEREAVEMENT: "bereavement",
    Act.SELF_HARM: "self-harm",
    Act.INJURY: "injury",
    Act.LEGAL: "legal threat",
}
# Missing a claim or a condolence is worse than a needless mark. A false alarm blunts the next warning.
_THRESHOLDS = {Act.CLAIM: 0.35, Act.PROMISE: 0.35, Act.CONDOLENCE: 0.4, Act.BOILERPLATE: 0.6}


@cache
def labelled(side: str) -> tuple[tuple[str, ...], tuple[int, ...]]:
    """Read the sentences of the "team" or the "customer", and the acts of each."""
    lines = files("engine.text").joinpath("labelled", f"{side}.tsv").read_text("utf-8").splitlines()
    rows = [line.split("\t") for line in lines if not line.startswith("#")]
    acts = (sum(Act[label.upper()] for label in labels.split()) for labels, _ in rows)
    return tuple(sentence for _, sentence in rows), tuple(acts)


class Classifier:
    """A logistic regression for each act, over a sentence's words, its pairs of words and its vector."""

    def __init__(self, sentences: Sequence[str], acts: Sequence[int]) -> None:
        """It needs `fit`, or the `weights` that the same sentences gave before."""
        uses = Counter(feature for sentence in sentences for feature in _features(sentence))
        self._columns = {each: n for n, each in enumerate(sorted(f for f in uses if uses[f] > 1))}
        self._sentences, self._acts = sentences, np.array(acts)
        self.labels = [act for act in Act if (self._acts & act).any()]
        self._thresholds = np.array([_THRESHOLDS.get(act, 0.5) for act in self.labels])
        self.weights: Floats = np.zeros(0, np.float32)

    def fit(self, encode: Callable[[Sequence[str]], Floats] | None) -> Floats:
        """Find the weights [features, labels]. Without `encode`, it goes by the words alone."""
        bags = self._bags(self._sentences)
        dense = (
            _VECTOR_SCALE * encode(self._sentences) if encode else np.zeros((len(self._acts), 0), np.float32)
        )
        truth = (self._acts[:, None] & np.array(self.labels)) > 0

        def loss(flat: NDArray) -> tuple[float, NDArray]:
            weights = flat.reshape(-1, len(self.labels)).astype(np.float32)
            scores = bags @ weights[: bags.shape[1]] + dense @ weights[bags.shape[1] :]
            errors = expit(scores) - truth
            gradient = np.vstack([bags.T @ errors, dense.T @ errors]) + _DECAY * weights
            surprise = (np.logaddexp(0, scores) - scores * truth).sum(dtype=float)
            return surprise + _DECAY / 2 * (flat * flat).sum(), gradient.ravel()

        start = np.zeros((bags.shape[1] + dense.shape[1]) * len(self.labels))
        found = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 60, "maxcor": 5})
        self.weights = found.x.reshape(-1, len(self.labels)).astype(np.float32)
        return self.weights

    def chances(self, sentences: Sequence[str], vectors: Floats | None = None) -> Floats:
        """Give the chance of each of `labels` [sentences, labels], with vectors if it was fitted on them."""
        bags = self._bags(sentences)
        scores = bags @ self.weights[: bags.shape[1]]
        if vectors is not None and len(self.weights) > bags.shape[1]:
            scores += _VECTOR_SCALE * np.einsum("sd,dl->sl", vectors, self.weights[bags.shape[1] :])
        return expit(scores)

    def acts(self, sentences: Sequence[str], vectors: Floats | None = None) -> list[int]:
        return self.decide(self.chances(sentences, vectors))

    def decide(self, chances: Floats) -> list[int]:
        return ((chances > self._thresholds) @ np.array(self.labels)).tolist()

    def _bags(self, sentences: Sequence[str]) -> sparse.csr_array:
        rows = [[self._columns[f] for f in _features(each) if f in self._columns] for each in sentences]
        columns = np.array([column for row in rows for column in row], np.int32)
        starts = np.cumsum([0, *map(len, rows)])
        shape = len(rows), len(self._columns)
        return sparse.csr_array((np.ones(len(columns), np.float32), columns, starts), shape)


def _features(sentence: str) -> set[str]:
    """Every sentence has the feature "^", which serves as the bias."""
    found = ["^", *_FEATURE.findall(_NOT_WORDS.sub(" ", sentence.lower().replace("’", "'")))[:80]]
    return {*(word[:6] for word in found), *map(" ".join, pairwise(found))}
