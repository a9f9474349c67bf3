"""Drives the real window without a display."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from suggest_app.ui.app import application, open_window
from suggest_app.ui.main_window import MainWindow
from suggest_app.workflows.workers import Workers
from suggest_app.workspace import Profile, Workspace

# Prints a line once a ticket and its editor are painted, and another with its cards.
LAUNCH = """
import suggest_app.cli, pathlib, sys
from suggest_app.ui.app import application
app = application()
from PySide6.QtCore import QEventLoop
from suggest_app.ui.main_window import Workers, MainWindow, WindowAction, Workspace
window = MainWindow(Workspace(pathlib.Path(sys.argv[1])), Workers())
window.start()
view = window.show_page(WindowAction.DESK).view
offers = []
view.suggestions.shown.connect(offers.append)
for is_ready in (lambda: view.ticket, lambda: offers):
    while not is_ready():
        app.processEvents(QEventLoop.WaitForMoreEvents)
    window.repaint()
    print(flush=True)
window.close()
"""


@contextmanager
def window_on(workspace: Workspace) -> Iterator[MainWindow]:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    if not QApplication.instance():
        application()
    workspace.save(Profile("Sam", "Sam, customer care"))
    workers = Workers()
    window = open_window(workspace, workers)
    window.resize(1280, 720)
    try:
        yield window
    finally:
        window.close()
        workers.stop()


def wait_until(condition: Callable[[], object], seconds: float = 600) -> None:
    """In a real event loop, which lets the lanes have Python's lock while it idles."""
    loop, timer = QEventLoop(), QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    deadline = time.monotonic() + seconds
    timer.timeout.connect(lambda: (condition() or time.monotonic() > deadline) and loop.quit())
    timer.start()
    loop.exec()
    timer.stop()
    if time.monotonic() > deadline:
        raise TimeoutError


def pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end)


def settle(window: MainWindow) -> None:
    wait_until(lambda: window.shell.tasks.idle)


@contextmanager
def gaps_between_ticks(clock: Callable[[], float] = time.perf_counter) -> Iterator[list[float]]:
    """Measure the gaps between the ticks of a one-millisecond timer, in milliseconds, listed on leaving."""
    ticks, gaps = [clock()], []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: ticks.append(clock()))
    timer.start()
    yield gaps
    pause(0.01)
    timer.stop()
    gaps += [1000 * (later - earlier) for earlier, later in pairwise(ticks)]


def press(keys: str) -> None:
    QTest.keySequence(QApplication.focusWidget(), QKeySequence(keys))


def write(text: str) -> None:
    QTest.keyClicks(QApplication.focusWidget(), text)
