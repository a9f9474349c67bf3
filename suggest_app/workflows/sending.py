"""Sends a reply: checks it, logs it with all that was shown, and hands it to its ticket's channel.

All of that is one transaction. Nothing here needs a model or touches the network.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Literal

from engine.measures import saved
from engine.records import Conversation, Message, Suggestion, Suggestions
from engine.text.slots import SLOT
from store import outbox, replies, tickets
from store.database import Connection
from store.keys import new_id, now
from suggest_app.channels.mail import audience, compose, leases
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.outbox import words_for
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workflows.conflicts import Conflict, Seen, check_conflicts
from suggest_app.workflows.drafts import Draft, autosave_file, read, store_draft
from suggest_app.workspace import Profile, Workspace

Way = Literal["clipboard", "draft", "smtp"]

_FIRST_STATE = {"clipboard": "copied", "draft": "drafted", "smtp": "queued"}


@dataclass(frozen=True)
class Reply:
    ticket_id: str
    text: str
    shown: tuple[Suggestions, ...] = ()  # every set of cards, in the order shown
    picked: Suggestion | None = None
    tone: float | None = None  # as asked; None for auto
    model_id: str = ""
    seconds: float | None = None
    seen: Seen = field(default_factory=Seen)  # the ticket as the agent read it
    session_id: str = ""
    id: str = field(default_factory=new_id)  # logging the same answer twice logs it once


@dataclass(frozen=True)
class TicketSnapshot:
    ticket_id: str
    conversation: Conversation
    seen: Seen

    @property
    def status(self) -> str:
        return self.seen.status


def read_snapshot(workspace: Workspace, ticket: str) -> TicketSnapshot:
    """A ticket as the engine reads it."""
    with workspace.database.read() as connection:
        found = tickets.named(connection, ticket)
        rows = tickets.public_messages(connection, found.id)
    conversation = Conversation(tuple(Message(row.role, row.text) for row in rows), found.customer_name)
    return TicketSnapshot(found.id, conversation, Seen.of(found.status, rows))


def check_sendable(text: str) -> None:
    if not text.strip():
        raise UserError("The reply is empty. Pick a suggestion or write one.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise UserError(f"The reply is longer than {MAX_MESSAGE_CHARACTERS:,} characters. Shorten it.")
    if slot := SLOT.search(text):
        raise UserError(f"The reply still holds {slot[0]}. Fill it in or remove it.")


def log_reply(workspace: Workspace, answer: Reply) -> str:
    """Returns the reply's id. A follow-up that only repeats the last reply is not logged again."""
    if earlier_id := _repeated(workspace, answer):
        return earlier_id
    with recording(workspace, answer):
        return answer.id


@contextmanager
def recording(workspace: Workspace, answer: Reply) -> Iterator[Connection]:
    """The transaction in which the answer has been logged. One that was overtaken becomes a draft."""
    with workspace.database.write() as connection:
        try:
            record(connection, answer, workspace.agent)
        except Conflict as error:
            overtaken = error
            if not replies.get_draft(connection, answer.ticket_id, workspace.agent):
                replies.put_draft(connection, answer.ticket_id, workspace.agent, answer.text, "{}")
        else:
            yield connection
            return
    raise overtaken


def record(connection: Connection, answer: Reply, agent: str, at: datetime | None = None) -> bool:
    """`log_reply` within the caller's transaction. False when this answer was logged before."""
    check_sendable(answer.text)
    if replies.is_logged(connection, answer.id):
        return False
    check_conflicts(connection, answer.ticket_id, answer.seen, agent, answer.session_id, "nothing was sent")
    text, shown = answer.text.strip(), _cards(answer)
    pick = next((card for card in reversed(shown) if answer.picked and card.text == answer.picked.text), None)
    reply = replies.LoggedReply(
        id=answer.id,
        ticket_id=answer.ticket_id,
        suggestion_id=pick.id if pick else None,
        outcome="own" if not pick else "unchanged" if pick.text.split() == text.split() else "edited",
        saved=saved(pick.text, text) if pick else 0.0,
        tone=answer.tone,
        confident=int(answer.shown[0].confident) if answer.shown else None,
        model_id=answer.model_id,
        agent=agent,
        seconds=answer.seconds,
        created_at=at or now(),
    )
    replies.add(connection, reply, text, shown)
    return True


def _repeated(workspace: Workspace, answer: Reply) -> str | None:
    if answer.seen.status == "open":
        return None
    with workspace.database.read() as connection:
        for last in tickets.public_messages(connection, answer.ticket_id)[-1:]:
            if last.text == answer.text.strip() and replies.is_logged(connection, last.id):
                return last.id
    return None


def _cards(answer: Reply) -> list[replies.ShownSuggestion]:
    return [
        replies.ShownSuggestion(
            batch, position, card.text, card.source, card.tone, card.origin_id, answer.model_id
        )
        for batch, cards in enumerate(answer.shown, 1)
        for position, card in enumerate(cards.items, 1)
    ]


@dataclass(frozen=True)
class Route:
    way: Way
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    handle: str = ""  # that a reply on Twitter starts with


@dataclass(frozen=True)
class Delivery:
    way: Way
    text: str  # with handle and signature; the caller puts it on the clipboard
    path: Path | None = None  # the draft, for the caller to open


def _unused_send(workspace: Workspace, answer: Reply) -> Delivery:
    """Log a reply and deliver it, both or neither. The same answer twice is one reply and one mail."""
    with recording(workspace, answer) as connection:
        return deliver(connection, workspace, answer.id)


def deliver(connection: Connection, workspace: Workspace, reply_id: str) -> Delivery:
    """Deliver a logged reply within the caller's transaction, unless that was done before."""
    reply, (by_mail, settings) = outbox.reply(connection, reply_id), _post(connection, workspace)
    text = signed(workspace, _handle(connection, reply.ticket_id), reply.text)
    envelope = _envelope(connection, reply.ticket_id, settings)
    earlier = outbox.latest(connection, reply_id)
    way = earlier.channel if earlier else by_mail if envelope else "clipboard"
    path = workspace.folder / "drafts" / f"{reply_id}.eml" if way == "draft" else None
    if outbox.advance(connection, reply_id, 1, _FIRST_STATE[way]) and envelope:
        mail_id = compose.mail_id_of(reply_id, settings)
        content = compose.compose_mail(envelope, text, mail_id, settings, draft=way == "draft")
        outbox.set_mail_id(connection, reply_id, mail_id)
        if path:
            _save_draft(path, content)
        else:
            outbox.add(connection, reply_id, mail_id, settings.address, [*envelope.to, *envelope.cc], content)
    return Delivery(way, text, path)


def route(connection: Connection, workspace: Workspace, ticket_id: str) -> Route:
    """How a reply to this ticket would leave, and for whom."""
    by_mail, settings = _post(connection, workspace)
    if envelope := _envelope(connection, ticket_id, settings):
        return Route(by_mail, envelope.to, envelope.cc)
    return Route("clipboard", handle=_handle(connection, ticket_id))


def signed(workspace: Workspace, handle: str, text: str) -> str:
    """The text as the customer would get it."""
    return add_signature(text, handle, workspace.load(Profile).signature)


def delivery_states(workspace: Workspace, ticket_id: str) -> dict[str, str]:
    """What became of each of a ticket's replies, in words, by the id of its message."""
    with workspace.database.read() as connection:
        events = outbox.latest_in_ticket(connection, ticket_id)
    return {event.reply_id: words_for(event.state, event.created_at) for event in events}


def _post(connection: Connection, workspace: Workspace) -> tuple[Way, MailSettings]:
    """How mail leaves from this desk, and in whose name. A colleague's desk may do the sending."""
    own = workspace.load(MailSettings)
    sender = leases.sender(connection, own)
    return ("smtp", sender) if sender else ("draft", own)


def _envelope(connection: Connection, ticket_id: str, settings: MailSettings) -> compose.Envelope | None:
    """We answer the customer's latest mail: never a note, a bounce or an auto-reply."""
    ticket, posts = tickets.get(connection, ticket_id), audience.stored_posts(connection, ticket_id)
    asking = [post for post in posts.values() if (post.role, post.kind) == ("user", "public")]
    asked = asking[-1] if asking else None
    if not (ticket and asked and asked.headers):
        return None
    envelope = compose.address_answer(
        asked.headers, asked.author.email, ticket.subject, settings.own_addresses
    )
    return envelope if envelope.to else None


def _handle(connection: Connection, ticket_id: str) -> str:
    ticket = tickets.get(connection, ticket_id)
    return ticket.customer_address.lstrip("@") if ticket and ticket.source == "twitter" else ""


def _save_draft(path: Path, content: bytes) -> None:
    path.parent.mkdir(exist_ok=True)
    with replacing(path) as partial:
        partial.write_bytes(content)


def add_signature(text: str, handle: str, signature: str) -> str:
    """What the agent typed of either is not added again."""
    text = text.strip()
    if handle and not re.search(rf"(?<!\w)@{re.escape(handle)}(?!\w)", text, re.IGNORECASE):
        text = f"@{handle} {text}"
    return _sign(text, signature.strip().splitlines(), gap=" " if handle else "\n\n")


def _sign(text: str, signature: list[str], gap: str) -> str:
    """A reply that ends in "Kind regards," gets only the signature's lines after those words."""
    for typed in range(len(signature), 0, -1):
        words = r"\s+".join(map(re.escape, " ".join(signature[:typed]).split()))
        start = r"(?:^|\n|[.!?] )" if words[0].isalnum() else r"(?:^|\s)"  # "ask for Ann" is not signed
        if re.search(rf"{start}\s*{words}$", text[-2000:], re.IGNORECASE):
            return "\n".join([text, *signature[typed:]])
    return text + gap + "\n".join(signature) if signature else text


def send(workspace: Workspace, answer: Reply) -> Delivery:
    """Sending deletes the draft, but a note that was being written lives on."""
    note = read(workspace, answer.ticket_id).note
    with recording(workspace, answer) as connection:
        delivery = deliver(connection, workspace, answer.id)
        store_draft(connection, workspace.agent, answer.ticket_id, Draft(note=note))
    autosave_file(workspace, answer.ticket_id).unlink(missing_ok=True)
    return delivery
