"""Each part through the real window. A figure runs from the key or click until all its work is done."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtWidgets import QApplication, QMessageBox, QWidget

from benchmarks.end_to_end import mail_traffic
from benchmarks.end_to_end.measuring import Desk, timed
from benchmarks.ui_driver import LAUNCH, gaps_between_ticks, press, settle, wait_until, window_on, write
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.desk import undo_send
from suggest_app.ui.main_window import MainWindow
from suggest_app.workspace import Workspace


@contextmanager
def opened(desk: Desk) -> Iterator[MainWindow]:
    """With its engine started. Any warning fails the part, whose figures would be of work not done."""
    with Workspace(desk.workspace) as workspace, window_on(workspace) as window:
        notices = []
        window.shell.noticed.connect(notices.append)
        settle(window)
        yield window
    assert not any(notice.problem for notice in notices), notices


@contextmanager
def step(name: str, window: MainWindow) -> Iterator[None]:
    with gaps_between_ticks() as gaps, timed(name) as figure:
        yield
        settle(window)
    figure.stall = max(gaps)


def dialog_for(action: WindowAction, window: MainWindow) -> QWidget:
    window.shell.requested.emit(action)
    dialog = QApplication.activeModalWidget()
    wait_until(dialog.isActiveWindow)
    return dialog


def starting(desk: Desk) -> None:
    def launch(step: str, lines: int) -> None:
        with subprocess.Popen(
            [sys.executable, "-c", LAUNCH, desk.workspace], stdout=subprocess.PIPE
        ) as process:
            with timed(step, apart=True):
                assert all(process.stdout.readline() for _ in range(lines))
            process.communicate()

    launch("Start", lines=1)
    launch("First suggestion", lines=2)
    shutil.rmtree(desk.workspace / "cache")
    launch("First suggestion, no cache", lines=2)


def importing(desk: Desk) -> None:
    """With the preview. Without the engine's reading of the new replies, which `starting` times."""
    with opened(desk) as window:
        window.shell.tasks.model = lambda *_, **__: None
        dialog = dialog_for(WindowAction.IMPORT, window)
        settle(window)
        for path in desk.exports:
            with step(f"Import {path.name}", window):
                dialog.look_at([path])
                settle(window)
                dialog.checking.start.click()
        with step("Undo an import", window):
            dialog.result_step.undo.click()


def answering(desk: Desk) -> None:
    undo_send.UNDO_SECONDS = 0
    with opened(desk) as window:
        page = window.show_page(WindowAction.DESK)
        write_replies(desk, window)
        page.view.composer.reply.replace_all("It left today.")
        settle(window)
        with step("Reply", window):
            press("Ctrl+Return")
            wait_until(lambda: not window.shell.unsent)
        with step("Show a queue", window):
            page.queue.tabs.setCurrentIndex(2)
        with step("Search", window):
            page.queue.search.setText("order")
            wait_until(lambda: page.queue.model.words)


def write_replies(desk: Desk, window: MainWindow) -> None:
    view = window.show_page(WindowAction.DESK).view
    with step("20 suggestions", window):
        for _ in desk.questions:
            press("Alt+Down")
            settle(window)
    with step("50 keys, with completion", window):
        for key in desk.typing[:50]:
            write(key)
            settle(window)
    view.suggestions.set_tone(1)
    settle(window)
    with step("20 rewrites", window):
        for reply in desk.replies:
            view.composer.reply.replace_all(reply)
            press("Alt+R")
            settle(window)


def supervising(desk: Desk) -> None:
    with opened(desk) as window:
        with step("Library: open", window):
            library = window.show_page(WindowAction.LIBRARY)
        with step("Library: search", window):
            library.search.setText("sorry")
            library.search.settled.emit()  # without the pause that waits for more keys
        with step("Review: open", window):
            window.show_page(WindowAction.REVIEW)
        with step("Review: approve", window):
            press("A")
        with step("Export", window):
            dialog = dialog_for(WindowAction.EXPORT, window)
            dialog.history.setChecked(True)
            settle(window)
            dialog.write(desk.folder / "pairs.jsonl")
        with step("Insights", window):
            insights = window.show_page(WindowAction.INSIGHTS)
        with step("Insights again", window):
            insights.load()
    assert (desk.folder / "pairs.jsonl").exists()


def learning(desk: Desk) -> None:
    with opened(desk) as window:
        with step("List the models", window):
            window.show_page(WindowAction.MODELS)
        with step("Train", window):
            press("T")


def mail(desk: Desk) -> None:
    with opened(desk) as window:
        mail_traffic.customers_write(desk)
        with step("Fetch mail", window):
            press("F5")
        mail_traffic.agents_answer(desk)
        with step("Send mail", window):
            press("F5")


def care(desk: Desk) -> None:
    with opened(desk) as window:
        with step("Back up", window):
            window.backup_menu.back_up(desk.folder / "backup.zip")
        with step("Erase a customer", window):
            dialog = dialog_for(WindowAction.ERASE, window)
            dialog.name.setText("c7@example.com")
            press("Return")
            wait_until(dialog.erase.isEnabled, seconds=60)
            dialog.erase.click()
            next(each for each in dialog.findChild(QMessageBox).buttons() if each.text() == "Erase").click()
        dialog.reject()
        with step("Restore", window):
            window.backup_menu.restore(desk.folder / "backup.zip")
