"""python -m benchmarks.networks.replying DESK WORK [--tweets FILE]

Weights are kept in the folder WORK, so a second run only scores.
"""

import argparse
from pathlib import Path
from statistics import fmean, stdev

import torch

from benchmarks.desks import read_examples, split
from benchmarks.networks.replying.contest import TONES, Contest, write_freely
from benchmarks.networks.replying.variants import DEFAULT, VARIANTS
from benchmarks.networks.reporting import print_table
from engine.networks.newgca import NewGCA
from engine.privacy.slots import fill
from engine.records import Message

VALIDATION_CONVERSATIONS = 500
SEEDS = 3
DECIMALS = {
    "perplexity": 2,
    "typing saved": 3,
    "tone error": 3,
    "ms to write eight": 1,
    "epochs": 1,
    "seconds": 0,
}


def summary(runs: list[dict[str, float]]) -> dict[str, str]:
    """Each figure's mean and standard deviation over the seeds."""
    columns = {name: ([run[name] for run in runs], places) for name, places in DECIMALS.items()}
    return {name: f"{fmean(all_):.{n}f} +- {stdev(all_):.{n}f}" for name, (all_, n) in columns.items()}


def answer(contest: Contest, network: NewGCA, tweet: str) -> dict[str, str]:
    writer, question = contest.writer(network), (Message("user", tweet),)
    conditions = writer.conditions(question, contest.vectors([question])[0], TONES)
    texts = write_freely(writer, conditions)
    return {f"{tone:+g}": fill(text, {}) for tone, text in zip(TONES, texts, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("desk", type=Path, help="a folder with history.jsonl")
    parser.add_argument("work", type=Path)
    parser.add_argument("--seconds", type=float, default=50, help="CPU time for each training run")
    parser.add_argument("--tweets", type=Path, help="messages to answer at five tones, one a line")
    options = parser.parse_args()
    torch.manual_seed(0)
    history = read_examples(options.desk / "history.jsonl")
    contest, table = Contest(*split(history, VALIDATION_CONVERSATIONS), options.work), {}
    for name in VARIANTS:
        runs = (contest.trained(name, options.seconds, seed) for seed in range(SEEDS))
        table[name] = summary([contest.score(network) | effort for network, effort in runs])
    print_table(table)
    if options.tweets:
        network, _ = contest.trained(DEFAULT, options.seconds, 0)
        tweets = enumerate(options.tweets.read_text("utf-8").splitlines(), start=1)
        print_table({str(number): answer(contest, network, tweet) for number, tweet in tweets})


if __name__ == "__main__":
    main()
