import json
from dataclasses import replace
from shutil import copytree

import pytest

from engine.records import Conversation, Message
from store import library, models
from store.schema import reviews
from suggest_app.errors import UserError
from suggest_app.workflows import assistance, conversations, library_editing, library_listing, tickets
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.models import folder_of
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workflows.suggesting import Suggester

QUESTION = "Can I wash the down quilt in a machine?"
REPLY = "Wash the quilt on a cold cycle with down soap."


def review(workspace, reply_id, verdict, **more):
    with workspace.database.write() as connection:
        connection.execute(reviews.insert().values(reply_id=reply_id, verdict=verdict, **more))


def offered(suggester):
    return [card.text for card in suggester.suggest(Conversation((Message("user", QUESTION),))).items]


def test_an_approval_and_a_rejection_show_at_once(workspace, load):
    suggester = Suggester(workspace)
    reply_id = send_reply(workspace, Reply(load([QUESTION], as_="tickets")[0], REPLY), deliver=False).id
    assert REPLY not in offered(suggester)
    review(workspace, reply_id, "approved")
    assert REPLY not in offered(suggester)  # one customer's reply is no card until it is approved for reuse
    review(workspace, reply_id, "approved", reusable_text=REPLY)
    assert REPLY in offered(suggester)
    review(workspace, reply_id, "rejected")
    assert REPLY not in offered(suggester)


@pytest.mark.on_both
def test_a_card_that_is_passed_over_or_flagged_sinks_without_a_supervisor(workspace, load):
    other = "Wash the down quilt in a machine with a big drum, then dry it."
    load(*[[QUESTION, REPLY]] * 4, *[[QUESTION, other]] * 3)
    suggester, asked = Suggester(workspace), Conversation((Message("user", QUESTION),))
    shown = suggester.suggest(asked)
    second = shown.items[1].text
    elsewhere = replace(shown, items=(replace(shown.items[0], text="Have a nice day."),))
    for place, ticket_id in enumerate(load(*[[QUESTION]] * 60, as_="tickets")):
        cards = (
            elsewhere if place % 2 else replace(shown, items=shown.items[:2])
        )  # card 1 is taken, unless it is this one
        send_reply(
            workspace, Reply(ticket_id, cards.items[-1].text, (cards,), cards.items[-1]), deliver=False
        )
    assert offered(suggester)[0] == offered(Suggester(workspace))[0] == second
    for _ in range(30):
        tickets.flag(workspace, ticket_id, shown.items[1], "")
    assert offered(suggester)[0] != second


def test_a_long_history_is_previewed_by_its_latest_replies_until_it_is_encoded(workspace, load, monkeypatch):
    monkeypatch.setattr("engine.Engine.has_encoder", True)
    monkeypatch.setattr("suggest_app.workflows.suggesting.MOST_UNREAD", 20)
    monkeypatch.setattr("suggest_app.workflows.suggesting.PREVIEW_CHARACTERS", 400)
    load(
        *[[QUESTION, REPLY]] * 3,
        *[["Where is my parcel?", "You can follow your order on the tracking page."]] * 40,
    )
    window, parcel = (
        Suggester(workspace, may_preview=True),
        Conversation((Message("user", "Where is my parcel?"),)),
    )
    assert "tracking page" in window.suggest(parcel).items[0].text
    assert assistance.state(window).is_previewing and REPLY not in offered(window)
    assert REPLY in offered(Suggester(workspace))  # a command waits for all, and fills the cache
    assert not assistance.state(Suggester(workspace, may_preview=True)).is_previewing
    assistance.take_up_library(window)
    assert not assistance.state(window).is_previewing and REPLY in offered(window)


def test_replies_that_are_retired_do_not_bring_the_preview_back(workspace, load, monkeypatch):
    monkeypatch.setattr("engine.Engine.has_encoder", True)
    monkeypatch.setattr("suggest_app.workflows.suggesting.MOST_UNREAD", 20)
    load(*[[QUESTION, REPLY]] * 3)
    library_editing.retire(workspace, *library_listing.search(Suggester(workspace)).entries)
    load(*[[f"{QUESTION} It has {n} panels.", REPLY] for n in range(40)])
    window = Suggester(workspace, may_preview=True)
    assert assistance.state(window).is_previewing
    assistance.take_up_library(window)
    load(["Where is my parcel?", "You can follow your order on the tracking page."])
    assert not assistance.state(window).is_previewing
    assert not assistance.state(Suggester(workspace, may_preview=True)).is_previewing


def test_a_preview_s_cards_never_wait_for_the_classifier_of_moods(workspace, load, monkeypatch):
    monkeypatch.setattr("engine.Engine.has_encoder", True)
    monkeypatch.setattr("suggest_app.workflows.suggesting.MOST_UNREAD", 1)
    load(*[[QUESTION, REPLY]] * 3)
    window, angry = Suggester(workspace, may_preview=True), "This is a disgrace, and I am furious."
    assert REPLY in offered(window)
    with pytest.raises(UserError, match="still starting"):
        window.assess(angry)
    assistance.take_up_classifier(window)
    assert window.is_previewing and window.assess(angry) == Suggester(workspace).assess(angry)


def test_an_import_shows_at_once(workspace, load):
    suggester = Suggester(workspace)
    assert REPLY not in offered(suggester)
    load(*[[QUESTION, REPLY]] * 3)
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
    assert offered(suggester)
    assert suggester.model_id == "starter"
    assert "Model 1 cannot be used" in suggester.notices[0]


def test_the_next_suggestion_follows_an_activation_and_a_rollback(workspace, load, cli):
    load(*[[QUESTION, REPLY]] * 3)
    copytree(folder_of(workspace, "starter"), workspace.models / "copy")
    with workspace.database.write() as connection:
        models.add(connection, [], id="copy", parent_id="starter", card={})
    suggester = Suggester(workspace)
    for words, active in (([], "starter"), (["--activate", "copy"], "copy"), (["--rollback"], "starter")):
        assert [row["id"] for row in cli("models", *words, "--json").rows if row["active"]] == [active]
        assert REPLY in offered(suggester)
        assert suggester.model_id == active


def test_articles_and_similar_tickets_stand_beside_the_cards(cli, load, tmp_path):
    [past] = load([QUESTION, REPLY])
    (folder := tmp_path / "kb").mkdir()
    (folder / "care.md").write_text("# Washing a down quilt\n\nWash a down quilt in a machine, on cold.")
    cli("import", folder, "--as", "articles")
    [row] = cli("suggest", QUESTION, "--json").rows
    assert row["similar"] == [{"ticket_id": past, "reply": REPLY}]
    assert [(each["id"], each["title"]) for each in row["articles"]] == [("care.md", "Washing a down quilt")]
    (folder / "care.md").rename(folder / "quilts.md")
    cli("import", folder, "--as", "articles")
    assert [each["id"] for each in cli("suggest", QUESTION, "--json").rows[0]["articles"]] == ["quilts.md"]


def test_a_file_gives_the_subject_the_customer_and_the_agent(workspace, tmp_path):
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "VIP", "private": True},
    ]
    customer = {"name": "Ada Byron", "email": "ada@example.com"}
    record = {"id": 1, "subject": "Quilt", "customer": customer, "agent": "Kim", "messages": messages}
    (path := tmp_path / "tickets.jsonl").write_text(json.dumps(record))
    asked = Conversation((Message("user", QUESTION),), *customer.values(), ("VIP",), "", "Quilt", "Kim")
    assert conversations.from_file(workspace, path) == ([(1, asked)], [])


def test_the_multilingual_encoder_is_offered_once_the_team_writes_in_another_language(
    workspace, load, monkeypatch
):
    monkeypatch.delenv("SUGGEST_ENCODER")
    monkeypatch.setattr(assistance, "encoder_folder", lambda multilingual: None)
    suggester = Suggester(workspace)
    load([QUESTION, REPLY])
    assert not assistance.lacks_multilingual(suggester)
    load(["Wo bleibt mein Paket?", "Ihr Paket ist unterwegs und kommt in den nächsten Tagen bei Ihnen an."])
    assert assistance.lacks_multilingual(suggester)
