import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.importers import twitter
from suggest_app.importers.spool import Spool
from suggest_app.workflows.importing import undo

HEADER = "tweet_id,author_id,inbound,created_at,text,response_tweet_id,in_response_to_tweet_id\n"


def tweet(id, author, text, parent=""):
    return f"{id},{author},{author != 'Shop'},Tue Oct 31 22:{id:02}:00 +0000 2017,{text},,{parent}\n"


TWEETS = [
    tweet(1, "Shop", "We are open"),
    tweet(2, "100", "Late &amp; wet", 1),
    tweet(3, "Shop", "Sorry", 2),
    tweet(4, "200", "Broken", 1),
    tweet(5, "Shop", "We will swap it", 4),
    tweet(6, "100", "Thanks", 3),
    tweet(8, "Shop", "Answer to an absent tweet", 7),
    tweet(9, "300", "Fine", 8),
]
THREADS = [
    ["Answer to an absent tweet", "Fine"],
    ["Broken", "We will swap it"],
    ["Late & wet", "Sorry", "Thanks"],
    ["We are open"],
]


@given(st.permutations(TWEETS))
def check_order(desk, rows):
    counts = desk.load("a.csv", HEADER + "".join(rows))
    assert sorted(desk.threads) == THREADS
    undo(desk.workspace, counts.import_id)


def test_threads_are_rebuilt_in_any_row_order_and_customers_are_kept_apart(desk):
    check_order(desk)


@pytest.mark.parametrize("part", [slice(0, 3), slice(2, 6), slice(5, 8), slice(0, 8)], ids=str)
@pytest.mark.parametrize("whole_first", [False, True])
@pytest.mark.on_both
def test_an_overlapping_file_adds_only_what_is_new(desk, part, whole_first):
    files = [TWEETS[part], TWEETS][:: -1 if whole_first else 1]
    assert sum(desk.load("a.csv", HEADER + "".join(rows)).added for rows in files) == len(TWEETS)
    assert sorted(desk.pairs) == [("Broken", "We will swap it"), ("Late & wet", "Sorry")]


def test_a_later_file_continues_a_thread_and_reopens_it(desk):
    desk.load("a.csv", HEADER + "".join(TWEETS[1:3]), "tickets")
    desk.load("b.csv", HEADER + TWEETS[5], "tickets")
    assert desk.threads == [["Late & wet", "Sorry", "Thanks"]]
    assert desk.tickets[0].status == "open"


def test_bad_rows_loops_repeats_and_ids_saved_by_pandas(desk):
    rows = [
        tweet(1, "100", '"never closed'),
        tweet(2, "100", "Late"),
        tweet(3, "Shop", "Sorry", "2.0"),
        tweet(3, "Shop", "Sorry", "2.0"),
        "4,100,perhaps,,Hm,,\n",
        tweet(5, "200", "Round", 6),
        tweet(6, "200", "and round", 5),
    ]
    counts = desk.load("a.csv", HEADER + "".join(rows))
    assert counts.totals == {"added": 4, "already_present": 0, "skipped": 1, "failed": 2}
    assert [failure.where for failure in counts.failures] == ["a.csv, line 2", "a.csv, line 6"]
    assert desk.pairs == [("Late", "Sorry")]


def test_every_answer_in_the_public_sample_is_in_its_customers_ticket(desk, shared):
    path = shared / "data" / "twcs_sample.csv"
    assert desk.load(path).added == 29_125
    home = {message.external_id: message.ticket_id for message in desk.messages}
    with path.open(encoding="utf-8", newline="") as file:
        rows = {row["tweet_id"]: row for row in csv.DictReader(file)}
    links = ((id, row["in_response_to_tweet_id"]) for id, row in rows.items() if row["inbound"] == "False")
    answers = [(id, parent) for id, parent in links if rows.get(parent, {}).get("inbound") == "True"]
    assert len(answers) == 5832
    assert all(home[id] == home[parent] for id, parent in answers)


def test_a_spool_larger_than_a_sweep_comes_back_in_the_order_asked_for(monkeypatch):
    monkeypatch.setattr(twitter, "_FEWEST", 7)
    monkeypatch.setattr(twitter, "_BLOCK", 100)
    values, order = (
        ["x" * (number * 37 % 250) for number in range(200)],
        np.random.default_rng(0).permutation(200),
    )
    with Spool() as spool:
        spool.add(*values)
        assert list(twitter.reordered(spool, order)) == [values[number] for number in order]


def test_accents_have_one_spelling(desk):
    desk.load("a.csv", HEADER + tweet(1, "100", "Cafe\u0301"))
    assert desk.threads == [["Caf\u00e9"]]


def test_undo_keeps_the_tweets_that_a_later_file_held(desk):
    first = desk.load("a.csv", HEADER + "".join(TWEETS))
    desk.load("b.csv", HEADER + "".join(TWEETS[-2:]))
    undo(desk.workspace, first.import_id)
    assert desk.threads == THREADS[:1]
