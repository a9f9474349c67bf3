import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, select

from store import StoreError, migrations
from store.database import Database, copying
from store.database.postgres import Server
from store.schema import metadata, outbox, replies, tickets
from store.search import matches

# A ticket with two replies: one was sent at the second attempt and approved, and one's rejection was undone.
FIRST_RELEASE = """
INSERT INTO tickets (id, status, created_at, waiting_since, claimed_at) VALUES ('t', 'waiting', 1, 1, 1);
INSERT INTO messages (id, ticket_id, role, kind, text, sent_at)
    VALUES ('a', 't', 'assistant', 'public', 'Déjà parti', 2), ('b', 't', 'assistant', 'public', 'Soon', 3);
INSERT INTO replies (id, ticket_id, outcome, saved, created_at) SELECT id, 't', 'own', 0, 2 FROM messages;
INSERT INTO reviews (id, reply_id, verdict, undoes, created_at)
    VALUES ('1', 'a', 'approved', NULL, 4), ('2', 'b', 'rejected', NULL, 4), ('3', 'b', 'undone', '2', 5);
INSERT INTO outbox (reply_id, mail_id, recipients, content, created_at) VALUES ('a', '<a>', '[]', '', 2);
INSERT INTO delivery_events (id, reply_id, state, attempt, created_at)
    VALUES ('1', 'a', 'deferred', 1, 2), ('2', 'a', 'sending', 2, 3), ('3', 'a', 'sent', 2, 3)
"""


@pytest.mark.on_both
def test_the_migrations_build_the_schema(connection):
    options = {"include_name": lambda name, *_: not (name or "").startswith("search_")}
    assert compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []


def test_the_list_of_revisions_is_whole():
    scripts = ScriptDirectory(Path(migrations.__file__).parent).walk_revisions()
    assert tuple(script.revision for script in scripts)[::-1] == migrations.REVISIONS


def test_an_up_to_date_database_opens_without_alembic(database):
    code = "import sys, store.database as d; d.Database(sys.argv[1]); sys.exit('alembic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code, database.place.path]).returncode == 0


def test_a_newer_database_is_refused_untouched(tmp_path):
    path = tmp_path / "newer.db"
    with closing(sqlite3.connect(path)) as raw:
        raw.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    before = path.read_bytes()
    with pytest.raises(StoreError, match="newer release"):
        Database(path)
    assert path.read_bytes() == before


@pytest.mark.on_both
def test_a_desk_stops_writing_once_a_newer_release_has_migrated(database):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(StoreError, match="newer release"), database.write():
        pass


@pytest.mark.on_postgresql
def test_a_newer_server_database_is_refused_without_a_write(database, postgres):
    with database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    name = database.place.url.rpartition("/")[2]
    postgres.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")  # a write would fail
    with pytest.raises(StoreError, match="newer release"):
        Database(database.place, before_migration=pytest.fail)


@pytest.mark.on_both
def test_the_indexes_of_rare_values_are_partial(connection):
    indexes = {index["name"]: index for index in inspect(connection).get_indexes("tickets")}
    for name in ("claimed_by", "snoozed_until"):
        condition = indexes[f"tickets_by_{name}"]["dialect_options"][f"{connection.dialect.name}_where"]
        assert f"{name} IS NOT NULL" in str(condition)


@pytest.mark.on_both
def test_the_first_release_is_backed_up_first_and_opens_whole(request, tmp_path, database_kind):
    place, backup = tmp_path / "old.db", tmp_path / "backup.db"
    if database_kind == "postgresql":
        place = Server(request.getfixturevalue("postgres").empty_database())
    with closing(Database(place, as_found=True)) as old, old.lock() as connection:
        migrations.upgrade(connection, "0001")
        for statement in FIRST_RELEASE.split(";"):
            connection.exec_driver_sql(statement)
        counts = copying.counts(connection)
    with pytest.raises(ZeroDivisionError):
        Database(place, lambda _: 1 / 0)

    def back_up(database):
        with database.read() as connection:
            assert migrations.revision_of(connection) == "0001"
            copying.to_file(connection, backup)

    for arguments in [(place, back_up), (backup,)]:
        with closing(Database(*arguments)) as database, database.read() as connection:
            assert copying.counts(connection).items() >= counts.items()
            states = connection.scalars(select(replies.c.review_state).order_by(replies.c.id)).all()
            assert (states, connection.scalar(select(outbox.c.state))) == (["approved", "waiting"], "sent")
            assert connection.scalars(select(tickets.c.id).where(matches(connection, "deja"))).all() == ["t"]
