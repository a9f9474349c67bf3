import pytest
from PySide6.QtWidgets import QApplication, QToolButton

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.main_window import MainWindow
from suggest_app.ui.navigation import Rail
from suggest_app.ui.profile_dialog import introduce

pytestmark = pytest.mark.on_postgresql


@pytest.mark.parametrize("role", ["agent", "supervisor"])
def test_the_window_offers_what_the_role_allows(qtbot, workers, colleague, role):
    window = MainWindow(colleague("Sam", role), workers)
    qtbot.addWidget(window)
    window.show()
    rail = {
        button.text() for button in window.findChild(Rail).findChildren(QToolButton) if button.isVisible()
    }
    actions = {action.text() for action in window.actions() if action.isEnabled()}
    assert {"Desk", "Import"} <= rail and WindowAction.CHECK_MAIL.label in actions
    assert (
        ("Review" in rail)
        == ("Models" in actions)
        == (WindowAction.ERASE.label in actions)
        == (role != "agent")
    )
    qtbot.waitUntil(lambda: window.shell.tasks.idle)


def test_a_new_member_is_asked_once_for_a_signature(qtbot, workers, colleague):
    window = MainWindow(colleague("Sam"), workers)
    qtbot.addWidget(window)
    window.show()
    introduce(window.shell, window)
    dialog = QApplication.activeModalWidget()
    assert dialog.name.text() == "Sam" and dialog.signature.isVisible()
    dialog.reject()
    qtbot.waitUntil(lambda: window.shell.tasks.idle)
    introduce(window.shell, window)
    assert not QApplication.activeModalWidget()
