"""The cache only ever saves time: it changes no card, and it forgets what the library loses."""

import numpy as np
import pytest

import engine
from engine.library import corpus, disk_cache

LATE = "My order still hasn't arrived"


@pytest.fixture
def start(starter, tmp_path, ask):
    def suggestions(examples):
        desk = engine.Engine(starter, tmp_path, "cpu")
        desk.update_library(examples)
        return desk.suggest(ask(LATE))

    return suggestions


@pytest.fixture
def parsed(monkeypatch):
    seen, parse = [], corpus._parse
    monkeypatch.setattr(corpus, "_parse", lambda example: seen.append(example) or parse(example))
    return seen


def stored(folder):
    """Each table's number of rows, and all of their bytes."""
    sizes = {path.name: len(disk_cache._read(path)) for path in folder.glob("*.table")}
    return sizes, b"".join(path.read_bytes() for path in folder.rglob("*.*"))


def test_a_warm_start_parses_only_what_is_new_and_suggests_the_same(start, history, parsed):
    cold = start(history[:-1])
    parsed.clear()
    assert start(history[:-1]) == cold and not parsed
    start(history)
    assert parsed == history[-1:]


def test_updates_give_what_a_fresh_start_gives(desk, start, history, ask):
    for examples in (history[:60], history, history[30:], history[30:32]):
        desk.update_library(examples)
        assert desk.suggest(ask(LATE)) == start(examples)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:200], lambda data: data[::-1]])
def test_a_damaged_table_is_only_a_missing_one(start, history, tmp_path, damage):
    before = start(history)
    for path in tmp_path.glob("*.table"):
        path.write_bytes(damage(path.read_bytes()))
    assert start(history) == before


def test_another_releases_tables_are_not_read(start, history, parsed, monkeypatch):
    start(history)
    monkeypatch.setattr(disk_cache, "_code_version", lambda: "other")
    start(history)
    assert len(parsed) == 2 * len(history)


def test_a_folder_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "file").touch()
    table = disk_cache.Table(tmp_path / "file" / "cache", "squares", 1)
    assert table.get([1, 2], [3, 4], lambda some: np.square(some).tolist()) == [9, 16]


def test_forgetting_leaves_no_word_or_vector_of_an_example(start, history, pair, parsed, tmp_path):
    start([*history, pair("My lantern came in three pieces", "We will send another lantern today.")])
    (tmp_path / "from-an-older-release.bin").write_text("lantern")
    before, _ = stored(tmp_path)
    corpus.forget_all_but(history, tmp_path)
    after, contents = stored(tmp_path)
    assert b"lantern" not in contents
    assert all(size < before[name] for name, size in after.items() if not name.startswith("classifier"))
    parsed.clear()
    start(history)
    assert not parsed
