"""Scores models on conversations that neither they nor their library have seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import engine
from engine.records import Progress
from store import examples
from suggest_app.errors import UserError
from suggest_app.workflows import models
from suggest_app.workflows.splits import FEWEST_HELD_OUT, Split, make_split, spread
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from engine.evaluation import Case, Evaluation

MEASURES = {
    "saved": "Typing saved",
    "rouge": "Same wording",
    "meaning": "Same meaning",
    "specific": "Specific",
}
EXAMPLES_KEPT = 20
EVALUATION_SHARE = 0.2  # nothing is lost to training here, so more can be held out

OnProgress = Callable[[Progress], None]
Scores = dict[str, float]
Losses = dict[str, list[tuple[float, float]]]  # for each stage of training: seconds since the start, loss


@dataclass(frozen=True)
class EvaluationReport:
    model_id: str
    conversations: int
    replies: int
    scores: Scores
    search: Scores  # plain search of past questions, for scale


@dataclass(frozen=True)
class Comparison:
    """The scores of an old and a new model. It holds only JSON's types, as it is stored with the model."""

    conversations: int
    replies: int
    old: Scores
    new: Scores
    search: Scores
    examples: list[dict[str, Any]]  # ids and suggestions: the customers' words stay with their tickets
    losses: Losses

    @property
    def won(self) -> bool:
        return fmean(self.new[name] - self.old[name] for name in MEASURES) > 0


class ScoredCards(TypedDict):
    texts: list[str]
    saved: float


class SideBySide(NamedTuple):
    question: str
    reply: str
    old: ScoredCards
    new: ScoredCards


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
    model.update_library(split.train_set, (), split.library.retired, on_progress)


def compare(split: Split, old: "Evaluation", new: "Evaluation", losses: Losses) -> Comparison:
    kept = [
        {
            "id": before.example.id,
            "ticket_id": before.example.conversation_id,
            "old": _offer(before),
            "new": _offer(after),
        }
        for before, after in spread(list(zip(old.cases, new.cases, strict=True)), EXAMPLES_KEPT)
    ]
    return Comparison(split.held_out, len(split.test_set), old.scores, new.scores, old.search, kept, losses)


def _offer(case: "Case") -> ScoredCards:
    return {"texts": [card.text for card in case.suggestions.items], "saved": case.saved}


def side_by_side(workspace: Workspace, comparison: Comparison) -> list[SideBySide]:
    with workspace.database.read() as connection:
        found = examples.approved(connection, [kept["ticket_id"] for kept in comparison.examples])
        real = {each.id: (each.context[-1].content, each.text) for each in found}
    return [
        SideBySide(*real[kept["id"]], kept["old"], kept["new"])
        for kept in comparison.examples
        if kept["id"] in real
    ]


def within(on_progress: OnProgress, start: float, end: float) -> OnProgress:
    """Report a step's progress as the stretch from `start` to `end` of a larger job."""
    return lambda step: on_progress(replace(step, fraction=start + (end - start) * step.fraction))
