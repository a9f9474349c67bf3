"""Keeps values on disk, so that a reader can reorder a file larger than memory."""

import marshal
import pickle
from array import array
from collections.abc import Iterable, Iterator
from itertools import accumulate
from tempfile import TemporaryFile
from typing import Generic, Self, TypeVar

Value = TypeVar("Value")

_BEHIND, _AHEAD = 512, 1536  # bytes read around a value: a few rows on each side


class Spool(Generic[Value]):
    """A list on disk, at eight bytes of memory a value. Add everything first, then read in any order."""

    def __init__(self, *, is_plain: bool = False) -> None:
        """Set `is_plain` for values made only of built-in types, which can be packed faster."""
        codec = marshal if is_plain else pickle
        self._pack, self.unpack = codec.dumps, codec.loads
        self._file = TemporaryFile()  # noqa: SIM115
        self.offsets = array("q", [0])
        self._low, self._block = 0, b""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Value]:
        return self.take(range(len(self)))

    def take(self, numbers: Iterable[int]) -> Iterator[Value]:
        """Yield these values. It reads a little around each, as the next one is usually a neighbour."""
        for number in numbers:
            start, end = self.offsets[number], self.offsets[number + 1]
            if start < self._low or end > self._low + len(self._block):
                self._low = max(start - _BEHIND, 0)
                self._block = self.read(self._low, end + _AHEAD)
            yield self.unpack(self._block[start - self._low : end - self._low])

    def read(self, start: int, end: int) -> bytes:
        self._file.flush()
        self._file.raw.seek(start)  # a buffer would double the cost of a jump
        return self._file.raw.read(end - start)

    def add(self, *values: Value) -> None:
        packed = list(map(self._pack, values))
        self.offsets.extend(accumulate(map(len, packed), initial=self.offsets.pop()))
        self._file.write(b"".join(packed))
