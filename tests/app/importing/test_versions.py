"""Exports that overlap, but not to the letter."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suggest_app.workflows.importing import undo

QUESTION = "My parcel has not arrived and nobody answers the phone"
ANSWER = "We are sorry, and will send it again today."


def table(*rows):
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def pair(question=QUESTION, answer=ANSWER, **more):
    return table({"question": question, "answer": answer, **more})


AT, ANN = "2024-03-04 09:30:12", "ann@example.com"
TYPO = QUESTION.replace("arrived", "arived")
ONE = {
    "renumbered, by time": (pair(id=1, date=AT), pair(id=7, date=AT)),
    "renumbered, by address": (pair(id=1, email=ANN), pair(id=7, email=ANN)),
    "ids dropped": (pair(id=1), pair()),
    "seconds dropped": (pair(id=1, date=AT), pair(id=7, date=AT[:16])),
    "another time zone": (pair(id=1, date=AT), pair(id=1, date="2024-03-04 11:30:12")),
    "question mended": (pair(TYPO, id=1), pair(id=1)),
    "question mended, no id": (pair(TYPO, email=ANN, date=AT), pair(email=ANN, date=AT)),
    "answer mended": (pair(), pair(answer=f"{ANSWER} Thanks!")),
    "answer rewritten": (pair(id=1, date=AT), pair(answer="Refunded.", id=1, date=AT)),
    "subject changed": (pair(date=AT, name="Ann", subject="?"), pair(date=AT, name="Ann", subject="Parcel")),
    "not yet answered": (pair(answer="", date=AT), pair(date=AT)),
    "not yet answered, by name": (pair(answer="", name="Ann Lee"), pair(name="Ann Lee")),
}
TWO = {
    "only the words": (pair(id=1), pair(id=7)),
    "another address": (pair(id=1, date=AT, email=ANN), pair(id=1, date=AT, email="bo@example.com")),
    "another name": (pair(id=1, date=AT[:10], name="Ann"), pair(id=1, date=AT[:10], name="Bo")),
    "another order": (pair(f"{QUESTION} 1234", id=1), pair(f"{QUESTION} 1235", id=1)),
    "another greeting": (pair(answer=f"Hi Ann. {ANSWER}"), pair(answer=f"Hi Dan. {ANSWER}")),
    "the opposite": (pair(answer=f"You can. {ANSWER}"), pair(answer=f"You cannot. {ANSWER}")),
    "one word more": (pair(answer=f"{ANSWER} Das geht"), pair(answer=f"{ANSWER} Das geht nicht")),
    "one letter more": (pair(answer=f"{ANSWER} Sie hat eine"), pair(answer=f"{ANSWER} Sie hat keine")),
    "one character more": (
        pair(answer=f"{ANSWER} 这件商品可以退货"),
        pair(answer=f"{ANSWER} 这件商品不可以退货"),
    ),
    "another month": (pair(id=1, date=AT), pair(id=1, date="2024-04-04 09:30:12")),
    "later that day": (pair(answer="", date=AT), pair(answer="", date="2024-03-04 15:00")),
    "asked again": (pair(id=1, email=ANN), pair(answer="", id=2, email=ANN)),
}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("name", [*ONE, *TWO])
def test_two_rows_are_one_conversation_only_on_evidence(desk, name, step):
    for content in (ONE | TWO)[name][::step]:
        desk.load("a.csv", content, "tickets")
    assert len(desk.tickets) == (1 if name in ONE else 2)
    assert name in TWO or len(desk.messages) == 2


def test_an_edit_keeps_the_stored_text_and_says_so(desk):
    desk.load("a.csv", pair(TYPO, id=1))
    assert "word otherwise: 1" in next(desk.load("a.csv", pair(id=1)).remarks())
    assert desk.pairs == [(TYPO, ANSWER)]


def test_an_older_file_with_nothing_but_words_adds_no_history_and_loses_no_question(desk):
    desk.load("new.jsonl", desk.line(None, "Late", "Sorry", "Well?", "Today"))
    assert desk.load("old.jsonl", desk.line(None, "Late", "Sorry", "Well?")).added == 0
    assert desk.load("asked.jsonl", desk.line(None, "Late"), "tickets").added == 1


def test_a_later_export_may_bring_notes_and_renumber_its_messages(desk):
    header = "ticket,message id,role,private,text\n"
    desk.load("a.csv", header + "1,1,customer,,Late\n1,2,agent,,Sorry\n")
    desk.load("b.csv", header + "1,1,customer,,Late\n1,2,agent,x,Lost again\n1,3,agent,,Sorry\n")
    assert [(one.text, one.kind) for one in desk.messages][1:] == [
        ("Sorry", "public"),
        ("Lost again", "note"),
    ]


def test_a_file_that_spans_two_periods_repeats_neither(desk):
    rows = "1,2024-01-30 10:00,customer,Help\n", "1,2024-02-01 10:00,customer,Well?\n"
    added = [desk.load("a.csv", "ticket,date,role,text\n" + some).added for some in (*rows, "".join(rows))]
    assert added == [1, 1, 0]


@pytest.mark.on_both
def test_many_that_open_alike_each_find_their_own_ticket(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.saving.BATCH_BYTES", 20_000)
    lines = [("Hi", f"Order {number % 70}?", f"Yes {number}") for number in range(100)]
    desk.load("a.jsonl", "".join(desk.line(None, *texts[:2]) for texts in lines))
    assert desk.load("b.jsonl", "".join(desk.line(None, *texts) for texts in lines[::-1])).added == 100
    assert desk.load("a.jsonl").added == 0
    assert sorted(map(tuple, desk.threads)) == sorted(lines)


WORDS = "Where is my parcel, it is late", "We will check that for you", "Thanks"
EXPORT = st.fixed_dictionaries({
    "until": st.integers(0, 4),  # the hour at which it was made
    "customers": st.sets(st.integers(0, 3), min_size=1),
    "numbered_from": st.integers(1, 3),
    "edited": st.sets(st.tuples(st.integers(0, 3), st.integers(0, 4)), max_size=3),
})  # fmt: skip


def messages_in(export, truth):
    for customer in sorted(export["customers"]):
        for hour, text in enumerate(truth[customer][: export["until"] + 1]):
            yield customer, hour, text


def file_of(export, truth):
    """Every customer writes at the same times, in the same few words. Row numbers shift between files."""
    numbers = {customer: number for number, customer in enumerate(sorted(export["customers"]))}
    return table(*(
        {
            "ticket": numbers[customer] + export["numbered_from"],
            "email": f"{customer}@example.com",
            "date": f"2024-03-04 1{hour}:30",
            "role": ("customer", "agent")[hour % 2],
            "text": text + "!" * ((customer, hour) in export["edited"]),
        }
        for customer, hour, text in messages_in(export, truth)
    ))  # fmt: skip


@settings(max_examples=40)
@given(
    st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5), min_size=4, max_size=4),
    st.lists(EXPORT, min_size=2, max_size=4),
)
def check_any_order(desk, truth, exports):
    done = [desk.load("a.csv", file_of(export, truth), "tickets") for export in exports]
    said = sorted({message for export in exports for message in messages_in(export, truth)})
    expected = {f"{who}@example.com": [text for each, _, text in said if each == who] for who, _, _ in said}
    stored = [
        (ticket.customer_address, [text.rstrip("!") for text in thread], ticket.status)
        for ticket, thread in zip(desk.tickets, desk.threads, strict=True)
    ]
    assert sorted(stored) == [
        (who, texts, ("waiting", "open")[len(texts) % 2]) for who, texts in expected.items()
    ]
    for counts in filter(lambda counts: counts.import_id, done[::-1]):
        undo(desk.workspace, counts.import_id)


def test_edited_and_renumbered_exports_give_the_same_store_in_any_order(desk):
    check_any_order(desk)


@settings(max_examples=30)
@given(
    st.lists(st.text("ab", min_size=1, max_size=4), min_size=1, max_size=4),
    st.lists(st.integers(1, 4), min_size=2, max_size=3),
)
def check_any_order_without_ids(desk, truth, lengths):
    done = [desk.load("a.jsonl", "".join(desk.line(None, *texts[:n]) for texts in truth)) for n in lengths]
    assert sorted(map("".join, desk.threads)) == sorted(texts[: max(lengths)] for texts in truth)
    for counts in filter(lambda counts: counts.import_id, done[::-1]):
        undo(desk.workspace, counts.import_id)


def test_exports_with_nothing_but_words_give_the_same_store_in_any_order(desk):
    check_any_order_without_ids(desk)
