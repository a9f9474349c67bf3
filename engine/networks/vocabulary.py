"""The tokens that a network knows. Rare words are spelled from pieces."""

import string
from collections import Counter
from collections.abc import Iterable, Sequence

from engine.text.tokens import tokens

PAD, START, END, UNKNOWN = range(4)
_SPECIAL = ["<pad>", "<start>", "<end>", "<unknown>"]
_ALPHABET = [" ", "\n", *string.ascii_letters, *string.digits, *string.punctuation]
_ENDINGS = "s 's ed ing ly er es ion al en re an on in ar or le ent ous ive able ment ness th ch st".split()
_LONGEST_PIECE = 16
MAX_SIZE = 3072  # the output layer's cost grows with it


class Vocabulary:
    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = list(pieces)
        self.ids = {piece: index for index, piece in enumerate(self.pieces)}

    def __len__(self) -> int:
        return len(self.pieces)

    @classmethod
    def fit(cls, texts: Iterable[str], inherited: Sequence[str] = ()) -> "Vocabulary":
        """Keep the tokens that the texts repeat, then enough inherited ones to keep a small model fluent."""
        counts = Counter(token for text in texts for token in tokens(" " + text))
        repeated = [token for token, count in counts.most_common() if count > 1]
        initials = [" " + letter for letter in string.ascii_letters]
        pieces = [*_SPECIAL, *_ALPHABET, *initials, *_ENDINGS, *repeated, *inherited[: MAX_SIZE // 2]]
        return cls(list(dict.fromkeys(pieces))[:MAX_SIZE])

    def encode(self, text: str) -> list[int]:
        """Give a reply's ids. Its first word gets a leading space, like any other."""
        return self.spell(tokens(" " + text))

    def spell(self, words: Iterable[str]) -> list[int]:
        return [index for token in words for index in self._pieces_of(token)]

    def gist(self, text: str) -> list[int]:
        """Give the ids of a customer's known words alone, as spelling out the rest would only add noise."""
        found = (self.ids.get(token.lower(), self.ids.get(token)) for token in tokens(" " + text))
        return [index for index in found if index is not None]

    def decode(self, ids: Iterable[int]) -> str:
        return "".join(self.pieces[index] for index in ids).removeprefix(" ")

    def _pieces_of(self, token: str) -> list[int]:
        if token in self.ids:
            return [self.ids[token]]
        spelled, start = [], 0
        while start < len(token):
            ends = range(min(len(token), start + _LONGEST_PIECE), start, -1)
            end = next((end for end in ends if token[start:end] in self.ids), start + 1)
            spelled.append(self.ids.get(token[start:end], UNKNOWN))
            start = end
        return spelled
