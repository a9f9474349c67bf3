"""Backs up and restores a workspace that has a real mailbox."""

from zipfile import ZipFile

import pytest

from suggest_app.workflows import queue, sending, sync
from suggest_app.workflows.backup import back_up, restore
from suggest_app.workflows.sending import Reply
from tests.mail_servers import PASSWORD, mail

pytest_plugins = ["tests.mail_servers"]


@pytest.fixture
def backup(workspace, inbox, post_office, tmp_path):
    inbox.put(mail())
    assert sync.sync(workspace) == 1
    return back_up(workspace, tmp_path)


@pytest.mark.on_both
def test_neither_the_database_nor_the_settings_hold_the_mail_password(backup):
    with ZipFile(backup) as archive:
        assert "settings/mailsettings.json" in archive.namelist()
        assert not [name for name in archive.namelist() if PASSWORD.encode() in archive.read(name)]


def test_the_next_check_brings_back_later_mail_and_later_answers(workspace, backup, inbox, post_office):
    def tickets():
        return [(each["status"] == "open", len(each["messages"])) for each in queue.all_tickets(workspace)]

    sending.send_reply(workspace, Reply(next(queue.all_tickets(workspace))["id"], "It left today."))
    inbox.put(mail("Is it waterproof?", "<2@home.example>", subject="My tent"))
    sync.sync(workspace)
    restore(workspace.folder, backup)
    assert tickets() == [(True, 1)]
    sync.sync(workspace)
    assert (tickets(), len(post_office.mails)) == ([(False, 2), (True, 1)], 1)


def test_the_reply_command_mails_nothing(workspace, backup, cli, post_office):
    assert cli("reply", next(queue.all_tickets(workspace))["id"], "--text", "It left today.").code == 0
    sync.sync(workspace)
    assert not post_office.mails and not list(workspace.folder.glob("drafts/*"))
