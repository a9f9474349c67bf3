"""Lets a supervisor pin the questions that no new model may answer worse."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QListWidget, QPlainTextEdit, QWidget

from suggest_app.formatting import one_line
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, button, column, label, row
from suggest_app.workflows import comparison
from suggest_app.workflows.comparison import PinnedQuestion

_ABOUT = (
    "A newly trained model that answers any of these worse than the old one is not activated without you."
)


class PinsDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Pinned questions")
        self._shell, self._pinned = shell, list[PinnedQuestion]()
        self.list, self.problem = QListWidget(), Banner("danger")
        self.list.setWordWrap(True)
        self.question = QLineEdit(placeholderText="A question, as a customer would ask it")
        self.reply = QPlainTextEdit(tabChangesFocus=True, placeholderText="What a good suggestion says")
        self.pin, self.unpin = button("Pin", self._pin, "primary"), button("Unpin", self._unpin)
        for part, name in (
            (self.list, "Pinned questions"),
            (self.question, "Question"),
            (self.reply, "Reply"),
        ):
            part.setAccessibleName(name)
        top = label("Pinned questions", "heading"), label(_ABOUT, "muted", wrap=True)
        buttons = row(self.unpin, None, button("Close", self.accept), self.pin)
        fields = self.question, (self.reply, 1), self.problem
        self.setLayout(column(*top, (self.list, 3), *fields, buttons, gap=10, margin=20))
        self.resize(680, 540)
        self.list.currentRowChanged.connect(lambda place: self.unpin.setEnabled(place >= 0))
        self.question.setFocus()
        shell.tasks.database(self, partial(comparison.pinned_questions, shell.workspace), self._show)

    def _pin(self) -> None:
        def pinned(found: list[PinnedQuestion]) -> None:
            self.question.clear()
            self.reply.clear()
            self._show(found)

        work = partial(comparison.pin, self._shell.workspace, self.question.text(), self.reply.toPlainText())
        self._shell.tasks.database(self, work, pinned, failed=self.problem.say, changes=["models"])

    def _unpin(self) -> None:
        work = partial(
            comparison.pin, self._shell.workspace, self._pinned[self.list.currentRow()].question, None
        )
        self._shell.tasks.database(self, work, self._show, failed=self.problem.say, changes=["models"])

    def _show(self, found: list[PinnedQuestion]) -> None:
        self._pinned = found
        self.problem.say("")
        self.list.clear()
        self.list.addItems([f"{one_line(each.question)}\n→ {one_line(each.reply)}" for each in found])
        self.unpin.setEnabled(False)
