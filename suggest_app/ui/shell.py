"""Gives every page the workspace, the lanes, and ways to speak to the window around it."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, Signal
from PySide6.QtWidgets import QWidget

from store.keys import new_id
from suggest_app.ui.tasks import Tasks
from suggest_app.ui.toasts import Notice
from suggest_app.workflows.change_feed import Topic
from suggest_app.workflows.workers import Workers
from suggest_app.workspace import Workspace


class Shell(QObject):
    noticed = Signal(Notice)
    requested = Signal(object)  # a WindowAction, such as IMPORT or REVIEW
    finishing = Signal()  # the user wants to quit, but the window may yet stay to show what went wrong
    training_progressed = Signal(object)  # a Progress, then None when the training has ended
    closing = Signal()  # the last moment to put a write on the database lane

    def __init__(self, workspace: Workspace, workers: Workers) -> None:
        super().__init__()
        self.workspace, self.workers = workspace, workers
        self.session_id, self.seat = _take_seat(workspace.cache)
        self.unsent: set[str] = set()  # replies that the agent has sent, and the database has yet to get
        self.open_ticket_id = ""  # the ticket that is open on the Desk page
        self.tasks = Tasks(workspace, workers)
        self.tasks.failed.connect(self.warn)

    def notify(self, text: str, button: str = "", on_click: Callable[[], object] | None = None) -> None:
        self.noticed.emit(Notice(text, button, on_click))

    def warn(self, text: str) -> None:
        if text != self.tasks.outage.cause:  # the banner says that
            self.noticed.emit(Notice(text, problem=True))

    def watch(self, page: QWidget, topics: set[Topic], refresh: Callable[[], object]) -> None:
        """Call `refresh` after a change to any of the topics, while the page is shown."""
        self.tasks.subscribe(page, topics, lambda: page.isVisible() and refresh())


def _take_seat(folder: Path) -> tuple[str, QLockFile]:
    """Lock a session id for this window. A crashed window's id is reused, so its claims carry on."""
    for path in [*folder.glob("*.desk"), folder / f"{new_id()}.desk"]:
        seat = QLockFile(str(path))
        seat.setStaleLockTime(0)  # stale only once its process has gone
        if seat.tryLock(0):
            break
    return path.stem, seat
