from datetime import timedelta

import numpy as np
import pytest

from store import examples, library, reviews
from store.filters import Filter
from suggest_app.errors import UserError
from suggest_app.workflows import library_editing, library_listing, recurring_edits, review, usage
from suggest_app.workflows.coverage_gaps import neighbourhoods
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.recurring_edits import Edit, find_patterns
from suggest_app.workflows.splits import make_split
from suggest_app.workflows.suggesting import Suggester
from tests.team import OFFER, OTHER_CARDS, answer, history

SLOW = "Hi {}, your refund takes ten days to arrive.".format
QUICK = "Hi {}, your refund takes five days to arrive.".format
NAMES = ["Quillon", "Ysolde", "Thaddeus"]


def texts(workspace, view="all", query=""):
    return [entry.text for entry in library_listing.search(Suggester(workspace), view, query).entries]


def recurring(workspace):
    found = recurring_edits.patterns(MaskedLibrary(workspace), Filter())
    return recurring_edits.still_offered(Suggester(workspace), found)


def state(workspace):
    with workspace.database.read() as connection:
        approved = [each.text for each in examples.approved(connection)]
        return (
            approved,
            [macro.text for macro in library.macros_in_use(connection)],
            reviews.retired_texts(connection),
        )


@pytest.fixture
def refunds(workspace):
    for name in NAMES:
        history(workspace, "When is my refund due?", SLOW(name), customer_name=f"{name} Marr")
    [entry] = library_listing.search(Suggester(workspace)).entries
    return entry


def test_one_entry_stands_for_every_use_of_a_wording(workspace, refunds):
    assert (refunds.text, len(refunds.example_ids)) == (SLOW("{customer_name}"), 3)
    assert (texts(workspace, query="REFUND ten"), texts(workspace, query="refund kettle")) == (
        [refunds.text],
        [],
    )


def test_rewording_changes_every_example_and_can_be_undone(workspace, refunds):
    before = state(workspace)
    change = library_editing.save(workspace, refunds, QUICK("{customer_name}"))
    assert state(workspace) == ([QUICK("{customer_name}")] * 3, [], {refunds.text})
    assert texts(workspace) == [QUICK("{customer_name}")]
    library_editing.undo(workspace, change)
    assert state(workspace) == before


@pytest.mark.parametrize(("old", "new"), [(".", "!"), ("Hi {customer_name},", "Hello,")])
def test_a_change_of_punctuation_or_greeting_keeps_the_entry(workspace, refunds, old, new):
    library_editing.save(workspace, refunds, refunds.text.replace(old, new))
    assert texts(workspace) == [refunds.text.replace(old, new)]


@pytest.mark.on_both
def test_a_retired_reply_stays_gone_when_imported_again_until_restored(workspace, refunds):
    library_editing.retire(workspace, refunds)
    assert state(workspace) == ([], [], {refunds.text})
    history(workspace, "And my refund?", SLOW("Ottoline"), customer_name="Ottoline Marr")
    assert texts(workspace) == []
    [gone] = library_listing.search(Suggester(workspace), "retired").entries
    library_editing.undo(workspace, gone.retired_in)
    assert (texts(workspace), texts(workspace, "retired")) == ([refunds.text], [])


@pytest.mark.on_both
def test_macros_are_added_reworded_retired_and_restored(workspace):
    library_editing.save(workspace, Listing(), "We open at nine.", "Hours")
    [first] = library_listing.search(Suggester(workspace), "macros", "hours").entries
    reworded = library_editing.save(workspace, first, "We open at ten.", "Hours")
    assert texts(workspace) == ["We open at ten."]
    with pytest.raises(UserError, match="changed or retired meanwhile"):
        library_editing.save(workspace, first, "We never open.")
    library_editing.undo(workspace, reworded)
    assert state(workspace) == ([], ["We open at nine."], set())
    library_editing.retire(workspace, first)
    assert state(workspace) == ([], [], {"We open at nine."})


@pytest.mark.on_both
def test_a_flagged_suggestion_is_listed_until_it_is_retired(workspace):
    answer(workspace, flag="Out of date")
    [entry] = library_listing.search(Suggester(workspace), "flagged").entries
    assert (entry.text, entry.remark) == (OTHER_CARDS[0], "Flagged: Out of date")
    library_editing.retire(workspace, entry)
    assert texts(workspace, "flagged") == []


@pytest.mark.on_both
def test_usage_adds_up_every_way_it_is_cut(workspace):
    answer(workspace, seconds=10, days_ago=4)
    answer(workspace, "One two three five.", "One two three four.", seconds=20, position=3, tone=0.9)
    answer(workspace, "By hand.", None, agent="Theo", seconds=3600, model_id="m2")
    report = usage.report(workspace, Filter())
    assert report.overall == usage.UsageStats(1, 1, 1, pytest.approx(1.75 / 3), 20, 3)
    assert (report.step, [day.total for day in report.over_time.values()]) == (
        timedelta(days=1),
        [1, 0, 0, 0, 2],
    )
    assert {cut: {name: used.total for name, used in parts.items()} for cut, parts in report.by.items()} == {
        "agent": {"Rosa": 2, "Theo": 1},
        "tone": {"Apologetic": 2, "Cheerful": 1},
        "card": {"Card 1": 1, "Card 3": 1, "No card": 1},
        "model": {"Starter": 2, "m2": 1},
    }
    assert usage.report(workspace, Filter(agent="Nobody")).overall.total == 0


def test_a_recurring_edit_is_found_across_customers_and_applied(workspace, refunds):
    for name, agent, more in zip(NAMES, ["Rosa", "Theo", "Rosa"], ["", " Have a good day.", ""], strict=True):
        answer(workspace, QUICK(name) + more, SLOW(name), customer=f"{name} Marr", agent=agent)
    [found] = recurring(workspace)
    assert (found.proposal, found.times, found.agents) == (QUICK("{customer_name}"), 3, ("Rosa", "Theo"))
    library_editing.save(workspace, found.entry, found.proposal)
    assert (texts(workspace), recurring(workspace)) == ([found.proposal], [])


def test_rejected_edits_are_no_habit(workspace):
    ids = [answer(workspace, f"{OFFER} Cheer up.") for _ in range(3)]
    assert len(recurring(workspace)) == 1
    review.reject(workspace, ids[:1])
    assert recurring(workspace) == []


def test_rival_rewordings_are_not_mixed():
    finals = ["We ship on Friday by post."] * 4 + ["We ship on Monday by van."] * 3
    [habit] = find_patterns(Edit("We ship on Monday by post.", final, "Rosa") for final in finals)
    assert (habit.proposal, len(habit.edits)) == (finals[0], 4)


def test_clusters_need_three_members_and_come_largest_first():
    assert neighbourhoods(np.eye(3)[[0, 1, 1, 0, 2, 1, 0, 2, 1]]) == [[1, 2, 5, 8], [0, 3, 6]]


def test_a_macro_whose_wording_was_rejected_says_so(workspace):
    review.reject(workspace, [answer(workspace)])
    library_editing.save(workspace, Listing(), OFFER.upper())
    [macro] = library_listing.search(Suggester(workspace)).entries
    assert macro.remark == "Rejected, retired or barred, so not suggested"


@pytest.mark.on_both
def test_a_recurring_edit_to_a_macro_keeps_its_link_and_slots(workspace):
    text = "Hi {customer_name}, returns take ten days: see shop.example/returns for more."
    library_editing.save(workspace, Listing(), text, "Returns")
    [macro] = library_listing.search(Suggester(workspace)).entries
    shown = text.replace(" {customer_name}", "")
    for _ in range(3):
        answer(workspace, shown.replace("ten", "five"), shown, origin=macro.macro_id)
    [found] = recurring(workspace)
    assert (found.entry, found.proposal) == (macro, text.replace("ten", "five"))


def test_rewording_and_retiring_reach_exports_and_training(workspace, refunds, cli):
    def learned():
        exported = cli("export", "out.jsonl", "--include-history", "--preview").rows
        split = make_split(workspace, "starter")
        trained = {each.reply for each in split.train_set + split.test_set}
        return {row["messages"][-1]["content"] for row in exported}, trained

    library_editing.save(workspace, refunds, reworded := QUICK("{customer_name}"))
    assert learned() == ({reworded}, {reworded})
    library_editing.retire(workspace, *library_listing.search(Suggester(workspace)).entries)
    assert learned() == (set(), set())
