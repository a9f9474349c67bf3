"""Sends a reply: checks it, logs it with all that was shown, and hands it to its ticket's channel.

All of that is one transaction. Nothing here needs a model or touches the network.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from rapidfuzz.fuzz import partial_ratio_alignment

from engine.evaluation import saved
from engine.privacy.names import GREETED, is_ordinary, vocatives
from engine.records import Conversation, Suggestion, Suggestions
from store import helpdesks, outbox, queue, replies, tickets
from store.database import Connection
from store.keys import new_id, now
from suggest_app.channels.mail.compose import read_recipients
from suggest_app.channels.protocol import Addressing, Channel, Route, Transport, draft_file
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, Attachment
from suggest_app.placeholders import BLANK
from suggest_app.workflows import drafts
from suggest_app.workflows.conflicts import Conflict, Seen, check_conflicts
from suggest_app.workflows.sync import channels_of
from suggest_app.workspace import Profile, Workspace

# Says that the reply has a file, as opposed to asking for one or speaking of the customer's.
_ATTACHED = re.compile(
    r"\b(?:I|we)(?:['’](?:ve|m|re)| have| am| are)?(?: \w+)?(?<!n't)(?<! not) (?:attach|enclos)(?:ed|ing)\b"
    r"|(?:\bfind|\bplease see|(?:^|[.!?] |\()see)(?: [\w'’-]+){0,4} (?<!you )(?:attached|enclosed|attachment)"
    r"|(?:^|[.!?] )(?:attached|enclosed) (?:is|are|you)\b"
    r"|\b(?:is|are) (?:attached|enclosed)\b(?! to (?!this))"
    r"|\b(?:anbei|ci-jointe?s?|bijgevoegd|in allegato)\b",
    re.IGNORECASE | re.MULTILINE,
)
_READ = 20_000  # characters of a reply or a message that are searched for a slip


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
    addressing: Addressing | None = None  # when the agent changed a mail's recipients or subject
    files: tuple[Path, ...] = ()  # given on the command line
    draft_files: tuple[str, ...] | None = None  # the ids of those that the window showed
    inserted: tuple[str, ...] = ()  # ready-made texts that were put in beside the pick
    closes: bool = False  # the ticket is closed, instead of waiting for the customer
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
    files = drafts.read_files(reply.files)
    with _logging(workspace, reply) as connection:
        if not deliver:
            return SentReply(reply.id)
        sent = _deliver(connection, workspace, reply, files)
        # Logging deletes the draft, but a private note that was being written lives on.
        drafts.store_draft(connection, workspace.agent, reply.ticket_id, drafts.Draft(note=note))
    drafts.autosave_file(workspace, reply.ticket_id).unlink(missing_ok=True)
    return sent


def add_note(
    workspace: Workspace,
    ticket_id: str,
    text: str,
    paths: Sequence[Path] = (),
    draft_files: Sequence[str] | None = None,
) -> str:
    """Add a private note, and return its id. Only a helpdesk gets it, as no other channel has notes."""
    if not 0 < len(text := text.strip()) <= MAX_MESSAGE_CHARACTERS:
        raise UserError(f"A note needs 1 to {MAX_MESSAGE_CHARACTERS:,} characters.")
    files = drafts.read_files(paths)
    with workspace.database.write() as connection:
        ticket_id = tickets.named(connection, ticket_id).id
        tickets.add_note(connection, ticket_id, workspace.agent, text)
        note_id = max(message.id for message in tickets.all_messages(connection, ticket_id))  # ids rise
        channel, route = find_route(connection, workspace, ticket_id)
        files += drafts.take_files(connection, workspace.agent, ticket_id, draft_files, is_note=True)
        _attach(connection, workspace, note_id, files)
        if route.transport == "helpdesk":
            channel.deliver(connection, ticket_id, note_id, text, None)
    return note_id


def is_posted(workspace: Workspace, ticket_id: str) -> bool:
    """Say whether this ticket's replies and notes are posted to a helpdesk."""
    with workspace.database.read() as connection:
        return find_route(connection, workspace, ticket_id)[1].transport == "helpdesk"


def _attach(
    connection: Connection, workspace: Workspace, message_id: str, files: Sequence[Attachment]
) -> None:
    if not files:
        return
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


def check_route(route: Route, addressing: Addressing | None, has_files: bool) -> None:
    """Refuse a reply of which its channel would drop a part."""
    if route.is_mail:
        read_recipients(addressing or route.addressing, route.transport == "draft")
    elif addressing:
        raise UserError("This ticket no longer leaves as mail, so its recipients cannot be chosen here.")
    elif has_files and route.transport == "clipboard":
        raise UserError(
            "A copied reply cannot take files along. Remove them, and attach them where you paste."
        )


def objection(text: str, conversation: Conversation, also_named: str, lacks_files: bool) -> str:
    """Name what looks like a slip in a reply: a greeting for someone else, or a file that was forgotten.

    `also_named` holds names that the conversation lacks, such as those of signatures and recipients.
    """
    doubts = []
    greeted = next((each for each in vocatives(text.strip()[:200]) if each.lead == GREETED), None)
    if greeted and conversation.customer_name and not _is_known(greeted.text, conversation, also_named):
        doubts.append(f"This greets {greeted.text}, but the customer is {conversation.customer_name[:40]}.")
    if lacks_files and _ATTACHED.search(text[:_READ]):
        doubts.append("It speaks of an attachment, but has none.")
    return " ".join(doubts)


def _is_known(name: str, conversation: Conversation, also_named: str) -> bool:
    """Say whether the customer may go by this name, or whether it is none, as in "Hi Team"."""
    written = [each.content[-_READ:] for each in conversation.recent if each.role == "user"]
    known = _bare_words(" ".join([*written, also_named])) - _bare_words(conversation.agent)
    known |= _bare_words(f"{conversation.customer_name} {conversation.customer_email.partition('@')[0]}")
    last = name.split()[-1]
    return _bare_words(last) <= known or is_ordinary(last)


def _bare_words(text: str) -> set[str]:
    """Collect a text's words without their case and accents, as agents type José as Jose."""
    letters = (
        each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each)
    )
    return set(re.findall(r"[^\W\d_]+", "".join(letters)))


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
    connection: Connection, workspace: Workspace, reply: Reply, files: list[Attachment]
) -> SentReply:
    """Hand a logged reply to its channel, unless that was done before."""
    reply_id, logged = reply.id, outbox.reply(connection, reply.id)
    channel, route = find_route(connection, workspace, logged.ticket_id)
    text = signed(workspace, route.handle, logged.text)
    if not (earlier := outbox.latest(connection, reply_id)):
        files += drafts.take_files(connection, workspace.agent, logged.ticket_id, reply.draft_files)
        check_route(route, reply.addressing, has_files=bool(files))
        _attach(connection, workspace, reply_id, files)
        channel.deliver(connection, logged.ticket_id, reply_id, text, reply.addressing)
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
        saved=_typing_saved(pick.text, reply.inserted, text) if pick else 0.0,
        tone=reply.tone,
        confident=int(reply.shown[0].confident) if reply.shown else None,
        model_id=reply.model_id,
        agent=agent,
        seconds=reply.seconds,
        created_at=at or now(),
    )
    replies.add(connection, logged, text, shown)
    if reply.closes:
        queue.change(connection, reply.ticket_id, status="done")
    return True


def _typing_saved(picked: str, inserted: Sequence[str], text: str) -> float:
    """Measure what the pick saved, together with each inserted text that is still in the reply."""

    def place(part: str) -> int:
        found = partial_ratio_alignment(part[:60], text[:_READ])
        return found.dest_start if found else 0

    kept, best = [picked], saved(picked, text)
    for part in inserted:
        if (score := saved(" ".join(sorted([*kept, part], key=place)), text)) > best:
            kept, best = [*kept, part], score
    return best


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
