"""Names the topics of change notices, and finds which of them any process has changed.

While nothing has changed, a look reads only a few rows of small tables. A window does not wait for the feed
to hear of its own writes: each task names its topics, and both go out through `Tasks.announce`.
"""

from typing import Literal, get_args

from store import change_feed, queue, sessions
from store.database import Connection
from suggest_app.workspace import Workspace

FeedTopic = Literal["erasure", "queue", "library", "models", "mail", "mailbox"]
# A window's own work on tickets, on replies, or on imported history. The feed reports the same work by
# others as "queue" or "library", which pages follow more sparingly.
Topic = FeedTopic | Literal["tickets", "replies", "history"]

POLL_SECONDS = 2


class ChangeFeed:
    """Remembers the versions that it last read, to report what has changed. Use it from one thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: dict[FeedTopic, object] = {}
        self._histories: tuple[str | None, int] | None = None

    def changes(self) -> list[FeedTopic]:
        """List the topics changed since the last call. The first call names the queue, which may be stale."""
        with self._workspace.database.read() as connection:
            before, self._versions = self._versions, self._read(connection)
        if not before:
            return ["queue"]
        changed = [name for name, version in self._versions.items() if version != before[name]]
        return list(get_args(FeedTopic)) if "erasure" in changed else changed

    def _read(self, connection: Connection) -> dict[FeedTopic, object]:
        versions = change_feed.versions(connection)
        return {
            "erasure": change_feed.stamp(connection).deletions,
            # A claim expires and a snooze ends without anyone writing.
            "queue": (versions.get("tickets"), sessions.count(connection), queue.next_waking(connection)),
            "library": (versions.get("library"), self._count_histories(connection, versions.get("imports"))),
            "models": versions.get("models"),
            "mail": versions.get("outbox"),
            "mailbox": versions.get("mailbox"),
        }

    def _count_histories(self, connection: Connection, version: str | None) -> int:
        """Count the imports of history. New mail is an import too, but should not renew every suggestion."""
        if not self._histories or self._histories[0] != version:
            self._histories = version, queue.histories_imported(connection)
        return self._histories[1]
