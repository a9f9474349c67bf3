"""Drives the supervisor's pages by keyboard, through the real window."""

import json

import pytest
from PySide6.QtWidgets import (
    QApplication,
    QFileDialog,
    QLineEdit,
)

from suggest_app.ui.actions import WindowAction


@pytest.fixture
def show(window, settle):
    def show_(name):
        page = window.show_page(name)
        settle()
        return page

    return show_


@pytest.fixture
def keys(press, settle, qtbot, window):
    """After each key, waits for its work and for any dialog to take the focus. "" only waits."""

    def keys_(*names):
        for name in names:
            if name:
                press(name)
            settle()
            on_top = QApplication.activeModalWidget() or window
            on_top.activateWindow()
            qtbot.waitUntil(on_top.isActiveWindow)

    return keys_


@pytest.fixture
def write(keys):
    """Replaces the text in the open wording dialog, and saves it."""

    def write_(text):
        QApplication.activeModalWidget().editor.setPlainText(text)
        keys("Ctrl+Return")

    return write_


@pytest.fixture
def export(keys, settle, tmp_path):
    """Goes through the export dialog and its file picker. Returns the rows written."""

    def export_(prepare=lambda dialog: None):
        keys("Ctrl+E")
        dialog, out = QApplication.activeModalWidget(), tmp_path / "pairs.jsonl"
        prepare(dialog)
        settle()
        dialog.save.click()
        picker = dialog.findChild(QFileDialog)
        picker.setDirectory(str(tmp_path))
        picker.findChild(QLineEdit).setText(out.stem)
        picker.accept()
        keys("")
        return [json.loads(line) for line in out.read_text("utf-8").splitlines()]

    return export_


@pytest.fixture
def cards(show):
    """What the desk offers for its open ticket."""
    return lambda: [item.text for item in show(WindowAction.DESK).view.suggestions.items]
