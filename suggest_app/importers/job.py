"""Describes one import, and counts what became of each of its messages."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from store.keys import new_id, now
from suggest_app.importers.threads import (
    MAX_MESSAGE_CHARACTERS,
    Failure,
    ImportNotice,
    Item,
    Member,
    Post,
    Skip,
    Thread,
)
from suggest_app.workspace import Workspace

_KINDS = {
    "note": "private notes",
    "automatic": "auto-replies, bounces and bots, set aside",
    "unknown": "the files do not show that a customer could read them",
}
_CHANGES = {
    "private": "Messages that have been made private: {}",
    "public": "Messages that are now known to be public: {}",
    "closed": "Tickets that have been closed: {}",
}

Mode = Literal["history", "tickets"]


@dataclass
class ImportCounts:
    """Counts each message that was read once: as added, already present, skipped or failed."""

    added: int = 0
    already_present: int = 0
    skips: Counter[str] = field(default_factory=Counter)  # by reason
    failures: list[Failure] = field(default_factory=list)
    set_apart: Counter[str] = field(default_factory=Counter)  # of the added, those not public, by kind
    changed: Counter[str] = field(default_factory=Counter)  # of what was already present
    edited: int = 0  # of what was already present, the messages that the files word otherwise
    withdrawn_models: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    has_news: bool = False  # something was added or changed
    import_id: str | None = None  # None when there is nothing to undo

    @property
    def skipped(self) -> int:
        return self.skips.total()

    @property
    def failed(self) -> int:
        return sum(failure.messages for failure in self.failures)

    @property
    def totals(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in ("added", "already_present", "skipped", "failed")}

    def summary(self) -> str:
        totals = (f"{count:,} {name.replace('_', ' ')}" for name, count in self.totals.items())
        return f"Messages: {', '.join(totals)}."

    def remarks(self, at_most: int | None = None) -> Iterator[str]:
        """Yield a line for each thing that did not simply go in, with `at_most` failures."""
        yield from self.notices
        for kind, count in self.set_apart.items():
            yield f"Kept, but never learned from: {count:,} ({_KINDS[kind]})"
        for change, count in self.changed.items():
            yield _CHANGES[change].format(f"{count:,}")
        if self.edited:
            yield f"Messages that these files word otherwise: {self.edited:,}. The stored text stays"
        if self.withdrawn_models:
            names = ", ".join(self.withdrawn_models)
            yield f"Models that had learned them, and are no longer used: {names}. Train again"
        for reason, count in self.skips.items():
            yield f"Skipped: {count:,} ({reason})"
        for failure in self.failures[:at_most]:
            yield f"{failure.where}: {failure.reason}"
        if at_most and len(self.failures) > at_most:
            yield f"And {len(self.failures) - at_most:,} more, which `suggest-app import` lists in full"

    def sift(self, items: Iterable[Item]) -> Iterator[Thread | Member]:
        """Counts what cannot go in, and passes on the rest."""
        for item in items:
            if isinstance(item, Thread):
                for post in item.posts:
                    post.text = text = post.text.strip()
                    if not 0 < len(text) <= MAX_MESSAGE_CHARACTERS or "\r" in text or "\0" in text:
                        item.posts = [post for post in item.posts if self._tidy(post, item)]
                        break
                if item.posts:
                    yield item
            elif isinstance(item, Failure):
                self.failures.append(item)
            elif isinstance(item, Skip):
                self.skips[item.reason] += item.messages
            elif isinstance(item, ImportNotice):
                if item.text not in self.notices:
                    self.notices.append(item.text)
            else:
                yield item

    def _tidy(self, post: Post, thread: Thread) -> bool:
        text = post.text = post.text.strip()
        if "\r" in text or "\0" in text:
            post.text = text.replace("\r\n", "\n").replace("\0", "")
        if len(text) > MAX_MESSAGE_CHARACTERS:
            reason = f"a message is longer than the limit of {MAX_MESSAGE_CHARACTERS:,} characters"
            self.failures.append(
                Failure(f"Conversation {thread.id}" if thread.id else "A conversation", reason)
            )
            return False
        if not (post.text or post.headers or post.attachments):  # a mail may have only a subject
            self.skips["no text"] += 1
            return False
        return True


@dataclass
class ImportJob:
    """One import. It is recorded only once it has something to undo, as most checks for mail find none."""

    workspace: Workspace
    mode: Mode
    name: str
    counts: ImportCounts = field(default_factory=ImportCounts)
    is_gentle: bool = True  # a little slower, for when the window runs in this process
    id: str = field(default_factory=new_id)
    started: datetime = field(default_factory=now)  # also the time of messages that come without one
