import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta
from threading import Event

import pytest

from store.keys import now
from store.schema import desks, imports, watched_files
from suggest_app.channels import outbox
from suggest_app.channels.mail import connections, leases
from suggest_app.channels.mail import health as mail_health
from suggest_app.channels.mail.poller import Poller
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.workflows import sending, sessions, sync
from suggest_app.workflows.queue import all_tickets
from suggest_app.workflows.sending import Reply
from tests.mail_servers import US, free_port, mail

pytest_plugins = ["tests.mail_servers"]


def test_one_desk_does_the_mail_until_it_crashes(workspace, inbox, post_office):
    sync.sync(workspace, "first")
    inbox.put(mail())
    assert [sync.sync(workspace, desk) for desk in ("second", "first")] == [0, 1]
    sending.send_reply(workspace, Reply(next(all_tickets(workspace))["id"], "It left today."))
    sync.send_outbox(workspace, "second")
    assert not post_office.mails
    with workspace.database.write() as connection:
        connection.execute(desks.update().values(alive_until=now() - timedelta(seconds=1)))
    for desk in ("second", "first"):
        sync.sync(workspace, desk)
    assert (
        len(post_office.mails) == 1 and mail_health.read_health(workspace).sources[0].session_id == "second"
    )


def test_a_desk_without_the_password_takes_no_duty(workspace, inbox, post_office, secrets):
    passwords = dict(secrets)
    secrets.clear()
    sync.sync(workspace, "without")
    assert "No password is saved" in mail_health.read_health(workspace).problems[0]
    assert "No password is saved" in outbox.obstacle(workspace)
    secrets.update(passwords)
    sync.sync(workspace, "with")
    secrets.clear()
    sync.sync(workspace, "without")
    assert [(each.session_id, each.error) for each in mail_health.read_health(workspace).sources] == [
        ("with", "")
    ]
    assert outbox.obstacle(workspace) == "" and leases.is_anothers(workspace, leases.OUTBOX, "without")


def test_a_desk_that_wakes_in_a_check_leaves_the_mailbox_to_its_successor(workspace, inbox):
    sync.sync(workspace, "successor")
    inbox.put(mail())
    (woken := Poller(workspace, workspace.load(MailSettings), "sleeper", Event())).run()
    assert (woken.added, sync.sync(workspace, "successor")) == (0, 1)


@pytest.mark.on_postgresql
def test_a_desk_without_mail_settings_sends_through_another_and_sees_its_health(
    workspace, colleague, account, inbox, post_office, monkeypatch
):
    ben = colleague()
    inbox.put(mail(cc="bo@home.example"))
    sync.sync(workspace)
    sending.send_reply(ben, Reply(next(all_tickets(ben))["id"], "It left today."))
    sync.sync(ben, "Ben's")
    health = mail_health.read_health(ben)
    assert health.last_good and not health.broken and health.obstacle.startswith("Nobody is sending")
    sync.sync(workspace, "Sam's")
    [sent] = post_office.mails
    assert (sent["From"], sent["Cc"], mail_health.read_health(ben).waiting) == (US, "bo@home.example", 0)
    sessions.leave(workspace, "Sam's")
    monkeypatch.setattr(mail_health, "_NEGLECT", timedelta(0))
    assert mail_health.read_health(ben).problems[0].startswith("Nobody is checking")
    account(imap_port=free_port())
    sync.sync(workspace)
    assert "does not answer" in mail_health.read_health(ben).problems[0]
    connections.save_account(workspace, replace(workspace.load(MailSettings), imap_host=""))
    assert not mail_health.read_health(ben).sources


@pytest.mark.on_postgresql
@pytest.mark.parametrize(("second_folder", "tickets"), [("one", 1), ("two", 2)])
def test_two_machines_that_watch_folders_read_each_file_once(
    workspace, colleague, tmp_path, second_folder, tickets
):
    machines = workspace, colleague()
    for machine, name in zip(machines, ("one", second_folder), strict=True):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        (folder / "new.eml").write_bytes(bytes(mail(name, f"<{name}@x>", f"{name}@x.example")))
        os.utime(folder / "new.eml", (1e9, 1e9))
        connections.save_account(machine, MailSettings(watched_folder=str(folder)))

    def round_():
        with ThreadPoolExecutor() as pool:
            added = sum(pool.map(sync.sync, machines))
        with workspace.database.read() as connection:
            return (
                added,
                connection.execute(imports.select()).all(),
                connection.execute(watched_files.select()).all(),
            )

    added, *after_first = round_()
    assert added == tickets == len(list(all_tickets(workspace))) and round_() == (0, *after_first)
    assert len(after_first[1]) == 2
