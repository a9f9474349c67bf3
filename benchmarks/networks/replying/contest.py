"""One desk's history, cut into training and validation, on which networks are trained and scored."""

import argparse
import copy
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from benchmarks.desks import read_examples, slotted_replies, split
from benchmarks.networks import decoding
from benchmarks.networks.reporting import print_table, progress, summary
from benchmarks.networks.runs import Effort, cpu_seconds, repeated, train_or_load
from engine.evaluation import saved
from engine.library.disk_cache import key_of
from engine.library.encoding import Encoding
from engine.networks.encoder import Question
from engine.networks.hardware import mixed_precision
from engine.networks.model_folder import Encoder, Model, open_encoder
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import END, PAD, START, UNKNOWN, Vocabulary
from engine.records import Example
from engine.text.questions import question_of, unanswered
from engine.training.loop import Plan, fit
from engine.training.train import train
from engine.training.warm_start import first_network
from engine.training.writing import Batch, Loss, Pair, make_batches, make_pairs, padded, perplexity

CPU = torch.device("cpu")
STARTER = Path(__file__).parents[3] / "assets" / "starter"
PLAN = Plan(epochs=1, rate=6e-3, seconds=math.inf, weight_decay=0.4)  # the product's rate and decay
NEIGHBOURS = 20

LossOf = Callable[[NewGCA, Vocabulary], Callable[[Batch], Tensor]]


class Replier(decoding.Decoder, Protocol):
    """NewGCA, or anything else that writes a reply from its inputs."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor: ...


class Variant(NamedTuple):
    network: Callable[[Config], NewGCA]
    loss: LossOf = Loss


class Part(NamedTuple):
    """The training or the validation examples, each with its slotted reply and its pair for the network."""

    examples: list[Example]
    replies: list[str]
    pairs: list[Pair]

    def only(self, rows: Sequence[int]) -> "Part":
        return Part(*([column[row] for row in rows] for column in self))


def command_line(
    usage: str | None, conversations: int, seconds: float = 0, variants: Collection[str] = ()
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("desk", type=Path, help="a folder with history.jsonl")
    parser.add_argument("work", type=Path, help="a folder that keeps the weights, for this desk alone")
    parser.add_argument("--validation", type=int, default=conversations, help="conversations to score on")
    parser.add_argument("--seeds", type=int, default=3, choices=range(2, 11), help="runs of each network")
    if seconds:
        parser.add_argument("--seconds", type=float, default=seconds, help="CPU time for each training run")
    if variants:
        parser.add_argument("--only", nargs="+", choices=variants, default=variants, help="networks to run")
    return parser


def cut_history(options: argparse.Namespace) -> tuple[list[Example], list[Example]]:
    return split(read_examples(options.desk / "history.jsonl"), options.validation)


def products_model(taught: list[Example], work: Path) -> Path:
    """Train a model as the product does, unless an earlier run did, and give its folder."""
    if not (work / "model").exists():
        train(taught, work / "model", STARTER, "cpu", cache=work)
    return work / "model"


class Contest:
    def __init__(
        self, taught: list[Example], apart: list[Example], work: Path, encoder: Encoder | None = None
    ) -> None:
        """Without an `encoder`, questions are read by the untuned one."""
        torch.manual_seed(0)
        self._work, self.encoding = work, Encoding(encoder or open_encoder(CPU), work)
        slotted = slotted_replies(taught)
        replies = [reply for _, reply in slotted]
        self.vocabulary = Vocabulary.fit(replies)
        network = first_network(Config(len(self.vocabulary)), self.vocabulary, replies, None)
        encoder = self.encoding.encoder
        self.start = Model(network, self.vocabulary, encoder, {"encoder": encoder.base_hash})
        self.taught, self.apart = self._part(slotted), self._part(slotted_replies(apart))

        # As the product's `auto`: the real reply's tone would give the networks with a label a hint.
        known, asked = (torch.stack([p.vector for p in part.pairs]) for part in (self.taught, self.apart))
        tones = torch.tensor([pair.tone for pair in self.taught.pairs])
        self.likely_tones = tones[(asked @ known.T).topk(NEIGHBOURS).indices].median(1).values

    def _part(self, slotted: list[tuple[Example, str]]) -> Part:
        examples, replies = [each for each, _ in slotted], [reply for _, reply in slotted]
        questions = list(map(question_for, examples))
        return Part(examples, replies, make_pairs(self.start, questions, replies, self.vectors(questions)))

    def vectors(self, questions: Sequence[Question]) -> Tensor:
        encoder, keys = self.encoding.encoder, [key_of(repr(each)) for each in questions]
        name = f"contest-{len(keys)}-{encoder.base_hash}{encoder.tuned_hash}"
        return self.encoding.vectors(name, keys, questions, encoder.question_vectors)

    def amend(self, change: Callable[[Example, Pair], Pair]) -> None:
        """Change what the networks are told of each example, in training and in validation."""
        for part in (self.taught, self.apart):
            part.pairs[:] = map(change, part.examples, part.pairs)

    def trained(self, name: str, variant: Variant, seconds: float, seed: int) -> tuple[NewGCA, Effort]:
        """Train a new network, which starts from the same GloVe vectors as every other."""
        torch.manual_seed(seed)
        network = variant.network(self.start.network.config)
        network.embedding.load_state_dict(self.start.network.embedding.state_dict())
        return network, self.teach(network, f"{name}, seed {seed}", variant.loss, seconds, self.taught.pairs)

    def teach(
        self,
        network: NewGCA,
        name: str,
        loss: LossOf,
        seconds: float,
        pairs: Sequence[Pair],
        plan: Plan = PLAN,
    ) -> Effort:
        """Take as many steps as a trial on a copy says will fit in the time."""

        def timed(learner: NewGCA, batches: list[Batch]) -> float:
            loss_of = loss(learner, self.vocabulary)
            return cpu_seconds(lambda: fit(learner, batches, loss_of, plan, progress(name)))

        def train_in_time() -> Effort:
            batches = make_batches(pairs, CPU)
            trial = repeated(batches, 5 + round(seconds * 0.7))
            step = min(timed(copy.deepcopy(network), trial) for _ in range(2)) / len(trial)
            steps = repeated(batches, math.ceil(seconds / step))
            return {"epochs": len(steps) / len(batches), "seconds": timed(network, steps)}

        return train_or_load(network, self._work / f"{name}, {seconds:g} s.pt", train_in_time)

    def hold(
        self, variants: Mapping[str, Variant], score: Callable[[NewGCA], dict], options: argparse.Namespace
    ) -> None:
        """Train and score each variant with each seed, and print the table."""
        table = {}
        for name in options.only:
            runs = (
                self.trained(name, variants[name], options.seconds, seed) for seed in range(options.seeds)
            )
            table[name] = summary([score(network) | effort for network, effort in runs])
        print_table(table)

    def perplexity(self, network: NewGCA, only: Callable[[Example], bool] = lambda _: True) -> float:
        pairs = [pair for each, pair in zip(self.apart.examples, self.apart.pairs, strict=True) if only(each)]
        return perplexity(network, make_batches(pairs, CPU))

    @torch.no_grad()
    def samples(self, network: Replier, tones: Tensor, limit: int = decoding.MAX_TOKENS) -> list[list[str]]:
        """Sample three replies to each validation question, at that question's tone."""
        pairs = self.apart.pairs
        context, vectors = padded([p.context for p in pairs]), torch.stack([p.vector for p in pairs])
        with mixed_precision(CPU):
            conditions = network.condition(context, vectors, tones)
            rounds = [write_freely(network, self.vocabulary, conditions, seed, limit) for seed in range(3)]
        return list(map(list, zip(*rounds, strict=True)))

    def typing_saved(self, samples: Sequence[Sequence[str]]) -> float:
        """Give the mean saving of the best of each validation question's samples."""
        cases = zip(samples, self.apart.replies, strict=True)
        return fmean(max(saved(text, reply) for text in texts) for texts, reply in cases)


def question_for(example: Example) -> Question:
    return question_of(example.context, "".join(unanswered(example.context)))


def write_freely(
    network: decoding.Decoder,
    vocabulary: Vocabulary,
    conditions: Tensor,
    seed: int | None = None,
    limit: int = decoding.MAX_TOKENS,
) -> list[str]:
    """Write a reply for each condition, off the product's trie. Without a seed, it is the likeliest."""
    bias = torch.zeros(len(vocabulary)).index_fill(0, torch.tensor([PAD, START, UNKNOWN]), -torch.inf)
    if seed is None:
        written = decoding.greedy(network, conditions, bias, limit)
    else:
        written = decoding.sample(network, conditions, bias, torch.Generator().manual_seed(seed), limit=limit)
    return [vocabulary.decode(index for index in ids if index != END) for ids in written]
