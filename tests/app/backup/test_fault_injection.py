import random
import sys

import pytest

from benchmarks.crashes import KILLED, STARVED, kill, refused
from benchmarks.fault_injection import Desk, read_only
from suggest_app.runtime.atomic_files import PARTIAL

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs limits and modes of files")


@pytest.fixture
def desk(workspace, tmp_path):
    return Desk(workspace, tmp_path / "out", tmp_path / "inbox")


def test_kills_lose_and_double_nothing(desk):
    assert list(kill(desk, 9, 1, random.Random(7))) == []
    assert all(desk.done[chore] >= 4 for chore in KILLED)
    assert [desk.attempt(chore) for chore in ("reply", "export")] == ["", ""]
    assert desk.faults() == [] and not list(desk.chores.out.glob(f"{PARTIAL}*"))


def test_the_judge_notices_a_loss(desk):
    desk.done.update([*STARVED, "train"])
    assert len(desk.faults()) == 8


@posix_only
def test_a_full_disk_and_a_read_only_folder_are_named_and_lose_nothing(desk):
    for chore in STARVED:
        assert desk.attempt(chore) == ""
        assert list(refused(desk, chore, desk.attempt(chore, room=1000) or "nothing", "disk")) == []
    for chore in (*STARVED, "train"):
        with read_only(desk.chores.out if chore in ("export", "backup") else desk.chores.workspace.folder):
            told = desk.attempt(chore)
        assert "read-only" in told or "writable" in told
    assert desk.faults() == []


@posix_only
def test_a_training_that_cannot_save_says_so(desk):
    assert list(refused(desk, "train", desk.attempt("train", room=1_000_000) or "nothing", "disk")) == []
