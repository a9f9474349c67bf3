"""The box where the agent writes, with the mail's fields, its files, the tone meter and the Send button.

A private note has its own field and its own files, so neither can go out with a reply.
"""

from functools import partial

from PySide6.QtCore import QEvent, QSize, Qt, Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy

from suggest_app import formatting
from suggest_app.channels.protocol import Route
from suggest_app.formatting import one_line
from suggest_app.placeholders import BLANK
from suggest_app.ui.actions import DeskAction, EditorAction
from suggest_app.ui.desk.address_fields import AddressFields
from suggest_app.ui.desk.attachment_bar import AttachmentBar, holds_files
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.desk.proofreader import Proofreader
from suggest_app.ui.desk.rewrite_preview import RewritePreview
from suggest_app.ui.desk.snippet_list import SnippetList
from suggest_app.ui.dialogs import accept_files
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import (
    action_button,
    announce,
    button,
    column,
    label,
    plain_tip,
    pop_up,
    row,
    set_kind,
)
from suggest_app.workflows.drafts import Draft
from suggest_app.workflows.tickets import Ticket

_VERBS = {"clipboard": "Copy and next", "draft": "Save mail and next", "smtp": "Send", "helpdesk": "Send"}
_PROMPT = f"Write a reply, press {DeskAction.PICK_1.native_keys} for a suggestion, or type / to search"
WILL_ASK = "You will be asked whom this goes to."
CHECK_BORROWED = "Check the marked text: it was written for another customer."
ENGLISH_ONLY = "Tone and spelling know only English."

_LEAST_HEIGHT = 140  # pixels, with three lines of text
METER_WIDTH = 140  # pixels, with the longest name of a tone


class Composer(QFrame):
    asked = Signal(object)  # a Desk action
    reshaped = Signal()  # `wanted_height` may have changed

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setMinimumHeight(_LEAST_HEIGHT)
        self.setAcceptDrops(True)
        self.reply = Editor("Reply", _PROMPT)
        self.note = Editor("Private note", "Only your team sees a note. It is never learned from.")
        self.fields, self.files = AddressFields(), AttachmentBar(shell)
        self.snippets = SnippetList(shell, self.reply)
        self.proofreader = Proofreader(shell, self.reply)
        self.rewrite_preview = RewritePreview(shell, self.reply)
        self._route = Route("clipboard")
        self._build()
        self.proofreader.tone_read.connect(self.meter.set_tone)
        self.proofreader.declined.connect(lambda: self._say(ENGLISH_ONLY, "small"))
        self.proofreader.advised.connect(self.update_hint)
        self.reply.edited.connect(self.update_hint)
        self.rewrite_preview.declined.connect(lambda reason: self._say(reason, "small"))
        for way in (self.send, self._other_ways):  # nobody sends what they cannot see
            self.rewrite_preview.covered.connect(way.setDisabled)
        self.rewrite_preview.covered.connect(self.update_hint)
        self.reply.focus_moved.connect(lambda has_focus: set_kind(self, has_focus, "active"))
        self.fields.edited.connect(self.update_hint)
        self.fields.left.connect(self.toggle_fields)
        self.files.refused.connect(self.refuse)
        self.files.removed.connect(self.setFocus)
        for editor in (self.reply, self.note):
            editor.files_pasted.connect(self.files.take)
        self.write_note(False)

    @property
    def wanted_height(self) -> int:
        """Give the height at which all of the draft is in sight."""
        return self.heightForWidth(self.width()) if self.hasHeightForWidth() else self.sizeHint().height()

    @property
    def is_note(self) -> bool:
        return self.reply.isHidden()

    def open(self, ticket: Ticket, draft: Draft) -> None:
        self.snippets.dismiss()
        self._fold_fields()
        self.fields.load(ticket.route, draft.addressing)
        self.rewrite_preview.dismiss()
        self.reply.load(draft.text, draft.borrowed)
        self.follow_language(True)
        self.note.load(draft.note)
        self.files.follow(ticket)
        self.follow(ticket)
        self.write_note(bool(draft.note) and not draft.text)

    def follow(self, ticket: Ticket) -> None:
        self._route = ticket.route
        self.fields.load(ticket.route, self.fields.changes)
        self.snippets.conversation = ticket.conversation
        self.rewrite_preview.conversation = ticket.conversation
        self.proofreader.open(ticket.conversation)
        self.write_note(self.is_note)

    def follow_language(self, is_english: bool) -> None:
        """Put tone and spelling aside for a ticket in another language, where they would only mislead."""
        if is_english == self.proofreader.is_english:
            return
        self._rewrite.setEnabled(is_english)
        self._rewrite.setToolTip(DeskAction.REWRITE.hint if is_english else ENGLISH_ONLY)
        self.proofreader.follow_language(is_english)
        self.write_note(self.is_note)

    def rewrite(self, tone: float) -> None:
        self.switch(is_note=False)
        if self.proofreader.is_english:
            self.rewrite_preview.ask(tone)
        else:
            self._say(ENGLISH_ONLY, "small")

    def write_note(self, is_note: bool) -> None:
        shown, hidden = (self.note, self.reply) if is_note else (self.reply, self.note)
        if is_note:
            self.rewrite_preview.dismiss()
            self._fold_fields()
        self.files.show_for(is_note)
        shown.show()
        if hidden.hasFocus():
            shown.setFocus()
        hidden.hide()
        self.setFocusProxy(shown)
        set_kind(self, "note" if is_note else "card")
        self._reply_tab.setChecked(not is_note)
        self._note_tab.setChecked(is_note)
        self.meter.setVisible(not is_note and self.proofreader.is_english)
        self._english_only.setVisible(not is_note and not self.proofreader.is_english)
        self._address.setVisible(not is_note and self._route.is_mail)
        self._attach.setVisible(is_note or self._route.transport != "clipboard")
        self._other_ways.setVisible(not is_note)
        self._rewrite.setVisible(not is_note)
        self.send.setText("Add note" if is_note else _VERBS[self._route.transport])
        self.update_hint()

    def lock(self, is_locked: bool) -> None:
        for editor in (self.reply, self.note):
            if editor.isReadOnly() != is_locked:
                editor.setReadOnly(is_locked)

    def switch(self, is_note: bool) -> None:
        self.write_note(is_note)
        self.setFocus()

    def refuse(self, reason: str) -> None:
        self._say(reason, "error")
        announce(self, reason)
        self.setFocus()

    def toggle_fields(self) -> None:
        """Show or fold a mail's recipients and subject, or say who decides them instead."""
        if not self._route.is_mail:
            who = (
                f"{self._route.helpdesk} chooses"
                if self._route.helpdesk
                else "Where you paste it, you choose"
            )
            self._say(f"{who} the recipients and the subject.", "small")
        elif self.fields.isHidden():
            self.write_note(False)
            self.fields.unfold()
        else:
            self._fold_fields()

    def set_compact(self, is_on: bool) -> None:
        self.meter.setFixedWidth(0 if is_on else METER_WIDTH)
        self._send_keys.setVisible(not is_on)

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() == QEvent.Type.LayoutRequest:
            self.reshaped.emit()
        return is_handled

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(holds_files(event.mimeData()))

    def dropEvent(self, event: QDropEvent) -> None:
        accept_files(event)
        self.files.take(event.mimeData())

    def _fold_fields(self) -> None:
        if self.fields.isAncestorOf(self.window().focusWidget()):
            self.reply.setFocus()
        self.fields.hide()

    def update_hint(self) -> None:
        hint = WILL_ASK if self._route.is_mail and not self.fields.to.text().strip() else self.fields.summary
        todo = [CHECK_BORROWED] if self.reply.borrowed else []
        if blanks := len(BLANK.findall(self.reply.text)):
            todo.append(f"{blanks} to fill in. {EditorAction.NEXT_SLOT.native_keys} goes to the next.")
        if self.proofreader.advice and not self.is_note:
            self._say(" ".join([self.proofreader.advice, *todo]), "error")
        else:
            hint += f" · through {self._route.helpdesk}" if self._route.helpdesk else ""
            self._say("" if self.is_note else " ".join(todo) or hint, "small")

    def _say(self, text: str, kind: str) -> None:
        self.hint.setText(one_line(text, 160))
        self.hint.setToolTip(plain_tip(text))
        set_kind(self.hint, kind)
        place = self._warning_row if kind == "error" else self._hint_row  # an objection gets the whole width
        if place.indexOf(self.hint) < 0:
            (self._hint_row if kind == "error" else self._warning_row).removeWidget(self.hint)
            place.addWidget(self.hint)

    def _build(self) -> None:
        self._reply_tab, self._note_tab = self._tab("Reply", False), self._tab("Private note", True)
        self.meter, self.hint = ToneMeter(), label(wrap=True)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._address, self._attach = (
            self._tool(DeskAction.ADDRESS, "mail"),
            self._tool(DeskAction.ATTACH, "clip"),
        )
        self._rewrite = self._tool(DeskAction.REWRITE, text="Rewrite")
        self.send = action_button(DeskAction.SEND, partial(self.asked.emit, DeskAction.SEND), "primary")
        self._other_ways = button("", self._offer_other_ways, "quiet", "down")
        self._other_ways.setAccessibleName("Other ways to send")
        self._other_ways.setToolTip(f"{DeskAction.SEND_AND_CLOSE.hint}\n{DeskAction.COPY.hint}")
        self._other_ways.setIconSize(QSize(14, 14))
        self._english_only, self._send_keys = (
            label("No spell check", "small"),
            label(DeskAction.SEND.native_keys, "small"),
        )
        self._english_only.setToolTip(ENGLISH_ONLY)
        aids = self.meter, self._english_only, self._rewrite, self._address, self._attach
        top = row(self._reply_tab, self._note_tab, None, *aids, gap=0)
        self._hint_row, self._warning_row = row(self.hint), row(margin=(4, 0, 0, 0))
        bottom = row(
            4, (self._hint_row, 1000), None, 8, self._send_keys, 8, self.send, self._other_ways, gap=0
        )
        body = self.fields, (self.reply, 1), (self.note, 1), self.files, self._warning_row
        self.setLayout(column(top, *body, bottom, gap=4, margin=(10, 8, 8, 8)))

    def _tool(self, action: DeskAction, icon: str = "", text: str = "") -> QPushButton:
        return action_button(action, partial(self.asked.emit, action), "quiet", icon, text)

    def _offer_other_ways(self) -> None:
        ways = DeskAction.SEND_AND_CLOSE, DeskAction.COPY
        pop_up(
            self._other_ways,
            {f"{way.label}\t{way.native_keys}": partial(self.asked.emit, way) for way in ways},
        )

    def _tab(self, text: str, is_note: bool) -> QPushButton:
        tab = button(text, lambda: self.switch(is_note), "quiet")
        tab.setCheckable(True)
        tab.setToolTip(DeskAction.NOTE.hint)
        return tab


class ToneMeter(QLabel):
    """Names the draft's tone. It has no scale, which would look like a second slider."""

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        set_kind(self, "small")
        self.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setIndent(8)
        self.setToolTip("The tone of your draft, from apologetic to cheerful")
        self.setFixedSize(METER_WIDTH, 24)
        self.set_tone(None)

    def set_tone(self, tone: float | None) -> None:
        self.tone = tone
        name = "" if tone is None else formatting.tone_name(tone)
        self.setText(name and f"Sounds {name.lower()}")
        self.setAccessibleName(f"Tone of the draft{name and ': '}{name}")
