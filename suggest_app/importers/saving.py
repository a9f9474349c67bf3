"""Saves threads as tickets and messages, a batch to a transaction, and updates the tickets they continue.

Files, mail and pasted text all come in through here. There may be millions of rows, so it is written for
speed.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from itertools import groupby
from operator import attrgetter
from typing import Any

from store import imports, shared_files
from store.database import Connection
from suggest_app.channels.mail.addresses import is_unattended
from suggest_app.importers import tombstones
from suggest_app.importers.dates import NO_ZONE
from suggest_app.importers.dedup import Match, address_of
from suggest_app.importers.job import ImportCounts, ImportJob, Mode
from suggest_app.importers.matching import FileMatcher
from suggest_app.importers.roster import Roster, Team, with_roles
from suggest_app.importers.threads import NOBODY, Attachment, Item, Person, Post, Thread
from suggest_app.runtime.atomic_files import replacing
from suggest_app.runtime.gc_tuning import collecting_rarely
from suggest_app.workspace import Workspace

BATCH_BYTES = 24_000_000  # about 60,000 short messages
GENTLE_BYTES = 2_000_000  # more would stall the window, as freeing a batch holds Python's lock
SHARED_BYTES = 400_000  # every session of a team waits for the batch that holds the lock
_ROW_BYTES, _MAIL_BYTES = 280, 40_000  # what a message weighs besides its content: mail is slower to match
_MANY = 1000  # threads, from which SQLite's checks of foreign keys would be a third of its work

_DAY = 86_400

PREVIEW_CHARACTERS = 120

_QUEUED = "Unanswered conversations that had been imported as history are now in the queue"


def import_threads(
    workspace: Workspace,
    items: Iterable[Item],
    as_: Mode = "tickets",
    agents: Collection[str] = (),
    name: str = "",
) -> ImportCounts:
    """Import threads that come from elsewhere than a file. Without a name, it is not listed for undo."""
    counts, roster = ImportCounts(), Roster([*workspace.load(Team).addresses, *agents])
    write(ImportJob(workspace, as_, name, counts), with_roles(counts.sift(items), roster))
    return counts


def write(job: ImportJob, threads: Iterable[Thread]) -> None:
    database = job.workspace.database
    limit = SHARED_BYTES if database.is_shared else GENTLE_BYTES if job.is_gentle else BATCH_BYTES
    try:
        with collecting_rarely():
            for _, of_one_file in groupby(threads, attrgetter("source", "origin")):
                matcher = FileMatcher(may_wait=job.mode == "tickets")
                while batch := _next_batch(of_one_file, limit):
                    _save(job, matcher, batch)
                    del batch  # or two would be in memory
    finally:
        if job.counts.import_id:
            with database.write() as connection:
                imports.finish(connection, job.id, job.counts.totals)


def _next_batch(threads: Iterator[Thread], limit: int) -> list[Thread]:
    batch, size = [], 0
    for thread in threads:
        if not thread.customer.key:
            thread.customer = _customer(thread)
        batch.append(thread)
        for post in thread.posts:
            size += _ROW_BYTES + len(post.original or post.text)
            if post.headers:
                size += _MAIL_BYTES + sum(len(attachment.content) for attachment in post.attachments)
        if size >= limit:
            break
    return batch


def _customer(thread: Thread) -> Person:
    """Name the first customer of a thread, by the address at which they want their answer."""
    post = next((post for post in thread.posts if post.role == "user"), None)
    if post and post.headers and post.headers.reply_to and not is_unattended(post.headers.reply_to[0]):
        return replace(post.author, email=post.headers.reply_to[0])
    return post.author if post else NOBODY


def _save(job: ImportJob, matcher: FileMatcher, batch: list[Thread]) -> None:
    counts, added = job.counts, 0
    # Every link is to a row that was read or made under this lock.
    with job.workspace.database.write(checks_links=len(batch) < _MANY) as connection:
        batch = tombstones.drop_erased(connection, batch, job.mode == "history", counts.skips)
        read = sum([len(thread.posts) for thread in batch])
        for matches in matcher.rounds(connection, batch) if batch else ():
            added += _store(job, connection, matcher, matches)
        is_recorded = bool(imports.get(connection, job.id))
    counts.added += added
    counts.already_present += read - added
    counts.import_id = job.id if is_recorded else None


def _store(job: ImportJob, connection: Connection, matcher: FileMatcher, matches: list[Match]) -> int:
    """Store one round of matches, and return how many messages were new."""
    known = [match for match in matches if match.ticket_id]
    job.counts.edited += sum(match.edited for match in known)
    added = sum([len(match.new) for match in matches])
    asked = [match.ticket_id for match in known if job.mode == "tickets" and not match.thread.closed]
    if (
        added
        or any(match.kinds or match.closes for match in known)
        or imports.unanswered_history(connection, asked)
    ):
        imports.start(connection, job.id, job.name, job.mode, job.started)
        matcher.keep_apart(RowWriter(job, connection).insert(matches))
        revise(job, connection, known)
        _queue_history(job, connection, asked)
        job.counts.has_news = True
    if job.name:  # one without a name is never undone, so it would hold the messages for ever
        _record_repeats(job, connection, matches)
    return added


def _record_repeats(job: ImportJob, connection: Connection, matches: list[Match]) -> None:
    """Keep the stored messages that these threads hold too from an undo of the import that added them."""
    held = [message_id for match in matches for message_id in match.repeated]
    if last := imports.last_repeated(connection, job.id, held):
        imports.start(connection, job.id, job.name, job.mode, job.started)
        imports.add_repeats(connection, job.id, last)


def _queue_history(job: ImportJob, connection: Connection, ticket_ids: list[str]) -> None:
    """Open those of the tickets that were imported as history and still wait for an answer."""
    for ticket_id in imports.unanswered_history(connection, ticket_ids):
        ticket = imports.state_of(connection, ticket_id)
        imports.change_state(connection, job.id, ticket, status="open", waiting_since=ticket.spoken_at)
        if _QUEUED not in job.counts.notices:
            job.counts.notices.append(_QUEUED)


class RowWriter:
    """Collects the rows of new tickets and messages, and inserts them together."""

    def __init__(self, job: ImportJob, connection: Connection) -> None:
        self._job, self._connection = job, connection
        self._ids, self._now = imports.row_ids(), job.started.timestamp()
        self._new = imports.NewRows()

    def insert(self, matches: list[Match]) -> list[str]:
        """Insert the new rows, and return the ids of the new tickets that have fingerprints."""
        for match in matches:
            if match.new and match.ticket_id:
                self.add_messages(match.ticket_id, match.new)
            elif match.new:
                ticket_id = self.add_ticket(match.thread, match.new, self._job.mode == "history")
                for digest in match.fingerprints:
                    self._new.fingerprints += digest, ticket_id
        self.flush()
        return list(map(str, self._new.fingerprints[1::2]))

    def flush(self) -> None:
        """Insert what was added. Call it once."""
        imports.add(self._connection, self._new)

    def add_ticket(self, thread: Thread, posts: list[Post], is_history: bool) -> str:
        """Add a ticket with these of the thread's posts, and return its id."""
        ticket_id, now = next(self._ids), self._now
        created = self.add_messages(ticket_id, posts)
        last, preview = latest(posts)
        status, since = "history", last.sent_at.timestamp() if last.sent_at else now
        if not is_history:
            status = status_of(thread, last)
        elif now - since >= _DAY:  # lists show days, and exact times would scatter a batch over their index
            since += (now - since) % _DAY
        self._new.tickets += (
            ticket_id, self._job.id, thread.source, thread.id or None, thread.subject.strip(),
            thread.customer.name, address_of(thread), status, preview, created, since,
        )  # fmt: skip
        return ticket_id

    def add_messages(self, ticket_id: str, posts: list[Post]) -> float:
        """Add the posts, and return the time of the first. One without a time takes the one before."""
        import_id, values = self._job.id, self._new.messages
        first = posts[0].sent_at or min((post.sent_at or self._job.started) for post in posts)
        seconds = created = first.timestamp()
        for post, message_id in zip(posts, self._ids):  # noqa: B905
            author, at, offset = post.author, post.sent_at, None
            if at:
                seconds = created if at is first else at.timestamp()
                offset = 0 if at.tzinfo is UTC else _offset(at)
            values += (
                message_id, ticket_id, import_id, post.id or None, post.role, post.kind,
                author.name or author.email or author.id, post.text, post.original or None, seconds, offset,
            )  # fmt: skip
            if post.headers or post.kind != "public" or post.attachments:
                self._add_details(message_id, post)
        return created

    def _add_details(self, message_id: str, post: Post) -> None:
        if post.kind != "public":
            self._job.counts.set_apart[post.kind] += 1
        if post.headers:
            headers = asdict(post.headers) | {"sender": post.author.email}
            self._new.mail_headers.append({"message_id": message_id, "mail_id": post.id, "headers": headers})
        for file in post.attachments:
            row = keep_attachment(self._job.workspace, self._connection, file)
            self._new.attachments.append(row | {"message_id": message_id})


def keep_attachment(workspace: Workspace, connection: Connection, file: Attachment) -> dict[str, Any]:
    """Store a file's bytes, if they were given, and return the values of its row."""
    about = {"name": file.name, "media_type": file.content_type, "link": file.link}
    if file.stated_size is not None:
        return about | {"size": file.stated_size, "digest": None}
    digest = sha256(file.content).hexdigest()
    if not (path := workspace.attachments / digest).exists():
        with replacing(path) as draft:
            draft.write_bytes(file.content)
    shared_files.put_attachment(connection, digest, file.content)
    return about | {"size": len(file.content), "digest": digest}


def _offset(moment: datetime) -> int | None:
    """Give the offset from UTC in minutes, or None when the zone is a guess."""
    offset = moment.utcoffset()
    if offset is None or moment.tzname() == NO_ZONE.tzname(None):
        return None
    return offset // timedelta(minutes=1)


def latest(posts: list[Post]) -> tuple[Post, str]:
    """Find the last post that a person wrote to the other side, and the start of the customer's last."""
    last = None
    for post in reversed(posts):
        if post.kind in ("public", "unknown"):
            last = last or post
            if post.role == "user" and post.kind == "public":
                return last, post.text[:PREVIEW_CHARACTERS].replace("\n", " ")
    return last or posts[-1], ""


def status_of(thread: Thread, last: Post) -> str:
    if last.kind == "automatic":
        return "set_aside"
    if thread.closed:
        return "done"
    return "open" if last.role == "user" else "waiting"


def revise(job: ImportJob, connection: Connection, matches: list[Match]) -> None:
    """Update the tickets that these matches continue. Their new messages must be stored by now."""
    hidden = []
    for match in matches:
        hidden += _change_kinds(job, connection, match)
        if match.new:
            _move_on(job, connection, match)
        elif match.closes:
            imports.change_state(
                connection, job.id, imports.state_of(connection, match.ticket_id), status="done"
            )
            job.counts.changed["closed"] += 1
    job.counts.withdrawn_models += sorted(imports.withdraw_models(connection, hidden))


def _change_kinds(job: ImportJob, connection: Connection, match: Match) -> list[str]:
    """Correct who could read the stored messages, and return those that are no longer public."""
    hidden = []
    for message_id, kind in match.kinds:
        ticket = imports.state_of(connection, match.ticket_id)
        if imports.change_kind(connection, job.id, ticket, message_id, kind):
            job.counts.changed["public" if kind == "public" else "private"] += 1
            hidden += [message_id] if kind != "public" else []
    return hidden


def _move_on(job: ImportJob, connection: Connection, match: Match) -> None:
    """Update a ticket's status. A customer's answer reopens it; history can only show it answered."""
    thread, (last, preview) = match.thread, latest(match.new)
    ticket, values = imports.state_of(connection, match.ticket_id), dict[str, Any]()
    if thread.customer.key and not (ticket.customer_address or ticket.customer_name):
        values |= {"customer_address": address_of(thread), "customer_name": thread.customer.name}
    status, at = status_of(thread, last), last.sent_at or job.started
    is_news = last.kind in ("public", "unknown") and ticket.spoken_at <= at + timedelta(milliseconds=1)
    if is_news and (job.mode == "tickets" or ticket.status == "open" != status):
        values |= {"status": status, "snoozed_until": None, "preview": preview or ticket.preview}
        if status != ticket.status:
            values["waiting_since"] = at
    if values:
        imports.change_state(connection, job.id, ticket, **values)
