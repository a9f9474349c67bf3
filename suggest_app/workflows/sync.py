"""Lists the workspace's channels, and syncs them: sends the outbox, then fetches new tickets.

Each part can fail alone, and records its failure for `channels.mail.health`. Each is done by one session at a
time, which keeps that lease until it fails or leaves.
"""

from collections.abc import Callable, Sequence
from threading import Event
from typing import TYPE_CHECKING

from store.documents import DocumentKind
from suggest_app.channels.clipboard import ClipboardChannel
from suggest_app.channels.helpdesks.channel import HelpdeskChannel
from suggest_app.channels.mail.channel import MailChannel
from suggest_app.channels.mail.health import MailHealth, read_health
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.protocol import Channel
from suggest_app.workflows import sessions
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from suggest_app.importers.documents import Source


def channels_of(workspace: Workspace) -> list[Channel]:
    """List the channels. The first with a route answers a ticket, so the clipboard comes last."""
    return [MailChannel(workspace), HelpdeskChannel(workspace, _save_documents), ClipboardChannel()]


def sync(workspace: Workspace, session_id: str = "", stop: Event | None = None) -> int:
    """Send, then fetch from every channel and the watched folder. Returns how many messages arrived.

    Without `session_id`, as on the command line, it opens a session for as long as it runs.
    """
    if not session_id:
        with sessions.session(workspace) as passing:
            return sync(workspace, passing, stop)
    send_outbox(workspace, session_id)
    added = sum(channel.fetch(session_id, stop or Event()) for channel in channels_of(workspace))
    return added + _check_folder(workspace, session_id)


def sync_all(workspace: Workspace, on_progress: Callable[[str], object]) -> int:
    """Sync until a helpdesk's history is in, which one sync works on only for a while."""
    with sessions.session(workspace) as session_id:
        added = sync(workspace, session_id)
        while has_more_history(health := read_health(workspace), session_id):
            if health.history.words:
                on_progress(health.history.words)
            added += sync(workspace, session_id)
    return added


def has_more_history(health: MailHealth, session_id: str) -> bool:
    """Say whether this session should sync again at once."""
    return bool(health.helpdesk and not health.helpdesk.error and health.history.walker == session_id)


def send_outbox(workspace: Workspace, session_id: str = "") -> None:
    """Send what is due on every channel. The window calls this as soon as a reply is in the outbox."""
    if not session_id:
        with sessions.session(workspace) as passing:
            send_outbox(workspace, passing)
    else:
        for channel in channels_of(workspace):
            channel.send_outbox(session_id)


def _save_documents(workspace: Workspace, sources: Sequence["Source"], kind: DocumentKind) -> None:
    from suggest_app.workflows.documents import save_sources  # the importers are slow to load

    save_sources(workspace, sources, kind)


def _check_folder(workspace: Workspace, session_id: str) -> int:
    if not (settings := workspace.load(MailSettings)).watched_folder:
        return 0
    from suggest_app.workflows.watched_folder import check_folder  # the importers are slow to load

    return check_folder(workspace, settings, session_id)
