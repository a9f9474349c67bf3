import pytest
from PySide6.QtCore import Qt, QUrl
from PySide6.QtWidgets import QFileDialog, QLabel

from store import StoreError
from suggest_app.importers.threads import Attachment, Post
from suggest_app.ui.desk.ticket_view import EarlierTickets
from suggest_app.workflows import drafts, tickets

MARKUP = '<b>bold</b> <img src="logo.png"> &amp;'


def test_markup_is_shown_as_text(arrive, open_desk, window):
    arrive(MARKUP, subject=MARKUP, customer="<i>Eve</i> Low")
    view = open_desk().view
    assert MARKUP in view.conversation.toPlainText() and "<img" not in view.conversation.toHtml()
    assert view.header.subject.text() == MARKUP
    assert all(each.textFormat() == Qt.TextFormat.PlainText for each in window.findChildren(QLabel))


def test_quotes_unfold_and_attachments_are_saved(arrive, open_desk, settle, tmp_path):
    photo = Attachment("../../lamp.pdf", "application/pdf", b"pixels")
    arrive(Post("user", "It broke.", original="It broke.\n> Enjoy the lamp", attachments=(photo,)))
    conversation = open_desk().view.conversation
    assert "Enjoy" not in conversation.toPlainText() and "lamp.pdf (6 bytes)" in conversation.toPlainText()
    conversation.anchorClicked.emit(QUrl("quote/0"))
    assert "> Enjoy the lamp" in conversation.toPlainText()
    conversation.anchorClicked.emit(QUrl("attachment/0/0"))
    dialog = conversation.findChild(QFileDialog)
    assert dialog.selectedFiles()[0].endswith("/lamp.pdf") and ".." not in dialog.selectedFiles()[0]
    dialog.fileSelected.emit(str(tmp_path / "saved.jpg"))
    dialog.reject()
    settle()
    assert (tmp_path / "saved.jpg").read_bytes() == b"pixels"


def test_a_huge_message_and_a_long_thread_unfold_by_parts(arrive, open_desk):
    arrive(*[f"Message {number}." for number in range(30)], "word " * 200_000)
    conversation = open_desk().view.conversation
    assert len(conversation.toPlainText()) < 10_000 and "Message 0." not in conversation.toPlainText()
    conversation.anchorClicked.emit(QUrl("older"))
    assert "Message 0." in conversation.toPlainText() and "Show more" in conversation.toPlainText()


def test_a_note_is_marked_and_is_no_part_of_the_reply_or_the_messages(
    desk, editor, press, write, settle, log
):
    write("Dear Ada")
    press("Alt+N")
    write("Known complainer")
    press("Ctrl+Return")
    settle()
    assert "Private note, never sent" in desk.view.conversation.toPlainText()
    assert "Known complainer" in desk.view.conversation.toPlainText()
    assert "complainer" not in str(desk.view.ticket.conversation.messages)
    assert editor.text == "Dear Ada" and editor.hasFocus() and not log()


@pytest.mark.parametrize("keys", [(), ("Alt+Down",)])
def test_a_note_is_kept_on_disk_until_the_database_has_it(desk, ids, workspace, press, write, settle, keys):
    press("Alt+N")
    write("Ask the warehouse")
    with workspace.database.write():  # the note waits for this lock
        press("Ctrl+Return", *keys)
        desk.view.autosave.save()
        assert desk.view.composer.note.text == ""
        assert drafts.read(workspace, ids[0]).note == "Ask the warehouse"
    settle()
    ticket = tickets.read(workspace, ids[0])
    assert ticket.draft.is_empty and ticket.conversation.notes == ("Ask the warehouse",)
    assert not desk.queue.model.entries[0].has_draft


@pytest.mark.parametrize("keys", [(), ("Alt+Down",)])
@pytest.mark.on_both
def test_a_note_that_cannot_be_added_is_a_draft_again(
    desk, ids, workspace, press, write, settle, monkeypatch, keys
):
    def refuse(*_):
        raise StoreError("The database is busy.")

    monkeypatch.setattr("store.tickets.add_note", refuse)
    press("Alt+N")
    write("Ask the warehouse")
    press("Ctrl+Return", *keys)
    settle()
    press("Alt+Down")
    assert tickets.read(workspace, ids[0]).draft.note == "Ask the warehouse"


def test_the_customers_earlier_tickets_open_beside_the_draft(arrive, ids, open_desk, press, settle):
    arrive("My kettle leaks", Post("assistant", "We sent a new one."), as_="history", minutes=9999)
    desk = open_desk()
    assert desk.view.header.earlier.text() == "1 earlier"
    press("Alt+H")
    settle()
    assert "My kettle leaks" in desk.findChild(EarlierTickets).conversation.toPlainText()
    assert desk.view.ticket.id == ids[0]


def test_the_first_ticket_opens_at_its_newest_message_until_the_agent_scrolls(
    arrive, open_desk, window, qapp
):
    arrive(*[f"Message {number} is long enough to wrap. " * 4 for number in range(12)], "Any news?")
    conversation = open_desk().view.conversation
    qapp.processEvents()
    bar = conversation.verticalScrollBar()
    assert bar.maximum() - 30 < bar.value() > 500
    bar.triggerAction(bar.SliderAction.SliderToMinimum)
    window.resize(1300, 800)
    qapp.processEvents()
    assert bar.value() == 0


def test_eight_chat_messages_fit_a_small_screen(arrive, open_desk, window, qapp):
    window.resize(1280, 720)
    arrive(
        *(
            Post(role, f"Message {n} of this chat", str(n))
            for n, role in enumerate(["user", "assistant"] * 4)
        ),
        "Bye",
    )
    conversation = open_desk().view.conversation
    qapp.processEvents()
    assert conversation.document().size().height() * 8 / 9 < conversation.viewport().height()
