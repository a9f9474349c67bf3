"""Defines what a channel is: a way for tickets to come in and for replies to go out.

`route` and `deliver` run inside the transaction that logs a reply, so they never touch the network. A channel
that needs it puts the reply in the shared outbox (`store.outbox`), and sends it later from `send_outbox`.
A new channel meets `Channel`, and is added to `workflows.sync.channels_of`.
"""

from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Literal, Protocol

from store.database import Connection
from suggest_app.workspace import Workspace

Transport = Literal["clipboard", "draft", "smtp", "helpdesk"]  # as in `delivery_events.channel`


@dataclass(frozen=True)
class Addressing:
    """The fields of a mail as the agent typed them, with commas between addresses."""

    to: str = ""
    cc: str = ""
    bcc: str = ""
    subject: str = ""


@dataclass(frozen=True)
class Route:
    """How a reply to one ticket would leave, and for whom. The window shows it before the agent sends."""

    transport: Transport
    to: tuple[str, ...] = ()
    cc: tuple[str, ...] = ()
    handle: str = ""  # that a reply on Twitter starts with
    choices: tuple[str, ...] = ()  # addresses to offer when the agent is asked
    number: str = ""  # of the ticket at its helpdesk
    page: str = ""  # where the helpdesk shows the ticket
    helpdesk: str = ""  # the name of the one that posts the reply
    subject: str = ""  # of a mail

    @property
    def is_mail(self) -> bool:
        """Say whether the agent may change the recipients and the subject. A helpdesk decides them itself."""
        return self.transport in ("smtp", "draft")

    @property
    def addressing(self) -> Addressing:
        return Addressing(", ".join(self.to), ", ".join(self.cc), "", self.subject)


class Channel(Protocol):
    """Is made for one workspace. Making one is free: settings are read when they are needed."""

    def route(self, connection: Connection, ticket_id: str) -> Route | None:
        """Say how a reply to this ticket would leave. None when this channel cannot answer the ticket."""

    def deliver(
        self, connection: Connection, ticket_id: str, reply_id: str, text: str, addressing: Addressing | None
    ) -> None:
        """Start a logged reply on its way, and record its first state. Called once for each reply.

        Its files are stored with it by now. `addressing` is None unless the agent changed a mail's fields.
        """

    def send_outbox(self, session_id: str) -> None:
        """Send what is due in the outbox, each reply at most once. A failure is recorded, not raised."""

    def fetch(self, session_id: str, stop: Event) -> int:
        """Save new messages with `importers.saving`, and return how many there were.

        A failure is recorded, not raised. Once `stop` is set, it ends after the batch at hand.
        """


def draft_file(workspace: Workspace, reply_id: str) -> Path:
    """Name the file of a reply that leaves as a draft, for the agent's own mail program to send."""
    return workspace.folder / "drafts" / f"{reply_id}.eml"
