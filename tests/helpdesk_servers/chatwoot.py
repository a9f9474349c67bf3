"""Stands in for Chatwoot behind nginx, with its default of open conversations and of twenty messages."""

from tests.helpdesk_servers.stand_in import SAM, StandIn

ACCOUNT = "/api/v1/accounts/3"


class Chatwoot(StandIn):
    ROUTES = (
        "GET /api/v1/profile me",
        f"GET {ACCOUNT}/conversations listing",
        rf"GET {ACCOUNT}/conversations/(\d+) show",
        rf"GET {ACCOUNT}/conversations/(\d+)/messages list_messages",
        rf"POST {ACCOUNT}/conversations/(\d+)/messages post",
        f"GET {ACCOUNT}/canned_responses list_macros",
        f"GET {ACCOUNT}/portals list_portals",
        f"GET {ACCOUNT}/portals/help/articles list_articles",
    )

    def is_signed_in(self, request):
        return request.headers.get("Api-Access-Token") == self.secret

    def me(self, request):
        return _person(SAM) | {"accounts": [{"id": 3, "role": "agent"}]}

    def listing(self, request):
        tickets = self.latest_first
        if request.query.get("status") != "all":
            tickets = [ticket for ticket in tickets if not ticket.is_closed]
        page = self.numbered(tickets, request, min(self.page_size, 25))
        return {"data": {"payload": [self.show(request, ticket) for ticket in page]}}

    def show(self, request, ticket):
        return {
            "id": ticket.id,
            "status": "resolved" if ticket.is_closed else "open",
            "last_activity_at": ticket.updated,
            "additional_attributes": {"mail_subject": ticket.subject},
            "meta": {"sender": _person(ticket.customer)},
        }

    def list_messages(self, request, ticket):
        if "after" not in request.query:
            return {"payload": list(map(_message, ticket.messages[-20:]))}
        later = [message for message in ticket.messages if message.id > int(request.query["after"])]
        return {"payload": list(map(_message, later[:100]))}

    def post(self, request, ticket):
        fields = request.fields
        is_public = fields.get("private") not in (True, "true")
        return _message(self.write(ticket, SAM, fields["content"], is_public, fields.get("files", ())))

    def list_macros(self, request):
        macros = enumerate(self.macros.items(), 1)
        return [{"id": number, "short_code": code, "content": text} for number, (code, text) in macros]

    def list_portals(self, request):
        return {"payload": [{"id": 1, "slug": "help", "archived": False}]}

    def list_articles(self, request):
        articles = [
            {"id": number, "title": title, "slug": title.lower(), "content": text, "status": "published"}
            for number, (title, text) in enumerate(self.articles.items(), 1)
        ]
        return {"payload": self.numbered(articles, request)}


def _person(user):
    return {"id": user.id, "name": user.name, "email": user.email}


def _message(message):
    is_agent = message.author.is_agent
    return {
        "id": message.id,
        "content": message.text,
        "message_type": int(is_agent),
        "private": not message.is_public,
        "status": "sent",
        "created_at": message.at,
        "sender_type": "User" if is_agent else "Contact",
        "sender": _person(message.author),
        "attachments": [{"data_url": f"https://files.example/{name}"} for name, _ in message.files],
    }
