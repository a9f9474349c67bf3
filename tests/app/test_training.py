import multiprocessing
from threading import Event

import pytest

from engine.records import Suggestion, Suggestions
from store import StoreError, models
from store.schema import reviews
from suggest_app.errors import UserError
from suggest_app.workflows import training
from suggest_app.workflows.comparison import Comparison
from suggest_app.workflows.evaluation import MEASURES
from suggest_app.workflows.models import all_models, open_engine
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workflows.splits import make_split
from suggest_app.workflows.training import Trained, TrainingOptions


def pairs(count):
    return [[f"Question {number}", f"Answer {number}"] for number in range(count)]


@pytest.mark.parametrize(("count", "held_out"), [(40, 10), (60, 20), (200, 30), (1000, 50), (10_400, 500)])
def test_a_few_recent_conversations_are_held_out(workspace, load, count, held_out):
    ids = load(*pairs(count))
    split = make_split(workspace, "starter")
    assert [example.conversation_id for example in split.test_set] == ids[-held_out:]
    assert [example.conversation_id for example in split.train_set] == ids[:-held_out]
    assert not split.shortfall


def test_a_machine_that_is_too_slow_for_the_history_learns_the_latest_of_it(workspace, load):
    load(*pairs(700))
    split, model = make_split(workspace, "starter"), open_engine(workspace, "starter")
    assert training._within_budget(split, model, seconds=1e9) == split
    short = training._within_budget(split, model, seconds=1e-9)
    assert short.train_set == split.train_set[-500:] and short.new_examples == split.new_examples[-500:]
    assert short.test_set == split.test_set and not short.shortfall


def test_too_little_data_says_how_much_is_needed(cli, load):
    load(*pairs(25))
    run = cli("train")
    assert run.code == 1
    assert "at least 15 more approved replies" in run.err


def test_what_an_ancestor_learned_is_never_examined_but_its_correction_is_new(workspace, load):
    load(*pairs(60))
    first = make_split(workspace, "starter")
    with workspace.database.write() as connection:
        models.add(connection, first.new_examples, id="parent", parent_id="starter", card={})
        models.add(connection, [], id="child", parent_id="parent", card={})
        corrected = first.new_examples[0].example_id
        connection.execute(reviews.insert().values(reply_id=corrected, verdict="corrected", text="Better"))
    split = make_split(workspace, "child")
    assert split.test_set and set(split.test_set) <= set(first.test_set)
    assert {example.example_id for example in split.new_examples} & {each.id for each in first.train_set} == {
        corrected
    }


def test_unchanged_suggestions_are_no_evidence(workspace, load):
    card = Suggestion("Soon.", "generated", 0)
    for ticket_id, text in zip(load(["When?"], ["Where?"], as_="tickets"), ("Soon.", "Here."), strict=True):
        reply_id = send_reply(
            workspace, Reply(ticket_id, text, (Suggestions((card,), 0, True),), card), deliver=False
        ).id
        with workspace.database.write() as connection:
            connection.execute(reviews.insert().values(reply_id=reply_id, verdict="approved"))
    assert [example.reply for example in make_split(workspace, "starter").test_set] == ["Here."]


@pytest.mark.parametrize(
    ("chance", "was_active", "activated"),
    [(0.01, "starter", True), (0.2, "starter", False), (0.01, "other", False)],
)
def test_only_a_win_over_the_active_model_activates(workspace, tmp_path, chance, was_active, activated):
    (out := tmp_path / "model").mkdir()
    old = dict.fromkeys(MEASURES, 0.2)
    comparison = Comparison(10, 10, old, old | {"saved": 0.3}, old, [], {}, chance)
    outcome = training._keep(workspace, out, Trained("starter", {}, comparison, []), was_active)
    assert [(model.id, model.active) for model in all_models(workspace)] == [
        (outcome.model_id, activated),
        ("starter", not activated),
    ]


def test_one_training_runs_at_a_time_and_cancel_leaves_nothing(workspace, load):
    load(*pairs(60))
    cancel, others = Event(), set(multiprocessing.active_children())

    def on_progress(_):
        with pytest.raises(UserError, match="already training"):
            training.train(workspace, TrainingOptions(), print)
        cancel.set()

    assert training.train(workspace, TrainingOptions(), on_progress, cancel) is None
    assert (set(multiprocessing.active_children()), list(workspace.models.iterdir())) == (others, [])
    assert not (workspace.cache / "training").exists()


def test_a_killed_training_says_so(workspace, load):
    load(*pairs(60))
    others = set(multiprocessing.active_children())

    def kill(_):
        for child in set(multiprocessing.active_children()) - others:
            child.kill()

    with pytest.raises(UserError, match="stopped early"):
        training.train(workspace, TrainingOptions(), kill)
    assert [model.id for model in all_models(workspace)] == ["starter"]


def test_evaluate_scores_only_what_the_library_has_not_seen(cli, load):
    usual = [["Where is my tent?", "Your tent is on its way."]]
    load(*usual * 100, *[["Where is my tent?", "Penguins waddle beside frozen harbours"]] * 30)
    [report] = cli("evaluate", "--json").rows
    assert (report["conversations"], report["scores"]["saved"], report["search"]["saved"]) == (30, 0, 0)
    load(*usual * 40)
    assert cli("evaluate", "starter", "--json").rows[0]["scores"]["saved"] == 1


def test_a_training_that_overlaps_an_erasure_is_not_kept(workspace, load, cli, tmp_path):
    (out := tmp_path / "model").mkdir()
    assert cli("erase", *load(*pairs(1)), "--yes").code == 0
    trained = Trained("starter", {}, Comparison(1, 1, {}, {}, {}, [], {}), [])
    with pytest.raises(StoreError, match="erased or restored during the training"):
        training._keep(workspace, out, trained, "starter", removal=None)
    assert [model.id for model in all_models(workspace)] == ["starter"]
