"""Compares a new model with its parent: overall, by topic, and on the supervisor's pinned questions.

A better average can hide a topic that got much worse, so a model wins only if it is worse nowhere.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict

import engine
from engine.evaluation import rouge, saved
from engine.privacy.masking import customer_text
from engine.records import Conversation, Example, Message, OnProgress
from store import examples, team
from suggest_app.errors import UserError
from suggest_app.workflows.evaluation import Scores
from suggest_app.workflows.splits import Split, spread
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from engine.evaluation import Evaluation

BETTER_CHANCE = 0.05  # of calling a model better that is not; the usual level of significance
WORSE_CHANCE = 0.1  # of a false alarm on any topic; laxer, as one only leaves the choice to the supervisor
NOTICEABLE = 0.02, 0.2  # a smaller fall in quality, or rise in filler, is no change that an agent would see
PINNED_TOLERANCE = 0.05  # the same for one question, which no test of chance can judge
PINNED_FILLER = 0.5  # more than one card in three
FILLER_MARGIN = 0.05  # of the cosine, by which a card must fit its ticket better than it fits the others
EXAMPLES_KEPT, WORST_KEPT = 20, 5  # evenly spaced, and for each topic that got worse
MOST_PINNED = 100  # both models answer each within the training's time
_SHUFFLES = 2000  # enough to resolve the smallest chance that is tested, which is 1 in 200

Losses = dict[str, list[tuple[float, float]]]  # for each stage of training: seconds since the start, loss


class PinnedQuestion(NamedTuple):
    question: str
    reply: str  # what a good suggestion says


class ScoredCards(TypedDict):
    texts: list[str]
    saved: float


class ScoredAnswer(NamedTuple):
    """Holds how one model answered one ticket."""

    cards: ScoredCards
    quality: float  # the mean of the four measures; without `specific`, filler scores like an answer
    filler: float  # the share of its cards that fit other tickets as well


class Exam(NamedTuple):
    evaluation: "Evaluation"
    held_out: list[ScoredAnswer]
    pinned: list[ScoredAnswer]


class TopicResult(TypedDict):
    name: str
    replies: int
    quality: list[float]  # old and new, like `filler`
    filler: list[float]
    is_worse: bool


@dataclass(frozen=True)
class Comparison:
    """Holds the scores of an old and a new model, in JSON's types only, as it is stored with the model."""

    conversations: int
    replies: int
    old: Scores
    new: Scores
    search: Scores
    examples: list[dict[str, Any]]  # ids and suggestions: the customers' words stay with their tickets
    losses: Losses
    chance: float | None = None  # of so large a gain between equal models; None from the first release
    topics: list[TopicResult] = field(default_factory=list)
    pinned: int = 0
    pinned_worse: int = 0

    @property
    def objections(self) -> list[str]:
        """List the reasons why the new model must not take over by itself."""
        worse = [f"“{topic['name']}”" for topic in self.topics if topic["is_worse"]]
        worse += [f"{self.pinned_worse} of {self.pinned} pinned questions"] * bool(self.pinned_worse)
        is_better = self.chance is not None and self.chance < BETTER_CHANCE
        unproven = "was not tested against chance" if self.chance is None else "is not better beyond chance"
        return [unproven] * (not is_better) + [f"is worse on {' and '.join(worse)}"] * bool(worse)

    @property
    def won(self) -> bool:
        return not self.objections


class SideBySide(NamedTuple):
    question: str
    reply: str
    old: ScoredCards
    new: ScoredCards
    remark: str  # why it is shown, if it is not one of the evenly spaced


def pinned_questions(workspace: Workspace) -> list[PinnedQuestion]:
    with workspace.database.read() as connection:
        return [PinnedQuestion(*each) for each in team.setting(connection, "pinned_questions") or ()]


def pin(workspace: Workspace, question: str, reply: str | None) -> list[PinnedQuestion]:
    """Pin a question with a good reply to it, or with None unpin it. Returns all that are pinned."""
    workspace.require_supervisor("pin a question")
    if not (question := " ".join(question.split())) or (reply is not None and not reply.strip()):
        raise UserError("A pinned question needs both the question and a good reply to it.")
    with workspace.database.write() as connection:
        pinned = dict(team.setting(connection, "pinned_questions") or ())
        if reply is not None:
            pinned[question] = reply.strip()
        elif pinned.pop(question, None) is None:
            raise UserError("That question is not pinned. Give it word for word.")
        if len(pinned) > MOST_PINNED:
            raise UserError(f"No more than {MOST_PINNED} questions can be pinned. Unpin one first.")
        team.change_setting(connection, "pinned_questions", list(pinned.items()))
    return [PinnedQuestion(*each) for each in pinned.items()]


def examine(model: "engine.Engine", split: Split, pinned: Sequence[PinnedQuestion], tell: OnProgress) -> Exam:
    """Have a model answer the held-out tickets and the pinned questions."""
    found = engine.evaluate(model, split.test_set, tell)
    asked = [Example("", "", Conversation((Message("user", each.question),)), each.reply) for each in pinned]
    offered = [case.suggestions for case in found.cases] + [model.suggest(each.context) for each in asked]
    replies = [model.as_sent(each.reply, each.context) for each in (*split.test_set, *asked)]
    answers = _judged(model, [[card.text for card in each.items] for each in offered], replies)
    return Exam(found, answers[: len(found.cases)], answers[len(found.cases) :])


def _judged(model: "engine.Engine", sets: list[list[str]], replies: list[str]) -> list[ScoredAnswer]:
    real, answers = model.embed(replies), []
    for place, (texts, reply) in enumerate(zip(sets, replies, strict=True)):
        if not texts:
            answers.append(ScoredAnswer({"texts": [], "saved": 0.0}, 0.0, 0.0))
            continue
        close = (model.embed(texts) @ real.T).clip(0)  # (cards, replies)
        typed, worded = (max(measure(text, reply) for text in texts) for measure in (saved, rouge))
        filler = float((close[:, place] - close.mean(axis=1) < FILLER_MARGIN).mean())
        best = close.max(axis=0)
        quality = fmean([typed, worded, best[place], best[place] - best.mean()])
        answers.append(ScoredAnswer({"texts": texts, "saved": typed}, quality, filler))
    return answers


class _Case(NamedTuple):
    example: Example
    old: ScoredAnswer
    new: ScoredAnswer

    @property
    def gain(self) -> float:
        return self.new.quality - self.old.quality

    @property
    def more_filler(self) -> float:
        return self.new.filler - self.old.filler

    def kept(self, remark: str = "") -> dict[str, Any]:
        ids = {"id": self.example.id, "ticket_id": self.example.conversation_id}
        return ids | {"old": self.old.cards, "new": self.new.cards, "remark": remark}


def compare(
    split: Split, pinned: Sequence[PinnedQuestion], old: Exam, new: Exam, losses: Losses
) -> Comparison:
    """Compare two models' exams. The cases on which the new one is worse are kept first."""
    cases = list(map(_Case, split.test_set, old.held_out, new.held_out))
    topics = _by_topic(cases)
    results = [_result(name, some, len(topics)) for name, some in topics.items()]
    pins, others = _pinned_cases(pinned, old, new)
    worst = [
        case.kept(f"Worse on “{each['name']}”")
        for each in results
        if each["is_worse"]
        for case in sorted(topics[each["name"]], key=lambda case: case.gain - case.more_filler)[:WORST_KEPT]
    ]
    kept = [*pins, *worst, *others, *(case.kept() for case in spread(cases, EXAMPLES_KEPT))]
    scores = old.evaluation.scores, new.evaluation.scores, old.evaluation.search
    chance = _chance(cases, [case.gain for case in cases])
    return Comparison(
        split.held_out, len(cases), *scores, kept, losses, chance, results, len(pinned), len(pins)
    )


def _by_topic(cases: list[_Case]) -> dict[str, list[_Case]]:
    from suggest_app.workflows.topics import topics_of  # here, as numpy would stall the window

    asked, groups = [case.example.context for case in cases], defaultdict(list)
    people = {name for each in asked for name in (each.customer_name, each.agent)}
    for name, case in zip(topics_of(list(map(customer_text, asked)), people), cases, strict=True):
        groups[name].append(case)
    return dict(sorted(groups.items(), key=lambda item: -len(item[1])))


def _result(name: str, cases: list[_Case], topics: int) -> TopicResult:
    harms = [-case.gain for case in cases], [case.more_filler for case in cases]
    sides = [case.old for case in cases], [case.new for case in cases]
    return {
        "name": name,
        "replies": len(cases),
        "quality": [fmean(each.quality for each in side) for side in sides],
        "filler": [fmean(each.filler for each in side) for side in sides],
        "is_worse": any(
            fmean(harm) >= least and _chance(cases, harm) < WORSE_CHANCE / (2 * topics)
            for harm, least in zip(harms, NOTICEABLE, strict=True)
        ),
    }


def _pinned_cases(pinned: Sequence[PinnedQuestion], old: Exam, new: Exam) -> tuple[list[dict], list[dict]]:
    """Describe the pinned questions on which the new model is worse, and the others."""
    worse, others = list[dict](), list[dict]()
    for each, before, after in zip(pinned, old.pinned, new.pinned, strict=True):
        is_worse = (
            after.quality < before.quality - PINNED_TOLERANCE or after.filler > before.filler + PINNED_FILLER
        )
        remark = "Worse on a pinned question" if is_worse else "A pinned question"
        kept = each._asdict() | {"old": before.cards, "new": after.cards, "remark": remark}
        (worse if is_worse else others).append(kept)
    return worse, others


def _chance(cases: list[_Case], changes: list[float]) -> float:
    """Give the chance of so large a total if the models were equal, by flipping signs at random.

    The replies of one conversation rise and fall together, so they are flipped as one.
    """
    import numpy as np

    totals = defaultdict[str, float](float)
    for case, change in zip(cases, changes, strict=True):
        totals[case.example.conversation_id] += change
    sums = np.random.default_rng(0).choice([-1, 1], (_SHUFFLES, len(totals))) @ np.array([*totals.values()])
    return float((sums >= sum(changes) - 1e-9).mean())


def side_by_side(workspace: Workspace, comparison: Comparison) -> list[SideBySide]:
    """Give the kept examples their questions and real replies again, but for those since deleted."""
    with workspace.database.read() as connection:
        found = examples.approved(connection, [kept.get("ticket_id", "") for kept in comparison.examples])
        real: dict[str, dict] = {
            each.id: {"question": each.context[-1].content, "reply": each.text} for each in found
        }
    whole = (kept | real.get(kept.get("id", ""), {}) for kept in comparison.examples)
    return [
        SideBySide(each["question"], each["reply"], each["old"], each["new"], each.get("remark", ""))
        for each in whole
        if "question" in each
    ]
