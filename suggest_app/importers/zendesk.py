"""Reads Zendesk's JSON export of an account, and the API's tickets, comments, audits and users."""

from collections.abc import Iterator

from suggest_app.importers.assembly import person_of, post_of
from suggest_app.importers.cell_values import plain
from suggest_app.importers.files import Unreadable
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Failure, Item, Kind, Member, Person, Post, Role, Skip, Thread

ROLES: dict[str, Role] = {"agent": "assistant", "admin": "assistant", "end-user": "user"}
CLOSED = "solved", "closed"

_WRAPPERS = {"ticket", "tickets", "results", "comments", "audits", "user", "users", "macros"}
_SYSTEM = "-1"  # the author of what Zendesk itself writes
# Values of `via.source.rel`. The notice of a merge bears the name of the agent who merged.
_AUTOMATIC_SOURCES = {"merge", "trigger", "automation"}


def recognises(record: Record) -> bool:
    return bool(_WRAPPERS & record.keys()) or _is_ticket(record) or text_of(record.get("role")) in ROLES


def read(record: Record) -> Iterator[Item]:
    if "macros" in record:
        raise Unreadable("Zendesk macros, not conversations. Export the tickets with their comments")
    yield from _members(record, at(record, "user"), *each(record.get("users")))
    tickets = [record, at(record, "ticket"), *each(record.get("tickets")), *each(record.get("results"))]
    for ticket in filter(_is_ticket, tickets):
        yield from _ticket(ticket)
    if "comments" in record and not _is_ticket(record):
        yield from _thread(
            text_of(record.get("ticket_id") or at(record, "ticket").get("id")), each(record["comments"])
        )
    for audit in each(record.get("audits")):
        comments = [audit | event for event in each(audit.get("events")) if event.get("type") == "Comment"]
        if comments:
            yield from _thread(text_of(audit.get("ticket_id")), comments)


def _is_ticket(record: Record) -> bool:
    return "id" in record and bool({"requester", "requester_id", "description", "comments"} & record.keys())


def _members(*users: Record) -> Iterator[Member]:
    return (Member(person_of(user), role) for user in users if (role := ROLES.get(text_of(user.get("role")))))


def _ticket(ticket: Record) -> Iterator[Item]:
    comments = each(ticket.get("comments"))
    if ticket.get("status") == "deleted":
        yield Skip("deleted in Zendesk", len(comments) or 1)
        return
    requester = person_of(at(ticket, "requester"), ticket.get("requester_id"))
    assignee = person_of(at(ticket, "assignee"), ticket.get("assignee_id"))
    yield from _members(at(ticket, "requester"), at(ticket, "submitter"), *each(ticket.get("collaborator")))
    if assignee.key:
        yield Member(assignee, "assistant")
    lacks_comments = ticket.get("description") and all("error" in comment for comment in comments)
    posts = [_description(ticket, requester)] if lacks_comments else []
    id, closed = text_of(ticket["id"]), ticket.get("status") in CLOSED
    yield Thread("zendesk", id, posts, text_of(ticket.get("subject")), requester, closed)
    yield from _thread(id, comments)


def _description(ticket: Record, requester: Person) -> Post:
    """Read a ticket's description. It repeats the first comment, and an agent's may be private."""
    submitter = person_of(at(ticket, "submitter"), ticket.get("submitter_id"))
    author = requester if submitter.key in ("", requester.key) else submitter
    kind: Kind = (
        "note" if ticket.get("is_public") is False else "public" if author is requester else "unknown"
    )
    return post_of(None, kind, author, text=ticket["description"], at=ticket.get("created_at"))


def _thread(id: str, comments: list[Record]) -> Iterator[Item]:
    posts = [
        read_comment(comment, number) for number, comment in enumerate(comments) if "error" not in comment
    ]
    if len(posts) < len(comments):
        reason = "Zendesk left out comments, as they were too large to export. Fetch them through its API"
        yield Failure(f"Ticket {id}", reason, len(comments) - len(posts))
    yield Thread("zendesk", id, posts)


def read_comment(comment: Record, number: int) -> Post:
    """Read a comment, which carries no role. Its metadata is dropped, as it holds addresses and places."""
    author = person_of(at(comment, "author"), comment.get("author_id"))
    kind: Kind = (
        "public" if comment.get("public") is True else "note" if comment.get("public") is False else "unknown"
    )
    by_machine = (
        author.id == _SYSTEM
        or at(comment, "via").get("channel") == "rule"
        or plain(text_of(at(comment, "via", "source").get("rel"))) in _AUTOMATIC_SOURCES
    )
    text = comment.get("body") or comment.get("plain_body")
    return post_of(
        "assistant" if by_machine else None,
        "automatic" if by_machine and kind == "public" else kind,
        author,
        text=text,
        html="" if text else comment.get("html_body"),
        id=comment.get("id") or f"{comment.get('created_at')}-{number}",
        at=comment.get("created_at"),
        files=comment.get("attachments"),
    )
