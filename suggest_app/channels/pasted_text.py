"""Splits text that an agent copied into the turns of a conversation, oldest first.

It knows the three ways in which programs lay a conversation out: a mail above the mails that it quotes, a
name and a time above each message, and a name before each line of a chat. Anything else is one turn.
"""

import re
from calendar import day_abbr, day_name, month_abbr, month_name
from collections import Counter
from dataclasses import dataclass
from email.utils import parseaddr

from suggest_app.channels.mail.quotes import first_copy, fold
from suggest_app.importers.threads import NOBODY, Person

MAX_TURNS = 200  # bounds the time for a mail of nested quotes, each of which is searched again

_NAME = r"[^\W\d_][\w.'’-]{0,30}(?: [^\W\d_][\w.'’-]{0,30}){0,3}"
_CLOCK = r"\d\d?:\d\d(?::\d\d)?(?: ?[AaPp][Mm])?"
# Only the words of a date may stand before a heading's time, or "Call me at 10:30" would be cut out as one.
_DAY_WORDS = "|".join(["Today", "Yesterday", "at", *day_name, *day_abbr, *month_name[1:], *month_abbr[1:]])
_DAY = rf"(?:(?i:{_DAY_WORDS})\b|[\d,./ -]){{0,24}}?"
_CHAT_LINE = re.compile(rf"^([\[(][^\n\])]{{0,24}}{_CLOCK}[\])] ?)?({_NAME})( [\[(]{_CLOCK}[\])])?: ", re.M)
# A line with only a name, perhaps an address, and on it or under it a date or a clock time and little else.
_HEADING = re.compile(
    rf"^({_NAME}(?: <[^\s<>]{{3,100}}>)?)(?: ?[•·|] ?|\n|\t| {{2,}}){_DAY}{_CLOCK}[^\w\n]{{0,3}}$", re.M
)
_ATTRIBUTION = re.compile(r"^([^\n>]{0,200}?)([^\s<>]{1,64}@[^\s<>]{3,100})>?[^\n]{0,30}:\n+(?=>)", re.M)
_SUBJECT = re.compile(r"^(?:Subject|Betreff|Objet|Asunto|Oggetto|Onderwerp|Assunto) ?: *(.*)\n?", re.M)
_PREFIXES = re.compile(r"^(?:[^\W\d]{2,3}: *)+")


@dataclass(frozen=True)
class PastedMessage:
    author: Person
    text: str


def split(text: str) -> tuple[str, list[PastedMessage]]:
    """Give the subject, if the text states one, and the turns."""
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    subject = _SUBJECT.search(text, 0, 1000)
    turns = _mails(text)
    if len(turns) == 1:
        body, author = turns[0].text, turns[0].author
        if author is NOBODY and subject and not subject.start():
            body = body[subject.end() :]
        turns = (author is NOBODY and (_headed(body) or _chat(body))) or [PastedMessage(author, body)]
    return _PREFIXES.sub("", subject[1]) if subject else "", [turn for turn in turns if turn.text.strip()]


def _mails(text: str) -> list[PastedMessage]:
    turns, author = list[PastedMessage](), NOBODY
    while len(turns) < MAX_TURNS and (quoted := _quoted(text)):
        above, sender, text = quoted
        turns += [PastedMessage(author, fold(above, author.name))] if above.strip() else []
        author = sender
    return [PastedMessage(author, fold(text, author.name) if turns or author.key else text), *reversed(turns)]


def _quoted(text: str) -> tuple[str, Person, str] | None:
    """Find the first earlier mail in a text: the words above it, its sender, and the rest."""
    copy, line = first_copy(text), _ATTRIBUTION.search(text)
    if line and (copy is None or line.start() < len(copy.above)):
        name = re.split(r"\d(?: ?[AP]M)?[,\s]*", line[1])[-1].strip(' <"')  # it follows the date
        quoted = "\n".join(
            each.removeprefix(">").removeprefix(" ") for each in text[line.end() :].split("\n")
        )
        return text[: line.start()], Person(name, line[2]), quoted
    return (copy.above, _person(copy.sender), copy.text) if copy else None


def _headed(text: str) -> list[PastedMessage]:
    found = list(_HEADING.finditer(text))
    return _cut(text, found, 1) if found and (len(found) > 1 or not found[0].start()) else []


def _chat(text: str) -> list[PastedMessage]:
    """Read a chat. A form has such lines too ("Order: 12"), but with no times, and no label twice."""
    found = list(_CHAT_LINE.finditer(text))
    if timed := [line for line in found if line[1] or line[3]]:
        return _cut(text, timed, 2)
    counts = Counter(line[2] for line in found)
    if not found or found[0].start() or len(counts) < 2 or counts[found[0][2]] < 2:
        return []
    second = found[1][2] if found[1][2] != found[0][2] else list(counts)[1]
    return _cut(text, [line for line in found if counts[line[2]] > 1 or line[2] == second], 2)


def _cut(text: str, marks: list[re.Match[str]], name: int) -> list[PastedMessage]:
    """Cut the text at each mark. What stands above the first, such as a page's title, stays with it."""
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    texts = [text[mark.end() : end].strip() for mark, end in zip(marks, ends, strict=True)]
    texts[0] = f"{text[: marks[0].start()].strip()}\n\n{texts[0]}".strip()
    return [PastedMessage(_person(mark[name]), said) for mark, said in zip(marks, texts, strict=True)]


def _person(written: str) -> Person:
    return Person(*parseaddr(written.strip())) if "@" in written else Person(written.strip())
