"""Works in a connected helpdesk, and beside one that is not, through the real window."""

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtGui import QGuiApplication

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.compact import WIDTH
from tests.helpdesk_servers.fixtures import helpdesk_tls, server  # noqa: F401
from tests.helpdesk_servers.stand_in import SAM, SECRET
from tests.mail_servers import secrets  # noqa: F401


@pytest.fixture
def kind():
    return "zammad"


@pytest.mark.usefixtures("secrets")
def test_from_an_address_and_a_token_to_a_posted_reply(request, window, qtbot, press, monkeypatch, tmp_path):
    helpdesk, opened = request.getfixturevalue("server"), []
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0)
    monkeypatch.setattr("suggest_app.ui.desk.ticket_commands.QDesktopServices.openUrl", opened.append)
    ticket, desk = helpdesk.add("My lamp is broken."), window.show_page(WindowAction.DESK)
    dialog = window.mail_status.open_helpdesk()
    dialog.kind.setCurrentText("Zammad")
    dialog.url.setText(f"{helpdesk.url}/#dashboard")
    dialog.authority.setText(helpdesk.settings.authority)
    dialog.token.setText("wrong")
    dialog.connect_button.click()
    qtbot.waitUntil(lambda: "refused the sign-in" in dialog.outcome.text())
    dialog.token.setText(SECRET)
    dialog.connect_button.click()
    qtbot.waitUntil(lambda: desk.view.ticket is not None)
    assert desk.view.header.number.text() == "#77001"

    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    press("Alt+G")
    assert [url.toString() for url in opened] == [f"{helpdesk.url}/#ticket/zoom/1"]
    composer = desk.view.composer
    press("Ctrl+L")
    assert composer.hint.text() == "Zammad chooses the recipients and the subject."
    for name, text in (("label.pdf", "A **new** one is coming."), ("costs.csv", "Third lamp.")):
        (tmp_path / name).write_text(name)
        copied = QMimeData()
        copied.setUrls([QUrl.fromLocalFile(tmp_path / name)])
        QGuiApplication.clipboard().setMimeData(copied)
        composer.switch(is_note=name == "costs.csv")
        QGuiApplication.focusObject().insert(text)
        press("Ctrl+V")
        qtbot.waitUntil(lambda: len(composer.files.buttons) == 1)
    QGuiApplication.clipboard().clear()
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: len(ticket.messages) == 2 and window.shell.tasks.idle)
    composer.reply.insertPlainText(" ")
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: len(ticket.messages) == 3)
    _, note, reply = ticket.messages
    assert (note.is_public, note.files) == (False, [("costs.csv", b"costs.csv")])
    assert (reply.author, reply.files) == (SAM, [("label.pdf", b"label.pdf")])
    assert reply.text == "<p>A <strong>new</strong> one is coming.</p>\n<p>Sam at the help desk</p>\n"
    assert desk.empty.title.text() == "All caught up"

    helpdesk.secret = "another"
    # F5 is pressed until it counts, as the check that sent the reply may still be running.
    qtbot.waitUntil(lambda: window.mail_status.check_now() or desk.empty.title.text() == "Not receiving")
    assert desk.queue.alarm.isVisible() and "refused the sign-in" in desk.empty.text.text()


def test_the_compact_window_answers_pasted_text(window, qtbot, press, settle):
    desk, width = window.show_page(WindowAction.DESK), window.width()
    window.show_page(WindowAction.LIBRARY)
    press("Ctrl+0")
    settle()
    QGuiApplication.clipboard().setText("Ann Lee\nToday 09:00\nWhere is my parcel?")
    press("Ctrl+N")
    qtbot.waitUntil(lambda: bool(desk.view.suggestions.items))
    press("Alt+1", "Ctrl+Shift+C", "Ctrl+N")
    assert "a reply from here" in window.toast.message.text()
    settle()
    window.toast.hide()
    assert window.width() == WIDTH and not desk.queue.isVisible()
    for part in (desk.view.composer.send, desk.view.suggestions.slider, desk.view.suggestions.cards[0]):
        assert part.isVisible() and part.mapTo(window, part.rect().topRight()).x() < WIDTH

    window.shell.requested.emit(WindowAction.ON_TOP)
    assert window.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    window.show_page(WindowAction.LIBRARY)
    assert not window.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    window.show_page(WindowAction.DESK)
    qtbot.waitUntil(lambda: window.width() == width)
    qtbot.waitUntil(lambda: desk.view.suggestions.x() >= desk.view.header.width())
    assert desk.view.conversation.isVisible() and not desk.view.suggestions.references.isVisible()
