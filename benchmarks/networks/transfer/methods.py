"""Every method that learns from texts in two tones, trained and ready to call."""

import copy
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor

from benchmarks.networks.runs import Effort, cpu_seconds, train_or_load
from benchmarks.networks.transfer.adversarial import DESIGNS, Rewriter, contend, warm_up
from benchmarks.networks.transfer.corpus import Method, Text
from benchmarks.networks.transfer.reading import Reader
from benchmarks.networks.transfer.retrieval import DeleteRetrieveGenerate
from engine.networks.newgca import Config
from engine.training.warm_start import first_network

EMBEDDING = 128


class Steps(NamedTuple):
    warm_up: int
    adversarial: int


class Trained(NamedTuple):
    method: Method
    seconds: float  # of CPU time that its network took to train


def train_methods(texts: Sequence[Text], steps: Steps, work: Path) -> dict[str, Trained]:
    torch.manual_seed(0)
    reader, methods = Reader(texts), {}
    glove = first_network(
        Config(len(reader.vocabulary), EMBEDDING), reader.vocabulary, [t.text for t in texts], None
    )
    for name in DESIGNS:
        methods |= _both_stages(name, reader, glove.embedding.weight.detach(), steps, work)
    ranker, seconds = methods["TextGAN, warm-up only"]
    return {"Delete, retrieve, generate": Trained(DeleteRetrieveGenerate(texts, ranker), seconds), **methods}


def _both_stages(name: str, reader: Reader, vectors: Tensor, steps: Steps, work: Path) -> dict[str, Trained]:
    torch.manual_seed(0)
    design, methods, seconds = DESIGNS[name], {}, 0.0
    generator = design.generator(vectors)
    stages = {
        f"{name}, warm-up only": partial(warm_up, generator, reader, steps.warm_up),
        name: partial(contend, generator, reader, steps.adversarial, design),
    }
    for stage, train in stages.items():
        seconds += train_or_load(generator, work / f"{stage}.pt", partial(_seeded, train))["seconds"]
        methods[stage] = Trained(Rewriter(copy.deepcopy(generator), reader, design.threshold), seconds)
    return methods


def _seeded(train: partial[None]) -> Effort:
    torch.manual_seed(0)  # the same run, whether the stage before it was trained or loaded
    return {"seconds": cpu_seconds(train)}
