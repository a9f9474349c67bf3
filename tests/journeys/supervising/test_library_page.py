"""The Library page."""

from PySide6.QtWidgets import (
    QApplication,
)

from engine.records import Conversation, Message
from suggest_app.ui.actions import WindowAction
from suggest_app.workflows import assistance, review
from tests.journeys.supervising.shop import BIRDS, BIRDS_AGAIN, BIRDS_ANSWER, habit
from tests.team import OFFER, QUESTION, answer, history, ticket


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
