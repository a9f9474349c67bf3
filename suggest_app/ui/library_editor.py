"""Makes a page's changes to the library: asks for the wording, saves it, and offers an undo."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QPushButton, QWidget

from suggest_app.formatting import counted
from suggest_app.ui.actions import Action
from suggest_app.ui.phrase_dialog import PhraseDialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import action_button
from suggest_app.ui.wording_dialog import WordingDialog
from suggest_app.workflows import library_editing, library_listing
from suggest_app.workflows.library_listing import Listing

_SLOTS = "Write {customer_name} or {order_number} for what differs between customers."
REUSE_HINT = (
    f"Any customer may get this text word for word, so take out what is true of only this one. {_SLOTS}"
)


def keyed_button(action: Action, on_click: Callable[[], object], kind: str = "") -> QPushButton:
    """Make a button that shows its action's key beside its label."""
    return action_button(action, on_click, kind, text=f"{action.label.rstrip('…')}   {action.keys}")


class LibraryEditor(QObject):
    saved = Signal(object)  # the Listing that was given a wording in the dialog
    taken_back = Signal(str)  # the text of an entry whose change was undone, or failed

    def __init__(self, shell: Shell, page: QWidget) -> None:
        super().__init__(page)
        self._shell, self._page = shell, page
        self._changes: dict[tuple[str, ...], str] = {}  # each step's ids, and the text of its first entry

    def reword(self, entry: Listing, heading: str, text: str, title: str = "") -> None:
        """Ask for the wording, starting from `text`, and save it."""
        is_one_off = entry.kind == "one-off"
        replaces = "The old wording will no longer be suggested. " if entry.text and not is_one_off else ""
        asked_title = None if entry.example_ids else title or entry.title
        verb = "Approve for reuse" if is_one_off else "Save"
        dialog = WordingDialog(
            self._page, heading, replaces + REUSE_HINT, entry.text, text, verb, asked_title
        )
        dialog.ask(lambda: self._save(entry, heading, dialog.text, dialog.title.text()))

    def approve(self, entries: Sequence[Listing]) -> None:
        """Approve one-off replies for reuse, as they are shown."""
        work = partial(library_editing.approve, self._shell.workspace, *entries)
        self._write(entries[0], work, f"Approved {counted(len(entries), 'reply')} for reuse.")

    def retire(self, entries: Sequence[Listing]) -> None:
        work = partial(library_editing.retire, self._shell.workspace, *entries)
        self._write(entries[0], work, f"Retired {counted(len(entries), 'entry')} for everyone.")

    def change_phrase(self, old: str = "") -> None:
        """Ask for a phrase and its successor, starting from `old`."""
        PhraseDialog(self._shell, self._page, old, partial(self._changed, Listing())).open()

    def undo(self, change_ids: Sequence[str] = (), notice: str = "Restored.") -> None:
        """Take back some changes, or else the last step made on this page."""

        def undone(_: None) -> None:
            if notice:
                self._shell.notify(notice)
            self.taken_back.emit(text)

        if step := tuple(change_ids) or next(reversed(self._changes), ()):
            text = self._changes.pop(step, "")
            work = partial(library_editing.undo, self._shell.workspace, *step)
            self._shell.tasks.database(self, work, undone, changes=["library"])

    def _write(self, entry: Listing, work: Callable[[], list[str]], notice: str) -> None:
        def failed(cause: str) -> None:
            self._shell.warn(cause)
            self.taken_back.emit(entry.text)

        done = partial(self._changed, entry, notice)
        self._shell.tasks.database(self, work, done, failed=failed, changes=["library"])

    def _save(self, entry: Listing, heading: str, text: str, title: str) -> None:
        """Save first and then ask the engine, as an edit can itself bring a retired wording back."""

        def ask_again(cause: str) -> None:
            self._shell.warn(cause)
            self.reword(entry, heading, text, title)

        def checked(change_id: str, is_retired: bool) -> None:
            if is_retired:
                self.undo([change_id], notice="")
                ask_again(library_listing.RETIRED)

        def saved(change_id: str) -> None:
            self._changed(entry, "Saved to the library.", [change_id])
            self._shell.tasks.model(self, library_listing.is_retired, text, done=partial(checked, change_id))

        work = partial(library_editing.save, self._shell.workspace, entry, text, title)
        self._shell.tasks.database(self, work, saved, failed=ask_again, changes=["library"])
        self.saved.emit(entry)

    def _changed(self, entry: Listing, notice: str, change_ids: list[str]) -> None:
        self._changes[tuple(change_ids)] = entry.text
        self._shell.notify(notice, "Undo", partial(self.undo, change_ids))
