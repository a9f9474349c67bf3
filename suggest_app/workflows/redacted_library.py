"""The approved examples with slots for their personal details, as the library page and exports show them."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from engine.records import Conversation, Example, Message, OnProgress, Progress
from engine.retrieval.capacity import REBUILD_SHARE
from engine.retrieval.stock import recall_replies
from engine.text.framing import MAX_CHARACTERS
from engine.text.redaction import Redactor
from engine.text.tokens import sentences
from engine.text.wording import wording
from store import examples, tickets
from store.database import Connection
from suggest_app.workflows import library_cache
from suggest_app.workflows.library import StoredLibrary, as_examples, oldest_first
from suggest_app.workspace import Workspace

_STEP = 250  # examples between reports of progress, which are also the chances to cancel

Item = TypeVar("Item")


class RedactedLibrary:
    """Keep it on one thread. After the first reading, even a cancelled one, only what is new is worked on."""

    def __init__(self, workspace: Workspace, on_progress: OnProgress = None) -> None:
        self.workspace = workspace
        self.library = StoredLibrary()
        self.redactor = Redactor()
        self.version = 0
        self._on_progress = on_progress
        self._is_behind = False
        self._notes: Path | None = None
        self._learned: set[tuple[str, str]] = set()
        self._slotted: dict[tuple[str, str], str] = {}

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One view of the database, with which the shelf is up to date."""
        with self.workspace.database.read() as connection:
            self._is_behind |= self.library.refresh(connection)
            if self._is_behind:
                self._learn()
            yield connection

    def in_steps(self, stage: str, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        for start in range(0, len(items), _STEP):
            if self._on_progress:
                self._on_progress(Progress(stage, start / len(items)))
            yield items[start : start + _STEP]

    def slotted(self, example: Example, text: str | None = None) -> str:
        """The example's reply, or another text written to the same customer."""
        key = example.id, example.reply if text is None else text
        if key not in self._slotted:
            parts = (self.redactor.reply(replace(example, reply=part)) for part in _readable_parts(key[1]))
            self._slotted[key] = "\n".join(parts)
        return self._slotted[key]

    def retired_wordings(self) -> set[str]:
        return {
            wording(self.slotted(Example("", "", Conversation(()), text))) for text in self.library.retired
        }

    def all_examples(self, connection: Connection, *, history: bool) -> list[Example]:
        """Also those that are too old for the library, unless their wording was retired from it."""
        if self.library.is_whole:
            return [example for example in self.library.examples if example.reviewed or history]
        found = as_examples(sorted(examples.approved(connection, history=history), key=oldest_first))
        held, retired = {example.id for example in self.library.examples}, self.retired_wordings()
        stepped = chain.from_iterable(self.in_steps("Reading older replies", found))
        return [each for each in stepped if each.id in held or wording(self.slotted(each)) not in retired]

    def _start(self, notes: Path) -> None:
        """Afresh, but for what the engine has slotted already."""
        self.redactor, texts = recall_replies(self.library.examples, notes)
        self._notes = notes
        self._learned = {(each.id, each.reply) for each in self.library.examples if each.id in texts}
        self._slotted = {key: texts[key[0]] for key in self._learned if len(key[1]) <= MAX_CHARACTERS}

    def _forget_withdrawn(self) -> None:
        self._learned &= {(each.id, each.reply) for each in self.library.examples}
        if is_doubtful := self.redactor.keep_only({example_id for example_id, _ in self._learned}):
            self._slotted = {key: text for key, text in self._slotted.items() if not is_doubtful(text)}

    def _learn(self) -> None:
        if (
            notes := library_cache.cache_folder(self.workspace, self.library)
        ) != self._notes:  # as after each deletion
            self._start(notes)
        self._forget_withdrawn()
        new = [each for each in self.library.examples if (each.id, each.reply) not in self._learned]
        if len(new) > REBUILD_SHARE * len(self._learned):
            self._slotted.clear()
        for some in self.in_steps("Reading the replies", new):
            self.redactor.learn(some)
            self._learned.update((each.id, each.reply) for each in some)
        self.version, self._is_behind = self.version + 1, False
        gc.freeze()  # or a search would now and then wait for a collection to walk the library


def example_at(connection: Connection, ticket_id: str, reply_id: str = "", text: str = "") -> Example:
    """Any reply, with the public messages before it: all of them without `reply_id`."""
    ticket, rows = tickets.get(connection, ticket_id), tickets.public_messages(connection, ticket_id)
    end = next((position for position, row in enumerate(rows) if row.id == reply_id), len(rows))
    messages = tuple(Message(row.role, row.text) for row in rows[:end])
    return Example(
        reply_id or ticket_id, ticket_id, Conversation(messages, ticket.customer_name if ticket else ""), text
    )


def _readable_parts(text: str) -> list[str]:
    """The redactor reads only so much at once, and an export must not cut a long reply short."""
    if len(text) <= MAX_CHARACTERS:
        return [text]
    parts = [""]
    for sentence in sentences(text):
        if len(parts[-1]) + len(sentence) > MAX_CHARACTERS:
            parts.append("")
        parts[-1] += sentence
    return parts
