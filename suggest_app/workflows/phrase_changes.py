"""Replaces or bars a phrase for the whole team: shows each change first, then makes them all in one step."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Literal

from engine.text.phrases import Phrase
from engine.text.tokens import sentences
from store import documents, examples, library, reviews
from store.database import Connection
from store.library import PhraseRule
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.policy import Policy
from suggest_app.workspace import Workspace

LONGEST = 200  # characters of a phrase; a whole reply is retired instead

Place = Literal["macro", "reply", "waiting reply"]


@dataclass
class Change:
    """Holds one wording of the sentences that say the phrase, and the texts that have it."""

    before: str
    after: str  # empty when the phrase is barred outright
    places: dict[str, Place] = field(default_factory=dict)  # by id

    @property
    def where(self) -> str:
        return _counts(Counter(self.places.values()))


@dataclass(frozen=True)
class Preview:
    old: str
    new: str
    changes: list[Change]  # macros first, then the commonest
    articles: list[str]  # the titles of those that say the phrase, which only their owners can change

    @property
    def summary(self) -> str:
        places = {key: place for change in self.changes for key, place in change.places.items()}
        return f"“{self.old}” is in {_counts(Counter(places.values())) or 'no reply or macro'}."

    @property
    def about_articles(self) -> str:
        if not self.articles:
            return ""
        return (
            f"It is still in {counted(len(self.articles), 'article')}, to be changed at the source and "
            f"imported again: {'; '.join(self.articles)}."
        )


def preview(masked: MaskedLibrary, old: str, new: str) -> Preview:
    """List what replacing `old` with `new` would change, or with no `new` what barring it would withhold.

    It takes a `MaskedLibrary` only to run in that one's process.
    """
    phrase, successor = _checked(old, new)
    changes: dict[str, Change] = {}
    with masked.workspace.database.read() as connection:
        for key, place, text in _texts(connection):
            if spans := phrase.spans(text):
                before = _sentences_at(text, spans)
                after = phrase.replace(before, successor) if successor else ""
                changes.setdefault(before, Change(before, after)).places[key] = place
        articles = documents.standing(connection, "articles")
    titles = [
        each.title or each.external_id for each in articles if phrase.occurs_in(f"{each.title}\n{each.text}")
    ]
    ordered = sorted(
        changes.values(), key=lambda each: ("macro" not in each.places.values(), -len(each.places))
    )
    return Preview(phrase.text, successor.text, ordered, titles)


def apply(workspace: Workspace, old: str, new: str, withheld: Collection[str] = ()) -> str:
    """Bar `old`, and put any `new` in its place, but for the replies and macros that are `withheld`.

    Returns the id of the change, which `library_editing.undo` takes.
    """
    workspace.require_supervisor("change a phrase")
    phrase, successor = _checked(old, new)
    with workspace.database.write() as connection:
        macros = library.macros_in_use(connection)
        changed = (
            each for each in macros if successor and each.id not in withheld and phrase.occurs_in(each.text)
        )
        reworded = {
            each: [phrase.replace(text, successor) for text in (each.title, each.text)] for each in changed
        }
        retired = sorted(set(withheld) - {each.id for each in macros})
        if not library.has_examples(connection, retired):
            raise UserError("A reply or macro in the list was deleted or changed meanwhile. Look again.")
        return library.add_phrase_rule(
            connection, workspace.agent, phrase.text, successor.text, reworded, retired
        )


def rules(workspace: Workspace) -> list[PhraseRule]:
    """List the rules that were not undone, oldest first."""
    with workspace.database.read() as connection:
        return library.phrase_rules(connection)


def undo(workspace: Workspace, old: str) -> PhraseRule:
    """Take back the latest rule on a phrase, with all that it changed."""
    workspace.require_supervisor("change a phrase")
    with workspace.database.write() as connection:
        for rule in reversed(library.phrase_rules(connection)):
            if Phrase(rule.old).key == Phrase(old).key:
                library.undo(connection, rule.batch_id, workspace.agent)
                return rule
    raise UserError(f"“{old}” was not replaced or barred. `suggest-app library` lists what was.")


def _checked(old: str, new: str) -> tuple[Phrase, Phrase]:
    if max(len(old), len(new)) > LONGEST:
        raise UserError(f"A phrase has at most {LONGEST} characters. Give only the words that change.")
    phrase, successor = Phrase(old), Phrase(new)
    if not phrase or (new.strip() and not successor):
        raise UserError("A phrase needs a word or a number.")
    if phrase.occurs_in(successor.text):
        raise UserError(
            f"“{successor.text}” still says “{phrase.text}”, so it would be barred too. "
            "Give the old phrase with a word that the new one lacks."
        )
    return phrase, successor


def _texts(connection: Connection) -> Iterator[tuple[str, Place, str]]:
    """Yield each text that a new rule would reach, as the rules before it word it."""
    policy = Policy.read(connection)
    for macro in library.macros_in_use(connection):
        yield macro.id, "macro", macro.text
    for example in examples.approved(connection):
        for text in filter(None, (example.text, example.reusable_text)):
            yield example.id, "reply", policy.reworded(text, example.id)
    for reply_id, text in reviews.waiting_texts(connection):
        yield reply_id, "waiting reply", policy.reworded(text, reply_id)


def _sentences_at(text: str, spans: list[tuple[int, int]]) -> str:
    """Keep the sentences that the spans touch, so that replies which differ elsewhere are one change."""
    kept, end = [], 0
    for sentence in sentences(text):
        start, end = end, end + len(sentence)
        if any(first < end and start < last for first, last in spans):
            kept.append(sentence.strip())
    return " ".join(kept)


def _counts(places: Counter[Place]) -> str:
    return ", ".join(counted(count, place) for place, count in sorted(places.items()))
