"""Asks for a better wording of a reply or a macro."""

from collections.abc import Callable, Sequence

from PySide6.QtGui import QShortcut, QTextCursor
from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.diff_view import DifferenceView
from suggest_app.ui.theme import font
from suggest_app.ui.widgets import button, column, frame, label, row


class WordingDialog(Dialog):
    """Edits a text beside any `ticket`, and shows its changes from `before` as they are typed.

    A `title` gets its own field.
    """

    def __init__(
        self,
        parent: QWidget,
        heading: str,
        hint: str,
        before: str,
        text: str,
        verb: str,
        title: str | None = None,
        ticket: Sequence[Bubble] = (),
    ) -> None:
        super().__init__(parent, heading)
        self.title = QLineEdit(title or "", placeholderText="Title, or the question that it answers")
        self.editor = QPlainTextEdit(text, tabChangesFocus=True)
        self.editor.setFont(font(14))
        self.editor.setAccessibleName("Wording")
        self.title.setAccessibleName("Title")
        self._before, self._difference = before, DifferenceView()
        self._save = button(verb, self.accept, "primary")
        changes = frame(column(label("Changes", "section"), self._difference, gap=4, margin=12))
        buttons = row(label("Ctrl+Enter saves", "small"), None, button("Cancel", self.reject), self._save)
        top = label(heading, "heading"), label(hint, "muted", wrap=True), self.title
        self.ticket = ConversationView()
        writing = column(*top, (self.editor, 1), (changes, 1), buttons, gap=12)
        self.setLayout(row((self.ticket, 2), (writing, 3), gap=20, margin=20))
        self.ticket.display(ticket)
        self.ticket.setVisible(bool(ticket))
        self.title.setVisible(title is not None)
        changes.setVisible(bool(before))
        self.resize(*((1000, 540) if ticket else (640, 460)))
        self._take_keys()

    @property
    def text(self) -> str:
        return self.editor.toPlainText().strip()

    def ask(self, on_save: Callable[[], object]) -> None:
        self.accepted.connect(on_save)
        self.open()

    def _take_keys(self) -> None:
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(keys, self, self._save.click)
        self.editor.textChanged.connect(self._compare)
        self.editor.moveCursor(QTextCursor.MoveOperation.End)
        self.editor.setFocus()
        self._compare()

    def _compare(self) -> None:
        self._difference.compare(self._before, self.text)
        self._save.setEnabled(bool(self.text))
