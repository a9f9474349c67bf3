"""Cutting text into tokens, words and sentences, in any script."""

import re
import zlib
from collections.abc import Callable
from functools import cache, lru_cache

import regex

LINK = r"(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?)\]'\"]"
SLOT = re.compile(r"\{[a-z][a-z_]*\}")
# Scripts without spaces between words are cut into characters.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
WORD_CODES = 0xD800  # the characters below the surrogates

_TOKEN = rf" ?(?:{LINK}|\{{\w+\}}|#?\w+(?:['.,:/@-]\w+)*|\.{{2,}}|[^\s\w])|\s"
_LETTERS = rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:'[^\W{UNSPACED}]+)*"
_WORD = regex.compile(rf"{LINK}|{_LETTERS}")
_TERM = regex.compile(
    rf"{LINK}|[\w.+-]{{1,64}}@[\w.-]+\w|(?<!\w)-?\d+(?:[.,:/-]\d+)*(?!\w)|{_LETTERS}|[\p{{Sc}}%+<=>]"
)
_SENTENCE_END = re.compile(
    r"(?:(?<=[!?])|(?<=[^.]\.)(?<!\b[A-Za-z]\.)(?<!^\d\.)(?<!\b[DM][rs]\.)(?<!Mrs\.)(?<!\bSt\.))"
    r"(?= +[\w{\"¿¡])|(?<=\S)(?= *\n)|(?<=[。！？])(?=\w)",
    re.MULTILINE,
)


@cache
def _tokenizer() -> Callable[[str], list[str]]:
    from nltk.tokenize import RegexpTokenizer  # here, because it would delay the window by a second

    return RegexpTokenizer(_TOKEN).tokenize


def tokens(text: str) -> list[str]:
    """Cut text into cased tokens that keep their leading space, so that they join back exactly."""
    return _tokenizer()(text)


def words(text: str) -> list[str]:
    """List the lower-case words by which the likeness of two texts is measured."""
    return _WORD.findall(text.lower().replace("’", "'"))


def lowered(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())


def word_codes(text: str) -> str:
    """Hash each word to one character, so that RapidFuzz compares texts by the hundred thousand.

    Two words may share a code, and all links do, so the codes measure likeness and never identity.
    """
    return "".join(map(_word_code, words(SLOT.sub("", text) if "{" in text else text)))


@lru_cache(maxsize=65536)
def _word_code(word: str) -> str:
    return chr(zlib.crc32(b"link" if "://" in word else word.encode("utf-8", "replace")) % WORD_CODES)


def terms(text: str) -> list[str]:
    """List what carries a text's meaning, as written: words, whole numbers, links and signs such as $."""
    return _TERM.findall(SLOT.sub(" ", text).replace("’", "'"))


def identity(text: str) -> str:
    """Give a key that texts share when they differ only in case, spacing, punctuation and slots."""
    return " ".join(term if "/" in term else term.casefold() for term in terms(text))


def sentences(text: str) -> list[str]:
    """Cut text into sentences and lines, each with the white space before it, so that they join back."""
    return [part for part in _SENTENCE_END.split(text) if part]
