"""Stands in for Zammad, which mails an article of the type "email" even when it is marked internal."""

from base64 import b64decode

from tests.helpdesk_servers.stand_in import SAM, StandIn, iso


class Zammad(StandIn):
    ROUTES = (
        "GET /api/v1/users/me me",
        "GET /api/v1/tickets/search listing",
        r"GET /api/v1/tickets/(\d+) show",
        r"GET /api/v1/ticket_articles/by_ticket/(\d+) by_ticket",
        "POST /api/v1/ticket_articles post",
        "GET /api/v1/email_addresses addresses",
        "GET /api/v1/text_modules list_macros",
        "POST /api/v1/knowledge_bases/init outline",
        r"GET /api/v1/knowledge_bases/1/answers/\d+ show_answer",
    )

    def is_signed_in(self, request):
        return request.headers.get("Authorization") == f"Token token={self.secret}"

    def me(self, request):
        return {"id": SAM.id, "firstname": "Sam", "lastname": "Reed", "email": SAM.email}

    def listing(self, request):
        assert (request.query["sort_by"], request.query["order_by"]) == ("updated_at", "desc")
        return [self.show(request, ticket) for ticket in self.numbered(self.latest_first, request)]

    def show(self, request, ticket):
        return {
            "id": ticket.id,
            "number": str(77000 + ticket.id),
            "title": ticket.subject,
            "customer_id": ticket.customer.id,
            "customer": ticket.customer.email,
            "state": "closed" if ticket.is_closed else "open",
            "updated_at": iso(ticket.updated),
        }

    def by_ticket(self, request, ticket):
        return [_article(ticket, message) for message in ticket.messages]

    def post(self, request):
        article = request.fields
        ticket, is_mail = self.tickets[article["ticket_id"]], article["type"] == "email"
        if is_mail and article["to"] != ticket.customer.email:
            return 422, {"error": "Sending an email without a valid recipient is not possible."}
        files = [(file["filename"], b64decode(file["data"])) for file in article["attachments"]]
        message = self.write(ticket, SAM, article["body"], is_mail or not article["internal"], files)
        return 201, _article(ticket, message)

    def addresses(self, request):
        return [{"id": 1, "email": "help@shop.example"}, {"id": 2, "email": "orders@outlet.example"}]

    def list_macros(self, request):
        macros = enumerate(self.macros.items(), 1)
        return [
            {"id": number, "name": name, "content": text, "active": True} for number, (name, text) in macros
        ]

    def outline(self, request):
        titles = dict(enumerate(self.articles, 1))
        return {
            "KnowledgeBase": {"1": {"id": 1, "active": True}},
            "KnowledgeBaseCategory": {"1": {"id": 1, "knowledge_base_id": 1}},
            "KnowledgeBaseAnswer": {
                key: {"id": key, "category_id": 1, "published_at": iso(0)} for key in titles
            },
            "KnowledgeBaseAnswerTranslation": {
                key: {"id": key, "answer_id": key, "content_id": key, "title": title}
                for key, title in titles.items()
            },
        }

    def show_answer(self, request):
        key = int(request.query["include_contents"])
        content = {"id": key, "body": list(self.articles.values())[key - 1]}
        return {"id": key, "assets": {"KnowledgeBaseAnswerTranslationContent": {key: content}}}


def _article(ticket, message):
    return {
        "id": message.id,
        "ticket_id": ticket.id,
        "from": f"{message.author.name} <{message.author.email}>",
        "created_by_id": message.author.id,
        "sender": "Agent" if message.author.is_agent else "Customer",
        "type": "email" if message.is_public else "note",
        "internal": not message.is_public,
        "content_type": "text/html" if message.text.startswith("<p>") else "text/plain",
        "body": message.text,
        "created_at": iso(message.at),
        "attachments": [
            {"id": 1, "filename": name, "size": str(len(content))} for name, content in message.files
        ],
    }
