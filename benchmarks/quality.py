"""What completion saves, and what each part of the ranking adds.

python -m benchmarks.quality DESK --model FOLDER [--ablate]
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from unittest.mock import patch

import numpy as np

import engine
from benchmarks.desks import add_engine_options, read_examples
from benchmarks.typist import Trigrams, Typist
from engine.evaluation import score
from engine.records import Conversation, Example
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
    trigrams = Trigrams(reply_body(e.reply).text for e in history)

    def typed(complete: Callable[[Conversation, str], str]) -> dict[str, float]:
        typist = Typist()
        for ticket in tickets[:TYPED_REPLIES]:
            typist.type(reply_body(ticket.reply).text, partial(complete, ticket.context))
        return typist.figures()

    show("completion", typed(desk.complete))
    show("completion by trigrams", typed(lambda _, draft: trigrams.complete(draft)))
    no_chances = np.zeros(len(desk._writer.vocabulary), np.float32)
    with patch("engine.suggesting.completion.Completer._chances", lambda *_: no_chances):
        show("completion without NewGCA", typed(desk.complete))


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
