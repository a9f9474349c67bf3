"""A mail's bytes as decoded headers, text and attachments."""

import mimetypes
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from datetime import UTC, datetime
from email import policy, utils
from email.message import Message
from email.parser import BytesParser
from typing import Any

import webencodings

from suggest_app.errors import UserError
from suggest_app.importers.plain_text import encoding_of, html_to_text
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, MAX_NESTING, Attachment, Person

_LONGEST_HEADER = 20_000
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")


class _Part(Message):
    depth = 0

    def attach(self, payload: Any) -> None:
        if self.depth >= MAX_NESTING:
            raise UserError(f"Its parts are nested more than {MAX_NESTING} deep")
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_filename(self, failobj: Any = None) -> Any:
        try:
            return super().get_filename(failobj)
        except (TypeError, ValueError):  # a broken name must not cost the mail
            return failobj


class _Lenient(policy.Compat32):
    """Headers as plain strings. The default policy is several times slower, and raises on some real mail."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = " ".join(value[:_LONGEST_HEADER].replace("\0", "").split())
        return value if value.isascii() else _decode(value.encode("ascii", "surrogateescape"))


_POLICY = _Lenient(message_factory=_Part, mangle_from_=False)


def parse(raw: bytes, headers_only: bool = False) -> Message:
    return BytesParser(policy=_POLICY).parsebytes(raw.removeprefix(BOM_UTF8).lstrip(), headers_only)


def header_text(value: str) -> str:
    """A subject, name or label on one line, its encoded words decoded."""
    if "=?" in value:
        try:
            value = str(policy.default.header_factory("subject", value))
        except ValueError:  # a charset that yields no valid text: the raw words are all there is
            return value
    return " ".join(value.replace("\0", "").split())


def people(mail: Message, header: str) -> list[Person]:
    values = mail.get_all(header, [])
    try:
        pairs = utils.getaddresses(values)
    except RecursionError:
        pairs = []
    found = [Person(header_text(name), address) for name, address in pairs if "@" in address]
    # getaddresses gives up on a whole list for one malformed name.
    return found or [Person("", address) for address in _bare_addresses(" ".join(values))]


def _bare_addresses(text: str) -> list[str]:
    return [word for word in re.split(r"[\s<>()\[\],;:\"]+", text) if re.fullmatch(r"[^@]+@[^@]+", word)]


def message_ids(mail: Message, header: str) -> list[str]:
    value = mail.get(header, "")
    return _MESSAGE_ID.findall(value) or _MESSAGE_ID.findall(f"<{value}>" if "@" in value else "")


def moment(text: str) -> datetime | None:
    try:
        parsed = utils.parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return parsed.replace(tzinfo=parsed.tzinfo or UTC) if 1970 < parsed.year < 3000 else None


def contents(part: Message) -> Iterator[str | Attachment]:
    """The texts that a mail program would show, and the files that it would list."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        children: Any = part.get_payload()
        if part.get_content_subtype() == "alternative":
            yield from _best_alternative(children)
        else:
            for child in children:
                yield from contents(child)
    elif _is_body(part):
        yield _text(part)
    else:
        yield _attachment(part)


def _best_alternative(parts: list[Message]) -> Iterator[str | Attachment]:
    """The first version that has words, and the files of every version."""
    shown = False
    for part in sorted(parts, key=lambda part: part.get_content_type() != "text/plain"):
        if shown and _is_body(part):
            continue
        pieces = list(contents(part))
        yield from (piece for piece in pieces if not (shown and isinstance(piece, str)))
        shown = shown or any(isinstance(piece, str) and piece.strip() for piece in pieces)


def _is_body(part: Message) -> bool:
    if part.is_multipart() or part.get_content_disposition() == "attachment" or _name(part):
        return False
    # A multipart whose boundary never comes is all text.
    return part.get_content_type().startswith(("text/plain", "text/html", "multipart/"))


def _text(part: Message) -> str:
    text = _decode(_bytes(part), part.get_content_charset("")).replace("\r\n", "\n").replace("\0", "")
    if part.get_content_subtype() == "html":
        text = html_to_text(text)
    elif str(part.get_param("format")).lower() == "flowed":
        text = _unflow(text, keep_space=str(part.get_param("delsp")).lower() != "yes")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise UserError(f"Its text is longer than {MAX_MESSAGE_CHARACTERS:,} characters")
    return text


def _unflow(text: str, keep_space: bool) -> str:
    """Join the lines that the sender's program wrapped (RFC 3676). Quotes are folded anyway, so they stay."""
    return re.sub(r"(?m)^(?!>|-- $)(.*\S) \n(?=[^>\n])(?!-- $)", r"\1 " if keep_space else r"\1", text)


def _decode(data: bytes, charset: str = "") -> str:
    """A label means what it means to a browser. "ASCII" and unknown labels say nothing."""
    encoding = None if "ascii" in charset else webencodings.lookup(charset)
    if encoding or data.isascii():
        return webencodings.decode(data, encoding or webencodings.UTF8)[0]
    return data.decode(encoding_of(data), "replace")


def _bytes(part: Message) -> bytes:
    payload: Any = part.get_payload() if part.is_multipart() else part.get_payload(decode=True)
    return b"".join(inner.as_bytes() for inner in payload) if part.is_multipart() else payload or b""


def _name(part: Message) -> str:
    return header_text(part.get_filename(""))


def _attachment(part: Message) -> Attachment:
    kind = part.get_content_type()
    name = _name(part) or "attachment" + (mimetypes.guess_extension(kind) or "")
    return Attachment(name.encode(errors="replace").decode(), kind, _bytes(part))
