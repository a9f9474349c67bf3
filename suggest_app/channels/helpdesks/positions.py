"""Defines how far the two walks through a helpdesk have come, and puts that into words."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from store import helpdesks, leases
from store.database import Connection
from store.leases import Lease
from suggest_app.formatting import counted


@dataclass(frozen=True)
class Changes:
    since: float = 0  # by the helpdesk's clock; all earlier changes have been read or belong to history
    turn: int = 0  # counts the looks, which take turns at asking what was deleted


@dataclass(frozen=True)
class History:
    stage: str = ""  # "listing", then "checking" what the list did not hold, then empty until the next walk
    cursor: Any = None
    began: float = 0
    reached: float = 0  # the oldest time of change on the last page
    is_complete: bool = False  # a walk has reached the end
    documents_at: float = 0  # when the articles and macros were read
    turn: int = 0  # counts the walks, which take turns at reading unchanged tickets again


@dataclass(frozen=True)
class HistoryProgress:
    walker: str = ""  # the session that is in the middle of a walk
    words: str = ""  # empty once the whole history is in


def lease_of(url: str, part: str) -> Lease:
    """Name the lease on one walk, "changes" or "history". Different sessions may hold the two."""
    return Lease("helpdesk", f"{part} of {url}")


def history_progress(connection: Connection, url: str) -> HistoryProgress:
    """Say how far history has come. No helpdesk tells an agent how many tickets there are."""
    walk = History(**helpdesks.position(connection, url, "history"))
    lease = leases.get(connection, lease_of(url, "history"))
    walker = lease.desk_id if walk.stage and lease and lease.holder else ""
    if walk.is_complete or not walk.stage:
        return HistoryProgress(walker)
    words = f"Reading history: {counted(helpdesks.count(connection, url), 'ticket')}"
    if walk.reached:
        words += f", back to {datetime.fromtimestamp(walk.reached, UTC):%b %Y}"
    return HistoryProgress(walker, words)
