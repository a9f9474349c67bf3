"""The list of macros that opens above the editor when the agent types /."""

import re
from functools import partial

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QTextCursor
from PySide6.QtWidgets import QListWidget

from engine.records import Conversation, Macro
from suggest_app.formatting import one_line
from suggest_app.ui.desk.editor import Editor, qt_length
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import set_kind
from suggest_app.workflows import tickets
from suggest_app.workflows.conversations import NO_CONVERSATION

# Not the slash of "and/or", a link or "1 / 2".
_QUERY = re.compile(r"(?:^|(?<=\s))/(\w[\w ]{0,30})?$")
_ROWS = 6
NO_MACROS = "There are no macros yet. Write them in the Library."


class MacroList(QListWidget):
    """The focus stays in the editor, whose arrow keys, Enter, Tab and Esc it borrows while shown."""

    def __init__(self, shell: Shell, editor: Editor) -> None:
        super().__init__(editor)
        self.setAccessibleName("Macros")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.conversation = NO_CONVERSATION
        self._shell, self._editor = shell, editor
        self._macros: list[Macro] | None = None  # read anew for each search
        self._found: list[Macro] = []
        set_kind(self, "floating")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        self.itemClicked.connect(self._take)
        editor.edited.connect(self._search)
        editor.installEventFilter(self)

    def dismiss(self) -> None:
        self._macros = None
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
        elif self._macros is None:
            work = partial(tickets.filled_macros, self._shell.workspace, self.conversation)
            self._shell.tasks.read(self, work, partial(self._loaded, self.conversation), key="macros")
        else:
            self._list(_matching(self._macros, query[1] or ""), [] if query[1] else [NO_MACROS])

    def _loaded(self, conversation: Conversation, macros: list[Macro]) -> None:
        if conversation == self.conversation:  # they hold this customer's details
            self._macros = macros
            self._search()

    def _list(self, found: list[Macro], otherwise: list[str]) -> None:
        self._found = found
        self.clear()
        self.addItems([one_line(f"{macro.title}  —  {macro.text}") for macro in found] or otherwise)
        self.setCurrentRow(0 if found else -1)
        self.setParent(self._editor.window())
        height = min(self.count(), _ROWS) * self.sizeHintForRow(0) + 2 * self.frameWidth()
        self.resize(self._editor.width(), height)
        self.move(self._editor.mapTo(self._editor.window(), QPoint(0, -height - 4)))
        self.setVisible(self.count() > 0)
        self.raise_()

    def _take(self) -> None:
        query = self._query()
        if query and self._found:
            cursor = self._editor.textCursor()
            cursor.setPosition(cursor.position() - qt_length(query[0]), QTextCursor.MoveMode.KeepAnchor)
            self._editor.setTextCursor(cursor)
            self._editor.insert(self._found[self.currentRow()].text)
        self.dismiss()


def _matching(macros: list[Macro], query: str) -> list[Macro]:
    """Those with every word, best title first."""
    words = query.casefold().split()
    found = [
        macro for macro in macros if all(word in f"{macro.title} {macro.text}".casefold() for word in words)
    ]
    return sorted(found, key=lambda macro: -sum(word in macro.title.casefold() for word in words))[:50]
