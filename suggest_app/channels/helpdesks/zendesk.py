"""Works inside Zendesk, with the calls that an ordinary agent may make. Its exports are for admins."""

from collections.abc import Iterable, Iterator, Mapping

from suggest_app.channels.helpdesks.adapter import (
    PAGE_SIZE,
    Adapter,
    Cursor,
    Outgoing,
    RemoteTicket,
    TicketPage,
    seconds,
)
from suggest_app.importers.assembly import person_of
from suggest_app.importers.helpdesk_documents import Found, articles_in, macros_in
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Attachment, Person, Post, Thread
from suggest_app.importers.zendesk import CLOSED, ROLES, read_comment

_API = "/api/v2"


class Zendesk(Adapter):
    ASSUMED_LIMIT = 200  # the smallest plan's
    LISTS_REMOVED = True

    @staticmethod
    def authorization(secret: str) -> Mapping[str, str]:
        return {"Authorization": f"Bearer {secret}"}

    def identify(self, secret: str) -> Person | None:
        user = at(self.client.get(f"{_API}/users/me"), "user")  # it answers a stranger too
        return person_of(user) if ROLES.get(text_of(user.get("role"))) == "assistant" else None

    def page(self, since: float, cursor: Cursor) -> TicketPage:
        answer, following = self._page("tickets", {"sort": "-updated_at", "include": "users"}, cursor)
        return TicketPage(_listed(each(answer["tickets"]), answer), following)

    def look_up(self, remote_id: str) -> RemoteTicket | None:
        answer = self.client.get(f"{_API}/tickets/{remote_id}", {"include": "users"})
        return next(iter(_listed([answer["ticket"]], answer)), None)

    def lately_removed(self, turn: int) -> list[str]:
        answer = self.client.get(f"{_API}/deleted_tickets", {"sort_by": "deleted_at", "sort_order": "desc"})
        return [text_of(ticket["id"]) for ticket in each(answer["deleted_tickets"])]

    def thread(self, ticket: RemoteTicket) -> Thread:
        posts: list[Post] = []
        for answer in self._pages(f"tickets/{ticket.id}/comments", {"include": "users"}):
            users = _users(answer)
            for comment in each(answer["comments"]):
                author = users.get(comment.get("author_id"), {})
                posts.append(post := read_comment(comment | {"author": author}, len(posts)))
                # An agent who opens a ticket of their own writes in it as its customer.
                is_requester = comment.get("author_id") == ticket.record.get("requester_id")
                post.role = post.role or (
                    "user" if is_requester else ROLES.get(author.get("role", ""), "user")
                )
        record = ticket.record
        customer = person_of(record["requester"], record.get("requester_id"))
        return Thread(
            "zendesk", ticket.id, posts, text_of(record.get("subject")), customer, record["status"] in CLOSED
        )

    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        uploads = list(map(self._upload, message.files))
        comment = {"html_body": message.html, "public": message.is_public, "uploads": uploads}
        change = {"comment": comment, "safe_update": True, "updated_stamp": ticket.record["updated_at"]}
        answer = self.client.change("PUT", f"{_API}/tickets/{ticket.id}", json={"ticket": change})
        events = each(at(answer, "audit").get("events"))
        return next((text_of(event.get("id")) for event in events if event.get("type") == "Comment"), "")

    def link(self, remote_id: str) -> str:
        return f"{self.settings.url}/agent/tickets/{remote_id}"

    def macros(self) -> Iterable[Found]:
        return macros_in(("", answer["macros"]) for answer in self._pages("macros", {"access": "shared"}))

    def articles(self) -> Iterable[Found]:
        return articles_in(
            ("", answer["articles"]) for answer in self._pages("help_center/articles.json", {})
        )

    def _upload(self, file: Attachment) -> str:
        options = {"params": {"filename": file.name}, "headers": {"Content-Type": file.content_type}}
        return self.client.fetch("POST", f"{_API}/uploads", data=file.content, **options)["upload"]["token"]

    def _page(self, path: str, params: Record, cursor: Cursor) -> tuple[Record, Cursor]:
        """Read a page. Only `has_more` marks the end: a page may be empty, and the last has a cursor too."""
        answer = self.client.get(f"{_API}/{path}", params | {"page[size]": PAGE_SIZE, "page[after]": cursor})
        meta = at(answer, "meta")
        return answer, meta["after_cursor"] if meta.get("has_more") and meta[
            "after_cursor"
        ] != cursor else None

    def _pages(self, path: str, params: Record) -> Iterator[Record]:
        answer, cursor = self._page(path, params, None)
        yield answer
        while cursor:
            answer, cursor = self._page(path, params, cursor)
            yield answer


def _users(answer: Record) -> dict[object, Record]:
    return {user.get("id"): user for user in each(answer.get("users"))}


def _listed(tickets: list[Record], answer: Record) -> list[RemoteTicket]:
    users = _users(answer)
    return [
        RemoteTicket(
            text_of(ticket["id"]),
            seconds(ticket["updated_at"]),
            ticket | {"requester": users.get(ticket.get("requester_id"), {})},
        )
        for ticket in tickets
        if ticket.get("status") != "deleted"
    ]
