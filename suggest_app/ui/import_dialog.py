"""Shows the dialog in which a user chooses files, checks what they hold, and imports them."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFileDialog, QListWidget, QPlainTextEdit, QProgressBar, QStackedWidget, QWidget

from engine.records import Progress
from store.documents import DocumentKind
from suggest_app.importers.documents import likely_kind
from suggest_app.importers.job import ImportCounts, Mode
from suggest_app.ui.actions import WindowAction
from suggest_app.ui.dialogs import Dialog, accept_files, confirm, dropped_files, pick_files
from suggest_app.ui.import_preview import CheckStep
from suggest_app.ui.shell import Shell
from suggest_app.ui.tasks import Task
from suggest_app.ui.widgets import Banner, EmptyState, button, column, frame, label, row
from suggest_app.workflows import documents, importing
from suggest_app.workflows.importing import PastImport

Preview = importing.ImportPreview | documents.DocumentCounts

REPORT_SECONDS = 0.05

_FORMATS = (
    "Spreadsheets (CSV, XLSX), mail (.eml, mbox, Maildir), JSON Lines, or an export from Zendesk, "
    "Freshdesk, Help Scout, Intercom or Jira. Help articles as Markdown, HTML, text or PDF, and macros. "
    "Folders and ZIPs too."
)
_NEXT = {
    "history": "Your team's replies can be suggested from now on. Nothing was put in the queue. "
    "Next, train a model on them: it takes up to ten minutes, and suggestions get much better.",
    "tickets": "Conversations that wait for an answer are now in the queue.",
    "articles": "They now stand beside the tickets that they answer. Import them again when they change.",
    "macros": "They can be suggested from now on, and agents find them by typing / in a reply.",
}


class _Cancelled(Exception):
    pass


class ImportDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget, paths: Sequence[Path] = ()) -> None:
        super().__init__(parent, "Import")
        self.setAcceptDrops(True)
        self._shell, self._paths = shell, list(paths)
        self._task: Task | None = None
        self._is_supervisor = shell.workspace.role == "supervisor"  # only they import history, or undo
        self.choosing = ChooseStep(self.look_at, self._ask_to_undo, self.reject)
        self.checking = CheckStep(self._preview, self._import, self._start_over, self._is_supervisor)
        self.waiting = WaitStep(self._cancel)
        self.result_step = ResultStep(self._undo, self._go_to_training, self.accept)
        self._lay_out()
        if paths:
            self.look_at(paths)
        else:
            self._start_over()

    @property
    def step(self) -> QWidget | None:
        return self._steps.currentWidget()

    def look_at(self, paths: Sequence[Path]) -> None:
        self._paths = list(paths)
        self.checking.reset(self._paths)
        self._wait("Looking at the files")
        self._preview()

    def reject(self) -> None:
        """Stop what is running, or else close the dialog."""
        self._cancel()
        if self.step is not self.waiting:
            super().reject()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(self.step is not self.waiting and bool(dropped_files(event)))

    def dropEvent(self, event: QDropEvent) -> None:
        self.look_at(accept_files(event))

    def _lay_out(self) -> None:
        self._steps, self.problem = QStackedWidget(), Banner()
        for step in (self.choosing, self.checking, self.waiting, self.result_step):
            self._steps.addWidget(step)
        self.setLayout(column(self.problem, (self._steps, 1), gap=12, margin=(24, 20, 24, 20)))
        self.resize(1040, 640)

    def _show(self, step: QWidget, remark: str = "") -> None:
        self.problem.say(remark)
        if step is not self.step or not self.focusWidget():
            self._steps.setCurrentWidget(step)
            step.setFocus()

    def _wait(self, title: str, can_cancel: bool = True) -> None:
        self.waiting.start(title, can_cancel)
        self._show(self.waiting)

    def _start_over(self, remark: str = "") -> None:
        self._cancel()
        self._show(self.choosing, remark)
        if self._is_supervisor:
            listing = partial(importing.past_imports, self._shell.workspace)
            self._shell.tasks.database(self, listing, self.choosing.list_imports)

    def _preview(self) -> None:
        self.checking.wait()
        workspace, paths, step = self._shell.workspace, self._paths, self.checking
        mode, choices, may_guess = step.mode, step.choices, step.is_new and self._is_supervisor

        def work(on_progress: Callable[[Progress], None]) -> Preview:
            if mode == "articles" or mode == "macros":
                return documents.preview_documents(paths, mode, on_progress)
            found = importing.preview(workspace, paths, mode, choices, on_progress)
            kind = likely_kind(paths) if may_guess and not found.threads else None
            return documents.preview_documents(paths, kind, on_progress) if kind else found

        self._run(work, self._previewed, key="preview")

    def _previewed(self, preview: Preview | None) -> None:
        if preview is None:
            self._start_over()
            return
        if isinstance(preview, documents.DocumentCounts):
            self.checking.display_documents(preview)
        else:
            self.checking.display(preview)
        self._show(self.checking)

    def _import(self) -> None:
        workspace, step = self._shell.workspace, self.checking
        paths, mode, choices = self._paths, step.mode, step.choices
        candidates, agents = step.candidates, step.agents

        def work(on_progress: Callable[[Progress], None]) -> ImportCounts:
            if mode == "articles" or mode == "macros":
                return documents.import_documents(workspace, paths, mode, on_progress)
            importing.confirm_agents(workspace, candidates, agents)
            return importing.import_paths(workspace, paths, mode, agents, choices, on_progress, gently=True)

        self._wait("Importing")
        self._run(work, self._imported, changes=["tickets", "library", "history"])

    def _imported(self, counts: ImportCounts | None) -> None:
        if counts is None:
            outcome = (
                "nothing was added" if self._is_supervisor else "a supervisor can undo what it had added"
            )
            self._show(self.checking, f"The import was cancelled, and {outcome}.")
        else:
            self.result_step.display(counts, self.checking.mode, self._is_supervisor)
            self._show(self.result_step)

    def _go_to_training(self) -> None:
        self.accept()
        self._shell.requested.emit(WindowAction.MODELS)

    def _ask_to_undo(self, past: importing.PastImport) -> None:
        confirm(
            self, f"Take out what was imported from {past.name}?", "Undo import", partial(self._undo, past.id)
        )

    def _undo(self, import_id: str) -> None:
        self._wait("Undoing the import", can_cancel=False)
        self._task = None
        self._shell.tasks.job(
            self,
            lambda task: importing.undo(self._shell.workspace, import_id, task.report),
            lambda undone: self._start_over(undone.summary()),
            self.waiting.advance,
            failed=self._start_over,
            changes=["tickets", "library"],
        )

    def _run(self, work: Callable[..., Any], done: Callable[[Any], None], **options: Any) -> None:
        job, advance = partial(_until_cancelled, work), self.waiting.advance
        self._task = self._shell.tasks.job(self, job, done, advance, failed=self._start_over, **options)

    def _cancel(self) -> None:
        if self._task:
            self._task.cancel()
            self.waiting.stop()


def _until_cancelled(work: Callable[..., Any], task: Task) -> Any:
    """Run `work` and return its result, or None when the task was cancelled."""
    reported = 0.0

    def on_progress(progress: Progress) -> None:
        nonlocal reported
        if task.cancelled.is_set():
            raise _Cancelled
        if time.monotonic() - reported > REPORT_SECONDS:
            reported = time.monotonic()
            task.report(progress)

    try:
        return work(on_progress=on_progress)
    except _Cancelled:
        return None


class ChooseStep(QWidget):
    def __init__(
        self,
        chosen: Callable[[list[Path]], None],
        undo: Callable[[PastImport], None],
        close: Callable[[], None],
    ) -> None:
        super().__init__()
        ask = partial(pick_files, self, "Import", then=chosen)
        self._past: Sequence[PastImport] = ()
        files = button("Choose files…", partial(ask, QFileDialog.FileMode.ExistingFiles), "primary")
        folder = button("Choose a folder…", partial(ask, QFileDialog.FileMode.Directory), icon="folder")
        self.past = QListWidget()
        self.past.setAccessibleName("Earlier imports")
        self.past.setMaximumHeight(150)
        self.undo = button("Undo import…", lambda: undo(self._past[self.past.currentRow()]), icon="undo")
        self._earlier = QWidget(visible=False)
        self._earlier.setLayout(column(row(label("Earlier imports", "heading"), None, self.undo), self.past))
        target = frame(column(EmptyState("import", "Drop files here", _FORMATS, files, folder)))
        footer = row(None, button("Close", close))
        self.setLayout(column(label("Import", "title"), (target, 1), self._earlier, footer, gap=12))
        self.setFocusProxy(files)

    def list_imports(self, past: Sequence[PastImport]) -> None:
        self._past = past
        self.past.clear()
        self.past.addItems([one.describe() for one in past])
        self.past.setCurrentRow(0)
        self._earlier.setVisible(bool(past))


class WaitStep(QWidget):
    def __init__(self, cancel: Callable[[], None]) -> None:
        super().__init__()
        self.title, self.stage = label(kind="heading"), label(kind="muted")
        self.bar = QProgressBar()
        self.bar.setAccessibleName("Progress")
        self.bar.setMinimumWidth(480)
        self.cancel = button("Cancel", cancel)
        middle = column(self.title, self.bar, row(self.stage, None, self.cancel), gap=12)
        self.setLayout(column(None, row(None, middle, None), None))
        self.setFocusProxy(self.cancel)

    def start(self, title: str, can_cancel: bool) -> None:
        self.title.setText(title)
        self.cancel.setEnabled(True)
        self.cancel.setVisible(can_cancel)
        self.advance(Progress("", 0))

    def advance(self, progress: Progress) -> None:
        self.bar.setRange(0, 1000 if progress.fraction else 0)  # no range: busy, for an unknown time
        self.bar.setValue(round(progress.fraction * 1000))
        self.stage.setText(
            f"{progress.stage}: {progress.fraction:.0%}" if progress.fraction else progress.stage
        )

    def stop(self) -> None:
        self.title.setText("Cancelling")
        self.cancel.setEnabled(False)


class ResultStep(QWidget):
    def __init__(
        self, undo: Callable[[str], None], train: Callable[[], None], close: Callable[[], None]
    ) -> None:
        super().__init__()
        self._import_id = ""
        self.title, self.next = label(kind="title"), label(kind="muted", wrap=True)
        self.figures = {name: label(kind="figure") for name in ImportCounts().totals}
        self.remarks = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.remarks.setAccessibleName("Remarks")
        self.remarks.setPlaceholderText("Nothing was left out.")
        self.undo = button("Undo import", lambda: undo(self._import_id), icon="undo")
        self.train = button("Go to training", train, icon="spark")
        self.done = button("Done", close, "primary")
        self._captions = {name: label(kind="muted") for name in self.figures}
        cards = (
            (frame(column(figure, self._captions[name], gap=2, margin=16)), 1)
            for name, figure in self.figures.items()
        )
        footer = row(self.undo, None, self.train, self.done)
        self.setLayout(column(self.title, self.next, row(*cards, gap=12), (self.remarks, 1), footer, gap=12))
        self.setFocusProxy(self.done)

    def display(self, counts: ImportCounts, mode: Mode | DocumentKind, may_undo: bool) -> None:
        self._import_id = counts.import_id or ""
        self.title.setText("Imported" if counts.has_news else "Nothing new was imported")
        self.next.setText(_NEXT[mode] if counts.added else "")
        things = "messages" if mode in ("history", "tickets") else mode
        for name, count in counts.totals.items():
            self.figures[name].setText(f"{count:,}")
            self._captions[name].setText(f"{things} {name.replace('_', ' ')}")
        self.remarks.setPlainText("\n".join(counts.remarks(at_most=500)))
        self.train.setVisible(mode == "history" and bool(counts.added))
        self.undo.setVisible(may_undo and bool(counts.import_id))
