"""A new model takes over only when it is better beyond chance, and worse nowhere."""

import json
import random
from dataclasses import asdict, replace
from statistics import fmean

import pytest

from engine.evaluation import Evaluation
from store import models as stored
from suggest_app.workflows import comparison, library_editing, models
from suggest_app.workflows.comparison import Comparison, Exam, PinnedQuestion, ScoredAnswer
from suggest_app.workflows.evaluation import load_library
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.splits import make_split

RETURNS = "Can I return the jacket for a refund?", "Returns are free, and the refund takes a week."
PARCELS = "Where is the parcel with my delivery?", "The courier brings your parcel tomorrow."
PINNED = [PinnedQuestion(*RETURNS)]


@pytest.fixture
def split(workspace, load):
    load(*[PARCELS, PARCELS, RETURNS] * 34)
    return make_split(workspace, "starter")


def exam(split, parcels, returns, filler=0.0, pinned=0.5, noise=0.0, seed=0):
    chance, cards = random.Random(seed), {"texts": ["A card"], "saved": 0.0}
    scores = {PARCELS[1]: (parcels, 0.0), RETURNS[1]: (returns, filler)}
    found = [scores[each.reply] for each in split.test_set]
    answers = [ScoredAnswer(cards, quality + chance.gauss(0, noise), filled) for quality, filled in found]
    return Exam(Evaluation({}, {}, []), answers, [ScoredAnswer(cards, pinned, 0.0)])


def compared(split, **new):
    found = comparison.compare(split, PINNED, exam(split, 0.5, 0.5), exam(split, **new), {})
    return Comparison(**json.loads(json.dumps(asdict(found))))


def test_a_better_average_does_not_excuse_a_worse_topic_or_pinned_question(workspace, split):
    assert compared(split, parcels=0.7, returns=0.5).won
    for harm in ({"returns": 0.4}, {"returns": 0.5, "filler": 0.6}):
        found = compared(split, parcels=0.9, **harm)
        [objection] = found.objections
        first = comparison.side_by_side(workspace, found)[0]
        assert "refund" in objection and (first.question, first.reply) == RETURNS and "Worse" in first.remark
    found = compared(split, parcels=0.9, returns=0.9, pinned=0.3)
    assert found.objections == ["is worse on 1 of 1 pinned questions"]
    assert comparison.side_by_side(workspace, found)[0].remark == "Worse on a pinned question"


def test_an_equal_model_seldom_wins_by_luck(split):
    assert not compared(split, parcels=0.5, returns=0.5).won
    assert sum(compared(split, parcels=0.5, returns=0.5, noise=0.2, seed=n).won for n in range(20)) <= 2


def test_a_real_model_is_examined_on_what_the_command_pinned(workspace, split, cli):
    assert cli("pins", "Only a question").code == cli("pins", "--remove", "Unknown").code == 1
    (
        cli("pins", *RETURNS),
        cli("pins", "Do you sell owls?", "Barn owls nest upstairs."),
        cli("pins", "Gone", "Yes"),
    )
    assert len(cli("pins", "--remove", "Gone", "--json").rows) == 2
    model = models.open_engine(workspace, "starter")
    load_library(model, split, lambda _: None)
    known, unknown = comparison.examine(model, split, comparison.pinned_questions(workspace), None).pinned
    assert known.cards["saved"] == 1 and known.quality > 0.75 and known.filler < 1
    assert unknown.quality < 0.3 and unknown.filler == bool(unknown.cards["texts"])


def test_quality_is_the_mean_of_the_four_measures(workspace, split):
    model = models.open_engine(workspace, "starter")
    load_library(model, split, lambda _: None)
    found = comparison.examine(model, split, [], None)
    quality, measures = fmean(each.quality for each in found.held_out), found.evaluation.scores
    assert len(measures) == 4 and quality == pytest.approx(fmean(measures.values()), abs=0.01)


def test_models_are_numbered_and_found_by_name(workspace):
    with workspace.database.write() as connection:
        for model_id, parent_id in (("aa", "starter"), ("bb", "aa")):
            stored.add(connection, [], id=model_id, parent_id=parent_id, card={})
    assert [models.find(workspace, name).id for name in ("2", "model 1", "aa")] == ["bb", "aa", "aa"]
    assert models.find(workspace, "bb").description.startswith("Trained from Model 1")


def test_a_pinned_question_is_answered_without_macros(workspace, split):
    owls = PinnedQuestion("Do you sell owls?", "We sell barn owls upstairs.")
    library_editing.save(workspace, Listing(), owls.reply, owls.question)
    model, split = models.open_engine(workspace, "starter"), make_split(workspace, "starter")
    load_library(model, split, lambda _: None)
    [answer] = comparison.examine(model, replace(split, test_set=split.test_set[:2]), [owls], None).pinned
    assert split.library.macros and owls.reply not in answer.cards["texts"]


def test_a_question_beyond_the_limit_is_refused_but_one_can_be_reworded(cli, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_PINNED", 1)
    assert [cli("pins", *each).code for each in (RETURNS, PARCELS, (RETURNS[0], "Yes."))] == [0, 1, 0]
    assert cli("pins", "--json").rows == [{"question": RETURNS[0], "reply": "Yes."}]
