"""Finding texts by their words."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from engine.library.library import Library
from engine.text import english
from engine.text.acts import Floats
from engine.text.tokens import WORD_CODES

STRAY_WORD = 0.3  # the chance that a word of a hint is not in the reply that it leads to
EVERYDAY_RANK = 10_000  # rarer words, such as "conf", are more often abbreviations
SHORTEST_PREFIX = 3  # fewer letters begin too many words


class TfidfIndex:
    """TF-IDF cosines between texts that are given as `word_codes`. It is rebuilt in milliseconds."""

    def __init__(self, texts: Sequence[str]) -> None:
        bags = code_bags(texts).tocsc()
        bags.sum_duplicates()
        uses = np.diff(bags.indptr)
        self._rarity = np.log((1 + len(texts)) / (0.5 + uses)).astype(np.float32)
        bags.data = (1 + np.log(bags.data)) * np.repeat(self._rarity, uses)
        self._bags, self._lengths = bags, np.sqrt(bags.power(2).sum(1)) + 1e-6

    def cosines(self, text: str) -> Floats:
        columns = np.array(sorted(set(map(ord, text))), np.int32)
        weights = self._rarity[columns]
        return self._bags[:, columns] @ weights / (self._lengths * (np.linalg.norm(weights) + 1e-6))


def code_bags(texts: Sequence[str]) -> sparse.csr_array:
    """Count the codes of each text [texts, WORD_CODES]."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32)
    starts = np.cumsum([0, *map(len, texts)])
    return sparse.csr_array((np.ones(len(codes), np.float32), codes.copy(), starts), (len(texts), WORD_CODES))


class SentenceIndex:
    """Finds the library's own sentences and replies by their content words."""

    def __init__(self, library: Library) -> None:
        self.sentences = library.sentences
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for sentence in self.sentences:
            for word in sentence.words:
                holders[word].append(sentence.row)
        self._holders = dict(holders)
        rows = [each.row for reply in library.replies for each in reply.sentences]
        starts = np.cumsum([0, *(len(reply.sentences) for reply in library.replies)])
        shape = len(library.replies), len(self.sentences)
        self._uses = sparse.csr_array((np.ones(len(rows), np.float32), rows, starts), shape)
        self._lengths = self._uses @ np.array([len(each.words) for each in self.sentences], np.float32) + 1
        self.acts = np.array([each.acts for each in self.sentences], int)

    def holding(self, word: str) -> NDArray[np.bool_]:
        """Mark the sentences that have a content word."""
        found = np.zeros(len(self.sentences), bool)
        found[self._holders.get(word, [])] = True
        return found

    def expanded(self, word: str) -> str:
        """Give the commonest reusable word that an abbreviation begins. A word such as "car" stays."""
        is_whole = word in self._holders or (english.is_english(word) and english.rank(word) < EVERYDAY_RANK)
        if is_whole or len(word) < SHORTEST_PREFIX or not word.isalpha():
            return word
        uses = {
            each: sum(self.sentences[row].needs == frozenset() for row in rows)
            for each, rows in self._holders.items()
            if each.startswith(word) and each.isalpha()
        }
        return max(filter(uses.get, uses), key=uses.__getitem__, default=word)

    def likelihoods(self, words: Collection[str]) -> Floats:
        """Give for each reply the logarithm of the chance that a hint at it has these words."""
        total = np.zeros(len(self._lengths), np.float32)
        for has in self._replies_with(word for word in words if word in self._holders):
            total += np.log1p(
                has / self._lengths / (STRAY_WORD * (has.sum() + 1) / (self._lengths.sum() + 1))
            )
        return total

    def sentence_weights(self, reply_weights: Floats) -> Floats:
        """Add up for each sentence the weights of the replies that have it."""
        return self._uses.T @ reply_weights

    def _replies_with(self, words: Iterable[str]) -> Iterable[NDArray[np.bool_]]:
        return (self._uses @ self.holding(word) > 0 for word in words)
