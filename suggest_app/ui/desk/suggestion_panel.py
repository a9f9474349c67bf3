"""Shows the right of the Desk page: the tone, the shorthand, up to three cards, and the references."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QLocale, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QSlider, QWidget

from engine.records import Suggestion, Suggestions
from suggest_app import formatting
from suggest_app.ui.actions import PICKS, DeskAction
from suggest_app.ui.desk.excerpts import Excerpt, ExcerptArea
from suggest_app.ui.desk.letter_view import LetterView
from suggest_app.ui.desk.prefetcher import Prefetch, Prefetcher
from suggest_app.ui.desk.references import References
from suggest_app.ui.desk.steering import ShorthandControls
from suggest_app.ui.shell import Shell
from suggest_app.ui.widgets import (
    Banner,
    Glyph,
    Line,
    action_button,
    chip,
    column,
    frame,
    key_cap,
    label,
    pop_up,
    prose,
    row,
    set_kind,
)
from suggest_app.workflows import tickets as ticket_work
from suggest_app.workflows.assistance import Offer
from suggest_app.workflows.tickets import Ticket

SOURCES = {
    "generated": ("spark", "Generated"),
    "library": ("book", "Library"),
    "macro": ("slash", "Macro"),
    "article": ("page", "Article"),
    "courtesy": ("smile", "Courtesy"),
}

_HEADER = 80  # pixels, like the headers of the queue and the ticket
_NOTHING = Offer(Suggestions((), 0, confident=False), "")

CHECK = "It claims, promises or assumes something. Make sure that it is true."
NOT_WORDED = "No reply could be made of this shorthand. Try other words, or clear it."
NO_MATCH = "No good match. These may not answer the question."
NO_CARD = "No good match. Your team has no reusable reply to this, so write your own."
NO_LANGUAGE = "Your team has no reusable reply in {}, so write your own."


class Card(QFrame):
    picked = Signal()
    inserted = Signal()
    flagged = Signal()

    def __init__(self, position: int, *more: QWidget) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        set_kind(self, "choice")
        self._name = f"Suggestion {position + 1}"
        self.text, self.question = Excerpt("body"), prose(kind="quote")
        self.origin, self._glyph = Line(kind="small"), Glyph("spark", size=14)
        self.check = chip("Check", "warning")
        self.check.setToolTip(CHECK)
        self._ask = action_button(DeskAction.SOURCES, self.toggle_question, "tiny", "history", text="")
        flag = action_button(DeskAction.FLAG, self.flagged.emit, "tiny", "flag", text="")
        top = row(
            key_cap(PICKS[position]), 4, self._glyph, (self.origin, 1), self.check, self._ask, flag, gap=4
        )
        self.setLayout(column(top, self.text, *more, self.question, gap=4, margin=(11, 7, 8, 9)))

    def display(self, suggestion: Suggestion, has_tone: bool, letter_summary: str = "") -> None:
        """Show a suggestion. For a letter, the view of its requests stands in for the text."""
        glyph, source = ("mail", letter_summary) if letter_summary else SOURCES[suggestion.source]
        tone = f" · {formatting.tone_name(suggestion.tone)}" if has_tone and not letter_summary else ""
        self._glyph.change(glyph, "muted")
        self.origin.setText(source + tone)
        self.text.setText(suggestion.text)
        self.text.setVisible(not letter_summary)
        self.check.setVisible(suggestion.needs_check)
        self.question.setText(f"It answered: {suggestion.question[:400]}" if suggestion.question else "")
        self.question.hide()
        self._ask.setVisible(bool(suggestion.question))
        about = f"{self._name}, {self.origin.text()}{', to be checked' * suggestion.needs_check}"
        self.setAccessibleName(f"{about}: {suggestion.text}")

    def toggle_question(self) -> None:
        self.question.setVisible(self.question.isHidden() and bool(self.question.text()))

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self.rect().contains(event.position().toPoint()):
            self._choose(event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._choose(event.modifiers())
        else:
            super().keyPressEvent(event)

    def _choose(self, modifiers: Qt.KeyboardModifier) -> None:
        (self.inserted if Qt.KeyboardModifier.ShiftModifier in modifiers else self.picked).emit()


class SuggestionPanel(QFrame):
    shown = Signal(Offer)
    picked = Signal(Suggestion, str)  # with its text for the editor, where a letter shows its gaps
    inserted = Signal(Suggestion, str)

    def __init__(self, shell: Shell, prefetcher: Prefetcher) -> None:
        super().__init__()
        self.setMinimumWidth(290)
        self.items: tuple[Suggestion, ...] = ()
        self.tone: float | None = None
        self._shell, self._prefetcher = shell, prefetcher
        self._ticket: Ticket | None = None
        self._passed: tuple[str, ...] = ()  # left behind by "three more"
        self._picked: Suggestion | None = None
        self._offer: Offer | None = None
        self.model_id, self._is_waiting, self.is_english = "", False, True
        self._is_new = False  # the letter and the references are still the last ticket's
        self._build()
        prefetcher.outdated.connect(self._ask)

    def open(self, ticket: Ticket, tone: float | None, say: str) -> None:
        if not self._ticket or self._ticket.id != ticket.id:
            self.steering.load(say)
            self._is_new = True
            self._scroller.verticalScrollBar().setValue(0)
        self._ticket, self._passed, self.items = ticket, (), ()
        self._show_tone(tone or 0)
        self.set_tone(tone)
        if self._is_new:
            self._show_aids(_NOTHING)
        if self._is_waiting:
            self._show_cards("Finding suggestions…")

    def set_tone(self, tone: float | None) -> None:
        self.tone, self._passed = tone, ()
        self.auto.setChecked(tone is None)
        if tone is not None:
            self._show_tone(tone)
        self._ask()

    def nudge_tone(self, steps: int) -> None:
        if self.is_english:
            self.set_tone(min(4, max(0, self.slider.value() + steps)) / 2 - 1)

    def more(self) -> None:
        """Ask for other cards. When there are no more, asking again starts over."""
        self._passed = self._passed + tuple(item.text for item in self.items) if self.items else ()
        self._ask()

    def pick(self, position: int) -> None:
        if position < len(self.items):
            self.picked.emit(self.items[position], self._draft_of(position))

    def insert(self, position: int) -> None:
        if position < len(self.items):
            self.inserted.emit(self.items[position], self._draft_of(position))

    def highlight(self, picked: Suggestion | None) -> None:
        self._picked = picked
        for card, item in zip(self.cards, self.items, strict=False):
            set_kind(card, item == picked, "active")

    def toggle_questions(self) -> None:
        for card in self.cards:
            card.toggle_question()

    def flag_one(self) -> None:
        """Flag the card that has the focus or is in the draft. Failing both, ask which."""
        focused = [item for card, item in zip(self.cards, self.items, strict=False) if card.hasFocus()]
        if meant := focused or [item for item in self.items if item == self._picked]:
            self._flag(meant[0])
        elif self.items:
            choices = {
                f"Flag suggestion &{n}": partial(self._flag, item) for n, item in enumerate(self.items, 1)
            }
            pop_up(self.cards[0], choices)

    def event(self, event: QEvent) -> bool:
        is_handled = super().event(event)
        if event.type() in (QEvent.Type.LayoutRequest, QEvent.Type.Resize):
            below = self.references.minimumHeight() * self.references.isVisibleTo(self)
            self._scroller.set_room(self.height() - _HEADER - below)
        return is_handled

    def _draft_of(self, position: int) -> str:
        letter = self.letter.composed if position == 0 else None
        return letter.draft if letter else self.items[position].text

    def _flag(self, item: Suggestion) -> None:
        assert self._ticket
        work = partial(ticket_work.flag, self._shell.workspace, self._ticket.id, item, self.model_id)
        self._shell.tasks.database(self, work, changes=["replies"])
        self._shell.notify("Flagged for your supervisor.")
        self._ticket = replace(self._ticket, flagged=(*self._ticket.flagged, item.text))
        self._prefetcher.tickets[self._ticket.id] = self._ticket
        self._ask()

    def _ask(self) -> None:
        if self._ticket:
            self._is_waiting = True
            request = Prefetch(
                self._ticket.conversation, self.tone, self._ticket.flagged + self._passed, self.steering.say
            )
            self._prefetcher.suggest(request, self._offered, self._failed)

    def _offered(self, offer: Offer) -> None:
        found = offer.suggestions
        self.items, self.model_id, self._is_waiting = found.items, offer.model_id, False
        self._offer = offer
        self._show_tone(found.tone if self.tone is None else self.tone)
        self._show_aids(offer)
        self._show_offer()

    def _show_aids(self, offer: Offer) -> None:
        """Show all that is around the cards. What the agent chose there stays, but only for this ticket."""
        found, is_new, self._is_new = offer.suggestions, self._is_new, False
        self._follow_language(found.language)
        self.steering.show_intents(found.intents)
        (self.letter.open if is_new else self.letter.display)(found.letter)
        (self.references.open if is_new else self.references.display)(found.articles, offer.similar)

    def _show_offer(self) -> None:
        """Show the cards, the first with the answers that the agent has chosen if it is a letter."""
        assert self._offer
        found = self._offer.suggestions
        if letter := self.letter.composed:
            self.items = letter.card, *found.items[1:]
        self._show_cards(self._notice_for(found))
        self.shown.emit(replace(self._offer, suggestions=replace(found, items=self.items)))

    def _notice_for(self, found: Suggestions) -> str:
        if self._passed and not found.items:
            return f"There are no more. {DeskAction.MORE.native_keys} starts over."
        if self.steering.say:
            return "" if found.items else NOT_WORDED
        if found.lacks_language:
            language = QLocale.languageToString(QLocale.codeToLanguage(found.language))
            return NO_LANGUAGE.format(language if found.language else "this language")
        return NO_CARD if not found.items else "" if found.confident else NO_MATCH

    def _follow_language(self, language: str) -> None:
        self.is_english = language in ("", "en")
        self._scale.setVisible(self.is_english)
        self._no_scale.setVisible(not self.is_english)

    def _failed(self, message: str) -> None:
        self.items = ()
        self._show_cards(message)

    def _show_cards(self, notice: str) -> None:
        self.notice.say(notice)
        if not self.items:
            self.letter.display(None)
        for position, card in enumerate(self.cards):
            if position < len(self.items):
                card.display(self.items[position], self.is_english, "" if position else self.letter.summary)
            card.setVisible(position < len(self.items))
        self.highlight(self._picked)

    def _show_tone(self, tone: float) -> None:
        self.slider.blockSignals(True)
        self.slider.setValue(formatting.tone_step(tone))
        self.slider.blockSignals(False)
        self.tone_name.setText(formatting.tone_name(tone))

    def _build(self) -> None:
        self.letter, self.references = LetterView(), References(self._shell)
        self.cards = [self._build_card(0, self.letter), self._build_card(1), self._build_card(2)]
        self.notice = Banner("neutral")
        self.steering = ShorthandControls(self)
        self.steering.changed.connect(lambda: self.set_tone(self.tone))
        cards = column(self.steering.chip_row, self.notice, *self.cards, None, gap=6, margin=(12, 8, 12, 8))
        self._scroller = ExcerptArea(cards)
        self.letter.switched.connect(lambda *_: self._show_offer())
        self.letter.moved.connect(self._scroller.reveal)
        self.setLayout(column(self._build_header(), self._scroller, (self.references, 1000), None, gap=0))

    def _build_header(self) -> QFrame:
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(4)
        self.slider.setPageStep(1)
        self.slider.setAccessibleName("Tone")
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.setToolTip(f"{DeskAction.TONE_DOWN.hint}\n{DeskAction.TONE_UP.hint}")
        self.slider.valueChanged.connect(lambda step: self.set_tone(step / 2 - 1))
        self.tone_name = label(kind="strong")
        self.auto = action_button(DeskAction.TONE_AUTO, partial(self.set_tone, None), "quiet", text="Auto")
        self.auto.setCheckable(True)
        self.tone_name.setFixedWidth(104)  # the longest name, so that the slider stays where it is
        self._scale = QWidget()
        self._scale.setLayout(row(label("Tone", "muted"), self.tone_name, (self.slider, 1), self.auto, gap=6))
        self._no_scale = label("Suggest can judge the tone of English only.", "small")
        self._no_scale.hide()
        more = action_button(DeskAction.MORE, self.more, "quiet", "refresh", text="")
        shorthand = row((self.steering.line, 1), self.steering.back, more, gap=2)
        header = frame(
            column(self._scale, self._no_scale, shorthand, gap=4, margin=(12, 10, 10, 9)), "header"
        )
        header.setFixedHeight(_HEADER)
        return header

    def _build_card(self, position: int, *more: QWidget) -> Card:
        card = Card(position, *more)
        card.picked.connect(partial(self.pick, position))
        card.inserted.connect(partial(self.insert, position))
        card.flagged.connect(lambda: self._flag(self.items[position]))
        card.hide()
        return card
