"""Strips tracebacks, warnings and logs down to their kind and their place in the code.

The message of an exception, a warning or a library's log may quote a ticket or a password.
"""

import logging
import os
import pathlib
import sys
import threading
import traceback
import warnings


class Bug(Exception):
    """A child process failed unexpectedly. The message is its traceback from `describe`."""


def keep_private() -> None:
    sys.excepthook = lambda _kind, error, _trace: _write(describe(error))
    threading.excepthook = lambda event: _write(describe(event.exc_value))
    sys.unraisablehook = lambda event: _write(describe(event.exc_value))
    warnings.showwarning = lambda _text, kind, file, line, *_: _write(f"{kind.__name__} at {file}:{line}")
    logging.setLogRecordFactory(_bare_record)


def silence_child() -> None:
    """Discard a child's standard error, native code's included. A child reports through its pipe."""
    with pathlib.Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)


def describe(error: BaseException | None) -> str:
    """Format a traceback with the kinds of its errors, and without their messages."""
    if error is None or isinstance(error, Bug):
        return str(error or "")
    frames = "".join(traceback.format_tb(error.__traceback__))
    own = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
    cause = error.__cause__ or error.__context__
    return f"{describe(cause)}\n\nThat led to:\n{own}" if cause else own


def qt_message(kind: object, context: object, _message: str) -> None:
    _write(f"{getattr(kind, 'name', kind)} in Qt's category {getattr(context, 'category', '')}")


def _bare_record(name: str, level: int, file: str, line: int, *_: object, **__: object) -> logging.LogRecord:
    text = f"{logging.getLevelName(level)} from {name} at {file}:{line}"
    return logging.LogRecord(name, level, file, line, text, None, None)


def _write(text: str) -> None:
    if sys.stderr:  # a program without a console has none
        print(text, file=sys.stderr)
