"""Makes up a desk of any size from a pool of conversations, each time with another customer and order."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta
from itertools import cycle
from pathlib import Path
from typing import Any

from store import reviews, schema, search
from store.database import Connection
from store.keys import new_id, now
from suggest_app.workspace import Workspace

LOGGED, OPEN = 0.1, 0.002  # replies logged and tickets open, for each message
UNREVIEWED, REJECTED, FLAGGED = 0.1, 0.02, 0.005  # of the logged replies
AGENTS = "Rosa", "Theo", "Imani", "Jonas", "Mei", "Carlos", "Freya", "Dev"
GIVEN = "Ada Bruno Chiara Dmitri Elif Farid Greta Hiro Ines Jamal Kaja Luis Mina Noor Oskar Priya".split()
SYLLABLES = "bar del fin gor han kel lom mar nov pel ros tam vik wen zor sut".split()
RARE_WORD, RARE_TICKETS = "xylophone", 5

_HANDLE = re.compile(r"@c?\d+")
_ROWS_AT_ONCE = 20_000

Turns = list[tuple[str, str]]


def read_pool(paths: Iterable[Path]) -> list[Turns]:
    """Read the conversations that begin with the customer, from files in the native format."""
    threads = (json.loads(line) for path in paths for line in path.read_bytes().splitlines())
    pool = [[(message["role"], message["content"]) for message in each["messages"]] for each in threads]
    return [turns for turns in pool if len(turns) > 1 and turns[0][0] == "user"]


def fill(workspace: Workspace, pool: list[Turns], messages: int) -> None:
    """Add imported history, then tickets that were answered here and mostly reviewed, then open ones."""
    logged, still_open = round(LOGGED * messages), round(OPEN * messages)
    said = [role for turns in pool for role, _ in turns]
    with workspace.database.write() as connection:
        desk = _Desk(connection, pool, messages)
        while desk.messages < messages - still_open - logged * len(said) / said.count("assistant"):
            desk.add("history")
        while len(desk.reply_ids) < logged:
            desk.add("waiting")
        for _ in range(still_open):
            desk.add("open")
        desk.flush()
        desk.review()
        while search.index_more(connection, _ROWS_AT_ONCE):
            pass


class _Desk:
    def __init__(self, connection: Connection, pool: list[Turns], messages: int) -> None:
        self.messages = self._tickets = 0
        self.reply_ids: list[str] = []
        self._connection, self._pool, self._random = connection, cycle(pool), random.Random(0)
        self._start, self._rare_every = now() - timedelta(minutes=messages + 1000), messages // RARE_TICKETS
        self._rare_due = 0
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def add(self, status: str) -> None:
        self._tickets += 1
        ticket_id, turns = new_id(), self._turns()[: 1 if status == "open" else None]
        name = f"{self._random.choice(GIVEN)} {''.join(self._random.choices(SYLLABLES, k=3)).title()}"
        for role, text in turns:
            message = self._add_message(ticket_id, role, text)
            if status == "waiting" and role == "assistant":
                self._log(message)
        customer = {"customer_name": name, "customer_address": f"c{self._tickets}@example.com"}
        about = {"subject": turns[0][1][:40], "preview": turns[0][1][:120], "external_id": str(self._tickets)}
        times = dict.fromkeys(["created_at", "waiting_since"], message["sent_at"])
        self._rows["tickets"].append({"id": ticket_id, "status": status} | customer | about | times)
        if len(self._rows["messages"]) >= _ROWS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        for table in ("tickets", "messages", "suggestions", "replies", "flags"):
            if rows := self._rows.pop(table, None):
                self._connection.execute(schema.metadata.tables[table].insert(), rows)

    def review(self) -> None:
        decided = self.reply_ids[: round((1 - UNREVIEWED) * len(self.reply_ids))]
        rejected = sorted(self._random.sample(decided, round(REJECTED * len(self.reply_ids))))
        reviews.decide(self._connection, dict.fromkeys(rejected), "rejected", "Alex")
        reviews.decide(self._connection, dict.fromkeys(sorted({*decided} - {*rejected})), "approved", "Alex")

    def _turns(self) -> Turns:
        (_, question), *rest = next(self._pool)
        question += f" Order FH-{100_000 + self._tickets}."
        if self.messages >= self._rare_due:
            question, self._rare_due = f"{question} My {RARE_WORD}.", self._rare_due + self._rare_every
        return [("user", question), *((role, _HANDLE.sub(f"@c{self._tickets}", text)) for role, text in rest)]

    def _add_message(self, ticket_id: str, role: str, text: str) -> dict[str, Any]:
        self.messages += 1
        message = {"id": new_id(), "ticket_id": ticket_id, "role": role, "kind": "public", "text": text}
        self._rows["messages"].append(message | {"sent_at": self._start + timedelta(minutes=self.messages)})
        return self._rows["messages"][-1]

    def _log(self, message: dict[str, Any]) -> None:
        """Log a reply. Of all, 45% are unchanged picks, 35% edited ones, and 20% written by hand."""
        chance, about = self._random, {"ticket_id": message["ticket_id"], "model_id": "starter"}
        outcome = chance.choices(["unchanged", "edited", "own"], [45, 35, 20])[0]
        text = message["text"] if outcome == "unchanged" else message["text"].rpartition(". ")[0] or "Hello."
        card = {"reply_id": message["id"], "batch": 1, "source": "library", "tone": 0.0, "text": text}
        cards = [card | {"id": new_id(), "position": position} for position in (1, 2, 3)]
        saved = {"unchanged": 1.0, "edited": chance.random(), "own": 0.0}[outcome]
        pick = {"suggestion_id": cards[0]["id"] if saved else None, "outcome": outcome, "saved": saved}
        who = {"agent": chance.choice(AGENTS), "seconds": chance.uniform(8, 90)}
        self._rows["suggestions"] += cards
        self._rows["replies"].append(
            {"id": message["id"], "created_at": message["sent_at"]} | about | pick | who
        )
        self._rows["flags"] += [about | {"text": text}] * (chance.random() < FLAGGED)
        self.reply_ids.append(message["id"])
