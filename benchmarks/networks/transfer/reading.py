"""What a generator is given: a text's words, with those that mark its tone masked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.networks.transfer.corpus import Text
from benchmarks.networks.transfer.markers import leanings
from engine.networks.encoder import by_length
from engine.networks.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from engine.text.tokens import tokens
from engine.training.writing import padded

MASK = START  # which a source never holds otherwise
BATCH_TOKENS = 1200
THRESHOLDS = (0.6, 2.6)  # each taught sentence draws its own, so that one can be chosen after training
STRAY_MASKS = 0.04
LOST_MASKS = 0.25  # the other tone may need a word where this one had none
_PARTICULAR = re.compile(r"[\d_{<]")  # numbers, slots, Yelp's _num_, and the special tokens


class Batch(NamedTuple):
    words: Tensor  # [B, T]
    framed: Tensor  # [B, T + 2], from START to END
    tone: Tensor  # [B]


class Reader:
    def __init__(self, texts: Sequence[Text]) -> None:
        self.vocabulary = Vocabulary.fit(text for text, _ in texts)
        rows = [self.encode(text) for text, _ in texts]
        leaning = leanings(zip(rows, (tone for _, tone in texts), strict=True))
        self._leaning = torch.tensor([leaning.get(index, 0.0) for index in range(len(self.vocabulary))])
        self._is_particular = torch.tensor([bool(_PARTICULAR.search(p)) for p in self.vocabulary.pieces])
        self.batches = [
            Batch(
                padded([rows[at] for at in batch]),
                padded([[START, *rows[at], END] for at in batch]),
                torch.tensor([texts[at].tone for at in batch]),
            )
            for batch in by_length([len(row) + 1 for row in rows], BATCH_TOKENS)
        ]

    def encode(self, text: str) -> list[int]:
        """Rare words are not spelled, which would garble them: `decode` puts them back."""
        return [self.vocabulary.ids.get(token, UNKNOWN) for token in tokens(" " + text)]

    def decode(self, ids: Sequence[int], source: str) -> str:
        rare = (token for token in tokens(" " + source) if token not in self.vocabulary.ids)
        pieces = self.vocabulary.pieces
        return "".join(next(rare, "") if at == UNKNOWN else pieces[at] for at in ids if at != END).strip()

    def bias(self, source: list[int]) -> Tensor:
        """For decoding [V]: a number, a slot or a rare word may be copied, but not made up."""
        banned = self._is_particular.index_fill(0, torch.tensor([END, *source]), False)
        return torch.where(banned, -torch.inf, 0.0)

    def masked(self, words: Tensor, tone: Tensor, threshold: float | Tensor) -> Tensor:
        """Ids [B, T] with one mask for each run of words that lean to `tone` [B] past the threshold."""
        words = words.masked_fill(self._leaning[words] * tone[:, None] > threshold, MASK)
        return _without(words, (words == MASK) & (F.pad(words, (1, -1)) == MASK))

    def noised(self, batch: Batch) -> Tensor:
        stray = (torch.rand(batch.words.shape) < STRAY_MASKS) & (batch.words != PAD)
        thresholds = torch.empty(len(batch.tone), 1).uniform_(*THRESHOLDS)
        source = self.masked(batch.words.masked_fill(stray, MASK), batch.tone, thresholds)
        return _without(source, (source == MASK) & (torch.rand(source.shape) < LOST_MASKS))


def _without(words: Tensor, dropped: Tensor) -> Tensor:
    """The other words, closed up and padded again."""
    return words.masked_fill(dropped, PAD).gather(1, dropped.argsort(dim=1, stable=True))
