"""Times a desk of a million messages against one of a tenth of that, turn by turn in one run.

    python -m benchmarks.scale [HISTORY.jsonl]... [--keep FOLDER] [--postgresql SMALL_URL LARGE_URL]

Each ratio should be at most 2, but for the first look at the charts of the whole log, which reads every
reply. Later looks start from its totals. All the desk's processes together should take under 1.5 GB.
Memory is measured on a first start, when a second process encodes the library.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from datetime import date, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks import large_workspace
from benchmarks.memory import most_memory
from benchmarks.window import LAUNCH, lines_of
from store.database.postgres import Server
from store.filters import Filter
from suggest_app.ui.theme import ASSETS
from suggest_app.workflows import library_listing, recurring_edits, review, team, usage, usage_totals
from suggest_app.workflows import queue as desk_queue
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace

PAGE = 60
SEARCHES = {
    "a rare word": large_workspace.RARE_WORD,
    "a common word": "refund",
    "the commonest word": "order",
    "the start of a word": "cancel",
    "an absent word": "zzyzx",
    "a name": "Greta Kelmarnov",
    "an order number": "FH-100123",
}

Jobs = dict[str, Callable[[], object]]


def main(
    history: Annotated[list[Path] | None, typer.Argument(help="Conversations to draw on.")] = None,
    messages: int = 1_000_000,
    keep: Annotated[Path | None, typer.Option(help="Where to keep the desks between runs.")] = None,
    postgresql: Annotated[tuple[str, str] | None, typer.Option(help="Two empty databases.")] = None,
) -> None:
    pool, sizes = (
        large_workspace.read_pool(history or [ASSETS / "demo" / "history.jsonl"]),
        (messages // 10, messages),
    )
    with TemporaryDirectory() as scratch:
        folders = [(keep or Path(scratch)) / str(size) for size in sizes]
        for folder, size, url in zip(folders, sizes, postgresql or ("", ""), strict=True):
            if not folder.exists():
                make(folder, pool, size, url)
        print(f"{'messages':44}{sizes[0]:>11,}{sizes[1]:>11,}{'ratio':>7}")
        measure_memory(folders)  # first, as it leaves the caches warm
        time_opening(folders)
        time_jobs(folders)


def make(folder: Path, pool: list[large_workspace.Turns], size: int, url: str) -> None:
    with Workspace(folder) as workspace:
        large_workspace.fill(workspace, pool, size)
        if url:
            team.move(workspace, Server(url), lambda _: None)


def measure_memory(folders: list[Path]) -> None:
    at_desk, supervising = zip(*map(most_memory, folders), strict=True)
    report("Most memory, window and engine, MB", at_desk)
    report("  with review, library and insights open, MB", supervising)


def time_opening(folders: list[Path]) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    runs = [[lines_of(LAUNCH, str(folder)) for folder in folders] for _ in range(3)]
    for line, name in enumerate(("Open: a usable window, ms", "Open: the first cards, ms")):
        report(name, [1000 * median(run[desk][line] for run in runs) for desk in range(2)])


def time_jobs(folders: list[Path]) -> None:
    with ExitStack() as stack:
        desks = [stack.enter_context(Workspace(folder)) for folder in folders]
        for jobs_of, times in ((searching, 9), (reviewing, 5), (suggesting, 21), (curating_jobs, 3)):
            small, large = map(jobs_of, desks)
            runs = [{name: (ms(small[name]), ms(large[name])) for name in small} for _ in range(times)]
            for name in small:
                report(f"{name}, ms", [median(run[name][desk] for run in runs) for desk in range(2)])


def searching(workspace: Workspace) -> Jobs:
    search = partial(desk_queue.listing, workspace, "open", size=PAGE)
    return {f"Search: {name}": partial(search, words) for name, words in SEARCHES.items()}


def reviewing(workspace: Workspace) -> Jobs:
    load = partial(review.load_queue, workspace)
    reply = load("waiting", Filter()).groups[0][0]
    return {
        "Review: open the page": lambda: (review.filter_choices(workspace), load("waiting", Filter())),
        "Review: list the approved": partial(load, "approved", Filter()),
        "Review: filter by a rare word": partial(load, "all", Filter(text=large_workspace.RARE_WORD)),
        "Review: filter by a common word": partial(load, "waiting", Filter(text="refund")),
        "Review: open a reply": partial(review.reply_context, workspace, reply),
        "Review: approve": partial(review.approve, workspace, [reply.id]),
        "Review: undo": partial(review.undo, workspace),
    }


def suggesting(workspace: Workspace) -> Jobs:
    suggester, reply = Suggester(workspace), review.load_queue(workspace, "waiting", Filter()).groups[0][0]
    waiting = desk_queue.listing(workspace, "open", "", PAGE)
    tickets = cycle([read_snapshot(workspace, entry.id).conversation for entry in waiting])
    suggester.suggest(next(tickets))
    return {
        "Suggest": lambda: suggester.suggest(next(tickets)),
        "Approve, then suggest": lambda: (
            review.approve(workspace, [reply.id]),
            suggester.suggest(next(tickets)),
        ),
        "Undo, then suggest": lambda: (review.undo(workspace), suggester.suggest(next(tickets))),
    }


def curating_jobs(workspace: Workspace) -> Jobs:
    masked, suggester = MaskedLibrary(workspace), Suggester(workspace)
    recent = Filter(first_day=date.today() - timedelta(27), last_day=date.today())  # as the page opens
    return {
        "Library: open the page": partial(library_listing.search, suggester),
        "Insights: recurring edits": partial(recurring_edits.patterns, masked, recent),
        "Insights: charts": partial(usage.report, workspace, recent),
        "Insights: the whole log, first look": partial(first_look, workspace),
        "Insights: the whole log, later looks": partial(usage.report, workspace, Filter()),
    }


def first_look(workspace: Workspace) -> None:
    (workspace.cache / usage_totals.FILE).unlink(missing_ok=True)
    usage.report(workspace, Filter())


def ms(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return 1000 * (time.perf_counter() - start)


def report(name: str, figures: Sequence[float]) -> None:
    small, large = figures
    print(f"{name:44}{small:11,.1f}{large:11,.1f}{large / small:7.1f}", flush=True)


if __name__ == "__main__":
    typer.run(main)
