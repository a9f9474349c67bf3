"""Decides which session does which part of the mail, and tells those without mail settings about it."""

from dataclasses import dataclass

from store import leases, sessions
from store.database import Connection
from store.keys import new_id
from store.leases import Lease
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.workspace import Workspace

OUTBOX = Lease("outbox")


@dataclass(frozen=True)
class Station:
    """Tells this workspace's watched folder from one with the same path on a colleague's machine."""

    id: str = ""


def mailbox_name(settings: MailSettings, folder: str = "") -> str:
    return (
        settings.imap_host and f"{settings.imap_login} at {settings.imap_host}, {folder or settings.folder}"
    )


def mailbox_lease(settings: MailSettings) -> Lease:
    return Lease("mailbox", mailbox_name(settings))


def folder_lease(workspace: Workspace, settings: MailSettings) -> Lease:
    return Lease("folder", f"{workspace.load(Station).id}:{settings.watched_folder}")


def sender(connection: Connection, settings: MailSettings) -> MailSettings | None:
    """Give the settings in whose name replies go to the outbox. None when no session can send them."""
    if settings.smtp_host:
        return settings
    lease = leases.get(connection, OUTBOX)
    return MailSettings(**lease.about) if lease else None


def announce(workspace: Workspace, settings: MailSettings) -> None:
    """Tell the team what these settings can do, and withdraw what only the saved ones could."""
    with workspace.database.write() as connection:
        if settings.watched_folder and not workspace.load(Station).id:
            workspace.save(Station(new_id()))
        offered = _leases_for(workspace, settings)
        for lease in _leases_for(workspace, workspace.load(MailSettings)).keys() - offered.keys():
            leases.withdraw(connection, lease)
        for lease, about in offered.items():
            leases.offer(connection, lease, about)


def take(workspace: Workspace, lease: Lease, session_id: str) -> bool:
    with workspace.database.write() as connection:
        sessions.renew(connection, session_id, workspace.agent)
        about = _leases_for(workspace, workspace.load(MailSettings)).get(lease)
        if about is not None:  # else the settings have just changed
            leases.offer(connection, lease, about)
        return leases.take(connection, lease, session_id)


def is_anothers(workspace: Workspace, lease: Lease, session_id: str) -> bool:
    with workspace.database.read() as connection:
        row = leases.get(connection, lease)
    return bool(row and row.holder and row.desk_id != session_id)


def _leases_for(workspace: Workspace, settings: MailSettings) -> dict[Lease, dict[str, str]]:
    identity = {"address": settings.address, "name": settings.name, "aliases": settings.aliases}
    possible: tuple[tuple[str, Lease, dict[str, str]], ...] = (
        (settings.smtp_host, OUTBOX, identity),
        (settings.imap_host, mailbox_lease(settings), {}),
        (settings.watched_folder, folder_lease(workspace, settings), {}),
    )
    return {lease: about for is_set_up, lease, about in possible if is_set_up}


def release(connection: Connection, lease: Lease, session_id: str) -> None:
    """Give up a lease after failing at its task, so that a colleague's session may try."""
    leases.release(connection, lease, session_id)
