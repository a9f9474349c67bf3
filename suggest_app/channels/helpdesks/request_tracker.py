"""Works inside Request Tracker 5, through its REST 2.0 API and an agent's auth token."""

import json
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from urllib.parse import quote, urlsplit

from suggest_app.channels.helpdesks.adapter import (
    PAGE_SIZE,
    Adapter,
    Cursor,
    Outgoing,
    RemoteTicket,
    TicketPage,
    all_pages,
    numbered_page,
    seconds,
)
from suggest_app.errors import UserError
from suggest_app.importers.assembly import post_of
from suggest_app.importers.helpdesk_documents import Document, Found, as_plain_text
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Kind, Person, Post, Thread

_TOKEN = re.compile(r"1-(\d+)-\w+")  # it names its user, and no call says who is signed in
_KINDS: dict[str, Kind] = {"Create": "public", "Correspond": "public", "Comment": "note"}
_PERSON = "RealName,EmailAddress"
_TICKET_FIELDS = {"fields": "Subject,Status,Resolved,LastUpdated,Requestor", "fields[Requestor]": _PERSON}
_ONLY_TEXT = "ContentType", "STARTSWITH", "text/"


class RequestTracker(Adapter):
    @property
    def _api(self) -> str:
        return f"{urlsplit(self.settings.url).path}/REST/2.0"

    @cached_property
    def _staff(self) -> dict[str, bool]:
        """Whether each user who has been looked up is on the team, by name."""
        return {}

    @staticmethod
    def authorization(secret: str) -> Mapping[str, str]:
        return {"Authorization": f"token {secret}"}

    def identify(self, secret: str) -> Person | None:
        if not (token := _TOKEN.fullmatch(secret)):
            raise UserError("That is no Request Tracker token. Make one under Settings, Auth Tokens.")
        user = self.client.get(f"{self._api}/user/{token[1]}")
        return _person(user | {"id": user["Name"]}) if user.get("Privileged") else None

    def page(self, since: float, cursor: Cursor) -> TicketPage:
        # A query by time is read in the user's own time zone, which an agent cannot always find out.
        params = {
            "query": "id > 0",
            "orderby": ["LastUpdated", "id"],
            "order": ["DESC", "DESC"],
            **_TICKET_FIELDS,
        }
        return numbered_page(
            lambda number: list(map(_listed, self._items("tickets", params, number))), cursor
        )

    def look_up(self, remote_id: str) -> RemoteTicket | None:
        record = self.client.get(f"{self._api}/ticket/{remote_id}")  # a merged one answers as its successor
        is_gone = record["Status"] == "deleted" or text_of(record["id"]) != remote_id
        return None if is_gone else _listed(record)

    def thread(self, ticket: RemoteTicket) -> Thread:
        record, path = ticket.record, f"ticket/{ticket.id}"
        fields = {"fields": "Type,Created,Creator", "fields[Creator]": _PERSON}
        history = self._all(f"{path}/history", fields, ("Type", "IN", list(_KINDS)))
        parts = self._parts(path, [step["id"] for step in history])
        requestors = list(map(_person, each(record.get("Requestor"))))
        posts = [
            self._post(step, parts[step["id"]], requestors) for step in history if step["Type"] in _KINDS
        ]
        customer = next(iter(requestors), posts[0].author if posts else Person())
        if (
            not customer.email
        ):  # a single ticket's record has only the user's name, which is mostly the address
            named = (post.author for post in posts if post.author.id == customer.id)
            customer = next(named, Person("", customer.id if "@" in customer.id else "", customer.id))
        # A team may name its own statuses. RT dates the move to any inactive one.
        status, was_resolved = record["Status"], not text_of(record.get("Resolved")).startswith("1970")
        is_closed = status in ("resolved", "rejected") or (
            was_resolved and status not in ("new", "open", "stalled")
        )
        return Thread("rt", ticket.id, posts, text_of(record.get("Subject")), customer, is_closed)

    def _parts(self, path: str, steps: list[str]) -> defaultdict[str, list[Record]]:
        """Read the MIME parts of these transactions. Only text is fetched, as files would come inline."""
        parts, path = defaultdict[str, list[Record]](list), f"{path}/attachments"
        for start in range(0, len(steps), PAGE_SIZE):
            theirs = "TransactionId", "IN", steps[start : start + PAGE_SIZE]
            texts = {part["id"]: part for part in self._all(path, {"fields": "Content"}, theirs, _ONLY_TEXT)}
            for part in self._all(
                path, {"fields": "TransactionId,ContentType,Filename,ContentLength"}, theirs
            ):
                parts[part["TransactionId"]].append(part | texts.get(part["id"], {}))
        return parts

    def _post(self, step: Record, parts: list[Record], requestors: list[Person]) -> Post:
        author, kind = _person(at(step, "Creator")), _KINDS[step["Type"]]
        is_asking = step["Type"] == "Create" or author.id in (person.id for person in requestors)
        is_team = kind == "note" or (not is_asking and self._is_staff(author.id))
        bodies = {
            part["ContentType"]: part.get("Content") for part in reversed(parts) if not part["Filename"]
        }
        folder = f"{self.settings.url}/Ticket/Attachment/{step['id']}"
        files = [
            {
                "name": one["Filename"],
                "size": one["ContentLength"],
                "url": f"{folder}/{one['id']}/{quote(one['Filename'])}",
            }
            for one in parts
            if one["Filename"]
        ]
        return post_of(
            "assistant" if is_team else "user",
            "automatic" if author.id == "RT_System" and step["Type"] == "Correspond" else kind,
            author,
            text=bodies.get("text/plain"),
            html=bodies.get("text/html"),
            id=step["id"],
            at=step["Created"],
            files=files,
        )

    def _is_staff(self, name: str) -> bool:
        if name not in self._staff:
            is_known = name in (self.settings.user_id, "RT_System")
            path = f"{self._api}/user/{quote(name, safe='@')}"
            self._staff[name] = is_known or bool(self.client.get(path).get("Privileged"))
        return self._staff[name]

    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        files = [
            {
                "FileName": file.name,
                "FileType": file.content_type,
                "FileContent": b64encode(file.content).decode(),
            }
            for file in message.files
        ]
        path = f"{self._api}/ticket/{ticket.id}/{'correspond' if message.is_public else 'comment'}"
        media_type, body = message.typed_body
        self.client.change(
            "POST", path, json={"Content": body, "ContentType": media_type, "Attachments": files}
        )
        return self.client.headers.get("location", "").rpartition("/")[2]

    def link(self, remote_id: str) -> str:
        return f"{self.settings.url}/Ticket/Display.html?id={remote_id}"

    def articles(self) -> Iterable[Found]:
        """Read articles as internal, since RT does not say which of them customers may read."""
        for article in self._all("articles", {"fields": "Name,CustomFields"}, ("id", ">", 0)):
            text = "\n\n".join(_texts(article))
            yield Document(text_of(article["id"]), text_of(article["Name"]), text, internal=True)

    def _items(self, path: str, params: Record, number: int) -> list[Record]:
        return self.client.get(f"{self._api}/{path}", params | {"page": number, "per_page": PAGE_SIZE})[
            "items"
        ]

    def _all(self, path: str, params: Record, *conditions: tuple[str, str, object]) -> list[Record]:
        """Read a whole list. Hidden rows shorten a page, so only a nearly empty one is the last."""
        query = [
            dict(zip(("field", "operator", "value"), condition, strict=True)) for condition in conditions
        ]
        in_order = params | {"orderby": "id", "query": json.dumps(query)}
        first = self._items(path, in_order, 1)
        if len(first) < PAGE_SIZE / 10:
            return first
        return first + list(all_pages(lambda number: self._items(path, in_order, number + 1), size=1))


def _texts(article: Record) -> Iterator[str]:
    for field in sorted(each(article.get("CustomFields")), key=lambda field: int(field["id"])):
        yield from filter(None, (as_plain_text(text_of(value)) for value in field["values"]))


def _person(user: Record) -> Person:
    return Person(text_of(user.get("RealName")), text_of(user.get("EmailAddress")), text_of(user.get("id")))


def _listed(record: Record) -> RemoteTicket:
    return RemoteTicket(text_of(record["id"]), seconds(record["LastUpdated"]), record)
