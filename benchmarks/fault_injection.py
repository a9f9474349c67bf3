"""Real processes that do a workload, and are killed, run out of disk or may not write."""

import ctypes
import multiprocessing
import os
import random
import stat
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

from benchmarks.workload import Workload
from engine.records import EngineError
from store import StoreError
from suggest_app.errors import UserError, explain
from suggest_app.workspace import Workspace

_BEGUN, _DONE = -1.0, 2.0  # reported in place of a share of the way
_PATIENCE = 600  # seconds

# Children start with everything imported, so that kills land in the work.
_processes = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
_processes.set_forkserver_preload([__name__, "suggest_app.workflows.backup"])


class FaultHarness:
    """A workspace, a folder for exports and backups, and the count of the steps that were acknowledged."""

    def __init__(self, workspace: Workspace, out: Path, inbox: Path) -> None:
        for folder in (out, inbox):
            folder.mkdir(exist_ok=True)
        self.workload, self.done = Workload(workspace, out, inbox), Counter[str]()
        self.workload.prepare()

    def faults(self) -> list[str]:
        return self.workload.faults(self.done)

    def kill_during(self, task: str, chance: random.Random, after: float = 0) -> None:
        """At a random moment of the third step or soon after, whatever the machine's speed.

        A training is killed in its first, once it has come the share `after` of its way.
        """
        with self._child(_work_on, task, self.done[task]) as (news, process):
            for limit in [after] if task == "train" else [_DONE, _DONE]:
                pace = self._follow(news, task, limit)
            time.sleep(chance.uniform(0, 2 * pace))
            orphans = process.children()
            process.kill()
            with suppress(EOFError, OSError):
                while True:
                    self._hear(news, task)
        for orphan in orphans:
            _await_end(orphan)

    def attempt(self, task: str, room: int | None = None) -> str:
        """What the user is told; empty when it went well. With `room`, no file may grow past that size."""
        with self._child(_try_once, task, self.done[task], room) as (news, _):
            told = _receive(news)
        self.done[task] += not told
        return told

    def _follow(self, news: Connection, task: str, limit: float) -> float:
        """Until the step ends or reaches the limit. Returns the seconds between its last two reports."""
        earlier = None
        while True:
            share, at = self._hear(news, task)
            if share >= limit:
                return at - (earlier or at)
            earlier = at

    def _hear(self, news: Connection, task: str) -> tuple[float, float]:
        share, at = _receive(news)
        self.done[task] += share == _DONE
        return share, at

    @contextmanager
    def _child(
        self, work: Callable[..., None], *arguments: object
    ) -> Iterator[tuple[Connection, psutil.Process]]:
        workload, (news, sender) = self.workload, _processes.Pipe(duplex=False)
        workload.write_inbox(self.done["import"])
        workload.workspace.close()  # the child's is then the only connection, and the next one must recover
        folders = workload.workspace.folder, workload.out, workload.inbox
        process = _processes.Process(target=work, args=(sender, folders, *arguments))
        with news:
            with sender:
                process.start()
            try:
                yield news, psutil.Process(process.pid)
            finally:
                process.kill()
                process.join()
                process.close()


@contextmanager
def read_only(folder: Path) -> Iterator[None]:
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [folder, *folder.rglob("*")]}
    for path, mode in modes.items():
        path.chmod(mode & ~0o222)
    try:
        yield
    finally:
        for path, mode in modes.items():
            with suppress(FileNotFoundError):
                path.chmod(mode)


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[bool]:
    """Mounts one on `folder`. Yields False where this user may not."""
    command = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", str(folder)]
    is_mounted = sys.platform == "linux" and not subprocess.run(command, capture_output=True).returncode
    try:
        yield is_mounted
    finally:
        if is_mounted:
            subprocess.run(["umount", "--lazy", str(folder)], check=True)


def _work_on(sender: Connection, folders: tuple[Path, Path, Path], task: str, first: int) -> None:
    def report(share: float) -> None:
        sender.send((share, time.monotonic()))

    workload = Workload(Workspace(folders[0]), *folders[1:])
    workload.on_progress = lambda progress: report(progress.fraction)
    try:
        for step in count(first):
            report(_BEGUN)
            workload.do(task, step)
            report(_DONE)
    except Exception as error:
        sender.send(RuntimeError(f"{task} failed before its kill: {error!r}"))


def _try_once(
    sender: Connection, folders: tuple[Path, Path, Path], task: str, step: int, room: int | None
) -> None:
    _obey_permissions()
    try:
        with Workspace(folders[0]) as workspace:
            if room is not None:
                _limit_files(room)
            Workload(workspace, *folders[1:]).do(task, step)
        sender.send("")
    except (UserError, StoreError, EngineError, OSError) as error:
        sender.send(explain(error))


def _limit_files(size: int) -> None:
    import resource  # not on Windows

    sys.dont_write_bytecode = True  # or Python would keep what it could only half write
    os.environ["PYTHONDONTWRITEBYTECODE"] = "1"
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def _obey_permissions() -> None:
    """Root gives up its capabilities but stays itself, so that it can still read its own Python."""
    if sys.platform == "linux" and os.getuid() == 0:
        version_3, nothing = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
        if ctypes.CDLL(None).capset(version_3, nothing):
            raise RuntimeError("root cannot give up its capabilities")


def _receive(news: Connection) -> Any:
    if not news.poll(_PATIENCE):
        raise RuntimeError("a task hangs")
    if isinstance(heard := news.recv(), RuntimeError):
        raise heard
    return heard


def _await_end(process: psutil.Process) -> None:
    """In a container nobody may be there to bury it."""
    deadline = time.monotonic() + _PATIENCE
    with suppress(psutil.NoSuchProcess):
        while process.status() != psutil.STATUS_ZOMBIE:
            if time.monotonic() > deadline:
                raise RuntimeError("a training outlived its parent")
            time.sleep(0.01)
