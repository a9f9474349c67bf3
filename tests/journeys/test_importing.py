import json

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QMessageBox

from store import examples
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.import_dialog import ImportDialog
from suggest_app.workflows import importing


@pytest.fixture
def drop(window, settle, tmp_path):
    """Drops a file on the main window, and returns the dialog once it shows the preview."""

    def drop_(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(tmp_path / name)])
        nothing = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier
        window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *nothing))
        settle()
        return window.findChildren(ImportDialog)[-1]

    return drop_


def shown(dialog):
    table = dialog.checking.pairs
    return [(table.item(row, 0).text(), table.item(row, 1).text()) for row in range(table.rowCount())]


def learned(workspace):
    with workspace.database.read() as connection:
        return [example.text for example in examples.approved(connection)]


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_drop_preview_import_and_undo(drop, settle, workspace):
    dialog = drop(
        "a.csv", "question,answer\n" + "".join(f"<b>Q{n}</b>,A{n}\n" for n in range(12)) + "a,b,c\n"
    )
    assert shown(dialog) == [(f"<b>Q{n}</b>", f"A{n}") for n in range(10)]
    assert learned(workspace) == []
    dialog.checking.start.click()
    settle()
    result = dialog.result_step
    assert [figure.text() for figure in result.figures.values()] == ["24", "0", "0", "1"]
    assert "a.csv, line 14" in result.remarks.toPlainText()
    assert len(learned(workspace)) == 12
    result.undo.click()
    settle()
    assert (dialog.problem.text(), learned(workspace)) == ("Messages removed: 24.", [])


def test_columns_are_mapped_once(drop, settle):
    dialog = drop("a.csv", "Sie;Wir\nHallo?;Ja\n")
    assert not dialog.checking.start.isEnabled()
    choose(dialog.checking.columns.fields["message"], "Sie")
    choose(dialog.checking.columns.fields["reply"], "Wir")
    settle()
    assert shown(dialog) == [("Hallo?", "Ja")]
    dialog.checking.start.click()
    settle()
    dialog.result_step.done.click()
    assert shown(drop("b.csv", "Sie;Wir\nWann?;Morgen\n")) == [("Wann?", "Morgen")]


def test_the_user_confirms_who_the_agents_are(drop, settle, workspace):
    rows = "1,ann@a.example,Late\n1,sam@shop.example,Sorry\n2,bo@b.example,Lost\n2,sam@shop.example,Found\n"
    dialog = drop("a.csv", f"ticket,from,text\n{rows}3,cy@c.example,Wet\n3,kim@shop.example,Dry it\n")
    boxes = dialog.checking.boxes
    assert {key: box.isChecked() for key, box in boxes.items()} == {
        "sam@shop.example": True,
        "kim@shop.example": False,
    }
    boxes["kim@shop.example"].click()
    assert shown(dialog)[-1] == ("Wet", "Dry it")
    dialog.checking.start.click()
    settle()
    assert learned(workspace) == ["Sorry", "Found", "Dry it"]
    dialog.result_step.done.click()
    assert shown(drop("b.csv", "ticket,from,text\n4,di@d.example,Hot\n4,kim@shop.example,Wait\n")) == [
        ("Hot", "Wait")
    ]


def test_jiras_comments_are_learned_when_the_user_says_that_none_was_internal(drop, settle, workspace):
    dialog = drop(
        "a.csv", "Summary,Issue key,Description,Comment\nLid,H-1,Lost,27/Jan/22 8:20 AM;sam;Found\n"
    )
    assert shown(dialog) == [("Lost", "(no reply)")]
    dialog.checking.columns.all_public.click()
    settle()
    assert shown(dialog) == [("Lost", "Found")]
    dialog.checking.start.click()
    settle()
    assert learned(workspace) == ["Found"]


def test_escape_cancels_an_import_and_nothing_stays(drop, settle, workspace, qtbot):
    lines = (json.dumps({"id": n, "messages": [{"role": "user", "content": "Hi"}]}) for n in range(30_000))
    dialog = drop("a.jsonl", "\n".join(lines))
    dialog.checking.start.click()
    assert dialog.step is dialog.waiting
    qtbot.keyClick(dialog, Qt.Key.Key_Escape)
    settle()
    assert (dialog.step, "cancelled" in dialog.problem.text()) == (dialog.checking, True)
    assert importing.past_imports(workspace) == []


def test_an_earlier_import_is_undone_from_the_first_step(window, settle, workspace, tmp_path):
    (tmp_path / "a.csv").write_text("question,answer\nLate,Sorry\n")
    importing.import_paths(workspace, [tmp_path / "a.csv"], "history")
    window.shell.requested.emit(WindowAction.IMPORT)
    settle()
    dialog = window.findChild(ImportDialog)
    assert "a.csv, as history: 2 added" in dialog.choosing.past.item(0).text()
    dialog.choosing.undo.click()
    next(one for one in dialog.findChild(QMessageBox).buttons() if one.text() == "Undo import").click()
    settle()
    assert (dialog.choosing.past.count(), learned(workspace)) == (0, [])


def test_tickets_that_all_wait_go_to_the_queue_unless_the_user_says_otherwise(drop, settle):
    step = drop("a.jsonl", json.dumps({"id": 1, "messages": [{"role": "user", "content": "Hi"}]})).checking
    assert step.mode == "tickets"
    step.modes["history"].click()
    settle()
    assert step.mode == "history"


def test_enter_imports_and_history_leads_on_to_training(drop, window, workspace, settle, qtbot):
    dialog = drop("a.csv", "question,answer\nLate,Sorry\n")
    qtbot.keyClick(dialog.focusWidget(), Qt.Key.Key_Return)
    settle()
    assert learned(workspace) == ["Sorry"]
    dialog.result_step.train.click()
    assert window.menus.page_menu.title() == "Models"


def test_a_help_article_and_a_table_of_macros_are_known_for_what_they_are(drop, settle):
    for name, text, row, caption in [
        ("returns.md", "# Returns\n\nThey are **free**.", ("Returns", "They are free."), "Articles"),
        (
            "canned.csv",
            "Title,Text\nHello,Hi {{ticket.requester.name}}!\n",
            ("Hello", "Hi {customer_name}!"),
            "Macros",
        ),
    ]:
        dialog = drop(name, text)
        assert shown(dialog) == [row]
        dialog.checking.start.click()
        settle()
        assert dialog.result_step.figures["added"].text() == "1"
        dialog.result_step.undo.click()
        settle()
        assert dialog.problem.text() == f"{caption} removed: 1."
        dialog.close()
