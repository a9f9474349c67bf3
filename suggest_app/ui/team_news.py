"""Follows what supervisors decide for this user: feedback on their replies, and the team's signature."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from suggest_app.formatting import counted
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.shell import Shell
from suggest_app.workspace import Workspace

_EVERY = 60_000  # milliseconds; neither is urgent, and a day's review should not be a notice for each reply


class TeamNews(QObject):
    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._told = shell, 0
        self._timer = QTimer(self, interval=_EVERY)
        self._timer.timeout.connect(self._check)

    def start(self) -> None:
        self._timer.start()
        self._check()

    def _check(self) -> None:
        """A failure is quiet, as the next check comes soon and an outage has its own banner."""
        self._shell.tasks.job(
            self, lambda _: _catch_up(self._shell.workspace), self._tell, failed=lambda _: None, key="news"
        )

    def _tell(self, unseen: int) -> None:
        if unseen > self._told:
            show = partial(self._shell.requested.emit, WindowAction.FEEDBACK)
            self._shell.notify(f"There is feedback on {counted(unseen, 'reply')} of yours.", "Show", show)
        self._told = unseen


def _catch_up(workspace: Workspace) -> int:
    """Take up the team's signature, and count the feedback that is new."""
    from suggest_app.workflows import feedback, team  # here, as the keyring would delay the window's start

    team.follow_signature(workspace)
    return feedback.unseen(workspace)
