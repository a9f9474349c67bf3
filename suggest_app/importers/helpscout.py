"""Reads Help Scout's API: conversations, and the "threads" that are their messages."""

import re
from collections.abc import Iterator

from suggest_app.importers.assembly import person_of, post_of
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Item, Kind, Post, Role, Skip, Thread

_SPOKEN = {"customer", "message", "reply", "chat", "beaconchat"}
_PRIVATE = {"note", "phone", "forwardparent", "forwardchild"}


def recognises(record: Record) -> bool:
    return "_embedded" in record or "primaryCustomer" in record or "mailboxId" in record


def read(record: Record) -> Iterator[Item]:
    embedded = at(record, "_embedded")
    for conversation in each(embedded["conversations"]) if "conversations" in embedded else [record]:
        yield from _conversation(conversation)


def _conversation(conversation: Record) -> Iterator[Item]:
    threads = each(at(conversation, "_embedded").get("threads") or conversation.get("threads"))[::-1]
    if conversation.get("status") == "spam" or conversation.get("state") in ("deleted", "draft"):
        yield Skip("spam, a draft or deleted in Help Scout", len(threads) or 1)
        return
    messages = [thread for thread in threads if thread.get("type") != "lineitem"]
    published = [thread for thread in messages if thread.get("state") in (None, "published", "hidden")]
    if len(published) < len(messages):
        yield Skip("drafts", len(messages) - len(published))
    link = re.search(r"conversations/(\d+)", text_of(at(conversation, "_links", "self").get("href")))
    yield Thread(
        "helpscout",
        text_of(conversation.get("id")) or (link[1] if link else ""),
        [_post(thread, number) for number, thread in enumerate(published)],
        text_of(conversation.get("subject")),
        person_of(at(conversation, "primaryCustomer")),
        conversation.get("status") == "closed",
    )


def _post(thread: Record, number: int) -> Post:
    writer, type = at(thread, "createdBy"), text_of(thread.get("type"))
    kind: Kind = "public" if type in _SPOKEN else "note" if type in _PRIVATE else "unknown"
    if thread.get("state") == "hidden":
        kind = "note"
    elif kind == "public" and (
        writer.get("type") == "system_user" or at(thread, "source").get("type") == "workflows"
    ):
        kind = "automatic"
    role: Role = "user" if type == "customer" or writer.get("type") == "customer" else "assistant"
    id = thread.get("id") or f"{thread.get('createdAt')}-{number}"
    files = at(thread, "_embedded").get("attachments") or thread.get("attachments")
    return post_of(
        role, kind, person_of(writer), html=thread.get("body"), id=id, at=thread.get("createdAt"), files=files
    )
