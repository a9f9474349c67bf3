"""Works out what one more version adds to a conversation. Text that is stored never changes."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator

from suggest_app.importers.dedup import DAY, Match, Version, VersionMessage, differ, is_edit
from suggest_app.importers.threads import Kind, Post, Thread

_REDACTED = "▇"  # what Zendesk leaves of a card number

# Two messages are one when they have the same key, given their place, and pass the test.
Way = tuple[Callable[[int, VersionMessage], Hashable], Callable[[VersionMessage, VersionMessage], bool]]


def each_once(posts: list[Post]) -> list[Post]:
    """Keep one post of each id, as two exports in one import repeat their messages."""
    found: dict[object, Post] = {}
    for number, post in enumerate(posts):
        if (first := found.setdefault(post.id or number, post)) is not post:
            first.kind = _changed_kind(VersionMessage.of(first), VersionMessage.of(post)) or first.kind
    return list(found.values())


def merge(
    known: Version, read: Version, thread: Thread, trusts_ids: bool, elsewhere: dict[int, VersionMessage]
) -> Match:
    """Find the new posts of `read`, and add them to `known` too: the rest of the batch may repeat them.

    `elsewhere` holds, by their places, the posts that another ticket has.
    """
    match = known.match = known.match or Match(thread, [], known.ticket_id)
    twins, is_up_to_date = twins_of(known, read, trusts_ids), read.said[-1].text == known.said[-1].text
    for place, said in enumerate(read.said):
        if twin := twins.get(place):
            _revise(match, twin, said)
        elif reply := known.logged_as(said):
            known.logged.remove(reply)
        elif isinstance(said.origin, Post) and place not in elsewhere:
            known.said.append(said)
            match.new.append(said.origin)
            match.thread.closed = thread.closed
    stored = (twin.origin for twin in (*twins.values(), *elsewhere.values()))
    match.repeated = [*match.repeated, *(origin for origin in stored if isinstance(origin, str))]
    match.closes = (match.closes or (known.is_open and thread.closed and is_up_to_date)) and not match.new
    if not known.ticket_id and all(post.sent_at for post in match.new):
        match.new.sort(key=lambda post: post.sent_at or 0)
    return match


def twins_of(known: Version, read: Version, trusts_ids: bool) -> dict[int, VersionMessage]:
    """Pair the places in `read` with known messages. Each is used once, so words said twice stay two."""
    free, twins = dict(enumerate(known.said)), dict[int, VersionMessage]()
    for key, is_twin in _ways(known.said[0], read.said[0], trusts_ids):
        if not free or len(twins) == len(read.said):
            break
        places = defaultdict[Hashable, deque[int]](deque)
        for place, said in free.items():
            places[key(place, said)].append(place)
        for place, said in enumerate(read.said):
            alike = None if place in twins else places.get(key(place, said))
            if alike and is_twin(free[alike[0]], said):
                twins[place] = free.pop(alike.popleft())
    return twins


def _ways(first: VersionMessage, other_first: VersionMessage, trusts_ids: bool) -> Iterator[Way]:
    """Yield the ways to pair messages, the surest first. A table's message ids may be mere row numbers."""
    gap = abs(first.time - other_first.time) if first.time and other_first.time else 0
    is_other_zone = 60 <= gap < DAY and first.text == other_first.text

    def fits(one: VersionMessage, other: VersionMessage) -> bool:
        is_other_time = differ(one.moment, other.moment) and not is_other_zone
        return not (is_other_time or (trusts_ids and differ(one.id, other.id)))

    if trusts_ids:
        yield lambda _, said: said.id, lambda one, _: bool(one.id)
    yield lambda _, said: (said.text, said.moment), fits
    yield lambda _, said: said.text, fits
    yield lambda _, said: (said.id, said.role), lambda one, other: bool(one.id) and fits(one, other)
    yield lambda _, said: (said.role, said.moment), lambda *pair: fits(*pair) and is_edit(*pair)
    yield lambda place, _: place, lambda *pair: fits(*pair) and is_edit(*pair)
    yield (
        lambda place, said: (place, said.role, said.minute),
        lambda *pair: bool(pair[0].minute) and fits(*pair),
    )


def _revise(match: Match, twin: VersionMessage, said: VersionMessage) -> None:
    if isinstance(twin.origin, Post):
        twin.origin.kind = _changed_kind(VersionMessage.of(twin.origin), said) or twin.origin.kind
    elif kind := _changed_kind(twin, said):
        match.kinds = [*match.kinds, (twin.origin, kind)]
    elif twin.text != said.text and twin.kind == "public":
        match.edited += 1


def _changed_kind(before: VersionMessage, now: VersionMessage) -> Kind | None:
    """Give a message's new kind, if any. A note stays one, as the export that differs may be older."""
    if before.kind in ("note", "automatic"):
        return None
    if _REDACTED in now.text and _REDACTED not in before.text:
        return "note"
    return None if now.kind in (before.kind, "unknown") else now.kind
