"""Whether two replies say the same, whatever their tone."""

import re
from functools import lru_cache

from engine.rewriting.courtesies import courtesies
from engine.text import english
from engine.text.tokens import LINK

_PIECE = re.compile(rf"{LINK}|\{{\w+\}}|[@#]?\w+(?:['.,:/@-]\w+)*|[^\w\s.,;!…–—-]")
_NEGATION = re.compile(r"no|not|never|none|nothing|nobody|neither|nor|cannot|unable|without|\w+n't")
_INTERJECTION = re.compile(r"(?i)\b(?:oo?h,? no+|uh[- ]oh|woo-?hoo|hmm+)\b")


def keeps_facts(before: str, after: str) -> bool:
    return _facts(before) == _facts(after)


def particulars(text: str) -> list[str]:
    """Names, numbers, links, slots, negations and questions, in order."""
    pieces = _pieces(_INTERJECTION.sub("", text))
    return [_plain(piece) for piece in pieces if _is_particular(piece)]


@lru_cache(maxsize=4096)
def _facts(text: str) -> tuple[list[str], list[str]]:
    return _statement(text), particulars(text)


def _statement(text: str) -> list[str]:
    """Every word outside the courtesies, less the conjunctions that tie those on."""
    for courtesy in reversed(courtesies(text)):
        text = f"{text[: courtesy.start]} {text[courtesy.end :]}"
    return [piece for piece in map(_plain, _pieces(text)) if piece not in ("and", "but")]


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


def _is_particular(piece: str) -> bool:
    word = piece.lower()
    is_name = piece[0].isupper() and not english.is_english(word.partition("'")[0])
    return is_name or bool(_NEGATION.fullmatch(word) or re.search(r"[\d{/@?]", word))


def _plain(piece: str) -> str:
    """A word may come to open a sentence, or cease to."""
    return piece[0].lower() + piece[1:]
