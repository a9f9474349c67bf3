"""Desks whose clocks differ by minutes."""

import time
from types import SimpleNamespace

import pytest

from store import keys, models, tickets
from store.database import Database
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.review import approve, reject
from tests import team


@pytest.fixture
def sit_at(monkeypatch, database):
    """Become a desk that has just started, on a machine whose clock is so many minutes ahead."""

    def sit(minutes):
        monkeypatch.setattr(keys, "time", SimpleNamespace(time=lambda: time.time() + 60 * minutes))
        monkeypatch.setattr(keys, "_last_stamp", 0)
        monkeypatch.setattr(keys, "_correction", 0.0)
        Database(database.place if database.is_shared else database.place.path).close()

    return sit


@pytest.mark.on_both
def test_the_latest_activation_is_active(database, sit_at):
    for minutes, model_id in [(10, "fast"), (-10, "slow"), (0, "right")]:
        sit_at(minutes)
        with database.write() as connection:
            models.activate(connection, model_id)
            assert models.active_id(connection) == model_id


@pytest.mark.on_both
def test_the_latest_review_wins_and_libraries_notice_it(workspace, sit_at):
    reply_id, library = team.answer(workspace), StoredLibrary()
    for minutes, decide, examples in [(10, approve, 1), (-10, reject, 0), (-20, approve, 1)]:
        sit_at(minutes)
        decide(workspace, [reply_id], overrule=True)
        with workspace.database.read() as connection:
            assert library.refresh(connection)
        assert len(library.examples) == examples


@pytest.mark.on_postgresql
def test_messages_and_imports_keep_their_order(workspace, load, sit_at):
    library = StoredLibrary()
    for number, minutes in enumerate([10, -10], 1):
        sit_at(minutes)
        [ticket_id] = load([f"Question {number}", f"Answer {number}"])
        sit_at(-minutes)
        with workspace.database.write() as connection:
            tickets.add_note(connection, ticket_id, "Ben", "Note")
            said = [message.text for message in tickets.all_messages(connection, ticket_id)]
            library.refresh(connection)
        assert (said[-1], len(library.examples)) == ("Note", number)
