"""Scoring an engine against the replies that agents really sent, beside plain search."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TYPE_CHECKING

from rapidfuzz.distance import Levenshtein

from engine.records import Example, OnProgress, Progress, Suggestions
from engine.text.tokens import words

if TYPE_CHECKING:
    from engine.engine import Engine

ROUGE_WEIGHTS = {1: 1 / 6, 2: 1 / 3, 3: 1 / 2}  # as in the Smart Reply literature


@dataclass(frozen=True)
class Case:
    example: Example
    suggestions: Suggestions
    saved: float


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, float]
    search: dict[str, float]  # of the replies to the three most similar past questions
    cases: list[Case]


def evaluate(engine: "Engine", examples: Sequence[Example], on_progress: OnProgress = None) -> Evaluation:
    """Score the engine on examples whose conversations are in neither its library nor its training."""
    cases, found, replies = [], [], []
    for done, example in enumerate(examples):
        if on_progress:
            on_progress(Progress("Scoring suggestions", done / len(examples)))
        suggestions, reply = engine.suggest(example.context), engine.as_sent(example.reply, example.context)
        best = max((saved(each.text, reply) for each in suggestions.items), default=0)
        cases.append(Case(example, suggestions, best))
        found.append(engine.search(example.context))
        replies.append(reply)
    ours = [[suggestion.text for suggestion in case.suggestions.items] for case in cases]
    return Evaluation(score(engine, ours, replies), score(engine, found, replies), cases)


def score(engine: "Engine", sets: Sequence[list[str]], replies: Sequence[str]) -> dict[str, float]:
    """Average each measure of each set's best text. `specific` is `meaning` less that on all tickets."""
    if not sets:
        return dict.fromkeys(("saved", "rouge", "meaning", "specific"), 0.0)
    sets = [[*texts, "", "", ""][:3] for texts in sets]
    offered = engine.embed([text for texts in sets for text in texts])
    close = (engine.embed(replies) @ offered.T).reshape(len(replies), len(sets), 3).max(2)
    pairs = list(zip(sets, replies, strict=True))
    return {
        "saved": fmean(max(saved(text, reply) for text in texts) for texts, reply in pairs),
        "rouge": fmean(max(rouge(text, reply) for text in texts) for texts, reply in pairs),
        "meaning": float(close.diagonal().mean()),
        "specific": float(close.diagonal().mean() - close.mean()),
    }


def saved(suggestion: str, reply: str) -> float:
    """Give the share of typing saved: 1 less the word edits needed to reach the reply, over its length."""
    target = words(reply)
    return max(0.0, 1 - Levenshtein.distance(words(suggestion), target) / max(1, len(target)))


def rouge(suggestion: str, reply: str) -> float:
    """Give the weighted F1 of the words, pairs and triples that a suggestion shares with the reply."""
    total = 0.0
    for size, weight in ROUGE_WEIGHTS.items():
        ours, theirs = (Counter(ngrams(words(text), size)) for text in (suggestion, reply))
        total += weight * 2 * (ours & theirs).total() / max(1, ours.total() + theirs.total())
    return total


def ngrams(sequence: list[str], size: int) -> list[tuple[str, ...]]:
    return list(zip(*(sequence[start:] for start in range(size)), strict=False))
