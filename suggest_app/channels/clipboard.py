"""The clipboard channel, for working beside any other helpdesk: tickets are pasted in, replies copied out.

It answers every ticket that no other channel does. Only the window touches the system's clipboard.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from threading import Event
from typing import TYPE_CHECKING, Any

from store import imports, outbox, queue, tickets
from store.database import Connection
from store.keys import new_id
from store.tickets import StoredMessage
from suggest_app.channels.protocol import Addressing, Route
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, Post, Thread, clean_text, letters_of
from suggest_app.workspace import Profile, Workspace

if TYPE_CHECKING:
    from suggest_app.channels.pasted_text import PastedMessage

SOURCE = "pasted"
OWN_REPLY = "The clipboard holds a reply from here. Copy the customer's message first."

_RECENT = 200  # pasted tickets and replies that a paste is compared with: several days of one agent's work
_TELLING = 40  # letters. Two customers may both write fewer, such as "Where is my order?"


class ClipboardChannel:
    """Keeps no state and needs no settings, so it works in every workspace."""

    def route(self, connection: Connection, ticket_id: str) -> Route:
        """Accept every ticket. A reply to a tweet must start with the customer's handle."""
        ticket = tickets.get(connection, ticket_id)
        handle = ticket.customer_address.lstrip("@") if ticket and ticket.source == "twitter" else ""
        return Route("clipboard", handle=handle)

    def deliver(
        self, connection: Connection, ticket_id: str, reply_id: str, text: str, addressing: Addressing | None
    ) -> None:
        """Record the copy. The window put the text on the clipboard when the agent pressed Send."""
        outbox.advance(connection, reply_id, 1, "copied")

    def send_outbox(self, session_id: str) -> None:
        """Nothing waits: the agent pastes each reply."""

    def fetch(self, session_id: str, stop: Event) -> int:
        """Nothing arrives unasked: the agent pastes each ticket, with `add_ticket`."""
        return 0


def add_ticket(workspace: Workspace, text: str) -> str:
    """Open a ticket for pasted text, or continue the one whose thread has grown. Returns the ticket's id."""
    from suggest_app.channels.pasted_text import split  # the importers would delay the window's start

    if not 0 < len(text := clean_text(text).strip()) <= MAX_MESSAGE_CHARACTERS:
        cause = f"it is longer than {MAX_MESSAGE_CHARACTERS:,} characters" if text else "no text"
        raise UserError(f"No ticket was made: {cause}. Copy the customer's message first.")
    subject, turns = split(text)
    signature = letters_of(workspace.load(Profile).signature)
    with workspace.database.write() as connection:
        replies = list(map(letters_of, queue.latest_replies(connection, _RECENT)))
        if _is_own_reply(letters_of(text), replies, signature):
            raise UserError(OWN_REPLY)
        if not turns:
            raise UserError("No ticket was made: only a heading was copied. Copy the message too.")
        thread = _thread(workspace, subject, turns, replies)
        for ticket in queue.latest_from(connection, SOURCE, _RECENT):
            stored = tickets.public_messages(connection, ticket.id)
            if (new := _continuation(thread, ticket, stored, signature)) is not None:
                return _save(workspace, connection, thread, new, ticket.id)
        return _save(workspace, connection, thread, thread.posts)


def _is_own_reply(pasted: str, replies: list[str], signature: str) -> bool:
    return any(
        reply and pasted.startswith(reply) and signature.endswith(pasted[len(reply) :]) for reply in replies
    )


def _thread(workspace: Workspace, subject: str, turns: list["PastedMessage"], replies: list[str]) -> Thread:
    """Give each turn its side. The customer is the first who is not known to be on the team."""
    from suggest_app.importers.roster import Roster, Team

    roster = Roster([workspace.agent, *workspace.load(Team).addresses])
    telling = tuple(reply for reply in replies if len(reply) >= _TELLING)
    team = {
        turn.author.key
        for turn in turns
        if roster.is_agent(turn.author) or letters_of(turn.text).startswith(telling)
    }
    customer = next((turn.author for turn in turns if turn.author.key not in team), turns[0].author)
    posts: list[Post] = []
    for turn in turns:
        is_customer = turn.author.key == customer.key or (
            bool(customer.name) and turn.author.name == customer.name
        )
        if not turn.author.key and posts:  # the top of a mail, copied without its sender
            is_customer = posts[-1].role == "assistant"
        posts.append(Post("user" if is_customer else "assistant", turn.text.strip(), author=turn.author))
    return Thread(SOURCE, new_id(), posts, subject, customer)


def _continuation(
    thread: Thread, ticket: Any, stored: Sequence[StoredMessage], signature: str
) -> list[Post] | None:
    """Give the posts that a thread adds to a stored ticket, or None when it is another conversation."""
    known = (
        (ticket.customer_address, thread.customer.email.lower()),
        (ticket.customer_name, thread.customer.name),
    )
    agree = [ours == theirs for ours, theirs in known if ours and theirs]
    if not (stored and all(agree[:1]) and (opening := _shared_opening(stored[0].text, thread.posts[0].text))):
        return None
    new, unread, matched = list[Post](), list(thread.posts), 0
    for number, message in enumerate(stored):
        said = letters_of(message.text) if number else opening
        place = next((n for n, post in enumerate(unread) if said and said in letters_of(post.text)), None)
        if place is None:  # a reply may have been changed after it was pasted there
            if message.role == "user" and said:
                return None
            continue
        matched, post = matched + len(said), unread[place]
        before, after = _around(post.text, said)
        if message.role == "assistant" and signature and letters_of(after).startswith(signature):
            after = _around(after, signature)[1]
        # A copy that shows no turns holds the customer's other messages around this one.
        is_mixed = post.role == "user"
        new += [*unread[:place], *([replace(post, text=before)] if is_mixed and letters_of(before) else [])]
        unread = [
            *([replace(post, text=after)] if is_mixed and letters_of(after) else []),
            *unread[place + 1 :],
        ]
    return new + unread if agree or matched >= _TELLING else None


def _shared_opening(stored: str, pasted: str) -> str:
    """Give the letters with which both texts open. The stored one may still have a name before them."""
    ours, theirs = letters_of(stored), letters_of(pasted[: 3 * len(stored) + 100])
    if theirs.startswith(ours):
        return ours
    return theirs if len(theirs) >= _TELLING and ours.endswith(theirs) else ""


def _around(text: str, said: str) -> tuple[str, str]:
    """Give the text before these letters, and the text after the marks that end them."""
    places = [place for place, character in enumerate(text) if character.isalnum()]
    start = letters_of(text).index(said)
    after = text[places[start + len(said) - 1] + 1 :]
    return text[: places[start]].strip(), re.sub(r"^[^\w\s]*", "", after).strip()


def _save(
    workspace: Workspace, connection: Connection, thread: Thread, new: list[Post], ticket_id: str = ""
) -> str:
    from suggest_app.importers import tombstones
    from suggest_app.importers.dedup import Match
    from suggest_app.importers.job import ImportJob
    from suggest_app.importers.saving import RowWriter, revise

    if not new:
        return ticket_id
    job = ImportJob(workspace, "tickets", "")
    if not (ticket_id or tombstones.drop_erased(connection, [thread], False, job.counts.skips)):
        raise UserError(f"No ticket was made: {tombstones.REASON}.")
    imports.start(connection, job.id, "", job.mode, job.started)
    writer, match = RowWriter(job, connection), Match(thread, new, ticket_id)
    if ticket_id:
        writer.insert([match])
        revise(job, connection, [match])
    else:
        ticket_id = writer.add_ticket(thread, thread.posts, is_history=False)
        writer.flush()
    # The sides are a guess, and a copied page may hold private notes. An agent's login holds them by itself.
    if workspace.role == "supervisor":
        imports.hold_for_review(connection, ticket_id)
    imports.finish(connection, job.id, job.counts.totals)
    return ticket_id
