import subprocess
import sys

import pytest
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMessageBox
from sqlalchemy import select

from store.schema import messages
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.main_window import MainWindow
from suggest_app.workflows import erasure, queue, sessions, tickets
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workspace import Workspace


@pytest.fixture(autouse=True)
def quick_pulse(monkeypatch):
    monkeypatch.setattr("suggest_app.workflows.change_feed.POLL_SECONDS", 0.1)
    monkeypatch.setattr("suggest_app.ui.tasks.RETRY_SECONDS", 0.1)
    monkeypatch.setattr("suggest_app.ui.desk.ticket_commands.DEBOUNCE_SECONDS", 0)


@pytest.fixture
def kim(workspace):
    """Does something as Kim, on the same database."""

    class Kims(Workspace):
        agent = "Kim"

    with Kims(workspace.folder) as hers:
        yield lambda work, *arguments: work(hers, *arguments)


def claims(workspace):
    return {entry.id: entry.holder for entry in queue.listing(workspace, "open", "", 9) if entry.holder}


def test_only_the_ticket_in_hand_is_claimed_and_a_colleagues_is_passed_over(
    desk, ids, kim, workspace, window, press, write, settle, qtbot
):
    assert claims(workspace) == {ids[0]: "Sam"}
    kim(sessions.claim_first, "hers", [ids[1]])  # so late that this desk goes there first
    write("It left today.")
    press("Ctrl+Return")
    settle()
    assert desk.view.ticket.id == ids[2] and claims(workspace) == dict(
        zip(ids, ["Sam", "Kim", "Sam"], strict=True)
    )
    assert desk.queue.model.colleague(desk.queue.model.entries[0]) == "Kim is on it"
    press("Alt+W")
    settle()
    assert desk.empty.isVisible() and "colleagues" in desk.empty.title.text()
    kim(sessions.leave, "hers")
    qtbot.waitUntil(lambda: claims(workspace).get(ids[1]) == "Sam")
    window.show_page(WindowAction.INSIGHTS)
    qtbot.waitUntil(lambda: ids[1] not in claims(workspace))


def test_who_loses_a_ticket_is_told_keeps_the_draft_and_can_take_it_back(
    desk, ids, kim, editor, window, press, write, settle, log, qtbot
):
    write("Half a sente")
    kim(sessions.take_over, ids[0], "hers")
    qtbot.waitUntil(lambda: "Kim took this ticket over" in desk.view.conflict_banner.message.text())
    press("Ctrl+Return", "Ctrl+Return")
    assert desk.view.ticket.id == ids[0] and editor.text == "Half a sente" and editor.hasFocus()
    press("Alt+Shift+A")
    qtbot.waitUntil(lambda: "over from Kim" in desk.view.conversation.toPlainText())
    press("Ctrl+Return")
    window.close()
    assert [reply["text"] for reply in log()] == ["Half a sente"]


def test_an_answer_that_appears_while_typing_stops_the_first_send_but_not_a_follow_up(
    desk, ids, workspace, window, press, write, log, qtbot
):
    write("Tomorrow.")
    send_reply(workspace, Reply(ids[0], "Soon."), deliver=False)
    qtbot.waitUntil(lambda: "Soon." in desk.view.conversation.toPlainText())
    press("Ctrl+Return")
    assert desk.view.ticket.id == ids[0] and "answered meanwhile" in desk.view.conflict_banner.message.text()
    press("Ctrl+Return")
    window.close()
    assert [reply["text"] for reply in log()] == ["Soon.", "Tomorrow."]


def test_a_reply_that_is_stopped_as_the_window_closes_keeps_it_open(
    desk, ids, kim, window, press, write, log
):
    write("It left today.")
    press("Ctrl+Return")
    kim(sessions.take_over, ids[0], "hers")
    assert not window.close() and window.isVisible() and "Kim is working" in window.toast.message.text()
    assert window.close() and not log()


def test_an_erasure_elsewhere_reaches_the_cards_the_queue_and_the_draft(
    desk, ids, cards, workspace, press, write, settle, qtbot
):
    press("Alt+Down")
    settle()
    [card] = [item for item in cards.items if item.text == "I have refunded the lamp in full."]
    write("Sorry about that.")
    with workspace.database.read() as connection:
        source = connection.scalar(select(messages.c.ticket_id).where(messages.c.id == card.origin_id))
    erasure.erase(workspace, [erasure.named(workspace, each) for each in (source, ids[0])])
    qtbot.waitUntil(lambda: card not in cards.items and desk.queue.model.row_of(ids[0]) is None)
    assert desk.view.ticket.id == ids[1] and desk.view.autosave.draft.text == "Sorry about that."
    assert card.text not in str(desk.view.autosave.draft.shown)


def test_a_window_takes_the_seat_of_one_that_was_killed(workspace, open_window):
    script = (
        "import os, sys; from PySide6.QtCore import QLockFile as F; (f := F(sys.argv[1])).lock(); os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, workspace.cache / "killed.desk"], check=True)
    assert [open_window().shell.session_id == "killed" for _ in range(2)] == [True, False]


@pytest.mark.on_postgresql
def test_a_restart_shows_one_banner_and_loses_neither_a_draft_nor_a_held_reply(
    desk, ids, editor, cards, workspace, window, postgres, press, write, log, qtbot, monkeypatch
):
    write("It left today.")
    postgres.stop("immediate")
    notices = []
    window.shell.noticed.connect(notices.append)
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0)
    press("Ctrl+Return")
    qtbot.waitUntil(window.outage.isVisible)
    write("Half a sente")
    before = cards.items
    press("Alt+M")
    assert "cannot be reached" in window.outage.message.text() and not window.close()
    window.findChild(QMessageBox).close()
    postgres.start()
    qtbot.waitUntil(
        lambda: not window.outage.isVisible() and cards.items != before and window.shell.tasks.idle
    )
    assert [reply["text"] for reply in log()] == ["It left today."] and cards.items
    assert tickets.read(workspace, ids[1]).draft.text == editor.text == "Half a sente"
    assert not [notice for notice in notices if notice.problem]


@pytest.mark.on_postgresql
def test_a_window_opens_while_the_database_is_away_and_starts_work_by_itself(
    ids, colleague, postgres, workers, qtbot
):
    folder = colleague("Ben").folder
    postgres.stop()
    with Workspace(folder) as workspace:
        qtbot.addWidget(window := MainWindow(workspace, workers))
        window.start()
        qtbot.waitUntil(window.outage.isVisible)
        postgres.start()
        view = window.show_page(WindowAction.DESK).view
        qtbot.waitUntil(lambda: bool(view.suggestions.items) and claims(workspace) == {ids[0]: "Ben"})
        assert not window.outage.isVisible()
        window.close()
        assert not claims(workspace)


def test_a_copied_reply_leaves_the_clipboard_when_a_colleague_was_quicker(
    desk, ids, kim, window, press, write, settle, log
):
    write("It left today.")
    kim(send_reply, Reply(ids[0], "Soon.", session_id=window.shell.session_id))
    press("Ctrl+Return")
    settle()
    assert not QGuiApplication.clipboard().text() and "Kim answered" in window.toast.message.text()
    assert window.close() and [reply["text"] for reply in log()] == ["Soon."]


def test_search_results_follow_other_desks(desk, arrive, settle, qtbot):
    desk.queue.search.setText("lamp")
    settle()
    reading, found = desk.queue.current, arrive("My lamp flickers", customer="Di Fox")
    qtbot.waitUntil(lambda: desk.queue.model.row_of(found) is not None)
    assert desk.queue.current == reading


def test_the_agents_own_other_window_is_not_taken_for_a_colleague(desk, ids, workspace, press, write, qtbot):
    sessions.take_over(workspace, ids[0], "other")
    qtbot.waitUntil(lambda: "another window" in desk.view.conflict_banner.message.text())
    write("Soon.")
    press("Ctrl+Return")
    assert "Take it over" in desk.view.composer.hint.text()
    press("Alt+Shift+A")
    qtbot.waitUntil(lambda: not desk.view.composer.hint.text())


@pytest.mark.on_postgresql
def test_a_note_that_is_the_first_to_meet_an_outage_waits_and_is_added_once(
    desk, ids, workspace, window, postgres, press, write, settle, qtbot
):
    press("Alt+N")
    write("Ask the warehouse")
    settle()
    postgres.stop("immediate")
    press("Ctrl+Return")
    qtbot.waitUntil(window.outage.isVisible)
    assert window.shell.tasks.has_unsaved
    postgres.start()
    qtbot.waitUntil(lambda: not window.outage.isVisible() and window.shell.tasks.idle)
    assert [post.text for post in tickets.read(workspace, ids[0]).messages[1:]] == ["Ask the warehouse"]


@pytest.mark.on_postgresql
def test_a_note_that_waits_out_an_outage_is_a_draft_after_quit_anyway(
    desk, ids, workspace, window, postgres, press, write, settle, qtbot
):
    write("Half a sente")
    press("Alt+N")
    write("Ask the warehouse")
    settle()
    postgres.stop("immediate")
    press("Ctrl+Return")
    qtbot.waitUntil(window.outage.isVisible)
    assert not window.close()
    with qtbot.waitSignal(window.closed):
        next(each for each in window.findChild(QMessageBox).buttons() if each.text() == "Quit anyway").click()
    postgres.start()
    ticket = tickets.read(workspace, ids[0])
    assert (ticket.draft.text, ticket.draft.note) == ("Half a sente", "Ask the warehouse")
    assert len(ticket.messages) == 1
