"""The Insights page."""

from datetime import date, timedelta

from PySide6.QtWidgets import (
    QFileDialog,
    QLabel,
    QLineEdit,
    QPushButton,
)

from suggest_app.ui.actions import WindowAction
from tests.journeys.supervising.shop import BIRDS, BIRDS_AGAIN, BIRDS_ANSWER, approved, habit
from tests.team import OFFER, QUESTION, answer, ticket


def test_insights_chart_the_log_and_apply_a_recurring_edit(workspace, window, show, keys, cards):
    better = BIRDS_ANSWER.replace("cedar", "pine")
    habit(workspace, BIRDS, BIRDS_ANSWER)
    for days_ago in (0, 0, 3):
        answer(workspace, better, BIRDS_ANSWER, question=BIRDS, days_ago=days_ago, seconds=30, position=2)
    answer(workspace, "By hand.", None, agent="<i>Theo</i>", seconds=90)
    page = show(WindowAction.INSIGHTS)
    assert [figure.text() for figure in page.figures.values()] == ["4", "75%", "71%", "30 s"]
    assert [used.edited for _, used in page.over_time.charts[0].series] == [1, 0, 0, 2]
    assert page.by_cut.charts[0].accessibleDescription().startswith("Rosa: 3 replies (0 unchanged, 3 edited")
    keys("Right", "Right")
    window.choose_theme("dark")
    assert [name for name, _ in page.by_cut.charts[0].series] == ["Card 2", "No card"]
    window.choose_theme("light")
    page.edits.cards[0].findChild(QPushButton).click()
    keys("", "Ctrl+Return")
    assert (page.edits.cards, approved(workspace)) == ([], [better] * 3)
    ticket(workspace, ("user", BIRDS_AGAIN))
    assert better in cards() and BIRDS_ANSWER not in cards()


def test_the_report_button_writes_the_chosen_days(workspace, window, show, keys, tmp_path):
    answer(workspace, days_ago=1)
    answer(workspace, "By hand.", None, days_ago=8)
    page = show(WindowAction.INSIGHTS)
    page.filters.days.choose("Last 7 days")
    page.report_button.click()
    picker = page.findChild(QFileDialog)
    picker.setDirectory(str(tmp_path))
    picker.findChild(QLineEdit).setText("week")
    picker.accept()
    keys("")
    assert window.toast.message.text() == "Wrote week.html, with a CSV beside it."
    assert "100%" in (tmp_path / "week.html").read_text("utf-8")
    first = date.today() - timedelta(6)
    assert f"all,,{first},{date.today()},began_as_card,1.0,1,1" in (tmp_path / "week.csv").read_text("utf-8")


def test_a_cluster_with_no_good_answer_gets_one(workspace, show, keys, write, cards):
    habit(workspace, QUESTION, OFFER)
    for question in (BIRDS, BIRDS_AGAIN, "Do you sell boxes for nesting barn owls?", QUESTION):
        ticket(workspace, ("user", question))
    page = show(WindowAction.INSIGHTS)
    [card] = page.gaps.cards
    assert "3 tickets" in [label.text() for label in card.findChildren(QLabel)]
    card.findChild(QPushButton).click()
    keys("")
    write(BIRDS_ANSWER)
    assert page.gaps.cards == [] and BIRDS_ANSWER in cards()
