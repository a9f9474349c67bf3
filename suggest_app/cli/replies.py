"""The commands that list tickets, reply to one and read the log."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.records import Conversation
from suggest_app.cli.suggesting import Tone, parse_tone, ready_suggester
from suggest_app.cli.terminal import AsJson, open_workspace, say, say_json, tell
from suggest_app.errors import UserError
from suggest_app.formatting import one_line

if TYPE_CHECKING:
    from suggest_app.workflows.sending import Reply
    from suggest_app.workspace import Workspace

Files = Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Attach this file. Repeatable.")]


def tickets(context: typer.Context, as_json: AsJson = False) -> None:
    """List every ticket."""
    from suggest_app.workflows.queue import all_tickets

    for ticket in all_tickets(open_workspace(context)):
        if as_json:
            say_json(ticket)
        else:
            opening = next((message["content"] for message in ticket["messages"]), "")
            say(f"{ticket['id']}  {ticket['status']:9} {one_line(ticket['subject'] or opening, 70)}")


def reply(
    context: typer.Context,
    ticket: Annotated[str, typer.Argument(help="Its id in `tickets`, or in the file that it came from.")],
    pick: Annotated[int | None, typer.Option(metavar="N", help="Start from suggestion 1, 2 or 3.")] = None,
    text: Annotated[str | None, typer.Option(help="Your own reply, or your edit of the pick.")] = None,
    tone: Tone = "auto",
    follow_up: Annotated[
        bool, typer.Option("--follow-up", help="Reply to a ticket that is not open.")
    ] = False,
    take_over: Annotated[
        bool, typer.Option("--take-over", help="Reply although a colleague is working on the ticket.")
    ] = False,
    seen: Annotated[
        int | None, typer.Option(metavar="N", help="Stop unless the ticket still has N messages.")
    ] = None,
    send: Annotated[bool, typer.Option("--send", help="Also post it to the ticket's helpdesk.")] = False,
    attach: Files = None,
) -> None:
    """Log a reply to a ticket, and print its id. Without --send, nothing is delivered."""
    from suggest_app.workflows import conversations, sending, sessions
    from suggest_app.workflows.policy import Policy

    if pick is None and text is None:
        raise UserError("Give --pick N, --text or both.")
    if attach and not send:
        raise UserError("Only a reply that is posted has attachments. Add --send.")
    workspace = open_workspace(context)
    asked = conversations.read_snapshot(workspace, ticket)
    if send and not sending.is_posted(workspace, asked.ticket_id):
        raise UserError(f"Ticket {ticket} is not from the connected helpdesk, so --send cannot post to it.")
    if asked.status != "open" and not follow_up:
        raise UserError(f"Ticket {ticket} is not open but {asked.status}. Add --follow-up to reply anyway.")
    if seen not in (None, count := len(asked.conversation.messages)):
        raise UserError(
            f"Ticket {ticket} has {count} messages, not {seen}, so nothing was sent. Read it again."
        )
    reply = sending.Reply(asked.ticket_id, text or "", tone=parse_tone(tone), seen=asked.seen)
    if pick is not None:
        reply = _with_pick(workspace, reply, asked.conversation, pick, text)
    if take_over:
        reply = replace(reply, session_id=context.with_resource(sessions.session(workspace)))
        sessions.take_over(workspace, reply.ticket_id, reply.session_id)
    say(reply_id := _log(workspace, replace(reply, files=tuple(attach or ())), send))
    with workspace.database.read() as connection:
        for breach in Policy.read(connection).breaches(reply.text):
            tell(f"Warning: {breach}")
    tell(_post(workspace, reply_id) if send else "Logged.")


def note(
    context: typer.Context,
    ticket: Annotated[str, typer.Argument(help="Its id in `tickets`, or at the helpdesk.")],
    text: Annotated[str, typer.Option(help="What only the team may read.")],
    attach: Files = None,
) -> None:
    """Add a private note to a ticket, and print its id. A connected helpdesk gets it too."""
    from suggest_app.workflows import conversations, sending

    workspace = open_workspace(context)
    ticket_id = conversations.read_snapshot(workspace, ticket).ticket_id
    say(note_id := sending.add_note(workspace, ticket_id, text, attach or ()))
    tell(_post(workspace, note_id) if sending.is_posted(workspace, ticket_id) else "Noted.")


def log(context: typer.Context, as_json: AsJson = False) -> None:
    """List the logged replies, oldest first."""
    from suggest_app.workflows.queue import all_replies

    for each in all_replies(open_workspace(context)):
        if as_json:
            say_json(each)
        else:
            review = each["review"] or "to review"
            say(f"{each['id']}  {each['outcome']:9} {review:9} {one_line(each['text'], 70)}")


def _post(workspace: "Workspace", message_id: str) -> str:
    """Send the outbox, and fail unless this message has left it."""
    from suggest_app.channels import outbox
    from suggest_app.channels.mail.health import read_health
    from suggest_app.workflows.sync import send_outbox

    send_outbox(workspace)
    for entry in outbox.unsettled(workspace, outbox.EVERY):
        if entry.reply_id == message_id:
            cause = entry.detail or read_health(workspace).obstacle
            raise UserError(f"{outbox.words_for(entry.state, entry.since)}. {cause} It stays in the outbox.")
    return "Posted."


def _log(workspace: "Workspace", reply: "Reply", deliver: bool) -> str:
    from suggest_app.workflows.conflicts import Conflict
    from suggest_app.workflows.sending import send_reply

    try:
        return send_reply(workspace, reply, deliver=deliver).id
    except Conflict as error:
        for message in error.news:
            say(f"{message.author or message.role}: {message.text}")
        raise


def _with_pick(
    workspace: "Workspace", reply: "Reply", conversation: Conversation, pick: int, text: str | None
) -> "Reply":
    if not 1 <= pick <= 3:
        raise UserError(f"There is no suggestion {pick}. Pick 1, 2 or 3.")
    suggester = ready_suggester(workspace)
    shown = suggester.suggest(conversation, reply.tone)
    if pick > len(shown.items):
        raise UserError(f"This ticket has only {len(shown.items)} suggestions. Write a reply with --text.")
    picked = shown.items[pick - 1]
    final = picked.text if text is None else text
    return replace(reply, text=final, shown=(shown,), picked=picked, model_id=suggester.model_id)
