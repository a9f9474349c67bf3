"""Finds a phrase in all its spellings, and replaces it so that the sentence stays grammatical.

Case, spacing and hyphens are ignored in any language. Plurals, number words and "a" or "an" are English.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import regex
from rapidfuzz.distance import Postfix, Prefix

from engine.text.tokens import LINK, UNSPACED

_ONES = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_VALUES = {word: n for n, word in enumerate(_ONES)} | {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_SIGNS = {"dollar": "$", "euro": "€", "percent": "%"}

_DASH = r"[-‐‑‒–]"
_GAP = rf"(?:{_DASH}|[^\S\n])"
_TO_99 = rf"(?:(?:{'|'.join(_TENS)})(?:{_GAP}(?:{'|'.join(_ONES[1:10])})\b)?|{'|'.join(_ONES)})\b"
_SPELLED = rf"\b(?:(?:{_TO_99}{_GAP})?hundred\b(?:{_GAP}(?:and{_GAP})?{_TO_99})?|{_TO_99})"
_PIECE = regex.compile(
    rf"(?P<whole>{LINK}|\{{\w+\}}|(?<![\w.+-])[\w.+-]{{1,64}}@[\w.-]+\w)"
    rf"|(?P<digits>\d+(?:[.,:]\d+)*)|(?P<spelled>{_SPELLED})(?: ?\(\d+\))?"
    rf"|(?P<word>[{UNSPACED}]|[^\W\d_{UNSPACED}]+)|[^\w\s'’()*‐‑‒–-]",
    regex.IGNORECASE,
)
_RANGE = re.compile(rf"\s*(?:{_DASH}|to)\s*", re.IGNORECASE)
_ARTICLE = re.compile(r"\b(a)n?(\s+)\Z", re.IGNORECASE)
_VOWEL_SOUND = re.compile(r"8|1[18](?!\d)|hour|hones|(?!one\b|eu|uni|us[aeu])[aeiou]", re.IGNORECASE)

Span = tuple[int, int]


class _Piece(NamedTuple):
    """A word, number or sign. Its key is the same in all its spellings."""

    key: str
    start: int
    end: int
    text: str

    @property
    def is_number(self) -> bool:
        return self.key.startswith("〈")


class Phrase:
    """A few words that may be written in several ways, as "30 days" is in "a thirty-day trial"."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.split()).rstrip(".,;:!?")
        self._pieces = _pieces(self.text)
        self.key = "".join(piece.key for piece in self._pieces)
        self._keys = {self.key} | {
            re.sub(pattern, r"\2\1", self.key) for pattern in (r"([$€£])(〈.*?〉)", r"(〈[^〉]*〉)([$€£])")
        }
        self._clues = list(map(_clue, sorted(self._pieces, key=lambda piece: not piece.is_number)))

    def __bool__(self) -> bool:
        return any(map(str.isalnum, self.key))

    def spans(self, text: str) -> list[Span]:
        """Find where the text says the phrase."""
        return [(found[0].start, found[-1].end) for found in self._matches(text)]

    def occurs_in(self, text: str) -> bool:
        return any(self._matches(text))

    def replace(self, text: str, new: "Phrase") -> str:
        """Put the new phrase wherever the text says this one, in the form that it has there."""
        written, position = "", 0
        for found in self._matches(text):
            before, wording = text[position : found[0].start], self._reworded(text, found, new)
            if not wording.startswith(found[0].text + " "):
                ending = "n" if _VOWEL_SOUND.match(wording) else ""
                before = _ARTICLE.sub(rf"\1{ending}\2", before)
            written, position = written + before + wording, found[-1].end
        return written + text[position:]

    def _matches(self, text: str) -> Iterator[tuple[_Piece, ...]]:
        """Yield each run of pieces that says the phrase. Keys are joined, so "pre-paid" is "prepaid"."""
        folded = text.casefold()
        if not self._clues or not all(clue.search(folded) for clue in self._clues):
            return
        pieces = _pieces(text)
        keys = "".join(piece.key for piece in pieces)
        if not any(key in keys for key in self._keys):
            return
        offsets = list(accumulate((len(piece.key) for piece in pieces), initial=0))
        places, end = {offset: place for place, offset in enumerate(offsets)}, 0
        for start, offset in enumerate(offsets):
            says_it = start >= end and keys[offset : offset + len(self.key)] in self._keys
            stop = places.get(offset + len(self.key))
            if says_it and stop and not self._ends_a_range(text, pieces, start):
                yield pieces[start : (end := stop)]

    def _ends_a_range(self, text: str, pieces: tuple[_Piece, ...], start: int) -> bool:
        """Tell whether a match starts at a range's second number: "20-30 days" does not say "30 days"."""
        if not start or sum(piece.is_number for piece in self._pieces) > 1:
            return False
        low, high = pieces[start - 1 : start + 1]
        return low.is_number and high.is_number and bool(_RANGE.fullmatch(text[low.end : high.start]))

    def _reworded(self, text: str, found: tuple[_Piece, ...], new: "Phrase") -> str:
        """Rewrite only the pieces that differ, so that the others keep their case, hyphens and plurals."""
        had, wanted = [piece.key for piece in found], [piece.key for piece in new._pieces]
        most = min(len(had), len(wanted)) - 1
        head = min(most, Prefix.similarity(had, wanted))
        counts_one = "〈1〉" in (had[head], wanted[head])  # the unit after it changes its number too
        tail = max(0, min(most - head - counts_one, Postfix.similarity(had, wanted)))
        gone, added = found[head : len(had) - tail], new._pieces[head : len(wanted) - tail]
        old, middle = text[gone[0].start : gone[-1].end], new.text[added[0].start : added[-1].end]
        typed = self._pieces[max(0, len(self._pieces) - tail - 1)].text
        if added[-1].key.isalpha():
            middle = _inflected(middle, added, old, gone, typed)
        if gone[0].is_number and added[0].is_number:
            middle = _number_like(gone[0].text, added[0]) + middle[len(added[0].text) :]
        if old not in self.text:  # what was typed in one case is taken as it is
            middle = _cased_like(old, middle)
        return text[found[0].start : gone[0].start] + middle + text[gone[-1].end : found[-1].end]


class BarredPhrases:
    """The phrases that no suggestion may say. It is false when there are none."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._phrases = list(filter(None, map(Phrase, phrases)))

    def __bool__(self) -> bool:
        return bool(self._phrases)

    def occur_in(self, text: str) -> bool:
        """Tell whether the text says any of them, in any spelling."""
        return any(phrase.occurs_in(text) for phrase in self._phrases)


@lru_cache(maxsize=8)  # each of several phrases asks for the same text in turn
def _pieces(text: str) -> tuple[_Piece, ...]:
    found = [_Piece(_key(match), match.start(), match.end(), match[0]) for match in _PIECE.finditer(text)]
    # "5 to 7" is "5-7".
    ranges = {
        middle
        for low, middle, high in zip(found, found[1:], found[2:], strict=False)
        if middle.key == "to" and low.is_number and high.is_number
    }
    return tuple(piece for piece in found if piece not in ranges)


def _key(match: "regex.Match[str]") -> str:
    text = match[0].casefold()
    if match["word"]:
        stem = _stem(text)
        return _SIGNS.get(stem, stem)
    if match["digits"]:
        return "〈" + re.sub(r",(?=\d{3}\b)|[.,]0{1,2}$", "", text) + "〉"
    if match["spelled"]:
        value = 0
        for word in re.findall(r"[a-z]+", text):
            value = (value or 1) * 100 if word == "hundred" else value + _VALUES.get(word, 0)
        return f"〈{value}〉"
    return "«" + re.sub(r"^(?:https?://)?(?:www\.)?|/$", "", text) + "»" if match["whole"] else text


def _clue(piece: _Piece) -> re.Pattern[str]:
    """Match letters that each spelling of the piece has, so that most texts need not be cut into pieces."""
    if piece.is_number:
        digits = re.split(r"\D", piece.key[1:])[0]
        spelled = _spelled(int(digits)).split("-")[0] if len(digits) <= 2 else "hundred"
        return re.compile(f"{digits[-3:]}|{spelled}")
    if piece.key.isalpha():  # a plural may change the last letter
        return re.compile(r"\W{0,3}".join(piece.key.removesuffix("y")[:4]))
    return re.compile(re.escape(piece.key[1:-1]))


@lru_cache(maxsize=65536)
def _stem(word: str) -> str:
    """Give a noun and its plural one form, which need not be a word."""
    word = word[:-1] if _is_plural(word) else word
    return re.sub(r"(?:(?<=[sxz])|(?<=[cs]h))e$", "", re.sub(r"(?<=..)ie$", "y", word))


def _is_plural(word: str) -> bool:
    return len(word) > 3 and word.lower().endswith("s") and not word.lower().endswith(("ss", "us", "is"))


def _in_number(words: str, plural: bool) -> str:
    """Make the last word singular or plural."""
    if _is_plural(re.split(r"\W", words)[-1]) == plural:
        return words
    if plural:
        return re.sub(r"(?<=[^aeiou])y$", "ie", re.sub(r"([sxz]|[cs]h)$", r"\1e", words)) + "s"
    return re.sub(r"(?:(?<=x)|(?<=ss|[cs]h))e$", "", re.sub(r"ie$", "y", words[:-1]))


def _inflected(new: str, added: tuple[_Piece, ...], old: str, gone: tuple[_Piece, ...], typed: str) -> str:
    """Give the new words the form of the old ones, where that is not the form of the word that was typed."""
    plural, counted = _is_plural(gone[-1].text), gone[0].is_number and added[0].is_number
    if counted and re.match(_DASH, old[len(gone[0].text) :]):
        return _in_number(new, False).replace(" ", "-")
    if counted:
        new = added[0].text + re.sub(_DASH, " ", new[len(added[0].text) :])
        plural = added[0].key != "〈1〉" and (plural or gone[0].key == "〈1〉")
    return new if _is_plural(gone[-1].text) == _is_plural(typed) else _in_number(new, plural)


def _number_like(old: str, new: _Piece) -> str:
    """Spell the new number out where the old one was."""
    digits = new.key[1:-1]
    if old[0].isdigit() or not (digits.isdecimal() and len(digits) <= 2):
        return new.text
    return _spelled(int(digits)) + (f" ({digits})" if old.endswith(")") else "")


def _spelled(number: int) -> str:
    """Write a number below 100 in words."""
    tens, ones = divmod(number, 10)
    return _ONES[number] if tens < 2 else _TENS[tens - 2] + (f"-{_ONES[ones]}" if ones else "")


def _cased_like(old: str, new: str) -> str:
    if old.isupper() and len(old) > 1:
        return new.upper()
    if old.istitle() and re.search(r"[\s-]", old):
        return re.sub(r"(?<![\w'’])\w", lambda letter: letter[0].upper(), new)
    return new[0].upper() + new[1:] if old[0].isupper() else new
