"""Reads Suggest's own JSON Lines: {"id", "messages": [{"role", "content"}]}, and a subject and customer."""

from collections.abc import Iterator
from functools import lru_cache

from suggest_app.importers.cell_values import kind_of, plain
from suggest_app.importers.files import Unreadable
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import NOBODY, Item, Kind, Person, Post, Role, Skip, Thread
from suggest_app.importers.visibility import Mark, mark_named, most_guarded

_ROLES: dict[str, Role] = {"user": "user", "customer": "user", "assistant": "assistant", "agent": "assistant"}
_MACHINE_ROLES = {"system", "developer", "tool"}
_MARK_HOLDERS = {"meta", "metadata", "attributes", "properties", "flags", "extra"}  # objects with more keys


def recognises(record: Record) -> bool:
    return "messages" in record


def read(record: Record) -> Iterator[Item]:
    messages = record["messages"]
    if not messages or each(messages) != messages:
        raise Unreadable('"messages" must be a list of {"role", "content"}, with at least one')
    posts = [_post(message) for message in messages if _role(message) not in _MACHINE_ROLES]
    if "note" in _kinds({key: value for key, value in record.items() if _hides_all(key)}):
        for post in posts:
            post.kind = "note"
    if len(posts) < len(messages):
        yield Skip("instructions for a model", len(messages) - len(posts))
    name, email = (text_of(at(record, "customer").get(key)).strip() for key in ("name", "email"))
    subject = text_of(record.get("subject"))
    yield Thread("native", text_of(record.get("id")).strip(), posts, subject, Person(name, email))


@lru_cache(maxsize=256)
def _hides_all(key: str) -> bool:
    """Tell whether a key of the conversation can make it all private, as its tags or its status cannot."""
    return mark_named(key) in (Mark("private"), Mark("public"))


def _role(message: Record) -> str:
    return plain(text_of(message.get("role")))


def _post(message: Record) -> Post:
    role, content = _role(message), message.get("content")
    is_note = role not in _ROLES and kind_of(text_of(message.get("role"))) == "note"
    if not (is_note or role in _ROLES):
        raise Unreadable('a role is neither "user" nor "assistant"')
    if isinstance(content, list):  # the parts of a chat API
        content = "\n".join(text_of(part.get("text")) for part in each(content))
    if not isinstance(content, str):
        raise Unreadable('a message has no text in "content"')
    author = Person(text_of(message["author"]).strip()) if "author" in message else NOBODY
    if is_note:
        return Post("assistant", text_of(content), author=author, kind="note")
    kind = most_guarded(_kinds(message)) if len(message) > 2 else "public"
    return Post(_ROLES[role], text_of(content), author=author, kind=kind)


def _kinds(record: Record) -> Iterator[Kind]:
    """Yield what each key that is a mark says about the readers. A null says nothing."""
    for key, value in record.items():
        if key in _MARK_HOLDERS:
            yield from _kinds({name: each for name, each in at(value).items() if name not in _MARK_HOLDERS})
        elif value is not None and (mark := mark_named(key)):
            for one in value if isinstance(value, list) else [value]:
                text = "{}" if isinstance(one, dict | list) else text_of(one).strip()
                yield kind_of(text) if key == "type" else "public"
                yield mark.kind(text)
