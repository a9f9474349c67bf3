"""The engine's door: a model and a library, answering conversations."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from pathlib import Path

import torch

from engine.config import MAX_CHARACTERS, PRETRAINED, TUNED, WORD_VECTORS
from engine.library import proposals
from engine.library.articles import Articles
from engine.library.disk_cache import Report
from engine.library.index import Index
from engine.library.library import Library
from engine.library.past_questions import count_unread
from engine.networks.encoder import SentenceEncoder
from engine.networks.hardware import device_notice, pick_device
from engine.networks.model_folder import load_model
from engine.privacy.slots import fill, slot_values
from engine.records import (
    Article,
    Assessment,
    Conversation,
    Device,
    EngineError,
    Example,
    Impression,
    LibraryEntry,
    Macro,
    Message,
    OnProgress,
    Progress,
    Suggestion,
    Suggestions,
)
from engine.rewriting import rewriter
from engine.suggesting.cards import Cards, phrasebook_of
from engine.suggesting.completion import Completer
from engine.suggesting.neighbours import find_neighbours
from engine.suggesting.picks import Picks
from engine.suggesting.reading import Reading, classify, read_ticket
from engine.suggesting.writer import Writer
from engine.text.acts import NEEDS_CHECK, Act, Floats
from engine.text.phrases import BarredPhrases
from engine.text.tokens import sentences
from engine.text.tone import NEUTRAL_BAND, tone_of

DRAFT_TONES = (-1, -0.75, -0.5, 0, 0.3, 0.6, 0.9)  # the draft soon shows which one the agent means


class Engine:
    """Suggests, completes and rewrites replies. Use it from one thread at a time."""

    def __init__(
        self,
        model: Path,
        cache: Path | None = None,
        device: Device = "auto",
        multilingual: bool = False,
        by_words: bool = False,
    ) -> None:
        """What is slow to derive from the library is kept in the folder `cache`, for a quick start.

        `by_words` does without the sentence encoder: a library is read far sooner, and matched roughly.
        """
        loaded = load_model(model, pick_device(device), multilingual, by_words)
        self.notice = device_notice(device)
        self._encoder, self._writer = loaded.encoder, Writer(loaded)
        self._library = Library(self._encoder, cache)
        self._weights = (
            TUNED if self._encoder.tuned_hash else PRETRAINED if self.has_encoder else WORD_VECTORS
        )
        self._given: tuple = ()
        self._wanted: tuple = ((), (), (), (), ())
        self._picks = Picks()
        self._read = lru_cache(maxsize=16)(self._read_ticket)
        self._completer = lru_cache(maxsize=4)(self._start_completing)

    @property
    def has_encoder(self) -> bool:
        """False while word vectors stand in for the sentence encoder."""
        return isinstance(self._encoder, SentenceEncoder)

    @torch.inference_mode()
    def update_library(
        self,
        examples: Sequence[Example],
        macros: Sequence[Macro] = (),
        retired: Iterable[str] = (),
        on_progress: OnProgress = None,
        articles: Sequence[Article] = (),
        barred: Iterable[str] = (),
    ) -> None:
        """Give the whole current set, oldest first. Retired texts and barred phrases are never offered."""

        def stage(start: float, end: float) -> Report:
            name = "Reading the reply library"
            return lambda done: on_progress and on_progress(Progress(name, start + (end - start) * done))

        given = list(examples), list(macros), set(retired), list(articles), set(barred)
        if given == self._given:
            return
        # An update that is cancelled must be done again.
        self._given, self._wanted, library = (), given, self._library
        library.barred = BarredPhrases(given[4])
        library.update(*given[:3], stage(0, 0.4))
        self._index = Index(library, self._weights, stage(0.4, 0.9))
        passages = Articles(articles, self._index.questions.examples, library.encoding, stage(0.9, 1))
        self._writer.follow(library.steps)
        self._cards, self._given = Cards(self._index, passages, self._writer, self._picks), given
        self._read.cache_clear()
        self._completer.cache_clear()

    def count_unread(self, examples: Sequence[Example]) -> int:
        """Estimate how many of the examples `update_library` would have to encode, which is its slow part."""
        return count_unread(examples, self._library.encoding) if self.has_encoder else 0

    def update_picks(self, impressions: Sequence[Impression]) -> None:
        """Give the whole recent log of shown cards, so that those which agents pass over or flag sink."""
        self._picks = Picks(impressions)
        if self._given:
            self._cards.picks = self._picks

    @torch.inference_mode()
    def suggest(
        self,
        conversation: Conversation,
        tone: float | None = None,
        exclude: Sequence[str] = (),
        say: str = "",
    ) -> Suggestions:
        """Suggest up to three replies at a tone from -1 to 1 or the team's own, unlike those in `exclude`.

        With `say`, an agent's shorthand such as "sorry, ask order no", each reply does those things.
        """
        ticket = self._read(conversation).steered(say, self._ready()._index)
        return self._cards.suggest(ticket, tone, exclude)

    @torch.inference_mode()
    def complete(self, conversation: Conversation, draft: str, tone: float | None = None) -> str:
        """Give what to append to the draft, or nothing when unsure. Calls for one conversation share work."""
        return self._ready()._completer(conversation, tone).complete(draft)

    @torch.inference_mode()
    def rewrite(self, draft: str, tone: float, conversation: Conversation | None = None) -> Suggestion | None:
        """Bring the draft to a tone from -1 to 1, saying the same. None when it cannot be brought nearer."""
        if len(draft) > MAX_CHARACTERS:
            raise EngineError(
                f"A draft of over {MAX_CHARACTERS:,} characters is too long to rewrite. Shorten it."
            )
        ticket = self._read(conversation or Conversation((Message("user", draft),)))
        parts, encoding = sentences(draft), self._library.encoding
        own = classify(parts, parts, encoding)
        acts = encoding.team.acts([part.strip() for part in parts], own.vectors.numpy())
        is_grave = ticket.is_grave or own.is_grave or any(each & Act.CONDOLENCE for each in acts)
        if is_grave and tone >= -NEUTRAL_BAND and (tone > NEUTRAL_BAND or tone_of(draft) < 0):
            return None  # it would bring cheer, or take the condolence away
        book = phrasebook_of(find_neighbours(self._ready()._index, ticket, ticket.whole, tone).likely)
        candidates = [
            text for text in rewriter.nearer(draft, tone, book) if not self._library.is_retired(text)
        ]
        if not candidates:
            return None
        condition = self._writer.conditions(ticket.whole.question, ticket.whole.vector, [tone])
        text = rewriter.best(draft, candidates, tone, book, partial(self._writer.likelihoods, condition))
        return Suggestion(
            text, "rewrite", tone_of(text), needs_check=any(each & NEEDS_CHECK for each in acts)
        )

    @torch.inference_mode()
    def assess(self, message: str) -> Assessment:
        """Tell a customer's mood and any grave matter. It needs no library."""
        parts = sentences(message[: 5 * MAX_CHARACTERS])
        return classify(parts, parts, self._library.encoding).assessment

    @torch.inference_mode()
    def is_confident(self, conversation: Conversation) -> bool:
        """Tell `suggest(...).confident` at about half of the cost."""
        ticket = self._read(conversation)
        return self._ready()._cards.answer(ticket, ticket.whole, None, ()).is_confident

    def entries(self) -> list[LibraryEntry]:
        """List the macros, and then each wording that may be a card, the most used first."""
        return proposals.entries(self._ready()._library)

    @torch.inference_mode()
    def proposals(self) -> list[LibraryEntry]:
        """List the one-off replies that are most worth approving for reuse."""
        return proposals.proposals(self._ready()._index)

    def contradictions(self) -> list[tuple[LibraryEntry, ...]]:
        """Group the entries that differ only in a number or a negation."""
        return proposals.contradictions(self._ready()._library)

    def is_retired(self, text: str) -> bool:
        return self._library.is_retired(text)

    def as_reusable(self, reply: str, conversation: Conversation) -> str:
        """Word a reply to this conversation as the next customer would get it, with slots."""
        return self._library.corpus.as_reusable(reply, conversation)

    def as_sent(self, reply: str, conversation: Conversation) -> str:
        """Word a reply as a card for its own conversation would be, without its handles and signature."""
        return fill(self.as_reusable(reply, conversation), slot_values(conversation))

    @torch.inference_mode()
    def search(self, conversation: Conversation) -> list[str]:
        """Give the replies to the three most similar past questions: the baseline that cards must beat."""
        cosines = self._ready()._index.asked @ self._read(conversation).whole.vector
        return [fill(self._library.replies[row].text, {}) for row in cosines.argsort(descending=True)[:3]]

    def embed(self, texts: Sequence[str]) -> Floats:
        """Give unit vectors that lie close together for texts of like meaning."""
        return self._encoder.text_vectors(texts).numpy()

    def _ready(self) -> "Engine":
        """Finish an update that was cancelled. An engine that was given no library has an empty one."""
        if not self._given:
            examples, macros, retired, articles, barred = self._wanted
            self.update_library(examples, macros, retired, None, articles, barred)
        return self

    def _read_ticket(self, conversation: Conversation) -> Reading:
        return read_ticket(conversation, self._ready()._index)

    def _start_completing(self, conversation: Conversation, tone: float | None) -> Completer:
        ticket = self._read(conversation)
        neighbours = find_neighbours(self._index, ticket, ticket.whole, tone)
        tones = DRAFT_TONES if tone is None else [tone]
        conditions = self._writer.conditions(ticket.whole.question, ticket.whole.vector, tones)
        return Completer(self._writer, conditions, self._library, ticket, neighbours)
