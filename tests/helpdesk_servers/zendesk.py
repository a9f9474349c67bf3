"""Stands in for Zendesk, with its OAuth, its cursors and its guard against colliding updates."""

from base64 import urlsafe_b64encode
from bisect import bisect_right
from hashlib import sha256
from html import escape
from urllib.parse import urlencode

from suggest_app.importers.plain_text import html_to_text
from tests.helpdesk_servers.stand_in import SAM, StandIn, iso


class Zendesk(StandIn):
    ROUTES = (
        "GET /oauth/authorizations/new authorize",
        "POST /oauth/tokens grant",
        "GET /api/v2/users/me me",
        "GET /api/v2/tickets listing",
        r"GET /api/v2/tickets/(\d+) show",
        r"PUT /api/v2/tickets/(\d+) update",
        r"GET /api/v2/tickets/(\d+)/comments comments",
        "GET /api/v2/deleted_tickets list_deleted",
        "POST /api/v2/uploads upload",
        "GET /api/v2/macros list_macros",
        "GET /api/v2/help_center/articles.json list_articles",
    )
    token = refresh_token = challenge = ""

    def is_signed_in(self, request):
        return (
            request.path.startswith("/oauth")
            or request.headers.get("Authorization") == f"Bearer {self.token}"
        )

    def authorize(self, request):
        self.challenge = request.query["code_challenge"]
        answer = urlencode({"code": "a-code", "state": request.query["state"]})
        return 302, {}, {"Location": f"{request.query['redirect_uri']}?{answer}"}

    def grant(self, request):
        form = request.fields
        proof = (
            urlsafe_b64encode(sha256(form.get("code_verifier", "").encode()).digest()).decode().rstrip("=")
        )
        proven = {
            "authorization_code": form.get("code") == "a-code" and proof == self.challenge,
            "refresh_token": form.get("refresh_token") == self.refresh_token,
            "client_credentials": form.get("client_secret") == self.secret,
        }
        if form["client_id"] != "suggest" or not proven[form["grant_type"]]:
            return 400, {"error": "invalid_grant"}
        self.token, self.refresh_token = f"token-{len(self.log)}", f"refresh-{len(self.log)}"
        granted = {"access_token": self.token, "refresh_token": self.refresh_token, "token_type": "bearer"}
        return 201, granted | {"scope": "read write", "expires_in": int(form["expires_in"])}

    def me(self, request):
        return {"user": _user(SAM)}

    def listing(self, request):
        assert request.query["sort"] == "-updated_at"
        tickets, start = self.latest_first, 0
        if after := request.query.get("page[after]"):
            start = bisect_right(tickets, tuple(map(int, after.split())), key=_place)
        page = tickets[start : start + self.page_size]
        cursor = "{} {}".format(*_place(page[-1])) if page else None
        meta = {"has_more": start + len(page) < len(tickets), "after_cursor": cursor}
        return {
            "tickets": list(map(_ticket, page)),
            "users": [_user(each.customer) for each in page],
            "meta": meta,
        }

    def show(self, request, ticket):
        return {"ticket": _ticket(ticket), "users": [_user(ticket.customer)]}

    def comments(self, request, ticket):
        end = int(request.query.get("page[after]", 0)) + self.page_size
        page = ticket.messages[end - self.page_size : end]
        meta = {"has_more": end < len(ticket.messages), "after_cursor": str(end)}
        return {
            "comments": list(map(_comment, page)),
            "users": [_user(each.author) for each in page],
            "meta": meta,
        }

    def update(self, request, ticket):
        change = request.fields["ticket"]
        if change["safe_update"] and change["updated_stamp"] != iso(ticket.updated):
            return 409, {"error": "UpdateConflict", "description": "Safe Update prevented the update"}
        comment, uploads = change["comment"], [self.log[int(token)] for token in change["comment"]["uploads"]]
        files = [(upload.query["filename"], upload.body) for upload in uploads]
        message = self.write(
            ticket, SAM, html_to_text(comment["html_body"]), comment.get("public", True), files
        )
        return {"ticket": _ticket(ticket), "audit": {"events": [{"id": message.id, "type": "Comment"}]}}

    def upload(self, request):
        return 201, {"upload": {"token": str(len(self.log) - 1)}}

    def list_deleted(self, request):
        return {"deleted_tickets": [{"id": ticket.id} for ticket in reversed(self.deleted)]}

    def list_macros(self, request):
        macros = [
            {
                "id": number,
                "title": title,
                "active": True,
                "actions": [{"field": "comment_value", "value": text}],
            }
            for number, (title, text) in enumerate(self.macros.items(), 1)
        ]
        return {"macros": macros, "meta": {"has_more": False}}

    def list_articles(self, request):
        public = {"draft": False, "user_segment_id": None, "locale": "en-us", "permission_group_id": 1}
        articles = [
            {"id": number, "title": title, "body": f"<p>{text}</p>"} | public
            for number, (title, text) in enumerate(self.articles.items(), 1)
        ]
        return {"articles": articles, "meta": {"has_more": False}}


def _place(ticket):
    return -ticket.updated, -ticket.id


def _user(user):
    return {
        "id": user.id,
        "name": user.name,
        "email": user.email,
        "role": "agent" if user.is_agent else "end-user",
    }


def _ticket(ticket):
    return {
        "id": ticket.id,
        "subject": ticket.subject,
        "requester_id": ticket.customer.id,
        "status": "solved" if ticket.is_closed else "open",
        "updated_at": iso(ticket.updated),
    }


def _comment(message):
    return {
        "id": message.id,
        "type": "Comment",
        "author_id": message.author.id,
        "body": message.text,
        "html_body": escape(message.text),
        "public": message.is_public,
        "created_at": iso(message.at),
        "attachments": [
            {"file_name": name, "size": len(content), "content_url": "https://files.example/1"}
            for name, content in message.files
        ],
    }
