"""Vectors and acts for texts, by way of the disk cache."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from engine.library.disk_cache import Report, Table, key_of
from engine.networks.model_folder import Encoder
from engine.text.acts import Classifier, labelled

Item = TypeVar("Item")

_FITTED: dict[str, Classifier] = {}  # they depend on no team's text, so the engines of a process share them


class Encoding:
    """An encoder with its classifiers, and the tables that spare both from reading a text twice."""

    def __init__(self, encoder: Encoder, cache: Path | None) -> None:
        self.encoder, self._cache = encoder, cache
        self._tables: dict[str, Table] = {}

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = Table(self._cache, name)
        return self._tables[name]

    def texts(self, name: str, texts: Sequence[str], report: Report | None = None) -> Tensor:
        """Encode texts with the untuned encoder [texts, D]. `name` is the table that keeps this set."""
        keys = list(map(key_of, texts))
        return self.vectors(
            f"{name}-{self.encoder.base_hash}", keys, texts, self.encoder.text_vectors, report
        )

    def vectors(
        self,
        name: str,
        keys: Sequence[int],
        items: Sequence[Item],
        encode: Callable[[Sequence[Item]], Tensor],
        report: Report | None = None,
    ) -> Tensor:
        rows = self.table(name).get(keys, items, lambda some: encode(some).half().numpy(), report)
        return torch.from_numpy(np.stack(rows)).float() if rows else torch.zeros(0, self.encoder.width)

    @property
    def team(self) -> Classifier:
        return self._classifier("team", self.encoder.base_hash)

    @property
    def customer(self) -> Classifier:
        return self._classifier("customer", self.encoder.base_hash)

    @property
    def team_by_words(self) -> Classifier:
        """A rougher classifier, for texts that are not worth the encoder's time."""
        return self._classifier("team", "words")

    @property
    def customer_by_words(self) -> Classifier:
        return self._classifier("customer", "words")

    def _classifier(self, side: str, encoder_hash: str) -> Classifier:
        name = f"classifier-{side}-{encoder_hash}"
        if name not in _FITTED:
            sentences, acts = labelled(side)
            by_words = encoder_hash == "words"
            vectors = None if by_words else self.texts(f"classifier-{side}-vectors", sentences).numpy()
            classifier = Classifier(sentences, acts, vectors)
            fitted = Table(self._cache, name, worth_saving=1).get([0], [side], lambda _: [classifier.fit()])
            classifier.adopt(fitted[0])
            _FITTED[name] = classifier
        return _FITTED[name]
