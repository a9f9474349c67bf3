"""What completion saves, and what each part of the ranking adds.

python -m benchmarks.quality DESK --model FOLDER [--ablate]
"""

import argparse
from functools import partial
from unittest.mock import patch

from engine.retrieval.library import Entry
from engine.suggesting.candidates import Candidate, whole
from engine.text.framing import whole_reply

import engine
from benchmarks.desks import add_engine_options, read_examples
from benchmarks.typist import Trigrams, Typist
from engine.evaluation import score
from engine.records import Example, Source

TYPED_REPLIES = 200


def unshortened(text: str, source: Source, entry: Entry | None = None) -> list[Candidate]:
    reply = whole(text, source, entry)
    return [reply] if all(sentence.presentable for sentence in reply.sentences) else []


# Each row switches one part off by replacing the named value.
WITHOUT = {
    "NewGCA's candidates": ("engine.suggesting.writer.Writer.write", lambda *_, **__: []),
    "joined sentences": ("engine.suggesting.candidates.endings", lambda _: []),
    "shortened replies": ("engine.suggesting.candidates.openings", unshortened),
    "shared phrases": ("engine.suggesting.closeness.PHRASE_WEIGHT", 0.0),
    "shared meaning": ("engine.suggesting.closeness.MEANING_WEIGHT", 0.0),
    "the check on particulars": ("engine.suggesting.manners.MISPLACED", 0.0),
    "choosing as a set": ("engine.suggesting.selection.Selection._covered", lambda _, __, floor: floor),
    "each card's own merit": ("engine.suggesting.selection.OWN_MERIT", 0.0),
    "manners": ("engine.suggesting.manners.FORBIDDEN", 0.0),
}
REWEIGHTED = {
    "the questions' likeness": {"question": 0, "answer": 10},
    "the replies' fit": {"question": 10, "answer": 0},
    "voice and stage": {"voice": 0, "stage": 0},
}


def show(name: str, figures: dict[str, float]) -> None:
    print(f"{name:34}", "  ".join(f"{key} {value:.3f}" for key, value in figures.items()), flush=True)


def scores(desk: engine.Engine, tickets: list[Example]) -> dict[str, float]:
    sets = [[item.text for item in desk.suggest(ticket.context).items] for ticket in tickets]
    return score(desk, sets, [whole_reply(ticket.reply) for ticket in tickets])


def ablate(desk: engine.Engine, tickets: list[Example]) -> None:
    everything = engine.evaluate(desk, tickets)
    show("plain search", everything.search)
    show("everything", everything.scores)
    for part, (name, replacement) in WITHOUT.items():
        with patch(name, replacement):
            show(f"without {part}", scores(desk, tickets))
    for part, change in REWEIGHTED.items():
        with patch.object(desk, "_weighting", desk._weighting._replace(**change)):
            show(f"without {part}", scores(desk, tickets))


def type_replies(desk: engine.Engine, history: list[Example], tickets: list[Example]) -> None:
    trigrams, ours, theirs = Trigrams(whole_reply(e.reply) for e in history), Typist(), Typist()
    for ticket in tickets[:TYPED_REPLIES]:
        ours.type(whole_reply(ticket.reply), partial(desk.complete, ticket.context))
        theirs.type(whole_reply(ticket.reply), trigrams.complete)
    show("completion", ours.figures())
    show("completion by trigrams", theirs.figures())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--ablate", action="store_true")
    options = parser.parse_args()
    history, tickets = (read_examples(options.desk / f"{name}.jsonl") for name in ("history", "heldout"))
    desk = engine.Engine(options.model, options.cache, options.device)
    show("NewGCA alone, with no library", scores(desk, tickets))
    desk.update_library(history)
    type_replies(desk, history, tickets)
    if options.ablate:
        ablate(desk, tickets)


if __name__ == "__main__":
    main()
