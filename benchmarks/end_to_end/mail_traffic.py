"""What happens around the timed rounds of mail: customers write, and agents answer."""

import imaplib
import os
import ssl
from email.message import EmailMessage
from itertools import cycle, islice

from keyring.backend import KeyringBackend

from benchmarks.end_to_end.measuring import Desk
from suggest_app.channels.mail import connections
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.workflows import sending, sync
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Workspace

MESSAGES_TO_A_MAIL, MESSAGES_TO_AN_ANSWER = 20, 100


class Keyring(KeyringBackend):
    """Gives every process the test server's password, and keeps them out of the machine's own keyring."""

    priority = 1

    def get_password(self, service: str, username: str) -> str:
        return os.environ["MAILROOM_PASSWORD"]

    def set_password(self, service: str, username: str, password: str) -> None:
        raise NotImplementedError


def connect(desk: Desk, settings: MailSettings, password: str) -> None:
    os.environ |= {"PYTHON_KEYRING_BACKEND": f"{__name__}.Keyring", "MAILROOM_PASSWORD": password}
    with Workspace(desk.workspace) as workspace:
        connections.save_account(workspace, settings)
        sync.sync(workspace)


def customers_write(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        settings = workspace.load(MailSettings)
    context = ssl.create_default_context(cafile=settings.authority)
    with imaplib.IMAP4_SSL(settings.imap_host, settings.imap_port, ssl_context=context) as client:
        client.login(settings.login, os.environ["MAILROOM_PASSWORD"])
        for number, text in enumerate(islice(cycle(desk.questions), desk.messages // MESSAGES_TO_A_MAIL)):
            mail = EmailMessage()
            mail["From"], mail["To"] = f"{number}@home.example", settings.address
            mail["Subject"], mail["Message-ID"] = f"Order {number}", f"<{number}@home.example>"
            mail.set_content(text)
            client.append("INBOX", None, None, bytes(mail))


def agents_answer(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        for number in range(desk.messages // MESSAGES_TO_AN_ANSWER):
            ticket_id = read_snapshot(workspace, f"<{number}@home.example>").ticket_id
            sending.send_reply(workspace, Reply(ticket_id, "It left today."))
