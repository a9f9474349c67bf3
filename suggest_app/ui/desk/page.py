"""The Desk page, where an agent works: the queue at the left, and the open ticket or why there is none."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QStackedWidget, QWidget

from suggest_app.ui.actions import ARTICLES, INSERTS, PICKS, DeskAction, WindowAction, bind
from suggest_app.ui.desk.claim import Claim
from suggest_app.ui.desk.prefetcher import AHEAD, Prefetcher
from suggest_app.ui.desk.queue_commands import QueueCommands
from suggest_app.ui.desk.queue_panel import QueuePanel
from suggest_app.ui.desk.ticket_commands import TicketCommands
from suggest_app.ui.desk.ticket_view import TicketView
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import EmptyState, Glyph, action_button, row
from suggest_app.workflows import queue
from suggest_app.workflows.tickets import Ticket


@dataclass(frozen=True)
class DeskLayout:
    sizes: list[list[int]] = field(default_factory=list)


class DeskPage(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._prefetcher = shell, Prefetcher(shell)
        self.queue, self.view = QueuePanel(shell), TicketView(shell, self._prefetcher)
        self._commands = TicketCommands(shell, self.queue, self.view)
        self._queue_commands = QueueCommands(shell, self.queue, self.view, self._commands)
        self._claim = Claim(shell, self.queue, self.view, self._catch_up)
        IdleTimer(shell, self.queue).start()
        self._is_outdated = False
        self._actions = bind(self, self._handlers())
        for action in (
            DeskAction.SEND,
            DeskAction.SEND_AND_CLOSE,
            DeskAction.CLOSE,
            DeskAction.PASTE,
            DeskAction.FLAG,
        ):
            self._actions[action].setAutoRepeat(False)
        self._build()
        self._connect()

    def showEvent(self, event: QShowEvent) -> None:
        self.window().addAction(self._actions[DeskAction.UNDO])  # its notice stays when another page is shown
        self._renew_offers()
        self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self.isHidden():  # for another page, where no ticket is being worked on
            self._claim.update()

    def refresh(self) -> None:
        self.queue.refresh()
        self._read_current()

    def set_compact(self, is_on: bool) -> None:
        self.queue.setVisible(not is_on)
        self.view.set_compact(is_on)
        self.empty.is_compact = is_on
        self.empty.explain()

    def _catch_up(self) -> None:
        if self.isVisible():
            self.queue.catch_up()
            self._read_current()

    def _forget_erased(self) -> None:
        self._prefetcher.tickets.clear()
        self._commands.undo_send.forget_cards()
        self.refresh()

    def _outdate_offers(self) -> None:
        self._is_outdated = True
        self._renew_offers()

    def _renew_offers(self) -> None:
        if self._is_outdated and self.isVisible():
            self._is_outdated = False
            self._prefetcher.forget_offers()

    def _open(self, ticket_id: str | None) -> None:
        """Show a ticket at once if it was read ahead, and read it again in case it has changed."""
        self._shell.open_ticket_id = ticket_id or ""
        if not self.view.ticket or self.view.ticket.id != ticket_id:
            self.view.autosave.leave()
            self.view.composer.lock(ticket_id not in self._prefetcher.tickets)  # until it is this ticket's
            if ticket_id is None or ticket_id in self._prefetcher.tickets:
                self._display(ticket_id, self._prefetcher.tickets.get(ticket_id or ""))
            elif self._shell.tasks.outage.cause:
                self._show_pane(self.empty)
            self._read_current()
            self._claim.update()

    def _read_current(self) -> None:
        if ticket_id := self.queue.current:
            self._prefetcher.read(ticket_id, partial(self._display, ticket_id))

    def _display(self, ticket_id: str | None, ticket: Ticket | None) -> None:
        if ticket_id != self.queue.current:
            return
        if ticket:
            self.view.display(ticket)
            self.view.composer.lock(False)
            self._work_ahead()
            self._claim.follow(ticket)
        elif ticket_id:
            self.queue.go_on()
            return
        self._show_pane(self.view if ticket else self.empty)

    def _work_ahead(self) -> None:
        if self.view.ticket:
            entries = {entry.id: entry for entry in self.queue.model.entries}
            self._prefetcher.work_ahead([entries[each] for each in self.queue.following(AHEAD)])

    def _show_pane(self, pane: QWidget) -> None:
        if pane is self.empty:
            self.empty.explain()
        if pane is not self._panes.currentWidget():
            in_queue = self.queue.isAncestorOf(self.window().focusWidget())
            self._panes.setCurrentWidget(pane)
            if not in_queue and self.isVisible():
                pane.setFocus()

    def _remember(self) -> None:
        self.view.autosave.leave()
        self.view.stack.shrink()
        layout = DeskLayout([splitter.sizes() for splitter in self._splitters])
        if all(map(all, layout.sizes)):
            self._shell.tasks.database(self, partial(self._shell.workspace.save, layout))

    def _handlers(self) -> dict[DeskAction, Callable[[], object]]:
        """Give each action its handler, in the menu's order."""
        commands, cards, composer = self._commands, self.view.suggestions, self.view.composer
        references, conversation = cards.references, self.view.conversation
        on_ticket: dict[DeskAction, Callable[[Ticket], object]] = {
            **{action: lambda _, n=n: cards.pick(n) for n, action in enumerate(PICKS)},
            **{action: lambda _, n=n: cards.insert(n) for n, action in enumerate(INSERTS)},
            DeskAction.MORE: lambda _: cards.more(),
            DeskAction.FLAG: lambda _: cards.flag_one(),
            DeskAction.SOURCES: lambda _: cards.toggle_questions(),
            DeskAction.STEER: lambda _: cards.steering.start(),
            DeskAction.UNSTEER: lambda _: cards.steering.clear(),
            DeskAction.REQUEST: lambda _: cards.letter.next_request(),
            DeskAction.ANSWER: lambda _: cards.letter.switch(1),
            DeskAction.ANSWER_BACK: lambda _: cards.letter.switch(-1),
            **{action: lambda _, n=n: references.open_article(n) for n, action in enumerate(ARTICLES)},
            DeskAction.LINK: lambda _: references.insert_link(),
            DeskAction.PASSAGE: lambda _: references.insert_passage(),
            DeskAction.SIMILAR: lambda _: references.next_paragraph(),
            DeskAction.BORROW: lambda _: references.take_paragraph(),
            DeskAction.TONE_DOWN: lambda _: cards.nudge_tone(-1),
            DeskAction.TONE_UP: lambda _: cards.nudge_tone(1),
            DeskAction.TONE_AUTO: lambda _: cards.set_tone(None),
            DeskAction.REWRITE: lambda _: self.view.autosave.rewrite(),
            DeskAction.READ_ON: lambda _: conversation.turn_page(1),
            DeskAction.READ_BACK: lambda _: conversation.turn_page(-1),
            DeskAction.PICTURES: lambda _: conversation.show_pictures(),
            DeskAction.EARLIER: commands.show_earlier,
            DeskAction.ADDRESS: lambda _: composer.toggle_fields(),
            DeskAction.ATTACH: lambda _: composer.files.pick(),
            DeskAction.NOTE: lambda _: composer.switch(not composer.is_note),
            DeskAction.COPY: commands.copy,
            DeskAction.SEND: commands.send,
            DeskAction.SEND_AND_CLOSE: partial(commands.send, closes=True),
            DeskAction.SNOOZE: commands.snooze,
            DeskAction.OPEN_THERE: commands.open_in_helpdesk,
            DeskAction.DELETE: commands.delete_pasted,
        }
        return {action: partial(self._with_ticket, handler) for action, handler in on_ticket.items()} | {
            DeskAction.CLOSE: self._queue_commands.close,
            DeskAction.MINE: self._queue_commands.assign_to_me,
            DeskAction.ASSIGN: self._queue_commands.assign,
            DeskAction.TAKE_OVER: partial(self._with_ticket, commands.take_over),
            DeskAction.UNDO: commands.undo,
            DeskAction.SELECT: self.queue.select_and_step,
            DeskAction.SELECT_NONE: self.queue.clear_selection,
            DeskAction.NEXT: partial(self.queue.step, 1),
            DeskAction.PREVIOUS: partial(self.queue.step, -1),
            DeskAction.VIEW: self.queue.next_view,
            DeskAction.SEARCH: self.queue.start_search,
            DeskAction.PASTE: commands.paste,
        }

    def _with_ticket(self, handler: Callable[[Ticket], object]) -> None:
        if self.view.ticket:
            handler(self.view.ticket)

    def _build(self) -> None:
        self.empty = NoTicket(self._shell, self.queue)
        self._panes, splitter = QStackedWidget(), QSplitter(childrenCollapsible=False, handleWidth=1)
        for pane in (QWidget(), self.empty, self.view):  # blank until the first rows arrive
            self._panes.addWidget(pane)
        splitter.addWidget(self.queue)
        splitter.addWidget(self._panes)
        splitter.setStretchFactor(1, 1)
        splitter.setSizes([300, 910])
        self._splitters = splitter, self.view, self.view.stack
        for each, sizes in zip(self._splitters, self._shell.workspace.load(DeskLayout).sizes, strict=False):
            each.setSizes(sizes)
        self.setLayout(row(splitter))
        self.setFocusProxy(self.view)

    def _connect(self) -> None:
        self.queue.chosen.connect(self._open)
        self.queue.entered.connect(self.view.setFocus)
        self.queue.model.updated.connect(self._work_ahead)
        for outcome in (self._commands.undo_send.logged, self._commands.undo_send.returned):
            outcome.connect(lambda each, *_: self._prefetcher.tickets.pop(each, None))
        self._commands.undo_send.returned.connect(lambda *_: self._claim.update())
        self.queue.paste_asked.connect(self._commands.paste)
        for part in (
            self.queue,
            self.view.header,
            self.view.compact_header,
            self.view.conflict_banner,
            self.view.composer,
        ):
            part.asked.connect(lambda action: self._actions[action].trigger())
        self._shell.watch(self, {"tickets", "replies"}, self.refresh)
        self._shell.watch(self, {"queue"}, self._catch_up)
        self._shell.tasks.subscribe(self, {"erasure"}, self._forget_erased)
        self._shell.tasks.subscribe(self, {"library", "models"}, self._outdate_offers)
        self._shell.closing.connect(self._remember)


class NoTicket(EmptyState):
    def __init__(self, shell: Shell, panel: QueuePanel) -> None:
        ask = shell.requested.emit
        self._ways_in = (
            action_button(WindowAction.HELPDESK, partial(ask, WindowAction.HELPDESK), "primary"),
            action_button(WindowAction.IMPORT, partial(ask, WindowAction.IMPORT), icon="import"),
            action_button(DeskAction.PASTE, panel.paste_asked.emit, icon="copy", text="Paste a ticket"),
            action_button(
                WindowAction.MAIL, partial(ask, WindowAction.MAIL), icon="mail", text="Connect a mailbox…"
            ),
        )
        super().__init__("inbox", "", "", *self._ways_in)
        self._outage, self._model = shell.tasks.outage, panel.model
        self._panel, self.is_compact = panel, False
        panel.model.updated.connect(self.explain)
        panel.health_read.connect(self.explain)

    def explain(self) -> None:
        health = self._panel.health
        if self._outage.cause:
            self.say("Waiting for the database", "The next ticket opens once it is back.")
        elif self._model.entries:
            self.say("Your colleagues have the rest", "The next ticket that is free opens by itself.")
        elif self._model.words or self._model.view != "open":
            self.say("No tickets here", "Choose another view, or bring some in.")
        elif health and health.broken:
            self.say("Not receiving", f"Customers may be waiting. {health.problems[0]}")
        elif self.is_compact:
            self.say(
                "Ready for a ticket", f"Copy it in your helpdesk, then press {DeskAction.PASTE.native_keys}."
            )
        elif health and health.sources:
            self.say("All caught up", f"{health.history.words or 'New tickets appear by themselves'}.")
        else:
            self.say(
                "All caught up", "New tickets appear by themselves once a helpdesk or mailbox is connected."
            )
        self.text.setMinimumHeight(self.text.heightForWidth(self.text.maximumWidth()))  # Qt assumes it wider
        for glyph in self.findChildren(Glyph):
            glyph.change(*(("alert", "danger") if health and health.broken else ("inbox", "accent")))
        for button in self._ways_in:
            fits = not self.is_compact or button is self._ways_in[2]
            button.setVisible(fits and not (self._outage.cause or self._model.entries))


class IdleTimer(QTimer):
    """Ages the waits in the queue, looks for grave matters, and indexes messages for the search."""

    def __init__(self, shell: Shell, panel: QueuePanel) -> None:
        super().__init__(panel, interval=10_000)
        self._shell = shell
        self.timeout.connect(panel.list.viewport().update)
        self.timeout.connect(panel.model.triage)
        self.timeout.connect(lambda: self._index(shell.tasks.idle))

    def _index(self, goes_on: bool) -> None:
        if goes_on:
            work = partial(queue.index_more, self._shell.workspace)
            self._shell.tasks.database(self, work, self._index, key="index")
