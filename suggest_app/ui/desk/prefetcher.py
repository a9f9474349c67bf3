"""Fetches tickets and their suggestions, and works ahead down the queue so that both are there in time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from engine.records import Conversation
from suggest_app.ui.shell import Shell
from suggest_app.workflows import assistance, tickets
from suggest_app.workflows.assistance import Offer
from suggest_app.workflows.queue import QueueEntry
from suggest_app.workflows.tickets import Ticket

AHEAD = 3
_KEPT = 64


class Prefetch(NamedTuple):
    conversation: Conversation
    tone: float | None
    exclude: tuple[str, ...]
    say: str


class Prefetcher(QObject):
    outdated = Signal()  # the library or the model has changed

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.tickets: dict[str, Ticket] = {}
        self._shell = shell
        self._offers: dict[Prefetch, Offer] = {}
        self._wanted: tuple[Prefetch, Callable[[Offer], None], Callable[[str], None]] | None = None
        self._ahead: list[str] = []
        self._is_asking = False

    def read(self, ticket_id: str, done: Callable[[Ticket | None], None], key: str = "open") -> None:
        def keep(found: Ticket | None) -> None:
            self.tickets.pop(ticket_id, None)
            if found:
                _remember(self.tickets, ticket_id, found)
            done(found)

        self._shell.tasks.read(self, partial(tickets.read, self._shell.workspace, ticket_id), keep, key=key)

    def suggest(
        self, request: Prefetch, done: Callable[[Offer], None], failed: Callable[[str], None]
    ) -> None:
        """Ask for cards. Only the newest request is answered, so none can appear beside another ticket."""
        self._wanted = request, done, failed
        self._proceed()

    def work_ahead(self, entries: list[QueueEntry]) -> None:
        """Read these tickets and their cards in advance. A ticket is claimed only when it opens."""
        self._ahead = [entry.id for entry in entries]
        for place, entry in enumerate(entries):
            if entry.id not in self.tickets or self.tickets[entry.id].entry != entry:
                self.read(entry.id, lambda _: self._proceed(), key=f"ahead {place}")
        self._proceed()

    def forget_offers(self) -> None:
        self._offers = {}  # a new dict, so that an answer on its way lands in the old one
        self.outdated.emit()

    def _proceed(self) -> None:
        """Ask for one thing at a time, so that the agent never waits behind more than one."""
        if self._wanted and self._wanted[0] in self._offers:
            (request, done, _), self._wanted = self._wanted, None
            done(self._offers[request])
        ahead = [self.tickets[each] for each in self._ahead if each in self.tickets]
        requests = [
            Prefetch(each.conversation, each.draft.tone, each.flagged, each.draft.say) for each in ahead
        ]
        missing = (
            [self._wanted[0]] if self._wanted else [each for each in requests if each not in self._offers]
        )
        if missing and not self._is_asking:
            self._ask(missing[0])

    def _ask(self, request: Prefetch) -> None:
        self._is_asking = True
        done, failed = partial(self._answered, self._offers, request), partial(self._failed, request)
        self._shell.tasks.model(self, assistance.offer, *request, done=done, failed=failed)

    def _answered(self, offers: dict[Prefetch, Offer], request: Prefetch, offer: Offer) -> None:
        self._is_asking = False
        _remember(offers, request, offer)
        self._proceed()

    def _failed(self, request: Prefetch, message: str) -> None:
        self._is_asking, self._ahead = False, []
        if self._wanted and self._wanted[0] == request:
            (_, _, failed), self._wanted = self._wanted, None
            failed(message)
        self._proceed()


def _remember(cache: dict, key: object, value: object) -> None:
    cache[key] = value
    if len(cache) > _KEPT:
        del cache[next(iter(cache))]
