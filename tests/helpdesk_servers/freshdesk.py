"""Stands in for Freshdesk, with its last page, its 30-day default and its opening message in the ticket."""

from base64 import b64encode
from bisect import bisect_right
from datetime import datetime
from html import escape

from suggest_app.importers.plain_text import html_to_text
from tests.helpdesk_servers.stand_in import SAM, StandIn, iso


class Freshdesk(StandIn):
    ROUTES = (
        "GET /api/v2/agents/me me",
        "GET /api/v2/tickets listing",
        r"GET /api/v2/tickets/(\d+) show",
        r"GET /api/v2/tickets/(\d+)/conversations conversations",
        r"POST /api/v2/tickets/(\d+)/(?:reply|notes) post",
        "GET /api/v2/canned_response_folders list_macro_folders",
        "GET /api/v2/canned_response_folders/2/responses list_macros",
        "GET /api/v2/solutions/categories list_categories",
        "GET /api/v2/solutions/categories/2/folders list_folders",
        "GET /api/v2/solutions/folders/3/articles list_articles",
    )
    last_page = 300

    def is_signed_in(self, request):
        return (
            request.headers.get("Authorization") == f"Basic {b64encode(f'{self.secret}:X'.encode()).decode()}"
        )

    def me(self, request):
        return {"id": SAM.id, "ticket_scope": 1, "contact": {"name": SAM.name, "email": SAM.email}}

    def listing(self, request):
        query, tickets = request.query, self.latest_first
        if (number := int(query["page"])) > self.last_page:
            return 400, {"description": "Validation failed", "errors": [{"field": "page"}]}
        if "filter" in query:
            return [_ticket(ticket) for ticket in reversed(self.deleted) if query["filter"] == "deleted"]
        since = datetime.fromisoformat(query.get("updated_since", iso(self.now - 30 * 86_400))).timestamp()
        tickets = tickets[: bisect_right(tickets, -since, key=lambda ticket: -ticket.updated)]
        page = self.numbered(tickets if query["order_type"] == "desc" else tickets[::-1], request)
        link = {"Link": f'<{self.url}/api/v2/tickets?page={number + 1}>; rel="next"'}
        return 200, list(map(_ticket, page)), link if number * self.page_size < len(tickets) else {}

    def show(self, request, ticket):
        return _ticket(ticket)

    def conversations(self, request, ticket):
        page = self.numbered(ticket.messages[1:], request, int(request.query.get("per_page", 30)))
        return [_conversation(ticket, message) for message in page]

    def post(self, request, ticket):
        fields = request.fields
        is_public = request.path.endswith("reply") or fields.get("private") in (False, "false")
        message = self.write(ticket, SAM, html_to_text(fields["body"]), is_public, fields.get("files", ()))
        return 201, _conversation(ticket, message)

    def list_macro_folders(self, request):
        return [{"id": 1, "name": "Personal", "personal": True}, {"id": 2, "name": "Team", "personal": False}]

    def list_macros(self, request):
        return [
            {"id": number, "title": title, "content": text, "content_html": f"<div>{text}</div>"}
            for number, (title, text) in enumerate(self.macros.items(), 1)
        ]

    def list_categories(self, request):
        return [{"id": 2, "name": "General"}]

    def list_folders(self, request):
        return [{"id": 3, "name": "Orders", "visibility": 1}]

    def list_articles(self, request):
        return [
            {"id": number, "title": title, "description": text, "status": 2, "folder_id": 3}
            for number, (title, text) in enumerate(self.articles.items(), 1)
        ]


def _html(text):
    return f"<div>{escape(text)}</div>".replace("\n", "<br>")


def _ticket(ticket):
    customer, opening = ticket.customer, ticket.messages[0]
    return {
        "id": ticket.id,
        "subject": ticket.subject,
        "status": 4 if ticket.is_closed else 2,
        "source": 1,
        "requester_id": customer.id,
        "requester": {"id": customer.id, "name": customer.name, "email": customer.email},
        "description": _html(opening.text),
        "description_text": " ".join(opening.text.split()),
        "created_at": iso(opening.at),
        "updated_at": iso(ticket.updated),
    }


def _conversation(ticket, message):
    return {
        "id": message.id,
        "ticket_id": ticket.id,
        "user_id": message.author.id,
        "body": _html(message.text),
        "body_text": " ".join(message.text.split()),
        "incoming": not message.author.is_agent,
        "private": not message.is_public,
        "source": 0 if message.is_public else 2,
        "created_at": iso(message.at),
        "attachments": [{"name": name, "size": len(content)} for name, content in message.files],
    }
