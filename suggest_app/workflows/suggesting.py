"""Gives suggestions from the active model and the current library."""

import gc
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

import engine
from engine.records import Assessment, Conversation, Example, OnProgress, Suggestions
from store import models
from suggest_app.errors import UserError
from suggest_app.runtime.gc_tuning import collecting_rarely
from suggest_app.workflows import library_cache
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.models import folder_of, open_last_good, wants_multilingual
from suggest_app.workflows.pick_log import PickLog
from suggest_app.workspace import Workspace

NO_ENCODER = "Suggestions use word search for now. They will improve once the sentence encoder is downloaded."

MOST_UNREAD = 600  # replies, which are encoded in the time that a preview takes to start
PREVIEW_CHARACTERS = 600_000  # of the latest questions and replies, which take a few seconds to read


class Suggester:
    """Follows approvals, imports, macros, picks and the active model by itself. Keep it on one thread.

    Making one is free: the model loads on first use. If it `may_preview`, it does not wait for many replies
    to be encoded, but answers by word search over the latest. Its owner has them encoded elsewhere.
    """

    def __init__(
        self, workspace: Workspace, on_progress: OnProgress = None, may_preview: bool = False
    ) -> None:
        self.model_id = ""
        self.version = 0  # counts the changes of model and library
        self.workspace = workspace
        self.on_progress = on_progress
        self._library, self._picks = StoredLibrary(), PickLog()
        self._engine: engine.Engine | None = None
        self._preview: engine.Engine | None = None
        self._active_id = self._fallback = ""
        self._may_preview = may_preview
        self._is_behind, self._is_multilingual, self._has_classifier = True, False, False

    @property
    def notices(self) -> list[str]:
        """List what the user should know about the model that is loaded."""
        device = self._engine and self._engine.notice
        return [text for text in (self._fallback, device, self.lacks_encoder and NO_ENCODER) if text]

    @property
    def is_previewing(self) -> bool:
        return self._preview is not None

    @property
    def lacks_encoder(self) -> bool:
        return self._engine is not None and not self._engine.has_encoder

    def suggest(
        self,
        conversation: Conversation,
        tone: float | None = None,
        exclude: Sequence[str] = (),
        say: str = "",
    ) -> Suggestions:
        model = self.refresh()
        with self.workspace.database.read() as connection:
            if self._picks.refresh(connection):
                model.update_picks(self._picks.impressions())
        return model.suggest(conversation, tone, exclude, say)

    def complete(self, conversation: Conversation, draft: str, tone: float | None = None) -> str:
        return self.refresh().complete(conversation, draft, tone)

    @property
    def library(self) -> StoredLibrary:
        """Return the library, up to date, without loading the model."""
        self._read_library()
        return self._library

    def _read_library(self) -> None:
        before = self._library.deletions
        with self.workspace.database.read() as connection:
            has_changed = library_cache.refresh(self.workspace, self._library, connection)
        if has_changed:
            self._is_behind = True
            if before != self._library.deletions:
                self._picks = PickLog()
                if self._fallback:
                    self._active_id = ""  # a restore may have mended the model

    def assess(self, message: str) -> Assessment:
        """Tell a message's mood and grave matters. They are stored, so no preview may judge them."""
        if not self.can_assess:
            raise UserError("The suggestion engine is still starting.")
        return self._active_engine().assess(message)

    @property
    def can_assess(self) -> bool:
        """False while a preview's cards would have to wait seconds for a classifier that they do not use."""
        return self._has_classifier or not self.is_previewing

    def take_up_classifier(self) -> None:
        """Fit the classifier behind `assess`, or read it from the cache if another process has done so."""
        self._active_engine().assess("")
        self._has_classifier = True

    def refresh(self) -> "engine.Engine":
        """Return the engine, up to date. When nothing has changed, this costs a few small queries."""
        with collecting_rarely():
            library, model = self.library, self._active_engine()
            if self._is_behind:
                self._choose_preview(model)
                (self._preview or model).update_library(
                    _latest(library.examples) if self._preview else library.examples,
                    library.macros,
                    library.retired,
                    self.on_progress,
                    library.articles,
                    barred=library.policy.barred,
                )
                self.version, self._is_behind = self.version + 1, False
                gc.freeze()  # or each full collection would walk the library, for half a second
                self._read_library()  # a deletion may have come while the cache was written
        return self._preview or model

    def end_preview(self) -> None:
        """Take up the whole library, now that another process has put its vectors in the cache."""
        may_preview, self._may_preview, self._is_behind = self._may_preview, False, True
        self.refresh()
        self._may_preview = may_preview

    def _choose_preview(self, model: "engine.Engine") -> None:
        is_wanted = self._may_preview and model.count_unread(self._library.examples) > MOST_UNREAD
        if is_wanted != self.is_previewing:
            starter = folder_of(self.workspace, models.STARTER)
            self._preview = engine.Engine(starter, by_words=True) if is_wanted else None
            self._picks = PickLog()

    def follow_languages(self) -> bool:
        """Tell whether the team needs the multilingual encoder, and load anew if an import changed that."""
        is_wanted = wants_multilingual(self.workspace)
        if is_wanted != self._is_multilingual:
            self.reload()
        return is_wanted

    def reload(self) -> None:
        """Load the model afresh on next use. Call it once `engine.fetch_encoder` has succeeded."""
        if self._engine is not None:
            self._engine, self._has_classifier = None, False
            gc.unfreeze()
            gc.collect()  # so that two libraries are never in memory

    def _active_engine(self) -> "engine.Engine":
        with self.workspace.database.read() as connection:
            active_id = models.active_id(connection)
            if self._engine is not None and active_id == self._active_id:
                return self._engine
            lineage = models.lineage(connection, active_id)
        self.reload()
        self.model_id, self._engine, self._fallback = open_last_good(self.workspace, lineage)
        self._active_id, self._is_behind, self._picks = active_id, True, PickLog()
        self._is_multilingual = wants_multilingual(self.workspace)
        return self._engine


def _latest(examples: Sequence[Example]) -> Sequence[Example]:
    """Give the fewest of the latest examples that reach `PREVIEW_CHARACTERS`."""
    sizes = (len(e.reply) + sum(len(m.content) for m in e.context.messages[-3:]) for e in reversed(examples))
    return examples[-1 - bisect_left(list(accumulate(sizes)), PREVIEW_CHARACTERS) :]
