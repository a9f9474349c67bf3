from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication, QImage, QTextCursor, QTextDocument

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.desk.highlighter import Highlighter
from suggest_app.workflows.documents import import_documents


def test_a_pick_replaces_and_is_undone_and_shift_inserts(full_set, desk, cards, editor, press, write):
    write("Hello 123")
    press("Alt+2")
    assert editor.text == cards.items[1].text and desk.view.autosave.draft.picked == cards.items[1]
    press("Ctrl+Z")
    assert editor.text == "Hello 123" and desk.view.autosave.draft.picked is None
    editor.moveCursor(QTextCursor.MoveOperation.StartOfWord)
    press("Alt+6")
    assert editor.text == f"Hello {cards.items[2].text} 123"


def test_the_engine_completes_a_reply_that_the_team_has_written(editor, write, settle):
    write("Sorry for the wait. Could you send us your order nu")
    settle()
    assert editor.ghost.startswith("mber") and editor.toPlainText().endswith(" nu")


def test_grey_text_is_taken_by_the_word_or_whole_and_its_last_space_gives_way(editor, press):
    for keys, text in [
        (["Ctrl+Right"], "Send your"),
        (["Ctrl+Right", "Ctrl+Right"], "Send your order "),
        (["Tab", "Tab", "Tab"], "Send your order "),
        (["Tab", "."], "Send your order."),
        (["Tab", "Space", "1"], "Send your order 1"),
        (["Tab", "1"], "Send your order 1"),
        (["Backspace", "Ctrl+Right"], "Sen"),
        (["Esc", "Ctrl+Right"], "Send"),
    ]:
        editor.load("Send")
        editor.offer("Send", " your order ")
        press(*keys)
        assert (editor.text, editor.hasFocus()) == (text, True), keys
    press("Tab")
    assert not editor.hasFocus()


def test_a_macros_slots_are_filled_or_marked_and_block_sending(desk, ids, editor, press, write, settle):
    write("/warr")
    settle()
    assert desk.view.composer.snippets.count() == 1
    press("Return")
    assert editor.text == "Hi Ada, your {product} is covered until {date}."
    assert editor.textCursor().selectedText() == "{product}"
    assert len(editor.document().firstBlock().layout().formats()) == 2
    press("F2")
    write("May")
    press("Ctrl+Return")
    assert desk.view.ticket.id == ids[0] and "{product}" in desk.view.composer.hint.text()
    write("lamp")
    press("Ctrl+Return")
    assert desk.view.ticket.id == ids[1]


def test_a_slash_within_text_opens_no_list(desk, write, settle):
    write("hours and/open")
    settle()
    assert not desk.view.composer.snippets.isVisible()


def test_the_meter_follows_the_draft(desk, editor, write, qtbot):
    meter = desk.view.composer.meter
    write("I am so very sorry.")
    qtbot.waitUntil(lambda: meter.accessibleName().endswith("Very apologetic"))
    assert meter.text() == "Sounds very apologetic"
    editor.selectAll()
    write("Wonderful news!")
    qtbot.waitUntil(lambda: meter.accessibleName().endswith("Cheerful"))


def test_spelling_knows_the_teams_words_and_corrects_and_learns(editor, press, write, choose, qtbot):
    def typos():
        return [editor.text[start:end] for start, end in editor.highlighter.typos(editor.text)]

    write("Ada, you'll recieve it by Zipwick or Blorpa, see example.com/xqz or hq@shp.io.")
    qtbot.waitUntil(lambda: typos() == ["recieve", "Blorpa"])
    press("F7")
    choose(Qt.Key.Key_Return)
    assert "you'll receive it" in editor.text
    press("F7")
    choose(Qt.Key.Key_Up, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: typos() == [])
    assert "Blorpa" in editor.text


@given(st.lists(st.sampled_from(["{date}", "😀", "é", " ", "\n", "שלום"])))
def test_slots_are_found_where_qt_has_them(qapp, parts):
    document = QTextDocument("".join(parts))
    cursor, found = QTextCursor(document), []
    for start, end in Highlighter(document).slots("".join(parts)):
        cursor.setPosition(start)
        cursor.setPosition(end, QTextCursor.MoveMode.KeepAnchor)
        found.append(cursor.selectedText())
    assert found == ["{date}"] * parts.count("{date}")


def test_a_word_is_corrected_before_its_mark_appears(desk, editor, press, write, choose):
    write("We did not recieve it")
    press("F7")
    choose(Qt.Key.Key_Return)
    assert editor.text == "We did not receive it"


@given(st.text("ab😀\n", max_size=4), st.integers(0, 30), st.text("xz😀", min_size=1, max_size=3))
def test_a_borrowed_paragraph_keeps_its_mark_while_the_agent_types_around_it(qapp, before, place, typed):
    editor = Editor("Reply", "")
    editor.load(before)
    editor.insert_paragraph("It is on its way.", is_borrowed=True)
    editor.load(editor.text, editor.borrowed)
    editor.setTextCursor(editor._cursor_over(place, place))
    editor.insertPlainText(typed)
    [(start, end)] = editor.borrowed
    assert editor.text[start:end].replace(typed, "") in "It is on its way." and end - start >= 17
    editor.replace_all("Quite different!")
    assert not editor.borrowed


def test_a_slash_finds_replies_and_articles_and_what_it_inserts_is_typing_saved(
    workspace, tmp_path, ids, open_desk, press, write, settle, short_undo, log, qtbot
):
    (tmp_path / "boots.md").write_text("# Returning boots\n\nPack the boots in their box.")
    import_documents(workspace, [tmp_path / "boots.md"], "articles")
    composer = open_desk().view.composer
    for query, count in (("/boots", 2), (" /opening", 1), (" /unworn", 1)):
        write(query)
        settle()
        assert composer.snippets.count() == count
        press("Return")
    assert composer.reply.text.startswith(
        "Pack the boots in their box. We are open from nine to five on weekdays. Yes,"
    )
    press("Ctrl+Return")
    qtbot.waitUntil(lambda: bool(log()))
    assert (log()[0]["saved"], log()[0]["shown"][-1]["source"]) == (1, "article")


def test_the_editor_grows_with_the_draft_and_text_is_zoomed(desk, editor, window, press, qtbot):
    usual, bar = editor.height(), editor.verticalScrollBar()
    editor.insert("A line.\n" * 9)
    qtbot.waitUntil(lambda: editor.height() > usual + 60 and bar.maximum() == 0)
    press("Ctrl+=", "Ctrl++")
    assert {part.font().pixelSize() for part in (editor, desk.view.conversation)} == {18}
    window.shell.requested.emit(WindowAction.ZOOM_RESET)
    editor.clear()
    qtbot.waitUntil(lambda: editor.height() == usual)
    copied = QImage(8, 8, QImage.Format.Format_RGB32)
    QGuiApplication.clipboard().setImage(copied)
    press("Ctrl+V")
    assert "files cannot go along" in desk.view.composer.hint.text()
