import random
import traceback
from contextlib import ExitStack, closing
from types import SimpleNamespace

import psutil
import psycopg
import pytest
import trustme
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from store import DatabaseUnavailable, NotAllowed, SignInFailed, StoreError
from store.database import Database, psycopg_driver
from store.database.bulk import insert_rows
from store.database.postgres import SILENT_SECONDS, Server
from store.database.sqlite import BUSY_SECONDS
from store.schema import column_mappings, imports, mail_headers, messages, tickets, watched_files
from suggest_app.workspace import Workspace
from tests.postgres import HOST

pytestmark = pytest.mark.on_postgresql

SECRET = "hunter" + "2"  # so that no line of source in a traceback holds it


def told(failure):
    return "".join(traceback.format_exception(failure.value))


def names(database):
    with database.read() as connection:
        return connection.scalars(select(imports.c.name)).all()


def test_a_crash_is_named_loses_nothing_and_heals_by_itself(workspace, database, postgres):
    with database.write() as connection:
        connection.execute(imports.insert().values(name="kept"))
    idle = Database(database.place)
    with pytest.raises(DatabaseUnavailable, match="cannot be reached"), database.write() as connection:
        connection.execute(imports.insert().values(name="cut short"))
        postgres.stop("immediate")
    with closing(idle), Workspace(workspace.folder) as opened_meanwhile:
        assert opened_meanwhile.role == "supervisor"
        with pytest.raises(DatabaseUnavailable):
            names(opened_meanwhile.database)
        postgres.start()
        assert names(database) == names(idle) == names(opened_meanwhile.database) == ["kept"]


def test_a_write_that_waits_too_long_says_so(database):
    with database.write(), pytest.raises(StoreError, match="is busy"), database.connect() as waiting:
        waiting.exec_driver_sql("SET LOCAL lock_timeout = 1")
        database.place.begin_write(waiting, is_slow=False)


def test_a_frozen_server_is_told_from_a_long_query(database, postgres, monkeypatch):
    with monkeypatch.context() as patch, ExitStack() as thaw:
        patch.setattr(psycopg_driver, "DOUBT_SECONDS", 0)
        with database.read() as connection:
            assert connection.exec_driver_sql("SELECT 7 FROM pg_sleep(0.3)").scalar() == 7
        with pytest.raises(DatabaseUnavailable), database.write() as connection:
            patch.setitem(psycopg_driver._TIMEOUTS, "connect_timeout", 2)
            thaw.enter_context(postgres.frozen())
            connection.execute(imports.insert().values(name="cut short"))
    assert names(database) == []


def test_a_stuck_query_is_given_up_and_lets_go_of_the_write_lock(database, monkeypatch):
    monkeypatch.setattr(psycopg_driver, "STUCK_SECONDS", 0.2)
    with database.write(is_slow=True) as connection:
        assert connection.exec_driver_sql("SELECT 7 FROM pg_sleep(0.4)").scalar() == 7
    with pytest.raises(StoreError, match="did not finish a query"), database.write() as connection:
        connection.execute(imports.insert().values(name="cut short"))
        connection.exec_driver_sql("SELECT pg_sleep(100)")
    monkeypatch.undo()
    with database.write() as connection:
        connection.execute(imports.insert().values(name="kept"))
    assert names(database) == ["kept"]


def test_a_frozen_backend_of_a_live_server_is_given_up(database, monkeypatch):
    with ExitStack() as thaw:
        with pytest.raises(StoreError, match="did not finish a query"), database.read() as connection:
            backend = psutil.Process(connection.exec_driver_sql("SELECT pg_backend_pid()").scalar())
            backend.suspend()
            thaw.callback(backend.resume)
            monkeypatch.setattr(psycopg_driver, "STUCK_SECONDS", 0.2)
            connection.execute(select(imports))
        monkeypatch.undo()
        assert names(database) == []


@pytest.mark.parametrize("language", ["es", "ja"])
def test_a_refusal_is_recognised_in_any_language(database, postgres, language):
    url, closed = database.place.url, f"outsider_{language}"
    postgres.execute(f"CREATE ROLE {closed} LOGIN PASSWORD '{postgres.password}'")
    with postgres.speaking(language):
        with pytest.raises(SignInFailed) as failure:
            Database(Server(url, SECRET))
        if "authentication failed" in str(failure.value):
            pytest.skip("needs PostgreSQL's translations")
        with pytest.raises(NotAllowed, match="not open to you"):
            Database(Server(database.place.url_for(closed)))
        with pytest.raises(StoreError, match="does not exist"):
            Database(Server(url + "x"))


def test_a_desk_that_freezes_in_a_write_is_cut_off_before_the_others_give_up(database):
    assert SILENT_SECONDS < BUSY_SECONDS
    with pytest.raises(DatabaseUnavailable), database.write() as frozen:
        frozen.execute(imports.insert().values(name="cut short"))
        allowed = frozen.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar()
        frozen.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = 1")  # spares us the wait
        with database.write() as other:
            other.execute(imports.insert().values(name="kept"))
    assert (allowed, names(database)) == (f"{SILENT_SECONDS}s", ["kept"])


@pytest.mark.parametrize(("code", "words"), [("disk_full", "disk is full"), ("25006", "read-only")])
def test_the_servers_troubles_get_a_cure(database, code, words):
    with pytest.raises(StoreError, match=words), database.write() as connection:
        connection.exec_driver_sql(f"DO $$ BEGIN RAISE USING ERRCODE = '{code}'; END $$")


@pytest.mark.parametrize("column", ["subject", "created_at"])
def test_an_unexpected_error_quotes_no_row(database, column):
    with pytest.raises(DBAPIError) as by_insert, database.write() as connection:
        connection.execute(tickets.insert().values(subject=SECRET, status=None))
    with pytest.raises(Exception, match=r"^2[23]") as by_copy, database.write() as connection:
        insert_rows(connection, "tickets", [column], [[SECRET]])
    assert SECRET not in told(by_insert) + told(by_copy)


def test_a_refused_connection_names_its_cause_and_no_password(postgres):
    url = postgres.empty_database()
    for server, kind, words in [
        (Server(url, SECRET), SignInFailed, "name and password"),
        (Server(url + "x"), StoreError, "does not exist"),
        (Server(url + "?sslmod=require"), StoreError, "wrong option"),
        (Server(url + "?sslmode=yes"), StoreError, "wrong option"),
        (Server(url), StoreError, "holds no desk"),
    ]:
        with pytest.raises(kind, match=words) as failure:
            Database(server)
        assert SECRET not in told(failure) + repr(server)


@pytest.mark.parametrize(
    ("given", "url", "password"),
    [
        (" postgres://ann@db.example/desk\n", "postgresql://ann@db.example/desk", ""),
        ("postgresql+psycopg://ann:p@ss%21@[::1]:6543/desk", "postgresql://ann@[::1]:6543/desk", "p@ss!"),
        ("postgresql://h/desk?password=x&sslrootcert=/a b", "postgresql://h/desk?sslrootcert=/a%20b", "x"),
    ],
)
def test_a_url_never_keeps_its_password(given, url, password):
    assert Server.at(given) == Server(url, password)


@pytest.mark.parametrize(
    "url", ["", "mysql://h/d", "postgresql://h", "postgresql://a:{}/x@h/d", "postgresql://a:1#{}@h/d"]
)
def test_a_wrong_url_is_not_repeated(url):
    with pytest.raises(StoreError, match="not a database URL") as failure:
        Server.at(url.format(SECRET))
    assert SECRET not in told(failure)


def test_another_machine_must_prove_who_it_is_unless_the_url_says_otherwise(monkeypatch):
    monkeypatch.delenv("PGSSLMODE", raising=False)
    places = "db.example/d", "localhost/d?host=db.example", "db.example/d?sslmode=require", "localhost/d"
    modes = [Server(f"postgresql://{place}").encryption()["sslmode"] for place in places]
    assert modes == ["verify-full", "verify-full", "require", "prefer"]


def test_a_certificate_is_checked(database, postgres, tmp_path):
    url, authority = f"{database.place.url}?sslmode=verify-full", trustme.CA()
    with pytest.raises(StoreError, match="offers no encryption"):
        Database(Server(url))
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with postgres.encrypted(authority.issue_cert(HOST).private_key_and_cert_chain_pem.bytes()):
        with pytest.raises(StoreError, match="no certificate that you trust"):
            Database(Server(url))
        with closing(Database(Server.at(f"{url}&sslrootcert={tmp_path / 'authority.pem'}"))) as trusted:
            assert names(trusted) == []


def test_text_sorts_as_bytes_whatever_the_servers_language(connection):
    words = ["B", "_", "a", "é"]
    connection.execute(imports.insert(), [{"id": word, "name": word} for word in reversed(words)])
    for column in imports.c["id", "name"]:
        assert connection.scalars(select(column).order_by(column)).all() == words


def test_odd_characters_cost_no_row(connection):
    counts = {"nul": "\0", "half": "\ud83d", "whole": "😀"}
    connection.execute(imports.insert().values(name="a\0b", counts=counts))
    assert connection.execute(select(imports.c.name, imports.c.counts)).one() == ("a\ufffdb", counts)


def test_long_values_fit_every_index(connection, add_ticket):
    long = random.Random(1).randbytes(20_000).hex()
    ticket_id, [message_id] = add_ticket(
        ("user", long), external_id=long, customer_address=long, subject=long
    )
    connection.execute(messages.update().values(external_id=long))
    connection.execute(mail_headers.insert().values(message_id=message_id, mail_id=long, headers={}))
    connection.execute(column_mappings.insert().values(headers=long, mapping={}))
    connection.execute(watched_files.insert().values(path=long))
    connection.exec_driver_sql("SET LOCAL enable_seqscan = off")
    assert connection.scalars(select(tickets.c.id).filter_by(external_id=long)).all() == [ticket_id]


@pytest.mark.on_postgresql
def test_a_server_that_has_just_started_is_not_taken_for_a_full_one(database, monkeypatch):
    def refuse_once(*_, **__):
        patch.undo()
        asked = SimpleNamespace(user=b"founder", db=b"desk")
        raise psycopg.OperationalError("FATAL:  the database system is starting up", pgconn=asked)

    database.close()
    with monkeypatch.context() as patch:
        patch.setattr("store.database.psycopg_driver._Connection.connect", refuse_once)
        with database.read() as connection:
            assert connection.exec_driver_sql("SELECT 1").scalar() == 1
