"""python -m benchmarks.networks.replying.adversuc DESK WORK

AdverSuc (Li et al. 2017): how often an evaluator that has learned to tell the team's real replies from a
method's is wrong. It is 0.5 when they cannot be told apart, and also when the evaluator is of no use, so
the same evaluator sits four tests whose right score is known.
"""

import random
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
import torch

from benchmarks.networks.replying.contest import (
    CPU,
    command_line,
    cut_history,
    products_model,
    question_for,
    write_freely,
)
from benchmarks.networks.reporting import print_table, save_side_by_side, summary
from engine.engine import Engine
from engine.networks.model_folder import Model, load_model
from engine.networks.word_vectors import WordVectors
from engine.privacy.slots import fill
from engine.records import Example
from engine.suggesting.writer import Writer
from engine.text.acts import Floats
from engine.text.tokens import words

FOLDS = 5
RIDGE = 3.0  # there are more features than replies, so the weights need a firm penalty
REAL, CARD, SEARCH, NEWGCA = "Real reply", "First card", "Search", "NewGCA alone"
METHODS = (CARD, SEARCH, NEWGCA)
RIGHT_SCORES = {
    "Real against real": 0.5,
    "NewGCA against NewGCA": 0.5,
    "Real against a random reply": 0.0,
    "Real against the team's next reply": 0.0,
}


class Shown(NamedTuple):
    """Replies as the evaluator sees them."""

    features: Floats  # [N, F]
    conversations: Floats  # [N], numbered

    def only(self, rows: Sequence[int] | Floats) -> "Shown":
        return Shown(self.features[rows], self.conversations[rows])


def adversuc(real: Shown, other: Shown, seed: int) -> float:
    """Give the share of replies that ridge regression gets wrong, when fitted on other conversations."""
    features, conversations = (np.concatenate(both) for both in zip(real, other, strict=True))
    signs = np.repeat([1.0, -1.0], [len(real.features), len(other.features)])
    folds = np.random.default_rng(seed).permutation(conversations.max() + 1)[conversations] % FOLDS
    wrong = 0
    for apart in (folds == fold for fold in range(FOLDS)):
        known = features[~apart]
        weights = np.linalg.solve(known.T @ known + RIDGE * np.eye(known.shape[1]), signs[~apart] @ known)
        wrong += ((features[apart] @ weights > 0) != (signs[apart] > 0)).sum()
    return float(wrong / len(signs))


class Reader:
    """Turns replies into features: their meaning, their words, their length, and their fit to the ticket."""

    def __init__(self, model: Model, examples: Sequence[Example]) -> None:
        self._encoder, questions = model.encoder, list(map(question_for, examples))
        self.questions = self._encoder.question_vectors(questions)
        self._topics = self._encoder.text_vectors([question[-1].content for question in questions])
        self._conversations = np.unique([each.conversation_id for each in examples], return_inverse=True)[1]

    def __call__(self, replies: Sequence[str]) -> Shown:
        """`replies` has one for each example."""
        meanings = self._encoder.text_vectors(replies)
        answers = (self._encoder.as_answers(meanings) * self.questions).sum(1)
        echoes = (meanings * self._topics).sum(1)
        lengths = torch.tensor([len(words(reply)) for reply in replies]).log1p()
        # Cosines vary little, and without a larger scale the penalty would silence them.
        measures = torch.stack([5 * answers, 5 * echoes, lengths, torch.full_like(lengths, 5)], dim=1)
        features = torch.cat([meanings, WordVectors().text_vectors(replies), measures], dim=1)
        return Shown(features.numpy(), self._conversations)


def replies_by_method(folder: Path, taught: list[Example], apart: list[Example], cache: Path) -> dict:
    """Give each method's reply to each validation ticket, all without names, handles or signatures."""
    engine, model = Engine(folder, cache, "cpu"), load_model(folder, CPU)
    engine.update_library(taught)
    writer, replies = Writer(model), {name: [] for name in (REAL, *METHODS)}
    questions = list(map(question_for, apart))
    cases = zip(apart, questions, model.encoder.question_vectors(questions), strict=True)
    for seed, (example, question, vector) in enumerate(cases):
        cards = engine.suggest(example.context)
        conditions = writer.conditions(question, vector, [cards.tone])
        (written,) = write_freely(writer.network, writer.vocabulary, conditions, seed, limit=96)
        texts = (
            example.reply,
            cards.items[0].text if cards.items else "",
            engine.search(example.context)[0],
            written,
        )
        for found, text in zip(replies.values(), texts, strict=True):
            found.append(fill(engine.as_reusable(text, example.context), {}))
    return replies


def reliability(read: Reader, replies: dict[str, list[str]], shown: dict[str, Shown], seed: int) -> dict:
    """Score the four tests of `RIGHT_SCORES`."""
    real, texts = shown[REAL], replies[REAL]
    order = random.Random(seed).sample(range(len(texts)), len(texts))
    halves = order[::2], order[1::2]
    followed = [at for at, (this, after) in enumerate(pairwise(real.conversations)) if this == after]
    tests = (
        map(real.only, halves),
        map(shown[NEWGCA].only, halves),
        (real, read([texts[at] for at in order])),
        (real.only(followed), read([*texts[1:], ""]).only(followed)),
    )
    return {name: adversuc(*sides, seed) for name, sides in zip(RIGHT_SCORES, tests, strict=True)}


def main() -> None:
    options = command_line(__doc__, conversations=500).parse_args()
    taught, apart = cut_history(options)
    folder = products_model(taught, options.work)
    replies = replies_by_method(folder, taught, apart, options.work)
    save_side_by_side(replies, options.work / "adversuc.jsonl")
    read, runs = Reader(load_model(folder, CPU), apart), []
    shown = {name: read(texts) for name, texts in replies.items()}
    for seed in range(options.seeds):
        tests = reliability(read, replies, shown, seed)
        error = fmean(abs(tests[name] - right) for name, right in RIGHT_SCORES.items())
        methods = {name: adversuc(shown[REAL], shown[name], seed) for name in METHODS}
        runs.append(methods | tests | {"Evaluator reliability error": error})
    print_table({name: {"AdverSuc": cell} for name, cell in summary(runs).items()})


if __name__ == "__main__":
    main()
