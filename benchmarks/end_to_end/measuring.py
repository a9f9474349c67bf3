"""A part marks its steps in a process of its own, while this one watches that process's memory."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import psutil

SAMPLE_SECONDS = 0.025


class Desk(NamedTuple):
    folder: Path  # holds the workspace, and the files that go in and out
    messages: int
    questions: list[str]
    replies: list[str]

    @property
    def workspace(self) -> Path:
        return self.folder / "workspace"

    @property
    def exports(self) -> list[Path]:
        """A file of each format, with as many messages as the desk."""
        return sorted((self.folder / "exports").iterdir())

    @property
    def typing(self) -> str:
        """Replies as keys that Qt's tests can press."""
        return "".join(key for key in " ".join(self.replies) if " " <= key <= "~")


@dataclass
class Figure:
    step: str
    is_apart: bool
    start: float
    ms: float = 0
    megabytes: float = 0
    stall: float = 0


class Sample(NamedTuple):
    at: float
    own: int  # bytes
    children: int


_figures: list[Figure] = []


@contextmanager
def timed(step: str, apart: bool = False) -> Iterator[Figure]:
    """`apart` is for a step that runs in other processes, so that this one's memory does not count."""
    _figures.append(figure := Figure(step, apart, time.perf_counter()))
    yield figure
    figure.ms = 1000 * (time.perf_counter() - figure.start)


def measure(module: str, part: str, desk: Desk) -> list[Figure]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        process = psutil.Process(pool.submit(os.getpid).result())
        running, samples = pool.submit(_run, module, part, desk), []
        while not wait([running], SAMPLE_SECONDS).done:
            with suppress(psutil.NoSuchProcess):
                samples.append(_sample(process))
    for figure in running.result():
        figure.megabytes = _peak(figure, samples) / 1e6
    return running.result()


def _run(module: str, part: str, desk: Desk) -> list[Figure]:
    if steps := getattr(import_module(module), part, None):
        steps(desk)
        time.sleep(2 * SAMPLE_SECONDS)  # for one last sample
    return _figures


def _peak(figure: Figure, samples: list[Sample]) -> int:
    """A step that falls between two samples takes the next."""
    since = [each for each in samples if each.at >= figure.start]
    during = [each for each in since if each.at <= figure.start + figure.ms / 1000] or since[:1]
    return max(each.children + (0 if figure.is_apart else each.own) for each in during)


def _sample(process: psutil.Process) -> Sample:
    own, children = process.memory_info().rss, process.children(recursive=True)
    sizes = (child.memory_info().rss for child in children)
    # Until it starts its own program, a child shows its parent's memory.
    return Sample(time.perf_counter(), own, sum(size for size in sizes if size != own))
