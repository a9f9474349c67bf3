from dataclasses import replace

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from suggest_app.channels import outbox
from suggest_app.channels.mail import connections
from suggest_app.channels.mail.parsing import read_message
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers import saving
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.desk.recipient_dialog import RecipientDialog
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
    assert sent.get_content().splitlines() == ["It left today.", "", "Sam at the help desk"]
    assert sent["Cc"] == "bo@home.example" and len(inbox.fetch("FLAGS", "Sent")) == 1
    assert not window.mail_status.outbox_button.isVisible()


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
    dialog = window.findChild(RecipientDialog)
    assert not dialog.send_button.isEnabled()
    dialog.choices.setCurrentRow(0)
    dialog.send_button.click()
    status = window.findChild(MailStatus)
    qtbot.waitUntil(lambda: status.outbox_button.text() == "Outbox: 1 not sent yet")
    assert outbox.unsettled(workspace)[0].recipients == ["ann@home.example"]
    listing = status.open_outbox()
    qtbot.waitUntil(listing.open_button.isVisible)
    listing.sent_button.click()
    qtbot.waitUntil(status.outbox_button.isHidden)
