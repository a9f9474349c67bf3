"""The mail channel: tickets come from an IMAP mailbox, and replies leave by SMTP or as an .eml draft.

The network code is imported when it is first used, as its libraries would delay the window's start.
"""

from functools import cache, cached_property
from threading import Event

from store import mailboxes, outbox, queue, tickets
from store.database import Connection
from suggest_app.channels.mail import audience, compose, leases
from suggest_app.channels.mail.addresses import shares_organisation
from suggest_app.channels.mail.customer import Recipients, recipients_of_reply
from suggest_app.channels.mail.settings import MailSettings, is_address
from suggest_app.channels.outbox import save_draft
from suggest_app.channels.protocol import Route, Transport
from suggest_app.errors import UserError
from suggest_app.importers.threads import Post
from suggest_app.workspace import Workspace

_RECENT_TICKETS = 200  # enough to show who a desk's customers are
_INSIDE_CUSTOMERS = 5  # fewer may be colleagues who passed something on, and the team's own forms


class MailChannel:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._sending: tuple[Transport, MailSettings] | None = None  # read once, for a listing of all tickets

    @cached_property
    def _agents(self) -> frozenset[str]:
        from suggest_app.importers.roster import Team  # the importers would delay the window's start

        return frozenset(address for address in self._workspace.load(Team).addresses if "@" in address)

    def route(self, connection: Connection, ticket_id: str) -> Route | None:
        if not (asked := _latest_question(connection, ticket_id)):
            return None
        people = self._recipients(connection, ticket_id, asked)
        return Route(self._sender(connection)[0], people.to, people.cc, choices=people.choices)

    def deliver(self, connection: Connection, ticket_id: str, reply_id: str, text: str, to: str) -> None:
        (transport, settings), asked = self._sender(connection), _latest_question(connection, ticket_id)
        assert asked and asked.headers, "`route` has accepted the ticket in this transaction"
        people = self._recipients(connection, ticket_id, asked)
        if not people.to:
            people = _choose_customer(connection, ticket_id, to)
        to_all, cc = (tuple(map(compose.with_ascii_domain, each)) for each in (people.to, people.cc))
        envelope = compose.Envelope(to_all, cc, tickets.named(connection, ticket_id).subject, asked.headers)
        mail_id, is_draft = compose.mail_id_of(reply_id, settings), transport == "draft"
        content = compose.compose_mail(envelope, text, mail_id, settings, draft=is_draft)
        outbox.add(connection, reply_id, mail_id, settings.address, [*to_all, *cc], content)
        outbox.advance(connection, reply_id, 1, "drafted" if is_draft else "queued")
        outbox.set_mail_id(connection, reply_id, mail_id)
        if is_draft:
            save_draft(self._workspace, reply_id, content)

    def send_outbox(self, session_id: str) -> None:
        from suggest_app.channels.mail import smtp

        smtp.send_outbox(self._workspace, session_id)

    def fetch(self, session_id: str, stop: Event) -> int:
        from suggest_app.channels.mail import poller

        return poller.check_mailbox(self._workspace, session_id, stop)

    def _sender(self, connection: Connection) -> tuple[Transport, MailSettings]:
        """Say how mail leaves from here, and in whose name. A colleague's session may do the sending."""
        if self._sending is None:
            own = self._workspace.load(MailSettings)
            sender = leases.sender(connection, own)
            transport: Transport = "smtp" if sender else "draft"
            self._sending = transport, sender or own
        return self._sending

    def _recipients(self, connection: Connection, ticket_id: str, asked: Post) -> Recipients:
        """Address the reply. The agent is asked once a ticket: later replies go where the last went."""
        own = self._sender(connection)[1].own_addresses | self._agents
        people = recipients_of_reply(asked, own, cache(lambda ours: _serves_own_domain(connection, ours)))
        if not people.to and (earlier := outbox.last_recipient(connection, ticket_id)):
            return Recipients((earlier,))
        return people


def _latest_question(connection: Connection, ticket_id: str) -> Post | None:
    """Find the mail that a reply answers: the customer's latest, and never a note, bounce or auto-reply."""
    posts = audience.stored_posts(connection, ticket_id).values()
    asking = [post for post in posts if (post.role, post.kind) == ("user", "public")]
    return asking[-1] if asking and asking[-1].headers else None


def _choose_customer(connection: Connection, ticket_id: str, address: str) -> Recipients:
    """Make the address that the agent chose the ticket's customer."""
    if not is_address(address):
        raise UserError("This mail does not say whom to answer. Send the reply again, and enter an address.")
    if tickets.named(connection, ticket_id).customer_address != address.lower():
        queue.change(connection, ticket_id, customer_address=address.lower(), customer_name="")
    return Recipients((address,))


def _serves_own_domain(connection: Connection, ours: frozenset[str]) -> bool:
    """Say whether a tenth or more of the customers whom the team has lately answered share its domain."""
    customers = mailboxes.answered_customers(connection, _RECENT_TICKETS)
    inside = sum(shares_organisation(address, ours) for address in customers)
    return inside >= max(_INSIDE_CUSTOMERS, len(customers) / 10)
