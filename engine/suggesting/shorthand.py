"""Reading an agent's shorthand, such as "sorry, ask order no, refund 5 days", as the points to make."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from engine.library.index import Index
from engine.library.word_index import SentenceIndex
from engine.privacy.names import is_ordinary
from engine.records import EngineError
from engine.text.acts import Act
from engine.text.language import NEGATION, content_words
from engine.text.tokens import terms

MAX_SHORTHAND, MAX_POINTS = 600, 12  # more is a draft

# A comma within a number, as in 1,500, divides nothing.
_DIVIDER = re.compile(r"[;\n，、；]|,(?!\d)|(?<!\d),")
# As in "ask order no" and "order no 5", but not "ask yes or no".
_NUMBER_SIGN = re.compile(r"(?i)(\bask .*\w(?<!\bor) |\w (?=no\.? #?\d))no\.?(?= *$| #?\d)")
# Words that name what a sentence does, in whichever words it does so.
_NAMED_ACTS = {
    "ask": Act.ASK,
    "sorri": Act.APOLOGY,
    "apolog": Act.APOLOGY,
    "apologis": Act.APOLOGY,
    "thank": Act.THANKS,
    "bye": Act.CLOSING,
}


@dataclass(frozen=True)
class Point:
    """One thing that the reply should do, which one sentence must do."""

    typed: str
    spelled_out: str
    words: frozenset[str]  # the content words that the sentence needs
    acts: int  # the acts that it names
    is_keyword: bool  # the shorthand has no commas, so one sentence may well make several of its points

    @cached_property
    def numbers(self) -> list[str]:
        return list(filter(is_number, terms(self.typed)))

    @cached_property
    def names(self) -> set[str]:
        return _names(self.typed)

    @cached_property
    def is_exact(self) -> bool:
        """Say whether it has a number, a link, a name or a denial, which no reply may leave out."""
        return bool(self.names) or any(word == NEGATION or not word.isalpha() for word in self.words)


def read_points(say: str, index: Index) -> list[Point]:
    """Make a point of each clause, or of each keyword if there is one clause and it names no intent."""
    clauses = list(dict.fromkeys(filter(terms, map(str.strip, _DIVIDER.split(say[:MAX_SHORTHAND])))))
    if len(say) > MAX_SHORTHAND or len(clauses) > MAX_POINTS:
        raise EngineError(
            f"Shorthand can have {MAX_POINTS} points and {MAX_SHORTHAND} characters. Shorten it, or send it "
            f"as a draft."
        )
    is_loose = len(clauses) == 1 and not index.intents.named(clauses[0])
    keywords = list(dict.fromkeys(_keywords(clauses[0]))) if is_loose else []
    are_keywords = 1 < len(keywords) <= MAX_POINTS
    return [
        _point(part, are_keywords, index.sentence_index) for part in (keywords if are_keywords else clauses)
    ]


def is_number(term: str) -> bool:
    return term.lstrip("-")[:1].isdigit()


def _point(typed: str, is_keyword: bool, index: SentenceIndex) -> Point:
    spelled_out = _NUMBER_SIGN.sub(r"\1number", typed)
    words, names = content_words(spelled_out), _names(typed)
    needed = frozenset(word if word in names else index.expanded(word) for word in words - _NAMED_ACTS.keys())
    return Point(typed, spelled_out, needed, sum({_NAMED_ACTS.get(word, 0) for word in words}), is_keyword)


def _names(text: str) -> set[str]:
    return content_words(
        " ".join(term for term in terms(text) if term[0].isupper() and not is_ordinary(term))
    )


def _keywords(clause: str) -> Iterator[str]:
    """Cut a clause between its words, but not where a word would lose its number, its denial or its "ask"."""
    words = clause.split()
    run, has_content = words[:1], bool(content_words(words[0]))
    for before, word in pairwise(words):
        own = content_words(word)
        said = content_words(" ".join(run))
        leads = "ask" in said or said == {NEGATION}
        is_bound = leads or any(map(is_number, terms(f"{before} {word}"))) or not own
        if has_content and (own == {"ask"} or not is_bound) and not (own == {NEGATION} and word is words[-1]):
            yield " ".join(run)
            run = []
        run, has_content = [*run, word], has_content or bool(own)
    yield " ".join(run)
