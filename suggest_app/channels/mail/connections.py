"""Opens signed-in IMAP and SMTP connections, and tests and saves the account's settings.

Every connection is over verified TLS, and every failure is worded for the user.
"""

import base64
import imaplib
import smtplib
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from imap_tools import BaseMailBox, ImapToolsError, MailBox, MailboxLoginError, MailBoxStartTls

from store import mailboxes
from store.leases import Lease
from suggest_app.channels.mail import leases, oauth
from suggest_app.channels.mail.imap import Folder
from suggest_app.channels.mail.settings import MailSettings, check, tls_context
from suggest_app.errors import UserError
from suggest_app.runtime import credentials
from suggest_app.workspace import Workspace

TIMEOUT_SECONDS = 20


@contextmanager
def imap(settings: MailSettings, password: str = "") -> Iterator[BaseMailBox]:
    """Open the mailbox. A `password` is tried instead of the saved one."""
    secret, kind = password or saved_secret(settings), MailBoxStartTls if settings.imap_starttls else MailBox
    with _worded(settings.imap_host, settings.imap_port):
        box = kind(settings.imap_host, settings.imap_port, TIMEOUT_SECONDS, ssl_context=tls_context(settings))
        try:
            _sign_in_to_imap(box, settings, secret)
            yield box
            box.logout()
        finally:
            with suppress(OSError):
                box.client.shutdown()


@contextmanager
def smtp(settings: MailSettings, password: str = "") -> Iterator[smtplib.SMTP]:
    secret = password or saved_secret(settings)
    with _worded(settings.smtp_host, settings.smtp_port), closing(_connect_to_smtp(settings)) as client:
        if settings.smtp_starttls:
            client.starttls(context=tls_context(settings))
        client.ehlo()
        _sign_in_to_smtp(client, settings, secret)
        yield client
        with suppress(OSError):
            client.quit()


def _connect_to_smtp(settings: MailSettings) -> smtplib.SMTP:
    # Naming ourselves by the domain saves smtplib a DNS lookup that can take seconds.
    where = settings.smtp_host, settings.smtp_port, settings.address.partition("@")[2].encode("idna").decode()
    if settings.smtp_starttls:
        return smtplib.SMTP(*where, timeout=TIMEOUT_SECONDS)
    return smtplib.SMTP_SSL(*where, timeout=TIMEOUT_SECONDS, context=tls_context(settings))


def saved_secret(settings: MailSettings) -> str:
    if secret := oauth.access_token(settings) if settings.oauth else credentials.load(settings, "password"):
        return secret
    raise UserError(f"No password is saved for {settings.login}. Enter it under Mail settings.")


def _sign_in_to_imap(box: BaseMailBox, settings: MailSettings, secret: str) -> None:
    plain = box.login if (settings.imap_login + secret).isascii() else box.login_utf8
    try:
        (box.xoauth2 if settings.oauth else plain)(settings.imap_login, secret, initial_folder=None)
    except imaplib.IMAP4.abort:
        raise
    except (ImapToolsError, imaplib.IMAP4.error) as error:
        words = error.command_result[1][-1] if isinstance(error, MailboxLoginError) else error.args[0]
        raise _refusal(settings, settings.imap_host, settings.imap_login, words, secret) from None


def _sign_in_to_smtp(client: smtplib.SMTP, settings: MailSettings, secret: str) -> None:
    try:
        if settings.oauth:
            proof = f"user={settings.login}\1auth=Bearer {secret}\1\1"
            client.auth("XOAUTH2", lambda challenge=None: proof if challenge is None else "")
        elif not (settings.login + secret).isascii():  # smtplib signs in with ASCII only
            proof = base64.b64encode(f"\0{settings.login}\0{secret}".encode()).decode()
            if (answer := client.docmd("AUTH", f"PLAIN {proof}"))[0] != 235:
                raise smtplib.SMTPAuthenticationError(*answer)
        elif client.has_extn("auth"):
            client.login(settings.login, secret)
    except smtplib.SMTPAuthenticationError as error:
        raise _refusal(settings, settings.smtp_host, settings.login, error.smtp_error, secret) from None


def _refusal(settings: MailSettings, host: str, login: str, words: bytes | str, secret: str) -> UserError:
    """Word a refused sign-in. The server's words often name the cause, such as SMTP being switched off."""
    oauth.forget_access_token(settings)
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    said = " ".join(text.replace(secret, "…").split())[:400].rstrip(".")
    cure = "Sign in again" if settings.oauth else "Check the user name and password"
    return UserError(
        f'{host} refused the sign-in of {login}, and said: "{said}". {cure} under Mail settings.'
    )


@contextmanager
def _worded(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, imaplib.IMAP4.error, ImapToolsError) as error:
        raise UserError(_explain(error, host, port)) from error


def _explain(error: Exception, host: str, port: int) -> str:
    match error:
        case ssl.SSLCertVerificationError():
            return f"The certificate of {host} is not trusted. Check the server name, or name its authority."
        case ssl.SSLEOFError() | imaplib.IMAP4.abort() | smtplib.SMTPServerDisconnected():
            return f"{host} dropped the connection. If this goes on, check its port and kind of TLS."
        case ssl.SSLError() | smtplib.SMTPNotSupportedError():
            return f"{host} does not offer this kind of TLS on port {port}. Check both under Mail settings."
        case socket.gaierror():
            return f"{host} was not found. Check the network and the server name."
        case ImapToolsError() | imaplib.IMAP4.error() | smtplib.SMTPException():
            return f"{host} refused a request ({str(error)[:200]}). Check Mail settings."
    return f"{host} does not answer on port {port}. Check the network, the port and the kind of TLS."


def save_account(workspace: Workspace, settings: MailSettings, secret: str = "") -> None:
    """Check and save the settings.

    `secret` is the password, or with OAuth the client secret. Left empty, the saved one stays.
    """
    _prepare(settings, secret)
    leases.announce(workspace, settings)
    workspace.save(settings)


def remove_client_secret(settings: MailSettings) -> str:
    """Remove the saved client secret, which Microsoft refuses from a desktop app."""
    credentials.forget(settings, "client secret")
    oauth.forget_access_token(settings)
    return "No client secret is saved now."


def sign_in(settings: MailSettings, secret: str, cancelled: threading.Event) -> str:
    _prepare(settings, secret)
    oauth.sign_in(settings, cancelled)
    return check_connection(settings)


def check_connection(settings: MailSettings, secret: str = "") -> str:
    """Sign in to each server and say what works. No mail is read or sent, and no password saved."""
    password, client_secret = ("", secret) if settings.oauth else (secret, "")
    _prepare(settings, client_secret)
    working = []
    if settings.imap_host:
        with imap(settings, password) as box:
            Folder(box, settings.folder)
        working.append(
            "Receiving works."
            if settings.imap_login == settings.login
            else f"Receiving as {settings.imap_login} works."
        )
    if settings.smtp_host:
        with smtp(settings, password):
            working.append("Signing in to send works.")
    return " ".join(working) or "No server is entered, so there is nothing to test."


def _prepare(settings: MailSettings, secret: str) -> None:
    check(settings)
    if secret:
        credentials.save(settings, "client secret" if settings.oauth else "password", secret)


def take_turn(workspace: Workspace, lease: Lease, session_id: str, source: str) -> bool:
    """Take the lease if it is free. Without the password, record that instead, unless another has it."""
    if leases.is_anothers(workspace, lease, session_id):
        return False
    try:
        if lease.kind != "folder":
            saved_secret(workspace.load(MailSettings))
    except UserError as error:
        with workspace.database.write() as connection:
            mailboxes.record_check(connection, source, str(error))
            leases.release(connection, lease, session_id)
        return False
    return leases.take(workspace, lease, session_id)
