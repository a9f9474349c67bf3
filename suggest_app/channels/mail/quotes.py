"""Folds a mail down to its new text, without quoted mail, signature or disclaimer.

Quotes are known by their shape, which is the same in every language: a dated line that ends in a colon, or a
block of header fields. `refold` then corrects the result by the mail that was answered. Every pattern looks
at a few short lines, so time grows with the length of the mail and no faster.
"""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from suggest_app.channels.mail.signatures import without_signature

LONGEST_HEADING = 400  # characters; a longer line is prose
_WRAP_WIDTH = 60  # no mail program wraps a line that is shorter
_MOST_FIELDS = 12  # lines in a block of header fields, with wrapped lists of recipients
_COMPARED_WORDS = 1500  # comparing is quadratic, and answers are typed into the start of a quote
_TELLING_WORDS = 5  # a shorter mail may be repeated by chance
_QUOTED_SHARE = 0.7  # of a mail's words, from which a quote counts as a copy of that mail

_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_BRACKETED_ADDRESS = re.compile(r"[<(\[]\s*(?:mailto:)?[^\s<>@]+@[\w-]+\.\w")  # as only programs write it
# A year may be Thai, or in other digits than ours.
_DATE = re.compile(r"(?<!\d)(?:(?:19|20|25)\d\d|[^\D0-9]{4})(?!\d)|\d[/.-]\d\d?[/.-]\d")
_TIME = re.compile(r"(?<![\d.])\d\d?[:.h]\d\d(?![\d/-]|\.\d{4})")
_RULE = re.compile(r"\s*(?:[-_=]{5,}|[-_=]{2,}[^-_=].{1,60}[^-_=][-_=]{2,})\s*")
# What helpdesks put above their quote, and the one separator that programs use without any fields below it.
_REPLY_MARKER = re.compile(r"\s*(?:##-.{1,100}-##|-{2,} ?original message ?-{2,})\s*", re.IGNORECASE)
_FIELD = re.compile(r"[\s*]*([^\W\d][^\d:：@<>*.,?!]{0,24})[\s*]*[:：](?!//)")
_WORD = re.compile(r"<(?:https?|mailto|tel):[^>]{0,2000}>|\[[^\]\n]{0,200}\]|https?://\S+|(\w+)")
_ANSWERING_SUBJECT = re.compile(r"[^:：]+[:：][\s*]*[^\W\d]{2,3}[:：] ")  # "Betreff: AW: Lampe"
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e\u2066-\u2069]")
_COLONS = (":", "：")


class Copy(NamedTuple):
    """An earlier mail that stands in a later one under its header fields, as a forward does."""

    above: str  # the later mail's own words
    sender: str  # the value of the field that names the earlier mail's writer
    text: str
    is_announced: bool  # by a rule or a line of its own above the fields


def fold(text: str, sender: str = "", *, is_reply: bool = True) -> str:
    """Give the new text of a mail by `sender` (a name). Doubtful lines stay, and the result is never empty.

    In a mail that is no reply, a block of fields is more likely a form than a quote, and takes more proof.
    """
    new, _ = _split(text, is_reply)
    return without_signature(new or text.strip(), sender) or text.strip()


def refold(text: str, whole: str, earlier: str) -> str:
    """Correct the folded `text` of a mail, given its `whole` text and that of the mail that it answers.

    What was typed into the quote comes back, and a copy that no heading marked is folded away.
    """
    known = [word[1].casefold() for word in _words(earlier)]
    _, quoted = _split(whole, is_reply=True)
    answers = [answer for answer in _insertions(quoted, earlier, known) if answer not in text]
    return "\n\n".join(filter(None, [_without_copy(text, known), "\n".join(answers)]))


def first_copy(text: str) -> Copy | None:
    """Find the first mail that stands in this one under header fields, with or without quote marks."""
    lines = [line.removeprefix(">").removeprefix(" ") for line in _visible(text).splitlines()]
    for index in range(len(lines)):
        if length := _header_length(lines, index, is_reply=True):
            start = _heading_start(lines, index)
            sender = _sender_field(lines[index : index + length])
            return Copy(
                _tidy(lines[:start]), sender, "\n".join(lines[index + length :]).strip(), start < index
            )
    return None


def _sender_field(block: list[str]) -> str:
    """Pick the sender among header fields. It comes first, but Thunderbird puts subject and date above."""
    fields = [(found[1].strip(), line[found.end() :]) for line in block if (found := _FIELD.match(line))]
    addressed = [value for _, value in fields if _ADDRESS.search(value)]
    named = [value for label, value in fields if label.casefold() == "from"]
    return (named or (addressed if len(addressed) > 1 else [fields[0][1]]))[0]


def _split(text: str, is_reply: bool) -> tuple[str, str]:
    """Part the text above, between and below the quotes from the quotes, which lose their headings."""
    written = text.replace("\xa0", " ").splitlines()
    lines = list(map(_visible, written))
    kept: list[str] = []
    quoted: list[str] = []
    index, quoting = 0, False
    while index < len(lines):
        if _REPLY_MARKER.fullmatch(lines[index]):
            index += 1
            break
        if length := _header_length(lines, index, is_reply):
            del kept[_heading_start(kept, len(kept)) :]
            index += length
            break
        if length := _attribution_length(lines, index):
            if not _is_quoted(lines[index]) and not _quote_follows(lines, index + length):
                index += length
                break  # without ">" nothing says where the old mail ends
            quoting = True
        elif quoting and (_is_quoted(lines[index]) or _continues_quote(lines, index)):
            quoted.append(lines[index].lstrip("> "))
        else:
            kept.append(written[index])
        index += length or 1
    return _tidy(kept), "\n".join([*quoted, *lines[index:]])


def _visible(text: str) -> str:
    """Remove the marks of writing direction that programs put around each name and figure of a heading."""
    return _DIRECTION_MARKS.sub("", text.replace("\xa0", " "))


def _tidy(lines: list[str]) -> str:
    """Join the lines, less a closing rule or quote. A quote that a colon announces is part of the news."""
    end = len(lines)
    while end and (_is_quoted(lines[end - 1]) or not lines[end - 1].strip(" \t\xa0-_=*")):
        end -= 1
    if end and lines[end - 1].rstrip().endswith(":"):
        end = len(lines)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines[:end])).strip()


def _is_quoted(line: str) -> bool:
    return line.lstrip().startswith(">")


def _quote_follows(lines: list[str], index: int) -> bool:
    return _is_quoted(next((line for line in lines[index : index + 6] if line.strip()), ""))


def _continues_quote(lines: list[str], index: int) -> bool:
    """Say whether this is the end of a long quoted line that was wrapped on its way."""
    before = lines[index - 1].rstrip()
    unfinished = _is_quoted(before) and len(before) > _WRAP_WIDTH and before[-1] not in ".?!:"
    return unfinished and lines[index][:1].islower()


def _is_moment(text: str) -> bool:
    return bool(_DATE.search(text) and _TIME.search(text))


def _attribution_length(lines: list[str], index: int) -> int:
    """Count the lines from here that say "On 3 May 2024, Ann wrote:" in any language. There may be none."""
    first = lines[index].strip("> ")
    if len(first) > LONGEST_HEADING or not re.search(r"[\d@]|<$", first):
        return 0
    for length in range(1, 4 if _may_wrap(first) else 2):
        part = [line[: LONGEST_HEADING + 1].strip("> ") for line in lines[index : index + length]]
        heading, rest = " ".join(part), " ".join(part[1:])
        above_quote = _quote_follows(lines, index + length)
        # A heading that is whole from a later line on makes this line the writer's own.
        starts_later = (
            _is_moment(rest) and not first.endswith((",", "<")) and not _BRACKETED_ADDRESS.search(first)
        )
        if not part[-1] or len(heading) > LONGEST_HEADING or starts_later:
            break
        if _is_heading(heading, above_quote):
            return length
    return 0


def _may_wrap(line: str) -> bool:
    """Say whether a line may be the first of a heading that was wrapped."""
    is_started = _DATE.search(line) or _BRACKETED_ADDRESS.search(line) or re.search(r"\d,$|<$", line)
    return (
        bool(is_started)
        and not line.endswith(("!", "?", "。"))
        and not re.search(r"(?:\w{5}|\d{4})\.$", line)
    )


def _is_heading(line: str, above_quote: bool) -> bool:
    address, date = _BRACKETED_ADDRESS.search(line), _DATE.search(line)
    if not line.endswith(_COLONS):  # Zoho has none, and may frame the line with dashes
        is_framed = line.startswith("--") and line.endswith("--")
        return bool(date and _ADDRESS.search(line)) and (is_framed or line.endswith("wrote"))
    is_attributed = bool(_ADDRESS.search(line)) or line.endswith("wrote:")
    if above_quote:
        return bool(address or (date and (_TIME.search(line) or "," in line[date.end() :] or is_attributed)))
    # Without a quote below, a dated line may be the customer's own. A mail program gives the address too.
    return bool(date and (address or (is_attributed and _TIME.search(line))))


def _header_length(lines: list[str], index: int, is_reply: bool) -> int:
    """Count the lines from here that are the header fields of an earlier mail. There may be none."""
    if not _FIELD.match(lines[index][:LONGEST_HEADING]):
        return 0
    block = _field_lines([line[:LONGEST_HEADING] for line in lines[index : index + _MOST_FIELDS]])
    fields = [(found[1].strip().casefold(), line) for line in block if (found := _FIELD.match(line))]
    above = next((line for line in reversed(lines[max(index - 3, 0) : index]) if line.strip()), "")
    is_ruled = bool(_RULE.fullmatch(above[:LONGEST_HEADING]))
    only_announces = block[0].rstrip().endswith(_COLONS)  # "Begin forwarded message:"
    # Fields with no mail below them are details that the writer gave, unless a program drew a rule above.
    is_last = not is_ruled and not any(map(str.strip, lines[index + len(block) : index + len(block) + 6]))
    if only_announces or (is_last and not _BRACKETED_ADDRESS.search(block[0])):
        return 0
    return len(block) if _is_header(fields, is_ruled, is_reply) else 0


def _field_lines(lines: list[str]) -> list[str]:
    """Take the lines up to the last field of the block. One field may be wrapped over two lines."""
    end = 1
    for number, line in enumerate(lines[1:], 2):
        if not line.strip() or number > end + 2:
            break
        if _FIELD.match(line):
            end = number
    return lines[:end]


def _is_header(fields: list[tuple[str, str]], is_ruled: bool, is_reply: bool) -> bool:
    """Weigh the signs of a mail's header. "From: Paris, To: Rome, Date: 3 May" is a journey."""
    names, lines = [name for name, _ in fields], [line for _, line in fields]
    if len(fields) < 3:
        return is_reply and is_ruled and names[0] == "from"
    addresses = sum(bool(_ADDRESS.search(line)) for line in lines)
    # The names of RFC 5322 itself, which many programs leave untranslated.
    is_standard = "from" in names[:3] and names[0] in ("from", "date", "subject", "to")
    is_standard = is_standard and bool(addresses or is_ruled or {"subject", "sent"} & set(names))
    is_from_a_program, is_sent_second = bool(_BRACKETED_ADDRESS.search(lines[0])), _is_moment(lines[1])
    if not (is_reply or any(map(_ANSWERING_SUBJECT.match, lines))):
        signs = (len(fields) > 3) + is_ruled
        return signs > 0 and (is_sent_second or "sent" in names) and (is_from_a_program or is_standard)
    # Outlook may give no address: the sender's name, the time, the readers' names and, mostly, a subject.
    has_names = not re.search(r"\d", lines[0] + lines[2]) and (
        len(fields) > 3 or _are_names(lines[0], lines[2])
    )
    signs = is_ruled + is_from_a_program + (addresses > 1)
    is_timed, is_dated = any(map(_is_moment, lines[:4])), any(map(_DATE.search, lines[:4]))
    return (
        is_standard or (is_sent_second and has_names) or (is_timed and signs > 0) or (is_dated and signs > 1)
    )


def _are_names(*lines: str) -> bool:
    return all(line.partition(":")[2].istitle() for line in lines)


def _heading_start(lines: list[str], index: int) -> int:
    """Find where the heading starts whose fields start at `index`: at a rule, or a line that announces it."""
    for start in range(index - 1, max(index - 4, -1), -1):
        if line := lines[start].strip()[:LONGEST_HEADING]:
            return start if _RULE.fullmatch(line) or _announces(line) else index
    return index


def _announces(line: str) -> bool:
    """Say whether a line only introduces what follows, as "Begin forwarded message:" does."""
    return line.endswith(_COLONS) and len(line.split()) <= 5


def _words(text: str) -> list[re.Match[str]]:
    """Find the words of a text, less the links and image names that a mail program adds when it quotes."""
    found = (word for word in _WORD.finditer(text[: _COMPARED_WORDS * 20]) if word[1])
    return list(found)[:_COMPARED_WORDS]


def _insertions(quoted: str, earlier: str, known: list[str]) -> list[str]:
    """Find what was typed into a quote of the `earlier` mail, whose words are `known`."""
    words = _words(quoted)
    read = [word[1].casefold() for word in words]
    if not known or read == known[: len(read)]:
        return []
    blocks = SequenceMatcher(None, known, read).get_matching_blocks()[:-1]
    if sum(block.size for block in blocks) < _QUOTED_SHARE * min(len(known), len(read)):
        return []
    originals, found = _words(earlier), []
    for block, following in zip(blocks, [*blocks[1:], None], strict=True):
        start, end = block.b + block.size, following.b if following else len(read)
        is_replaced = (following.a if following else len(known)) > block.a + block.size
        if start == end or is_replaced:  # where words are missing too, a program has reworded the mail
            continue
        gap = quoted[words[start - 1].end() : words[end].start() if end < len(words) else len(quoted)]
        answer = _typed_part(gap, is_last=following is None)
        # Below a mail's last line stands whatever servers added, so there only a question has an answer.
        is_asked = earlier[originals[block.a + block.size - 1].end() :].lstrip()[:1] in ("?", "？", "؟", ":")
        if answer and (following or is_asked or re.match(r"[^\w\n]*\w", gap)):
            found.append(answer)
    return found


def _typed_part(gap: str, is_last: bool) -> str:
    """Trim the text between two quoted words: the mark that ends the first, and any bullet of the second."""
    text = re.sub(r"^[^\w\s]*\s*", "", gap)
    text = text.split("\n\n")[0] if is_last else text
    lines = [line.strip() for line in text.splitlines() if re.search(r"\w", line)]
    is_numbering = all(re.fullmatch(r"\w[.)]|o", line) for line in lines)  # of a list in the quoted mail
    return "" if is_numbering or not _words(text) else "\n".join(lines)


def _without_copy(text: str, known: list[str]) -> str:
    """Cut off the end of a text where it only repeats the `known` words, with the heading above it."""
    words = _words(text)
    read = [word[1].casefold() for word in words]
    if len(known) < _TELLING_WORDS or len(words) == _COMPARED_WORDS:
        return text
    for start in range(1, len(read) - _TELLING_WORDS + 1):
        if read[start] == known[0] and read[start:] == known[: len(read) - start]:
            above, _, lead = text[: words[start].start()].rpartition("\n")
            if not re.search(r"\w", lead):
                own, _, last = above.rstrip().rpartition("\n\n")
                is_heading = len(last) < LONGEST_HEADING and (_is_moment(last) or _announces(last))
                return _tidy((own if own and is_heading else above).splitlines()) or text
    return text
