"""Reads an IMAP folder, and files a copy of each reply in the Sent folder.

A folder is only ever examined, so nothing is deleted, moved or marked as read.
"""

import imaplib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime

from imap_tools import AND, OR, BaseMailBox, Header, MailboxFolderSelectError, MailMessageFlags

from suggest_app.channels.mail import mbox, mime
from suggest_app.channels.mail.parsing import check_size, read_message, read_unreadable
from suggest_app.errors import UserError
from suggest_app.importers.threads import Thread

_BATCH = 50  # mails to a transaction, after which the cursor moves
_BATCH_BYTES = 8 * 1024 * 1024  # so that a batch of large mails stays small in memory
_TRIES = 2  # at one check: a server that answers with nothing mostly has the mail a moment later

_DROPPED = (imaplib.IMAP4.abort, OSError)  # the connection is lost


@dataclass(frozen=True, slots=True)
class FetchedMail:
    """What came of fetching one mail. It has a thread, or a refusal, or neither if it has been deleted."""

    uid: int
    thread: Thread | None = None
    size: int = 0
    is_stub: bool = False
    refusal: str = ""  # what the server did instead of handing it over
    error: Exception | None = None  # set when it dropped the connection


@dataclass(frozen=True, slots=True)
class _Listing:
    size: int
    received: datetime | None


class _Refused(Exception):
    """The server answered a fetch without the data that was asked for."""


class Folder:
    def __init__(self, box: BaseMailBox, name: str) -> None:
        self._box, self._name = box, name
        try:
            box.folder.set(name, readonly=True)
        except MailboxFolderSelectError as error:
            raise UserError(f"The mailbox has no folder {name}. Correct it under Mail settings.") from error
        self.validity = int(box.client.response("UIDVALIDITY")[1][0] or 0)
        self.last_uid = max(self._search("UID *"), default=0)

    def after(self, uid: int) -> list[int]:
        # "n:*" names the last mail even when its UID is below n.
        return [found for found in self._search(f"UID {uid + 1}:*") if found > uid]

    def unanswered_since(self, day: date) -> list[int]:
        return self._search(str(AND(answered=False, deleted=False, draft=False, date_gte=day)))

    def read(self, uids: list[int]) -> Iterator[list[FetchedMail]]:
        """Fetch mails in batches of bounded size, lowest UID first. A lost connection ends the last batch."""
        batch, size = list[FetchedMail](), 0
        for uid in uids:
            batch.append(mail := self._read(uid))
            size += mail.size
            if mail.error or size > _BATCH_BYTES or len(batch) == _BATCH or uid == uids[-1]:
                yield batch
                batch, size = [], 0
            if mail.error:
                raise mail.error

    def stub(self, uid: int, reason: str) -> Thread:
        """Make a thread that stands in for a mail, from its headers if the server gives those."""
        head, listing = b"", None
        with suppress(_Refused, *_DROPPED):
            listing = self._list(uid)
            head = self._section(uid, "HEADER")
        # The UID tells the stubs of two mails apart when nothing else is known of them.
        head = head or f"Subject: Unreadable mail {uid} in {self._name}\r\n".encode()
        return _dated(read_unreadable(head, reason), listing)

    def _read(self, uid: int) -> FetchedMail:
        """Fetch one mail. Each is asked for alone, so that a failure can be laid to the right one."""
        refusal = ""
        try:
            for _ in range(_TRIES):
                try:
                    return self._fetch_mail(uid)
                except _Refused as error:
                    refusal = str(error)
                if uid not in self._search(f"UID {uid}"):  # only a search proves that a mail is gone
                    return FetchedMail(uid)
        except UserError as error:
            return FetchedMail(uid, self.stub(uid, str(error)), is_stub=True)
        except _DROPPED as error:  # Dovecot hangs up on a file that it cannot read
            return FetchedMail(uid, refusal="The server dropped the connection over it", error=error)
        return FetchedMail(uid, refusal=refusal)

    def _fetch_mail(self, uid: int) -> FetchedMail:
        if listing := self._list(uid):
            check_size(listing.size)
        check_size(len(raw := self._section(uid, "")))
        return FetchedMail(uid, _dated(read_message(raw), listing), len(raw))

    def _search(self, criteria: str) -> list[int]:
        return sorted(map(int, self._box.uids(criteria, charset=None)))

    def _list(self, uid: int) -> _Listing | None:
        """Ask for a mail's size and arrival. It can be read without them."""
        with suppress(_Refused):
            for line in self._fetch(uid, "RFC822.SIZE INTERNALDATE"):
                fields = dict(re.findall(r'(RFC822\.SIZE|INTERNALDATE) (\d+|"[^"]*")', str(line)))
                if "RFC822.SIZE" in fields:
                    received = mime.moment(fields.get("INTERNALDATE", "").strip('" ').replace("-", " ", 2))
                    return _Listing(int(fields["RFC822.SIZE"]), received)
        return None

    def _section(self, uid: int, section: str) -> bytes:
        for part in self._fetch(uid, f"BODY.PEEK[{section}]"):
            if isinstance(part, tuple) and part[1].strip():
                return part[1]
        raise _Refused("The server answered without it")

    def _fetch(self, uid: int, items: str) -> list:
        client = self._box.client
        client.response("FETCH")  # drops what came with a refusal, which imaplib would give to this fetch
        try:
            status, parts = client.uid("FETCH", str(uid), f"(UID {items})")
        except imaplib.IMAP4.abort:
            raise
        except imaplib.IMAP4.error as error:
            status, parts = "BAD", [str(error).encode()]
        if status != "OK":
            words = " ".join(parts[-1].decode(errors="replace").split())[:200].rstrip(".")
            raise _Refused(f"The server said: {words}")
        return parts


def _dated(thread: Thread, listing: _Listing | None) -> Thread:
    """Date a mail by the server's clock, as the sender's may be years off."""
    if listing and listing.received:
        thread.posts[0].sent_at = listing.received
    return thread


def sent_folder(box: BaseMailBox) -> str | None:
    """Find the folder that the server marks as Sent, or else one that is named so."""
    listed = box.folder.list()
    marked = [folder.name for folder in listed if "\\Sent" in folder.flags]
    named = [f.name for f in listed if mbox.folder_kind(f.name.split(f.delim or "/")[-1:]) == mbox.SENT]
    return next(iter(marked + named), None)


def open_sent(box: BaseMailBox) -> str:
    if (name := sent_folder(box)) is None:
        box.folder.create(name := "Sent")
    box.folder.set(name, readonly=True)
    return name


def file_copy(box: BaseMailBox, folder: str, mail_id: str, content: bytes) -> None:
    """Put a mail in Sent unless it is there: some providers file their own, and a crash may follow ours."""
    ids = [Header(name, mail_id) for name in ("Message-ID", "X-Microsoft-Original-Message-ID")]
    if not box.uids(OR(header=ids), charset=None):
        box.append(content, folder, flag_set=[MailMessageFlags.SEEN])
