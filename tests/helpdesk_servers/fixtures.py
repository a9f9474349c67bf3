"""Fixtures that connect the workspace to a stand-in, and helpers that read what it then holds."""

import pytest

from store import examples
from suggest_app.channels import outbox
from suggest_app.channels.helpdesks import accounts, client
from suggest_app.channels.helpdesks.settings import SECRET_VARIABLE, settings_for
from suggest_app.workflows import queue
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.sending import Reply, send_reply
from tests.helpdesk_servers import STAND_INS
from tests.helpdesk_servers.stand_in import SECRET, certificates


@pytest.fixture(scope="session")
def helpdesk_tls(tmp_path_factory):
    return certificates(tmp_path_factory.mktemp("helpdesk"))


@pytest.fixture
def kind():
    return "zendesk"


@pytest.fixture
def server(kind, helpdesk_tls, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(client, "RETRY_PAUSES", (0, 0))
    client.PACES.clear()
    with STAND_INS[kind](helpdesk_tls[0]) as running:
        running.settings = settings_for(kind, running.url, "suggest", helpdesk_tls[1])
        yield running


@pytest.fixture
def helpdesk(server, workspace, monkeypatch):
    """A stand-in that the workspace is connected to, as on a server."""
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    accounts.connect(workspace, server.settings)
    return server


def stored(workspace):
    """Gives each ticket's status and public texts, by its id at the helpdesk."""
    return {
        int(ticket["imported_id"]): (ticket["status"], [message["content"] for message in ticket["messages"]])
        for ticket in queue.all_tickets(workspace)
    }


def learned(workspace):
    with workspace.database.read() as connection:
        return sorted(example.text for example in examples.approved(connection))


def answer(workspace, remote_id, text, **more):
    ticket = read_snapshot(workspace, str(remote_id))
    return send_reply(workspace, Reply(ticket.ticket_id, text, seen=ticket.seen, **more))


def unsettled(workspace):
    return outbox.unsettled(workspace, outbox.EVERY)
