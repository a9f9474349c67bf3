"""Sends the outbox over SMTP, at most once for each mail.

Either we know for certain what became of a mail, or we say that we do not and a person decides.
"""

import smtplib
from contextlib import suppress

from store import mailboxes, outbox
from suggest_app.channels.mail import compose, connections, imap, leases
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.outbox import (
    MAIL,
    REFUSED_COPY,
    SERVER,
    OutboxEntry,
    Outcome,
    attempt_once,
    is_still,
    obstacle,
    unsettled,
)
from suggest_app.errors import UserError
from suggest_app.workspace import Workspace

_CLOSING = 421  # the server is ending the connection
_ACCEPT_SECONDS = 60  # servers scan a mail before they answer


def send_outbox(workspace: Workspace, session_id: str) -> None:
    """Send what is due and file its copies, unless another session does that."""
    if workspace.load(MailSettings).smtp_host and connections.take_turn(
        workspace, leases.OUTBOX, session_id, SERVER
    ):
        if not empty_outbox(workspace) and obstacle(workspace):
            with workspace.database.write() as connection:
                leases.release(connection, leases.OUTBOX, session_id)
        with suppress(UserError):  # the copies wait for the next sync, whose check reports the mailbox
            file_copies(workspace)


def empty_outbox(workspace: Workspace) -> int:
    """Send what is due, and return how many went. While the server is out of reach, mail just waits."""
    settings, due = workspace.load(MailSettings), [entry for entry in unsettled(workspace, MAIL) if entry.due]
    sent, cause = 0, ""
    if due:
        try:
            with connections.smtp(settings) as client:
                sent = sum(_send(workspace, client, entry) for entry in due if client.sock)
        except UserError as error:
            cause = str(error)
    if due or obstacle(workspace):  # an old one would be blamed for the next mail
        with workspace.database.write() as connection:
            mailboxes.record_check(connection, SERVER, cause)
    return sent


def file_copies(workspace: Workspace) -> None:
    """Put what was sent in the mailbox's Sent folder. Failing here never sends anything again."""
    if not (settings := workspace.load(MailSettings)).imap_host:
        return
    with workspace.database.read() as connection:
        sent = outbox.in_state(connection, ["sent"])
    if not sent:
        return
    with connections.imap(settings) as box:
        folder = imap.open_sent(box)
        for row in sent:
            with workspace.database.read() as connection:
                content = outbox.get(connection, row.reply_id).content
            imap.file_copy(box, folder, row.mail_id, content)
            with workspace.database.write() as connection:
                if is_still(connection, row.reply_id, row.attempt, "sent"):
                    outbox.advance(connection, row.reply_id, row.attempt, "filed", row.detail)


def _send(workspace: Workspace, client: smtplib.SMTP, entry: OutboxEntry) -> bool:
    def transmit() -> Outcome:
        with workspace.database.read() as connection:
            mail = outbox.get(connection, entry.reply_id)
        return hand_over(client, mail.sender, mail.recipients, mail.content)

    outcome = attempt_once(workspace, entry, transmit)
    return bool(outcome and outcome.state == "sent")


def hand_over(client: smtplib.SMTP, sender: str, recipients: list[str], content: bytes) -> Outcome:
    """Give one mail to the server. Only the first recipient, who is the customer, can hold it back."""
    refused = []
    if (sender + recipients[0]).isascii() and not client.has_extn("smtputf8"):
        refused = [address for address in recipients if not address.isascii()]
        content = compose.without_copies(content, refused) if refused else content
    try:
        refused += _announce(client, sender, [address for address in recipients if address not in refused])
    except smtplib.SMTPResponseException as error:
        return _refusal(error.smtp_code, error.smtp_error)
    except smtplib.SMTPNotSupportedError:
        return Outcome("failed", "The server cannot send to an address with letters outside ASCII.")
    except OSError:
        return Outcome("deferred", "The connection dropped before the mail was handed over.")
    outcome = _transmit(client, content)
    if refused and outcome.state == "sent":
        return Outcome("sent", f"{REFUSED_COPY} {', '.join(refused)}.")
    return outcome


def _announce(client: smtplib.SMTP, sender: str, recipients: list[str]) -> list[str]:
    """Name the sender and the recipients, and return the people in copy whom the server refused."""
    client.rset()
    _expect(client.mail(sender, [] if "".join([sender, *recipients]).isascii() else ["SMTPUTF8"]))
    _expect(client.rcpt(recipients[0]))
    refused = []
    for address in recipients[1:]:
        code, words = client.rcpt(address)
        if code == _CLOSING:
            _expect((code, words))
        elif code >= 400:  # a dead domain is "try later" for ever
            refused.append(address)
    return refused


def _transmit(client: smtplib.SMTP, content: bytes) -> Outcome:
    try:
        if client.sock:
            client.sock.settimeout(_ACCEPT_SECONDS)
        _expect(client.data(content))
    except OSError as error:
        if isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 400:
            return _refusal(error.smtp_code, error.smtp_error)
        client.close()
        return Outcome("unknown", "The connection dropped before the server said whether it took the mail.")
    return Outcome("sent")


def _expect(answer: tuple[int, bytes]) -> None:
    if not 200 <= answer[0] < 300:
        raise smtplib.SMTPResponseException(*answer)


def _refusal(code: int, words: bytes | str) -> Outcome:
    text = words.decode(errors="replace") if isinstance(words, bytes) else words
    return Outcome("failed" if code >= 500 else "deferred", f"The server said: {code} {text[:300]}")
