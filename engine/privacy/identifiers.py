"""Identifiers, known by their shape (addresses, links, long numbers), and secrets, known by their cue."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from engine.text import english
from engine.text.tokens import LINK

MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_STREET = (
    r"(?:street|st|avenue|ave|road|rd|lane|ln|drive|dr|boulevard|blvd|way|court|ct|place|pl|close|terrace"
    r"|crescent|square|sq|highway|hwy|parkway|pkwy|circle|row|gardens|grove|mews|trail|alley|walk)"
)
_NOT_A_STREET_WORD = (
    r"(?!(?:the|a|an|to|of|on|in|at|and|or|your|our|per|each|min\w*|h(?:ou)?rs?|days?|miles?)\b)"
)
_FIGURE = r"\d(?:[\d,.]{0,14}\d)?"
_CODE = r"#?(?=[a-z-]{0,24}\d)[a-z\d](?:[a-z\d-]{0,40}[a-z\d])?"

# The first shape that fits wins. Repeats are bounded so that matching stays linear. The shapes in
# _PLAIN identify nobody, and are matched only so that they are not taken for a reference.
_SHAPES = {
    "slot": r"\{\w+\}",
    "email": r"(?u:[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+)",
    "link": rf"{LINK}|(?:[a-z\d-]{{1,63}}\.){{1,5}}"
    r"(?:[a-z]{2,12}/[^\s<>]*[^\s<>.,;:!?)\]'\"]|(?-i:com|org|net|io|co\.uk|example)\b)",
    "handle": r"@\w+",
    "card_number": r"\d{4}(?:[ -]?\d{3,6}){2}[ -]?\d{3,4}\b(?<=[\d -]{14})|[x*•]{2,16}[ -]?\d{4}\b"
    r"|(?:(?<=ending )|(?<=ending in )|(?<=ends in )|(?<=ending with ))\d{4}\b",
    "amount": rf"[$€£¥₹] ?{_FIGURE}k?|(?:usd|eur|gbp) ?{_FIGURE}"
    rf"|{_FIGURE} ?(?:[$€£]|(?:dollars?|euros?|pounds?|bucks|usd|eur|gbp)\b)"
    r"|\d{1,6}[.,]\d\d\b(?![.,]\d| ?[ap]\.?m)",
    "date": rf"(?:{MONTH}\.? {_DAY}|{_DAY}(?: of)? {MONTH})\b(?:,? \d{{4}}\b)?|\d{{4}}-\d\d-\d\d\b"
    r"|\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)\b|(?!24/7)\d\d?/\d\d?\b",
    "time": r"\d\d?(?:[:.]\d\d)? ?[ap](?:m\b|\.m\.)|\d\d?:\d\d(?:[ap]\b)?",
    "address": rf"(?:(?:flat|apt|unit) \w{{1,4}},? )?\d{{1,5}}[a-z]? "
    rf"(?:{_NOT_A_STREET_WORD}(?u:[\w'.-]+) ){{1,3}}"
    rf"{_STREET}\b(?:,? (?:apt|unit|suite)\.? \w+)?(?:\.?,? {{1,2}}(?:[a-z]+(?:, ?| )){{1,4}}\d{{5}}\b"
    r"|\.?,? {1,2}(?:[a-z]+(?:, ?| )){1,3}(?-i:[A-Z]{2}),? \d{3,4}\b)?"
    r"|(?u:[^\W\d_]{2,30})(?:stra(?:ß|ss)e|str\.|weg|gasse|platz|straat|laan|gatan|vej) \d{1,4}[a-z]?\b"
    r"|p\.?o\.? box \d+|[a-z]{1,2}\d[a-z\d]? \d[a-z]{2}\b",
    "phone": r"(?:\+\d{1,3}[ .-]?|1[ .-])?(?:\(\d{1,5}\)[ .-]?|\d{2,5}[ .-])(?:\d{2,4}[ .-]){0,3}\d{3,8}\b"
    r"(?<=[\d ().-]{8})|\+\d[\d -]{6,18}\d|\d\d?(?:[ .-]\d\d){3,6}\b",
    "version": r"v?\d{1,3}(?:\.\d{1,5}){1,3}[a-z]?\b",
    "number": r"(?:19|20)\d\d\b(?!-)|\d{1,3}(?:,\d{3})+\b|(?:[a-z]+-?)?\d{1,3}(?:-?[a-z]+)?(?![\w-])"
    r"|\d{1,2}(?:[.-]\d{1,2}(?![\d.-]*\d\d\d))?(?:st|nd|rd|th)?(?:-[a-z]+)?(?![\w-]|[.,]\d)",
    "reference": rf"{_CODE}(?:[._]\w+)*\b",
}
_ANY_SHAPE = "|".join(f"(?P<{kind}>{shape})" for kind, shape in _SHAPES.items())
_SHAPE = re.compile(rf"(?<![a-z\d_@])(?:{_ANY_SHAPE})", re.IGNORECASE | re.ASCII)
_PLAIN = {"slot", "amount", "date", "time", "version", "number"}
_MAY_HOLD_ONE = re.compile(r"[\d@/]|\.[a-z]")  # a cheap test that spares most messages the full search
_ORDER_NUMBER = re.compile(
    rf"(?:\border ?(?:id|number|no|num|ref\w*)\b|\b(?:my|the|our|for|of|on|about|is|cancel) order\b|^order\b)"
    rf"(?:[ .:#]| is\b| was\b){{1,4}}({_CODE})\b|(?<![\w-])((?-i:[A-Z]{{2,4}})-\d{{5,}}|#\d{{5,}})\b",
    re.IGNORECASE | re.MULTILINE,
)
_CUE = (
    r"\b(?:(?P<secret>pass ?(?:word|code|phrase)|pwd|pin(?: (?:code|number))?|cv[vc]|user ?(?:name|id)|login"
    r"|account (?:id|name)|(?:security|secret) (?:answer|word)|answer to (?:\w+ )?security question"
    r"|maiden name|passwort|kennwort|benutzername|wachtwoord|mot de passe|contraseña|senha|hasło|пароль)"
    r"|(?P<code>code))\b"
)
_LINKING = (
    r"(?: (?:for|on|of) (?:\w+ ){0,2}?\w+)?"
    r"(?: (?:is|was|(?:will|would|should) be|ist|lautet|est|es|è)(?: now| still)?:? "
    r"|(?: has been| was| is)? (?:re)?(?:set|changed) to | ?[:=] ?| - )| (?=[\"“']|\S*\d)"
)
_RUN = r"(?!\{)(?:(?![.,;!?]+(?:\s|$))\S){1,80}"
_CLAUSE = rf"{_RUN}(?: (?!(?:and|but|so|or|if|which|please|for|to|in|on|at|when|und|et|y) ){_RUN}){{0,4}}"
_QUOTED = r"\"[^\"\n]{1,60}\"|“[^”\n]{1,60}”|'[^'\n]{1,60}'"
_SECRET = re.compile(rf"{_CUE}(?:{_LINKING})(?P<value>{_QUOTED}|(?=\S*\d){_RUN}|{_CLAUSE})", re.IGNORECASE)
_SECRET_CUE = re.compile(_CUE, re.IGNORECASE)
# "My password is not working" and "the code was sent" tell no secret.
_PREDICATE_TAGS = ("RB", "VBN", "VBG", "DT", "PRP", "IN", "TO", "WRB", "WP", "MD")
_VERDICTS = frozenset("wrong incorrect invalid correct right valid fine ok okay good weak case nicht".split())
REMEMBERED = 256  # texts, as an export masks a conversation again for each of its replies
_SHORTEST_CODE = 4  # letters and digits; a shorter one could be guessed, so it guards nothing


class Identifier(NamedTuple):
    kind: str  # which is also the name of its slot
    text: str
    start: int
    end: int


@lru_cache(maxsize=REMEMBERED)
def identifiers(text: str) -> Sequence[Identifier]:
    """Find the text's identifiers and secrets, in order and without overlaps."""
    secrets = [
        Identifier("secret" if found["secret"] else "code", found["value"], *found.span("value"))
        for found in (_SECRET.finditer(text) if _SECRET_CUE.search(text) else ())
        if _could_be_secret(found["value"], is_code=bool(found["code"]))
    ]
    shaped = (a for a in _shaped(text) if not any(a.start < b.end and b.start < a.end for b in secrets))
    return sorted([*secrets, *shaped], key=lambda each: each.start)


def asks_for_secret(text: str) -> bool:
    """Tell whether the text names a secret, so that a short answer to it is likely to be one."""
    return bool(_SECRET_CUE.search(text))


@lru_cache(maxsize=REMEMBERED)
def names_a_credential(text: str) -> bool:
    """Tell whether the text speaks of a password, a username or the like. A code may be an error code."""
    return any(found["secret"] for found in _SECRET_CUE.finditer(text))


def _could_be_secret(value: str, is_code: bool) -> bool:
    """Tell whether what follows a cue is more than a remark, a smiley or the short number of an error."""
    word = value.split()[0].lower()
    is_predicate = word in _VERDICTS or english.part_of_speech(word).startswith(_PREDICATE_TAGS)
    return not is_predicate and sum(map(str.isalnum, value)) >= (_SHORTEST_CODE if is_code else 1)


def _shaped(text: str) -> list[Identifier]:
    found = _SHAPE.finditer(text) if _MAY_HOLD_ONE.search(text) else ()
    return [Identifier(m.lastgroup or "", m[0], *m.span()) for m in found if m.lastgroup not in _PLAIN]


def order_numbers(text: str) -> set[str]:
    """Collect the references that the text calls an order's number, or that are shaped like one."""
    found = {(named or shaped).lstrip("#") for named, shaped in _ORDER_NUMBER.findall(text)}
    return {number for number in found if len(number) > 3}
