"""Folds a mail down to its new text, without quoted mail, signature or disclaimer.

Every pattern looks at a few short lines, so time grows with the length of the mail and no faster.
"""

import re

_STANDARD_DELIMITER = "\n-- \n"  # RFC 3676
_SIGNATURE_LINES = 16
_SENTENCE_WORDS = 9

_DEVICE = re.compile(
    r"(?:sent (?:from|with|via) (?:my )?(?-i:i?[A-Z]\w+|phone|mobile)|get outlook for|gesendet (?:von|mit)"
    r"|von meinem \S+ gesendet|envoyé (?:de mon|depuis|à partir de)|enviado (?:desde|do meu)|inviato da"
    r"|verzonden vanaf|sendt fra min|skickat från min)(?: [\w!®]+){0,4}\s*(?:[<(]http\S+[>)])?",
    re.IGNORECASE,
)
_DISCLAIMER = re.compile(
    r"[\W_]*(?:(?:confidentiality notice|legal notice)\W*:|(?:disclaimer|the information|this e-?mail"
    r"|this message)\b(?=.*\b(?:confidential|privileged)\b)(?=.*\b(?:intended|in error)\b))",
    re.IGNORECASE | re.DOTALL,
)
_POSTSCRIPT = re.compile(r"^P\.?S\b.*(?:\n.+)*", re.IGNORECASE | re.MULTILINE)
_DELIMITER = re.compile(r"-{2,}|_{2,}")
_SIGN_OFF = re.compile(
    r"(?:(?:(?:best|kind|warm|with) )?(?:regards|wishes)|best|cheers|sincerely|yours \w+|(?:many )?thanks"
    r"|thank you|mit freundlichen grüßen|viele grüße|cordialement|saludos|met vriendelijke groet)[,.!]?",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\w@[\w-]+\.\w|https?://|www\.|\b(?:tel|phone|mobile|fax)\b\W{1,4}\d", re.IGNORECASE)
_NEWS = re.compile(
    r"^\W*p\.?\s?s\b|\?$|:$|\b(?:please|order|invoice|tracking|booking|ref|serial|error)\b"
    r"|(?-i:\b(?:I|[Mm]y)\s)",
    re.IGNORECASE,
)

_LONGEST_HEADING = 400
_WRAP_WIDTH = 60

_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_DATE = re.compile(r"\b(?:19|20)\d\d(?!\d)|\d[:.h]\d\d|\d[/.-]\d\d?[/.-]\d")
_OPENING = re.compile(
    r"[-\s]*(?:(?:On|Le|Am|El|Il|In data|Op|Em|Den|Dne|Dnia|W dniu|Vào|Pe)\s|在|\d|[^\W\d]{2,10}[.,]{0,2} \d)"
    r"|\w+, \w+ \d"
)
_WROTE = re.compile(
    r"\b(?:wrote|a écrit|schrieb|escribió|ha scritto|schreef|escreveu|skrev|kirjoitti|napisał|napsal|írta"
    r"|yazdı|a scris|đã viết|пишет|написал)|写道|작성|書きました"
)
_SEPARATOR = re.compile(
    r"\s*(?:-{2,}\s*(?:original message|forwarded message|reply message|ursprüngliche nachricht"
    r"|weitergeleitete nachricht|message d'origine|message transféré|mensaje original|mensagem original"
    r"|messaggio originale|oorspronkelijk bericht|oprindelig (?:besked|meddelelse)|исходное сообщение"
    r"|原始邮件)\s*-{2,}|begin forwarded message:|##- please type your reply above this line -##)\s*",
    re.IGNORECASE,
)
_FIELDS = {
    "from": "from|von|de|van|da|fra|från|od|от|lähettäjä|发件人|差出人|보낸 사람",
    "sent": "sent|gesendet|envoyé(?: le)?|message du|verzonden|inviato|enviad[oa](?: el| em)?|sendt|skickat"
    "|wysłano|отправлено|发送时间|送信日時|보낸 날짜",
    "date": "date|datum|data|fecha|dato|дата",
    "to": "to|cc|reply-to|an|à|a|aan|para|til|till|do|кому|收件人|宛先|받는 사람",
    "subject": "subject|betreff|objet|sujet|onderwerp|oggetto|asunto|assunto|emne|ämne|temat"
    "|тема|主题|件名|제목",
}


def fold(text: str, sender: str = "") -> str:
    """The new text of a mail by `sender` (a name). Doubtful lines stay, and the result is never empty."""
    body, _, signature = without_quotes(text.replace("\xa0", " ")).partition(_STANDARD_DELIMITER)
    paragraphs = "\n\n".join([body.rstrip(), *_POSTSCRIPT.findall(signature)]).split("\n\n")
    while len(paragraphs) > 1 and _DISCLAIMER.match(paragraphs[-1][:2000]):
        paragraphs.pop()
    lines = [
        line.rstrip() for line in "\n\n".join(paragraphs).split("\n") if not _DEVICE.fullmatch(line.strip())
    ]
    return "\n".join(lines[: _signature_start(lines, sender)]).strip() or text.strip()


def _signature_start(lines: list[str], sender: str) -> int:
    """Walk up through what could be a signature, to the highest line that opens one."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    start, has_contact = len(lines), False
    for place in range(len(filled) - 1, max(len(filled) - _SIGNATURE_LINES, 0), -1):
        line, above = lines[filled[place]].strip(), lines[filled[place - 1]].strip()
        if _NEWS.search(line) or sum(word[0].islower() for word in line.split()) >= _SENTENCE_WORDS:
            break
        if _DELIMITER.fullmatch(line) and not above.endswith(":") and (len(line) == 2 or has_contact):
            start = filled[place]
        elif has_contact and (_SIGN_OFF.fullmatch(above) or _signs(line, sender, above)):
            start = filled[place] + 1  # the name stays: it tells the reader who speaks
        has_contact = has_contact or bool(_CONTACT.search(line))
    return start


def _signs(line: str, sender: str, above: str) -> bool:
    return bool(sender) and line.casefold() == sender.casefold() and not above.endswith(":")


_FIELD = re.compile(
    r"[\s*]*(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _FIELDS.items()) + r")[\s*]*[:：]",
    re.IGNORECASE,
)


def without_quotes(text: str) -> str:
    """The text above, between and below the quoted parts. A mail that only quotes comes back whole."""
    lines = text.splitlines()
    kept: list[str] = []
    index, quoting = 0, False
    while index < len(lines) and not _starts_copy(lines, index):
        if length := _attribution_length(lines, index):
            if not _is_quoted(lines[index]) and not _quote_follows(lines, index + length):
                break  # without ">" nothing says where the old mail ends
            quoting = True
        elif not (quoting and (_is_quoted(lines[index]) or _continues_quote(lines, index))):
            kept.append(lines[index])
        index += length or 1
    return _tidy(kept) or text.strip()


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
    """Whether this is the end of a long quoted line that was wrapped on its way."""
    before = lines[index - 1].rstrip()
    unfinished = _is_quoted(before) and len(before) > _WRAP_WIDTH and before[-1] not in ".?!:"
    return unfinished and lines[index][:1].islower()


def _attribution_length(lines: list[str], index: int) -> int:
    """How many lines from here say "On 3 May 2024, Ann wrote:", or 0."""
    first = lines[index].lstrip("> ")
    if len(first) > _LONGEST_HEADING or not (_OPENING.match(first) or _WROTE.search(first)):
        return 0
    heading = ""
    for length, line in enumerate(lines[index : index + 3], 1):
        # A heading that starts on a later line makes this line the writer's own.
        if not line.strip() or (length > 1 and _OPENING.match(line.lstrip("> ")) and _DATE.search(line)):
            break
        heading += " " + line.strip()
        if len(heading) <= _LONGEST_HEADING and _is_attribution(
            heading, _quote_follows(lines, index + length)
        ):
            return length if length == 1 or _opens_heading(first) else 0
    return 0


def _opens_heading(line: str) -> bool:
    dated = _DATE.search(line) or re.match(r"On \w{3}, \w{3} \d", line)
    return bool(dated and _OPENING.match(line)) and not line.rstrip().endswith((".", "!", "?"))


def _is_attribution(heading: str, above_quote: bool) -> bool:
    address, date, wrote = _ADDRESS.search(heading), _DATE.search(heading), _WROTE.search(heading)
    if not heading.endswith((":", "：")):
        return bool(address and date and heading.rstrip("- ").endswith("wrote"))
    if above_quote:
        return bool((address and date) or (wrote and (address or date)))
    # "On 3 May 2024 you wrote:" may be the customer's own words; a mail program gives the address or time.
    return bool(date and (heading.endswith(">:") or (wrote and (address or re.search(r"\d:\d\d", heading)))))


def _starts_copy(lines: list[str], index: int) -> bool:
    """Whether an earlier mail starts here, under a separator or under its From, To and Subject."""
    line = lines[index][:_LONGEST_HEADING]
    if _SEPARATOR.fullmatch(line):
        return True
    if not _FIELD.match(line):
        return False
    block = [line[:_LONGEST_HEADING] for line in lines[index : index + 7]]
    fields = [match.lastgroup if (match := _FIELD.match(line)) else None for line in block]
    if not any(fields[1:3]) or "from" not in fields or not all(fields[: fields.index("from")]):
        return False
    # "From: Paris, To: Rome, Date: 3 May" is a journey; a mail has a subject, an address or a time sent.
    names = set(fields) - {None}
    addressed = any(_ADDRESS.search(line) for line, field in zip(block, fields, strict=True) if field)
    return len(names) >= 3 and ("subject" in names or "sent" in names or addressed)
