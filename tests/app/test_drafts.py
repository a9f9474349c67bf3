from store import queue
from suggest_app.workflows import drafts, tickets


def test_a_draft_saved_while_its_ticket_is_being_read_is_found(workspace, load, monkeypatch):
    (ticket_id,) = load(["Where is my parcel?"], as_="tickets")
    draft, get = drafts.Draft("On its way"), queue.entry
    drafts.autosave(workspace, ticket_id, draft)

    def get_then_save(*arguments):
        row = get(*arguments)
        monkeypatch.setattr(queue, "entry", get)
        drafts.save(workspace, ticket_id, draft)
        return row

    monkeypatch.setattr(queue, "entry", get_then_save)
    assert tickets.read(workspace, ticket_id).draft == draft
