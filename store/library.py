"""Stores macros, and supervisors' changes to the library. A change is one batch, and can be undone."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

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


def has_examples(connection: Connection, example_ids: Sequence[str]) -> bool:
    """Whether all of these messages are still there, as an erasure or an undone import deletes some."""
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
        if edit.macro_id:
            retire_macro(connection, edit.macro_id)
        if edit.old_macro_id:
            restore_macro(connection, edit.old_macro_id)


def retirements(connection: Connection) -> Sequence[Row]:
    """List the retirements that were not undone, newest first."""
    batch = library_edits.c["batch_id", "old_text", "author"]
    query = select(*batch).where(library_edits.c.action == "retired", *_IN_FORCE).distinct()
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


def add_macro(connection: Connection, title: str, text: str, author: str = "") -> str:
    macro_id = new_id()
    connection.execute(macros.insert().values(id=macro_id, title=title, text=text, author=author))
    return macro_id


def retire_macro(connection: Connection, macro_id: str) -> None:
    connection.execute(macros.update().where(macros.c.id == macro_id).values(retired_at=now()))


def restore_macro(connection: Connection, macro_id: str) -> None:
    connection.execute(macros.update().where(macros.c.id == macro_id).values(retired_at=None))
