from datetime import UTC, datetime
from zipfile import ZipFile

import pytest

from engine.records import Suggestion, Suggestions
from store import models, search
from store.schema import flags, library_edits
from suggest_app.importers import saving
from suggest_app.importers.threads import Attachment, Headers, Person, Post, Thread
from suggest_app.workflows import drafts, erasure, queue, review, sending
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.sending import Reply

LONG_AGO = datetime(2024, 5, 1, tzinfo=UTC)


@pytest.fixture
def mail(workspace):
    """Takes in one mail, and returns the counts."""

    def mail_(address, text, mail_id, name="", at=LONG_AGO, answers=None):
        headers = Headers(
            mail_id, answers or "", to=("help@shop.example",), cc=("zuzu@example.org",) * (text == "cc")
        )
        post = Post(
            "user", text, mail_id, at, Person(name, address), original=f"{text}\n> quoted", headers=headers
        )
        post.attachments = (Attachment("photo.png", "image/png", f"photo of {text}".encode()),)
        return saving.import_threads(
            workspace, [Thread("mail", answers or mail_id, [post], text[:20])], name=mail_id
        )

    return mail_


@pytest.fixture
def busy(workspace, mail):
    """Two customers with every kind of trace. All of Zuzu's holds "zuzu". Returns her ticket and reply."""
    mail("zuzu@example.org", "My zuzulamp is broken", "<zuzu1@example.org>", "Zuzu Petals")
    mail("ben@example.org", "My tent leaks", "<ben1@example.org>", "Ben Okafor")
    hers, his = (read_snapshot(workspace, f"<{name}1@example.org>").ticket_id for name in ("zuzu", "ben"))
    card = Suggestion("Sorry about the zuzulamp.", "generated", 0)
    reply = Reply(hers, "A new zuzulamp is on its way.", (Suggestions((card,), 0, True),), card)
    sending.send_reply(workspace, reply)
    review.approve(workspace, [reply.id])
    borrowed = (
        Suggestions((Suggestion(reply.text, "library", 0, reply.id, "My zuzulamp is broken"),), 0, True),
    )
    sending.send_reply(workspace, Reply(his, "We will mend your tent.", borrowed))
    for ticket_id, text in ((hers, "Dear zuzu"), (his, "Dear Ben")):
        drafts.save(workspace, ticket_id, drafts.Draft(text, shown=borrowed))
        drafts.autosave(workspace, ticket_id, drafts.Draft(f"{text},", shown=borrowed))
    with workspace.database.write() as connection:
        connection.execute(flags.insert().values(ticket_id=his, text=reply.text, origin_id=reply.id))
        edit = {"action": "edited", "old_text": reply.text, "text": "A zuzulamp comes."}
        connection.execute(library_edits.insert().values(example_id=reply.id, **edit))
        sample = {"examples": [{"id": "x", "ticket_id": his, "old": {"texts": [reply.text]}}]}
        lessons = [models.TrainedExample(reply.id, hers, "")]
        models.add(connection, lessons, id="taught", parent_id="starter", card={}, comparison=sample)
        models.add(connection, [], id="heir", parent_id="taught", card={})
        models.add(connection, [], id="stranger", parent_id="starter", card={})
        search.index_more(connection)
    return hers, reply.id


@pytest.fixture
def traces():
    """The files of a folder that hold a word, in their names or bytes, or packed."""

    def holds(path, word):
        if path.suffix != ".zip":
            return word in path.read_bytes().lower() or word.decode() in path.name
        with ZipFile(path) as archive:
            return any(word in archive.read(name).lower() for name in archive.namelist())

    return lambda folder, word=b"zuzu": [p.name for p in folder.rglob("*") if p.is_file() and holds(p, word)]


@pytest.fixture
def erase(workspace):
    return lambda name: erasure.erase(workspace, [erasure.named(workspace, name)])


@pytest.fixture
def texts(workspace):
    return lambda: sorted(
        said["content"] for each in queue.all_tickets(workspace) for said in each["messages"]
    )
