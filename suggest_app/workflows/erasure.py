"""Erases a customer, after finding whom a name means, what would go and what else holds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from store import backups, erasure, models, removals, team
from store.database import Connection
from store.erasure import ErasureScope
from store.keys import now
from store.schema import attachments, drafts, messages, replies, tickets
from suggest_app import backup_archive
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.importers import tombstones
from suggest_app.importers.cell_values import is_no_reply
from suggest_app.importers.threads import clean_text
from suggest_app.workflows import cleanup
from suggest_app.workflows.models import training_lock
from suggest_app.workspace import Workspace

_COUNTED = {
    "ticket": tickets,
    "message": messages,
    "logged reply": replies,
    "draft": drafts,
    "attachment": attachments,
}
_LISTED = 20
_LOCAL_SOURCES = {"", "native", "pasted", "table", "twitter"}  # every other is a mailbox or a helpdesk


@dataclass(frozen=True)
class Customer:
    """An address or handle. Without one, nothing says that two tickets are one person's, so each is one."""

    address: str
    ticket_id: str
    name: str
    subject: str = ""
    chats: tuple[str, ...] = ()  # tickets without a name or an address, in which they typed this address
    is_doubtful: bool = False  # the ticket only mentions what was searched for, and goes by another name

    def __str__(self) -> str:
        about = self.address or f"ticket {self.ticket_id} {self.subject[:60]}".strip()
        return f"{self.name} ({about})" if self.name else about


@dataclass(frozen=True)
class Footprint:
    counts: dict[str, int]
    backups: list[str]
    exports: list[str]
    models: list[str]  # by the names that the Models page gives them
    mentions: list[str]  # other customers' tickets
    macros: list[str]  # those that name them
    pinned: list[str]  # the pinned questions that name them
    damaged: list[Path]  # databases that a restore set aside
    sources: list[str]  # the mailbox and helpdesks that their messages came from
    obstacle: str = ""  # why their bytes are not gone yet

    @property
    def summary(self) -> str:
        return ", ".join(counted(count, noun) for noun, count in self.counts.items() if count)

    def remarks(self) -> Iterator[str]:
        """Say what an erasure does not reach, and what to do about each."""
        if self.obstacle:
            yield self.obstacle
        for source in self.sources:
            holder = "Your mailbox" if source == "mail" else f"Your helpdesk ({source})"
            yield f"{holder} still holds their messages. Delete them there too, as Suggest never does."
        for path in self.backups:
            yield f"Backup {path} holds them. Make a new backup, then delete this one."
        for path in self.exports:
            yield f"Export {path} holds them. Export again, then delete this one and its copies."
        for model in self.models:
            yield f"{model} learned from them. Activate one that did not, and train again."
        if self.mentions:
            ids = ", ".join(self.mentions[:_LISTED]) + ", …" * (len(self.mentions) > _LISTED)
            yield f"Other tickets name them, or a namesake: {ids}. Read those, and erase any that are theirs."
        for title in self.macros:
            yield f"The macro “{title}” names them, or a namesake. Edit or retire it in the Library."
        for question in self.pinned:
            yield f"The pinned question “{question}” names them, or a namesake. Unpin it on the Models page."
        for folder in self.damaged:
            yield f"The damaged database in {folder} cannot be searched, so it is deleted too."


def names_of(chosen: Sequence[Customer]) -> str:
    """Name the customers for a confirmation."""
    return "; ".join(map(str, chosen[:_LISTED])) + "; …" * (len(chosen) > _LISTED)


def find(workspace: Workspace, name: str) -> list[Customer]:
    """Find everyone whom an address, a handle, a name or a ticket's id may mean."""
    if not (name := clean_text(name).strip()):
        return []
    with workspace.database.read() as connection:
        customers = map(_customer, erasure.tickets_by_name(connection, name))
        found = list({each.address or each.ticket_id: each for each in customers}.values())
        if not found and "@" in name[1:] and erasure.written_elsewhere(connection, [name.lower()]):
            found = [Customer(name.lower(), "", "")]
        return _with_chats(connection, found, name)


def _with_chats(connection: Connection, found: list[Customer], name: str) -> list[Customer]:
    """Add the nameless chats that give an address. Failing that, list those that give a full name."""
    is_address = "@" in name[1:]
    if not is_address and (found or " " not in name):
        return found
    typed = erasure.tickets_by_text(connection, name)
    if is_address and (chats := tuple(row.id for row in typed if not row.customer_name)):
        return [replace(each, chats=chats) for each in found or [Customer(name.lower(), "", "")]]
    return found or [
        replace(_customer(row), name=row.customer_name or name, is_doubtful=bool(row.customer_name))
        for row in typed
    ]


def named(workspace: Workspace, name: str) -> Customer:
    if not (found := find(workspace, name)):
        raise UserError(
            f"No customer goes by {name!r}. Give an address, a handle, a full name or a ticket's id."
        )
    if len(found) == 1 and found[0].is_doubtful:
        raise UserError(
            f"{name!r} is only written in the ticket of {found[0]}. If that is them, give its id."
        )
    if len(found) > 1:
        choices = "; ".join(each.address or each.ticket_id for each in found[:_LISTED])
        raise UserError(
            f"{name!r} may be {len(found):,} people. Give each address or ticket that you mean: {choices}"
        )
    return found[0]


def survey(workspace: Workspace, chosen: Sequence[Customer]) -> Footprint:
    workspace.require_supervisor("erase a customer")
    with workspace.database.read() as connection:
        return _footprint(workspace, connection, _scope(connection, chosen), chosen)


def erase(workspace: Workspace, chosen: Sequence[Customer]) -> Footprint:
    """Delete their rows in one transaction. If clearing up is cut short, the next start finishes it."""
    workspace.require_supervisor("erase a customer")
    with (
        training_lock(workspace),
        cleanup.exclusive(workspace),
        workspace.database.write(is_slow=True) as connection,
    ):
        scope = _scope(connection, chosen)
        footprint = _footprint(workspace, connection, scope, chosen)
        removals.add_tombstones(connection, dict.fromkeys(tombstones.tombstones_of(connection, scope), now()))
        erasure.erase(connection, scope)
        removals.add_removal(connection, "erasure", workspace.agent)
    try:
        cleanup.catch_up(workspace)
    except UserError as error:
        return replace(footprint, obstacle=f"{error} `suggest-app check` finishes the erasure.")
    return footprint


def _customer(ticket: Any) -> Customer:
    address = "" if is_no_reply(ticket.customer_address) else ticket.customer_address.lower()
    return Customer(address, ticket.id, ticket.customer_name, ticket.subject or ticket.preview)


def _scope(connection: Connection, chosen: Sequence[Customer]) -> ErasureScope:
    addresses = [each.address for each in chosen if each.address]
    ticket_ids = [each.ticket_id for each in chosen if not each.address]
    ticket_ids += [chat for each in chosen for chat in each.chats]
    return ErasureScope(addresses, ticket_ids, erasure.written_elsewhere(connection, addresses))


def _footprint(
    workspace: Workspace, connection: Connection, scope: ErasureScope, chosen: Sequence[Customer]
) -> Footprint:
    found = erasure.tickets_in(connection, scope)
    if not (found or scope.message_ids):
        raise UserError("This customer's tickets are gone already.")
    names = {*(row.customer_name for row in found), *(each.name for each in chosen)}
    terms = {*scope.addresses, *(name for name in names if " " in name)}
    first_id = min([*(row.id for row in found), *scope.message_ids])
    stored_at = datetime.fromtimestamp(int(first_id[:12], 16) / 1000, UTC)  # an id begins with its time
    model_names, pinned = models.names(connection), team.setting(connection, "pinned_questions") or ()
    return Footprint(
        {noun: erasure.count(connection, scope, table) for noun, table in _COUNTED.items()},
        backups.backups_since(connection, stored_at),
        erasure.exports_with(connection, scope),
        [model_names[each] for each in erasure.models_with(connection, scope)],
        erasure.mentioning(connection, scope, terms),
        erasure.macros_mentioning(connection, terms),
        [
            asked
            for asked, reply in pinned
            if any(term.lower() in f"{asked} {reply}".lower() for term in terms)
        ],
        sorted((workspace.folder / backup_archive.SAFETY_COPIES).glob("damaged-*")),
        sorted(erasure.sources_of(connection, scope) - _LOCAL_SOURCES),
    )
