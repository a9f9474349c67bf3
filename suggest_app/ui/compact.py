"""Shrinks the window to the cards, the tone and the editor, so that it fits beside another helpdesk."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QMainWindow, QSizePolicy, QStackedWidget, QWidget

from suggest_app.ui.shell import Shell

WIDTH = 380  # pixels, which leave a browser over 1,000 on a small laptop


@dataclass(frozen=True)
class CompactWindow:
    is_on: bool = False
    is_on_top: bool = False  # while it is compact


class CompactMode:
    def __init__(
        self, shell: Shell, window: QMainWindow, pages: QStackedWidget, around: Sequence[QWidget]
    ) -> None:
        """`around` holds the parts of the window that the compact one does without."""
        self._shell, self._window, self._pages, self._around = shell, window, pages, around
        self.settings = shell.workspace.load(CompactWindow)
        self.usual_geometry: QByteArray | None = None  # of the full window, while this one is compact
        self._usual_width = 0

    @property
    def is_on(self) -> bool:
        return self.usual_geometry is not None

    def switch(self, is_on: bool, arrange_desk: Callable[[bool], None]) -> None:
        if is_on == self.is_on:
            return
        window, usual = self._window, self.usual_geometry
        self.usual_geometry = window.saveGeometry() if is_on else None
        for part in self._around:
            part.setVisible(not is_on)
        # A stack is as wide as its widest page, shown or not.
        policy = QSizePolicy.Policy.Ignored if is_on else QSizePolicy.Policy.Preferred
        self._pages.setSizePolicy(policy, QSizePolicy.Policy.Preferred)
        window.setMinimumWidth(WIDTH if is_on else 0)
        if usual is None:
            self._usual_width = window.width()
            arrange_desk(True)
            window.showNormal()
            window.resize(WIDTH, window.height())
        else:
            window.restoreGeometry(usual)
            if not window.isMaximized():  # a small screen has cut it to less than the panes need
                window.resize(self._usual_width, window.height())
            arrange_desk(False)
        self._keep(replace(self.settings, is_on=is_on))

    def toggle_on_top(self) -> None:
        self._keep(replace(self.settings, is_on_top=not self.settings.is_on_top))

    def _keep(self, settings: CompactWindow) -> None:
        self.settings, window, flag = settings, self._window, Qt.WindowType.WindowStaysOnTopHint
        if (on_top := settings.is_on and settings.is_on_top) != bool(window.windowFlags() & flag):
            window.setWindowFlag(flag, on_top)
            window.show()  # a change of flags hides it
        self._shell.tasks.database(window, partial(self._shell.workspace.save, settings))
