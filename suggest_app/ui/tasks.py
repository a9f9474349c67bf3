"""Owns all threads. Work runs on a lane, and its callbacks run on the window's thread.

While the database cannot be reached, work waits on its lane until it can.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QCoreApplication, QEvent, QObject, Qt, Signal
from shiboken6 import isValid

from engine.records import Progress
from store import DatabaseUnavailable
from suggest_app.errors import EXPECTED, explain
from suggest_app.runtime.processes import ProgressListener
from suggest_app.workflows.change_feed import Topic
from suggest_app.workflows.workers import Worker, Workers
from suggest_app.workspace import Workspace

Callback = Callable[[Any], object] | None

RETRY_SECONDS = 1.0
_AFTER_PAINTING = Qt.EventPriority.LowEventPriority.value - 1


@dataclass(eq=False)
class Task:
    """Holds one piece of work. It calls nothing back once its owner is gone or a newer task replaces it."""

    owner: QObject
    done: Callback = None
    progress: Callback = None
    failed: Callback = None
    key: str | None = None
    changes: Iterable[Topic] = ()
    repeatable: bool = False  # it has `changes`, yet does no harm when it is done twice
    replaced: bool = False
    error: Exception | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)
    report: Callable[[Any], None] = field(init=False)

    def cancel(self) -> None:
        """Ask a job to stop. It still ends in `done` or `failed`."""
        self.cancelled.set()

    def tell(self, callback: Callback, value: Any) -> None:
        if callback and not self.replaced and isValid(self.owner):
            callback(value)


class Outage(QObject):
    """Tracks whether the database is away. Any lane may find it so; only the change feed declares it back."""

    changed = Signal(str)  # the cause; empty once the database is back
    _found = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.cause = ""
        self._closing = threading.Event()
        self._found.connect(self.tell, Qt.ConnectionType.QueuedConnection)

    def tell(self, cause: str) -> None:
        if bool(cause) != bool(self.cause):
            self.cause = cause
            self.changed.emit(cause)

    def outlast(self, work: Callable[[], Any], is_wanted: Callable[[], bool]) -> Any:
        """Retry `work` on its lane until the database is back. It must do no harm when done twice."""
        while is_wanted():
            try:
                return self.try_once(work)
            except DatabaseUnavailable:
                if self._closing.wait(RETRY_SECONDS):
                    raise
        return None

    def try_once(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except DatabaseUnavailable as error:
            self._found.emit(str(error))
            raise

    def stop_waiting(self) -> None:
        self._closing.set()


class _Subscription(QObject):
    """Calls back on some topics. As a child of its owner, it is disconnected when the owner is deleted."""

    def __init__(self, owner: QObject, topics: Collection[Topic], callback: Callable[[], object]) -> None:
        super().__init__(owner)
        self._topics, self._callback = topics, callback

    def hear(self, topic: str) -> None:
        if topic in self._topics:
            self._callback()


class Tasks(QObject):
    """Runs work off the window's thread, on one lane for each kind.

    `failed=` gets the message of an error; without it the message becomes a notice.
    A task with a `key` replaces the owner's older task of that key, which never runs or is never heard from.
    While the database is away, the database, reader and model lanes wait for it.
    Work starts once the window has painted, which is slower beside a lane that wants Python's lock.
    """

    _changed = Signal(str)  # a Topic
    failed = Signal(str)
    engine_progressed = Signal(object)  # a Progress, then None when that work has ended
    _arrived = Signal(object)

    def __init__(self, workspace: Workspace, workers: Workers) -> None:
        super().__init__()
        self._workspace, self._workers = workspace, workers
        self._database = ThreadPoolExecutor(1, "database")
        self._reader = ThreadPoolExecutor(1, "database reader")
        self._model = ThreadPoolExecutor(1, "model")
        self._library = ThreadPoolExecutor(1, "library")
        self._network = ThreadPoolExecutor(1, "network")
        self._jobs = ThreadPoolExecutor(8, "job")
        self._running: dict[Task, ThreadPoolExecutor] = {}
        self._unstarted: list[Callable[[], object]] = []
        self._busy: set[Worker] = set()
        self._closed = False
        self.outage = Outage()
        self._arrived.connect(self._call, Qt.ConnectionType.QueuedConnection)

    @property
    def idle(self) -> bool:
        return not self._running

    @property
    def has_unsaved(self) -> bool:
        """Say whether a write is waiting. Drafts (writes with a key) are also in files, so do not count."""
        return any(
            task.changes and not task.key for task, lane in self._running.items() if lane is self._database
        )

    def database(
        self, owner: QObject, work: Callable[[], Any], done: Callback = None, **options: Any
    ) -> Task:
        """Run a short read or write, in the order asked. `changes=["tickets"]` then tells every page."""
        return self._submit(self._database, Task(owner, done, **options), work)

    def read(self, owner: QObject, work: Callable[[], Any], done: Callback, **options: Any) -> Task:
        """Run a quick read that must not wait behind a write, which may itself be waiting for an import."""
        return self._submit(self._reader, Task(owner, done, **options), work)

    def network(self, owner: QObject, work: Callable[[], Any], done: Callback = None, **options: Any) -> Task:
        """Talk to a mail server, in the order asked. A slow one holds up nothing else."""
        return self._submit(self._network, Task(owner, done, **options), work)

    def model(
        self, owner: QObject, function: Callable[..., Any], *args: Any, done: Callback = None, **options: Any
    ) -> Task:
        """Call `function(suggester, *args)` in the engine's process. Both must survive pickling."""
        work = partial(self._ask_engine, self._workers.engine, function, args)
        return self._submit(self._model, Task(owner, done, **options), work)

    def library(
        self, owner: QObject, function: Callable[..., Any], *args: Any, done: Callback = None, **options: Any
    ) -> Task:
        """Call `function(masked_library, *args)` in its process. Cancelled, it fails at its next step."""
        task = Task(owner, done, **options)

        def report(progress: Progress) -> bool:
            task.report(progress)
            return task.cancelled.is_set()

        return self._submit(
            self._library, task, partial(self._ask, self._workers.library, function, args, report)
        )

    def download(self, owner: QObject, function: Callable[..., Any], done: Callback, **options: Any) -> Task:
        """Call `function` in a process of its own, so that suggestions go on and closing never waits."""

        def work(_task: Task) -> Any:
            try:
                return self._ask_engine(self._workers.downloader, function, ())
            finally:
                self._workers.downloader.stop()

        return self.job(owner, work, done, **options)

    def job(
        self,
        owner: QObject,
        work: Callable[[Task], Any],
        done: Callback = None,
        progress: Callback = None,
        **options: Any,
    ) -> Task:
        """Run long work. `work(task)` calls `task.report(value)`, and returns if `task.cancelled` is set."""
        task = Task(owner, done, progress, **options)
        return self._submit(self._jobs, task, partial(work, task))

    def announce(self, *topics: Topic) -> None:
        """Tell the window what has changed, whether a task or the change feed found it."""
        for topic in topics:
            self._changed.emit(topic)

    def subscribe(self, owner: QObject, topics: Collection[Topic], callback: Callable[[], object]) -> None:
        """Call `callback` after each change to one of the topics, for as long as `owner` lives."""
        self._changed.connect(_Subscription(owner, topics, callback).hear)

    def drain(self, seconds: float) -> None:
        """Block until the database and network lanes are done, with what their callbacks go on to ask."""
        deadline = time.monotonic() + seconds
        lanes = {self._database, self._network}
        while lanes & set(self._running.values()) and time.monotonic() < deadline and not self.outage.cause:
            self._start_work()
            time.sleep(0.005)
            QCoreApplication.sendPostedEvents(None, QEvent.Type.MetaCall)

    def close(self) -> None:
        """Finish every write, stop the jobs, and leave no thread behind.

        A write that could not be made still ends in its `failed`, so that its owner can keep what was typed.
        """
        if self._closed:
            return
        self._start_work()
        self._closed = True
        self.outage.stop_waiting()
        for task in self._running:
            task.cancel()
        for lane in (self._network, self._reader):
            lane.shutdown(wait=False, cancel_futures=True)
        while self._busy:
            time.sleep(0.3)  # a call that is about to end needs no killing
            for worker in list(self._busy):
                worker.stop()
        for lane in (self._database, self._reader, self._jobs, self._network, self._model, self._library):
            lane.shutdown()
        for task, lane in self._running.items():
            if lane is self._database and task.changes and task.error:
                task.tell(task.failed, _cause(task.error, task))

    def customEvent(self, event: QEvent) -> None:
        self._start_work()

    def _ask_engine(self, worker: Worker, function: Callable[..., Any], args: tuple) -> Any:
        told: list[Progress] = []

        def report(progress: Progress) -> None:
            told[:] = [progress]
            self._post(self.engine_progressed.emit, progress)

        try:
            return self._ask(worker, function, args, report)
        finally:
            if told:
                self._post(self.engine_progressed.emit, None)

    def _ask(
        self, worker: Worker, function: Callable[..., Any], args: tuple, report: ProgressListener
    ) -> Any:
        self._busy.add(worker)
        try:
            return None if self._closed else worker.call(self._workspace.folder, function, args, report)
        finally:
            self._busy.discard(worker)

    def _submit(self, lane: ThreadPoolExecutor, task: Task, work: Callable[[], Any]) -> Task:
        task.report = partial(self._post, task.tell, task.progress)
        for older in self._running:
            if task.key and (older.owner, older.key) == (task.owner, task.key):
                older.replaced = True
                older.cancel()
        if not self._closed:
            self._running[task] = lane
            self._unstarted.append(
                partial(lane.submit, self._run, task, partial(self._attempt, lane, task, work))
            )
            QCoreApplication.postEvent(self, QEvent(QEvent.Type.User), _AFTER_PAINTING)
        return task

    def _start_work(self) -> None:
        while self._unstarted:
            self._unstarted.pop(0)()

    def _attempt(self, lane: ThreadPoolExecutor, task: Task, work: Callable[[], Any]) -> Any:
        if lane in (self._database, self._reader, self._model):
            if task.repeatable or not task.changes:
                return self.outage.outlast(work, lambda: not task.replaced)
            self.outage.outlast(self._ping, lambda: True)
        return self.outage.try_once(work)

    def _ping(self) -> None:
        """Check that the database answers, so that a write that cannot be retried waits out an outage."""
        with self._workspace.database.read():
            pass

    def _run(self, task: Task, work: Callable[[], Any]) -> None:
        try:
            self._post(self._succeed, task, None if task.replaced else work())
        except Exception as error:
            task.error = error
            self._post(self._fail, task, error)

    def _post(self, function: Callable[..., object], *args: Any) -> None:
        self._arrived.emit(partial(function, *args))

    def _call(self, function: Callable[[], object]) -> None:
        if not self._closed:
            function()

    def _succeed(self, task: Task, result: Any) -> None:
        del self._running[task]
        task.tell(task.done, result)
        self.announce(*task.changes)

    def _fail(self, task: Task, error: Exception) -> None:
        del self._running[task]
        task.tell(task.failed or self.failed.emit, _cause(error, task))
        self.announce(*task.changes)  # a page may have shown the change in advance, or a part of it may stand
        if not isinstance(error, EXPECTED):
            raise error  # to sys.excepthook, which prints it and fails a test


def _cause(error: Exception, task: Task) -> str:
    if isinstance(error, DatabaseUnavailable) and task.changes:
        return "The database went away just then. Once it is back, check whether your last change was made."
    if isinstance(error, EXPECTED):
        return explain(error)
    return f"Something went wrong ({type(error).__name__}). Please try again."
