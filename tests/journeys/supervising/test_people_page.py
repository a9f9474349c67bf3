"""The People page."""

import pytest
from PySide6.QtWidgets import (
    QApplication,
    QMessageBox,
    QPushButton,
)

from suggest_app.ui.actions import WindowAction
from suggest_app.workflows import team
from suggest_app.workspace import Profile


@pytest.mark.on_postgresql
def test_people_are_added_and_removed_and_share_a_signature(workspace, window, show, keys, colleague):
    page = show(WindowAction.PEOPLE)
    page.name.setText("newcomer")
    keys("Return")
    assert "team join" in QApplication.activeModalWidget().text.toPlainText()
    keys("Esc")
    assert ("newcomer", "agent") in team.members(workspace)[0]
    [each for each in page.findChildren(QPushButton) if each.text() == "Remove…"][-1].click()
    next(each for each in window.findChild(QMessageBox).buttons() if each.text() == "Remove").click()
    page.signature.setPlainText("Yours,\n{agent_name}")
    page.save.click()
    keys("")
    assert "newcomer" not in dict(team.members(workspace)[0])
    team.follow_signature(ben := colleague())
    assert [each.load(Profile).signature for each in (ben, workspace)] == [
        "Yours,\nBen",
        "Sam at the help desk",
    ]
