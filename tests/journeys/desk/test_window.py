import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import pytest
from PySide6.QtCore import QEvent, QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QColor, QDropEvent, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QLabel, QMenu, QScrollArea, QWidget

from suggest_app.ui import theme
from suggest_app.ui.actions import DeskAction, WindowAction, keys_on
from suggest_app.ui.main_window import MainWindow
from suggest_app.ui.navigation import PAGES, ShortcutSheet, action_tables
from suggest_app.ui.profile_dialog import Welcome
from suggest_app.workflows import queue, tickets
from suggest_app.workflows.demo import Demo
from suggest_app.workspace import Profile, Workspace

ACTIONS = [action for table in action_tables().values() for action in table if action.keys]


def test_the_first_run_asks_for_a_name_and_a_signature_and_opens_the_demo(window, workspace, qtbot):
    workspace.save(Profile())
    window.start()
    welcome = window.findChild(Welcome)
    welcome.demo.click()
    assert "name" in welcome.problem.text() and welcome.importing.isVisible()
    qtbot.keyClicks(welcome.name, " Noor ")
    qtbot.keyClicks(welcome.signature, "Noor at the shop")
    with qtbot.waitSignal(window.closed, timeout=30_000):
        qtbot.keyClick(welcome.name, Qt.Key.Key_Return)
    with window.following as demo:
        assert demo.load(Profile) == workspace.load(Profile) == Profile("Noor", "Noor at the shop")
        assert queue.counts(demo)["open"] >= 40 and queue.counts(workspace)["open"] == 0


def test_drafts_follow_a_change_of_name(desk, ids, workspace, write, press, settle):
    write("Half a sente")
    press("Alt+Down", "Ctrl+,")
    dialog = QApplication.activeModalWidget()
    dialog.name.setText("Samira")
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    settle()
    found = tickets.read(workspace, ids[0])
    assert (workspace.agent, found.entry.assignee, found.draft.text) == ("Samira", "Samira", "Half a sente")


def test_dropped_files_open_the_import(window, settle, tmp_path):
    path = tmp_path / "tickets.csv"
    path.write_text("question,answer\nWhere is it?,On its way.\n")
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    mouse = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *mouse))
    settle()
    assert any("tickets.csv" in each.text() for each in QApplication.activeModalWidget().findChildren(QLabel))


def test_the_theme_and_the_layout_are_remembered(desk, window, open_window, qtbot):
    window.choose_theme("dark")
    desk.view.stack.setSizes([200, 350])
    sizes = desk.view.stack.sizes()
    window.close()
    theme.apply(theme.LIGHT)
    again = open_window()
    stack = again.show_page(WindowAction.DESK).view.stack
    qtbot.waitUntil(stack.isVisible)
    assert theme.colors() == theme.DARK and stack.sizes() == pytest.approx(sizes, abs=4)


def test_the_theme_follows_the_system(window, monkeypatch):
    hints = QGuiApplication.styleHints()
    for scheme, colors in ((Qt.ColorScheme.Dark, theme.DARK), (Qt.ColorScheme.Light, theme.LIGHT)):
        monkeypatch.setattr(
            hints, "colorScheme", lambda scheme=scheme: scheme
        )  # offscreen, there is no system
        hints.colorSchemeChanged.emit(scheme)
        assert theme.colors() == colors


@pytest.mark.parametrize("colors", [theme.LIGHT, theme.DARK])
def test_text_has_the_contrast_that_wcag_asks_for(colors):
    def light(name):
        channels = QColor(asdict(colors).get(name, name)).getRgbF()[:3]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return 0.05 + 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]

    tints = "accent", "success", "warning", "danger"
    grounds = "rail", "canvas", "surface", "hover", "accent_soft"
    pairs = [(ink, ground) for ink in ("text", "muted", *tints) for ground in grounds]
    for pair in [*pairs, *((tint, f"{tint}_soft") for tint in tints), ("white", "primary")]:
        assert max(map(light, pair)) / min(map(light, pair)) >= 4.5, pair


def test_every_page_fits_a_small_screen_and_names_its_controls(desk, window, settle):
    for name in PAGES:
        page = window.show_page(name)
        settle()
        assert window.minimumSizeHint().width() <= 1280 and window.minimumSizeHint().height() <= 680, name
        for each in page.findChildren(QWidget):
            if each.isVisible() and each.focusPolicy() & Qt.FocusPolicy.TabFocus and not each.focusProxy():
                text = each.text() if isinstance(each, QAbstractButton) else ""
                assert each.accessibleName() or text or isinstance(each, QScrollArea), (name, each)


def test_the_sheet_and_the_menus_hold_the_same_shortcuts(desk, window, press):
    press("Ctrl+3", "Ctrl+1", "Ctrl+3", "Ctrl+1")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    press("F1")
    on_sheet = {each.text() for each in window.findChild(ShortcutSheet).findChildren(QLabel)}
    assert {action.native_keys for action in ACTIONS} <= on_sheet
    menu = window.menus.page_menu
    assert menu.sizeHint().height() < 600
    submenus = menu.findChildren(QMenu)
    in_menu = {action.text() for each in (menu, *submenus) for action in each.actions()}
    in_menu -= {submenu.title() for submenu in submenus}
    assert in_menu == {action.label for action in action_tables()["Desk"]}


@pytest.mark.parametrize("platform", ["darwin", "win32", "linux"])
def test_no_page_takes_a_key_twice(platform):
    for table in action_tables().values():
        keys = [keys_on(platform, action.value[1]) for action in {*table, *WindowAction} if action.keys]
        assert len(keys) == len(set(keys))


@pytest.mark.parametrize(
    ("platform", "typing"), [("darwin", {"Alt"}), ("win32", {"Ctrl", "Alt"}), ("linux", {"Ctrl", "Alt"})]
)
def test_no_shortcut_of_the_desk_is_a_way_to_type_a_character(platform, typing):
    for action in (*DeskAction, *WindowAction):
        *held, key = keys_on(platform, action.value[1]).split("+")
        if len(key) == 1:
            assert set(held) - {"Shift"} not in (set(), typing), action
            assert key.isalpha() or "Shift" not in held, action


def test_an_alt_code_on_the_keypad_leaves_the_draft_alone(desk, editor, cards, write, press):
    write("That costs ")
    for digit in "0123456":
        QTest.keyClick(editor, digit, Qt.KeyboardModifier.AltModifier | Qt.KeyboardModifier.KeypadModifier)
    assert editor.text.rstrip("0123456") == "That costs "
    press("Alt+1")
    assert editor.text == cards.items[0].text


def test_every_shortcut_is_in_the_docs():
    docs = Path(__file__).parents[3] / "docs"
    manual = " ".join(page.read_text("utf-8") for page in docs.glob("*.md"))
    assert [action for action in ACTIONS if f"`{action.value[1]}`" not in manual] == []


def test_the_window_imports_no_model():
    heavy = "{'torch', 'nltk', 'pyqtgraph', 'numpy'}"
    code = (
        f"import sys, suggest_app.ui.main_window, suggest_app.ui.desk.page; print({heavy} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_enter_on_cancel_does_not_save(window, workspace, settle):
    window.shell.requested.emit(WindowAction.PROFILE)
    dialog = QApplication.activeModalWidget()
    dialog.name.setText("Samira")
    cancel = next(each for each in dialog.findChildren(QAbstractButton) if each.text() == "Cancel")
    cancel.setFocus()
    QTest.keyClick(cancel, Qt.Key.Key_Return)
    settle()
    assert workspace.agent == "Sam" and not QApplication.activeModalWidget()


def test_a_narrow_sheet_wraps_its_right_column(window, press, qapp):
    press("F1")
    sheet = window.findChild(ShortcutSheet)
    sheet.resize(700, 600)
    qapp.processEvents()
    area = sheet.tabs.currentWidget()
    assert max(each.geometry().right() for each in area.findChildren(QLabel)) < area.viewport().width() < 700


def test_a_notice_covers_no_part_of_the_page(desk, window):
    window.shell.notify("Closed the ticket from Ada Byron, who asked where her parcel is.", "Undo")
    assert window.toast.isVisible() and window.statusBar().geometry().contains(window.toast.geometry())


@pytest.mark.parametrize("is_inside", [True, False])
def test_the_demo_leads_back_to_the_workspace(window, workspace, workers, tmp_path_factory, qtbot, is_inside):
    folder = workspace.folder if is_inside else tmp_path_factory.mktemp("elsewhere")
    with Workspace(folder / "demo") as demo:
        demo.save(Demo(filled=True))
        shown = MainWindow(demo, workers, None if is_inside else workspace.folder)
        shown.show()
        leave = next(each for each in shown.findChildren(QAbstractButton) if each.text() == "Leave the demo")
        with qtbot.waitSignal(shown.closed, timeout=30_000):
            leave.click()
    with shown.following as own:
        assert own.folder == workspace.folder
    shown.deleteLater()


def test_a_notice_leaves_the_mailbox_alarm_in_sight(window, qtbot):
    window.start()
    window.shell.warn("The mail server did not answer. " * 8)
    alarm = window.mail_status.alarm
    alarm.setText("Not receiving")
    alarm.show()
    qtbot.wait(20)
    assert window.toast.geometry().right() < alarm.mapTo(window, alarm.rect().topLeft()).x()


def test_pages_are_prepared_out_of_sight(desk, window):
    focus, least = QApplication.focusWidget(), window.minimumSizeHint()
    list(window._preparing_pages())
    assert [name for name, page in window._pages.items() if page.isVisible()] == [WindowAction.DESK]
    assert (QApplication.focusWidget(), window.minimumSizeHint()) == (focus, least)
    assert all(window.show_page(name).isVisible() for name in PAGES)
