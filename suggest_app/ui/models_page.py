"""Shows the Models page, where a supervisor trains, compares, activates and rolls back models."""

import time
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QProgressBar, QStackedWidget, QWidget

from engine.records import Progress
from suggest_app.formatting import moment, time_left
from suggest_app.ui import icons
from suggest_app.ui.actions import ModelsAction, WindowAction, bind
from suggest_app.ui.dialogs import confirm
from suggest_app.ui.model_comparison import ComparisonView, LossCurves
from suggest_app.ui.pins_dialog import PinsDialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task
from suggest_app.ui.widgets import (
    EmptyState,
    Line,
    action_button,
    button,
    chip,
    column,
    frame,
    label,
    row,
    set_kind,
)
from suggest_app.workflows import models
from suggest_app.workflows.comparison import Comparison, Losses, side_by_side
from suggest_app.workflows.models import ModelInfo
from suggest_app.workflows.splits import Readiness, readiness
from suggest_app.workflows.training import TrainingOptions, TrainingResult, train

ABOUT_STARTER = (
    "It knows how support replies are written, and finds your team's own in the library. "
    "Train it on your approved replies, and it learns to write as your team does."
)

STEPS = 1000  # of the progress bar, so that it moves smoothly


class ModelsPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.options = TrainingOptions(in_background=True)
        self._shell, self._workspace = shell, shell.workspace
        self._models: list[ModelInfo | None] = []  # a row each; None is the training under way
        self._training: Task | None = None
        self._build()
        self._bind()
        shell.watch(self, {"models", "library", "replies"}, self.refresh)

    @property
    def selected(self) -> ModelInfo | None:
        return self._models[self.list.currentRow()] if self._models else None

    def showEvent(self, event: QShowEvent) -> None:
        self.refresh()

    def refresh(self) -> None:
        self._shell.tasks.database(
            self, partial(models.all_models, self._workspace), self._show_models, key="list"
        )
        self._shell.tasks.model(self, readiness, done=self._show_readiness, key="readiness")

    def train(self) -> None:
        if self._training:
            return
        self.training.begin()
        self._advance(Progress("Starting", 0))
        self._training = self._shell.tasks.job(
            self,
            lambda task: train(self._workspace, self.options, task.report, task.cancelled),
            self._trained,
            self._advance,
            failed=self._failed,
            changes=["models"],
        )
        self._show_models([model for model in self._models if model])
        self.list.setCurrentRow(0)

    def cancel(self) -> None:
        if self._training:
            self._training.cancel()

    def activate(self) -> None:
        if (model := self.selected) and not model.active:
            work = partial(models.activate, self._workspace, model.id)
            self._shell.tasks.database(self, work, self._activated, changes=["models"])

    def roll_back(self) -> None:
        if active := next((each for each in self._models if each and each.active and each.parent_id), None):
            work = partial(models.activate, self._workspace, str(active.parent_id))  # the one that is named
            roll_back = partial(self._shell.tasks.database, self, work, self._activated, changes=["models"])
            question = f"Go back from {active.name} to {active.parent_name}, for the whole team?"
            confirm(self, f"{question} You can activate {active.name} again later.", "Roll back", roll_back)

    def edit_pins(self) -> None:
        PinsDialog(self._shell, self).open()

    def _build(self) -> None:
        self.status = label(kind="muted", wrap=True)
        self.name, self.origin = label(kind="heading"), Line(kind="muted")
        self.active = chip("Active", "accent")
        self.train_button = action_button(ModelsAction.TRAIN, self.train, "primary", "spark")
        self.activate_button = action_button(ModelsAction.ACTIVATE, self.activate)
        self.roll_back_button = action_button(ModelsAction.ROLL_BACK, self.roll_back, icon="undo")
        self.list = QListWidget()
        self.list.setAccessibleName("Models")
        self.list.setFixedWidth(220)
        set_kind(self.list, "bare")
        self.detail, self.training = ComparisonView(), TrainingView(self.cancel)
        self.starter = frame(column(EmptyState("layers", "The starter model", ABOUT_STARTER)))
        self.views, self.about = QStackedWidget(), QWidget(minimumHeight=32)
        for view in (self.starter, self.detail, self.training):
            self.views.addWidget(view)
        self.about.setLayout(row(self.name, self.active, (self.origin, 1), self.activate_button, gap=10))
        pins = action_button(ModelsAction.PINS, self.edit_pins, icon="flag")
        head = row(
            label("Models", "title"), 6, (self.status, 1), pins, self.roll_back_button, self.train_button
        )
        body = row(frame(column(self.list, margin=6)), (column(self.about, (self.views, 1)), 1), gap=16)
        self.setLayout(column(head, (body, 1), gap=12, margin=(24, 16, 24, 16)))

    def _bind(self) -> None:
        step = self.detail.examples.step
        handlers = {
            ModelsAction.TRAIN: self.train,
            ModelsAction.ACTIVATE: self.activate,
            ModelsAction.ROLL_BACK: self.roll_back,
            ModelsAction.PINS: self.edit_pins,
        }
        for action in bind(self, handlers).values():
            action.setAutoRepeat(False)  # a key held down must not roll back to the starter
        bind(self, {ModelsAction.PREVIOUS: partial(step, -1), ModelsAction.NEXT: partial(step, 1)})
        self.list.currentRowChanged.connect(self._show_selected)
        self.setFocusProxy(self.list)

    def _show_models(self, found: list[ModelInfo]) -> None:
        before = self.selected
        self._models = [None, *found] if self._training else [*found]
        same = [
            place for place, model in enumerate(self._models) if model and before and model.id == before.id
        ]
        with QSignalBlocker(self.list):
            self.list.clear()
            for model in self._models:
                self.list.addItem(_item(model))
            self.list.setCurrentRow(same[0] if same else 0)
        self.train_button.setEnabled(not self._training)
        self.roll_back_button.setEnabled(any(model.active and model.parent_id for model in found))
        self._show_selected()

    def _show_selected(self) -> None:
        model = self.selected
        self.about.setVisible(model is not None)
        if model is None:
            self.views.setCurrentWidget(self.training)
            return
        self.name.setText(model.name)
        self.origin.setText(f"{model.description} · {model.id}" if model.parent_id else model.description)
        self.active.setVisible(model.active)
        self.activate_button.setVisible(not model.active)
        self.views.setCurrentWidget(self.detail if model.comparison else self.starter)
        if model.comparison:
            comparison = Comparison(**model.comparison)
            work = partial(side_by_side, self._workspace, comparison)
            self._shell.tasks.database(self, work, partial(self.detail.display, comparison), key="detail")

    def _show_readiness(self, found: Readiness) -> None:
        self.status.setText(
            found.shortfall or f"{found.new_replies:,} approved replies are new to the active model."
        )

    def _trained(self, outcome: TrainingResult | None) -> None:
        self._end_training()
        if outcome is None:
            self._shell.notify("Training was cancelled. Nothing changed.")
        else:
            self._shell.notify(
                outcome.summary, "Compare", partial(self._shell.requested.emit, WindowAction.MODELS)
            )

    def _failed(self, cause: str) -> None:
        self._end_training()
        self._shell.warn(cause)

    def _advance(self, step: Progress) -> None:
        self.training.advance(step)
        self._shell.training_progressed.emit(step)

    def _end_training(self) -> None:
        self._training = None
        self._shell.training_progressed.emit(None)

    def _activated(self, model: ModelInfo) -> None:
        self._shell.notify(f"{model.name} is now active.")


def _item(model: ModelInfo | None) -> QListWidgetItem:
    if model is None:
        return QListWidgetItem(icons.icon("clock"), "New model\nTraining…")
    when = moment(model.created_at) if model.created_at else model.description
    title = f"{model.name} · active" if model.active else model.name
    return QListWidgetItem(
        icons.icon("check", "accent") if model.active else icons.icon("layers"), f"{title}\n{when}"
    )


class TrainingView(QWidget):
    def __init__(self, cancel: Callable[[], object]) -> None:
        super().__init__()
        self.stage, self.time_left = label(kind="heading"), label(kind="muted")
        self.bar = QProgressBar(maximum=STEPS, textVisible=False)
        self.bar.setAccessibleName("Training progress")
        self.cancel_button = button("Cancel", cancel)
        self.curve = LossCurves()
        hint = label(
            "Suggestions go on meanwhile. The new model takes over only if it is better, and worse nowhere.",
            "muted",
        )
        head = row(self.stage, None, self.time_left, self.cancel_button, gap=12)
        chart = column(label("Loss during training", "strong"), (self.curve, 1), margin=16)
        status = column(head, self.bar, hint, gap=10, margin=16)
        self.setLayout(column(frame(status), (frame(chart), 1), gap=12))
        self.begin()

    def begin(self) -> None:
        self._losses: Losses = {}
        self.curve.display({})

    def advance(self, step: Progress) -> None:
        self.stage.setText(step.stage)
        self.bar.setValue(round(step.fraction * STEPS))
        self.time_left.setText(time_left(step.seconds_left))
        if step.loss is not None:
            self._losses.setdefault(step.stage, []).append((time.monotonic(), step.loss))
            self.curve.display(self._losses)
