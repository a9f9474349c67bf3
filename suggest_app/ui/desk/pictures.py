"""Reads the pictures that came with a conversation, and shows them larger in a dialog.

A stranger's file is decoded only as one of a few plain picture formats, and never on the window's thread.
"""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QImageReader, QKeyEvent, QPixmap
from PySide6.QtWidgets import QLabel, QWidget

from store.tickets import StoredAttachment
from suggest_app.errors import UserError
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Line, button, column, label, row
from suggest_app.workflows import shared_files
from suggest_app.workspace import Workspace

_FORMATS = "png", "jpeg", "gif", "webp", "bmp"  # not SVG, which is a document that can name other files
_MOST_PIXELS = 60_000_000  # more than a phone's photo has; a small file can claim billions
_STEPS = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


def is_picture(file: StoredAttachment) -> bool:
    kinds = {file.media_type.removeprefix("image/"), file.name.lower().rpartition(".")[2]}
    return bool(file.digest and kinds & {*_FORMATS, "jpg"})


def read_picture(workspace: Workspace, file: StoredAttachment, room: QSize) -> QImage:
    """Read a picture upright, and no larger than the room."""
    assert file.digest
    reader = QImageReader(str(shared_files.attachment(workspace, file.digest)))
    reader.setDecideFormatFromContent(True)
    reader.setAutoTransform(True)
    is_plain = bytes(reader.format().data()).decode() in _FORMATS
    if (
        not is_plain
        or reader.size().width() * reader.size().height() > _MOST_PIXELS
        or (image := reader.read()).isNull()
    ):
        raise UserError("This file is damaged, too large or no picture. You can still save it.")
    if image.width() <= room.width() and image.height() <= room.height():
        return image
    return image.scaled(room, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)


class PictureViewer(Dialog):
    """Shows one picture at a time. The left and right arrow keys go through them."""

    def __init__(
        self,
        shell: Shell,
        parent: QWidget,
        files: Sequence[StoredAttachment],
        first: int,
        save: Callable[[QWidget, StoredAttachment], None],
    ) -> None:
        super().__init__(parent, "Pictures")
        self._shell, self._files, self._place = shell, files, first
        self.name, self.count = Line(kind="strong"), label(kind="muted")
        self.picture = QLabel(textFormat=Qt.TextFormat.PlainText, alignment=Qt.AlignmentFlag.AlignCenter)
        self.picture.setFixedSize(parent.screen().availableSize().boundedTo(QSize(1280, 900)) * 0.78)
        self.picture.setFocusPolicy(Qt.FocusPolicy.StrongFocus)  # a button would take the arrow keys
        steps = [
            button(text, partial(self._step, step), "quiet") for text, step in (("Previous", -1), ("Next", 1))
        ]
        tools = button("Save…", lambda: save(self, files[self._place])), button("Close", self.accept)
        top = row((self.name, 1), self.count, *(steps if len(files) > 1 else ()), *tools)
        self.setLayout(column(top, self.picture, gap=12, margin=16))
        self.picture.setFocus()
        self._step(0)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(Qt.Key(event.key())):
            self._step(step)
        else:
            super().keyPressEvent(event)

    def _step(self, step: int) -> None:
        self._place = (self._place + step) % len(self._files)
        file = self._files[self._place]
        self.name.setText(file.name)
        self.picture.setAccessibleName(file.name)
        self.count.setText(f"{self._place + 1} of {len(self._files)}")
        work = partial(
            read_picture, self._shell.workspace, file, self.picture.size() * self.devicePixelRatio()
        )
        self._shell.tasks.job(self, lambda _: work(), self._show, failed=self.picture.setText, key="picture")

    def _show(self, image: QImage) -> None:
        image.setDevicePixelRatio(self.devicePixelRatio())
        self.picture.setPixmap(QPixmap.fromImage(image))
