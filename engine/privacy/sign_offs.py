"""Where a message may be signed. Position tells, so this holds in any language."""

from typing import NamedTuple

import regex

from engine.text import english
from engine.text.language import ENGLISH, language_of

_CAPITALISED = r"\p{Lu}[\p{L}\p{M}'-]*\.?"
_SIGNED_LINE = regex.compile(
    r"(?:^[-–—~/]* ?|(?<=[,.!?] |[-–—~^])|(?<=(?:^|[.!?] )(?:\p{L}+ ){1,2}))"
    rf"({_CAPITALISED}(?: (?:\p{{Ll}}{{1,3}} ){{0,2}}{_CAPITALISED}){{0,3}})[^\w,:)]*$"
)
_UNDER_CLOSING = regex.compile(
    r"(?:^|[.!?] )(?:[\p{L}']+ ){0,3}\p{L}+[,،]\s+((?:\p{L}[\p{L}\p{M}'.-]* ?){1,3}+)$", regex.M
)
_SIGNATURE_LINES = 8  # from the end of a message


class SignOff(NamedTuple):
    start: int
    end: int
    is_closed: bool  # a closing and its comma lead to it


def sign_offs(text: str) -> list[SignOff]:
    """Find the words that end a message, or one of its last short lines, as a signature would."""
    lines = text.rsplit("\n", _SIGNATURE_LINES)[-_SIGNATURE_LINES:]
    start = len(text) - len("\n".join(lines))
    signed = []
    for line in lines:
        end = start + len(line)
        if end == len(text) or (start and len(line.split()) <= 4 and not line.startswith(("- ", "* "))):
            found = _SIGNED_LINE.search(line, max(0, len(line) - 60))
            if found and start + found.start(1):
                signed.append(SignOff(start + found.start(1), start + found.end(1), False))
        start = end + 1
    if len(signed) > 1 and _is_closing(text, *signed[:2]):
        del signed[0]
    closed = filter(_is_signed, _UNDER_CLOSING.finditer(text))
    return signed + [SignOff(each.start(1), each.end(1), True) for each in closed]


def _is_signed(found: regex.Match[str]) -> bool:
    """Tell a closing and its name from a greeting and its line, and from two short clauses."""
    if not found.start() and found.end() < len(found.string):
        return False
    return found[1][0].isupper() or "\n" in found[0] or (found[1].islower() and " " not in found[1])


def _is_closing(text: str, first: SignOff, second: SignOff) -> bool:
    """Tell whether a signature opens with a closing that has no comma, as "Viele Grüße" does."""
    return (
        text[first.end : second.start].isspace()
        and not text[: first.start].rstrip().endswith(",")
        and not any(map(english.is_proper_noun, text[first.start : first.end].split()))
        and language_of(text) not in ("", ENGLISH)
    )
