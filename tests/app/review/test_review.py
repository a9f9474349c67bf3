from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from store import examples, reviews
from store.filters import Filter
from suggest_app.errors import UserError
from suggest_app.workflows import review
from suggest_app.workflows.review import group_near_duplicates
from suggest_app.workflows.word_diff import apply, carry_over, changes
from suggest_app.workspace import Profile
from tests.team import OFFER, OTHER_CARDS, answer

sentences = st.lists(
    st.sampled_from(["we", "can", "not", "refund", "it", "today", ".", "é"]), max_size=12
).map(" ".join)


def groups(workspace, state="waiting", **chosen):
    return [
        [reply.id for reply in group]
        for group in review.load_queue(workspace, state, Filter(**chosen)).groups
    ]


def approved(workspace):
    with workspace.database.read() as connection:
        return {each.id: each.text for each in examples.approved(connection)}


def retired(workspace):
    with workspace.database.read() as connection:
        return reviews.retired_texts(connection)


@pytest.mark.on_both
def test_flags_heavy_edits_and_own_replies_come_first(workspace):
    unchanged = answer(workspace)
    light = answer(
        workspace, "Your refund will reach you in five days.", "Your refund will reach you in ten days."
    )
    own = answer(workspace, "We ship to Norway.", None)
    heavy = answer(workspace, "I am sorry. It was lost, so a new one is coming.")
    flagged = answer(workspace, flag="Out of date")
    assert groups(workspace) == [[flagged], [heavy], [own], [light], [unchanged]]
    assert review.unchanged(workspace, Filter()) == [unchanged]


def test_replies_that_differ_only_in_the_customer_are_one_group(workspace):
    text = "Hi {}, order {} left today.".format
    ids = [
        answer(workspace, text("Maya", "FH-10023"), None, customer="Maya Thornton"),
        answer(workspace, text("Zoë", "FH-99817"), None, customer="Zoë Adler"),
    ]
    assert groups(workspace) == [ids]


@pytest.mark.parametrize(
    ("one", "other"), [("can", "cannot"), ("can", "can’t"), ("all", "none"), ("can for 5", "can for 50")]
)
def test_a_negation_or_another_number_keeps_replies_apart(one, other):
    text = "Thank you for writing to us about this, we {} take it back at any of our shops".format
    assert group_near_duplicates([text(one), text(other), text(one) + " now."]) == [[0, 2], [1]]


def test_in_another_language_only_the_same_words_are_one_group():
    text = "Vielen Dank für Ihre Nachricht, wir können die Jacke {} in unseren Läden zurücknehmen".format
    assert group_near_duplicates([text(""), text("nicht"), text("") + "!"]) == [[0, 2], [1]]


@given(st.lists(sentences, max_size=20))
def test_each_text_is_in_exactly_one_group(texts):
    assert sorted(n for group in group_near_duplicates(texts) for n in group) == list(range(len(texts)))


@given(sentences, sentences)
def test_changes_turn_one_text_into_the_other(before, after):
    assert apply(before, changes(before, after)) == after
    assert carry_over(before, after, before) == after


def test_each_filter_narrows_the_queue(workspace):
    plain = answer(workspace)
    odd = answer(
        workspace, "Glad you love it!", None, question="The 100% kettle is superb", agent="Theo", tone=0.8,
        model_id="m2", days_ago=3,
    )  # fmt: skip
    day = date.today() - timedelta(days=3)
    wanted = [
        {"agent": "theo"},
        {"tone": "cheerful"},
        {"outcome": "own"},
        {"model": "m2"},
        {"text": "KETTLE"},
    ]
    for chosen in [*wanted, {"text": "love"}, {"first_day": day, "last_day": day}]:
        assert groups(workspace, **chosen) == [[odd]], chosen
    assert groups(workspace, tone="apologetic") == groups(workspace, first_day=date.today()) == [[plain]]
    assert groups(workspace, text='" OR nothing') == []


@pytest.mark.on_both
def test_undo_goes_back_through_ones_own_decisions(workspace):
    reply, other = answer(workspace), answer(workspace, "We ship to Norway.", None)
    review.approve(workspace, [reply])
    review.reject(workspace, [reply], "Wrong", overrule=True)
    me = workspace.load(Profile)
    workspace.save(Profile("A colleague"))
    review.approve(workspace, [other])
    workspace.save(me)
    assert retired(workspace) == {OFFER}
    assert review.undo(workspace) == [reply]
    assert (set(approved(workspace)), retired(workspace)) == ({reply, other}, set())
    review.undo(workspace)
    assert groups(workspace) == [[reply]]
    with pytest.raises(UserError, match="no decision"):
        review.undo(workspace)


def test_a_stale_approval_leaves_a_colleagues_rejection_standing(workspace):
    ids = [answer(workspace), answer(workspace)]
    review.reject(workspace, ids[:1], "Wrong")
    assert review.approve(workspace, ids) == ids[1:]
    assert groups(workspace, "rejected") == [ids[:1]]


def corrected_group(workspace, correction):
    text = "Hi {}, your parcel is on its way and should be with you in a few days {}.".format
    for name, end in [("Maya", "at most"), ("Omar", "at most"), ("Lena", "at worst")]:
        answer(workspace, text(name, end), None, customer=f"{name} Okoro")
    [(first, *alike)] = review.load_queue(workspace, "waiting", Filter()).groups
    review.correct(workspace, first, correction(first.text), alike)
    return first, list(approved(workspace).values())


def test_a_correction_reaches_its_group_but_each_keeps_its_customer(workspace):
    first, texts = corrected_group(workspace, lambda text: text.replace("at most", "at the latest"))
    assert [(text.split()[1], text[-14:]) for text in texts] == [
        ("Maya,", "at the latest."),
        ("Omar,", "at the latest."),
    ]
    assert len(groups(workspace)) == 1  # Lena's differs at that very place, so it still waits
    assert review.load_queue(workspace, "approved", Filter()).groups[-1][0].text == first.text


def test_a_correction_that_names_the_customer_stays_with_that_reply(workspace):
    assert len(corrected_group(workspace, lambda text: f"{text} Enjoy it, Maya!")[1]) == 1


@pytest.mark.on_both
def test_the_background_holds_the_cards_and_no_note(workspace):
    answer(workspace, note="A private remark", position=2)
    [(reply,)] = review.load_queue(workspace, "waiting", Filter()).groups
    seen = review.reply_context(workspace, reply)
    assert [message.role for message in seen.messages] == ["user"]
    assert [card.text for card in seen.cards] == [OTHER_CARDS[0], OFFER, OTHER_CARDS[1]]


@pytest.mark.on_both
def test_the_command_decides_and_the_latest_decision_stands(workspace, cli):
    ids = [answer(workspace), answer(workspace)]
    assert cli("review", *ids, ids[0], "--approve").err == "Approved 2 replies.\n"
    assert cli("review", ids[0], "--reject", "--reason", "Wrong").code == 0
    assert [row["review"] for row in cli("log", "--json").rows] == ["rejected", "approved"]


def test_approving_again_keeps_a_correction(workspace, cli):
    answer(workspace)
    [(reply,)] = review.load_queue(workspace, "waiting", Filter()).groups
    review.correct(workspace, reply, "A better reply.")
    cli("review", reply.id, "--approve")
    assert approved(workspace) == {reply.id: "A better reply."}


@pytest.mark.parametrize("more", [["nonsense", "--approve"], [], ["--approve", "--reject"]])
def test_a_bad_command_decides_nothing(workspace, cli, more):
    run = cli("review", answer(workspace), *more)
    assert (run.code, run.err.count("\n"), approved(workspace)) == (1, 1, {})


def test_moving_a_name_does_not_copy_it_to_the_group(workspace):
    for name in ("Maya", "Omar"):
        answer(workspace, f"Hi {name}, your parcel is on its way and should be with you in a few days.", None)
    [(first, other)] = review.load_queue(workspace, "waiting", Filter()).groups
    assert review.correct(workspace, first, f"{first.text} Enjoy it, Maya!", [other]) == [first.id]


def test_long_replies_that_differ_only_at_the_end_are_decided_apart(workspace):
    for end in ("We can refund it.", "Go away."):
        answer(workspace, "This is one step of many. " * 200 + end, None)
    assert len(groups(workspace)) == 2


def test_approving_the_unchanged_picks_heeds_the_filters(workspace):
    answer(workspace)
    theos = answer(workspace, agent="Theo")
    assert review.unchanged(workspace, Filter(agent="Theo")) == [theos]
