from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from engine.records import Suggestion, Suggestions
from store.keys import now
from store.schema import messages
from suggest_app.errors import UserError
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.queue import all_replies, all_tickets
from suggest_app.workflows.sending import Reply, send_reply


def cards(*texts):
    return Suggestions(tuple(Suggestion(text, "library", 0) for text in texts), 0, confident=True)


@pytest.fixture
def ticket_id(load):
    return load(["Where is my tent?"], as_="tickets")[0]


@pytest.mark.parametrize(
    ("picks", "text", "outcome", "saved"),
    [
        (True, "It ships today\n", "unchanged", 1),
        (True, "It ships on Monday", "edited", 0.5),
        (False, "No", "own", 0),
    ],
)
def test_a_reply_is_logged_with_all_that_was_shown(workspace, ticket_id, picks, text, outcome, saved):
    shown = cards("One", "Two", "Three"), cards("Four", "It ships today")
    send_reply(
        workspace,
        Reply(ticket_id, text, shown, shown[1].items[1] if picks else None, tone=0.5),
        deliver=False,
    )
    [reply] = all_replies(workspace)
    assert (reply["outcome"], reply["saved"], reply["pick"]) == (outcome, saved, 2 if picks else None)
    assert [card["text"] for card in reply["shown"]] == ["One", "Two", "Three", "Four", "It ships today"]
    [ticket] = all_tickets(workspace)
    assert (ticket["status"], ticket["messages"][-1]["content"]) == ("waiting", text.strip())


@pytest.mark.parametrize(("text", "cause"), [(" \n", "empty"), ("It is {order_number}", "order_number")])
def test_an_unfinished_reply_is_refused(workspace, ticket_id, text, cause):
    with pytest.raises(UserError, match=cause):
        send_reply(workspace, Reply(ticket_id, text), deliver=False)
    assert read_snapshot(workspace, ticket_id).status == "open"


def test_a_repeated_request_logs_one_reply(workspace, ticket_id):
    answer = Reply(ticket_id, "Soon.", seen=read_snapshot(workspace, ticket_id).seen)
    assert send_reply(workspace, answer, deliver=False).id == send_reply(workspace, answer, deliver=False).id
    assert len(list(all_replies(workspace))) == 1


def test_agents_who_race_answer_a_ticket_once(workspace, ticket_id):
    seen = read_snapshot(workspace, ticket_id).seen
    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(send_reply, workspace, Reply(ticket_id, "Soon.", seen=seen)) for _ in range(6)]
    assert sum("answered meanwhile" in str(each.exception()) for each in tries) == 5
    assert len(list(all_replies(workspace))) == 1


def test_a_reply_follows_a_question_from_a_fast_clock(workspace, ticket_id):
    with workspace.database.write() as connection:
        connection.execute(messages.update().values(sent_at=now() + timedelta(days=1)))
    send_reply(workspace, Reply(ticket_id, "Soon."), deliver=False)
    assert read_snapshot(workspace, ticket_id).conversation.messages[-1].content == "Soon."
