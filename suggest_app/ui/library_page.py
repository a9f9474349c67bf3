"""Shows the Library page, where a supervisor approves, rewords and retires what can be suggested."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabBar, QWidget

from engine.privacy.names import split_greeting
from engine.records import Progress
from suggest_app.formatting import counted, day
from suggest_app.ui.actions import Action, LibraryAction, bind
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.dialogs import confirm
from suggest_app.ui.diff_view import fitted_difference
from suggest_app.ui.filters import DropDown, SearchField
from suggest_app.ui.library_editor import LibraryEditor, keyed_button
from suggest_app.ui.row_list import DensePainter, RowList, Summary, show_one_of
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import EmptyState, Line, Tint, action_button, column, frame, label, row
from suggest_app.workflows import library_listing
from suggest_app.workflows.library_listing import Kind, Listing, Order, SearchResult, View

# Each view, and what to say when it is empty.
VIEWS: dict[View, tuple[str, str]] = {
    "all": (
        "The library is empty",
        "Import past conversations, approve replies for reuse, or write a macro.",
    ),
    "replies": (
        "No reusable replies yet",
        "A reply is reusable once three customers were told the same, or you approve it. See Proposals.",
    ),
    "macros": ("No macros yet", "A macro is a reply written in advance. It is ranked among the suggestions."),
    "proposals": ("No proposals", "One-off replies that look general wait here to be approved for reuse."),
    "flagged": ("Nothing is flagged", "Suggestions that agents flag wait here to be reworded or retired."),
    "conflicts": ("No conflicts", "Reusable answers that differ only in a number or a negation show here."),
    "phrases": (
        "No phrase is barred",
        "When a policy changes, change its phrase here once, for every reply.",
    ),
    "retired": ("Nothing is retired", "What you retire is never suggested, and can be restored from here."),
}
_TAGS: dict[Kind, tuple[str, Tint]] = {
    "macro": ("Macro", "accent"),
    "reply": ("Reply", "success"),
    "approved": ("Approved", "success"),
    "one-off": ("One-off", "warning"),
    "generated": ("Generated", "warning"),
    "courtesy": ("Courtesy", "neutral"),
    "article": ("Article", "neutral"),
    "phrase": ("Barred", "danger"),
    "retired": ("Retired", "neutral"),
}
ORDERS: dict[Order, str] = {
    "useful": "Most useful",
    "used": "Most used",
    "newest": "Newest",
    "alphabetical": "A to Z",
}
_READING = "Reading the library…"
_ONE_OFF = "Not suggested yet. Once approved, any customer may get exactly this text."


class LibraryPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._library_editor = shell, LibraryEditor(shell, self)
        self._wanted = ""  # the text of the entry to select after the next load
        self._total, self._is_loading = 0, True
        self.views, self.search = QTabBar(expanding=False), SearchField("Search the library")
        self.entries: RowList[Listing] = RowList("Replies and macros", _summarise)
        self.order, self._painter = DropDown("Order", ORDERS), DensePainter(self.entries)
        self.entries.setItemDelegate(self._painter)
        self.entries.setSelectionMode(RowList.SelectionMode.ExtendedSelection)
        self.summary, self.empty = Line(kind="muted"), EmptyState("book", _READING, "")
        self._lay_out()
        self._bind_keys()
        self.views.currentChanged.connect(lambda: self.load(from_top=True))
        self.views.tabBarClicked.connect(lambda: self.setFocus())
        self.search.settled.connect(lambda: self.load(from_top=True))
        self.search.returnPressed.connect(self.setFocus)
        self.order.currentIndexChanged.connect(lambda: self.load(from_top=True))
        self.order.closed.connect(self.setFocus)
        self.entries.moved.connect(self._display)
        self.entries.selectionModel().selectionChanged.connect(lambda: self._display())
        self.entries.activated.connect(self.edit)
        self._library_editor.saved.connect(self._drop_proposal)
        self._library_editor.taken_back.connect(self._bring_back)
        shell.watch(self, {"library"}, self._follow)
        shell.tasks.engine_progressed.connect(self._wait)

    @property
    def view(self) -> View:
        return list(VIEWS)[self.views.currentIndex()]

    def showEvent(self, event: QShowEvent) -> None:
        self.load()

    def load(self, from_top: bool = False) -> None:
        if from_top:  # no key may act on the last view's entries
            self._list(SearchResult([], 0), is_loading=True)
        asked = library_listing.search, self.view, self.search.text(), self.order.currentData()
        self._painter.terms = self.search.text().split()
        self._shell.tasks.model(self, *asked, done=self._list, key="library")
        self._shell.tasks.model(
            self, library_listing.conflict_count, done=self._count_conflicts, key="conflicts"
        )

    def approve(self) -> None:
        def approve() -> None:
            self._library_editor.approve(chosen)
            self._drop(*chosen)

        chosen = [entry for entry in self.entries.selected if entry.kind == "one-off"]
        if chosen == [self.entries.current]:
            approve()
        elif chosen:  # the list shows only their starts, and the rest may tell of one customer
            question = f"Let any customer get {counted(len(chosen), 'one-off reply')} word for word?"
            confirm(self, f"{question} Do so only if you have read each to its end.", "Approve", approve)

    def edit(self) -> None:
        if (entry := self.entries.current) and not entry.retired_in:
            headings = {"macro": "Edit the macro", "one-off": "Edit, and approve for reuse"}
            self._library_editor.reword(entry, headings.get(entry.kind, "Edit the reply"), entry.text)

    def step(self, step: int = 1) -> None:
        self.entries.go_to(self.entries.position + step)

    def retire_or_restore(self) -> None:
        if not (chosen := self.entries.selected):
            return
        if changes := [entry.retired_in for entry in chosen if entry.retired_in]:
            self._library_editor.undo(changes)
        else:
            self._library_editor.retire(chosen)
        self._drop(*chosen)

    def change_phrase(self) -> None:
        """Start from the words that are selected in the entry, or else from those searched for."""
        self._library_editor.change_phrase(
            self._text.textCursor().selectedText() or self.search.text().strip()
        )

    def new_macro(self) -> None:
        self._library_editor.reword(Listing(), "New macro", "")

    def _follow(self) -> None:
        """Show a change to the library, but never reorder proposals under the key that approves them."""
        if self.view != "proposals" or not self.entries.items:
            self.load()

    def _bring_back(self, text: str) -> None:
        self._wanted = text
        self.load()

    def _drop_proposal(self, entry: Listing) -> None:
        if self.view == "proposals" and entry in self.entries.items:
            self._drop(entry)

    def _count_conflicts(self, count: int) -> None:
        self.views.setTabText(
            list(VIEWS).index("conflicts"), f"Conflicts ({count:,})" if count else "Conflicts"
        )

    def _drop(self, *entries: Listing) -> None:
        """Take entries off the list at once, so that the next key press never waits for the engine."""
        left = [other for other in self.entries.items if other not in entries]
        self._list(SearchResult(left, self._total - len(entries)))

    def _wait(self, progress: Progress | None) -> None:
        if progress and self._is_loading:
            self.empty.say(_READING, f"{progress.stage}: {progress.fraction:.0%}")

    def _list(self, found: SearchResult, is_loading: bool = False) -> None:
        """Stay on the same entry if it is still there, and else in the same place."""
        wanted = self._wanted or (self.entries.current or Listing()).text
        places = (place for place, entry in enumerate(found.entries) if entry.text == wanted)
        self._wanted, self._total, self._is_loading = "", found.total, is_loading
        if found.entries != self.entries.items or wanted != (self.entries.current or Listing()).text:
            self.entries.fill(found.entries, next(places, self.entries.position))  # which ends a selection
        more = f", the first {len(found.entries):,} listed" if len(found.entries) < found.total else ""
        total = counted(found.total, "proposal" if self.view == "proposals" else "entry")
        self.summary.setText("" if is_loading else total + more)
        no_match = "Nothing matches", "Try fewer words, or another view."
        why_empty = no_match if self.search.text().strip() else VIEWS[self.view]
        self.empty.say(*((_READING, "") if is_loading else why_empty))
        show_one_of(self, self._body, self.entries if found.entries else self.empty)

    def _display(self) -> None:
        entry, chosen = self.entries.current or Listing(), self.entries.selected
        several = f" {len(chosen):,}" if len(chosen) > 1 else ""
        self._heading.setText(
            f"{len(chosen):,} selected" if several else entry.title or _summarise(entry).tag
        )
        self._remark.setText(_facts(entry))
        self._text.compare(entry.rivals[0] if entry.rivals else entry.text, entry.text)
        self._text.mark(self._painter.terms)
        self._questions.display(Bubble("user", question) for question in entry.questions)
        self._asked.setVisible(bool(entry.questions))
        self._approve.setVisible(any(each.kind == "one-off" for each in chosen))
        self._skip.setVisible(self.view == "proposals" and not several)
        self._edit.setVisible(not entry.retired_in and not several)
        verb = "Undo this change" if entry.kind == "phrase" else "Restore" if entry.retired_in else "Retire"
        self._retire.setText(f"{verb}{several}   {LibraryAction.RETIRE.keys}")

    def _lay_out(self) -> None:
        self.views.setAccessibleName("View")
        for view in VIEWS:
            self.views.addTab(view.capitalize())
        self._body, panes = QStackedWidget(), QWidget()
        listed = frame(column(self.entries, margin=(0, 3, 0, 3)))
        panes.setLayout(row((listed, 3), (self._entry_pane(), 2), gap=16))
        self._body.addWidget(self.empty)
        self._body.addWidget(panes)
        new = action_button(LibraryAction.NEW_MACRO, self.new_macro, icon="plus")
        phrase = action_button(LibraryAction.CHANGE_PHRASE, self.change_phrase, icon="refresh")
        heading = row(label("Library", "title"), 6, (self.summary, 1), phrase, new)
        narrowing = row((row((self.search, 4), (self.order, 1)), 3), (QWidget(), 2), gap=16)
        self.setLayout(
            column(heading, self.views, narrowing, (self._body, 1), gap=10, margin=(24, 16, 24, 16))
        )
        self.setFocusProxy(self.empty)

    def _entry_pane(self) -> QWidget:
        self._heading, self._remark, self._text = (
            Line(kind="heading"),
            label(kind="small", wrap=True),
            fitted_difference(tallest=260),
        )
        self._text.setAccessibleName("Wording")
        self._asked, self._questions = label("Questions that it answered", "section"), ConversationView()
        self._approve = keyed_button(LibraryAction.APPROVE, self.approve, "primary")
        self._edit = keyed_button(LibraryAction.EDIT, self.edit)
        self._skip = keyed_button(LibraryAction.NEXT, self.step)
        self._retire = keyed_button(LibraryAction.RETIRE, self.retire_or_restore)
        buttons = column(self._approve, row(self._edit, self._skip, self._retire, None))
        parts = self._heading, self._remark, 6, self._text, 10, buttons
        card = frame(column(*parts, gap=2, margin=16))
        return frame(column(card, 6, self._asked, (self._questions, 1)), "")

    def _bind_keys(self) -> None:
        handlers: dict[Action, Callable[[], object]] = {
            LibraryAction.APPROVE: self.approve,
            LibraryAction.EDIT: self.edit,
            LibraryAction.RETIRE: self.retire_or_restore,
            LibraryAction.CHANGE_PHRASE: self.change_phrase,
            LibraryAction.NEW_MACRO: self.new_macro,
            LibraryAction.UNDO: self._library_editor.undo,
            LibraryAction.SEARCH: self.search.setFocus,
        }
        for action in bind(self, handlers).values():
            action.setAutoRepeat(False)  # a key held down must not approve every proposal
        bind(self, {LibraryAction.NEXT: self.step, LibraryAction.PREVIOUS: partial(self.step, -1)})


def _summarise(entry: Listing) -> Summary:
    date, text = day(entry.date) if entry.date else "", split_greeting(entry.text)[1] or entry.text
    if entry.would_answer:
        return Summary("Proposal", "warning", "", text, f"Fits {entry.would_answer:,}", date)
    uses = f"{len(entry.example_ids):,}×" if entry.example_ids else ""
    tag: tuple[str, Tint] = (entry.remark, "danger") if entry.rivals else _TAGS[entry.kind]
    return Summary(*tag, entry.title, text, uses, date)


def _facts(entry: Listing) -> str:
    if entry.rivals:
        return f"It contradicts {counted(len(entry.rivals), 'other answer')}, whose words are struck through."
    if entry.kind == "one-off" and not entry.remark:
        fits = f"Would have answered {counted(entry.would_answer, 'ticket')}. " if entry.would_answer else ""
        return fits + _ONE_OFF
    uses = f"Used {counted(len(entry.example_ids), 'time')}" if entry.example_ids else ""
    return " · ".join(filter(None, [entry.remark, uses, _summarise(entry).date]))
