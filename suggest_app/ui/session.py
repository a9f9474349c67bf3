"""Keeps this window's session alive, and polls the change feed for what others have changed.

A poll that succeeds is also what ends an outage, so that the window has one judge of that.
"""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from suggest_app.ui.shell import Shell
from suggest_app.workflows import change_feed, drafts, sessions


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
