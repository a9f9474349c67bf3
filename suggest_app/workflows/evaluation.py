"""Scores models on conversations that neither they nor their library have seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import engine
from engine.records import Progress
from suggest_app.errors import UserError
from suggest_app.workflows import models
from suggest_app.workflows.splits import FEWEST_HELD_OUT, Split, make_split
from suggest_app.workspace import Workspace

# Each measure's name, and what it says of the best of three suggestions.
MEASURES = {
    "saved": ("Typing saved", "The share of the real reply that it would have typed"),
    "rouge": ("Same wording", "The words and phrases that it shares with the real reply"),
    "meaning": ("Same meaning", "How close it is in meaning to the real reply"),
    "specific": ("Specific", "How much better it fits this ticket than the others"),
}
EVALUATION_SHARE = 0.2  # nothing is lost to training here, so more can be held out

OnProgress = Callable[[Progress], None]
Scores = dict[str, float]


@dataclass(frozen=True)
class EvaluationReport:
    model_id: str
    conversations: int
    replies: int
    scores: Scores
    search: Scores  # plain search of past questions, for scale


def evaluate(workspace: Workspace, model_id: str | None, on_progress: OnProgress) -> EvaluationReport:
    """Score a model, by default the active one."""
    model_id = models.find(workspace, model_id).id
    split = make_split(workspace, model_id, EVALUATION_SHARE)
    if split.held_out < FEWEST_HELD_OUT or not split.train_set:
        raise UserError(
            f"Scoring needs more than {FEWEST_HELD_OUT} conversations that the model has not learned from. "
            "Approve more edited replies in review, or import your history."
        )
    models.fetch_encoder(workspace, on_progress)
    model = models.open_engine(workspace, model_id)
    load_library(model, split, within(on_progress, 0, 0.7))
    result = engine.evaluate(model, split.test_set, within(on_progress, 0.7, 1))
    return EvaluationReport(model_id, split.held_out, len(split.test_set), result.scores, result.search)


def load_library(model: "engine.Engine", split: Split, on_progress: OnProgress) -> None:
    """Give a model the library for a test. Macros stay out, as one may come from a held-out reply."""
    model.update_library(
        split.train_set, (), split.library.retired, on_progress, barred=split.library.policy.barred
    )


def within(on_progress: OnProgress, start: float, end: float) -> OnProgress:
    """Report a step's progress as the stretch from `start` to `end` of a larger job."""
    return lambda step: on_progress(replace(step, fraction=start + (end - start) * step.fraction))
