"""Moving to PostgreSQL and joining, through the command line."""

import json
import re
import sys
from contextlib import closing
from hashlib import sha256
from itertools import cycle

import keyring
import pytest
from keyring.backends.fail import Keyring as NoKeyring
from sqlalchemy import inspect

from store import imports, queue, tickets
from store.database import Database, copying
from store.database.postgres import Server
from store.schema import metadata
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.workflows import drafts, importing, sending, shared_files, sync, team
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.sending import Reply
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Profile, Workspace
from tests import team as staff
from tests.mail_servers import mail
from tests.shared_files import ATTACHMENT, add_attachment, add_model

pytest_plugins = ["tests.mail_servers"]


@pytest.fixture
def url(postgres):
    return postgres.empty_database()


@pytest.fixture
def at(cli, tmp_path):
    """Runs a command on another machine's workspace."""
    return lambda machine, *words: cli("--workspace", tmp_path / machine, *words)


def rows(database):
    tables = [
        table
        for table in metadata.sorted_tables
        if table.name not in ("pulses", "name_owners", "attachment_contents", "model_files")
    ]
    with database.read() as connection:
        return {
            table.name: connection.execute(table.select().order_by(*table.primary_key)).all()
            for table in tables
        }


def has_tables(url):
    with closing(Database(Server(url), as_found=True)) as database, database.read() as connection:
        return bool(inspect(connection).get_table_names())


def test_a_workspace_moves_whole_and_a_colleague_joins(workspace, load, cli, at, url, secrets, tmp_path):
    load(["Où est\tmon colis\\N ? 😀", "Bientôt.\r\n"])
    cli("review", staff.answer(workspace, note="A note", flag="Rude"), "--approve")
    digest, model_id = add_attachment(workspace), add_model(workspace)
    before = rows(workspace.database)
    workspace.close()
    assert "Moved 3 tickets" in cli("team", "move", url).out
    assert not workspace.database_file.exists()
    link, password = re.search(r'"(.+)"\n.*:  (\w+)', cli("team", "add", "Zoë M").out).groups()
    assert "Zoë M, in the role of agent" in at("b", "team", "join", link.replace("@", f":{password}@")).out
    [retired] = workspace.folder.glob("suggest.retired-*.db")
    with Workspace(tmp_path / "b") as desk, closing(Database(retired)) as old:
        assert rows(desk.database) == rows(old) == before
        assert (desk.agent, shared_files.attachment(desk, digest).read_bytes()) == ("Zoë M", ATTACHMENT)
        shared_files.fetch_model(desk, model_id)
        with desk.database.read() as connection:
            copying.to_file(connection, tmp_path / "back.db")
    with closing(Database(tmp_path / "back.db")) as back:
        assert rows(back) == before
    files = [path.read_bytes() for path in (tmp_path / "b").rglob("*") if path.is_file()]
    assert list(secrets.values()) == [password] and password.encode() not in b"".join(files)
    assert (tmp_path / "b/models" / model_id / "card.json").exists()
    assert cli("team", "--json").rows == [
        {"name": "founder", "role": "supervisor"},
        {"name": "Zoë M", "role": "agent"},
    ]
    assert "Only a supervisor may add people" in at("b", "team", "add", "friend").err
    assert cli("team", "remove", "Zoë M").code == 0
    assert "did not accept your name and password" in at("b", "tickets").err


def test_a_move_that_fails_changes_nothing(workspace, load, url):
    load(["Where is it?", "Soon."])
    before = rows(workspace.database)
    with pytest.raises(ZeroDivisionError):
        team.move(workspace, Server(url), lambda progress: 1 / (1 - progress.fraction))
    with Workspace(workspace.folder) as again:
        assert (again.database.is_shared, rows(again.database), has_tables(url)) == (False, before, False)


def test_a_move_is_refused_with_its_cause(workspace, load, cli, postgres, url, monkeypatch):
    load(["Where is it?", "Soon."])
    assert "open elsewhere" in cli("team", "move", url).err
    workspace.close()
    assert "not empty" in cli("team", "move", postgres.new_desk()).err
    ascii_only = postgres.empty_database("TEMPLATE template0 ENCODING SQL_ASCII LOCALE_PROVIDER libc")
    assert "only SQL_ASCII text" in cli("team", "move", ascii_only).err
    postgres.execute(f"CREATE ROLE plain LOGIN PASSWORD '{postgres.password}'")
    assert "createuser --createrole" in cli("team", "move", Server(url).url_for("plain")).err
    monkeypatch.setattr(keyring.core, "_keyring_backend", NoKeyring())
    assert ".pgpass" in cli("team", "move", url.replace("@", f":{postgres.password}@")).err
    assert (len(cli("tickets", "--json").rows), has_tables(url)) == (1, False)
    assert "serves one machine" in cli("team").err


def test_joining_hides_no_tickets_but_ends_a_move_that_was_cut_short(workspace, load, cli, postgres, url):
    load(["Where is it?", "Soon."])
    workspace.close()
    assert "tickets of its own" in cli("team", "join", postgres.new_desk()).err
    retired = team.move(workspace, Server(url), lambda progress: None).retired
    retired.rename(workspace.database_file)
    (workspace.folder / "settings/teamdatabase.json").unlink()
    assert cli("team", "join", url).code == 0
    assert (len(cli("tickets", "--json").rows), workspace.database_file.exists()) == (1, False)


def test_a_wrong_password_for_a_move_is_not_told_to_join(at, url, secrets):
    run = at("b", "team", "move", url.replace("@", ":wrong@"))
    assert run.code == 1 and "type the password again" in run.err and "join" not in run.err


def test_the_password_is_asked_for(at, postgres, secrets, monkeypatch):
    url = postgres.new_desk()
    with monkeypatch.context() as patch:
        patch.delenv("PGPASSFILE")
        assert "name and password" in at("b", "team", "join", url).err
        patch.setattr(sys.stdin, "isatty", lambda: True)
        patch.setattr("typer.prompt", lambda *_, **__: postgres.password)
        assert [at("b", "team", "join", url).code, at("b", "tickets").code] == [0, 0]


@pytest.mark.on_postgresql
def test_bad_names_are_refused(cli):
    for name in ("", "x" * 64, 'a"; DROP ROLE founder; --', "pg_monitor", "public"):
        assert "cannot be a name" in cli("team", "add", name).err
    assert "yourself" in cli("team", "remove", "founder").err
    assert "Nobody was added" in cli("team", "remove", "postgres").err


@pytest.mark.on_postgresql
def test_an_agents_desk_does_the_mail(workspace, colleague, cli, inbox, post_office):
    agent = colleague()
    agent.save(workspace.load(MailSettings))
    (asked := mail()).add_attachment(ATTACHMENT, "image", "png", filename="parcel.png")
    inbox.put(asked)
    assert sync.sync(agent) == 1
    sending.send_reply(agent, Reply(cli("tickets", "--json").rows[0]["id"], "It left today."))
    sync.sync(agent)
    inbox.put(mail("Thanks!", "<2@home.example>", in_reply_to=post_office.mails[0]["Message-ID"], date=None))
    assert sync.sync(agent) == 1
    [ticket] = cli("tickets", "--json").rows
    assert (ticket["status"], len(ticket["messages"])) == ("open", 3)
    assert shared_files.attachment(workspace, sha256(ATTACHMENT).hexdigest()).read_bytes() == ATTACHMENT


@pytest.mark.on_postgresql
def test_an_agent_does_the_rest_of_an_agents_work(workspace, colleague, tmp_path):
    agent, path = colleague(), tmp_path / "tickets.jsonl"
    for texts in (["Where is it?"], ["Where is it?", "Soon.", "When?"]):
        said = [{"role": role, "content": text} for role, text in zip(cycle(["user", "assistant"]), texts)]
        path.write_text(json.dumps({"id": "7", "messages": said}), "utf-8")
        importing.import_paths(agent, [path], "tickets")
    ticket_id = read_snapshot(agent, "7").ticket_id
    drafts.save(agent, ticket_id, drafts.Draft("Tomorrow"))
    drafts.save_profile(agent, Profile("Benjamin"))
    with agent.database.write() as connection:
        tickets.add_flag(connection, ticket_id, text="A suggestion")
        imports.remember_mapping(connection, "id,text", {"text": 1})
        assert queue.latest_question(connection, ticket_id) == "When?"
    assert drafts.read(agent, ticket_id).text == "Tomorrow"
    assert Suggester(workspace).library.examples == []


@pytest.mark.on_postgresql
def test_a_new_password_leaves_the_role_as_it_is(workspace, cli):
    roles = []
    for options in ([], ["--role", "supervisor"], [], ["--role", "agent"]):
        assert cli("team", "add", "forgetful", *options).code == 0
        roles.append(dict(team.members(workspace)[0])["forgetful"])
    assert roles == ["agent", "supervisor", "supervisor", "agent"]


@pytest.mark.on_postgresql
def test_an_agent_is_refused_each_command_of_a_supervisors(workspace, colleague, cli, tmp_path):
    cli("review", reply_id := staff.answer(workspace), "--approve")
    cli("backup", backup := tmp_path / "monday.zip")
    cli("export", history := tmp_path / "history.jsonl")
    (out := tmp_path / "out").mkdir()
    agent = colleague()
    for words in (
        ["export", out / "pairs.jsonl"],
        ["report", out / "report.html"],
        ["backup", out],
        ["restore", backup],
        ["import", history, "--as", "history"],
        ["imports", "--undo", "last"],
        ["review", reply_id, "--reject"],
        ["library", "bar", "30 days"],
        ["train"],
        ["models", "--activate", "starter"],
        ["team", "remove", "founder"],
    ):
        run = cli("--workspace", agent.folder, *words)
        assert run.code == 1 and "supervisor" in run.err, words
    assert not list(out.iterdir())
