from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication

from engine.records import Letter, Request, Suggestion, Suggestions
from suggest_app.placeholders import gap_for
from suggest_app.ui.desk.composer import CHECK_BORROWED
from suggest_app.ui.desk.references import INTERNAL
from suggest_app.workflows import drafts
from suggest_app.workflows.assistance import Offer
from suggest_app.workflows.documents import import_documents

FREE, LABEL, DAYS = (
    Suggestion(text, "library", 0) for text in ("Returns are free.", "We send a label.", "It takes 3 days.")
)
LETTER = Letter(
    "Hi Ada,",
    (
        Request("Can I return it?", (FREE, LABEL)),
        Request("Do you rent [tents]?", ()),
        Request("When?", (DAYS,)),
    ),
    "Best wishes",
)
GAP = "[To answer: Do you rent (tents)?]"


@pytest.fixture
def letter(cards):
    """The window's side of a letter, whatever the engine would make of the ticket."""
    first = Suggestion(LETTER.text(), "library", 0)
    cards._offered(Offer(Suggestions((first,), 0, True, letter=LETTER), "starter"))
    return cards.letter


def test_answers_are_switched_by_key_in_the_card_and_in_an_edited_draft(letter, cards, editor, press, write):
    assert cards.cards[0].origin.text() == "Letter · 2 of 3 answered" and letter.rows[1].gap.isVisible()
    press("Alt+1")
    assert editor.text == f"Hi Ada,\n\nReturns are free.\n\n{GAP}\n\nIt takes 3 days.\n\nBest wishes"
    write("We do not.")  # over the gap, which is selected
    press("Alt+Right")
    assert editor.text == "Hi Ada,\n\nWe send a label.\n\nWe do not.\n\nIt takes 3 days.\n\nBest wishes"
    press("Alt+J", "Alt+J", "Alt+Left")
    assert editor.text.endswith("We do not.\n\n[To answer: When?]\n\nBest wishes")
    assert cards.items[0].text == "Hi Ada,\n\nWe send a label.\n\nBest wishes"


def test_a_shorter_letter_keeps_nothing_of_the_one_before(letter, cards, editor, press):
    press("Alt+Right")
    before = letter.rows
    shorter = Letter("Hi,", (Request("How long?", (DAYS,)), Request("A label?", (LABEL, FREE))), "Bye")
    cards._offered(
        Offer(Suggestions((Suggestion(shorter.text(), "library", 0),), 0, True, letter=shorter), "")
    )
    shown = [
        (each.asked.text(), each.answer.text(), each.count.text()) for each in before if each.isVisible()
    ]
    assert shown == [("How long?", DAYS.text, "1/1"), ("A label?", LABEL.text, "1/2")]
    letter.rows[1].stepped.emit(1)
    press("Alt+1")
    assert editor.text == shorter.text([0, 1])


def test_a_long_thread_opens_with_its_newest_mails_and_is_read_back_by_key(arrive, open_desk, press):
    arrive(*(f"Mail {n}. " + "The tent leaks at the seam. " * 100 for n in range(6)))
    view = open_desk().view.conversation
    assert "Mail 4." in view.toPlainText() and "Show earlier messages (4)" in view.toPlainText()
    view.verticalScrollBar().setValue(0)
    press("Alt+PgUp")
    assert "Mail 0." in view.toPlainText()
    assert "Mail 3." in view.cursorForPosition(view.viewport().rect().center()).block().text()


def test_sending_with_a_gap_asks_first_and_leaves_it_out(letter, desk, ids, press, log, short_undo, qtbot):
    press("Alt+Right", "Alt+1", "Ctrl+Return")
    question = QApplication.activeModalWidget()
    assert "1 request unanswered" in question.text() and desk.view.ticket.id == ids[0]
    next(each for each in question.buttons() if each.text() == "Send anyway").click()
    qtbot.waitUntil(lambda: bool(log()))
    assert (log()[0]["text"], log()[0]["outcome"]) == (LETTER.text([1, 0, 0]), "unchanged")


def test_an_article_is_opened_and_quoted_unless_it_is_internal(
    arrive, open_desk, workspace, window, tmp_path, press, settle
):
    passage, link = "Wash a down quilt in a machine, on cold.", "https://shop.example/care"
    (tmp_path / "care.md").write_text(
        f"# Washing a quilt\nSource: {link}\n\n{passage}\n\n## Tents\nAir them."
    )
    (tmp_path / "fees.md").write_text("---\ninternal: true\n---\nWaive the fee to wash a quilt.")
    import_documents(workspace, [tmp_path / "care.md", tmp_path / "fees.md"], "articles")
    arrive("Can I wash the down quilt in a machine?")
    view, notices = open_desk().view, []
    window.shell.noticed.connect(notices.append)
    public, internal = view.suggestions.references.articles
    press("Alt+L", "Alt+P", "Alt+7", "Alt+7")
    settle()
    assert public.whole.isVisible() and "Air them." in public.whole.toPlainText()
    press("Alt+8", "Alt+P", "Alt+L")
    assert internal.internal.isVisible() and [each.text for each in notices] == [INTERNAL] * 2
    assert view.composer.reply.text == f"{link}\n\n{passage}"


def test_a_paragraph_of_a_similar_ticket_arrives_with_slots_and_a_mark(
    arrive, load, open_desk, workspace, press, settle
):
    reply = "Hi Grace,\n\nThe kayak is in stock.\n\nI will write to grace@example.com about the paddle."
    load(["Do you have the kayak in stock?", reply], customer="Grace Hopper")
    ticket_id = arrive("Is the kayak in stock?", minutes=9)
    arrive("Where is my parcel?")
    composer = open_desk().view.composer
    press("Alt+O", "Alt+O", "Alt+I", "Alt+Down", "Alt+Up")
    settle()
    assert composer.reply.text.startswith("I will write to {") and "grace" not in composer.reply.text
    assert composer.reply.extraSelections() and composer.hint.text().startswith(CHECK_BORROWED)
    draft = drafts.read(workspace, ticket_id)
    assert draft.borrowed == ((0, len(draft.text)),) and not draft.shown[0].similar


def test_a_gap_quotes_the_question_and_not_the_story_before_it():
    story = "I run a scout troop, and we need sleeping bags and tents for a long camp in the hills in April."
    assert (
        gap_for(f"{story} Do you offer a group discount?") == "[To answer: … Do you offer a group discount?]"
    )


@pytest.mark.parametrize("sentences", [3, 5, 12])
def test_a_letter_is_shortened_to_fit_before_it_is_painted_and_then_rests(cards, window, sentences):
    wordy = Suggestion("Returns are free for thirty days. " * sentences, "library", 0)
    requests = tuple(Request(f"Question {n}?", (replace(wordy, text=f"{n} {wordy.text}"),)) for n in range(2))
    cards._offered(Offer(Suggestions((wordy,) * 3, 0, True, letter=Letter("Hi,", requests, "Bye")), ""))
    frames = []
    for _ in range(8):
        QApplication.sendPostedEvents()
        frames.append(window.screen().grabWindow(window.winId()).toImage())
    assert all(each == frames[0] for each in frames)
    assert cards.cards[2].visibleRegion().boundingRect() == cards.cards[2].rect()
