"""Masks the personal details in the team's conversations, for exports and insights. It needs no model."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from engine.records import Example, Message, OnProgress, Progress
from store.database import Connection
from suggest_app.workflows import library_cache
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from engine.library.corpus import Corpus

_STEP = 250  # examples between reports of progress, which are also the chances to cancel

Item = TypeVar("Item")


class MaskedLibrary:
    """Follows the approved examples, from which masking learns the customers' names and the team's links.

    Keep it on one thread. After the first reading, only what is new is worked on.
    """

    def __init__(self, workspace: Workspace, on_progress: OnProgress = None) -> None:
        self.workspace = workspace
        self.library = StoredLibrary()
        self.version = 0
        self._on_progress = on_progress
        self._is_behind = False

    @cached_property
    def corpus(self) -> "Corpus":
        from engine.library.corpus import Corpus  # the window imports this module, and numpy would stall it

        return Corpus(library_cache.cache_folder(self.workspace))

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Open one view of the database, and bring the masking up to date with it."""
        with self.workspace.database.read() as connection:
            self._is_behind |= library_cache.refresh(self.workspace, self.library, connection)
            if was_behind := self._is_behind:
                self.corpus.update(
                    self.library.examples, lambda done: self._report("Reading the replies", done)
                )
                self._is_behind, self.version = False, self.version + 1
                gc.freeze()  # or a preview would now and then wait for a collection to walk the library
            yield connection
        if was_behind:  # a deletion may have come while the cache was written
            with self.workspace.database.read() as connection:
                self._is_behind = library_cache.refresh(self.workspace, self.library, connection)

    def in_steps(self, stage: str, items: Sequence[Item]) -> Iterator[Sequence[Item]]:
        """Yield the items a few at a time, reporting progress in between."""
        for start in range(0, len(items), _STEP):
            self._report(stage, start / len(items))
            yield items[start : start + _STEP]

    def reply(self, example: Example, text: str | None = None) -> str:
        """Mask the example's reply, or another text that was written to the same customer."""
        return self.corpus.masker.reply(example.reply if text is None else text, example.context)

    def context(self, example: Example) -> tuple[Message, ...]:
        """Mask the messages before the example's reply."""
        return self.corpus.masker.messages(example.context)

    def as_reusable(self, example: Example, text: str | None = None) -> str:
        """Word the example's reply, or another text to the same customer, as the library would hold it."""
        return self.corpus.as_reusable(example.reply if text is None else text, example.context)

    def _report(self, stage: str, done: float) -> None:
        if self._on_progress:
            self._on_progress(Progress(stage, done))
