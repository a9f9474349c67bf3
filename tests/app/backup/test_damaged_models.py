import json
import shutil

import torch

from engine.networks.model_folder import load_model, save_model
from store import models
from suggest_app.workflows.models import folder_of


def truncate(folder):
    path = folder / "newgca.safetensors"
    path.write_bytes(path.read_bytes()[:-100])


def flip(folder):
    content = bytearray((path := folder / "newgca.safetensors").read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def renumber(folder):
    card = json.loads((path := folder / "card.json").read_bytes())
    path.write_text(json.dumps(card | {"format": 99}), "utf-8")


def test_a_bad_model_is_refused_untouched_and_its_parent_stands_in(workspace, cli):
    good, bad = workspace.models / "good", workspace.models / "bad"
    save_model(load_model(folder_of(workspace, "starter"), torch.device("cpu")), good)
    with workspace.database.write() as connection:
        models.add(connection, [], id="good", parent_id="starter", card={})
        models.add(connection, [], id="bad", parent_id="good", card={})
        models.activate(connection, "bad")
    for spoil in (truncate, lambda folder: (folder / "vocabulary.json").unlink(), renumber, flip):
        shutil.copytree(good, bad, dirs_exist_ok=True)
        spoil(bad)
        before = {path: path.read_bytes() for path in bad.iterdir()}
        for run in (cli("models", "--activate", "bad"), cli("check")):
            assert (
                run.code == 1 and ("newer release" if spoil is renumber else "damaged") in run.out + run.err
            )
        assert {path: path.read_bytes() for path in bad.iterdir()} == before
    run = cli("suggest", "Where is my tent?")
    assert run.code == 0 and "Model 2 cannot be used" in run.err and "Using Model 1." in run.err
