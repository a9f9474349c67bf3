"""The engine's speed beside the thesis's form and a local LLM: python -m benchmarks.speed DESK [--model M]"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean, median

import numpy as np
import torch

import engine
from benchmarks.desks import add_engine_options, read_examples
from benchmarks.local_llm import LocalLLM
from benchmarks.thesis_form import ThesisNewGCA, training_words_a_second
from engine.evaluation import saved
from engine.networks.hardware import pick_device
from engine.networks.newgca import GATE_WIDTH, Config, NewGCA
from engine.networks.vocabulary import Vocabulary
from engine.records import Example
from engine.text.cleaning import reply_body
from engine.text.tokens import tokens
from engine.text.tone import tone_of
from engine.training.loop import Plan, fit
from engine.training.writing import MAX_INTENTS, Loss, Pair, make_batches


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1000


def show(work: str, ours: float, rival: str, theirs: float, ratio: float, unit: str = "ms") -> None:
    print(f"{work:32}{ours:10,.1f} {unit}   {rival:34}{theirs:10,.1f} {unit}   {ratio:6.1f}x", flush=True)


def our_training_words_a_second(history: list[Example], device: torch.device) -> float:
    """One epoch with intents and the sentiment loss. A word is a token, as in the thesis, and not a piece."""
    replies = [reply_body(example.reply).text for example in history]
    vocabulary = Vocabulary.fit(replies)
    pairs = [
        Pair(
            vocabulary.gist(e.context.messages[-1].content)[:24],
            torch.randn(384),
            tone_of(reply),
            vocabulary.encode(reply),
            torch.randn(MAX_INTENTS, 384) / 20,
        )
        for e, reply in zip(history, replies, strict=True)
    ]
    network, batches = (
        NewGCA(Config(len(vocabulary), gate=GATE_WIDTH)).to(device),
        make_batches(pairs, device),
    )
    epoch = partial(fit, network, batches, Loss(network, vocabulary), Plan(1, 4e-3, 3600), lambda *_: None)
    return sum(len(tokens(reply)) for reply in replies) / milliseconds(epoch) * 1000


def time_suggestions(desk: engine.Engine, tickets: list[Example]) -> float:
    thesis, ours, theirs = ThesisNewGCA(), [], []
    for place, ticket in enumerate(tickets):  # interleaved, so that a busy moment slows both
        ours.append(milliseconds(partial(desk.suggest, ticket.context)))
        if place % 20 == 0:
            theirs.append(milliseconds(partial(thesis.write, 25)))
    slow, reply = float(np.percentile(ours, 95)), median(theirs)
    show("Three suggestions, 95th centile", slow, "one reply in the thesis's form", reply, reply / slow)
    keys = [
        milliseconds(partial(desk.complete, ticket.context, reply_body(ticket.reply).text[:typed]))
        for ticket in tickets[:40]
        for typed in range(len(reply_body(ticket.reply).text))
    ]
    key = float(np.percentile(keys, 95))
    show("One completion, 95th centile", key, "one step in the thesis's form", reply / 25, reply / 25 / key)
    return slow


def time_llm(desk: engine.Engine, tickets: list[Example], ours: float) -> None:
    torch.manual_seed(0)
    llm, times, scores = LocalLLM(), [], []
    for ticket in tickets:
        pairs = [(each.question, each.reply) for each in desk.suggest(ticket.context).similar]
        started = time.perf_counter()
        written = llm.suggest(ticket.context, pairs)
        times.append((time.perf_counter() - started) * 1000)
        scores.append(max(saved(text, reply_body(ticket.reply).text) for text in written))
    show(
        "Three suggestions, 95th centile",
        ours,
        "three replies from SmolLM2-360M",
        median(times),
        median(times) / ours,
    )
    print(f"Saved: {engine.evaluate(desk, tickets).scores['saved']:.3f} against {fmean(scores):.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--llm-tickets", type=int, default=30, help="0 spares the 700 MB download")
    options = parser.parse_args()
    folder: Path = options.desk
    history, tickets = read_examples(folder / "history.jsonl"), read_examples(folder / "heldout.jsonl")
    device = pick_device(options.device)
    ours, theirs = our_training_words_a_second(history, device), training_words_a_second(device)
    show("Training", ours, "the thesis's form", theirs, ours / theirs, "words/s")
    desk = engine.Engine(options.model, options.cache, options.device)
    desk.update_library(history)
    slow = time_suggestions(desk, tickets)
    if options.llm_tickets:
        time_llm(desk, tickets[: options.llm_tickets], slow)


if __name__ == "__main__":
    main()
