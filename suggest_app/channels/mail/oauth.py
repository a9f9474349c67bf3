"""Signs in by OAuth 2 in the browser (RFC 8252, with PKCE), and keeps the grant in the keyring."""

import threading
import time
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from oauthlib.oauth2 import OAuth2Error
from requests import RequestException
from requests.adapters import HTTPAdapter
from requests_oauthlib import OAuth2Session

from suggest_app.channels.mail.settings import MailSettings, tls_context
from suggest_app.errors import UserError
from suggest_app.runtime import credentials

_BROWSER_SECONDS = 300  # time for a password and a second factor
_TOKEN_SECONDS = 20  # as long as a mail server gets

_tokens: dict[MailSettings, dict[str, Any]] = {}


def sign_in(settings: MailSettings, cancelled: threading.Event) -> None:
    """Open the provider's page, and wait until the user allows access there."""
    with _Redirects(("127.0.0.1", 0), _Redirect) as server, _session(settings) as session:
        session.redirect_uri = f"http://{settings.redirect_host}:{server.server_port}/"
        session.scope = settings.scope.split()
        url, server.state = session.authorization_url(settings.authorize_url, login_hint=settings.login)
        session.scope = None  # providers answer with scopes of their own wording
        if not webbrowser.open(url):
            raise UserError("No web browser could be opened. Set a default browser, then sign in again.")
        code = server.wait_for_code(cancelled)
        token = session.fetch_token(settings.token_url, code, include_client_id=True, **_client(settings))
    if "refresh_token" not in token:
        raise UserError("The provider gave no lasting access. Allow offline access, then sign in again.")
    _keep(settings, token)


def access_token(settings: MailSettings) -> str:
    if _tokens.get(settings, {}).get("expires_at", 0) < time.time() + 60:
        if not (grant := credentials.load(settings, "refresh token")):
            raise UserError(f"{settings.login} is not signed in. Sign in under Mail settings.")
        with _session(settings) as session:
            token = session.refresh_token(
                settings.token_url, grant, client_id=settings.client_id, **_client(settings)
            )
        _keep(settings, token)
    return _tokens[settings]["access_token"]


def forget_access_token(settings: MailSettings) -> None:
    _tokens.pop(settings, None)


def _keep(settings: MailSettings, token: dict[str, Any]) -> None:
    """Save the refresh token each time, as some providers replace it at each use."""
    credentials.save(settings, "refresh token", token["refresh_token"])
    _tokens[settings] = token


def _client(settings: MailSettings) -> dict[str, Any]:
    secret = credentials.load(settings, "client secret") or None
    return {"client_secret": secret, "timeout": _TOKEN_SECONDS}


@contextmanager
def _session(settings: MailSettings) -> Iterator[OAuth2Session]:
    host = urlsplit(settings.token_url).hostname
    try:
        with OAuth2Session(settings.client_id, pkce="S256") as session:
            session.mount("https://", _AccountTrust(settings))
            yield session
    except OAuth2Error as error:
        said = _words(error.error, error.description)
        raise UserError(f"{host} refused the sign-in ({said}). Sign in again under Mail settings.") from None
    except RequestException as error:
        raise UserError(
            f"{host} cannot be reached safely. Check the network and the token address."
        ) from error


def _words(code: str, description: str | None) -> str:
    """Give the provider's own words for a refusal. Microsoft's name the cause by an AADSTS number."""
    return " ".join(f"{code}: {description or ''}".split())[:400].rstrip(":.")


class _AccountTrust(HTTPAdapter):
    """Trusts the authorities that IMAP and SMTP do. Requests' own list lacks a firm's proxy."""

    def __init__(self, settings: MailSettings) -> None:
        self._context = tls_context(settings)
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
