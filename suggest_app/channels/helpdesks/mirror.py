"""Brings the workspace's tickets in line with what was read from the helpdesk.

The helpdesk's own ids decide, so saving a reading twice changes nothing. What was deleted or reworded there
is deleted here, and a reply or note that was written here is recognised and never imported.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from store import erasure, helpdesks, imports, outbox, queue, removals
from store.database import Connection
from store.erasure import ErasureScope
from store.keys import now
from suggest_app.channels.markup import reply_html, visible_text
from suggest_app.channels.outbox import WAITING
from suggest_app.importers import tombstones
from suggest_app.importers.dedup import address_of, differ
from suggest_app.importers.job import ImportJob, Mode
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.saving import RowWriter, latest, status_of
from suggest_app.importers.threads import Post, Thread, letters_of
from suggest_app.workspace import Workspace

_IN_DOUBT = "sending", "unknown", "failed", *WAITING  # states that finding the message there ends


@dataclass
class FetchedTicket:
    """One ticket as the helpdesk showed it. With neither a thread nor an error, it is gone there."""

    remote_id: str
    version: str | None  # of our record when the reading began
    thread: Thread | None = None
    stamp: float | None = None  # None when a change within the same second might not move it
    number: str = ""
    page: str = ""
    error: str = ""
    is_forbidden: bool = False  # the agent may no longer see it
    is_stale: bool = False  # set by `save` when another reading was saved meanwhile


def save(workspace: Workspace, url: str, readings: Sequence[FetchedTicket], mode: Mode = "tickets") -> int:
    """Save readings in one transaction, and return how many messages were new."""
    with workspace.database.write() as connection:
        return _Mirror(ImportJob(workspace, mode, ""), connection, url).save(readings)


@dataclass
class _Difference:
    """How a stored ticket differs from its thread at the helpdesk."""

    new: list[Post] = field(default_factory=list)  # never seen before
    reworded: list[Post] = field(default_factory=list)  # to take the place of an outdated message
    outdated: list[Any] = field(default_factory=list)  # stored messages that are gone or otherwise there
    exposed: list[str] = field(default_factory=list)  # of those, the ones that were redacted or made private


class _Mirror:
    def __init__(self, job: ImportJob, connection: Connection, url: str) -> None:
        self._job, self._connection, self._url = job, connection, url
        self._may_delete = job.workspace.role == "supervisor"
        self._writer, self._new_links = RowWriter(job, connection), list[dict[str, Any]]()
        self._changed_links: dict[str, dict[str, Any]] = {}
        self._is_started = False
        self._is_overdue = False  # an agent's session has hidden what the ticket at hand must lose

    def save(self, readings: Sequence[FetchedTicket]) -> int:
        connection, threads = self._connection, [one.thread for one in readings if one.thread]
        links = helpdesks.links(connection, self._url, [reading.remote_id for reading in readings])
        twins = self._twins([thread for thread in threads if thread.id not in links])
        list(self._job.counts.sift(threads))  # which drops the posts without text
        tombstones.drop_erased(connection, [one for one in threads if one.posts], True, Counter())
        for reading in readings:
            link = links.get(reading.remote_id)
            reading.is_stale = reading.version != (link.version if link else None)
            if not reading.is_stale:
                self._save(reading, link, link.ticket_id if link else twins.get(reading.remote_id))
            elif link:
                helpdesks.change_link(connection, self._url, reading.remote_id, stamp=None)
        self._writer.flush()
        for remote_id, row in self._changed_links.items():  # which may point to the new tickets
            helpdesks.change_link(connection, self._url, remote_id, **row)
        helpdesks.add_links(connection, self._url, self._new_links)
        if self._is_started:
            imports.finish(connection, self._job.id, self._job.counts.totals)
        return self._job.counts.added

    def _twins(self, threads: list[Thread]) -> dict[str, str]:
        """Find the tickets that an export of this helpdesk brought in. Accounts may share ids."""
        by_id, twins = {thread.id: thread for thread in threads}, {}
        for row in helpdesks.imported_twins(self._connection, threads[0].source, by_id) if threads else ():
            thread, stored = by_id[row.external_id], helpdesks.messages_of(self._connection, row.id)
            ids, texts = {post.id for post in thread.posts} - {""}, {post.text for post in thread.posts}
            is_shared = any(one.external_id in ids or one.text in texts for one in stored)
            if is_shared and not differ(row.customer_address, address_of(thread)):
                twins[thread.id] = row.id
        return twins

    def _start(self) -> None:
        """Record the import, by which libraries notice its tickets. Most looks change nothing."""
        if not self._is_started:
            imports.start(self._connection, self._job.id, "", self._job.mode, self._job.started)
            self._is_started = True

    def _save(self, reading: FetchedTicket, link: Any, ticket_id: str | None) -> None:
        thread, was_closed = reading.thread, bool(link and link.closed)
        self._is_overdue = bool(link and link.awaits_removal)
        row = {"ticket_id": ticket_id, "stamp": reading.stamp, "error": reading.error, "seen_at": now()}
        row |= {"closed": thread.closed if thread else was_closed, "awaits_removal": False}
        row |= {name: getattr(reading, name) or getattr(link, name, "") for name in ("number", "page")}
        if reading.error:
            row["awaits_removal"] = self._is_overdue
        elif reading.is_forbidden:
            row["closed"] = True
            self._leave_queue(ticket_id)
        elif thread and thread.posts and ticket_id:
            row["awaits_removal"] = self._update(ticket_id, thread, was_closed)
        elif thread and thread.posts:
            row["ticket_id"] = self._add(thread)
        elif ticket_id:
            stored = helpdesks.messages_of(self._connection, ticket_id)
            self._remove(ticket_id, stored, ErasureScope(ticket_ids=[ticket_id]), _is_answered(stored))
            if self._may_delete:
                link, row["ticket_id"] = None, None  # its link went with it
            else:
                row |= {"closed": True, "awaits_removal": True}
                self._leave_queue(ticket_id)
        if link:
            self._changed_links[reading.remote_id] = row
        else:
            self._new_links.append(row | {"remote_id": reading.remote_id})

    def _add(self, thread: Thread) -> str:
        self._start()
        self._job.counts.added += len(thread.posts)
        return self._writer.add_ticket(thread, thread.posts, is_history=thread.closed)

    def _update(self, ticket_id: str, thread: Thread, was_closed: bool) -> bool:
        """Apply a thread to its ticket. Returns True when something is left for a supervisor to delete."""
        stored = helpdesks.messages_of(self._connection, ticket_id)
        change = self._compare(stored, thread.posts)
        if change.outdated:
            imports.withdraw_models(self._connection, change.exposed)
            scope = ErasureScope(message_ids=[row.id for row in change.outdated])
            is_learned = _is_answered(stored) and any(row.kind == "public" for row in change.outdated)
            self._remove(ticket_id, change.outdated, scope, is_learned or bool(change.exposed))
        if added := change.new + (change.reworded if self._may_delete else []):
            self._start()
            self._job.counts.added += len(change.new)
            self._writer.add_messages(ticket_id, sorted(added, key=thread.posts.index))
        news = [post for post in change.new if post.kind == "public"]
        if news or (thread.closed and not was_closed):
            self._hold_replies(ticket_id, news)
        self._follow(ticket_id, thread, bool(news) or thread.closed != was_closed, bool(change.outdated))
        return bool(change.outdated) and not self._may_delete

    def _compare(self, stored: Sequence[Any], posts: list[Post]) -> _Difference:
        change, unpaired = _Difference(), list(posts)
        for row, post in _pairs(stored, unpaired):
            if row.import_id:
                is_same = post and (row.kind, letters_of(row.original or row.text)) == (
                    post.kind,
                    letters_of(_whole(post)),
                )
            elif post:
                is_same = self._confirm(row, post)
            else:
                is_same = not row.digest  # it has never been there, or this agent may not read it
            if not is_same:
                change.outdated.append(row)
                change.reworded += [post] if post else []
                change.exposed += [row.id] if post and row.kind == "public" else []
        change.new = unpaired
        return change

    def _confirm(self, row: Any, post: Post) -> bool:
        """Record that a message from here is at the helpdesk. Returns False if it was changed there since."""
        connection, digest = self._connection, _digest(post)
        if not row.digest:
            helpdesks.link_message(connection, row.id, post.id, digest)
        is_undelivered = row.kind == "public" != post.kind and (not row.digest or post.kind == "unknown")
        if (event := outbox.latest(connection, row.id)) and row.state:
            if is_undelivered and row.state != "bounced" and row.digest != digest:
                cause = "The helpdesk has it, but did not show or deliver it to the customer."
                outbox.advance(connection, row.id, event.attempt + 1, "bounced", cause)
                helpdesks.link_message(connection, row.id, post.id, digest)
            elif row.state in _IN_DOUBT and post.kind == row.kind:
                outbox.advance(connection, row.id, event.attempt + 1, "filed")
        return is_undelivered or row.digest in (None, "", digest)

    def _remove(self, ticket_id: str, doomed: Sequence[Any], scope: ErasureScope, is_erasure: bool) -> None:
        """Delete messages or a whole ticket. An agent's login can only keep them from being learned."""
        connection = self._connection
        if not self._may_delete:
            self._start()
            for row in doomed:
                imports.change_kind(
                    connection, self._job.id, imports.state_of(connection, ticket_id), row.id, "note"
                )
        elif is_erasure or self._is_overdue:  # every library, cache and safety copy follows
            erasure.erase(connection, scope)
            removals.add_removal(connection, "erasure", self._job.workspace.agent)
        else:  # such as spam. A recorded removal would cancel any training that is under way.
            helpdesks.delete_rows(connection, scope)

    def _hold_replies(self, ticket_id: str, news: list[Post]) -> None:
        """Stop the replies that still wait to leave, as their agent has not seen this."""
        cause = "The customer wrote again" if news else "The ticket was closed"
        if answers := [post for post in news if post.role == "assistant"]:
            cause = f"{answers[-1].author.name[:40] or 'A colleague'} answered"
        for row in helpdesks.messages_of(self._connection, ticket_id):
            event = outbox.latest(self._connection, row.id) if row.state in WAITING else None
            if event and row.kind == "public":
                detail = f"{cause} meanwhile, so nothing was sent. Read the ticket again."
                outbox.advance(self._connection, row.id, event.attempt + 1, "failed", detail)

    def _follow(self, ticket_id: str, thread: Thread, has_moved: bool, is_reworded: bool) -> None:
        """Update the ticket's row. Its status stays as the agent left it until the helpdesk moves it."""
        ticket, (last, preview) = imports.state_of(self._connection, ticket_id), latest(thread.posts)
        values: dict[str, Any] = {"preview": preview} if has_moved or is_reworded else {}
        if thread.customer.email:
            values |= {
                "customer_address": address_of(thread),
                "customer_name": thread.customer.name or ticket.customer_name,
            }
        if self._may_delete:
            values["subject"] = thread.subject.strip()
        if has_moved and not (thread.closed and ticket.status == "history"):
            values |= {"status": status_of(thread, last), "snoozed_until": None}
            if values["status"] != ticket.status:
                values["waiting_since"] = now() if thread.closed else last.sent_at or now()
        if changed := {name: value for name, value in values.items() if getattr(ticket, name) != value}:
            queue.change(self._connection, ticket_id, **changed)

    def _leave_queue(self, ticket_id: str | None) -> None:
        if ticket_id and imports.state_of(self._connection, ticket_id).status in ("open", "waiting"):
            queue.change(self._connection, ticket_id, status="done", waiting_since=now(), snoozed_until=None)


def _pairs(stored: Sequence[Any], unpaired: list[Post]) -> Iterator[tuple[Any, Post | None]]:
    """Pair each stored message with its post, and take that from `unpaired`. Ids go first, then wording."""
    by_id = {post.id: post for post in unpaired}
    found = {row.id: by_id.pop(row.remote_id or row.external_id or "?", None) for row in stored}
    for row in stored:
        if not (row.remote_id or row.external_id):
            alike = next((post for post in by_id.values() if _is_copy(row, post)), None)
            # Freshdesk's opening message has no id, so it is still the same message once it is reworded.
            key = alike.id if alike else "" if row.import_id else "?"
            found[row.id] = by_id.pop(key, None)
    unpaired[:] = by_id.values()
    return ((row, found[row.id]) for row in stored)


def _is_copy(row: Any, post: Post) -> bool:
    """Say whether a post is this message, which has no id there. A helpdesk may have added a signature."""
    if row.import_id:
        return letters_of(row.original or row.text) == letters_of(_whole(post))
    ours, theirs = letters_of(row.text), letters_of(_whole(post))
    if row.state:  # it is in the outbox
        return (
            bool(row.may_have_left)
            and post.author.id == row.sender
            and theirs.startswith(_readings_of(row.text))
            and (row.kind == "public" or post.kind == "note")
        )
    is_pasted = (post.role, post.kind) == ("assistant", row.kind) and ours in theirs
    return is_pasted and len(ours) > len(theirs) / 3


def _readings_of(text: str) -> tuple[str, ...]:
    """Give the letters of each text that a helpdesk may make of our message, once it has been HTML."""
    return tuple(map(letters_of, (text, html_to_text(reply_html(text)), visible_text(text))))


def _is_answered(stored: Sequence[Any]) -> bool:
    return any((row.role, row.kind) == ("assistant", "public") for row in stored)


def _whole(post: Post) -> str:
    return post.original or post.text


def _digest(post: Post) -> str:
    return sha256(f"{post.kind}\0{letters_of(_whole(post))}".encode()).hexdigest()[:32]
