"""Holds the rows of the queue, fetched a page at a time and changed in place so that nothing jumps."""

import time
from collections.abc import Iterable
from dataclasses import replace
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
from suggest_app.workflows.triage import Triaged, assess_some, record

PAGE = 60
_TRIAGE_PAUSE = 300  # milliseconds between batches, which leave the engine mostly to the agent


class QueueModel(QAbstractListModel):
    updating = Signal()
    updated = Signal()
    selection_changed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.entries: list[QueueEntry] = []
        self.view: View = "open"
        self.words = ""
        self._shell = shell
        self.leaving: set[str] = set()  # sent, while the send can still be undone
        self.selected: dict[str, QueueEntry] = {}  # each as it was when it was selected
        self._is_triaging = False
        self._moods: dict[tuple[str, str], formatting.Mood | None] = {}
        self._size = PAGE
        self._has_more = False
        self._agent = ""
        self._asked_at: float | None = None  # while rows are being fetched
        self._next_search = QTimer(self, singleShot=True, interval=500)
        self._next_search.timeout.connect(self._search_again)

    @property
    def is_work(self) -> bool:
        """Say whether these are tickets to answer in turn, rather than to look through."""
        return self.view in ("open", "mine") and not self.words

    def is_free(self, entry: QueueEntry) -> bool:
        return not self.is_work or entry.is_free_for(self._shell.session_id)

    def colleague(self, entry: QueueEntry) -> str:
        """Say which colleague has the ticket, if any."""
        if name := entry.held_by_other(self._shell.session_id):
            return "In your other window" if name == self._agent else f"{one_line(name, 18)} is on it"
        if entry.status != "open" or entry.assignee in (None, self._agent):
            return ""
        return f"Assigned to {one_line(entry.assignee or '', 14)}"

    def rowCount(self, parent: Index = TOP) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        """Give a row's text for screen readers. The delegate paints from `entries`."""
        if not index.isValid() or role != Qt.ItemDataRole.AccessibleTextRole:
            return None
        entry = self.entries[index.row()]
        mood = self.mood(entry)
        parts = (
            "Selected" if entry.id in self.selected else "",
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
        is_grave = entry.is_grave and entry.status == "open"
        return formatting.mood_label(0, True) if is_grave else self._moods.get((entry.id, entry.preview))

    def select(self, rows: Iterable[int], is_selected: bool) -> None:
        for entry in (self.entries[each] for each in rows):
            self.selected.pop(entry.id, None)
            if is_selected:
                self.selected[entry.id] = entry
        self._repaint()
        self.selection_changed.emit()

    def triage(self) -> None:
        """Have the engine look for grave matters, a few tickets at a time, until it has read them all."""
        if not self._is_triaging:
            self._is_triaging = True
            self._shell.tasks.model(self, assess_some, done=self._triaged, failed=self._rest)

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
        """Catch up with colleagues' work. A search can take long, so it gets only a share of the lane."""
        if not self.words:
            self.refresh()
        elif not self._next_search.isActive():
            self._next_search.start()

    def drop_leaving(self) -> None:
        """Take the rows that are leaving off the list at once, ahead of the database."""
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
            ids, done = [entry.id for entry in unread], partial(self._moods_read, unread)
            # A failure is quiet: the cards report it, and the next rows ask again.
            self._shell.tasks.model(
                self, assistance.read_moods, ids, done=done, failed=lambda _: None, key="moods"
            )
            self.triage()

    def _triaged(self, found: list[Triaged]) -> None:
        if not found:
            self._rest()
            return
        changes = ["tickets"] if any(each.is_grave for each in found) else []
        work = partial(record, self._shell.workspace, found)
        self._shell.tasks.database(
            self, work, self._triage_more, failed=self._rest, changes=changes, key="triage"
        )

    def _triage_more(self, _result: None) -> None:
        self._rest()
        QTimer.singleShot(_TRIAGE_PAUSE, self, self.triage)

    def _rest(self, _cause: str = "") -> None:
        """End the triage until it is asked for again. A failure is quiet, as the cards already report it."""
        self._is_triaging = False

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
        before, self.entries = self.entries, entries
        self.selected = {each.id: self.selected[each.id] for each in entries if each.id in self.selected}
        self.selection_changed.emit()
        for place, (old, new) in enumerate(zip(before, entries, strict=True)):
            if old != new and self._look(old) != self._look(new):
                self.dataChanged.emit(self.index(place), self.index(place))
        self.updated.emit()

    def _look(self, entry: QueueEntry) -> tuple[QueueEntry, str]:
        """Give what a row shows. That leaves out this window's own claim, which moves with each ticket."""
        return replace(entry, holder=None, claimed_by=None), self.colleague(entry)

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
