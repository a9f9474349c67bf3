import json
import shutil

import pytest
import torch

import engine
from engine.networks.model_folder import load_model, save_model
from engine.records import EngineError
from engine.training.loop import Plan, fit
from engine.training.writing import sample_tokens


def test_a_seed_gives_the_same_model(history, tmp_path):
    for name in "ab":
        engine.train(history[:40], tmp_path / name, None, device="cpu", seed=3)
    assert (tmp_path / "a/newgca.safetensors").read_bytes() == (
        tmp_path / "b/newgca.safetensors"
    ).read_bytes()


def test_transfer_learning_picks_up_the_teams_words(starter, pair, ask, tmp_path):
    examples = [
        pair(f"Is order {n} insured?", "Every parcel travels with Zephyrex cover.", f"Customer {n}")
        for n in range(60)
    ]
    steps = []
    card = engine.train(examples, tmp_path / "model", starter, device="cpu", on_progress=steps.append)
    desk = engine.Engine(tmp_path / "model", device="cpu")
    desk.update_library(examples)
    assert desk.complete(ask("Is it insured?"), "Every parcel travels with ") == "Zephyrex cover."
    assert (card["parent"], card["examples"]) == ("starter", 60)
    assert [step.fraction for step in steps] == sorted(step.fraction for step in steps)
    assert steps[-1].loss > 0


@pytest.mark.parametrize(
    "device",
    [
        "cpu",
        pytest.param(
            "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
        ),
    ],
)
@pytest.mark.usefixtures("precision")
def test_the_encoder_is_tuned_saved_and_cached(history, tiny_encoder, monkeypatch, ask, tmp_path, device):
    monkeypatch.setenv("SUGGEST_ENCODER", str(tiny_encoder))
    monkeypatch.setattr("engine.training.train.MIN_TO_TUNE_ENCODER", 50)
    model, cache, ticket = tmp_path / "model", tmp_path / "cache", ask("Where is my order?")
    assert engine.train(history[:100], model, None, device, cache=cache)["encoder_tuned"]
    written = {path: path.read_bytes() for path in cache.glob("questions-*-*")}
    cached, uncached = engine.Engine(model, cache, device), engine.Engine(model, None, device)
    for desk in (cached, uncached):
        desk.update_library(history[:100])
    assert {path: path.read_bytes() for path in cache.glob("questions-*-*")} == written
    assert cached.has_encoder
    assert cached.search(ticket) == uncached.search(ticket)
    assert cached.suggest(ticket).items
    assert cached.complete(ticket, "Could you send me your order nu").startswith("mber")

    monkeypatch.setenv("SUGGEST_ENCODER", "off")
    without = engine.Engine(model, cache, device)
    without.update_library(history[:100])
    assert not without.has_encoder and without.suggest(ticket).confident


@pytest.mark.parametrize("count", [1, 20, 100, 500])
def test_sampled_tokens_hold_the_true_ones_and_stand_for_the_rest(count):
    torch.manual_seed(0)
    weights, truth = torch.rand(100) + 0.1, torch.randint(100, (2, 8))
    values, sums = weights * torch.rand(100), []
    for _ in range(400):
        tokens, chances = sample_tokens(truth, weights, count)
        places = torch.searchsorted(tokens, truth)
        assert tokens[places].equal(truth) and (chances[places] == 1).all()
        sums.append((values[tokens] / chances).sum())
    assert torch.stack(sums).mean().item() == pytest.approx(values.sum().item(), rel=0.05)


def test_training_stops_early_and_keeps_the_best_epoch():
    line, losses, weights = torch.nn.Linear(1, 1), iter([3, 1, 2, 2, 2, 0]), []

    def validation_loss():
        weights.append(line.weight.item())
        return next(losses)

    fit(line, [torch.ones(1)], lambda x: line(x).sum(), Plan(9, 0.1, 600), lambda *_: None, validation_loss)
    assert len(weights) == 5
    assert line.weight.item() == weights[1] != weights[-1]


def test_too_little_data_says_how_much_is_needed(history, tmp_path):
    with pytest.raises(EngineError, match="needs 30 approved replies and there are 5"):
        engine.train(history[:5], tmp_path / "model", None)
    assert not (tmp_path / "model").exists()


def test_damaged_and_newer_models_are_refused(starter, tmp_path):
    model = shutil.copytree(starter, tmp_path / "model")
    (model / "newgca.safetensors").write_bytes(b"cut short")
    with pytest.raises(EngineError, match="is damaged"):
        engine.Engine(model)
    (model / "card.json").write_text(json.dumps({"format": 3}))
    with pytest.raises(EngineError, match="newer release"):
        engine.Engine(model)


def test_the_starter_weights_stay_small(starter):
    assert sum(path.stat().st_size for path in starter.iterdir()) < 12_000_000


def test_a_model_that_cannot_be_written_is_a_clear_error_and_leaves_nothing(starter, tmp_path):
    model = load_model(starter, torch.device("cpu"))
    (tmp_path / "taken").write_text("a file")
    for folder in (tmp_path / "taken", tmp_path / "taken" / "model"):
        with pytest.raises(EngineError, match="Cannot write the model"):
            save_model(model, folder)
    assert [each.name for each in tmp_path.iterdir()] == ["taken"]
