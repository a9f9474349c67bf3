"""Imports a generated file of tweets, beside csv plus sqlite3's executemany on the same rows.

    python -m benchmarks.importing [--tweets 3000000] [--shuffled]

Each side runs in a process of its own, so that its peak memory is its own. Needs Linux or macOS.
"""

import argparse
import csv
import random
import resource
import sqlite3
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

HEADER = "tweet_id,author_id,inbound,created_at,text,response_tweet_id,in_response_to_tweet_id"
THREAD_LENGTHS = [2] * 11 + [3] * 2 + [4] * 3 + [5, 6, 8, 14]  # 3.6 tweets on average
SENTENCE = (
    "my order has not arrived and nobody answers the phone, please help we are sorry to hear that send us a "
    "direct message with your account details so we can look into it thanks it’s still broken 😡 again today"
)
WORDS = SENTENCE.split()


def tweets(count: int) -> Iterator[list[object]]:
    """Made-up threads in the Kaggle file's shape: a customer and a brand by turns, newest first."""
    chance, first = random.Random(0), 1
    while first <= count:
        last = min(first + chance.choice(THREAD_LENGTHS) - 1, count)
        # Customers are numbered as they first appear, and one thread in five is by one who returns.
        customer = first // 4 if chance.random() > 0.2 else chance.randrange(first // 4 + 1)
        sides = 100_000 + customer, f"Brand{chance.randrange(100)}Help"
        start = 1_506_816_000 + chance.randrange(5_000_000)
        for id in range(first, last + 1):
            turn = last - id
            at = time.strftime("%a %b %d %H:%M:%S +0000 %Y", time.gmtime(start + 300 * turn))
            text = f"@{sides[1 - turn % 2]} " + " ".join(chance.choices(WORDS, k=chance.randint(6, 32)))
            links = id - 1 if id > first else "", id + 1 if turn else ""
            yield [id, sides[turn % 2], turn % 2 == 0, at, text, *links]
        first = last + 1


def generate(path: Path, count: int, shuffled: bool) -> int:
    rows = random.Random(0).sample(list(tweets(count)), count) if shuffled else tweets(count)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(HEADER.split(","))
        writer.writerows(rows)
    return count


def bare(path: Path) -> int:
    """One table, no index, one transaction."""
    with (
        closing(sqlite3.connect(path.with_suffix(".db"))) as database,
        path.open(encoding="utf-8", newline="") as file,
    ):
        rows = csv.reader(file)
        database.execute(f"CREATE TABLE tweets ({','.join(next(rows))})")
        count = database.executemany("INSERT INTO tweets VALUES (?,?,?,?,?,?,?)", rows).rowcount
        database.commit()
    return count


def suggest(path: Path) -> int:
    from suggest_app.workflows.importing import import_paths
    from suggest_app.workspace import Workspace

    with Workspace(path.parent / "workspace") as workspace:
        return import_paths(workspace, [path], "history").added


def _measured(work: Callable[..., int], *arguments: object) -> tuple[int, float, float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    count = work(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return count, time.perf_counter() - wall, time.process_time() - processor, peak


def measure(work: Callable[..., int], *arguments: object) -> tuple[int, float, float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measured, work, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tweets", type=int, default=3_000_000)
    parser.add_argument("--shuffled", action="store_true", help="scatter each thread over the whole file")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        path = Path(folder) / "tweets.csv"
        measure(generate, path, options.tweets, options.shuffled)
        print(f"{options.tweets:,} tweets, {path.stat().st_size / 2**20:.0f} MB")
        results = {"csv + executemany": measure(bare, path), "Suggest": measure(suggest, path)}
    for name, (count, wall, processor, peak) in results.items():
        print(f"{name:18} {count:>10,} rows {wall:7.1f} s {processor:7.1f} s of CPU {peak:5.0f} MB at most")
    theirs, ours = results.values()
    print(
        f"Share of its speed: {theirs[1] / ours[1]:.2f} by the clock, {theirs[2] / ours[2]:.2f} by CPU time"
    )


if __name__ == "__main__":
    main()
