"""The Library page: all that can be suggested, to search, reword and retire, with an undo for each change."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from engine.records import Progress
from suggest_app.formatting import counted
from suggest_app.ui.actions import LibraryAction, bind
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.diff_view import fitted_difference
from suggest_app.ui.filters import SearchField
from suggest_app.ui.row_list import RowList, Summary, show_one_of
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import EmptyState, Line, action_button, column, frame, label, row
from suggest_app.ui.wording_dialog import WordingDialog
from suggest_app.workflows import library_editing
from suggest_app.workflows.library_editing import LibraryEntry, SearchResult

_SLOTS = "Write {customer_name} or {order_number} for what differs between customers."

# Each view, and what to say when it is empty.
VIEWS = {
    "all": (
        "The library is empty",
        "Import past conversations, approve replies in review, or write a macro.",
    ),
    "replies": ("No replies yet", "Import past conversations, or approve replies in review."),
    "macros": ("No macros yet", "A macro is a reply written in advance. It is ranked among the suggestions."),
    "flagged": ("Nothing is flagged", "Suggestions that agents flag wait here to be reworded or retired."),
    "retired": ("Nothing is retired", "What you retire is never suggested, and can be restored from here."),
}


class LibraryEditor:
    def __init__(self, shell: Shell, page: QWidget) -> None:
        self._shell, self._page = shell, page
        self._changes: list[str] = []

    def reword(self, entry: LibraryEntry, heading: str, text: str, title: str = "") -> None:
        """Ask for the wording, starting from `text`, and save it."""
        hint = f"The old wording will no longer be suggested. {_SLOTS}" if entry.text else _SLOTS
        asked_title = None if entry.example_ids else title or entry.title
        dialog = WordingDialog(self._page, heading, hint, entry.text, text, "Save", asked_title)
        dialog.ask(lambda: self._save(entry, heading, dialog.text, dialog.title.text()))

    def retire(self, entry: LibraryEntry) -> None:
        work = partial(library_editing.retire, self._shell.workspace, entry)
        self._shell.tasks.database(
            self._page, work, partial(self._changed, "Retired for everyone."), changes=["library"]
        )

    def undo(self, change_id: str | None = None) -> None:
        """Take back a change, or else the last one made on this page."""
        if change_id := change_id or next(reversed(self._changes), None):
            self._changes = [other for other in self._changes if other != change_id]
            work = partial(library_editing.undo, self._shell.workspace, change_id)
            self._shell.tasks.database(
                self._page, work, lambda _: self._shell.notify("Restored."), changes=["library"]
            )

    def _save(self, entry: LibraryEntry, heading: str, text: str, title: str) -> None:
        def ask_again(cause: str) -> None:
            self._shell.warn(cause)
            self.reword(entry, heading, text, title)

        work = partial(library_editing.save, self._shell.workspace, entry, text, title)
        saved = partial(self._changed, "Saved to the library.")
        self._shell.tasks.database(self._page, work, saved, failed=ask_again, changes=["library"])

    def _changed(self, notice: str, change_id: str) -> None:
        self._changes.append(change_id)
        self._shell.notify(notice, "Undo", partial(self.undo, change_id))


class LibraryPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._library_editor = shell, LibraryEditor(shell, self)
        self.views, self.search = QTabBar(expanding=False), SearchField("Search the library")
        self.entries: RowList[LibraryEntry] = RowList("Replies and macros", _summarise)
        self.summary, self.empty = Line(kind="muted"), EmptyState("book", "Reading the library…", "")
        self._lay_out()
        self._bind_keys()
        self.views.currentChanged.connect(lambda: self.load(from_top=True))
        self.views.tabBarClicked.connect(lambda: self.setFocus())
        self.search.settled.connect(lambda: self.load(from_top=True))
        self.search.returnPressed.connect(self.setFocus)
        self.entries.moved.connect(self._display)
        self.entries.activated.connect(self.edit)
        shell.watch(self, {"library"}, self.load)

    def showEvent(self, event: QShowEvent) -> None:
        self.load()

    def load(self, from_top: bool = False) -> None:
        asked = library_editing.search, list(VIEWS)[self.views.currentIndex()], self.search.text()
        done = partial(self._list, from_top)
        # Owned by the shell, so that it takes over the reading that the review page may have begun.
        self._shell.tasks.library(self._shell, *asked, done=done, progress=self._wait, key="library")

    def edit(self) -> None:
        if (entry := self.entries.current) and not entry.retired_in:
            self._library_editor.reword(
                entry, "Edit the macro" if entry.macro_id else "Edit the reply", entry.text
            )

    def retire_or_restore(self) -> None:
        if not (entry := self.entries.current):
            return
        if entry.retired_in:
            self._library_editor.undo(entry.retired_in)
        else:
            self._library_editor.retire(entry)
        self.entries.fill(
            [other for other in self.entries.items if other is not entry], self.entries.position
        )

    def new_macro(self) -> None:
        self._library_editor.reword(LibraryEntry(), "New macro", "")

    def _wait(self, progress: Progress) -> None:
        self.empty.say("Reading the library…", f"{progress.stage}: {progress.fraction:.0%}")

    def _list(self, from_top: bool, found: SearchResult) -> None:
        self.entries.fill(found.entries, 0 if from_top else self.entries.position)
        more = f", the first {len(found.entries):,} listed" if len(found.entries) < found.total else ""
        self.summary.setText(counted(found.total, "entry") + more)
        no_match = "Nothing matches", "Try fewer words, or another view."
        self.empty.say(
            *(no_match if self.search.text().strip() else list(VIEWS.values())[self.views.currentIndex()])
        )
        show_one_of(self, self._body, self.entries if found.entries else self.empty)

    def _display(self) -> None:
        entry = self.entries.current or LibraryEntry()
        summary = _summarise(entry)
        self._heading.setText(entry.title or summary.tag)
        self._remark.setText(entry.remark or summary.uses)
        self._text.compare(entry.text, entry.text)
        self._questions.display(Bubble("user", question) for question in entry.questions)
        self._asked.setVisible(bool(entry.questions))
        self._edit.setVisible(not entry.retired_in)
        self._retire.setText(f"{'Restore' if entry.retired_in else 'Retire'}   {LibraryAction.RETIRE.keys}")

    def _lay_out(self) -> None:
        self.views.setAccessibleName("View")
        for view in VIEWS:
            self.views.addTab(view.capitalize())
        self._body, panes = QStackedWidget(), QWidget()
        listed = frame(column(self.entries, margin=(0, 3, 0, 3)))
        panes.setLayout(row((listed, 1), (self._entry_pane(), 1), gap=16))
        self._body.addWidget(self.empty)
        self._body.addWidget(panes)
        new = action_button(LibraryAction.NEW_MACRO, self.new_macro, icon="plus")
        heading = row(label("Library", "title"), 6, (self.summary, 1), new)
        narrowing = row((self.views, 1), (self.search, 1), gap=16)
        self.setLayout(column(heading, narrowing, 2, (self._body, 1), gap=10, margin=(24, 16, 24, 16)))
        self.setFocusProxy(self.empty)

    def _entry_pane(self) -> QWidget:
        self._heading, self._remark, self._text = (
            Line(kind="heading"),
            Line(kind="small"),
            fitted_difference(tallest=260),
        )
        self._text.setAccessibleName("Wording")
        self._asked, self._questions = label("Questions that it answered", "section"), ConversationView()
        self._edit = action_button(
            LibraryAction.EDIT, self.edit, "primary", text=f"Edit   {LibraryAction.EDIT.keys}"
        )
        self._retire = action_button(LibraryAction.RETIRE, self.retire_or_restore)
        parts = self._heading, self._remark, 6, self._text, 10, row(self._edit, self._retire, None)
        card = frame(column(*parts, gap=2, margin=16))
        return frame(column(card, 6, self._asked, (self._questions, 1)), "")

    def _bind_keys(self) -> None:
        handlers = {
            LibraryAction.EDIT: self.edit,
            LibraryAction.RETIRE: self.retire_or_restore,
            LibraryAction.NEW_MACRO: self.new_macro,
            LibraryAction.UNDO: self._library_editor.undo,
            LibraryAction.SEARCH: self.search.setFocus,
        }
        for action in bind(self, handlers).values():
            action.setAutoRepeat(False)


def _summarise(entry: LibraryEntry) -> Summary:
    if entry.retired_in:
        return Summary("Retired", "neutral", entry.remark, entry.text)
    if entry.macro_id:
        return Summary("Macro", "accent", entry.remark or entry.title, entry.text)
    if entry.example_ids:
        return Summary(
            "Reply", "success", entry.remark, entry.text, f"Used {counted(len(entry.example_ids), 'time')}"
        )
    return Summary("Generated", "warning", entry.remark, entry.text)
