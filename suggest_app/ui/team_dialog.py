"""Moves this workspace to a PostgreSQL server, or joins a team that is there.

Either retires the workspace's SQLite file, which nothing may then have open. So once the server has
accepted the sign-in, the window closes and this dialog does the work alone. The window opens again when the
dialog ends, whether the work succeeded or not.
"""

from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QFormLayout, QLineEdit, QProgressBar, QWidget

from engine.records import Progress
from store.database.postgres import Server
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task, Tasks
from suggest_app.ui.widgets import Banner, Tint, button, column, label, prose, row
from suggest_app.workflows import team
from suggest_app.workspace import Workspace

_MOVE = (
    "Move to a server",
    "Move",
    "All tickets, replies and models move to an empty PostgreSQL database, where colleagues can share them. "
    "If anything fails, this workspace stays as it is.",
)
_JOIN = (
    "Join a team",
    "Join",
    "Enter the address and the password from your supervisor's invitation. "
    "This works only while this workspace has no tickets of its own.",
)


class TeamDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget, *, is_move: bool) -> None:
        title, verb, about = _MOVE if is_move else _JOIN
        super().__init__(parent, title)
        self._shell, self._tasks, self._is_move = shell, shell.tasks, is_move
        self._window: Any = parent.window()  # the main window, whose module imports this one
        self._is_working = False
        self.url = QLineEdit(placeholderText="postgresql://NAME@HOST/DATABASE")
        self.password = QLineEdit(echoMode=QLineEdit.EchoMode.Password)
        self.outcome, self._bar = Banner(), QProgressBar(textVisible=False)
        self._bar.hide()
        self.start, self.leave = button(verb, self._sign_in, "primary"), button("Cancel", self.reject)
        self.start.setDefault(True)
        form = QFormLayout()
        for name, field in (("Address", self.url), ("Password", self.password)):
            field.setAccessibleName(name)
            form.addRow(name, field)
        top = label(title, "heading"), prose(f"{about} The window closes meanwhile.", "muted")
        buttons = row(None, self.leave, self.start)
        self.setLayout(column(*top, form, self.outcome, self._bar, None, buttons, gap=12, margin=20))
        self.resize(580, 320)

    @property
    def _is_alone(self) -> bool:
        return self._tasks is not self._shell.tasks

    def done(self, result: int) -> None:
        """Open the window again if this dialog closed it. Work that is under way cannot be left."""
        if self._is_working and self._is_alone:
            return
        if self._is_alone:
            self._tasks.close()
            self._window.following = Workspace(self._shell.workspace.folder)
            self._window.closed.emit()
        super().done(result)

    def _sign_in(self) -> None:
        def sign_in(_task: Task) -> Server:
            server = Server.at(url)
            return team.signed_in(replace(server, password=password or server.password))

        url, password = self.url.text(), self.password.text()
        self._wait("Signing in…")
        self._tasks.job(self, sign_in, self._begin, failed=self._failed)

    def _begin(self, server: Server) -> None:
        if self._is_alone or self._close_window():
            self._wait("Moving…" if self._is_move else "Joining…")
            self.leave.setEnabled(False)
            work = partial(self._move if self._is_move else self._join, server)
            self._tasks.job(self, work, self._succeeded, self._advance, failed=self._failed)
        else:
            self._failed("The window has work under way. Try again when that has ended.")

    def _close_window(self) -> bool:
        """Close the window and all that holds its database open, but keep the program running."""
        self.setParent(None, Qt.WindowType.Dialog)
        self.show()
        with QSignalBlocker(self._window):
            if not self._window.close():
                return False
        self._shell.workers.stop()
        self._shell.workspace.close()
        self._tasks = Tasks(self._shell.workspace, self._shell.workers)
        return True

    def _move(self, server: Server, task: Task) -> str:
        moved = team.move(self._shell.workspace, server, task.report)
        return " ".join([moved.summary, *moved.notices, "Add your colleagues on the People page."])

    def _join(self, server: Server, _task: Task) -> str:
        me = team.join(self._shell.workspace.folder, server)
        return f"Joined as {me.name}, in the role of {me.role}."

    def _wait(self, doing: str) -> None:
        self._is_working = True
        self.start.setEnabled(False)
        self.outcome.say(doing, "neutral")

    def _advance(self, step: Progress) -> None:
        self._bar.setValue(round(100 * step.fraction))
        self._bar.show()

    def _succeeded(self, summary: str) -> None:
        self._end(summary, "success")
        self.start.hide()
        self.leave.setText("Open the window")
        self.leave.setFocus()

    def _failed(self, cause: str) -> None:
        self._end(cause, "danger")
        self.start.setEnabled(True)

    def _end(self, text: str, tint: Tint) -> None:
        self._is_working = False
        self._bar.hide()
        self.leave.setEnabled(True)
        self.outcome.say(text, tint)
