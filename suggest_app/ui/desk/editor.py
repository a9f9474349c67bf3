"""The text field for the reply: grey completion, undoable picks, and highlighted slots and typos."""

import re
from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPointF, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QSyntaxHighlighter,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit

from engine.text.tokens import SLOT
from suggest_app.ui.actions import EditorAction
from suggest_app.ui.theme import colors, font
from suggest_app.ui.widgets import set_kind
from suggest_app.workflows.spelling import WORD

Span = tuple[int, int]

_KEYS = {action.shortcuts[0]: action for action in EditorAction}
_NEXT_WORD = re.compile(r"(?<=\S)\s+(?=\S)")
_CLOSERS = set(" .,;:!?)\r")


def qt_length(text: str) -> int:
    """Qt counts an emoji as two characters, Python as one."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._misspelt: frozenset[str] = frozenset()

    def slots(self, text: str) -> list[Span]:
        return _spans(text, SLOT.finditer(text))

    def typos(self, text: str) -> list[Span]:
        words = WORD.finditer(text) if self._misspelt else ()
        return _spans(text, (word for word in words if word[0] in self._misspelt))

    def set_misspelt(self, words: frozenset[str]) -> None:
        if words != self._misspelt:
            self._misspelt = words
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        slot, typo = QTextCharFormat(), QTextCharFormat()
        slot.setBackground(QColor(colors().warning_soft))
        slot.setForeground(QColor(colors().warning))
        typo.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        typo.setUnderlineColor(QColor(colors().danger))
        for spans, look in ((self.slots(text), slot), (self.typos(text), typo)):
            for start, end in spans:
                self.setFormat(start, end - start, look)


def _spans(text: str, matches: Iterable[re.Match[str]]) -> list[Span]:
    spans, read, position = [], 0, 0
    for match in matches:
        start = position + qt_length(text[read : match.start()])
        read, position = match.end(), start + qt_length(match[0])
        spans.append((start, position))
    return spans


class Editor(QPlainTextEdit):
    text = ""
    edited = Signal()  # unlike textChanged, not for a change of marks or a loaded draft
    spelling_asked = Signal()
    focus_moved = Signal(bool)

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        set_kind(self, "bare")
        self.setFont(font(14))
        self.setAcceptDrops(False)  # a dropped file is the window's to import, not a path to send
        self.highlighter = Highlighter(self.document())
        self._asked, self._completed = "", ""  # a draft, and that draft with its completion taken
        self._taken: str | None = None  # the text as the last completion left it
        self.textChanged.connect(self._changed)
        self.cursorPositionChanged.connect(self.viewport().update)

    @property
    def is_at_end(self) -> bool:
        cursor = self.textCursor()
        return cursor.atEnd() and not cursor.hasSelection()

    @property
    def ghost(self) -> str:
        """The grey text. It stays while the agent types what it says."""
        fits = self.is_at_end and self.text.startswith(self._asked) and self._completed.startswith(self.text)
        rest = self._completed[len(self.text) :] if fits else ""
        return "" if rest.isspace() else rest

    def offer(self, draft: str, completion: str) -> None:
        self._asked, self._completed = draft, draft + completion
        self.viewport().update()

    def load(self, text: str) -> None:
        """Start afresh, with nothing to undo."""
        self.text, self._completed, self._taken = text, "", None
        self.highlighter.set_misspelt(frozenset())
        self.setPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def replace_all(self, text: str) -> None:
        self.selectAll()
        self.insert(text)

    def insert(self, text: str) -> None:
        """One step to undo, spaced from its neighbours, with its first slot selected."""
        cursor = self.textCursor()
        start, character = cursor.selectionStart(), self.document().characterAt
        before, after = character(start - 1) if start else " ", character(cursor.selectionEnd())
        cursor.beginEditBlock()
        cursor.insertText(" " * (not before.isspace()) + text + " " * after.isalnum())
        cursor.endEditBlock()
        self.setTextCursor(cursor)
        self.select_next(
            [span for span in self.highlighter.slots(self.text) if start <= span[0] < cursor.position()], 0
        )
        self.setFocus()

    def next_slot(self) -> bool:
        return self.select_next(self.highlighter.slots(self.text), self.textCursor().position())

    def select_next(self, spans: list[Span], position: int) -> bool:
        """Select the first span that ends after the position, going round at the end."""
        if spans:
            start, end = next((span for span in spans if span[1] > position), spans[0])
            cursor = self.textCursor()
            cursor.setPosition(start)
            cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
            self.setTextCursor(cursor)
        return bool(spans)

    def event(self, event: QEvent) -> bool:
        # Here and not in keyPressEvent, which Tab never reaches.
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent) and self._handle(event):
            return True
        if event.type() in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self.focus_moved.emit(event.type() == QEvent.Type.FocusIn)
        return super().event(event)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.text:
            self.highlighter.rehighlight()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if ghost := self.ghost:
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colors().muted))
                painter.setOpacity(0.8)
                self._lay_out(ghost).draw(painter, QPointF(0, self.cursorRect().top()))

    def _handle(self, event: QKeyEvent) -> bool:
        action = _KEYS.get(QKeySequence(event.keyCombination()))
        if event.matches(QKeySequence.StandardKey.MoveToNextWord):
            action = EditorAction.COMPLETE_WORD
        if action is EditorAction.SPELLING:
            self.spelling_asked.emit()
            return True
        if action is EditorAction.NEXT_SLOT:
            return self.next_slot()
        if self._follows_completion and self.text.endswith(" ") and event.text() in _CLOSERS:
            self.textCursor().deletePreviousChar()  # the completion's space gives way to what is typed
        return self._complete(action)

    @property
    def _follows_completion(self) -> bool:
        return self.text == self._taken and self.is_at_end

    def _complete(self, action: EditorAction | None) -> bool:
        """One Tab too many stays here: on the Send button, the next space would send."""
        ghost = self.ghost
        if action is EditorAction.DISMISS:
            self._taken = None
            self.offer("", "")
            return bool(ghost)
        if ghost and action in (EditorAction.COMPLETE, EditorAction.COMPLETE_WORD):
            self.insertPlainText(ghost if action is EditorAction.COMPLETE else _NEXT_WORD.split(ghost)[0])
            self._taken = self.text
            return True
        return action is EditorAction.COMPLETE and self._follows_completion

    def _changed(self) -> None:
        if (text := self.toPlainText()) != self.text:
            self.text, self._taken = text, None
            self.viewport().update()
            self.edited.emit()

    def _lay_out(self, ghost: str) -> QTextLayout:
        """From the cursor onwards, wrapped as typed text would be."""
        layout = QTextLayout(ghost.replace("\n", "\u2028"), self.font())
        margin = self.document().documentMargin()
        left, top, right = float(self.cursorRect().left()), 0.0, self.viewport().width() - margin
        if left + self.fontMetrics().horizontalAdvance(" " + ghost.lstrip().partition(" ")[0]) > right:
            left, top = margin, self.cursorRect().height()
        layout.beginLayout()
        while (line := layout.createLine()).isValid():
            line.setLineWidth(right - left)
            line.setPosition(QPointF(left, top))
            left, top = margin, top + line.height()
        layout.endLayout()
        return layout
