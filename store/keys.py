"""Makes keys and times for new rows. Their order must hold across machines whose clocks differ."""

import random
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

_random = random.Random()
_lock = threading.Lock()
_last_stamp = 0
_correction = 0.0  # seconds from this machine's clock to the database server's


def new_id() -> str:
    """Make a version 7 UUID as 32 hex digits. Later ids sort later, so inserts only append to an index."""
    global _last_stamp
    with _lock:
        stamp = _last_stamp = max(int((time.time() + _correction) * 4_096_000), _last_stamp + 1)
    return f"{stamp >> 12:012x}7{stamp & 0xFFF:03x}{_random.getrandbits(62) | 1 << 63:x}"


def now() -> datetime:
    return datetime.fromtimestamp(time.time() + _correction, UTC)


def set_clock(seconds: float, tolerance: float = 0) -> None:
    """Follow the server's clock, which has just read `seconds`, unless ours is within `tolerance` of it."""
    global _correction
    if abs((correction := seconds - time.time()) - _correction) > tolerance or not _correction:
        _correction = correction


def continue_after(key: str) -> None:
    """Make every new id sort after `key`, even if the clock that made it was ahead."""
    global _last_stamp
    with _lock, suppress(ValueError):  # not one of our keys
        _last_stamp = max(_last_stamp, int(key[:12] + key[13:16], 16))
