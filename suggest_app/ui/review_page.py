"""Shows the Review page: the queue, one reply in full, and a key for each decision."""

from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QShortcut, QShowEvent
from PySide6.QtWidgets import QLineEdit, QStackedWidget, QWidget

from store.filters import Filter
from store.reviews import Priority, Row
from suggest_app.formatting import counted
from suggest_app.ui.actions import Action, ReviewAction, WindowAction, bind
from suggest_app.ui.conversation_view import Bubble
from suggest_app.ui.dialogs import Dialog, confirm
from suggest_app.ui.filters import DropDown, FilterBar
from suggest_app.ui.library_editor import REUSE_HINT
from suggest_app.ui.review_detail import ReplyPane, TicketPane, summarise
from suggest_app.ui.review_model import ReviewModel
from suggest_app.ui.row_list import RowList, show_one_of
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import (
    Banner,
    EmptyState,
    Line,
    Part,
    action_button,
    button,
    column,
    frame,
    key_cap,
    label,
    row,
)
from suggest_app.ui.wording_dialog import WordingDialog
from suggest_app.workflows import review
from suggest_app.workflows.review import Group, ReplyContext

STATES = {"waiting": "Waiting", "approved": "Approved", "rejected": "Rejected", "all": "All replies"}
FIRST = "first"  # no reply has this id, so the queue opens at its top

REASONS = "Wrong information", "Wrong tone", "Promises too much", "Personal details", "Badly written"
_CONSEQUENCE = "Its text will never be suggested again, to anyone."
_CORRECTING = "What was sent does not change. Its agent is shown your correction."


class ReviewPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self.model = shell, ReviewModel(shell, self)
        self._shown_id = ""
        self._displayed: Row | None = None
        self.state, self.filters = DropDown("Which replies", STATES), FilterBar(shell)
        self.queue: RowList[Group] = RowList("Replies to review", summarise)
        self.ticket = TicketPane()
        self.reply = ReplyPane(self._decisions())
        self.summary, self.last = Line(kind="muted"), label(kind="muted")
        self._lay_out()
        self._bind_keys()
        self._connect()

    @property
    def current(self) -> Row | None:
        group = self.queue.current
        return group[self.ticket.alike.currentRow()] if group else None

    def showEvent(self, event: QShowEvent) -> None:
        self.model.load()

    def approve(self) -> None:
        if group := self.queue.current:
            self.model.approve(group)

    def approve_for_reuse(self) -> None:
        if (group := self.queue.current) and (reply := self.current):
            ask = partial(self._ask_reusable, group, reply)
            self._shell.tasks.model(self, review.reusable_wording, reply.id, done=ask, key="reuse")

    def correct(self) -> None:
        if (group := self.queue.current) and (reply := self.current):
            hint = _CORRECTING
            if len(group) > 1:
                hint += f" The same changes go to the {counted(len(group) - 1, 'reply')} alike."
            self._ask_wording(group, reply, hint, reply.correction or reply.text)

    def reject(self) -> None:
        if (group := self.queue.current) and (reply := self.current):
            reject, spare = partial(self.model.reject, group), partial(self.model.mark_misplaced, reply)
            dialog = ReasonDialog(self, f"Reject {counted(len(group), 'reply')}", reject, spare)
            dialog.open()
            self._shell.tasks.model(dialog, review.times_used, reply.id, done=dialog.warn_of_uses)

    def accept_once(self) -> None:
        if group := self.queue.current:
            self.model.accept_once(group)

    def mark_misplaced(self) -> None:
        if reply := self.current:
            self.model.mark_misplaced(reply)

    def approve_unchanged(self) -> None:
        work = partial(review.unchanged, self._shell.workspace, self.model.filter)
        self._shell.tasks.database(self, work, self._confirm_unchanged, key="unchanged")

    def _ask_wording(self, group: Group, reply: Row, hint: str, text: str) -> None:
        def save() -> None:
            self.model.correct(
                group, reply, dialog.text, partial(self._ask_wording, group, reply, hint, dialog.text)
            )

        dialog = WordingDialog(
            self, "Correct and approve", hint, reply.text, text, "Approve", ticket=self._ticket_of(reply)
        )
        dialog.ask(save)

    def _ask_reusable(self, group: Group, reply: Row, text: str) -> None:
        def save() -> None:
            again = partial(self._ask_reusable, group, reply, dialog.text)
            self.model.approve_for_reuse(group, reply, dialog.text, again)

        if self.isVisible():  # the engine may have been busy for a while
            sent = reply.correction or reply.text
            dialog = WordingDialog(
                self,
                "Approve for reuse",
                REUSE_HINT,
                sent,
                text,
                "Approve for reuse",
                ticket=self._ticket_of(reply),
            )
            dialog.ask(save)

    def _ticket_of(self, reply: Row) -> list[Bubble]:
        """Give the reply's conversation, unless the page has moved on or has yet to read it."""
        return self.ticket.bubbles if self._displayed and self._displayed.id == reply.id else []

    def _confirm_unchanged(self, reply_ids: list[str]) -> None:
        if not reply_ids:
            self._shell.notify("No unchanged pick is waiting.")
            return
        question = f"Approve {counted(len(reply_ids), 'suggestion')} that agents sent word for word?"
        confirm(self, question, "Approve", partial(self.model.approve_all, reply_ids), is_harmless=True)

    def _set_apart(self) -> None:
        if reply := self.current:
            self.model.set_apart(reply)

    def _step_in_group(self, step: int) -> None:
        if count := self.ticket.alike.count():
            self.ticket.alike.setCurrentRow((self.ticket.alike.currentRow() + step) % count)

    def _narrow(self) -> None:
        self.model.state, self.model.filter = self.state.currentData(), self.filters.filter
        self.model.load(show=FIRST)

    def _list(self, show: str) -> None:
        """Stay on the same reply if it is still there, and else in the same place."""
        groups, self._shown_id = self.model.groups, show or self._shown_id
        found = (n for n, group in enumerate(groups) if any(reply.id == self._shown_id for reply in group))
        self.queue.fill(groups, next(found, 0 if show else self.queue.position))
        self._describe()

    def _open_group(self) -> None:
        group = self.queue.current or ()
        self.ticket.list_group(
            group, next((n for n, reply in enumerate(group) if reply.id == self._shown_id), 0)
        )
        self._open_reply()

    def _open_reply(self) -> None:
        if reply := self.current:
            self._shown_id = reply.id
            self.reply.display_sent(reply, self.filters.model_name(reply.model_id) if reply.model_id else "")
            work = partial(review.reply_context, self._shell.workspace, reply)
            self._shell.tasks.read(self, work, partial(self._display, reply), key="reply")

    def _display(self, reply: Row, seen: ReplyContext) -> None:
        if reply != self._displayed:  # a reload must not move what is being read
            self.ticket.display(reply, seen)
        self._displayed = reply
        self.reply.display(reply, seen)

    def _describe(self) -> None:
        model, is_waiting = self.model, self.model.state == "waiting"
        total, listed = model.counts.total(), sum(map(len, model.groups))
        words = f"{total:,} waiting" if is_waiting else counted(total, "reply")
        if listed < total:
            words += f", the first {listed:,} listed"
        elif len(model.groups) < total:
            words += f" in {counted(len(model.groups), 'group')}"
        self.summary.setText(words)
        self._bulk.setText(f"Approve {model.counts[Priority.UNCHANGED]:,} unchanged")
        self._bulk.setVisible(is_waiting and model.counts[Priority.UNCHANGED] > 0)
        self._show_body(is_filtered=model.filter != Filter())

    def _show_body(self, is_filtered: bool) -> None:
        if is_filtered or self.model.state != "waiting":
            self.empty.say("No reply matches", "Choose other filters to see more.")
        else:
            self.empty.say(
                "All reviewed" if self.model.has_log else "No replies yet",
                "Replies wait here as agents send them. Those approved for reuse are suggested at once.",
            )
        self._clear.setVisible(is_filtered)
        show_one_of(self, self._body, self.queue if self.model.groups else self.empty)

    def _lay_out(self) -> None:
        self._bulk = action_button(ReviewAction.APPROVE_UNCHANGED, self.approve_unchanged, icon="check")
        undo = action_button(ReviewAction.UNDO, self.model.undo, "quiet", "undo")
        export = action_button(
            WindowAction.EXPORT, partial(self._shell.requested.emit, WindowAction.EXPORT), icon="export"
        )
        self._clear = button("Clear the filters", self.filters.clear)
        self.empty, self._body, panes = EmptyState("done", "", "", self._clear), QStackedWidget(), QWidget()
        heading = row(label("Review", "title"), 6, (self.summary, 1), self.last, undo, self._bulk, export)
        narrowing = row((self.state, 2), (self.filters, 13))
        self.setLayout(column(heading, narrowing, 2, (self._body, 1), gap=10, margin=(24, 16, 24, 16)))
        # From the outside in, as Qt styles a widget again whenever one around it gets a parent.
        self._body.addWidget(self.empty)
        self._body.addWidget(panes)
        listed = frame(column(self.queue, margin=(0, 3, 0, 3)))
        panes.setLayout(row((listed, 27), (self.ticket, 33), (self.reply, 40), gap=16))

    def _decisions(self) -> dict[Action, Callable[[], object]]:
        return {
            ReviewAction.APPROVE: self.approve,
            ReviewAction.REUSE: self.approve_for_reuse,
            ReviewAction.CORRECT: self.correct,
            ReviewAction.ONCE: self.accept_once,
            ReviewAction.MISPLACED: self.mark_misplaced,
            ReviewAction.REJECT: self.reject,
            ReviewAction.UNDO: self.model.undo,
            ReviewAction.SET_APART: self._set_apart,
            ReviewAction.APPROVE_UNCHANGED: self.approve_unchanged,
        }

    def _bind_keys(self) -> None:
        for action in bind(self, self._decisions()).values():
            action.setAutoRepeat(False)  # a key held down must not approve the whole day
        moving: dict[ReviewAction, Callable[[], object]] = {
            ReviewAction.NEXT: lambda: self.queue.go_to(self.queue.position + 1),
            ReviewAction.PREVIOUS: lambda: self.queue.go_to(self.queue.position - 1),
            ReviewAction.NEXT_ALIKE: partial(self._step_in_group, 1),
            ReviewAction.PREVIOUS_ALIKE: partial(self._step_in_group, -1),
            ReviewAction.SEARCH: self.filters.text.setFocus,
        }
        bind(self, moving)

    def _connect(self) -> None:
        self.model.changed.connect(self._list)
        self.model.told.connect(self.last.setText)
        self._shell.watch(self, {"queue", "library", "replies"}, self.model.catch_up)
        self.queue.moved.connect(self._open_group)
        self.ticket.alike.currentRowChanged.connect(self._open_reply)
        self.state.currentIndexChanged.connect(self._narrow)
        self.filters.changed.connect(self._narrow)
        self.filters.text.returnPressed.connect(self.setFocus)
        for choice in self.findChildren(DropDown):
            choice.closed.connect(self.setFocus)
        self.setFocusProxy(self.empty)


class ReasonDialog(Dialog):
    """Asks why a reply is rejected. Each usual reason has a digit, and the last digit takes any other."""

    def __init__(
        self,
        parent: QWidget,
        heading: str,
        on_reason: Callable[[str], object],
        on_misplaced: Callable[[], object],
    ) -> None:
        super().__init__(parent, "Reject")
        self._on_reason = on_reason
        self.other = QLineEdit(placeholderText="Another reason, then Enter")
        self.other.setAccessibleName("Another reason")
        self.other.returnPressed.connect(lambda: self._give(self.other.text().strip()))
        usual = [button(reason, partial(self._give, reason)) for reason in REASONS]
        lines: list[Part] = [
            row(label(str(n), "key"), (part, 1)) for n, part in enumerate([*usual, self.other], 1)
        ]
        hint, self.uses = label(_CONSEQUENCE, "muted", wrap=True), Banner()
        spare = button("It was only wrong for this ticket: bar nothing", self.accept)
        spare.clicked.connect(lambda: on_misplaced())
        lines += [6, row(key_cap(ReviewAction.MISPLACED), (spare, 1))]
        self.setLayout(column(label(heading, "heading"), hint, self.uses, 6, *lines, margin=20))
        QShortcut(ReviewAction.MISPLACED.keys, self, spare.click)
        for digit, act in enumerate([*(each.click for each in usual), self.other.setFocus], 1):
            QShortcut(str(digit), self, act)
        usual[0].setFocus()

    def warn_of_uses(self, count: int) -> None:
        if count:
            self.uses.say(f"This takes a reply out of the library that was used {counted(count, 'time')}.")

    def _give(self, reason: str) -> None:
        if reason:
            self.accept()
            self._on_reason(reason)
