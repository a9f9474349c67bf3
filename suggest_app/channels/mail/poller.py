"""Bringing in a mailbox's new mail. Reading a mail twice is harmless, so the cursor moves only afterwards."""

import threading
from collections.abc import Callable
from datetime import timedelta

from imap_tools import BaseMailBox

from store import imports, mailboxes
from store.database import Connection
from store.keys import now
from store.leases import Lease
from suggest_app.channels.mail import connections, leases
from suggest_app.channels.mail.audience import ancestors_of, recipients_of
from suggest_app.channels.mail.bounces import record_bounce, reports_failure
from suggest_app.channels.mail.imap import Folder, sent_folder
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.errors import UserError, explain
from suggest_app.importers import saving
from suggest_app.importers.roster import Roster, Team
from suggest_app.importers.threads import Post, Thread
from suggest_app.workspace import Workspace

CATCH_UP = timedelta(days=14)

Judge = Callable[[Connection, Thread, bool], bool]  # prepares a mail, and says whether to take it


class Poller:
    def __init__(
        self, workspace: Workspace, settings: MailSettings, session_id: str, stop: threading.Event
    ) -> None:
        self._workspace, self._settings, self._desk_id, self._stop = workspace, settings, session_id, stop
        self._team = Roster([*workspace.load(Team).addresses, *settings.own_addresses])
        self.added = 0

    def run(self) -> None:
        with connections.imap(self._settings) as box:
            self._read(box, self._settings.folder, self._judge_incoming)
            if (sent := sent_folder(box)) and sent != self._settings.folder:
                self._read(box, sent, self._judge_sent)

    def _read(self, box: BaseMailBox, folder_name: str, judge: Judge) -> None:
        folder, name = Folder(box, folder_name), leases.mailbox_name(self._settings, folder_name)
        with self._workspace.database.read() as connection:
            cursor = mailboxes.get(connection, name)
        # At first, and when the server has renumbered the folder, dates must stand in for the cursor.
        live = cursor is not None and cursor.uid_validity == folder.validity
        since = ((cursor and cursor.succeeded_at) or now()) - CATCH_UP
        uids = folder.after(cursor.last_uid) if cursor and live else folder.unanswered_since(since.date())
        for batch in folder.read(uids):
            if not leases.take(self._workspace, leases.mailbox_lease(self._settings), self._desk_id):
                return  # this session slept, and another has taken over
            self._take([arrival.thread for arrival in batch], judge, live)
            if live and batch:
                self._move_cursor(name, folder.validity, batch[-1].uid)
            if self._stop.is_set():
                raise UserError("The last check was stopped before its end.")
        if not live:
            self._move_cursor(name, folder.validity, folder.last_uid)

    def _move_cursor(self, name: str, validity: int, uid: int) -> None:
        with self._workspace.database.write() as connection:
            mailboxes.move_cursor(connection, name, validity, uid)

    def _take(self, threads: list[Thread], judge: Judge, live: bool) -> None:
        with self._workspace.database.write() as connection:
            new = [
                thread for thread in threads if not mailboxes.ticket_with(connection, [thread.posts[0].id])
            ]
            wanted = [thread for thread in new if judge(connection, thread, live)]
        self.added += saving.import_threads(
            self._workspace, wanted, "tickets", self._settings.own_addresses
        ).added

    def _judge_incoming(self, connection: Connection, thread: Thread, live: bool) -> bool:
        post, own = thread.posts[0], self._settings.own_addresses
        if post.kind == "automatic" and reports_failure(thread):
            record_bounce(connection, thread)
        ticket_id = mailboxes.ticket_with(connection, [thread.id, *ancestors_of(post)])
        if ticket_id and live:
            _keep_last(connection, ticket_id, post)
        elif not ancestors_of(post) and recipients_of(post) and recipients_of(post) <= own:
            post.role = "user"  # a colleague who writes only to the team's address wants an answer too
        if post.role is None and post.kind == "public" and self._team.is_agent(post.author):
            post.kind = "unknown"  # anyone can forge From, so only Sent teaches us the team's replies
        return True

    def _judge_sent(self, connection: Connection, thread: Thread, live: bool) -> bool:
        """From Sent we take only what bears on the queue: a colleague's mail about an open ticket."""
        thread.posts[0].role = "assistant"
        ticket_id = mailboxes.ticket_with(connection, ancestors_of(thread.posts[0]))
        return ticket_id is not None and imports.state_of(connection, ticket_id).status == "open"


def _keep_last(connection: Connection, ticket_id: str, post: Post) -> None:
    """A mail that crossed with our reply is unanswered, so it must follow it and reopen the ticket."""
    if (spoken_at := imports.state_of(connection, ticket_id).spoken_at) and post.sent_at:
        post.sent_at = max(post.sent_at, spoken_at + timedelta(milliseconds=1))


def check_mailbox(workspace: Workspace, session_id: str, stop: threading.Event) -> int:
    """Fetch new mail, unless another session does that. Returns how many messages were added."""
    settings = workspace.load(MailSettings)
    if not settings.imap_host:
        return 0
    poller = Poller(workspace, settings, session_id, stop)
    run_check(workspace, leases.mailbox_lease(settings), session_id, poller.run)
    return poller.added


def run_check(
    workspace: Workspace, lease: Lease, session_id: str, work: Callable[[], int | None]
) -> int | None:
    """Do `work` under the lease, and record how it went. A session that fails gives the lease up."""
    if not connections.take_turn(workspace, lease, session_id, lease.name):
        return None
    added, cause = None, ""
    try:
        added = work()
    except (UserError, OSError) as error:
        cause = explain(error)
    with workspace.database.write() as connection:
        mailboxes.record_check(connection, lease.name, cause)
        if cause:
            leases.release(connection, lease, session_id)
    return added
