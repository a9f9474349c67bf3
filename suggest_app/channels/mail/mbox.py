"""Reads .eml files, mboxes and Maildirs into threads, and tells Sent and spam folders by their names.

A first pass records only where each mail lies and which it answers. The second reads one thread at a time,
so no file is held in memory.
"""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from pathlib import Path

from suggest_app.channels.mail import mime
from suggest_app.channels.mail.addresses import shares_organisation
from suggest_app.channels.mail.audience import ancestors_of, is_announcement, recipients_of, senders_of
from suggest_app.channels.mail.mime import moment
from suggest_app.channels.mail.parsing import check_size, read_message
from suggest_app.errors import UserError
from suggest_app.importers.threads import Failure, Item, Post, Skip, Thread

SENT = "sent"

_LONGEST_LINE = 64 * 1024
_PADDING = "\xef\xbb\xbf \t\r\n"  # with UTF-8's byte-order mark, as Latin-1 reads it
_HEADER = re.compile(r"(?a)[A-Za-z][\w-]*:")
_MAIL_HEADER = re.compile(r"(?im)^(from|to|subject|date|message-id|received|return-path|mime-version):")
_SEPARATOR = re.compile(r"From (?:\S*@\S*|-|MAILER-DAEMON|(?=.*\d{4}).*\d:\d\d.*)?\s*")
_SEPARATOR_DATE = re.compile(r"(\w{3}) +(\d\d?) (\d\d?:[\d:]+) (?:(\S+) )?(\d{4})(?: ([+-]\d{4}))?")
_FLAGS = re.compile(r"[:;!_]2,([A-Za-z]*)$")  # Windows tools replace the colon

_FIRST_PASS = 0.2  # its share of the work
_LONGEST_HEAD = 128 * 1024
_END_OF_HEAD = re.compile(rb"\S[ \t]*\r?\n\r?\n")
_LINKS = re.compile(rb"(?im)^(?:message-id|in-reply-to|references|x-gmail-labels):.*\n(?:[ \t].*\n)*")


_MEANINGS = {
    "spam": "spam|junk(?: e-?mail|-e-mail)?|bulk mail|courrier indésirable|correo no deseado"
    "|posta indesiderata|спам|迷惑メール",
    "trash": "trash|bin|deleted (?:items|messages)|papierkorb|gelöschte elemente|corbeille|papelera|cestino"
    "|prullenbak|lixeira|kosz|корзина|ゴミ箱",
    "draft": "drafts?|outbox|entw(?:urf|ürfe)|brouillons?|borrador(?:es)?|bozz[ae]|concept(?:en)?|rascunhos?"
    "|черновики|下書き",
    "chat": "chats?",
    SENT: "sent(?: items| mail| messages)?|gesendet(?:e (?:elemente|objekte))?"
    "|(?:messages |éléments )?envoyés?|(?:elementos |itens )?enviados?|posta inviata|inviat[io]"
    "|verzonden(?: items)?|wysłane|отправленные|送信済み",
}


def folder_kind(names: Iterable[str]) -> str:
    """Name a folder's kind: "spam", "trash", "draft", "chat", SENT or "". Kinds to leave out come first."""
    folded = [name.strip(' "').casefold() for name in names]
    matches = (kind for kind, words in _MEANINGS.items() if any(re.fullmatch(words, name) for name in folded))
    return next(matches, "")


@dataclass(frozen=True, slots=True)
class MailLocation:
    path: Path
    start: int
    size: int
    folders: tuple[str, ...]  # names that may say "Sent" or "Junk"
    share: float = 0.0  # how far into its mbox or Maildir it lies
    number: int = 0  # within an mbox, from 1
    arrived: datetime | None = None

    def __str__(self) -> str:
        return f"{self.path.name}, mail {self.number}" if self.number else self.path.name

    def read(self, limit: int | None = None) -> bytes:
        with self.path.open("rb") as file:
            file.seek(self.start)
            raw = file.read(self.size if limit is None else min(limit, self.size))
        raw = raw if b"\n" in raw else raw.replace(b"\r", b"\n")  # old Mac programs end lines with CR
        return re.sub(rb"\n>(>*From )", rb"\n\1", raw) if self.number else raw


def looks_like_mail(head: bytes) -> bool:
    """Say whether a file that starts with these bytes is an .eml or an mbox."""
    text = b"\n".join(head.splitlines()).decode("latin-1").lstrip(_PADDING)
    if text.startswith("From "):
        return bool(_HEADER.match(text.partition("\n")[2]) or _MAIL_HEADER.search(text))
    names = {name.lower() for name in _MAIL_HEADER.findall(text)}
    return bool(_HEADER.match(text)) and (len(names) >= 2 or bool(names & {"received", "return-path"}))


def is_maildir(folder: Path) -> bool:
    # Archives drop empty folders, so one of the two may be missing.
    parts = [folder / name for name in ("cur", "new") if (folder / name).is_dir()]
    return len(parts) == 2 or any(
        re.match(r"\d{9,}\.", file.name) for part in parts for file in part.iterdir()
    )


def locations_in(path: Path) -> Iterator[MailLocation]:
    if path.is_dir():
        return _maildir(path)
    with path.open(encoding="latin-1") as file:
        is_mbox = file.read(1024).lstrip(_PADDING).startswith("From ")
    return _mbox(path) if is_mbox else iter([MailLocation(path, 0, path.stat().st_size, _sent_folder(path))])


def _sent_folder(path: Path) -> tuple[str, ...]:
    """Give a loose file's folder only if it is Sent. The file was picked on purpose, so it is no spam."""
    return (path.parent.name,) if path.parent.name.casefold().startswith("sent") else ()


def _maildir(top: Path) -> Iterator[MailLocation]:
    files = sorted(top.rglob("*"))
    for number, file in enumerate(files):
        if file.parent.name in ("cur", "new") and not file.name.startswith(".") and file.is_file():
            flags = found[1] if (found := _FLAGS.search(file.name)) else ""
            implied = [name for flag, name in (("D", "Drafts"), ("T", "Trash")) if flag in flags]
            folders = *file.parents[1].name.split("."), *implied
            yield MailLocation(file, 0, file.stat().st_size, folders, number / len(files))


def _mbox(path: Path) -> Iterator[MailLocation]:
    folder = path.parent.stem if path.name == "mbox" else path.stem  # Apple Mail writes Sent.mbox/mbox
    start, number, arrived, size = 0, 0, None, path.stat().st_size
    for offset, separator in _separators(path):
        if number:
            yield MailLocation(path, start, offset - start, (folder,), start / size, number, arrived)
        start, number, arrived = offset + len(separator), number + 1, _separator_date(separator)


def _separators(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each "From " line that headers follow, then the end of the file. Prose may start so too."""
    offset, previous, first = 0, "", True
    with path.open(encoding="latin-1", newline="") as file:  # a character a byte, and any line end
        for line in iter(partial(file.readline, _LONGEST_LINE), ""):
            if first and "From " in previous:
                first = False
                yield offset - len(previous), previous
            elif previous[:5] == "From " and _HEADER.match(line) and _SEPARATOR.fullmatch(previous[:300]):
                yield offset - len(previous), previous
            offset, previous = offset + len(line), line
    yield offset, ""


def _separator_date(separator: str) -> datetime | None:
    """Read the date of a "From " line. Gmail Takeout puts the zone before the year."""
    if not (found := _SEPARATOR_DATE.search(separator[:300])):
        return None
    month, day, time, zone, year, late_zone = found.groups()
    return moment(f"{day} {month} {year} {time} {zone or late_zone or '+0000'}")


class _Conversations:
    """Groups mails that share a message id, directly or through others. Subjects play no part."""

    def __init__(self) -> None:
        self._leaders: dict[str, str] = {}
        self._mails: list[tuple[str, MailLocation, bool]] = []

    @property
    def mail_count(self) -> int:
        return len(self._mails)

    def add(self, place: MailLocation, ids: list[str], sent: bool) -> None:
        leader = self._leader(ids[0] if ids else str(len(self._mails)))
        for other in ids[1:]:
            self._leaders[self._leader(other)] = leader
        self._mails.append((leader, place, sent))

    def _leader(self, key: str) -> str:
        while (above := self._leaders.setdefault(key, key)) != key:
            self._leaders[key] = key = self._leaders[above]
        return key

    def __iter__(self) -> Iterator[list[tuple[MailLocation, bool]]]:
        groups = defaultdict(list)
        for key, place, sent in self._mails:
            groups[self._leader(key)].append((place, sent))
        return iter(groups.values())


def read_mail(paths: Sequence[Path], report: Callable[[float], None] = lambda share: None) -> Iterator[Item]:
    """Read the files into threads, which may span them: answers lie in Sent. `report` raises to cancel."""
    conversations = _Conversations()
    for number, path in enumerate(paths):
        try:
            for place in locations_in(path):
                report(_FIRST_PASS * (number + place.share) / len(paths))
                yield from _index(place, conversations)
        except OSError as error:
            yield Failure(path.name, f"It cannot be read ({error.strerror})")
    yield from _read_all(conversations, report)


def _read_all(conversations: _Conversations, report: Callable[[float], None]) -> Iterator[Item]:
    done = count(1)
    for mails in conversations:
        threads = []
        for place, sent in mails:
            report(_FIRST_PASS + (1 - _FIRST_PASS) * next(done) / conversations.mail_count)
            try:
                threads.append(_read(place, sent))
            except (UserError, OSError) as error:
                yield Failure(str(place), str(error))
        yield from _join(_oldest_first(threads))


def _index(place: MailLocation, conversations: _Conversations) -> Iterator[Skip]:
    start = place.read(_LONGEST_HEAD).removeprefix(BOM_UTF8) + b"\n"
    head = start[: found.end()] if (found := _END_OF_HEAD.search(start)) else start
    links = mime.parse(b"".join(_LINKS.findall(head)))
    meaning = folder_kind([*place.folders, *mime.header_text(links.get("X-Gmail-Labels", "")).split(",")])
    if meaning in ("", SENT):
        ids = [
            id for name in ("References", "In-Reply-To", "Message-ID") for id in mime.message_ids(links, name)
        ]
        conversations.add(place, ids, sent=meaning == SENT)
    else:
        yield Skip(meaning)


def _join(mails: list[Thread]) -> list[Thread]:
    """Join mails into threads, each after the one that it answers.

    Strangers stay apart who answer one announcement, or to whom a contact form gave one Message-ID.
    """
    threads: list[Thread] = []
    by_copy: dict[tuple[str, ...], Thread] = {}
    by_mail: dict[str, Thread | None] = {}  # None when the id leads to several
    by_opening: dict[frozenset[str], Thread] = {}
    for mail in mails:
        post = mail.posts[0]
        copy, answered = (post.id, *sorted(senders_of(post))), ancestors_of(post)[::-1]
        sides = _sides(post) if answered else []
        found = [by_copy.get(copy), *map(by_mail.get, answered), *map(by_opening.get, sides)]
        if thread := next(filter(None, found), None):
            thread.posts.append(post)
        else:
            threads.append(thread := mail)
        if len(thread.posts) > 1 or not is_announcement(post):
            by_copy[copy] = thread
            by_mail[post.id] = thread if by_mail.get(post.id, thread) is thread else None
            by_opening.update(dict.fromkeys(_sides(thread.posts[0]), thread))
    return threads


def _sides(post: Post) -> list[frozenset[str]]:
    """Pair the writer with each reader. One address alone may be the team's, which is in every thread."""
    return [frozenset((post.author.email.casefold(), reader)) for reader in sorted(recipients_of(post))]


def _read(place: MailLocation, sent: bool) -> Thread:
    check_size(place.size)
    thread = read_message(place.read(), place.arrived)
    post = thread.posts[0]
    if sent and not _is_from_a_form(post):
        post.role = "assistant"
    return thread


def _is_from_a_form(post: Post) -> bool:
    """Say whether a contact form sent this through the team's account, which Gmail labels as sent too."""
    readers = recipients_of(post)
    if post.headers and post.headers.via:
        return shares_organisation(post.headers.via, readers)
    return readers == {post.author.email.casefold()} and not ancestors_of(post)


def _oldest_first(threads: list[Thread]) -> list[Thread]:
    """Sort by date, but never put an answer before its question: senders' clocks are often wrong."""
    dated: dict[str, datetime] = {}
    earliest = datetime.min.replace(tzinfo=UTC)
    threads.sort(key=lambda thread: (len(ancestors_of(thread.posts[0])), thread.posts[0].sent_at or earliest))
    for post in (thread.posts[0] for thread in threads):
        asked = next((dated[id] for id in reversed(ancestors_of(post)) if id in dated), None)
        if asked and (post.sent_at is None or post.sent_at <= asked):
            post.sent_at = asked + timedelta(seconds=1)
        if post.sent_at:
            dated[post.id] = post.sent_at
    return sorted(threads, key=lambda thread: thread.posts[0].sent_at or earliest)
