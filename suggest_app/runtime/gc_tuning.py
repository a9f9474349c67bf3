"""Sparing bulk work the garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 200_000  # new objects between collections


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Millions of objects without cycles: searching them as usual takes up to half of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(_RARELY)
    try:
        yield
    finally:
        if usual[0] != _RARELY:  # else another thread began first, and will put it back
            gc.set_threshold(*usual)
