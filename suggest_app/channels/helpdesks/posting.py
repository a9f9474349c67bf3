"""Posts the outbox's replies and notes to the helpdesk, each at most once.

No helpdesk takes an idempotency key. So the thread is read just before a post, which stops a reply if the
ticket has moved on and finds one that an earlier attempt left there. A post that is not acknowledged is
looked for in the same way. If it is not there it may still be on its way, so only a person repeats it.
"""

from contextlib import suppress
from functools import partial

from store import helpdesks, mailboxes, outbox
from suggest_app.channels.helpdesks import accounts, mirror, poller
from suggest_app.channels.helpdesks.adapter import Adapter, Outgoing, RemoteTicket
from suggest_app.channels.helpdesks.client import Refused, Unacknowledged, Unavailable
from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.channels.outbox import (
    OutboxEntry,
    Outcome,
    attached_files,
    attempt_once,
    is_still,
    unsettled,
)
from suggest_app.errors import UserError
from suggest_app.importers.threads import Thread
from suggest_app.workspace import Workspace

_COLLIDED = "Someone changed the ticket at the same moment."
_ROUNDS = 3  # of reading and posting, while others keep changing the ticket without a word to the customer


def send_outbox(workspace: Workspace) -> None:
    """Post what is due of this agent's. Colleagues post their own, each under their own sign-in."""
    settings = workspace.load(HelpdeskSettings)
    if not (due := [entry for entry in _own_entries(workspace, settings) if entry.due]):
        return
    try:
        with accounts.opened(settings) as helpdesk:
            with workspace.database.read() as connection:
                asked = helpdesks.position(connection, settings.url, "pause").get("until", 0)
            helpdesk.client.pace.retry_at = max(helpdesk.client.pace.retry_at, asked)
            for entry in due:
                _send(workspace, helpdesk, entry)
    except UserError as error:  # they wait for the next sync
        with workspace.database.write() as connection:
            mailboxes.record_check(connection, settings.url, str(error))


def _own_entries(workspace: Workspace, settings: HelpdeskSettings) -> list[OutboxEntry]:
    entries = [entry for entry in unsettled(workspace, ["helpdesk"]) if entry.sender == settings.user_id]
    with workspace.database.read() as connection:
        links = [helpdesks.link_of(connection, entry.ticket_id) for entry in entries]
    return [entry for entry, link in zip(entries, links, strict=True) if link and link.url == settings.url]


def _send(workspace: Workspace, helpdesk: Adapter, entry: OutboxEntry) -> None:
    for _ in range(_ROUNDS):
        try:
            current = _read_again(workspace, helpdesk, entry.ticket_id)
        except Refused as error:
            if error.is_about_connection:
                raise
            return _give_up(workspace, entry, str(error))
        if current is None:
            continue
        outcome = attempt_once(workspace, entry, partial(_post, workspace, helpdesk, entry, *current))
        if outcome and outcome.state in ("filed", "unknown"):
            with suppress(UserError):  # the next sync finds the message too
                _read_again(workspace, helpdesk, entry.ticket_id)
        retry = [one for one in unsettled(workspace, ["helpdesk"]) if one.reply_id == entry.reply_id]
        if not (outcome and outcome.detail == _COLLIDED and retry and retry[0].state == "deferred"):
            return None
        entry = retry[0]
    return None


def _read_again(
    workspace: Workspace, helpdesk: Adapter, ticket_id: str
) -> tuple[RemoteTicket, Thread] | None:
    """Read and save a ticket as it is now. Returns None when another session saved it meanwhile."""
    with workspace.database.read() as connection:
        link = helpdesks.link_of(connection, ticket_id)
    ticket = helpdesk.find(link.remote_id) if link else None
    reading = link and poller.read(helpdesk, link.remote_id, link.version, ticket, helpdesk.client.clock)
    if not (ticket and reading and reading.thread and reading.thread.posts):
        raise Refused(f"The ticket was deleted or merged in {helpdesk.settings.name}.", 404)
    mirror.save(workspace, helpdesk.settings.url, [reading])
    return None if reading.is_stale else (ticket, reading.thread)


def _post(
    workspace: Workspace, helpdesk: Adapter, entry: OutboxEntry, ticket: RemoteTicket, thread: Thread
) -> Outcome:
    try:
        remote_id = helpdesk.post(ticket, thread, _outgoing(workspace, entry))
    except (Unacknowledged, *accounts.MISSHAPEN) as error:
        return Outcome(
            "unknown", str(error) if isinstance(error, UserError) else "The answer had an unknown shape."
        )
    except Refused as error:
        if error.status == 409:
            return Outcome("deferred", _COLLIDED)
        return Outcome("deferred" if error.is_about_connection else "failed", str(error))
    except UserError as error:
        return Outcome("deferred" if isinstance(error, Unavailable) else "failed", str(error))
    if remote_id:
        with workspace.database.write() as connection:
            helpdesks.link_message(connection, entry.reply_id, remote_id)
            helpdesks.change_link(connection, helpdesk.settings.url, ticket.id, stamp=None)
    return Outcome("filed")


def _outgoing(workspace: Workspace, entry: OutboxEntry) -> Outgoing:
    """Read the message to post. Its visibility is that of its stored row, and is set nowhere else."""
    with workspace.database.read() as connection:
        text = outbox.get(connection, entry.reply_id).content.decode()
        files = attached_files(workspace, connection, entry.reply_id)
    return Outgoing(text, not entry.is_note, tuple(files))


def _give_up(workspace: Workspace, entry: OutboxEntry, cause: str) -> None:
    with workspace.database.write() as connection:
        if is_still(connection, entry.reply_id, entry.attempt, entry.state):
            outbox.advance(connection, entry.reply_id, entry.attempt + 1, "failed", cause)
