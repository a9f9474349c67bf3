"""Keeps an agent's unfinished work on a ticket: the draft, and the files that wait with it."""

import json
import mimetypes
import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from engine.records import Suggestion, Suggestions
from store import queue, replies, team
from store.database import Connection
from suggest_app.channels.protocol import Addressing
from suggest_app.errors import UserError
from suggest_app.importers.threads import MEGABYTE, Attachment, clean_text
from suggest_app.workspace import Profile, Workspace

MAX_ATTACHED_BYTES = 20 * MEGABYTE  # for one message, which is the most that Freshdesk takes
MOST_FILES = 20  # for one message; more belong in a ZIP file

_autosave_lock = threading.Lock()  # the window autosaves while other threads read and clear the same file


@dataclass(frozen=True)
class Draft:
    """Holds what was shown and picked beside the text, so that the log is whole after a restart."""

    text: str = ""
    note: str = ""
    shown: tuple[Suggestions, ...] = ()
    picked: Suggestion | None = None
    tone: float | None = None
    model_id: str = ""
    seconds: float = 0.0
    borrowed: Sequence[Sequence[int]] = ()  # where the text was taken from a similar ticket
    inserted: tuple[str, ...] = ()  # ready-made texts that were put in beside the pick
    addressing: Addressing | None = None  # once the agent has changed a mail's recipients or subject
    say: str = ""  # the shorthand that steers the cards

    @property
    def is_empty(self) -> bool:
        return not ((self.text + self.note).strip() or self.addressing)


def read(workspace: Workspace, ticket_id: str) -> Draft:
    """Read a draft. The database is read last, as an older view could lack what was saved just now."""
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
    """Save what was only autosaved when a window was killed, or closed while the database was away."""
    for path in autosave_file(workspace, "any").parent.glob("*.json"):
        save(workspace, path.stem, read(workspace, path.stem))


def save_profile(workspace: Workspace, profile: Profile) -> None:
    """Save the profile. Drafts and tickets are filed under the agent's name, so they follow a new one."""
    before = workspace.agent
    with workspace.database.write() as connection:
        if not team.take_name(connection, profile.name):
            raise UserError(f"A colleague works under the name {profile.name}. Add a surname or an initial.")
        if team.take_name(connection, before):
            replies.hand_over_drafts(connection, before, profile.name)
            queue.hand_over(connection, before, profile.name)
        workspace.save(profile)


def store_draft(connection: Connection, agent: str, ticket_id: str, draft: Draft) -> None:
    """Store a draft, or drop an empty one. Writing on a ticket that is nobody's makes it the agent's."""
    state, ticket = asdict(draft), queue.entry(connection, ticket_id, agent)
    if not ticket or draft.is_empty:
        replies.discard_draft(connection, ticket_id, agent)
        return
    is_first = not replies.get_draft(connection, ticket_id, agent)
    if is_first and not ticket.assignee and ticket.holder in (None, agent):
        queue.change(connection, ticket_id, assignee=agent)
    replies.put_draft(connection, ticket_id, agent, state.pop("text"), json.dumps(state))


def attach(workspace: Workspace, ticket_id: str, given: Sequence[Path | Attachment], is_note: bool) -> None:
    """Keep copies of files with the reply or the note, so that the originals may move. It is all or none."""
    files = read_files([each for each in given if isinstance(each, Path)])
    files += [each for each in given if isinstance(each, Attachment)]
    with workspace.database.write() as connection:
        if not queue.entry(connection, ticket_id, workspace.agent):
            raise UserError("This ticket was erased or its import undone, so nothing was attached.")
        kept = replies.files_with_draft(connection, ticket_id, workspace.agent)
        _check_sizes(
            [each.size for each in kept if each.is_note == is_note] + [len(f.content) for f in files]
        )
        for file in files:
            about = {"name": file.name, "media_type": file.content_type, "size": len(file.content)}
            replies.add_draft_file(
                connection, ticket_id, workspace.agent, is_note=is_note, content=file.content, **about
            )


def detach(workspace: Workspace, file_id: str) -> None:
    with workspace.database.write() as connection:
        replies.take_draft_files(connection, [file_id])


def take_files(
    connection: Connection, agent: str, ticket_id: str, seen: Sequence[str] | None, is_note: bool = False
) -> list[Attachment]:
    """Take a draft's files out to be sent, if they are just those that the agent saw. None takes none."""
    if seen is None:
        return []
    kept = replies.files_with_draft(connection, ticket_id, agent)
    if {each.id for each in kept if each.is_note == is_note} != set(seen):
        raise UserError("The attachments changed meanwhile, so nothing was sent. Look at them again.")
    return [
        Attachment(row.name, row.media_type, row.content)
        for row in replies.take_draft_files(connection, seen)
    ]


def read_files(paths: Sequence[Path]) -> list[Attachment]:
    """Read files to attach. Too many or too large ones are refused before any is read."""
    for path in paths:
        if path.is_dir():
            raise UserError(f"{path.name} is a folder. Pack it into a ZIP file, and attach that.")
        if not (path.is_file() and path.stat().st_size):
            raise UserError(f"{path} is missing or empty. Attach another file.")
    _check_sizes([path.stat().st_size for path in paths])
    return list(map(_read_file, paths))


def _read_file(path: Path) -> Attachment:
    media_type, packing = mimetypes.guess_type(path.name)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise UserError(
            f"{path.name} cannot be read ({error.strerror}). Close it in other programs."
        ) from error
    return Attachment(
        clean_text(path.name), (not packing and media_type) or "application/octet-stream", content
    )


def _check_sizes(sizes: Sequence[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MAX_ATTACHED_BYTES:
        limit = f"{MOST_FILES} files and {MAX_ATTACHED_BYTES // MEGABYTE} MB"
        raise UserError(f"The attachments pass the limit of {limit} in all. Attach fewer, or send a link.")


def autosave_file(workspace: Workspace, ticket_id: str) -> Path:
    return workspace.folder / "unsaved" / f"{ticket_id}.json"


def _serialised(workspace: Workspace, draft: Draft) -> bytes:
    return json.dumps([workspace.agent, asdict(draft)]).encode()


def _draft(text: str, shown: Sequence[dict] = (), picked: dict | None = None, **rest: Any) -> Draft:
    card = Suggestion(**picked) if picked else None
    rest["borrowed"] = tuple(map(tuple, rest.get("borrowed", ())))
    rest["inserted"] = tuple(rest.get("inserted", ()))
    rest["addressing"] = Addressing(**typed) if (typed := rest.get("addressing")) else None
    return Draft(text, shown=tuple(map(_suggestions, shown)), picked=card, **rest)


def _suggestions(saved: dict) -> Suggestions:
    items = tuple(Suggestion(**item) for item in saved["items"])
    return Suggestions(items, saved["tone"], saved["confident"], tuple(saved["concerns"]))
