"""Follows which cards agents were shown, took and flagged, so that the engine can rank by them."""

from collections import deque

from engine.records import Impression
from store import replies
from store.database import Connection
from store.reviews import Row

LOGGED_REPLIES = 2000  # whose cards count; a card that sank gets another chance once they have passed


class PickLog:
    """Holds the latest cards that agents were shown or flagged, and reads only those that are new."""

    def __init__(self) -> None:
        self._shown, self._flagged = (deque[Row](maxlen=n * LOGGED_REPLIES) for n in (3, 1))
        self._is_unread = True

    def refresh(self, connection: Connection) -> bool:
        """Read what was logged since the last call, and say whether the engine should be told."""
        is_news, self._is_unread = self._is_unread, False
        for rows, read in ((self._shown, replies.impressions), (self._flagged, replies.flagged_cards)):
            rows.extend(new := read(connection, rows[-1].id if rows else "", LOGGED_REPLIES))
            is_news |= bool(new)
        return is_news

    def impressions(self) -> list[Impression]:
        shown = [Impression(text, position, saved) for _, text, position, saved in self._shown]
        return shown + [Impression(row.text, 0, is_flagged=True) for row in self._flagged]
