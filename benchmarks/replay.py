"""Does the loop learn? Replays a history in order, and plots typing saved against pairs approved.

    python -m benchmarks.replay DESK --plot replay.png
    python -m benchmarks.replay DESK --picks

DESK is a folder with history.jsonl and heldout.jsonl. A simulated agent answers the history in order, and
edits the closest card into the real reply. Each reply is approved. At 500, 1,000 and 2,000 pairs, the
fine-tuned model is scored beside the starter, a model trained from nothing and plain search, all with the
same library. The held-out tickets are only ever scored.

With --picks nothing is approved, and the cards can learn only from what the agent takes.
"""

import json
import os
import random
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import typer

import engine
from benchmarks.desks import STARTER_FOLDER, read_examples, split
from engine.evaluation import saved
from engine.privacy.names import split_greeting
from engine.records import Example, Impression
from engine.text.tokens import identity, sentences
from store.models import STARTER
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows import models, sending
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.review import approve
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workflows.training import TrainingOptions, train
from suggest_app.workspace import Workspace

REVIEW_EVERY = 50  # replies; the library follows each round of approvals
PICKS_LIBRARY, PICKS_TURNS, DROPPED = 4000, 800, 5
READS = (1.0, 0.85, 0.7)  # the chance that the agent reads each card
WORTH_TAKING = 0.15  # the typing that a card must save

Curves = dict[str, list[tuple[int, float]]]


def main(
    desk: Path,
    plot: Path = Path("replay.png"),
    pairs: Annotated[list[int], typer.Option(help="Fine-tune at each of these counts.")] = [500, 1000, 2000],  # noqa: B006
    tickets: Annotated[int, typer.Option(help="How many held-out tickets to score.")] = 200,
    minutes: Annotated[float, typer.Option(help="For each training.")] = 1.0,
    picks: Annotated[bool, typer.Option(help="Measure learning from picks instead.")] = False,
) -> None:
    engine.fetch_encoder()
    if picks:
        replay_picks(desk)
        return
    exam, history, curves = read_examples(desk / "heldout.jsonl")[:tickets], turns(desk), defaultdict(list)
    with TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        suggester, approved = Suggester(workspace), 0
        start = engine.evaluate(suggester.refresh(), exam).scores["saved"]
        curves["Fine-tuned"], curves["Library alone"] = [(0, start)], [(0, start)]
        for count in pairs:
            approved += work(workspace, suggester, islice(history, count - approved))
            for name, score in checkpoint(workspace, suggester, exam, minutes).items():
                curves[name].append((approved, score))
                print(f"{approved:6} pairs  {name:22} {score:.3f}", flush=True)
    print(json.dumps(curves))
    draw(curves, desk.name, plot)


def turns(desk: Path) -> Iterator[tuple[Thread, str]]:
    """Each time that the team answered: what the customer had written by then, and the real reply."""
    for record in map(json.loads, (desk / "history.jsonl").read_bytes().splitlines()):
        posts: list[Post] = []
        for place, message in enumerate(record["messages"]):
            if message["role"] == "user":
                posts.append(Post("user", message["content"], id=f"{record['id']}/{place}"))
            elif place and record["messages"][place - 1]["role"] == "user":
                yield Thread("native", record["id"], list(posts)), message["content"]


def work(workspace: Workspace, suggester: Suggester, arrivals: Iterator[tuple[Thread, str]]) -> int:
    """An agent answers each arrival, and a supervisor approves. Returns how many."""
    count = 0
    while round_ := list(islice(arrivals, REVIEW_EVERY)):
        desk, reply_ids = suggester.refresh(), []
        for thread, reply in round_:
            import_threads(workspace, [thread], "tickets")
            reply_ids.append(answer(workspace, desk, suggester.model_id, thread.id, reply))
        approve(workspace, reply_ids)
        count += len(round_)
    return count


def answer(workspace: Workspace, desk: "engine.Engine", model_id: str, ticket: str, reply: str) -> str:
    """Picks the closest suggestion, if any helps, and edits it into the real reply."""
    asked = read_snapshot(workspace, ticket)
    shown = desk.suggest(asked.conversation)
    helpful = [card for card in shown.items if saved(card.text, reply)]
    picked = max(helpful, key=lambda card: saved(card.text, reply), default=None)
    return sending.send_reply(
        workspace, sending.Reply(asked.ticket_id, reply, (shown,), picked, None, model_id), deliver=False
    ).id


def replay_picks(desk: Path) -> None:
    """Answer the history's last turns with and without learning, and score the second half of them.

    One agent is content with the history's wording. The other has dropped the sentences that cards show most.
    """
    history = read_examples(desk / "history.jsonl")[-PICKS_LIBRARY - PICKS_TURNS :]
    library, asked = split(history, len({each.conversation_id for each in history[-PICKS_TURNS:]}))
    cards = engine.Engine(STARTER_FOLDER)
    cards.update_library(library)
    shown = (card.text for each in asked[:100] for card in cards.suggest(each.context).items)
    commonest = Counter(part for text in shown for part in said(text) if len(part.split()) > 3)
    for dropped in (set(), {part for part, _ in commonest.most_common(DROPPED)}):
        for learns in (False, True):
            scores = pick_and_log(cards, asked, dropped, learns)[len(asked) // 2 :]
            typing, unwanted = np.mean(scores, axis=0)
            print(f"{len(dropped)} dropped, learning {learns}: saved {typing:.3f}, unwanted {unwanted:.3f}")


def pick_and_log(cards: engine.Engine, asked: list[Example], dropped: set[str], learns: bool) -> list[tuple]:
    """Give for each ticket the typing saved, and the share of cards with a dropped sentence."""
    chance, log, scores = random.Random(0), list[Impression](), []
    for example in asked:
        cards.update_picks(log if learns else ())
        sent = cards.as_sent(example.reply, example.context)
        reply = "".join(part for part in sentences(sent) if dropped.isdisjoint(said(part))) or sent
        shown = [card.text for card in cards.suggest(example.context).items]
        unwanted = [not dropped.isdisjoint(said(text)) for text in shown]
        looks = zip(shown, unwanted, READS, strict=False)
        gains = [saved(text, reply) * (chance.random() < reads and not bad) for text, bad, reads in looks]
        best = gains.index(max(gains)) if max(gains, default=0) >= WORTH_TAKING else None
        log += [Impression(text, n + 1, gains[n] if n == best else None) for n, text in enumerate(shown)]
        scores.append((0 if best is None else gains[best], sum(unwanted) / max(1, len(shown))))
    return scores


def said(text: str) -> list[str]:
    return [identity(part) for part in sentences(split_greeting(text)[1])]


def checkpoint(
    workspace: Workspace, suggester: Suggester, exam: list[Example], minutes: float
) -> dict[str, float]:
    started = time.monotonic()
    outcome = train(workspace, TrainingOptions(minutes), lambda _: None)
    print(f"{outcome and outcome.summary} That took {time.monotonic() - started:.0f} s.")
    tuned = engine.evaluate(suggester.refresh(), exam)
    examples = suggester.library.examples
    engine.train(
        examples, scratch := workspace.cache / f"from-nothing-{len(examples)}", None, minutes=minutes
    )
    scores = {"Fine-tuned": tuned.scores["saved"]}
    for name, desk in (
        ("Library alone", models.open_engine(workspace, STARTER)),
        ("Trained from nothing", engine.Engine(scratch)),
    ):
        desk.update_library(examples)
        scores[name] = engine.evaluate(desk, exam).scores["saved"]
    return scores | {"Plain search": tuned.search["saved"]}


def draw(curves: Curves, title: str, path: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    import pyqtgraph

    from suggest_app.ui.theme import LIGHT

    pyqtgraph.mkQApp()
    pyqtgraph.setConfigOptions(background=LIGHT.surface, foreground=LIGHT.text, antialias=True)
    chart = pyqtgraph.PlotWidget(title=title, labels={"left": "Typing saved (%)", "bottom": "Pairs approved"})
    chart.addLegend(offset=(-20, -20))
    chart.showGrid(y=True, alpha=0.15)
    styles = zip((LIGHT.accent, LIGHT.success, LIGHT.warning, LIGHT.muted), "ostd", strict=True)
    for (name, points), (color, symbol) in zip(curves.items(), styles, strict=True):
        highlighter = {"symbol": symbol, "symbolBrush": color, "symbolPen": None}
        counts, scores = zip(*points, strict=True)
        chart.plot(
            counts,
            [100 * score for score in scores],
            name=name,
            pen={"color": color, "width": 2},
            **highlighter,
        )
    chart.setLimits(yMin=0)
    chart.setYRange(0, 110 * max(score for points in curves.values() for _, score in points))
    chart.resize(800, 480)
    chart.grab().save(str(path))


if __name__ == "__main__":
    typer.run(main)
