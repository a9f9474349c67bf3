"""Shows one reply in full: the ticket at the left, and at the right what was offered and what was sent."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QListWidget, QWidget

from store.reviews import FAULTING, Priority, Row
from suggest_app.formatting import duration, moment, one_line, tone_name
from suggest_app.ui.actions import Action, ReviewAction
from suggest_app.ui.conversation_view import Bubble, ConversationView
from suggest_app.ui.diff_view import fitted_difference
from suggest_app.ui.library_editor import keyed_button
from suggest_app.ui.row_list import Summary
from suggest_app.ui.widgets import (
    Banner,
    Line,
    Tint,
    chip,
    column,
    frame,
    label,
    plain_tip,
    row,
    scrolling,
    set_kind,
)
from suggest_app.workflows.review import Group, ReplyContext

Deed = Callable[[], object]

_TAGS: dict[object, tuple[str, Tint]] = {
    Priority.FLAGGED: ("Flagged", "danger"),
    Priority.HEAVY_EDIT: ("Heavy edit", "warning"),
    Priority.OWN: ("By hand", "warning"),
    Priority.LIGHT_EDIT: ("Light edit", "success"),
    Priority.UNCHANGED: ("Unchanged", "neutral"),
    "approved": ("Approved", "success"),
    "corrected": ("Corrected", "success"),
    "not_reused": ("Not reused", "neutral"),
    "misplaced": ("Wrong here", "warning"),
    "rejected": ("Rejected", "danger"),
}
_BUTTONS = {
    ReviewAction.APPROVE: "primary",
    ReviewAction.REUSE: "",
    ReviewAction.CORRECT: "",
    ReviewAction.ONCE: "",
    ReviewAction.MISPLACED: "",
    ReviewAction.REJECT: "danger",
}
_DECISIONS = {"corrected": "Corrected", "misplaced": "Found wrong for this ticket", "rejected": "Rejected"}
_CARD_CHARACTERS = 320


def summarise(group: Group) -> Summary:
    first, agents = group[0], dict.fromkeys(reply.agent for reply in group)
    count = f"{len(group)} alike" if len(group) > 1 else ""
    return Summary(*tag_of(first), ", ".join(agents), first.correction or first.text, count)


class TicketPane(QWidget):
    """Shows the conversation, and under it the replies that are decided together."""

    def __init__(self) -> None:
        super().__init__()
        self._subject, self._customer = Line(kind="heading"), Line(kind="small")
        self.conversation, self.bubbles = ConversationView(), list[Bubble]()
        self.alike = QListWidget()
        self.alike.setWordWrap(True)
        self.alike.setAccessibleName("Replies in this group")
        self.alike.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.alike.setFocusPolicy(Qt.FocusPolicy.NoFocus)  # the page's arrow keys move in it
        self._alike_heading, self._group = label(kind="section"), QWidget()
        keys = label("←", "key"), label("→", "key"), label("look", "small"), 4, label("S", "key")
        heading = row(self._alike_heading, None, *keys, label("set apart", "small"), gap=4)
        self._group.setLayout(column(heading, self.alike, margin=(0, 10, 0, 0)))
        self.setLayout(
            column(self._subject, self._customer, 6, (self.conversation, 1), (self._group, 1), gap=2)
        )

    def list_group(self, group: Group, position: int) -> None:
        self.alike.blockSignals(True)
        self.alike.clear()
        self.alike.addItems([f"{reply.agent}: {one_line(reply.text)}" for reply in group])
        self.alike.setCurrentRow(position)
        self.alike.blockSignals(False)
        self._alike_heading.setText(f"{len(group)} decided together")
        self._group.setVisible(len(group) > 1)

    def display(self, reply: Row, seen: ReplyContext) -> None:
        self._subject.setText(reply.subject or "Ticket")
        when = moment(reply.created_at)
        self._customer.setText(" · ".join(filter(None, [reply.customer_name, f"answered {when}"])))
        self.bubbles = [
            Bubble(each.role, each.text, reply.customer_name * (each.role == "user"))
            for each in seen.messages
        ]
        self.conversation.display(self.bubbles)


class ReplyPane(QWidget):
    def __init__(self, deeds: Mapping[Action, Deed]) -> None:
        super().__init__()
        self._tag, self._heading, self.facts = chip(), Line(kind="strong"), label(kind="small", wrap=True)
        self.remark, self.difference = Banner("danger"), fitted_difference(tallest=240)
        self.cards, self._cards_heading = [_Card(position) for position in (1, 2, 3)], label(kind="section")
        sent = frame(column(row(self._tag, (self._heading, 1)), self.difference, self.facts, margin=14))
        shown = scrolling(column(*self.cards, None, gap=6))
        keyed = [keyed_button(action, deeds[action], kind) for action, kind in _BUTTONS.items()]
        buttons = column(*(row((keyed[n], 1), (keyed[n + 1], 1)) for n in range(0, len(keyed), 2)), gap=6)
        self.setLayout(column(self.remark, sent, 4, self._cards_heading, (shown, 1), buttons))

    def display_sent(self, reply: Row, model_name: str) -> None:
        """Show the reply itself. That needs no query, so what a key would decide is on screen at once."""
        tag, tint = tag_of(reply)
        self._tag.setText(tag)
        set_kind(self._tag, tint, "chip")
        self._heading.setText(
            f"Sent by {reply.agent}" + (f", corrected by {reply.reviewer}" if reply.correction else "")
        )
        before = reply.text if reply.correction else reply.suggested or reply.text
        self.difference.compare(before, reply.correction or reply.text)
        self.facts.setText("  ·  ".join(_facts(reply, model_name)))

    def display(self, reply: Row, seen: ReplyContext) -> None:
        self.remark.say(_remark(reply, seen))
        self._cards_heading.setText("Suggestions shown" if seen.cards else "No suggestions were shown")
        for position, card in enumerate(self.cards):
            card.setVisible(position < len(seen.cards))
        for card, shown in zip(self.cards, seen.cards, strict=False):
            card.display(shown, shown.id == reply.suggestion_id)


class _Card(QFrame):
    def __init__(self, position: int) -> None:
        super().__init__()
        set_kind(self, "card")
        self.text, self._source, self.picked = label(wrap=True), label(kind="small"), chip("Picked", "accent")
        heading = row(label(str(position), "key"), self._source, None, self.picked)
        self.setLayout(column(heading, self.text, gap=3, margin=(12, 7, 10, 8)))

    def display(self, shown: Row, picked: bool) -> None:
        self.text.setText(one_line(shown.text, _CARD_CHARACTERS))
        self.setToolTip(plain_tip(shown.text) if len(shown.text) > _CARD_CHARACTERS else "")
        self._source.setText(f"{shown.source.capitalize()}  ·  {tone_name(shown.tone)}")
        self.picked.setVisible(picked)
        set_kind(self, picked, "active")


def tag_of(reply: Row) -> tuple[str, Tint]:
    return ("Reusable", "accent") if reply.reusable_text else _TAGS[reply.verdict or reply.priority]


def _facts(reply: Row, model_name: str) -> list[str]:
    facts = [
        f"Tone: {'auto' if reply.tone is None else tone_name(reply.tone).lower()}",
        model_name,
        f"{reply.saved:.0%} of typing saved" if reply.suggested else "no suggestion used",
        "" if reply.seconds is None else duration(reply.seconds),
    ]
    return list(filter(None, facts))


def _remark(reply: Row, seen: ReplyContext) -> str:
    remarks = [f"Flagged{_because(flag.reason)}: “{one_line(flag.text, 140)}”" for flag in seen.flags[:2]]
    decision = decision_on(reply) if reply.verdict in FAULTING else ""
    return "\n".join(filter(None, [decision, seen.policy_note, *remarks]))


def decision_on(reply: Row) -> str:
    """Say who corrected or rejected a reply, and why."""
    return f"{_DECISIONS[reply.verdict]} by {reply.reviewer}{_because(reply.reason)}."


def _because(reason: str) -> str:
    return f" ({reason[:200]})" if reason else ""
