"""Noticing what other sessions have changed. While nothing has, a look reads a few rows of small tables."""

from typing import Literal, get_args

from store import change_feed, queue, sessions
from store.database import Connection
from suggest_app.workspace import Workspace

Change = Literal["erasure", "queue", "library", "models", "mail", "mailbox"]

POLL_SECONDS = 2


class ChangeFeed:
    """Keep it on one thread."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._versions: dict[Change, object] = {}
        self._histories: tuple[str | None, int] | None = None

    def changes(self) -> list[Change]:
        """Since the last call. The first names the queue, which may have been read just before it."""
        with self._workspace.database.read() as connection:
            before, self._versions = self._versions, self._read(connection)
        if not before:
            return ["queue"]
        changed = [name for name, version in self._versions.items() if version != before[name]]
        return list(get_args(Change)) if "erasure" in changed else changed

    def _read(self, connection: Connection) -> dict[Change, object]:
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
        """New mail is an import too, but no reason to work out every suggestion again."""
        if not self._histories or self._histories[0] != version:
            self._histories = version, queue.histories_imported(connection)
        return self._histories[1]
