"""Syncs a helpdesk's tickets, articles and macros into the workspace.

Every helpdesk lists its tickets with the latest changed first, and that one list is walked in two ways. The
walk for changes stops where the last one began. The walk through history goes to the end and can be resumed.
It is repeated daily, because a ticket that it does not meet may have been deleted. A ticket's messages are
read when its time of change has moved. Some edits do not move it, such as deleting a message in Chatwoot, so
each daily walk also reads a share of the other tickets again.
"""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from threading import Event
from typing import Any
from zlib import crc32

from store import helpdesks, leases, mailboxes, sessions
from store.documents import DocumentKind
from store.keys import now
from suggest_app.channels.helpdesks import accounts, mirror
from suggest_app.channels.helpdesks.adapter import Adapter, RemoteTicket
from suggest_app.channels.helpdesks.client import PACES, Refused, Stopped
from suggest_app.channels.helpdesks.mirror import FetchedTicket
from suggest_app.channels.helpdesks.positions import Changes, History, lease_of
from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.errors import UserError
from suggest_app.importers.documents import Source
from suggest_app.importers.files import Unreadable
from suggest_app.importers.job import Mode
from suggest_app.workspace import Workspace

HISTORY_SECONDS = 30  # that one sync gives to history, so that new tickets and the outbox get their turn
RELIST_SECONDS = 86_400  # between two walks through history
REREAD_WALKS = 30  # within which every listed ticket is read again
DOCUMENT_SECONDS = 6 * 3600  # between two readings of the articles and macros

_LAG = 120  # seconds that a change may take to reach a helpdesk's list, as through a search index
_SETTLING = 2  # seconds: times of change are whole seconds, so a second change might not move a fresh one
_ARCHIVE_PAUSE = timedelta(days=30)  # between two questions after a ticket that is there but not listed
_BATCH = 50  # tickets in one transaction
_SAVE_SECONDS = 2  # after which a smaller batch is saved, so that the first tickets show at once

SaveDocuments = Callable[[Workspace, Sequence[Source], DocumentKind], object]


def check_helpdesk(workspace: Workspace, session_id: str, stop: Event, save_documents: SaveDocuments) -> int:
    """Sync the parts that no other session does, and return how many messages were new."""
    settings = workspace.load(HelpdeskSettings)
    poller, cause = _Poller(workspace, settings, session_id), ""
    # History is learned from without review, so an agent's login may not bring it in.
    parts = ["changes", "history"] if workspace.role == "supervisor" else ["changes"]
    if not (parts := poller.take(parts)):
        return 0
    try:
        with accounts.opened(settings, stop) as helpdesk:
            if "changes" in parts:
                poller.follow_changes(helpdesk)
            if "history" in parts:
                poller.walk_history(helpdesk, save_documents)
    except Stopped:  # which shows nothing about the connection
        return poller.added
    except UserError as error:
        cause = str(error)
    poller.finish(parts, cause)
    return poller.added


def read(
    helpdesk: Adapter, remote_id: str, version: str | None, ticket: RemoteTicket | None, clock: float
) -> FetchedTicket:
    """Read the thread of a ticket that the helpdesk showed when its clock read `clock`."""
    if ticket is None:
        return FetchedTicket(remote_id, version, stamp=0)
    stamp = ticket.stamp if abs(clock - ticket.stamp) > _SETTLING else None
    return FetchedTicket(
        remote_id,
        version,
        helpdesk.thread(ticket),
        stamp,
        ticket.number or remote_id,
        helpdesk.link(remote_id),
    )


class _Poller:
    def __init__(self, workspace: Workspace, settings: HelpdeskSettings, session_id: str) -> None:
        self._workspace, self._url, self._session_id = workspace, settings.url, session_id
        self._database, self._pace = workspace.database, PACES[settings.host]
        self._read_ids: set[str] = set()  # in this sync
        self.added = 0

    def take(self, parts: list[str]) -> list[str]:
        """Take the leases that are free, and learn of a pause that the helpdesk asked of another process."""
        with self._database.write() as connection:
            sessions.renew(connection, self._session_id, self._workspace.agent)
            asked = helpdesks.position(connection, self._url, "pause").get("until", 0)
            self._pace.retry_at = max(self._pace.retry_at, asked)
            for part in parts:
                leases.offer(connection, lease_of(self._url, part), {"url": self._url})
            return [
                part for part in parts if leases.take(connection, lease_of(self._url, part), self._session_id)
            ]

    def finish(self, parts: list[str], cause: str) -> None:
        """Record how the sync went. After a failure, a colleague's session may try."""
        with self._database.write() as connection:
            mailboxes.record_check(connection, self._url, cause)
            if self._pace.retry_at > time.time():
                helpdesks.set_position(connection, self._url, "pause", {"until": self._pace.retry_at})
            for part in parts if cause else ():
                leases.release(connection, lease_of(self._url, part), self._session_id)

    def follow_changes(self, helpdesk: Adapter) -> None:
        """Read what changed since the last look. When nothing did, that is one page and one more request."""
        with self._database.read() as connection:
            before = Changes(**helpdesks.position(connection, self._url, "changes"))
            unsettled = helpdesks.unsettled(connection, self._url, _BATCH)
        page = helpdesk.page(before.since, None)
        since = helpdesk.client.clock - _LAG
        while True:
            # At first, one page fills the queue, and the rest is history.
            self._take_in(helpdesk, [one for one in page.tickets if one.stamp >= before.since], "tickets")
            if not before.since or page.next is None or any(one.stamp < before.since for one in page.tickets):
                break
            page = helpdesk.page(before.since, page.next)
        self._move("changes", Changes(since, before.turn + 1))
        self._check(helpdesk, [one for one in unsettled if one not in self._read_ids])
        if before.since:
            self._check(helpdesk, self._suspects(helpdesk, before.turn))

    def _suspects(self, helpdesk: Adapter, turn: int) -> list[str]:
        """Name tickets that may be gone: those that the helpdesk lists as deleted, or one in the queue."""
        if helpdesk.LISTS_REMOVED and turn % 3:
            try:
                removed = helpdesk.lately_removed(turn)
            except Refused:  # not every agent may see that list
                return []
            with self._database.read() as connection:
                links = helpdesks.links(connection, self._url, removed).values()
            return [link.remote_id for link in links if link.ticket_id and link.stamp]
        with self._database.read() as connection:
            return helpdesks.longest_unseen_open(connection, self._url)

    def walk_history(self, helpdesk: Adapter, save_documents: SaveDocuments) -> None:
        deadline = time.monotonic() + HISTORY_SECONDS
        with self._database.read() as connection:
            walk = History(**helpdesks.position(connection, self._url, "history"))
            doomed = helpdesks.awaiting_removal(connection, self._url, _BATCH)
        self._check(helpdesk, doomed, always=True)
        if not walk.stage and now().timestamp() > walk.began + RELIST_SECONDS:
            walk = replace(walk, stage="listing", began=now().timestamp(), cursor=None, turn=walk.turn + 1)
            self._move("history", walk)
        if now().timestamp() > walk.documents_at + DOCUMENT_SECONDS:
            self._read_documents(helpdesk, save_documents)
            walk = self._move("history", replace(walk, documents_at=now().timestamp()))
        while walk.stage:
            step = self._list_more if walk.stage == "listing" else self._check_unlisted
            walk = self._move("history", step(helpdesk, walk, deadline))
            if time.monotonic() > deadline:
                break

    def _list_more(self, helpdesk: Adapter, walk: History, deadline: float) -> History:
        try:
            page = helpdesk.page(0, walk.cursor)
        except Refused as error:
            if error.status == 400 and walk.cursor:  # the cursor has expired
                self._move("history", replace(walk, cursor=None))
            raise
        if not self._take_in(helpdesk, page.tickets, "history", deadline):
            return walk
        if walk.is_complete:
            due = [one.id for one in page.tickets if (crc32(one.id.encode()) + walk.turn) % REREAD_WALKS == 0]
            self._check(helpdesk, [one for one in due if one not in self._read_ids], always=True)
        with self._database.write() as connection:
            helpdesks.mark_seen(connection, self._url, [ticket.id for ticket in page.tickets])
        reached = min((ticket.stamp for ticket in page.tickets), default=walk.reached)
        return replace(walk, cursor=page.next, reached=reached, stage="listing" if page.next else "checking")

    def _check_unlisted(self, helpdesk: Adapter, walk: History, deadline: float) -> History:
        """Ask after the tickets that the list no longer holds. They may only be archived."""
        with self._database.read() as connection:
            ids = helpdesks.unseen_since(
                connection, self._url, datetime.fromtimestamp(walk.began, UTC), _BATCH
            )
        self._check(helpdesk, ids)
        with self._database.write() as connection:
            helpdesks.mark_seen(connection, self._url, ids, now() + _ARCHIVE_PAUSE)
        return walk if ids else replace(walk, stage="", is_complete=True)

    def _read_documents(self, helpdesk: Adapter, save: SaveDocuments) -> None:
        readers: dict[DocumentKind, Any] = {"macros": helpdesk.macros, "articles": helpdesk.articles}
        for kind, found in readers.items():
            # A plan may have no knowledge base, or the agent no right to it. What was read before then stays.
            with suppress(Refused, Unreadable):
                save(self._workspace, [Source(self._url, list(found()))], kind)

    def _take_in(
        self, helpdesk: Adapter, tickets: list[RemoteTicket], mode: Mode, deadline: float | None = None
    ) -> bool:
        """Read and save those of a page's tickets that have changed. Returns False if time ran out."""
        clock, links = helpdesk.client.clock, self._links([ticket.id for ticket in tickets])
        changed = [one for one in tickets if one.id not in links or links[one.id].stamp != one.stamp]
        if mode == "history":  # the walk for changes retries the unreadable ones
            changed = [one for one in changed if one.id not in links or links[one.id].stamp is not None]
        readings = (self._read(helpdesk, one.id, links.get(one.id), one, clock) for one in changed)
        return self._save(readings, mode, deadline)

    def _check(self, helpdesk: Adapter, remote_ids: list[str], always: bool = False) -> None:
        """Ask after single tickets, and read those that are gone or have changed."""
        links = self._links(remote_ids)
        self._save((self._read(helpdesk, key, link, always=always) for key, link in links.items()), "tickets")

    def _read(
        self,
        helpdesk: Adapter,
        remote_id: str,
        link: Any,
        ticket: RemoteTicket | None = None,
        clock: float = 0,
        always: bool = False,
    ) -> FetchedTicket | None:
        """Read one ticket, looking it up first unless it was listed. Its own failure stops no other."""
        version = link.version if link else None
        self._read_ids.add(remote_id)
        try:
            if ticket is None:
                ticket, clock = helpdesk.find(remote_id), helpdesk.client.clock
                if ticket and ticket.stamp == link.stamp and not always:
                    with self._database.write() as connection:
                        helpdesks.mark_seen(connection, self._url, [remote_id])
                    return None
            return read(helpdesk, remote_id, version, ticket, clock)
        except (Refused, Unreadable, *accounts.MISSHAPEN) as error:
            status = getattr(error, "status", 500)
            if status == 401:  # which Chatwoot also says of one ticket
                helpdesk.page(0, None)
            if status in (401, 403):
                return FetchedTicket(remote_id, version, stamp=0, is_forbidden=True)
            if isinstance(error, Refused) and error.is_about_connection:
                raise
            cause = (
                str(error) if isinstance(error, Refused | Unreadable) else "Its answer has an unknown shape."
            )
            return FetchedTicket(
                remote_id, version, number=(ticket and ticket.number) or remote_id, error=cause
            )

    def _save(
        self, readings: Iterable[FetchedTicket | None], mode: Mode, deadline: float | None = None
    ) -> bool:
        """Save readings in batches, also those that came before a failure. Returns False if time ran out."""
        batch, saved_at = list[FetchedTicket](), time.monotonic()
        try:
            for reading in filter(None, readings):
                batch.append(reading)
                if len(batch) >= _BATCH or time.monotonic() > saved_at + _SAVE_SECONDS:
                    self._flush(batch, mode)
                    saved_at = time.monotonic()
                    if deadline and saved_at > deadline:
                        return False
        finally:
            self._flush(batch, mode)
        return True

    def _flush(self, batch: list[FetchedTicket], mode: Mode) -> None:
        readings, batch[:] = list(batch), []
        if readings:
            self.added += mirror.save(self._workspace, self._url, readings, mode)

    def _move(self, part: str, position: Any) -> Any:
        with self._database.write() as connection:
            sessions.renew(connection, self._session_id, self._workspace.agent)
            helpdesks.set_position(connection, self._url, part, asdict(position))
            mailboxes.record_check(connection, self._url)
        return position

    def _links(self, remote_ids: list[str]) -> dict[str, Any]:
        with self._database.read() as connection:
            return helpdesks.links(connection, self._url, remote_ids)
