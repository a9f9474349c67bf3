"""Rewriting a desk's own replies: python -m benchmarks.networks.transfer.support DESK WORK

Weights are kept in the folder WORK, so a second run only scores. Every rewrite is written there too.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

from benchmarks.desks import read_examples, slotted_replies, split
from benchmarks.networks.reporting import print_table, save_side_by_side
from benchmarks.networks.transfer.corpus import by_tone
from benchmarks.networks.transfer.methods import Steps, train_methods
from benchmarks.networks.transfer.product import shipped
from engine.rewriting.rewriter import keeps_facts, particulars
from engine.text.tone import tone_miss

STEPS = Steps(warm_up=1500, adversarial=200)
REPLIES, CONVERSATIONS_APART, LIBRARY = 200, 500, 2000
TONES = (-0.8, 0.8)
CHECKS: dict[str, Callable[[str, str, float], bool]] = {
    "Right kind of tone": lambda _, after, tone: tone_miss(after, tone) < 1,
    "Within 0.2": lambda _, after, tone: tone_miss(after, tone) == 0,
    "Particulars kept": lambda before, after, _: particulars(before) == particulars(after),
    "Every statement kept": lambda before, after, _: keeps_facts(before, after),
    "Right kind, particulars kept": lambda before, after, tone: (
        tone_miss(after, tone) < 1 and particulars(before) == particulars(after)
    ),
}


def scores(asked: list[tuple[str, float]], written: list[str]) -> dict[str, str]:
    cases = [(before, after, tone) for (before, tone), after in zip(asked, written, strict=True)]
    return {name: f"{fmean(check(*case) for case in cases):.1%}" for name, check in CHECKS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("desk", type=Path, help="a folder with history.jsonl")
    parser.add_argument("work", type=Path)
    paths = parser.parse_args()
    taught, apart = split(read_examples(paths.desk / "history.jsonl"), CONVERSATIONS_APART)
    trained = train_methods(by_tone(reply for _, reply in slotted_replies(taught)), STEPS, paths.work)
    methods = {"Suggest": shipped(taught[-LIBRARY:])} | {
        name: method for name, (method, _) in trained.items()
    }
    replies = random.Random(0).sample([reply for _, reply in slotted_replies(apart)], REPLIES)
    asked = [(reply, tone) for reply in replies for tone in TONES]
    written = {"Copy the input": [reply for reply, _ in asked]}
    for name, method in methods.items():
        written[name] = [method(reply, tone) or reply for reply, tone in asked]
    print_table({name: scores(asked, texts) for name, texts in written.items()})
    save_side_by_side(written, paths.work / "rewrites.jsonl")


if __name__ == "__main__":
    main()
