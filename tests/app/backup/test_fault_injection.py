import random
import sys

import pytest

from benchmarks.crashes import KILLED, STARVED, kill, refused
from benchmarks.fault_injection import FaultHarness, read_only
from suggest_app.runtime.atomic_files import PARTIAL

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs limits and modes of files")


@pytest.fixture
def harness(workspace, tmp_path):
    return FaultHarness(workspace, tmp_path / "out", tmp_path / "inbox")


def test_kills_lose_and_double_nothing(harness):
    assert list(kill(harness, 9, 1, random.Random(7))) == []
    assert all(harness.done[task] >= 4 for task in KILLED)
    assert [harness.attempt(task) for task in ("reply", "export")] == ["", ""]
    assert harness.faults() == [] and not list(harness.workload.out.glob(f"{PARTIAL}*"))


def test_the_judge_notices_a_loss(harness):
    harness.done.update([*STARVED, "train"])
    assert len(harness.faults()) == 8


@posix_only
def test_a_full_disk_and_a_read_only_folder_are_named_and_lose_nothing(harness):
    for task in STARVED:
        assert harness.attempt(task) == ""
        assert list(refused(harness, task, harness.attempt(task, room=1000) or "nothing", "disk")) == []
    for task in (*STARVED, "train"):
        with read_only(
            harness.workload.out if task in ("export", "backup") else harness.workload.workspace.folder
        ):
            told = harness.attempt(task)
        assert "read-only" in told or "writable" in told
    assert harness.faults() == []


@posix_only
def test_a_training_that_cannot_save_says_so(harness):
    assert (
        list(refused(harness, "train", harness.attempt("train", room=1_000_000) or "nothing", "disk")) == []
    )
