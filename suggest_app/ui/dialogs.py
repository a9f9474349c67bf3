"""Asks the user for an answer or for files, picked or dropped. Nothing here blocks the event loop."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QDropEvent, QKeyEvent
from PySide6.QtWidgets import QDialog, QFileDialog, QMessageBox, QPushButton, QWidget


class Dialog(QDialog):
    def __init__(self, parent: QWidget, title: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Enter presses the button in focus. Qt would press the default one, even from Cancel."""
        focused = self.focusWidget()
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter) or not isinstance(focused, QPushButton):
            super().keyPressEvent(event)
        elif not event.isAutoRepeat():
            focused.click()


def confirm(
    parent: QWidget, question: str, verb: str, on_yes: Callable[[], object], *, is_harmless: bool = False
) -> None:
    """Unless the deed is harmless, Enter cancels: it may be a second press of the key that led here."""
    box = _message_box(parent, verb, question)
    no, yes = (
        box.addButton(QMessageBox.StandardButton.Cancel),
        box.addButton(verb, QMessageBox.ButtonRole.AcceptRole),
    )
    yes.clicked.connect(lambda: on_yes())
    box.setDefaultButton(yes if is_harmless else no)
    box.open()


def inform(parent: QWidget, title: str, text: str) -> None:
    _message_box(parent, title, text).open()


def pick_files(
    parent: QWidget,
    title: str,
    mode: QFileDialog.FileMode,
    then: Callable[[list[Path]], object],
    kind: str = "",
) -> None:
    picker = _picker(parent, title, kind)
    picker.setFileMode(mode)
    picker.filesSelected.connect(lambda names: then([Path(name) for name in names]))
    picker.open()


def pick_destination(parent: QWidget, title: str, name: str, then: Callable[[Path], object]) -> None:
    suffix = Path(name).suffix
    picker = _picker(parent, title, f"*{suffix}" if suffix[1:].isalnum() else "")
    picker.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    picker.setDefaultSuffix(suffix)
    picker.selectFile(name)
    picker.fileSelected.connect(lambda chosen: then(Path(chosen)))
    picker.open()


def _message_box(parent: QWidget, title: str, text: str) -> QMessageBox:
    box = QMessageBox(parent, text=text, textFormat=Qt.TextFormat.PlainText)
    box.setWindowTitle(title)
    box.setContentsMargins(12, 12, 12, 8)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return box


def _picker(parent: QWidget, title: str, kind: str) -> QFileDialog:
    picker = QFileDialog(parent, title, filter=kind)
    picker.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    return picker


def dropped_files(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]


def accept_files(event: QDropEvent) -> list[Path]:
    event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete them
    event.accept()
    return dropped_files(event)
