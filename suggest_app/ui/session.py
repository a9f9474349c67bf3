"""Keeps this window's session alive, and polls for what others have changed or decided.

A poll of the change feed that succeeds is also what ends an outage, so that the window has one judge of that.
"""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from suggest_app.formatting import counted
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.shell import Shell
from suggest_app.workflows import change_feed, drafts, sessions
from suggest_app.workspace import Workspace

_NEWS_EVERY = 60_000  # milliseconds; news is not urgent, and a day's review should be one notice


class Session(QObject):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell, self._feed = shell, change_feed.ChangeFeed(shell.workspace)
        self._listening = QTimer(self, singleShot=True, interval=round(change_feed.POLL_SECONDS * 1000))
        self._listening.timeout.connect(self._listen)
        renewing = QTimer(self, interval=round(sessions.RENEW_SECONDS * 1000))
        renewing.timeout.connect(self._renew)
        renewing.start()
        shell.tasks.database(self, partial(drafts.save_leftovers, shell.workspace))
        self._listen()

    def leave(self) -> None:
        """Hand back claims and leases now. Failing that, they expire."""
        if not self._shell.tasks.outage.cause:
            self._shell.tasks.database(
                self, partial(sessions.leave, self._shell.workspace, self._shell.session_id)
            )

    def _listen(self) -> None:
        self._shell.tasks.read(self, self._feed.changes, self._hear, failed=self._cannot_hear)

    def _hear(self, changes: list[change_feed.FeedTopic]) -> None:
        tasks = self._shell.tasks
        self._listening.start()
        if tasks.outage.cause:
            tasks.outage.tell("")
            self._renew()
            changes = [*changes, "library", "mail"]  # whatever failed meanwhile is asked again
        tasks.announce(*dict.fromkeys(changes))

    def _cannot_hear(self, cause: str) -> None:
        self._listening.start()
        self._shell.tasks.outage.tell(cause)

    def _renew(self) -> None:
        """A database that takes no writes is reported by the agent's own, and not four times a minute."""
        work = partial(sessions.renew, self._shell.workspace, self._shell.session_id)
        self._shell.tasks.database(self, work, failed=lambda _: None, key="renew")


class TeamNews(QObject):
    """Follows what supervisors decide for this user: feedback on their replies, and the team's signature."""

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self._shell, self._told = shell, 0
        self._timer = QTimer(self, interval=_NEWS_EVERY)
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
    from suggest_app.workflows import review, team  # here, as the keyring would delay the window's start

    team.follow_signature(workspace)
    return review.unseen_feedback(workspace)
