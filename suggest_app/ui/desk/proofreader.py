"""Asks the engine for a completion, the tone and the misspelt words while the agent types."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QTextCursor

from engine.records import Conversation
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import pop_up
from suggest_app.workflows import assistance, spelling
from suggest_app.workflows.conversations import NO_CONVERSATION

_PAUSE = 200  # milliseconds


class Proofreader(QObject):
    tone_read = Signal(object)  # None for an empty draft
    declined = Signal()  # spelling was asked for in a language that has no dictionary
    advised = Signal()  # `advice` has changed

    def __init__(self, shell: Shell, editor: Editor) -> None:
        super().__init__(editor)
        self.tone: float | None = None
        self.is_english = True
        self.advice = ""  # what to say instead of a barred phrase in the draft
        self._conversation = NO_CONVERSATION
        self._shell, self._editor = shell, editor
        self._timer = QTimer(self, singleShot=True, interval=_PAUSE)
        self._timer.timeout.connect(self._read)
        editor.edited.connect(self._edited)
        editor.spelling_asked.connect(self._correct_next)
        editor.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        editor.customContextMenuRequested.connect(self._context_menu)

    def open(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self.tone_read.emit(None)
        self._read()

    def follow_language(self, is_english: bool) -> None:
        self.is_english = is_english
        self._editor.highlighter.set_misspelt(frozenset())

    def _edited(self) -> None:
        if not self._timer.isActive():
            self._timer.start()
        text = self._editor.text
        if text.strip() and self._editor.is_at_end and not self._editor.ghost:
            self._ask(assistance.complete, partial(self._editor.offer, text), text, self.tone)

    def _read(self) -> None:
        if not (self._editor.text.strip() and self.is_english):
            self.tone_read.emit(None)
        if self._editor.text.strip():
            self._ask(assistance.analyse_draft, self._show, self._editor.text)
        else:
            self._advise("")

    def _advise(self, advice: str) -> None:
        if advice != self.advice:
            self.advice = advice
            self.advised.emit()

    def _ask(self, function: Callable[..., Any], done: Callable[[Any], None], *args: object) -> None:
        """Ask the engine about the open ticket. A failure is quiet, as the cards already report it."""
        asked = self._conversation

        def answered(result: object) -> None:
            if asked == self._conversation:
                done(result)

        tasks = self._shell.tasks
        tasks.model(self, function, asked, *args, done=answered, failed=lambda _: None, key=function.__name__)

    def _show(self, reading: assistance.DraftAnalysis) -> None:
        self._advise(reading.advice if self._editor.text.strip() else "")
        if self._editor.text.strip() and self.is_english:
            self.tone_read.emit(reading.tone)
            self._editor.highlighter.set_misspelt(reading.misspelt)

    def _correct_next(self) -> None:
        """Offer corrections. The draft is read afresh, as the word that was just typed has no mark yet."""
        if not self.is_english:
            self.declined.emit()
            return
        self._timer.stop()
        self._ask(assistance.analyse_draft, self._correct, self._editor.text)

    def _correct(self, reading: assistance.DraftAnalysis) -> None:
        self._show(reading)
        if not self._timer.isActive():  # or the agent is typing again, and would type over the selection
            typos = self._editor.highlighter.typos(self._editor.text)
            self._offer_corrections(typos, self._editor.textCursor().position() - 1)

    def _context_menu(self, point: QPoint) -> None:
        position = self._editor.cursorForPosition(point).position()
        typos = [
            span
            for span in self._editor.highlighter.typos(self._editor.text)
            if span[0] <= position <= span[1]
        ]
        if not self._offer_corrections(typos, 0):
            menu = self._editor.createStandardContextMenu(point)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            menu.popup(self._editor.mapToGlobal(point))

    def _offer_corrections(self, typos: list[tuple[int, int]], position: int) -> bool:
        if found := self._editor.select_next(typos, position):
            word = self._editor.textCursor().selectedText()
            self._shell.tasks.model(
                self, assistance.respell, word, done=partial(self._choose, word), key="respell"
            )
        return found

    def _choose(self, word: str, corrections: list[str]) -> None:
        if self._editor.textCursor().selectedText() == word:
            choices = {each: partial(self._editor.insertPlainText, each) for each in corrections}
            choices[f"Add “{word}” to the dictionary"] = partial(self._learn, word)
            pop_up(self._editor, choices, self._editor.cursorRect().bottomLeft())

    def _learn(self, word: str) -> None:
        self._editor.moveCursor(QTextCursor.MoveOperation.Right)
        work = partial(spelling.learn, self._shell.workspace, word)
        self._shell.tasks.database(self, work, lambda _: self._read())
