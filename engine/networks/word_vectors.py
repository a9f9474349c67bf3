"""Vectors from words alone, which stand in until the sentence encoder is downloaded."""

import math
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.networks.encoder import HISTORY_WEIGHT, Question
from engine.text import english
from engine.text.tokens import SLOT, words

WIDTH = 1024  # at which few of a message's words collide
STEM = 5  # letters, which serves most languages with an alphabet


class WordVectors:
    """Hashes stems into a vector, weighting rare words most. It needs no fitting, so it never goes stale."""

    width = WIDTH
    base_hash = "words"
    tuned_hash = ""

    def question_vectors(self, questions: Sequence[Question]) -> Tensor:
        """Give a unit vector for each question. A vague last message weighs little, so history decides."""
        last = _bags([question[-1].content if question else "" for question in questions])
        earlier = _bags([" ".join(m.content for m in question[:-1]) for question in questions])
        return F.normalize(last + HISTORY_WEIGHT * earlier, dim=1)

    def text_vectors(self, texts: Sequence[str]) -> Tensor:
        return F.normalize(_bags(texts), dim=1)

    def as_answers(self, text_vectors: Tensor) -> Tensor:
        return text_vectors


def _bags(texts: Sequence[str]) -> Tensor:
    bags = np.zeros((len(texts), WIDTH), np.float32)
    for bag, text in zip(bags, texts, strict=True):
        for column, weight in map(_feature, sorted(set(words(SLOT.sub("", text))))):
            bag[column] += weight
    return torch.from_numpy(bags)


@lru_cache(maxsize=65536)
def _feature(word: str) -> tuple[int, float]:
    stem = word.partition("'")[0]
    code = zlib.crc32(stem.removesuffix("s")[:STEM].encode())
    weight = math.log(2 + min(english.rank(stem), 8000) / 20)
    return code % WIDTH, weight if code & WIDTH else -weight  # random signs let collisions cancel
