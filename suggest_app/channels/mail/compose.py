"""A reply as a mail that joins the customer's thread. It quotes nothing, so no note can travel in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from email import policy, utils
from email.message import EmailMessage

from suggest_app.channels.mail.settings import MailSettings, is_address
from suggest_app.importers.threads import Headers

_MOST_REFERENCES = 20
_MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}(?<!@suggest\.invalid)>")  # not those that we made up on import
OUR_MAIL_ID = re.compile(r"<[0-9a-f]{32}\.suggest@[\w.-]+>")
_REPLY_PREFIX = re.compile(r"(?:(?:re|aw|sv|antw)\s*:\s*)*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Envelope:
    """Whom an answer goes to, and what it answers."""

    to: tuple[str, ...]
    cc: tuple[str, ...]
    subject: str
    parent: Headers


def address_answer(parent: Headers, sender: str, subject: str, own: frozenset[str]) -> Envelope:
    """Reply to all: Reply-To before the sender, and everyone else in Cc but ourselves."""
    to = _valid(parent.reply_to, own) or _valid([sender], own)
    # Unless one of our addresses is there, To holds an address of ours that we were not told of.
    named = any(address.casefold() in own for address in (*parent.to, *parent.cc))
    others = (*(parent.to if named else ()), *parent.cc)
    return Envelope(to, _valid(others, own | {address.casefold() for address in to}), subject, parent)


def mail_id_of(reply_id: str, settings: MailSettings) -> str:
    domain = settings.address.partition("@")[2].encode("idna").decode() or "localhost"
    return f"<{reply_id}.suggest@{domain}>"


def compose_mail(
    envelope: Envelope, text: str, mail_id: str, settings: MailSettings, draft: bool = False
) -> bytes:
    addresses = "".join((settings.address, *envelope.to, *envelope.cc))
    # Refolding would turn a long Message-ID into encoded words, which no mail program threads by.
    mail = EmailMessage(policy.SMTP.clone(utf8=not addresses.isascii(), refold_source="none"))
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


def _thread(mail: EmailMessage, mail_id: str, parent: Headers) -> None:
    mail.set_raw("Message-ID", mail_id)
    if _MESSAGE_ID.fullmatch(parent.message_id):
        mail.set_raw("In-Reply-To", parent.message_id)
    chain = (*(parent.references or [parent.in_reply_to]), parent.message_id)
    if ids := [id for id in dict.fromkeys(chain) if _MESSAGE_ID.fullmatch(id)]:
        mail.set_raw("References", "\n ".join([ids[0], *ids[1:][1 - _MOST_REFERENCES :]]))


def _valid(addresses: Iterable[str], left_out: frozenset[str]) -> tuple[str, ...]:
    once = {address.casefold(): address for address in addresses if is_address(address)}
    return tuple(address for key, address in once.items() if key not in left_out)


def _sender(settings: MailSettings) -> str:
    # Not the policy's Address: folding a long name drops its quotation marks.
    named = settings.address and settings.address.isascii()
    return utils.formataddr((_one_line(settings.name[:100]), settings.address)) if named else settings.address


def _one_line(text: str) -> str:
    """No line break, plain or hidden in an encoded word, so the text cannot start a header of its own."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text[:500]).split()).replace("=?", "= ?")
