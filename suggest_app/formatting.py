"""Words numbers, times, tones and moods as people read them."""

from datetime import datetime
from typing import NamedTuple

from store.keys import now

TONES = "Very apologetic", "Apologetic", "Neutral", "Warm", "Cheerful"
TICKET_STATES = {
    "snoozed": "Snoozed",
    "waiting": "Waiting",
    "done": "Closed",
    "history": "History",
    "set_aside": "Set aside",
}


def counted(number: int, noun: str) -> str:
    """Such as "1 reply" and "1,200 replies"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes:,} min {rest} s" if minutes and rest else f"{minutes:,} min" if minutes else f"{rest} s"


def time_left(seconds: float | None) -> str:
    """No more exact than an estimate deserves."""
    if seconds is None:
        return ""
    return "Under a minute left" if seconds < 60 else f"About {round(seconds / 60)} min left"


def one_line(text: str, limit: int = 300) -> str:
    """Cut first, so that a megabyte costs no more than a sentence."""
    return " ".join(text[:limit].split()) + "…" * (len(text) > limit)


def day(at: datetime) -> str:
    return f"{at.astimezone():%d %b %Y}".lstrip("0")


def moment(at: datetime) -> str:
    return f"{day(at)}, {at.astimezone():%H:%M}"


class Mood(NamedTuple):
    name: str
    icon: str
    color: str


def tone_step(tone: float) -> int:
    """From 0 to 4."""
    return min(4, max(0, round(tone * 2) + 2))


def tone_name(tone: float) -> str:
    return TONES[tone_step(tone)]


def mood_label(value: float, is_grave: bool) -> Mood | None:
    """Name a customer's mood. There is none when the classifier is unsure."""
    if is_grave:
        return Mood("Take care", "alert", "danger")
    if value <= -0.65:
        return Mood("Upset", "frown", "danger")
    if value <= -0.2:
        return Mood("Unhappy", "frown", "warning")
    return Mood("Happy", "smile", "success") if value >= 0.35 else None


def time_waited(since: datetime) -> str:
    minutes = int((now() - since).total_seconds() // 60)
    for unit, length in (("y", 525_600), ("d", 1440), ("h", 60), ("min", 1)):
        if minutes >= length:
            return f"{minutes // length} {unit}"
    return "now"
