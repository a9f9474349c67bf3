"""Runs the File menu's backup, restore and erasure, and cleans up after those of other machines."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QFileDialog, QWidget

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.dialogs import confirm, inform, pick_destination, pick_files
from suggest_app.ui.erase_dialog import EraseDialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task
from suggest_app.ui.toasts import Notice
from suggest_app.workflows import backup, cleanup, integrity


class BackupMenu(QObject):
    def __init__(self, shell: Shell, window: QWidget) -> None:
        super().__init__(window)
        self._shell, self._window = shell, window
        self._said = ""
        shell.tasks.subscribe(self, {"erasure"}, self._catch_up)
        shell.tasks.job(self, self._start, failed=self._warn_once)

    def handlers(self) -> dict[WindowAction, Callable[[], object]]:
        window, one_file = self._window, QFileDialog.FileMode.ExistingFile
        return {
            WindowAction.BACK_UP: lambda: pick_destination(
                window, "Back up to", backup.suggested_name(), self.back_up
            ),
            WindowAction.RESTORE: lambda: pick_files(
                window, "Restore from", one_file, self._ask_to_restore, "*.zip"
            ),
            WindowAction.ERASE: lambda: EraseDialog(self._shell, window).open(),
        }

    def back_up(self, path: Path) -> None:
        self._say("Backing up. You can go on working.")
        self._shell.tasks.job(
            self,
            lambda _: backup.back_up(self._shell.workspace, path),
            lambda written: self._shell.notify(f"Backed up to {written.name}."),
        )

    def restore(self, path: Path) -> None:
        self._say("Restoring…")
        self._shell.tasks.job(
            self, lambda _: backup.restore(self._shell.workspace.folder, path), self._restored
        )

    def _restored(self, restored: backup.Restored) -> None:
        """Report a restore in a dialog. It may have held mail back, which a passing notice cannot explain."""
        self._shell.notify("Restored.")
        inform(self._window, "Restored", restored.summary)

    def _ask_to_restore(self, paths: list[Path]) -> None:
        question = (
            f"Replace all tickets, replies, reviews, models and settings by those in {paths[0].name}?\n\n"
            "What is here now is kept as another backup."
        )
        confirm(self._window, question, "Restore", partial(self.restore, paths[0]))

    def _start(self, _task: Task) -> None:
        integrity.clear_crashed_work(self._shell.workspace)
        cleanup.catch_up(self._shell.workspace)

    def _catch_up(self) -> None:
        workspace = self._shell.workspace
        self._shell.tasks.job(
            self, lambda _: cleanup.catch_up(workspace), failed=self._warn_once, key="follow"
        )

    def _warn_once(self, cause: str) -> None:
        if cause != self._said:
            self._said = cause
            self._shell.warn(cause)

    def _say(self, text: str) -> None:
        self._shell.noticed.emit(Notice(text, seconds=60))
