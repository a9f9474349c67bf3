"""Connects an agent to a helpdesk, and opens that connection with the secret that was kept."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from threading import Event

from store import mailboxes
from store.keys import new_id
from suggest_app.channels.helpdesks.adapter import Adapter
from suggest_app.channels.helpdesks.chatwoot import Chatwoot
from suggest_app.channels.helpdesks.client import Client, Refused
from suggest_app.channels.helpdesks.freshdesk import Freshdesk
from suggest_app.channels.helpdesks.request_tracker import RequestTracker
from suggest_app.channels.helpdesks.settings import REDIRECT_PORT, SECRET_VARIABLE, HelpdeskSettings
from suggest_app.channels.helpdesks.zammad import Zammad
from suggest_app.channels.helpdesks.zendesk import Zendesk
from suggest_app.channels.mail import oauth
from suggest_app.errors import UserError
from suggest_app.runtime import credentials
from suggest_app.workspace import Workspace

ADAPTERS: dict[str, type[Adapter]] = {
    "zendesk": Zendesk,
    "freshdesk": Freshdesk,
    "zammad": Zammad,
    "chatwoot": Chatwoot,
    "rt": RequestTracker,
}
# What reading an answer raises when it has another shape than the helpdesk documents.
MISSHAPEN = LookupError, TypeError, ValueError, AttributeError, OverflowError

_LIFE = {"expires_in": 7200}  # without it, an older Zendesk client gets a token that cannot be refreshed


def connect(
    workspace: Workspace, settings: HelpdeskSettings, token: str = "", cancelled: Event | None = None
) -> HelpdeskSettings:
    """Sign in, check that tickets can be listed, and keep the connection. A failure leaves the old one."""
    settings, token = replace(settings, login=new_id()), token.strip()
    try:
        if settings.oauth and not os.environ.get(SECRET_VARIABLE):
            oauth.sign_in(settings, cancelled or Event(), REDIRECT_PORT, _LIFE)
        settings = _identified(settings, token)
        if token:
            credentials.save(settings, "token", token)
    except BaseException:
        _forget(settings)
        raise
    _forget(workspace.load(HelpdeskSettings))
    workspace.save(settings)
    with workspace.database.write() as connection:
        mailboxes.record_check(connection, settings.url)
    return settings


def disconnect(workspace: Workspace) -> None:
    """Forget the connection and its secret. The tickets stay, and their replies are copied out."""
    _forget(workspace.load(HelpdeskSettings))
    workspace.save(HelpdeskSettings())


@contextmanager
def opened(settings: HelpdeskSettings, stop: Event | None = None, token: str = "") -> Iterator[Adapter]:
    """Open the helpdesk, with `stop` for work in the background. Without the secret, this fails at once."""
    kind = ADAPTERS[settings.kind]
    with closing(Client(settings, _signer(settings, token), kind.ASSUMED_LIMIT, stop)) as client:
        try:
            yield kind(settings, client)
        except MISSHAPEN as error:
            cure = "Check the address and the kind of helpdesk."
            raise UserError(f"{settings.host} does not answer as {settings.name} does. {cure}") from error


def _identified(settings: HelpdeskSettings, token: str) -> HelpdeskSettings:
    with opened(settings, token=token) as helpdesk:
        try:
            agent = helpdesk.identify(_secret(settings, token))
        except Refused as error:
            cures = {
                401: "refused the sign-in. Check the token",
                404: f"has no {settings.name}. Check the address",
            }
            if error.status in cures:
                raise UserError(f"{settings.host} {cures[error.status]}.") from error
            raise
        if not agent:
            raise UserError(f"That sign-in is not an agent's at {settings.url}. Sign in as an agent.")
        helpdesk.page(0, None)
        return replace(settings, url=helpdesk.root(), user_id=agent.id, user_name=agent.name or agent.key)


def _signer(settings: HelpdeskSettings, token: str) -> Callable[[bool], Mapping[str, str]]:
    secret = _secret(settings, token)

    def sign(is_renewal: bool) -> Mapping[str, str]:
        if is_renewal:
            oauth.forget_access_token(settings)
        return ADAPTERS[settings.kind].authorization(_secret(settings) if settings.oauth else secret)

    return sign


def _secret(settings: HelpdeskSettings, typed: str = "") -> str:
    """Give the token. For Zendesk, the environment holds the OAuth client's secret, which earns one."""
    from_environment = os.environ.get(SECRET_VARIABLE, "").strip()
    if settings.oauth:
        return oauth.access_token(settings, from_environment, _LIFE)
    if not (secret := typed or from_environment or credentials.load(settings, "token")):
        raise UserError(f"No token for {settings.host} is saved. Connect again, or set {SECRET_VARIABLE}.")
    if not (secret.isascii() and secret.isprintable()):
        raise UserError("The token holds characters that no token has. Copy it again.")
    return secret


def _forget(settings: HelpdeskSettings) -> None:
    oauth.forget_access_token(settings)
    if settings.login:
        with suppress(UserError):  # a server has no keyring
            credentials.forget(settings, "refresh token" if settings.oauth else "token")
