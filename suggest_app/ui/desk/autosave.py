"""Keeps the open ticket's draft: what is typed, shown and picked. It is saved as it is typed."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer

from engine.records import Suggestion, Suggestions
from suggest_app.ui.desk.composer import Composer
from suggest_app.ui.desk.letter_view import Composed
from suggest_app.ui.desk.suggestion_panel import SuggestionPanel
from suggest_app.ui.shell import Shell
from suggest_app.workflows import drafts
from suggest_app.workflows.assistance import Offer
from suggest_app.workflows.drafts import Draft
from suggest_app.workflows.sending import Reply
from suggest_app.workflows.tickets import Ticket

SAVE_WITHIN = 250  # milliseconds of a key, however long the agent goes on typing
_MOST_INSERTED = 20  # texts that are kept to measure the typing saved


class Autosave(QObject):
    def __init__(self, shell: Shell, composer: Composer, panel: SuggestionPanel) -> None:
        super().__init__(composer)
        self.ticket: Ticket | None = None
        self._shell, self._composer, self._panel = shell, composer, panel
        self._draft = Draft()
        self._written: dict[str, Draft] = {}  # newer than what a ticket that was read ahead holds
        self._adding: dict[str, list[str]] = {}  # by ticket, the notes that wait for the database
        self._picks: dict[str, Suggestion | None] = {}  # by text, so that undoing a pick takes it back
        self._opened_at = 0.0
        self._timer = QTimer(self, singleShot=True, interval=SAVE_WITHIN)
        self._timer.timeout.connect(self.save)
        composer.reply.edited.connect(self._edited)
        composer.note.edited.connect(self._edited)
        composer.fields.edited.connect(self._save_soon)
        composer.snippets.taken.connect(self._take_snippet)
        composer.rewrite_preview.shown.connect(self._log)
        composer.rewrite_preview.taken.connect(self._take_rewrite)
        shell.tasks.subscribe(self, {"erasure"}, self._forget_cards)
        panel.steering.left.connect(composer.setFocus)
        panel.shown.connect(self._shown)
        panel.picked.connect(partial(self._use, composer.reply.replace_all))
        panel.inserted.connect(self._insert)
        panel.letter.switched.connect(self._switch_answer)
        panel.references.linked.connect(partial(self._take, composer.reply.insert))
        panel.references.quoted.connect(partial(self._take, composer.reply.insert_paragraph))
        borrow = partial(composer.reply.insert_paragraph, is_borrowed=True)
        panel.references.borrowed.connect(partial(self._take, borrow))

    @property
    def draft(self) -> Draft:
        text, note = self._composer.reply.text, self._composer.note.text
        seconds = self._draft.seconds + time.monotonic() - self._opened_at
        tone, borrowed = self._panel.tone, self._composer.reply.borrowed
        draft = replace(self._draft, text=text, note=note, tone=tone, seconds=seconds, borrowed=borrowed)
        return replace(draft, addressing=self._composer.fields.changes, say=self._panel.steering.say)

    def reply(self) -> Reply:
        assert self.ticket
        draft = self.draft
        chosen = draft.shown, draft.picked, draft.tone, draft.model_id, draft.seconds
        reply = Reply(
            self.ticket.id, draft.text, *chosen, addressing=draft.addressing, inserted=draft.inserted
        )
        return replace(reply, draft_files=self._composer.files.ids)

    def open(self, ticket: Ticket) -> None:
        self.leave()
        self.ticket, self._opened_at = ticket, time.monotonic()
        self._draft, self._picks = self._written.get(ticket.id, ticket.draft), {}
        self._composer.open(ticket, self._draft)
        self._panel.open(ticket, self._draft.tone, self._draft.say)
        self._panel.highlight(self._draft.picked)

    def follow(self, ticket: Ticket) -> None:
        """Take in a new reading of the open ticket. The draft stays as it is."""
        before, self.ticket = self.ticket, ticket
        if before and before.files != ticket.files:
            self._composer.files.follow(ticket)
        if before and (before.route, before.conversation) != (ticket.route, ticket.conversation):
            self._composer.follow(ticket)
            self._panel.open(ticket, self._panel.tone, self._panel.steering.say)

    def leave(self) -> None:
        if self._timer.isActive() or not self.draft.is_empty:
            self.save()
        elif self.ticket:
            self._written[self.ticket.id] = self.draft  # for the log: the cards seen and the time spent
        self.ticket = None

    def save(self) -> None:
        self._timer.stop()
        if self.ticket:
            self._write(self.ticket.id, self.draft)

    def rewrite(self) -> None:
        """Rewrite at the slider's tone, which under Auto is the one that the team would use."""
        self._composer.rewrite(self._panel.slider.value() / 2 - 1)

    def take_note(self) -> str:
        """Empty the note's field. The note stays in the saved draft until it is forgotten or restored."""
        assert self.ticket
        self._adding.setdefault(self.ticket.id, []).append(note := self._composer.note.text)
        self._composer.note.clear()
        self.save()
        return note

    def forget_note(self, ticket_id: str, note: str) -> None:
        """Take a note that has been added out of the saved draft."""
        self._adding[ticket_id].remove(note)
        self._write(ticket_id, self._written[ticket_id], tells_queue=True)

    def restore_note(self, ticket_id: str, note: str) -> None:
        """Make a note that could not be added a draft again."""
        self._adding[ticket_id].remove(note)
        if self.ticket and self.ticket.id == ticket_id:
            self._composer.switch(is_note=True)
            self._composer.note.insert(note)
        else:
            draft = self._written[ticket_id]
            self._write(ticket_id, replace(draft, note=f"{note}\n{draft.note}".strip()))

    def sent(self, ticket_id: str) -> None:
        self._written[ticket_id] = Draft(note=self._written[ticket_id].note)
        if ticket_id in self._adding:  # `forget_note` may have saved the reply again, behind its sending
            self._write(ticket_id, self._written[ticket_id], tells_queue=True)

    def _write(self, ticket_id: str, draft: Draft, tells_queue: bool = False) -> None:
        before, self._written[ticket_id] = self._written.get(ticket_id, self._draft), draft
        changes = ["tickets"] if tells_queue or before.is_empty != draft.is_empty else []  # it marks drafts
        if waiting := self._adding.get(ticket_id):
            draft = replace(draft, note="\n".join([*waiting, draft.note]).strip())
        drafts.autosave(self._shell.workspace, ticket_id, draft)
        work = partial(drafts.save, self._shell.workspace, ticket_id, draft)
        self._shell.tasks.database(self, work, changes=changes, repeatable=True, key=f"draft {ticket_id}")

    def _edited(self) -> None:
        text = self._composer.reply.text
        self._set_pick(None if len(text.strip()) < 2 else self._picks.get(text, self._draft.picked))
        self._save_soon()

    def _save_soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _shown(self, offer: Offer) -> None:
        self._composer.follow_language(self._panel.is_english)
        self._composer.proofreader.tone = self._panel.tone
        self._composer.rewrite_preview.follow(self._panel.slider.value() / 2 - 1)
        self._log(offer)

    def _log(self, offer: Offer) -> None:
        """Keep the cards for the log. The similar tickets stay out, as they are other customers' words."""
        draft, found = self._draft, offer.suggestions
        cards = Suggestions(found.items, found.tone, found.confident, found.concerns)
        if cards not in draft.shown:
            model_id = draft.model_id if draft.picked else offer.model_id
            self._draft = replace(draft, shown=(*draft.shown, cards), model_id=model_id)
            if not self.draft.is_empty:
                self._save_soon()

    def _forget_cards(self) -> None:
        """Forget the cards that were shown, as they may quote a customer who has just been erased."""
        nothing: dict[str, Any] = {"shown": (), "picked": None, "inserted": ()}
        self._written = {each: replace(draft, **nothing) for each, draft in self._written.items()}
        self._draft, self._picks = replace(self._draft, **nothing), {}
        self._save_soon()

    def _use(self, put: Callable[[str], object], suggestion: Suggestion, text: str) -> None:
        self._picks[self._composer.reply.text] = self._draft.picked
        self._composer.write_note(False)
        put(text)
        self._picks[self._composer.reply.text] = suggestion
        self._draft = replace(self._draft, model_id=self._panel.model_id)
        self._set_pick(suggestion)

    def _insert(self, suggestion: Suggestion, text: str) -> None:
        """Insert a card, which becomes the pick. An earlier pick still counts as typing saved."""
        if self._draft.picked:
            self._count_as_saved(self._draft.picked.text)
        self._use(self._composer.reply.insert, suggestion, text)

    def _take_snippet(self, card: Suggestion) -> None:
        """Insert what the agent searched for. It is the pick, unless the draft began as a card."""
        if self._draft.picked:
            self._take(self._composer.reply.insert, card.text)
        else:
            self._log(Offer(Suggestions((card,), card.tone, confident=True), self._panel.model_id))
            self._use(self._composer.reply.insert, card, card.text)

    def _count_as_saved(self, text: str) -> None:
        self._draft = replace(self._draft, inserted=(*self._draft.inserted, text)[-_MOST_INSERTED:])

    def _take(self, put: Callable[[str], None], text: str) -> None:
        self._composer.write_note(False)
        self._count_as_saved(text)
        put(text)

    def _switch_answer(self, before: Composed, after: Composed) -> None:
        """Follow a switched answer in the draft, if that came from the letter and still holds the old one."""
        editor = self._composer.reply
        if self._draft.picked != before.card:
            return
        old, new = next(
            pair for pair in zip(before.answers, after.answers, strict=True) if len(set(pair)) > 1
        )
        if editor.text == before.draft:
            self._use(partial(editor.replace_part, before.draft), after.card, after.draft)
        elif old in editor.text and before.answers.count(old) == 1:
            self._use(partial(editor.replace_part, old), after.card, new)

    def _take_rewrite(self, text: str) -> None:
        """Take a rewrite, but not as a pick: it saved no typing, and the agent's own words need review."""
        self._picks[self._composer.reply.text] = self._picks[text] = self._draft.picked
        self._composer.reply.replace_all(text)

    def _set_pick(self, suggestion: Suggestion | None) -> None:
        self._draft = replace(self._draft, picked=suggestion)
        self._panel.highlight(suggestion)
