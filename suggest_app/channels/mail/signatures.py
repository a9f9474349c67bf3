"""Takes the signature, the disclaimer and the "Sent from my phone" line off the end of a mail's new text."""

import re

_STANDARD_DELIMITER = "\n-- \n"  # RFC 3676
_SIGNATURE_LINES = 16  # a firm's signature with its legal lines is rarely longer
_SENTENCE_WORDS = 9  # a line with this many lower-case words is prose, not a title or an address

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


def without_signature(text: str, sender: str) -> str:
    """Remove what closes a mail by `sender` (a name). A postscript and any doubtful line stay."""
    body, _, signature = text.partition(_STANDARD_DELIMITER)
    paragraphs = "\n\n".join([body.rstrip(), *_POSTSCRIPT.findall(signature)]).split("\n\n")
    while len(paragraphs) > 1 and _DISCLAIMER.match(paragraphs[-1][:2000]):
        paragraphs.pop()
    lines = [
        line.rstrip() for line in "\n\n".join(paragraphs).split("\n") if not _DEVICE.fullmatch(line.strip())
    ]
    return "\n".join(lines[: _signature_start(lines, sender)]).strip()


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
