"""Shows the row of filters above review, insights and export."""

from collections.abc import Mapping
from datetime import date, timedelta
from functools import partial
from typing import Any

from PySide6.QtCore import QDate, QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import QComboBox, QDateEdit, QLineEdit, QWidget

from store.filters import Filter
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.icons import icon
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import button, column, label, row
from suggest_app.workflows import review

OUTCOMES = {"unchanged": "Unchanged", "edited": "Edited", "own": "Written by hand"}
_TONES = {"apologetic": "Apologetic", "neutral": "Neutral", "cheerful": "Cheerful"}
FOUR_WEEKS = "Last 28 days"
_DAYS_AGO = {"Today": (0, 0), "Yesterday": (1, 1), "Last 7 days": (6, 0), FOUR_WEEKS: (27, 0)}  # first, last
_CHOSEN = "chosen"
_PAUSE = 200  # milliseconds after the last key, so that a word is searched once


class DropDown(QComboBox):
    """Offers a choice of values, each shown by its own words."""

    closed = Signal()  # its list has closed

    def __init__(self, name: str, options: Mapping[Any, str]) -> None:
        super().__init__(minimumContentsLength=7)
        self.setAccessibleName(name)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.offer(options)

    def offer(self, options: Mapping[Any, str]) -> None:
        for value, text in options.items():
            if self.findData(value) < 0:
                self.addItem(text, value)

    def choose(self, value: object) -> None:
        self.setCurrentIndex(self.findData(value))

    def showPopup(self) -> None:
        """Widen the list to its longest choice. That builds the list, so it waits until it is needed."""
        self.view().setMinimumWidth(self.view().sizeHintForColumn(0) + 24)
        super().showPopup()

    def hidePopup(self) -> None:
        was_open = self.view().isVisible()
        super().hidePopup()
        if was_open:
            self.closed.emit()

    def event(self, event: QEvent) -> bool:
        # Typing "A" to reach Ana must not approve a reply.
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(
                event.text().isalpha() and not event.modifiers() & Qt.KeyboardModifier.ControlModifier
            )
            return True
        return super().event(event)


class SearchField(QLineEdit):
    settled = Signal()  # typing has paused

    def __init__(self, purpose: str) -> None:
        super().__init__(placeholderText=purpose, clearButtonEnabled=True)
        self.setAccessibleName(purpose)
        self.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        pause = QTimer(self, singleShot=True, interval=_PAUSE)
        pause.timeout.connect(self.settled)
        self.textChanged.connect(lambda: pause.start())


class FilterBar(QWidget):
    changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._chosen_days = shell, (date.today(), date.today())
        self.text = SearchField("Search")
        self.agent = DropDown("Agent", {"": "Any agent"})
        self.days = DropDown(
            "Date", {"": "Any date"} | {name: name for name in _DAYS_AGO} | {_CHOSEN: "Choose days…"}
        )
        self.tone = DropDown("Tone", {"": "Any tone"} | _TONES)
        self.outcome = DropDown("Outcome", {"": "Any outcome"} | OUTCOMES)
        self.model = DropDown("Model", {"": "Any model"})
        self._choices = self.agent, self.days, self.tone, self.outcome, self.model
        self.setLayout(row((self.text, 3), *((choice, 2) for choice in self._choices)))
        self.text.settled.connect(self.changed)
        self.days.activated.connect(self._ask_days)
        for choice in self._choices:
            choice.currentIndexChanged.connect(self.changed)

    @property
    def filter(self) -> Filter:
        agent, _, tone, outcome, model = (choice.currentData() for choice in self._choices)
        first, last = self._days()
        return Filter(agent, first, last, tone, outcome, model, self.text.text().strip())

    def model_name(self, model_id: str) -> str:
        return self.model.itemText(self.model.findData(model_id)) or model_id

    def clear(self) -> None:
        self.text.clear()
        for choice in self._choices:
            choice.setCurrentIndex(0)

    def showEvent(self, event: QShowEvent) -> None:
        self.find_names()

    def find_names(self) -> None:
        work = partial(review.filter_choices, self._shell.workspace)
        self._shell.tasks.read(self, work, self._offer_names, key="names")

    def _offer_names(self, found: tuple[dict[str, str], dict[str, str]]) -> None:
        for choice, names in zip((self.agent, self.model), found, strict=True):
            choice.offer(names)

    def _days(self) -> tuple[date | None, date | None]:
        if ago := _DAYS_AGO.get(self.days.currentData()):
            return date.today() - timedelta(ago[0]), date.today() - timedelta(ago[1])
        return self._chosen_days if self.days.currentData() == _CHOSEN else (None, None)

    def _ask_days(self) -> None:
        if self.days.currentData() == _CHOSEN:
            dialog = _DaysDialog(self, *self._chosen_days)
            dialog.finished.connect(
                lambda accepted: self._use_days(*(dialog.days if accepted else self._chosen_days))
            )
            dialog.open()

    def _use_days(self, first: date, last: date) -> None:
        self._chosen_days = first, last
        self.days.setItemText(self.days.currentIndex(), f"{first.day} {first:%b} to {last.day} {last:%b}")
        self.changed.emit()


class _DaysDialog(Dialog):
    def __init__(self, parent: QWidget, first: date, last: date) -> None:
        super().__init__(parent, "Choose days")
        self._ends = _day_field("First day", first), _day_field("Last day", last)
        show = button("Show", self.accept, "primary")
        show.setDefault(True)
        ends = row(label("From"), self._ends[0], label("to"), self._ends[1])
        self.setLayout(column(ends, row(None, button("Cancel", self.reject), show), gap=16, margin=20))

    @property
    def days(self) -> list[date]:
        return sorted(date(*end.date().getDate()) for end in self._ends)


def _day_field(name: str, day: date) -> QDateEdit:
    field = QDateEdit(QDate(day.year, day.month, day.day))
    field.setAccessibleName(name)
    field.setCalendarPopup(True)
    field.setDisplayFormat("d MMM yyyy")
    return field
