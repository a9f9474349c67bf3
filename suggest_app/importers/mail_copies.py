"""Tells a copy of a stored mail from another mail with the same Message-ID.

Some forms, scanners and shops give all their mail one id, so the id alone would lose mail. A list may tag the
subject, add a footer or strip a file, so a copy need not be identical. In doubt they are two mails.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from hashlib import sha256

from store import duplicates
from store.database import Connection
from suggest_app.channels.mail import mime
from suggest_app.importers.dedup import differ, squeezed
from suggest_app.importers.threads import Headers, Post


@dataclass(frozen=True, slots=True)
class KnownMail:
    """What a mail is compared by. Mail that an earlier release stored has no subject or date."""

    text: str
    whole: str
    senders: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()  # SHA-256 digests
    subject: str = ""
    date: int = 0
    replied_to: str | None = None  # the ticket's customer, if this is a reply that was sent from here
    message_id: str = ""  # empty until it is stored


def stored(connection: Connection, mail_ids: Iterable[str]) -> Iterator[tuple[str, KnownMail]]:
    """Yield each stored mail that has one of these Message-IDs, with that id."""
    for mail_id in set(mail_ids):
        for row in duplicates.mail_contents(connection, mail_id):
            headers = row.headers
            mail = KnownMail(
                squeezed(row.text),
                squeezed(row.original or row.text),
                _senders(headers.get("sender", ""), headers.get("via", "")),
                frozenset(duplicates.attachment_digests(connection, row.id)),
                headers.get("subject", ""),
                headers.get("date", 0),
                None if row.import_id else row.customer_address,
                row.id,
            )
            yield mail_id, mail


def is_stored(connection: Connection, post: Post) -> bool:
    return not is_first_copy(post, [mail for _, mail in stored(connection, [post.id])])


def is_first_copy(post: Post, known: list[KnownMail]) -> bool:
    """Say whether a post differs from all `known` mails with its id. If so, it is added to them."""
    mail = _known(post)
    if any(_is_copy(mail, other) for other in known):
        return False
    known.append(mail)
    return True


def stored_copies(post: Post, known: list[KnownMail]) -> list[str]:
    """List the stored messages of which a post is a copy."""
    return [other.message_id for other in known if other.message_id and _is_copy(_known(post), other)]


def _known(post: Post) -> KnownMail:
    headers = post.headers or Headers(post.id)
    return KnownMail(
        squeezed(post.text),
        squeezed(post.original or post.text),
        _senders(post.author.email, headers.via),
        frozenset(sha256(file.content).hexdigest() for file in post.attachments),
        headers.subject,
        headers.date,
    )


def whole_text(connection: Connection, mail_id: str) -> str:
    """Give a stored mail's text as its reader got it, with quotes and signature. It is empty if unknown."""
    for row in duplicates.mail_contents(connection, mail_id)[-1:]:
        sent = mime.attached_mail(row.content) if row.content else None
        return sent[1] if sent else row.original or row.text
    return ""


def _is_copy(mail: KnownMail, other: KnownMail) -> bool:
    says_the_same = _starts_alike(mail.text, other.text) or _starts_alike(mail.whole, other.whole)
    if other.replied_to is not None:  # our own reply, perhaps edited as a draft, unless the customer wrote
        return says_the_same or other.replied_to not in mail.senders
    is_other_sender = bool(mail.senders and other.senders) and not (
        mail.senders <= other.senders or other.senders <= mail.senders
    )
    is_same_subject = mail.subject in other.subject or other.subject in mail.subject
    is_same_sending = is_same_subject and not is_other_sender and not differ(mail.date, other.date)
    return says_the_same and is_same_sending and mail.files <= other.files


def _starts_alike(text: str, other: str) -> bool:
    return text == other or (bool(text and other) and (text.startswith(other) or other.startswith(text)))


def _senders(*addresses: str) -> frozenset[str]:
    return frozenset(address.casefold() for address in addresses if address)
