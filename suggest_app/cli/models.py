"""Training, scoring and choosing models."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from engine.records import Device
from suggest_app.cli.terminal import AsJson, open_workspace, progress_bar, say, say_either, say_json
from suggest_app.errors import UserError


def train(
    context: typer.Context,
    device: Annotated[Device, typer.Option(help="auto takes CUDA, then MPS, then the CPU.")] = "auto",
    minutes: Annotated[float, typer.Option(help="About the longest that the whole job may take.")] = 10,
    glove: Annotated[Path | None, typer.Option(metavar="FILE", help="GloVe vectors for new words.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fine-tune on the approved replies. The new model becomes active if it does better."""
    from suggest_app.workflows import training

    with progress_bar() as on_progress:
        outcome = training.train(
            open_workspace(context), training.TrainingOptions(minutes, device, glove), on_progress
        )
    assert outcome is not None
    found = outcome.comparison
    scores = {"search": found.search, "old": found.old, "new": found.new}
    head = {"id": outcome.model_id, "parent": outcome.parent_id, "active": outcome.activated}
    sizes = {"conversations": found.conversations, "replies": found.replies}
    say_either(as_json, head | sizes | scores, f"{_table(scores, **sizes)}\n{outcome.summary}")


def evaluate(
    context: typer.Context,
    model: Annotated[
        str | None, typer.Argument(help="An id from `models`; by default the active one.")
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
            head = {"id": model.id, "active": model.active, "parent": model.parent_id}
            trained_at = model.created_at and model.created_at.isoformat(timespec="seconds")
            say_json(
                head | {"trained_at": trained_at, "scores": model.comparison and model.comparison["new"]}
            )
        else:
            say(f"{model.id:9} {'active' if model.active else '':7} {model.description}")


def _table(columns: dict[str, dict[str, float]], replies: int, conversations: int) -> str:
    from suggest_app.workflows.evaluation import MEASURES

    lines = [f"On {replies} replies in {conversations} held-out conversations:"]
    lines.append(" " * 13 + "".join(f"{name:>10}" for name in columns))
    for key, label in MEASURES.items():
        lines.append(f"{label:13}" + "".join(f"{scores[key]:10.1%}" for scores in columns.values()))
    return "\n".join(lines)
