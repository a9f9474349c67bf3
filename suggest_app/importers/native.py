"""Suggest's own JSON Lines: {"id", "messages": [{"role", "content"}]}, with optional subject and customer."""

from collections.abc import Iterator

from suggest_app.importers.cell_values import kind_in, plain
from suggest_app.importers.files import Unreadable
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Item, Kind, Person, Post, Role, Skip, Thread

_ROLES: dict[str, Role] = {"user": "user", "customer": "user", "assistant": "assistant", "agent": "assistant"}
_MACHINE_ROLES = {"system", "developer", "tool"}
_VISIBILITY_KEYS = {  # a message's key, and the column of a table that says the same
    "private": "private",
    "internal": "private",
    "public": "public",
    "visibility": "public",
    "type": "type",
}


def recognises(record: Record) -> bool:
    return "messages" in record


def read(record: Record) -> Iterator[Item]:
    messages = record["messages"]
    if not messages or each(messages) != messages:
        raise Unreadable('"messages" must be a list of {"role", "content"}, with at least one')
    posts = [_post(message) for message in messages if _role(message) not in _MACHINE_ROLES]
    if len(posts) < len(messages):
        yield Skip("instructions for a model", len(messages) - len(posts))
    name, email = (text_of(at(record, "customer").get(key)).strip() for key in ("name", "email"))
    subject = text_of(record.get("subject"))
    yield Thread("native", text_of(record.get("id")).strip(), posts, subject, Person(name, email))


def _role(message: Record) -> str:
    return plain(text_of(message.get("role")))


def _post(message: Record) -> Post:
    role, content = _role(message), message.get("content")
    if role not in _ROLES:
        raise Unreadable('a role is neither "user" nor "assistant"')
    if isinstance(content, list):  # the parts of a chat API
        content = "\n".join(text_of(part.get("text")) for part in each(content))
    if not isinstance(content, str):
        raise Unreadable('a message has no text in "content"')
    return Post(_ROLES[role], text_of(content), kind=_kind(message) if len(message) > 2 else "public")


def _kind(message: Record) -> Kind:
    """The first mark that does not call it public."""
    fields = (
        {field: text_of(message[key])}
        for key, field in _VISIBILITY_KEYS.items()
        if message.get(key) is not None
    )
    return next((kind for kind in map(kind_in, fields) if kind != "public"), "public")
