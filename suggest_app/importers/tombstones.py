"""Knows an erased customer's messages again, from hashes alone.

An address or handle is enough. Without one, a message is known by its words together with its id, its
ticket's id or its writer's name, and a long one by its words alone. Two addresses are two customers, who may
well have used one template.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any

from store import erasure, removals
from store.database import Connection
from store.erasure import ErasureScope
from store.removals import Tombstones
from suggest_app.importers.threads import NOBODY, Post, Thread

REASON = "the customer was erased"

_DISTINCT = 80  # characters
_WORLDWIDE_IDS = ("mail", "twitter")
_ROW_NUMBERS = ("native", "table")  # sources whose ids may be no more than that


def tombstones_of(connection: Connection, scope: ErasureScope) -> set[str]:
    common, strays = erasure.texts_shared_with_others(connection, scope), set(scope.message_ids)
    found = set(map(_of_address, scope.addresses))
    for row in erasure.messages_in(connection, scope):
        found.add(_tombstone("stored", row.id if row.id in strays else row.ticket_id))
        found.add(_tombstone("text", row.text))
        found.update(_of_words(row.text, [row.external_id, row.thread_id]))
        if row.id not in strays:
            found.update(_of_own_message(row, common))
    return found


def erased_in(connection: Connection, tombstones: Tombstones) -> ErasureScope:
    """Find what an older copy of the database holds of the customers who were erased since."""
    ticket_ids, message_ids = set(), set()
    for row in erasure.messages_in(connection):
        by_words = _of_words(row.text, [row.thread_id]) if not row.customer_address else []
        erased_at = _latest(tombstones, [_of_address(row.customer_address), *by_words])
        is_old = row.role == "user" and erased_at and row.sent_at <= erased_at
        if is_old or _tombstone("stored", row.ticket_id) in tombstones:
            ticket_ids.add(row.ticket_id)
        elif _tombstone("stored", row.id) in tombstones:
            message_ids.add(row.id)
    return ErasureScope((), ticket_ids, message_ids)


def drop_erased(
    connection: Connection, threads: list[Thread], is_history: bool, skips: Counter[str]
) -> list[Thread]:
    """Leave out what erased customers wrote before their erasure. What they write afterwards is new."""
    if not (tombstones := removals.tombstones(connection)):
        return threads
    for thread in threads:
        if erased_at := _latest(tombstones, _of_thread(thread, tombstones)):
            new = _written_since(thread, erased_at, tombstones, is_history)
        else:
            new = [post for post in thread.posts if not _is_erased_guest(post, thread, tombstones)]
        if left_out := len(thread.posts) - len(new):
            skips[REASON] += left_out
        thread.posts = new
    return [thread for thread in threads if thread.posts]


def _of_own_message(row: Any, common: Collection[str]) -> Iterator[str]:
    if row.source in _WORLDWIDE_IDS and row.thread_id:
        yield _tombstone("thread", row.thread_id)
    if not row.customer_address:
        yield _tombstone("unaddressed", row.text)
    if row.role != "user":
        return
    yield from _of_words(row.text, [_bare(row.customer_address), row.customer_name])
    if len(row.text) >= _DISTINCT and row.text not in common:
        yield _tombstone("distinct", row.text)
    if not (row.thread_id or row.customer_address or row.customer_name):
        yield _tombstone("nameless", row.text)


def _of_thread(thread: Thread, tombstones: Tombstones) -> list[str]:
    """List the tombstones that would mark a thread. One post is enough, as each erased one left its own."""
    post = next((post for post in thread.posts if post.role == "user"), thread.posts[0])
    found = list(map(_of_address, _addresses(thread, post)))
    if _tombstone("text", post.text) in tombstones:  # spares nearly every thread several hashes
        found += _of_post(thread, post, tombstones)
    if post.role != "user" and thread.source in _WORLDWIDE_IDS and post.id != thread.id:  # not a broadcast
        found.append(_tombstone("thread", thread.id))
    return found


def _of_post(thread: Thread, post: Post, tombstones: Tombstones) -> list[str]:
    """List the tombstones that would mark a post. A name, which two may share, is the last resort."""
    addresses = list(map(_bare, _addresses(thread, post)))
    if addresses and _tombstone("unaddressed", post.text) not in tombstones:
        ids = [] if thread.source in _ROW_NUMBERS else [post.id, thread.id]
        return _of_words(post.text, [*addresses, *ids])
    names = addresses or [thread.customer.name or post.author.name]
    found = _of_words(post.text, [post.id, thread.id, *names])
    if len(post.text) >= _DISTINCT:
        found.append(_tombstone("distinct", post.text))
    return found if thread.id or any(names) else [*found, _tombstone("nameless", post.text)]


def _is_erased_guest(post: Post, thread: Thread, tombstones: Tombstones) -> bool:
    """Say whether an erased customer wrote this in someone else's conversation."""
    if post.role != "user" or post.author.email in ("", thread.customer.email):
        return False
    erased_at = tombstones.get(_of_address(post.author.email))
    return erased_at is not None and (post.sent_at is None or post.sent_at <= erased_at)


def _addresses(thread: Thread, post: Post) -> list[str]:
    people = thread.customer, post.author if post.role == "user" else NOBODY
    found = [person.id if thread.source == "twitter" else person.email for person in people]
    if post.headers:
        found += post.headers.reply_to if post.role == "user" else post.headers.to[:1]
    return list(dict.fromkeys(filter(None, found)))


def _written_since(
    thread: Thread, erased_at: datetime, tombstones: Tombstones, is_history: bool
) -> list[Post]:
    """Keep the posts from the customer's first new one on, less quotes, which may repeat what was erased."""

    def is_new(post: Post) -> bool:
        if post.sent_at and post.sent_at <= erased_at:
            return False
        if post.sent_at and post.id:  # they may well say the same again
            return not _latest(tombstones, _of_words(post.text, [post.id]))
        is_known = _latest(tombstones, _of_post(thread, post, tombstones))
        return not is_known and bool(post.sent_at or not is_history)

    new = [post for post in thread.posts if is_new(post)]
    while new and new[0].role != "user" and not new[0].sent_at:
        del new[0]
    for post in new:
        post.original = None
    return new


def _latest(tombstones: Tombstones, wanted: Iterable[str]) -> datetime | None:
    return max((tombstones[key] for key in wanted if key in tombstones), default=None)


def _of_address(address: str) -> str:
    return _tombstone("address", _bare(address))


def _bare(address: str) -> str:
    return address.lstrip("@")


def _of_words(text: str, labels: Iterable[str | None]) -> list[str]:
    return [_tombstone(f"said {label.casefold()}", text) for label in labels if label]


def _tombstone(kind: str, value: str) -> str:
    return sha256(f"{kind}\0{' '.join(value.casefold().split())}".encode(errors="replace")).hexdigest()[:32]
