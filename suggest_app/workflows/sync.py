"""One round of mail: the outbox, the mailbox and the watched folder. Each can fail alone, and each is done
by one desk at a time. A desk keeps such a duty until it fails at it or leaves."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from store import leases as leases_store
from store import mailboxes
from store.leases import Lease
from suggest_app.channels import outbox
from suggest_app.channels.mail import connections, leases, smtp
from suggest_app.channels.mail.poller import Poller
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.errors import UserError, explain
from suggest_app.workflows import sessions, watched_folder
from suggest_app.workspace import Workspace


def sync(workspace: Workspace, session_id: str = "", stop: threading.Event | None = None) -> int:
    """Returns how many messages arrived. What went wrong is recorded, for `mail_health.look`."""
    if not session_id:
        with sessions.session(workspace) as passing:
            return sync(workspace, passing, stop)
    settings = workspace.load(MailSettings)
    poll, from_files = Poller(workspace, settings, session_id, stop or threading.Event()), 0
    send_outbox(workspace, session_id)
    if settings.imap_host:
        _check(workspace, leases.mailbox_lease(settings), session_id, poll.run)
    if settings.watched_folder:
        take_files = partial(watched_folder.take_new_files, workspace, settings)
        from_files = _check(workspace, leases.folder_lease(workspace, settings), session_id, take_files) or 0
    return poll.added + from_files


def send_outbox(workspace: Workspace, session_id: str = "") -> None:
    if not session_id:
        with sessions.session(workspace) as passing:
            send_outbox(workspace, passing)
    elif workspace.load(MailSettings).smtp_host and _takes_turn(
        workspace, leases.OUTBOX, session_id, outbox.SERVER
    ):
        if not smtp.empty_outbox(workspace) and outbox.obstacle(workspace):
            with workspace.database.write() as connection:
                leases_store.release(connection, leases.OUTBOX, session_id)
        with suppress(UserError):  # the copies wait for the next round, whose check reports the mailbox
            smtp.file_copies(workspace)


def _check(workspace: Workspace, lease: Lease, session_id: str, work: Callable[[], int | None]) -> int | None:
    if not _takes_turn(workspace, lease, session_id, lease.name):
        return None
    added, cause = None, ""
    try:
        added = work()
    except (UserError, OSError) as error:
        cause = explain(error)
    with workspace.database.write() as connection:
        mailboxes.record_check(connection, lease.name, cause)
        if cause:
            leases_store.release(connection, lease, session_id)
    return added


def _takes_turn(workspace: Workspace, lease: Lease, session_id: str, source: str) -> bool:
    """A desk without the password never does, and says so only while nobody else is on duty."""
    if leases.is_anothers(workspace, lease, session_id):
        return False
    try:
        if lease.kind != "folder":
            connections.saved_secret(workspace.load(MailSettings))
    except UserError as error:
        with workspace.database.write() as connection:
            mailboxes.record_check(connection, source, str(error))
            leases_store.release(connection, lease, session_id)
        return False
    return leases.take(workspace, lease, session_id)
