"""Starts the window. Qt is imported late, so that a missing library can be explained in one line."""

import ctypes
import gc
import os
import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from suggest_app.errors import UserError
from suggest_app.runtime import logs
from suggest_app.ui.launcher import APP_ID
from suggest_app.workflows.workers import Workers
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from PySide6.QtWidgets import QApplication

    from suggest_app.ui.main_window import MainWindow

_CURE = (
    "On Debian or Ubuntu, run: sudo apt install libegl1 libgl1 libfontconfig1 libdbus-1-3 libglib2.0-0 "
    "libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-shape0"
)


def run(workspace: Workspace) -> None:
    """Show the window until it is closed."""
    app = application()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python's own handler cannot run while Qt waits for events
    workers = Workers()
    following: Workspace | None = workspace
    came_from: Path | None = None
    while following:
        window = open_window(following, workers, came_from)
        window.closed.connect(app.exit)
        app.exec()
        following.close()
        came_from, following = following.folder, window.following
        window.deleteLater()


def open_window(workspace: Workspace, workers: Workers, came_from: Path | None = None) -> "MainWindow":
    from suggest_app.ui.main_window import MainWindow

    window = MainWindow(workspace, workers, came_from)
    window.start()
    gc.freeze()  # or each full collection would spend several frames walking the imported modules
    gc.set_threshold(700)  # Python's own again: many short collections never stall the window
    return window


def application() -> "QApplication":
    if sys.platform == "linux" and not any(map(os.getenv, ["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"])):
        raise UserError(
            "There is no display for the window. Run this on a desktop, or see suggest-app --help."
        )
    try:
        from PySide6.QtCore import qInstallMessageHandler
        from PySide6.QtWidgets import QApplication
    except ImportError as error:
        raise UserError(f"Qt cannot load ({error}). {_CURE}") from error
    qInstallMessageHandler(_explain_failed_start if sys.platform == "linux" else logs.qt_message)
    app = QApplication([APP_ID])
    qInstallMessageHandler(logs.qt_message)
    app.setApplicationName("Suggest")
    app.setDesktopFileName(APP_ID)
    if sys.platform == "win32":
        ctypes.windll.shell32.SetCurrentProcessExplicitAppUserModelID(APP_ID)  # or the taskbar shows Python
    sys.setswitchinterval(0.0002)  # the window waits this long for Python's lock at each call from Qt
    return app


def show_failure(message: str) -> None:
    """Show a failed start in a message box, for someone who has no terminal to read it in."""
    print(message, file=sys.stderr)
    with suppress(UserError, ImportError):  # the failure is Qt's own
        from PySide6.QtCore import Qt
        from PySide6.QtWidgets import QApplication, QMessageBox

        if not QApplication.instance():
            application()
        box = QMessageBox(QMessageBox.Icon.Warning, "Suggest cannot start", message)
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.exec()


def _explain_failed_start(kind: object, context: object, message: str) -> None:
    """Print why Qt cannot start, and exit. Qt would abort next, so no exception could be caught."""
    if "no Qt platform plugin could be initialized" in message:
        print(_obstacle(), file=sys.stderr, flush=True)
        os._exit(1)


def _obstacle() -> str:
    """Find why Qt cannot start by loading its plugin. Qt itself blames libxcb-cursor0 for everything."""
    from PySide6.QtCore import QLibraryInfo

    try:
        ctypes.CDLL(f"{QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath)}/platforms/libqxcb.so")
    except OSError as error:
        return f"Qt cannot load ({error}). {_CURE}"
    return "Qt cannot reach the display. Run this on a desktop, and check DISPLAY and QT_QPA_PLATFORM."
