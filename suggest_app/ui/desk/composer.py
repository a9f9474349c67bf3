"""The box where the agent writes, with its tone meter and its Send button.

A private note has its own field, so its words can never go out as a reply.
"""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFrame, QLabel, QPushButton, QSizePolicy

from suggest_app import formatting
from suggest_app.channels.protocol import Route
from suggest_app.formatting import one_line
from suggest_app.placeholders import BLANK
from suggest_app.ui.actions import DeskAction, EditorAction
from suggest_app.ui.desk.editor import Editor
from suggest_app.ui.desk.macro_list import MacroList
from suggest_app.ui.desk.proofreader import Proofreader
from suggest_app.ui.desk.rewrite_preview import RewritePreview
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import action_button, button, column, label, plain_tip, row, set_kind
from suggest_app.workflows.drafts import Draft
from suggest_app.workflows.tickets import Ticket

_VERBS = {"clipboard": "Copy and next", "draft": "Save mail and next", "smtp": "Send", "helpdesk": "Send"}
_PROMPT = f"Write a reply, press {DeskAction.PICK_1.native_keys} for a suggestion, or type / for a macro"
WILL_ASK = "You will be asked whom this goes to."
CHECK_BORROWED = "Check the marked text: it was written for another customer."
ENGLISH_ONLY = "Tone and spelling know only English."

METER_WIDTH = 160  # pixels, with the longest name of a tone


class Composer(QFrame):
    asked = Signal(object)  # a Desk action

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.setMinimumHeight(170)
        self.reply = Editor("Reply", _PROMPT)
        self.note = Editor("Private note", "Only your team sees a note. It is never learned from.")
        self.macros = MacroList(shell, self.reply)
        self.proofreader = Proofreader(shell, self.reply)
        self.rewrite_preview = RewritePreview(shell, self.reply)
        self._route = Route("clipboard")
        self._build()
        self.proofreader.tone_read.connect(self.meter.set_tone)
        self.proofreader.declined.connect(lambda: self._say(ENGLISH_ONLY, "small"))
        self.proofreader.advised.connect(self.update_hint)
        self.reply.edited.connect(self.update_hint)
        self.rewrite_preview.declined.connect(lambda reason: self._say(reason, "small"))
        self.rewrite_preview.covered.connect(self.send.setDisabled)  # nobody sends what they cannot see
        self.rewrite_preview.covered.connect(self.update_hint)
        self.reply.focus_moved.connect(lambda has_focus: set_kind(self, has_focus, "active"))
        self.write_note(False)

    @property
    def is_note(self) -> bool:
        return self.reply.isHidden()

    def open(self, ticket: Ticket, draft: Draft) -> None:
        self.macros.dismiss()
        self.rewrite_preview.dismiss()
        self.reply.load(draft.text, draft.borrowed)
        self.follow_language(True)
        self.note.load(draft.note)
        self.follow(ticket)
        self.write_note(bool(draft.note) and not draft.text)

    def follow(self, ticket: Ticket) -> None:
        self._route = ticket.route
        self.macros.conversation = ticket.conversation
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
        self._copy.setVisible(not is_note)
        self._rewrite.setVisible(not is_note)
        self.send.setText("Add note" if is_note else _VERBS[self._route.transport])
        self.update_hint()

    def lock(self, is_locked: bool) -> None:
        for editor in (self.reply, self.note):
            editor.setReadOnly(is_locked)

    def switch(self, is_note: bool) -> None:
        self.write_note(is_note)
        self.setFocus()

    def refuse(self, reason: str) -> None:
        self._say(reason, "error")
        self.setFocus()

    def update_hint(self) -> None:
        addresses = (("To", self._route.to), ("Cc", self._route.cc))
        hint = " · ".join(f"{field} {', '.join(people)}" for field, people in addresses if people)
        hint = WILL_ASK if self._route.needs_recipient else hint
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

    def _build(self) -> None:
        self._reply_tab, self._note_tab = self._tab("Reply", False), self._tab("Private note", True)
        self.meter, self.hint = ToneMeter(), label(wrap=True)
        self.hint.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._copy = action_button(
            DeskAction.COPY, lambda: self.asked.emit(DeskAction.COPY), "quiet", "copy", text=""
        )
        self.send = action_button(DeskAction.SEND, lambda: self.asked.emit(DeskAction.SEND), "primary")
        self._rewrite = action_button(
            DeskAction.REWRITE, lambda: self.asked.emit(DeskAction.REWRITE), "quiet", text="Rewrite"
        )
        self._english_only = label("No spell check", "small")
        self._english_only.setToolTip(ENGLISH_ONLY)
        aids = self.meter, self._english_only, self._rewrite, self._copy
        top = row(self._reply_tab, self._note_tab, None, *aids, gap=2)
        bottom = row(4, (self.hint, 1), label(DeskAction.SEND.native_keys, "small"), self.send)
        self.setLayout(column(top, (self.reply, 1), (self.note, 1), bottom, gap=4, margin=(10, 8, 10, 10)))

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
