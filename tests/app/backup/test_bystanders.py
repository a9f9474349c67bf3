"""Where one customer ends and another begins."""

from datetime import UTC, datetime

import pytest

from store.schema import watched_files
from suggest_app.errors import UserError
from suggest_app.importers import saving
from suggest_app.importers.threads import Person, Post, Thread
from suggest_app.workflows import erasure, importing

TEMPLATE = "Under Article 17 of the GDPR, I ask you to delete all the personal data that you hold about me."


def table_row(workspace, address, text, name="", file=""):
    thread = Thread("table", "1", [Post("user", text)], customer=Person(name, address))
    return saving.import_threads(workspace, [thread], "history", name=file).added


@pytest.mark.on_both
def test_their_words_in_another_conversation_go_and_stay_out(workspace, erase, texts):
    def export():
        people = Person(email="ben@example.org"), Person(email="zuzu@example.org")
        at = datetime(2024, 5, 1, tzinfo=UTC)
        posts = [Post("user", f"From {one.email}", str(n), at, one) for n, one in enumerate(people)]
        return saving.import_threads(workspace, [Thread("zendesk", "7", posts)])

    export()
    assert erase("zuzu@example.org").summary == "1 message"
    assert (export().skipped, texts()) == (1, ["From ben@example.org"])


@pytest.mark.parametrize("text", ["Hi", TEMPLATE])
def test_the_same_words_from_another_address_come_in(workspace, erase, text):
    table_row(workspace, "zuzu@example.org", text)
    erase("zuzu@example.org")
    assert [table_row(workspace, who, text) for who in ("", "zuzu@example.org", "ben@example.org")] == [
        0,
        0,
        1,
    ]


def test_a_forms_address_is_nobodys(mail, erase, texts):
    for name in ("Zuzu Petals", "Ben Okafor"):
        mail("noreply@forms.example", name, f"<{name[0]}@forms.example>", name)
    erase("Zuzu Petals")
    assert mail("noreply@forms.example", "Zuzu Petals", "<Z@forms.example>").skipped == 1
    assert mail("noreply@forms.example", "Cy", "<C@forms.example>").added == 1
    assert texts() == ["Ben Okafor", "Cy"]


def test_only_files_that_are_named_after_them_are_forgotten(workspace, erase):
    for name, file in (("Al", "all.csv"), ("Ben", "sales.csv"), ("Cy", "cy_and_al.csv")):
        table_row(workspace, f"{name}@example.org", f"I am {name}", name, file)
        with workspace.database.write() as connection:
            connection.execute(watched_files.insert().values(path=f"al/{file}"))
    erase("Al")
    assert [each.name for each in importing.past_imports(workspace)] == ["(erased)", "sales.csv", "(erased)"]
    with workspace.database.read() as connection:
        assert sorted(connection.scalars(watched_files.select())) == ["al/all.csv", "al/sales.csv"]


def test_without_an_address_they_go_by_the_handle_that_replies_begin_with(workspace, load):
    load(["My lamp is broken", "@306839 Sorry"], ["Late", "@3068391 Ask @306839 too"])
    [found] = erasure.find(workspace, "@306839")
    assert str(found).endswith("My lamp is broken")


def test_the_teams_tweet_that_they_answered_is_not_theirs(workspace, erase):
    hers = Thread("twitter", "1", [Post("user", "Late", "2")], customer=Person(id="zuzu"))
    saving.import_threads(workspace, [hers])
    erase("@zuzu")
    assert (
        saving.import_threads(workspace, [Thread("twitter", "1", [Post("assistant", "Sale!", "1")])]).added
        == 1
    )


@pytest.mark.on_both
def test_a_chat_is_found_by_the_address_or_name_typed_in_it(workspace, load, erase, texts):
    load(["It is Zoe@Example.org.", "Thanks"], ["zoe@example.org again", "Yes"], ["I am ÉVA  MARR", "Hello"])
    load(["mazoe@example.org", "No"], ["zoe@example.org.uk", "No"])
    load(["Ask Ben Okafor, zoe@example.org", "Will do"], customer="Cy Twombly")
    assert erase("zoe@example.org").summary == "2 tickets, 4 messages"
    assert str(erasure.named(workspace, "Éva Marr")).startswith("Éva Marr (ticket")
    erase("Éva Marr")
    with pytest.raises(UserError, match="only written in the ticket of Cy Twombly"):
        erase("Ben Okafor")
    assert len(texts()) == 6


def test_the_mailbox_is_said_to_hold_them_still(mail, erase):
    mail("zuzu@example.org", "Zuzu Petals", "<Z@example.org>")
    assert "Your mailbox still holds their messages" in next(erase("zuzu@example.org").remarks())
