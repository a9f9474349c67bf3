"""The library as a supervisor sees it: searching, rewording and retiring replies and macros."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from typing import Literal

from engine.config import MAX_EXAMPLES
from engine.records import Conversation, Example, Macro
from engine.text.tokens import identity
from store import library, reviews
from store.database import Connection
from suggest_app.errors import UserError
from suggest_app.workflows.library import example_at
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workspace import Workspace

AT_ONCE = 500

_wording = lru_cache(MAX_EXAMPLES)(identity)  # each change sorts all the replies again

View = Literal["all", "replies", "macros", "flagged", "retired"]


@dataclass(frozen=True, slots=True)
class LibraryEntry:
    """One wording, with slots. With neither examples nor a macro behind it, it is the network's own."""

    text: str = ""
    title: str = ""
    example_ids: tuple[str, ...] = ()
    macro_id: str | None = None
    questions: tuple[str, ...] = ()  # some that it answered
    remark: str = ""
    retired_in: str | None = None  # the change to undo to restore it


@dataclass(frozen=True)
class SearchResult:
    entries: list[LibraryEntry]
    total: int


def search(masked: MaskedLibrary, view: View = "all", query: str = "") -> SearchResult:
    """Macros by title, then replies, most used first. Each word of the query is in the text or the title."""
    with masked.reading() as connection:
        entries = _view(connection, masked, view)
    terms = query.casefold().replace("’", "'").split()
    found = [
        entry for entry in entries if all(map(f"{entry.title} {entry.text}".casefold().__contains__, terms))
    ]
    examples = {example.id: example for example in masked.library.examples}
    return SearchResult([_with_questions(entry, examples) for entry in found[:AT_ONCE]], len(found))


def save(workspace: Workspace, entry: LibraryEntry, text: str, title: str = "") -> str:
    """Reword an entry; the old wording is never offered again. Returns the change's id, for `undo`.

    A text with no examples behind it becomes a macro.
    """
    text, author = text.strip(), workspace.agent
    if not text:
        raise UserError("The text is empty. Write one, or retire the entry.")
    with workspace.database.write() as connection:
        _check_current(connection, entry)
        is_macro = entry.macro_id or not entry.example_ids
        macro_id = (
            library.add_macro(connection, title.strip() or _opening(text), text, author) if is_macro else None
        )
        old_text = None if identity(entry.text) == identity(text) else entry.text  # or both would be barred
        change_id = library.change(
            connection, author, old_text, text, entry.example_ids, entry.macro_id, macro_id
        )
        if identity(text) in map(identity, reviews.retired_texts(connection)):
            raise UserError(
                "This wording was rejected or retired, so it is never suggested. Undo that first."
            )
    return change_id


def retire(workspace: Workspace, entry: LibraryEntry) -> str:
    """Returns the change's id, for `undo`."""
    with workspace.database.write() as connection:
        _check_current(connection, entry)
        return library.change(
            connection, workspace.agent, entry.text, None, entry.example_ids, entry.macro_id
        )


def undo(workspace: Workspace, change_id: str) -> None:
    with workspace.database.write() as connection:
        library.undo(connection, change_id, workspace.agent)


class Catalogue:
    """The entries on offer, and the one behind a suggestion."""

    def __init__(self, masked: MaskedLibrary) -> None:
        self._retired = {
            identity(masked.as_reusable(Example("", "", Conversation(()), text)))
            for text in masked.library.retired
        }
        by_title = sorted(masked.library.macros, key=lambda macro: macro.title.casefold())
        self.macros = [self._macro(macro) for macro in by_title]
        self._replies = {key: entry for key, entry in _replies(masked).items() if key not in self._retired}
        self.replies = sorted(self._replies.values(), key=lambda entry: -len(entry.example_ids))

    def behind(self, slotted: str, origin_ids: Collection[str | None]) -> LibraryEntry | None:
        """None when the suggestion has since been retired or reworded."""
        if macro := next((entry for entry in self.macros if entry.macro_id in origin_ids), None):
            return macro
        key = identity(slotted)
        return None if key in self._retired else self._replies.get(key, LibraryEntry(slotted))

    def _macro(self, macro: Macro) -> LibraryEntry:
        remark = "Rejected in review, so not suggested" if identity(macro.text) in self._retired else ""
        return LibraryEntry(macro.text, macro.title, macro_id=macro.id, remark=remark)


def catalogue_of(masked: MaskedLibrary) -> Catalogue:
    return _catalogue(masked, masked.version)


@lru_cache(maxsize=1)
def _catalogue(masked: MaskedLibrary, _version: int) -> Catalogue:
    return Catalogue(masked)


def _view(connection: Connection, masked: MaskedLibrary, view: View) -> list[LibraryEntry]:
    if view == "retired":
        retired = library.retirements(connection)
        return [
            LibraryEntry(row.old_text, remark=f"Retired by {row.author}", retired_in=row.batch_id)
            for row in retired
        ]
    offered = catalogue_of(masked)
    if view == "flagged":
        return _flagged(connection, masked, offered)
    return {"macros": offered.macros, "replies": offered.replies}.get(view, offered.macros + offered.replies)


def _flagged(connection: Connection, masked: MaskedLibrary, offered: Catalogue) -> list[LibraryEntry]:
    entries: dict[str, LibraryEntry] = {}
    for flag in library.flagged(connection):
        slotted = masked.as_reusable(example_at(connection, flag.ticket_id), flag.text)
        if entry := offered.behind(slotted, {flag.origin_id}):
            remark = f"Flagged: {flag.reason}" if flag.reason else "Flagged"
            entries.setdefault(entry.text, replace(entry, remark=remark))
    return list(entries.values())


def _replies(masked: MaskedLibrary) -> dict[str, LibraryEntry]:
    """By wording, newest first."""
    texts: dict[str, str] = {}
    ids = defaultdict(list)
    for example in chain.from_iterable(masked.in_steps("Sorting the replies", masked.library.examples[::-1])):
        if text := masked.as_reusable(example):
            key = _wording(text)
            texts.setdefault(key, text)
            ids[key].append(example.id)
    return {key: LibraryEntry(text, example_ids=tuple(ids[key])) for key, text in texts.items()}


def _with_questions(entry: LibraryEntry, examples: dict[str, Example]) -> LibraryEntry:
    asked = (examples[example_id].context.messages[-1].content for example_id in entry.example_ids[:3])
    return replace(entry, questions=tuple(question[:400] for question in asked))


def _check_current(connection: Connection, entry: LibraryEntry) -> None:
    if entry.macro_id and entry.macro_id not in {macro.id for macro in library.macros_in_use(connection)}:
        raise UserError("This macro was changed or retired meanwhile. Find it again in the library.")


def _opening(text: str) -> str:
    return " ".join(text.split()[:6])
