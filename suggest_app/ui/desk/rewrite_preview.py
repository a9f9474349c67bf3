"""Shows a rewrite of the draft over the editor as a difference until it is taken or refused."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame

from engine.records import Suggestions
from suggest_app import formatting
from suggest_app.ui.actions import DeskAction, RewriteAction
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.diff_view import DifferenceView
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import action_button, column, label, row, set_kind
from suggest_app.workflows.assistance import Offer, Rewrite, rewrite
from suggest_app.workflows.conversations import NO_CONVERSATION

_TAKING = Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Tab
_PAGING = Qt.Key.Key_PageUp, Qt.Key.Key_PageDown
_AROUND_TEXT = 50  # pixels for the heading, its buttons and the margins


class RewritePreview(QFrame):
    """Leaves the focus in the editor. Typing there refuses the rewrite, as Esc does."""

    shown = Signal(Offer)
    taken = Signal(str)
    declined = Signal(str)  # why there is no rewrite
    covered = Signal(bool)

    def __init__(self, shell: Shell, editor: Editor) -> None:
        super().__init__(editor)
        self.conversation = NO_CONVERSATION
        self.text = ""
        self._shell, self._editor = shell, editor
        self._asked: tuple[str, float] | None = None
        self._build()
        self.hide()
        editor.edited.connect(self.dismiss)
        editor.installEventFilter(self)

    def ask(self, tone: float) -> None:
        asked = self._asked = self._editor.text, tone
        done, failed = (
            partial(self._offer, asked),
            lambda cause: self._offer(asked, Rewrite(None, reason=cause)),
        )
        self._shell.tasks.model(
            self, rewrite, *asked, self.conversation, done=done, failed=failed, key="rewrite"
        )

    def follow(self, tone: float) -> None:
        """Until the agent decides or types, the rewrite moves with the slider."""
        if self._asked and self._asked[1] != tone:
            self.ask(tone)

    def dismiss(self) -> None:
        self._asked = None
        self._cover(False)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.setGeometry(self._editor.rect())
        if (
            not isinstance(event, QKeyEvent)
            or event.key() not in (*_TAKING, *_PAGING, Qt.Key.Key_Escape)
            or self.isHidden()
        ):
            return False
        if event.type() == QEvent.Type.KeyPress and event.key() in _PAGING:
            self.difference.keyPressEvent(event)
        elif event.type() == QEvent.Type.KeyPress:
            (self._take if event.key() in _TAKING else self.dismiss)()
        event.accept()  # also as a shortcut: Ctrl+Enter must not send the draft that lies hidden below
        return True

    def _offer(self, asked: tuple[str, float], found: Rewrite) -> None:
        if asked != self._asked:
            return
        (draft, tone), card = asked, found.suggestion
        self._cover(bool(card))
        if card is None:
            down, up = DeskAction.TONE_DOWN.native_keys, DeskAction.TONE_UP.native_keys
            others = f"{down} and {up} choose another tone."
            self.declined.emit(f"{found.reason} {others}" if draft.strip() else found.reason)
            return
        self.text = card.text
        self._heading.setText(f"Rewritten: {formatting.tone_name(tone).lower()}")
        self.difference.compare(draft, card.text)
        self.shown.emit(Offer(Suggestions((card,), tone, confident=True), found.model_id))

    def _take(self) -> None:
        self.dismiss()
        self.taken.emit(self.text)

    def _cover(self, covers: bool) -> None:
        if covers == self.isHidden():
            self.setVisible(covers)
            self.covered.emit(covers)
            self._ask_for_room()

    def _ask_for_room(self) -> None:
        text = round(self.difference.document().size().height())
        self._editor.cover(0 if self.isHidden() else text + _AROUND_TEXT)

    def _build(self) -> None:
        set_kind(self, "proposal")
        self._heading, self.difference = label(kind="strong"), DifferenceView()
        self.difference.setAccessibleName("Changes to the draft")
        self.difference.document().documentLayout().documentSizeChanged.connect(self._ask_for_room)
        refuse, take = (
            action_button(action, on_click, kind, text=f"{text} ({action.native_keys})")
            for action, on_click, kind, text in (
                (RewriteAction.REFUSE, self.dismiss, "quiet", "Keep mine"),
                (RewriteAction.TAKE, self._take, "primary", "Take"),
            )
        )
        for widget in (self.difference, refuse, take):
            widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        top = row(self._heading, None, refuse, take, gap=4)
        self.setLayout(column(top, (self.difference, 1), gap=2, margin=(8, 6, 6, 4)))
