"""Runs a reader in a child process, which is killed at a limit of memory or time.

A small workbook or PDF can unpack to gigabytes, and no header tells beforehand.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Thread
from typing import TypeVar

from suggest_app.importers.files import InputFile, Unreadable
from suggest_app.importers.threads import MEGABYTE
from suggest_app.runtime.processes import ChildProcess, ProcessDied

Item = TypeVar("Item")

MAX_MEMORY_BYTES = 400 * MEGABYTE  # with the program itself, an import then stays within 600 MB
_WATCH_SECONDS = 0.01  # memory fills by some tens of megabytes in this time


def read_in_child(
    file: InputFile, read: Callable[..., list[Item] | str], *args: object, seconds: float, cure: str
) -> list[Item]:
    """Return `read(on_progress, file.path, *args)`. A string from it is why the file is unreadable.

    `seconds` are of processor time. `cure` tells the user what to do about a file that passes a limit.
    """
    child = ChildProcess()
    try:
        watchdog = _Watchdog(child.call(_process_id, (), lambda _: None), seconds)
        try:
            watchdog.start()
            found = child.call(read, (file.path, *args), lambda _: file.report(0))
        except ProcessDied as error:  # by the watchdog, or because the system refused it the memory
            raise Unreadable(f"{watchdog.reason}. {cure}") from error
        finally:
            watchdog.finish()
    finally:
        child.stop()
    if isinstance(found, str):
        raise Unreadable(found)
    return found


class _Watchdog(Thread):
    """Kills a process that passes the limit of memory, or uses more than `seconds` of processor time."""

    def __init__(self, process_id: int, seconds: float) -> None:
        super().__init__(daemon=True)
        self._process_id, self._seconds, self._finished = process_id, seconds, Event()
        self.reason = f"reading it takes more than the limit of {MAX_MEMORY_BYTES // MEGABYTE} MB of memory"

    def run(self) -> None:
        import psutil  # slow to import, and most imports have no workbook or PDF

        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self._process_id)
            while not self._finished.wait(_WATCH_SECONDS):
                if is_slow := sum(process.cpu_times()[:2]) > self._seconds:
                    self.reason = f"reading it takes more than the limit of {self._seconds:.0f} seconds"
                if is_slow or process.memory_info().rss > MAX_MEMORY_BYTES:
                    process.kill()
                    return

    def finish(self) -> None:
        self._finished.set()
        self.join()


def _process_id(_on_progress: object) -> int:
    return os.getpid()
