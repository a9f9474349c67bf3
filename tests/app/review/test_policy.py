"""A phrase is changed in one step, and stays changed whatever is approved or imported later."""

import json

import pytest

from engine.records import Conversation, Message
from store import documents, library, reviews
from suggest_app.errors import UserError
from suggest_app.workflows import (
    assistance,
    library_editing,
    library_listing,
    phrase_changes,
    review,
    tickets,
)
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.splits import make_split
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Profile
from tests.team import answer, history

ASKED = "How long do I have to return a jacket?"
OLD, NEW = (f"You can return a jacket within {days} days." for days in (30, 14))
WARRANTY = "The warranty lasts thirty days."


def held(workspace):
    with workspace.database.read() as connection:
        (stored := StoredLibrary()).refresh(connection)
    return [each.text for each in stored.macros] + [each.reply for each in stored.examples]


@pytest.fixture
def shop(workspace):
    history(workspace, ASKED, OLD)
    history(workspace, "And the warranty?", WARRANTY)
    with workspace.database.write() as connection:
        library.add_macro(connection, "30-day returns", "We have a 30-day policy.")
        article = {"external_id": "a", "title": "Returns", "text": "Thirty days.", "internal": False}
        documents.add(connection, "articles", [article])
    return answer(workspace, f"Sure. {OLD}", OLD, question=ASKED)


@pytest.mark.on_both
def test_the_command_shows_each_change_and_undo_brings_all_back(workspace, shop, cli):
    before = held(workspace)
    run = cli("library", "replace", "30 days", "14 days", "--preview")
    assert f"1 reply, 1 waiting reply:\n  - {OLD}\n  + {NEW}" in run.out and "1 article" in run.err
    assert held(workspace) == before
    cli("library", "replace", "30 days", "14 days")
    review.approve(workspace, [shop])
    assert held(workspace) == [
        "We have a 14-day policy.",
        NEW,
        "The warranty lasts fourteen days.",
        f"Sure. {NEW}",
    ]
    assert [row["text"] for row in cli("log", "--json").rows] == [f"Sure. {OLD}"]
    assert [(row["old"], row["new"]) for row in cli("library", "--json").rows] == [("30 days", "14 days")]
    cli("library", "undo", "thirty-day")
    assert held(workspace) == [*before, f"Sure. {OLD}"] and cli("library", "undo", "30 days").code == 1


def test_the_old_phrase_is_in_no_training_or_export_whatever_comes_later(
    workspace, shop, load, cli, tmp_path
):
    load([ASKED, OLD, "Is postage free?", "Yes, it is."])
    review.reject(workspace, [answer(workspace, "A 30-day wait.", OLD)])
    phrase_changes.apply(workspace, "30 days", "14 days")
    load([ASKED, WARRANTY, "Is postage free?", "Yes."])
    review.approve(workspace, [shop, answer(workspace, OLD, OLD), answer(workspace, "Two weeks.", OLD)])
    for format in ("messages", "preference", "unpaired", "csv"):
        assert cli("export", tmp_path / "out", "--format", format, "--include-history").code == 0
        written = (tmp_path / "out").read_text("utf-8")
        assert NEW in written and not [each for each in ("30 day", "30-day", "thirty") if each in written]
    split = make_split(workspace, "starter")
    assert "30 day" not in str(split.train_set + split.test_set)


def test_an_article_that_says_the_old_phrase_is_shown_but_is_no_card(workspace):
    with workspace.database.write() as connection:
        article = {"external_id": "a", "title": "How to return a jacket", "text": OLD, "internal": False}
        documents.add(connection, "articles", [article])
    suggester, asked = Suggester(workspace), Conversation((Message("user", ASKED),))
    assert OLD in str(suggester.suggest(asked).items)
    phrase_changes.apply(workspace, "30 days", "14 days")
    found = suggester.suggest(asked)
    assert found.articles and "30" not in str([card.text for card in found.items])


def test_a_reworded_reply_is_new_to_the_next_export(workspace, shop, load, cli, tmp_path):
    load(["Is postage free?", "Yes, it is."])
    cli("export", tmp_path / "all.jsonl", "--include-history")
    phrase_changes.apply(workspace, "30 days", "14 days")
    cli("export", tmp_path / "new.jsonl", "--include-history", "--since-last")
    assert [(tmp_path / name).read_text("utf-8").count("\n") for name in ("all.jsonl", "new.jsonl")] == [3, 2]


def test_an_unticked_change_is_withheld_and_a_phrase_can_come_back(workspace, shop):
    found = phrase_changes.preview(MaskedLibrary(workspace), "30 days", "14 days")
    [untrue] = [change for change in found.changes if change.before == WARRANTY]
    phrase_changes.apply(workspace, "30 days", "14 days", untrue.places)
    phrase_changes.apply(workspace, "14 days", "7 days")
    suggester, asked = Suggester(workspace), Conversation((Message("user", ASKED),))
    assert assistance.analyse_draft(suggester, asked, "A 30-day rule").advice == "“30-day” is now “7-day”."
    with pytest.raises(UserError, match="is now “7 days”"):
        library_editing.save(workspace, Listing(), OLD)
    phrase_changes.apply(workspace, "7 days", "30 days")
    assert held(workspace) == ["We have a 30-day policy.", OLD]
    assert [library_listing.is_retired(suggester, text) for text in (OLD, NEW)] == [False, True]
    phrase_changes.apply(workspace, "jackets", "")
    assert held(workspace) == ["We have a 30-day policy."]
    assert assistance.analyse_draft(suggester, asked, OLD).advice == "We no longer say “jacket”."


@pytest.mark.parametrize(
    "words", [(" ", "a"), ("a", " "), ("a", "?"), ("returns", "free returns"), ("a" * 999, "b")]
)
def test_a_change_that_cannot_work_is_refused(workspace, cli, words):
    assert cli("library", "replace", *words).code == 1 and not phrase_changes.rules(workspace)


def test_answers_that_contradict_are_listed_and_a_full_answer_leads(workspace):
    for reply in [OLD, NEW] * 3 + ["Ok"] * 9:
        history(workspace, ASKED, reply)
    suggester = Suggester(workspace)
    found = library_listing.search(suggester, "conflicts").entries
    assert {(each.text, *each.rivals) for each in found} == {(OLD, NEW), (NEW, OLD)}
    orders = (library_listing.search(suggester, order=order).entries for order in ("useful", "used"))
    assert [[each.text for each in entries].index("Ok") for entries in orders] == [2, 0]


@pytest.mark.on_both
def test_the_mild_verdicts_bar_nothing_and_an_agent_sees_only_their_own_feedback(workspace, cli, tmp_path):
    history(workspace, ASKED, OLD)
    misplaced, fine, other = (answer(workspace, OLD, agent=name) for name in ("Rosa", "Rosa", "Theo"))
    cli("review", misplaced, other, "--misplaced", "--reason", "She asked about boots")
    cli("review", fine, "--approve", "--no-reuse")
    with workspace.database.read() as connection:
        assert not reviews.retired_texts(connection)
    assert held(workspace) == [OLD]
    assert [row["review"] for row in cli("log", "--json").rows] == ["misplaced", "not_reused", "misplaced"]
    cli("export", out := tmp_path / "out.jsonl", "--format", "unpaired")
    rows = [json.loads(line) for line in out.read_text("utf-8").splitlines()]
    assert {row["id"]: row["label"] for row in rows} == {misplaced: False, other: False}
    workspace.save(Profile("Rosa"))
    assert review.unseen_feedback(workspace) == 1
    assert [(row.id, row.reason) for row in review.feedback(workspace)] == [
        (misplaced, "She asked about boots")
    ]
    assert review.unseen_feedback(workspace) == 0


def test_a_macro_that_says_a_barred_phrase_is_not_listed_for_agents(workspace, shop):
    phrase_changes.apply(workspace, "30 days", "")
    assert tickets.filled_macros(workspace, Conversation((Message("user", ASKED),))) == []


def test_an_export_rewords_the_teams_earlier_message_and_not_the_customers(workspace, load, cli):
    load([asked := "Is it still 30 days?", OLD, "Is postage free?", "Yes, it is."])
    phrase_changes.apply(workspace, "30 days", "14 days")
    last = cli("export", "out.jsonl", "--include-history", "--preview").rows[-1]
    assert [turn["content"] for turn in last["messages"][:2]] == [asked, NEW]


def test_the_command_logs_a_reply_that_says_the_old_phrase_and_warns(workspace, load, cli):
    phrase_changes.apply(workspace, "30 days", "14 days")
    run = cli("reply", *load([ASKED], as_="tickets"), "--text", OLD)
    assert run.code == 0 and "Warning: “30 days” is now “14 days”" in run.err
    assert [row["text"] for row in cli("log", "--json").rows] == [OLD]
