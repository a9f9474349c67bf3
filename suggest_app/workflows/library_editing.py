"""Makes a supervisor's changes to the library. Each returns the ids of what it did, which `undo` takes."""

from functools import partial

from engine.privacy.names import split_greeting
from engine.text.tokens import identity
from store import library
from store.database import Connection
from suggest_app.errors import UserError
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.policy import Policy
from suggest_app.workspace import Workspace

_TITLE_WORDS = 6  # of a macro's text, when it is given no title


def save(workspace: Workspace, entry: Listing, text: str, title: str = "") -> str:
    """Make the text reusable word for word, in place of the entry's.

    A one-off reply stays a training example as it was sent. Any other entry's old wording is never offered
    again, and a text with no examples behind it becomes a macro.
    """
    text, author = text.strip(), workspace.agent
    if not text:
        raise UserError("The text is empty. Write one, or retire the entry.")
    with workspace.database.write() as connection:
        _check_current(connection, entry)
        if breaches := Policy.read(connection).breaches(text):
            raise UserError(f"{breaches[0]} A text that says it is never suggested, so reword that.")
        if entry.kind == "one-off":
            return library.approve_for_reuse(connection, author, text, entry.example_ids)
        macro_id = None
        if not entry.example_ids:
            title = title.strip() or " ".join(text.split()[:_TITLE_WORDS])
            macro_id = library.add_macro(connection, title, text, author)
        old_text = None if _says_the_same(entry.text, text) else entry.text
        return library.change(connection, author, old_text, text, entry.example_ids, entry.macro_id, macro_id)


def approve(workspace: Workspace, *entries: Listing) -> list[str]:
    """Approve one-off replies for reuse as they are, in one transaction."""
    with workspace.database.write() as connection:
        _check_current(connection, *entries)
        return [
            library.approve_for_reuse(connection, workspace.agent, each.text, each.example_ids)
            for each in entries
        ]


def retire(workspace: Workspace, *entries: Listing) -> list[str]:
    """Keep the entries from ever being suggested, exported or trained on. Each can be restored alone."""
    with workspace.database.write() as connection:
        _check_current(connection, *entries)
        retiring = partial(library.change, connection, workspace.agent)
        return [retiring(each.text, None, each.example_ids, each.macro_id) for each in entries]


def undo(workspace: Workspace, *change_ids: str) -> None:
    with workspace.database.write() as connection:
        for change_id in change_ids:
            library.undo(connection, change_id, workspace.agent)


def _says_the_same(old: str, new: str) -> bool:
    """Say whether retiring the old wording would bar the new one too, as when only the greeting differs."""
    return identity(split_greeting(old)[1]) == identity(split_greeting(new)[1])


def _check_current(connection: Connection, *entries: Listing) -> None:
    in_use = {macro.id for macro in library.macros_in_use(connection)}
    if any(each.macro_id and each.macro_id not in in_use for each in entries):
        raise UserError("This macro was changed or retired meanwhile. Find it again in the library.")
    if not all(library.has_examples(connection, each.example_ids) for each in entries):
        raise UserError("A ticket behind this reply was deleted meanwhile. Find it again in the library.")
