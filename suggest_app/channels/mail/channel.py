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
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.outbox import attached_files, save_draft
from suggest_app.channels.protocol import Addressing, Route, Transport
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
        people, subject = self._recipients(connection, asked), tickets.named(connection, ticket_id).subject
        if not people.to and (earlier := outbox.last_recipient(connection, ticket_id)):
            people = Recipients((earlier,))  # the agent is asked once a ticket
        transport, subject = self._sender(connection)[0], compose.reply_subject(subject)
        return Route(transport, people.to, people.cc, choices=people.choices, subject=subject)

    def deliver(
        self, connection: Connection, ticket_id: str, reply_id: str, text: str, addressing: Addressing | None
    ) -> None:
        route, asked = self.route(connection, ticket_id), _latest_question(connection, ticket_id)
        assert route and asked and asked.headers, "`route` has accepted the ticket in this transaction"
        settings, is_draft = self._sender(connection)[1], route.transport == "draft"
        addressing = addressing or route.addressing
        people = compose.read_recipients(addressing, is_draft)
        if not route.to:
            _choose_customer(connection, ticket_id, people.to[0])
        # Only its own writer has a mail quoted back: a colleague's words about a customer are not for them.
        writers = {each.casefold() for each in self._recipients(connection, asked).to}
        quoted = asked if asked.text and writers & {each.casefold() for each in people.to} else None
        to, cc, bcc = (tuple(map(compose.with_ascii_domain, each)) for each in people)
        envelope = compose.Envelope(
            to, cc, addressing.subject.strip() or route.subject, asked.headers, quoted
        )
        mail_id = compose.mail_id_of(reply_id, settings)
        files = attached_files(self._workspace, connection, reply_id)
        content = compose.compose_mail(envelope, text, mail_id, settings, files, is_draft)
        outbox.add(connection, reply_id, mail_id, settings.address, [*to, *cc, *bcc], content)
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

    def _recipients(self, connection: Connection, asked: Post) -> Recipients:
        own = self._sender(connection)[1].own_addresses | self._agents
        return recipients_of_reply(asked, own, cache(lambda ours: _serves_own_domain(connection, ours)))


def _latest_question(connection: Connection, ticket_id: str) -> Post | None:
    """Find the mail that a reply answers: the customer's latest, and never a note, bounce or auto-reply."""
    posts = audience.stored_posts(connection, ticket_id).values()
    asking = [post for post in posts if (post.role, post.kind) == ("user", "public")]
    return asking[-1] if asking and asking[-1].headers else None


def _choose_customer(connection: Connection, ticket_id: str, address: str) -> None:
    """Make the address that the agent chose the ticket's customer."""
    if tickets.named(connection, ticket_id).customer_address != address.lower():
        queue.change(connection, ticket_id, customer_address=address.lower(), customer_name="")


def _serves_own_domain(connection: Connection, ours: frozenset[str]) -> bool:
    """Say whether a tenth or more of the customers whom the team has lately answered share its domain."""
    customers = mailboxes.answered_customers(connection, _RECENT_TICKETS)
    inside = sum(shares_organisation(address, ours) for address in customers)
    return inside >= max(_INSIDE_CUSTOMERS, len(customers) / 10)
