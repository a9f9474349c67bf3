"""Runs the garbage collector less often during bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = 200_000  # new objects between collections


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """Collect rarely within the block. Searching millions of acyclic objects takes up to half of the time."""
    usual = gc.get_threshold()
    gc.set_threshold(_RARELY)
    try:
        yield
    finally:
        if usual[0] != _RARELY:  # else another thread began first, and will put it back
            gc.set_threshold(*usual)
