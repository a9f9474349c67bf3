"""Writes a reply as a mail in the customer's thread. It quotes nothing, so no note can travel in it."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email import message_from_bytes, policy, utils
from email.message import EmailMessage
from typing import Any

from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers.threads import Headers

_MOST_REFERENCES = 20  # the first and the latest thread a mail; servers refuse very long headers
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}(?<!@suggest\.invalid)>")  # not those that we made up on import
OUR_MAIL_ID = re.compile(r"<[0-9a-f]{32}\.suggest@[\w.-]+>")
_REPLY_PREFIX = re.compile(r"(?:(?:re|aw|sv|antw|fwd?|wg|tr)\s*:\s*)*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Envelope:
    """Whom an answer goes to, and what it answers."""

    to: tuple[str, ...]
    cc: tuple[str, ...]
    subject: str
    parent: Headers


def mail_id_of(reply_id: str, settings: MailSettings) -> str:
    domain = settings.address.partition("@")[2].encode("idna").decode() or "localhost"
    return f"<{reply_id}.suggest@{domain}>"


def compose_mail(
    envelope: Envelope, text: str, mail_id: str, settings: MailSettings, draft: bool = False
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
    mail["Subject"] = "Re: " + _one_line(_REPLY_PREFIX.sub("", envelope.subject, count=1))
    mail["Date"] = utils.format_datetime(datetime.now().astimezone())
    _thread(mail, mail_id, envelope.parent)
    if draft:
        mail["X-Unsent"] = "1"  # opens ready to send
    mail.set_content(text, cte="quoted-printable")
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
