import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email import message_from_bytes, policy

import pytest

from store import tickets
from suggest_app.channels import outbox
from suggest_app.channels.mail import health, smtp
from suggest_app.channels.mail.parsing import read_message
from suggest_app.channels.protocol import Addressing
from suggest_app.errors import UserError
from suggest_app.importers import saving
from suggest_app.importers.threads import Headers, Person, Post, Thread
from suggest_app.workflows import sending
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Profile
from tests.mail_servers import PASSWORD, US, mail

pytest_plugins = ["tests.mail_servers"]

SENDER = """
import sys, pathlib, keyring
keyring.get_password = lambda *names: sys.argv[2]
from suggest_app.channels.mail.smtp import empty_outbox
from suggest_app.workspace import Workspace
empty_outbox(Workspace(pathlib.Path(sys.argv[1])))
"""


@pytest.fixture
def ticket(workspace, cli):
    def open_(thread=None, **headers):
        saving.import_threads(workspace, [thread or read_message(bytes(mail(**headers)))])
        return cli("tickets", "--json").rows[-1]["id"]

    return open_


@pytest.fixture
def queued(workspace, ticket, post_office):
    sending.send_reply(workspace, answer := Reply(ticket(cc="bo@home.example"), "It left today."))
    return answer


def state(workspace, answer):
    return outbox.delivery_states(workspace, answer.ticket_id)[answer.id]


@pytest.mark.on_both
def test_a_reply_joins_the_customers_thread_and_reaches_all_but_us(workspace, ticket, post_office):
    workspace.save(Profile("Sam", "Sam\nThe Shop"))
    people = {"to": f"{US}, cy@home.example", "cc": "Bo <bo@home.example>", "reply_to": "ann@work.example"}
    answer = Reply(ticket(references="<0@home.example>", subject="Größe", **people), "Es paßt.\n.\nBye")
    sending.send_reply(workspace, answer)
    assert state(workspace, answer) == "Waiting to send"
    assert smtp.empty_outbox(workspace) == 1
    [sent], [envelope] = post_office.mails, post_office.envelopes
    assert envelope.rcpt_tos == ["ann@work.example", "cy@home.example", "bo@home.example"]
    assert (sent["From"], sent["Reply-To"]) == (US, US)
    assert (sent["To"], sent["Cc"]) == ("ann@work.example", "cy@home.example, bo@home.example")
    assert (sent["Subject"], sent["In-Reply-To"]) == ("Re: Größe", "<1@home.example>")
    assert sent["References"] == "<0@home.example> <1@home.example>"
    assert sent["Message-ID"].endswith("@shop.example>")
    assert sent.get_body("plain").get_content().splitlines()[:6] == [
        "Es paßt.",
        ".",
        "Bye",
        "",
        "Sam",
        "The Shop",
    ]
    assert state(workspace, answer) == "Sent"


@pytest.mark.parametrize("way", ["smtp", "draft"])
def test_a_note_neither_clears_the_copies_nor_travels_in_the_mail(workspace, ticket, request, way):
    """chatwoot#837 and #5325. One note is an agent's, and one a forward to a supplier."""
    post_office = request.getfixturevalue("post_office") if way == "smtp" else None
    ticket_id = ticket(cc="bo@home.example")
    forward = Headers("<marker@shop.example>", "<1@home.example>", to=("marker@depot.example",))
    post = Post("assistant", "MARKER", forward.message_id, author=Person(email=US), headers=forward)
    assert ticket(Thread("mail", "<1@home.example>", [post], "MARKER")) == ticket_id
    with workspace.database.write() as connection:
        tickets.add_note(connection, ticket_id, "Sam", "MARKER")
    delivery = sending.send_reply(workspace, Reply(ticket_id, "It left today."))
    smtp.empty_outbox(workspace)
    raw = post_office.envelopes[0].content if post_office else delivery.path.read_bytes()
    assert b"It left today." in raw and b"Cc: bo@home.example" in raw
    assert b"marker" not in raw.lower()


def test_a_tweet_is_copied_with_its_handle_and_copied_is_not_sent(workspace, ticket, post_office):
    tweet = Thread("twitter", "1", [Post("user", "Help", "1", author=Person(id="ann"))])
    delivery = sending.send_reply(workspace, answer := Reply(ticket(tweet), "On it."))
    assert (delivery.transport, delivery.text) == ("clipboard", "@ann On it.")
    assert (smtp.empty_outbox(workspace), state(workspace, answer)) == (0, "Copied")


def test_without_a_server_mail_gets_a_draft(workspace, ticket):
    delivery = sending.send_reply(workspace, answer := Reply(ticket(), "It left today."))
    draft = message_from_bytes(delivery.path.read_bytes(), policy=policy.default)
    assert (draft["To"], draft["Cc"], draft["X-Unsent"]) == ("ann@home.example", None, "1")
    assert (draft["In-Reply-To"], state(workspace, answer)) == ("<1@home.example>", "Not sent yet")


@pytest.mark.parametrize(("decision", "words"), [("sent", "Sent"), ("discard", "Discarded")])
@pytest.mark.on_both
def test_a_draft_is_unsent_until_the_agent_decides(workspace, ticket, decision, words):
    sending.send_reply(workspace, answer := Reply(ticket(), "It left today."))
    report = health.read_health(workspace)
    assert (report.drafts, report.waiting, report.obstacle) == (1, 0, "")
    [draft] = outbox.unsettled(workspace)
    outbox.settle(workspace, draft, decision)
    assert (state(workspace, answer), outbox.unsettled(workspace)) == (words, [])


@pytest.mark.on_both
def test_the_agent_says_once_whom_to_answer_when_the_mail_does_not(workspace, cli, ticket):
    ticket_id = ticket(sender="no-reply@forms.example")
    with pytest.raises(UserError, match="whom to answer"):
        sending.send_reply(workspace, Reply(ticket_id, "It left today."))
    assert not cli("log", "--json").rows
    sending.send_reply(
        workspace, Reply(ticket_id, "It left today.", addressing=Addressing("ann@home.example"))
    )
    [row] = cli("tickets", "--json").rows
    assert (row["to"], row["customer"]) == (["ann@home.example"], {"name": "", "email": "ann@home.example"})


def test_a_copy_that_the_server_cannot_take_does_not_stop_the_customers_mail(workspace, ticket, post_office):
    post_office.refused["cy@gone.example"] = "450 Domain not found"
    post_office.offers_utf8 = False
    copies = "Cc: zoë@home.example, cy@gone.example, bo@bücher.example\r\n".encode()
    answer = Reply(ticket(read_message(copies + bytes(mail(subject="Größe")))), "Es paßt.")
    sending.send_reply(workspace, answer)
    smtp.empty_outbox(workspace)
    [sent], [envelope] = post_office.mails, post_office.envelopes
    assert (
        envelope.rcpt_tos == ["ann@home.example", "bo@xn--bcher-kva.example"] and envelope.content.isascii()
    )
    assert (sent["Subject"], sent.get_body("plain").get_content()[:8]) == ("Re: Größe", "Es paßt.")
    assert sent["To"] == "ann@home.example"
    assert (
        state(workspace, answer) == "Sent. The server refused the copy to zoë@home.example, cy@gone.example."
    )


@pytest.mark.parametrize("slot", ["{order_number}", "{{ticket.id}}", "[Customer name]"])
def test_a_leftover_slot_is_neither_logged_nor_sent(workspace, cli, ticket, post_office, slot):
    with pytest.raises(UserError, match=re.escape(slot)):
        sending.send_reply(workspace, Reply(ticket(), f"Order {slot} left."))
    assert not outbox.unsettled(workspace) and not cli("log", "--json").rows


def test_repeated_requests_and_racing_senders_give_one_mail(workspace, cli, queued, post_office):
    def send_again(_):
        sending.send_reply(workspace, queued)
        return smtp.empty_outbox(workspace)

    with ThreadPoolExecutor(4) as desks:
        assert sum(desks.map(send_again, range(8))) == 1
    assert len(post_office.mails) == len(cli("log", "--json").rows) == 1


@pytest.mark.parametrize(
    ("decision", "mails", "words", "status"),
    [("sent", 1, "Sent", "waiting"), ("again", 2, "Sent", "waiting"), ("discard", 1, "Discarded", "open")],
)
@pytest.mark.on_both
def test_a_lost_acknowledgement_waits_for_a_person(
    workspace, cli, queued, post_office, decision, mails, words, status
):
    post_office.answer = None
    smtp.empty_outbox(workspace)
    post_office.answer = "250 OK"
    smtp.empty_outbox(workspace)
    assert (len(post_office.mails), state(workspace, queued)) == (1, "May not have been sent")
    [letter] = outbox.unsettled(workspace)
    outbox.settle(workspace, letter, decision)
    smtp.empty_outbox(workspace)
    with pytest.raises(UserError, match="moved on"):
        outbox.settle(workspace, letter, "again")
    assert (len(post_office.mails), state(workspace, queued)) == (mails, words)
    assert len({sent["Message-ID"] for sent in post_office.mails}) == 1
    assert cli("tickets", "--json").rows[0]["status"] == status


def test_a_process_killed_in_the_middle_of_a_send_never_sends_again(
    workspace, queued, post_office, monkeypatch
):
    with subprocess.Popen([sys.executable, "-c", SENDER, workspace.folder, PASSWORD]) as desk:
        post_office.on_mail = desk.kill
    assert desk.returncode and state(workspace, queued) == "Sending"
    monkeypatch.setattr("suggest_app.channels.outbox._LONGEST_SEND", timedelta(0))
    smtp.empty_outbox(workspace)
    assert (len(post_office.mails), state(workspace, queued)) == (1, "May not have been sent")


@pytest.mark.parametrize(
    ("change", "cause"), [({"secret": "wrong"}, "refused the sign-in"), ({"authority": ""}, "not trusted")]
)
def test_mail_waits_while_the_server_cannot_be_used(workspace, account, queued, post_office, change, cause):
    authority = account().authority
    account(**change)
    assert smtp.empty_outbox(workspace) == 0
    assert cause in outbox.unsettled(workspace)[0].detail
    account(authority=authority)
    assert smtp.empty_outbox(workspace) == len(post_office.mails) == 1


def test_try_later_is_tried_later(workspace, queued, post_office, monkeypatch):
    post_office.answer = "451 Busy"
    smtp.empty_outbox(workspace)
    post_office.answer = "250 OK"
    assert smtp.empty_outbox(workspace) == 0
    later = outbox.now() + timedelta(minutes=2)
    monkeypatch.setattr(outbox, "now", lambda: later)
    assert smtp.empty_outbox(workspace) == len(post_office.mails) == 1


@pytest.mark.parametrize(
    ("refused", "words"),
    [("ann", "Not sent"), ("bo", "Sent. The server refused the copy to bo@home.example.")],
)
def test_only_a_refused_customer_stops_the_mail(workspace, queued, post_office, refused, words):
    post_office.refused[f"{refused}@home.example"] = "550 No such user"
    smtp.empty_outbox(workspace)
    assert (state(workspace, queued), len(post_office.mails)) == (words, refused == "bo")


def test_the_pause_doubles_and_the_tenth_try_is_the_last(workspace, queued, post_office, monkeypatch):
    def try_after(minutes):
        [entry] = outbox.unsettled(workspace)
        monkeypatch.setattr(outbox, "now", lambda: entry.since + timedelta(minutes=minutes))
        smtp.empty_outbox(workspace)
        return outbox.unsettled(workspace)[0].attempt

    post_office.answer = "451 Busy"
    assert [try_after(minutes) for minutes in (0, 0.9, 1, 1.9, 2, 3.9, 4)] == [1, 1, 2, 2, 3, 3, 4]
    assert [try_after(9999) for _ in range(7)] == [5, 6, 7, 8, 9, 10, 10]
    assert state(workspace, queued) == "Not sent"


@pytest.mark.parametrize(
    ("sender", "to", "is_quoted"),
    [
        ("ann@home.example", "ann@home.example", True),
        ("ann@home.example", "bo@home.example", False),
        ("no-reply@forms.example", "ann@home.example", False),
        ("kim@shop.example", "ann@home.example", False),
    ],
)
def test_only_its_own_writer_has_a_mail_quoted_back(workspace, ticket, post_office, sender, to, is_quoted):
    text = f"Pineapple {'x' * 20_000} overflow"
    ticket_id = ticket(text=text, sender=sender, in_reply_to="<0@home.example>")
    sending.send_reply(workspace, Reply(ticket_id, "It left today.", addressing=Addressing(to)))
    smtp.empty_outbox(workspace)
    for kind in ("plain", "html"):
        body = post_office.mails[0].get_body(kind).get_content()
        assert ("Pineapple" in body, "overflow" in body) == (is_quoted, False)


def test_a_folded_quote_is_not_sent_back(workspace, ticket, post_office):
    ticket_id = ticket(text="Pineapple\n\nOn 3 Jun 2024, Cy wrote:\n> folded", in_reply_to="<0@home.example>")
    sending.send_reply(workspace, Reply(ticket_id, "It left today."))
    smtp.empty_outbox(workspace)
    raw = post_office.envelopes[0].content
    assert b"> Pineapple" in raw and b"folded" not in raw
