"""Asks the engine for suggestions, completions, rewrites, tone and spelling.

Each function is given a `Suggester`, so that the window can run it in the engine's process.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import engine
from engine.config import MAX_CHARACTERS
from engine.networks.encoder_files import encoder_folder
from engine.privacy.names import split_greeting
from engine.privacy.slots import fill, slot_values
from engine.records import Conversation, Suggestion, Suggestions
from engine.text.tone import tone_miss, tone_of
from store import queue, tickets
from suggest_app.errors import UserError
from suggest_app.workflows import spelling

if TYPE_CHECKING:
    from suggest_app.workflows.suggesting import Suggester


@dataclass(frozen=True)
class PastReply:
    """A similar ticket, as the agent reads it. Its customer's details are slots."""

    question: str
    paragraphs: dict[str, str]  # each as it is shown, and as this customer would get it
    author: str
    sent_at: datetime


@dataclass(frozen=True)
class Offer:
    suggestions: Suggestions
    model_id: str
    similar: tuple[PastReply, ...] = ()


@dataclass(frozen=True)
class DraftAnalysis:
    """Holds a draft's tone, its misspelt words, and what to say instead of a barred phrase."""

    tone: float
    misspelt: frozenset[str]
    advice: str


def offer(
    suggester: "Suggester", conversation: Conversation, tone: float | None, exclude: tuple, say: str = ""
) -> Offer:
    found = suggester.suggest(conversation, tone, exclude, say)
    return Offer(found, suggester.model_id, tuple(_past_replies(suggester, found, conversation)))


def _past_replies(suggester: "Suggester", found: Suggestions, asked: Conversation) -> Iterator[PastReply]:
    # Only the name is sure to play the same part here: the other ticket's order may have been a replacement.
    name = {slot: value for slot, value in slot_values(asked).items() if slot == "customer_name"}
    with suggester.workspace.database.read() as connection:
        for similar in found.similar:
            first, *rest = re.split(r"\n\s*\n", similar.reply.strip())
            kept = (
                rest if rest and not split_greeting(first)[1].strip() else [first, *rest]
            )  # no lone greeting
            paragraphs = {each: fill(each, name) for each in kept if each}
            for sent in tickets.public_messages(connection, similar.conversation_id):
                if sent.id == similar.example_id and paragraphs:
                    yield PastReply(similar.question, paragraphs, sent.author, sent.sent_at)


def complete(suggester: "Suggester", conversation: Conversation, draft: str, tone: float | None) -> str:
    return suggester.complete(conversation, draft, tone)


def analyse_draft(suggester: "Suggester", conversation: Conversation, draft: str) -> DraftAnalysis:
    library = suggester.library
    known = spelling.team_words(suggester.workspace, library) | spelling.names_in(conversation)
    advice = " ".join(map(str, library.policy.breaches(draft)))
    return DraftAnalysis(tone_of(draft), spelling.misspelt(draft, known), advice)


def respell(suggester: "Suggester", word: str) -> list[str]:
    return spelling.corrections(word, spelling.team_words(suggester.workspace, suggester.library))


def read_moods(suggester: "Suggester", ticket_ids: list[str]) -> dict[str, tuple[float, bool]]:
    """Tell each customer's mood, and whether they raise a grave matter, which calm words can hide."""
    with suggester.workspace.database.read() as connection:
        texts = {each: queue.latest_question(connection, each)[:MAX_CHARACTERS] for each in ticket_ids}
    found = map(suggester.assess, texts.values())
    return {each: (read.mood, bool(read.concerns)) for each, read in zip(texts, found, strict=True)}


@dataclass(frozen=True)
class EngineState:
    notices: list[str]  # what the user should know about the model
    lacks_encoder: bool
    is_previewing: bool


def state(suggester: "Suggester") -> EngineState:
    suggester.refresh()
    return EngineState(suggester.notices, suggester.lacks_encoder, suggester.is_previewing)


def take_up_classifier(suggester: "Suggester") -> None:
    suggester.take_up_classifier()


def take_up_library(suggester: "Suggester") -> None:
    """Encode the whole library, or read it from the cache if another process has just done so."""
    suggester.end_preview()


def fetch_encoder(suggester: "Suggester", multilingual: bool = False) -> bool:
    """Download just this encoder. The window asks before the large one, unlike `models.fetch_encoder`."""
    return engine.fetch_encoder(suggester.on_progress, multilingual)


def lacks_multilingual(suggester: "Suggester") -> bool:
    """Tell whether to offer the multilingual encoder. SUGGEST_ENCODER leaves no choice to make."""
    is_wanted = suggester.follow_languages() and not os.environ.get("SUGGEST_ENCODER")
    return is_wanted and encoder_folder(multilingual=True) is None


def reload(suggester: "Suggester") -> None:
    suggester.reload()


@dataclass(frozen=True)
class Rewrite:
    suggestion: Suggestion | None
    model_id: str = ""
    reason: str = ""  # why there is none


def rewrite(
    suggester: "Suggester", draft: str, tone: float, conversation: Conversation | None = None
) -> Rewrite:
    if not draft.strip():
        return Rewrite(None, reason="There is nothing to rewrite.")
    if found := suggester.refresh().rewrite(draft, tone, conversation):
        return Rewrite(found, suggester.model_id)
    if tone_miss(draft, tone):
        return Rewrite(None, reason="No rewrite at this tone says the same, so the draft stays.")
    return Rewrite(None, reason="The draft has this tone already.")


def drafts_in(path: Path) -> list[str]:
    """Read a draft from each line, blank ones too, so that the output lines up with the file."""
    from suggest_app.importers.plain_text import encoding_of
    from suggest_app.importers.threads import clean_text

    if not path.is_file():
        raise UserError(f"There is no file {path}. Check its name.")
    try:
        with path.open(encoding=encoding_of(path.read_bytes())) as lines:
            return [clean_text(line).removeprefix("\ufeff").strip() for line in lines]
    except UnicodeError as error:
        raise UserError(f"{path.name} is not plain text. Save it as UTF-8, with one text a line.") from error
