from datetime import datetime, timedelta

import pytest
from PySide6.QtCore import QDate, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication, QSystemTrayIcon

from store import queue, sessions
from store.keys import now
from suggest_app.formatting import day
from suggest_app.ui.desk.queue_model import PAGE


def listed(desk):
    return [entry.id for entry in desk.queue.model.entries]


def test_the_oldest_comes_first_and_rows_tell_customer_mood_wait_and_preview(ids, arrive, open_desk):
    complaint = "This is terrible service, and I am furious."
    ids.insert(1, arrive(complaint, minutes=100, customer="Di Marsh"))
    desk = open_desk()
    assert listed(desk) == ids and desk.view.ticket.id == ids[0] and desk.view.composer.reply.hasFocus()
    row = desk.queue.model.index(1).data(Qt.ItemDataRole.AccessibleTextRole)
    assert row == f"Di Marsh, Upset, 1 h, {complaint}"
    assert desk.queue.tabs.tabText(0) == "Open 4"
    unsure = desk.queue.model.index(3).data(Qt.ItemDataRole.AccessibleTextRole)
    assert unsure == "Cy Tran, 5 min, How do I reset my password?"


def test_an_arrival_moves_neither_the_selection_nor_the_focus(
    desk, ids, editor, arrive, window, press, write, settle, qtmodeltester
):
    qtmodeltester.check(desk.queue.model)
    press("Alt+Down")
    write("Half a sente")
    older = arrive("An old one turned up", minutes=999)
    window.shell.tasks.announce("tickets")
    settle()
    assert listed(desk) == [older, *ids] and desk.queue.list.currentIndex().row() == 2
    assert desk.view.ticket.id == ids[1] and editor.hasFocus() and editor.text == "Half a sente"


def test_a_long_queue_is_fetched_as_it_is_scrolled_and_arrivals_do_not_scroll_it(
    load, open_desk, arrive, settle
):
    load(*[[f"Question {number}"] for number in range(3 * PAGE)], as_="tickets")
    desk = open_desk()
    assert len(listed(desk)) == PAGE
    desk.queue.list.scrollToBottom()
    settle()
    assert len(listed(desk)) == 2 * PAGE

    def top():
        return listed(desk)[desk.queue.list.indexAt(desk.queue.list.rect().topLeft()).row()]

    before = top()
    arrive("An old one turned up", minutes=999)
    desk.refresh()
    settle()
    assert top() == before


def test_a_click_opens_a_ticket_and_leaves_the_cursor_in_the_editor(desk, ids, editor, qtbot):
    rows = desk.queue.list
    qtbot.mouseClick(
        rows.viewport(), Qt.MouseButton.LeftButton, pos=rows.visualRect(rows.model().index(2)).center()
    )
    assert desk.view.ticket.id == ids[2] and editor.hasFocus()


@pytest.mark.on_both
def test_search_finds_tickets_of_every_view_and_escape_ends_it(desk, ids, editor, press, write, settle):
    press("Ctrl+F")
    write("password")
    settle()
    assert listed(desk)[0] == ids[2]
    assert [entry.state for entry in desk.queue.model.entries] == ["open", *["history"] * 3]
    write(" %zzz")
    settle()
    assert not listed(desk) and desk.empty.isVisible() and desk.queue.search.hasFocus()
    press("Esc")
    settle()
    assert listed(desk) == ids and editor.hasFocus()


def test_each_view_holds_its_own_tickets(desk, ids, press, choose, settle):
    press("Alt+W", "Alt+S")
    choose("1")
    press("Alt+A")
    seen = []
    for _ in range(4):
        settle()
        seen.append(listed(desk))
        press("Alt+V")
    assert seen[:3] == [[ids[2]], [ids[2]], [ids[1]]] and seen[3][0] == ids[0]


def test_closing_is_undone_and_a_snooze_ends(desk, ids, press, choose, settle, database, log):
    press("Alt+W")
    settle()
    press("Alt+Z")
    settle()
    assert listed(desk) == ids and desk.view.ticket.id == ids[0]
    press("Alt+S")
    choose("3")
    settle()
    assert listed(desk) == ids[1:]
    with database.write() as connection:
        queue.change(connection, ids[0], snoozed_until=now() - timedelta(seconds=1))
    desk.refresh()
    settle()
    assert listed(desk) == ids and not log()


def test_a_sent_ticket_leaves_the_queue_and_its_count_at_once(desk, ids, press, write, settle):
    write("It left today.")
    press("Ctrl+Return")
    assert listed(desk) == ids[1:]
    settle()
    assert listed(desk) == ids[1:] and desk.queue.tabs.tabText(0) == "Open 2"


def test_tickets_open_while_an_import_holds_the_database(load, open_desk, database, press, write, qtbot):
    ids = load(*[[f"Question {number}"] for number in range(9)], as_="tickets")
    desk = open_desk()
    with database.write():
        write("Its saving must wait")
        press("Alt+Up")
        qtbot.waitUntil(lambda: bool(desk.view.ticket) and desk.view.ticket.id == ids[-1])


def test_an_empty_desk_says_so_and_takes_a_ticket_from_the_clipboard(open_desk, press, settle, window):
    desk = open_desk()
    assert desk.empty.isVisible() and desk.empty.title.text() == "All caught up"
    QGuiApplication.clipboard().setText(" ")
    press("Ctrl+N")
    assert "no text" in window.toast.message.text()
    QGuiApplication.clipboard().setText("Où est my parcel? 📦")
    press("Ctrl+N")
    settle()
    assert "Où est my parcel? 📦" in desk.view.conversation.toPlainText()
    assert desk.view.composer.reply.hasFocus() and desk.view.suggestions.items


def test_a_chat_is_titled_by_its_question_and_a_long_subject_is_shown_whole(
    arrive, open_desk, press, settle, qapp
):
    question, subject = (
        "My lamp came without its shade",
        "Order 48213: the wrong size came, and I was charged twice for it",
    )
    arrive("Hi!", question, "It is the blue one, from last week", "thanks!", minutes=9)
    arrive("Please see the subject.", subject=subject)
    view = open_desk().view
    title = view.header.subject
    assert title.text() == question
    press("Alt+Down")
    settle()
    qapp.processEvents()
    assert title.text() == subject and title.height() >= title.heightForWidth(title.width())
    assert [entry.title for entry in view.ticket.earlier] == [question]


@pytest.mark.on_both
def test_tickets_are_assigned_closed_together_and_snoozed_to_a_date(
    desk, ids, arrive, press, choose, settle, database, window, qtbot
):
    def assignees():
        settle()
        return [entry.assignee for entry in desk.queue.model.entries]

    with database.write() as connection:
        sessions.renew(connection, "her window", "Kim")
    press("Alt+C")
    choose("1")
    assert assignees() == ["Kim", None, None] and desk.view.ticket.id == ids[1]
    press("Alt+X", "Alt+X", "Alt+A")
    assert assignees() == ["Kim", "Sam", "Sam"] and not desk.queue.selection_bar.isVisible()
    press("Alt+Z")
    assert assignees() == ["Kim", None, None]

    rows = desk.queue.list
    first = rows.visualRect(rows.model().index(0)).center()
    qtbot.mouseClick(rows.viewport(), Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ShiftModifier, first)
    arrive("And one more thing", name="first")
    press("Alt+W")
    settle()
    assert listed(desk) == ids[:1] and "Closed 2 tickets. 1 ticket stayed" in window.toast.message.text()
    window.toast.button.click()
    settle()
    assert set(listed(desk)) == set(ids)

    snoozed = desk.view.ticket.id
    press("Alt+S")
    qtbot.keyClick(QApplication.activePopupWidget(), "5")
    dialog = QApplication.activeModalWidget()
    dialog.date.setDate(QDate.currentDate().addDays(40))
    qtbot.keyClick(dialog.date, Qt.Key.Key_Return)
    settle()
    desk.queue.choose(snoozed)
    settle()
    assert desk.view.header.state.text() == f"Snoozed until {day(datetime.now() + timedelta(days=40))}"


def test_a_legal_threat_comes_first_and_a_window_in_the_background_notifies(
    desk, ids, arrive, window, press, settle, monkeypatch
):
    told = []
    monkeypatch.setattr(QSystemTrayIcon, "showMessage", lambda _, title, *rest: told.append(title))
    threat = arrive("My lawyer will sue you in court.", customer="Di Marsh")
    window.shell.tasks.announce("queue")
    settle()
    assert listed(desk) == [threat, *ids] and desk.view.ticket.id == ids[0] and not told
    press("Alt+Down")
    assert desk.view.ticket.id == threat

    monkeypatch.setattr(QApplication, "activeWindow", lambda: None)
    arrive("Do you sell lamps?", customer="Ed Stone")
    for _ in range(2):
        window.shell.tasks.announce("queue")
        settle()
    assert told == ["Ed Stone: Do you sell lamps?"]
