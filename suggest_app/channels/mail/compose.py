"""Writes a reply as a mail in the customer's thread: plain text and HTML, a quote, and its files."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from email import message_from_bytes, policy, utils
from email.message import EmailMessage
from typing import Any, NamedTuple

from suggest_app.channels.mail.addresses import typed_addresses
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.markup import plain_html, reply_html
from suggest_app.channels.protocol import Addressing
from suggest_app.errors import UserError
from suggest_app.importers.threads import Attachment, Headers, Post

_MOST_REFERENCES = 20  # the first and the latest thread a mail; servers refuse very long headers
_LONGEST_QUOTE = 20_000  # characters; the customer has the rest, and it may be a pasted log
_QUOTE_STYLE = "margin:0 0 0 .8ex;border-left:1px solid #ccc;padding-left:1ex"
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}(?<!@suggest\.invalid)>")  # not those that we made up on import
OUR_MAIL_ID = re.compile(r"<[0-9a-f]{32}\.suggest@[\w.-]+>")
_REPLY_PREFIX = re.compile(r"(?:(?:re|aw|sv|antw|fwd?|wg|tr)\s*:\s*)*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Envelope:
    """Whom an answer names, and what it answers. It has no Bcc, so that no header can show one."""

    to: tuple[str, ...]
    cc: tuple[str, ...]
    subject: str
    parent: Headers
    quoted: Post | None = None


class TypedRecipients(NamedTuple):
    to: tuple[str, ...]
    cc: tuple[str, ...]
    bcc: tuple[str, ...]


def read_recipients(addressing: Addressing, is_draft: bool) -> TypedRecipients:
    """Read a mail's fields, or say which one to correct. Someone who is named twice gets one mail."""
    named: set[str] = set()
    fields = []
    for field, text in (("To", addressing.to), ("Cc", addressing.cc), ("Bcc", addressing.bcc)):
        once = {each.casefold(): each for each in typed_addresses(field, text)}
        fields.append(tuple(each for key, each in once.items() if key not in named))
        named.update(once)
    people = TypedRecipients(*fields)
    if not people.to:
        raise UserError("This mail does not say whom to answer. Enter an address under To.")
    if people.bcc and is_draft:
        raise UserError("A saved mail cannot hide a Bcc. Take it out here, and add it in your mail program.")
    return people


def reply_subject(subject: str) -> str:
    return f"Re: {_one_line(_REPLY_PREFIX.sub('', subject, count=1))}".strip()


def mail_id_of(reply_id: str, settings: MailSettings) -> str:
    domain = settings.address.partition("@")[2].encode("idna").decode() or "localhost"
    return f"<{reply_id}.suggest@{domain}>"


def compose_mail(
    envelope: Envelope,
    text: str,
    mail_id: str,
    settings: MailSettings,
    files: Sequence[Attachment] = (),
    draft: bool = False,
) -> bytes:
    mail = EmailMessage(_policy(utf8=not "".join((settings.address, *envelope.to, *envelope.cc)).isascii()))
    # Reply-To as well, since a provider may put the account that signed in into From.
    people = {
        "From": [_sender(settings)],
        "Reply-To": [settings.address],
        "To": envelope.to,
        "Cc": envelope.cc,
    }
    for name, values in people.items():
        if any(values):
            mail.set_raw(name, ",\n ".join(values))
    mail["Subject"] = _one_line(envelope.subject)
    mail["Date"] = utils.format_datetime(datetime.now().astimezone())
    _thread(mail, mail_id, envelope.parent)
    if draft:
        mail["X-Unsent"] = "1"  # opens ready to send
    plain, html = _quoted(envelope.quoted) if envelope.quoted else ("", "")
    mail.set_content(text + plain, cte="quoted-printable")
    mail.add_alternative(f'<div dir="auto">{reply_html(text)}</div>{html}', "html", cte="quoted-printable")
    for file in files:
        kind, _, subtype = file.content_type.partition("/")
        if kind in ("message", "multipart"):  # which may not be in base64, and must arrive byte for byte
            kind, subtype = "application", "octet-stream"
        mail.add_attachment(file.content, kind, subtype, filename=_one_line(file.name))
    return mail.as_bytes()


def without_copies(content: bytes, left_out: Collection[str]) -> bytes:
    """Write a mail again without these recipients, and so with headers in ASCII, which any server takes."""
    mail = message_from_bytes(content, policy=_policy(utf8=False))
    raw = {name: value.encode(errors="surrogateescape").decode() for name, value in mail.raw_items()}
    mail.replace_header("Subject", " ".join(raw["Subject"].split()))
    del mail["Cc"]
    del mail["To"]
    for name in "To", "Cc":
        if kept := [each for each in raw.get(name, "").replace(",", " ").split() if each not in left_out]:
            mail.set_raw(name, ",\n ".join(kept))
    return mail.as_bytes()


def with_ascii_domain(address: str) -> str:
    """Spell the domain as DNS does (IDNA), so that only a name before the @ needs a server with SMTPUTF8."""
    local, at, domain = address.rpartition("@")
    with suppress(UnicodeError):
        # The library knows only IDNA 2003, which would send mail for "straße" to "strasse".
        if (spelt := domain.encode("idna")).decode("idna") == domain.lower():
            return local + at + spelt.decode()
    return address


def _quoted(post: Post) -> tuple[str, str]:
    """Quote a mail as plain text and as HTML. Only its new words count: what was folded may be a note."""
    date = post.headers.date if post.headers else 0
    when = f"On {utils.format_datetime(datetime.fromtimestamp(date, UTC).astimezone())}, " if date > 0 else ""
    heading = f"{when}{post.author.email} wrote:"
    text = post.text[:_LONGEST_QUOTE] + "…" * (len(post.text) > _LONGEST_QUOTE)
    lines = "\n".join(f"> {line}".rstrip() for line in text.splitlines())
    block = f'<blockquote type="cite" dir="auto" style="{_QUOTE_STYLE}">{plain_html(text)}</blockquote>'
    return f"\n\n{heading}\n{lines}", f"<br><div>{plain_html(heading)}</div>{block}"


def _policy(utf8: bool) -> Any:
    # Refolding would turn a long Message-ID into encoded words, which no mail program threads by.
    return policy.SMTP.clone(utf8=utf8, refold_source="none")


def _thread(mail: EmailMessage, mail_id: str, parent: Headers) -> None:
    mail.set_raw("Message-ID", mail_id)
    if _MESSAGE_ID.fullmatch(parent.message_id):
        mail.set_raw("In-Reply-To", parent.message_id)
    chain = (*(parent.references or [parent.in_reply_to]), parent.message_id)
    if ids := [id for id in dict.fromkeys(chain) if _MESSAGE_ID.fullmatch(id)]:
        mail.set_raw("References", "\n ".join([ids[0], *ids[1:][1 - _MOST_REFERENCES :]]))


def _sender(settings: MailSettings) -> str:
    # Not the policy's Address: folding a long name drops its quotation marks.
    named = settings.address and settings.address.isascii()
    return utils.formataddr((_one_line(settings.name[:100]), settings.address)) if named else settings.address


def _one_line(text: str) -> str:
    """Remove line breaks, also those hidden in encoded words, so that the text cannot start a header."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text[:500]).split()).replace("=?", "= ?")
