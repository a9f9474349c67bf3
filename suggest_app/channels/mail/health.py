"""Says whether mail and the helpdesk are moving, as some session last recorded. It touches no network."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from store import helpdesks, mailboxes
from store import leases as leases_store
from store.database import Connection
from store.keys import now
from store.leases import Lease
from suggest_app.channels import outbox
from suggest_app.channels.helpdesks.positions import HistoryProgress, history_progress
from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.channels.mail import leases
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.workspace import Workspace

_LISTED = 5  # unreadable tickets
_NEGLECT = timedelta(minutes=5)
_OPEN_ONE = "Open Suggest on a machine that has the mail password, or enter it under Mail settings."


@dataclass(frozen=True)
class SourceHealth:
    name: str
    last_good: datetime | None = None
    error: str = ""
    checker: str = ""  # the agent at the session that holds the lease
    session_id: str = ""


@dataclass(frozen=True)
class MailHealth:
    sources: list[SourceHealth]
    unread_files: list[str]  # and tickets of a helpdesk, each with its reason
    waiting: int
    troubled: int
    obstacle: str  # what keeps the waiting mail from going
    drafts: int = 0  # saved for an agent's own mail program, and not yet known to have gone
    helpdesk: SourceHealth | None = None  # also among the sources
    history: HistoryProgress = field(default_factory=HistoryProgress)

    @property
    def broken(self) -> bool:
        return any(source.error for source in self.sources)

    @property
    def problems(self) -> list[str]:
        return [source.error for source in self.sources if source.error] + self.unread_files

    @property
    def last_good(self) -> datetime | None:
        """When every source had last been read."""
        times = [source.last_good for source in self.sources if source.last_good]
        return min(times) if times and len(times) == len(self.sources) else None


def read_health(workspace: Workspace) -> MailHealth:
    settings, entries = workspace.load(MailSettings), outbox.unsettled(workspace, outbox.EVERY)
    troubled = sum(entry.troubled for entry in entries)
    drafts = sum(entry.state == "drafted" for entry in entries)
    waiting = len(entries) - troubled - drafts
    with workspace.database.read() as connection:
        sources, unread = _mailboxes(connection, settings), []
        if settings.watched_folder:
            folder = leases.folder_lease(workspace, settings)
            sources.append(replace(_source(connection, folder), name=settings.watched_folder))
            unread = [row.error for row in mailboxes.unread_files(connection, folder.name)]
        held = {entry.transport for entry in entries if not entry.troubled and entry.state != "drafted"}
        obstacle = _obstacle(connection, settings) if held - {"helpdesk"} else ""
        helpdesk, history = _helpdesk(connection, workspace.load(HelpdeskSettings).url), HistoryProgress()
        if helpdesk:
            sources.append(helpdesk)
            history = history_progress(connection, helpdesk.name)
            rows = helpdesks.unreadable(connection, helpdesk.name, _LISTED)
            unread += [f"Ticket {row.number} was not read. {row.error}" for row in rows]
            obstacle = obstacle or (helpdesk.error if "helpdesk" in held else "")
    return MailHealth(sources, unread, waiting, troubled, obstacle, drafts, helpdesk, history)


def _helpdesk(connection: Connection, url: str) -> SourceHealth | None:
    """Report on our own helpdesk. Without one, on the one that a colleague's session is syncing."""
    held = [row for row in leases_store.of_kind(connection, "helpdesk") if row.holder]
    if not (url := url or next((row.about["url"] for row in held), "")):
        return None
    checked = mailboxes.get(connection, url)
    syncing = next(((row.holder, row.desk_id) for row in held if row.about["url"] == url), ())
    return SourceHealth(url, *((checked.succeeded_at, checked.error) if checked else (None, "")), *syncing)


def _mailboxes(connection: Connection, settings: MailSettings) -> list[SourceHealth]:
    """Report on our own mailbox. Without one, on those that colleagues check, or the last one set up."""
    if settings.imap_host:
        return [_source(connection, leases.mailbox_lease(settings))]
    known = leases_store.of_kind(connection, "mailbox")
    shown = [row for row in known if row.holder] or known[:1]
    return [_watch_over(_source(connection, Lease("mailbox", row.name))) for row in shown]


def _watch_over(source: SourceHealth) -> SourceHealth:
    is_fresh = source.last_good and now() - source.last_good < _NEGLECT
    if source.error or source.checker or is_fresh:
        return source
    return replace(source, error=f"Nobody is checking the mailbox. {_OPEN_ONE}")


def _source(connection: Connection, lease: Lease) -> SourceHealth:
    row, held = mailboxes.get(connection, lease.name), leases_store.get(connection, lease)
    checked = (row.succeeded_at, row.error) if row else (None, "")
    return SourceHealth(lease.name, *checked, *((held.holder, held.desk_id) if held and held.holder else ()))


def _obstacle(connection: Connection, settings: MailSettings) -> str:
    server, held = mailboxes.get(connection, outbox.SERVER), leases_store.get(connection, leases.OUTBOX)
    if not (settings.smtp_host or held):
        return "No outgoing server is set. Enter one under Mail settings."
    if server and server.error:
        return server.error
    return "" if settings.smtp_host or (held and held.holder) else f"Nobody is sending mail. {_OPEN_ONE}"
