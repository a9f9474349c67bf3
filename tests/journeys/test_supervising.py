"""The supervisor's pages, by keyboard, through the real window."""

import json
import threading
from datetime import date, timedelta

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QApplication,
    QDateEdit,
    QFileDialog,
    QLabel,
    QLineEdit,
    QMessageBox,
    QPushButton,
)

from engine.records import Conversation, Message
from store import examples
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.export_dialog import ExportDialog
from suggest_app.workflows import assistance, erasure, review, team
from suggest_app.workspace import Profile
from tests.team import OFFER, OTHER_CARDS, QUESTION, answer, history, ticket

HEAVY = "I am sorry. It was lost, so a new one is coming."
BIRDS = "Do you sell nesting boxes for barn owls?"
BIRDS_AGAIN = "Hello, do you sell any nesting boxes for barn owls?"
BIRDS_ANSWER = "We sell owl boxes made of cedar, and they come with a bracket for the barn wall."


@pytest.fixture
def show(window, settle):
    def show_(name):
        page = window.show_page(name)
        settle()
        return page

    return show_


@pytest.fixture
def keys(press, settle, qtbot, window):
    """After each key, waits for its work and for any dialog to take the focus. "" only waits."""

    def keys_(*names):
        for name in names:
            if name:
                press(name)
            settle()
            on_top = QApplication.activeModalWidget() or window
            on_top.activateWindow()
            qtbot.waitUntil(on_top.isActiveWindow)

    return keys_


@pytest.fixture
def write(keys):
    """Replaces the text in the open wording dialog, and saves it."""

    def write_(text):
        QApplication.activeModalWidget().editor.setPlainText(text)
        keys("Ctrl+Return")

    return write_


@pytest.fixture
def export(keys, settle, tmp_path):
    """Goes through the export dialog and its file picker. Returns the rows written."""

    def export_(prepare=lambda dialog: None):
        keys("Ctrl+E")
        dialog, out = QApplication.activeModalWidget(), tmp_path / "pairs.jsonl"
        prepare(dialog)
        settle()
        dialog.save.click()
        picker = dialog.findChild(QFileDialog)
        picker.setDirectory(str(tmp_path))
        picker.findChild(QLineEdit).setText(out.stem)
        picker.accept()
        keys("")
        return [json.loads(line) for line in out.read_text("utf-8").splitlines()]

    return export_


@pytest.fixture
def cards(show):
    """What the desk offers for its open ticket."""
    return lambda: [item.text for item in show(WindowAction.DESK).view.suggestions.items]


def habit(workspace, question, reply):
    """Three customers got the reply, which makes it reusable."""
    for _ in range(3):
        history(workspace, question, reply)


def approved(workspace):
    with workspace.database.read() as connection:
        return [each.text for each in examples.approved(connection)]


def test_from_ticket_to_edited_reply_to_approval_to_export(workspace, show, keys, export, qtbot, monkeypatch):
    monkeypatch.setattr("suggest_app.ui.desk.undo_send.UNDO_SECONDS", 0)
    habit(workspace, "My parcel has not arrived. Where is it?", OFFER)
    ticket(workspace, ("user", QUESTION))
    desk = show(WindowAction.DESK)
    offered = [item.text for item in desk.view.suggestions.items]
    pick = offered.index(OFFER)
    keys(f"Alt+{pick + 1}")
    qtbot.keyClicks(desk.view.composer.reply, " It left our shop today.")
    final = f"{offered[pick]} It left our shop today."
    keys("Ctrl+Return")
    qtbot.waitUntil(lambda: not desk.queue.model.leaving)
    review = show(WindowAction.REVIEW)
    assert review.reply.difference.toPlainText() == final
    assert [card.text.text() for card in review.reply.cards if card.isVisible()] == offered
    assert review.reply.cards[pick].picked.isVisible()
    keys("A")
    [row] = export()
    assert row["messages"] == [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": final}]
    assert (row["suggested"], row["edited"], row["model"]) == (offered[pick], True, "starter")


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


def test_a_retired_reply_is_gone_until_it_is_restored(workspace, show, keys, cards):
    habit(workspace, BIRDS, BIRDS_ANSWER)
    ticket(workspace, ("user", BIRDS_AGAIN))
    assert BIRDS_ANSWER in cards()
    show(WindowAction.LIBRARY)
    keys("R")
    assert not [text for text in cards() if "cedar" in text]
    show(WindowAction.LIBRARY).views.setCurrentIndex(7)
    show(WindowAction.LIBRARY)
    keys("R")
    assert BIRDS_ANSWER in cards()


def test_a_private_note_reaches_no_suggestion_and_no_export(workspace, show, keys, cards, export):
    note = "The marmoset says that we sell owl boxes."
    ticket(
        workspace,
        ("user", BIRDS),
        ("assistant", note, "note"),
        ("assistant", "Yes, we do."),
        status="history",
    )
    answer(workspace, BIRDS_ANSWER, None, question=BIRDS, note=note)
    ticket(workspace, ("user", BIRDS_AGAIN), ("assistant", note, "note"))
    show(WindowAction.REVIEW)
    keys("L", "Ctrl+Return")
    assert BIRDS_ANSWER in cards() and "marmoset" not in repr(show(WindowAction.DESK).view.suggestions.items)
    rows = export(lambda dialog: (dialog.history.click(), dialog.slots.click()))
    assert len(rows) == 2 and "marmoset" not in str(rows)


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


def test_the_library_is_searched_edited_and_given_a_macro(workspace, window, show, keys, write, qtbot):
    habit(workspace, BIRDS, BIRDS_ANSWER)
    habit(workspace, QUESTION, OFFER)
    page = show(WindowAction.LIBRARY)
    keys("Ctrl+F", "O", "W", "L", "Return")
    qtbot.waitUntil(lambda: page.summary.text() == "1 entry")
    keys("E")
    write("We sell owl boxes made of pine.")
    keys("N")
    write("An owl box needs no planning permission.")
    assert [(bool(entry.macro_id), entry.text[-5:]) for entry in page.entries.items] == [
        (True, "sion."),
        (False, "pine."),
    ]
    keys("U", "U")
    assert [entry.text for entry in page.entries.items] == [BIRDS_ANSWER]


def test_proposals_are_approved_edited_and_passed_over_by_key(workspace, show, keys, write):
    history(workspace, "How do I update the app?", "Please open Settings and tap Update.")
    history(workspace, "How do I wash the quilt?", "Please wash the quilt on a cold cycle.")
    history(workspace, "How do I reset the lamp?", "Please hold the button down to reset the lamp.")
    page = show(WindowAction.LIBRARY)
    assert not page.entries.items
    page.views.setCurrentIndex(3)
    keys("")
    first, second, third = (entry.text for entry in page.entries.items)
    keys("J", "A", "U")
    assert (page.entries.current.text, page.summary.text()) == (second, "3 proposals")
    keys("A", "E")
    write(f"{third} Enjoy it.")
    assert [entry.text for entry in page.entries.items] == [first]
    page.views.setCurrentIndex(0)
    keys("")
    assert {entry.text for entry in page.entries.items} == {second, f"{third} Enjoy it."}


def test_a_wording_that_would_never_be_suggested_is_asked_for_again(workspace, show, keys, write):
    review.reject(workspace, [answer(workspace)])
    page = show(WindowAction.LIBRARY)
    keys("N")
    write(OFFER.upper())
    dialog = QApplication.activeModalWidget()
    assert (dialog.text, page.entries.items) == (OFFER.upper(), [])
    dialog.reject()


def test_insights_chart_the_log_and_apply_a_recurring_edit(workspace, window, show, keys, cards):
    better = BIRDS_ANSWER.replace("cedar", "pine")
    habit(workspace, BIRDS, BIRDS_ANSWER)
    for days_ago in (0, 0, 3):
        answer(workspace, better, BIRDS_ANSWER, question=BIRDS, days_ago=days_ago, seconds=30, position=2)
    answer(workspace, "By hand.", None, agent="<i>Theo</i>", seconds=90)
    page = show(WindowAction.INSIGHTS)
    assert [figure.text() for figure in page.figures.values()] == ["4", "75%", "71%", "30 s"]
    assert [used.edited for _, used in page.over_time.charts[0].series] == [1, 0, 0, 2]
    assert page.by_cut.charts[0].accessibleDescription().startswith("Rosa: 3 replies (0 unchanged, 3 edited")
    keys("Right", "Right")
    window.choose_theme("dark")
    assert [name for name, _ in page.by_cut.charts[0].series] == ["Card 2", "No card"]
    window.choose_theme("light")
    page.edits.cards[0].findChild(QPushButton).click()
    keys("", "Ctrl+Return")
    assert (page.edits.cards, approved(workspace)) == ([], [better] * 3)
    ticket(workspace, ("user", BIRDS_AGAIN))
    assert better in cards() and BIRDS_ANSWER not in cards()


def test_the_report_button_writes_the_chosen_days(workspace, window, show, keys, tmp_path):
    answer(workspace, days_ago=1)
    answer(workspace, "By hand.", None, days_ago=8)
    page = show(WindowAction.INSIGHTS)
    page.filters.days.choose("Last 7 days")
    page.report_button.click()
    picker = page.findChild(QFileDialog)
    picker.setDirectory(str(tmp_path))
    picker.findChild(QLineEdit).setText("week")
    picker.accept()
    keys("")
    assert window.toast.message.text() == "Wrote week.html, with a CSV beside it."
    assert "100%" in (tmp_path / "week.html").read_text("utf-8")
    first = date.today() - timedelta(6)
    assert f"all,,{first},{date.today()},began_as_card,1.0,1,1" in (tmp_path / "week.csv").read_text("utf-8")


def test_a_cluster_with_no_good_answer_gets_one(workspace, show, keys, write, cards):
    habit(workspace, QUESTION, OFFER)
    for question in (BIRDS, BIRDS_AGAIN, "Do you sell boxes for nesting barn owls?", QUESTION):
        ticket(workspace, ("user", question))
    page = show(WindowAction.INSIGHTS)
    [card] = page.gaps.cards
    assert "3 tickets" in [label.text() for label in card.findChildren(QLabel)]
    card.findChild(QPushButton).click()
    keys("")
    write(BIRDS_ANSWER)
    assert page.gaps.cards == [] and BIRDS_ANSWER in cards()


def test_escape_cancels_an_export_and_suggestions_do_not_wait_for_it(
    workspace, window, workers, keys, settle, qtbot, tmp_path, monkeypatch
):
    review.approve(workspace, [answer(workspace)])
    ticket(workspace, ("user", QUESTION))
    keys("Ctrl+E")
    dialog, gate, send = window.findChild(ExportDialog), threading.Event(), workers.library.call
    monkeypatch.setattr(workers.library, "call", lambda *asked: gate.wait(60) and send(*asked))
    dialog.write(tmp_path / "pairs.jsonl")
    cards = window.show_page(WindowAction.DESK).view.suggestions
    qtbot.waitUntil(lambda: bool(cards.items))
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    gate.set()
    settle()
    assert "Cancelled" in dialog.problem.text() and dialog.save.isEnabled()
    assert not list(tmp_path.glob("pairs*"))
    dialog.reject()


def test_the_export_dialog_counts_previews_and_says_why_it_is_empty(workspace, window, keys, settle):
    review.approve(workspace, [answer(workspace), answer(workspace)])
    keys("Ctrl+E")
    dialog = window.findChild(ExportDialog)
    assert dialog.count.text() == "2 pairs" and OFFER in dialog.pairs.toPlainText()
    dialog.split.choose(0.2)
    settle()
    assert dialog.count.text() == "2 pairs: 1 train and 1 validation"
    dialog.format.choose("preference")
    settle()
    assert "no approved reply is an edit" in dialog.problem.text() and not dialog.save.isEnabled()
    dialog.reject()


def test_a_correction_that_cannot_be_saved_is_offered_again(workspace, show, keys, write):
    answer(workspace, HEAVY)
    reply = show(WindowAction.REVIEW).current
    keys("C")
    erasure.erase(workspace, [erasure.named(workspace, reply.ticket_id)])
    write("A better wording.")
    dialog = QApplication.activeModalWidget()
    assert dialog.text == "A better wording."
    dialog.reject()


def test_a_changed_policy_outlasts_approvals_and_imports(
    workspace, window, show, keys, cards, export, load, qtbot
):
    asked, old = "How long do I have to return a jacket?", "You can return a jacket within 30 days."
    habit(workspace, asked, old)
    answer(workspace, "Our thirty-day policy covers a jacket.", old, question=asked)
    ticket(workspace, ("user", asked))
    show(WindowAction.LIBRARY)
    keys("P")
    dialog = QApplication.activeModalWidget()
    dialog.old.setText("30 days")
    dialog.new.setText("14 days")
    qtbot.waitUntil(dialog.save.isEnabled)
    assert dialog.summary.text().startswith("“30 days” is in 3 replies, 1 waiting reply.")
    dialog.save.click()
    keys("")
    answer(workspace, old, None, question=asked)
    assert "“thirty-day” is now “fourteen-day”" in show(WindowAction.REVIEW).reply.remark.text()
    keys("L", "Ctrl+Return", "A")
    load(*[[asked, old], [asked, "You can return a jacket under our 30-day policy."]] * 4)
    window.shell.tasks.announce("library")
    said = cards()
    assert old.replace("30", "14") in said
    for draft in ("You can return a jacket ", "You can return a jacket within ", "Our "):
        conversation = Conversation((Message("user", asked),))
        window.shell.tasks.model(window, assistance.complete, conversation, draft, None, done=said.append)
    composer = show(WindowAction.DESK).view.composer
    qtbot.keyClicks(composer.reply, "You have 30 days")
    qtbot.waitUntil(lambda: composer.hint.text() == "“30 days” is now “14 days”.")
    rows = export(lambda dialog: dialog.history.click())
    said += [str([row["messages"], row["suggested"]]) for row in rows]
    assert len(rows) == 4 and not [text for text in said if "30" in text or "thirty" in text]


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


@pytest.mark.on_postgresql
def test_people_are_added_and_removed_and_share_a_signature(workspace, window, show, keys, colleague):
    page = show(WindowAction.PEOPLE)
    page.name.setText("newcomer")
    keys("Return")
    assert "team join" in QApplication.activeModalWidget().text.toPlainText()
    keys("Esc")
    assert ("newcomer", "agent") in team.members(workspace)[0]
    [each for each in page.findChildren(QPushButton) if each.text() == "Remove…"][-1].click()
    next(each for each in window.findChild(QMessageBox).buttons() if each.text() == "Remove").click()
    page.signature.setPlainText("Yours,\n{agent_name}")
    page.save.click()
    keys("")
    assert "newcomer" not in dict(team.members(workspace)[0])
    team.follow_signature(ben := colleague())
    assert [each.load(Profile).signature for each in (ben, workspace)] == [
        "Yours,\nBen",
        "Sam at the help desk",
    ]
