"""On PostgreSQL a name belongs to one login."""

import pytest

from store import StoreError
from store.database.postgres import Server
from suggest_app.errors import UserError
from suggest_app.workflows import drafts, sending, sessions, team
from suggest_app.workflows.queue import all_replies
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workspace import Profile, Workspace

pytestmark = pytest.mark.on_postgresql


def test_nobody_works_under_a_colleagues_name(workspace, colleague, load):
    [ticket_id] = load(["Where is it?"], as_="tickets")
    ben, namesake = colleague("Ben"), colleague("Ben")
    drafts.save(ben, ticket_id, drafts.Draft("Mine"))
    for work, *arguments in [
        (send_reply, Reply(ticket_id, "Soon.")),
        (sending.add_note, ticket_id, "A note"),
        (sessions.claim_first, "desk", [ticket_id]),
        (drafts.save, ticket_id, drafts.Draft("Another")),
        (drafts.save, ticket_id, drafts.Draft()),
    ]:
        with pytest.raises(StoreError, match="your name as a colleague's"):
            work(namesake, *arguments)
    for desk in (workspace, namesake):
        with pytest.raises(UserError, match="A colleague works under the name Ben"):
            drafts.save_profile(desk, Profile("Ben"))
    drafts.save_profile(namesake, Profile("Ben K"))
    send_reply(namesake, Reply(ticket_id, "Soon."), deliver=False)
    assert [reply["agent"] for reply in all_replies(workspace)] == ["Ben K"]
    assert drafts.read(ben, ticket_id).text == "Mine"


def test_one_who_joins_under_a_taken_name_gets_their_login(workspace, postgres, tmp_path):
    drafts.save_profile(workspace, Profile("Sam"))
    with Workspace(tmp_path / "other") as other:
        other.save(Profile("Sam"))
    me = team.join(other.folder, Server(postgres.add_person(workspace, "agent")))
    assert other.agent == me.name != "Sam"
    with pytest.raises(UserError, match="A colleague works under"):
        drafts.save_profile(workspace, Profile(me.name))
    with pytest.raises(StoreError, match="already works under the name 'Sam'"):
        team.add(workspace, "Sam", "agent")
