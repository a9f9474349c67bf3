"""What the engine may offer, read from the database and kept up to date."""

from collections.abc import Iterable
from functools import cache
from operator import attrgetter

from engine.records import Conversation, Example, Macro, Message
from engine.retrieval import capacity
from store import change_feed, examples, library, reviews
from store.database import Connection
from store.examples import ApprovedExample

oldest_first = attrgetter("sent_at", "id")


def as_examples(found: Iterable[ApprovedExample]) -> list[Example]:
    message = cache(Message)  # the examples of one conversation share its messages
    return [
        Example(
            each.id,
            each.ticket_id,
            Conversation(tuple([message(*turn) for turn in each.context]), each.customer_name),
            each.text,
            reviewed=each.origin == "reviewed",
        )
        for each in found
    ]


class StoredLibrary:
    """No more examples than the engine holds. After the first `refresh`, it reads only what changed."""

    def __init__(self) -> None:
        self.approved: list[ApprovedExample] = []  # oldest first
        self.examples: list[Example] = []  # the same, as the engine takes them
        self.macros: list[Macro] = []
        self.retired: set[str] = set()
        self.is_whole = True  # whether it holds every approved example
        self.stamp: change_feed.Stamp | None = None

    @property
    def deletions(self) -> tuple[object, ...]:
        """Differs after each undone import, erasure and restore."""
        return self.stamp.deletions if self.stamp else ()

    def refresh(self, connection: Connection) -> bool:
        """True when anything changed."""
        before = self.stamp, self.macros
        self.macros = [
            Macro(macro.id, macro.title, macro.text) for macro in library.macros_in_use(connection)
        ]
        if (stamp := change_feed.stamp(connection)) != self.stamp:
            self._read_changes(connection, change_feed.changed_tickets(connection, self.stamp, stamp))
            self.retired, self.stamp = reviews.retired_texts(connection), stamp
        return before != (self.stamp, self.macros)

    def _read_changes(self, connection: Connection, stale: set[str] | None) -> None:
        if stale is None:
            kept, read = [], examples.latest(connection, capacity.MAX_EXAMPLES)
        else:
            kept = [each for each in self.approved if each.ticket_id not in stale]
            read = list(examples.approved(connection, stale))
        found = {example.id: example for example in (*self.examples, *as_examples(read))}
        ordered = sorted(kept + read, key=oldest_first)
        self.is_whole = (stale is None or self.is_whole) and len(ordered) < capacity.MAX_EXAMPLES
        places = capacity.most_useful([each.origin == "reviewed" for each in ordered])
        self.approved = [ordered[place] for place in places]
        self.examples = [found[each.id] for each in self.approved]
