"""Does the loop learn? Replays a history in order, and plots typing saved against pairs approved.

    python -m benchmarks.replay DESK --plot replay.png

DESK is a folder with history.jsonl and heldout.jsonl. The held-out tickets are only ever scored.
"""

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

import engine
from benchmarks.desks import read_examples
from engine.evaluation import saved
from engine.records import Example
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

Curves = dict[str, list[tuple[int, float]]]


def main(
    desk: Path,
    plot: Path = Path("replay.png"),
    pairs: Annotated[list[int], typer.Option(help="Fine-tune at each of these counts.")] = [500, 1000, 2000],  # noqa: B006
    tickets: Annotated[int, typer.Option(help="How many held-out tickets to score.")] = 200,
    minutes: Annotated[float, typer.Option(help="For each training.")] = 1.0,
) -> None:
    engine.fetch_encoder()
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
