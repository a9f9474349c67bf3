"""python -m benchmarks.networks.replying DESK WORK [--tweets FILE]

Compares six ways to write a reply. Weights are kept in the folder WORK, so a second run only scores.
"""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks.networks.replying.contest import (
    Contest,
    command_line,
    cut_history,
    question_for,
    write_freely,
)
from benchmarks.networks.replying.variants import DEFAULT, VARIANTS
from benchmarks.networks.reporting import print_table
from engine.networks.newgca import NewGCA
from engine.privacy.slots import fill
from engine.records import Message
from engine.suggesting.writer import Writer
from engine.text.tone import tone_of

TONES = (-1.0, -0.5, 0.0, 0.5, 1.0)


def score(contest: Contest, network: NewGCA) -> dict[str, float]:
    """Sample for each question three replies at the likely tone, and one at each of the five."""
    writer, samples, errors, seconds = Writer(replace(contest.start, network=network)), [], [], 0.0
    cases = zip(contest.apart.examples, contest.apart.pairs, contest.likely_tones.tolist(), strict=True)
    for seed, (example, pair, likely) in enumerate(cases):
        question, started = question_for(example), time.process_time()
        conditions = writer.conditions(question, pair.vector, [*TONES, *[likely] * 3])
        written = write_freely(writer.network, writer.vocabulary, conditions, seed)
        seconds += time.process_time() - started
        errors += [abs(tone_of(text) - tone) for text, tone in zip(written, TONES, strict=False)]
        samples.append(written[-3:])
    return {
        "perplexity": contest.perplexity(network),
        "typing saved": contest.typing_saved(samples),
        "tone error": fmean(errors),
        "ms to write eight": 1000 * seconds / len(samples),
    }


def answer(contest: Contest, network: NewGCA, tweet: str) -> dict[str, str]:
    writer, question = Writer(replace(contest.start, network=network)), (Message("user", tweet),)
    conditions = writer.conditions(question, contest.vectors([question])[0], TONES)
    texts = write_freely(writer.network, writer.vocabulary, conditions, limit=48)
    return {f"{tone:+g}": fill(text, {}) for tone, text in zip(TONES, texts, strict=True)}


def main() -> None:
    parser = command_line(__doc__, conversations=500, seconds=50, variants=VARIANTS)
    parser.add_argument("--tweets", type=Path, help="messages to answer at five tones, one a line")
    options = parser.parse_args()
    contest = Contest(*cut_history(options), options.work)
    contest.hold(VARIANTS, partial(score, contest), options)
    if options.tweets:
        network, _ = contest.trained(DEFAULT, VARIANTS[DEFAULT], options.seconds, 0)
        tweets = enumerate(options.tweets.read_text("utf-8").splitlines(), start=1)
        print_table({str(number): answer(contest, network, tweet) for number, tweet in tweets})


if __name__ == "__main__":
    main()
