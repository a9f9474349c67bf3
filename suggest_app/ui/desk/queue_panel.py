"""Shows the left of the Desk page: the search, the views, and the list of tickets with its selection."""

from functools import partial
from typing import get_args

from PySide6.QtCore import QEvent, QItemSelectionModel, QModelIndex, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QLineEdit, QListView, QTabBar

from store.queue import MOST_COUNTED, View
from suggest_app.channels.mail.health import MailHealth, read_health
from suggest_app.ui.actions import DeskAction
from suggest_app.ui.desk.queue_model import QueueModel
from suggest_app.ui.desk.queue_row import HEIGHT, QueueRow
from suggest_app.ui.icons import icon
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, action_button, column, frame, label, row, set_kind
from suggest_app.workflows import queue
from suggest_app.workflows.queue import QueueEntry

VIEWS: tuple[View, ...] = get_args(View)
_NOTHING = {
    "open": "Nobody is waiting.",
    "mine": "A ticket becomes yours when you start a reply to it.",
    "waiting": "Answered and snoozed tickets wait here.",
    "done": "Closed tickets and imported history are kept here.",
}


class QueuePanel(QFrame):
    """Follows the open ticket by its id, so arrivals never move the selection."""

    chosen = Signal(object)  # a ticket's id, or None when the view is empty
    entered = Signal()  # the agent wants to go on to the editor
    paste_asked = Signal()
    asked = Signal(object)  # a Desk action
    health_read = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setMinimumWidth(270)
        set_kind(self, "panel")
        self.model = QueueModel(shell)
        self.current: str | None = None
        self.is_next = False  # the open ticket came up by itself, and is not claimed yet
        self._shell = shell
        self._is_updating = False
        self._wants_first = True
        self._visited: set[str | None] = set()
        self._anchor: tuple[str | None, int] = None, 0
        self.health: MailHealth | None = None
        self._build()
        shell.tasks.subscribe(self, {"mailbox"}, self._read_health)
        self._read_health()
        self.chosen.connect(self._visited.add)
        self.model.selection_changed.connect(self._show_selection)
        self.model.updating.connect(self._remember_place)
        self.model.updated.connect(self._restore_place)

    def refresh(self) -> None:
        self.model.refresh()
        self._count()

    def catch_up(self) -> None:
        self.model.catch_up()
        self._count()

    @property
    def selected(self) -> list[QueueEntry]:
        return list(self.model.selected.values())

    def hold_out(self, *ticket_ids: str) -> None:
        """Keep tickets off the list, and go on to the next if the open one is among them."""
        self.model.leaving.update(ticket_ids)
        if self.current in ticket_ids:
            self.go_on()
        self.model.drop_leaving()
        self.refresh()

    def let_in(self, *ticket_ids: str) -> None:
        self.model.leaving.difference_update(ticket_ids)
        self.refresh()

    def select_and_step(self) -> None:
        """Select the open ticket or take it out of the selection, and open the one below."""
        if (place := self.model.row_of(self.current)) is not None:
            self.model.select([place], self.current not in self.model.selected)
            for below in self.model.entries[place + 1 : place + 2]:
                self.choose(below.id)

    def clear_selection(self) -> None:
        self.model.select(range(len(self.model.entries)), False)

    def go_on(self) -> None:
        self.choose(next(iter(self.following()), None), is_next=True)

    def choose(self, ticket_id: str | None, is_next: bool = False) -> None:
        self.current, self.is_next, self._wants_first = ticket_id, is_next, False
        self._highlight()
        index = self.list.currentIndex()
        for shown in (index.siblingAtRow(index.row() + 1), index):  # so that the next is in sight too
            self.list.scrollTo(shown)
        self.chosen.emit(ticket_id)

    def following(self, count: int = 1, step: int = 1) -> list[str]:
        """List the tickets after the open one, going round at the end and passing over colleagues'.

        A grave matter that this window has not shown yet comes first, wherever its row is.
        """
        free = [
            each
            for each in self.model.entries
            if self.model.is_free(each) and each.id not in self.model.leaving
        ]
        wanted = {self.current, *(each.id for each in free)}
        ids = [each.id for each in self.model.entries if each.id in wanted][::step]
        place = ids.index(self.current) if self.current in ids else None
        ids = ids if place is None else ids[place + 1 :] + ids[:place]
        grave = {
            each.id for each in free if each.is_grave and self.model.is_work and step > 0
        } - self._visited
        return sorted(ids, key=lambda each: each not in grave)[:count]

    def step(self, step: int) -> None:
        if ahead := self.following(step=step):
            self.choose(ahead[0], is_next=step > 0)

    def next_view(self) -> None:
        self.tabs.setCurrentIndex((self.tabs.currentIndex() + 1) % len(VIEWS))

    def start_search(self) -> None:
        self.search.setFocus()
        self.search.selectAll()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            return watched is self.list.viewport() and self._selects(event)
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() == Qt.Key.Key_Down and watched is self.search:
            self.list.setFocus()
            return True
        if event.key() == Qt.Key.Key_Escape:
            self.search.clear()
            self.clear_selection()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return False
        self.entered.emit()
        return True

    def _selects(self, event: QMouseEvent) -> bool:
        """Select a row on a Ctrl-click, and all from the open ticket to it on a Shift-click."""
        keys, held = Qt.KeyboardModifier, event.modifiers()
        if not held & (keys.ControlModifier | keys.ShiftModifier):
            return False
        place, start = self.list.indexAt(event.position().toPoint()).row(), self.model.row_of(self.current)
        if event.type() == QEvent.Type.MouseButtonRelease and place >= 0:
            if held & keys.ShiftModifier and start is not None:
                self.model.select(range(min(start, place), max(start, place) + 1), True)
            else:
                self.model.select([place], self.model.entries[place].id not in self.model.selected)
        return True

    def _show_selection(self) -> None:
        self._selected_count.setText(f"{len(self.model.selected)} selected")
        self.selection_bar.setVisible(bool(self.model.selected))

    def _build_selection_bar(self) -> QFrame:
        self._selected_count = label(kind="strong")
        buttons = (
            action_button(action, partial(self.asked.emit, action), "link", text=text)
            for action, text in ((DeskAction.CLOSE, "Close"), (DeskAction.ASSIGN, "Assign"))
        )
        clear = action_button(DeskAction.SELECT_NONE, self.clear_selection, "quiet", "cross", "")
        bar = frame(row(self._selected_count, None, *buttons, clear, gap=0, margin=(18, 5, 8, 5)), "toast")
        bar.hide()
        return bar

    def _build(self) -> None:
        self.search = QLineEdit(placeholderText="Search all tickets", clearButtonEnabled=True)
        self.search.setAccessibleName("Search all tickets")
        self.search.addAction(icon("search"), QLineEdit.ActionPosition.LeadingPosition)
        self.search.textChanged.connect(self._list_again)
        self.search.installEventFilter(self)
        self.tabs = QTabBar(usesScrollButtons=False)
        self.tabs.setAccessibleName("Views")
        set_kind(self.tabs, "tight")
        for view in VIEWS:
            self.tabs.addTab(view.title())
        self.tabs.currentChanged.connect(self._change_view)
        self.list = self._build_list()
        self._nothing = label(kind="muted", wrap=True)
        self._nothing.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.list.viewport().setLayout(column(self._nothing, margin=28))
        add = action_button(DeskAction.PASTE, self.paste_asked.emit, "quiet", "plus", text="")
        top = column(row(self.search, add, gap=4), None, self.tabs, gap=0, margin=(10, 10, 8, 0))
        header = frame(top, "header")
        header.setFixedHeight(80)
        self.alarm, self.selection_bar = Banner("danger"), self._build_selection_bar()
        self.setLayout(
            column(header, row(self.alarm, margin=(8, 0, 8, 0)), self.list, self.selection_bar, gap=5)
        )

    def _build_list(self) -> QListView:
        view = QListView(uniformItemSizes=True)
        view.setMouseTracking(True)
        view.setAccessibleName("Tickets")
        set_kind(view, "bare")
        view.setModel(self.model)
        view.setItemDelegate(QueueRow(self.model))
        view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        view.selectionModel().selectionChanged.connect(self._selected)
        view.clicked.connect(lambda _: self.entered.emit())
        view.installEventFilter(self)
        view.viewport().installEventFilter(self)
        return view

    def _change_view(self) -> None:
        self.search.clear()
        self._list_again()

    def _list_again(self) -> None:
        self._wants_first = True
        self.clear_selection()
        self.model.list_view(VIEWS[self.tabs.currentIndex()], self.search.text())

    def _read_health(self) -> None:
        work = partial(read_health, self._shell.workspace)
        self._shell.tasks.database(self, work, self._show_health, key="health")

    def _show_health(self, health: MailHealth) -> None:
        self.health = health
        self.alarm.say("Not receiving, so this list may be out of date." if health.broken else "")
        self._explain_absence()
        self.health_read.emit()

    def _explain_absence(self) -> None:
        model, is_broken = self.model, bool(self.health and self.health.broken)
        self._nothing.setText("No ticket has all of these words." if model.words else _NOTHING[model.view])
        self._nothing.setVisible(not model.entries and not (is_broken and model.view == "open"))

    def _count(self) -> None:
        work = partial(queue.counts, self._shell.workspace, tuple(self.model.leaving))
        self._shell.tasks.database(self, work, self._show_counts, key="counts")

    def _show_counts(self, counts: dict[View, int]) -> None:
        for view, count in counts.items():
            number = f"{MOST_COUNTED - 1}+" if count == MOST_COUNTED else count or ""
            if (text := f"{view.title()} {number}".strip()) != self.tabs.tabText(VIEWS.index(view)):
                self.tabs.setTabText(VIEWS.index(view), text)  # which lays out and paints the header anew

    def _selected(self) -> None:
        rows = self.list.selectionModel().selectedIndexes()
        if rows and not self._is_updating:
            self.current = self.model.entries[rows[0].row()].id  # no scrolling under a pressed mouse
            self.is_next = False
            self.chosen.emit(self.current)

    def _remember_place(self) -> None:
        self._is_updating = True
        top, offset = divmod(self.list.verticalScrollBar().value(), HEIGHT)
        scrolled = (top or offset) and top < len(self.model.entries) and not self._wants_first
        self._anchor = self.model.entries[top].id if scrolled else None, offset

    def _restore_place(self) -> None:
        entries = self.model.entries
        self._highlight()
        bar, top = self.list.verticalScrollBar(), self.model.row_of(self._anchor[0])
        if top is not None and bar.value() != (place := top * HEIGHT + self._anchor[1]):
            self.list.doItemsLayout()
            bar.setValue(place)
        self._explain_absence()
        first = next((entry.id for entry in entries if self.model.is_free(entry)), None)
        if self._wants_first or (self.current is None and first):
            stays = self.model.row_of(self.current) is not None
            self.choose(self.current if stays else first, is_next=not stays)

    def _highlight(self) -> None:
        self._is_updating = True
        row = self.model.row_of(self.current)
        self.list.setAutoScroll(False)
        index = QModelIndex() if row is None else self.model.index(row)
        self.list.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self.list.setAutoScroll(True)
        self._is_updating = False
