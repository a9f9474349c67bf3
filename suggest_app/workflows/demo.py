"""Opens the demo: a workspace filled with a made-up shop's history, tickets, articles and macros."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from importlib.resources import files
from pathlib import Path
from typing import Any

from engine.evaluation import saved
from engine.records import Suggestion, Suggestions
from store import library, reviews, tickets
from store.database import Connection
from store.keys import now
from suggest_app.importers.threads import Thread
from suggest_app.workflows import sending
from suggest_app.workspace import Workspace, default_folder

Record = dict[str, Any]

FOLDER = Path(str(files("suggest_app.assets"))) / "demo"
SUPERVISOR = "Amara"  # made up, like the shop


@dataclass(frozen=True)
class Demo:
    filled: bool = False


def open_demo(beside: Path | None = None) -> Workspace:
    """Open the demo as it was left, or fill it on first use. Nothing of the workspace `beside` is read."""
    workspace = Workspace(beside / "demo" if beside else default_folder("demo"))
    if not workspace.load(Demo).filled:
        fill(workspace)
        workspace.save(Demo(filled=True))
    return workspace


def fill(workspace: Workspace) -> None:
    """Put the shop into a workspace. It is safe to run again after an interruption."""
    from suggest_app.importers.saving import import_threads  # the importers would slow every launch
    from suggest_app.workflows.documents import import_documents

    history = _threads("history", since=timedelta(days=240), until=timedelta(days=60))
    history += _threads("recent", since=timedelta(days=60), until=timedelta(days=2))
    answered = _threads("edits", since=timedelta(hours=9), until=timedelta(hours=1))
    waiting = _threads("tickets", since=timedelta(hours=5), until=timedelta(minutes=2))
    import_threads(workspace, history, "history", name="Demo history")
    import_threads(workspace, answered + waiting, "tickets", name="Demo tickets")
    import_documents(workspace, [FOLDER / "articles"], "articles")
    with workspace.database.write() as connection:
        if not library.macros_in_use(connection):
            for macro in _records("macros"):
                library.add_macro(connection, macro["title"], macro["text"])
            reviews.approve_for_reuse(connection, dict(_reusable(connection)), SUPERVISOR)
            for edit, thread in zip(_records("edits"), answered, strict=True):
                _log(connection, edit, thread.posts[-1].sent_at or now())


def _records(name: str) -> list[Record]:
    content = (FOLDER / f"{name}.jsonl").read_bytes()
    return [json.loads(line) for line in content.splitlines()]


def _threads(name: str, since: timedelta, until: timedelta) -> list[Thread]:
    """Read conversations, and spread them over the recent past, so that the queue looks real."""
    from suggest_app.importers import native

    threads = [item for record in _records(name) for item in native.read(record) if isinstance(item, Thread)]
    for place, thread in enumerate(threads):
        last = now() - since + (since - until) * place / len(threads)
        for steps_back, post in enumerate(reversed(thread.posts)):
            post.sent_at = last - timedelta(minutes=25) * steps_back
    return threads


def _reusable(connection: Connection) -> Iterator[tuple[str, str]]:
    """Yield the id and the wording of each reply that the shop has approved for any customer."""
    for record in _records("recent"):
        if "reusable" in record:
            ticket = tickets.named(connection, record["id"])
            yield tickets.public_messages(connection, ticket.id)[-1].id, record["reusable"]


def _log(connection: Connection, edit: Record, asked_at: datetime) -> None:
    cards = tuple(Suggestion(text, "library", edit["tone"]) for text in edit["shown"])
    picked = cards[edit["picked"] - 1] if edit["picked"] else None
    seconds = 20 + 90 * (1 - (saved(picked.text, edit["text"]) if picked else 0))  # made up, like the shop
    answer = sending.Reply(
        tickets.named(connection, edit["id"]).id,
        edit["text"],
        shown=(Suggestions(cards, edit["tone"], confident=True),),
        picked=picked,
        tone=edit["tone"],
        model_id="demo",
        seconds=seconds,
    )
    sending.log_reply(connection, answer, edit["agent"], asked_at + timedelta(minutes=10))
