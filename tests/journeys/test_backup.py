from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.erase_dialog import EraseDialog
from suggest_app.workflows.backup import restore
from suggest_app.workflows.queue import all_tickets


def test_a_supervisor_tells_namesakes_apart_and_erases_one(window, workspace, load, qtbot):
    load(["My lamp"], ["My tent"], as_="tickets", customer="Ann Lee")
    window.shell.requested.emit(WindowAction.ERASE)
    dialog = window.findChild(EraseDialog)
    dialog.name.setText("ann lee")
    qtbot.keyClick(dialog.name, Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: dialog.people.count() == 2)
    assert not dialog.erase.isEnabled()
    dialog.people.item(0).setCheckState(Qt.CheckState.Checked)
    qtbot.waitUntil(dialog.erase.isEnabled)
    assert dialog.summary.text() == "Will be erased: 1 ticket, 1 message."
    dialog.erase.click()
    assert len(list(all_tickets(workspace))) == 2
    next(each for each in dialog.findChild(QMessageBox).buttons() if each.text() == "Erase").click()
    qtbot.waitUntil(lambda: dialog.summary.text().startswith("Erased"))
    assert [ticket["messages"][0]["content"] for ticket in all_tickets(workspace)] == ["My tent"]
    dialog.reject()


def test_an_open_window_shows_what_another_process_restores(window, workspace, load, qtbot, tmp_path):
    load(*[["Is it Monday?", "It is Monday."]] * 3)  # the library lists what three customers were told
    window.backup_menu.back_up(backup := tmp_path / "monday.zip")
    qtbot.waitUntil(lambda: window.toast.message.text() == "Backed up to monday.zip.")
    load(*[["Is it Tuesday?", "Tuesday has come."]] * 3)
    page = window.show_page(WindowAction.LIBRARY)
    qtbot.waitUntil(lambda: len(page.entries.items) == 2)
    restore(workspace.folder, backup)
    qtbot.waitUntil(lambda: [entry.text for entry in page.entries.items] == ["It is Monday."])


def test_a_customer_without_a_name_is_found_by_the_open_ticket_and_enter_never_erases(
    window, workspace, load, settle, qtbot
):
    load(["My lamp"], as_="tickets")
    window.show_page(WindowAction.DESK)
    settle()
    window.shell.requested.emit(WindowAction.ERASE)
    dialog = window.findChild(EraseDialog)
    dialog.in_hand.click()
    qtbot.waitUntil(dialog.erase.isEnabled)
    dialog.erase.click()
    qtbot.keyClick(question := dialog.findChild(QMessageBox), Qt.Key.Key_Return)
    assert question.isHidden()
    settle()
    assert len(list(all_tickets(workspace))) == 1
    dialog.reject()


def test_a_notice_shows_a_long_file_name_whole(window):
    window.shell.notify(f"Backed up to {(name := 'suggest_2027_01_02_141041_of_the_desk.zip')}.")
    window.toast.layout().activate()
    assert window.toast.message.width() >= window.toast.message.fontMetrics().horizontalAdvance(name)
