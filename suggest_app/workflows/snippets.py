"""Searches the ready-made texts that an agent can insert: macros, reusable replies and articles' passages.

The search runs in the engine's process. Macros alone can be searched without it, while the model loads.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from engine.config import MIN_CUSTOMERS
from engine.privacy.names import split_greeting
from engine.privacy.slots import fill, slot_values
from engine.records import Conversation, Source, Suggestion
from engine.text.tone import tone_of
from suggest_app.workflows.tickets import filled_macros
from suggest_app.workspace import Workspace

if TYPE_CHECKING:
    from suggest_app.workflows.suggesting import Suggester

MOST = 30  # results, which is more than anyone pages through before typing another word

_listed: "WeakKeyDictionary[Suggester, tuple[int, list[Snippet]]]" = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class Snippet:
    title: str  # empty for a reply
    text: str
    source: Source
    origin_id: str
    words: str  # of the title and the text, as they are searched
    tone: float = 0.0  # which only the engine's process reads

    @classmethod
    def of(cls, title: str, text: str, source: Source, origin_id: str) -> "Snippet":
        return cls(title, text, source, origin_id, f"{title} {text}".casefold())

    @property
    def card(self) -> Suggestion:
        """Give it as the log knows a suggestion."""
        return Suggestion(self.text, self.source, self.tone, self.origin_id)


def search_macros(workspace: Workspace, conversation: Conversation, query: str) -> list[Snippet]:
    macros = filled_macros(workspace, conversation)
    return matching((Snippet.of(each.title, each.text, "macro", each.id) for each in macros), query)


def search_all(suggester: "Suggester", conversation: Conversation, query: str) -> list[Snippet]:
    """Find the macros, and then the reusable replies and the passages of public articles."""
    suggester.refresh()
    if _listed.get(suggester, (None,))[0] != suggester.version:
        _listed[suggester] = suggester.version, list(_snippets(suggester))
    values, found = slot_values(conversation), search_macros(suggester.workspace, conversation, query)
    for each in matching(_listed[suggester][1], query):
        found.append(replace(each, text=fill(each.text, values)) if each.source == "library" else each)
    return [replace(each, tone=tone_of(each.text)) for each in found]


def matching(snippets: Iterable[Snippet], query: str) -> list[Snippet]:
    """List those with every word. A match in the title comes first, and otherwise the order stays."""
    words = query.casefold().split()
    found = [each for each in snippets if all(word in each.words for word in words)]
    return sorted(found, key=lambda each: -sum(word in each.title.casefold() for word in words))[:MOST]


def _snippets(suggester: "Suggester") -> Iterator[Snippet]:
    from engine.library.articles import passages  # which loads torch

    engine = suggester.refresh()
    for entry in engine.entries():
        if not entry.macro and (not entry.echoes or len(entry.example_ids) >= MIN_CUSTOMERS):
            rest = split_greeting(entry.text)[1] or entry.text  # it may go into the middle of a reply
            yield Snippet.of("", rest[:1].upper() + rest[1:], "library", entry.example_ids[0])
    for article in suggester.library.articles:
        for heading, text in () if article.internal else passages(article):
            if not engine.is_retired(text):
                title = ": ".join(dict.fromkeys(filter(None, (article.title, heading)))) or "Article"
                yield Snippet.of(title, f"{text}\n\n{article.url}".strip(), "article", article.id)
