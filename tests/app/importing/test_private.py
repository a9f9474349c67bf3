"""A model cannot forget a reply that a later export shows to have been private."""

import json

import pytest

from store import StoreError, models
from suggest_app.errors import UserError
from suggest_app.workflows import training
from suggest_app.workflows.backup import back_up, restore
from suggest_app.workflows.comparison import Comparison
from suggest_app.workflows.importing import past_imports, undo
from suggest_app.workflows.models import activate, all_models, find
from suggest_app.workflows.training import Trained


def line(id, private=False, role="assistant"):
    said = [{"role": "user", "content": "Late"}, {"role": "assistant", "content": f"Pineapple {id}"}]
    return json.dumps(
        {"id": id, "messages": [one | {"private": private and one["role"] == role} for one in said]}
    )


@pytest.fixture
def trained(desk):
    """Three models in a line, each activated in its turn. The first two learned a ticket each."""
    desk.load("a.jsonl", "\n".join(map(line, "123")))
    lessons = [[models.TrainedExample(each.id, each.ticket_id, "")] for each in desk.approved[:2]]
    with desk.workspace.database.write() as connection:
        for id, parent, learned in zip("abc", ["starter", "a", "b"], [*lessons, []], strict=True):
            models.add(connection, learned, id=id, parent_id=parent, card={})
            models.activate(connection, id)


@pytest.mark.on_both
def test_the_models_that_learned_it_are_withdrawn_for_good(desk, trained):
    counts = desk.load("b.jsonl", line("2", private=True))
    assert "no longer used: b, c" in list(counts.remarks())[-1]
    undo(desk.workspace, counts.import_id)
    assert find(desk.workspace).id == "a"
    with pytest.raises(UserError, match="made private"):
        activate(desk.workspace, "c")


def test_a_model_stays_when_it_never_learned_to_write_the_message(desk, trained):
    assert desk.load("b.jsonl", line("3", True) + "\n" + line("1", True, "user")).changed == {"private": 2}
    assert find(desk.workspace).id == "c"


@pytest.mark.parametrize(("parent", "hidden"), [("starter", "3"), ("b", "2")])
def test_a_training_that_was_under_way_is_not_kept(desk, trained, tmp_path, parent, hidden):
    lessons = [models.TrainedExample(each.id, each.ticket_id, "") for each in desk.approved[2:]]
    desk.load("b.jsonl", line(hidden, private=True))
    (out := tmp_path / "model").mkdir()
    result = Trained(parent, {}, Comparison(1, 1, {}, {}, {}, [], {}), lessons)
    with pytest.raises(StoreError, match="made private during the training"):
        training._keep(desk.workspace, out, result, parent)
    assert len(all_models(desk.workspace)) == 4 and not list(desk.workspace.models.iterdir())


@pytest.mark.on_both
def test_a_restore_makes_nothing_public_again(desk, trained, tmp_path):
    backup = back_up(desk.workspace, tmp_path)
    desk.load("b.jsonl", line("2", private=True))
    restore(desk.workspace.folder, backup)
    assert [reply for _, reply in desk.pairs] == ["Pineapple 1", "Pineapple 3"]
    assert find(desk.workspace).id == "a"


@pytest.mark.on_both
def test_an_undo_withdraws_only_the_models_that_learned_a_reply_which_goes(desk, trained):
    [first] = past_imports(desk.workspace)
    longer = desk.load("b.jsonl", desk.line("1", "Late", "Pineapple 1", "Still late", "Mango"))
    assert (undo(desk.workspace, longer.import_id).removed, find(desk.workspace).id) == (2, "c")
    desk.load("c.jsonl", line("1"))
    assert "no longer used: Model 2, Model 3." in undo(desk.workspace, first.id).summary()
    assert find(desk.workspace).id == "a"


def test_a_training_is_not_kept_when_its_import_was_undone_meanwhile(desk, tmp_path):
    counts = desk.load("a.jsonl", line("1"))
    lessons = [models.TrainedExample(each.id, each.ticket_id, "") for each in desk.approved]
    undo(desk.workspace, counts.import_id)
    (out := tmp_path / "model").mkdir()
    result = Trained("starter", {}, Comparison(1, 1, {}, {}, {}, [], {}), lessons)
    with pytest.raises(StoreError, match="taken out during the training"):
        training._keep(desk.workspace, out, result, None)
    assert len(all_models(desk.workspace)) == 1
