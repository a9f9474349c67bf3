import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from uuid import UUID

import pytest
from filelock import FileLock, Timeout
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from store import StoreError
from store.database import Database
from store.keys import new_id
from store.schema import imports, messages


def test_another_kind_of_file_is_named_as_such(tmp_path):
    (path := tmp_path / "notes.db").write_text("shopping list\n" * 99)
    with pytest.raises(StoreError, match="not a Suggest database"):
        Database(path)


def test_an_old_sqlite_is_named_before_a_file_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(StoreError, match=r"needs 3\.35 or later"):
        Database(tmp_path / "new.db")
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_named_and_loses_nothing(database):
    with database.write() as connection:
        connection.execute(imports.insert().values(name="kept"))
    with pytest.raises(StoreError, match="disk is full"), database.write() as connection:
        connection.exec_driver_sql("PRAGMA max_page_count = 1")
        connection.execute(imports.insert().values(name="x" * 1_000_000))
    with database.read() as connection:
        assert connection.scalars(select(imports.c.name)).all() == ["kept"]


@pytest.mark.on_both
def test_a_failed_write_leaves_nothing(database):
    with pytest.raises(IntegrityError), database.write() as connection:
        connection.execute(imports.insert())
        connection.execute(messages.insert().values(ticket_id="none", role="user", kind="public", text=""))
    with database.read() as connection:
        assert connection.execute(select(imports)).all() == []


@pytest.mark.on_both
def test_times_keep_their_instant(connection):
    noon = datetime(2024, 3, 1, 12, 0, 0, 123456, timezone(timedelta(hours=5, minutes=30)))
    connection.execute(imports.insert().values(created_at=noon))
    assert connection.scalar(select(imports.c.created_at)) == noon


def test_ids_are_uuids_in_order():
    ids = [new_id() for _ in range(10_000)]
    assert ids == sorted(set(ids))
    assert {UUID(key).version for key in ids} == {7}


@pytest.mark.on_both
def test_what_a_write_reads_stays_true(database):
    def add_next(_):
        with database.write() as connection:
            number = connection.scalar(select(func.count()).select_from(imports))
            connection.execute(imports.insert().values(name=f"{number:02}"))

    with ThreadPoolExecutor(6) as threads:
        list(threads.map(add_next, range(30)))
    assert names(database) == [f"{number:02}" for number in range(30)]


def test_a_busy_writer_lets_in_one_who_waits(database):
    def add(name):
        with database.write() as connection:
            connection.execute(imports.insert().values(name=name))

    def is_waiting():
        with suppress(Timeout), FileLock(database.place.path.with_name("turn.lock"), timeout=0):
            return False
        return True

    with ThreadPoolExecutor(1) as other:
        with database.write():
            waiter = other.submit(add, "waiting")
            deadline = time.monotonic() + 20
            while not is_waiting():
                assert time.monotonic() < deadline and not waiter.done(), "the other writer never waited"
                time.sleep(0.01)
        add("busy")
    assert names(database) == ["waiting", "busy"]


@pytest.mark.on_both
def test_a_read_is_one_view_and_waits_for_no_writer(database):
    with database.read() as reading:
        assert reading.execute(select(imports)).all() == []
        with database.write() as writing:
            writing.execute(imports.insert().values(name="new"))
            assert names(database) == []
        assert reading.execute(select(imports)).all() == []
    assert names(database) == ["new"]


def names(database):
    with database.read() as connection:
        return connection.scalars(select(imports.c.name).order_by(imports.c.id)).all()
