"""Reads Intercom's API, old and new: a conversation's opening message, and its parts."""

from collections.abc import Iterator

from suggest_app.importers.assembly import person_of, post_of
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.threads import ImportNotice, Item, Kind, Post, Role, Thread

# A reply may also close or assign the conversation.
_SPOKEN = {"comment", "open", "close", "assignment", "assign_and_reopen", "quick_reply"}
_MOST_PARTS = 500  # that the API returns, however many there are
_CUSTOMERS = {"user", "lead", "contact"}


def recognises(record: Record) -> bool:
    is_list = "conversations" in record and "id" not in record
    return is_list or "conversation_parts" in record or record.get("type") == "conversation"


def read(record: Record) -> Iterator[Item]:
    conversations = each(record["conversations"]) if "conversations" in record else [record]
    if not all("conversation_parts" in conversation for conversation in conversations):
        yield ImportNotice(
            "An Intercom list holds only opening messages. For the replies, retrieve each conversation"
        )
    if any(
        len(each(at(one, "conversation_parts").get("conversation_parts"))) == _MOST_PARTS
        for one in conversations
    ):
        yield ImportNotice(
            f"Intercom gives only the latest {_MOST_PARTS} parts of a conversation, so the longest lack some"
        )
    yield from map(_conversation, conversations)


def _conversation(conversation: Record) -> Thread:
    opening = at(conversation, "source") or at(conversation, "conversation_message")
    listed = conversation.get("conversation_parts")
    parts = [
        opening | {"id": "", "part_type": "comment", "created_at": conversation.get("created_at")},
        *(
            {"id": f"part-{number}"} | part
            for number, part in enumerate(each(at(listed).get("conversation_parts") or listed))
        ),
    ]
    posts = [_post(part) for part in parts if part.get("body") or part.get("attachments")]  # not events
    subject = html_to_text(text_of(conversation.get("title") or opening.get("subject")))
    closed = conversation.get("state") == "closed" or conversation.get("open") is False
    return Thread("intercom", text_of(conversation.get("id")), posts, subject, closed=closed)


def _post(part: Record) -> Post:
    author, type = at(part, "author"), text_of(part.get("part_type"))
    role: Role = "user" if text_of(author.get("type")) in _CUSTOMERS else "assistant"
    is_note = "note" in type or part.get("redacted")
    kind: Kind = "note" if is_note else "public" if type in _SPOKEN else "unknown"
    if kind == "public" and role == "assistant" and _is_automatic(part, author):
        kind = "automatic"
    return post_of(
        role,
        kind,
        person_of(author),
        html=part.get("body"),
        id=part["id"],
        at=part.get("created_at"),
        files=part.get("attachments"),
    )


def _is_automatic(part: Record, author: Record) -> bool:
    by_ai = author.get("from_ai_agent") or author.get("is_ai_answer")
    by_operator = text_of(author.get("email")).startswith("operator+")  # a bot that may pose as an admin
    by_campaign = part.get("delivered_as") in ("automated", "campaigns_initiated", "operator_initiated")
    return bool(author.get("type") != "admin" or by_ai or by_operator or by_campaign)
