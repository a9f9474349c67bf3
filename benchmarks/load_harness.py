"""Many processes that answer one queue, and the tally of what they did. The tests run it small."""

import multiprocessing
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.queues import Queue
from multiprocessing.synchronize import Barrier, Event
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from store import StoreError, replies
from store.keys import new_id
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows import queue, sending, sessions, tickets
from suggest_app.workflows.conflicts import Conflict
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from tests.postgres import Postgres

Result = TypeVar("Result")
_HUNG_SECONDS = 300


@dataclass
class Tally:
    acknowledged: list[str] = field(default_factory=list)  # the replies that a desk was told had gone
    stopped: Counter[str] = field(default_factory=Counter)  # sends that were overtaken, by kind of desk
    told: dict[int, str] = field(
        default_factory=dict
    )  # what each desk last heard from a database that failed it
    logged: dict[str, str] = field(default_factory=dict)  # each reply's ticket
    seconds: float = 0.0

    @property
    def answered_twice(self) -> int:
        return len(self.logged) - len(set(self.logged.values()))

    @property
    def lost(self) -> int:
        return len(set(self.acknowledged) - self.logged.keys())

    def note(self, number: int, kind: str, detail: str) -> None:
        if kind == "sent":
            self.acknowledged.append(detail)
        elif kind == "stopped":
            self.stopped[detail] += 1
        else:
            self.told[number] = detail


def work_queue(folders: Sequence[Path], tickets: int, crashing: "Postgres | None" = None) -> Tally:
    """A process for each folder. With `crashing`, that server dies halfway, and starts again."""
    with Workspace(folders[0]) as workspace:
        add_tickets(workspace, tickets)
        tally = Tally()
        with _desks(folders) as hear:
            started = time.perf_counter()
            if crashing:
                _listen(tally, hear, lambda: len(tally.acknowledged) >= tickets // 2)
                crashing.stop("immediate")
                _listen(tally, hear, lambda: len(tally.told) == len(folders))
                crashing.start()
            _listen(tally, hear, lambda: len(tally.acknowledged) >= tickets)
            tally.seconds = time.perf_counter() - started
        with workspace.database.read() as connection:
            tally.logged = {row.id: row.ticket_id for row in replies.logged(connection)}
    return tally


def add_tickets(workspace: Workspace, count: int) -> None:
    from suggest_app.importers.saving import import_threads  # which the desks need not import

    import_threads(
        workspace, (Thread("native", new_id(), [Post("user", f"Where is {n}?")]) for n in range(count))
    )


def _listen(tally: Tally, hear: Callable[[], tuple[int, str, str]], is_enough: Callable[[], bool]) -> None:
    while not is_enough():
        tally.note(*hear())


@contextmanager
def _desks(folders: Sequence[Path]) -> Iterator[Callable[[], tuple[int, str, str]]]:
    context = multiprocessing.get_context("spawn")
    news, ready, finished = context.Queue(), context.Barrier(len(folders) + 1), context.Event()
    processes = [
        context.Process(target=_run, args=(number, folder, news, ready, finished), daemon=True)
        for number, folder in enumerate(folders)
    ]
    try:
        for process in processes:
            process.start()
        ready.wait(_HUNG_SECONDS)
        yield partial(news.get, timeout=_HUNG_SECONDS)
        finished.set()
        for process in processes:
            process.join(_HUNG_SECONDS)
            assert process.exitcode == 0, "a desk failed"
    finally:
        for process in filter(lambda each: each.is_alive(), processes):
            process.kill()


def _run(number: int, folder: Path, news: Queue, ready: Barrier, finished: Event) -> None:
    with Workspace(folder) as workspace:
        desk = _Desk(workspace, claims=number % 4 != 3, tell=lambda *what: news.put((number, *what)))
        ready.wait()
        while not finished.is_set():
            desk.answer_next()


class _Desk:
    """Makes the window's calls. One that does not claim goes for the head of the queue, as a script might."""

    def __init__(self, workspace: Workspace, claims: bool, tell: Callable[[str, str], None]) -> None:
        self._workspace, self._id, self._tell = workspace, new_id() if claims else "", tell

    def answer_next(self) -> None:
        ticket_id = self._patiently(self._choose)
        found = ticket_id and self._patiently(partial(tickets.read, self._workspace, ticket_id))
        if not found or found.entry.status != "open":
            time.sleep(0.05)
            return
        answer = Reply(found.id, f"On its way. {new_id()}", seen=found.seen, session_id=self._id)
        try:
            self._patiently(partial(sending.send_reply, self._workspace, answer))
            self._tell("sent", answer.id)
        except Conflict:
            self._tell("stopped", "claiming" if self._id else "careless")

    def _choose(self) -> str | None:
        entries = queue.listing(self._workspace, "open", "", 60)
        if not self._id:
            return entries[0].id if entries else None
        free = [entry.id for entry in entries if not entry.held_by_other(self._id)]
        return sessions.claim_first(self._workspace, self._id, free) if free else None

    def _patiently(self, work: Callable[[], Result]) -> Result:
        while True:
            try:
                return work()
            except StoreError as error:  # away, or on SQLite busy for too long
                self._tell("told", str(error))
                time.sleep(0.3)
