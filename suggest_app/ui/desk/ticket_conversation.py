"""Shows a ticket's messages with their pictures, and saves their attachments."""

from contextlib import suppress
from functools import partial
from pathlib import Path, PureWindowsPath

from PySide6.QtCore import QSize
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QWidget

from store.tickets import StoredAttachment, StoredMessage
from suggest_app.errors import UserError
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.desk.pictures import PictureViewer, is_picture, read_picture
from suggest_app.ui.dialogs import pick_destination
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task
from suggest_app.ui.widgets import file_size
from suggest_app.workflows.tickets import Ticket, save_file

_THUMBNAIL = QSize(150, 100)
_MOST_THUMBNAILS = 12  # the newest; the viewer has the others
_REMARKS = {
    "automatic": "Automatic mail, never learned from",
    "unknown": "May be private, never learned from",
}


class TicketConversation(ConversationView):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._messages: tuple[StoredMessage, ...] = ()
        self._pictures: dict[tuple[int, int], StoredAttachment] = {}  # by message and place, oldest first
        self.attachment_chosen.connect(self._choose)

    def open(self, ticket: Ticket) -> None:
        if ticket.messages == self._messages:
            return
        self._messages = ticket.messages
        self.display(_bubble(message, ticket.entry.customer) for message in ticket.messages)
        files = (
            ((at, n), file) for at, each in enumerate(ticket.messages) for n, file in enumerate(each.files)
        )
        self._pictures = {place: file for place, file in files if is_picture(file)}
        if self._pictures:
            work = partial(self._read_thumbnails, self._pictures, _THUMBNAIL * self.devicePixelRatio())
            self._shell.tasks.job(
                self, work, partial(self._thumbnails_read, self._pictures), key="thumbnails"
            )

    def show_pictures(self, first: tuple[int, int] | None = None) -> None:
        """Open the viewer at this picture, or else at the first one of the newest message that has any."""
        if not (places := list(self._pictures)):
            self._shell.notify("This ticket has no pictures that Suggest holds.")
            return
        first = first or next(place for place in places if place[0] == places[-1][0])
        PictureViewer(
            self._shell, self, list(self._pictures.values()), places.index(first), self._ask_where
        ).open()

    def _read_thumbnails(self, pictures: dict, room: QSize, task: Task) -> dict[tuple[int, int], QImage]:
        found = {}
        for place, file in list(pictures.items())[-_MOST_THUMBNAILS:]:
            with suppress(UserError):  # its name is listed all the same, and the viewer gives the cause
                if not (task.replaced or task.cancelled.is_set()):
                    found[place] = read_picture(self._shell.workspace, file, room)
        return found

    def _thumbnails_read(self, pictures: dict, thumbnails: dict[tuple[int, int], QImage]) -> None:
        if pictures is self._pictures:
            self.show_thumbnails(thumbnails)

    def _choose(self, position: int, number: int) -> None:
        """Show a picture, or ask where to save another file. That is never opened or run."""
        file = self._messages[position].files[number]
        if is_picture(file):
            self.show_pictures((position, number))
        elif file.digest:
            self._ask_where(self, file)
        else:
            self._explain_absence(file)

    def _ask_where(self, parent: QWidget, file: StoredAttachment) -> None:
        name = PureWindowsPath(file.name).name  # which drops folders written with either slash
        pick_destination(parent, "Save attachment", name, partial(self._save, file))

    def _explain_absence(self, file: StoredAttachment) -> None:
        if file.link:
            QGuiApplication.clipboard().setText(file.link)
            self._shell.notify(f"Copied the link to {file.name}. Suggest does not hold the file.")
        else:
            self._shell.warn(f"The export named {file.name} but did not hold it.")

    def _save(self, file: StoredAttachment, path: Path) -> None:
        work = partial(save_file, self._shell.workspace, file, path)
        self._shell.tasks.job(self, lambda _: work(), lambda _: self._shell.notify(f"Saved {path.name}."))


def _bubble(message: StoredMessage, customer: str) -> Bubble:
    return Bubble(
        role={"public": message.role, "note": "note"}.get(message.kind, "event"),
        text=message.text,
        author=message.author or (customer if message.role == "user" else ""),
        at=message.sent_at,
        quoted=_folded(message),
        attachments=tuple(map(_label, message.files)),
        remark=_REMARKS.get(message.kind, message.delivery),
    )


def _label(file: StoredAttachment) -> str:
    size = file_size(file.size)
    parts = file.name, f"({size})" if file.size or file.digest else "", file.link.partition("?")[0]
    return " ".join(filter(None, parts))


def _folded(message: StoredMessage) -> str:
    """Give what follows the new text or, where quotes stand among it, the whole mail."""
    return (message.original or "").strip().removeprefix(message.text.strip())
