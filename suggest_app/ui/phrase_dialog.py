"""Asks for a phrase to replace or bar, and shows each change before it is made."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QWidget

from suggest_app.formatting import one_line
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.diff_view import DifferenceView
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, button, column, frame, label, row
from suggest_app.workflows import phrase_changes
from suggest_app.workflows.phrase_changes import Change, Preview

_ABOUT = (
    "The phrase is found in any case, with hyphens, plurals and number words. From now on it is never "
    "suggested, trained on or exported, whatever is approved or imported."
)
_PAUSE = 300  # milliseconds after the last key, before the search
_MOST_LISTED = 2000  # more would stall the window, and nobody reads them


class PhraseDialog(Dialog):
    def __init__(
        self, shell: Shell, parent: QWidget, old: str, on_done: Callable[[str, list[str]], object]
    ) -> None:
        """Start from the phrase `old`. `on_done` gets a notice, and the ids that would undo the change."""
        super().__init__(parent, "Change a phrase")
        self._shell, self._on_done, self._found = shell, on_done, Preview("", "", [], [])
        self.old = QLineEdit(old, placeholderText="30 days")
        self.new = QLineEdit(placeholderText="14 days, or nothing to bar it outright")
        self.changes, self.difference = QListWidget(), DifferenceView()
        self.summary, self.remark = label(kind="strong", wrap=True), Banner()
        self.save = button("", self._apply, "primary")
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE)
        self._pause.timeout.connect(self._search)
        for field in (self.old, self.new):
            field.textChanged.connect(self._typed)
        self.changes.currentRowChanged.connect(self._compare)
        self._lay_out()
        self._typed()

    def _typed(self) -> None:
        self.save.setEnabled(False)  # until the list is of these phrases
        self.save.setText("Replace everywhere" if self.new.text().strip() else "Bar it")
        self._pause.start()

    def _search(self) -> None:
        self._list(Preview("", "", [], []), "Looking…" if self.old.text().strip() else "")
        if self.old.text().strip():
            asked = phrase_changes.preview, self.old.text(), self.new.text()
            self._shell.tasks.library(self, *asked, done=self._offer, failed=self._refuse, key="preview")

    def _offer(self, found: Preview) -> None:
        if self._pause.isActive() or not self.old.text().strip():
            return
        fate = "Untick a change that would be untrue: its texts are withheld instead."
        more = f" The first {_MOST_LISTED:,} wordings are listed." * (len(found.changes) > _MOST_LISTED)
        fate = (fate if found.new else "These are withheld.") if found.changes else "It can still be barred."
        self._list(found, f"{found.summary} {fate}{more}")
        self.save.setEnabled(True)

    def _list(self, found: Preview, summary: str) -> None:
        self._found = found
        self.summary.setText(summary)
        self.remark.say(one_line(found.about_articles, 600), "warning")
        self.changes.clear()
        for change in found.changes[:_MOST_LISTED]:
            item = QListWidgetItem(f"{change.where}:  {one_line(change.after or change.before)}")
            if found.new:
                item.setCheckState(Qt.CheckState.Checked)
            self.changes.addItem(item)
        self.changes.setCurrentRow(0)

    def _compare(self, place: int) -> None:
        change = self._found.changes[place] if 0 <= place < len(self._found.changes) else Change("", "")
        self.difference.compare(change.before, change.after)

    def _refuse(self, cause: str) -> None:
        self.summary.clear()
        self.remark.say(cause, "danger")

    def _apply(self) -> None:
        def applied(change_id: str) -> None:
            self._on_done(f"“{old}” is now {f'“{new}”' if new else 'barred'}.", [change_id])
            self.accept()

        old, new, listed = self._found.old, self._found.new, self._found.changes[:_MOST_LISTED]
        unticked = (
            each
            for n, each in enumerate(listed)
            if self.changes.item(n).checkState() != Qt.CheckState.Checked
        )
        withheld = {key for change in unticked for key in change.places} if new else set()
        self.save.setEnabled(False)
        work = partial(phrase_changes.apply, self._shell.workspace, old, new, withheld)
        self._shell.tasks.database(self, work, applied, failed=self._refuse, changes=["library"])

    def _lay_out(self) -> None:
        named = (self.old, "The old phrase"), (self.new, "The new phrase"), (self.changes, "Changes")
        for part, name in named:
            part.setAccessibleName(name)
        self.changes.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.difference.setFixedHeight(64)
        fields = row(*(column(label(name, "section"), part, gap=4) for part, name in named[:2]), gap=12)
        top = label("Change a phrase", "heading"), label(_ABOUT, "muted", wrap=True), fields, self.summary
        shown = (self.changes, 1), frame(column(self.difference, margin=8)), self.remark
        self.setLayout(
            column(*top, *shown, row(None, button("Cancel", self.reject), self.save), gap=10, margin=20)
        )
        self.resize(820, 600)
        (self.new if self.old.text() else self.old).setFocus()
