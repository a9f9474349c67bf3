"""What a supervisor approves for reuse is a card at once, and nothing else is."""

import pytest

from engine.records import Conversation, Message, Progress
from store import examples, reviews, tickets
from suggest_app.errors import UserError
from suggest_app.workflows import library_editing, library_listing, models, review
from suggest_app.workflows.suggesting import Suggester
from tests.team import answer, history, ticket

ASKED = "Do you sell nesting boxes for barn owls?"
SENT = "Hi Ysolde, we sell cedar nesting boxes for barn owls."
SLOTTED = SENT.replace("Ysolde", "{customer_name}")
PLAIN = "We sell cedar nesting boxes for barn owls."
BETTER = "We sell pine nesting boxes for barn owls. Call 555-201-7788 to order one."


@pytest.fixture
def suggester(workspace):
    return Suggester(workspace)


def cards(suggester):
    return [card.text for card in suggester.suggest(Conversation((Message("user", ASKED),))).items]


def stored(workspace):
    with workspace.database.read() as connection:
        return [(each.text, each.reusable_text) for each in examples.approved(connection)]


def logged(workspace):
    return answer(workspace, SENT, None, question=ASKED, customer="Ysolde Marr")


@pytest.mark.on_both
def test_exactly_the_wording_that_was_read_becomes_a_card_until_it_is_undone(workspace, suggester):
    reply_id = logged(workspace)
    review.approve(workspace, [reply_id])
    assert "cedar" not in str(cards(suggester))
    assert review.reusable_wording(suggester, reply_id) == SLOTTED
    review.approve_for_reuse(workspace, {reply_id: BETTER}, overrule=True)
    review.approve(workspace, [reply_id], overrule=True)
    assert stored(workspace) == [(SENT, BETTER)] and cards(suggester)[0] == BETTER
    review.undo(workspace)
    assert stored(workspace) == [(SENT, "")] and BETTER not in cards(suggester)


def test_reuse_keeps_a_correction_and_a_later_correction_withdraws_it(workspace):
    reply_id = logged(workspace)
    with workspace.database.read() as connection:
        reply = reviews.logged(connection, reply_id)
    review.correct(workspace, reply, "Yes, we do.")
    review.approve_for_reuse(workspace, {reply_id: BETTER}, overrule=True)
    assert stored(workspace) == [("Yes, we do.", BETTER)]
    review.correct(workspace, reply, "No, we do not.", overrule=True)
    assert stored(workspace) == [("No, we do not.", "")]


def test_the_others_of_a_group_are_only_approved_and_an_empty_wording_changes_nothing(workspace):
    read, unread = logged(workspace), logged(workspace)
    with pytest.raises(UserError, match="no text to reuse"):
        review.approve_for_reuse(workspace, {read: " "}, [unread])
    review.approve_for_reuse(workspace, {read: SLOTTED}, [unread])
    assert stored(workspace) == [(SENT, SLOTTED), (SENT, "")]
    assert set(review.undo(workspace)) == {read, unread}


def test_the_command_prints_what_others_may_get_and_warns_of_a_rejected_wording(workspace, cli):
    reply_id = logged(workspace)
    assert cli("review", reply_id, "--reject", "--reuse").code == 1
    assert cli("review", reply_id, "nonsense", "--approve", "--reuse").code == 1 and not stored(workspace)
    ran = cli("review", reply_id, "--approve", "--reuse")
    assert (ran.out.strip(), stored(workspace)) == (SLOTTED, [(SENT, SLOTTED)])
    assert library_listing.RETIRED not in ran.err
    review.reject(workspace, [logged(workspace)])
    assert library_listing.RETIRED in cli("review", reply_id, "--approve", "--reuse").err


@pytest.mark.on_both
def test_a_one_off_reply_is_found_only_by_search_and_can_be_approved_or_retired(workspace, suggester):
    history(workspace, ASKED, SENT, customer_name="Ysolde Marr")
    assert library_listing.search(suggester).entries == []
    [entry] = library_listing.search(suggester, query="CEDAR owls").entries
    assert (entry.text, entry.kind, entry.questions) == (SLOTTED, "one-off", (ASKED,))
    change = library_editing.save(workspace, entry, BETTER)
    assert stored(workspace) == [(SENT, BETTER)] and cards(suggester)[0] == BETTER
    library_editing.undo(workspace, change)
    library_editing.retire(workspace, entry)
    history(workspace, ASKED, SENT.replace("Ysolde", "Oriel"), customer_name="Oriel Vane")
    assert library_listing.search(Suggester(workspace), query="cedar").entries == []


def test_a_flagged_courtesy_is_listed_until_it_is_retired(workspace, suggester):
    courtesy, ticket_id = cards(suggester)[0], ticket(workspace, ("user", ASKED))
    with workspace.database.write() as connection:
        tickets.add_flag(connection, ticket_id, text=courtesy, source="courtesy")
    [entry] = library_listing.search(suggester, "flagged").entries
    assert entry.kind == "courtesy"
    library_editing.retire(workspace, entry)
    assert library_listing.search(suggester, "flagged").entries == []
    assert [each.text for each in library_listing.search(suggester, "retired").entries] == [courtesy]


def test_a_retired_courtesy_is_not_offered(workspace, suggester):
    courtesy = cards(suggester)[0]
    library_editing.retire(workspace, library_listing.Listing(courtesy, "courtesy"))
    assert courtesy not in cards(suggester)


def test_a_team_that_writes_in_german_gets_the_multilingual_encoder_and_is_told_why(workspace, monkeypatch):
    def fetch(on_progress, multilingual=False):
        on_progress(Progress("Downloading", 0))
        return True

    monkeypatch.setattr("engine.fetch_encoder", fetch)
    steps = []
    for reply in SENT, "Ihr Paket ist unterwegs und kommt morgen bei Ihnen an.":
        history(workspace, ASKED, reply)
        models.fetch_encoder(workspace, steps.append)
    assert [step.stage for step in steps] == ["Downloading", models.FETCHING_MULTILINGUAL]


@pytest.mark.parametrize("source", ["macro", "approval"])
def test_a_rejection_bars_its_text_from_any_source_until_it_is_approved(workspace, suggester, source):
    if source == "macro":
        library_editing.save(workspace, library_listing.Listing(), PLAIN, ASKED)
    else:
        review.approve_for_reuse(workspace, {logged(workspace): PLAIN})
    assert PLAIN in cards(suggester)
    review.reject(workspace, [reply_id := answer(workspace, PLAIN, None)])
    assert "cedar" not in str(cards(suggester))
    review.approve(workspace, [reply_id], overrule=True)
    assert PLAIN in cards(suggester)


@pytest.mark.parametrize("verdict", [review.accept_once, review.mark_misplaced])
def test_a_reply_with_a_mild_verdict_is_not_the_third_that_makes_a_card(workspace, suggester, verdict):
    for _ in range(2):
        history(workspace, ASKED, PLAIN)
    verdict(workspace, [reply_id := answer(workspace, PLAIN, None, question=ASKED)])
    assert PLAIN not in cards(suggester)
    review.approve(workspace, [reply_id], overrule=True)
    assert PLAIN in cards(suggester)
