"""One desk's history, cut into training and validation, on which each variant is trained and scored."""

import copy
import math
import time
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from benchmarks.desks import slotted_replies
from benchmarks.networks import decoding
from benchmarks.networks.replying.variants import VARIANTS
from benchmarks.networks.reporting import progress
from benchmarks.networks.runs import Effort, cpu_seconds, repeated, train_or_load
from engine.evaluation import saved
from engine.library.disk_cache import key_of
from engine.library.encoding import Encoding
from engine.networks.encoder import Question
from engine.networks.model_folder import Model, open_encoder
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from engine.records import Example
from engine.suggesting.writer import Writer
from engine.text.questions import question_of, unanswered
from engine.text.tone import tone_of
from engine.training.loop import Plan, fit
from engine.training.warm_start import first_network
from engine.training.writing import Batch, make_batches, make_pairs, perplexity

CPU = torch.device("cpu")
TONES = (-1.0, -0.5, 0.0, 0.5, 1.0)
PLAN = Plan(epochs=1, rate=6e-3, seconds=math.inf, weight_decay=0.4)  # the product's rate and decay
TRIAL_STEPS = 40
NEIGHBOURS = 20


class Contest:
    def __init__(self, taught: list[Example], apart: list[Example], work: Path) -> None:
        encoder = open_encoder(CPU)
        self._work, self._encoding = work, Encoding(encoder, work)
        questions, replies = _slotted(taught)
        self._questions, self._replies = _slotted(apart)
        vocabulary = Vocabulary.fit(replies)
        network = first_network(Config(len(vocabulary)), vocabulary, replies, None)
        self.start = Model(network, vocabulary, encoder, {"encoder": encoder.base_hash})

        known, self._asked = self.vectors(questions), self.vectors(self._questions)  # [N, D], [M, D]
        pairs = make_pairs(self.start, questions, replies, known)
        self.batches = make_batches(pairs, CPU)
        self._validation = make_batches(
            make_pairs(self.start, self._questions, self._replies, self._asked), CPU
        )
        # As the product's `auto`: the real reply's tone would give the networks with a label a hint.
        nearest = (self._asked @ known.T).topk(NEIGHBOURS).indices
        self._likely_tones = torch.tensor([pair.tone for pair in pairs])[nearest].median(1).values.tolist()

    def vectors(self, questions: list[Question]) -> Tensor:
        keys, encode = [key_of(repr(each)) for each in questions], self._encoding.encoder.question_vectors
        return self._encoding.vectors(f"contest-{len(keys)}", keys, questions, encode)

    def trained(self, name: str, seconds: float, seed: int) -> tuple[NewGCA, Effort]:
        torch.manual_seed(seed)
        network = VARIANTS[name].network(self.start.network.config)
        network.embedding.load_state_dict(self.start.network.embedding.state_dict())
        path = self._work / f"{name}, {seconds:g} s, seed {seed}.pt"
        return network, train_or_load(network, path, lambda: self._train(network, name, seconds))

    def _train(self, network: NewGCA, name: str, seconds: float) -> Effort:
        """Take as many steps as a trial on a copy says will fit in the time."""
        trial = repeated(self.batches, TRIAL_STEPS)
        step = min(self._fit(copy.deepcopy(network), name, trial) for _ in range(2)) / TRIAL_STEPS
        batches = repeated(self.batches, round(seconds / step))
        return {"epochs": len(batches) / len(self.batches), "seconds": self._fit(network, name, batches)}

    def _fit(self, network: NewGCA, name: str, batches: list[Batch]) -> float:
        loss = VARIANTS[name].loss(network, self.start.vocabulary)
        return cpu_seconds(lambda: fit(network, batches, loss, PLAN, progress(name)))

    def writer(self, network: NewGCA) -> Writer:
        return Writer(replace(self.start, network=network))

    def score(self, network: NewGCA) -> dict[str, float]:
        """For each question it samples three replies at the likely tone, and one at each of the five."""
        writer, savings, errors, seconds = self.writer(network), [], [], 0.0
        cases = zip(self._questions, self._asked, self._likely_tones, self._replies, strict=True)
        for seed, (question, vector, likely, reply) in enumerate(cases):
            started = time.process_time()
            written = write_freely(writer, writer.conditions(question, vector, [*TONES, *[likely] * 3]), seed)
            seconds += time.process_time() - started
            errors += [abs(tone_of(text) - tone) for text, tone in zip(written, TONES, strict=False)]
            savings.append(max(saved(text, reply) for text in written[-3:]))
        return {
            "perplexity": perplexity(network, self._validation),
            "typing saved": fmean(savings),
            "tone error": fmean(errors),
            "ms to write eight": 1000 * seconds / len(savings),
        }


def write_freely(writer: Writer, conditions: Tensor, seed: int | None = None) -> list[str]:
    """Write a reply for each condition, off the product's trie. Without a seed, it is the likeliest."""
    bias = torch.zeros(len(writer.vocabulary)).index_fill(0, torch.tensor([PAD, START, UNKNOWN]), -torch.inf)
    if seed is None:
        written = decoding.greedy(writer.network, conditions, bias, limit=48)
    else:
        written = decoding.sample(writer.network, conditions, bias, torch.Generator().manual_seed(seed))
    return [writer.vocabulary.decode(index for index in ids if index != END) for ids in written]


def _slotted(examples: list[Example]) -> tuple[list[Question], list[str]]:
    pairs = slotted_replies(examples)
    questions = [question_of(each.context, "".join(unanswered(each.context))) for each, _ in pairs]
    return list(questions), [reply for _, reply in pairs]
