"""Erasure with a real encoder, whose vectors can be turned back into much of their text."""

import pytest
from engine.retrieval import library, vectors
from safetensors.numpy import load_file

from suggest_app.workflows.care import erasure
from suggest_app.workflows.suggesting import Suggester


def cached(workspace):
    return [set(load_file(path)["keys"].tolist()) for path in sorted(workspace.cache.glob("*.safetensors"))]


@pytest.mark.parametrize("is_large", [True, False])
def test_their_vectors_go_and_a_large_library_keeps_the_rest(
    workspace, load, history, tiny_encoder, monkeypatch, is_large
):
    monkeypatch.setenv("SUGGEST_ENCODER", str(tiny_encoder))
    monkeypatch.setattr(vectors, "_WORTH_SAVING", 1)
    monkeypatch.setattr(library, "WORTH_NOTING", 1 if is_large else 1000)
    load(*([each.context.messages[0].content, each.reply] for each in history[:20]))
    Suggester(workspace).refresh()
    others = cached(workspace)
    [hers] = load(["My lantern came in three pieces", "We will send another lantern today."])
    for notes in workspace.cache.glob("library/*/*"):
        notes.unlink()
    (suggester := Suggester(workspace)).refresh()
    assert len(others) == 2 and all(map(set.__lt__, others, cached(workspace)))
    erasure.erase(workspace, erasure.find(workspace, hers))
    assert cached(workspace) == (others if is_large else [set(), set()])
    suggester.refresh()
    assert all(map(set.__le__, cached(workspace), others))
