"""Brings in a mailbox's new mail. Reading a mail twice is harmless, so the cursor moves only afterwards.

A mail that the server will not hand over is postponed, and those after it go on. If the next check fails too,
a stub enters the queue in its place, and later checks still try for the mail itself.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta

from imap_tools import BaseMailBox

from store import imports, mailboxes
from store.database import Connection
from store.keys import now
from store.leases import Lease
from suggest_app.channels.mail import connections, leases
from suggest_app.channels.mail.audience import ancestors_of
from suggest_app.channels.mail.bounces import record_bounce, reports_failure
from suggest_app.channels.mail.imap import FetchedMail, Folder, sent_folder
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.errors import UserError, explain
from suggest_app.importers import mail_copies, saving
from suggest_app.importers.roster import Roster, Team
from suggest_app.importers.threads import Post, Thread
from suggest_app.workspace import Workspace

CATCH_UP = timedelta(days=14)  # older mail is history, and no longer waits for an answer

Judge = Callable[[Connection, Thread, bool], bool]  # prepares a mail, and says whether to take it


class Poller:
    def __init__(
        self, workspace: Workspace, settings: MailSettings, session_id: str, stop: threading.Event
    ) -> None:
        self._workspace, self._settings, self._session_id, self._stop = workspace, settings, session_id, stop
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
            cursor, postponed = mailboxes.get(connection, name), mailboxes.postponed(connection, name)
        waiting = {row.last_uid: row for row in postponed if row.uid_validity == folder.validity}
        # At first, and when the server has renumbered the folder, dates must stand in for the cursor.
        live = cursor is not None and cursor.uid_validity == folder.validity
        since = ((cursor and cursor.succeeded_at) or now()) - CATCH_UP
        uids = folder.after(cursor.last_uid) if cursor and live else folder.unanswered_since(since.date())
        for batch in folder.read([uid for uid in uids if uid not in waiting]):
            if not self._keeps_lease():
                return
            self._take(batch, judge, live)
            with self._workspace.database.write() as connection:
                for mail in batch:
                    if mail.refusal:
                        mailboxes.postpone(connection, name, folder.validity, mail.uid)
                if live:
                    mailboxes.move_cursor(connection, name, folder.validity, batch[-1].uid)
        if not live:
            with self._workspace.database.write() as connection:
                mailboxes.move_cursor(connection, name, folder.validity, folder.last_uid)
        # Last, so that a mail over which the server hangs up holds no other back.
        for batch in folder.read(list(waiting)):
            if not self._keeps_lease():
                return
            for mail in batch:
                row = waiting[mail.uid]
                self._retry(folder, name, mail, judge, has_stub=bool(row.error), since=row.checked_at)

    def _keeps_lease(self) -> bool:
        """Renew the lease. It is lost when this session has slept, and another has taken over."""
        if self._stop.is_set():
            raise UserError("The last check was stopped before its end.")
        return leases.take(self._workspace, leases.mailbox_lease(self._settings), self._session_id)

    def _retry(
        self, folder: Folder, name: str, mail: FetchedMail, judge: Judge, has_stub: bool, since: datetime
    ) -> None:
        """Save a postponed mail, or else its stub. Stop trying once that costs the connection each time."""
        if mail.refusal and not has_stub:
            mail = replace(mail, thread=folder.stub(mail.uid, mail.refusal), is_stub=True)
        self._take([mail], judge, live=True)
        with self._workspace.database.write() as connection:
            if mail.refusal and not (mail.error and has_stub) and now() - since < CATCH_UP:
                mailboxes.record_stub(connection, name, mail.uid, mail.refusal)
            else:
                mailboxes.forget_postponed(connection, name, mail.uid)

    def _take(self, batch: list[FetchedMail], judge: Judge, live: bool) -> None:
        wanted = []
        with self._workspace.database.write() as connection:
            for mail in batch:
                if mail.thread and judge(connection, mail.thread, live):
                    if mail.is_stub and mail.thread.posts[0].role == "assistant":
                        mail.thread.posts[0].kind = "unknown"  # our notice is no reply to learn from
                    wanted.append(mail.thread)
        own = self._settings.own_addresses
        self.added += saving.import_threads(self._workspace, wanted, "tickets", own).added

    def _judge_incoming(self, connection: Connection, thread: Thread, live: bool) -> bool:
        post = thread.posts[0]
        if (
            post.kind == "automatic"
            and reports_failure(thread)
            and not mail_copies.is_stored(connection, post)
        ):
            record_bounce(connection, thread)
        ticket_id = mailboxes.ticket_with(connection, [thread.id, *ancestors_of(post)])
        if ticket_id and live:
            _keep_last(connection, ticket_id, post)
        if post.kind == "public" and self._team.is_agent(post.author):
            post.kind = "unknown"  # anyone can forge From, so only Sent teaches us the team's replies
        return True

    def _judge_sent(self, connection: Connection, thread: Thread, live: bool) -> bool:
        """Take from Sent only what bears on the queue: a colleague's mail about an open ticket."""
        thread.posts[0].role = "assistant"
        ticket_id = mailboxes.ticket_with(connection, ancestors_of(thread.posts[0]))
        return ticket_id is not None and imports.state_of(connection, ticket_id).status == "open"


def _keep_last(connection: Connection, ticket_id: str, post: Post) -> None:
    """Date a mail after our reply if the two crossed. It is unanswered, so it must reopen the ticket."""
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
