"""Loads the review queue, keeps it in step with colleagues, and writes this supervisor's decisions."""

from collections import Counter
from collections.abc import Callable, Collection
from functools import partial

from PySide6.QtCore import QObject, Signal

from store.filters import Filter
from store.reviews import Priority, Row, State
from suggest_app.formatting import counted
from suggest_app.ui.shell import Shell
from suggest_app.workflows import library_listing, review
from suggest_app.workflows.review import Group, ReviewQueue

Recourse = Callable[[], None] | None


class ReviewModel(QObject):
    """Holds the queue. Decided replies leave it at once, so that the next key never waits for the disk."""

    changed = Signal(str)  # the id of the reply to show, or "" to stay in place
    told = Signal(str)

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self.state: State = "waiting"
        self.filter = Filter()
        self.groups: list[Group] = []
        self.counts: Counter[Priority] = Counter()
        self._shell, self._log_size, self._apart = shell, -1, set[str]()
        self._is_loading = False

    @property
    def has_log(self) -> bool:
        """Say whether any reply has been logged at all."""
        return self._log_size > 0

    def load(self, show: str = "") -> None:
        self._is_loading = True
        work = partial(
            review.load_queue, self._shell.workspace, self.state, self.filter, frozenset(self._apart)
        )
        self._shell.tasks.database(self, work, partial(self._loaded, show), key="queue")

    def catch_up(self) -> None:
        """Load again if anyone else has logged or reviewed a reply."""
        work = partial(review.log_size, self._shell.workspace)
        self._shell.tasks.database(self, work, self._compare_size, key="size")

    def set_apart(self, reply: Row) -> None:
        self._apart.add(reply.id)
        self.load(reply.id)

    def approve(self, group: Group) -> None:
        self._decide("Approved", group, review.approve, [reply.id for reply in group])

    def approve_for_reuse(self, group: Group, reply: Row, text: str, ask_again: Callable[[], None]) -> None:
        alike = [each.id for each in group if each.id != reply.id]
        self._decide(
            "Approved", group, review.approve_for_reuse, {reply.id: text}, alike, if_failed=ask_again
        )
        check = partial(self._shell.tasks.model, self, library_listing.is_retired, text, done=self._warn)
        self._shell.tasks.database(self, lambda: None, lambda _: check())  # once the decision is written

    def reject(self, group: Group, reason: str) -> None:
        self._decide("Rejected", group, review.reject, [reply.id for reply in group], reason)

    def accept_once(self, group: Group) -> None:
        self._decide("Accepted", group, review.accept_once, [reply.id for reply in group])

    def mark_misplaced(self, reply: Row) -> None:
        """Decide this reply alone, as the others of its group answered other tickets."""
        self._decide("Marked", (reply,), review.mark_misplaced, [reply.id])

    def correct(self, group: Group, reply: Row, text: str, ask_again: Callable[[], None]) -> None:
        if text == (reply.correction or reply.text):
            self.approve(group)
        else:
            alike = [each for each in group if each is not reply]
            self._decide("Corrected", group, review.correct, reply, text, alike, if_failed=ask_again)

    def approve_all(self, reply_ids: list[str]) -> None:
        self._write("Approved", reply_ids, partial(review.approve, self._shell.workspace, reply_ids), None)
        self.load()

    def undo(self) -> None:
        work = partial(review.undo, self._shell.workspace)
        self._shell.tasks.database(self, work, self._undone, changes=["library"])

    def _warn(self, is_retired: bool) -> None:
        if is_retired:
            self._shell.warn(library_listing.RETIRED)

    def _compare_size(self, size: int) -> None:
        if size != self._log_size:
            self.load()

    def _loaded(self, show: str, found: ReviewQueue) -> None:
        self.groups, self.counts, self._log_size = found.groups, Counter(found.counts), found.log_size
        self._is_loading = False
        self.changed.emit(show)

    def _decide(
        self,
        done: str,
        group: Group,
        decide: Callable[..., list[str]],
        *args: object,
        if_failed: Recourse = None,
    ) -> None:
        reply_ids, is_waiting = {reply.id for reply in group}, group[0].verdict is None
        self._write(
            done, reply_ids, partial(decide, self._shell.workspace, *args, overrule=not is_waiting), if_failed
        )
        if self.state != "waiting":
            self.load()
            return
        self._drop(reply_ids)
        if self._is_loading or not self.groups:  # a load under way would bring them back
            self.load()

    def _drop(self, reply_ids: set[str]) -> None:
        self.counts -= Counter(
            reply.priority for group in self.groups for reply in group if reply.id in reply_ids
        )
        left = (tuple(reply for reply in group if reply.id not in reply_ids) for group in self.groups)
        self.groups = list(filter(None, left))
        self.changed.emit("")

    def _write(
        self, done: str, reply_ids: Collection[str], work: Callable[[], list[str]], if_failed: Recourse
    ) -> None:
        written = partial(self._written, done, len(reply_ids))
        self._shell.tasks.database(
            self, work, written, failed=partial(self._failed, if_failed), changes=["library"]
        )

    def _written(self, done: str, asked: int, reply_ids: list[str]) -> None:
        decided = len(reply_ids)
        self._log_size += decided
        if decided == asked:
            self.told.emit(f"{done} {counted(decided, 'reply')}.")
            return
        why = (
            "were decided already, or are worded differently there"
            if done == "Corrected"
            else "were decided already"
        )
        self._shell.notify(f"{done} {decided:,} of {asked:,}. The others {why}.")
        self.load()

    def _undone(self, reply_ids: list[str]) -> None:
        self.told.emit(f"Took back the decision on {counted(len(reply_ids), 'reply')}.")
        self.load(reply_ids[0])

    def _failed(self, recourse: Recourse, cause: str) -> None:
        self._shell.warn(cause)
        self.load()
        if recourse:
            recourse()
