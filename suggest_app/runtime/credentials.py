"""Keeps passwords and tokens in the system keyring."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from typing import Literal, Protocol

import keyring
from keyring.errors import KeyringError

from suggest_app.errors import UserError

Secret = Literal["password", "client secret", "refresh token", "token"]

_PIECE = 1000  # Windows keeps 1,280 characters an entry, and Microsoft's tokens are longer


class Account(Protocol):
    """Names a sign-in at a server, such as the mail account or a helpdesk."""

    @property
    def host(self) -> str: ...
    @property
    def login(self) -> str: ...


def load(account: Account, secret: Secret) -> str:
    """Read a secret, which is empty when none was saved."""
    pieces = []
    with _keyring():
        for number in count(1):
            pieces.append(keyring.get_password(_service(account, secret, number), account.login) or "")
            if len(pieces[-1]) < _PIECE:
                break
    return "".join(pieces).removesuffix("\n")


def save(account: Account, secret: Secret, value: str) -> None:
    value += "" if len(value) % _PIECE else "\n"  # a short piece marks the end
    with _keyring():
        for number, start in enumerate(range(0, len(value), _PIECE), 1):
            keyring.set_password(
                _service(account, secret, number), account.login, value[start : start + _PIECE]
            )


def forget(account: Account, secret: Secret) -> None:
    with _keyring():
        for service in (_service(account, secret, number) for number in count(1)):
            if keyring.get_password(service, account.login) is None:
                return
            keyring.delete_password(service, account.login)


def load_database_password(url: str) -> str:
    with _keyring():
        return keyring.get_password("Suggest database", url) or ""


def save_database_password(url: str, password: str) -> None:
    with _keyring():
        keyring.set_password("Suggest database", url, password)


def _service(account: Account, secret: Secret, number: int) -> str:
    # Named for the server, so that one server's password is never offered to the next.
    return f"Suggest {secret} for {account.host} ({number})"


@contextmanager
def _keyring() -> Iterator[None]:
    try:
        yield
    except KeyringError as error:
        raise UserError(
            "The system keyring is locked or missing, and Suggest keeps secrets nowhere else. "
            "Unlock it, or on Linux install GNOME Keyring or KWallet."
        ) from error
