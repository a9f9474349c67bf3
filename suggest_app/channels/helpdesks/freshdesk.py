"""Works inside Freshdesk, through its API v2 and an agent's API key."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime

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
from suggest_app.channels.helpdesks.client import Refused
from suggest_app.importers.assembly import person_of
from suggest_app.importers.freshdesk import read_ticket
from suggest_app.importers.helpdesk_documents import Found, articles_in, macros_in
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Person, Thread

LAST_PAGE = 300  # Freshdesk refuses any later one

_API = "/api/v2"


class Freshdesk(Adapter):
    ASSUMED_LIMIT = 200  # the smallest paid plan's
    LISTS_REMOVED = True

    @staticmethod
    def authorization(secret: str) -> Mapping[str, str]:
        return {"Authorization": f"Basic {b64encode(f'{secret}:X'.encode()).decode()}"}

    def identify(self, secret: str) -> Person | None:
        agent = self.client.get(f"{_API}/agents/me")
        return person_of(at(agent, "contact"), agent["id"])

    def page(self, since: float, cursor: Cursor) -> TicketPage:
        if isinstance(cursor, dict):
            return self._oldest_first(**cursor)
        page = numbered_page(lambda number: self._list(since, "desc", number), cursor)
        if cursor is None and "link" not in self.client.headers:
            return TicketPage(page.tickets, None)
        if page.next and page.next[0] > LAST_PAGE:
            return TicketPage(page.tickets, {"start": since, "end": page.next[1], "number": 1})
        return page

    def _oldest_first(self, start: float, end: float, number: int) -> TicketPage:
        """Reach the tickets past the last page from the other end, as a list has no upper limit in time."""
        tickets = self._list(start, "asc", number)
        if not tickets or (latest := tickets[-1].stamp) > end:
            return TicketPage(tickets, None)
        return TicketPage(
            tickets, {"start": latest, "end": end, "number": number + 1 if latest == start else 1}
        )

    def _list(self, since: float, order: str, number: int, **more: str) -> list[RemoteTicket]:
        params = {
            "updated_since": f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}",  # else only 30 days
            "order_by": "updated_at",
            "order_type": order,
            "page": number,
            "per_page": PAGE_SIZE,
        }
        answer = self.client.get(f"{_API}/tickets", params | (more or {"include": "description,requester"}))
        return list(map(_listed, answer))

    def look_up(self, remote_id: str) -> RemoteTicket | None:
        try:
            record = self.client.get(f"{_API}/tickets/{remote_id}", {"include": "requester"})
        except Refused as error:
            if error.status != 404:
                raise
            try:
                record = self.client.get(f"{_API}/tickets/archived/{remote_id}") | {"archived": True}
            except Refused as second:
                raise (error if second.status == 403 else second) from None  # 403: the plan has no archive
        return None if _is_removed(record) else _listed(record)

    def lately_removed(self, turn: int) -> list[str]:
        return [ticket.id for ticket in self._list(0, "desc", 1, filter=("deleted", "spam")[turn % 2])]

    def thread(self, ticket: RemoteTicket) -> Thread:
        path = f"tickets/{'archived/' if ticket.record.get('archived') else ''}{ticket.id}/conversations"
        notes = [note for note in self._all(path) if not note.get("deleted")]
        found = next(read_ticket(ticket.record | {"conversations": notes}))
        thread = found if isinstance(found, Thread) else Thread("freshdesk", ticket.id, [])
        for post in thread.posts:
            post.author = self._named(post.author, thread.customer, post.role == "assistant")
        return thread

    def _named(self, author: Person, customer: Person, is_agent: bool) -> Person:
        """Name a message's author, of whom Freshdesk gives only the id. Its list of agents is for admins."""
        if author.id == customer.id:
            return customer
        other = f"{'Agent' if is_agent else 'Contact'} {author.id}"
        return Person(self.settings.user_name if author.id == self.settings.user_id else other, id=author.id)

    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        path = f"{_API}/tickets/{ticket.id}/{'reply' if message.is_public else 'notes'}"
        fields: Record = {"body": message.html} | ({} if message.is_public else {"private": True})
        if not message.files:
            return text_of(self.client.change("POST", path, json=fields)["id"])
        form = {name: "true" if value is True else value for name, value in fields.items()}
        files = [("attachments[]", (file.name, file.content, file.content_type)) for file in message.files]
        return text_of(self.client.change("POST", path, data=form, files=files)["id"])

    def link(self, remote_id: str) -> str:
        return f"{self.settings.url}/a/tickets/{remote_id}"

    def macros(self) -> Iterable[Found]:
        folders = each(self.client.get(f"{_API}/canned_response_folders"))
        paths = (
            f"canned_response_folders/{one['id']}/responses" for one in folders if not one.get("personal")
        )
        return macros_in(("", self._all(path)) for path in paths)

    def articles(self) -> Iterable[Found]:
        categories = self._all("solutions/categories")
        folders = [
            one
            for category in categories
            for one in self._all(f"solutions/categories/{category['id']}/folders")
        ]
        texts = [("", self._all(f"solutions/folders/{folder['id']}/articles")) for folder in folders]
        return articles_in([("", folders), *texts])

    def _all(self, path: str) -> list[Record]:
        get = self.client.get
        return list(all_pages(lambda number: get(f"{_API}/{path}", {"page": number, "per_page": PAGE_SIZE})))


def _is_removed(record: Record) -> bool:
    return record.get("deleted") is True or record.get("spam") is True


def _listed(record: Record) -> RemoteTicket:
    return RemoteTicket(text_of(record["id"]), seconds(record["updated_at"]), record)
