from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtWidgets import QApplication
from sqlalchemy import select

from store import library
from store.schema import flags
from suggest_app.ui.desk.composer import ENGLISH_ONLY
from suggest_app.ui.desk.suggestion_panel import NO_LANGUAGE, NO_MATCH


def texts(cards):
    return [card.text.text() for card in cards.cards if card.isVisible()]


def test_the_cards_are_there_as_a_ticket_opens_and_say_where_they_came_from(cards, press):
    press("Alt+Down")  # no events are processed, so nothing can arrive meanwhile
    card = cards.cards[texts(cards).index("I have refunded the lamp in full.")]
    assert card.origin.text().startswith("Library · ") and card.check.isVisible()
    press("Alt+Q")
    assert card.question.isVisible() and "broken lamp" in card.question.text()


def test_the_tone_refreshes_the_cards_and_leaves_the_draft(cards, editor, press, write, settle):
    write("My own words")
    cards.slider.setValue(4)
    settle()
    cheerful = texts(cards)
    press(*["Alt+,"] * 4)
    settle()
    assert cards.tone == -1 and cards.tone_name.text() == "Very apologetic" and texts(cards) != cheerful
    press("Alt+0")
    assert cards.auto.isChecked() and editor.text == "My own words"


def test_a_late_result_never_appears_beside_another_ticket(cards, press, settle):
    press("Alt+Down")
    expected = texts(cards)
    press("Alt+Up", "Alt+M", "Alt+Down")
    settle()
    assert texts(cards) == expected


def test_one_key_gives_three_more_and_one_flags(full_set, cards, press, choose, settle, database):
    first = texts(cards)
    press("Alt+F")
    choose("2")
    settle()
    with database.read() as connection:
        assert connection.scalars(select(flags.c.text)).all() == [first[1]]
    second = texts(cards)
    assert first[1] not in second
    press("Alt+M")
    settle()
    assert texts(cards) and not set(texts(cards)) & {*second, first[1]}


def test_no_good_match_and_grave_matters_are_said(arrive, open_desk, press, settle):
    arrive("How much does the quantum physics course cost?", minutes=9)
    arrive("My husband passed away last week. My lawyer will sue you.")
    view = open_desk().view
    assert view.suggestions.notice.text() == NO_MATCH and not view.concerns.isVisible()
    press("Alt+Down")
    settle()
    assert view.concerns.isVisible() and "bereavement and legal threat" in view.concerns.text()


def test_a_macro_ranks_among_the_cards_until_it_is_retired(arrive, open_desk, database, qtbot):
    arrive("What are your opening hours? Are you open on weekdays?")
    desk = open_desk()
    cards = desk.view.suggestions
    place = [item.source for item in cards.items].index("macro")
    qtbot.mouseClick(cards.cards[place], Qt.MouseButton.LeftButton)
    assert desk.view.composer.reply.text == "We are open from nine to five on weekdays."
    with database.write() as connection:
        library.retire_macro(connection, cards.items[place].origin_id)
    qtbot.waitUntil(lambda: desk.view.composer.reply.text not in texts(cards))


def test_tone_and_spelling_step_aside_in_another_language(arrive, open_desk, press, write, settle):
    arrive("Guten Tag, meine Wanderschuhe sind leider zu klein. Kann ich sie umtauschen?")
    view = open_desk().view
    assert view.suggestions.notice.text() == NO_LANGUAGE.format("German") and not view.suggestions.items
    write("Sehr gerne tauschen wir die Schuhe um.")
    press("Alt+.", "Alt+R", "F7")
    settle()
    assert view.suggestions.tone is None and not view.suggestions.slider.isVisible()
    assert view.composer.hint.text() == ENGLISH_ONLY and not view.composer.meter.isVisible()
    assert not view.composer.reply.highlighter.typos(view.composer.reply.text)


def test_shorthand_and_chips_steer_the_cards_and_never_reach_the_reply(
    full_set, cards, editor, press, write, settle, log, short_undo, qtbot
):
    usual, steering = texts(cards), cards.steering
    press("Alt+Y")
    write("ask order no, lost 5 days")
    press("Return")
    settle()
    steered = texts(cards)
    assert "order number" in steered[0] and "5 days" in steered[0] and not editor.text
    label = next(iter(steering.chips))
    press("Down", "Space")
    assert steering.say == f"ask order no, lost 5 days, {label}" and steering.chips[label].isChecked()
    press("Space", "Esc")
    settle()
    assert texts(cards) == usual and editor.hasFocus() and not steering.chips[label].isChecked()
    press("Alt+Y", "Ctrl+Z", "Return")
    settle()
    press("Alt+1", "Ctrl+Return")
    qtbot.waitUntil(lambda: bool(log()))
    assert (log()[0]["text"], log()[0]["outcome"]) == (steered[0], "unchanged") and not steering.line.text()
    assert set(usual + steered) <= {card["text"] for card in log()[0]["shown"]}


def test_the_first_frame_of_a_ticket_has_its_cards_where_they_stay(full_set, desk, cards, window, settle):
    def painted():
        return window.screen().grabWindow(window.winId()).toImage().copy(place)

    place = QRect(cards.mapTo(window, QPoint()), cards.size())
    for _ in range(3):
        desk.queue.step(1)
        QApplication.sendPostedEvents()
        first = painted()
        settle()
        QApplication.processEvents()
        assert cards.items and first == painted()
