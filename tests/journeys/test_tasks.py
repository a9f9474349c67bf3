import sys
import threading

import pytest
from PySide6.QtCore import QObject
from shiboken6 import delete

from suggest_app.errors import UserError
from suggest_app.workflows import assistance
from suggest_app.workflows.workers import Workers


def test_the_newest_request_replaces_the_older(window, settle):
    tasks, gate, ran, heard = window.shell.tasks, threading.Event(), [], []
    tasks.database(window, lambda: gate.wait(30))
    for number in range(3):
        tasks.database(window, lambda number=number: ran.append(number) or number, heard.append, key="rows")
    gate.set()
    settle()
    assert ran == heard == [2]


def test_a_deleted_owner_hears_nothing_but_its_change_is_announced(window, settle):
    owner, heard, topics = QObject(), [], []
    window.shell.tasks.subscribe(window, {"library"}, lambda: topics.append("library"))
    window.shell.tasks.database(owner, int, heard.append, changes=["library"])
    delete(owner)
    settle()
    assert (heard, topics) == ([], ["library"])


def test_an_expected_failure_becomes_a_notice(window, settle):
    def refuse():
        raise UserError("The disk is full.")

    window.shell.tasks.database(window, refuse)
    settle()
    assert window.toast.isVisible() and window.toast.message.text() == "The disk is full."


def test_closing_stops_jobs_and_finishes_writes(window):
    ended = []
    window.shell.tasks.job(window, lambda task: ended.append(("job", task.cancelled.wait(30))))
    window.shell.tasks.database(window, lambda: ended.append(("write", True)))
    window.close()
    assert sorted(ended) == [("job", True), ("write", True)]


def test_the_engines_process_starts_again_after_a_crash(workspace):
    process = Workers().engine
    with pytest.raises(UserError, match="stopped"):
        process.call(workspace.folder, sys.exit, (), print)
    assert process.call(workspace.folder, assistance.reload, (), print) is None
    process.stop()
