"""Delete, retrieve and generate as Li et al. (2018) give it, where counts decide which phrases carry tone."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse

from benchmarks.networks.transfer.adversarial import Rewriter
from benchmarks.networks.transfer.corpus import POLES, Text, pole
from benchmarks.networks.transfer.markers import leanings
from engine.evaluation import ngrams
from engine.networks.vocabulary import END, PAD, START
from engine.text.tokens import tokens
from engine.training.writing import padded

LONGEST_MARKER = 3
THRESHOLD = 1.7  # chosen as the networks' are
NEIGHBOURS = 20


class Run(NamedTuple):
    text: str
    is_marker: bool


class DeleteRetrieveGenerate:
    def __init__(self, texts: Sequence[Text], ranker: Rewriter, threshold: float = THRESHOLD) -> None:
        self._ranker, self._threshold = ranker, threshold
        self._leaning = leanings((_phrases(tokens(" " + text)), tone) for text, tone in texts)
        self._texts = {side: [text for text, tone in texts if tone == side] for side in POLES.values()}
        self._indexes = {side: self._index(texts) for side, texts in self._texts.items()}

    def __call__(self, text: str, tone: float) -> str | None:
        runs = self.delete(text, -pole(tone))
        gaps = [at for at, run in enumerate(runs) if run.is_marker]
        if not gaps:
            return None
        parts, markers = [run.text for run in runs], ["", *self.retrieve(runs, pole(tone))]
        for gap in gaps:
            candidates = ["".join([*parts[:gap], marker, *parts[gap + 1 :]]).strip() for marker in markers]
            parts[gap] = markers[self._likeliest(candidates, text, tone)]
        return "".join(parts).strip() or None

    def delete(self, text: str, tone: float) -> list[Run]:
        """The text as runs of content and of markers. The shortest phrases go first, to keep the most."""
        words = tokens(" " + text)
        marked = [False] * len(words)
        for size in range(1, LONGEST_MARKER + 1):
            for at, phrase in enumerate(ngrams(words, size)):
                if self._leaning.get(phrase, 0) * tone > self._threshold and not any(marked[at : at + size]):
                    marked[at : at + size] = [True] * size
        runs = groupby(zip(words, marked, strict=True), key=lambda pair: pair[1])
        return [Run("".join(word for word, _ in run), is_marker) for is_marker, run in runs]

    def retrieve(self, runs: list[Run], tone: float) -> list[str]:
        """The markers of the texts at that tone whose words are most like the content."""
        content = "".join(run.text for run in runs if not run.is_marker).strip()
        likeness = self._indexes[tone][:, self._ranker.reader.encode(content)].sum(1)
        nearest = torch.from_numpy(likeness).topk(min(NEIGHBOURS, len(likeness))).indices
        found = (run for at in nearest for run in self.delete(self._texts[tone][at], tone))
        return list(dict.fromkeys(run.text for run in found if run.is_marker))

    def _index(self, texts: list[str]) -> sparse.csc_array:
        """TF-IDF [texts, V], weighted so that the sum of a query's columns follows the cosine."""
        reader = self._ranker.reader
        cells = np.array([(row, word) for row, text in enumerate(texts) for word in set(reader.encode(text))])
        counts = sparse.csc_array((np.ones(len(cells)), cells.T), (len(texts), len(reader.vocabulary)))
        weights = counts * np.log(1 + len(texts) / (1 + counts.sum(0))) ** 2
        return (weights / np.sqrt(weights.sum(1))[:, None]).tocsc()

    @torch.inference_mode()
    def _likeliest(self, candidates: list[str], source: str, tone: float) -> int:
        """By NewGCA+LFT's mean log-probability for a word, given the source and the tone."""
        generator, reader = self._ranker.generator, self._ranker.reader
        conditions, bias = self._ranker.conditions(source, tone), reader.bias(reader.encode(source))
        framed = padded([[START, *reader.encode(text), END] for text in candidates])  # [N, T]
        logits = generator.logits(conditions, generator.read(conditions, framed[:, :-1])) + bias
        chances = logits.log_softmax(2).gather(2, framed[:, 1:, None]).squeeze(2)
        return int(chances.masked_fill(framed[:, 1:] == PAD, torch.nan).nanmean(1).argmax())


def _phrases(words: list[str]) -> Iterator[tuple[str, ...]]:
    return (phrase for size in range(1, LONGEST_MARKER + 1) for phrase in ngrams(words, size))
