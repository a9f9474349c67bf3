"""Runs the window's long-lived child processes, each of which keeps a `Suggester` or a `MaskedLibrary`.

Only the child imports what it keeps, so the window never loads torch or numpy for it.
"""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from engine.records import OnProgress
from suggest_app.runtime.processes import ChildProcess, ProgressListener
from suggest_app.workspace import Workspace

OpenState = Callable[[Workspace, OnProgress], object]


class Worker:
    """Runs a child process that keeps its state from call to call, until it is given another workspace."""

    def __init__(self, open_state: OpenState) -> None:
        self._open_state, self._child = open_state, ChildProcess()

    def call(
        self, folder: Path, function: Callable[..., Any], args: tuple, listener: ProgressListener
    ) -> Any:
        """Wait for `function(state, *args)`, with the state of the workspace in `folder`."""
        return self._child.call(_with_state, (self._open_state, folder, function, args), listener)

    def stop(self) -> None:
        self._child.stop()


class Workers:
    """Holds three processes, so that no large export, download or long encoding holds up suggestions."""

    def __init__(self) -> None:
        self.engine, self.downloader = Worker(_open_suggester), Worker(_open_suggester)
        self.library = Worker(_open_library)

    def stop(self) -> None:
        for worker in (self.engine, self.downloader, self.library):
            worker.stop()


def _with_state(
    on_progress: OnProgress, open_state: OpenState, folder: Path, function: Callable[..., Any], args: tuple
) -> Any:
    return function(_state(open_state, folder, on_progress), *args)


@lru_cache(maxsize=1)
def _state(open_state: OpenState, folder: Path, on_progress: OnProgress) -> object:
    return open_state(Workspace(folder), on_progress)


def _open_suggester(workspace: Workspace, on_progress: OnProgress) -> object:
    from suggest_app.workflows.suggesting import Suggester

    return Suggester(workspace, on_progress, may_preview=True)


def _open_library(workspace: Workspace, on_progress: OnProgress) -> object:
    from suggest_app.workflows.masked_library import MaskedLibrary

    return MaskedLibrary(workspace, on_progress)
