import random
from dataclasses import replace
from unittest.mock import patch

import pytest
import torch
from engine.retrieval import notes as note_files
from engine.retrieval.library import Entry, Library
from engine.retrieval.vectors import Vectors
from engine.retrieval.word_search import WordSearch

import engine

QUILT = "Can I wash the down quilt?", "Tumble the quilt gently with three walnuts."


@pytest.fixture(autouse=True)
def small_libraries_too(monkeypatch):
    monkeypatch.setattr("engine.retrieval.library.WORTH_NOTING", 1)


@pytest.fixture
def examples(history, pair):
    return [*history[:100], pair(*QUILT)]


@pytest.fixture
def start(tmp_path):
    """A new library, and how many examples it had to slot."""

    def start_(examples, notes=tmp_path):
        library = Library(Vectors(WordSearch(), None))
        with patch.object(Entry, "of", wraps=Entry.of) as slotting:
            library.update(examples, (), (), notes=notes)
        return library, slotting.call_count

    return start_


def counted(library):
    return library.team_words, library.customer_words, vars(library.phrases), vars(library.particulars)


def test_a_warm_start_reads_nothing_and_suggests_the_same(starter, examples, history, start, tmp_path):
    def cards(notes):
        desk = engine.Engine(starter, device="cpu")
        desk.update_library(examples, notes=notes)
        return [desk.suggest(example.context) for example in history[100:104]]

    assert cards(None) == cards(tmp_path) == cards(tmp_path)
    assert start(examples)[1] == 0


def test_only_what_is_new_is_read(examples, start):
    start(examples[:-1])
    library, slotted = start(examples)
    assert slotted == 1 and library.entries[-1].text == QUILT[1]
    vector = WordSearch().question_vectors([library.entries[-1].question])[0]
    assert library.similarities(vector)[0].argmax() == len(library) - 1


@pytest.mark.parametrize("now", [[], ["Take it to a cleaner."]])
def test_nothing_of_a_dropped_or_changed_example_comes_back(examples, start, now):
    assert start(examples)[0].phrases.has_phrasing(QUILT[1])
    library, slotted = start([*examples[:-1], *(replace(examples[-1], reply=text) for text in now)])
    assert slotted == len(now) and QUILT[1] not in [entry.text for entry in library.entries]
    assert "walnuts" not in library.team_words and not library.phrases.has_phrasing(QUILT[1])
    assert len(library.similarities(torch.zeros(WordSearch.width))[0]) == len(library) == 100 + len(now)


def test_dropping_examples_takes_back_all_that_was_counted_for_them(examples, start):
    library, _ = start(examples[:-5], None)
    before = repr([sorted(library.team_words), library.customer_words, *counted(library)[2:]])
    library.update(examples, (), ())
    assert "walnuts" in library.team_words
    library.update(examples[:-5], (), ())
    assert repr([sorted(library.team_words), library.customer_words, *counted(library)[2:]]) == before


@pytest.mark.parametrize("name", ["texts.zip", "vectors.zip"])
@pytest.mark.parametrize("damage", ["cut short", "overwritten", "deleted"])
def test_a_damaged_note_is_only_a_missing_one(examples, start, tmp_path, name, damage):
    cold, _ = start(examples)
    path, vector = tmp_path / name, torch.ones(WordSearch.width)
    content = path.read_bytes()
    at = random.Random(name).randrange(len(content) // 4, len(content) // 2)
    path.write_bytes(content[:at] + (b"1234" + content[at + 4 :]) * (damage == "overwritten"))
    if damage == "deleted":
        path.unlink()
    again, slotted = start(examples)
    assert (
        slotted == len(examples) * (name == "texts.zip")
        and again.entries == cold.entries
        and counted(again) == counted(cold)
    )
    assert (again.similarities(vector)[1] == cold.similarities(vector)[1]).all()
    assert start(examples)[1] == 0


def test_notes_made_under_other_rules_are_void(examples, start, monkeypatch):
    start(examples)
    monkeypatch.setattr(note_files, "_rules", lambda: "another release")
    assert start(examples)[1] == len(examples)


def test_a_folder_that_cannot_be_written_costs_only_time(examples, start, tmp_path):
    (tmp_path / "file").touch()
    assert len(start(examples, tmp_path / "file" / "notes")[0]) == len(examples)


@pytest.mark.parametrize("secret", ["555-201-7788", "https://example.com/vip", "Zorblat"])
@pytest.mark.parametrize("restarts", [False, True])
def test_what_only_withdrawn_examples_made_the_teams_own_becomes_a_slot(
    examples, pair, start, secret, restarts
):
    told = [
        pair("Who can help?", f"Please try {secret} today.", name) for name in ("Al", "Bo", "Cy", "Di", "Ed")
    ]
    library, _ = start([*examples, *told])
    assert secret in library.entries[-1].text
    if restarts:
        library, slotted = start([*examples, told[0]])
        assert slotted == 1
    else:
        library.update([*examples, told[0]], (), ())
    afresh, _ = start([*examples, told[0]], None)
    assert secret not in library.entries[-1].text and library.entries == afresh.entries
    assert counted(library) == counted(afresh)


def test_rewording_every_example_with_a_detail_leaves_it_the_teams_own(examples, pair, start):
    told = [
        pair("Who can help?", "Please try 555-201-7788.", name) for name in ("Al", "Bo", "Cy", "Di", "Ed")
    ]
    library, _ = start([*examples, *told])
    library.update([*examples, *(replace(each, reply="Call 555-201-7788.") for each in told)], (), ())
    assert library.entries[-1].text == "Call 555-201-7788."


def test_a_retired_reply_stays_retired_when_it_gains_a_slot(examples, pair, start):
    told = [
        pair("Who can help?", "Please try Zorblat today.", name) for name in ("Al", "Bo", "Cy", "Di", "Ed")
    ]
    library, _ = start([*examples, *told])
    for kept in (told, told[:1]):
        library.update([*examples, *kept], (), [told[0].reply])
        assert len(library) == len(examples)
