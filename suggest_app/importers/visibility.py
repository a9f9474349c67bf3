"""Tells who could read a message, from the marks that a table's columns or a JSON message's keys give it.

A mark is known by the words in its name and its value, so `is_private`, "Private note?" and `isInternal` are
one case. The most guarded mark wins. One that is not understood gives "unknown", which is never learned from.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from suggest_app.importers.cell_values import flag_of, kind_of, plain, role_of, words_of
from suggest_app.importers.threads import Kind

# What a mark tells: whether the message is private, whether it is public, which way it went, or (as a
# channel or a tag may) what sort of message it is, where most values say nothing about its readers.
Sense = Literal["private", "public", "direction", "label"]

_MOST_GUARDED_FIRST: tuple[Kind, ...] = "note", "automatic", "unknown"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b({pattern})\b")


_TEAM = "agents?|staff|team|admins?|employees?"
_CUSTOMER = "customers?|clients?|end users?|users?|requesters?|contacts?|portal"
_PRIVATE = _words(
    rf"priv(ate?|acy|ad[oa]|ée?|at[oa])|intern(al(ly)?|[aeo]r?)?|hid(den|e)|invisible|confidential|restricted"
    rf"|secret|whisper|draft|work ?notes?|({_TEAM}) only|only (for |to )?({_TEAM})"
    rf"|(not|non) ?(public|visible|external)|unpublished"
)
_PUBLIC = _words(
    rf"publi(c|cly|que|shed)|públic[oa]|öffentlich|external(ly)?|visib(le|ility|ilité|ilidad)|audience"
    rf"|sichtbar(keit)?"
    rf"|access|scope|(shared?|shown?|sent) (with|to|in|on) ({_CUSTOMER})|({_CUSTOMER}) (facing|can see)"
)
_NOTE = _words("notes?|notiz|nota|memo")
_LABEL = _words(
    "typ[eo]?|kind|channel|source|via|event|action|activity|mode|category|tags?|labels?|stat(us|e)"
    "|sensitivity"
)
_TEXT = _words("notes?|notiz|nota|memo|comments?|messages?|reply|remarks?")  # such a column may hold prose
_YES_OR_NO = _words("is|flag(ged)?|marked|visible|visibility|only")
_FILLER = _words(
    "is|was|a|as|to|for|from|by|in|on|of|or|the|only|flag(ged)?|marked|level|y n|yes no|msg"
    "|entry|post|part|thread|article|item|record|interaction|communication|jsd|sd"
)
_PEOPLE = _words(f"{_TEAM}|{_CUSTOMER}")
_RUN_TOGETHER = re.compile(
    r"\b(is)(?=priv|intern|publi|hidden|note|visible)|(private|internal)(?=note|comment)"
)
_EVERYONE = re.compile(
    "(public|external|öffentlich|públic[oa]|publique)(reply|comment|message)?|published|visible|everyone|all"
    "|(visibleto)?(customer|client|enduser|requester)s?(visible|facing)?"
)
_SPOKEN = re.compile(
    "(in|out)(bound|going|coming)?(e?mail|message|reply|call|chat|sms|api)?|[io]|(ein|aus)gehend|reply"
)


class Mark(NamedTuple):
    """A column or a key that says something about a message's readers."""

    sense: Sense
    may_be_prose: bool = False  # "Internal notes" may hold remarks, which say nothing

    def kind(self, value: str) -> Kind:
        kind = kind_by(self.sense, value)
        return "public" if kind == "unknown" and self.may_be_prose else kind


@lru_cache(maxsize=4096)
def mark_named(name: str) -> Mark | None:
    """Return the mark that this header or key stands for. "Internal id" and "Customer type" are none."""
    words = " ".join(_RUN_TOGETHER.sub(r"\1\2 ", words_of(name)).split())
    may_be_prose = bool(_TEXT.search(words)) and not (_YES_OR_NO.search(words) or "?" in name)
    if _consists_of(words, _PRIVATE, _PUBLIC, _PEOPLE) and _PRIVATE.search(words):
        # "Private customer" is about the person, where "Hidden from customer" is about the message.
        names_people = _PEOPLE.search(_PRIVATE.sub("", words)) and not re.search(" (from|to|for) ", words)
        return None if names_people and not _TEXT.search(words) else Mark("private", may_be_prose)
    if _consists_of(words, _PUBLIC, _words(_CUSTOMER)) and _PUBLIC.search(words):
        is_about_people = re.search(rf"(public|external) ({_CUSTOMER})$|({_CUSTOMER}) (access|scope)", words)
        return None if is_about_people else Mark("public", may_be_prose)
    if _consists_of(words, _words("direction|richtung")) and re.search("direction|richtung", words):
        return Mark("direction")
    if _consists_of(words, _LABEL) and _LABEL.search(words):
        return Mark("label")
    is_note = _consists_of(words, _words(_TEAM)) and _NOTE.search(words)
    return Mark("private", may_be_prose) if is_note else None


def _consists_of(words: str, *patterns: re.Pattern[str]) -> bool:
    for pattern in (*patterns, _TEXT, _FILLER):
        words = pattern.sub("", words)
    return not words.strip()


@lru_cache(maxsize=4096)
def kind_by(sense: Sense, value: str) -> Kind:
    """Return what one mark's value says. Left empty, "private" says no, and "public" says nothing."""
    if names_a_note(value):
        return "note"
    if sense == "label" or says_public(value):
        return "public"
    if sense == "direction":
        if (kind := kind_of(value)) != "public":
            return kind
        is_known = (
            not value or role_of(value) or flag_of(value) is not None or _SPOKEN.fullmatch(plain(value))
        )
        return "public" if is_known else "unknown"
    if (flag := flag_of(value or ("no" if sense == "private" else ""))) is not None:
        return "note" if flag == (sense == "private") else "public"
    return "note" if kind_of(value) == "note" else "unknown"


def says_public(value: str) -> bool:
    return bool(_EVERYONE.fullmatch(plain(value)))


def names_a_note(value: str) -> bool:
    """Tell whether a value says "note" or "private" and nothing else, as "Release notes" does not."""
    words = _RUN_TOGETHER.sub(r"\1\2 ", words_of(value))
    is_marked = words != "privacy" and (_PRIVATE.search(words) or _NOTE.search(words))  # that is a topic
    return bool(is_marked) and len(value) <= 60 and _consists_of(words, _PRIVATE, _PEOPLE)


def most_guarded(kinds: Iterable[Kind]) -> Kind:
    found = set(kinds)
    return next((kind for kind in _MOST_GUARDED_FIRST if kind in found), "public")
