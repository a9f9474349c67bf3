"""What the database itself refuses, whatever program an agent uses."""

from contextlib import closing

import pytest

from store import NotAllowed, SignInFailed, StoreError, examples, migrations, roles
from store import team as team_store
from store.database import Database
from store.database.postgres import Server
from store.schema import imports, messages, metadata
from suggest_app.workflows.review import approve
from tests import team

pytestmark = pytest.mark.on_postgresql

FORBIDDEN = [
    "INSERT INTO reviews (id, reply_id, verdict, created_at) SELECT id, id, 'approved', 0 FROM replies",
    "INSERT INTO library_edits (id, action, created_at) VALUES ('1', 'retired', 0)",
    "INSERT INTO macros (id, text, created_at) VALUES ('1', 'Forged', 0)",
    "INSERT INTO activations VALUES ('1', 'starter', 0)",
    "INSERT INTO imports (id, mode, created_at) VALUES ('1', 'history', 0)",
    "INSERT INTO erased_marks VALUES ('1', 0)",
    "INSERT INTO attachments (id, message_id, size, digest) SELECT id, id, 1, '../x' FROM messages",
    "INSERT INTO replies (id, ticket_id, outcome, saved, created_at)"
    " SELECT id, ticket_id, 'own', 0, 0 FROM messages WHERE text = 'Soon.'",
    "INSERT INTO name_owners VALUES ('Kim', 'founder')",
    "UPDATE name_owners SET login = current_user",
    "UPDATE tickets SET import_id = NULL",
    "UPDATE imports SET undone_at = 1",
    "UPDATE messages SET text = 'Forged'",
    "UPDATE messages SET needs_review = false",
    "UPDATE messages SET kind = 'note' WHERE id IN (SELECT id FROM replies)",
    "UPDATE messages SET kind = 'public' WHERE kind = 'note'",
    "UPDATE replies SET agent = 'Another'",
    "UPDATE replies SET review_state = 'approved'",
    "UPDATE suggestions SET text = 'Forged'",
    "UPDATE outbox SET content = ''",
    "UPDATE alembic_version SET version_num = '9999'",
    *(
        f"DELETE FROM {table}"
        for table in "replies suggestions messages tickets reviews flags outbox".split()
    ),
    "TRUNCATE replies CASCADE",
    "ALTER TABLE messages DISABLE TRIGGER ALL",
    "CREATE TABLE mine ()",
    "SELECT add_person('friend', true, 'x')",
    "SELECT remove_person('founder')",
]


def approved(workspace):
    with workspace.database.read() as connection:
        return [example.text for example in examples.approved(connection)]


def test_every_table_has_a_decision():
    assert set(roles.AGENTS_MAY) == set(metadata.tables)


def test_an_agent_is_refused_all_that_is_a_supervisors(workspace, colleague, load):
    load(["Where is it?", "Soon."])
    agent, allowed = colleague(), []
    team.answer(agent, note="A note", flag="Rude")
    for statement in FORBIDDEN:
        try:
            with agent.database.write() as connection:
                connection.exec_driver_sql(statement)
            allowed.append(statement)
        except NotAllowed as refusal:
            assert "Ask a supervisor" in str(refusal)
    assert (agent.role, allowed) == ("agent", [])


def test_an_agent_cannot_forge_an_example(workspace, colleague, load):
    [ticket_id] = load(["Where is it?", "Soon. 1/2"])
    with (agent := colleague()).database.write() as connection:
        import_id = connection.scalar(imports.select())
        for role, text in [("assistant", "Forged 2/2"), ("user", "And?"), ("assistant", "Forged")]:
            row = {
                "role": role,
                "kind": "public",
                "text": text,
                "import_id": import_id,
                "needs_review": False,
            }
            connection.execute(messages.insert().values(ticket_id=ticket_id, **row))
    team.history(agent, "Is it free?", "Forged too")
    reply_id = team.answer(agent, "Honest")
    assert approved(workspace) == ["Soon. 1/2"]
    approve(colleague("Sue", "supervisor"), [reply_id])
    assert approved(workspace) == ["Soon. 1/2", "Honest"]


def test_one_teams_people_are_strangers_to_another(workspace, postgres):
    name = postgres.add_person(workspace, "supervisor").partition("//")[2].partition("@")[0]
    other = Server(postgres.new_desk())
    with pytest.raises(NotAllowed, match="not open to you"):
        Database(Server(other.url_for(name)))
    with closing(Database(other)) as database:
        for stranger in (name, "postgres"):
            with pytest.raises(StoreError, match="did not make"), database.write() as connection:
                team_store.add(connection, stranger, "agent", "new password")


def test_a_removed_person_loses_an_open_window_too(workspace, colleague):
    agent = colleague()
    with agent.database.read() as connection:
        name = team_store.me(connection)
    with colleague("Sue", "supervisor").database.write() as connection:
        team_store.remove(connection, name)
    with pytest.raises(NotAllowed):
        approved(agent)
    with pytest.raises(SignInFailed):
        Database(agent.database.place)


def test_only_a_supervisor_migrates_and_new_tables_get_their_grants(postgres, monkeypatch):
    founder = Server(postgres.empty_database())
    with (
        closing(Database(founder, as_found=True)) as old,
        old.lock() as connection,
        monkeypatch.context() as then,
    ):
        migrations.upgrade(connection, "0001")
        then.setattr(roles, "install_triggers", lambda connection: None)
        then.setattr(team_store, "_reserve", lambda connection, login: None)
        then.setattr(roles, "AGENTS_MAY", {})
        team_store.found_team(connection)
        for role in ("agent", "supervisor"):
            team_store.add(connection, f"early {role}", role, postgres.password)
    agent, supervisor = (Server(founder.url_for(f"early {role}")) for role in ("agent", "supervisor"))
    with pytest.raises(NotAllowed, match=r"older release\. Ask a supervisor"):
        Database(agent)
    Database(supervisor).close()
    with closing(Database(agent)) as database, database.write() as connection:
        connection.exec_driver_sql("INSERT INTO desks VALUES ('1', 'Ben', 0)")
        owners = connection.exec_driver_sql(
            "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'public'"
        )
        assert owners.scalars().all() == [f"{roles.team_name(connection)}_supervisor"]
