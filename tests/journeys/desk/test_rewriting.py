import pytest

DRAFT = "It left on Monday."


@pytest.fixture
def rewrite_preview(desk, cards, write, press, settle):
    write(DRAFT)
    cards.set_tone(-0.5)
    press("Alt+R")
    settle()
    return desk.view.composer.rewrite_preview


def test_a_rewrite_is_shown_taken_and_logged(rewrite_preview, editor, press, settle, log, short_undo, qtbot):
    assert (
        rewrite_preview.isVisible()
        and "sorry" in rewrite_preview.difference.toPlainText()
        and editor.text == DRAFT
    )
    press("Return")
    taken = editor.text
    assert "sorry" in taken and taken.endswith(DRAFT) and rewrite_preview.isHidden()
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: bool(log()))
    (reply,) = log()
    assert reply["text"] == taken and reply["outcome"] == "own"
    assert {"text": taken, "source": "rewrite", "tone": -0.5} in reply["shown"]


def test_a_rewrite_is_refused_with_one_key_and_undone_with_one(rewrite_preview, editor, press, settle):
    press("Esc")
    assert rewrite_preview.isHidden() and editor.text == DRAFT
    press("Alt+R")
    settle()
    press("Return", "Ctrl+Z")
    assert editor.text == DRAFT


def test_the_hidden_draft_cannot_be_sent(rewrite_preview, desk, ids, editor, press):
    assert not desk.view.composer.send.isEnabled()
    press("Ctrl+Return")
    assert desk.view.ticket.id == ids[0] and "sorry" in editor.text and desk.view.composer.send.isEnabled()


def test_it_follows_the_slider_and_says_when_the_draft_stays(rewrite_preview, desk, editor, press, settle):
    press("Alt+.")
    settle()
    assert rewrite_preview.isHidden() and "this tone already" in desk.view.composer.hint.text()
    press("Alt+.")
    settle()
    assert rewrite_preview.isVisible() and "sorry" not in rewrite_preview.text and editor.text == DRAFT


def test_a_late_rewrite_never_appears_on_another_ticket(desk, cards, write, press, settle):
    write(DRAFT)
    cards.set_tone(1)
    press("Alt+R", "Alt+Down")
    settle()
    assert desk.view.composer.rewrite_preview.isHidden()


def test_the_editor_grows_until_the_whole_change_is_in_sight(desk, cards, editor, press, settle, qtbot):
    editor.insert("\n\n".join([DRAFT] * 4))
    cards.set_tone(-0.5)
    press("Alt+R")
    settle()
    difference = desk.view.composer.rewrite_preview.difference
    qtbot.waitUntil(lambda: difference.isVisible() and difference.verticalScrollBar().maximum() == 0)
    assert not editor.verticalScrollBar().isVisible()
