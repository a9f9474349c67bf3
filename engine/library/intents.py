"""What the team's sentences do, found by clustering them. Nobody labels an intent."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F

from engine.library.library import Library, LibraryReply, Sentence
from engine.privacy.names import split_greeting
from engine.text.acts import STATEMENT, Act, Floats
from engine.text.language import NEGATION, content_words, stem
from engine.text.tokens import LINK, SLOT, terms

SAME_INTENT = 0.66  # the cosine from which two sentences do the same
USUAL_SHARE = 0.3  # of an intent's uses, from which a word belongs to the intent and not to one wording
LABEL_WORDS = 4  # a chip has room for no more
MAX_NAMED, LIKELY = 6, 0.03  # how many intents are named, and the least share of the likely replies for one
LEADING = 4  # of a reply's intents; later ones are the details of its instructions
_BLOCK = 256  # sentences that may found an intent at once, which keeps the work in matrix products
_NOT_WORDS = re.compile(rf"{LINK}|{SLOT.pattern}|\S*[\d@/#]\S*|[^\w\s'’-]")


class Intents:
    """Groups the reusable sentences around those that the team uses most."""

    def __init__(self, library: Library) -> None:
        reusable = [each for each in library.sentences if each.needs is not None and each.words]
        reusable.sort(key=lambda each: -each.uses)
        vectors = library.sentence_vectors[[each.row for each in reusable]]
        found = cluster(vectors, np.array(list(map(_kind, reusable)), int))
        self.of = {each.row: intent for each, intent in zip(reusable, found.tolist(), strict=True)}
        self._members: defaultdict[int, list[Sentence]] = defaultdict(list)
        for sentence in reusable:
            self._members[self.of[sentence.row]].append(sentence)
        sums = torch.zeros(len(self._members), vectors.shape[1])
        self.centres = F.normalize(sums.index_add_(0, torch.from_numpy(found), vectors), dim=1)
        self._spread = Counter(word for each in reusable for word in each.words)
        self.label = cache(self._label)

    def named(self, name: str) -> list[Sentence]:
        """List the sentences of the intents that have this name."""
        return [each for intent in self._by_label.get(name.lower(), ()) for each in self._members[intent]]

    @cached_property
    def _by_label(self) -> dict[str, list[int]]:
        found: defaultdict[str, list[int]] = defaultdict(list)
        for intent in filter(self.label, self._members):
            found[self.label(intent)].append(intent)
        return found

    def done_by(self, sentences: Iterable[Sentence]) -> list[int]:
        """List the intents of some sentences, in their order."""
        return list(dict.fromkeys(self.of[each.row] for each in sentences if each.row in self.of))

    def likeliest(self, replies: Sequence[LibraryReply], weights: Floats, barred: int) -> tuple[str, ...]:
        """Name what these replies do most, but for the acts that are barred. No name is part of another."""
        shares, named = defaultdict[int, float](float), dict[str, set[str]]()
        for reply, weight in zip(replies, weights.tolist(), strict=True):
            for intent in self.done_by(each for each in reply.sentences if not each.acts & barred)[:LEADING]:
                shares[intent] += weight
        for intent in sorted((each for each in shares if shares[each] >= LIKELY), key=lambda n: -shares[n]):
            words = content_words(label := self.label(intent))
            if words and not any(words <= each or each <= words for each in named.values()):
                named[label] = words
        return tuple(named)[:MAX_NAMED]

    def _usual_words(self, intent: int) -> dict[str, float]:
        """Give the content words that many of an intent's uses have, each with its share of them."""
        members, shares = self._members[intent], defaultdict[str, float](float)
        total = sum(each.uses + 1 for each in members)
        for sentence in members:
            for word in sentence.words:
                shares[word] += (sentence.uses + 1) / total
        return {word: share for word, share in shares.items() if share >= USUAL_SHARE}

    def _label(self, intent: int) -> str:
        """Name an intent by the most telling phrase of its commonest sentence that any customer may get."""
        sentence = next((each for each in self._members[intent] if each.needs == frozenset()), None)
        if sentence is None:
            return ""
        usual, asks = self._usual_words(intent), bool(sentence.acts & Act.ASK)
        worth = {word: share * np.log(2 * len(self.of) / self._spread[word]) for word, share in usual.items()}
        phrases = [terms(part) for part in _NOT_WORDS.split(split_greeting(sentence.text)[1])]
        runs = [words[at : at + LABEL_WORDS] for words in phrases for at in range(len(words))]
        best = max(runs, key=lambda run: sum(worth.get(word, 0) for word in set(map(stem, run))), default=[])
        telling = [place for place, term in enumerate(best) if stem(term) in worth]
        if not telling or (len(telling) < 2 and sentence.acts & STATEMENT):
            return ""
        label = " ".join(best[telling[0] : telling[-1] + 1]).lower()
        if sentence.acts & STATEMENT and NEGATION in set(sentence.words) - content_words(label):
            return ""  # it would name the opposite
        return f"ask {label}" if asks and "ask" not in content_words(label) else label


def cluster(vectors: Tensor, kinds: NDArray[np.int_]) -> NDArray[np.int64]:
    """Number the clusters of vectors [N, D]. Each joins the first leaders that are near, or else leads."""
    found, left, count = np.zeros(len(vectors), np.int64), np.arange(len(vectors)), 0

    def cosines(rows: NDArray, columns: Sequence[int] | NDArray) -> NDArray:
        return (vectors[rows] @ vectors[columns].T).numpy() * (kinds[rows, None] == kinds[columns])

    while len(left):
        block, places = left[:_BLOCK], list[int]()
        are_near = cosines(block, block) >= SAME_INTENT
        for place in range(len(block)):
            if not are_near[place, places].any():
                places.append(place)
        near = cosines(left, block[places])
        near[places, range(len(places))] = 1  # a leader is its own, even if its vector is empty
        joins = near.max(1) >= SAME_INTENT
        found[left[joins]] = count + near[joins].argmax(1)
        left, count = left[~joins], count + len(places)
    return found


def _kind(sentence: Sentence) -> int:
    """Keep questions, statements and denials apart, which vectors hardly do."""
    is_statement = bool(sentence.acts & STATEMENT) and not sentence.acts & Act.ASK
    return (
        bool(sentence.acts & Act.ASK) + 2 * is_statement + 4 * (is_statement and NEGATION in sentence.words)
    )
