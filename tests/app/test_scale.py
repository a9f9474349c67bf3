"""Ten times the desk is at most twice the work, counted in SQLite's own steps. The limits shrink to match."""

import random
from contextlib import ExitStack

import pytest
from sqlalchemy import Pool, event

from benchmarks import large_workspace
from store import examples, reviews
from store.filters import Filter
from store.schema import removals
from suggest_app.ui.theme import ASSETS
from suggest_app.workflows import library_cache, library_editing, library_listing, review, usage
from suggest_app.workflows import queue as desk_queue
from suggest_app.workflows.export import ExportOptions, ExportSelection
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace

POOL = large_workspace.read_pool([ASSETS / "demo" / "history.jsonl"])
HELD, WAITING = 60, 10


@pytest.fixture(scope="module")
def desks(tmp_path_factory):
    with ExitStack() as stack:
        made = [stack.enter_context(Workspace(tmp_path_factory.mktemp("desk"))) for _ in range(2)]
        for workspace, messages in zip(made, (1000, 10_000), strict=True):
            large_workspace.fill(workspace, POOL[:40], messages)
            review.approve(workspace, waiting(workspace)[WAITING:])
        yield made


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr("engine.config.MAX_EXAMPLES", HELD)
    monkeypatch.setattr("store.examples._TICKETS_AT_ONCE", 20)
    monkeypatch.setattr("store.search.FEW", 10)
    monkeypatch.setattr("store.search._VERY_COMMON", 50)


def waiting(workspace):
    return [reply.id for group in review.load_queue(workspace, "waiting", Filter()).groups for reply in group]


def steps(job, workspace):
    taken = []

    def count(connection, *_):
        connection.set_progress_handler(lambda: taken.append(1), 10)

    def stop(connection, *_):
        connection.set_progress_handler(None, 0)

    event.listen(Pool, "checkout", count), event.listen(Pool, "checkin", stop)
    try:
        job(workspace)
    finally:
        event.remove(Pool, "checkout", count), event.remove(Pool, "checkin", stop)
    return len(taken)


def refreshed(workspace, library):
    with workspace.database.read() as connection:
        library.refresh(connection)
    return library


def searching(words):
    return lambda workspace: desk_queue.listing(workspace, "open", words, 5)


def approve_and_undo(workspace):
    library = refreshed(workspace, StoredLibrary())
    [reply_id] = review.approve(workspace, [max(waiting(workspace))])
    assert reply_id in [example.id for example in refreshed(workspace, library).examples]
    review.undo(workspace)
    assert reply_id not in [example.id for example in refreshed(workspace, library).examples]


JOBS = {
    "opening": lambda workspace: (
        desk_queue.listing(workspace, "open", "", 2),
        refreshed(workspace, StoredLibrary()),
    ),
    **{
        words: searching(words)
        for words in (large_workspace.RARE_WORD, "order", "zzyzx", "FH-100123", "c77@example")
    },
    "review": lambda workspace: (review.filter_choices(workspace), waiting(workspace)),
    "review's filter": lambda workspace: review.load_queue(
        workspace, "all", Filter(text=large_workspace.RARE_WORD)
    ),
    "approving": approve_and_undo,
    "the library page": lambda workspace: library_listing.search(Suggester(workspace), "all", "order"),
}


@pytest.mark.parametrize("name", JOBS)
def test_ten_times_the_desk_is_at_most_twice_the_work(desks, name):
    small, large = (steps(JOBS[name], workspace) for workspace in desks)
    assert 0 < large <= 2 * small


def test_insights_read_the_whole_log_only_once(desks):
    first, again = (steps(lambda workspace: usage.report(workspace, Filter()), desks[1]) for _ in range(2))
    assert 0 < again < first / 50


@pytest.mark.parametrize("held", [60, 200, 10_000])
def test_the_library_holds_the_latest_examples_and_reviewed_ones_first(desks, monkeypatch, held):
    monkeypatch.setattr("engine.config.MAX_EXAMPLES", held)
    with desks[0].database.read() as connection:
        best = sorted(
            examples.approved(connection), key=lambda each: (each.origin == "reviewed", each.sent_at)
        )
    library = refreshed(desks[0], StoredLibrary())
    assert library.approved == sorted(best[-held:], key=lambda each: each.sent_at)
    assert library.is_whole == (held > len(best))


def test_an_export_reaches_past_the_library_but_not_to_what_was_retired_from_it(desks):
    def exported():
        masked = MaskedLibrary(desks[0])
        return [
            masked.as_reusable(each)
            for each in ExportSelection(masked, ExportOptions(include_history=True)).examples
        ]

    everything, entry = exported(), library_listing.search(Suggester(desks[0]), "all", "you").entries[0]
    assert len(everything) > 5 * HELD and everything.count(entry.text) > len(entry.example_ids)
    [change] = library_editing.retire(desks[0], entry)
    assert entry.text not in exported()
    library_editing.undo(desks[0], change)


@pytest.mark.on_both
def test_a_library_that_is_read_in_pages_misses_nothing(workspace, monkeypatch):
    monkeypatch.setattr("store.examples._TICKETS_AT_ONCE", 3)
    large_workspace.fill(workspace, POOL[:40], 100)
    with workspace.database.read() as connection:
        assert sorted(examples.latest(connection, 1000)) == sorted(examples.approved(connection))


@pytest.mark.on_both
def test_each_list_of_the_review_queue_follows_the_verdicts_that_stand(workspace):
    large_workspace.fill(workspace, POOL[:40], 100)
    ids, chance = (
        [group[0].id for group in review.load_queue(workspace, "all", Filter()).groups],
        random.Random(1),
    )
    for _ in range(25):
        with workspace.database.write() as connection:
            if verdict := chance.choice(["approved", "corrected", "rejected", None, None]):
                reviews.decide(connection, dict.fromkeys(chance.sample(ids, 3)), verdict, "Alex")
            else:
                reviews.undo(connection, "Alex")
            for state, verdicts in {"waiting": [None], "approved": ["approved", "corrected"]}.items():
                expected = {
                    key for key, found in reviews.verdicts(connection, ids).items() if found in verdicts
                }
                assert {row.id for row in reviews.queue(connection, state, Filter(), 99)} == expected


@pytest.mark.parametrize("by_this_desk", [True, False])
def test_a_deletion_takes_its_words_from_the_cache_and_leaves_the_others(
    workspace, load, monkeypatch, by_this_desk
):
    def cached(word):
        return any(word in path.read_bytes() for path in workspace.cache.rglob("*") if path.is_file())

    monkeypatch.setattr("engine.config.MAX_EXAMPLES", 1000)
    [gone] = load(["Is there marmalade in it?", "There is no marmalade in it."])
    load(["Is there quince in it?", "There is no quince in it."])
    load(*([text for _, text in turns] for turns in POOL[:70]))
    Suggester(workspace).refresh()
    assert cached(b"marmalade")
    with workspace.database.write() as connection:
        connection.execute(examples.messages.delete().filter_by(ticket_id=gone))
        connection.execute(removals.insert().values(kind="erasure"))
    library_cache.forget_missing(workspace) if by_this_desk else Suggester(workspace).library
    assert cached(b"quince") and not cached(b"marmalade")


def test_the_first_releases_cache_is_deleted(workspace):
    (workspace.cache / "library" / "1a2b").mkdir(parents=True)
    (workspace.cache / "library" / "1a2b" / "replies.json").write_text("marmalade")
    (workspace.cache / "texts-0.safetensors").touch()
    assert Suggester(workspace).library.examples == []
    assert [path.name for path in workspace.cache.iterdir()] == ["last-deletion"]
