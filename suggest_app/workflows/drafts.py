"""An agent's unfinished work on a ticket."""

import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from engine.records import Suggestion, Suggestions
from store import queue, replies, team
from store.database import Connection
from suggest_app.errors import UserError
from suggest_app.workspace import Profile, Workspace

_autosave_lock = threading.Lock()  # the window autosaves while other threads read and clear the same file


@dataclass(frozen=True)
class Draft:
    """With what was shown and picked, so that the log is whole when it is sent after a restart."""

    text: str = ""
    note: str = ""
    shown: tuple[Suggestions, ...] = ()
    picked: Suggestion | None = None
    tone: float | None = None
    model_id: str = ""
    seconds: float = 0.0
    borrowed: Sequence[Sequence[int]] = ()  # where the text was taken from a similar ticket

    @property
    def is_empty(self) -> bool:
        return not (self.text + self.note).strip()


def read(workspace: Workspace, ticket_id: str) -> Draft:
    """The database is read last and afresh: an older view of it could lack a autosave that was just saved."""
    with _autosave_lock, suppress(OSError, ValueError):  # nothing is autosaved, or a crash cut it short
        agent, saved = json.loads(autosave_file(workspace, ticket_id).read_bytes())
        if agent == workspace.agent:
            return _draft(**saved)
    with workspace.database.read() as connection:
        row = replies.get_draft(connection, ticket_id, workspace.agent)
    return _draft(row.text, **json.loads(row.state)) if row else Draft()


def autosave(workspace: Workspace, ticket_id: str, draft: Draft) -> None:
    """Keep the draft in a file until `save` has had its turn at the database. Quick enough for the window."""
    path = autosave_file(workspace, ticket_id)
    with _autosave_lock, suppress(OSError):  # `save` reports a full disk
        path.parent.mkdir(exist_ok=True)
        beside = path.with_suffix(".new")  # so that a full disk leaves the last autosave whole
        beside.write_bytes(_serialised(workspace, draft))
        beside.replace(path)


def save(workspace: Workspace, ticket_id: str, draft: Draft) -> None:
    with workspace.database.write() as connection:
        store_draft(connection, workspace.agent, ticket_id, draft)
    path = autosave_file(workspace, ticket_id)
    with _autosave_lock, suppress(OSError):
        if path.read_bytes() == _serialised(workspace, draft):  # and not something newer
            path.unlink()


def save_leftovers(workspace: Workspace) -> None:
    """What was only autosaved when a window was killed, or closed while the database was away."""
    for path in autosave_file(workspace, "any").parent.glob("*.json"):
        save(workspace, path.stem, read(workspace, path.stem))


def save_profile(workspace: Workspace, profile: Profile) -> None:
    """Drafts and tickets are filed under the agent's name, so they follow a change of it."""
    before = workspace.agent
    with workspace.database.write() as connection:
        if not team.take_name(connection, profile.name):
            raise UserError(f"A colleague works under the name {profile.name}. Add a surname or an initial.")
        if team.take_name(connection, before):
            replies.hand_over_drafts(connection, before, profile.name)
            queue.hand_over(connection, before, profile.name)
        workspace.save(profile)


def store_draft(connection: Connection, agent: str, ticket_id: str, draft: Draft) -> None:
    """Writing on a ticket that is nobody's makes it the agent's."""
    state, ticket = asdict(draft), queue.entry(connection, ticket_id, agent)
    if not ticket or draft.is_empty:
        replies.discard_draft(connection, ticket_id, agent)
        return
    if not (ticket.assignee or ticket.has_draft) and ticket.holder in (None, agent):
        queue.change(connection, ticket_id, assignee=agent)
    replies.put_draft(connection, ticket_id, agent, state.pop("text"), json.dumps(state))


def autosave_file(workspace: Workspace, ticket_id: str) -> Path:
    return workspace.folder / "unsaved" / f"{ticket_id}.json"


def _serialised(workspace: Workspace, draft: Draft) -> bytes:
    return json.dumps([workspace.agent, asdict(draft)]).encode()


def _draft(text: str, shown: Sequence[dict] = (), picked: dict | None = None, **rest: Any) -> Draft:
    card = Suggestion(**picked) if picked else None
    rest["borrowed"] = tuple(map(tuple, rest.get("borrowed", ())))
    return Draft(text, shown=tuple(map(_suggestions, shown)), picked=card, **rest)


def _suggestions(saved: dict) -> Suggestions:
    items = tuple(Suggestion(**item) for item in saved["items"])
    return Suggestions(items, saved["tone"], saved["confident"], tuple(saved["concerns"]))
