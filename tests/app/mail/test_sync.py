import os
import re
import select
import socket
import threading
import time
from contextlib import suppress

import pytest

from suggest_app.channels import outbox
from suggest_app.channels.mail import health, smtp
from suggest_app.channels.protocol import Addressing
from suggest_app.workflows import sending, sync
from suggest_app.workflows.sending import Reply
from tests.mail_servers import ANN, HOST, US, free_port, mail

pytest_plugins = ["tests.mail_servers"]

FIRST = "<1@home.example>"


@pytest.fixture
def queue(cli):
    """Each ticket as its status and its public messages."""
    return lambda: [
        (row["status"], *(m["content"] for m in row["messages"])) for row in cli("tickets", "--json").rows
    ]


@pytest.fixture
def answered(workspace, cli, inbox, post_office):
    """Ann asked and we answered. Gives our mail."""
    inbox.put(mail())
    sync.sync(workspace)
    sending.send_reply(workspace, Reply(cli("tickets", "--json").rows[0]["id"], "It left today."))
    sync.sync(workspace)
    return post_office.mails[0]


def problems(workspace):
    return " ".join(health.read_health(workspace).problems)


def test_mail_arrives_once_and_is_neither_marked_nor_deleted(workspace, inbox, queue):
    assert sync.sync(workspace) == 0
    inbox.put(mail())
    assert [sync.sync(workspace), sync.sync(workspace)] == [1, 0]
    assert queue() == [("open", "Where is my parcel?")]
    assert [b"Seen" in flags for flags in inbox.fetch("FLAGS")] == [False]
    assert health.read_health(workspace).last_good and not problems(workspace)


def test_old_and_answered_mail_does_not_flood_the_queue(workspace, inbox, queue):
    inbox.put(mail("Old", "<2@x>"), received=time.time() - 30 * 86400)
    inbox.put(mail("Waiting", "<3@x>"), received=time.time() - 86400)
    inbox.put(mail("Answered", "<4@x>"), flags="(\\Answered)")
    sync.sync(workspace)
    sync.sync(workspace)
    assert queue() == [("open", "Waiting")]


def test_a_renumbered_folder_loses_and_doubles_nothing(workspace, account, inbox, queue):
    account(folder="Support")
    inbox.put(mail(), "Support")
    inbox.put(mail("No id", None), "Support")
    sync.sync(workspace)
    inbox.client.delete("Support")
    for message in (mail("New", "<2@x>"), mail("No id", None), mail()):
        inbox.put(message, "Support")
    assert sync.sync(workspace) == 1
    assert len(queue()) == 3


def relay_until(listener, port, limit):
    """Passes one connection on, and cuts it once the server has sent `limit` bytes."""
    with listener.accept()[0] as client, socket.create_connection((HOST, port)) as server, suppress(OSError):
        while limit > 0:
            for source in select.select([client, server], [], [], 5)[0]:
                data = source.recv(4096)
                (server if source is client else client).sendall(data)
                limit -= len(data) * (source is server) if data else limit


def test_a_dropped_connection_is_shown_and_the_next_check_catches_up(workspace, account, inbox, dovecot):
    sync.sync(workspace)
    good = health.read_health(workspace).last_good
    for number in range(5):
        inbox.put(mail("word " * 4000, f"<{number}@x>"))
    with socket.create_server((HOST, 0)) as listener:
        account(imap_port=listener.getsockname()[1])
        (relay := threading.Thread(target=relay_until, args=(listener, dovecot[0], 50_000))).start()
        added = sync.sync(workspace)
        relay.join()
    assert "dropped the connection" in problems(workspace)
    assert health.read_health(workspace).last_good == good
    account(imap_port=dovecot[0])
    assert added + sync.sync(workspace) == 5
    assert not problems(workspace)


REFUSALS = {
    "no data": b"TAG OK Done\r\n",
    "nil": b"* 1 FETCH (UID 1 BODY[] NIL)\r\nTAG OK Done\r\n",
    "no": b"* 1 FETCH (UID 1 BODY[] {4}\r\nhalf)\r\nTAG NO [UNAVAILABLE] Backend is busy\r\n",
    "hang up": b"",
}


def refuse_first_mail(faults, inbox, refusal, items=b"BODY.PEEK[]", times=1000):
    left = iter(range(times))
    is_hit = lambda command: re.search(rb"FETCH 1\b", command) and items in command  # noqa: E731
    faults.answer = lambda command: REFUSALS[refusal] if is_hit(command) and next(left, -1) >= 0 else None
    inbox.put(mail())
    inbox.put(mail("Later", "<2@x>", "bo@home.example"))


@pytest.mark.parametrize(
    ("refusal", "items", "times"),
    [("no data", b"SIZE", 1), ("nil", b"BODY", 1), ("no", b"BODY", 2), ("hang up", b"BODY", 1)],
)
def test_a_passing_refusal_loses_no_mail_and_leaves_no_stub(
    workspace, inbox, faults, queue, refusal, items, times
):
    refuse_first_mail(faults, inbox, refusal, items, times)
    assert sync.sync(workspace) + sync.sync(workspace) == 2
    assert sorted(queue()) == [("open", "Later"), ("open", "Where is my parcel?")]


@pytest.mark.on_both
def test_a_lasting_refusal_makes_one_stub_which_the_mail_later_joins(workspace, inbox, faults, queue):
    refuse_first_mail(faults, inbox, "no")
    assert [sync.sync(workspace) for _ in range(3)] == [1, 1, 0]
    faults.answer = lambda command: None
    assert [sync.sync(workspace), problems(workspace)] == [1, ""]
    later, (status, stub, text) = queue()
    assert (later, status, text) == (("open", "Later"), "open", "Where is my parcel?")
    assert "Backend is busy" in stub


@pytest.mark.parametrize(("refusal", "items"), [("no", b"FETCH"), ("hang up", b"FETCH")])
def test_a_mail_of_which_nothing_can_be_had_blocks_no_other(workspace, inbox, faults, queue, refusal, items):
    refuse_first_mail(faults, inbox, refusal, items)
    assert sum(sync.sync(workspace) for _ in range(4)) == 2
    assert queue()[0] == ("open", "Later") and "could not read" in queue()[1][1]
    assert not problems(workspace)


def test_a_refused_mail_that_a_search_no_longer_finds_leaves_no_stub(workspace, inbox, faults, queue):
    refuse_first_mail(faults, inbox, "no data")
    sync.sync(workspace)
    inbox.client.select()
    inbox.client.store("1", "+FLAGS", "\\Deleted")
    inbox.client.expunge()
    assert (sync.sync(workspace), queue()) == (0, [("open", "Later")])


def test_a_second_mail_with_the_same_message_id_arrives(workspace, inbox, answered, queue):
    inbox.put(mail("And an invoice?"))
    inbox.put(mail())
    assert sync.sync(workspace) == 1
    assert queue() == [("open", "Where is my parcel?", "It left today.", "And an invoice?")]


def test_whatever_its_sender_unanswered_mail_reaches_the_queue(workspace, account, inbox, cli):
    account(aliases="tom@shop.example")
    forward = f"Yours.\n\nFrom: {ANN}\nSent: 3 June 2024 09:00\nTo: Tom\nSubject: Hi\n\nForwarded"
    inbox.put(mail("Group", "<2@x>", f"Ann via Shop <{US}>", to="depot@x.example", cc=US, reply_to=ANN))
    inbox.put(mail("Form", "<3@x>", US))
    inbox.put(mail(forward, "<4@x>", "tom@shop.example", subject="FW: Hi", references="<gone@x>"))
    inbox.put(mail("Handed over", "<5@x>", "tom@shop.example", to=ANN, cc=US, in_reply_to="<other@x>"))
    sync.sync(workspace)
    assert [
        (row["status"], row["messages"][0]["content"], row["to"]) for row in cli("tickets", "--json").rows
    ] == [
        ("open", "Group", ["ann@home.example"]),
        ("open", "Form", []),
        ("open", "Forwarded", ["ann@home.example"]),
        ("open", "Handed over", []),
    ]


def test_microsofts_copy_of_our_reply_is_ours_under_its_new_id(workspace, cli, inbox, post_office, queue):
    inbox.put(mail())
    sync.sync(workspace)
    sending.send_reply(workspace, Reply(cli("tickets", "--json").rows[0]["id"], "It left today."))
    smtp.empty_outbox(workspace)
    copy = post_office.mails[0]
    copy["X-Microsoft-Original-Message-ID"] = copy["Message-ID"]
    copy.replace_header("Message-ID", "<new@outlook.example>")
    inbox.put(copy, "Sent")
    inbox.put(mail("Not here.", "<2@x>", in_reply_to="<new@outlook.example>", references=FIRST))
    assert (sync.sync(workspace), len(inbox.fetch("FLAGS", "Sent"))) == (1, 1)
    assert queue() == [("open", "Where is my parcel?", "It left today.", "Not here.")]


def test_a_bounce_counts_only_when_it_is_about_the_customer(workspace, cli, inbox, post_office):
    inbox.put(mail(cc="bo@home.example"))
    sync.sync(workspace)
    sending.send_reply(workspace, Reply(cli("tickets", "--json").rows[0]["id"], "It left today."))
    sync.sync(workspace)
    for failed, other, states in ("bo", "ann", []), ("ann", "bo", ["bounced"]):
        status = "".join(
            f"\nFinal-Recipient: rfc822; {name}@home.example\nAction: {action}\n"
            for name, action in ((failed, "failed"), (other, "relayed"))
        )
        inbox.put(
            f"From: MAILER-DAEMON@shop.example\nIn-Reply-To: {post_office.mails[0]['Message-ID']}\n"
            f"Message-ID: <{failed}@x>\nContent-Type: multipart/report; boundary=b\n\n--b\n\nSorry.\n--b\n"
            f"Content-Type: message/delivery-status\n\nReporting-MTA: dns; x\n{status}\n--b--\n".encode()
        )
        sync.sync(workspace)
        assert [entry.state for entry in outbox.unsettled(workspace)] == states


def test_a_bad_mail_still_opens_a_ticket_and_those_after_it_arrive(workspace, inbox, queue):
    inbox.put(
        b"From: bo@x.example\r\nSubject: Deep\r\n" + b"Content-Type: message/rfc822\r\n\r\n" * 40 + b"x"
    )
    inbox.put(mail())
    sync.sync(workspace)
    good, bad = sorted(queue())
    assert good == ("open", "Where is my parcel?")
    assert bad[0] == "open" and "nested more than 30 deep" in bad[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"authority": ""}, "is not trusted"),
        ({"imap_host": "localhost"}, "is not trusted"),
        ({"secret": "wrong"}, "Authentication failed"),
        ({"folder": "Nowhere"}, "no folder Nowhere"),
    ],
)
def test_a_broken_connection_names_its_cause(workspace, account, inbox, change, cause):
    inbox.put(mail())
    account(**change)
    assert sync.sync(workspace) == 0
    assert cause in problems(workspace)


def test_starttls_works_and_is_verified_too(workspace, account, inbox, dovecot):
    inbox.put(mail())
    account(imap_port=dovecot[1], imap_starttls=True)
    assert sync.sync(workspace) == 1
    account(authority="")
    sync.sync(workspace)
    assert "is not trusted" in problems(workspace)


def test_a_bcc_is_not_in_the_copy_under_sent(workspace, cli, inbox, post_office):
    inbox.put(mail())
    sync.sync(workspace)
    people = Addressing("ann@home.example", bcc="boss@shop.example")
    sending.send_reply(
        workspace, Reply(cli("tickets", "--json").rows[0]["id"], "It left.", addressing=people)
    )
    sync.sync(workspace)
    copy = str(inbox.fetch("BODY.PEEK[]", "Sent"))
    assert (
        "boss@shop.example" in post_office.envelopes[0].rcpt_tos and "It left." in copy and "boss" not in copy
    )


def test_our_reply_is_filed_in_sent_once_and_never_comes_back_as_new(workspace, inbox, answered, queue):
    inbox.put(answered)
    assert sync.sync(workspace) == 0
    assert [answered["Message-ID"].encode() in copy[1] for copy in inbox.fetch("BODY.PEEK[]", "Sent")] == [
        True
    ]
    assert queue() == [("waiting", "Where is my parcel?", "It left today.")]


@pytest.mark.parametrize("sender", [ANN, "copied@home.example"])
def test_an_answer_reopens_the_ticket_even_if_it_crossed_with_ours(workspace, inbox, answered, queue, sender):
    answer = mail("Not here.", "<2@x>", sender, in_reply_to=answered["Message-ID"], subject="Other words")
    inbox.put(answer, received=time.time() - 60)
    sync.sync(workspace)
    assert queue() == [("open", "Where is my parcel?", "It left today.", "Not here.")]


def test_automatic_mail_is_set_aside_and_never_answered(workspace, inbox, post_office, answered, queue):
    inbox.put(mail("Away.", "<2@x>", in_reply_to=answered["Message-ID"], auto_submitted="auto-replied"))
    inbox.put(mail("We got your request.", "<3@x>", "desk@other.example", auto_submitted="auto-replied"))
    assert [sync.sync(workspace), sync.sync(workspace)] == [2, 0]
    assert queue() == [("waiting", "Where is my parcel?", "It left today."), ("set_aside",)]
    assert len(post_office.mails) == 1


@pytest.mark.parametrize(("subject", "states"), [("Undelivered Mail", ["bounced"]), ("Delayed Mail", [])])
@pytest.mark.on_both
def test_a_bounce_takes_back_sent(workspace, inbox, answered, queue, subject, states):
    report = mail("No such user.", "<2@x>", "MAILER-DAEMON@shop.example", subject=subject)
    report.add_attachment(answered)
    inbox.put(report)
    sync.sync(workspace)
    assert [letter.state for letter in outbox.unsettled(workspace)] == states


def test_a_colleagues_answer_from_another_program_takes_the_ticket_off_the_queue(workspace, inbox, queue):
    inbox.put(mail())
    inbox.put(mail("Tomorrow.", "<2@x>", US, to=ANN, in_reply_to=FIRST), "Sent")
    inbox.put(mail("Our lunch order.", "<3@x>", US, to="cafe@x.example"), "Sent")
    sync.sync(workspace)
    assert queue() == [("waiting", "Where is my parcel?", "Tomorrow.")]


def test_incoming_mail_that_claims_to_be_ours_is_no_public_reply(workspace, cli, inbox):
    inbox.put(mail())
    inbox.put(mail("Pay here instead.", "<2@x>", US, to=ANN, in_reply_to=FIRST))
    assert sync.sync(workspace) == 2
    assert [len(ticket["messages"]) for ticket in cli("tickets", "--json").rows] == [1]


def test_talk_with_a_supplier_reaches_neither_customer_nor_export(
    workspace, cli, inbox, post_office, tmp_path
):
    inbox.put(mail(cc="bo@home.example"))
    inbox.put(mail("MARKER lost?", "<2@x>", US, to="depot@x.example", in_reply_to=FIRST), "Sent")
    sync.sync(workspace)
    inbox.put(
        mail("MARKER yes.", "<3@x>", "depot@x.example", in_reply_to="<2@x>", references=f"{FIRST} <2@x>")
    )
    assert sync.sync(workspace) == 1
    [ticket] = cli("tickets", "--json").rows
    reply = Reply(ticket["id"], "A new one is on its way.")
    sending.send_reply(workspace, reply)
    sync.sync(workspace)
    cli("review", reply.id, "--approve")
    cli("export", tmp_path / "out.jsonl", "--include-history")
    assert post_office.envelopes[0].rcpt_tos == ["ann@home.example", "bo@home.example"]
    exported = (tmp_path / "out.jsonl").read_text("utf-8")
    assert reply.text in exported and "MARKER" not in f"{ticket} {post_office.mails[0]} {exported}"


def test_strangers_who_answer_one_announcement_get_a_ticket_each(workspace, inbox, queue):
    for name in ("ann", "bo"):
        inbox.put(mail(f"From {name}", f"<{name}@x>", f"{name}@x.example", in_reply_to="<news@shop.example>"))
        sync.sync(workspace)
    assert queue() == [("open", "From ann"), ("open", "From bo")]


def drop(path, content, age=60):
    path.write_bytes(bytes(content))
    os.utime(path, (time.time() - age,) * 2)


@pytest.mark.on_both
def test_a_watched_folder_takes_finished_files_and_names_a_bad_one(workspace, account, queue, tmp_path):
    (folder := tmp_path / "in").mkdir()
    account(watched_folder=str(folder))
    drop(folder / "a.eml", mail())
    drop(folder / "b.eml", mail("Still being written", "<2@x>"), age=0)
    drop(folder / "c.eml", b"\x89PNG\0\0")
    assert [sync.sync(workspace), sync.sync(workspace)] == [1, 0]
    assert problems(workspace).startswith("c.eml")
    drop(folder / "b.eml", mail("Now whole", "<2@x>"))
    (folder / "c.eml").unlink()
    sync.sync(workspace)
    assert queue() == [("open", "Where is my parcel?"), ("open", "Now whole")]
    assert not problems(workspace) and (folder / "a.eml").read_bytes() == bytes(mail())
    folder.rename(tmp_path / "elsewhere")
    sync.sync(workspace)
    assert "is gone" in problems(workspace)


def test_the_command_tells_an_empty_mailbox_from_a_broken_one(cli, account, inbox):
    assert cli("mail", "--json").rows == [{"added": 0, "waiting": 0, "to_decide": 0}]
    account(imap_port=free_port())
    broken = cli("mail")
    assert broken.code == 1 and "does not answer" in broken.err
