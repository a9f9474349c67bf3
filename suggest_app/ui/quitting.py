"""Sends the waiting replies when the window closes, and asks before any work would be lost."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from suggest_app.ui.dialogs import confirm
from suggest_app.ui.shell import Shell
from suggest_app.ui.toasts import Notice

_TRAINING = "A model is being trained. If you quit now, that training is lost."
_WAITING = (
    "The database is away. If you quit now, replies and notes that are waiting for it stay as drafts, "
    "and other changes that are waiting are not made."
)


class QuitGuard(QObject):
    def __init__(self, shell: Shell, window: QWidget) -> None:
        super().__init__(window)
        self._shell, self._window = shell, window
        self._insists = self._went_wrong = self._is_training = False
        shell.noticed.connect(self._hear)
        shell.training_progressed.connect(self._follow_training)

    def is_ready(self) -> bool:
        """Finish the waiting work and say whether the window may close. If it may, it is left hidden."""
        self._went_wrong = False
        if not self._loss():
            self._window.hide()
            self._shell.finishing.emit()
        if not (self._loss() or self._went_wrong):
            return True
        self._window.show()
        if loss := self._loss():
            confirm(self._window, loss, "Quit anyway", self._insist)
        return False

    def _loss(self) -> str:
        """Describe what quitting now would cost, unless the user has accepted that."""
        tasks = self._shell.tasks
        is_waiting = tasks.outage.cause and (self._shell.unsent or tasks.has_unsaved)
        losses = {_WAITING: is_waiting, _TRAINING: self._is_training}
        return "" if self._insists else "\n\n".join(loss for loss, applies in losses.items() if applies)

    def _follow_training(self, progress: object) -> None:
        self._is_training = progress is not None

    def _hear(self, notice: Notice) -> None:
        self._went_wrong |= notice.problem

    def _insist(self) -> None:
        self._insists = True
        self._window.close()
