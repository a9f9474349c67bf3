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
from engine.text.language import NEGATION, content_words, stem
from engine.text.tokens import terms

MAX_SHORTHAND, MAX_POINTS = 600, 12  # more is a draft
FEWEST_KEYWORDS = 3  # fewer are a phrase, as "free exchange" is

PARTICLES = {"out", "up", "over"}  # function words that count, as "out of stock" is not "in stock"
FUTURE = re.compile(r"(?i)\bwill\b|['’]ll\b")
# A comma within a number, as in 1,500, divides nothing.
_DIVIDER = re.compile(r"[;\n，、；]|,(?!\d)|(?<!\d),")
# As in "ask order no" and "order no 5", but not "ask yes or no".
_NUMBER_SIGN = re.compile(r"(?i)(\bask .*\w(?<!\bor) |\w (?=no\.? #?\d))no\.?(?= *$| #?\d)")
# Words that name what a sentence does, in whichever words it does so.
NAMED_ACTS = {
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
    """Make a point of each clause, or of each keyword if the shorthand is a bare list of words."""
    clauses = list(dict.fromkeys(filter(terms, map(str.strip, _DIVIDER.split(say[:MAX_SHORTHAND])))))
    if len(say) > MAX_SHORTHAND or len(clauses) > MAX_POINTS:
        raise EngineError(
            f"Shorthand can have {MAX_POINTS} points and {MAX_SHORTHAND} characters. Shorten it, or send it "
            f"as a draft."
        )
    if len(clauses) == 1 and not index.intents.named(clauses[0]):
        keywords = list(dict.fromkeys(_keywords(clauses[0])))
        is_bare = all(stem(term) not in ("", "ask") for term in set(terms(clauses[0])) - PARTICLES)
        if is_bare and FEWEST_KEYWORDS <= len(keywords) <= MAX_POINTS:
            return [_point(each, True, index.sentence_index) for each in keywords]
        clauses = list(_clauses(clauses[0]))
    return [_point(each, False, index.sentence_index) for each in clauses]


def is_number(term: str) -> bool:
    return term.lstrip("-")[:1].isdigit()


def _point(typed: str, is_keyword: bool, index: SentenceIndex) -> Point:
    spelled_out = _NUMBER_SIGN.sub(r"\1number", typed)
    words, names = content_words(spelled_out), _names(typed)
    named = words & NAMED_ACTS.keys() - ({"ask"} if FUTURE.search(typed.partition("ask")[0]) else set())
    needed = frozenset(word if word in names else index.expanded(word) for word in words - named)
    return Point(typed, spelled_out, needed, sum({NAMED_ACTS[word] for word in named}), is_keyword)


def _names(text: str) -> set[str]:
    return content_words(
        " ".join(term for term in terms(text) if term[0].isupper() and not is_ordinary(term))
    )


def _clauses(phrase: str) -> Iterator[str]:
    """Supply the commas of "sorry refund today ask order no", around the words that name an act."""
    run = phrase.split()[:1]
    for before, word in pairwise(phrase.split()):
        last, own = content_words(before), content_words(word)
        is_bare_courtesy = len(run) == 1 and last & NAMED_ACTS.keys() - {"ask"}
        is_number_asked = run[0].lower() == "ask" and before.lower() in ("no", "no.")
        if ((is_bare_courtesy or is_number_asked) and own) or (last and own & NAMED_ACTS.keys()):
            yield " ".join(run)
            run = []
        run.append(word)
    yield " ".join(run)


def _keywords(clause: str) -> Iterator[str]:
    """Cut a clause between its words, but not where a word would lose its number or its denial."""
    words = clause.split()
    run, has_content = words[:1], bool(content_words(words[0]))
    for before, word in pairwise(words):
        own = content_words(word)
        said = content_words(" ".join(run))
        is_bound = said == {NEGATION} or any(map(is_number, terms(f"{before} {word}"))) or not own
        if has_content and not is_bound and not (own == {NEGATION} and word is words[-1]):
            yield " ".join(run)
            run = []
        run, has_content = [*run, word], has_content or bool(own)
    yield " ".join(run)
