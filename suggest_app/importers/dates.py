"""Parses dates, however a file spells them.

Whether the day or the month comes first is decided once for a whole column.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta, timezone

from dateutil import parser

from suggest_app.importers.files import Unreadable
from suggest_app.importers.threads import ImportNotice

NO_ZONE = timezone(timedelta(0), "unknown")  # read as UTC, and stored without an offset
_NUMBER = re.compile(r"(\d{5}|\d{9,13})([.,]\d+)?")
# A weekday or a time may stand before the date.
_DAY_AND_MONTH = re.compile(
    r"(?:[^\W\d]+[.,]* |\d\d?:[\d:]+(?: ?[AaPp][Mm])?,? )?(\d\d?)([/.-]) ?(\d\d?)\2 ?\d\d"
)
# "GMT+2" is two hours ahead, as browsers and people mean it. dateutil would follow POSIX, where it is behind.
_BEFORE_OFFSET = re.compile(r"\(?\b(?:GMT|UTC) ?([+-][\d:]+)\)?|(?<=\d)(?:GMT|UTC)([+-][\d:]+)")
_ZONE_NAME = re.compile(r" ?(\([^\d()]{6,}\)|\[\w+/[\w/]+\])$")  # after the offset, in JavaScript and Java
_CLOCK = re.compile(
    r"(?:1899-12-3\d[ T]|1900-01-01[ T])?"  # the day that spreadsheets give to a bare time
    r"(\d\d?)(?:[:.h](\d\d)(?:[:.](\d\d(?:\.\d+)?))?|(?= ?[ap]\.?m))"
    r"(?: ?uhr)?(?: ?([ap])\.? ?m\.?)?(.{0,12})",
    re.IGNORECASE,
)
_PART_OF_DAY = re.compile(r"0[.,](\d{3,}|\d|75)")  # a spreadsheet's number; 0.30 is half past midnight
_ZONE_HOURS = {
    "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2,
    "CST": -6, "BST": 1, "WET": 0, "WEST": 1, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "JST": 9,
    "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
}  # fmt: skip
_OTHER_MONTHS = (
    "ene janv gen", "fev févr", "mär mrz mars mrt", "abr avr", "mai mag mei", "juin giu", "juil lug",
    "ago août", "set", "okt out ott", "", "dic dez déc",
)  # fmt: skip


_EXCEL_EPOCH = datetime(1899, 12, 30, tzinfo=NO_ZONE)


class _Months(parser.parserinfo):
    """Knows the months in the languages in which Jira and Excel write them."""

    MONTHS = [  # noqa: RUF012
        (*english, *others.split())  # type: ignore[misc]  # the stubs allow three spellings at most
        for english, others in zip(parser.parserinfo.MONTHS, _OTHER_MONTHS, strict=True)
    ]


_PARSER = parser.parser(_Months())


def parse_date(text: str, day_first: bool = False) -> datetime | None:
    """Return the time, or None when it is no date. `day_first` only settles dates such as 01/02/2024."""
    text = text.strip()
    try:
        found = _parse(text, day_first) if text else None
        if found and not 1971 <= found.astimezone(UTC).year <= 2200:
            return None
    except (ValueError, OverflowError, OSError, ArithmeticError):
        return None
    return found


def clock_of(text: str) -> str | None:
    """Return a time of day as HH:MM:SS with any zone after it, or None when the text is something else."""
    text = " ".join(text.split())
    if _PART_OF_DAY.fullmatch(text):
        return f"{_from_number(float(text.replace(',', '.'))):%H:%M:%S}"
    if not (found := _CLOCK.fullmatch(text)) or not re.match(r" ?([A-Z(+-]|$)", found[5]):
        return None
    hour = int(found[1]) % 12 + 12 * (found[4] in "pP") if found[4] else int(found[1])
    return f"{hour:02}:{found[2] or '00'}:{found[3] or '00'}{found[5]}" if hour < 24 else None


def with_time(date: str, time: str) -> str:
    """Join the cells of a date column and a time column into one date."""
    if not date or not (clock := clock_of(time)):
        return date
    if _NUMBER.fullmatch(date) and (day := parse_date(date)):
        date = f"{day:%Y-%m-%d}"
    date = re.sub(r"[ T](00?:00(:00(\.0+)?)?Z?|12:00(:00)? AM)$", "", date)  # as spreadsheets show a bare day
    return date if ":" in date else f"{date} {clock}"


def day_comes_first(text: str) -> bool | None:
    """Return what this date proves about its column, or None when it proves nothing."""
    found = _DAY_AND_MONTH.match(text.strip())
    if not found:
        return None
    if int(found[3]) > 12:
        return False
    return True if int(found[1]) > 12 or found[2] == "." else None


def is_ambiguous(text: str) -> bool:
    found = _DAY_AND_MONTH.match(text.strip())
    return found is not None and int(found[1]) != int(found[3]) and day_comes_first(text) is None


def _parse(text: str, day_first: bool) -> datetime:
    if _NUMBER.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    try:
        found = datetime.fromisoformat(text)
    except ValueError:
        text = _BEFORE_OFFSET.sub(r" \1\2", _ZONE_NAME.sub("", text[:120].replace("\u2212", "-")))
        day_first = day_first and bool(_DAY_AND_MONTH.match(text))
        found = _PARSER.parse(text[:80], datetime(1971, 1, 2), dayfirst=day_first, tzinfos=_zone)
    return found if found.tzinfo else found.replace(tzinfo=NO_ZONE)


def _from_number(number: float) -> datetime:
    if number < 1e5:
        return _EXCEL_EPOCH + timedelta(seconds=round(number * 86400))
    return datetime.fromtimestamp(number / 1000 if number > 1e11 else number, UTC)


def _zone(name: str | None, seconds: int | None) -> timezone:
    if seconds is not None:
        return timezone(timedelta(seconds=seconds))
    return timezone(timedelta(hours=_ZONE_HOURS[name])) if name in _ZONE_HOURS else NO_ZONE


class DateColumn:
    """Reads a column of dates: `observe` them all, `settle` the order of day and month, then `read`."""

    def __init__(self, name: str, day_first: bool | None) -> None:
        self._name, self._day_first = name, day_first
        self._ambiguous: dict[str, None] = {}  # the first few, in order
        self._guessed, self._unread = False, ""

    def observe(self, text: str) -> None:
        if self._day_first is None:
            self._day_first = day_comes_first(text)
            if len(self._ambiguous) < 1000 and is_ambiguous(text):
                self._ambiguous[text] = None

    def settle(self, conversations: Iterable[list[str]]) -> None:
        """Choose the order that puts the dates closer together. Refuse if the messages' order hangs on it."""
        if self._day_first is not None or not self._ambiguous:
            return
        for dates in conversations:
            if _order(dates, True) != _order(dates, False):
                raise Unreadable(
                    f"{next(filter(is_ambiguous, dates))} may have the day or the month first, which changes "
                    "the order of messages. Say which in the import window, or with --day-first or "
                    "--month-first"
                )
        self._day_first, self._guessed = self._spread(True) < self._spread(False), True

    def read(self, text: str) -> datetime | None:
        found = parse_date(text, bool(self._day_first))
        if found is None and not self._unread:
            self._unread = text.strip()
        return found

    def notices(self) -> Iterator[ImportNotice]:
        if self._guessed:
            order = "day" if self._day_first else "month"
            yield ImportNotice(
                f"{self._name}: dates such as {next(iter(self._ambiguous))} were read with the {order} first"
            )
        if self._unread:
            yield ImportNotice(
                f'{self._name}: "{self._unread[:40]}" is no date, so such rows keep the order of the file'
            )

    def _spread(self, day_first: bool) -> float:
        times = _times(self._ambiguous, day_first)
        return max(times) - min(times)


def _times(dates: Iterable[str], day_first: bool) -> list[float]:
    return [found.timestamp() if (found := parse_date(text, day_first)) else 0 for text in dates]


def _order(dates: list[str], day_first: bool) -> list[int]:
    return sorted(range(len(dates)), key=_times(dates, day_first).__getitem__)
