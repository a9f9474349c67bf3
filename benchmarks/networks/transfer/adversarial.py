"""Training a generator, first to reconstruct and then against its discriminators, and rewriting with it."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.networks import decoding
from benchmarks.networks.reporting import progress
from benchmarks.networks.runs import repeated
from benchmarks.networks.transfer.corpus import pole
from benchmarks.networks.transfer.discriminators import OneForEachStyle, RealismAndStyle
from benchmarks.networks.transfer.generators import CrossAligned, Generator, TextGAN
from benchmarks.networks.transfer.reading import Batch, Reader
from engine.networks.vocabulary import END, PAD
from engine.training.loop import Plan, fit

WARM_UP = Plan(epochs=1, rate=4e-3, seconds=math.inf)
CONTEST = Plan(epochs=1, rate=4e-4, seconds=math.inf)
BEAM = 8


class Design(NamedTuple):
    generator: type[Generator]
    adversaries: type[nn.Module]
    rho: float  # the weight of the adversarial loss
    threshold: float  # words that lean further to the source's tone are masked


# Each threshold is the highest tried at which 80% of Yelp's validation sentences change their sentiment.
DESIGNS = {
    "Cross-aligned auto-encoder": Design(CrossAligned, OneForEachStyle, rho=0.03, threshold=1.0),
    "TextGAN": Design(TextGAN, RealismAndStyle, rho=0.1, threshold=1.7),
}


def reconstruct(generator: Generator, source: Tensor, batch: Batch) -> tuple[Tensor, Tensor]:
    """The sentences' cross-entropy given their sources, and the states [B, T + 1, A], zero for padding."""
    conditions, truth = generator.conditions(source, batch.tone), batch.framed[:, 1:]
    states = generator.read(conditions, batch.framed[:, :-1])
    logits = generator.logits(conditions[:, None], states)  # [B, T + 1, V]
    loss = F.nll_loss(logits.log_softmax(2).flatten(0, 1), truth.flatten(), ignore_index=PAD)
    return loss, states * (truth != PAD)[..., None]


def warm_up(generator: Generator, reader: Reader, steps: int) -> None:
    def loss(batch: Batch) -> Tensor:
        return reconstruct(generator, reader.noised(batch), batch)[0]

    fit(generator, repeated(reader.batches, steps), loss, WARM_UP, progress("Reconstructing"))


def contend(generator: Generator, reader: Reader, steps: int, design: Design) -> None:
    adversaries = design.adversaries(generator.width)

    def loss(batch: Batch) -> Tensor:
        source = reader.noised(batch)
        words, real = reconstruct(generator, source, batch)
        real = F.pad(real, (0, 0, 0, 2))  # a transfer may be two words longer
        transferred = generator.run_free(
            generator.conditions(source, -batch.tone), batch.framed[:, 0], real.shape[1]
        )
        return words + adversaries(real, transferred, batch.tone > 0, design.rho)

    both = nn.ModuleList([generator, adversaries])
    fit(both, repeated(reader.batches, steps), loss, CONTEST, progress("Contending"))


@dataclass
class Rewriter:
    """A trained generator as a `Method`."""

    generator: Generator
    reader: Reader
    threshold: float

    def conditions(self, text: str, tone: float) -> Tensor:
        """[1, V + C]"""
        words, wanted = torch.tensor([self.reader.encode(text)]), torch.tensor([pole(tone)])
        return self.generator.conditions(self.reader.masked(words, -wanted, self.threshold), wanted)

    @torch.inference_mode()
    def __call__(self, text: str, tone: float) -> str | None:
        words = self.reader.encode(text)
        bias = self.reader.bias(words)
        [found] = decoding.beam(self.generator, self.conditions(text, tone), bias, BEAM, len(words) + 8)
        ended = [ids for ids in found if ids[-1] == END]
        return self.reader.decode(min(ended, key=lambda ids: echoes(ids, words)), text) if ended else None


def echoes(written: list[int], source: list[int]) -> int:
    """How often it repeats a word of the source, which the copy bonus tempts it to: "a bagel bagel"."""
    return sum(count for word, count in (Counter(written) - Counter(source)).items() if word in source)
