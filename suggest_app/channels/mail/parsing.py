"""One mail as a thread of one post."""

import hashlib
import unicodedata
from datetime import datetime
from email.errors import MessageError
from email.message import Message

from suggest_app.channels.mail import mime
from suggest_app.channels.mail.bounces import written_by
from suggest_app.channels.mail.quotes import fold
from suggest_app.errors import UserError
from suggest_app.importers.cell_values import is_no_reply
from suggest_app.importers.threads import (
    MAX_ATTACHMENT_BYTES,
    MAX_RECORD_BYTES,
    MEGABYTE,
    Attachment,
    Headers,
    Person,
    Post,
    Thread,
)


def check_size(size: int) -> None:
    if size > MAX_RECORD_BYTES:
        raise UserError(f"It is larger than {MAX_RECORD_BYTES // MEGABYTE} MB")


def read_message(raw: bytes, arrived: datetime | None = None) -> Thread:
    """`arrived` stands in for a missing date. Raises UserError for a mail that is damaged or past a limit."""
    try:
        mail = mime.parse(raw)
        pieces = list(mime.contents(mail))
    except (TypeError, ValueError, LookupError, MessageError) as error:
        raise UserError("Its MIME structure is damaged") from error
    if not any(name in mail for name in ("From", "To", "Subject", "Message-ID")):
        raise UserError("It has no mail headers")
    files = [piece for piece in pieces if isinstance(piece, Attachment)]
    whole = "\n\n".join(piece.strip("\n") for piece in pieces if isinstance(piece, str)).strip()
    thread = _thread(mail, unicodedata.normalize("NFC", whole), files, arrived)
    _attach(thread.posts[0], files)
    return thread


def read_unreadable(head: bytes, reason: str) -> Thread:
    """A stand-in made from the headers alone, so that the customer is not forgotten."""
    notice = f"[Suggest could not read this mail. {reason}. Open it in your mail program.]"
    return _thread(mime.parse(head, headers_only=True), notice, [], None)


def _thread(mail: Message, whole: str, files: list[Attachment], arrived: datetime | None) -> Thread:
    subject, author = mime.header_text(mail.get("Subject", "")), _author(mail)
    headers = _headers(mail, whole, files)
    text = fold(whole, author.name)
    post = Post(
        role=None,
        text=text or ("" if headers.in_reply_to else subject),
        id=headers.message_id,
        sent_at=_date(mail) or arrived,
        author=author,
        kind="public" if written_by(mail) == "person" else "automatic",
        original=None if text.split() == whole.split() else whole,
        headers=headers,
    )
    root = (*headers.references, headers.in_reply_to or headers.message_id)[0]
    return Thread("mail", root, [post], subject)


def _attach(post: Post, files: list[Attachment]) -> None:
    """A file past the limit is refused in words that the agent sees; the mail itself still comes in."""
    post.attachments = tuple(file for file in files if len(file.content) <= MAX_ATTACHMENT_BYTES)
    if len(post.attachments) < len(files):
        notice = f"Left out, larger than {MAX_ATTACHMENT_BYTES // MEGABYTE} MB"
        post.attachments += tuple(
            Attachment(f"{notice} - {file.name}.txt", "text/plain", f"{notice}: {file.name}".encode())
            for file in files
            if len(file.content) > MAX_ATTACHMENT_BYTES
        )


def _author(mail: Message) -> Person:
    senders, answered = mime.people(mail, "From"), mime.people(mail, "Reply-To")
    if not senders:
        return Person(mime.header_text(mail.get("From", "")))
    # Contact forms and group addresses send under their own name and put the person in Reply-To.
    to_itself = senders[0].key in {person.key for person in mime.people(mail, "To")}
    return answered[0] if answered and (to_itself or is_no_reply(senders[0].email)) else senders[0]


def _date(mail: Message) -> datetime | None:
    return mime.moment(mail.get("Date", "")) or mime.moment(mail.get("Received", "").rpartition(";")[2])


def _headers(mail: Message, text: str, files: list[Attachment]) -> Headers:
    reply_to, to, cc = (
        tuple(person.email for person in mime.people(mail, name)) for name in ("Reply-To", "To", "Cc")
    )
    return Headers(
        message_id=next(iter(mime.message_ids(mail, "Message-ID")), "") or _content_id(mail, text, files),
        in_reply_to=next(iter(mime.message_ids(mail, "In-Reply-To")), ""),
        references=tuple(mime.message_ids(mail, "References")),
        reply_to=reply_to,
        to=to,
        cc=cc,
    )


def _content_id(mail: Message, text: str, files: list[Attachment]) -> str:
    """The same for the same mail, whichever file or mailbox it came through."""
    facts = [mail.get(name, "") for name in ("From", "To", "Date", "Subject")]
    digest = hashlib.sha256(repr((facts, text.split(), [file.name for file in files])).encode())
    return f"<{digest.hexdigest()[:32]}@suggest.invalid>"
