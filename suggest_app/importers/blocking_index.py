"""Finds the stored conversations that a version might be: by its id, or by how it opens."""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Hashable, Iterable
from hashlib import blake2b

from suggest_app.importers.dedup import DAY, Version, shared_length

_NEIGHBOURS = 10


class BlockingIndex:
    """Keeps versions in sorted blocks, so that only neighbours are tried: thousands may open with "Hi"."""

    def __init__(self) -> None:
        self._blocks: defaultdict[Hashable, list[Version]] = defaultdict(list)

    def __contains__(self, label: Hashable) -> bool:
        return bool(self._blocks.get(label))

    def put(self, label: Hashable, version: Version) -> None:
        if block := self._blocks[label]:
            insort(block, version, key=_order)
        else:
            block.append(version)

    def take(self, label: Hashable, version: Version) -> None:
        block = self._blocks[label]
        del block[block.index(version, bisect_left(block, _order(version), key=_order) if block[1:2] else 0)]

    def near(self, labels: Iterable[Hashable], read: Version) -> list[Version]:
        """List the likely versions: first those that share the longest start, and of these the shortest."""
        found = list(dict.fromkeys(one for label in labels for one in self._around(label, read)))
        if len(found) > 1:
            found.sort(key=lambda one: (-shared_length(one, read), len(one.said)))
        return found

    def _around(self, label: Hashable, read: Version) -> list[Version]:
        block = self._blocks.get(label, [])
        if len(block) <= _NEIGHBOURS:
            return block
        *about, texts = _order(read)
        shorter = (
            bisect_left(block, (*about, texts[:n]), key=_order) for n in range(1, len(texts[:_NEIGHBOURS]))
        )
        place = bisect_left(block, (*about, texts), key=_order)
        neighbours = block[max(place - _NEIGHBOURS // 2, 0) : place + _NEIGHBOURS // 2]
        return neighbours + [block[start] for start in shorter if start < len(block)]


def fingerprints(version: Version, has_id: bool) -> list[int]:
    """Hash the opening words, and who wrote when. Renumbering changes neither, and an edit only one."""
    first, customer = version.said[0], version.address or version.name
    facts: list[object] = [(has_id, customer, first.time and first.time // DAY, first.text)]
    if customer and first.minute:
        facts.append((customer, first.minute))
    return [int.from_bytes(blake2b(ascii(each).encode(), digest_size=7).digest()) for each in facts]


def fingerprints_sought(read: Version) -> set[int]:
    """Give the fingerprints to look for. Where only an id tells conversations apart, it must agree."""
    may_have_id = bool(not read.id or read.address or read.said[0].time)
    return {*fingerprints(read, False), *fingerprints(read, may_have_id)}


def _order(version: Version) -> tuple[int, str, str, list[str]]:
    return version.said[0].moment or 0, version.address or version.name, version.subject, version.texts
