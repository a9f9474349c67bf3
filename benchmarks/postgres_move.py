"""A desk on PostgreSQL beside the same desk on SQLite: importing, moving, searching, and waiting to write."""

import argparse
import random
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

from sqlalchemy import select

from store import search
from store.database.postgres import Server
from store.schema import messages, tickets
from suggest_app.workflows import importing, team
from suggest_app.workspace import Workspace
from tests.postgres import Postgres, workspace_on

WORDS = 200


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def sample_words(workspace: Workspace) -> list[str]:
    """As people wrote them, with their punctuation. Half are not ASCII, where the desk has so many."""
    with workspace.database.read() as connection:
        words = [word for text in connection.scalars(select(messages.c.text)) for word in text.split()]
    random.Random(0).shuffle(words)
    foreign = [word for word in words if not word.isascii()][: WORDS // 2]
    return list(dict.fromkeys(foreign + words))[:WORDS]


def search_for(workspace: Workspace, words: list[str]) -> tuple[list[set[str]], float]:
    """Every ticket that each word finds, and the median time."""
    found: list[set[str]] = []
    with workspace.database.write() as connection:
        while search.index_more(connection):
            pass

        def find(word: str) -> None:
            found.append(
                set(connection.scalars(select(tickets.c.id).where(search.matches(connection, word))))
            )

        return found, median(seconds(lambda word=word: find(word)) for word in words)


def waits_until(workspace: Workspace, done: threading.Event) -> list[float]:
    def write() -> None:
        with workspace.database.write():
            pass

    waits = [seconds(write)]
    while not done.wait(0.1):
        waits.append(seconds(write))
    return waits


def import_beside_a_writer(workspace: Workspace, history: Path) -> None:
    with ThreadPoolExecutor() as threads:
        waiting = threads.submit(waits_until, workspace, done := threading.Event())
        try:
            took = seconds(lambda: importing.import_paths(workspace, [history], "history"))
        finally:
            done.set()
    waits = waiting.result()
    print(
        f"Import on PostgreSQL: {took:.1f} s. A write waited {median(waits):.2f} s, up to {max(waits):.2f} s"
    )


def move_and_compare(folder: Path, history: Path, url: str) -> None:
    with Workspace(folder) as alone:
        print(
            f"Import on SQLite: {seconds(lambda: importing.import_paths(alone, [history], 'history')):.1f} s"
        )
        before, on_sqlite = search_for(alone, words := sample_words(alone))
        start = time.perf_counter()
        moved = team.move(alone, Server(url), lambda progress: None)
        print(f"Move of {moved.counts['messages']:,} messages: {time.perf_counter() - start:.1f} s")
    with Workspace(folder) as shared:
        after, on_postgresql = search_for(shared, words)
    differing = [word for word, one, other in zip(words, before, after, strict=True) if one != other]
    print(f"Search: {on_sqlite * 1000:.1f} ms on SQLite, {on_postgresql * 1000:.1f} ms on PostgreSQL")
    print(f"Words with other results: {len(differing)} of {len(words)}", *map(ascii, differing))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("history", type=Path, help="a file of past conversations")
    history = parser.parse_args().history
    with Postgres(durable=True) as postgres, tempfile.TemporaryDirectory() as folder:
        move_and_compare(Path(folder, "moved"), history, postgres.empty_database())
        with workspace_on(postgres.new_desk(), Path(folder, "new")) as workspace:
            import_beside_a_writer(workspace, history)


if __name__ == "__main__":
    main()
