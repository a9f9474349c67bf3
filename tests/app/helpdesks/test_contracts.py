"""Checks what passes between Suggest and the stand-ins against the vendors' descriptions and recordings."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from suggest_app.channels.helpdesks import accounts, poller
from suggest_app.workflows import sending, sync
from tests.helpdesk_servers.fixtures import answer

# Where the descriptions are known to say less than the helpdesks do.
UNDECLARED = {"help_center/articles": {"page"}}  # cursor paging works there, as its clients report
UNDESCRIBED = "/oauth/tokens", "/portals/help/articles"  # a form, not JSON; routed, but left out


@pytest.fixture
def load(shared):
    return lambda name: json.loads((shared / "data/helpdesks" / f"{name}.json").read_bytes())


@pytest.fixture
def exchanges(load, workspace, helpdesk, tmp_path):
    """Every kind of request that Suggest makes, with its answer."""
    helpdesk.add("My lamp is broken.", "We are sorry.", "And now?")
    helpdesk.delete(helpdesk.add("Spam"))
    sync.sync(workspace)
    (path := tmp_path / "label.txt").write_bytes(b"label")
    sending.add_note(workspace, "1", "A regular.", [path])
    answer(workspace, 1, "A new one is coming.")
    sync.sync(workspace)
    return helpdesk.log


def lenient(schema):
    """Allows null everywhere, and drops `required` from answers: the real ones break both rules."""
    if isinstance(schema, list):
        return list(map(lenient, schema))
    if not isinstance(schema, dict):
        return schema
    loose = {
        "anyOf" if key == "oneOf" else key: lenient(value)
        for key, value in schema.items()
        if key != "required"
    }
    return loose | ({"type": [schema["type"], "null"]} if isinstance(schema.get("type"), str) else {})


def resolved(part, description):
    while "$ref" in part:
        path, part = part["$ref"].split("/")[1:], description
        for key in path:
            part = part[key]
    return part


def check_body(body, holder, description, components):
    schema = lenient(resolved(holder, description)["content"]["application/json"]["schema"])
    Draft202012Validator(schema | {"components": components}).validate(body)


@pytest.mark.parametrize(
    ("kind", "names"),
    [("zendesk", ["support.openapi", "help_center.openapi"]), ("chatwoot", ["application.openapi"])],
)
def test_requests_and_answers_fit_the_openapi_description(kind, names, load, exchanges):
    descriptions = [(one, lenient(one["components"])) for one in (load(f"{kind}/{name}") for name in names)]
    checked = [each for each in exchanges if not each.path.endswith(UNDESCRIBED)]
    for each in checked:
        [(path, item, description, components)] = [
            (path, item, *described)
            for described in descriptions
            for path, item in described[0]["paths"].items()
            if re.fullmatch(re.sub(r"{\w+}", r"\\d+", path), each.path.removesuffix(".json"))
        ]
        operation = item[each.method.lower()]
        parameters = item.get("parameters", []) + operation.get("parameters", [])
        declared = {resolved(one, description)["name"] for one in parameters}
        assert {name.partition("[")[0] for name in each.query} <= declared | UNDECLARED.get(path[8:], set())
        if each.headers.get("Content-Type") == "application/json":
            check_body(each.fields, operation["requestBody"], description, components)
        check_body(each.answer, operation["responses"][str(each.status)], description, components)
    assert len({(each.method, each.path) for each in checked}) >= 7


def record_in(value):
    if isinstance(value, dict) and "response" in value:
        value = value["response"].get("body") if "headers" in value["response"] else value["response"]
    return value[0] if isinstance(value, list) else value


def assert_within(ours, real, extra=()):
    """Each of our fields is in the real record, with a value of the same type."""
    for key in ours.keys() - set(extra):
        assert real[key] is None or type(ours[key]) is type(real[key]), key


RECORDED = {
    "freshdesk": {
        "GET /agents/me": "recorded/agents",
        "GET /tickets": "recorded/tickets",
        "GET /tickets/1/conversations": "recorded/conversations",
        "POST /tickets/1/reply": "examples/reply_1",
        "POST /tickets/1/notes": "examples/note_1",
        "GET /canned_response_folders": "recorded/canned_response_folders",
        "GET /canned_response_folders/2/responses": "recorded/canned_responses",
        "GET /solutions/categories": "examples/solution_categories",
        "GET /solutions/folders/3/articles": "examples/solution_articles",
    },
    "zammad": {
        "GET /users/me": "recorded/users_me",
        "GET /tickets/search": "recorded/tickets_search",
        "GET /ticket_articles/by_ticket/1": "examples/articles_by_ticket",
        "POST /ticket_articles": "examples/note_with_attachment_create",
    },
}


@pytest.mark.parametrize("kind", RECORDED)
def test_answers_have_only_the_fields_of_the_recorded_ones(kind, load, exchanges):
    for call, name in RECORDED[kind].items():
        ours = next(each for each in exchanges if each.answer and f"{each.method} {each.path[7:]}" == call)
        assert_within(record_in(ours.answer), record_in(real := load(f"{kind}/{name}")))
        if call == "POST /ticket_articles":
            assert_within(ours.fields, load("zammad/examples/article_create")["request"] | real["request"])


@pytest.mark.parametrize(
    ("kind", "listing", "messages", "roles"),
    [
        ("zendesk", None, "recorded/comments", [("user", "public")]),
        (
            "freshdesk",
            "recorded/tickets",
            "recorded/conversations",
            [("user", "public"), ("assistant", "public"), ("assistant", "note")],
        ),
        (
            "zammad",
            "recorded/tickets_search",
            "examples/articles_by_ticket",
            [("user", "public"), ("assistant", "public")],
        ),
    ],
)
def test_the_adapters_read_the_recorded_answers(kind, listing, messages, roles, load, helpdesk):
    def recorded(name):
        value = load(f"{kind}/{name}")
        return value["response"]["body"] if "response" in value else value

    helpdesk.add("Hello")
    with accounts.opened(helpdesk.settings) as adapter:
        helpdesk.before = lambda request: listing and (200, recorded(listing))
        ticket = adapter.page(0, None).tickets[0]
        helpdesk.before = lambda request: (200, recorded(messages))
        thread = poller.read(adapter, ticket.id, None, ticket, 0).thread
    assert [(post.role, post.kind) for post in thread.posts][: len(roles)] == roles
    assert thread.customer.email == "ann@example.com" and all(
        post.text and post.sent_at for post in thread.posts
    )
