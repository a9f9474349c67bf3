"""Shows the open ticket: header, conversation, editor and suggestions, and the customer's other tickets."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QFrame, QListWidget, QPushButton, QSplitter, QWidget

from suggest_app import formatting
from suggest_app.formatting import day, one_line
from suggest_app.ui.actions import DeskAction, WindowAction
from suggest_app.ui.desk.autosave import Autosave
from suggest_app.ui.desk.composer import Composer
from suggest_app.ui.desk.conflict_banner import ConflictBanner
from suggest_app.ui.desk.prefetcher import Prefetcher
from suggest_app.ui.desk.snooze_dialog import soon
from suggest_app.ui.desk.suggestion_panel import SuggestionPanel
from suggest_app.ui.desk.ticket_conversation import TicketConversation
from suggest_app.ui.dialogs import Dialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import (
    Banner,
    Line,
    action_button,
    button,
    chip,
    column,
    plain_tip,
    prose,
    row,
    set_kind,
)
from suggest_app.workflows import tickets
from suggest_app.workflows.assistance import Offer
from suggest_app.workflows.queue import QueueEntry
from suggest_app.workflows.tickets import Ticket

_LEAST_ABOVE = 170  # pixels that the customer's words keep when the editor grows
_LEAST_WIDTH = 460  # pixels that the header's buttons need
_LONGEST_TITLE = 90  # characters, which wrap to about three lines; the tooltip has the rest
_MARGINS = 16, 8, 16, 14


class TicketHeader(QFrame):
    asked = Signal(object)  # a Desk action

    def __init__(self) -> None:
        super().__init__()
        set_kind(self, "header")
        self.setMinimumHeight(80)
        self.subject, self.customer, self.state = prose(kind="heading"), Line(kind="muted"), chip()
        self.earlier = self._button(DeskAction.EARLIER, "history")
        self.snooze, self._close = (
            self._button(DeskAction.SNOOZE, "clock", "Snooze"),
            self._button(DeskAction.CLOSE, "check", "Close"),
        )
        self.assignee = self._button(DeskAction.ASSIGN, "user")
        top = row((self.subject, 1), self.snooze, self._close, self._button(DeskAction.NEXT, "skip"), gap=0)
        self.number = self._button(DeskAction.OPEN_THERE, "export")
        bottom = row(self.state, self.number, (self.customer, 1), self.earlier, self.assignee, gap=6)
        self.setLayout(column(top, bottom, gap=2, margin=(18, 10, 10, 10)))

    def display(self, ticket: Ticket) -> None:
        entry = ticket.entry
        self.subject.setText(one_line(entry.title, _LONGEST_TITLE) or "No subject")
        self.subject.setToolTip(plain_tip(entry.title))
        self.customer.setText(
            " · ".join(dict.fromkeys(filter(None, [entry.customer, entry.customer_address])))
        )
        until = (
            f" until {soon(entry.snoozed_until)}" if entry.state == "snoozed" and entry.snoozed_until else ""
        )
        self.state.setText(formatting.TICKET_STATES.get(entry.state, "") + until)
        self.state.setVisible(entry.state != "open")
        self.number.setText(f"#{ticket.route.number[:20]}")
        self.number.setVisible(bool(ticket.route.number))
        self.earlier.setText(f"{len(ticket.earlier)} earlier")
        self.earlier.setVisible(bool(ticket.earlier))
        self.assignee.setText((entry.assignee or "Unassigned")[:20].replace("&", "&&"))
        self._close.setText("Close" if entry.state in ("open", "waiting") else "Reopen")

    def _button(self, action: DeskAction, icon: str, text: str | None = None) -> QPushButton:
        return action_button(action, lambda: self.asked.emit(action), "quiet", icon, text)


class CompactHeader(QFrame):
    """Says whose ticket the compact window shows, in one line."""

    asked = Signal(object)  # a Desk action

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.title = Line(kind="strong")
        paste = action_button(
            DeskAction.PASTE, lambda: self.asked.emit(DeskAction.PASTE), "quiet", "plus", ""
        )
        widen = partial(shell.requested.emit, WindowAction.COMPACT)
        full = action_button(WindowAction.COMPACT, widen, "quiet", text="Full window")
        self.setLayout(row((self.title, 1), paste, full, gap=0, margin=(14, 4, 6, 0)))
        self.hide()

    def display(self, ticket: Ticket) -> None:
        self.title.setText(f"{ticket.entry.customer} · {ticket.entry.preview or ticket.entry.subject}")


class WritingSplitter(QSplitter):
    """Lets the editor at its foot grow with the draft, and go back to the height that the agent gave it."""

    def __init__(self, conversation: QWidget, composer: Composer) -> None:
        super().__init__(Qt.Orientation.Vertical, childrenCollapsible=False)
        set_kind(self, "gap")
        self._composer, self._grown = composer, 0  # pixels that the editor has beyond its usual height
        self.addWidget(conversation)
        self.addWidget(composer)
        self.setStretchFactor(0, 1)
        self.setSizes([390, 160])
        composer.reshaped.connect(self.follow_draft)
        self.splitterMoved.connect(self._keep)

    def follow_draft(self) -> None:
        *_, above, below = self.sizes()
        if self.isVisible():
            wanted = min(self._composer.wanted_height, above + below - _LEAST_ABOVE)
            self._grow(max(wanted - below, -self._grown))

    def shrink(self) -> None:
        self._grow(-self._grown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.follow_draft()

    def _grow(self, pixels: int) -> None:
        if pixels:
            *others, above, below = self.sizes()
            self.setSizes([*others, above - pixels, below + pixels])
            self._grown += self.sizes()[-1] - below

    def _keep(self) -> None:
        self._grown = 0


class TicketView(QSplitter):
    def __init__(self, shell: Shell, prefetcher: Prefetcher) -> None:
        super().__init__(childrenCollapsible=False, handleWidth=1)
        self.header, self.conversation = TicketHeader(), TicketConversation(shell)
        self.compact_header = CompactHeader(shell)
        self._full_sizes: list[list[int]] = []  # of the two splitters, while the window is compact
        self.concerns, self.conflict_banner = Banner("danger"), ConflictBanner(shell)
        self.composer, self.suggestions = Composer(shell), SuggestionPanel(shell, prefetcher)
        self.autosave = Autosave(shell, self.composer, self.suggestions)
        self.suggestions.shown.connect(self._show_concerns)
        self.setFocusProxy(self.composer)
        self._build()

    @property
    def ticket(self) -> Ticket | None:
        return self.autosave.ticket

    def display(self, ticket: Ticket) -> None:
        before = self.ticket
        if ticket == before:
            return
        self.header.display(ticket)
        self.compact_header.display(ticket)
        self.conversation.open(ticket)
        if not before or before.id != ticket.id:
            self.concerns.hide()
            self.conflict_banner.open(ticket)
            self.autosave.open(ticket)
            return
        self.conflict_banner.follow(ticket)
        self.autosave.follow(ticket)
        if ticket.entry.claimed_by != before.entry.claimed_by:
            self.composer.update_hint()  # which may still ask for a takeover

    def set_compact(self, is_on: bool) -> None:
        """Put the cards above the editor, and hide all that the other helpdesk shows anyway."""
        self.stack.shrink()
        sizes, self._full_sizes = self._full_sizes, [self.sizes(), self.stack.sizes()]
        for part in (self.header, self.conversation):
            part.setVisible(not is_on)
        self.suggestions.references.set_compact(is_on)
        self.compact_header.setVisible(is_on)
        self.composer.set_compact(is_on)
        self._middle.setMinimumWidth(0 if is_on else _LEAST_WIDTH)
        if is_on:
            self.stack.insertWidget(1, self.suggestions)
            self.stack.setSizes([0, 460, 160])
        else:
            self.addWidget(self.suggestions)
            self.setSizes(sizes[0])
            self.stack.setSizes(sizes[1])
        self.stack.follow_draft()
        self._body.setContentsMargins(*((4, 0, 4, 6) if is_on else _MARGINS))
        self.updateGeometry()

    @property
    def menu_anchor(self) -> QWidget:
        """Give the part of the header under which a menu about the ticket opens."""
        return self.header.assignee if self.header.isVisible() else self.compact_header

    def _show_concerns(self, offer: Offer) -> None:
        concerns = " and ".join(offer.suggestions.concerns)
        self.concerns.say(concerns and f"Take care: possible {concerns}. Read it closely before you answer.")

    def _build(self) -> None:
        self.stack = WritingSplitter(self.conversation, self.composer)
        self._body = column(self.concerns, self.conflict_banner, (self.stack, 1), gap=6, margin=_MARGINS)
        self._middle = QWidget()
        self._middle.setMinimumWidth(_LEAST_WIDTH)
        self._middle.setLayout(column(self.header, self.compact_header, (self._body, 1), gap=0))
        self.addWidget(self._middle)
        self.addWidget(self.suggestions)
        self.setStretchFactor(0, 3)
        self.setStretchFactor(1, 1)
        self.setSizes([520, 390])


class EarlierTickets(Dialog):
    def __init__(self, shell: Shell, parent: QWidget, current: tickets.Ticket) -> None:
        super().__init__(parent, "Earlier tickets")
        self._shell, self._entries = shell, current.earlier
        self.conversation = TicketConversation(shell)
        self.list = QListWidget()
        self.list.setAccessibleName("Earlier tickets")
        self.list.setMaximumWidth(270)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.addItems([_describe(entry) for entry in self._entries])
        self.list.currentRowChanged.connect(self._read)
        self.list.setCurrentRow(0)
        title = Line(f"Other tickets from {current.entry.customer}", "heading")
        body = row(self.list, (self.conversation, 1), gap=16)
        self.setLayout(column(title, (body, 1), row(None, button("Close", self.accept)), gap=14, margin=20))
        self.resize(880, 540)

    def _read(self, position: int) -> None:
        work = partial(tickets.read, self._shell.workspace, self._entries[position].id)
        self._shell.tasks.read(
            self, work, lambda found: self.conversation.open(found) if found else None, key="read"
        )


def _describe(entry: QueueEntry) -> str:
    title = one_line(entry.title)
    return f"{title}\n{day(entry.created_at)} · {formatting.TICKET_STATES.get(entry.state, 'Open')}"
