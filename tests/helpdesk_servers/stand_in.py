"""A made-up helpdesk behind HTTPS. Each subclass gives its tickets the shape of one vendor's API."""

import json
import re
import ssl
import threading
import time
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from urllib.parse import parse_qsl, urlsplit

import trustme

SECRET = "a-secret"
HANG_UP = "hang up"


@dataclass(frozen=True)
class User:
    id: int
    name: str
    email: str
    is_agent: bool = False


SAM, BEA = User(7, "Sam Reed", "sam@shop.example", True), User(8, "Bea Cole", "bea@shop.example", True)
ANN = User(20, "Ann Lee", "ann@example.com")


@dataclass(slots=True)
class Message:
    id: int
    author: User
    text: str
    is_public: bool
    at: int
    files: list = field(default_factory=list)  # of (name, bytes)


@dataclass(slots=True)
class Ticket:
    id: int
    customer: User
    subject: str
    messages: list = field(default_factory=list)
    is_closed: bool = False
    updated: int = 0


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes
    status: int = 0
    answer: object = None

    @property
    def fields(self):
        """The body's fields, from JSON or a form. A form's files are under "files"."""
        kind = self.headers.get("Content-Type", "")
        if kind.startswith("multipart/"):
            form = message_from_bytes(f"Content-Type: {kind}\n\n".encode() + self.body, policy=policy.HTTP)
            parts = [
                (
                    p.get_param("name", header="content-disposition"),
                    p.get_filename(),
                    p.get_payload(decode=True),
                )
                for p in form.iter_parts()
            ]
            files = [(file, content) for name, file, content in parts if name == "attachments[]"]
            return {name: content.decode() for name, file, content in parts if not file} | {"files": files}
        return json.loads(self.body) if "json" in kind else dict(parse_qsl(self.body.decode()))


def iso(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def certificates(folder):
    """Makes a server's TLS context, and the file of the authority that a client must trust."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "authority.pem")
    return context, str(folder / "authority.pem")


class StandIn(ThreadingHTTPServer):
    ROUTES = ()  # of "METHOD pattern name"

    def __init__(self, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.url = f"https://127.0.0.1:{self.server_port}"
        self.tickets, self.deleted, self.log = {}, [], []
        self.macros = {"Refund": "We refund within five days."}
        self.articles = {"Returns": "Send it back within 30 days."}
        self.now = int(time.time()) - 30 * 86_400  # its own clock, which only changes and `wait` move
        self.page_size, self.secret, self.headers = 100, SECRET, {"X-Rate-Limit": "9000000"}
        self.before = self.after = lambda request: None  # may return an answer to give instead
        self._ids, self._messages, self._order = count(1), count(1000), None
        self._routes = [route.split() for route in self.ROUTES]
        self._thread = threading.Thread(target=self.serve_forever, args=[0.005])
        self._thread.start()

    def __exit__(self, *error):
        self.shutdown()
        self._thread.join()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that distrusts the certificate, or is killed, just goes."""

    def wait(self, seconds=600):
        self.now += seconds

    def add(self, *texts, customer=ANN, is_closed=False):
        """Opens a ticket in which the customer and a colleague take turns."""
        ticket = Ticket(next(self._ids), customer, texts[0][:30], is_closed=is_closed)
        self.tickets[ticket.id] = ticket
        for number, text in enumerate(texts):
            self.write(ticket, BEA if number % 2 else customer, text)
        return ticket

    def write(self, ticket, author, text, is_public=True, files=()):
        ticket.messages.append(Message(next(self._messages), author, text, is_public, self.now, list(files)))
        self.touch(ticket)
        return ticket.messages[-1]

    def touch(self, ticket):
        ticket.updated, self._order = self.now, None
        self.now += 5

    def delete(self, ticket):
        self.deleted.append(self.tickets.pop(ticket.id))
        self.touch(ticket)

    @property
    def latest_first(self):
        self._order = self._order or sorted(self.tickets.values(), key=lambda each: (-each.updated, -each.id))
        return self._order

    def numbered(self, items, request, size=None):
        size, number = size or self.page_size, int(request.query.get("page", 1))
        return items[(number - 1) * size : number * size]

    def answer(self, request):
        if not self.is_signed_in(request):
            return 401, {"error": "Couldn't authenticate you"}
        for method, pattern, name in self._routes:
            if method == request.method and (found := re.fullmatch(pattern, request.path)):
                tickets = [self.tickets.get(int(each)) for each in found.groups()]
                if all(tickets):
                    answer = getattr(self, name)(request, *tickets)
                    return answer if isinstance(answer, tuple) else (200, answer)
        return 404, {"error": "RecordNotFound", "description": "Not found"}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = -1
    disable_nagle_algorithm = True

    def serve(self):
        address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request, server = (
            Request(self.command, address.path, dict(parse_qsl(address.query)), dict(self.headers), body),
            self.server,
        )
        server.log.append(request)
        answer = server.before(request) or server.answer(request)
        if (answer := server.after(request) or answer) == HANG_UP:
            self.close_connection = True
            return
        request.status, request.answer, headers = (*answer, {})[:3]
        content = json.dumps(request.answer).encode()
        self.send_response_only(request.status)
        usual = {"Date": formatdate(server.now, usegmt=True), "Content-Type": "application/json"}
        for name, value in (usual | server.headers | headers | {"Content-Length": len(content)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = serve
