"""Tells bounces and auto-replies from mail that a person wrote, and records a bounce on its reply."""

import re
from email.message import Message
from typing import Literal

from store import outbox
from store.database import Connection
from suggest_app.channels.mail.addresses import addresses_in
from suggest_app.channels.mail.audience import ancestors_of
from suggest_app.channels.mail.compose import OUR_MAIL_ID
from suggest_app.channels.mail.mime import header_text, people
from suggest_app.importers.threads import Post, Thread

_DAEMON = re.compile(r"\b(?:mailer-daemon|postmaster)\b", re.IGNORECASE)
_FAILED = re.compile(r"(?im)^Action: *failed")
_RECIPIENT = re.compile(r"(?im)^(?:Final|Original)-Recipient:(.*(?:\n[ \t].*)*)")
_AUTOMATIC_SUBJECT = re.compile(
    r"(?:auto(?:matic|mated)?[ -]?(?:reply|response?)|out of (?:the )?office(?: autoreply)?"
    r"|automatische antwort|abwesenheitsnotiz|réponse automatique|respuesta automática"
    r"|risposta automatica|automatisch antwoord|resposta automática|автоматический ответ)\s*:",
    re.IGNORECASE,
)


def written_by(mail: Message, is_relayed: bool = False) -> Literal["person", "bounce", "auto_reply"]:
    """Say what wrote a mail. One that `is_relayed` was sent for a person, by a form or a group."""
    if _is_bounce(mail):
        return "bounce"
    is_automatic = _says_automatic(mail, is_relayed) or _looks_automatic(mail) or _is_reaction(mail)
    return "auto_reply" if is_automatic else "person"


def reports_failure(thread: Thread) -> bool:
    """Say whether automatic mail reports that delivery failed, as opposed to being late, read or answered."""
    post = thread.posts[0]
    if reports := _delivery_reports(post):
        return any(map(_FAILED.search, reports))
    return bool(_DAEMON.search(post.author.email)) and not re.search("(?i)delay|warning", thread.subject)


def _delivery_reports(post: Post) -> list[str]:
    """List the blocks of a delivery status notification (RFC 3464), one for each recipient."""
    files = (file for file in post.attachments if file.content_type.endswith("delivery-status"))
    texts = (file.content.decode(errors="replace") for file in files)
    return [block for text in texts for block in re.split(r"\r?\n\r?\n", text)]


def _failed_addresses(post: Post) -> set[str]:
    """Find whom a bounce is about. Without a formal report, its text names them above the returned mail."""
    if reports := _delivery_reports(post):
        named = " ".join(
            line for block in filter(_FAILED.search, reports) for line in _RECIPIENT.findall(block)
        )
    else:
        named = re.split(r"(?im)^(?:received|return-path|from|to):", post.original or post.text)[0]
    return set(addresses_in(named.casefold()))


def _is_reaction(mail: Message) -> bool:
    """Say whether a mail is an emoji sent with one click, in Gmail's form or that of RFC 9078."""
    return "In-Reply-To" in mail and any(
        part.get_content_type() == "text/vnd.google.email-reaction+json"
        or part.get_content_disposition() == "reaction"
        for part in mail.walk()
    )


def _is_bounce(mail: Message) -> bool:
    report = mail.get_content_type() == "multipart/report"
    return report or "X-Failed-Recipients" in mail or bool(_DAEMON.search(mail.get("From", "")))


def _says_automatic(mail: Message, is_relayed: bool) -> bool:
    submitted = mail.get("Auto-Submitted", "no").lower()
    if submitted.startswith("auto-generated"):
        # A contact form marks its mail so too, but names the person to answer.
        senders = {person.key for person in people(mail, "From")}
        return not is_relayed and all(person.key in senders for person in people(mail, "Reply-To"))
    return (
        submitted.startswith("auto-")
        or "X-Autoreply" in mail
        or "X-Autorespond" in mail
        or mail.get("Precedence", "").lower() == "auto_reply"
        or mail.get("X-Apple-Action", "").lower() == "vacation"
    )


def _looks_automatic(mail: Message) -> bool:
    """Know an auto-reply by its subject together with a header. People's mail may have either alone."""
    hinted = "X-Auto-Response-Suppress" in mail or "In-Reply-To" in mail or mail.get("Return-Path") == "<>"
    return hinted and bool(_AUTOMATIC_SUBJECT.match(header_text(mail.get("Subject", ""))))


def record_bounce(connection: Connection, thread: Thread) -> None:
    """Mark the reply that a report cites as bounced, unless only people in copy failed to get it.

    The report may cite our reply in its headers, its text or an attachment.
    """
    post = thread.posts[0]
    files = (file.content.decode("latin-1") for file in post.attachments)
    cited = OUR_MAIL_ID.search(" ".join([*reversed(ancestors_of(post)), post.original or post.text, *files]))
    reply_id = cited and outbox.reply_with(connection, cited[0])
    if cited and reply_id and (event := outbox.latest(connection, reply_id)):
        thread.id = cited[0]
        customer, *copies = (address.casefold() for address in outbox.get(connection, reply_id).recipients)
        failed = _failed_addresses(post)
        is_about_a_copy = customer not in failed and not failed.isdisjoint(copies)
        if event.state in ("sent", "filed", "unknown") and not is_about_a_copy:
            outbox.advance(connection, reply_id, event.attempt, "bounced", thread.subject)
