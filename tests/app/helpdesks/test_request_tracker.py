"""Runs the whole loop against a real Request Tracker, as an agent with ordinary rights."""

import io
import os
from contextlib import closing

import pytest

from store import documents
from suggest_app.channels.helpdesks.client import Client, Unacknowledged
from suggest_app.workflows import sync
from tests.helpdesk_servers.fixtures import answer, learned, stored, unsettled
from tests.helpdesk_servers.request_tracker import SERVER, RequestTracker


@pytest.fixture
def rt(tmp_path, monkeypatch):
    if not SERVER.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Request Tracker: see .ci/run")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with closing(RequestTracker(tmp_path)) as running:
        yield running


def test_the_whole_loop(rt, workspace, cli, secrets, monkeypatch, tmp_path):
    old, lamp = rt.open_ticket("Refund", "Where is my refund?"), rt.open_ticket("Lamp", "My lämp is broken.")
    rt.write("root", old, "She is a regular.", "comment")
    rt.write("root", old, "Refunds take five days.", Status="resolved")
    rt.call(
        "root", "POST", "article", Class="General", Name="Returns", CustomFields={"Content": "Send it back."}
    )

    for token, complaint in (("1-14-0f", "refused the sign-in"), (rt.tokens["ann"], "not an agent's")):
        monkeypatch.setattr("sys.stdin", io.StringIO(token))
        assert complaint in cli("connect", "rt", rt.url).err
    monkeypatch.setattr("sys.stdin", io.StringIO(rt.tokens["sam"] + "\n"))
    assert "as Sam Reed" in cli("connect", "rt", f"{rt.url}/Ticket/Display.html?id=1").err
    assert list(secrets.values()) == [rt.tokens["sam"]]
    assert cli("sync", "--json").rows == [{"added": 4, "waiting": 0, "to_decide": 0}]
    assert stored(workspace) == {
        1: ("history", ["Where is my refund?", "Refunds take five days."]),
        2: ("open", ["My lämp is broken."]),
    }
    assert learned(workspace) == ["Refunds take five days."]
    with workspace.database.read() as connection:
        assert [(row.title, row.text) for row in documents.standing(connection, "articles")] == [
            ("Returns", "Send it back.")
        ]

    # RT mails the reply with its file, and never the note.
    (label := tmp_path / "label.png").write_bytes(bytes(range(256)))
    assert cli("note", lamp, "--text", "Third lamp this month.").err == "Posted.\n"
    assert (
        cli("reply", lamp, "--text", "A new lämp is on its way.", "--send", "--attach", label).err
        == "Posted.\n"
    )
    texts = [mail.get_body(["plain"]).get_content() for mail in rt.mail_to("ann@example.com")]
    assert [sum(words in text for text in texts) for words in ("new lämp", "Third lamp")] == [1, 0]

    # A reply that the customer overtakes is stopped.
    answer(workspace, lamp, "Anything else?")
    rt.write("ann", lamp, "It works again.")
    sync.sync(workspace)
    assert [(entry.state, entry.detail[:24]) for entry in unsettled(workspace)] == [
        ("failed", "The customer wrote again")
    ]
    assert stored(workspace)[2][0] == "open"

    # A reply whose acknowledgement is lost is found there.
    def unacknowledged(*arguments, change=Client.change, **options):
        change(*arguments, **options)
        raise Unacknowledged("It timed out.")

    monkeypatch.setattr(Client, "change", unacknowledged)
    answer(workspace, lamp, "Glad to hear it.")
    sync.send_outbox(workspace)
    assert [entry.text for entry in unsettled(workspace)] == ["Anything else?"]
    assert sum("Glad to hear" in mail.get_body(["plain"]).get_content() for mail in rt.mail_to("ann@")) == 1

    # A merge and a deletion follow, the library included.
    twin = rt.open_ticket("Lamp again", "And the bulb?")
    sync.sync(workspace)
    rt.call("root", "PUT", f"ticket/{twin}", MergeInto=lamp)
    rt.call("root", "PUT", f"ticket/{old}", Status="deleted")
    monkeypatch.setattr("suggest_app.channels.helpdesks.poller.RELIST_SECONDS", 0)
    assert cli("sync").code == 0
    assert list(stored(workspace)) == [2]
    assert sorted(stored(workspace)[2][1]) == sorted(
        [
            "My lämp is broken.",
            "A new lämp is on its way.",
            "Anything else?",
            "It works again.",
            "Glad to hear it.",
            "And the bulb?",
        ]
    )
    assert learned(workspace) == []
