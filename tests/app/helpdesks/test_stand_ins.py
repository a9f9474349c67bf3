"""The one suite that Zendesk, Freshdesk, Zammad and Chatwoot each pass, against their stand-ins."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import timedelta

import pytest

from store import documents, examples, models, tickets
from store.keys import now
from suggest_app.channels import outbox
from suggest_app.channels.helpdesks import poller
from suggest_app.channels.mail.health import read_health
from suggest_app.workflows import queue, sending, sync
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.models import find
from tests.helpdesk_servers import STAND_INS
from tests.helpdesk_servers.fixtures import answer, learned, stored, unsettled
from tests.helpdesk_servers.stand_in import ANN, BEA, HANG_UP, SAM


@pytest.fixture(params=STAND_INS)
def kind(request):
    return request.param


def is_post(request):
    return request.method != "GET" and not request.path.endswith(("tokens", "uploads", "init"))


def is_listing(request):
    return request.path.endswith(("/tickets", "/search", "3/conversations")) and "filter" not in request.query


def posted(ticket):
    return [
        (message.text, message.is_public, message.files)
        for message in ticket.messages
        if message.author == SAM
    ]


def once(test, act):
    """Makes a hook that acts on the first request that passes the test."""
    acts = [act]
    return lambda request: acts.pop()() if acts and test(request) else None


def test_tickets_macros_and_articles_come_in_and_follow_the_helpdesk(workspace, helpdesk, monkeypatch):
    assert sync.sync(workspace) == 0 and not read_health(workspace).problems
    refund = helpdesk.add("Refund?", "Card 4111 is refunded.", is_closed=True)
    lamp, spam, parcel = (
        helpdesk.add("My lamp is broken."),
        helpdesk.add("Buy pills"),
        helpdesk.add("Parcel?"),
    )
    long = helpdesk.add(*(f"Turn {number}" for number in range(103)))
    helpdesk.write(lamp, BEA, "She is a regular.", is_public=False)
    assert sync.sync(workspace) == 109
    assert stored(workspace)[lamp.id] == ("open", ["My lamp is broken."])
    assert (stored(workspace)[refund.id][0], len(stored(workspace)[long.id][1])) == ("history", 103)
    with workspace.database.read() as connection:
        assert (
            tickets.named(connection, str(lamp.id))._mapping.items()
            >= {"customer_name": ANN.name, "customer_address": ANN.email}.items()
        )
        assert [row.text for row in documents.standing(connection, "macros")] == [
            "We refund within five days."
        ]
        assert [(row.title, row.internal) for row in documents.standing(connection, "articles")] == [
            ("Returns", False)
        ]

    helpdesk.wait()
    sync.sync(workspace)
    for _ in range(3):  # the looks take turns at their second request
        helpdesk.log.clear()
        assert sync.sync(workspace) == 0 and len(helpdesk.log) <= 2

    helpdesk.write(lamp, BEA, "We will send a new one.")
    parcel.is_closed, refund.messages[1].text = True, "Card ▇▇▇▇ is refunded."
    helpdesk.touch(parcel), helpdesk.touch(refund), helpdesk.delete(spam), helpdesk.delete(long)
    monkeypatch.setattr(poller, "RELIST_SECONDS", 0)
    sync.sync(workspace)
    assert {key: status for key, (status, _) in stored(workspace).items()} == {
        1: "history",
        2: "waiting",
        4: "done",
    }
    assert learned(workspace) == ["Card ▇▇▇▇ is refunded.", "We will send a new one."]


def test_history_comes_newest_first_and_whole_while_its_pages_shift(workspace, helpdesk, monkeypatch):
    helpdesk.page_size = 3
    made = [helpdesk.add(f"Question {number}", f"Answer {number}", is_closed=True) for number in range(20)]
    helpdesk.wait()
    monkeypatch.setattr(poller, "HISTORY_SECONDS", 0)
    for _ in range(3):
        sync.sync(workspace)
    assert sorted(stored(workspace)) == list(range(12, 21))
    assert read_health(workspace).history.words.startswith("Reading history: 9 tickets, back to")
    for ticket in made[13:]:  # more than two pages
        helpdesk.delete(ticket)
    helpdesk.write(made[0], ANN, "One more thing.")
    sync.sync_all(workspace, print)
    assert set(stored(workspace)) >= set(range(1, 14)) and len(stored(workspace)[1][1]) == 3
    assert not read_health(workspace).history.words


def test_a_killed_sync_resumes_without_loss_or_doubles(workspace, helpdesk):
    helpdesk.page_size = 4
    for number in range(14):
        helpdesk.add(f"Question {number}", f"Answer {number}", is_closed=True)
    helpdesk.wait()
    program = "from suggest_app.cli import program; program()"
    with subprocess.Popen(
        [sys.executable, "-c", program, "--workspace", workspace.folder, "sync"]
    ) as process:
        helpdesk.before = once(lambda request: "/5/" in f"{request.path}/", process.kill)
    assert process.returncode and len(stored(workspace)) == 8
    with workspace.database.write() as connection:  # as a minute later
        connection.exec_driver_sql("DELETE FROM desks")
    helpdesk.log.clear()
    sync.sync(workspace)
    assert stored(workspace) == {n + 1: ("history", [f"Question {n}", f"Answer {n}"]) for n in range(14)}
    assert not any("/14/" in f"{request.path}/" for request in helpdesk.log)


def test_a_reply_and_a_note_are_posted_once_with_their_files(workspace, helpdesk, tmp_path):
    ticket, text = helpdesk.add("My lamp is broken."), "Grüße, <b> & { 1 }\n\nA new one is coming."
    sync.sync(workspace)
    (path := tmp_path / "label.png").write_bytes(content := bytes(range(256)))
    sending.add_note(workspace, "1", "Plain note.")
    sending.add_note(workspace, "1", "Third lamp.", [path])
    answer(workspace, 1, text, files=(path,))
    assert sync.sync(workspace) + sync.sync(workspace) == 0
    files = [("label.png", content)]
    assert posted(ticket) == [("Plain note.", False, []), ("Third lamp.", False, files), (text, True, files)]
    assert stored(workspace) == {1: ("waiting", ["My lamp is broken.", text])} and not unsettled(workspace)


def test_a_reply_stops_if_the_ticket_has_moved_on(workspace, helpdesk):
    made = [helpdesk.add(f"Question {number}") for number in range(4)]
    sync.sync(workspace)
    for ticket in made:
        answer(workspace, ticket.id, "Our answer.")
    helpdesk.write(made[0], ANN, "Never mind."), helpdesk.write(made[1], BEA, "Our answer.")
    made[2].is_closed = True
    helpdesk.touch(made[2]), helpdesk.delete(made[3])
    sync.send_outbox(workspace)
    assert not any(map(posted, made))
    causes = "The customer wrote again", "answered meanwhile", "closed meanwhile", "deleted or merged"
    assert all(cause in entry.detail for cause, entry in zip(causes, unsettled(workspace), strict=True))
    outbox.settle(workspace, unsettled(workspace)[0], "again")
    sync.send_outbox(workspace)
    assert posted(made[0]) == [("Our answer.", True, [])]


def test_a_lost_acknowledgement_never_doubles_a_reply(workspace, helpdesk):
    taken, late = helpdesk.add("First?"), helpdesk.add("Second?")
    sync.sync(workspace)
    helpdesk.after = once(is_post, lambda: HANG_UP)
    answer(workspace, taken.id, "Yes.")
    sync.sync(workspace)
    assert posted(taken) == [("Yes.", True, [])] and not unsettled(workspace)

    # This one is still in the helpdesk's own queue when the gateway gives up, and when we look.
    helpdesk.before = once(is_post, lambda: (504, {}))
    answer(workspace, late.id, "No.")
    sync.sync(workspace), sync.sync(workspace)
    assert [entry.state for entry in unsettled(workspace)] == ["unknown"] and not posted(late)
    outbox.settle(workspace, unsettled(workspace)[0], "again")
    helpdesk.write(late, SAM, "No.\n\nSam at the shop")
    sync.sync(workspace)
    assert len(posted(late)) == 1 and not unsettled(workspace)
    assert stored(workspace)[late.id] == ("waiting", ["Second?", "No."])


def test_a_collision_is_read_again_and_a_429_is_waited_out(workspace, helpdesk):
    ticket = helpdesk.add("My lamp is broken.")
    helpdesk.before = once(is_listing, lambda: (429, {}, {"Retry-After": "0"}))
    assert sync.sync(workspace) == 1
    helpdesk.before = once(is_post, lambda: (409, {}))
    answer(workspace, 1, "A new one is coming.")
    sync.send_outbox(workspace)
    assert len(posted(ticket)) == 1 and Counter(each.status for each in helpdesk.log)[409] == 1

    helpdesk.before = once(is_post, lambda: (429, {}, {"Retry-After": "900"}))
    answer(workspace, 1, "It left today.")
    sync.sync(workspace)
    assert helpdesk.log[-1].status == 429 and [entry.state for entry in unsettled(workspace)] == ["deferred"]
    assert "asks for a pause" in read_health(workspace).problems[0]


def test_an_expired_sign_in_is_reported_and_loses_nothing(workspace, helpdesk, cli):
    ticket = helpdesk.add("My lamp is broken.")
    sync.sync(workspace)
    answer(workspace, 1, "A new one is coming.")
    secret, helpdesk.secret, helpdesk.token = helpdesk.secret, "another", "another"
    run = cli("sync")
    assert run.code == 1 and "refused the sign-in" in run.err and secret not in run.err
    assert read_health(workspace).broken and [entry.state for entry in unsettled(workspace)] == ["queued"]
    helpdesk.secret = secret
    assert cli("sync").code == 0 and len(posted(ticket)) == 1


def test_one_bad_ticket_stops_no_other(workspace, helpdesk):
    for number in range(3):
        helpdesk.add(f"Question {number}")
    helpdesk.before = lambda request: (
        (500, {"error": "Oops"}) if "/2/" in f"{request.path}/" and "folders" not in request.path else None
    )
    sync.sync(workspace)
    assert sorted(stored(workspace)) == [1, 3] and "2 was not read" in read_health(workspace).problems[0]
    helpdesk.before = lambda request: None
    sync.sync(workspace)
    assert sorted(stored(workspace)) == [1, 2, 3] and not read_health(workspace).problems


def test_work_on_the_queue_changes_nothing_there_and_no_attachment_is_fetched(workspace, helpdesk):
    made = [helpdesk.add(f"Question {number}") for number in range(3)]
    helpdesk.write(made[0], ANN, "See the picture.", files=[("lamp.png", b"pixels")])
    sync.sync(workspace)
    first, second, third = (read_snapshot(workspace, str(ticket.id)) for ticket in made)
    queue.close(workspace, first.ticket_id, first.seen, "")
    queue.snooze(workspace, second.ticket_id, second.seen, "", now() + timedelta(days=1))
    queue.toggle_mine(workspace, third.ticket_id)
    sync.sync(workspace)
    assert stored(workspace)[1][0] == "done" and not any(map(is_post, helpdesk.log))
    assert not any("attach" in each.path or "lamp" in each.path for each in helpdesk.log)
    assert not list(workspace.attachments.glob("*"))


def test_a_ticket_that_the_agent_may_no_longer_see_leaves_the_queue(workspace, helpdesk):
    hidden, _ = helpdesk.add("For another team"), helpdesk.add("For us")
    helpdesk.wait()
    sync.sync(workspace)
    helpdesk.touch(hidden)
    helpdesk.before = lambda request: "/1/" in f"{request.path}/" and (403, {})
    sync.sync(workspace)
    assert [status for _, (status, _) in sorted(stored(workspace).items())] == ["done", "open"]


@pytest.mark.parametrize("change", [{"is_public": False}, {"text": "Card ▇▇▇▇ is refunded."}])
def test_a_model_that_learned_a_hidden_or_redacted_reply_is_withdrawn(workspace, helpdesk, change):
    ticket = helpdesk.add("Refund?", "Card 4111 is refunded.")
    helpdesk.wait()
    sync.sync(workspace)
    with workspace.database.write() as connection:
        lessons = [models.TrainedExample(one.id, one.ticket_id, "") for one in examples.approved(connection)]
        models.add(connection, lessons, id="tuned", parent_id="starter", card={})
        models.activate(connection, "tuned")
    ticket.messages[1] = replace(ticket.messages[1], **change)
    helpdesk.touch(ticket)
    sync.sync(workspace)
    assert "4111" not in str(learned(workspace)) and find(workspace).id == "starter"
