"""Defines and checks the settings by which a helpdesk is reached. No secret is kept here."""

import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from suggest_app.errors import UserError

NAMES = {
    "zendesk": "Zendesk",
    "freshdesk": "Freshdesk",
    "zammad": "Zammad",
    "chatwoot": "Chatwoot",
    "rt": "Request Tracker",
}
SECRET_VARIABLE = "SUGGEST_HELPDESK_SECRET"  # for a server, which has no keyring
REDIRECT_PORT = 47621  # Zendesk compares a redirect address with the registered one, port included
REDIRECT_URL = f"http://127.0.0.1:{REDIRECT_PORT}/"

# Where Request Tracker's own pages begin in an address. It alone may be installed below a path.
_RT_PAGES = re.compile(r"/(?:REST|Ticket|Search|Prefs|Articles|SelfService|Admin|Dashboards|index\.html)\b.*")
_CHATWOOT_ACCOUNT = re.compile(r"/app/accounts/\d+")


@dataclass(frozen=True)
class HelpdeskSettings:
    """One agent's connection. It also serves `mail.oauth`, and names its own secrets in the keyring."""

    kind: str = ""
    url: str = ""  # empty while no helpdesk is connected
    login: str = ""  # a key of this connection's own, so that two workspaces never share a secret
    user_id: str = ""  # the agent at the helpdesk
    user_name: str = ""
    client_id: str = ""  # of Zendesk's OAuth client
    authority: str = ""  # a PEM file, for a server whose certificate the system does not trust

    @property
    def name(self) -> str:
        return NAMES[self.kind]

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def origin(self) -> str:
        return f"{urlsplit(self.url).scheme}://{self.host}"

    @property
    def oauth(self) -> bool:
        return self.kind == "zendesk"

    @property
    def authorize_url(self) -> str:
        return f"{self.origin}/oauth/authorizations/new"

    @property
    def token_url(self) -> str:
        return f"{self.origin}/oauth/tokens"

    @property
    def scope(self) -> str:
        return "read write"  # uploads need the general right to write

    @property
    def redirect_host(self) -> str:
        return "127.0.0.1"


def settings_for(kind: str, address: str, client_id: str = "", authority: str = "") -> HelpdeskSettings:
    """Check what the user typed. The address may be that of any page of the helpdesk."""
    if kind not in NAMES:
        raise UserError(f"Suggest cannot connect to {kind!r}. Choose one of {', '.join(NAMES)}.")
    settings = HelpdeskSettings(
        kind, _root(kind, address.strip()), client_id=client_id.strip(), authority=authority
    )
    if settings.oauth and not settings.client_id:
        raise UserError(
            "Zendesk needs the identifier of an OAuth client. An admin adds a public client in the Admin "
            f"Center, with the redirect URL {REDIRECT_URL}"
        )
    return settings


def _root(kind: str, address: str) -> str:
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        host = ""
    if not re.fullmatch(r"[\w-]+(?:\.[\w-]+)*|[\da-f:]+", host) or parts.scheme not in ("http", "https"):
        raise UserError("That is not a web address. Copy the helpdesk's address from your browser.")
    if "@" in parts.netloc:
        raise UserError("The address holds a user name or password. Enter it without them.")
    if parts.scheme == "http" and (kind == "zendesk" or not _is_this_machine(host)):
        raise UserError("Over http:// anyone on the way could read the sign-in. Use the https:// address.")
    account = _CHATWOOT_ACCOUNT.match(parts.path)
    path = {"rt": _RT_PAGES.sub("", parts.path), "chatwoot": account[0] if account else ""}.get(kind, "")
    return f"{parts.scheme}://{parts.netloc.lower()}{path.rstrip('/')}"


def _is_this_machine(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
