"""The text field for the reply: grey completion, undoable picks, and marks on borrowed text."""

import re
from collections.abc import Iterable, Sequence

from PySide6.QtCore import QEvent, QMimeData, QPointF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QTextCharFormat,
    QTextCursor,
    QTextLayout,
)
from PySide6.QtWidgets import QPlainTextEdit, QTextEdit
from rapidfuzz.distance import Postfix, Prefix

from suggest_app.ui.actions import EditorAction
from suggest_app.ui.desk.attachment_bar import holds_files
from suggest_app.ui.desk.highlighter import BOLD, Highlighter, Span, qt_length
from suggest_app.ui.theme import colors, font
from suggest_app.ui.widgets import set_kind

_KEYS = {action.shortcuts[0]: action for action in EditorAction}
_NEXT_WORD = re.compile(r"(?<=\S)\s+(?=\S)")
_MEASURED = 5000  # characters, which fill any screen
_CLOSERS = set(" .,;:!?)\r")


def _shifted(spans: Iterable[Span], before: str, after: str) -> tuple[Span, ...]:
    """Move spans along with an edit. A span goes once the edit has replaced all of it."""
    head = Prefix.similarity(before, after)
    tail = Postfix.similarity(before[head:], after[head:])
    old_end, growth = len(before) - tail, len(after) - len(before)
    return tuple(
        (
            start + growth if start >= old_end else min(start, head),
            end if end <= head else max(end, old_end) + growth,
        )
        for start, end in spans
        if not (head <= start + 1 and end - 1 <= old_end and old_end > head)
    )


class Editor(QPlainTextEdit):
    text = ""
    borrowed: tuple[Span, ...] = ()  # where the text was written for another customer
    edited = Signal()  # unlike textChanged, not for a change of marks or a loaded draft
    files_pasted = Signal(QMimeData)
    spelling_asked = Signal()
    focus_moved = Signal(bool)

    def __init__(self, name: str, placeholder: str) -> None:
        super().__init__(placeholderText=placeholder, tabChangesFocus=True)
        self.setAccessibleName(name)
        set_kind(self, "bare")
        self.setFont(font(14))
        self.setAcceptDrops(False)  # a dropped file is the composer's to attach, and no path to send
        self.highlighter = Highlighter(self.document())
        self._asked, self._completed = "", ""  # a draft, and that draft with its completion taken
        self._taken: str | None = None  # the text as the last completion left it
        self._covered_height = self._asked_height = 0
        self.textChanged.connect(self._changed)
        self.cursorPositionChanged.connect(self.viewport().update)

    @property
    def is_at_end(self) -> bool:
        cursor = self.textCursor()
        return cursor.atEnd() and not cursor.hasSelection()

    @property
    def ghost(self) -> str:
        """Return the grey text. It stays while the agent types what it says."""
        fits = self.is_at_end and self.text.startswith(self._asked) and self._completed.startswith(self.text)
        rest = self._completed[len(self.text) :] if fits else ""
        return "" if rest.isspace() else rest

    def sizeHint(self) -> QSize:
        """Ask for the height of the text and a spare line, or of what covers it."""
        layout, block, height = self.document().documentLayout(), self.document().firstBlock(), 0.0
        while block.isValid() and block.position() < _MEASURED:
            height, block = height + layout.blockBoundingRect(block).height(), block.next()
        return QSize(0, max(round(height) + self.fontMetrics().lineSpacing(), self._covered_height))

    def minimumSizeHint(self) -> QSize:
        return QSize(0, 2 * self.fontMetrics().lineSpacing())

    def cover(self, height: int) -> None:
        """Make room for something of this height that lies over the text, or with 0 give it back."""
        self._covered_height, policy = height, Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if height else policy.ScrollBarAsNeeded)
        self._ask_for_room()

    def offer(self, draft: str, completion: str) -> None:
        self._asked, self._completed = draft, draft + completion
        self.viewport().update()

    def load(self, text: str, borrowed: Iterable[Sequence[int]] = ()) -> None:
        """Start afresh, with nothing to undo."""
        self.text, self._completed, self._taken = text, "", None
        self.highlighter.set_misspelt(frozenset())
        self.setPlainText(text)
        self._mark((start, end) for start, end in borrowed)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self._ask_for_room()

    def replace_all(self, text: str) -> None:
        self.selectAll()
        self.insert(text)

    def replace_part(self, old: str, new: str) -> bool:
        """Put `new` in the place of `old`, unless the text no longer holds that."""
        if (start := self.text.find(old)) >= 0:
            self.setTextCursor(self._cursor_over(start, start + len(old)))
            self.insert(new)
        return start >= 0

    def insert_paragraph(self, text: str, is_borrowed: bool = False) -> None:
        """Insert text between blank lines. Borrowed text stays marked until it is replaced or sent."""
        cursor, encoded = self.textCursor(), self.text.encode("utf-16-le", "surrogatepass")
        before, after = (
            part.decode("utf-16-le", "surrogatepass")
            for part in (encoded[: 2 * cursor.selectionStart()], encoded[2 * cursor.selectionEnd() :])
        )
        above = "\n" * (2 - min(2, len(before) - len(before.rstrip("\n")))) if before else ""
        below = "\n" * (2 - min(2, len(after) - len(after.lstrip("\n")))) if after else ""
        self.insert(above + text + below)
        if is_borrowed:
            start = len(before + above)
            self._mark([*self.borrowed, (start, min(start + len(text), len(self.text)))])
            self.edited.emit()

    def insert(self, text: str) -> None:
        """Insert text as one step to undo, spaced from its neighbours, and select its first slot."""
        cursor = self.textCursor()
        start, character = cursor.selectionStart(), self.document().characterAt
        before, after = character(start - 1) if start else " ", character(cursor.selectionEnd())
        cursor.beginEditBlock()
        left, right = (
            not (before.isspace() or text[:1].isspace()),
            after.isalnum() and not text[-1:].isspace(),
        )
        cursor.insertText(" " * left + text + " " * right)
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

    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        return holds_files(source) or super().canInsertFromMimeData(source)

    def insertFromMimeData(self, source: QMimeData) -> None:
        if holds_files(source):
            self.files_pasted.emit(source)
        else:
            super().insertFromMimeData(source)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._ask_for_room()
        if (
            event.size().height() > event.oldSize().height()
        ):  # it scrolled for want of the room that it now has
            self.verticalScrollBar().setValue(0)
            self.ensureCursorVisible()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and self.text:
            self.highlighter.rehighlight()
            self._mark(self.borrowed)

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
        if action is EditorAction.BOLD and not self.isReadOnly():
            self._toggle_bold()
            return True
        if action is EditorAction.NEXT_SLOT:
            return self.next_slot()
        if self._follows_completion and self.text.endswith(" ") and event.text() in _CLOSERS:
            self.textCursor().deletePreviousChar()  # the completion's space gives way to what is typed
        return self._complete(action)

    def _toggle_bold(self) -> None:
        """Put Markdown's stars around the selection or the word at the cursor, or take them away."""
        cursor = self.textCursor()
        if not cursor.hasSelection():
            cursor.select(QTextCursor.SelectionType.WordUnderCursor)
        selected = cursor.selectedText()
        words = selected.strip()
        bold = words[2:-2] if BOLD.fullmatch(words) else f"**{words}**"
        cursor.insertText(selected.replace(words, bold, 1) if words else selected + bold)
        if not words:
            cursor.setPosition(cursor.position() - 2)
        self.setTextCursor(cursor)

    @property
    def _follows_completion(self) -> bool:
        return self.text == self._taken and self.is_at_end

    def _complete(self, action: EditorAction | None) -> bool:
        """Take the grey text. One Tab too many stays here, as a space on the Send button would send."""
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

    def _ask_for_room(self) -> None:
        """Tell the layout of a new height. Most keys change none, and laying out the page takes time."""
        if (height := self.sizeHint().height()) != self._asked_height:
            self._asked_height = height
            self.updateGeometry()

    def _changed(self) -> None:
        if (text := self.toPlainText()) != self.text:
            before, self.text, self._taken = self.text, text, None
            if self.borrowed:
                self._mark(_shifted(self.borrowed, before, text))
            self.viewport().update()
            self._ask_for_room()
            self.edited.emit()

    def _mark(self, borrowed: Iterable[Span]) -> None:
        self.borrowed, marks = tuple(borrowed), []
        for start, end in self.borrowed:
            marks.append(mark := QTextEdit.ExtraSelection())
            mark.cursor, look = self._cursor_over(start, end), QTextCharFormat()
            look.setBackground(QColor(colors().warning_soft))
            mark.format = look
        self.setExtraSelections(marks)

    def _cursor_over(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(qt_length(self.text[:start]))
        cursor.setPosition(qt_length(self.text[:end]), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _lay_out(self, ghost: str) -> QTextLayout:
        """Lay out the grey text from the cursor onwards, wrapped as typed text would be."""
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
