"""Decodes a mail's bytes into headers, text and attachments."""

import mimetypes
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email import policy, utils
from email.errors import MessageError
from email.header import decode_header
from email.message import Message
from email.parser import BytesFeedParser, BytesParser
from typing import Any

import webencodings

from suggest_app.errors import UserError
from suggest_app.importers.plain_text import encoding_of, html_to_text
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, MAX_NESTING, Attachment, Person

_BLOCK = 65_536  # bytes
_LONGEST_HEADER = 20_000  # characters; the library's address parser slows down on longer ones
_LONGEST_STUB = 1000  # characters; a longer plain part is trusted, which spares laying out its HTML
_SIGNED_TYPES = ("application/pkcs7-mime", "application/x-pkcs7-mime")
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}>")
_ENCODED_WORD = r"=\?[!->@-~]+\?[bqBQ]\?[ ->@-~]*\?="
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*{_ENCODED_WORD})*")  # a letter may span two

DAMAGE = (TypeError, ValueError, LookupError, MessageError)  # what the library raises on broken MIME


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
    """Keeps headers as plain strings. The default policy is slower, and raises on some real mail."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        value = " ".join(value[:_LONGEST_HEADER].replace("\0", "").split())
        return value if value.isascii() else _decode(value.encode("ascii", "surrogateescape"))


_POLICY = _Lenient(message_factory=_Part, mangle_from_=False)


def parse(raw: bytes, headers_only: bool = False) -> Message:
    raw = raw.removeprefix(BOM_UTF8).lstrip()
    if headers_only:
        return BytesParser(policy=_POLICY).parsebytes(raw, headersonly=True)
    parser = BytesFeedParser(policy=_POLICY)  # `parsebytes` would hold the mail at six times its size
    for start in range(0, len(raw), _BLOCK):
        parser.feed(raw[start : start + _BLOCK])
    return parser.close()


def attached_mail(raw: bytes) -> tuple[Message, str] | None:
    """Read the headers and the text of a mail that is attached to another. None when it is damaged."""
    try:
        mail = parse(raw)
        return mail, text_of(list(contents(mail)))
    except (*DAMAGE, UserError):
        return None


def header_text(value: str) -> str:
    """Decode the encoded words of a subject, name or label, and put it on one line."""
    with suppress(MessageError):  # broken base64: the raw words are all there is
        value = _ENCODED_WORDS.sub(_decode_words, value)
    return " ".join(value.replace("\0", "").split())


def _decode_words(run: re.Match[str]) -> str:
    # RFC 2231 lets a language follow the charset, after a star.
    pieces = ((data, (charset or "").partition("*")[0]) for data, charset in decode_header(run[0]))
    return "".join(data if isinstance(data, str) else _decode(data, charset) for data, charset in pieces)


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
    """Yield the texts that a mail program would show, and the files that it would list."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        children: Any = part.get_payload()
        if part.get_content_subtype() == "alternative":
            yield from _best_alternative(children)
        else:
            for child in children:
                yield from contents(child)
    elif signed := _signed_content(part):
        yield from contents(signed)
    elif _is_body(part):
        yield _text(part)
    else:
        yield _attachment(part)


def text_of(pieces: list[str | Attachment]) -> str:
    return "\n\n".join(piece.strip("\n") for piece in pieces if isinstance(piece, str)).strip()


def _best_alternative(parts: list[Message]) -> Iterator[str | Attachment]:
    """Yield the plain version unless it only stands in for a richer one, and the files of every version."""
    text = ""
    for part in sorted(parts, key=lambda part: part.get_content_type() != "text/plain"):
        if len(text) > _LONGEST_STUB and _is_body(part):
            continue
        pieces = list(contents(part))
        yield from (piece for piece in pieces if isinstance(piece, Attachment))
        if not text or (len(text) <= _LONGEST_STUB and _is_stub(text, text_of(pieces))):
            text = text_of(pieces)
    yield text


def _is_stub(plain: str, rich: str) -> bool:
    """Say whether the plain version lacks most of the words of the rich one."""
    ours, theirs = (set(re.findall(r"\w+", re.sub(r"https?://\S+", "", text))) for text in (plain, rich))
    return len(ours & theirs) < len(theirs) * 2 / 3


def _signed_content(part: Any) -> Message | None:
    """Unpack opaquely signed S/MIME (RFC 8551). The signature is not checked, and nothing is decrypted."""
    if part.get_content_type() not in _SIGNED_TYPES and _name(part).lower() != "smime.p7m":
        return None
    from asn1crypto.cms import ContentInfo  # few mails need it

    try:
        content = ContentInfo.load(_bytes(part))["content"]["encap_content_info"]["content"].native
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
    inner = parse(content) if isinstance(content, bytes) else None
    if not inner or "Content-Type" not in inner:  # a signed file, such as an invoice, stays an attachment
        return None
    if part.depth >= MAX_NESTING:
        raise UserError(f"Its parts are nested more than {MAX_NESTING} deep")
    inside: Any
    for inside in inner.walk():
        inside.depth += part.depth + 1
    return inner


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
    text = re.sub(r"(?m)^ (?!>)", "", text)  # the space that the sender's program stuffed in
    return re.sub(r"(?m)^(?!>|-- $)(.+) \n(?=[^>\n])(?!-- $)", r"\1 " if keep_space else r"\1", text)


def _decode(data: bytes, charset: str = "") -> str:
    """Decode by the label, which means what it means to a browser: "gb2312" is GBK. Else chardet decides."""
    labelled = None if "ascii" in charset else webencodings.lookup(charset)
    # Other bytes are hardly ever valid UTF-8, while any bytes pass for the Latin-1 of a careless label.
    with suppress(UnicodeError):
        if not (labelled and data.isascii()):
            return data.decode("utf-8-sig")
    with suppress(UnicodeError):
        if labelled:
            return webencodings.decode(data, labelled, "strict")[0]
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
