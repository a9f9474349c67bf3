"""Training from start to finish: the library, the sentence encoder, NewGCA, the model folder."""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch

from engine.config import MIN_EXAMPLES
from engine.library.intents import Intents
from engine.library.library import Library, reusable_sentences
from engine.library.past_questions import PastQuestions
from engine.networks.encoder import SentenceEncoder
from engine.networks.hardware import pick_device
from engine.networks.model_folder import Encoder, Model, load_model, open_encoder, save_model
from engine.networks.newgca import GATE_WIDTH, Config, NewGCA
from engine.networks.vocabulary import Vocabulary
from engine.records import Device, EngineError, Example, OnProgress
from engine.training.loop import MATCHING, READING, REREADING, WRITING, Budget, Plan
from engine.training.matching import teach_matching
from engine.training.warm_start import first_network, inherit
from engine.training.writing import MAX_INTENTS, make_pairs, teach_writing, with_intents

REPLAY = 2  # older examples for each fresh one
PAIRS_A_MINUTE = 2500  # what two cores can read twice over; a larger history gives its most recent
MIN_TO_TUNE_ENCODER = 200  # with fewer, the encoder gets worse
FINE_TUNING_PACE = 0.4  # gentle, so that a few new replies do not wash out the old


def train(
    examples: Sequence[Example],
    out: Path,
    parent: Path | None,
    device: Device = "auto",
    minutes: float = 10.0,
    seed: int = 0,
    fresh: Collection[str] | None = None,
    on_progress: OnProgress = None,
    cache: Path | None = None,
    glove: Path | None = None,
    tune_encoder: bool = True,
    multilingual: bool = False,
) -> dict[str, Any]:
    """Write a new model to `out` and return its card.

    `examples` are all the approved ones, oldest first. With `fresh`, the ids that the parent has not seen,
    it fine-tunes on those and a sample of the rest. Give the Engine's `cache` to spare it encoding them.
    Without `tune_encoder` the folder stays small enough to ship, as the starter's must.
    """
    budget, where, chance = Budget(minutes * 60, on_progress), pick_device(device), random.Random(seed)
    elder = load_model(parent, where, multilingual) if parent else None
    library = Library(elder.encoder if elder else open_encoder(where, multilingual), cache)
    library.update(examples, (), (), budget.stage(READING))
    rows = {past.example.id: row for row, past in enumerate(library.past)}
    limit = round(PAIRS_A_MINUTE * max(minutes, 1) * (1 if where.type == "cpu" else 20))
    chosen, taught = _held_out_last(
        _choose([past.example for past in library.past], fresh, chance)[-limit:], chance
    )
    order, asked = [rows[each.id] for each in chosen], PastQuestions(library)
    is_partial = len(chosen) < len(rows) and fresh is not None
    pace = FINE_TUNING_PACE if is_partial else 1.0

    torch.manual_seed(seed)
    encoder = library.encoding.encoder
    if tune_encoder and taught >= MIN_TO_TUNE_ENCODER and isinstance(encoder, SentenceEncoder):
        if not is_partial:
            encoder.untune()  # tuned twice on the same replies, it would learn them by heart
        plan = Plan(epochs=2, rate=8e-4 * pace, seconds=budget.allowance(MATCHING))
        answers = torch.from_numpy(library.reply_vectors[order[:taught]])
        teach_matching(encoder, [asked[row] for row in order[:taught]], answers, plan, budget.stage(MATCHING))
    vectors = asked.vectors(budget.stage(REREADING))

    # The network learns only what any customer may get, so that its weights hold nobody's affairs.
    texts = [" ".join(reusable_sentences(reply)) for reply in library.replies]
    model = _starting_model(elder, encoder, list(filter(None, texts)), glove, where)
    lessons, checks = (
        make_pairs(model, [asked[row] for row in some], [texts[row] for row in some], vectors[some])
        for some in ([row for row in part if texts[row]] for part in (order[:taught], order[taught:]))
    )
    intents, width = Intents(library), model.network.config.sentence_vector
    said = (library.replies[row].sentences for row in order[:taught] if texts[row])
    done = [intents.done_by(s for s in each if s.needs == frozenset())[:MAX_INTENTS] for each in said]
    lessons = with_intents(lessons, [intents.centres[some] for some in done], width)
    plan = Plan(epochs=10, rate=6e-3 * pace, seconds=budget.allowance(WRITING), weight_decay=0.4)
    perplexity = (
        teach_writing(model, lessons, checks or lessons, plan, budget.stage(WRITING)) if lessons else None
    )

    model.card |= {"parent": parent and parent.name, "seed": seed, "examples": len(chosen)}
    model.card |= {"perplexity": perplexity and round(perplexity, 2), "seconds": round(budget.spent())}
    return save_model(model, out)


def _choose(examples: list[Example], fresh: Collection[str] | None, chance: random.Random) -> list[Example]:
    if len(examples) < MIN_EXAMPLES:
        raise EngineError(
            f"Training needs {MIN_EXAMPLES} approved replies and there are {len(examples)}. Approve more."
        )
    if fresh is None:
        return examples
    fresh = set(fresh)
    new, old = [e for e in examples if e.id in fresh], [e for e in examples if e.id not in fresh]
    return chance.sample(old, min(len(old), max(REPLAY * len(new), 10 * MIN_EXAMPLES))) + new


def _starting_model(
    elder: Model | None, encoder: Encoder, replies: list[str], glove: Path | None, device: torch.device
) -> Model:
    if elder:
        vocabulary = Vocabulary.fit(replies, elder.vocabulary.pieces)
        network = NewGCA(replace(elder.network.config, vocabulary=len(vocabulary), gate=GATE_WIDTH))
        inherit(network, vocabulary, elder, replies, glove)
    else:
        vocabulary = Vocabulary.fit(replies)
        network = first_network(Config(len(vocabulary), gate=GATE_WIDTH), vocabulary, replies, glove)
    return Model(network.to(device), vocabulary, encoder, {"encoder": encoder.base_hash})


def _held_out_last(examples: list[Example], chance: random.Random) -> tuple[list[Example], int]:
    """Move some whole conversations to the end, for validation, and count the examples before them."""
    conversations = sorted({example.conversation_id for example in examples})
    apart = set(chance.sample(conversations, min(120, len(conversations) // 25 + 1, len(conversations) - 1)))
    taught = [example for example in examples if example.conversation_id not in apart]
    return taught + [example for example in examples if example.conversation_id in apart], len(taught)
