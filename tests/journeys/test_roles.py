import pytest
from PySide6.QtWidgets import QApplication, QToolButton

from suggest_app.ui.actions import WindowAction
from suggest_app.ui.main_window import MainWindow
from suggest_app.ui.navigation import Rail
from suggest_app.ui.profile_dialog import introduce
from suggest_app.ui.team_dialog import TeamDialog
from suggest_app.workflows.queue import all_tickets

pytest_plugins = ["tests.mail_servers"]


@pytest.mark.on_postgresql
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


@pytest.mark.on_postgresql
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


def test_the_people_page_moves_a_workspace_after_two_mistakes(window, load, postgres, secrets, qtbot):
    def attempt(url, password):
        dialog.url.setText(url)
        dialog.password.setText(password)
        dialog.start.click()
        qtbot.waitUntil(lambda: not dialog.outcome.text().endswith("…"))
        return dialog.outcome.text()

    load(["Where is it?", "Soon."])
    window.show_page(WindowAction.PEOPLE).move_button.click()
    dialog, url = window.findChild(TeamDialog), postgres.empty_database()
    assert "type the password again" in attempt(url, "wrong") and window.isVisible()
    assert "not empty" in attempt(postgres.new_desk(), postgres.password) and not window.isVisible()
    assert attempt(url, postgres.password).startswith("Moved 1 ticket, 2 messages")
    with qtbot.waitSignal(window.closed):
        dialog.leave.click()
    with window.following as moved:
        assert moved.database.is_shared and len(list(all_tickets(moved))) == 1


def test_the_people_page_joins_a_team(window, postgres, qtbot):
    window.show_page(WindowAction.PEOPLE).join_button.click()
    dialog = window.findChild(TeamDialog)
    dialog.url.setText(postgres.new_desk())
    dialog.start.click()
    qtbot.waitUntil(lambda: dialog.outcome.text() == "Joined as founder, in the role of supervisor.")
    dialog.leave.click()
    with window.following as joined:
        assert joined.database.is_shared
