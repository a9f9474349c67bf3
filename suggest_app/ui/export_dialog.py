"""Shows the export dialog, with its options, the number of pairs and the first of them."""

from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import (
    QCheckBox,
    QPlainTextEdit,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from engine.records import Progress
from suggest_app.formatting import counted
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.dialogs import Dialog, pick_destination
from suggest_app.ui.filters import DropDown, FilterBar
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task
from suggest_app.ui.widgets import Banner, button, column, frame, label, row
from suggest_app.workflows import export
from suggest_app.workflows.export import ExportOptions, ExportPreview
from suggest_app.workflows.export_formats import ExportPair, Format, as_written

FORMATS = {
    Format.MESSAGES: ("Messages", "Whole conversations as JSON Lines. Can be imported again."),
    Format.PROMPT_COMPLETION: ("Prompt and completion", "For fine-tuning on the approved reply alone."),
    Format.PREFERENCE: ("Preference", "Each approved edit against the suggestion that it replaced."),
    Format.UNPAIRED: ("Unpaired", "Approved replies labelled true, and rejected ones false."),
    Format.CSV: ("CSV for Excel", "A row for each question and its reply."),
}
SPLITS = {0.0: "None", 0.05: "5% of conversations", 0.1: "10% of conversations", 0.2: "20% of conversations"}
STORIES_REMAIN = (
    "Slots hide names, addresses, numbers and passwords. Customers' own stories remain, "
    "and may identify them, so read an export before you share it."
)
_PREVIEW_CHARACTERS = 20_000  # laying out more would stall the window


class ExportDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Export")
        self._shell, self.filters = shell, FilterBar(shell)
        self._exporting: Task | None = None
        self.format = DropDown("Format", {format.value: name for format, (name, _) in FORMATS.items()})
        self.split = DropDown("Validation split", SPLITS)
        self.history = QCheckBox("Include imported history")
        self.since_last = QCheckBox("Only since the last export")
        self.slots = QCheckBox("Replace personal details by slots")
        self.slots.setChecked(True)
        self.count, self.problem = label(kind="heading"), Banner()
        self.pairs, self.written = ConversationView(), QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.save = button("Export…", self._ask_where, "primary")
        self._lay_out()
        self._connect()
        self._preview()

    @property
    def options(self) -> ExportOptions:
        ticked = self.history.isChecked(), self.since_last.isChecked(), not self.slots.isChecked()
        return ExportOptions(
            Format(self.format.currentData()), self.filters.filter, *ticked, self.split.currentData()
        )

    def reject(self) -> None:
        """Stop an export that is running, or else close the dialog."""
        if self._exporting:
            self._exporting.cancel()
        else:
            super().reject()

    def _preview(self) -> None:
        self._purpose.setText(FORMATS[self.options.format][1])
        self._wait("Counting…")
        ask = partial(self._shell.tasks.library, self, export.preview, self.options)
        ask(done=self._display, failed=self._explain, progress=self._advance, key="preview")

    def _display(self, found: ExportPreview) -> None:
        sides = " and ".join(f"{count:,} {side}" for side, count in found.counts.items())
        total = counted(sum(found.counts.values()), "pair")
        self.count.setText(f"{total}: {sides}" if len(found.counts) > 1 else total)
        self._show_pairs(found.pairs)
        self.save.setEnabled(True)

    def _explain(self, cause: str) -> None:
        self.count.setText("No pairs")
        self._show_pairs([])
        self.problem.say(cause)

    def _show_pairs(self, pairs: list[ExportPair]) -> None:
        self.pairs.display(bubble for pair in pairs for bubble in _bubbles(pair, self.options.format))
        self.pairs.verticalScrollBar().setValue(0)
        self.written.setPlainText(as_written(pairs, self.options.format)[:_PREVIEW_CHARACTERS])

    def _ask_where(self) -> None:
        name = f"{self.options.format}-{date.today()}{self.options.format.suffix}"
        pick_destination(self, "Export to", name, self.write)

    def write(self, path: Path) -> None:
        self._wait("Exporting…")
        ask = partial(self._shell.tasks.library, self, export.export, path, self.options)
        self._hold(ask(done=self._written, failed=self._failed, progress=self._advance))

    def _written(self, manifest: dict[str, Any]) -> None:
        name = manifest["files"][0]["name"]
        self._shell.notify(f"Exported {counted(manifest['count'], 'pair')} to {name}.")
        self.accept()

    def _failed(self, cause: str) -> None:
        self._hold(None)
        self.count.setText("Not exported")
        self.save.setEnabled(True)
        self.problem.say(cause)

    def _hold(self, exporting: Task | None) -> None:
        """Lock the options while an export runs."""
        self._exporting = exporting
        for part in (self.filters, self._form):
            part.setEnabled(not exporting)

    def _advance(self, progress: Progress) -> None:
        self.count.setText(f"{progress.stage}… {progress.fraction:.0%}")

    def _wait(self, doing: str) -> None:
        self.count.setText(doing)
        self.problem.hide()
        self.save.setEnabled(False)

    def _lay_out(self) -> None:
        self.written.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.written.setAccessibleName("As written")
        previews = QTabWidget()
        previews.addTab(self.pairs, "First pairs")
        previews.addTab(self.written, "As written")
        self._form = frame(self._settings(), "")
        body = row((self._form, 1), (column(self.count, self.problem, (previews, 1)), 2), gap=24)
        hint = label("A manifest is written beside the file.", "small")
        buttons = row(hint, None, button("Cancel", self.reject), self.save)
        self.setLayout(
            column(
                label("Export approved replies", "title"), self.filters, (body, 1), buttons, gap=14, margin=20
            )
        )
        self.save.setDefault(True)
        self.format.setFocus()
        self.resize(960, 600)

    def _settings(self) -> QVBoxLayout:
        self._purpose = label(kind="small", wrap=True)
        formats = label("Format", "section"), self.format, self._purpose
        caution = label(STORIES_REMAIN, "small", wrap=True)
        contents = label("Contents", "section"), self.slots, caution, 4, self.history, self.since_last
        return column(*formats, 10, *contents, 10, label("Validation split", "section"), self.split, None)

    def _connect(self) -> None:
        boxes, choices = (self.history, self.since_last, self.slots), (self.format, self.split)
        for changed in (
            self.filters.changed,
            *(box.toggled for box in boxes),
            *(c.currentIndexChanged for c in choices),
        ):
            changed.connect(self._preview)


def _bubbles(pair: ExportPair, format: Format) -> list[Bubble]:
    bubbles = [Bubble(message.role, message.content) for message in pair.context[-1:]]
    if format is Format.PREFERENCE:
        return [
            *bubbles,
            Bubble("assistant", pair.reply, "Chosen"),
            Bubble("event", pair.suggested, "Replaced"),
        ]
    return [*bubbles, Bubble("assistant", pair.reply, "Approved" if pair.approved else "Rejected")]
