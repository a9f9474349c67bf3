import threading
from functools import partial

import pytest
from PySide6.QtCore import QCoreApplication, QEvent
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from suggest_app.ui.main_window import MainWindow
from suggest_app.workflows.workers import Workers
from suggest_app.workspace import Profile
from tests.postgres import programs


@pytest.fixture(scope="session")
def workers(request):
    """One for all journeys, as importing torch takes seconds."""
    if programs():
        request.getfixturevalue("postgres_server")  # first, as a child finds the passwords by its environment
    workers = Workers()
    yield workers
    workers.stop()


@pytest.fixture
def qtbot(qtbot):
    """A busy machine may be slow: only a hang should time out."""
    qtbot.waitUntil = partial(qtbot.waitUntil, timeout=60_000)
    return qtbot


@pytest.fixture
def open_window(qtbot, workspace, workers):
    """Opens the real window. Fails the test if a thread outlives it."""
    threads, windows = set(threading.enumerate()), []
    workspace.save(Profile("Sam", "Sam at the help desk"))

    def open_():
        window = MainWindow(workspace, workers)
        windows.append(window)
        with qtbot.waitActive(window):
            window.show()
            window.activateWindow()
        return window

    yield open_
    for window in windows:
        qtbot.waitUntil(lambda: not window.isVisible() or window.shell.tasks.idle)  # noqa: B023
        window.close()
        window.deleteLater()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    lanes = ("database", "model", "library", "network", "job")
    assert not [thread for thread in set(threading.enumerate()) - threads if thread.name.startswith(lanes)]


@pytest.fixture
def window(open_window):
    """Opens the window. `window.show_page(WindowAction.REVIEW)` shows a page and returns it."""
    return open_window()


@pytest.fixture
def settle(qtbot, window):
    """Waits until every lane is idle."""
    return lambda: qtbot.waitUntil(lambda: window.shell.tasks.idle)


@pytest.fixture
def press(qapp):
    """Presses keys such as "Ctrl+Return" wherever the focus is."""

    def press_(*keys):
        for key in keys:
            target = QApplication.focusWidget() or QApplication.activeWindow()
            assert target, "no window is active"
            QTest.keySequence(target, QKeySequence(key))

    return press_
