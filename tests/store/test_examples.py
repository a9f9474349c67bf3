import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from store import replies
from store.examples import MAX_CONTEXT, approved
from store.keys import new_id
from store.reviews import retired_texts
from store.schema import library_edits, reviews

pytestmark = pytest.mark.on_both

QUESTION = "user", "Where is it?"


def log(connection, ticket_id, text):
    reply = replies.LoggedReply(new_id(), ticket_id, None, "own", 0, None, None, "", "Ada", None)
    replies.add(connection, reply, text, [])
    return reply.id


def insert(connection, table, **values):
    return connection.execute(table.insert().values(values)).inserted_primary_key.id


def texts(connection, *arguments, **options):
    return [example.text for example in approved(connection, *arguments, **options)]


def test_only_public_messages_are_replies_or_context(connection, add_ticket):
    hidden = [
        (role, "SECRET", kind) for role in ("user", "assistant") for kind in ("note", "automatic", "unknown")
    ]
    add_ticket(QUESTION, *hidden, ("assistant", "On its way."), customer_name="Ada")
    [example] = approved(connection)
    assert (example.context, example.text) == ((QUESTION,), "On its way.")
    assert (example.origin, example.customer_name) == ("imported", "Ada")
    assert texts(connection, history=False) == []


@pytest.mark.parametrize(
    "parts",
    [
        ("Sorry. 1/2", "It left. 2/2"),
        ("A (1/3)", "B (2/3)", "C (3/3)"),
        ("A", "2/2 B"),
        ("@a 1: A", "@a 2: B"),
    ],
)
def test_parts_are_one_reply(connection, add_ticket, parts):
    add_ticket(QUESTION, *(("assistant", part) for part in parts), QUESTION, ("assistant", "Tomorrow."))
    first, second = approved(connection)
    assert first.text == second.context[1].content == " ".join(parts)


def test_an_imported_follow_up_is_only_context(connection, add_ticket):
    add_ticket(("assistant", "Hello."), QUESTION, ("assistant", "Soon."), ("assistant", "We are open 24/7."))
    assert texts(connection) == ["Soon."]


def test_a_long_conversation_has_bounded_contexts(connection, add_ticket):
    add_ticket(*[QUESTION, ("assistant", "Soon.")] * MAX_CONTEXT)
    assert max(len(example.context) for example in approved(connection)) == MAX_CONTEXT


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=30)
@given(actions=st.lists(st.sampled_from(["approved", "corrected", "rejected", "undone"]), max_size=6))
def test_the_latest_review_that_stands_wins(connection, add_ticket, actions):
    ticket_id, _ = add_ticket(QUESTION)
    reply_id, standing = log(connection, ticket_id, sent := new_id()), []
    for number, verdict in enumerate(actions):
        if verdict != "undone":
            text = f"Correction {number}" if verdict == "corrected" else None
            key = insert(connection, reviews, reply_id=reply_id, verdict=verdict, text=text)
            standing.append((key, verdict, text or sent))
        elif standing:
            insert(connection, reviews, reply_id=reply_id, verdict=verdict, undoes=standing.pop()[0])
    expected = [text for _, verdict, text in standing[-1:] if verdict != "rejected"]
    assert texts(connection, [ticket_id]) == texts(connection, [ticket_id], history=False) == expected
    assert (sent in retired_texts(connection)) == bool(standing and not expected)


def test_library_edits_reword_retire_and_undo(connection, add_ticket):
    _, (_, example_id) = add_ticket(QUESTION, ("assistant", "Soon."))

    def edit(action, **values):
        key = insert(connection, library_edits, example_id=example_id, action=action, **values)
        return key, (texts(connection), retired_texts(connection))

    assert edit("edited", old_text="Soon.", text="Today.")[1] == (["Today."], {"Soon."})
    assert edit("edited", old_text="Today.", text="Soon.")[1] == (["Soon."], {"Today."})
    retirement, result = edit("retired", old_text="Soon.")
    assert result == ([], {"Today.", "Soon."})
    assert edit("undone", undoes=retirement)[1] == (["Soon."], {"Today."})


def test_the_later_of_a_correction_and_a_library_edit_wins(connection, add_ticket):
    reply_id = log(connection, add_ticket(QUESTION)[0], "Soon.")
    insert(connection, reviews, reply_id=reply_id, verdict="corrected", text="First.")
    insert(connection, library_edits, example_id=reply_id, action="edited", text="Second.")
    assert texts(connection) == ["Second."]
    insert(connection, reviews, reply_id=reply_id, verdict="corrected", text="Third.")
    assert texts(connection) == ["Third."]
