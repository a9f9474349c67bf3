"""Finds the ticket that each thread belongs to, and which of its messages are new.

Tweets and mail have ids that are unique in the world, and name what they answer. Tables, JSON Lines and
helpdesks go by content: a version is sought under its id, then by how it opens, and last as another period
under its id.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from store import duplicates
from store.database import Connection
from store.duplicates import TicketRef
from suggest_app.channels.mail import audience
from suggest_app.channels.mail.audience import ancestors_of, recipients_of, senders_of
from suggest_app.importers import dedup
from suggest_app.importers.blocking_index import BlockingIndex, fingerprints, fingerprints_sought
from suggest_app.importers.dedup import Match, Version, address_of, differ, squeezed, stored_versions
from suggest_app.importers.merging import each_once, merge, twins_of
from suggest_app.importers.threads import Post, Thread

_WITHOUT_A_SYSTEM = {"native", "table"}  # their ids may be mere row numbers

Texts = defaultdict[str, list[str | None]]  # by Message-ID; None for mail that was sent from here


class FileMatcher:
    """Remembers from one batch of a file to the next."""

    def __init__(self, may_wait: bool) -> None:
        self._may_wait = may_wait  # questions without an answer enter the queue
        self._is_first: bool | None = None  # nothing of its source was stored before it
        self._taken: set[str] = set()

    def rounds(self, connection: Connection, threads: list[Thread]) -> Iterator[list[Match]]:
        """Save each round of matches before asking for the next. The threads have one source."""
        source = threads[0].source
        if source == "mail":
            yield from ([match_mail(connection, thread)] for thread in threads)
            return
        if self._is_first is None:
            self._is_first = not duplicates.has_tickets(connection, source)
        if source != "twitter":
            taken = None if self._is_first else self._taken
            yield ContentMatcher(connection, source, self._may_wait, taken).match(threads)
        elif self._is_first and threads[0].origin:  # their reader leaves no tweet twice in a file
            yield [Match(thread, thread.posts) for thread in threads]
        else:
            yield list(match_tweets(connection, threads))

    def keep_apart(self, ticket_ids: list[str]) -> None:
        """No later conversation of the file is a version of these, which the file itself opened."""
        if self._is_first is False:
            self._taken.update(ticket_ids)


class ContentMatcher:
    """Matches one batch of a file."""

    def __init__(self, connection: Connection, source: str, may_wait: bool, taken: set[str] | None) -> None:
        """Two customers may ask the same, so a ticket is `taken` by one conversation of a file only.

        It is None when no ticket of this source is older than the file.
        """
        self._connection, self._source, self._may_wait, self._taken = connection, source, may_wait, taken
        self._trusts_ids = source not in _WITHOUT_A_SYSTEM
        self._by_id, self._loaded = BlockingIndex(), dict[str, Version]()

    def match(self, threads: Sequence[Thread]) -> list[Match]:
        for thread in threads:
            thread.posts = each_once(thread.posts)
        versions = list(map(Version.of, threads))
        ids = {read.id for read in versions} - {""}
        for stored in self._load(duplicates.tickets_named(self._connection, self._source, ids)):
            self._by_id.put(stored.id, stored)
        targets = {read: target for read in versions if (target := self._under_id(read))}
        if self._taken is not None and not self._trusts_ids:
            self._taken.update(stored.ticket_id for stored in targets.values())
            targets |= self._by_opening([read for read in versions if read not in targets], self._taken)
        placed = [
            self._place(read, thread, targets.get(read))
            for read, thread in zip(versions, threads, strict=True)
        ]
        return list({id(match): match for match in placed}.values())

    def _load(self, ticket_ids: set[str]) -> Iterator[Version]:
        for stored in stored_versions(self._connection, ticket_ids - self._loaded.keys()):
            self._loaded[stored.ticket_id] = stored
        return filter(None, map(self._loaded.get, sorted(ticket_ids)))

    def _is_same(self, known: Version, read: Version) -> bool:
        if self._trusts_ids:
            return dedup.is_same_ticket(known, read)
        return dedup.is_same(known, read, self._may_wait)

    def _under_id(self, read: Version) -> Version | None:
        if read.id not in self._by_id:
            return None
        return next((one for one in self._by_id.near([read.id], read) if self._is_same(one, read)), None)

    def _by_opening(self, versions: list[Version], taken: set[str]) -> Iterator[tuple[Version, Version]]:
        """Unchanged ones choose first and then the longest, so that a short one takes no other's ticket."""
        sought = {read: fingerprints_sought(read) for read in versions}
        digests = duplicates.fingerprints_among(self._connection, self._source, set().union(*sought.values()))
        index, free = (
            BlockingIndex(),
            {ticket: each for ticket, each in digests.items() if ticket not in taken},
        )
        for stored in self._load(set(free)):
            for fingerprint in free[stored.ticket_id]:
                index.put(fingerprint, stored)
        for only_unchanged in True, False:
            for read in sorted(sought, key=lambda read: -len(read.said)):
                alike = (
                    one
                    for one in index.near(sought[read], read)
                    if not only_unchanged or one.texts == read.texts
                )
                if found := next((one for one in alike if self._is_same(one, read)), None):
                    for fingerprint in free[found.ticket_id]:
                        index.take(fingerprint, found)
                    taken.add(found.ticket_id)
                    del sought[read]
                    yield read, found

    def _place(self, read: Version, thread: Thread, target: Version | None) -> Match:
        """An earlier thread of the batch may have changed what is known under the id."""
        if target is None or (target.match and target.id == read.id):
            target = self._under_id(read) or self._other_period(read)
        if target is None:
            digests = () if self._trusts_ids else fingerprints(read, bool(read.id))
            read.match = Match(thread, list(thread.posts), fingerprints=digests)
            if read.id:
                self._by_id.put(read.id, read)
            return read.match
        return merge(target, read, thread, self._trusts_ids, self._held_elsewhere(read, target))

    def _other_period(self, read: Version) -> Version | None:
        if self._trusts_ids or read.id not in self._by_id:
            return None
        return next(
            (one for one in self._by_id.near([read.id], read) if dedup.is_other_period(one, read)), None
        )

    def _held_elsewhere(self, read: Version, target: Version) -> set[int]:
        """Two periods that nothing linked have a ticket each, and a file that spans them repeats both."""
        others = (one for one in self._by_id.near([read.id], read) if one is not target)
        periods = (one for one in others if dedup.overlaps(one, read) and self._is_same(one, read))
        return {place for one in periods for place in twins_of(one, read, self._trusts_ids)}


def match_tweets(connection: Connection, threads: Sequence[Thread]) -> Iterator[Match]:
    """A ticket is named after the tweet above its first. Each customer under one tweet has their own."""
    wanted = {post.id for thread in threads for post in thread.posts} | {thread.id for thread in threads}
    holding = duplicates.refs_of_messages(connection, "twitter", wanted)
    named = duplicates.refs_named(connection, "twitter", wanted)
    for thread in threads:
        address, ids = address_of(thread), [post.id for post in thread.posts]
        sharing = filter(None, [*map(holding.get, ids), *map(named.get, ids)])
        targets = [target for target in sharing if not differ(address, target.customer_address)]
        above = holding.get(thread.id) or named.get(thread.id)
        if above and address in ("", above.customer_address):
            targets.append(above)
        yield Match(
            thread,
            [post for post in thread.posts if post.id not in holding],
            targets[0].id if targets else "",
        )


def match_mail(connection: Connection, thread: Thread) -> Match:
    """Mail is judged by what is stored, so each thread must be saved before the next is matched."""
    links = _links(thread)
    targets, texts = _stored(connection, thread, links)
    if not (new := [post for post in thread.posts if _is_first_copy(post, texts[post.id])]):
        return Match(thread, [])
    # A ticket is named after its first mail, which may be the last to arrive.
    own = [targets.get(post.id) for post in new if len(texts[post.id]) == 1]
    reused = [targets.get(post.id) for post in new if len(texts[post.id]) > 1 and not ancestors_of(post)]
    for target in dict.fromkeys(filter(None, map(targets.get, links))):
        is_stranger = target not in own and differ(address_of(thread), target.customer_address)
        if not is_stranger or (target not in reused and audience.belongs(connection, target, thread)):
            kinds = audience.mark_staff_talk_in(connection, target.id, new)
            return Match(thread, new, target.id, kinds=kinds)
    return Match(thread, new)


def _stored(connection: Connection, thread: Thread, links: list[str]) -> tuple[dict[str, TicketRef], Texts]:
    """Where a Message-ID is in several tickets, that of a customer who takes part comes last, and wins."""
    people = {address for post in thread.posts for address in senders_of(post) | recipients_of(post)}
    targets, texts = duplicates.refs_named(connection, "mail", links), Texts(list)
    found = duplicates.mail_with_ids(connection, links)
    for mail in sorted(found, key=lambda mail: mail.customer_address in people):
        targets[mail.mail_id] = TicketRef(mail.id, mail.customer_address)
        texts[mail.mail_id].append(squeezed(mail.text) if mail.import_id else None)
    return targets, texts


def _is_first_copy(post: Post, texts: list[str | None]) -> bool:
    """Some senders reuse a Message-ID, so a copy must also say the same. A list may add its footer."""
    text = squeezed(post.text)
    if any(other is None or text.startswith(other) or other.startswith(text) for other in texts):
        return False
    texts.append(text)
    return True


def _links(thread: Thread) -> list[str]:
    answered = (id for post in thread.posts for id in reversed(ancestors_of(post)))
    return list(filter(None, [*(post.id for post in thread.posts), thread.id, *answered]))
