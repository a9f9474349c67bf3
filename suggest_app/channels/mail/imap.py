"""Reads an IMAP folder, and files a copy of each reply in the Sent folder.

A folder is only ever examined, so nothing is deleted, moved or marked as read.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime

from imap_tools import AND, BaseMailBox, Header, MailboxFetchError, MailboxFolderSelectError, MailMessageFlags

from suggest_app.channels.mail import mbox, mime
from suggest_app.channels.mail.parsing import check_size, read_message, read_unreadable
from suggest_app.errors import UserError
from suggest_app.importers.threads import Thread

_BATCH = 50
_BATCH_BYTES = 8 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class FetchedMail:
    uid: int
    thread: Thread


@dataclass(frozen=True, slots=True)
class _Listing:
    uid: int
    size: int
    received: datetime | None


class Folder:
    def __init__(self, box: BaseMailBox, name: str) -> None:
        self._box = box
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
        """In batches of bounded size, lowest UID first. A mail deleted meanwhile is passed over."""
        for start in range(0, len(uids), _BATCH):
            batch: list[_Listing] = []
            for listing in self._list(uids[start : start + _BATCH]):
                if batch and listing.size + sum(other.size for other in batch) > _BATCH_BYTES:
                    yield self._read(batch)
                    batch = []
                batch.append(listing)
            yield self._read(batch)

    def _search(self, criteria: str) -> list[int]:
        return sorted(map(int, self._box.uids(criteria, charset=None)))

    def _list(self, uids: list[int]) -> list[_Listing]:
        lines = [line.decode("latin-1") for line in self._fetch(uids, "RFC822.SIZE INTERNALDATE") if line]
        listings = (_listing(line) for line in lines if "RFC822.SIZE" in line)
        return sorted(listings, key=lambda listing: listing.uid)

    def _read(self, batch: list[_Listing]) -> list[FetchedMail]:
        return [FetchedMail(listing.uid, thread) for listing in batch if (thread := self._thread(listing))]

    def _thread(self, listing: _Listing) -> Thread | None:
        try:
            check_size(listing.size)
            if (raw := self._section(listing.uid, "")) is None:
                return None
            thread = read_message(raw)
        except (UserError, MailboxFetchError) as error:
            reason = str(error) if isinstance(error, UserError) else "The server would not hand it over"
            thread = read_unreadable(self._section(listing.uid, "HEADER") or b"", reason)
        # The server's clock, as the sender's may be years off.
        thread.posts[0].sent_at = listing.received or thread.posts[0].sent_at
        return thread

    def _section(self, uid: int, section: str) -> bytes | None:
        parts = self._fetch([uid], f"BODY.PEEK[{section}]")
        return next((part[1] for part in parts if isinstance(part, tuple)), None)

    def _fetch(self, uids: list[int], items: str) -> list:
        status, parts = self._box.client.uid("FETCH", ",".join(map(str, uids)), f"(UID {items})")
        if status != "OK":
            raise MailboxFetchError((status, parts), "OK")
        return parts


def sent_folder(box: BaseMailBox) -> str | None:
    """The folder that the server marks as Sent, or else one that is named so."""
    listed = box.folder.list()
    marked = [folder.name for folder in listed if "\\Sent" in folder.flags]
    named = [f.name for f in listed if mbox.folder_kind(f.name.split(f.delim or "/")[-1:]) == mbox.SENT]
    return next(iter(marked + named), None)


def _listing(line: str) -> _Listing:
    fields = dict(re.findall(r'(UID|RFC822\.SIZE|INTERNALDATE) (\d+|"[^"]*")', line))
    received = mime.moment(fields.get("INTERNALDATE", "").strip('" ').replace("-", " ", 2))
    return _Listing(int(fields["UID"]), int(fields["RFC822.SIZE"]), received)


def open_sent(box: BaseMailBox) -> str:
    if (name := sent_folder(box)) is None:
        box.folder.create(name := "Sent")
    box.folder.set(name, readonly=True)
    return name


def file_copy(box: BaseMailBox, folder: str, mail_id: str, content: bytes) -> None:
    """Some providers file a copy themselves, and a crash may have come after ours."""
    if not box.uids(AND(header=Header("Message-ID", mail_id)), charset=None):
        box.append(content, folder, flag_set=[MailMessageFlags.SEEN])
