"""The mail channel: tickets come from an IMAP mailbox, and replies leave by SMTP or as an .eml draft.

The network code is imported when it is first used, as its libraries would delay the window's start.
"""

from threading import Event

from store import outbox, tickets
from store.database import Connection
from suggest_app.channels.mail import audience, compose, leases
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.protocol import Route, Transport, draft_file
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workspace import Workspace


class MailChannel:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def route(self, connection: Connection, ticket_id: str) -> Route | None:
        transport, settings = self._sender(connection)
        envelope = _envelope(connection, ticket_id, settings)
        return Route(transport, envelope.to, envelope.cc) if envelope else None

    def deliver(self, connection: Connection, ticket_id: str, reply_id: str, text: str) -> None:
        transport, settings = self._sender(connection)
        envelope = _envelope(connection, ticket_id, settings)
        assert envelope, "`route` has accepted the ticket in this transaction"
        mail_id, is_draft = compose.mail_id_of(reply_id, settings), transport == "draft"
        content = compose.compose_mail(envelope, text, mail_id, settings, draft=is_draft)
        outbox.advance(connection, reply_id, 1, "drafted" if is_draft else "queued")
        outbox.set_mail_id(connection, reply_id, mail_id)
        if is_draft:
            self._save_draft(reply_id, content)
        else:
            outbox.add(connection, reply_id, mail_id, settings.address, [*envelope.to, *envelope.cc], content)

    def send_outbox(self, session_id: str) -> None:
        from suggest_app.channels.mail import smtp

        smtp.send_outbox(self._workspace, session_id)

    def fetch(self, session_id: str, stop: Event) -> int:
        from suggest_app.channels.mail import poller

        return poller.check_mailbox(self._workspace, session_id, stop)

    def _sender(self, connection: Connection) -> tuple[Transport, MailSettings]:
        """Say how mail leaves from here, and in whose name. A colleague's session may do the sending."""
        own = self._workspace.load(MailSettings)
        sender = leases.sender(connection, own)
        return ("smtp", sender) if sender else ("draft", own)

    def _save_draft(self, reply_id: str, content: bytes) -> None:
        path = draft_file(self._workspace, reply_id)
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as partial:
            partial.write_bytes(content)


def _envelope(connection: Connection, ticket_id: str, settings: MailSettings) -> compose.Envelope | None:
    """We answer the customer's latest mail: never a note, a bounce or an auto-reply."""
    ticket, posts = tickets.get(connection, ticket_id), audience.stored_posts(connection, ticket_id)
    asking = [post for post in posts.values() if (post.role, post.kind) == ("user", "public")]
    asked = asking[-1] if asking else None
    if not (ticket and asked and asked.headers):
        return None
    envelope = compose.address_answer(
        asked.headers, asked.author.email, ticket.subject, settings.own_addresses
    )
    return envelope if envelope.to else None
