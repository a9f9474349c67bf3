from shutil import copytree

import pytest

from engine.records import Conversation, Message
from store import library, models
from store.schema import reviews
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.models import folder_of
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workflows.suggesting import Suggester

QUESTION = "Can I wash the down quilt in a machine?"
REPLY = "Yes, wash the quilt on a cold cycle with down soap."


def review(workspace, reply_id, verdict):
    with workspace.database.write() as connection:
        connection.execute(reviews.insert().values(reply_id=reply_id, verdict=verdict))


def offered(suggester):
    return [card.text for card in suggester.suggest(Conversation((Message("user", QUESTION),))).items]


def test_an_approval_and_a_rejection_show_at_once(workspace, load):
    suggester = Suggester(workspace)
    reply_id = send_reply(workspace, Reply(load([QUESTION], as_="tickets")[0], REPLY), deliver=False).id
    assert REPLY not in offered(suggester)
    review(workspace, reply_id, "approved")
    assert REPLY in offered(suggester)
    review(workspace, reply_id, "rejected")
    assert REPLY not in offered(suggester)


def test_an_import_shows_at_once(workspace, load):
    suggester = Suggester(workspace)
    assert REPLY not in offered(suggester)
    load([QUESTION, REPLY])
    assert REPLY in offered(suggester)


def test_a_library_that_follows_changes_equals_one_read_afresh(workspace, load):
    following = StoredLibrary()

    def changed():
        afresh = StoredLibrary()
        with workspace.database.read() as connection:
            result = following.refresh(connection)
            afresh.refresh(connection)
        assert (following.examples, following.retired) == (afresh.examples, afresh.retired)
        return result

    assert changed()
    [ticket_id, _] = load([QUESTION, REPLY, "And dry it?"], ["Hello", "Hi"], as_="tickets")
    assert changed()
    reply_id = send_reply(workspace, Reply(ticket_id, "On low heat."), deliver=False).id
    assert not changed()
    review(workspace, reply_id, "approved")
    assert changed() and len(following.examples) == 3
    review(workspace, following.examples[0].id, "rejected")
    assert changed() and len(following.examples) == 2
    with workspace.database.write() as connection:
        library.add_macro(connection, "Care", REPLY)
    assert changed() and not changed()


@pytest.mark.parametrize("damage", ["missing", "garbled"])
def test_a_damaged_model_falls_back_and_says_so(workspace, damage):
    if damage == "garbled":
        folder = copytree(folder_of(workspace, "starter"), workspace.models / "broken")
        for path in folder.glob("*.safetensors"):
            path.write_bytes(path.read_bytes()[:5000])
    with workspace.database.write() as connection:
        models.add(connection, [], id="broken", parent_id="starter", card={})
        models.activate(connection, "broken")
    suggester = Suggester(workspace)
    assert len(offered(suggester)) == 3
    assert suggester.model_id == "starter"
    assert "Model broken cannot be used" in suggester.notices[0]


def test_the_next_suggestion_follows_an_activation_and_a_rollback(workspace, load, cli):
    load([QUESTION, REPLY])
    copytree(folder_of(workspace, "starter"), workspace.models / "copy")
    with workspace.database.write() as connection:
        models.add(connection, [], id="copy", parent_id="starter", card={})
    suggester = Suggester(workspace)
    for words, active in (([], "starter"), (["--activate", "copy"], "copy"), (["--rollback"], "starter")):
        assert [row["id"] for row in cli("models", *words, "--json").rows if row["active"]] == [active]
        assert REPLY in offered(suggester)
        assert suggester.model_id == active
