"""Tells bounces and auto-replies from mail that a person wrote, and records a bounce on its reply."""

import re
from email.message import Message
from typing import Literal

from store import outbox
from store.database import Connection
from suggest_app.channels.mail.audience import ancestors_of
from suggest_app.channels.mail.compose import OUR_MAIL_ID
from suggest_app.channels.mail.mime import header_text, people
from suggest_app.importers.threads import Thread

_DAEMON = re.compile(r"\b(?:mailer-daemon|postmaster)\b", re.IGNORECASE)
_AUTOMATIC_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[ -]?(?:reply|response?)|out of (?:the )?office(?: autoreply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|automatisch antwoord|resposta automática|автоматический ответ)\s*:",
    re.IGNORECASE,
)


def written_by(mail: Message) -> Literal["person", "bounce", "auto_reply"]:
    if _is_bounce(mail):
        return "bounce"
    return "auto_reply" if _says_automatic(mail) or _looks_automatic(mail) else "person"


def reports_failure(thread: Thread) -> bool:
    """Whether automatic mail says that delivery failed, as opposed to being late, read or answered."""
    post = thread.posts[0]
    if reports := [
        file.content for file in post.attachments if file.content_type.endswith("delivery-status")
    ]:
        return any(re.search(rb"(?im)^Action: *failed", report) for report in reports)
    return bool(_DAEMON.search(post.author.email)) and not re.search("(?i)delay|warning", thread.subject)


def _is_bounce(mail: Message) -> bool:
    report = mail.get_content_type() == "multipart/report"
    return report or "X-Failed-Recipients" in mail or bool(_DAEMON.search(mail.get("From", "")))


def _says_automatic(mail: Message) -> bool:
    submitted = mail.get("Auto-Submitted", "no").lower()
    if submitted.startswith("auto-generated"):
        # A contact form marks its mail so too, but names the person to answer.
        senders = {person.key for person in people(mail, "From")}
        return all(person.key in senders for person in people(mail, "Reply-To"))
    return (
        submitted.startswith("auto-")
        or "X-Autoreply" in mail
        or "X-Autorespond" in mail
        or mail.get("Precedence", "").lower() == "auto_reply"
        or mail.get("X-Apple-Action", "").lower() == "vacation"
    )


def _looks_automatic(mail: Message) -> bool:
    """Neither the subject nor one of these headers is enough alone: people's mail has each."""
    hinted = "X-Auto-Response-Suppress" in mail or "In-Reply-To" in mail or mail.get("Return-Path") == "<>"
    return hinted and bool(_AUTOMATIC_SUBJECT.match(header_text(mail.get("Subject", ""))))


def record_bounce(connection: Connection, thread: Thread) -> None:
    """A report may cite our reply in its headers, its text or an attachment."""
    post = thread.posts[0]
    files = (file.content.decode("latin-1") for file in post.attachments)
    cited = OUR_MAIL_ID.search(" ".join([*reversed(ancestors_of(post)), post.original or post.text, *files]))
    reply_id = cited and outbox.reply_with(connection, cited[0])
    if cited and reply_id and (event := outbox.latest(connection, reply_id)):
        thread.id = cited[0]
        if event.state in ("sent", "filed", "unknown"):
            outbox.advance(connection, reply_id, event.attempt, "bounced", thread.subject)
