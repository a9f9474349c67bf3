"""What shorthand saves: python -m benchmarks.steering DESK --model FOLDER

The last conversations of the history are the tickets, so the model must be trained without them. Each gets
three to five of its real reply's content words as the shorthand, in their order and without commas.
"""

import argparse
import random
from collections.abc import Sequence
from statistics import fmean
from unittest.mock import patch

import bm25s
import numpy as np
from numpy.typing import NDArray

import engine
from benchmarks.desks import add_engine_options, read_examples, split
from benchmarks.quality import show
from engine.evaluation import saved
from engine.library.intents import SAME_INTENT
from engine.privacy.names import split_greeting
from engine.privacy.slots import fill
from engine.records import Example
from engine.text.language import content_words, stem
from engine.text.tokens import sentences, terms

TICKETS = 300


def shorthand(reply: str, chance: random.Random) -> str:
    spelled = {
        stem(t): t for t in terms(split_greeting(reply)[1]) if stem(t) and t.replace("'", "").isalnum()
    }
    chosen = chance.sample(list(spelled), min(len(spelled), chance.randint(3, 5)))
    return " ".join(term for word, term in spelled.items() if word in chosen)


def searched(replies: Sequence[str], hints: Sequence[str]) -> list[list[str]]:
    """Give the three different past replies that BM25 finds for each hint."""
    different, index = list(dict.fromkeys(replies)), bm25s.BM25()
    index.index(
        [[word for word in map(stem, terms(each)) if word] for each in different], show_progress=False
    )
    rows, _ = index.retrieve([sorted(content_words(each)) for each in hints], k=3, show_progress=False)
    return [[different[row] for row in found] for found in rows]


def cases(desk: engine.Engine, tickets: Sequence[Example]) -> list[tuple[Example, str, str]]:
    """Give each ticket with its reply and its shorthand, unless the reply has too few words for one."""
    chance, replies = random.Random(0), [fill(desk.as_reusable(t.reply, t.context), {}) for t in tickets]
    found = [(t, reply, shorthand(reply, chance)) for t, reply in zip(tickets, replies, strict=True)]
    return [each for each in found if len(each[2].split()) >= 3]


def best_saved(sets: Sequence[Sequence[str]], replies: Sequence[str]) -> float:
    pairs = zip(sets, replies, strict=True)
    return fmean(max((saved(text, reply) for text in texts), default=0) for texts, reply in pairs)


def cards(desk: engine.Engine, tickets: Sequence[Example], hints: Sequence[str]) -> list[list[str]]:
    pairs = zip(tickets, hints, strict=True)
    return [[card.text for card in desk.suggest(each.context, say=hint).items] for each, hint in pairs]


def intents_done(desk: engine.Engine, tickets: Sequence[Example], replies: Sequence[str]) -> dict[str, float]:
    """Ask by name for up to three intents of each real reply, and count each one's sentences in each card.

    A sentence has an intent when it is as near to the intent's centre as clustering demands.
    """
    intents, counts = desk._index.intents, []

    def cosines(text: str) -> NDArray:
        return desk.embed([part.strip() for part in sentences(text)]) @ intents.centres.numpy().T

    for ticket, reply in zip(tickets, replies, strict=True):
        nearest = [int(row.argmax()) for row in cosines(reply) if row.max() >= SAME_INTENT]
        asked = list(filter(intents.label, dict.fromkeys(nearest)))[:3]
        for card in cards(desk, [ticket], [", ".join(map(intents.label, asked))])[0] if asked else ():
            found = cosines(card)[:, asked]
            has = (found >= SAME_INTENT) & (found == found.max(1, keepdims=True))
            counts += zip((found >= SAME_INTENT).any(0), has.sum(0) > 1, strict=True)
    return dict(zip(("appear", "twice"), np.mean(counts, axis=0).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    parser.add_argument("--conversations", type=int, default=300)
    options = parser.parse_args()
    history, held_out = split(read_examples(options.desk / "history.jsonl"), options.conversations)
    desk = engine.Engine(options.model, options.cache, options.device)
    desk.update_library(history)
    found = cases(desk, held_out)
    tickets, replies, hints = zip(*random.Random(0).sample(found, min(len(found), TICKETS)), strict=True)
    sets = {
        "shorthand": cards(desk, tickets, hints),
        "no shorthand": cards(desk, tickets, [""] * len(tickets)),
        "search": searched([fill(each.text, {}) for each in desk._library.replies], hints),
    }
    with patch("engine.suggesting.writer.Writer.write_for", lambda *_: []):
        sets["without NewGCA"] = cards(desk, tickets, hints)
    show(
        f"saved, on {len(tickets)} tickets", {name: best_saved(each, replies) for name, each in sets.items()}
    )
    show("asked intents", intents_done(desk, tickets, replies))


if __name__ == "__main__":
    main()
