import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from suggest_app.workflows.importing import undo
from suggest_app.workflows.library import StoredLibrary

HEADER = "ticket,date,role,text\n"
HELP, TRY, NO = (
    "1,2024-01-30 10:00,customer,Help\n",
    "1,2024-01-30 11:00,agent,Try this\n",
    "1,2024-01-31 09:00,customer,No\n",
)


def zendesk(*comments, status="open"):
    said = [{"id": 1, "author_id": 1, "body": "Late", "public": True}, *comments]
    return (
        json.dumps({"id": 5, "requester_id": 1, "assignee_id": 9, "status": status, "comments": said}) + "\n"
    )


def comment(body, public):
    return {"id": 2, "author_id": 9, "body": body, "public": public}


def native(id, private):
    said = [
        {"role": "user", "content": "Late"},
        {"role": "assistant", "content": "MARKER", "private": private},
    ]
    return json.dumps({"id": id, "messages": said}) + "\n"


MADE_PRIVATE = {
    "zendesk": (zendesk(comment("MARKER", True)), zendesk(comment("MARKER", False))),
    "redacted": (zendesk(comment("Card MARKER", True)), zendesk(comment("Card ▇▇▇", True))),
    "json lines": (native("1", False), native("1", True)),
    "table without ids": [f"question,answer,internal\nLate,MARKER,{flag}\n" for flag in ("no", "yes")],
}


@pytest.mark.parametrize(("earlier", "later"), MADE_PRIVATE.values(), ids=MADE_PRIVATE)
def test_a_message_that_has_been_made_private_leaves_the_library_for_good(desk, earlier, later):
    def offered():
        with desk.workspace.database.read() as connection:
            library.refresh(connection)
        return "MARKER" in repr(library.examples)

    library = StoredLibrary()
    desk.load("earlier", earlier)
    assert offered()
    counts = desk.load("later", later)
    assert (counts.added, counts.changed, offered()) == (0, {"private": 1}, False)
    desk.load("earlier")
    undo(desk.workspace, counts.import_id)
    assert not offered()


@pytest.mark.parametrize("name", ["zendesk", "json lines"])
@pytest.mark.parametrize("step", [1, -1])
def test_private_wins_when_two_exports_come_together(desk, name, step):
    assert desk.load("both", "".join(MADE_PRIVATE[name][::step])).added == 2
    assert desk.pairs == []


def test_a_ticket_that_has_been_solved_without_a_word_leaves_the_queue(desk):
    desk.load("a.json", zendesk(), "tickets")
    counts = desk.load("b.json", zendesk(status="solved"), "tickets")
    assert desk.tickets[0].status == "done"
    undo(desk.workspace, counts.import_id)
    assert desk.tickets[0].status == "open"


@pytest.mark.parametrize("overlap", ["", NO, HELP + TRY + NO])
def test_the_next_months_table_continues_a_conversation_even_in_the_same_words(desk, overlap):
    desk.load("january.csv", HEADER + HELP + TRY + NO)
    assert desk.load("february.csv", HEADER + overlap + TRY.replace("01-30", "02-01")).added == 1
    assert desk.threads == [["Help", "Try this", "No", "Try this"]]
    assert desk.load("february.csv").added == 0


def test_a_shared_row_number_day_and_macro_join_no_strangers(desk):
    for question in "Late", "Lost":
        desk.load("a.csv", f"id,date,question,answer\n1,2024-01-01,{question},We will check\n")
    assert desk.threads == [["Late", "We will check"], ["Lost", "We will check"]]


def test_without_ids_a_grown_conversation_adds_only_what_is_new(desk):
    desk.load("may.csv", "question,answer\nLate,\nHi,Hello\n", "tickets")
    counts = desk.load("june.csv", "question,answer\nHi,Hello\nLate,Sorry\nLate,\n", "tickets")
    assert (counts.added, sorted(desk.threads)) == (2, [["Hi", "Hello"], ["Late"], ["Late", "Sorry"]])
    assert desk.load("may.csv").added == desk.load("june.csv").added == 0


def test_without_ids_an_old_question_asked_anew_is_a_new_ticket(desk):
    desk.load("a.csv", "date,question,answer\n2024-01-01,Late,Sorry\n2024-01-01,Lost,\n")
    desk.load("b.csv", "date,question,answer\n2024-01-01,Late,\n2024-02-01,Lost,\n", "tickets")
    assert [ticket.status for ticket in desk.tickets] == ["history", "history", "open", "open"]


def test_unrelated_files_that_reuse_ids_lose_and_merge_nothing(desk):
    lines = [
        desk.line("1", "Hi", "Hello"),
        desk.line("1", "Refund?", "Yes"),
        desk.line("1", "Hi", "Welcome", "Thanks"),
        desk.line("2", "Help", customer={"email": "a@example.com"}),
        desk.line("2", "Help", customer={"email": "b@example.com"}),
        desk.line("3", "Help", subject="Bill"),
        desk.line("3", "Help", subject="Parcel"),
    ]
    for number, line in enumerate(lines):
        assert desk.load(f"{number}.jsonl", line).already_present == 0
    assert len(desk.tickets) == len(lines)
    assert desk.load("all.jsonl", "".join(lines)).added == 0


def test_the_same_words_twice_are_two_messages_and_without_ids_two_tickets(desk):
    lines = desk.line("1", "Hello?", "Yes", "Hello?", "Yes") + desk.line(None, "Where is it?") * 2
    assert desk.load("a.jsonl", lines, "tickets").added == 6
    assert desk.load("a.jsonl", as_="tickets").added == 0
    assert len(desk.tickets) == 3


def test_an_overlapping_export_adds_only_what_is_new(desk):
    desk.load("may.jsonl", desk.line("1", "Hi", "Hello"), "tickets")
    counts = desk.load("june.jsonl", desk.line("1", "Hi", "Hello", "Hi") + desk.line("2", "New"), "tickets")
    assert (counts.added, counts.already_present) == (2, 2)
    assert desk.threads == [["Hi", "Hello", "Hi"], ["New"]]
    assert desk.tickets[0].status == "open"
    assert desk.load("may.jsonl").added == 0


def test_history_never_reopens_a_ticket_but_can_answer_one(desk):
    desk.load("a.jsonl", desk.line("1", "Hi") + desk.line("2", "Late", "Sorry"), "tickets")
    desk.load("b.jsonl", desk.line("1", "Hi", "Hello") + desk.line("2", "Late", "Sorry", "Well?"))
    assert [ticket.status for ticket in desk.tickets] == ["waiting", "waiting"]


def test_a_reply_logged_here_does_not_come_back_as_approved_history(desk, cli):
    desk.load("a.jsonl", desk.line("1", "Late"), "tickets")
    assert cli("reply", "1", "--text", "It ships on Friday.").code == 0
    counts = desk.load("b.jsonl", desk.line("1", "Late", "It ships on Friday.\n\nSam", "Thanks"), "tickets")
    assert (counts.added, counts.already_present) == (1, 2)
    assert desk.threads == [["Late", "It ships on Friday.", "Thanks"]]
    assert desk.pairs == []


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.sampled_from("12"), st.lists(st.sampled_from("ab"), min_size=1, max_size=4)),
        min_size=1,
        max_size=6,
    )
)
def check_nothing_is_lost_or_doubled(desk, conversations):
    counts = desk.load("a.jsonl", "".join(desk.line(id, *texts) for id, texts in conversations))
    assert counts.added + counts.already_present == sum(len(texts) for _, texts in conversations)
    stored = list(zip((ticket.external_id for ticket in desk.tickets), desk.threads, strict=True))
    for id, texts in conversations:
        assert any(id == name and thread[: len(texts)] == texts for name, thread in stored)
    assert all(conversation in conversations for conversation in stored)
    assert desk.load("a.jsonl").added == 0
    assert undo(desk.workspace, counts.import_id).removed == counts.added


def test_any_conversations_go_in_once_and_come_out_whole(desk):
    check_nothing_is_lost_or_doubled(desk)


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(st.text("ab", min_size=1, max_size=3), st.text("ab", max_size=2)), min_size=1, max_size=4
    )
)
def check_growth_loses_nothing(desk, growing):
    def load(conversations):
        return desk.load("a.jsonl", "".join(desk.line(None, *texts) for texts in conversations))

    grown = [before + since for before, since in growing]
    done = load(before for before, _ in growing), load(grown)
    stored = ["".join(thread) for thread in desk.threads]
    assert all(stored.count(texts) >= grown.count(texts) for texts in grown)
    assert load(grown).added == 0
    for counts in done[::-1]:
        if counts.import_id:
            undo(desk.workspace, counts.import_id)


def test_conversations_without_ids_may_grow_in_any_way(desk):
    check_growth_loses_nothing(desk)
