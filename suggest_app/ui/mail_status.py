"""Syncs mail and the helpdesk on a timer, and shows in the status bar how that went."""

import threading
from collections.abc import Callable
from datetime import date, datetime
from functools import partial
from operator import attrgetter
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QDialog, QPushButton, QWidget

from suggest_app.channels.mail import health
from suggest_app.channels.mail.health import MailHealth
from suggest_app.ui import icons
from suggest_app.ui.connect_dialog import ConnectDialog
from suggest_app.ui.outbox_dialog import OutboxDialog
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import button, chip, label, plain_tip, pop_up, row
from suggest_app.workflows import sync

_CHECK_SECONDS = 60
_RETRY_SECONDS = 300  # a wrong password tried every minute can lock the account


class SyncTimer(QObject):
    looked = Signal(object, object)  # the Health before, which is None at first, and now

    def __init__(self, shell: Shell, parent: QObject) -> None:
        super().__init__(parent)
        self.health: MailHealth | None = None
        self._shell, self._is_checking, self._is_closing = shell, False, False
        self._stop = threading.Event()  # of the check at hand
        self._has_failed = False  # the last check raised, so the next must not follow at once
        self._is_held = False  # while a dialog needs the network lane
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.check)
        shell.closing.connect(self._close)
        shell.tasks.subscribe(self, {"mail"}, partial(self._look, send=True))
        shell.tasks.subscribe(self, {"mailbox"}, self._look)
        self._look()

    def check(self) -> None:
        if not (self._is_checking or self._is_closing or self._is_held):
            self._is_checking, self._stop = True, threading.Event()
            self._on_network(sync.sync, self._checked, self._shell.session_id, self._stop)

    def hold(self, dialog: QDialog) -> None:
        """Make way for a dialog that signs in, as reading history would keep it waiting."""
        self._is_held = True
        self._stop.set()
        dialog.finished.connect(self._resume)

    def _resume(self) -> None:
        self._is_held = False
        self.check()

    def _close(self) -> None:
        self._is_closing = True
        self._stop.set()

    def _checked(self, added: int | None) -> None:
        self._is_checking = False
        if added:
            self._shell.tasks.announce("tickets")
        self._has_failed = added is None
        if self._stop.is_set():  # it made way for something else
            self.check()
        self._look()

    def _on_network(self, step: Callable[..., object], done: Callable[[Any], None], *args: object) -> None:
        def failed(cause: str) -> None:
            self._shell.warn(cause)
            done(None)

        self._shell.tasks.network(self, partial(step, self._shell.workspace, *args), done, failed=failed)

    def _look(self, send: bool = False) -> None:
        work = partial(health.read_health, self._shell.workspace)
        self._shell.tasks.database(self, work, partial(self._go_on, send))

    def _go_on(self, send: bool, health: MailHealth) -> None:
        before, self.health = self.health, health
        if before is None and (health.sources or health.waiting):
            self.check()
        elif send and health.waiting:
            if health.helpdesk:  # a reply must not wait for history
                self._stop.set()
            self._on_network(sync.send_outbox, lambda _: self._look(), self._shell.session_id)
        elif sync.has_more_history(health, self._shell.session_id) and not self._has_failed:
            self.check()
        elif not self._timer.isActive() and (health.sources or health.waiting):
            # A helpdesk locks nobody out, and its client keeps to Retry-After by itself.
            is_mail_broken = any(each.error for each in health.sources if each is not health.helpdesk)
            is_stuck = is_mail_broken or (health.obstacle and not (health.helpdesk and health.helpdesk.error))
            self._timer.start(1000 * (_RETRY_SECONDS if is_stuck else _CHECK_SECONDS))
        self.looked.emit(before, health)


class MailStatus(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self.alarm = chip(tint="danger")
        self.arrivals_button = button("", self._open_arrivals, "quiet", "mail")
        self.outbox_button = button("", self.open_outbox, "quiet", "send")
        self.history = label(kind="small")
        self.setLayout(row(self.history, self.outbox_button, self.alarm, self.arrivals_button, gap=4))
        self.alarm.hide()
        self.outbox_button.hide()
        self._sync_timer = SyncTimer(shell, self)
        self._sync_timer.looked.connect(self._show)

    def check_now(self) -> None:
        health = self._sync_timer.health
        if health and not health.sources:
            self._shell.notify("Nothing is connected yet.", "Connect", self._choose_source)
        for source in health.sources if health else ():
            if source.checker and source.session_id != self._shell.session_id:
                self._shell.notify(f"{source.checker}'s desk checks for new tickets every minute.")
        self._sync_timer.check()

    def open_settings(self) -> QDialog:
        from suggest_app.ui.mail_settings import MailSettingsDialog  # the mail libraries are slow to import

        dialog = MailSettingsDialog(self._shell, self.window())
        dialog.open()
        dialog.accepted.connect(self._sync_timer.check)
        return dialog

    def open_helpdesk(self) -> ConnectDialog:
        dialog = ConnectDialog(self._shell, self.window())
        dialog.open()
        self._sync_timer.hold(dialog)
        return dialog

    def _choose_source(self) -> None:
        choices = {"A &helpdesk…": self.open_helpdesk, "A &mailbox or folder…": self.open_settings}
        pop_up(self.arrivals_button, choices)

    def open_outbox(self) -> QDialog:
        dialog = OutboxDialog(self._shell, self.window())
        dialog.open()
        return dialog

    def _open_arrivals(self) -> None:
        if (health := self._sync_timer.health) and health.sources and not health.broken:
            self._sync_timer.check()
        elif health and health.helpdesk and health.helpdesk.error:
            self.open_helpdesk()
        elif health and health.sources:
            self.open_settings()
        else:
            self._choose_source()

    def _show(self, before: MailHealth | None, health: MailHealth) -> None:
        self._show_arrivals(health)
        self._show_outbox(health)
        self.history.setText(health.history.words)
        if before:
            self._announce(before, health)

    def _announce(self, before: MailHealth, health: MailHealth) -> None:
        of_outbox = attrgetter("waiting", "troubled", "drafts", "obstacle")
        if of_outbox(health) != of_outbox(before):
            self._shell.tasks.announce("replies")
        if health.troubled > before.troubled:
            self._shell.warn("A reply may not have reached its customer. Open the outbox to see why.")
        elif health.obstacle and health.obstacle != before.obstacle:
            self._shell.warn(f"Replies are waiting in the outbox. {health.obstacle}")
        elif health.problems and health.problems != before.problems:
            self._shell.warn(health.problems[0])

    def _show_arrivals(self, health: MailHealth) -> None:
        unread = "ticket" if health.helpdesk else "watched file"
        self.alarm.setText("Not receiving" if health.broken else f"A {unread} was not read")
        self.alarm.setVisible(bool(health.problems))
        self.alarm.setToolTip(tip := plain_tip("\n".join(health.problems)))
        if not health.sources:
            _set_button(self.arrivals_button, "Connect…", "mail")
        elif health.broken:
            _set_button(
                self.arrivals_button, f"Last good check: {_when(health.last_good)}", "alert", "danger"
            )
        else:
            _set_button(
                self.arrivals_button,
                f"Checked {_when(health.last_good)}" if health.last_good else "Checking…",
                "mail",
            )
        self.arrivals_button.setToolTip(tip or plain_tip("\n".join(source.name for source in health.sources)))

    def _show_outbox(self, health: MailHealth) -> None:
        self.outbox_button.setVisible(bool(health.troubled or health.waiting or health.drafts))
        if health.troubled:
            _set_button(self.outbox_button, f"Outbox: {health.troubled} to decide", "alert", "danger")
        elif health.drafts:
            _set_button(self.outbox_button, f"Outbox: {health.drafts + health.waiting} not sent yet", "clock")
        else:
            _set_button(self.outbox_button, f"Outbox: {health.waiting} waiting", "clock")


def _set_button(target: QPushButton, text: str, icon: str, color: str = "muted") -> None:
    target.setText(text)
    target.setIcon(icons.icon(icon, color))


def _when(moment: datetime | None) -> str:
    if moment is None:
        return "never"
    local = moment.astimezone()
    return f"{local:%H:%M}" if local.date() == date.today() else f"{local:%d %b, %H:%M}"
