from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent, QGuiApplication, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from suggest_app.channels import outbox
from suggest_app.channels.mail import connections
from suggest_app.channels.mail.parsing import read_message
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers import saving
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.mail_status import MailStatus
from suggest_app.workflows import sending, sync
from suggest_app.workflows.sending import Reply
from tests.mail_servers import HOST, PASSWORD, free_port, mail

pytest_plugins = ["tests.mail_servers"]


@pytest.fixture
def doubtful(workspace, cli, inbox, post_office):
    """A reply that the server took without saying so."""
    inbox.put(mail())
    sync.sync(workspace)
    sending.send_reply(workspace, Reply(cli("tickets", "--json").rows[0]["id"], "It left today."))
    post_office.answer = None
    sync.send_outbox(workspace)
    post_office.answer = "250 OK"


def test_a_mail_becomes_a_ticket_and_a_double_press_sends_one_reply(
    inbox, post_office, window, settle, press, qtbot, monkeypatch
):
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0.05)
    inbox.put(mail(cc="bo@home.example"))
    desk = window.show_page(WindowAction.DESK)
    settle()
    desk.view.composer.reply.setFocus()
    QTest.keyClicks(QApplication.focusWidget(), "It left today.")
    press("Return")
    settle()
    assert not post_office.mails
    press("Ctrl+Return", "Ctrl+Return")
    qtbot.waitUntil(lambda: bool(post_office.mails), timeout=30_000)
    settle()
    [sent] = post_office.mails
    assert sent.get_body("plain").get_content().splitlines()[:3] == [
        "It left today.",
        "",
        "Sam at the help desk",
    ]
    assert sent["Cc"] == "bo@home.example" and len(inbox.fetch("FLAGS", "Sent")) == 1
    assert not window.mail_status.outbox_button.isVisible()


def test_a_mail_with_a_picture_is_answered_with_formatting_and_files(
    inbox, post_office, open_window, press, qtbot, monkeypatch, tmp_path, cli
):
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0)
    photo = QImage(900, 600, QImage.Format.Format_RGB32)
    photo.fill("teal")
    photo.save(str(tmp_path / "lamp.png"))
    asked = mail("The **lamp** <b>broke</b>.", sender="Ann Lee <ann@home.example>", cc="bo@home.example")
    asked.add_attachment((tmp_path / "lamp.png").read_bytes(), "image", "png", filename="lamp.png")
    asked.add_attachment(b'<svg xmlns="http://www.w3.org/2000/svg"/>', "image", "png", filename="odd.png")
    inbox.put(asked)

    def open_desk():
        window = open_window()
        view = window.show_page(WindowAction.DESK).view
        qtbot.waitUntil(lambda: "<img" in view.conversation.toHtml() and window.shell.tasks.idle)
        view.setFocus()
        return window, view.composer

    def write(text):
        QTest.keyClicks(QApplication.focusWidget(), text)

    window, composer = open_desk()
    press("Alt+B")
    viewer = QApplication.activeModalWidget()
    qtbot.waitUntil(lambda: viewer.picture.pixmap().width() > 300)
    QTest.keyClick(viewer.picture, Qt.Key.Key_Right)
    qtbot.waitUntil(lambda: "no picture" in viewer.picture.text())
    viewer.close()
    window.activateWindow()
    qtbot.waitUntil(composer.reply.hasFocus)

    composer.reply.insert(
        "Hi Anna,\n\nI have attached a label:\n- print it\n- see [help](https://shop.example) today"
    )
    press("Ctrl+B", "Ctrl+Return")
    assert composer.hint.text().startswith("This greets Anna, but the customer is Ann Lee. It speaks of an")
    composer.reply.replace_part("Anna", "Ann")
    (label := tmp_path / "Rücksendung.pdf").write_bytes(content := bytes(range(256)))
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(label), QUrl.fromLocalFile(tmp_path / "lamp.png")])
    mouse = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    composer.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, dropped, *mouse))
    QGuiApplication.clipboard().setImage(photo)
    press("Ctrl+V", "Ctrl+L", "Tab", "Tab")
    write("boss")
    press("Tab")
    write("Your return")
    qtbot.waitUntil(lambda: len(composer.files.buttons) == 3)
    composer.files.buttons[1].click()
    press("Ctrl+Return")
    assert "still being saved" in composer.hint.text()
    window.close()
    label.unlink()

    window, composer = open_desk()
    press("Ctrl+Shift+Return")
    assert "“boss” in Bcc" in composer.hint.text() and composer.fields.isVisible()
    composer.fields.bcc.insert("@shop.example")
    press("Ctrl+Shift+Return")
    qtbot.waitUntil(lambda: bool(post_office.mails))
    [sent], [envelope] = post_office.mails, post_office.envelopes
    assert envelope.rcpt_tos == ["ann@home.example", "bo@home.example", "boss@shop.example"]
    assert b"boss" not in envelope.content and sent["Subject"] == "Your return"
    plain, html = (sent.get_body(kind).get_content() for kind in ("plain", "html"))
    assert "**today**" in plain and plain.splitlines()[-1] == "> The **lamp** <b>broke</b>."
    assert '<li>see <a href="https://shop.example">help</a> <strong>today</strong></li>' in html
    assert "The **lamp** &lt;b&gt;broke&lt;/b&gt;.</blockquote>" in html
    pdf, picture = sent.iter_attachments()
    assert (pdf.get_filename(), pdf.get_content()) == ("Rücksendung.pdf", content)
    assert QImage.fromData(picture.get_content()).size() == photo.size()
    assert cli("tickets", "--json").rows[0]["status"] == "done"


def test_connecting_a_mailbox_names_a_wrong_password_and_then_brings_its_mail(workspace, cli, inbox, request):
    settings = workspace.load(MailSettings)
    connections.save_account(workspace, replace(settings, imap_host=""))
    inbox.put(mail())
    status, settle = request.getfixturevalue("window").mail_status, request.getfixturevalue("settle")
    settle()
    assert status.arrivals_button.text() == "Connect…"
    dialog = status.open_settings()
    QTest.keyClicks(dialog.form.texts["imap_host"], HOST)
    for password, words in (("wrong", "refused the sign-in"), (PASSWORD, "Receiving works.")):
        dialog.form.secret.setText(password)
        dialog.test_button.click()
        settle()
        assert words in dialog.message.text()
    dialog.save_button.click()
    settle()
    assert workspace.load(MailSettings) == settings
    assert status.arrivals_button.text().startswith("Checked") and len(cli("tickets", "--json").rows) == 1


def test_a_provider_fills_in_its_servers(window):
    form = window.mail_status.open_settings().form
    form.provider.setCurrentText("Microsoft 365")
    form.provider.activated.emit(form.provider.currentIndex())
    assert (form.settings().imap_host, form.settings().oauth) == ("outlook.office365.com", True)
    assert form.texts["client_id"].isVisible()


def test_a_broken_connection_does_not_look_like_an_empty_queue(account, inbox, window, settle, press):
    status = window.mail_status
    settle()
    assert not status.alarm.isVisible()
    account(imap_port=free_port())
    press("F5")
    settle()
    assert status.alarm.isVisible() and status.arrivals_button.text().startswith("Last good check")
    assert "does not answer" in window.toast.message.text()


def test_a_doubtful_mail_goes_again_only_when_a_person_confirms(doubtful, post_office, window, settle):
    settle()
    assert window.mail_status.outbox_button.text() == "Outbox: 1 to decide"
    dialog = window.mail_status.open_outbox()
    settle()
    assert "may or may not" in dialog.advice.text()
    dialog.again_button.click()
    settle()
    assert len(post_office.mails) == 1
    next(
        button for button in dialog.findChild(QMessageBox).buttons() if button.text() == "Send again"
    ).click()
    settle()
    assert len(post_office.mails) == 2 and dialog.list.count() == 0


def test_the_agent_is_asked_whom_to_answer_and_the_draft_stays_unsent(
    workspace, open_window, qtbot, monkeypatch
):
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0.05)
    monkeypatch.setattr("PySide6.QtGui.QDesktopServices.openUrl", lambda url: True)
    asking = mail("Could you write to ann@home.example about her parcel?", sender="tom@shop.example")
    saving.import_threads(workspace, [read_message(bytes(asking))])
    window = open_window()
    desk = window.show_page(WindowAction.DESK)
    qtbot.waitUntil(lambda: bool(desk.view.ticket))
    QTest.keyClicks(desk.view.composer.reply, "It left today.")
    assert desk.view.composer.hint.text() == "You will be asked whom this goes to."
    desk.view.composer.send.click()
    qtbot.waitUntil(lambda: bool(QApplication.activePopupWidget()))
    QTest.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    assert desk.view.composer.fields.to.text() == "ann@home.example" and not window.shell.unsent
    desk.view.composer.send.click()
    status = window.findChild(MailStatus)
    qtbot.waitUntil(lambda: status.outbox_button.text() == "Outbox: 1 not sent yet")
    assert outbox.unsettled(workspace)[0].recipients == ["ann@home.example"]
    assert b"Could you write" not in next(workspace.folder.glob("drafts/*")).read_bytes()  # Tom's words
    listing = status.open_outbox()
    qtbot.waitUntil(listing.open_button.isVisible)
    listing.sent_button.click()
    qtbot.waitUntil(status.outbox_button.isHidden)
