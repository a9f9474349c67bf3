"""Sends a reply: checks it, logs it with all that was shown, and hands it to its ticket's channel.

All of that is one transaction. Nothing here needs a model or touches the network.
"""

import mimetypes
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from engine.evaluation import saved
from engine.records import Suggestion, Suggestions
from store import helpdesks, outbox, replies, tickets
from store.database import Connection
from store.keys import new_id, now
from suggest_app.channels.protocol import Channel, Route, Transport, draft_file
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, MEGABYTE, Attachment
from suggest_app.placeholders import BLANK
from suggest_app.workflows import drafts
from suggest_app.workflows.conflicts import Conflict, Seen, check_conflicts
from suggest_app.workflows.sync import channels_of
from suggest_app.workspace import Profile, Workspace

MAX_ATTACHED_BYTES = 20 * MEGABYTE  # for one message, which is the most that Freshdesk takes


@dataclass(frozen=True)
class Reply:
    """A reply that an agent is about to send, with all that the log keeps about how it came about."""

    ticket_id: str
    text: str
    shown: tuple[Suggestions, ...] = ()  # every set of cards, in the order shown
    picked: Suggestion | None = None
    tone: float | None = None  # as asked; None for auto
    model_id: str = ""
    seconds: float | None = None
    seen: Seen = field(default_factory=Seen)  # the ticket as the agent read it
    session_id: str = ""
    to: str = ""  # the agent's choice, when the ticket does not say whom to answer
    files: tuple[Path, ...] = ()  # only a helpdesk takes them
    id: str = field(default_factory=new_id)  # so that sending it twice sends it once


@dataclass(frozen=True)
class SentReply:
    id: str
    transport: Transport | None = None  # None when it was only logged
    text: str = ""  # as delivered, with handle and signature
    path: Path | None = None  # a mail draft, for the caller to open


def send_reply(workspace: Workspace, reply: Reply, *, deliver: bool = True) -> SentReply:
    """Log a reply and hand it to its channel, both or neither. The same reply twice is sent once.

    If the ticket has changed since the agent saw it, the reply becomes a draft and `Conflict` is raised.
    Without `deliver`, as on the command line, it is only logged, and not again if it repeats the last one.
    """
    if not deliver and (earlier_id := _repeated(workspace, reply)):
        return SentReply(earlier_id)
    note = drafts.read(workspace, reply.ticket_id).note if deliver else ""
    files = read_files(reply.files)
    with _logging(workspace, reply) as connection:
        if not deliver:
            return SentReply(reply.id)
        sent = _deliver(connection, workspace, reply.id, reply.to, files)
        # Logging deletes the draft, but a private note that was being written lives on.
        drafts.store_draft(connection, workspace.agent, reply.ticket_id, drafts.Draft(note=note))
    drafts.autosave_file(workspace, reply.ticket_id).unlink(missing_ok=True)
    return sent


def add_note(workspace: Workspace, ticket_id: str, text: str, paths: Sequence[Path] = ()) -> str:
    """Add a private note, and return its id. Only a helpdesk gets it, as no other channel has notes."""
    if not 0 < len(text := text.strip()) <= MAX_MESSAGE_CHARACTERS:
        raise UserError(f"A note needs 1 to {MAX_MESSAGE_CHARACTERS:,} characters.")
    files = read_files(paths)
    with workspace.database.write() as connection:
        ticket_id = tickets.named(connection, ticket_id).id
        tickets.add_note(connection, ticket_id, workspace.agent, text)
        note_id = max(message.id for message in tickets.all_messages(connection, ticket_id))  # ids rise
        channel, route = find_route(connection, workspace, ticket_id)
        _attach(connection, workspace, route, note_id, files)
        if route.transport == "helpdesk":
            channel.deliver(connection, ticket_id, note_id, text, "")
    return note_id


def is_posted(workspace: Workspace, ticket_id: str) -> bool:
    """Say whether this ticket's replies and notes are posted to a helpdesk."""
    with workspace.database.read() as connection:
        return find_route(connection, workspace, ticket_id)[1].transport == "helpdesk"


def read_files(paths: Sequence[Path]) -> list[Attachment]:
    for path in paths:
        if not (path.is_file() and path.stat().st_size):
            raise UserError(f"{path} is missing or empty, so nothing was sent. Attach another file.")
    if sum(path.stat().st_size for path in paths) > MAX_ATTACHED_BYTES:
        raise UserError(
            f"The attachments pass the limit of {MAX_ATTACHED_BYTES // MEGABYTE} MB. Attach fewer."
        )
    return [
        Attachment(
            path.name, mimetypes.guess_type(path.name)[0] or "application/octet-stream", path.read_bytes()
        )
        for path in paths
    ]


def _attach(
    connection: Connection, workspace: Workspace, route: Route, message_id: str, files: Sequence[Attachment]
) -> None:
    if not files:
        return
    if route.transport != "helpdesk":
        raise UserError("Only a connected helpdesk's tickets take attachments, so nothing was sent.")
    from suggest_app.importers.saving import keep_attachment  # the importers would delay the window's start

    helpdesks.add_files(
        connection, message_id, [keep_attachment(workspace, connection, file) for file in files]
    )


def check_sendable(text: str) -> None:
    if not text.strip():
        raise UserError("The reply is empty. Pick a suggestion or write one.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise UserError(f"The reply is longer than {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it.")
    if slot := BLANK.search(text):
        raise UserError(f"The reply still holds {slot[0]}. Fill it in or remove it.")


def find_route(connection: Connection, workspace: Workspace, ticket_id: str) -> tuple[Channel, Route]:
    """Find the channel that answers this ticket, and how its reply would leave."""
    routes = ((channel, channel.route(connection, ticket_id)) for channel in channels_of(workspace))
    return next((channel, route) for channel, route in routes if route)


@contextmanager
def _logging(workspace: Workspace, reply: Reply) -> Iterator[Connection]:
    """Open the transaction and log the reply in it. On a conflict, commit it as a draft instead."""
    with workspace.database.write() as connection:
        try:
            log_reply(connection, reply, workspace.agent)
        except Conflict as error:
            conflict = error
            if not replies.get_draft(connection, reply.ticket_id, workspace.agent):
                replies.put_draft(connection, reply.ticket_id, workspace.agent, reply.text, "{}")
        else:
            yield connection
            return
    raise conflict


def _deliver(
    connection: Connection, workspace: Workspace, reply_id: str, to: str, files: Sequence[Attachment]
) -> SentReply:
    """Hand a logged reply to its channel, unless that was done before."""
    logged = outbox.reply(connection, reply_id)
    channel, route = find_route(connection, workspace, logged.ticket_id)
    text = signed(workspace, route.handle, logged.text)
    if not (earlier := outbox.latest(connection, reply_id)):
        _attach(connection, workspace, route, reply_id, files)
        channel.deliver(connection, logged.ticket_id, reply_id, text, to)
    transport = earlier.channel if earlier else route.transport
    return SentReply(
        reply_id, transport, text, draft_file(workspace, reply_id) if transport == "draft" else None
    )


def log_reply(connection: Connection, reply: Reply, agent: str, at: datetime | None = None) -> bool:
    """Add a reply to the log, within the caller's transaction. False when it was logged before."""
    check_sendable(reply.text)
    if replies.is_logged(connection, reply.id):
        return False
    check_conflicts(connection, reply.ticket_id, reply.seen, agent, reply.session_id, "nothing was sent")
    text, shown = reply.text.strip(), _cards(reply)
    pick = next((card for card in reversed(shown) if reply.picked and card.text == reply.picked.text), None)
    logged = replies.LoggedReply(
        id=reply.id,
        ticket_id=reply.ticket_id,
        suggestion_id=pick.id if pick else None,
        outcome="own" if not pick else "unchanged" if pick.text.split() == text.split() else "edited",
        saved=saved(pick.text, text) if pick else 0.0,
        tone=reply.tone,
        confident=int(reply.shown[0].confident) if reply.shown else None,
        model_id=reply.model_id,
        agent=agent,
        seconds=reply.seconds,
        created_at=at or now(),
    )
    replies.add(connection, logged, text, shown)
    return True


def _repeated(workspace: Workspace, reply: Reply) -> str | None:
    """Find the logged reply that this follow-up only repeats."""
    if reply.seen.status == "open":
        return None
    with workspace.database.read() as connection:
        for last in tickets.public_messages(connection, reply.ticket_id)[-1:]:
            if last.text == reply.text.strip() and replies.is_logged(connection, last.id):
                return last.id
    return None


def _cards(reply: Reply) -> list[replies.ShownSuggestion]:
    return [
        replies.ShownSuggestion(
            batch, position, card.text, card.source, card.tone, card.origin_id, reply.model_id
        )
        for batch, cards in enumerate(reply.shown, 1)
        for position, card in enumerate(cards.items, 1)
    ]


def signed(workspace: Workspace, handle: str, text: str) -> str:
    """Give the text as the customer would get it, with the handle and the agent's signature."""
    return add_signature(text, handle, workspace.load(Profile).signature)


def add_signature(text: str, handle: str, signature: str) -> str:
    """Add the handle and the signature, which no suggestion holds, unless the agent typed them."""
    text = text.strip()
    if handle and not re.search(rf"(?<!\w)@{re.escape(handle)}(?!\w)", text, re.IGNORECASE):
        text = f"@{handle} {text}"
    return _sign(text, signature.strip().splitlines(), gap=" " if handle else "\n\n")


def _sign(text: str, signature: list[str], gap: str) -> str:
    """Append the signature. A reply that ends in "Kind regards," gets only the lines after those words."""
    for typed in range(len(signature), 0, -1):
        words = r"\s+".join(map(re.escape, " ".join(signature[:typed]).split()))
        start = r"(?:^|\n|[.!?] )" if words[0].isalnum() else r"(?:^|\s)"  # "ask for Ann" is not signed
        if re.search(rf"{start}\s*{words}$", text[-2000:], re.IGNORECASE):
            return "\n".join([text, *signature[typed:]])
    return text + gap + "\n".join(signature) if signature else text
