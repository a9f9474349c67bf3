from dataclasses import replace

import pytest
from PySide6.QtWidgets import QLabel, QMessageBox

from suggest_app.ui.actions import WindowAction
from suggest_app.workflows.models import find

THINGS = ["tent", "stove", "lantern", "kayak", "hammock", "compass", "paddle", "tarp", "flask", "axe"]
TALK = [
    ("My {} is broken", "Ahoy! The quartermaster will mend your {} at the harbour workshop."),
    ("Where is my {}?", "Ahoy! Your {} sails with the morning tide, shipmate."),
    ("How do I clean the {}?", "Ahoy! Swab the {} with fresh water and stow it dry."),
    ("Can I return the {}?", "Ahoy! Bring the {} back aboard and the purser settles up."),
    ("I love the {}, thank you", "Ahoy! Fair winds to you and your {}, shipmate."),
]


@pytest.fixture
def page(window, load, settle):
    load(*([question.format(thing), reply.format(thing)] for thing in THINGS * 2 for question, reply in TALK))
    page = window.show_page(WindowAction.MODELS)
    page.options = replace(page.options, minutes=0.05, in_background=False)
    settle()
    return page


def test_train_compare_roll_back_and_activate(page, window, workspace, press, settle, qtbot):
    assert page.status.text().startswith("100 approved replies")
    press("T")
    assert page.training.isVisible() and not page.train_button.isEnabled()
    qtbot.waitUntil(lambda: window.shell.tasks.idle, timeout=180_000)
    model = page.selected
    assert page.training.curve.losses and page.detail.curves.losses
    assert page.detail.isVisible() and page.name.text() == "Model 1"
    figures = [each.text() for each in page.detail.scores.findChildren(QLabel)]
    assert f"{model.comparison['new']['saved']:.1%}" in figures
    verdict = page.detail.verdict.text()
    assert model.active == ("worse nowhere" in verdict) == ("now active" in window.toast.message.text())
    press("J")
    assert page.detail.examples.count.text() == f"2 of {len(model.comparison['examples'])}"

    press("A")
    settle()
    press("R")
    assert find(workspace).id == model.id and page.active.isVisible()
    [yes] = [each for each in window.findChild(QMessageBox).buttons() if each.text() == "Roll back"]
    yes.click()
    settle()
    assert find(workspace).id == "starter" and not page.active.isVisible()
    page.activate()
    settle()
    assert page.status.text().startswith("Training needs")


def test_quitting_asks_first_and_cancelling_changes_nothing(page, window, press, settle):
    press("T")
    assert window.engine_status.training.isVisible()
    assert not window.close() and "training is lost" in window.findChild(QMessageBox).text()
    window.findChild(QMessageBox).close()
    page.training.cancel_button.click()
    settle()
    assert not window.engine_status.training.isVisible()
    assert "cancelled" in window.toast.message.text()
    assert (page.list.count(), page.train_button.isEnabled(), page.starter.isVisible()) == (1, True, True)


def test_an_empty_workspace_says_what_training_needs(window, press, settle):
    page = window.show_page(WindowAction.MODELS)
    settle()
    assert "40 more approved replies" in page.status.text()
    press("T")
    settle()
    assert "40 more approved replies" in window.toast.message.text()
    assert page.train_button.isEnabled()
