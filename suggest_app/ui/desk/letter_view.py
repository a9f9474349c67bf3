"""Shows the first card for a mail with several requests: each request, with the answer chosen for it."""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QSize, Signal
from PySide6.QtWidgets import QFrame, QWidget

from engine.records import Letter, Request, Suggestion
from suggest_app.placeholders import gap_for, gist
from suggest_app.ui.actions import DeskAction
from suggest_app.ui.desk.excerpts import Excerpt
from suggest_app.ui.stock import Stock
from suggest_app.ui.widgets import (
    Line,
    action_button,
    announce,
    chip,
    column,
    label,
    plain_tip,
    row,
    set_kind,
)

NO_ANSWER = "No answer. Write your own."
_USUAL_REQUESTS = 4
_SAME = "Answered above."
_KEYS = f"{DeskAction.REQUEST.native_keys}: next request. {DeskAction.ANSWER.native_keys}: another answer."


class Composed(NamedTuple):
    """A letter with one choice made for each request."""

    card: Suggestion  # as it would be sent, without gaps
    draft: str  # as it goes into the editor, with them
    answers: tuple[str, ...]  # each request's answer or gap


def compose(letter: Letter, choices: list[int]) -> Composed:
    """Write the letter. A choice past a request's last answer leaves a gap."""
    pairs = list(zip(letter.requests, choices, strict=True))
    chosen = [request.answers[choice : choice + 1] for request, choice in pairs]
    drafted = [
        answer or (Suggestion(gap_for(request.text), "library", 0),)
        for request, answer in zip(letter.requests, chosen, strict=True)
    ]
    sent, draft = (
        replace(letter, requests=tuple(Request("", answer) for answer in answers)).text()
        for answers in (chosen, drafted)
    )
    used = [each for answer in chosen for each in answer]
    tone, source = sum(each.tone for each in used) / max(1, len(used)), (used or drafted[0])[0].source
    card = Suggestion(sent, source, tone, needs_check=any(each.needs_check for each in used))
    return Composed(card, draft, tuple(answer[0].text for answer in drafted))


def _question_in(request: str) -> str:
    """Give a request from its first question on, as one line has no room for the story before it."""
    parts = re.split(r"(?<=[.!?])\s+", request.strip())
    start = next((place for place, part in enumerate(parts) if part.endswith("?")), None)
    return gist(request).removeprefix("… ") if start is None else " ".join(parts[start:])


class RequestRow(QFrame):
    """Shows one request above its answer or its gap."""

    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        set_kind(self, "part")
        self._answers: tuple[Suggestion, ...] = ()
        self.asked, self.answer = Line(kind="small"), Excerpt()
        self.gap, self.count = chip(NO_ANSWER, "warning"), label(kind="small")
        back, onward = (
            action_button(action, partial(self.stepped.emit, step), "tiny", icon, text="")
            for action, step, icon in ((DeskAction.ANSWER_BACK, -1, "left"), (DeskAction.ANSWER, 1, "right"))
        )
        self._steps = QWidget()
        self._steps.setLayout(row(back, self.count, onward, gap=0))
        for step in (back, onward):
            step.setIconSize(QSize(11, 11))
        top = row((self.asked, 1), self._steps, gap=4)
        self.setLayout(column(top, self.answer, self.gap, gap=1, margin=(7, 0, 0, 0)))

    def open(self, request: Request) -> None:
        self._answers = request.answers
        self.asked.setText(_question_in(request.text))
        self.asked.setToolTip(plain_tip(request.text))

    def display(self, choice: int, is_current: bool, is_repeated: bool) -> None:
        answers = self._answers
        is_gap = choice == len(answers)
        self.answer.setText("" if is_gap else _SAME if is_repeated else answers[choice].text)
        self.answer.setVisible(not is_gap)
        self.gap.setVisible(is_gap)
        self.count.setText(f"{'–' if is_gap else choice + 1}/{len(answers)}")
        self._steps.setVisible(bool(answers))
        set_kind(self, is_current, "active")


class LetterView(QWidget):
    """Keeps the agent's choices for one letter. After a request's last answer comes the choice of none."""

    switched = Signal(object, object)  # the letter as it was `Composed` before, and as it is now
    moved = Signal(QWidget)  # the row of the request that the keys now act on

    def __init__(self) -> None:
        super().__init__(visible=False)
        self.rows: list[RequestRow] = []
        self._letter: Letter | None = None
        self._choices: list[int] = []
        self._current = 0
        rows = column(gap=6)
        self._stock = Stock(rows, self._make_row, RequestRow.open, _USUAL_REQUESTS)
        self.setLayout(column(rows, Line(_KEYS, "small"), gap=5))

    @property
    def composed(self) -> Composed | None:
        return compose(self._letter, self._choices) if self._letter else None

    @property
    def summary(self) -> str:
        """Say how many of the requests have an answer, or nothing without a letter."""
        requests = self._letter.requests if self._letter else ()
        answered = sum(
            choice < len(each.answers) for each, choice in zip(requests, self._choices, strict=True)
        )
        return f"Letter · {answered} of {len(requests)} answered" if requests else ""

    def display(self, letter: Letter | None) -> None:
        """Show a letter. The same one again keeps its choices."""
        if letter != self._letter:
            self.open(letter)

    def open(self, letter: Letter | None) -> None:
        """Show a letter with the first answer to each request."""
        self._letter, self._current = letter, 0
        self.rows = self._stock.fill(letter.requests if letter else ())
        self._choices = [0] * len(self.rows)
        self._show_choices()
        self.setVisible(bool(letter))

    def next_request(self) -> None:
        if self.rows:
            self._current = (self._current + 1) % len(self.rows)
            self._show_choices()
            self._draw_attention()

    def switch(self, step: int, place: int | None = None) -> None:
        """Show another answer to the request at `place`, or else to the current one."""
        if not (self._letter and (before := self.composed)):
            return
        place = self._current = self._current if place is None else place
        self._choices[place] = (self._choices[place] + step) % (len(self._letter.requests[place].answers) + 1)
        self._show_choices()
        self._draw_attention()
        if (after := self.composed) and after.answers != before.answers:
            self.switched.emit(before, after)

    def _make_row(self, place: int) -> RequestRow:
        made = RequestRow()
        made.stepped.connect(partial(self.switch, place=place))
        return made

    def _show_choices(self) -> None:
        answers = composed.answers if (composed := self.composed) else ()
        for place, each in enumerate(self.rows):
            each.display(self._choices[place], place == self._current, answers[place] in answers[:place])

    def _draw_attention(self) -> None:
        current = self.rows[self._current]
        announce(self, f"{current.asked.text()} {current.answer.text() or NO_ANSWER}")
        self.moved.emit(current)
