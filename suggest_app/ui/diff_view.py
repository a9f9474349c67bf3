"""Shows what an agent changed, word by word."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QTextEdit

from suggest_app.formatting import counted
from suggest_app.ui.theme import colors, font
from suggest_app.ui.widgets import set_kind
from suggest_app.workflows.word_diff import differences

_LONGEST = 10_000  # characters; laying out a megabyte would stall the window


class DifferenceView(QTextEdit):
    """Removed words are struck through and added words underlined, so colour is not the only sign."""

    def __init__(self) -> None:
        super().__init__(readOnly=True, undoRedoEnabled=False)
        self._runs: list[tuple[str, str]] = []
        self.setAccessibleName("Changes to the suggestion")
        self.setFont(font(14))
        set_kind(self, "bare")

    def compare(self, before: str, after: str) -> None:
        self._runs = differences(_readable(before), _readable(after))
        self._write()

    def mark(self, terms: Sequence[str]) -> None:
        """Highlight the words that were searched for."""
        marks = []
        for term in terms:
            cursor = QTextCursor(self.document())
            while not (cursor := self.document().find(term, cursor)).isNull():
                marks.append(mark := QTextEdit.ExtraSelection())
                mark.cursor = cursor
                mark.format.setBackground(QColor(colors().warning_soft))
        self.setExtraSelections(marks)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._write()

    def _write(self) -> None:
        self.clear()
        cursor = QTextCursor(self.document())
        for (before, removed), (operation, text) in pairwise([("", ""), *self._runs]):
            words = text.lstrip() or text
            space = text.removesuffix(words)
            is_replacement = (before, operation) == ("delete", "insert") and removed.startswith(space)
            cursor.insertText(" " if is_replacement else space, _look("equal"))  # and no line break twice
            cursor.insertText(words, _look(operation))


def fitted_difference(tallest: int) -> DifferenceView:
    """Make a view that is as tall as its text, up to a limit past which it scrolls."""
    view = DifferenceView()
    view.document().setDocumentMargin(0)
    view.setFixedHeight(24)
    resized = view.document().documentLayout().documentSizeChanged
    resized.connect(lambda size: view.setFixedHeight(min(max(round(size.height()) + 6, 24), tallest)))
    return view


def _readable(text: str) -> str:
    more = len(text) - _LONGEST
    return f"{text[:_LONGEST]}… and {counted(more, 'more character')}" if more > 0 else text


def _look(operation: str) -> QTextCharFormat:
    look, theme = QTextCharFormat(), colors()
    if operation != "equal":
        added = operation == "insert"
        look.setForeground(QColor(theme.success if added else theme.danger))
        look.setBackground(QColor(theme.success_soft if added else theme.danger_soft))
        look.setFontUnderline(added)
        look.setFontStrikeOut(not added)
    return look
