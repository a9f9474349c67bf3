"""Joins what a helpdesk spreads over files and pages: a ticket here, its comments there."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter

from suggest_app.channels.mail.quotes import fold
from suggest_app.importers.dates import parse_date
from suggest_app.importers.files import REPORT_EVERY
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import (
    MAX_MESSAGE_CHARACTERS,
    NOBODY,
    Attachment,
    Failure,
    Item,
    Kind,
    Person,
    Post,
    Role,
    Thread,
    by_customer,
)

_NO_TEXT = "holds no message text. Export the conversations with their threads or comments"


def person_of(record: Record, id: object = None) -> Person:
    name = record.get("name") or f"{text_of(record.get('first'))} {text_of(record.get('last'))}"
    person = Person(text_of(name).strip(), text_of(record.get("email")), text_of(id or record.get("id")))
    return person if person.key else NOBODY


def post_of(
    role: Role | None,
    kind: Kind,
    author: Person,
    *,
    text: object = "",
    html: object = "",
    id: object = "",
    at: object = "",
    files: object = None,
) -> Post:
    """Make a post, from the HTML when there is any, since helpdesks' plain text loses the paragraphs."""
    whole = (html_to_text(text_of(html)) if html else "") or text_of(text).replace("\r\n", "\n").strip()
    folded = fold(whole, author.name) if 0 < len(whole) <= MAX_MESSAGE_CHARACTERS else whole
    original, named = whole if folded != whole else None, tuple(map(_attachment, each(files)))
    return Post(role, folded, text_of(id), parse_date(text_of(at)), author, kind, original, attachments=named)


def _attachment(file: Record) -> Attachment:
    """Read an attachment's name, type, link and size, for which each helpdesk has its own keys."""

    def first(*keys: str) -> str:
        return next(filter(None, (text_of(file.get(key)) for key in keys)), "")

    link = first("content_url", "attachment_url", "url") or text_of(at(file, "_links", "web").get("href"))
    size = first("size", "file_size", "filesize", "content_file_size")
    return Attachment(
        first("file_name", "filename", "name", "content_file_name") or "attachment",
        first("content_type", "mimeType", "content_content_type"),
        link=link,
        stated_size=int(size) if size.isdecimal() and len(size) < 16 else 0,
    )


def assemble(items: Iterable[Item], report: Callable[[float], None]) -> Iterator[Item]:
    """Join the pieces of each ticket by its id. Comments without one join the ticket that they open."""
    groups: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    openings: defaultdict[int, set[tuple[str, str]]] = defaultdict(set)
    nameless = []
    with Spool[Thread]() as spool:
        for item in items:
            if not isinstance(item, Thread) or item.source == "native":
                yield item
                continue
            if item.id:
                groups[item.source, item.id].append(len(spool))
                openings[_opening(item)].add((item.source, item.id))
            elif item.posts:
                nameless.append((len(spool), _opening(item), (item.source, f"from-{item.posts[0].id}")))
            spool.add(item)
        for number, opening, own in nameless:
            groups[next(iter(openings[opening])) if len(openings[opening]) == 1 else own].append(number)
        for count, ((source, id), numbers) in enumerate(groups.items()):
            if not count % (REPORT_EVERY // 10):
                report(count / len(groups))
            yield from _tickets(source, id, list(spool.take(numbers)))


def _tickets(source: str, id: str, pieces: list[Thread]) -> Iterable[Item]:
    """Make a thread for each customer under this id, since two accounts of a helpdesk use the same ids."""
    groups = by_customer(pieces, [piece.customer.key for piece in pieces])
    threads = [thread for own in groups if (thread := _join(source, id, own)).posts]
    return threads or [Failure(f"Conversation {id} of {source.title()}", _NO_TEXT)]


def _opening(thread: Thread) -> int:
    return hash((thread.source, *((post.author.key, *_words(post)) for post in thread.posts[:1])))


def _words(post: Post) -> tuple[str, ...]:
    """Split a post into words. One past the limit is refused later, and its words would fill the memory."""
    return tuple(post.text[:MAX_MESSAGE_CHARACTERS].split())


def _join(source: str, id: str, pieces: list[Thread]) -> Thread:
    posts = [post for piece in pieces for post in piece.posts]
    # A ticket's description has no id of its own. Zendesk repeats it as the first comment.
    repeated = {_words(post) for post in posts if post.id} if source == "zendesk" else set()
    descriptions = [post for post in posts if not post.id and _words(post) not in repeated]
    posts = descriptions[:1] + [post for post in posts if post.id]
    if all(post.sent_at for post in posts):
        posts.sort(key=attrgetter("sent_at"))
    customers = sorted((piece.customer for piece in pieces), key=lambda one: (not one.email, not one.key))
    for post in posts:
        if post.role is None and post.author.key and post.author.key == customers[0].key:
            post.role = "user"
    subject = next((piece.subject for piece in pieces if piece.subject), "")
    return Thread(source, id, posts, subject, customers[0], any(piece.closed for piece in pieces))
