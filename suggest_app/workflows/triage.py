"""Finds the open tickets that raise a grave matter or a legal threat, so that the queue lists them first.

The verdict is stored with the ticket, as the queue is read a page at a time and one window's reading
serves the whole team. Reading takes the engine's process, and storing takes the database's lane.
"""

import time
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from store import queue, tickets
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from suggest_app.workflows.suggesting import Suggester

_SECONDS = 0.15  # for one batch, which is how long an agent's cards may have to wait behind it
_MOST = 50  # tickets in one batch


class Triaged(NamedTuple):
    ticket_id: str
    message_id: str  # the last of the customer's that was read
    is_grave: bool


def assess_some(suggester: "Suggester") -> list[Triaged]:
    """Read what customers have written since the team's last reply, for a few tickets that nobody has yet."""
    with suggester.workspace.database.read() as connection:
        unread = {
            each: tickets.public_messages(connection, each) for each in queue.unassessed(connection, _MOST)
        }
    if not unread:
        return []
    found = []
    deadline = time.monotonic() + _SECONDS
    for ticket_id, messages in unread.items():
        waiting = takewhile(lambda message: message.role == "user", reversed(messages))
        concerns = suggester.assess("\n\n".join(message.text for message in waiting)).concerns
        last = max(message.id for message in messages if message.role == "user")
        found.append(Triaged(ticket_id, last, bool(concerns)))
        if time.monotonic() > deadline:
            break
    return found


def record(workspace: Workspace, found: Sequence[Triaged]) -> None:
    """Store the verdicts, but not over a colleague's that has read further."""
    with workspace.database.write() as connection:
        for ticket_id, message_id, is_grave in found:
            if (ticket := tickets.get(connection, ticket_id)) and (ticket.assessed_to or "") < message_id:
                queue.change(connection, ticket_id, is_grave=is_grave or None, assessed_to=message_id)
