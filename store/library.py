"""Stores macros, and supervisors' changes to the library. A change is one batch, and can be undone."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, Row, exists, func, select

from store.keys import new_id, now
from store.reviews import chunks
from store.schema import flags, library_edits, macros, messages

_undoing = library_edits.alias()


_IN_FORCE = library_edits.c.undoes.is_(None), ~exists().where(_undoing.c.undoes == library_edits.c.id)


def change(
    connection: Connection,
    author: str,
    old_text: str | None,
    text: str | None,
    example_ids: Collection[str] = (),
    old_macro_id: str | None = None,
    macro_id: str | None = None,
) -> str:
    """Replace `old_text` with `text`, or retire it when that is None. Returns the batch's id."""
    batch_id = new_id()
    edit = library_edits.insert().values(
        action="retired" if text is None else "edited",
        old_text=old_text,
        text=text,
        old_macro_id=old_macro_id,
        macro_id=macro_id,
        batch_id=batch_id,
        author=author,
    )
    subjects: Collection[str | None] = example_ids or [None]
    connection.execute(edit, [{"example_id": each} for each in subjects])
    if old_macro_id:
        retire_macro(connection, old_macro_id)
    return batch_id


def approve_for_reuse(connection: Connection, author: str, text: str, example_ids: Collection[str]) -> str:
    """Let any customer get `text` for these examples, whose own replies stay. Returns the batch's id."""
    batch_id = new_id()
    edit = library_edits.insert().values(action="approved", text=text, batch_id=batch_id, author=author)
    connection.execute(edit, [{"example_id": each} for each in example_ids])
    return batch_id


class PhraseRule(NamedTuple):
    id: str
    batch_id: str
    old: str
    new: str  # empty when the phrase is barred outright
    author: str
    created_at: datetime


def add_phrase_rule(
    connection: Connection,
    author: str,
    old: str,
    new: str,
    reworded: Mapping["StoredMacro", Sequence[str]],
    retired_ids: Collection[str],
) -> str:
    """Bar a phrase, give macros a new title and text, and retire examples, as one batch. Returns its id."""
    edit = library_edits.insert().values(batch_id=(batch_id := new_id()), author=author)
    connection.execute(edit, {"action": "barred", "old_text": old, "text": new})
    for macro, (title, text) in reworded.items():
        macro_id = add_macro(connection, title, text, author)
        connection.execute(edit, {"action": "edited", "old_macro_id": macro.id, "macro_id": macro_id})
        retire_macro(connection, macro.id)
    if retired_ids:
        connection.execute(edit, [{"action": "retired", "example_id": each} for each in retired_ids])
    return batch_id


def phrase_rules(connection: Connection) -> list[PhraseRule]:
    """List the phrase rules that were not undone, oldest first."""
    query = select(*library_edits.c["id", "batch_id", "old_text", "text", "author", "created_at"])
    query = query.where(library_edits.c.action == "barred", *_IN_FORCE).order_by(library_edits.c.id)
    return list(map(PhraseRule._make, connection.execute(query)))


def has_examples(connection: Connection, example_ids: Sequence[str]) -> bool:
    """Say whether these messages are all still there. An erasure or an undone import deletes some."""
    counting = select(func.count()).select_from(messages)
    return all(
        connection.scalar(counting.where(messages.c.id.in_(some))) == len(some)
        for some in chunks(example_ids)
    )


def undo(connection: Connection, batch_id: str, author: str) -> None:
    """Take back a batch, with the macro that it added or retired."""
    for edit in connection.execute(
        select(library_edits).where(library_edits.c.batch_id == batch_id, *_IN_FORCE)
    ).all():
        undone = {"action": "undone", "undoes": edit.id, "example_id": edit.example_id, "author": author}
        connection.execute(library_edits.insert(), undone)
        # A macro that was changed again since has a successor, which must not get a twin.
        was_current = not edit.macro_id or retire_macro(connection, edit.macro_id)
        if edit.old_macro_id and was_current:
            restore_macro(connection, edit.old_macro_id)


def retirements(connection: Connection) -> Sequence[Row]:
    """List the retirements that were not undone, newest first."""
    batch = library_edits.c["batch_id", "old_text", "author"]
    is_retirement = library_edits.c.action == "retired", library_edits.c.old_text.is_not(None)
    query = select(*batch, func.min(library_edits.c.created_at).label("created_at"))
    query = query.where(*is_retirement, *_IN_FORCE).group_by(*batch)
    return connection.execute(query.order_by(library_edits.c.batch_id.desc())).all()


def flagged(connection: Connection) -> Sequence[Row]:
    """List the suggestions that agents flagged, newest first."""
    query = select(
        *flags.c["text", "origin_id"], func.count().label("times"), func.max(flags.c.reason).label("reason")
    )
    query = query.add_columns(*(func.max(flags.c[name]).label(name) for name in ("ticket_id", "source")))
    return connection.execute(
        query.group_by(flags.c.text, flags.c.origin_id).order_by(func.max(flags.c.id).desc())
    ).all()


@dataclass(frozen=True, slots=True)
class StoredMacro:
    id: str
    title: str
    text: str


def macros_in_use(connection: Connection) -> list[StoredMacro]:
    """List the macros that are not retired, by title."""
    query = select(macros.c.id, macros.c.title, macros.c.text).filter_by(retired_at=None, withdrawn_by=None)
    return [StoredMacro(*row) for row in connection.execute(query.order_by(func.lower(macros.c.title)))]


def macro_dates(connection: Connection) -> dict[str, datetime]:
    return {row.id: row.created_at for row in connection.execute(select(*macros.c["id", "created_at"]))}


def add_macro(connection: Connection, title: str, text: str, author: str = "") -> str:
    macro_id = new_id()
    connection.execute(macros.insert().values(id=macro_id, title=title, text=text, author=author))
    return macro_id


def retire_macro(connection: Connection, macro_id: str) -> bool:
    """Retire a macro, and say whether it was still in use."""
    retiring = macros.update().filter_by(id=macro_id, retired_at=None)
    return bool(connection.execute(retiring.values(retired_at=now())).rowcount)


def restore_macro(connection: Connection, macro_id: str) -> None:
    connection.execute(macros.update().where(macros.c.id == macro_id).values(retired_at=None))
