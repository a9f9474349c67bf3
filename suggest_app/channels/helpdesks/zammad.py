"""Works inside Zammad, through its API v1 and an agent's access token."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from email.utils import parseaddr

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
from suggest_app.channels.mail.addresses import addresses_in
from suggest_app.channels.mail.customer import recipients_of_reply
from suggest_app.importers.assembly import post_of
from suggest_app.importers.helpdesk_documents import Found, articles_in, macros_in
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.threads import Headers, Kind, Person, Post, Thread

_API = "/api/v1"
_OPEN_STATES = "new", "open", "pending reminder", "pending close"


class Zammad(Adapter):
    _answer_to = ""  # where the customer's latest mail in the last thread asks for its answer
    _asked: Record | None = None  # that mail

    @staticmethod
    def authorization(secret: str) -> Mapping[str, str]:
        return {"Authorization": f"Token token={secret}"}

    def identify(self, secret: str) -> Person | None:
        user = self.client.get(f"{_API}/users/me")
        name = f"{text_of(user.get('firstname'))} {text_of(user.get('lastname'))}".strip()
        return Person(name, text_of(user.get("email")), text_of(user["id"]))

    def page(self, since: float, cursor: Cursor) -> TicketPage:
        # A query by time would need Elasticsearch, which Zammad can run without.
        params = {
            "query": "*",
            "sort_by": "updated_at",
            "order_by": "desc",
            "per_page": PAGE_SIZE,
            "expand": "true",
        }

        def read(number: int) -> list[RemoteTicket]:
            return list(map(_listed, self.client.get(f"{_API}/tickets/search", params | {"page": number})))

        return numbered_page(read, cursor)

    def look_up(self, remote_id: str) -> RemoteTicket | None:
        return _listed(self.client.get(f"{_API}/tickets/{remote_id}", {"expand": "true"}))

    def thread(self, ticket: RemoteTicket) -> Thread:
        record, state = ticket.record, ticket.record.get("state")
        if state in ("merged", "removed"):  # a merge moves the articles to the other ticket
            return Thread("zammad", ticket.id, [])
        articles = self.client.get(f"{_API}/ticket_articles/by_ticket/{ticket.id}")
        posts = [self._post(article) for article in articles]
        login = text_of(record.get("customer"))
        customer = Person("", login if "@" in login else "", text_of(record.get("customer_id")))
        customer = next((post.author for post in posts if post.author.id == customer.id), customer)
        mails = [
            one
            for one in articles
            if (one.get("sender"), one.get("type"), one.get("internal")) == ("Customer", "email", False)
        ]
        senders = [parseaddr(text_of(mail.get("reply_to") or mail.get("from")))[1] for mail in mails]
        self._answer_to = senders[-1] if senders else login if "@" in login else ""
        self._asked = mails[-1] if mails else None
        is_closed = state == "closed" or (state not in _OPEN_STATES and bool(record.get("close_at")))
        return Thread("zammad", ticket.id, posts, text_of(record.get("title")), customer, is_closed)

    def _post(self, article: Record) -> Post:
        sender, written = article.get("sender"), text_of(article.get("from"))
        kind: Kind = "public" if article.get("internal") is False else "note"
        if kind == "public" and sender != "Customer":
            kind = "automatic" if sender != "Agent" else "unknown" if article.get("type") == "phone" else kind
        name, address = parseaddr(written) if "@" in written else (written, "")
        author_id = text_of(article.get("origin_by_id") or article.get("created_by_id"))
        folder = f"{self.settings.url}{_API}/ticket_attachment/{article['ticket_id']}/{article['id']}"
        is_html = article.get("content_type") == "text/html"
        return post_of(
            "user" if sender == "Customer" else "assistant",
            kind,
            Person(name.partition(" via")[0], address, author_id),
            text="" if is_html else article.get("body"),
            html=article.get("body") if is_html else "",
            id=article["id"],
            at=article.get("created_at"),
            files=[file | {"url": f"{folder}/{file.get('id')}"} for file in each(article.get("attachments"))],
        )

    def post(self, ticket: RemoteTicket, thread: Thread, message: Outgoing) -> str:
        if message.is_public and not self._answer_to:
            raise Refused("Zammad has no e-mail address for this customer. Answer in Zammad itself.", 422)
        files = [
            {"filename": file.name, "mime-type": file.content_type, "data": b64encode(file.content).decode()}
            for file in message.files
        ]
        media_type, body = message.typed_body
        article = {
            "ticket_id": int(ticket.id),
            "sender": "Agent",
            "type": "email" if message.is_public else "note",  # an internal e-mail would still be sent
            "internal": not message.is_public,
            "to": self._answer_to if message.is_public else "",
            "subject": thread.subject,
            "content_type": media_type,
            "body": body,
            "attachments": files,
        }
        if message.is_public and (copies := self._copies()):
            article["cc"] = ", ".join(copies)
        return text_of(self.client.change("POST", f"{_API}/ticket_articles", json=article)["id"])

    def _copies(self) -> tuple[str, ...]:
        """Name the other readers of the mail that is answered. Zammad copies nobody by itself."""
        to, cc = (tuple(addresses_in(text_of(at(self._asked).get(field)))) for field in ("to", "cc"))
        if len(to + cc) < 2:  # the helpdesk's own address
            return ()
        own = [text_of(one.get("email")) for one in each(self.client.get(f"{_API}/email_addresses"))]
        asked = Post("user", "", author=Person(email=self._answer_to), headers=Headers("", to=to, cc=cc))
        return recipients_of_reply(asked, own).cc

    def link(self, remote_id: str) -> str:
        return f"{self.settings.url}/#ticket/zoom/{remote_id}"

    def macros(self) -> Iterable[Found]:
        get = self.client.get
        modules = all_pages(
            lambda number: get(f"{_API}/text_modules", {"page": number, "per_page": PAGE_SIZE})
        )
        return macros_in([("", list(modules))])

    def articles(self) -> Iterable[Found]:
        return articles_in(("", answer) for answer in self._knowledge_base())

    def _knowledge_base(self) -> Iterator[Record]:
        """Yield the outline, which lacks the texts, and then each answer with its texts."""
        yield (outline := self.client.fetch("POST", f"{_API}/knowledge_bases/init"))
        translations = at(outline, "KnowledgeBaseAnswerTranslation").values()
        for answer in at(outline, "KnowledgeBaseAnswer").values():
            base = at(outline, "KnowledgeBaseCategory", text_of(answer["category_id"]))["knowledge_base_id"]
            contents = [
                text_of(one["content_id"]) for one in translations if one["answer_id"] == answer["id"]
            ]
            path = f"{_API}/knowledge_bases/{base}/answers/{answer['id']}"
            yield self.client.get(path, {"include_contents": ",".join(contents)})


def _listed(record: Record) -> RemoteTicket:
    return RemoteTicket(
        text_of(record["id"]), seconds(record["updated_at"]), record, text_of(record.get("number"))
    )
