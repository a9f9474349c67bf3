"""Lists the expected failures, and puts them into words for the user."""

import errno

from engine.records import EngineError
from store import StoreError

_FULL = "as the disk is full. Free some space, then try again"
_CURES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: _FULL,
    errno.EFBIG: "as it is larger than the disk allows. Use another disk",
    errno.EROFS: "as the disk is read-only. Make it writable, or choose another folder",
}


class UserError(Exception):
    """An expected failure, worded for the user in one line: the cause, then the cure."""


EXPECTED = UserError, StoreError, EngineError, OSError  # anything else is a bug


def explain(error: Exception) -> str:
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in _CURES:
        return f"{error.filename or 'A file'} cannot be written, {_CURES[error.errno]}."
    if isinstance(error, PermissionError) and error.filename:
        return (
            f"{error.filename} is read-only, not yours or open in another program. "
            "Close it, check its permissions, or choose another folder."
        )
    return str(error)
