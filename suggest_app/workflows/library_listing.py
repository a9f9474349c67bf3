"""Lists and searches the engine's library for a supervisor, with its proposals, flags and retirements.

Each function is given a `Suggester`, so that the window can run it in the engine's process.
"""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, lru_cache
from math import log2
from typing import Literal

from engine.records import Example, LibraryEntry, Macro
from engine.text.language import content_words
from engine.text.tokens import identity
from store import library
from suggest_app.workflows.library import example_at
from suggest_app.workflows.suggesting import Suggester

AT_ONCE = 500  # entries; a search finds the others
ONE_OFFS_AT_ONCE = 200  # each is given its slots while suggestions wait
_QUESTIONS, _QUESTION_CHARACTERS = 3, 400  # enough to see what an entry is for
_WHOLE_ANSWER = 12  # rare words; more make a reply no more useful
_RARE_SHARE, _FEW = 0.02, 10  # a word in more of the replies, and in more than a few, is small talk
RETIRED = "This wording was rejected, retired or barred, so it is not suggested until that is undone."

View = Literal["all", "replies", "macros", "proposals", "flagged", "conflicts", "phrases", "retired"]
Order = Literal["useful", "used", "newest", "alphabetical"]
Kind = Literal[
    "macro", "reply", "approved", "one-off", "generated", "courtesy", "article", "phrase", "retired"
]


@dataclass(frozen=True, slots=True)
class Listing:
    """Holds one wording as the Library page shows it. The default is a macro that is yet to be written."""

    text: str = ""
    kind: Kind = "macro"
    title: str = ""
    example_ids: tuple[str, ...] = ()
    macro_id: str | None = None
    questions: tuple[str, ...] = ()  # some that it answered
    remark: str = ""
    would_answer: int = 0  # for a proposal, how many past tickets it fits
    retired_in: str | None = None  # the change to undo to restore it
    date: datetime | None = None  # of its last use, or else of its writing
    rivals: tuple[str, ...] = ()  # reusable answers that contradict it


@dataclass(frozen=True)
class SearchResult:
    entries: list[Listing]
    total: int


def search(
    suggester: Suggester, view: View = "all", query: str = "", order: Order = "useful"
) -> SearchResult:
    """List a view's entries that have each word of the query in their text or title.

    A search among replies also finds the one-off replies, after the others.
    """
    catalogue, terms = catalogue_of(suggester), _folded(query).split()
    found = [each for each in catalogue.view(view) if _has_all(f"{each.title} {each.text}", terms)]
    unlisted = 0
    if terms and view in ("all", "replies", "proposals"):
        one_offs, unlisted = catalogue.one_offs(terms, but={identity(each.text) for each in found})
        found += one_offs
    return SearchResult(
        list(map(catalogue.described, _sorted(found, order)[:AT_ONCE])), len(found) + unlisted
    )


def conflict_count(suggester: Suggester) -> int:
    """Count the groups of answers that contradict each other."""
    return len({entry.remark for entry in catalogue_of(suggester).view("conflicts")})


def is_retired(suggester: Suggester, text: str) -> bool:
    """Ask the engine whether this wording was rejected, retired, reworded or barred."""
    return suggester.refresh().is_retired(text)


class Catalogue:
    """Describes one version of the engine's library."""

    def __init__(self, suggester: Suggester) -> None:
        self._suggester = suggester  # and not its engine, which must be freed when the model changes
        entries = suggester.refresh().entries()
        self._examples = {example.id: example for example in suggester.library.examples}
        offered = {entry.macro.id for entry in entries if entry.macro}
        self._dates = {example.id: example.sent_at for example in suggester.library.approved}
        with suggester.workspace.database.read() as connection:
            self._dates |= library.macro_dates(connection)
        self._macros = [self._macro(each, each.id in offered) for each in suggester.library.macros]
        self._replies = _by_worth([self._reply(each) for each in entries if not each.macro])
        self._by_origin = {origin: each for each in self._replies for origin in each.example_ids}

    def view(self, view: View) -> list[Listing]:
        """List macros by title, replies by worth, proposals by the tickets they fit, and the rest by date."""
        match view:
            case "macros":
                return self._macros
            case "replies":
                return self._replies
            case "proposals":
                return self._proposals
            case "flagged":
                return self._flagged()
            case "conflicts":
                return self._conflicts
            case "phrases":
                return self._phrases()
            case "retired":
                return self._retired()
        return self._macros + self._replies

    def one_offs(self, terms: list[str], but: Collection[str]) -> tuple[list[Listing], int]:
        """List the newest replies with these words that are no cards, and count the older ones."""
        others = (each for each in reversed(self._examples.values()) if each.id not in self._by_origin)
        matching = [each for each in others if _has_all(_latest_wording(each), terms)]
        found: dict[str, Listing] = {}
        engine = self._suggester.refresh()
        for example in matching[:ONE_OFFS_AT_ONCE]:
            text = example.reusable_text or engine.as_reusable(example.reply, example.context)
            if _has_all(text, terms) and (key := identity(text)) not in but:
                same = found.get(key, Listing(text, "one-off", date=self._dates[example.id]))
                found[key] = replace(same, example_ids=(*same.example_ids, example.id))
        standing = [each for each in found.values() if not engine.is_retired(each.text)]
        return standing, max(0, len(matching) - ONE_OFFS_AT_ONCE)

    def behind(self, card: str, origin_ids: Collection[str | None], source: str = "") -> Listing | None:
        """Find the entry behind a card that has its slots again. None once it is retired or reworded."""
        if is_retired(self._suggester, card):
            return None
        known = [
            *(each for each in self._macros if each.macro_id in origin_ids),
            self._by_wording.get(identity(card)),
            *(self._by_origin.get(origin) for origin in origin_ids if origin),
        ]
        kind: Kind = "courtesy" if source == "courtesy" else "article" if source == "article" else "generated"
        return next(filter(None, known), Listing(card, kind))

    def described(self, entry: Listing) -> Listing:
        """Add some of the questions that an entry answered."""
        answered = filter(None, map(self._examples.get, entry.example_ids[:_QUESTIONS]))
        asked = (each.context.messages[-1].content[:_QUESTION_CHARACTERS] for each in answered)
        return replace(entry, questions=tuple(asked))

    @cached_property
    def _proposals(self) -> list[Listing]:
        return [
            replace(self._reply(each), kind="one-off", would_answer=each.would_answer)
            for each in self._suggester.refresh().proposals()
        ]

    @cached_property
    def _conflicts(self) -> list[Listing]:
        """List the answers that contradict each other, group after group."""
        found = []
        for number, group in enumerate(self._suggester.refresh().contradictions(), 1):
            for each in group:
                entry = self._macro(each.macro, True) if each.macro else self._reply(each)
                rivals = tuple(other.text for other in group if other is not each)
                found.append(replace(entry, remark=f"Conflict {number}", rivals=rivals))
        return found

    @cached_property
    def _by_wording(self) -> dict[str, Listing]:
        return {identity(each.text): each for each in reversed(self._replies)}

    def _flagged(self) -> list[Listing]:
        with self._suggester.workspace.database.read() as connection:
            flags = [(flag, example_at(connection, flag.ticket_id)) for flag in library.flagged(connection)]
        entries: dict[str, Listing] = {}
        engine = self._suggester.refresh()
        for flag, asked in flags:
            card = engine.as_reusable(flag.text, asked.context)
            if entry := self.behind(card, {flag.origin_id}, flag.source):
                remark = f"Flagged: {flag.reason}" if flag.reason else "Flagged"
                entries.setdefault(entry.text, replace(entry, remark=remark))
        return list(entries.values())

    def _phrases(self) -> list[Listing]:
        policy = self._suggester.library.policy
        return [
            Listing(
                f"{rule.old} → {rule.new}" if rule.new else rule.old,
                "phrase",
                remark=f"{'Replaced' if rule.new else 'Barred'} by {rule.author}"
                + ", since overruled" * (rule not in policy.barring),
                retired_in=rule.batch_id,
                date=rule.created_at,
            )
            for rule in reversed(policy.rules)
        ]

    def _macro(self, macro: Macro, is_offered: bool) -> Listing:
        remark = "" if is_offered else "Rejected, retired or barred, so not suggested"
        return Listing(
            macro.text, "macro", macro.title, macro_id=macro.id, remark=remark, date=self._dates.get(macro.id)
        )

    def _reply(self, entry: LibraryEntry) -> Listing:
        kind: Kind = "approved" if entry.approved else "reply"
        return Listing(
            entry.text, kind, example_ids=entry.example_ids, date=self._dates.get(entry.example_ids[0])
        )

    def _retired(self) -> list[Listing]:
        with self._suggester.workspace.database.read() as connection:
            rows = library.retirements(connection)
        return [
            Listing(
                row.old_text,
                "retired",
                remark=f"Retired by {row.author}",
                retired_in=row.batch_id,
                date=row.created_at,
            )
            for row in rows
        ]


def catalogue_of(suggester: Suggester) -> Catalogue:
    """Give the catalogue of the library as it is now. It is made again only after a change."""
    suggester.refresh()
    return _catalogue(suggester, suggester.version)


@lru_cache(maxsize=1)
def _catalogue(suggester: Suggester, _version: int) -> Catalogue:
    return Catalogue(suggester)


def _by_worth(entries: list[Listing]) -> list[Listing]:
    """Sort replies by their uses and by their rare words, so that "Ok" and "Thank you" do not lead."""
    said = {each: content_words(each.text) for each in entries}
    having = Counter(word for words in said.values() for word in words)

    def worth(entry: Listing) -> float:
        rare = sum(having[word] <= max(_RARE_SHARE * len(entries), _FEW) for word in said[entry])
        return min(rare, _WHOLE_ANSWER) ** 2 * log2(1 + len(entry.example_ids))

    return sorted(entries, key=worth, reverse=True)


def _sorted(entries: list[Listing], order: Order) -> list[Listing]:
    match order:
        case "used":
            return sorted(entries, key=lambda each: -len(each.example_ids))
        case "newest":
            return sorted(entries, key=lambda each: -each.date.timestamp() if each.date else 0)
        case "alphabetical":
            return sorted(entries, key=lambda each: _folded(each.title or each.text))
    return entries


def _latest_wording(example: Example) -> str:
    return example.reusable_text or example.reply


def _has_all(text: str, terms: list[str]) -> bool:
    return not terms or all(map(_folded(text).__contains__, terms))


def _folded(text: str) -> str:
    return text.casefold().replace("’", "'")
