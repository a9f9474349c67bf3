"""The frame around the pages: rail, menus, status bar, notices and dialogs."""

import gc
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QByteArray, QCoreApplication, QEvent, QObject, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QCloseEvent,
    QDragEnterEvent,
    QDropEvent,
    QGuiApplication,
    QIcon,
    QResizeEvent,
)
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from suggest_app.ui import theme
from suggest_app.ui.actions import KeypadGuard, WindowAction, bind
from suggest_app.ui.backup_menu import BackupMenu
from suggest_app.ui.compact import CompactMode
from suggest_app.ui.dialogs import accept_files, dropped_files
from suggest_app.ui.encoder_offer import EncoderOffer
from suggest_app.ui.mail_status import MailStatus
from suggest_app.ui.navigation import PAGES, ZOOMS, Menus, Rail, ShortcutSheet, closed_to, page_class, preload
from suggest_app.ui.notifications import Notifications
from suggest_app.ui.profile_dialog import ProfileDialog, introduce
from suggest_app.ui.quitting import QuitGuard
from suggest_app.ui.session import Session, TeamNews
from suggest_app.ui.shell import Shell
from suggest_app.ui.status import EngineStatus, OutageBanner
from suggest_app.ui.theme import TEXT_SIZE, TEXT_SIZES
from suggest_app.ui.toasts import Toast
from suggest_app.ui.widgets import action_button, chip, column, row
from suggest_app.workflows import demo
from suggest_app.workflows.workers import Workers
from suggest_app.workspace import Profile, Workspace

_PRELOAD_AFTER = 1000  # milliseconds, by when the Desk page is on screen
_BETWEEN_STEPS = 100  # milliseconds between the steps that prepare the other pages
_LAYOUT_ROUNDS = 40  # a change of size climbs one widget in each, and a round with nothing to do is free


@dataclass(frozen=True)
class Appearance:
    theme: str = "system"
    geometry: str = ""
    text_size: int = TEXT_SIZE
    notifies: bool = True


class MainWindow(QMainWindow):
    closed = Signal()

    def __init__(self, workspace: Workspace, workers: Workers, came_from: Path | None = None) -> None:
        """`came_from` is the folder of the workspace that was open before, to which the demo leads back."""
        super().__init__()
        self.setWindowTitle("Suggest")
        self.setAcceptDrops(True)
        self.shell = Shell(workspace, workers)
        self.following: Workspace | None = None  # the workspace to open once this window has closed
        self._came_from = came_from
        self._appearance, self._is_demo = workspace.load(Appearance), workspace.load(demo.Demo).filled
        self._pages: dict[WindowAction, QWidget] = {}
        self._session, self._quit_guard = Session(self.shell), QuitGuard(self.shell, self)
        self._apply_theme()
        self._build_status_bar()
        self.backup_menu = BackupMenu(self.shell, self)
        self._actions = bind(self, self._handlers())
        KeypadGuard(self)
        self._actions[WindowAction.DEMO].setVisible(not self._is_demo)
        self._actions[WindowAction.LEAVE_DEMO].setVisible(self._is_demo)
        for name in closed_to(workspace.role):
            self._actions[name].setVisible(False)
        self._build_body()
        self.shell.requested.connect(lambda action: self._actions[action].trigger())
        QGuiApplication.styleHints().colorSchemeChanged.connect(self._apply_theme)

    def start(self) -> None:
        self.show_page(WindowAction.DESK)
        self.show()
        self.set_compact(self.compact.settings.is_on)
        self.engine_status.start()
        self.encoder_offer.start()
        QTimer.singleShot(_PRELOAD_AFTER, self, TeamNews(self.shell, self).start)
        QTimer.singleShot(_PRELOAD_AFTER, self, self._preload)
        if not self._is_demo:
            introduce(self.shell, self)

    def show_page(self, name: WindowAction) -> QWidget:
        if name != WindowAction.DESK:
            self.set_compact(False)
        page = self._page(name)
        if self._stack.indexOf(page) < 0:
            self._stack.addWidget(page)
        self._stack.setCurrentWidget(page)
        self._rail.highlight(name)
        self.menus.follow(name, page)
        page.setFocus()
        return page

    def set_compact(self, is_on: bool) -> None:
        if is_on != self.compact.is_on:
            desk: Any = self.show_page(WindowAction.DESK)  # whose module is loaded only now
            self.compact.switch(is_on, desk.set_compact)
            self._place_toast()
        self._actions[WindowAction.COMPACT].setChecked(is_on)

    def choose_theme(self, name: str) -> None:
        self._appearance = replace(self._appearance, theme=name)
        self._apply_theme()

    def zoom(self, steps: int) -> None:
        """Make the text a step larger or smaller, or with 0 give it its usual size."""
        sizes = TEXT_SIZES
        place = min(max(bisect_left(sizes, self._appearance.text_size) + steps, 0), len(sizes) - 1)
        self._appearance = replace(self._appearance, text_size=sizes[place] if steps else TEXT_SIZE)
        self._apply_theme()

    def event(self, event: QEvent) -> bool:
        """Finish the layout before painting. Qt would paint after each round, and show the parts moving."""
        if event.type() == QEvent.Type.UpdateRequest:
            for _ in range(_LAYOUT_ROUNDS):
                QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        return super().event(event)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(bool(dropped_files(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self._open_import(accept_files(event))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_toast()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Move):  # the status bar has another button
            self._place_toast()
        return False

    def closeEvent(self, event: QCloseEvent) -> None:
        geometry = self.compact.usual_geometry or self.saveGeometry()
        appearance = replace(self._appearance, geometry=geometry.toBase64().toStdString())
        if not self._quit_guard.is_ready():
            event.ignore()
            return
        self.shell.closing.emit()
        self.shell.tasks.database(self, partial(self.shell.workspace.save, appearance))
        self._session.leave()
        self.shell.tasks.close()
        self.shell.seat.unlock()
        self.closed.emit()

    def _page(self, name: WindowAction) -> QWidget:
        if name not in self._pages:
            self._pages[name] = page_class(name)(self.shell)
        return self._pages[name]

    def _preload(self) -> None:
        steps = self._preparing_pages()

        def take_step() -> None:
            if self.isVisible() and next(steps, None):
                QTimer.singleShot(_BETWEEN_STEPS, self, take_step)

        self.shell.tasks.job(self, lambda _: preload(), lambda _: take_step())

    def _preparing_pages(self) -> Iterator[object]:
        """Import, build and style the pages, a step at a time. In one go, a page takes several frames."""
        for name in PAGES:
            if name not in closed_to(self.shell.workspace.role):
                yield page_class(name)
                yield (page := self._page(name))
                if not page.parent():
                    page.setParent(self._stack)  # hidden, and with no say in the window's least size
                page.ensurePolished()
                yield page
        gc.freeze()  # or a full collection would walk all that has been loaded since the window opened

    def _handlers(self) -> dict[WindowAction, Callable[[], object]]:
        return {
            **{name: partial(self.show_page, name) for name in PAGES},
            **{name: partial(self.zoom, steps) for name, steps in ZOOMS.items()},
            **self.backup_menu.handlers(),
            WindowAction.IMPORT: self._open_import,
            WindowAction.EXPORT: self._open_export,
            WindowAction.PROFILE: lambda: ProfileDialog(self.shell, self).open(),
            WindowAction.FEEDBACK: self._open_feedback,
            WindowAction.DEMO: self._open_demo,
            WindowAction.LEAVE_DEMO: self._leave_demo,
            WindowAction.CHECK_MAIL: self.mail_status.check_now,
            WindowAction.OUTBOX: self.mail_status.open_outbox,
            WindowAction.MAIL: self.mail_status.open_settings,
            WindowAction.HELPDESK: self.mail_status.open_helpdesk,
            WindowAction.COMPACT: lambda: self.set_compact(not self.compact.is_on),
            WindowAction.ON_TOP: lambda: self.compact.toggle_on_top(),
            WindowAction.NOTIFY: self._toggle_notifications,
            WindowAction.SHORTCUTS: self._show_shortcuts,
            WindowAction.QUIT: self.close,
        }

    def _toggle_notifications(self) -> None:
        self.notifications.is_on = not self.notifications.is_on
        self._appearance = replace(self._appearance, notifies=self.notifications.is_on)

    def _place_toast(self) -> None:
        if self.compact.is_on:  # which has no status bar
            self.toast.place(QRect(0, 0, self.width(), 32))
        else:
            room = self.statusBar().geometry().adjusted(0, 1, 0, 0)
            room.setRight(self.engine_status.geometry().right())
            self.toast.place(room)

    def _show_shortcuts(self) -> None:
        ShortcutSheet(self, self.menus.page_menu.title(), self.shell.workspace.role).open()

    def _open_import(self, paths: Sequence[Path] = ()) -> None:
        from suggest_app.ui.import_dialog import ImportDialog  # its readers would delay the window's start

        ImportDialog(self.shell, self, paths).open()

    def _open_export(self) -> None:
        from suggest_app.ui.export_dialog import ExportDialog  # numpy would delay the window's start

        ExportDialog(self.shell, self).open()

    def _open_feedback(self) -> None:
        from suggest_app.ui.feedback_dialog import FeedbackDialog  # review would delay the window's start

        FeedbackDialog(self.shell, self).open()

    def _open_demo(self) -> None:
        def prepare() -> Workspace:
            opened = demo.open_demo()
            opened.save(self.shell.workspace.load(Profile))
            return opened

        self.shell.notify("Opening the demo. Your own data is kept apart.")
        self.shell.tasks.database(self, prepare, self._move_to, key="demo")

    def _leave_demo(self) -> None:
        around = self.shell.workspace.folder.parent  # `--workspace DIR demo` keeps the demo inside DIR
        folder = self._came_from or (around if any(around.glob("settings/*.json")) else None)
        self.shell.tasks.database(self, partial(Workspace, folder), self._move_to, key="demo")

    def _move_to(self, workspace: Workspace) -> None:
        self.following = workspace
        if not self.close():  # or quitting later would open that workspace
            self.following = None
            workspace.close()

    def _build_body(self) -> None:
        self._rail, self._stack, body = Rail(self._actions), QStackedWidget(), QWidget()
        self.outage = OutageBanner(self.shell)
        body.setLayout(row(self._rail, (column(self.outage, (self._stack, 1), gap=0), 1), gap=0))
        self.setCentralWidget(body)
        self.toast = Toast(self)
        self.shell.noticed.connect(self.toast.announce)
        self.shell.noticed.connect(self._place_toast)
        self.menus = Menus(self._actions, self._appearance.theme)
        self.menus.theme_chosen.connect(self.choose_theme)
        self.setMenuBar(self.menus)
        self.compact = CompactMode(self.shell, self, self._stack, [self._rail, self.statusBar()])
        self._actions[WindowAction.ON_TOP].setChecked(self.compact.settings.is_on_top)
        self.engine_status.installEventFilter(self)
        self.setWindowIcon(QIcon(str(theme.ASSETS / "icon.svg")))
        self.notifications = Notifications(self.shell, self, self._appearance.notifies)
        self._actions[WindowAction.NOTIFY].setChecked(self._appearance.notifies)
        self.resize(1280, 720)
        self.restoreGeometry(QByteArray.fromBase64(self._appearance.geometry.encode()))

    def _build_status_bar(self) -> None:
        self.engine_status, self.mail_status = EngineStatus(self.shell), MailStatus(self.shell)
        self.encoder_offer = EncoderOffer(self.shell)
        bar = self.statusBar()
        bar.setSizeGripEnabled(False)
        bar.addPermanentWidget(self.engine_status, 1)
        bar.addPermanentWidget(self.encoder_offer)
        if self._is_demo:
            bar.addPermanentWidget(chip("Demo: a made-up shop", "accent"))
            bar.addPermanentWidget(action_button(WindowAction.LEAVE_DEMO, self._leave_demo, "link"))
        bar.addPermanentWidget(self.mail_status)

    def _apply_theme(self) -> None:
        system_is_dark = QGuiApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        dark = {"light": False, "dark": True}.get(self._appearance.theme, system_is_dark)
        theme.apply(theme.DARK if dark else theme.LIGHT, self._appearance.text_size)
