"""Makes every request to a helpdesk, with verified TLS, retries, and a share of the rate limit.

A request goes only to the helpdesk's own host. No redirect is followed, and no address that an answer names
is ever fetched, so credentials cannot be led elsewhere.
"""

import json
import time
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from threading import Event
from typing import Any
from urllib.parse import urljoin, urlsplit

import requests
from urllib3.exceptions import ConnectTimeoutError

from suggest_app.channels.helpdesks.settings import HelpdeskSettings
from suggest_app.channels.mail.oauth import TrustingAdapter
from suggest_app.errors import UserError
from suggest_app.formatting import duration, one_line
from suggest_app.importers.threads import MAX_RECORD_BYTES, MEGABYTE

TIMEOUT = 10, 40  # seconds to connect and to answer; helpdesks send a reply's mail before they answer
RETRY_PAUSES = 1, 4  # seconds before the second and third try; later tries belong to the next sync
SHARE = 1 / 3  # of the rate limit, which leaves most of it to the team's other tools
MINUTE = 60  # over which all five count requests

_BRIEF_WAIT = 5  # seconds that a person who connects or sends is kept waiting
_LONGEST_PAUSE = 86_400  # a Retry-After beyond this is a mistake
_LIMITS = "ratelimit-limit", "x-rate-limit", "x-ratelimit-total", "x-ratelimit-limit"
_REMAINING = "ratelimit-remaining", "x-rate-limit-remaining", "x-ratelimit-remaining"
_GATEWAY_ERRORS = 502, 503, 504
_UNTRUSTED = 495  # nginx's status for a bad certificate, which HTTP itself lacks

Credentials = Callable[[bool], Mapping[str, str]]  # gives headers; True asks for a fresh token


class Unavailable(UserError):
    """The helpdesk did not act on the request, and may do so later."""


class Unacknowledged(UserError):
    """The helpdesk may or may not have acted on a request that changes something."""


class Refused(UserError):
    """The helpdesk answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status

    @property
    def is_about_connection(self) -> bool:
        """Whether any other request would fail too: a redirect, the sign-in or the certificate."""
        return self.status < 400 or self.status in (401, _UNTRUSTED)


class Stopped(Exception):
    """The caller's `stop` was set."""


@dataclass
class Pace:
    """Remembers a helpdesk's rate limit and our use of it, for as long as this process lives."""

    limit: float = 0  # requests a minute, once an answer has stated it
    sent: deque[float] = field(default_factory=deque)  # the times of the last minute's requests
    retry_at: float = 0  # as the helpdesk asked
    yield_until: float = 0  # while other tools have nearly used the limit up

    def wait_for_share(self, assumed_limit: int) -> float:
        """Give the seconds until a request that nobody waits for may be made."""
        while self.sent and self.sent[0] <= time.time() - MINUTE:
            self.sent.popleft()
        allowed = max(1, int((self.limit or assumed_limit) * SHARE))
        free_at = self.sent[-allowed] + MINUTE if len(self.sent) >= allowed else 0
        return max(free_at, self.yield_until) - time.time()


PACES: defaultdict[str, Pace] = defaultdict(Pace)  # by host


class Client:
    def __init__(
        self, settings: HelpdeskSettings, credentials: Credentials, assumed_limit: int, stop: Event | None
    ) -> None:
        """Give `stop` for work in the background, which keeps to its share. Other requests go at once."""
        self._settings, self._credentials, self._assumed_limit = settings, credentials, assumed_limit
        self._stop, self._name = stop, settings.name
        self.pace = PACES[settings.host]
        self.headers: Mapping[str, str] = {}  # of the last answer
        self._session = requests.Session()
        self._session.mount("https://", TrustingAdapter(settings.authority))
        # Read once: requests would search the environment again for each request.
        self._session.proxies = requests.utils.get_environ_proxies(settings.origin)
        self._session.trust_env = False

    def close(self) -> None:
        self._session.close()

    @property
    def clock(self) -> float:
        """The helpdesk's own time at its last answer, as ours may differ."""
        return _http_time(self.headers.get("date", "")) or time.time()

    def get(self, path: str, params: Mapping[str, object] | None = None) -> Any:
        return self.fetch("GET", path, params=params)

    def fetch(self, method: str, path: str, **options: Any) -> Any:
        """Make a request that is harmless to repeat, and return its JSON."""
        for pause in RETRY_PAUSES:
            try:
                return self._request(method, path, options)
            except (Unavailable, Unacknowledged):
                if self.pace.retry_at - time.time() > self._patience:
                    raise
                self._sleep(0 if self.pace.retry_at > time.time() else pause)
        try:
            return self._request(method, path, options)
        except Unacknowledged as error:
            raise Unavailable(str(error)) from error

    def change(self, method: str, path: str, **options: Any) -> Any:
        """Make a request that must not take effect twice. It is never repeated once it may have arrived."""
        try:
            return self._request(method, path, options)
        except Refused as error:
            if error.status >= 500:
                raise Unacknowledged(str(error)) from error
            raise

    @property
    def _patience(self) -> float:
        return MINUTE if self._stop else _BRIEF_WAIT

    def _request(self, method: str, path: str, options: dict[str, Any]) -> Any:
        headers = {"Accept": "application/json", **options.get("headers", {})}
        for is_renewal in (False, True):
            self._wait_for_turn()
            signed = {"headers": headers | dict(self._credentials(is_renewal))}
            status, body = self._exchange(method, self._settings.origin + path, options | signed)
            if status != 401 or not self._settings.oauth:
                break
        self._note_limits(status)
        return self._read(status, body)

    def _wait_for_turn(self) -> None:
        if (asked := self.pace.retry_at - time.time()) > self._patience:
            raise self._busy()
        self._sleep(max(asked, self.pace.wait_for_share(self._assumed_limit) if self._stop else 0))
        self.pace.sent.append(time.time())

    def _sleep(self, seconds: float) -> None:
        if (self._stop or Event()).wait(max(seconds, 0)):
            raise Stopped

    def _exchange(self, method: str, url: str, options: dict[str, Any]) -> tuple[int, bytes]:
        body = bytearray()
        try:
            with self._session.request(
                method, url, timeout=TIMEOUT, allow_redirects=False, stream=True, **options
            ) as answer:
                self.headers = answer.headers
                for piece in answer.iter_content(MEGABYTE):
                    body += piece
                    if len(body) > MAX_RECORD_BYTES:
                        raise Refused(f"{self._name} sent more than {MAX_RECORD_BYTES // MEGABYTE} MB.", 500)
                return answer.status_code, bytes(body)
        except requests.RequestException as error:
            raise self._broken(error) from error

    def _broken(self, error: requests.RequestException) -> UserError:
        host, reason = self._settings.host, getattr(next(iter(error.args), None), "reason", None)
        if isinstance(reason, ConnectTimeoutError):  # which includes a refusal and an unknown name
            return Unavailable(f"{host} cannot be reached. Check the network and the address.")
        if isinstance(error, requests.exceptions.SSLError) and "certificate" in str(error).lower():
            cure = "If your own authority signed it, connect again with that authority's PEM file."
            return Refused(f"The certificate of {host} is not trusted. {cure}", _UNTRUSTED)
        return Unacknowledged(f"The connection to {host} broke or timed out before it answered.")

    def _note_limits(self, status: int) -> None:
        pace, remaining = self.pace, self._number(*_REMAINING)
        pace.limit = self._number(*_LIMITS) or pace.limit
        if remaining is not None and remaining < pace.limit * SHARE:
            pace.yield_until = time.time() + min(self._number("ratelimit-reset") or MINUTE, MINUTE)
        if status == 429 or (status == 503 and "retry-after" in self.headers):
            until, seconds = _http_time(self.headers.get("retry-after", "")), self._number("retry-after")
            seconds = until - self.clock if until else MINUTE if seconds is None else seconds
            pace.retry_at = time.time() + min(seconds, _LONGEST_PAUSE)

    def _number(self, *headers: str) -> float | None:
        values = (self.headers.get(name, "") for name in headers)
        return next((float(value) for value in values if value.replace(".", "", 1).isdecimal()), None)

    def _busy(self) -> Unavailable:
        pause = duration(max(self.pace.retry_at - time.time(), 1))
        return Unavailable(f"{self._name} asks for a pause of {pause}. Suggest carries on after it.")

    def _read(self, status: int, body: bytes) -> Any:
        host, value = self._settings.host, None
        with suppress(ValueError, RecursionError):
            value = json.loads(body)
        if status == 429:
            raise self._busy()
        if status in _GATEWAY_ERRORS:
            raise Unacknowledged(f"{host} is not answering just now (error {status}).")
        if 300 <= status < 400:
            target = urlsplit(urljoin(self._settings.url, self.headers.get("location", "")))
            place = one_line(f"{target.scheme}://{target.netloc}", 100)
            raise Refused(f"{host} redirects to {place}. Check the address, and connect again.", status)
        if status == 401:
            raise Refused(f"{self._name} refused the sign-in. Connect again.", status)
        if status >= 400:
            said = f": {one_line(_words(value), 300)}" if _words(value) else ""
            raise Refused(f"{self._name} answered with error {status}{said.rstrip('.')}.", status)
        if not isinstance(value, dict | list):
            raise Unacknowledged(f"{host} does not answer as {self._name} does. Check the address.")
        return value


def _words(error: object, depth: int = 0) -> str:
    """Collect the texts in an error's JSON, which has several shapes even at one helpdesk."""
    if isinstance(error, dict | list) and depth < 5:
        parts = error.values() if isinstance(error, dict) else error
        return "; ".join(dict.fromkeys(filter(None, (_words(part, depth + 1) for part in parts))))
    return error if isinstance(error, str) else ""


def _http_time(text: str) -> float | None:
    try:
        return parsedate_to_datetime(text).timestamp()
    except ValueError:
        return None
