"""Reads what the engine may offer from the database, and keeps it up to date."""

from collections.abc import Iterable
from functools import cache
from operator import attrgetter

from engine import config
from engine.records import Article, Conversation, Example, Macro, Message
from store import change_feed, documents, examples, library, reviews, tickets
from store.database import Connection
from store.examples import ApprovedExample
from suggest_app.importers.cell_values import is_no_reply
from suggest_app.workflows.policy import Policy
from suggest_app.workspace import Workspace

oldest_first = attrgetter("sent_at", "id")


def as_examples(found: Iterable[ApprovedExample]) -> list[Example]:
    message = cache(Message)  # the examples of one conversation share its messages
    return [
        Example(
            each.id,
            each.ticket_id,
            Conversation(
                tuple([message(*turn) for turn in each.context]),
                each.customer_name,
                own_email(each.customer_address),
                id=each.ticket_id,
                subject=each.subject,
                agent=each.author,
            ),
            each.text,
            reviewed=each.origin == "reviewed",
            reusable_text=each.reusable_text,
        )
        for each in found
    ]


def example_at(connection: Connection, ticket_id: str, reply_id: str = "", text: str = "") -> Example:
    """Make an example of any reply, with the public messages before it, or all of them without `reply_id`."""
    ticket, rows = tickets.named(connection, ticket_id), tickets.public_messages(connection, ticket_id)
    end = next((position for position, row in enumerate(rows) if row.id == reply_id), len(rows))
    context = Conversation(
        tuple(Message(row.role, row.text) for row in rows[:end]),
        ticket.customer_name,
        own_email(ticket.customer_address),
        id=ticket_id,
        subject=ticket.subject,
        agent=rows[end].author if end < len(rows) else "",
    )
    return Example(reply_id or ticket_id, ticket_id, context, text)


def own_email(address: str) -> str:
    """Return the address if it is one customer's e-mail address, and not a handle or a web form's."""
    return address if "@" in address[1:] and not is_no_reply(address) else ""


def article_text(workspace: Workspace, article_id: str) -> str | None:
    """Return an article's whole text, or None once it is withdrawn."""
    with workspace.database.read() as connection:
        return documents.article_text(connection, article_id)


class StoredLibrary:
    """Holds the macros, the articles and as many examples as the engine takes, and follows their changes."""

    def __init__(self) -> None:
        self.approved: list[ApprovedExample] = []  # oldest first
        self.examples: list[Example] = []  # the same, as the engine takes them
        self.macros: list[Macro] = []
        self.articles: list[Article] = []
        self._article_version: tuple[object, ...] = ()
        self.retired: set[str] = set()
        self.policy = Policy()
        self.is_whole = True  # whether it holds every approved example
        self.stamp: change_feed.Stamp | None = None

    @property
    def deletions(self) -> tuple[object, ...]:
        """Return a value that differs after each undone import, erasure and restore."""
        return self.stamp.deletions if self.stamp else ()

    def refresh(self, connection: Connection) -> bool:
        """Read what has changed since the last call, and say whether anything has."""
        before = self.stamp, self.macros, self._article_version
        if (version := documents.article_version(connection)) != self._article_version:
            self.articles = [
                Article(row.external_id, row.title, row.text, row.url, row.internal)
                for row in documents.standing(connection, "articles")
            ]
            self._article_version = version
        self.macros = [
            Macro(macro.id, macro.title, macro.text) for macro in library.macros_in_use(connection)
        ]
        if (stamp := change_feed.stamp(connection)) != self.stamp:
            rules, self.policy = self.policy.rules, Policy.read(connection)
            since = self.stamp if rules == self.policy.rules else None  # a phrase may be in any ticket
            self._read_changes(connection, change_feed.changed_tickets(connection, since, stamp))
            self.retired, self.stamp = reviews.retired_texts(connection), stamp
        return before != (self.stamp, self.macros, self._article_version)

    def _read_changes(self, connection: Connection, stale: set[str] | None) -> None:
        if stale is None:
            kept, read = [], examples.latest(connection, config.MAX_EXAMPLES)
        else:
            kept = [each for each in self.approved if each.ticket_id not in stale]
            read = list(examples.approved(connection, stale))
        is_all = len(kept) + len(read) < config.MAX_EXAMPLES
        read = list(self.policy.applied(read))
        found = {example.id: example for example in (*self.examples, *as_examples(read))}
        ordered = sorted(kept + read, key=oldest_first)
        self.is_whole = (stale is None or self.is_whole) and is_all
        places = config.most_useful([each.origin == "reviewed" for each in ordered])
        self.approved = [ordered[place] for place in places]
        self.examples = [found[each.id] for each in self.approved]
