"""Defines the commands that train, score and choose models."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.records import Device
from suggest_app.cli.terminal import AsJson, open_workspace, progress_bar, say, say_either, say_json
from suggest_app.errors import UserError
from suggest_app.formatting import one_line

if TYPE_CHECKING:
    from suggest_app.workflows.comparison import Comparison
    from suggest_app.workspace import Workspace


def train(
    context: typer.Context,
    device: Annotated[Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.")] = "auto",
    minutes: Annotated[float, typer.Option(help="About the longest that the whole job may take.")] = 10,
    glove: Annotated[Path | None, typer.Option(metavar="FILE", help="GloVe vectors for new words.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fine-tune on the approved replies. The new model becomes active if it is better, and worse nowhere."""
    from suggest_app.workflows import training

    workspace = open_workspace(context)
    with progress_bar() as on_progress:
        outcome = training.train(workspace, training.TrainingOptions(minutes, device, glove), on_progress)
    assert outcome is not None
    found = outcome.comparison
    scores = {"search": found.search, "old": found.old, "new": found.new}
    head = {"id": outcome.model_id, "parent": outcome.parent_id, "active": outcome.activated}
    sizes = {"conversations": found.conversations, "replies": found.replies}
    checks = {name: getattr(found, name) for name in ("chance", "topics", "pinned", "pinned_worse")}
    lines = (
        _table(scores, **sizes),
        *_topic_lines(found),
        *_worse_cases(workspace, found),
        "",
        outcome.summary,
    )
    say_either(as_json, head | sizes | scores | checks | {"name": outcome.name}, "\n".join(lines))


def evaluate(
    context: typer.Context,
    model: Annotated[
        str | None, typer.Argument(help="An id or a name from `models`; by default the active one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score a model on recent conversations that it has not seen, beside plain search."""
    from suggest_app.workflows import evaluation

    with progress_bar() as on_progress:
        report = evaluation.evaluate(open_workspace(context), model, on_progress)
    scores = {"search": report.search, report.model_id: report.scores}
    say_either(as_json, asdict(report), _table(scores, report.replies, report.conversations))


def models(
    context: typer.Context,
    activate: Annotated[str | None, typer.Option(metavar="ID", help="Suggest with this model.")] = None,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Go back to the active model's parent.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List the models, activate one, or roll back."""
    from suggest_app.workflows import models

    workspace = open_workspace(context)
    if activate is not None and rollback:
        raise UserError("Give either --activate or --rollback.")
    if activate is not None:
        models.activate(workspace, activate)
    if rollback:
        models.roll_back(workspace)
    for model in models.all_models(workspace):
        if as_json:
            head = {"id": model.id, "active": model.active, "parent": model.parent_id, "name": model.name}
            trained_at = model.created_at and model.created_at.isoformat(timespec="seconds")
            say_json(
                head | {"trained_at": trained_at, "scores": model.comparison and model.comparison["new"]}
            )
        else:
            say(f"{model.id:9} {'active' if model.active else '':7} {model.name:9} {model.description}")


def pins(
    context: typer.Context,
    question: Annotated[
        str | None, typer.Argument(help="A question that no new model may answer worse.")
    ] = None,
    reply: Annotated[str | None, typer.Argument(help="What a good suggestion says.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Unpin the question.")] = False,
    as_json: AsJson = False,
) -> None:
    """List, add or remove the questions on which each new model is checked."""
    from suggest_app.workflows import comparison

    workspace = open_workspace(context)
    if question is not None or remove:
        comparison.pin(workspace, question or "", None if remove else reply or "")
    for each in comparison.pinned_questions(workspace):
        say_either(as_json, each._asdict(), f"{each.question}\n    {one_line(each.reply)}")


def _topic_lines(found: "Comparison") -> Iterator[str]:
    yield f"\n{'Topic':34}{'Replies':>8}{'Quality':>14}{'Filler':>14}"
    for each in found.topics:
        changes = "".join(f"{old:7.0%} to{new:4.0%}" for old, new in (each["quality"], each["filler"]))
        yield f"{each['name'][:33]:34}{each['replies']:8}{changes}" + "   worse" * each["is_worse"]


def _worse_cases(workspace: "Workspace", found: "Comparison") -> Iterator[str]:
    from suggest_app.workflows.comparison import side_by_side

    for case in side_by_side(workspace, found):
        if case.remark.startswith("Worse"):
            yield f"\n{case.remark}: {one_line(case.question, 100)}"
            for side, cards in (("old", case.old), ("new", case.new)):
                yield from (f"    {side}: {one_line(text, 100)}" for text in cards["texts"])


def _table(columns: dict[str, dict[str, float]], replies: int, conversations: int) -> str:
    from suggest_app.workflows.evaluation import MEASURES

    lines = [f"On {replies} replies in {conversations} held-out conversations, the best suggestion:"]
    lines.append(" " * 13 + "".join(f"{name:>10}" for name in columns))
    for key, (label, meaning) in MEASURES.items():
        figures = "".join(f"{scores[key]:10.1%}" for scores in columns.values())
        lines.append(f"{label:13}{figures}   {meaning}")
    return "\n".join(lines)
