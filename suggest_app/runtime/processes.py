"""The child processes that do the window's heavy work.

Importing torch holds Python's global lock for far longer than a frame, so a thread would stall the window.
"""

import multiprocessing
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from engine.records import Progress
from store.errors import DatabaseUnavailable
from suggest_app.errors import EXPECTED, UserError, explain
from suggest_app.runtime import logs
from suggest_app.workspace import Workspace

Report = Callable[[Progress], bool | None]  # returns True to cancel


class Worker:
    """Runs one call at a time. It starts with the first call, and again after a crash."""

    def __init__(self, keeper: str) -> None:
        """`keeper` names the class that holds its state, which only the child imports."""
        self._keeper = keeper
        self._process: multiprocessing.process.BaseProcess | None = None

    def call(self, folder: Path, function: Callable[..., Any], args: tuple, report: Report) -> Any:
        """Wait for `function(keeper, *args)`, where the keeper is that of the workspace in `folder`."""
        if not (self._process and self._process.is_alive()):
            self._start()
        try:
            self._pipe.send((folder, function, args))
            while isinstance(answer := self._pipe.recv(), Progress):
                self._pipe.send(report(answer))
        except (EOFError, OSError):
            self.stop()
            raise UserError("A background process stopped. It starts again when you try again.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        """All that a worker writes is atomic or disposable, so it need not finish what it is doing."""
        if self._process:
            self._process.kill()
            self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs, self._keeper), daemon=True)
        with theirs:
            process.start()
        self._process = process


class Workers:
    """Apart, so that neither a large export nor a download holds up suggestions."""

    def __init__(self) -> None:
        self.engine = Worker("suggest_app.workflows.suggesting:Suggester")
        self.downloader = Worker("suggest_app.workflows.suggesting:Suggester")
        self.library = Worker("suggest_app.workflows.redacted_library:RedactedLibrary")

    def stop(self) -> None:
        for worker in (self.engine, self.downloader, self.library):
            worker.stop()


def _serve(pipe: Connection, keeper: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is the window's to handle
    logs.silence_child()
    with suppress(EOFError, OSError):  # the window has gone
        while True:
            pipe.send(_answer(pipe, keeper, *pipe.recv()))


def _answer(pipe: Connection, keeper: str, folder: Path, function: Callable[..., Any], args: tuple) -> Any:
    try:
        return function(_open(keeper, folder, pipe), *args)
    except DatabaseUnavailable as error:
        return DatabaseUnavailable(str(error))
    except EXPECTED as error:
        return UserError(explain(error))
    except Exception as error:
        return logs.Bug(logs.describe(error))


@lru_cache(maxsize=1)
def _open(keeper: str, folder: Path, pipe: Connection) -> object:
    return resolve_name(keeper)(Workspace(folder), on_progress=partial(_report, pipe))


def _report(pipe: Connection, progress: Progress) -> None:
    pipe.send(progress)
    if pipe.recv():
        raise UserError("Cancelled. Nothing was changed.")
