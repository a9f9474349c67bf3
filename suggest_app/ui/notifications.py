"""Tells of new tickets in a desktop notification, while the window is behind others."""

from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QApplication, QSystemTrayIcon, QWidget

from suggest_app.formatting import counted, one_line
from suggest_app.ui.shell import Shell
from suggest_app.workflows import queue
from suggest_app.workflows.queue import QueueEntry


class Notifications(QObject):
    """Shows a tray icon only from a notification until the agent is back, as Qt cannot notify without one."""

    def __init__(self, shell: Shell, window: QWidget, is_on: bool) -> None:
        super().__init__(window)
        self.is_on = is_on
        self._shell, self._window = shell, window
        self._newest: str | None = None  # the id of the last message that is no news any more
        self._tray: QSystemTrayIcon | None = None
        shell.tasks.subscribe(self, {"queue", "tickets"}, self._look)
        window.installEventFilter(self)
        self._look()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if self._tray and event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Hide):
            self._tray.hide()
        return False

    def _look(self) -> None:
        is_wanted = self.is_on and not QApplication.activeWindow()
        work = partial(queue.arrivals, self._shell.workspace, self._newest if is_wanted else None)
        self._shell.tasks.database(self, work, self._found, failed=lambda _: None, key="arrivals")

    def _found(self, found: tuple[str, list[QueueEntry]]) -> None:
        self._newest, entries = found
        if len(entries) == 1:
            # A customer's words go only in the title, as some desktops read markup in the body.
            self._notify(one_line(f"{entries[0].customer}: {entries[0].title}", 90), "A ticket is waiting.")
        elif entries:
            self._notify(counted(len(entries), "new ticket"), "They are waiting in the queue.")

    def _notify(self, title: str, text: str) -> None:
        if not self._tray:
            self._tray = QSystemTrayIcon(self._window.windowIcon(), self)
            self._tray.messageClicked.connect(self._come_forward)
            self._tray.activated.connect(self._come_forward)
        self._tray.show()
        self._tray.showMessage(title, text, self._window.windowIcon())
        QApplication.alert(self._window)  # which marks the taskbar's entry where there is no tray

    def _come_forward(self) -> None:
        self._window.setWindowState(self._window.windowState() & ~Qt.WindowState.WindowMinimized)
        self._window.raise_()
        self._window.activateWindow()
