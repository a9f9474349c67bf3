"""What completion saves, and what each part of the ranking adds.

python -m benchmarks.quality DESK --model FOLDER [--ablate]
"""

import argparse
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import engine
from benchmarks.desks import add_engine_options, read_examples
from benchmarks.typist import Trigrams, Typist
from engine.evaluation import score
from engine.records import Example
from engine.text.cleaning import reply_body

TYPED_REPLIES = 200

# Each row switches one part off, by replacing the named value or by changing weights.
WITHOUT = {
    "NewGCA's candidates": ("engine.suggesting.writer.Writer.write", lambda *_, **__: []),
    "the central candidates": ("engine.suggesting.neighbours.CENTRAL", 1),
}
REWEIGHTED = {
    "the questions' likeness": {"question": 0, "answer": 10},
    "the replies' fit": {"question": 10, "answer": 0},
    "shared rare words": {"words": 0},
    "voice and stage": {"voice": 0, "stage": 0},
    "the agent and recency": {"agent": 0, "recency": 0},
    "shared phrases": {"phrases": 0},
    "shared meaning": {"meaning": 0},
    "costs": {"blank": 0, "claim": 0, "off_topic": 0},
}


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name:34}", "  ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def scores(desk: engine.Engine, tickets: list[Example]) -> dict[str, float]:
    sets = [[item.text for item in desk.suggest(ticket.context).items] for ticket in tickets]
    return score(desk, sets, [desk.as_sent(ticket.reply, ticket.context) for ticket in tickets])


def ablate(desk: engine.Engine, history: list[Example], tickets: list[Example]) -> None:
    everything = engine.evaluate(desk, tickets)
    show("plain search", everything.search)
    show("everything", everything.scores)
    for part, (name, replacement) in WITHOUT.items():
        with patch(name, replacement):
            show(f"without {part}", scores(desk, tickets))
    for part, change in REWEIGHTED.items():
        with patch.multiple(desk, _weights=replace(desk._weights, **change), _given=()):
            desk.update_library(history)
            show(f"without {part}", scores(desk, tickets))


def type_replies(desk: engine.Engine, history: list[Example], tickets: list[Example]) -> None:
    trigrams, ours, theirs = Trigrams(reply_body(e.reply).text for e in history), Typist(), Typist()
    for ticket in tickets[:TYPED_REPLIES]:
        ours.type(reply_body(ticket.reply).text, partial(desk.complete, ticket.context))
        theirs.type(reply_body(ticket.reply).text, trigrams.complete)
    show("completion", ours.figures())
    show("completion by trigrams", theirs.figures())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    history, tickets = (read_examples(options.desk / f"{name}.jsonl") for name in ("history", "heldout"))
    desk = engine.Engine(options.model, options.cache, options.device)
    show("with no library", scores(desk, tickets))
    desk.update_library(history)
    type_replies(desk, history, tickets)
    if options.ablate:
        ablate(desk, history, tickets)


if __name__ == "__main__":
    main()
