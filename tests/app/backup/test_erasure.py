import io
import json
import re
from contextlib import closing
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from store import StoreError, removals
from store.database import Database, copying
from store.keys import new_id, now
from suggest_app import backup_archive
from suggest_app.errors import UserError
from suggest_app.importers import saving
from suggest_app.importers.threads import Person, Post, Thread
from suggest_app.workflows import (
    cleanup,
    drafts,
    erasure,
    export,
    library_editing,
    queue,
    review,
    shared_files,
)
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.export import ExportOptions
from suggest_app.workflows.library_listing import Listing
from suggest_app.workflows.masked_library import MaskedLibrary

LONG = "The lantern that I ordered for my father's birthday came in three pieces, and the box was wet."


@pytest.mark.on_both
def test_nothing_of_them_is_left_and_what_holds_them_elsewhere_is_listed(
    workspace, texts, busy, cli, traces, tmp_path
):
    assert cli("export", tmp_path / "pairs.jsonl", "--keep-personal", "--text", "zuzulamp").code == 0
    assert cli("backup", tmp_path / "monday.zip").code == 0
    backup_archive.keep_before_upgrade(workspace.folder, workspace.database)
    assert traces(workspace.folder)
    run = cli("erase", "ZUZU@example.org", "--yes")
    with workspace.database.read() as connection:
        copying.to_file(connection, workspace.folder / "rows.db")  # so that a server's rows are searched too
    assert traces(workspace.folder) == []
    assert "Erased: 1 ticket, 2 messages, 1 logged reply, 1 draft, 1 attachment." in run.out
    assert all(name in run.out for name in ("monday.zip", "pairs.jsonl", "Model 1 ", "Model 2 "))
    assert "stranger" not in run.out and run.code == 0
    assert texts() == ["My tent leaks", "We will mend your tent."]
    assert (
        drafts.read(workspace, read_snapshot(workspace, "<ben1@example.org>").ticket_id).text == "Dear Ben,"
    )
    assert traces(workspace.folder / "backups", b"my tent leaks")


def test_the_word_index_still_finds_the_others(workspace, erase, busy):
    def found(words):
        return [entry.customer_name for entry in queue.listing(workspace, "open", words, 9)]

    assert found("way") == ["Zuzu Petals"]
    erase("Zuzu Petals")
    assert (found("way"), found("mend"), found("okafor")) == ([], ["Ben Okafor"], ["Ben Okafor"])
    with workspace.database.write() as connection:  # FTS5 raises if an index differs from its table
        for index in ("search_index", "search_tickets"):
            connection.exec_driver_sql(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")


@pytest.mark.parametrize(("answer", "left"), [("", 4), ("n\n", 4), ("y\n", 2)])
def test_it_shows_what_will_go_and_asks(texts, busy, cli, monkeypatch, answer, left):
    monkeypatch.setattr("sys.stdin", io.StringIO(answer))
    run = cli("erase", busy[0])
    assert "Zuzu Petals (zuzu@example.org)\nWill be erased: 1 ticket" in run.out
    assert (len(texts()), run.code) == (left, left == 4)


def test_namesakes_must_be_told_apart(workspace, erase, mail):
    for number in (1, 2):
        mail(f"ann{number}@example.org", f"Order {number}", f"<{number}@example.org>", "Ann Lee")
    with pytest.raises(UserError, match=r"may be 2 people.*ann1@example.org; ann2@example.org"):
        erase("ann lee")
    assert erase("ann1@example.org").mentions == [read_snapshot(workspace, "<2@example.org>").ticket_id]
    assert mail("ann2@example.org", "Order 1", "<3@example.org>", "Ann Lee").added == 1


@pytest.mark.on_both
def test_their_mail_in_another_ticket_goes_too(workspace, erase, texts, mail):
    mail("zuzu@example.org", "Mine", "<1@example.org>")
    mail("ben@example.org", "cc", "<2@example.org>")
    mail("zuzu@example.org", "I am with Ben", "<3@example.org>", answers="<2@example.org>")
    assert len(list(queue.all_tickets(workspace))) == 2
    assert len(erase("zuzu@example.org").mentions) == 1
    assert texts() == ["cc"]


def test_old_mail_stays_out_and_new_mail_comes_in_without_its_quotes(workspace, busy, erase, mail, traces):
    erase("zuzu@example.org")
    assert mail("zuzu@example.org", "My zuzulamp is broken", "<zuzu1@example.org>").skipped == 1
    assert mail("Zuzu@example.org", "Never seen before", "<zuzu0@example.org>").skipped == 1
    assert traces(workspace.folder) == []
    later = now() + timedelta(minutes=1)
    assert mail("zuzu@example.org", "Hello again", "<new@example.org>", at=later).added == 1
    assert not traces(workspace.folder, b"hello again\n> quoted")


@pytest.mark.parametrize("mode", ["history", "tickets"])
@pytest.mark.parametrize("has_ids", [True, False])
def test_a_file_without_addresses_does_not_bring_them_back(texts, cli, tmp_path, mode, has_ids):
    def write(name, *said):
        lines = [
            {"messages": [{"role": "user", "content": text}, {"role": "assistant", "content": "Soon."}]}
            for text in said
        ]
        lines = [line | ({"id": f"{name}{n}"} if has_ids else {}) for n, line in enumerate(lines)]
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)), "utf-8")
        return cli("import", tmp_path / f"{name}.jsonl", "--as", mode, "--json").rows[0]

    write("a", "When?", LONG, "Where?")
    first, second, _ = (row["id"] for row in cli("tickets", "--json").rows)
    assert cli("erase", first, second, "--yes").code == 0
    assert write("a", "When?", LONG, "Where?") == {
        "added": 0,
        "already_present": 2,
        "skipped": 4,
        "failed": 0,
    }
    assert write("renumbered", LONG, "Why?")["skipped"] == 2
    assert texts() == ["Soon.", "Soon.", "Where?", "Why?"]


@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters(categories=["L", "N", "P", "Zs"]), min_size=1).filter(str.strip))
def test_the_same_words_from_another_handle_come_in(workspace, erase, text):
    def tweet(handle, number):
        thread = Thread("twitter", number, [Post("user", text, number)], customer=Person(id=handle))
        return saving.import_threads(workspace, [thread]).added

    hers, number = f"Her{new_id()}", new_id()
    tweet(hers, number)
    erase(f"@{hers.lower()}")
    assert (tweet(hers, number), tweet(f"his{new_id()}", new_id())) == (0, 1)


@pytest.mark.on_postgresql
def test_other_desks_drop_their_copies_and_agents_may_not_erase(workspace, erase, busy, colleague, traces):
    ben = colleague()
    for digest in [path.name for path in workspace.attachments.iterdir()]:
        shared_files.attachment(ben, digest)
    drafts.autosave(ben, busy[0], drafts.Draft("Dear zuzu"))
    with pytest.raises(UserError, match="Only a supervisor"):
        erasure.erase(ben, erasure.find(ben, "zuzu@example.org"))
    with workspace.database.read() as connection:
        copying.to_file(connection, retired := ben.folder / "suggest.retired-1.db")
    assert len(traces(ben.folder)) == 3
    erase("zuzu@example.org")
    cleanup.catch_up(ben)
    assert traces(ben.folder) == [] and len(list(ben.attachments.iterdir())) == 1
    with closing(Database(retired)) as old, old.read() as connection:
        assert copying.counts(connection)["tickets"] == 1


def test_an_erasure_that_was_cut_short_is_finished_by_the_next_command(workspace, busy, cli, traces):
    (blocker := workspace.folder / "backups" / "before-upgrade.zip").mkdir(parents=True)
    run = cli("erase", "zuzu@example.org", "--yes")
    assert run.code == 1 and "still on this disk" in run.out
    blocker.rmdir()
    assert cli("log").code == 0
    assert traces(workspace.folder) == []


def test_an_export_that_overlaps_a_removal_is_not_kept(workspace, busy, tmp_path):
    def remove(_):
        with workspace.database.write() as connection:
            removals.add_removal(connection, "erasure", "")

    with pytest.raises(StoreError, match="erased or restored during the export"):
        export.export(MaskedLibrary(workspace, remove), tmp_path / "pairs.jsonl", ExportOptions())
    assert not list(tmp_path.glob("*pairs*"))


@pytest.mark.on_both
def test_both_files_of_a_split_export_are_listed(workspace, busy, cli, erase, tmp_path):
    review.approve(workspace, [reply["id"] for reply in queue.all_replies(workspace)])
    assert cli("export", tmp_path / "pairs.jsonl", "--validation", "0.5").code == 0
    files = [str(tmp_path / name) for name in ("pairs.jsonl", "pairs.validation.jsonl")]
    assert erase("zuzu@example.org").exports == files


@pytest.mark.on_both
def test_macros_and_pinned_questions_that_name_them_are_listed(workspace, busy, cli):
    library_editing.save(workspace, Listing(), "We did that for zuzu petals too.", "Lamps")
    library_editing.save(workspace, Listing(), "We open at nine.", "Hours")
    cli("pins", "Is my lamp coming?", "We wrote to Zuzu@example.org."), cli("pins", "Open?", "At nine.")
    said = cli("erase", "zuzu@example.org", "--yes").out
    assert re.findall("The (.+) names them", said) == [
        "macro “Lamps”",
        "pinned question “Is my lamp coming?”",
    ]


def test_a_damaged_safety_copy_is_deleted_as_it_may_hold_them(workspace, busy, erase):
    backup_archive.safety_copy(workspace.folder, "before-restore").write_bytes(b"zuzu")
    backup_archive.safety_copy(workspace.folder, "damaged").with_suffix("").mkdir()
    erase("zuzu@example.org")
    assert not list((workspace.folder / "backups").iterdir())


@pytest.mark.parametrize(("mode", "added"), [("history", 0), ("tickets", 1)])
def test_new_words_without_a_date_come_in_only_as_a_ticket(workspace, busy, erase, mode, added):
    erase("zuzu@example.org")
    thread = Thread("table", "7", [Post("user", "Hello again")], customer=Person("", "zuzu@example.org"))
    assert saving.import_threads(workspace, [thread], mode).added == added
