"""A made-up team at work, for the tests of the supervisor's side."""

from datetime import timedelta

from engine.records import Suggestion, Suggestions
from store.keys import new_id, now
from store.schema import flags, messages, replies, tickets
from suggest_app.workflows.sending import Reply, log_reply

QUESTION = "Where is my parcel? It has not arrived."
OFFER = "I am sorry for the wait. Please send me your order number and I will look into it."
OTHER_CARDS = "Delivery takes three to five days.", "Thank you for writing to us."


def ticket(workspace, *posts, **fields):
    """A post is (role, text) or (role, text, kind)."""
    ticket_id = new_id()
    with workspace.database.write() as connection:
        defaults = {"id": ticket_id, "status": "open", "preview": posts[0][1][:120]}
        connection.execute(tickets.insert().values(defaults | fields))
        for role, text, *kind in posts:
            row = {"role": role, "text": text, "kind": (*kind, "public")[0]}
            connection.execute(messages.insert().values(ticket_id=ticket_id, **row))
    return ticket_id


def history(workspace, question, reply, **fields):
    return ticket(workspace, ("user", question), ("assistant", reply), status="history", **fields)


def answer(
    workspace, text=OFFER, pick=OFFER, *, question=QUESTION, agent="Rosa", customer="", note="", flag="",
    days_ago=0, position=1, origin=None, **fields,
):  # fmt: skip
    """Logs a reply to a new ticket, and returns its id. With `pick=None` it was written by hand."""
    notes = [("assistant", note, "note")] if note else []
    ticket_id = ticket(workspace, ("user", question), *notes, customer_name=customer)
    cards = [Suggestion(card, "generated", 0.0) for card in OTHER_CARDS]
    offered = Suggestion(pick or OFFER, "library", -0.5, origin)
    cards.insert(position - 1, offered)
    shown = (Suggestions(tuple(cards), -0.5, True),)
    logged = Reply(ticket_id, text, shown, offered if pick else None, **({"model_id": "starter"} | fields))
    with workspace.database.write() as connection:
        if flag:
            connection.execute(flags.insert().values(ticket_id=ticket_id, text=OTHER_CARDS[0], reason=flag))
        log_reply(connection, logged, agent)
        if days_ago:
            when = now() - timedelta(days=days_ago)
            connection.execute(replies.update().where(replies.c.id == logged.id).values(created_at=when))
    return logged.id
