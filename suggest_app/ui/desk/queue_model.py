"""The rows of the queue, fetched a page at a time and changed in place so that nothing jumps."""

import time
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, Qt, QTimer, Signal
from rapidfuzz.distance import Indel

from store.queue import View
from suggest_app import formatting
from suggest_app.formatting import one_line
from suggest_app.ui.row_list import TOP, Index
from suggest_app.ui.shell import Shell
from suggest_app.workflows import assistance, queue
from suggest_app.workflows.queue import QueueEntry

PAGE = 60


class QueueModel(QAbstractListModel):
    updating = Signal()
    updated = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.entries: list[QueueEntry] = []
        self.view: View = "open"
        self.words = ""
        self._shell = shell
        self.leaving: set[str] = set()  # sent, while the send can still be undone
        self._moods: dict[tuple[str, str], formatting.Mood | None] = {}
        self._size = PAGE
        self._has_more = False
        self._agent = ""
        self._asked_at: float | None = None  # while rows are being fetched
        self._next_search = QTimer(self, singleShot=True, interval=500)
        self._next_search.timeout.connect(self._search_again)

    @property
    def is_work(self) -> bool:
        """Whether these are tickets to answer in turn, rather than to look through."""
        return self.view in ("open", "mine") and not self.words

    def is_free(self, entry: QueueEntry) -> bool:
        return not self.is_work or entry.is_free_for(self._shell.session_id)

    def colleague(self, entry: QueueEntry) -> str:
        """Who has the ticket, in words."""
        if name := entry.held_by_other(self._shell.session_id):
            return "In your other window" if name == self._agent else f"{one_line(name, 18)} is on it"
        if entry.is_free_for(self._shell.session_id):
            return ""
        return f"Assigned to {one_line(entry.assignee or '', 14)}"

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """The delegate paints from `entries`. This text is for screen readers."""
        if not index.isValid() or role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        entry = self.entries[index.row()]
        mood = self.mood(entry)
        parts = (
            entry.customer,
            self.colleague(entry),
            entry.subject,
            mood and mood.name,
            formatting.time_waited(entry.waiting_since),
            entry.preview,
        )
        return ", ".join(filter(None, parts))

    def canFetchMore(self, parent: Index) -> bool:
        return self._has_more and not parent.isValid()

    def fetchMore(self, parent: Index) -> None:
        if self.canFetchMore(parent):
            self._size += PAGE
            self.refresh()

    def mood(self, entry: QueueEntry) -> formatting.Mood | None:
        return self._moods.get((entry.id, entry.preview))

    def row_of(self, ticket_id: str | None) -> int | None:
        return next((row for row, entry in enumerate(self.entries) if entry.id == ticket_id), None)

    def list_view(self, view: View, words: str) -> None:
        self.view, self.words, self._size = view, words.strip(), PAGE
        self.refresh()

    def refresh(self) -> None:
        self._has_more, self._asked_at = False, time.monotonic()
        work = partial(queue.listing, self._shell.workspace, self.view, self.words, self._size)
        self._shell.tasks.database(self, work, self._fetched, key="rows")

    def catch_up(self) -> None:
        """With colleagues' work. A search can take long, so it gets only a share of the lane's time."""
        if not self.words:
            self.refresh()
        elif not self._next_search.isActive():
            self._next_search.start()

    def drop_leaving(self) -> None:
        """At once, ahead of the database."""
        self._become(self.entries)

    def _search_again(self) -> None:
        if self._asked_at is None:
            self.refresh()
        else:
            self._next_search.start()

    def _fetched(self, entries: list[QueueEntry]) -> None:
        took, self._asked_at = time.monotonic() - (self._asked_at or 0), None
        self._next_search.setInterval(round(1000 * min(max(10 * took, 0.5), 30)))
        self._agent = self._shell.workspace.agent
        self._has_more = len(entries) == self._size
        self._become(entries)
        if sum(map(self.is_free, entries)) < PAGE // 4:  # a large team holds the whole first page
            self.fetchMore(TOP)
        if unread := [entry for entry in entries if (entry.id, entry.preview) not in self._moods]:
            done = partial(self._moods_read, unread)
            self._shell.tasks.model(
                self, assistance.read_moods, [e.id for e in unread], done=done, key="moods"
            )

    def _moods_read(self, entries: list[QueueEntry], moods: dict[str, tuple[float, bool]]) -> None:
        for entry in entries:
            self._moods[entry.id, entry.preview] = formatting.mood_label(*moods[entry.id])
        self._repaint()

    def _become(self, entries: list[QueueEntry]) -> None:
        self.updating.emit()
        entries = [entry for entry in entries if entry.id not in self.leaving]
        steps = Indel.opcodes([entry.id for entry in self.entries], [entry.id for entry in entries])
        for step, start, end, new_start, new_end in reversed(steps.as_list()):
            if step != "equal":
                self._splice(start, end, entries[new_start:new_end])
        self.entries = entries
        self._repaint()
        self.updated.emit()

    def _splice(self, start: int, end: int, entries: list[QueueEntry]) -> None:
        if end > start:
            self.beginRemoveRows(TOP, start, end - 1)
            del self.entries[start:end]
            self.endRemoveRows()
        if entries:
            self.beginInsertRows(TOP, start, start + len(entries) - 1)
            self.entries[start:start] = entries
            self.endInsertRows()

    def _repaint(self) -> None:
        if self.entries:
            self.dataChanged.emit(self.index(0), self.index(len(self.entries) - 1))
