"""Holds the limits that the agents' manual states for pictures, notifications, selections and shorthand."""

import pytest
from PySide6.QtCore import QSize, QUrl
from PySide6.QtGui import QGuiApplication, QImage

from store import queue as stored_queue
from suggest_app.errors import UserError
from suggest_app.importers.threads import Attachment, Post
from suggest_app.ui.desk.pictures import read_picture
from suggest_app.workflows import queue, sessions, tickets
from suggest_app.workspace import Profile


def test_a_picture_of_over_sixty_megapixels_is_not_decoded(arrive, workspace, qapp, tmp_path):
    picture = QImage(8000, 7600, QImage.Format.Format_Mono)
    picture.fill(0)
    picture.save(str(path := tmp_path / "large.png"))
    ticket_id = arrive(
        Post("user", "See.", attachments=(Attachment("a.png", "image/png", path.read_bytes()),))
    )
    with pytest.raises(UserError, match="too large"):
        read_picture(workspace, tickets.read(workspace, ticket_id).messages[0].files[0], QSize(90, 90))


def test_a_picture_that_is_only_linked_is_not_fetched_and_a_click_copies_its_link(arrive, open_desk):
    linked = Attachment("lamp.png", "image/png", link="https://help.example/lamp.png", stated_size=9)
    arrive(Post("user", "See the picture.", attachments=(linked,)))
    conversation = open_desk().view.conversation
    conversation.anchorClicked.emit(QUrl("attachment/0/0"))
    assert "<img" not in conversation.toHtml() and QGuiApplication.clipboard().text() == linked.link


def test_a_colleagues_ticket_is_left_out_of_notifications(arrive, workspace, database):
    newest, _ = queue.arrivals(workspace, None)
    ours, theirs = arrive("Where is my parcel?"), arrive("Do you sell lamps?", customer="Ed Stone")
    with database.write() as connection:
        stored_queue.change(connection, theirs, assignee="Kim")
    assert [entry.id for entry in queue.arrivals(workspace, newest)[1]] == [ours]


def test_closing_a_selection_leaves_the_ticket_that_a_colleague_is_on(ids, workspace):
    selected = queue.listing(workspace, "open", "", 3)
    workspace.save(Profile("Kim"))
    sessions.take_over(workspace, ids[0], "her window")
    workspace.save(Profile("Sam"))
    assert [entry.id for entry in queue.close_several(workspace, selected, "his window")] == ids[1:]


def test_shorthand_is_not_logged(desk, editor, window, press, write, settle, log):
    press("Alt+Y")
    write("ask order no")
    press("Return")
    settle()
    editor.setFocus()
    write("It left today.")
    press("Ctrl+Return")
    window.close()
    [reply] = log()
    assert reply["text"] == "It left today." and "ask order no" not in str(reply)
