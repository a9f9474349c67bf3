"""Asks until which day and time a ticket is snoozed, and words that moment for the queue."""

from collections.abc import Callable
from datetime import datetime, timedelta

from PySide6.QtCore import QDate, QDateTime, QTime
from PySide6.QtWidgets import QDateEdit, QTimeEdit, QWidget

from store.keys import now
from suggest_app.formatting import day, moment
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.widgets import button, column, label, row

_FURTHEST = 5  # years; a later date is a slip of the finger


def soon(at: datetime) -> str:
    """Word a coming moment in a few letters: a time today, a weekday this week, and otherwise a date."""
    local, days = at.astimezone(), at.astimezone().date() - now().astimezone().date()
    return f"{local:%H:%M}" if not days else f"{local:%a %H:%M}" if days < timedelta(7) else day(at)


class SnoozeDialog(Dialog):
    """Starts at nine tomorrow. The arrow keys step the day, and the field's button opens a calendar."""

    def __init__(self, parent: QWidget, then: Callable[[datetime], object]) -> None:
        super().__init__(parent, "Snooze")
        today = QDate.currentDate()
        self.date, self.time = QDateEdit(today.addDays(1)), QTimeEdit(QTime(9, 0))
        self.date.setDisplayFormat("d MMM yyyy")
        self.date.setCalendarPopup(True)
        self.date.setDateRange(today, today.addYears(_FURTHEST))
        self.date.setAccessibleName("Day")
        self.time.setDisplayFormat("HH:mm")
        self.time.setAccessibleName("Time")
        self.outcome, self.confirm = label(kind="muted"), button("Snooze", self.accept, "primary")
        self.confirm.setDefault(True)
        for field in (self.date, self.time):
            field.dateTimeChanged.connect(self._check)
        self.accepted.connect(lambda: then(self._until))
        buttons = row(None, button("Cancel", self.reject), self.confirm)
        fields = row((self.date, 2), (self.time, 1))
        self.setLayout(
            column(label("Snooze until", "heading"), fields, self.outcome, buttons, gap=12, margin=20)
        )
        self.setMinimumWidth(380)
        self.date.setFocus()
        self._check()

    @property
    def _until(self) -> datetime:
        return datetime.fromtimestamp(
            QDateTime(self.date.date(), self.time.time()).toSecsSinceEpoch()
        ).astimezone()

    def _check(self) -> None:
        until = self._until
        self.confirm.setEnabled(until > now())
        self.outcome.setText(
            f"It comes back on {until:%A} {moment(until)}." if until > now() else "That time has passed."
        )
