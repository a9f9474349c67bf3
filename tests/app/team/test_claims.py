import random
from datetime import timedelta
from functools import partial

import pytest

from store import library, models
from store.keys import now
from store.schema import desks, messages, withdrawn_models
from suggest_app.workflows import drafts, queue, sending, sessions, tickets
from suggest_app.workflows.change_feed import ChangeFeed
from suggest_app.workflows.conflicts import Conflict
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.queue import all_replies
from suggest_app.workflows.review import approve
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workspace import Profile


@pytest.fixture
def ids(load, workspace):
    workspace.save(Profile("Sam"))
    return load(*[[f"Where is parcel {number}?"] for number in range(4)], as_="tickets")


def crash(workspace, session_id):
    with workspace.database.write() as connection:
        connection.execute(
            desks.update().where(desks.c.id == session_id).values(alive_until=now() - timedelta(1))
        )


def claim_as(name, workspace, ticket_id):
    workspace.save(Profile(name))
    assert sessions.claim_first(workspace, name, [ticket_id])
    workspace.save(Profile("Sam"))


def customer_writes(workspace, ticket_id, **fields):
    with workspace.database.write() as connection:
        said = {"role": "user", "kind": "public", "text": "Never mind", "ticket_id": ticket_id}
        connection.execute(messages.insert().values(said | fields))


@pytest.mark.on_both
def test_claims_follow_a_simple_model_through_random_work(workspace, ids):
    chance, claimed, dead = random.Random(7), {}, set()
    for _ in range(50):
        desk, step = chance.choice("abc"), chance.choice(["hold"] * 4 + ["leave", "crash", "renew", "take"])
        wanted, others = chance.sample(ids, 2), {each: by for each, by in claimed.items() if by != desk}
        if step == "hold":
            granted = next((each for each in wanted if each not in others or others[each] in dead), None)
            assert sessions.claim_first(workspace, desk, wanted) == granted
            claimed = others | ({granted: desk} if granted else {})
        elif step == "take":
            sessions.take_over(workspace, wanted[0], desk)
            claimed[wanted[0]] = desk
        else:
            {"leave": sessions.leave, "crash": crash, "renew": sessions.renew}[step](workspace, desk)
            claimed = others if step == "leave" else claimed
        dead = dead | {desk} if step == "crash" else dead - {desk}
        held = {each.id: each.claimed_by for each in queue.listing(workspace, "open", "", 9) if each.holder}
        assert held == {each: by for each, by in claimed.items() if by not in dead}


def test_an_assigned_ticket_is_passed_over_only_while_its_agent_is_at_work(workspace, ids):
    workspace.save(Profile("Kim"))
    queue.toggle_mine(workspace, ids[1])
    claim_as("Kim", workspace, ids[0])

    def free():
        return [each.id for each in queue.listing(workspace, "open", "", 9) if each.is_free_for("mine")]

    assert free() == ids[2:]
    sessions.leave(workspace, "Kim")
    assert free() == ids


@pytest.mark.on_both
def test_a_message_with_an_earlier_time_stops_the_reply_which_becomes_a_draft(workspace, ids):
    seen = read_snapshot(workspace, ids[0]).seen
    customer_writes(workspace, ids[0], sent_at=now() - timedelta(days=3))
    with pytest.raises(Conflict, match="wrote again") as stopped:
        send_reply(workspace, Reply(ids[0], "Soon.", seen=seen), deliver=False)
    assert [message.text for message in stopped.value.news] == ["Never mind"]
    assert drafts.read(workspace, ids[0]).text == "Soon." and not list(all_replies(workspace))


def test_only_one_who_has_read_the_answer_can_follow_it_up(workspace, ids):
    send_reply(workspace, Reply(ids[0], "Soon."), deliver=False)
    with pytest.raises(Conflict, match="Sam answered"):
        send_reply(workspace, Reply(ids[0], "Tomorrow."), deliver=False)
    send_reply(workspace, Reply(ids[0], "Today.", seen=read_snapshot(workspace, ids[0]).seen), deliver=False)
    assert [reply["text"] for reply in all_replies(workspace)] == ["Soon.", "Today."]


def test_a_closed_ticket_is_not_answered_nor_an_unread_message_closed(workspace, ids):
    first, second = (read_snapshot(workspace, each).seen for each in ids[:2])
    queue.close(workspace, ids[0], first, "desk")
    with pytest.raises(Conflict, match="closed meanwhile"):
        send_reply(workspace, Reply(ids[0], "Soon.", seen=first), deliver=False)
    customer_writes(workspace, ids[1])
    with pytest.raises(Conflict, match="wrote again"):
        queue.close(workspace, ids[1], second, "desk")


def test_a_send_that_is_repeated_gives_one_reply_and_keeps_the_note(workspace, ids):
    drafts.save(workspace, ids[0], drafts.Draft("Soon.", note="Ask the depot"))
    answer = Reply(ids[0], "Soon.", seen=read_snapshot(workspace, ids[0]).seen, session_id="desk")
    assert sending.send_reply(workspace, answer) == sending.send_reply(workspace, answer)
    assert len(list(all_replies(workspace))) == 1
    assert drafts.read(workspace, ids[0]) == drafts.Draft(note="Ask the depot")


def test_the_command_respects_a_claim_and_takes_it_over_on_record(workspace, ids, cli):
    claim_as("Kim", workspace, ids[0])
    assert "Kim is working on this ticket" in cli("reply", ids[0], "--text", "Soon.").err
    assert cli("reply", ids[0], "--text", "Soon.", "--take-over").code == 0
    said = [(post.author, post.text) for post in tickets.read(workspace, ids[0]).messages[1:]]
    assert said == [("Sam", "Took this ticket over from Kim."), ("Sam", "Soon.")]


def test_the_command_stops_for_a_message_that_its_caller_has_not_counted(workspace, ids, cli):
    customer_writes(workspace, ids[0])
    assert "has 2 messages" in cli("reply", ids[0], "--text", "Soon.", "--seen", 1).err
    assert cli("reply", ids[0], "--text", "Soon.", "--seen", 2).code == 0


@pytest.mark.on_both
def test_each_change_is_noticed_once_and_upkeep_never(workspace, ids, load):
    feed = ChangeFeed(workspace)
    feed.changes()

    def noticed(work, *arguments):
        work(workspace, *arguments)
        return feed.changes()

    def store(_, work, *arguments):
        with workspace.database.write() as connection:
            work(connection, *arguments)

    assert noticed(sessions.claim_first, "desk", ids) == ["queue"]
    assert noticed(sessions.renew, "desk") == noticed(queue.index_more) == []
    assert noticed(crash, "desk") == ["queue"]
    assert noticed(send_reply, answer := Reply(ids[0], "Soon.")) == ["queue"]
    assert noticed(approve, [answer.id]) == noticed(store, library.add_macro, "Hi", "Hello") == ["library"]
    assert noticed(store, models.activate, "starter") == ["models"]
    noticed(store, partial(models.add, id="1", card={}), [])
    withdrawal = withdrawn_models.insert().values(model_id="1")
    assert noticed(store, lambda connection: connection.execute(withdrawal)) == ["models"]
    assert noticed(lambda _: load(["Hello?"], as_="tickets")) == ["queue"]
    assert noticed(lambda _: load(["Hello?", "Hi!"])) == ["queue", "library"]


@pytest.mark.on_postgresql
def test_a_command_does_not_fail_because_it_cannot_leave(workspace, ids, postgres):
    with sessions.session(workspace) as session_id:
        reply_id = send_reply(workspace, Reply(ids[0], "Soon.", session_id=session_id), deliver=False).id
        postgres.stop()
    postgres.start()
    assert [reply["id"] for reply in all_replies(workspace)] == [reply_id]


def test_a_stopped_reply_from_a_script_leaves_ones_own_draft(workspace, ids):
    seen = read_snapshot(workspace, ids[0]).seen
    drafts.save(workspace, ids[0], drafts.Draft("Half a thought"))
    customer_writes(workspace, ids[0])
    with pytest.raises(Conflict):
        send_reply(workspace, Reply(ids[0], "Soon.", seen=seen), deliver=False)
    assert drafts.read(workspace, ids[0]).text == "Half a thought"


@pytest.mark.on_both
def test_closing_a_selection_leaves_a_ticket_that_has_since_got_only_a_picture(workspace, ids):
    selected = queue.listing(workspace, "open", "", 3)
    customer_writes(workspace, ids[0], text="", sent_at=now() - timedelta(1))
    customer_writes(workspace, ids[1], kind="automatic")
    assert [entry.id for entry in queue.close_several(workspace, selected, "window")] == ids[1:3]
