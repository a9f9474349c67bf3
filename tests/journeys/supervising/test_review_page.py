"""The Review page."""

from datetime import date, timedelta

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QDateEdit,
)

from suggest_app.ui.actions import WindowAction
from suggest_app.workflows import erasure, review
from tests.journeys.supervising.shop import BIRDS, BIRDS_AGAIN, BIRDS_ANSWER, approved, habit
from tests.team import OFFER, OTHER_CARDS, QUESTION, answer, ticket

HEAVY = "I am sorry. It was lost, so a new one is coming."


def test_a_reply_approved_for_reuse_is_suggested_at_once_until_it_is_rejected(workspace, show, keys, cards):
    answer(workspace, BIRDS_ANSWER, None, question=BIRDS)
    ticket(workspace, ("user", BIRDS_AGAIN))
    assert BIRDS_ANSWER not in cards()
    show(WindowAction.REVIEW)
    keys("A")
    assert BIRDS_ANSWER not in cards()
    show(WindowAction.REVIEW)
    keys("U", "L", "Ctrl+Return")
    assert BIRDS_ANSWER in cards()
    show(WindowAction.REVIEW).state.choose("approved")
    show(WindowAction.REVIEW)
    keys("R", "1")
    assert not [text for text in cards() if "cedar" in text]


def test_a_day_is_reviewed_without_the_mouse(workspace, window, show, keys, write, qtmodeltester):
    for _ in range(3):
        answer(workspace)
    for _ in range(2):
        answer(workspace, "We ship to Norway.", None, agent="Theo")
    answer(workspace, HEAVY, tone=-0.8, seconds=75)
    answer(workspace, "<b>Wait</b> a bit.", None, flag="Out of date")
    page = show(WindowAction.REVIEW)
    qtmodeltester.check(page.queue.model())
    assert page.summary.text() == "7 waiting in 4 groups"
    assert page.reply.remark.text() == f"Flagged (Out of date): “{OTHER_CARDS[0]}”"
    assert page.reply.difference.toPlainText() == "<b>Wait</b> a bit."
    keys("R", "6", "N", "O", "Return")
    assert page.reply.facts.text().startswith("Tone: very apologetic  ·  Starter")
    assert QUESTION in page.ticket.conversation.toPlainText()
    keys("C")
    write("I am sorry. A new one is coming.")
    keys("J", "K", "A")
    assert (page.last.text(), page.summary.text()) == ("Approved 2 replies.", "3 waiting in 1 group")
    keys("Shift+A", "Return")
    assert page.empty.isVisible() and page.empty.title.text() == "All reviewed"
    assert approved(workspace) == [
        *[OFFER] * 3,
        *["We ship to Norway."] * 2,
        "I am sorry. A new one is coming.",
    ]
    keys("U", "U")
    assert (page.current.text, len(approved(workspace))) == ("We ship to Norway.", 1)
    page.state.choose("rejected")
    assert show(WindowAction.REVIEW).reply.remark.text().lower().startswith("rejected by sam (no).")


def test_one_of_a_group_is_set_apart_and_decided_alone(workspace, show, keys):
    ids = [answer(workspace, question=question) for question in (QUESTION, BIRDS, QUESTION)]
    page = show(WindowAction.REVIEW)
    keys("Right")
    assert BIRDS in page.ticket.conversation.toPlainText()
    keys("S", "A")
    assert [[reply.id for reply in group] for group in page.queue.items] == [[ids[0], ids[2]]]


def test_quick_presses_each_count_once_and_a_held_key_once(workspace, show, press, settle):
    for text in ["We ship to Norway.", "Returns are free.", "It is made of wool.", "The shop opens at nine."]:
        answer(workspace, text, None)
    page = show(WindowAction.REVIEW)
    page.model.load()
    press("A", "A")
    held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_A, Qt.KeyboardModifier.NoModifier, "a", autorep=True)
    QApplication.sendEvent(page.queue, held)
    settle()
    assert (approved(workspace), len(page.queue.items)) == (["We ship to Norway.", "Returns are free."], 2)


def test_filters_narrow_the_queue_and_typing_in_them_decides_nothing(workspace, show, keys, qtbot):
    answer(workspace)
    answer(workspace, BIRDS_ANSWER, None, question=BIRDS, agent="Ana", days_ago=3)
    page = show(WindowAction.REVIEW)
    page.filters.agent.setFocus()
    keys("A", "N", "A")
    assert [group[0].agent for group in show(WindowAction.REVIEW).queue.items] == ["Ana"]
    page.filters.clear()
    keys("Ctrl+F", "B", "A", "R", "N")
    qtbot.waitUntil(lambda: page.summary.text() == "1 waiting" and page.model.filter.text != "")
    page.filters.days.choose("Today")
    assert show(WindowAction.REVIEW).empty.title.text() == "No reply matches"
    page.filters.days.choose("chosen")
    page.filters.days.activated.emit(page.filters.days.currentIndex())
    QApplication.activeModalWidget().findChild(QDateEdit).setDate(date.today() - timedelta(3))
    QApplication.activeModalWidget().accept()
    assert (show(WindowAction.REVIEW).current.text, approved(workspace)) == (BIRDS_ANSWER, [])


def test_what_a_colleague_decides_leaves_the_queue(workspace, show, qtbot):
    answer(workspace, HEAVY)
    theirs = answer(workspace)
    page = show(WindowAction.REVIEW)
    review.reject(workspace, [theirs], "Wrong")
    qtbot.waitUntil(lambda: page.summary.text() == "1 waiting")
    assert page.current.text == HEAVY


def test_a_correction_that_cannot_be_saved_is_offered_again(workspace, show, keys, write):
    answer(workspace, HEAVY)
    reply = show(WindowAction.REVIEW).current
    keys("C")
    erasure.erase(workspace, [erasure.named(workspace, reply.ticket_id)])
    write("A better wording.")
    dialog = QApplication.activeModalWidget()
    assert dialog.text == "A better wording."
    dialog.reject()


def test_a_misplaced_reply_stays_on_offer_and_its_agent_is_told(workspace, window, show, keys, load):
    habit(workspace, QUESTION, OFFER)
    answer(workspace, question=BIRDS, agent="Sam")
    answer(workspace)
    page = show(WindowAction.REVIEW)
    assert page.ticket.alike.item(0).text() == f"Sam: {OFFER}"
    keys("C")
    assert BIRDS in QApplication.activeModalWidget().ticket.toPlainText()
    keys("Esc", "R")
    assert "used 3 times" in QApplication.activeModalWidget().uses.text()
    keys("W", "F")
    assert page.empty.isVisible() and approved(workspace) == [OFFER] * 3
    window.shell.requested.emit(WindowAction.FEEDBACK)
    keys("")
    dialog = QApplication.activeModalWidget()
    assert (
        dialog.decision.text() == "Found wrong for this ticket by Sam."
        and BIRDS in dialog.conversation.toPlainText()
    )
    dialog.accept()
    load(*[[BIRDS, BIRDS_ANSWER]] * 3)
    library = show(WindowAction.LIBRARY)
    keys("", "Ctrl+A", "R")
    assert not approved(workspace)
    keys("U")
    assert {entry.text for entry in library.entries.items} == {OFFER, BIRDS_ANSWER}
