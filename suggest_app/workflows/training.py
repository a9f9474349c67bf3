"""Fine-tunes the active model, and activates the result only if it wins the comparison.

The work runs in a child process, which changes nothing in the database, so it can be cancelled at any
moment and leaves nothing behind.
"""

import os
import signal
import sys
import time
import traceback
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from threading import Event
from typing import Any
from uuid import uuid4

import engine
from engine.config import most_useful
from engine.records import Device, Progress
from engine.text.tokens import sentences
from store import models, removals
from suggest_app.errors import EXPECTED, UserError
from suggest_app.runtime.atomic_files import flush
from suggest_app.runtime.processes import ChildProcess, ProcessDied
from suggest_app.workflows import shared_files
from suggest_app.workflows.comparison import (
    Comparison,
    Exam,
    Losses,
    PinnedQuestion,
    compare,
    examine,
    pinned_questions,
)
from suggest_app.workflows.evaluation import OnProgress, load_library, within
from suggest_app.workflows.library_cache import cache_folder
from suggest_app.workflows.models import (
    fetch_encoder,
    folder_of,
    open_last_good,
    training_lock,
    wants_multilingual,
)
from suggest_app.workflows.splits import Split, make_split, spread
from suggest_app.workspace import Workspace

TRAINING = 0.12, 0.88  # its stretch of the progress bar, between the two tests
PACE_SAMPLE = 40  # examples, whose encoding is timed
# The shares of the budget, and what each example and each tested reply costs in encodings of one example.
READING_SHARE, READINGS = 0.5, 2.2
TESTING_SHARE, TEST_READINGS = 0.15, 25
FEWEST_KEPT, FEWEST_TESTED = 500, 100  # with fewer, a better model could not show it

_OUT_OF_MEMORY = "out of memory", "can't allocate memory", "not enough memory"  # torch raises no MemoryError


@dataclass(frozen=True)
class TrainingOptions:
    minutes: float = 10.0  # for the whole job, the comparison included
    device: Device = "auto"
    glove: Path | None = None  # word vectors to start new words from, instead of fitting them
    in_background: bool = False  # give way to the window's suggestions


@dataclass(frozen=True)
class Trained:
    parent_id: str
    card: dict[str, Any]
    comparison: Comparison
    new_examples: list[models.TrainedExample]
    notice: str = ""  # why it did not start from the active model


def _fine_tune(
    workspace: Workspace, lineage: list[str], out: Path, options: TrainingOptions, tell: OnProgress
) -> Trained:
    """Write the new model to `out`. The steps share one cache, so that no model encodes a text twice."""
    deadline = time.monotonic() + options.minutes * 60
    pinned = pinned_questions(workspace)
    parent_id, notice, split, old, scoring_seconds = _score_parent(
        workspace, lineage, options, pinned, within(tell, 0, TRAINING[0])
    )
    multilingual = wants_multilingual(workspace)
    watch = _Watch(within(tell, *TRAINING), scoring_seconds)
    card = engine.train(
        split.train_set,
        out,
        folder_of(workspace, parent_id),
        device=options.device,
        minutes=max((deadline - time.monotonic() - scoring_seconds) / 60, options.minutes / 2),
        fresh=None if parent_id == models.STARTER else {example.example_id for example in split.new_examples},
        on_progress=watch,
        cache=cache_folder(workspace),
        glove=options.glove,
        multilingual=multilingual,
    )
    model = engine.Engine(out, cache_folder(workspace), options.device, multilingual)
    scoring = _named("Scoring the new model", tell)
    load_library(model, split, within(scoring, TRAINING[1], 0.95))
    new = examine(model, split, pinned, within(scoring, 0.95, 1))
    return Trained(
        parent_id, card, compare(split, pinned, old, new, watch.losses), split.new_examples, notice
    )


def _score_parent(
    workspace: Workspace,
    lineage: list[str],
    options: TrainingOptions,
    pinned: list[PinnedQuestion],
    tell: OnProgress,
) -> tuple[str, str, Split, Exam, float]:
    """Score the model to start from. Returns its id, a notice, its split, its scores and the seconds."""
    tell(Progress("Reading the approved replies", 0))
    split = _checked_split(workspace, lineage[0])
    fetch_encoder(workspace, within(tell, 0, 0))
    parent_id, model, notice = open_last_good(workspace, lineage, options.device)
    if parent_id != lineage[0]:
        split = _checked_split(workspace, parent_id)
    scoring = _named("Scoring the current model", tell)
    split = _within_budget(split, model, options.minutes * 60)
    load_library(model, split, within(scoring, 0, 0.7))
    started = time.monotonic()
    scores = examine(model, split, pinned, within(scoring, 0.7, 1))
    return parent_id, notice, split, scores, time.monotonic() - started


def _within_budget(split: Split, model: "engine.Engine", seconds: float) -> Split:
    """Keep the latest replies that this machine can read in the time, at the pace that it has now.

    Learning can be cut short, but the reading and the two tests cannot.
    """
    sample = spread(split.train_set, PACE_SAMPLE)
    texts = [text for each in sample for text in (each.context.messages[-1].content, *sentences(each.reply))]
    model.embed(texts[:4])  # the first call is slow
    started = time.monotonic()
    model.embed(texts)
    affordable = seconds * len(sample) / max(time.monotonic() - started, 1e-6)  # readings of one example
    kept = max(FEWEST_KEPT, round(affordable * READING_SHARE / READINGS))
    places = most_useful([each.reviewed for each in split.train_set], kept)
    train_set = [split.train_set[place] for place in places]
    ids = {each.id for each in train_set}
    new_examples = [each for each in split.new_examples if each.example_id in ids] or split.new_examples
    tested = max(FEWEST_TESTED, round(affordable * TESTING_SHARE / TEST_READINGS))
    return replace(
        split, train_set=train_set, new_examples=new_examples, test_set=spread(split.test_set, tested)
    )


def _checked_split(workspace: Workspace, model_id: str) -> Split:
    split = make_split(workspace, model_id)
    if split.shortfall:
        raise UserError(split.shortfall)
    return split


def _named(stage: str, on_progress: OnProgress) -> OnProgress:
    return lambda step: on_progress(Progress(stage, step.fraction))


class _Watch:
    """Keeps the loss curve, and adds the coming test to the time left."""

    def __init__(self, on_progress: OnProgress, seconds_after: float) -> None:
        self._seconds_after = seconds_after
        self.losses: Losses = {}
        self._on_progress = on_progress
        self._started = time.monotonic()

    def __call__(self, step: Progress) -> None:
        if step.loss is not None:
            point = round(time.monotonic() - self._started, 2), round(step.loss, 4)
            self.losses.setdefault(step.stage, []).append(point)
        if step.seconds_left is not None:
            step = replace(step, seconds_left=step.seconds_left + self._seconds_after)
        self._on_progress(step)


@dataclass(frozen=True)
class TrainingResult:
    model_id: str
    parent_id: str
    comparison: Comparison
    activated: bool
    name: str
    parent_name: str
    notice: str = ""

    @property
    def summary(self) -> str:
        return f"{self.notice} {self._verdict()}".lstrip()

    def _verdict(self) -> str:
        if self.activated:
            return f"{self.name} is better than {self.parent_name}, is worse on no topic, and is now active."
        if self.comparison.won:
            return f"{self.name} did better, but another was activated meanwhile and stays active."
        objections = ", and ".join(self.comparison.objections)
        return f"{self.name} {objections}. It is kept but not active: read the cases, and decide."


def train(
    workspace: Workspace, options: TrainingOptions, on_progress: OnProgress, cancel: Event | None = None
) -> TrainingResult | None:
    """Train a model and wait for the result, which is None when the training was cancelled."""
    workspace.require_supervisor("train a model")
    if not 0 < options.minutes < float("inf"):
        raise UserError("Training needs some time. Give a number of minutes above 0.")
    if options.glove and not options.glove.is_file():
        raise UserError(f"There is no file {options.glove}. Check its name.")
    with training_lock(workspace) as staging:
        out = staging / uuid4().hex
        with workspace.database.read() as connection:
            lineage = models.lineage(connection, models.active_id(connection))
            removal = removals.last_removal(connection)
        trained = _run_in_child((workspace.folder, lineage, out, options), on_progress, cancel)
        return _keep(workspace, out, trained, lineage[0], removal) if trained else None


def _run_in_child(args: tuple, on_progress: OnProgress, cancel: Event | None) -> Trained | None:
    def listen(step: Progress) -> None:
        on_progress(step)  # whatever it returns must not cancel the training

    child = ChildProcess()
    try:
        return child.call(_work, args, listen, kill=cancel)
    except ProcessDied as error:
        raise _death(error.exit_code) from None
    finally:
        child.stop()


def _work(tell: OnProgress, folder: Path, lineage: list[str], out: Path, options: TrainingOptions) -> Trained:
    """Train, in the child process."""
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")  # on busy cores, spinning threads starve each other
    if options.in_background and sys.platform != "win32":
        os.nice(5)
    try:
        with Workspace(folder) as workspace:
            return _fine_tune(workspace, lineage, out, options, tell)
    except EXPECTED:
        raise
    except Exception as error:
        raise _crash(error) from None


def _crash(error: Exception) -> UserError:
    """Explain a crash without the error's own words, as they may quote a ticket."""
    if isinstance(error, MemoryError) or any(sign in str(error) for sign in _OUT_OF_MEMORY):
        return UserError("Training ran out of memory. Nothing changed. Close other programs, then try again.")
    frame = traceback.extract_tb(error.__traceback__)[-1]
    fault = f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return UserError(f"Training failed on a fault in Suggest ({fault}). Nothing changed. Please report it.")


def _death(code: int) -> UserError:
    if sys.platform != "win32" and code == -signal.SIGKILL:
        cause = "it was killed, by a person or by the system for lack of memory"
    elif code < 0:
        cause = f"its process got a signal ({signal.strsignal(-code)})"
    else:
        cause = f"its process ended with code {code}"
    return UserError(f"Training stopped early, as {cause}. Nothing changed. Try again.")


def _keep(
    workspace: Workspace, out: Path, trained: Trained, was_active: str, removal: str | None = None
) -> TrainingResult:
    """Store the model. Its folder is in place before the row that names it is committed."""
    model_id = uuid4().hex[:8]
    for file in out.iterdir():
        flush(file)
    row = {"parent_id": trained.parent_id, "card": trained.card, "comparison": asdict(trained.comparison)}
    with workspace.database.write() as connection:
        removals.refuse_if_removed_since(connection, removal, "training")
        models.add(connection, trained.new_examples, id=model_id, **row)
        removals.refuse_if_trained_on_private(connection, model_id)
        out.rename(workspace.models / model_id)  # under the lock, which clearing unnamed folders takes too
        flush(workspace.models)
        shared_files.upload_model(connection, workspace, model_id)
        activated = trained.comparison.won and models.active_id(connection) == was_active
        if activated:
            models.activate(connection, model_id)
        names = models.names(connection)
    named = names[model_id], names[trained.parent_id]
    return TrainingResult(model_id, trained.parent_id, trained.comparison, activated, *named, trained.notice)
