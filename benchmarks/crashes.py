"""Kills a desk's processes at random moments, fills its disk and makes it read-only. Exits with 1 on a fault.

    python -m benchmarks.crashes [--kills 200] [--trainings 10] [--rounds 5] [--postgresql]

The full disk is a tmpfs where this user may mount one, and a limit on the size of files elsewhere.
"""

import argparse
import random
import shutil
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.fault_injection import FaultHarness, read_only, small_disk
from suggest_app.workspace import Workspace

KILLED = "import", "reply", "review", "export"
STARVED = *KILLED, "draft", "backup"
_STOPS = 0, 0.1, 0.3, 0.6, 0.85, 0.9, 0.99, 0.994, 0.994, 1  # shares of a training: its end is what writes


def kill(harness: FaultHarness, kills: int, trainings: int, chance: random.Random) -> Iterator[str]:
    """Yields the faults that are found after each kill."""
    for task in islice(cycle(KILLED), kills - trainings):
        harness.kill_during(task, chance)
        yield from harness.faults()
    for share in islice(cycle(_STOPS), trainings):
        harness.kill_during("train", chance, after=share)
        yield from harness.faults()


def refused(harness: FaultHarness, task: str, told: str, cause: str) -> Iterator[str]:
    """The faults of an attempt in trouble. One that succeeded is judged by what it left."""
    if told and (cause not in told or "\n" in told or "Errno" in told):
        yield f"{task} says: {told}"
    yield from harness.faults()


def _starve(harness: FaultHarness, disk: Path | None, task: str, room: int) -> str:
    if disk is None:
        return harness.attempt(task, room)
    harness.workload.workspace.close()
    (filler := disk / "filler").write_bytes(bytes(max(0, shutil.disk_usage(disk).free - room)))
    told = harness.attempt(task)
    filler.unlink()
    return told


def _trouble(
    harness: FaultHarness, disk: Path | None, tasks: list[str], chance: random.Random
) -> Iterator[str]:
    refusals = Counter[str]()
    for task in tasks:
        room = 1_000_000 if task == "train" else int(2 ** chance.uniform(14, 19))
        refusals["full"] += bool(told := _starve(harness, disk, task, room))
        yield from refused(harness, task, told, "disk")
        with read_only(
            harness.workload.out if task in ("export", "backup") else harness.workload.workspace.folder
        ):
            told = harness.attempt(task)
        refusals["read-only"] += bool(told)
        yield from refused(
            harness, task, told or "nothing", "writable" if "writable" in told else "read-only"
        )
        if task != "train" and (told := harness.attempt(task)):
            yield f"{task} did not recover: {told}"
    kind = "tmpfs" if disk else "limit on file size"
    print(f"{len(tasks)} attempts each, disk full ({kind}) and folder read-only; refused: {dict(refusals)}")


def _open(stack: ExitStack, folder: Path, on_postgresql: bool) -> Workspace:
    if not on_postgresql:
        return stack.enter_context(Workspace(folder))
    from tests.postgres import Postgres, workspace_on

    return stack.enter_context(workspace_on(stack.enter_context(Postgres(durable=True)).new_desk(), folder))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("kills", 200), ("trainings", 10), ("rounds", 5), ("seed", 7)):
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--postgresql", action="store_true", help="only the kills, on a private server")
    asked = parser.parse_args()
    chance = random.Random(asked.seed)
    with ExitStack() as stack:
        top = Path(stack.enter_context(TemporaryDirectory()))
        harness = FaultHarness(_open(stack, top / "killed", asked.postgresql), top / "out", top / "inbox")
        faults = Counter(kill(harness, asked.kills, asked.trainings, chance))
        print(f"{asked.kills} kills, {asked.trainings} in training; steps acknowledged: {dict(harness.done)}")
        if asked.rounds and not asked.postgresql:
            (disk := top / "disk").mkdir()
            is_mounted = stack.enter_context(small_disk(disk, 48))
            harness = FaultHarness(_open(stack, disk / "starved", False), disk / "out", top / "inbox")
            faults.update(
                _trouble(harness, disk if is_mounted else None, [*STARVED * asked.rounds, "train"], chance)
            )
    print(f"Faults: {dict(faults) or 'none'}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
