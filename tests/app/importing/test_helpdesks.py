import json

import pytest

from suggest_app.errors import UserError

ANN = {"id": 1, "name": "Ann Lee", "email": "ann@example.com"}
PAIR = "My mug is broken", "We will send a new one."
SAID = [PAIR[0], "MARKER", PAIR[1]]


def at(minute):
    return f"2024-03-04T09:{minute:02}:00Z"


def comment(id, author, body, public=True):
    return {
        "id": id,
        "author_id": author,
        "body": body,
        "plain_body": "",
        "public": public,
        "created_at": at(id),
    }


COMMENTS = [comment(1, 1, PAIR[0]), comment(2, 9, "MARKER", False), comment(3, 9, PAIR[1])]
TICKET = {"id": 5, "subject": "Mug", "description": PAIR[0], "status": "open", "created_at": at(1)}
NOTES = [
    {
        "id": 2,
        "ticket_id": 5,
        "body": "<p>MARKER</p>",
        "incoming": False,
        "private": True,
        "created_at": at(2),
    },
    {
        "id": 3,
        "ticket_id": 5,
        "body": f"<p>{PAIR[1]}</p>",
        "incoming": False,
        "private": False,
        "created_at": at(3),
    },
]
FRESHDESK_XML = f"""<?xml version="1.0" encoding="UTF-8"?><helpdesk-tickets><helpdesk-ticket>
<id>900</id><display-id>5</display-id><subject>Mug</subject><description>{PAIR[0]}</description>
<requester-id>1</requester-id><created-at>{at(1)}</created-at><notes>
<helpdesk-note><id>2</id><body>MARKER</body><incoming>false</incoming><private>true</private></helpdesk-note>
<helpdesk-note><id>3</id><body>{PAIR[1]}</body><incoming>false</incoming><private>false</private></helpdesk-note>
</notes></helpdesk-ticket></helpdesk-tickets>"""
HELP_SCOUT = [
    {"id": 5, "type": "lineitem"},
    {"id": 4, "type": "message", "state": "draft", "body": "MARKER draft"},
    {"id": 3, "type": "message", "state": "published", "body": PAIR[1], "createdAt": at(3)},
    {"id": 2, "type": "note", "state": "published", "body": "MARKER", "createdAt": at(3)},
    {"id": 1, "type": "customer", "state": "published", "body": PAIR[0], "createdAt": at(1)},
]
INTERCOM = {
    "type": "conversation", "id": "5", "title": "Mug", "created_at": 1709544600,
    "source": {"body": f"<p>{PAIR[0]}</p>", "author": ANN | {"type": "user"}},
    "conversation_parts": {"conversation_parts": [
        {"id": 1, "part_type": "assignment", "body": None},
        {"id": 2, "part_type": "note", "body": "MARKER", "author": {"type": "admin"}},
        {"id": 3, "part_type": "close", "body": PAIR[1], "author": {"type": "admin"}},
    ]},
}  # fmt: skip
EXPORTS = {
    "zendesk export": [json.dumps(TICKET | {"requester": ANN, "comments": COMMENTS}) + "\n"],
    "zendesk api": [
        {"comments": COMMENTS},
        {"tickets": [TICKET | {"requester_id": 1}]},
        {"users": [ANN | {"role": "end-user"}, {"id": 9, "name": "Sam", "role": "agent"}]},
    ],
    "freshdesk api": [NOTES, TICKET | {"description_text": PAIR[0], "requester": ANN, "status": 2}],
    "freshdesk xml": [
        FRESHDESK_XML,
        "<users><user><id>1</id><name>Ann Lee</name><email>ann@example.com</email></user></users>",
    ],
    "help scout": [
        {
            "id": 5,
            "subject": "Mug",
            "threads": 5,
            "primaryCustomer": {"first": "Ann", "last": "Lee", "email": ANN["email"]},
        },
        {"_embedded": {"threads": HELP_SCOUT}, "_links": {"self": {"href": "/v2/conversations/5/threads"}}},
    ],
    "intercom": [INTERCOM],
}


@pytest.mark.parametrize("files", EXPORTS.values(), ids=EXPORTS)
def test_each_helpdesk_gives_the_same_thread(desk, cli, files):
    for number, content in enumerate(files):
        desk.write(f"export/{number}", content)
    assert desk.load("export").failures == []
    assert (desk.threads, desk.pairs) == ([SAID], [PAIR])
    [ticket] = desk.tickets
    assert (ticket.subject, ticket.customer_name, ticket.customer_address) == ("Mug", "Ann Lee", ANN["email"])
    assert desk.load("export").added == 0


def test_a_private_note_is_in_no_example_listing_or_export(desk, cli):
    """chatwoot#837: a wrong query mailed private notes to customers."""
    for name, files in EXPORTS.items():
        for number, content in enumerate(files):
            desk.write(f"{name}/{number}", content)
        desk.load(name, as_="tickets")
    assert cli("export", desk.folder / "out", "--include-history").code == 0
    for output in repr(desk.approved), cli("tickets", "--json").out, (desk.folder / "out").read_text("utf-8"):
        assert PAIR[1] in output
        assert "MARKER" not in output


def test_a_private_note_is_in_no_suggestion(desk, cli):
    for id, name in enumerate(("Ann Lee", "Bo Chen", "Cy Tran"), 1):  # what three were told may be a card
        said = [comment(10 * id, id, PAIR[0]), comment(10 * id + 1, 9, "MARKER", False)]
        said.append(comment(10 * id + 2, 9, PAIR[1]))
        requester = {"id": id, "name": name, "email": f"{id}@example.com"}
        desk.load(f"{id}.json", TICKET | {"id": id, "requester": requester, "comments": said})
    for question in PAIR[0], "MARKER":
        [answer] = cli("suggest", question, "--json").rows
        texts = [suggestion["text"] for suggestion in answer["suggestions"]]
        assert "marker" not in " ".join(texts).lower()
        assert question != PAIR[0] or PAIR[1] in texts


def test_a_copied_in_colleague_is_no_agent(desk):
    comments = [COMMENTS[0], comment(2, 2, "Please hurry"), COMMENTS[2]]
    ticket = TICKET | {"requester": ANN, "comments": comments}
    with pytest.raises(UserError, match="Name them with --agent, from: 2, 9"):
        desk.load("a.json", ticket)
    assert desk.messages == []
    counts = desk.load("a.json", ticket | {"assignee": {"id": 9, "name": "Sam"}})
    assert [message.role for message in desk.messages] == ["user", "user", "assistant"]
    assert "Taken as customers" in counts.notices[0]


def test_zendesk_comments_join_a_ticket_that_came_without_them(desk):
    ticket = TICKET | {"requester": ANN}
    desk.load("a.json", {"ticket": ticket}, "tickets")
    counts = desk.load(
        "b.json", ticket | {"comments": [*COMMENTS, {"error": "MaximumCommentsSizeExceeded"}]}, "tickets"
    )
    assert counts.totals == {"added": 2, "already_present": 1, "skipped": 0, "failed": 1}
    assert (desk.threads, desk.tickets[0].status) == ([SAID], "waiting")


def test_a_description_that_an_agent_wrote_may_be_private(desk):
    ticket = TICKET | {"description": "MARKER", "requester_id": 1, "submitter_id": 9, "is_public": True}
    assert desk.load("a.json", {"ticket": ticket}, "tickets").set_apart == {"unknown": 1}


def test_a_comment_that_does_not_say_it_is_public_is_not_learned(desk):
    comments = [COMMENTS[0], COMMENTS[2] | {"public": None}, comment(4, -1, "Closed by a rule")]
    counts = desk.load("a.json", TICKET | {"requester": ANN, "assignee_id": 9, "comments": comments})
    assert (counts.set_apart, desk.pairs) == ({"unknown": 1, "automatic": 1}, [])


@pytest.mark.parametrize("author", [{"type": "bot"}, {"type": "admin", "is_ai_answer": True}])
def test_intercoms_bots_are_not_learned(desk, author):
    part = {"id": 1, "part_type": "comment", "body": "Beep", "author": author}
    assert desk.load("a.json", INTERCOM | {"conversation_parts": {"conversation_parts": [part]}}).added == 2
    assert desk.pairs == []


def test_every_public_sample_imports_or_is_refused_for_a_named_cause(desk, shared):
    inbox = shared / "data" / "inbox"
    for path in sorted(path for path in inbox.rglob("*") if path.is_file()):
        counts = desk.load(path, as_="tickets")
        assert any(counts.totals.values()) or counts.notices, path
        assert all(len(failure.reason) > 10 for failure in counts.failures), path
        if path.suffix in (".eml", ".mbox"):
            assert not counts.failures, path


def test_two_accounts_in_one_import_join_no_customers(desk):
    other = [comment(11, 2, "Where is my tent?"), comment(12, 9, "On its way.")]
    desk.write("both/a.json", TICKET | {"requester": ANN, "comments": COMMENTS})
    desk.write("both/b.json", {"id": 5, "requester": {"id": 2, "email": "bo@b.example"}, "comments": other})
    desk.load("both")
    assert desk.threads == [SAID, ["Where is my tent?", "On its way."]]


@pytest.mark.parametrize(
    ("rel", "kind"), [("merge", "automatic"), ("trigger", "automatic"), ("follow_up", "public")]
)
def test_zendesks_own_notices_are_automatic_under_an_agents_name(desk, rel, kind):
    asked = {"id": 1, "author_id": 1, "body": "Late", "public": True}
    told = {
        "id": 2,
        "author_id": 2,
        "body": "Request #8 was merged",
        "public": True,
        "via": {"source": {"rel": rel}},
    }
    desk.load("a.json", {"id": 7, "requester_id": 1, "assignee_id": 2, "comments": [asked, told]})
    assert [message.kind for message in desk.messages] == ["public", kind]


@pytest.mark.parametrize("count", [9, 10, 11])
def test_freshdesks_cut_at_ten_conversations_is_announced(desk, count):
    notes = [
        {"id": n + 1, "body_text": f"Reply {n}", "incoming": False, "private": False} for n in range(count)
    ]
    counts = desk.load("a.json", {"id": 7, "description_text": "Late", "conversations": notes})
    assert any("at most ten" in notice for notice in counts.notices) == (count == 10)
