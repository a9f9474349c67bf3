"""A whole team on one queue, on each database, and through a crash of PostgreSQL.

python -m benchmarks.load [--desks 32] [--tickets 500] [--only race|restart|following]
"""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from timeit import repeat
from typing import TYPE_CHECKING

import typer

from benchmarks.load_harness import Tally, add_tickets, work_queue
from suggest_app.workflows import queue, sessions, tickets
from suggest_app.workflows.change_feed import POLL_SECONDS, ChangeFeed
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workspace import Profile, Workspace

if TYPE_CHECKING:
    from tests.postgres import Postgres

APPROVALS = 10


def main(desks: int = 32, tickets: int = 500, only: list[str] | None = None) -> None:
    from tests.postgres import Postgres  # here, as each desk's process imports this module

    parts = only or ["race", "restart", "following"]
    with TemporaryDirectory() as scratch, Postgres(durable=True) as postgres:
        for name, server in (("SQLite", None), ("PostgreSQL", postgres)):
            team = partial(_team, Path(scratch) / name, server)
            if "race" in parts:
                _report(f"{name}, {desks} desks", work_queue(team("race", desks), tickets))
            if "restart" in parts and server:
                _report(f"{name}, crashed halfway", work_queue(team("restart", desks), tickets, server))
            if "following" in parts:
                print(f"{name}:", "; ".join(_following(team("following", 2), tickets)))


def _team(parent: Path, postgres: "Postgres | None", name: str, size: int) -> list[Path]:
    """SQLite's desks share a folder. On PostgreSQL all but the first are agents, with a login each."""
    from tests.postgres import workspace_on

    folders = [parent / name / str(number if postgres else 0) for number in range(size)]
    if postgres:
        with workspace_on(postgres.new_desk(), folders[0]) as first:
            for folder in folders[1:]:
                with workspace_on(postgres.add_person(first, "agent"), folder) as workspace:
                    workspace.save(Profile(f"Agent {folder.name}"))
    return folders


def _report(name: str, tally: Tally) -> None:
    print(
        f"{name}: {len(tally.logged):,} replies in {tally.seconds:.1f} s; "
        f"{tally.answered_twice} answered twice; {tally.lost} lost; stopped {dict(tally.stopped)}"
    )
    for message in set(tally.told.values()):
        print(f"  {list(tally.told.values()).count(message)} desks were told: {message}")


def _following(folders: list[Path], tickets: int) -> Iterator[str]:
    with Workspace(folders[0]) as supervisor, Workspace(folders[1]) as agent:
        add_tickets(supervisor, tickets)
        ids = [entry.id for entry in queue.listing(agent, "open", "", APPROVALS + 1)]
        delays = list(_approval_delays(supervisor, agent, ids[1:]))
        yield f"an approval arrives in {median(delays):.2f} s (at most {max(delays):.2f} s)"
        yield f"a look that finds nothing takes {_milliseconds(ChangeFeed(agent).changes):.1f} ms"
        yield f"catching up {_milliseconds(partial(_catch_up, agent, ids[0])):.1f} ms"
        yield f"renewing {_milliseconds(partial(sessions.renew, agent, 'desk')):.1f} ms"


def _approval_delays(supervisor: Workspace, agent: Workspace, ticket_ids: list[str]) -> Iterator[float]:
    """From the supervisor's action, at a random moment, until the reply is in the other desk's library."""
    from suggest_app.workflows.review import approve

    feed, library, chance = ChangeFeed(agent), StoredLibrary(), random.Random(0)
    feed.changes()
    with ThreadPoolExecutor(1) as other_desk:
        for ticket_id in ticket_ids:
            reply_id = send_reply(agent, Reply(ticket_id, "It left today."), deliver=False).id
            arrival = other_desk.submit(_wait_for, reply_id, agent, feed, library)
            time.sleep(chance.uniform(0, POLL_SECONDS))
            started = time.perf_counter()
            approve(supervisor, [reply_id])
            yield arrival.result() - started


def _wait_for(reply_id: str, workspace: Workspace, feed: ChangeFeed, library: StoredLibrary) -> float:
    while reply_id not in (example.id for example in library.examples):
        time.sleep(POLL_SECONDS)
        if "library" in feed.changes():
            with workspace.database.read() as connection:
                library.refresh(connection)
    return time.perf_counter()


def _catch_up(workspace: Workspace, ticket_id: str) -> None:
    """What a desk reads once the queue has changed."""
    queue.listing(workspace, "open", "", 60)
    queue.counts(workspace)
    tickets.read(workspace, ticket_id)


def _milliseconds(work: Callable[[], object]) -> float:
    return 1000 * median(repeat(work, number=1, repeat=50))


if __name__ == "__main__":
    typer.run(main)
