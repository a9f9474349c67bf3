"""Lists the macros, reusable replies and articles that match what the agent types after a slash."""

import re
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QListWidget, QListWidgetItem

from engine.records import Conversation, Suggestion
from suggest_app.formatting import one_line
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.desk.highlighter import qt_length
from suggest_app.ui.desk.suggestion_panel import SOURCES
from suggest_app.ui.icons import icon
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import plain_tip, set_kind
from suggest_app.workflows import snippets
from suggest_app.workflows.conversations import NO_CONVERSATION
from suggest_app.workflows.snippets import Snippet

# Not the slash of "and/or", a link or "1 / 2".
_QUERY = re.compile(r"(?:^|(?<=\s))/(\w[\w ]{0,30})?$")
_ROWS = 7
NOTHING_YET = "There are no macros, reusable replies or articles yet."


class SnippetList(QListWidget):
    """Leaves the focus in the editor, whose arrow keys, Enter, Tab and Esc it borrows while it is shown."""

    taken = Signal(Suggestion)  # while the editor has the slash and the query selected

    def __init__(self, shell: Shell, editor: Editor) -> None:
        super().__init__(editor)
        self.setAccessibleName("Macros, replies and articles")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.conversation = NO_CONVERSATION
        self._shell, self._editor = shell, editor
        self._asked: tuple[Conversation, str] | None = None  # the search that is wanted
        self._shown: tuple[Conversation, str] | None = None  # the search that the list answers
        self._found: list[Snippet] = []
        set_kind(self, "floating")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        self.itemClicked.connect(self._take)
        editor.edited.connect(self._search)
        editor.installEventFilter(self)

    def dismiss(self) -> None:
        self._asked = self._shown = None
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusOut:
            self.dismiss()
        if event.type() != QEvent.Type.KeyPress or not isinstance(event, QKeyEvent) or self.isHidden():
            return False
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab):
            self._take()
        elif event.key() == Qt.Key.Key_Escape:
            self.dismiss()
        else:
            return False
        return True

    def _query(self) -> re.Match[str] | None:
        cursor = self._editor.textCursor()
        cursor.setPosition(max(0, cursor.position() - 40), QTextCursor.MoveMode.KeepAnchor)
        return _QUERY.search(cursor.selectedText())

    def _search(self) -> None:
        if not (query := self._query()):
            self.dismiss()
            return
        asked = self._asked = self.conversation, query[1] or ""
        if self.isVisible():  # at once, so that a quick Enter takes nothing that has ceased to match
            self._list(snippets.matching(self._found, asked[1]))
        tasks, work = self._shell.tasks, partial(snippets.search_macros, self._shell.workspace, *asked)
        tasks.read(self, work, partial(self._answered, asked, False), key="macros")
        done = partial(self._answered, asked, True)
        tasks.model(self, snippets.search_all, *asked, done=done, failed=lambda _: None, key="all")

    def _answered(self, asked: tuple[Conversation, str], is_whole: bool, found: list[Snippet]) -> None:
        if asked != self._asked or asked == self._shown:
            return
        if is_whole:
            self._shown = asked
            self._list(found, [] if asked[1] else [NOTHING_YET])
        else:
            self._list(found + [each for each in self._found if each.source != "macro" and self.isVisible()])

    def _list(self, found: list[Snippet], otherwise: Sequence[str] = ()) -> None:
        chosen = [each.text for each in self._found[self.currentRow() :][:1] if self.currentRow() > 0]
        self._found = found
        self.clear()
        self.addItems([] if found else list(otherwise))
        for each in found:
            glyph, source = SOURCES[each.source]
            item = QListWidgetItem(icon(glyph), one_line("  —  ".join(filter(None, [each.title, each.text]))))
            item.setToolTip(plain_tip(f"{source}: {each.text}"))
            self.addItem(item)
        rows = (place for place, each in enumerate(found) if each.text in chosen and self.isVisible())
        self.setCurrentRow(next(rows, 0 if found else -1))
        self._place()

    def _place(self) -> None:
        """Float above the cursor's line, which may be far down a long draft."""
        window, top = self._editor.window(), self._editor.cursorRect().top()
        self.setParent(window)
        height = min(self.count(), _ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        self.resize(self._editor.width(), height)
        self.move(self._editor.mapTo(window, QPoint(0, top - height - 4)))
        self.setVisible(self.count() > 0)
        self.raise_()

    def _take(self) -> None:
        query = self._query()
        if query and self._found:
            cursor = self._editor.textCursor()
            cursor.setPosition(cursor.position() - qt_length(query[0]), QTextCursor.MoveMode.KeepAnchor)
            self._editor.setTextCursor(cursor)
            self.taken.emit(self._found[self.currentRow()].card)
        self.dismiss()
