"""Runs heavy work in a child process: the engine, the redacted library, a download, or a training.

Importing torch holds Python's global lock for far longer than a frame, so a thread would stall the window.
A child is spawned, never forked, and ends with its parent.
"""

import multiprocessing
import os
import signal
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from threading import Event, Thread
from typing import Any

from engine.records import Progress
from store import DatabaseUnavailable
from suggest_app.errors import EXPECTED, UserError, explain
from suggest_app.runtime import logs

ProgressListener = Callable[[Progress], bool | None]  # returns True to make the call fail at this step
_KILL_SECONDS = 0.05  # how often a waiting call looks whether it should kill its child


class ProcessDied(UserError):
    """The child ended before it answered. `exit_code` is negative for a signal."""

    def __init__(self, exit_code: int) -> None:
        super().__init__("A background process stopped. It starts again when you try again.")
        self.exit_code = exit_code


class ChildProcess:
    """Runs one call at a time. It starts with the first call, and again after a crash."""

    def __init__(self) -> None:
        self._process: BaseProcess | None = None

    def call(
        self, function: Callable[..., Any], args: tuple, listener: ProgressListener, kill: Event | None = None
    ) -> Any:
        """Wait for `function(on_progress, *args)`, which must be a module-level function.

        Setting `kill` stops the child at once, wherever it is, and the call then returns None.
        """
        if not (self._process and self._process.is_alive()):
            self._start()
            if not self._receive(kill):  # the child's greeting: only now would a write to it fail if it died
                return None
        self._send((function, args))
        while isinstance(result := self._receive(kill), Progress):
            self._send(listener(result))
        if isinstance(result, Exception):
            raise result
        return result

    def stop(self) -> None:
        """Kill the child. All that one writes is atomic or disposable, so it need not finish."""
        if self._process:
            self._process.kill()
            self._process.join()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            process.start()
        self._process = process

    def _send(self, value: object) -> None:
        try:
            self._pipe.send(value)
        except OSError:
            raise self._death() from None

    def _receive(self, kill: Event | None) -> Any:
        """Wait for the child's next value, and watch its process too.

        On Windows the pipe would never close if the child died while starting, as the parent holds a copy of
        the child's end until the child has taken it.
        """
        assert self._process
        try:
            while not (kill and kill.is_set()):
                if wait([self._pipe, self._process.sentinel], _KILL_SECONDS if kill else None):
                    if not self._pipe.poll():
                        raise self._death()
                    return self._pipe.recv()
        except (EOFError, OSError):
            raise self._death() from None
        self.stop()
        return None

    def _death(self) -> ProcessDied:
        assert self._process
        self._process.join(1)  # it is on its way out, and killing it now would hide its own exit code
        self.stop()
        return ProcessDied(self._process.exitcode or 0)


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is the parent's to handle
    logs.silence_child()
    Thread(target=_end_with_parent, daemon=True).start()
    on_progress = partial(_report, pipe)  # one for all calls, so that what a child keeps can hold on to it
    with suppress(EOFError, OSError):  # the parent has gone
        pipe.send(True)
        while True:
            function, args = pipe.recv()
            pipe.send(_result_of(partial(function, on_progress, *args)))


def _result_of(work: Callable[[], Any]) -> Any:
    """Return an error as a value, in words that quote no ticket."""
    try:
        return work()
    except DatabaseUnavailable as error:
        return DatabaseUnavailable(str(error))
    except EXPECTED as error:
        return UserError(explain(error))
    except Exception as error:
        return logs.Bug(logs.describe(error))


def _report(pipe: Connection, progress: Progress) -> None:
    pipe.send(progress)
    if pipe.recv():
        raise UserError("Cancelled. Nothing was changed.")


def _end_with_parent() -> None:
    """Exit when the parent does. An orphaned training would go on writing where the next one works."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
