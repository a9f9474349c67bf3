"""Defines and checks the settings by which the team's mail is reached. No secret is kept here."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from suggest_app.channels.mail.addresses import is_address
from suggest_app.errors import UserError

if TYPE_CHECKING:
    import ssl

_HOST = re.compile(r"[\w-]{1,63}(?:\.[\w-]{1,63})*")


@dataclass(frozen=True)
class MailSettings:
    address: str = ""
    name: str = ""  # shown to customers beside the address
    aliases: str = ""  # the team's other addresses, between commas
    username: str = ""  # who signs in, when that is not the address
    imap_username: str = ""  # whose mailbox is read, when `imap_login` would choose wrongly
    imap_host: str = ""
    imap_port: int = 993
    imap_starttls: bool = False  # otherwise TLS from the first byte; there is no way without TLS
    folder: str = "INBOX"
    smtp_host: str = ""
    smtp_port: int = 587
    smtp_starttls: bool = True
    authority: str = ""  # a PEM file, for servers whose certificate the system does not trust
    oauth: bool = False
    client_id: str = ""
    authorize_url: str = ""
    token_url: str = ""
    scope: str = ""
    redirect_host: str = "127.0.0.1"  # as registered with the provider
    watched_folder: str = ""

    @property
    def host(self) -> str:
        return self.imap_host or self.smtp_host

    @property
    def login(self) -> str:
        return self.username or self.address

    @property
    def imap_login(self) -> str:
        """The name that opens the mailbox.

        Microsoft 365 takes a user's token for a shared mailbox, and the user's name would open their own.
        """
        is_microsoft = self.oauth and self.imap_host.lower().endswith((".office365.com", ".office.com"))
        return self.imap_username or (self.address if is_microsoft else self.login)

    @property
    def own_addresses(self) -> frozenset[str]:
        return frozenset(re.findall(r"[^\s,;]+", f"{self.address} {self.aliases}".casefold()))


PROVIDERS = {
    "Gmail": {
        "imap_host": "imap.gmail.com",
        "smtp_host": "smtp.gmail.com",
        "authorize_url": "https://accounts.google.com/o/oauth2/v2/auth?access_type=offline&prompt=consent",
        "token_url": "https://oauth2.googleapis.com/token",
        "scope": "https://mail.google.com/",
        "redirect_host": "127.0.0.1",
    },
    "Microsoft 365": {
        "imap_host": "outlook.office365.com",
        "smtp_host": "smtp.office365.com",
        "authorize_url": "https://login.microsoftonline.com/organizations/oauth2/v2.0/authorize",
        "token_url": "https://login.microsoftonline.com/organizations/oauth2/v2.0/token",
        "scope": "offline_access https://outlook.office.com/IMAP.AccessAsUser.All"
        " https://outlook.office.com/SMTP.Send",
        "redirect_host": "localhost",  # Entra's portal refuses http://127.0.0.1
    },
}


def tls_context(settings: MailSettings) -> "ssl.SSLContext":
    """Make the context that every connection of the account verifies its server by."""
    import ssl  # slow to load, and the window reads these settings at its start

    import truststore

    if not settings.authority:
        return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        return ssl.create_default_context(cafile=settings.authority)
    except OSError as error:
        raise UserError(
            f"{settings.authority} holds no certificate. Choose your authority's PEM file."
        ) from error


def check(settings: MailSettings) -> None:
    """Raise UserError for the first setting that cannot be right."""
    hosts = [host for host in (settings.imap_host, settings.smtp_host) if host]
    if (hosts or settings.address) and not is_address(settings.address):
        raise UserError("Enter the address that customers write to, such as support@example.com.")
    for alias in settings.own_addresses:
        if not is_address(alias):
            raise UserError(f"{alias} is not an e-mail address. Put commas between the other addresses.")
    for host in hosts:
        if not _HOST.fullmatch(host):
            raise UserError(f"{host} is not a server name. Enter it without a port, as in mail.example.com.")
    if settings.imap_starttls and settings.imap_port == 993:
        raise UserError("Port 993 speaks TLS, not STARTTLS. Choose TLS, or port 143.")
    if settings.watched_folder and not Path(settings.watched_folder).is_dir():
        raise UserError(f"There is no folder {settings.watched_folder}. Choose another to watch.")
    if settings.oauth and hosts:
        _check_oauth(settings)


def _check_oauth(settings: MailSettings) -> None:
    if not settings.client_id:
        raise UserError("Enter the client ID of the app that you registered with your mail provider.")
    if not (settings.authorize_url.startswith("https://") and settings.token_url.startswith("https://")):
        raise UserError("The sign-in and token addresses must start with https://.")
    if settings.redirect_host not in ("127.0.0.1", "localhost"):
        raise UserError("The redirect host must be 127.0.0.1 or localhost, as registered with the provider.")
