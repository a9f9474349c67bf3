"""Finds a customer's tickets and all that hangs on them, and deletes those rows and any quotes of them."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    Table,
    Text,
    cast,
    exists,
    false,
    func,
    or_,
    select,
)

from store import models as models_store
from store.schema import (
    drafts,
    earlier_states,
    export_examples,
    exports,
    flags,
    imports,
    macros,
    mail_headers,
    mailboxes,
    messages,
    metadata,
    model_examples,
    models,
    repeats,
    suggestions,
    tickets,
    watched_files,
)
from store.shared_files import drop_unused_attachments

_address = func.lower(tickets.c.customer_address)
_ABOUT = tickets.c["id", "subject", "preview", "customer_name", "customer_address"]


@dataclass(frozen=True)
class ErasureScope:
    """The tickets of some addresses, some other tickets, and some messages in other people's tickets."""

    addresses: Collection[str] = ()
    ticket_ids: Collection[str] = ()
    message_ids: Collection[str] = ()

    @property
    def tickets(self) -> Select:
        theirs = _address.in_(self.addresses) | tickets.c.id.in_(self.ticket_ids)
        return select(tickets.c.id).where(theirs).correlate(None)

    @property
    def messages(self) -> Select:
        theirs = messages.c.ticket_id.in_(self.tickets) | messages.c.id.in_(self.message_ids)
        return select(messages.c.id).where(theirs).correlate(None)


def tickets_by_name(connection: Connection, name: str) -> Sequence[Row]:
    """Find the tickets with this id, or whose customer has this address, handle or name.

    Where a file gave no address, the customer is who wrote, or whose handle a reply begins with.
    """
    handle = name.lower().lstrip("@")
    wrote = (messages.c.role == "user") & (messages.c.author == name)
    greeted = (messages.c.role == "assistant") & messages.c.text.istartswith(f"@{handle} ", autoescape=True)
    named = or_(
        tickets.c.id == name,
        tickets.c.external_id == name,
        _address.in_([handle, f"@{handle}"]) & (_address != ""),
        func.lower(tickets.c.customer_name).in_([func.lower(name), name.lower()]),
        (_address == "") & tickets.c.id.in_(select(messages.c.ticket_id).where(wrote | greeted)),
    )
    return connection.execute(select(*_ABOUT).where(named).order_by(tickets.c.id)).all()


def tickets_by_text(connection: Connection, words: str) -> list[Row]:
    """Find the tickets without an address in which the customer wrote this name or address, as in a chat."""
    spaced = r"\s+".join(map(re.escape, words.split()))
    whole = re.compile(rf"(?<![\w.+-]){spaced}(?![\w@-]|\.\w)", re.IGNORECASE)
    # SQLite folds the case of ASCII letters only, so the query leaves the others open.
    like = "%" + re.sub(r"[^a-zA-Z\d@.]", "%", words) + "%"
    query = select(*_ABOUT, messages.c.text).join_from(tickets, messages).order_by(tickets.c.id)
    rows = connection.execute(
        query.where(_address == "", messages.c.role == "user", messages.c.text.ilike(like))
    )
    return list({row.id: row for row in rows if whole.search(row.text)}.values())


def sources_of(connection: Connection, scope: ErasureScope) -> set[str]:
    """Collect the systems that the scope's messages came from, such as mail or zendesk."""
    query = select(tickets.c.source).join_from(tickets, messages).where(messages.c.id.in_(scope.messages))
    return set(connection.scalars(query.distinct()))


def written_elsewhere(connection: Connection, addresses: Collection[str]) -> list[str]:
    """List the messages that these addresses wrote in other customers' tickets."""
    sender = func.lower(func.coalesce(mail_headers.c.headers["sender"].as_string(), messages.c.author))
    query = select(messages.c.id).select_from(messages.join(tickets).outerjoin(mail_headers))
    theirs = sender.in_(addresses), messages.c.role == "user", _address.not_in(addresses)
    return list(connection.scalars(query.where(*theirs)))


def tickets_in(connection: Connection, scope: ErasureScope) -> Sequence[Row]:
    query = select(*_ABOUT).where(tickets.c.id.in_(scope.tickets))
    return connection.execute(query.order_by(tickets.c.id)).all()


def messages_in(connection: Connection, scope: ErasureScope | None = None) -> Iterator[Row]:
    """Yield the messages of a scope, or else all, each with what its ticket says of the customer."""
    about = (
        *tickets.c["source", "customer_name", "customer_address"],
        tickets.c.external_id.label("thread_id"),
    )
    query = select(*messages.c["id", "ticket_id", "external_id", "role", "text", "sent_at"], *about)
    query = query.join_from(messages, tickets).where(*[messages.c.id.in_(scope.messages)] if scope else [])
    with connection.execute(query.execution_options(yield_per=2000)) as rows:
        yield from rows


def texts_shared_with_others(connection: Connection, scope: ErasureScope) -> set[str]:
    """Collect the scope's texts that other customers wrote too, such as a form's."""
    own = select(messages.c.text).where(messages.c.id.in_(scope.messages), messages.c.role == "user")
    others = messages.c.text.in_(own.correlate(None)), messages.c.id.not_in(scope.messages)
    return set(connection.scalars(select(messages.c.text).where(*others).distinct()))


def count(connection: Connection, scope: ErasureScope, table: Table) -> int:
    return connection.scalar(select(func.count()).select_from(table).where(hanging_on(scope, table))) or 0


def hanging_on(scope: ErasureScope, table: Table) -> ColumnElement[bool]:
    """Match the rows that point to the scope's tickets or messages. A reply shares its message's id."""
    doomed = {"tickets": scope.tickets, "messages": scope.messages, "replies": scope.messages}
    if table.name in doomed:
        return table.c.id.in_(doomed[table.name])
    links = (key for key in table.foreign_keys if key.column.table.name in doomed)
    return or_(false(), *(key.parent.in_(doomed[key.column.table.name]) for key in links))


def mentioning(connection: Connection, scope: ErasureScope, terms: Collection[str]) -> list[str]:
    """List the other tickets that hold any of the terms."""
    fields = (
        *messages.c["text", "original", "author"],
        *tickets.c["subject", "customer_name"],
        cast(mail_headers.c.headers, Text),
    )
    found = or_(false(), *(field.icontains(term, autoescape=True) for field in fields for term in terms))
    query = select(tickets.c.id).select_from(messages.join(tickets).outerjoin(mail_headers)).distinct()
    return sorted(connection.scalars(query.where(found, messages.c.id.not_in(scope.messages))))


def macros_mentioning(connection: Connection, terms: Collection[str]) -> list[str]:
    """Name the macros that are on offer and hold any of the terms, by their title or first words."""
    found = (field.icontains(term, autoescape=True) for field in macros.c["title", "text"] for term in terms)
    query = select(*macros.c["title", "text"]).where(or_(false(), *found), macros.c.retired_at.is_(None))
    return [row.title or row.text[:40] for row in connection.execute(query.order_by(macros.c.id))]


def exports_with(connection: Connection, scope: ErasureScope) -> list[str]:
    """List the files of each export with an example from their tickets, as that holds its conversation."""
    touched = select(messages.c.ticket_id).where(messages.c.id.in_(scope.messages)).correlate(None)
    examples = select(messages.c.id).where(messages.c.ticket_id.in_(touched))
    holding = select(export_examples.c.export_id).where(export_examples.c.example_id.in_(examples))
    paths = set[str]()
    for export in connection.execute(select(*exports.c["path", "manifest"]).where(exports.c.id.in_(holding))):
        # The path is kept as it was written, since it may be one of another system.
        first, *others = [file["name"] for file in (export.manifest or {}).get("files", ())] or [""]
        paths |= {export.path, *(export.path.removesuffix(first) + name for name in others)}
    return sorted(paths)


def models_with(connection: Connection, scope: ErasureScope) -> list[str]:
    """List the models that learned from them, and those trained from such a one."""
    touched = select(messages.c.ticket_id).where(messages.c.id.in_(scope.messages))
    query = select(model_examples.c.model_id).where(model_examples.c.ticket_id.in_(touched))
    return models_store.with_descendants(connection, set(connection.scalars(query)))


def erase(connection: Connection, scope: ErasureScope) -> None:
    _forget_files(connection, scope, _naming(tickets_in(connection, scope)))
    _forget_cards(connection, scope)
    _forget_reports(connection)
    shared = select(messages.c.ticket_id).where(messages.c.id.in_(scope.message_ids))
    connection.execute(tickets.update().where(tickets.c.id.in_(shared)).values(preview=""))
    connection.execute(
        earlier_states.update().where(earlier_states.c.ticket_id.in_(shared)).values(preview="")
    )
    for table in reversed(metadata.sorted_tables):
        if table.foreign_keys:
            connection.execute(table.delete().where(hanging_on(scope, table)))
    drop_unused_attachments(connection)


def origins(state: dict[str, Any]) -> set[str]:
    """Collect the examples behind a draft's cards, as a card quotes its example's question."""
    cards = [*(card for shown in state.get("shown", ()) for card in shown["items"]), state.get("picked")]
    return {card["origin_id"] for card in cards if card and card["source"] == "library"} - {None}


def without_cards(state: dict[str, Any]) -> dict[str, Any]:
    return state | {"shown": [], "picked": None, "inserted": []}


def _forget_cards(connection: Connection, scope: ErasureScope) -> None:
    """Remove replies to them from the cards, flags and drafts of other tickets."""
    shown = suggestions.update().where(suggestions.c.origin_id.in_(scope.messages))
    connection.execute(shown.values(text="", origin_id=None))
    connection.execute(flags.delete().where(flags.c.origin_id.in_(scope.messages)))
    doomed = set(connection.scalars(scope.messages))
    for draft in connection.execute(select(drafts)).all():
        if origins(state := json.loads(draft.state or "{}")) & doomed:
            same = drafts.update().filter_by(ticket_id=draft.ticket_id, agent=draft.agent)
            connection.execute(same.values(state=json.dumps(without_cards(state))))


def _forget_reports(connection: Connection) -> None:
    """Clear all comparisons' samples and exports' filters, as these do not say whom they quote."""
    for model in connection.execute(select(*models.c["id", "comparison"])).all():
        if model.comparison:
            bare = model.comparison | {"examples": []}
            connection.execute(models.update().filter_by(id=model.id).values(comparison=bare))
    for export in connection.execute(select(*exports.c["id", "manifest"])).all():
        if export.manifest:
            bare = export.manifest | {"filter": {}}
            connection.execute(exports.update().filter_by(id=export.id).values(manifest=bare))


def _naming(found: Sequence[Row]) -> re.Pattern[str]:
    """Match their names and addresses as whole words: "sales.csv" is not named after Al."""
    names = {name for row in found for name in (row.customer_name, row.customer_address) if name}
    either = "|".join(map(re.escape, names)) or "(?!)"
    return re.compile(rf"(?<![^\W_])({either})(?![^\W_])", re.IGNORECASE)


def _forget_files(connection: Connection, scope: ErasureScope, naming: re.Pattern[str]) -> None:
    """Clear the file names and error messages that name them."""
    theirs = select(messages.c.import_id).where(messages.c.id.in_(scope.messages))
    others = exists().where(messages.c.import_id == imports.c.id, messages.c.id.not_in(scope.messages))
    listed = connection.execute(select(*imports.c["id", "name"]).where(imports.c.name != ""))
    named = imports.c.id.in_([row.id for row in listed if naming.search(row.name)])
    repeating, is_theirs = select(repeats.c.import_id), repeats.c.message_id.in_(scope.messages)
    repeats_only_them = imports.c.id.in_(repeating.where(is_theirs).except_(repeating.where(~is_theirs)))
    only_theirs = (imports.c.id.in_(theirs) | repeats_only_them) & ~others & (imports.c.name != "")
    connection.execute(imports.update().where(named | only_theirs).values(name="(erased)"))
    for file in connection.execute(select(watched_files)).all():
        if naming.search(f"{PurePath(file.path).name} {file.error}"):
            connection.execute(watched_files.delete().filter_by(path=file.path))
    for mailbox in connection.execute(select(mailboxes)).all():
        if naming.search(mailbox.error):
            connection.execute(mailboxes.update().filter_by(name=mailbox.name).values(error=""))
