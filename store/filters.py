"""Narrows the log of replies, in the same way for review, insights and export."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from sqlalchemy import ColumnElement, Connection, case, func, select

from store import models, search
from store.schema import messages, replies, suggestions

NEUTRAL_WITHIN = 0.25  # of 0; a tone this faint reads as neither apologetic nor cheerful

picked = suggestions.alias("picked")
with_pick = replies.outerjoin(picked, picked.c.id == replies.c.suggestion_id)

_is_card = suggestions.c.reply_id == replies.c.id, suggestions.c.source != "rewrite"
_first_card = select(suggestions.c.tone).where(*_is_card)
_first_tone = _first_card.order_by(suggestions.c.batch, suggestions.c.position).limit(1).scalar_subquery()
# On auto no tone was asked, so the cards say which one the agent was offered.
_tone = func.coalesce(replies.c.tone, picked.c.tone, _first_tone)
tone_band = case(
    (_tone < -NEUTRAL_WITHIN, "apologetic"),
    (_tone <= NEUTRAL_WITHIN, "neutral"),
    (_tone > NEUTRAL_WITHIN, "cheerful"),
    else_="",
)


@dataclass(frozen=True)
class Filter:
    """Chooses replies. An empty field lets every reply through. Days are local, and both ends count."""

    agent: str = ""
    first_day: date | None = None
    last_day: date | None = None
    tone: str = ""  # apologetic, neutral, cheerful
    outcome: str = ""  # unchanged, edited, own
    model: str = ""
    text: str = ""  # words in the ticket or its replies

    def conditions(self, connection: Connection, *, history: bool = False) -> list[ColumnElement[bool]]:
        """List the conditions for a query on `with_pick`, or with `history` for one on `messages`."""
        agent, sent_at, ticket_id = (
            messages.c["author", "sent_at", "ticket_id"]
            if history
            else replies.c["agent", "created_at", "ticket_id"]
        )
        equal = {tone_band: self.tone, replies.c.outcome: self.outcome, replies.c.model_id: self.model}
        found: list[ColumnElement[bool]] = [column == value for column, value in equal.items() if value]
        if self.agent:
            found.append(func.lower(agent) == func.lower(self.agent))
        if self.first_day:
            found.append(sent_at >= _moment(self.first_day, time.min))
        if self.last_day:
            found.append(sent_at <= _moment(self.last_day, time.max))
        if self.text.strip():
            found.append(search.matches(connection, self.text, ticket_id))
        return found


def _moment(day: date, at: time) -> datetime:
    """Combine a day and a time, within the years that every system can convert."""
    return datetime.combine(min(max(day, date(1971, 1, 1)), date(2999, 1, 1)), at)


def choices(connection: Connection) -> tuple[dict[str, str], dict[str, str]]:
    """Collect the agents and the models of the log, each with the name to show for it."""
    agents, used = (_values(connection, column) for column in replies.c["agent", "model_id"])
    names = models.names(connection)
    return {agent: agent for agent in agents}, {model: names.get(model, model) for model in used}


def _values(connection: Connection, column: ColumnElement[str]) -> Iterator[str]:
    """Yield each value with one step into the index, where DISTINCT would read the whole log."""
    value: str | None = ""
    while value := connection.scalar(select(func.min(column)).where(column > value)):
        yield value
