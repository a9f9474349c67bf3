"""The saved totals of the whole log always give the figures that reading every reply would."""

import shutil
from datetime import date

import pytest

from store import erasure, helpdesks
from store.filters import Filter
from suggest_app.workflows import queue, usage
from tests.team import answer

pytestmark = pytest.mark.on_both


@pytest.fixture(autouse=True)
def saved_totals(workspace, monkeypatch):
    monkeypatch.setattr("suggest_app.workflows.usage_totals.FEW", 2)
    for days_ago, seconds in ((5, 40), (4, 10), (4, None), (3, 20)):
        answer(workspace, days_ago=days_ago, seconds=seconds)
    assert usage.report(workspace, Filter()).overall.seconds == 20
    assert (workspace.cache / "usage-totals").exists()


def overall(workspace):
    report = usage.report(workspace, Filter())
    assert report == usage.report(workspace, Filter(first_day=date.min))  # which reads every reply
    return report.overall.total, report.overall.seconds


def test_later_replies_are_added(workspace):
    answer(workspace, "By hand.", None, agent="Theo", seconds=30, tone=0.9)
    assert overall(workspace) == (5, 25)
    for seconds in (1, 2, 3):
        answer(workspace, seconds=seconds, position=2)
    assert overall(workspace) == overall(workspace) == (8, 10)


@pytest.mark.parametrize("days_ago", [4, 100])
def test_a_reply_with_an_earlier_time_is_counted(workspace, days_ago):
    answer(workspace, days_ago=days_ago, seconds=30)
    assert overall(workspace) == (5, 25)


def test_a_deleted_reply_is_not_counted(workspace):
    first = next(queue.all_replies(workspace))
    with workspace.database.write() as connection:
        helpdesks.delete_rows(connection, erasure.ErasureScope(ticket_ids=[first["ticket_id"]]))
    answer(workspace, seconds=5)
    assert overall(workspace) == (4, 10)


def test_an_erasure_is_noticed_although_the_count_is_the_same(workspace, cli):
    assert cli("erase", list(queue.all_replies(workspace))[-1]["ticket_id"], "--yes").code == 0
    answer(workspace, days_ago=4, seconds=5)
    assert overall(workspace) == (4, 10)


def test_a_damaged_or_missing_cache_changes_no_figure(workspace):
    whole = (path := workspace.cache / "usage-totals").read_bytes()
    for content in (b"", b"rubbish", whole[:-9]):
        path.write_bytes(content)
        assert overall(workspace) == (4, 20)
    shutil.rmtree(workspace.cache)
    assert overall(workspace) == (4, 20)
