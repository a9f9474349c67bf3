"""Shows the files that wait with the reply or the note, and takes picked, dropped and pasted ones."""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from pathlib import Path

from PySide6.QtCore import QBuffer, QByteArray, QMimeData, QSize, Qt, Signal
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QPushButton, QWidget

from store.replies import DraftFile
from suggest_app.errors import UserError
from suggest_app.importers.threads import Attachment
from suggest_app.ui.dialogs import pick_files
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Flow, button, file_size, plain_tip, refill
from suggest_app.workflows import drafts, tickets
from suggest_app.workflows.tickets import Ticket
from suggest_app.workspace import Workspace

COPIED = "This reply is copied, and files cannot go along. Attach them where you paste it."
_NAME_WIDTH = 170  # pixels, so that two files fit a line


def holds_files(data: QMimeData) -> bool:
    """Say whether a drop or a paste is files or a picture. Copied cells come as text and as a picture."""
    return any(url.isLocalFile() for url in data.urls()) or (data.hasImage() and not data.hasText())


class AttachmentBar(QWidget):
    """Has a button for each file, which removes it. The reply and the note each have their own files."""

    refused = Signal(str)
    removed = Signal()

    def __init__(self, shell: Shell) -> None:
        super().__init__(visible=False)
        self.buttons: list[QPushButton] = []
        self._shell, self._flow = shell, Flow()
        self._ticket: Ticket | None = None
        self._files: tuple[DraftFile, ...] = ()
        self._shown: list[DraftFile] = []
        self._is_note = False
        self._pending = 0  # changes that the database has yet to make
        self.setLayout(self._flow)

    @property
    def ids(self) -> tuple[str, ...]:
        return tuple(each.id for each in self._shown)

    @property
    def is_busy(self) -> bool:
        return self._pending > 0

    def follow(self, ticket: Ticket) -> None:
        self._ticket, self._files = ticket, ticket.files
        self.show_for(self._is_note)

    def show_for(self, is_note: bool) -> None:
        self._is_note = is_note
        if (files := [each for each in self._files if each.is_note == is_note]) != self._shown:
            self._shown, self.buttons = files, list(map(self._button, files))
            refill(self._flow, self.buttons)
            self.setVisible(bool(files))

    def pick(self) -> None:
        if self._ticket and self._may_attach(self._ticket):
            then = partial(self._attach, self._ticket, self._is_note)
            pick_files(self.window(), "Attach files", QFileDialog.FileMode.ExistingFiles, then)

    def take(self, data: QMimeData) -> None:
        """Attach the files or the picture of a drop or a paste."""
        if self._ticket and self._may_attach(self._ticket):
            paths = [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]
            self._attach(self._ticket, self._is_note, paths or [QImage(data.imageData())])

    def _may_attach(self, ticket: Ticket) -> bool:
        if is_copied := ticket.route.transport == "clipboard" and not self._is_note:
            self.refused.emit(COPIED)
        return not is_copied

    def _attach(self, ticket: Ticket, is_note: bool, given: Sequence[Path | QImage]) -> None:
        def work(workspace: Workspace) -> None:
            files = [_as_png(each) if isinstance(each, QImage) else each for each in given]
            drafts.attach(workspace, ticket.id, files, is_note)

        self._change(ticket.id, work)

    def _remove(self, file: DraftFile) -> None:
        assert self._ticket
        self._change(self._ticket.id, partial(drafts.detach, file_id=file.id))

    def _change(self, ticket_id: str, work: Callable[[Workspace], None]) -> None:
        def change_and_read() -> Ticket | None:
            work(self._shell.workspace)
            return tickets.read(self._shell.workspace, ticket_id)

        self._pending += 1
        self._shell.tasks.database(
            self, change_and_read, self._done, failed=self._failed, changes=["tickets"]
        )

    def _done(self, ticket: Ticket | None) -> None:
        self._pending -= 1
        if ticket and self._ticket and ticket.id == self._ticket.id:
            self.follow(ticket)

    def _failed(self, cause: str) -> None:
        self._pending -= 1
        self._shell.warn(cause)

    def _button(self, file: DraftFile) -> QPushButton:
        name = self.fontMetrics().elidedText(file.name, Qt.TextElideMode.ElideMiddle, _NAME_WIDTH)
        made = button(f"{name} ({file_size(file.size)})", partial(self._remove, file), "chip", "cross")
        made.setIconSize(QSize(16, 12))
        made.setAccessibleName(f"Remove {file.name}")
        made.setToolTip(plain_tip(made.accessibleName()))
        made.clicked.connect(lambda: self.removed.emit())
        return made


def _as_png(image: QImage) -> Attachment:
    buffer = QBuffer()
    if not QImageWriter(buffer, QByteArray(b"png")).write(image):
        raise UserError("The clipboard's picture cannot be read. Save it as a file, and attach that.")
    return Attachment(f"picture-{datetime.now():%Y%m%d-%H%M%S}.png", "image/png", bytes(buffer.data().data()))
