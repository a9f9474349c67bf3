"""Holds the ways around the window: its table of pages, the rail, the menu bar and the shortcut sheet.

A page is imported and built only once the window is open, so that it opens quickly.
"""

from collections.abc import Callable, Mapping
from itertools import groupby
from typing import NamedTuple

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QActionGroup
from PySide6.QtWidgets import (
    QFrame,
    QGridLayout,
    QMenu,
    QMenuBar,
    QScrollArea,
    QTabWidget,
    QToolButton,
    QWidget,
)

from store.roles import Role
from suggest_app.ui.actions import (
    Action,
    DeskAction,
    EditorAction,
    LibraryAction,
    ModelsAction,
    ReviewAction,
    RewriteAction,
    WindowAction,
)
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.icons import icon
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import button, column, label, prose, row, scrolling, set_kind

THEMES = {"system": "Follow the system", "light": "Light", "dark": "Dark"}
ZOOMS = {WindowAction.ZOOM_IN: 1, WindowAction.ZOOM_OUT: -1, WindowAction.ZOOM_RESET: 0}


class Page(NamedTuple):
    icon: str
    actions: type[Action] | None = None


PAGES = {
    WindowAction.DESK: Page("inbox", DeskAction),
    WindowAction.REVIEW: Page("done", ReviewAction),
    WindowAction.LIBRARY: Page("book", LibraryAction),
    WindowAction.INSIGHTS: Page("chart"),
    WindowAction.MODELS: Page("layers", ModelsAction),
    WindowAction.PEOPLE: Page("user"),
}

_SUPERVISING = {
    *PAGES,
    WindowAction.EXPORT,
    WindowAction.BACK_UP,
    WindowAction.RESTORE,
    WindowAction.ERASE,
} - {WindowAction.DESK}


def closed_to(role: Role) -> set[WindowAction]:
    """Collect the pages and actions that the window does not offer."""
    return _SUPERVISING if role == "agent" else set()


def page_class(name: WindowAction) -> Callable[[Shell], QWidget]:
    """Import a page's module, and give the class that builds the page."""
    match name:
        case WindowAction.DESK:
            from suggest_app.ui.desk.page import DeskPage

            return DeskPage
        case WindowAction.REVIEW:
            from suggest_app.ui.review_page import ReviewPage

            return ReviewPage
        case WindowAction.LIBRARY:
            from suggest_app.ui.library_page import LibraryPage

            return LibraryPage
        case WindowAction.INSIGHTS:
            from suggest_app.ui.insights_page import InsightsPage

            return InsightsPage
        case WindowAction.MODELS:
            from suggest_app.ui.models_page import ModelsPage

            return ModelsPage
        case WindowAction.PEOPLE:
            from suggest_app.ui.people_page import PeoplePage

            return PeoplePage
    raise ValueError(f"{name} is not a page")


def preload() -> None:
    """Load the slow, Qt-free parts of sending and of the other pages, so that their first use is quick."""
    from engine.privacy.names import is_ordinary
    from suggest_app.channels.markup import formatted_html
    from suggest_app.workflows import coverage_gaps, export, library_editing, review, team, training  # noqa: F401

    is_ordinary("team")
    formatted_html("")


def action_tables(role: Role = "supervisor") -> dict[str, type[Action]]:
    tables = {
        name.label: page.actions
        for name, page in PAGES.items()
        if page.actions and name not in closed_to(role)
    }
    return {
        "Desk": tables["Desk"],
        "Editor": EditorAction,
        "Rewrite": RewriteAction,
        **tables,
        "Everywhere": WindowAction,
    }


class Rail(QFrame):
    def __init__(self, actions: Mapping[WindowAction, QAction]) -> None:
        super().__init__()
        set_kind(self, "rail")
        self._actions = actions
        self._pages = {name: self._button(name, page.icon, name.label) for name, page in PAGES.items()}
        tools = [
            self._button(WindowAction.IMPORT, "import", "Import"),
            self._button(WindowAction.FEEDBACK, "flag", "Feedback"),
            self._button(WindowAction.SHORTCUTS, "keyboard", "Keys"),
            self._button(WindowAction.PROFILE, "user", "You"),
        ]
        self.setLayout(column(*self._pages.values(), None, *tools, gap=4, margin=(6, 10, 6, 8)))

    def highlight(self, current: WindowAction) -> None:
        for name, tab in self._pages.items():
            tab.setChecked(name is current)

    def _button(self, name: WindowAction, glyph: str, text: str) -> QToolButton:
        button = QToolButton()
        button.setText(text)
        button.setIcon(icon(glyph))
        button.setIconSize(QSize(20, 20))
        button.setCheckable(name in PAGES)
        set_kind(button, "rail")
        button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        button.setFixedSize(58, 52)
        button.setAccessibleName(name.label)
        button.setToolTip(name.hint)
        button.clicked.connect(self._actions[name].trigger)
        if not self._actions[name].isVisible():
            button.hide()
        return button


class Menus(QMenuBar):
    theme_chosen = Signal(str)

    def __init__(self, actions: Mapping[WindowAction, QAction], theme: str) -> None:
        super().__init__()
        self._actions = actions
        self._add(
            "File",
            [WindowAction.IMPORT, WindowAction.EXPORT, WindowAction.DEMO, WindowAction.LEAVE_DEMO],
            [WindowAction.BACK_UP, WindowAction.RESTORE, WindowAction.ERASE],
            [WindowAction.CHECK_MAIL, WindowAction.OUTBOX, WindowAction.HELPDESK, WindowAction.MAIL],
            [WindowAction.FEEDBACK, WindowAction.PROFILE, WindowAction.QUIT],
        )
        self.page_menu = self._add("")
        view = self._add("View", list(PAGES))
        view.addActions(self._theme_actions(theme))
        view.addSeparator()
        view.addActions([actions[name] for name in ZOOMS])
        view.addSeparator()
        for name in (WindowAction.COMPACT, WindowAction.ON_TOP, WindowAction.NOTIFY):
            actions[name].setCheckable(True)
            view.addAction(actions[name])
        self._add("Help", [WindowAction.SHORTCUTS])

    def follow(self, name: WindowAction, page: QWidget) -> None:
        """Fill the second menu with the actions of the page being shown."""
        for action in self.page_menu.actions():
            self.page_menu.removeAction(action)  # PySide's clear() deletes even those that the page owns
        for submenu in self.page_menu.findChildren(QMenu):
            submenu.deleteLater()
        for title, actions in groupby(page.actions(), QAction.data):
            (self.page_menu.addMenu(title) if title else self.page_menu).addActions(list(actions))
        self.page_menu.setTitle(name.label)
        self.page_menu.menuAction().setVisible(bool(page.actions()))

    def _add(self, title: str, *groups: list[WindowAction]) -> QMenu:
        menu = QMenu(title, self)
        for group in groups:
            menu.addActions([self._actions[name] for name in group])
            menu.addSeparator()
        self.addMenu(menu)
        return menu

    def _theme_actions(self, current: str) -> list[QAction]:
        group = QActionGroup(self)
        for name, text in THEMES.items():
            action = QAction(text, group, checkable=True, checked=name == current)
            action.triggered.connect(lambda _=False, name=name: self.theme_chosen.emit(name))
        return group.actions()


class ShortcutSheet(Dialog):
    def __init__(self, parent: QWidget, first: str, role: Role) -> None:
        super().__init__(parent, "Keyboard shortcuts")
        self.tabs = QTabWidget()
        self.tabs.setAccessibleName("Pages")
        for name, table in action_tables(role).items():
            offered = [action for action in table if action.keys and action not in closed_to(role)]
            place = self.tabs.addTab(_sheet(offered), name)
            if name == first:
                self.tabs.setCurrentIndex(place)
        title = row(label("Keyboard shortcuts", "title"), None, button("Close", self.accept))
        self.setLayout(column(title, self.tabs, gap=10, margin=24))
        self.resize(1040, 600)


def _sheet(actions: list[Action]) -> QScrollArea:
    grid, rows = QGridLayout(), max(8, (len(actions) + 1) // 2)
    grid.setHorizontalSpacing(12)
    grid.setVerticalSpacing(13)
    for place, action in enumerate(actions):
        side, line = divmod(place, rows)
        grid.addWidget(label(action.native_keys, "key"), line, 2 * side, Qt.AlignmentFlag.AlignRight)
        grid.addWidget(prose(action.help), line, 2 * side + 1)
        grid.setColumnStretch(2 * side + 1, 1)
    scroller = scrolling(column(grid, None, margin=(0, 18, 8, 0)))
    scroller.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # so that the arrow keys scroll it
    scroller.setAccessibleName("Shortcuts")
    return scroller
