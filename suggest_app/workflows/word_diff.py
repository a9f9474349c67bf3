"""Finds the word-level changes between two texts, and makes the same changes to a third."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

_TOKEN = re.compile(r"\s*(?:[\w'’{}]+|\S)")  # each keeps the space before it, so tokens join back
_PIECE = re.compile(r"\s*(?:[\w'’]+|\S)|\s+")  # for display, so even the last space is kept


class WordChange(NamedTuple):
    start: int  # in tokens
    end: int
    replacement: str


def changes(before: str, after: str) -> list[WordChange]:
    old, new = _TOKEN.findall(before), _TOKEN.findall(after)
    found, i, j = [], 0, 0
    for same in Levenshtein.opcodes(old, new, score_hint=0).as_matching_blocks():
        if (i, j) != (same.a, same.b):
            found.append(WordChange(i, same.a, "".join(new[j : same.b])))
        i, j = same.a + same.size, same.b + same.size
    return found


def apply(text: str, made: Iterable[WordChange]) -> str:
    tokens = _TOKEN.findall(text)
    for start, end, replacement in sorted(made, reverse=True):
        tokens[start:end] = [replacement]
    return "".join(tokens).strip()


def carry_over(before: str, after: str, other: str) -> str | None:
    """Make in `other` the changes from `before` to `after`. None when it differs just there."""
    ours, theirs = changes(before, after), changes(before, other)
    if any(_collide(one, another) for one in ours for another in theirs):
        return None
    return apply(before, ours + theirs)


def _collide(one: WordChange, other: WordChange) -> bool:
    return one.start == other.start or (one.start < other.end and other.start < one.end)


def differences(before: str, after: str) -> list[tuple[str, str]]:
    """List runs of text marked "equal", "delete" or "insert", each deletion before its insertion."""
    old, new = _PIECE.findall(before), _PIECE.findall(after)
    runs, i, j = [], 0, 0
    for same in Indel.opcodes(old, new).as_matching_blocks():
        runs += [("delete", old[i : same.a]), ("insert", new[j : same.b])]
        i, j = same.a + same.size, same.b + same.size
        runs.append(("equal", old[same.a : i]))
    return [(operation, "".join(pieces)) for operation, pieces in runs if pieces]
