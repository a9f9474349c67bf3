"""How quickly the window answers, on the demo and with a long queue.

    python -m benchmarks.window [--tickets 100000]

Times include painting, without a display. A stall is a gap between the ticks of a one-millisecond timer.
It is also given in the window thread's CPU time, which other programs on the machine disturb less.
"""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from statistics import median, quantiles
from tempfile import TemporaryDirectory

import typer
from PySide6.QtWidgets import QApplication

from benchmarks.ui_driver import (
    LAUNCH,
    gaps_between_ticks,
    pause,
    press,
    settle,
    wait_until,
    window_on,
    write,
)
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Post, Thread
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.main_window import MainWindow
from suggest_app.ui.navigation import PAGES
from suggest_app.ui.theme import ASSETS
from suggest_app.workflows import importing
from suggest_app.workflows.demo import open_demo
from suggest_app.workspace import Workspace

IMPORT_ENGINE = "from engine import Engine; print(flush=True)"


def main(tickets: int = 100_000) -> None:
    with TemporaryDirectory() as folder, open_demo(Path(folder)) as workspace:
        for name, arrivals in (("The demo", 0), (f"With {tickets:,} more open tickets", tickets)):
            print(name)
            with window_on(workspace) as window:
                with stalls(
                    "while the engine starts", after=lambda: window.show_page(WindowAction.DESK).view.ticket
                ):
                    settle(window)
                if arrivals:
                    time_imports(window, Path(folder) / "tickets.jsonl", arrivals)
                time_keys(window)
                time_long_threads(window)
                time_pages(window)
            time_launch(workspace)


def time_launch(workspace: Workspace) -> None:
    runs = [(*lines_of(LAUNCH, str(workspace.folder)), *lines_of(IMPORT_ENGINE)) for _ in range(3)]
    usable, suggested, engine = map(median, zip(*runs, strict=True))
    print(f"  importing the engine       {engine:.2f} s")
    print(f"  launch to a usable window  {usable:.2f} s, {usable / engine:.2f} of that")
    print(f"  launch to first cards      {suggested:.2f} s")


def lines_of(code: str, *arguments: str) -> list[float]:
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code, *arguments], stdout=subprocess.PIPE) as process:
        return [time.perf_counter() - start for _ in process.stdout or ()]


def time_keys(window: MainWindow) -> None:
    desk = window.show_page(WindowAction.DESK)
    cards, bar = desk.view.suggestions, desk.queue.list.verticalScrollBar()
    answers: list[object] = []
    cards.shown.connect(answers.append)
    timed(window, "ticket switch, with cards", partial(press, "Alt+Down"), lambda: answers, answers.clear)
    with stalls("switching tickets"):
        for _ in range(20):
            press("Alt+Down")
            settle(window)

    def next_ticket() -> None:
        """Go on to a ticket whose tone can change: only English has tones, and the scale has a top."""
        press("Alt+Down")
        settle(window)
        if not cards.is_english or cards.slider.value() == cards.slider.maximum():
            next_ticket()
        answers.clear()

    timed(window, "tone change, uncached", partial(press, "Alt+."), lambda: answers, next_ticket)
    timed(window, "key in the editor", partial(write, "a"))
    timed(window, "scrolling a screen", lambda: bar.setValue(bar.value() + bar.pageStep()))
    search = desk.queue.search
    timed(
        window,
        "search",
        partial(search.setText, "refund"),
        lambda: desk.queue.model.words and window.shell.tasks.idle,
        search.clear,
        5,
    )
    search.clear()
    with stalls("while suggestions run"):
        for _ in range(20):
            press("Alt+M")
            settle(window)


def time_long_threads(window: MainWindow) -> None:
    """Threads of the demo's longest texts, so old that they head the queue."""
    tickets = map(json.loads, (ASSETS / "demo" / "tickets.jsonl").read_bytes().splitlines())
    texts = sorted((each["content"] for ticket in tickets for each in ticket["messages"]), key=len)[-12:]
    posts = [
        Post(
            ("user", "assistant")[n % 2],
            "\n\n".join(texts[n % 10 :][:3]),
            str(n),
            datetime(2020, 1, 1, n, tzinfo=UTC),
        )
        for n in range(21)
    ]
    threads = [Thread("native", f"long-{n}", posts[: n + 1], "A long thread") for n in range(0, 21, 2)]
    import_threads(window.shell.workspace, threads, "tickets")
    queue = window.show_page(WindowAction.DESK).queue
    queue.refresh()
    settle(window)
    with stalls("switching long threads"):
        for entry in [each for each in queue.model.entries if each.subject == "A long thread"]:
            queue.choose(entry.id)
            settle(window)


def time_pages(window: MainWindow) -> None:
    for name in list(PAGES)[1:]:
        with stalls(f"opening {name.label}"):
            window.show_page(name)
            settle(window)


def timed(
    window: MainWindow,
    name: str,
    act: Callable[[], object],
    is_done: Callable[[], object] = lambda: True,
    prepare: Callable[[], object] = lambda: None,
    times: int = 20,
) -> None:
    taken = []
    for _ in range(times):
        prepare()
        pause(0.02)
        settle(window)
        start = time.perf_counter()
        act()
        if not is_done():
            wait_until(is_done)
        QApplication.processEvents()
        taken.append(1000 * (time.perf_counter() - start))
    print(f"  {name:26} median {median(taken):.0f} ms, longest {max(taken):.0f} ms")


def time_imports(window: MainWindow, path: Path, count: int) -> None:
    """Half as behind the import dialog, and half as when a mailbox catches up while the agent works on."""
    for first, when in enumerate(("while an import runs", "working during an import")):
        write_tickets(path, range(first, count, 2))
        ended: list[object] = []
        work = partial(importing.import_paths, window.shell.workspace, [path], "tickets", gently=True)
        with stalls(when):
            window.shell.tasks.job(window, lambda _, work=work: work(), ended.append, changes=["tickets"])
            while not ended:
                pause(0.3)
                if first:
                    write("a")
                    press("Alt+Down")
            settle(window)


@contextmanager
def stalls(when: str, after: Callable[[], object] = lambda: True) -> Iterator[None]:
    wait_until(after)
    pause(0.05)
    with gaps_between_ticks() as gaps, gaps_between_ticks(time.thread_time) as worked:
        yield
    usual = quantiles(gaps, n=100, method="inclusive")[-1]
    longest = f"longest {max(gaps):.0f} ms, or {max(worked):.0f} ms of CPU"
    print(f"  stall {when:24} {longest}, 99th percentile {usual:.0f} ms")


def write_tickets(path: Path, numbers: range) -> None:
    lines = (ASSETS / "demo" / "tickets.jsonl").read_bytes().splitlines()
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            print(json.dumps(json.loads(lines[number % len(lines)]) | {"id": f"more-{number}"}), file=file)


if __name__ == "__main__":
    typer.run(main)
