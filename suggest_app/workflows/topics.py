"""Sorts customers' questions into topics, each named by its most telling words.

It is spherical k-means on TF-IDF vectors. That needs no model, so a month of tickets takes a few seconds.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from engine.config import MIN_CUSTOMERS
from engine.text import english
from engine.text.language import NEGATION, stem
from engine.text.tokens import terms, words

OTHER = "Other"
READ = 400  # characters of a question; a ticket says what it is about at its start
MOST_TOPICS, USUAL_SIZE = 10, 10  # more or smaller topics would each have too few tickets to measure

_NAMING_WORDS = 3  # enough to tell topics apart, and short enough for a table
_HANDLE = re.compile(r"@\w+")  # nearly every tweet names the team's own, so it would name every topic
_STARTS, _ROUNDS = 8, 15  # k-means depends on where it starts, so the best of a few tries is taken


def topics_of(questions: Sequence[str], people: Iterable[str] = ()) -> list[str]:
    """Name each question's topic. No word of the names of `people` is used, nor one that few tickets have."""
    names = {word for name in people for word in words(name)}
    spellings = [_telling_words(question, names) for question in questions]
    uses = Counter(each for found in spellings for each in found)
    stems = sorted(each for each, count in uses.items() if count >= MIN_CUSTOMERS)
    if not stems:
        return [OTHER] * len(questions)
    vectors = _tf_idf(spellings, stems, uses)
    count = min(MOST_TOPICS, max(2, len(questions) // USUAL_SIZE))
    tries = (_k_means(vectors, count, np.random.default_rng(seed)) for seed in range(_STARTS))
    centres = max(tries, key=lambda found: (vectors @ found.T).max(axis=1).sum())
    spelled = dict(
        pair for pair, _ in reversed(Counter(p for s in spellings for p in s.items()).most_common())
    )
    labels = [_label(centre, [spelled[each] for each in stems]) for centre in centres]
    return [labels[row.argmax()] if row.any() else OTHER for row in vectors @ centres.T]


def _telling_words(question: str, names: set[str]) -> dict[str, str]:
    """Give the question's words by their stems, without names, handles, numbers and addresses."""
    found = (term.lower() for term in terms(_HANDLE.sub("", question[:READ])) if term.isalpha())
    kept = {stem(word): word for word in found if word not in names and _names_a_matter(word)}
    return {each: word for each, word in kept.items() if each not in ("", NEGATION)}


def _names_a_matter(word: str) -> bool:
    """Say whether a word names a thing or an event, as "parcel" and "charged" do. Any foreign word may."""
    is_name = word in english.WORD_NAMES or (english.is_proper_noun(word) and not english.is_english(word))
    is_noun = (english.part_of_speech(word) or "NN").startswith(("NN", "VBN", "VBD"))
    return is_noun and not is_name and (len(word) > 2 or not word.isascii())


def _tf_idf(texts: Sequence[Iterable[str]], stems: list[str], uses: Counter[str]) -> sparse.csr_array:
    columns = {each: place for place, each in enumerate(stems)}
    cells = [(row, each) for row, text in enumerate(texts) for each in text if each in columns]
    weights = [np.log(1 + len(texts) / uses[each]) for _, each in cells]
    places = [row for row, _ in cells], [columns[each] for _, each in cells]
    vectors = sparse.csr_array((weights, places), (len(texts), len(stems)))
    return sparse.diags_array(1 / np.sqrt(vectors.power(2).sum(axis=1) + 1e-9)) @ vectors


def _k_means(vectors: sparse.csr_array, count: int, chance: np.random.Generator) -> np.ndarray:
    """Find unit centres. Each starts far from those before it, as in k-means++."""
    size = vectors.shape[0]
    centres, distances = np.zeros((count, vectors.shape[1])), np.ones(size)
    for centre in centres:
        centre[:] = vectors[[chance.choice(size, p=distances / distances.sum())]].toarray()[0]
        distances = np.minimum(distances, np.maximum(1 - vectors @ centre, 1e-6))
    for _ in range(_ROUNDS):
        sums = (vectors.T @ np.eye(count)[(vectors @ centres.T).argmax(axis=1)]).T
        centres = sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9)
    return centres


def _label(centre: np.ndarray, spelled: list[str]) -> str:
    heaviest = np.argsort(-centre, kind="stable")[:_NAMING_WORDS]
    return ", ".join(spelled[place] for place in heaviest if centre[place] > 0).capitalize()
