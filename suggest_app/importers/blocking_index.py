"""Finding the stored conversations that a version might be: by its id, or by how it opens."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable
from hashlib import blake2b

from suggest_app.importers.dedup import DAY, Version, shared_length

_NEIGHBOURS = 10


class BlockingIndex:
    """Thousands of conversations may open with "Hi". A shelf is sorted, so only neighbours are tried."""

    def __init__(self) -> None:
        self._shelves: defaultdict[Hashable, list[Version]] = defaultdict(list)

    def __contains__(self, label: Hashable) -> bool:
        return bool(self._shelves.get(label))

    def put(self, label: Hashable, version: Version) -> None:
        if shelf := self._shelves[label]:
            insort(shelf, version, key=_order)
        else:
            shelf.append(version)

    def take(self, label: Hashable, version: Version) -> None:
        shelf = self._shelves[label]
        del shelf[shelf.index(version, bisect_left(shelf, _order(version), key=_order) if shelf[1:2] else 0)]

    def near(self, labels: Iterable[Hashable], read: Version) -> list[Version]:
        """Those that share the longest start first, and of these the shortest."""
        found = list(dict.fromkeys(one for label in labels for one in self._around(label, read)))
        if len(found) > 1:
            found.sort(key=lambda one: (-shared_length(one, read), len(one.said)))
        return found

    def _around(self, label: Hashable, read: Version) -> list[Version]:
        shelf = self._shelves.get(label, [])
        if len(shelf) <= _NEIGHBOURS:
            return shelf
        *about, texts = _order(read)
        shorter = (
            bisect_left(shelf, (*about, texts[:n]), key=_order) for n in range(1, len(texts[:_NEIGHBOURS]))
        )
        place = bisect_left(shelf, (*about, texts), key=_order)
        neighbours = shelf[max(place - _NEIGHBOURS // 2, 0) : place + _NEIGHBOURS // 2]
        return neighbours + [shelf[start] for start in shorter if start < len(shelf)]


def fingerprints(version: Version, has_id: bool) -> list[int]:
    """Of its opening words, and of who wrote when: renumbering changes neither, and an edit only one."""
    first, customer = version.said[0], version.address or version.name
    facts: list[object] = [(has_id, customer, first.time and first.time // DAY, first.text)]
    if customer and first.minute:
        facts.append((customer, first.minute))
    return [int.from_bytes(blake2b(ascii(each).encode(), digest_size=7).digest()) for each in facts]


def fingerprints_sought(read: Version) -> set[int]:
    """When an id is all that tells a conversation from others, one with another id is another."""
    may_have_id = bool(not read.id or read.address or read.said[0].time)
    return {*fingerprints(read, False), *fingerprints(read, may_have_id)}


def _order(version: Version) -> tuple[int, str, str, list[str]]:
    return version.said[0].moment or 0, version.address or version.name, version.subject, version.texts
