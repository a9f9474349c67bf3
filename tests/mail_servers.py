"""Real mail servers on loopback, and the made-up mail that the tests put through them.

Tests import this module as well as load it as a plugin, so: PYTEST_DONT_REWRITE
"""

import getpass
import imaplib
import os
import shutil
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
import time
from base64 import b64decode
from contextlib import contextmanager, suppress
from dataclasses import replace
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path
from uuid import uuid4

import keyring
import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from keyring.backend import KeyringBackend

from suggest_app.channels.mail import connections
from suggest_app.channels.mail.settings import MailSettings

HOST = "127.0.0.1"
US = "support@shop.example"
ANN = "Ann Lee <ann@home.example>"
PASSWORD = "correct-horse"
TOKEN = "an-access-token"

DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = {host}
ssl = required
ssl_cert = <{certificate}
ssl_key = <{certificate}
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{folder}/mail/%u
mail_fsync = never
passdb {{
  driver = static
  mechanisms = xoauth2
  args = password={token} nodelay
}}
passdb {{
  driver = static
  mechanisms = plain
  args = password={password} nodelay
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  service_count = 0
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


def mail(text="Where is my parcel?", id="<1@home.example>", sender=ANN, **headers):
    """Headers are given as keywords, such as in_reply_to. None leaves one out."""
    made = EmailMessage(policy.SMTP.clone(max_line_length=998))
    usual = {"to": US, "subject": "My parcel", "date": "Mon, 03 Jun 2024 09:00:00 +0200"}
    for name, value in ({"from": sender, "message_id": id} | usual | headers).items():
        if value is not None:
            made[name.replace("_", "-").title()] = value
    made.set_content(text)
    return made


def free_port():
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


class MemoryKeyring(KeyringBackend):
    priority = 1

    def __init__(self):
        super().__init__()
        self.entries = {}

    def get_password(self, service, username):
        return self.entries.get((service, username))

    def set_password(self, service, username, password):
        self.entries[service, username] = password

    def delete_password(self, service, username):
        del self.entries[service, username]


@pytest.fixture
def secrets(monkeypatch):
    """Keeps the tests out of the machine's own keyring."""
    monkeypatch.setattr(keyring.core, "_keyring_backend", backend := MemoryKeyring())
    return backend.entries


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return write_certificates(tmp_path_factory.mktemp("certificates"))


def write_certificates(folder):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(folder / "authority.pem")
    authority.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
    return folder


@pytest.fixture(scope="session")
def server_tls(certificates):
    return _server_tls(certificates)


def _server_tls(certificates):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem")
    return context


@pytest.fixture(scope="session")
def dovecot(certificates):
    if dovecot_program() is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Dovecot: apt install dovecot-imapd")
    with running_dovecot(certificates) as ports:
        yield ports


def dovecot_program():
    return shutil.which("dovecot", path=os.environ["PATH"] + os.pathsep + "/usr/sbin")


@contextmanager
def running_dovecot(certificates):
    """Its ports: with TLS, and with STARTTLS."""
    ports = {"port": free_port(), "starttls_port": free_port()}
    with tempfile.TemporaryDirectory() as folder:  # pytest's own folders are closed to Dovecot's user
        config = _configure_dovecot(Path(folder), certificate=certificates / "server.pem", **ports)
        with subprocess.Popen([dovecot_program(), "-F", "-c", config]) as process:
            try:
                _wait_for(process, ports["port"])
                yield ports["port"], ports["starttls_port"]
            finally:
                process.terminate()


def _configure_dovecot(folder, **values):
    import grp
    import pwd

    user = "nobody" if os.getuid() == 0 else getpass.getuser()  # Dovecot serves no mail as root
    group = grp.getgrgid(pwd.getpwnam(user).pw_gid).gr_name
    folder.chmod(0o755)
    (folder / "mail").mkdir()
    shutil.chown(folder / "mail", user)
    values |= {"folder": folder, "host": HOST, "password": PASSWORD, "token": TOKEN}
    (config := folder / "dovecot.conf").write_text(DOVECOT.format(user=user, group=group, **values), "utf-8")
    return config


def _wait_for(process, port):
    deadline = time.monotonic() + 30
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex((HOST, port)) == 0:
                return
        time.sleep(0.02)
    pytest.fail("Dovecot did not start")


@pytest.fixture
def account(workspace, secrets, certificates):
    """Changes the workspace's mail settings, and saves the password with them."""
    workspace.save(MailSettings(US, username=uuid4().hex, authority=str(certificates / "authority.pem")))

    def change(secret=PASSWORD, **values):
        connections.save_account(
            workspace, settings := replace(workspace.load(MailSettings), **values), secret
        )
        return settings

    return change


class Mailbox:
    """The team's mailbox, as another mail program sees it."""

    def __init__(self, client):
        self.client = client

    def put(self, message, folder="INBOX", flags=None, received=None):
        self.client.create(folder)
        assert self.client.append(folder, flags, received, bytes(message))[0] == "OK"

    def fetch(self, item, folder="INBOX"):
        count = int(self.client.select(folder, readonly=True)[1][0])
        return [self.client.fetch(str(number + 1), item)[1][0] for number in range(count)]


@pytest.fixture
def inbox(dovecot, account):
    settings = account(imap_host=HOST, imap_port=dovecot[0])
    context = ssl.create_default_context(cafile=settings.authority)
    with imaplib.IMAP4_SSL(HOST, dovecot[0], ssl_context=context) as client:
        client.login(settings.login, PASSWORD)
        yield Mailbox(client)


class Faults(socketserver.StreamRequestHandler):
    """Passes commands on to Dovecot, but answers itself while `server.answer` gives bytes for one."""

    disable_nagle_algorithm = True

    def handle(self):
        plain = socket.create_connection((HOST, self.server.target))
        dovecot = self.server.trust.wrap_socket(plain, server_hostname=HOST)
        with dovecot, dovecot.makefile("rb") as answers, suppress(OSError):
            self.wfile.write(answers.readline())
            for command in self.rfile:
                tag = command.split()[0]
                if (answer := self.server.answer(command)) == b"":
                    return
                if answer is None:
                    dovecot.sendall(command)
                    answer = _read_answer(answers, tag)
                self.wfile.write(answer.replace(b"TAG", tag))


def _read_answer(answers, tag):
    lines = []
    while not (lines and lines[-1].startswith((tag, b"+"))) and (line := answers.readline()):
        lines.append(line)
    return b"".join(lines)


@pytest.fixture
def faults(inbox, dovecot, account, server_tls):
    """Stands in front of Dovecot. Its `answer` gives None to pass a command on, and b"" to hang up."""
    with socketserver.TCPServer((HOST, 0), Faults) as server:
        server.socket = server_tls.wrap_socket(server.socket, server_side=True)
        settings = account(imap_port=server.server_address[1])
        server.trust = ssl.create_default_context(cafile=settings.authority)
        server.target, server.answer = dovecot[0], lambda command: None
        (thread := threading.Thread(target=server.serve_forever, args=[0.01])).start()
        yield server
        server.shutdown()
        thread.join()


class PostOffice:
    """What an SMTP server took, and the ways in which it can be told to go wrong."""

    def __init__(self):
        self.envelopes = []
        self.refused = {}  # an answer by recipient
        self.answer = "250 OK"  # to a whole mail; None takes it and drops the connection
        self.on_mail = lambda: None
        self.offers_utf8 = True

    @property
    def mails(self):
        return [message_from_bytes(envelope.content, policy=policy.default) for envelope in self.envelopes]

    async def handle_EHLO(self, server, session, envelope, hostname, responses):
        session.host_name = hostname
        return [line for line in responses if self.offers_utf8 or "SMTPUTF8" not in line]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refused:
            envelope.rcpt_tos.append(address)
        return self.refused.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        if self.answer in (None, "250 OK"):
            self.envelopes.append(envelope)
            self.on_mail()
        if self.answer is None:
            server.transport.abort()
        return self.answer or "250 OK"

    async def auth_XOAUTH2(self, server, arguments):
        return AuthResult(success=f"auth=Bearer {TOKEN}\1".encode() in b64decode(arguments[1]), handled=False)


@pytest.fixture
def post_office(account, certificates):
    with running_post_office(certificates) as (office, port):
        account(smtp_host=HOST, smtp_port=port)
        yield office


@contextmanager
def running_post_office(certificates):
    def authenticator(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == PASSWORD.encode(), handled=False)

    rules = {"tls_context": _server_tls(certificates), "require_starttls": True, "auth_required": True}
    office = PostOffice()
    server = Controller(
        office, HOST, free_port(), server_hostname="test", authenticator=authenticator, **rules
    )
    server.start()
    try:
        yield office, server.port
    finally:
        server.stop()
