"""Works inside Chatwoot, through its application API and an agent's access token."""

from collections.abc import Iterable, Iterator, Mapping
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
)
from suggest_app.errors import UserError
from suggest_app.importers.article_text import from_markdown
from suggest_app.importers.assembly import person_of, post_of
from suggest_app.importers.helpdesk_documents import Document, Found, macro
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Kind, Person, Post, Thread

_INCOMING, _OUTGOING, _ACTIVITY = 0, 1, 2  # values of `message_type`; 3 is a template, such as a greeting
_ACCOUNTS = "/app/accounts/"


class Chatwoot(Adapter):
    ASSUMED_LIMIT = 3000
    _account = ""  # found by `identify`, when the address names none

    @property
    def _api(self) -> str:
        return f"/api/v1/accounts/{self._account or self.settings.url.partition(_ACCOUNTS)[2]}"

    @staticmethod
    def authorization(secret: str) -> Mapping[str, str]:
        return {"Api-Access-Token": secret}  # nginx would drop the documented name, with its underscores

    def identify(self, secret: str) -> Person | None:
        profile, named = self.client.get("/api/v1/profile"), self.settings.url.partition(_ACCOUNTS)[2]
        accounts = [text_of(account["id"]) for account in each(profile.get("accounts"))]
        if not named and len(accounts) > 1:
            raise UserError(
                "You work in several Chatwoot accounts. Enter the address of a page in one of them."
            )
        self._account = named or "".join(accounts)
        return person_of(profile) if self._account in accounts else None

    def root(self) -> str:
        return f"{self.settings.origin}{_ACCOUNTS}{self._account}"

    def page(self, since: float, cursor: Cursor) -> TicketPage:
        def read(number: int) -> list[RemoteTicket]:
            params = {"status": "all", "assignee_type": "all", "page": number}
            return list(
                map(_listed, self.client.get(f"{self._api}/conversations", params)["data"]["payload"])
            )

        return numbered_page(read, cursor)

    def look_up(self, remote_id: str) -> RemoteTicket | None:
        return _listed(self.client.get(f"{self._api}/conversations/{remote_id}"))

    def thread(self, ticket: RemoteTicket) -> Thread:
        posts = [
            _post(message)
            for message in self._messages(ticket.id)
            if message["message_type"] != _ACTIVITY and not at(message, "content_attributes").get("deleted")
        ]
        record = ticket.record
        subject, customer = (
            at(record, "additional_attributes").get("mail_subject"),
            at(record, "meta", "sender"),
        )
        return Thread(
            "chatwoot",
            ticket.id,
            posts,
            text_of(subject),
            person_of(customer),
            record["status"] == "resolved",
        )

    def _messages(self, remote_id: str) -> Iterator[Record]:
        """Yield all messages. Without `after`, Chatwoot gives only the last twenty."""
        after = 0
        while True:
            answer = self.client.get(f"{self._api}/conversations/{remote_id}/messages", {"after": after})
            yield from (messages := [one for one in answer["payload"] if one["id"] > after])
            if len(messages) < PAGE_SIZE:
                return
            after = max(message["id"] for message in messages)

    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        path = f"{self._api}/conversations/{ticket.id}/messages"
        fields = {"content": message.text, "message_type": "outgoing", "private": not message.is_public}
        if not message.files:
            return text_of(self.client.change("POST", path, json=fields)["id"])
        form = fields | {"private": "false" if message.is_public else "true"}
        files = [("attachments[]", (file.name, file.content, file.content_type)) for file in message.files]
        return text_of(self.client.change("POST", path, data=form, files=files)["id"])

    def link(self, remote_id: str) -> str:
        return f"{self.settings.url}/conversations/{remote_id}"

    def macros(self) -> Iterable[Found]:
        for canned in each(self.client.get(f"{self._api}/canned_responses")):
            yield macro(text_of(canned["id"]), text_of(canned["short_code"]), text_of(canned["content"]), "")

    def articles(self) -> Iterable[Found]:
        for portal in each(self.client.get(f"{self._api}/portals")["payload"]):
            yield from self._articles_of(portal)

    def _articles_of(self, portal: Record) -> Iterator[Document]:
        path = f"{self._api}/portals/{portal['slug']}/articles"
        for article in all_pages(lambda number: self.client.get(path, {"page": number})["payload"], size=1):
            url = f"{self.settings.origin}/hc/{portal['slug']}/articles/{text_of(article.get('slug'))}"
            is_public = article.get("status") == "published" and not portal.get("archived")
            text = from_markdown(text_of(article.get("content"))).text
            yield Document(text_of(article["id"]), text_of(article["title"]), text, url, not is_public)


def _listed(record: Record) -> RemoteTicket:
    return RemoteTicket(text_of(record["id"]), float(record["last_activity_at"]), record)


def _post(message: Record) -> Post:
    sender, is_incoming = at(message, "sender"), message["message_type"] == _INCOMING
    is_agent = text_of(sender.get("type") or message.get("sender_type")).lower() == "user"
    kind: Kind = (
        "public" if is_incoming or (message["message_type"] == _OUTGOING and is_agent) else "automatic"
    )
    if message.get("private") is not False:
        kind = "note"
    elif message.get("status") == "failed":
        kind = "unknown"
    return post_of(
        "user" if is_incoming else "assistant",
        kind,
        person_of(sender),
        text=message.get("content"),
        id=message["id"],
        at=datetime.fromtimestamp(message["created_at"], UTC).isoformat(),
        files=list(map(_file, each(message.get("attachments")))),
    )


def _file(attachment: Record) -> Record:
    url = text_of(attachment.get("data_url"))
    return attachment | {"url": url, "name": url.rpartition("/")[2]}
