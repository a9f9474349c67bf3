"""Telling which language a text is in, and which of its words carry its content."""

import re
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

import regex
import Stemmer

from engine.text import english
from engine.text.tokens import LINK, SLOT, UNSPACED, terms

ENGLISH = "en"
NEGATION = "not"  # stands for every word that negates

_PLAINLY_ENGLISH = 0.6  # from this share of everyday English words, the model is not asked
_TELLING_LETTERS = 5  # fewer are a name or a greeting in any language
# The model's other languages are mostly small neighbours of these, which it confuses with them.
_LANGUAGES = (
    "ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nl no pl pt ro ru sk "
    "sl sr sv sw ta th tl tr uk ur vi zh"
).split()
_NOT_PROSE = re.compile(rf"{LINK}|\S*[@#\d_/]\S*|{SLOT.pattern}")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_STEMMER = Stemmer.Stemmer("english")


def language_of(text: str, likely: Collection[str] = ()) -> str:
    """Give the text's ISO 639-1 code, or nothing when it is too short or too mixed to tell.

    A few words seldom tell Spanish from Portuguese, so a language that is `likely` wins a close call.
    """
    prose = _NOT_PROSE.sub(" ", text[:1000])
    common = [word.lower() for word in re.findall(r"[^\W\d_]+", prose) if not word.istitle()]  # no names
    if len(common) > 1 and sum(map(_is_plain_english, common)) >= _PLAINLY_ENGLISH * len(common):
        return ENGLISH
    if sum(map(len, common)) < _TELLING_LETTERS:
        return ""
    chances = dict(_identifier().rank(prose))
    best = max(chances, key=lambda language: chances[language] * (3 if language in likely else 1))
    return (
        best
        if chances[best] >= (0.3 if best in likely else 0.5) and chances[best] >= 8 * chances[ENGLISH]
        else ""
    )


def is_mostly_english(texts: Iterable[str]) -> bool:
    """Tell whether at most a fifth of the texts whose language can be told are in another."""
    languages = [language for text in texts if (language := language_of(text))]
    return 5 * languages.count(ENGLISH) >= 4 * len(languages)


@lru_cache(maxsize=65536)
def _is_plain_english(word: str) -> bool:
    return word in english.FUNCTION_WORDS or (
        len(word) > 2 and english.rank(word) < 20_000 and english.is_english(word)
    )


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier  # here, as an English desk seldom needs it

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_LANGUAGES)
    return identifier


def content_words(text: str) -> set[str]:
    """Collect the stems, numbers and links that say something. An unspaced script gives pairs of signs."""
    found = terms(text)
    stems = set(map(stem, found))
    if _UNSPACED.search(text):
        stems.update(a + b for a, b in pairwise(found) if _UNSPACED.match(a) and _UNSPACED.match(b))
    return stems - {""}


@lru_cache(maxsize=131072)
def stem(term: str) -> str:
    """Reduce a term to what it shares with its inflections, which for a function word is nothing."""
    if not term[0].isalpha() or "/" in term or "@" in term:
        return term
    word = term.casefold()
    if word in english.NEGATIONS or word.endswith("n't"):
        return NEGATION
    word = re.sub(r"'(?:s|m|d|re|ve|ll)$", "", word)
    return "" if word in english.FUNCTION_WORDS else _STEMMER.stemWord(word)
