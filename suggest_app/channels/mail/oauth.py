"""Signs in by OAuth 2 in the browser (RFC 8252, with PKCE), and keeps the grant in the keyring."""

import threading
import time
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlencode, urlsplit

from oauthlib.oauth2 import BackendApplicationClient, OAuth2Error
from requests import RequestException
from requests.adapters import HTTPAdapter
from requests_oauthlib import OAuth2Session

from suggest_app.channels.mail.settings import MailSettings, tls_context
from suggest_app.errors import UserError
from suggest_app.runtime import credentials

_BROWSER_SECONDS = 300  # time for a password and a second factor
_TOKEN_SECONDS = 20  # as long as a mail server gets


class OAuthAccount(credentials.Account, Protocol):
    """The settings of an account that signs in by OAuth: the mail's or a helpdesk's."""

    @property
    def client_id(self) -> str: ...
    @property
    def authorize_url(self) -> str: ...
    @property
    def token_url(self) -> str: ...
    @property
    def scope(self) -> str: ...
    @property
    def redirect_host(self) -> str: ...
    @property
    def authority(self) -> str: ...


_tokens: dict[OAuthAccount, dict[str, Any]] = {}


def sign_in(
    settings: OAuthAccount, cancelled: threading.Event, port: int = 0, extra: Mapping[str, Any] = {}
) -> None:
    """Open the provider's page, and wait until the user allows access there.

    `port` is for a provider that knows only one redirect address. `extra` goes with each request for a token.
    """
    try:
        listening = _Redirects(("127.0.0.1", port), _Redirect)
    except OSError as error:
        raise UserError(f"Another program uses port {port}. Close it, then sign in again.") from error
    with listening as server, _session(settings) as session:
        session.redirect_uri = f"http://{settings.redirect_host}:{server.server_port}/"
        session.scope = settings.scope.split()
        hint = {"login_hint": settings.login} if isinstance(settings, MailSettings) else {}
        url, server.state = session.authorization_url(settings.authorize_url, **hint)
        session.scope = None  # providers answer with scopes of their own wording
        if not webbrowser.open(url):
            raise UserError("No web browser could be opened. Set a default browser, then sign in again.")
        code = server.wait_for_code(cancelled)
        token = session.fetch_token(
            settings.token_url, code, include_client_id=True, **_client(settings), **extra
        )
    if "refresh_token" not in token:
        raise UserError("The provider gave no lasting access. Allow offline access, then sign in again.")
    _keep(settings, token)


def access_token(settings: OAuthAccount, server_secret: str = "", extra: Mapping[str, Any] = {}) -> str:
    """Give a token that is still good. A server, which has no browser, earns it with the client's secret."""
    if _tokens.get(settings, {}).get("expires_at", 0) >= time.time() + 60:
        return _tokens[settings]["access_token"]
    if server_secret:
        with _session(settings, BackendApplicationClient(settings.client_id)) as session:
            body = urlencode({"scope": settings.scope, **extra})
            _tokens[settings] = session.fetch_token(
                settings.token_url,
                body=body,
                include_client_id=True,
                client_secret=server_secret,
                timeout=_TOKEN_SECONDS,
            )
    elif grant := credentials.load(settings, "refresh token"):
        with _session(settings) as session:
            token = session.refresh_token(
                settings.token_url, grant, client_id=settings.client_id, **_client(settings), **extra
            )
        _keep(settings, token)
    else:
        raise UserError(f"Suggest is not signed in at {settings.host}. {_cure(settings)}")
    return _tokens[settings]["access_token"]


def forget_access_token(settings: OAuthAccount) -> None:
    _tokens.pop(settings, None)


def _keep(settings: OAuthAccount, token: dict[str, Any]) -> None:
    """Save the refresh token each time, as some providers replace it at each use."""
    credentials.save(settings, "refresh token", token["refresh_token"])
    _tokens[settings] = token


def _cure(settings: OAuthAccount) -> str:
    return "Sign in under Mail settings." if isinstance(settings, MailSettings) else "Connect again."


def _client(settings: OAuthAccount) -> dict[str, Any]:
    secret = credentials.load(settings, "client secret") or None
    return {"client_secret": secret, "timeout": _TOKEN_SECONDS}


@contextmanager
def _session(
    settings: OAuthAccount, grant: BackendApplicationClient | None = None
) -> Iterator[OAuth2Session]:
    host = urlsplit(settings.token_url).hostname
    try:
        with OAuth2Session(settings.client_id, grant, pkce=None if grant else "S256") as session:
            session.max_redirects = 0  # a redirect would carry the grant to another host
            session.mount("https://", TrustingAdapter(settings.authority))
            yield session
    except OAuth2Error as error:
        said = _words(error.error, error.description)
        raise UserError(f"{host} refused the sign-in ({said}). {_cure(settings)}") from None
    except RequestException as error:
        raise UserError(
            f"{host} cannot be reached safely. Check the network and the token address."
        ) from error


def _words(code: str, description: str | None) -> str:
    """Give the provider's own words for a refusal. Microsoft's name the cause by an AADSTS number."""
    return " ".join(f"{code}: {description or ''}".split())[:400].rstrip(":.")


class TrustingAdapter(HTTPAdapter):
    """Trusts the authorities that IMAP and SMTP do. Requests' own list lacks a firm's proxy."""

    def __init__(self, authority: str) -> None:
        self._context = tls_context(MailSettings(authority=authority))
        super().__init__()

    def build_connection_pool_key_attributes(self, request: Any, verify: Any, cert: Any = None) -> Any:
        host, _ = super().build_connection_pool_key_attributes(request, verify, cert)
        return host, {"ssl_context": self._context, "cert_reqs": "CERT_REQUIRED"}

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """Leave the context as it is: it verifies, and requests would add its own authorities to it."""


class _Redirects(HTTPServer):
    """Listens on this machine for the browser to come back from the provider."""

    timeout = 0.1
    state = ""
    answer: dict[str, str] | None = None

    def wait_for_code(self, cancelled: threading.Event) -> str:
        deadline = time.monotonic() + _BROWSER_SECONDS
        while self.answer is None and not cancelled.is_set() and time.monotonic() < deadline:
            self.handle_request()
        if "code" not in (answer := self.answer or {}):
            said = (
                f" ({_words(answer['error'], answer.get('error_description'))})" if "error" in answer else ""
            )
            raise UserError(f"Access was not allowed in the browser{said}. Sign in again, and allow it.")
        return answer["code"]


class _Redirect(BaseHTTPRequestHandler):
    server: _Redirects
    timeout = 2  # browsers open spare connections and send nothing

    def do_GET(self) -> None:
        answer = dict(parse_qsl(urlsplit(self.path).query))
        if answer.get("state") != self.server.state:
            self.send_error(404)
            return
        self.server.answer = answer
        self.send_response(200)
        self.send_header("Content-Type", "text/plain")
        self.end_headers()
        self.wfile.write(b"You can close this tab and go back to Suggest.")

    def log_message(self, format: str, *args: Any) -> None:
        """Log nothing, since the address holds the code."""
