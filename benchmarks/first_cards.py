"""The first start after an import, beside a later one: python -m benchmarks.first_cards DESK

It also times building the library, beside the encoder alone on the same texts.
"""

import os
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import typer

import engine
from benchmarks.desks import STARTER_FOLDER
from benchmarks.ui_driver import LAUNCH
from benchmarks.window import lines_of
from engine.networks.encoder import SentenceEncoder
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Post, Thread
from suggest_app.workflows import importing
from suggest_app.workflows.library_cache import cache_folder
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Profile, Workspace


def main(desk: Path) -> None:
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with TemporaryDirectory() as folder, Workspace(Path(folder)) as workspace:
        workspace.save(Profile("Sam", ""))
        importing.import_paths(workspace, [desk / "history.jsonl"], "history")
        examples = Suggester(workspace).library.examples
        question = examples[-1].context.messages[-1].content
        import_threads(workspace, [Thread("native", "new", [Post("user", question)])], "tickets")
        first = lines_of(LAUNCH, folder)[-1]
        model = engine.Engine(STARTER_FOLDER, cache_folder(workspace))
        model.update_library(())  # the classifiers, which depend on no desk
        whole, encoding = time_library(model, examples)
        later = lines_of(LAUNCH, folder)[-1]
    print(f"First cards after {first:.1f} s, and at a later start {later:.1f} s: {first / later:.1f}x")
    print(f"The library takes {whole:.1f} s, and the encoder in it {encoding:.1f} s: {whole / encoding:.2f}x")


def time_library(model: engine.Engine, examples: list) -> tuple[float, float]:
    """Give the seconds that reading the examples takes, and how many of them the encoder takes."""
    encode, spent = SentenceEncoder._encode, []

    def timed(*arguments):
        started = time.perf_counter()
        vectors = encode(*arguments)
        spent.append(time.perf_counter() - started)
        return vectors

    with patch.object(SentenceEncoder, "_encode", timed):
        started = time.perf_counter()
        model.update_library(examples)
    return time.perf_counter() - started, sum(spent)


if __name__ == "__main__":
    typer.run(main)
