import subprocess
import sys

import pytest
from PySide6.QtGui import QGuiApplication

from suggest_app.ui.actions import WindowAction
from suggest_app.workflows import sync, tickets
from suggest_app.workspace import Profile
from tests.mail_servers import mail

pytest_plugins = ["tests.mail_servers"]

# Writes on two tickets, sends the first, and reports once both drafts have had time to be saved.
DOOMED = """
import sys
from pathlib import Path
from PySide6.QtTest import QTest
from suggest_app.ui.app import application
app = application()
from suggest_app.ui.main_window import Workers, MainWindow, WindowAction, Workspace
from suggest_app.workflows import tickets
workspace = Workspace(Path(sys.argv[1]))
window = MainWindow(workspace, Workers())
view = window.show_page(WindowAction.DESK).view
window.show()
for text in ("Sent a moment ago", "Half a sente"):
    while not view.ticket:
        QTest.qWait(5)
    QTest.keyClicks(view.composer.reply, text)
    if text.startswith("Sent"):
        view.composer.send.click()
while not tickets.read(workspace, view.ticket.id).draft.text:
    QTest.qWait(5)
print("ready", flush=True)
sys.stdin.read()
"""


def without_slots(cards):
    return next(place for place, item in enumerate(cards.items) if "{" not in item.text)


def test_an_edited_pick_is_logged_with_all_that_was_shown(
    desk, ids, cards, short_undo, press, write, settle, log, qtbot
):
    first = cards.items
    press("Alt+M")
    settle()
    second = cards.items
    pick = without_slots(cards)
    press(f"Alt+{pick + 1}", "Ctrl+End")
    write(" Take care.")
    press("Ctrl+Return")
    assert desk.view.ticket.id == ids[1]
    qtbot.waitUntil(lambda: bool(log()))
    [reply] = log()
    assert (reply["ticket_id"], reply["outcome"], reply["agent"]) == (ids[0], "edited", "Sam")
    assert reply["text"] == f"{second[pick].text} Take care." and reply["suggested"] == second[pick].text
    assert [card["text"] for card in reply["shown"]] == [item.text for item in first + second]
    settle()
    assert QGuiApplication.clipboard().text().endswith("Sam at the help desk")


def test_twenty_tickets_are_answered_without_the_mouse(
    load, open_desk, short_undo, press, settle, log, qtbot
):
    ids = load(*[[f"Where is my parcel? It is day {day}."] for day in range(20)], as_="tickets")
    desk = open_desk()
    for _ in ids:
        press(f"Alt+{without_slots(desk.view.suggestions) + 1}", "Ctrl+Return")
        settle()
    qtbot.waitUntil(lambda: len(log()) == 20)
    assert sorted(reply["ticket_id"] for reply in log()) == sorted(ids) and desk.empty.isVisible()


def test_enter_never_sends_and_nor_does_an_empty_reply(desk, ids, editor, press, write):
    press("Return", "Ctrl+Return")
    assert "empty" in desk.view.composer.hint.text()
    write("1")
    press("Return", "Enter")
    assert desk.view.ticket.id == ids[0] and editor.text == "\n1\n\n"


def test_a_send_is_undone_and_closing_the_window_completes_one(
    desk, ids, editor, window, press, write, settle, log
):
    write("First try")
    press("Ctrl+Return", "Ctrl+2", "Alt+Z", "Ctrl+1")
    settle()
    assert desk.view.ticket.id == ids[0] and editor.text == "First try" and not log()
    write(", mended")
    press("Ctrl+Enter")
    window.close()
    assert [reply["text"] for reply in log()] == ["First try, mended"]


def test_a_doubled_key_sends_neither_the_next_draft_nor_the_one_behind_a_note(
    desk, window, press, write, log, monkeypatch
):
    monkeypatch.setattr("suggest_app.ui.desk.ticket_commands.DEBOUNCE_SECONDS", 600)
    press("Alt+Down")
    write("Not ready")
    press("Alt+N")
    write("Ask the warehouse")
    press("Ctrl+Return", "Ctrl+Return", "Alt+Up")
    write("Ready")
    press("Ctrl+Return", "Ctrl+Return")
    window.close()
    assert [reply["text"] for reply in log()] == ["Ready"]


@pytest.mark.parametrize("draft", ["", "Hello. "])
def test_cards_seen_before_a_skip_are_logged(desk, cards, window, press, write, settle, log, draft):
    write(draft)
    desk.view.autosave.save()
    seen = cards.items
    press("Alt+M")
    settle()
    seen += cards.items
    press("Alt+Down", "Alt+Up")
    settle()
    write("On its way.")
    press("Ctrl+Return")
    window.close()
    assert [card["text"] for card in log()[0]["shown"]] == [item.text for item in seen]


def test_a_reply_comes_back_when_the_customer_wrote_meanwhile(
    desk, ids, editor, arrive, short_undo, window, press, write, settle, log, qtbot
):
    write("It is on its way")
    arrive("Where is my parcel?", "Never mind, it came!", name="first")
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: "wrote again" in window.toast.message.text())
    window.toast.button.click()
    settle()
    assert not log() and editor.text == "It is on its way"
    assert "Never mind" in desk.view.conversation.toPlainText()


def test_mail_that_was_held_leaves_before_the_window_closes(
    inbox, post_office, workspace, request, press, write
):
    inbox.put(mail(cc="bo@home.example"))
    sync.sync(workspace)
    desk = request.getfixturevalue("open_desk")()
    assert desk.view.composer.send.text() == "Send" and "Cc bo@home.example" in desk.view.composer.hint.text()
    write("It left today.")
    press("Ctrl+Return", "Ctrl+Q")
    assert len(post_office.mails) == 1


def test_a_saved_mail_that_no_program_opens_is_pointed_out(
    cli, tmp_path, open_desk, short_undo, window, press, write, qtbot
):
    (tmp_path / "a.eml").write_text("From: ann@home.example\nSubject: Lamp\n\nWhere is it?\n")
    cli("import", str(tmp_path / "a.eml"), "--as", "tickets")
    assert open_desk().view.composer.send.text() == "Save mail and next"
    write("It left today.")
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: "No mail program" in window.toast.message.text())  # offscreen, there is none


def test_copying_logs_nothing(desk, ids, press, write, settle, log):
    write("On its way.")
    press("Ctrl+Shift+C")
    settle()
    assert " ".join(QGuiApplication.clipboard().text().split()) == "On its way. Sam at the help desk"
    assert desk.view.ticket.id == ids[0] and not log()


def test_a_draft_belongs_to_its_ticket_and_agent(
    full_set, desk, ids, cards, editor, window, open_window, workspace, press, qtbot
):
    press("Alt+2")
    picked = cards.items[1]
    press("Alt+Down")
    assert editor.text == ""
    window.close()
    assert not list((workspace.folder / "unsaved").iterdir())
    again = open_window().show_page(WindowAction.DESK).view
    qtbot.waitUntil(lambda: again.composer.reply.text == picked.text)
    assert again.autosave.draft.picked == picked
    workspace.save(Profile("Kim"))
    assert tickets.read(workspace, ids[0]).draft.text == ""


def test_a_process_killed_during_an_import_loses_neither_a_draft_nor_a_held_reply(ids, workspace, log):
    command = [sys.executable, "-c", DOOMED, str(workspace.folder)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with workspace.database.write(), subprocess.Popen(command, **pipes) as process:
        assert process.stdout.readline().strip() == b"ready"
        process.kill()
    first, second = (tickets.read(workspace, each) for each in ids[:2])
    assert (first.entry.status, first.draft.text) == ("open", "Sent a moment ago") and not log()
    assert second.draft.text == "Half a sente"
