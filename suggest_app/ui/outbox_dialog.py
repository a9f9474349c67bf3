"""Lists the replies and notes that have not gone, or may not have, for a person to decide about."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QStackedWidget, QWidget

from suggest_app.channels import outbox
from suggest_app.channels.outbox import Decision, OutboxEntry, words_for
from suggest_app.formatting import moment
from suggest_app.ui import icons
from suggest_app.ui.dialogs import Dialog, confirm
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import Banner, EmptyState, Line, button, column, label, row

_ADVICE = {
    "unknown": "The customer may or may not have it, so Suggest will not send it again by itself. "
    "Look in the Sent folder or the server's log, then decide.",
    "failed": "The customer does not have it.",
    "bounced": "It came back undelivered. The ticket holds the report.",
    "drafted": "It was saved as a draft. Send it from your mail program, then say so here.",
    "queued": "It goes out at the next check.",
    "deferred": "Suggest will try again.",
    "sending": "It is being handed to the server.",
}
_HELPDESK_ADVICE = {
    "unknown": "The helpdesk did not say whether it took it, and does not show it yet. Suggest keeps "
    "looking, and will not post it again by itself.",
    "failed": "It was not posted.",
    "bounced": "Open the ticket in the helpdesk to see why.",
    "queued": "It goes out at its writer's next check.",
}


def open_draft(shell: Shell, path: Path) -> None:
    """Open an .eml draft in the agent's own mail program."""
    if not QDesktopServices.openUrl(QUrl.fromLocalFile(path)):
        shell.warn(f"No mail program opened the reply. Open and send {path} yourself.")


def _readers(entry: OutboxEntry) -> list[str]:
    return ["the team, as a private note"] if entry.is_note else entry.recipients


class OutboxDialog(Dialog):
    def __init__(self, shell: Shell, parent: QWidget) -> None:
        super().__init__(parent, "Outbox")
        self._shell = shell
        self._entries: list[OutboxEntry] = []
        self.list = QListWidget()
        self.list.setAccessibleName("Unsent mail")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentRowChanged.connect(self._show_entry)
        self._pages = QStackedWidget()
        self._pages.addWidget(EmptyState("done", "The outbox is empty", "No reply is waiting or in doubt."))
        self._pages.addWidget(self._build_entries())
        close = row(None, button("Close", self.accept))
        self.setLayout(column(label("Outbox", "heading"), (self._pages, 1), close, gap=12, margin=20))
        self.resize(820, 480)
        shell.tasks.subscribe(self, {"mail", "replies"}, self._refresh)
        self._refresh()

    def _build_entries(self) -> QWidget:
        self._subject, self._recipients, self.advice = Line(kind="strong"), Line(kind="muted"), Banner()
        self._text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self._text.setAccessibleName("The reply")
        self.sent_button = button("It was sent", partial(self._settle, "sent"), icon="check")
        self.again_button = button("Send again…", self._ask_to_send, icon="send")
        self.open_button = button("Open draft", self._open_draft, icon="mail")
        self.discard_button = button("Discard and reopen", partial(self._settle, "discard"), "danger")
        decisions = row(self.sent_button, self.again_button, self.open_button, None, self.discard_button)
        detail = column(self._subject, self._recipients, self.advice, (self._text, 1), decisions)
        page = QWidget()
        page.setLayout(row((self.list, 1), (detail, 2), gap=16))
        return page

    def _refresh(self) -> None:
        self._shell.tasks.database(
            self, partial(outbox.unsettled, self._shell.workspace, outbox.EVERY), self._fill, key="rows"
        )

    def _fill(self, entries: list[OutboxEntry]) -> None:
        chosen = self._entries[self.list.currentRow()].reply_id if self._entries else None
        self.list.clear()
        self._entries = sorted(entries, key=lambda entry: not entry.troubled)
        for entry in self._entries:
            icon = icons.icon("alert", "danger") if entry.troubled else icons.icon("clock")
            QListWidgetItem(icon, f"{words_for(entry.state, entry.since)}\n{_readers(entry)[0]}", self.list)
        ids = [entry.reply_id for entry in self._entries]
        self.list.setCurrentRow(ids.index(chosen) if chosen in ids else 0)
        self._pages.setCurrentIndex(bool(entries))

    def _show_entry(self, position: int) -> None:
        if position < 0:
            return
        entry = self._entries[position]
        self._subject.setText(entry.subject or "No subject")
        self._recipients.setText(f"To {', '.join(_readers(entry))} · {moment(entry.since)}")
        self._text.setPlainText(entry.text)
        words = _ADVICE | (_HELPDESK_ADVICE if entry.transport == "helpdesk" else {})
        advice = f"{words[entry.state]}\n{entry.detail}".strip()
        self.advice.say(advice, "warning" if entry.troubled else "neutral")
        self.sent_button.setVisible(entry.state in ("unknown", "bounced", "drafted"))
        self.sent_button.setText("Only a copy bounced" if entry.state == "bounced" else "It was sent")
        self.discard_button.setText("Discard" if entry.is_note else "Discard and reopen")
        self.open_button.setVisible(entry.state == "drafted")
        self.again_button.setVisible(entry.troubled)
        self.discard_button.setVisible(entry.state != "sending")

    def _open_draft(self) -> None:
        reply_id = self._entries[self.list.currentRow()].reply_id
        work = partial(outbox.restore_draft, self._shell.workspace, reply_id)
        self._shell.tasks.database(self, work, partial(open_draft, self._shell))

    def _ask_to_send(self) -> None:
        entry = self._entries[self.list.currentRow()]
        risk = " If the first one arrived, they will have it twice." if entry.state != "failed" else ""
        question = f"Send this to {', '.join(_readers(entry))} again?{risk}"
        confirm(self, question, "Send again", partial(self._settle, "again", entry))

    def _settle(self, decision: Decision, entry: OutboxEntry | None = None) -> None:
        work = partial(
            outbox.settle, self._shell.workspace, entry or self._entries[self.list.currentRow()], decision
        )
        self._shell.tasks.database(self, work, changes=["mail", "tickets"])
