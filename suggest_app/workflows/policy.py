"""Keeps a phrase that the team no longer says out of all that is suggested, trained on and exported.

A rule rewords the replies that were stored before it, which its author was shown. A later reply that says
the phrase is left out instead, as nobody has checked that the new phrase is true there. What was sent never
changes, so undoing a rule brings everything back.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from engine.text.phrases import BarredPhrases, Phrase
from store import library
from store.database import Connection
from store.examples import ApprovedExample, ContextMessage
from store.library import PhraseRule

_phrase = lru_cache(maxsize=1024)(Phrase)


class Breach(NamedTuple):
    """Describes a barred phrase that a text says."""

    said: str  # as the text spells it
    instead: str  # what to say in its place; empty when it is barred outright

    def __str__(self) -> str:
        return (
            f"“{self.said}” is now “{self.instead}”." if self.instead else f"We no longer say “{self.said}”."
        )


class Policy:
    """Applies the phrase rules that are in force, oldest first."""

    def __init__(self, rules: Sequence[PhraseRule] = ()) -> None:
        self.rules = list(rules)
        # A later rule may bring a phrase back, as when 14 days become 30 again, or give it a new successor.
        self.barring = [
            rule
            for place, rule in enumerate(rules)
            if not any(_overrules(later, rule) for later in rules[place + 1 :])
        ]
        self.barred = [rule.old for rule in self.barring]
        self.bars = BarredPhrases(self.barred).occur_in

    @classmethod
    def read(cls, connection: Connection) -> "Policy":
        return cls(library.phrase_rules(connection))

    def reworded(self, text: str, stored_id: str) -> str:
        """Apply the replacements that were made after the row with this id was stored. Ids sort by time."""
        for rule in self.rules:
            if rule.new and stored_id < rule.id:
                text = _phrase(rule.old).replace(text, _phrase(rule.new))
        return text

    def is_reworded_since(self, text: str, stored_id: str) -> bool:
        """Say whether the text has a phrase that replaced another after this row was stored."""
        return any(stored_id < rule.id and _phrase(rule.new).occurs_in(text) for rule in self.rules)

    def breaches(self, text: str) -> list[Breach]:
        """List the barred phrases that the text says, each with what the team says now."""
        found = []
        for rule in self.barring:
            for start, end in _phrase(rule.old).spans(text)[:1]:
                instead = self.reworded(text[start:end], _just_before(rule))
                found.append(Breach(text[start:end], "" if self.bars(instead) else instead))
        return found

    def applied(self, examples: Iterable[ApprovedExample]) -> Iterator[ApprovedExample]:
        """Yield the examples as the rules word them, without those that still say a barred phrase."""
        for example in examples:
            if not self.rules:
                yield example
                continue
            text, reusable = (
                self.reworded(each, example.id) for each in (example.text, example.reusable_text)
            )
            context = tuple(self._turns(example))
            if context and not self.bars(text) and not self.bars(reusable):
                yield example._replace(text=text, reusable_text=reusable, context=context)

    def _turns(self, example: ApprovedExample) -> Iterator[ContextMessage]:
        """Reword or drop the team's earlier messages too, as an export holds them. The customer's stay."""
        for turn in example.context:
            if turn.role == "user":
                yield turn
            elif not self.bars(text := self.reworded(turn.content, example.id)):
                yield turn if text == turn.content else ContextMessage(turn.role, text)


def _overrules(later: PhraseRule, rule: PhraseRule) -> bool:
    return _phrase(rule.old).occurs_in(later.new) or _phrase(rule.old).key == _phrase(later.old).key


def _just_before(rule: PhraseRule) -> str:
    """Give an id that sorts before this rule's, and after those of earlier rules."""
    return f"{int(rule.id, 16) - 1:032x}"
