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
from suggest_app.channels.mail.quotes import refold
from suggest_app.importers import dedup, mail_copies
from suggest_app.importers.blocking_index import BlockingIndex, fingerprints, fingerprints_sought
from suggest_app.importers.dedup import Match, Version, VersionMessage, address_of, differ, stored_versions
from suggest_app.importers.mail_copies import KnownMail
from suggest_app.importers.merging import each_once, merge, twins_of
from suggest_app.importers.threads import Post, Thread

_WITHOUT_A_SYSTEM = {"native", "table"}  # their ids may be mere row numbers


class FileMatcher:
    """Matches the batches of one file, and remembers which tickets its earlier batches took."""

    def __init__(self, may_wait: bool) -> None:
        self._may_wait = may_wait  # questions without an answer enter the queue
        self._is_first: bool | None = None  # nothing of its source was stored before it
        self._taken: set[str] = set()

    def rounds(self, connection: Connection, threads: list[Thread]) -> Iterator[list[Match]]:
        """Yield the matches for threads of one source. Save each round before asking for the next."""
        source = threads[0].source
        if source == "mail":
            yield from ([match_mail(connection, thread, self._may_wait)] for thread in threads)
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
        """Keep the file's later conversations from matching these tickets, which the file itself opened."""
        if self._is_first is False:
            self._taken.update(ticket_ids)


class ContentMatcher:
    """Matches one batch of a file."""

    def __init__(self, connection: Connection, source: str, may_wait: bool, taken: set[str] | None) -> None:
        """Note in `taken` the tickets that the file has matched, as two customers may ask the same.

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
        """Match versions by how they open. Unchanged and long ones go first, lest a short one take theirs."""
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
        """Merge a version into its ticket, or open one. An earlier thread of the batch may share its id."""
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

    def _held_elsewhere(self, read: Version, target: Version) -> dict[int, VersionMessage]:
        """Find the posts that another ticket holds, as when a file spans two periods that nothing linked."""
        others = (one for one in self._by_id.near([read.id], read) if one is not target)
        periods = (one for one in others if dedup.overlaps(one, read) and self._is_same(one, read))
        return dict(twin for one in periods for twin in twins_of(one, read, self._trusts_ids).items())


def match_tweets(connection: Connection, threads: Sequence[Thread]) -> Iterator[Match]:
    """Match tweets by id. A ticket is named after the tweet above its first, and has one customer."""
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
            repeated=[holding[id].message_id for id in ids if id in holding],
        )


def match_mail(connection: Connection, thread: Thread, may_wait: bool) -> Match:
    """Match one thread of mail. It is judged by what is stored, so save it before matching the next."""
    links = _links(thread)
    targets, known = _stored(connection, thread, links)
    repeated = [id for post in thread.posts for id in mail_copies.stored_copies(post, known[post.id])]
    if not (new := [post for post in thread.posts if mail_copies.is_first_copy(post, known[post.id])]):
        return Match(thread, [], targets[thread.posts[-1].id].id, repeated=repeated)
    _refold(connection, thread, new)
    # A ticket is named after its first mail, which may be the last to arrive.
    own = [targets.get(post.id) for post in new if len(known[post.id]) == 1]
    reused = [targets.get(post.id) for post in new if len(known[post.id]) > 1 and not ancestors_of(post)]
    for target in dict.fromkeys(filter(None, map(targets.get, links))):
        is_stranger = target not in own and differ(address_of(thread), target.customer_address)
        if not is_stranger or (target not in reused and audience.belongs(connection, target, thread)):
            new = audience.continue_request(connection, target, new)
            kinds = audience.mark_staff_talk_in(connection, target.id, new)
            return Match(thread, new, target.id, kinds=kinds, repeated=repeated)
    if may_wait and not thread.customer.key:
        audience.make_request(new)
        thread.customer = new[0].author if new[0].role == "user" else thread.customer
    return Match(thread, new, repeated=repeated)


def _stored(
    connection: Connection, thread: Thread, links: list[str]
) -> tuple[dict[str, TicketRef], defaultdict[str, list[KnownMail]]]:
    """Find the tickets and the mails with these Message-IDs.

    Where one id is in several tickets, that of a customer who takes part in the thread wins.
    """
    people = {address for post in thread.posts for address in senders_of(post) | recipients_of(post)}
    targets, known = duplicates.refs_named(connection, "mail", links), defaultdict(list)
    found = duplicates.mail_with_ids(connection, links)
    for mail in sorted(found, key=lambda mail: mail.customer_address in people):
        targets[mail.mail_id] = TicketRef(mail.id, mail.customer_address)
    for mail_id, copy in mail_copies.stored(
        connection, [post.id for post in thread.posts if post.id in targets]
    ):
        known[mail_id].append(copy)
    return targets, known


def _refold(connection: Connection, thread: Thread, new: list[Post]) -> None:
    """Correct each new customer's mail by the one that it answers, which shows what its quote holds."""
    at_hand = {post.id: post.original or post.text for post in thread.posts}
    for post in new:
        if post.role == "user" and post.kind == "public" and (answered := ancestors_of(post)):
            whole = post.original or post.text
            if earlier := at_hand.get(answered[-1]) or mail_copies.whole_text(connection, answered[-1]):
                post.text, before = refold(post.text, whole, earlier), post.text
                post.original = post.original if post.text == before else whole


def _links(thread: Thread) -> list[str]:
    answered = (id for post in thread.posts for id in reversed(ancestors_of(post)))
    return list(filter(None, [*(post.id for post in thread.posts), thread.id, *answered]))
