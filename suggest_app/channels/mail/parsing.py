"""Reads one mail as a thread of one post."""

import hashlib
import unicodedata
from datetime import datetime
from email.message import Message

from suggest_app.channels.mail import mime
from suggest_app.channels.mail.addresses import is_unattended
from suggest_app.channels.mail.bounces import written_by
from suggest_app.channels.mail.compose import OUR_MAIL_ID
from suggest_app.channels.mail.customer import Origin, follows_a_mail, origin_of
from suggest_app.channels.mail.quotes import fold
from suggest_app.channels.mail.signatures import without_signature
from suggest_app.errors import UserError
from suggest_app.importers.threads import (
    MAX_ATTACHMENT_BYTES,
    MAX_RECORD_BYTES,
    MEGABYTE,
    Attachment,
    Headers,
    Post,
    Thread,
)

_SEALED = {  # containers that may hold a mail's whole text, by media type or file name
    ("application/ms-tnef", "application/vnd.ms-tnef", "winmail.dat"): "packed in Outlook's winmail.dat",
    ("application/pkcs7-mime", "application/x-pkcs7-mime", "application/pgp-encrypted"): "encrypted",
}


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise UserError(f"It is larger than {MAX_RECORD_BYTES // MEGABYTE} MB")


def read_message(raw: bytes, arrived: datetime | None = None) -> Thread:
    """Read a mail, or raise UserError if it is damaged or past a limit. `arrived` replaces a missing date."""
    try:
        mail = mime.parse(raw)
        pieces = list(mime.contents(mail))
    except mime.DAMAGE as error:
        raise UserError("Its MIME structure is damaged") from error
    if not any(name in mail for name in ("From", "To", "Subject", "Message-ID")):
        raise UserError("It has no mail headers")
    files = [piece for piece in pieces if isinstance(piece, Attachment)]
    whole = mime.text_of(pieces) or _sealed_notice(files)
    thread = _thread(mail, unicodedata.normalize("NFC", whole), files, arrived)
    _attach(thread.posts[0], files)
    return thread


def read_unreadable(head: bytes, reason: str) -> Thread:
    """Make a stub from the headers alone, so that the customer is not forgotten."""
    return _thread(mime.parse(head, headers_only=True), _notice(reason), [], None)


def _notice(reason: str) -> str:
    return f"[Suggest could not read this mail. {reason}. Open it in your mail program.]"


def _sealed_notice(files: list[Attachment]) -> str:
    """Say why a mail shows no text, if it is in a container that we cannot open."""
    labels = {label for file in files for label in (file.content_type, file.name.lower())}
    return next((_notice(f"Its text is {how}") for kinds, how in _SEALED.items() if labels & set(kinds)), "")


def _thread(mail: Message, whole: str, files: list[Attachment], arrived: datetime | None) -> Thread:
    subject, origin = mime.header_text(mail.get("Subject", "")), origin_of(mail, whole)
    headers, author = _headers(mail, origin, whole, files), origin.author
    is_relayed = origin.via or is_unattended(author.email)
    if is_relayed and not (headers.in_reply_to or headers.references):  # a form's fields are no quote
        text = without_signature(whole.replace("\xa0", " "), author.name) or whole
    else:
        text = fold(whole, author.name, is_reply=follows_a_mail(headers))
    post = Post(
        role=None,
        text=text or ("" if headers.in_reply_to else subject),
        id=headers.message_id,
        sent_at=_date(mail) or arrived,
        author=author,
        kind="public" if written_by(mail, is_relayed=bool(origin.via)) == "person" else "automatic",
        original=None if text.split() == whole.split() else whole,
        headers=headers,
    )
    root = (*headers.references, headers.in_reply_to or headers.message_id)[0]
    return Thread("mail", root, [post], subject)


def _attach(post: Post, files: list[Attachment]) -> None:
    """Attach the files. One past the limit is replaced by a notice, and the mail itself still comes in."""
    post.attachments = tuple(file for file in files if len(file.content) <= MAX_ATTACHMENT_BYTES)
    if len(post.attachments) < len(files):
        notice = f"Left out, larger than {MAX_ATTACHMENT_BYTES // MEGABYTE} MB"
        post.attachments += tuple(
            Attachment(f"{notice} - {file.name}.txt", "text/plain", f"{notice}: {file.name}".encode())
            for file in files
            if len(file.content) > MAX_ATTACHMENT_BYTES
        )


def _date(mail: Message) -> datetime | None:
    return mime.moment(mail.get("Date", "")) or mime.moment(mail.get("Received", "").rpartition(";")[2])


def _headers(mail: Message, origin: Origin, text: str, files: list[Attachment]) -> Headers:
    to, cc, delivered_to = (
        tuple(person.email for person in mime.people(mail, name)) for name in ("To", "Cc", "Delivered-To")
    )
    # Microsoft 365 gives our reply an id of its own, and keeps ours in this header.
    ours = filter(OUR_MAIL_ID.fullmatch, mime.message_ids(mail, "X-Microsoft-Original-Message-ID"))
    date = mime.moment(mail.get("Date", ""))
    return Headers(
        message_id=next(iter([*ours, *mime.message_ids(mail, "Message-ID")]), "")
        or _content_id(mail, text, files),
        in_reply_to=next(iter(mime.message_ids(mail, "In-Reply-To")), ""),
        references=tuple(mime.message_ids(mail, "References")),
        reply_to=origin.reply_to,
        to=to,
        cc=cc,
        via=origin.via,
        delivered_to=next((address for address in delivered_to if address in (*to, *cc)), ""),
        subject=mime.header_text(mail.get("Subject", "")),
        date=int(date.timestamp()) if date else 0,
    )


def _content_id(mail: Message, text: str, files: list[Attachment]) -> str:
    """Make an id that is the same for the same mail, whichever file or mailbox it came through."""
    facts = [mail.get(name, "") for name in ("From", "To", "Date", "Subject")]
    digest = hashlib.sha256(repr((facts, text.split(), [file.name for file in files])).encode())
    return f"<{digest.hexdigest()[:32]}@suggest.invalid>"
