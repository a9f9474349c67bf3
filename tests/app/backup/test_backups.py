import io
import json
import sqlite3
import sys
from contextlib import closing
from zipfile import ZipFile

import pytest
from sqlalchemy import MetaData, select

from store import migrations, outbox
from store.database import Database, copying
from store.schema import metadata
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.channels.outbox import unsettled
from suggest_app.errors import UserError
from suggest_app.workflows import erasure, queue, sending, shared_files
from suggest_app.workflows.backup import back_up, restore
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.library import StoredLibrary
from suggest_app.workflows.sending import Reply
from suggest_app.workspace import Profile, TeamDatabase, Workspace


def contents(workspace):
    return list(queue.all_tickets(workspace)), list(queue.all_replies(workspace))


def snapshot(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.endswith("-shm"))
    return {path: path.read_bytes() for path in files}


def unpacked(path):
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def packed(files):
    with ZipFile(content := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


@pytest.fixture
def backup(workspace, busy, tmp_path):
    workspace.save(Profile("Sam"))
    return back_up(workspace, tmp_path / "monday.zip")


@pytest.mark.on_both
def test_an_open_workspace_sees_the_restore_and_can_take_it_back(workspace, backup, load, cli):
    monday, library = contents(workspace), StoredLibrary()
    load(["Is it Tuesday?", "It is Tuesday."])
    workspace.save(Profile("Alex"))
    tuesday = contents(workspace)
    with workspace.database.read() as connection:
        library.refresh(connection)
    assert cli("restore", backup).code == 0
    with workspace.database.read() as connection:
        library.refresh(connection)
    assert contents(workspace) == monday
    assert workspace.load(Profile).name == ("Alex" if workspace.database.is_shared else "Sam")
    assert [example.reply for example in library.examples] == ["A zuzulamp comes."]
    restore(workspace.folder, *workspace.folder.glob("backups/before-restore*"))
    assert (contents(workspace), workspace.load(Profile).name) == (tuesday, "Alex")
    assert erasure.survey(workspace, erasure.find(workspace, "Ben Okafor")).backups == [str(backup)]
    assert sys.platform == "win32" or backup.stat().st_mode & 0o777 == 0o600


@pytest.mark.on_both
def test_a_backup_fills_a_new_workspace(workspace, backup, tmp_path):
    assert b"postgresql://" not in b"".join(unpacked(backup).values())
    restore(tmp_path / "new", backup)
    with Workspace(tmp_path / "new") as new:
        assert contents(new) == contents(workspace) and not new.load(TeamDatabase).url
        assert erasure.survey(new, erasure.find(new, "Ben Okafor")).backups == [str(backup)]
        for path in workspace.attachments.iterdir():
            assert shared_files.attachment(new, path.name).read_bytes() == path.read_bytes()


def test_a_damaged_or_newer_backup_changes_nothing(workspace, backup, tmp_path):
    whole, before, files = backup.read_bytes(), snapshot(workspace.folder), unpacked(backup)
    start = 30 + len("suggest.db")  # of the first packed stream
    spoilt = [whole[:-30], whole[: len(whole) // 2], b"", b"not a backup"]
    spoilt.append(whole[:start] + b"\xff" + whole[start + 1 :])
    stored = packed(files)  # as a changed byte of a packed stream may still unpack to the same
    spoilt += [stored.replace(content, content[:-1] + bytes([content[-1] ^ 1])) for content in files.values()]
    for content in spoilt:
        backup.write_bytes(content)
        with pytest.raises(UserError, match="is damaged"):
            restore(workspace.folder, backup)
    manifest = json.loads(files["suggest-backup.json"]) | {"revision": "9999"}
    backup.write_bytes(packed(files | {"suggest-backup.json": json.dumps(manifest)}))
    with pytest.raises(UserError, match="newer release"):
        restore(workspace.folder, backup)
    with pytest.raises(UserError, match="is a folder"):
        restore(workspace.folder, tmp_path)
    assert snapshot(workspace.folder) == before


def test_a_backup_replaces_only_a_backup(workspace, backup, tmp_path):
    (notes := tmp_path / "notes.txt").write_bytes(b"mine")
    for path, cause in (
        (notes, "no backup"),
        (workspace.folder / "a.zip", "outside"),
        (notes / "a", "no folder"),
    ):
        with pytest.raises(UserError, match=cause):
            back_up(workspace, path)
    assert back_up(workspace, backup) == backup
    assert back_up(workspace, tmp_path).parent == tmp_path


@pytest.mark.parametrize("is_damaged", [False, True])
def test_a_restore_brings_no_erased_customer_back(workspace, backup, traces, mail, is_damaged):
    erasure.erase(workspace, erasure.find(workspace, "zuzu@example.org"))
    left = contents(workspace)
    if is_damaged:
        workspace.close()
        workspace.database_file.write_bytes(b"rubbish" * 1000)
    kept = restore(workspace.folder, backup).kept
    assert contents(workspace) == left and traces(workspace.folder) == []
    assert mail("zuzu@example.org", "Old", "<old@example.org>").skipped == 1
    assert (kept / "suggest.db").exists() if is_damaged else kept.is_file()


@pytest.mark.on_both
def test_no_mail_goes_out_twice(workspace, mail, tmp_path):
    workspace.save(MailSettings(address="help@shop.example", smtp_host="127.0.0.1"))
    mail("ben@example.org", "My tent leaks", "<1@example.org>")
    sending.send_reply(
        workspace, answer := Reply(read_snapshot(workspace, "<1@example.org>").ticket_id, "Sorry.")
    )
    backup = back_up(workspace, tmp_path)
    assert [letter.due for letter in unsettled(workspace)] == [True]
    with workspace.database.write() as connection:
        outbox.advance(connection, answer.id, 1, "sent")
    assert restore(workspace.folder, backup).held == 0 and unsettled(workspace) == []
    assert restore(tmp_path / "new", backup).held == 1
    with Workspace(tmp_path / "new") as new:
        assert [(letter.state, letter.due) for letter in unsettled(new)] == [("unknown", False)]


def test_the_first_schema_is_backed_up_as_it_is_and_opens_whole(tmp_path):
    (folder := tmp_path / "old").mkdir()
    with closing(Database(folder / "suggest.db", as_found=True)) as old, old.lock() as connection:
        migrations.upgrade(connection, "0001")
        names = list(copying.counts(connection))
        (schema := MetaData()).reflect(connection, only=names)
        samples = {str: "0" * 32, int: 1, float: 1.0, bytes: b"letter", dict: {}, object: {}}
        for table in schema.sorted_tables:
            connection.execute(
                table.insert().values({each.name: samples[each.type.python_type] for each in table.c})
            )
        kept = {
            name: [c for c in schema.tables[name].c if c.name in metadata.tables[name].c] for name in names
        }
        before = {name: connection.execute(select(*kept[name])).all() for name in names}
    Workspace(folder).close()
    [backup] = folder.glob("backups/before-upgrade-*.zip")
    with (
        ZipFile(backup) as archive,
        closing(sqlite3.connect(archive.extract("suggest.db", tmp_path))) as copy,
    ):
        assert copy.execute("SELECT * FROM alembic_version").fetchall() == [("0001",)]
    restore(tmp_path / "restored", backup)
    for place in (folder, tmp_path / "restored"):
        with Workspace(place) as opened, opened.database.read() as connection:
            assert {name: connection.execute(select(*kept[name])).all() for name in names} == before
    assert len(before) > 20 and all(before.values())


def test_the_check_finds_damage(workspace, mail, cli):
    mail("ben@example.org", "My tent leaks", "<1@example.org>")
    assert (cli("check").code, cli("check").err) == (0, "")
    next(workspace.attachments.iterdir()).write_bytes(b"other")
    assert "1 attachment" in cli("check").out
    with closing(sqlite3.connect(workspace.database_file)) as raw, raw:
        raw.execute("UPDATE attachments SET message_id = 'gone'")
    run = cli("check")
    assert run.code == 1 and "database is damaged" in run.out


def test_a_good_backup_is_replaced_by_none_of_a_damaged_database_or_from_a_faulty_disk(
    workspace, backup, monkeypatch
):
    good = backup.read_bytes()
    with monkeypatch.context() as faulty, pytest.raises(UserError, match="does not read back"):
        faulty.setattr(ZipFile, "testzip", lambda archive: "suggest.db")
        back_up(workspace, backup)
    with closing(sqlite3.connect(workspace.database_file)) as raw, raw:
        raw.execute("UPDATE attachments SET message_id = 'gone'")
    with pytest.raises(UserError, match="database is damaged"):
        back_up(workspace, backup)
    assert backup.read_bytes() == good
