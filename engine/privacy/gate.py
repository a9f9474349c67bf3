"""The one rule for what the team's history may lend to another customer.

A sentence is reusable when each of its content words was volunteered to three customers, in sentences
near it in meaning. A word that falls short, but that the sentence only echoed from its customer, must be
in the new ticket. The rule reads no word list, so it holds in any language.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from engine.config import MIN_CUSTOMERS
from engine.text.language import NEGATION

NEAR = 0.55  # the cosine from which two sentences say much the same
_AFFIRMED = " "  # a word of every sentence without a negation, as leaving out "not" says something new
_FIRST_LOOK = 256  # customers, among whom most sentences with a common word find their three
_ROWS_AT_ONCE = 1024  # bounds the memory of a comparison

Needs = frozenset[str] | None  # the words that a ticket must have for a sentence; None when none will do


class Use(NamedTuple):
    """One sentence, as it was sent to one customer."""

    sentence: int
    customer: int
    echoed: frozenset[str]


class Gate:
    """Decides which sentences are reusable. It judges a word again only when its uses have changed."""

    def __init__(self) -> None:
        self._verdicts: dict[tuple[str, int], list[bool]] = {}
        self.echo_rates: dict[str, float] = {}  # how often the team uses a word only because its customer did

    def judge(
        self, texts: Sequence[str], words: Sequence[Sequence[str]], vectors: Tensor, uses: Iterable[Use]
    ) -> list[Needs]:
        """Give each sentence's needs, from its text, content words and vector [sentences, D]."""
        words = [each if NEGATION in each else [*each, _AFFIRMED] for each in words]
        volunteered, echoes = self._tally(words, uses)
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for sentence in echoes:
            for word in words[sentence]:
                holders[word].append(sentence)
        needs: list[Needs] = [frozenset() if sentence in echoes else None for sentence in range(len(words))]
        known, self._verdicts = self._verdicts, {}
        for word in sorted(holders, key=lambda word: len(volunteered[word])):  # rare words settle most
            open_rows, told = [row for row in holders[word] if needs[row] is not None], volunteered[word]
            rows, customers = told[::2], told[1::2]
            key = word, hash((*map(texts.__getitem__, open_rows + rows), *customers))
            verdicts = self._verdicts[key] = known.get(key) or _supported(vectors, open_rows, rows, customers)
            for row, is_supported in zip(open_rows, verdicts, strict=True):
                if not is_supported and (needed := needs[row]) is not None:
                    needs[row] = needed | {word.lower()} if word.lower() in echoes[row] else None
        return needs

    def _tally(
        self, words: Sequence[Sequence[str]], uses: Iterable[Use]
    ) -> tuple[defaultdict[str, list[int]], dict[int, frozenset[str]]]:
        """List each word's volunteered uses as sentence, customer, and so on, and each sentence's echoes."""
        volunteered: defaultdict[str, list[int]] = defaultdict(list)
        echo_counts: defaultdict[str, int] = defaultdict(int)
        echoes: dict[int, frozenset[str]] = {}
        for sentence, customer, echoed in uses:
            echoes[sentence] = echoes[sentence] | echoed if sentence in echoes else echoed
            for word in words[sentence]:
                if word.lower() in echoed:
                    echo_counts[word] += 1
                else:
                    volunteered[word] += sentence, customer
        self.echo_rates = {w: n / (n + 1 + len(volunteered[w]) / 2) for w, n in echo_counts.items()}
        return volunteered, echoes


def _supported(vectors: Tensor, rows: list[int], sentences: list[int], customers: list[int]) -> list[bool]:
    """Say for each row whether enough different customers got one of the sentences near it."""
    if not rows or len(set(customers)) < MIN_CUSTOMERS:
        return [False] * len(rows)
    order = np.argsort(customers, kind="stable")
    starts = np.flatnonzero(np.diff(np.array(customers)[order], prepend=-1))
    columns, judged = torch.from_numpy(np.array(sentences)[order]), torch.tensor(rows)
    counts, left = np.zeros(len(rows), int), np.arange(len(rows))
    first, size = 0, _FIRST_LOOK
    while first < len(starts) and len(left):  # a growing number of customers at a time
        end = starts[first + size] if first + size < len(starts) else len(columns)
        others = vectors[columns[starts[first] : end]].T
        for some in np.array_split(left, -(-len(left) // _ROWS_AT_ONCE)):
            near = (vectors[judged[some]] @ others >= NEAR).numpy()
            by_customer = np.logical_or.reduceat(near, starts[first : first + size] - starts[first], 1)
            counts[some] += by_customer.sum(1)
        left, first, size = left[counts[left] < MIN_CUSTOMERS], first + size, min(4 * size, 4096)
    return (counts >= MIN_CUSTOMERS).tolist()
