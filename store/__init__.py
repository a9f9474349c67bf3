"""The database: SQLAlchemy Core, with a module for each concept. Functions take a connection.

Its expected failures are defined here, so that a command can catch them without loading SQLAlchemy.
"""


class StoreError(Exception):
    """An expected failure, worded for the user in one line: the cause, then the cure."""


class DatabaseUnavailable(StoreError):
    """The server cannot be reached. The same `Database` works again once it can.

    A write that ends this way was made whole or not at all, and only a later read can tell which.
    """


class NotAllowed(StoreError):
    """The database refused what this person's role may not do."""


class SignInFailed(StoreError):
    """The server wants a password, or another one."""


class SignInRefused(SignInFailed):
    """The server turned down a name and password. It answers a removed person just as a wrong password."""


class DatabaseDamaged(StoreError):
    """The database's pages are damaged, and only restoring a backup can help."""
