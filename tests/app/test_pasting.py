import pytest
from hypothesis import given
from hypothesis import strategies as st

from store import examples
from suggest_app.channels.clipboard import add_ticket
from suggest_app.channels.pasted_text import split
from suggest_app.errors import UserError
from suggest_app.workflows import queue
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workspace import Profile

ASKED = "My lamp flickers whenever I dim it. Can it be mended?"
ANSWERED = "It can. Please send us your order number."
AGAIN = "It is A-1234."
ANN = "Ann Lee <ann@example.com>"
SIGNED = f"{ANSWERED}\n\nSam at the shop"
FIELDS = "From: {}\nSent: 4 January 2027 {}\nTo: {}\nSubject: {}\n\n"
OPENING = FIELDS.format(ANN, "09:00", "help@shop.example", "Lamp") + ASKED
HEADED = f"Ann Lee\nToday 09:00\n{ASKED}"
LAYOUTS = {  # each as first copied, and once it has grown
    "outlook": (
        OPENING,
        FIELDS.format(ANN, "11:00", "help@shop.example", "RE: Lamp")
        + f"{AGAIN}\n\n"
        + FIELDS.format("Shop <help@shop.example>", "10:00", ANN, "RE: Lamp")
        + f"{SIGNED}\n\n{OPENING}",
    ),
    "quoted": (
        OPENING,
        f"{AGAIN}\n\nOn Mon, 4 Jan 2027 at 10:00, Shop <help@shop.example> wrote:\n> {ANSWERED}\n>\n"
        f"> On Mon, 4 Jan 2027 at 09:00, {ANN} wrote:\n>> {ASKED}",
    ),
    "page": (HEADED, f"{HEADED}\n\nSam Reed • Jan 4, 10:00 AM\n{SIGNED}\n\nAnn Lee\nToday 11:00\n{AGAIN}"),
    "timed chat": (
        f"(09:00) Ann Lee: {ASKED}",
        f"(09:00) Ann Lee: {ASKED}\n(09:01) Bo: {SIGNED}\n(09:02) Ann Lee: {AGAIN}",
    ),
    "chat": (f"Ann Lee: {ASKED}", f"Ann Lee: {ASKED}\nBo: {SIGNED}\nAnn Lee: {AGAIN}"),
    "bare": (ASKED, f"{ASKED}\n\n{SIGNED}\n\n{AGAIN}"),
}


def reply(workspace, ticket_id):
    workspace.save(Profile("Sam", "Sam at the shop"))
    return send_reply(workspace, Reply(ticket_id, ANSWERED, seen=read_snapshot(workspace, ticket_id).seen))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_grown_thread_continues_its_ticket(workspace, layout):
    first, grown = (text.replace("\n", "\r\n") for text in LAYOUTS[layout])
    with pytest.raises(UserError, match="a reply from here"):
        add_ticket(workspace, reply(workspace, ticket_id := add_ticket(workspace, first)).text)
    assert add_ticket(workspace, grown) == add_ticket(workspace, grown) == ticket_id
    [ticket] = queue.all_tickets(workspace)
    said = [(message["role"], message["content"].removeprefix("Ann Lee: ")) for message in ticket["messages"]]
    assert (ticket["status"], said) == ("open", [("user", ASKED), ("assistant", ANSWERED), ("user", AGAIN)])


@pytest.mark.on_both
def test_a_thread_has_its_sender_and_subject_teaches_nothing_and_can_be_deleted(workspace, load):
    ticket_id = add_ticket(workspace, LAYOUTS["outlook"][1])
    [ticket] = queue.all_tickets(workspace)
    assert (ticket["subject"], ticket["customer"]) == (
        "Lamp",
        {"name": "Ann Lee", "email": "ann@example.com"},
    )
    assert [message["role"] for message in ticket["messages"]] == ["user", "assistant", "user"]
    with workspace.database.read() as connection:
        assert not list(examples.approved(connection))
    other = add_ticket(workspace, OPENING.replace("Ann Lee <ann", "Bo Kim <bo"))
    reply(workspace, ticket_id)
    queue.delete_pasted(workspace, ticket_id)
    assert [ticket["id"] for ticket in queue.all_tickets(workspace)] == [other]
    with pytest.raises(UserError, match="Only a pasted"):
        queue.delete_pasted(workspace, *load(["Hello"]))


@pytest.mark.parametrize(
    "text",
    [
        "Name: Ann\nOrder: 12\nProblem: It flickers.",
        "Hello\nI can come at 10:30\nThanks",
        "Error: 5\nError: 6",
    ],
)
def test_a_form_or_a_time_is_no_turn(text):
    assert [turn.text for turn in split(text)[1]] == [text]


@given(st.lists(st.text("abc é", min_size=1).filter(str.strip), min_size=1, max_size=8))
def test_a_chat_is_split_without_loss(texts):
    lines = [f"[10:0{number}] {'Ann Bo'.split()[number % 2]}: {text}" for number, text in enumerate(texts)]
    assert [turn.text for turn in split("\n".join(lines))[1]] == [text.strip() for text in texts]
