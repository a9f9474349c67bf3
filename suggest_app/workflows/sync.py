"""Lists the workspace's channels, and syncs them: sends the outbox, then fetches new tickets.

Each part can fail alone, and records its failure for `channels.mail.health`. Each is done by one session at a
time, which keeps that lease until it fails or leaves.
"""

from threading import Event

from suggest_app.channels.clipboard import ClipboardChannel
from suggest_app.channels.mail.channel import MailChannel
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.protocol import Channel
from suggest_app.workflows import sessions
from suggest_app.workspace import Workspace


def channels_of(workspace: Workspace) -> list[Channel]:
    """List the channels. The first with a route answers a ticket, so the clipboard comes last."""
    return [MailChannel(workspace), ClipboardChannel()]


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


def send_outbox(workspace: Workspace, session_id: str = "") -> None:
    """Send what is due on every channel. The window calls this as soon as a reply is in the outbox."""
    if not session_id:
        with sessions.session(workspace) as passing:
            send_outbox(workspace, passing)
    else:
        for channel in channels_of(workspace):
            channel.send_outbox(session_id)


def _check_folder(workspace: Workspace, session_id: str) -> int:
    if not (settings := workspace.load(MailSettings)).watched_folder:
        return 0
    from suggest_app.workflows.watched_folder import check_folder  # the importers are slow to load

    return check_folder(workspace, settings, session_id)
