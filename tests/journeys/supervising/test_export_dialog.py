"""The export dialog."""

import threading

from PySide6.QtCore import Qt

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.export_dialog import ExportDialog
from suggest_app.workflows import review
from tests.journeys.supervising.shop import BIRDS, BIRDS_AGAIN, BIRDS_ANSWER, habit
from tests.team import OFFER, QUESTION, answer, ticket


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
