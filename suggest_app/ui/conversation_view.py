"""Shows a conversation as bubbles. It is built from plain text, so no markup runs and nothing is fetched."""

import re
from bisect import bisect
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import accumulate

from PySide6.QtCore import QEvent, QRectF, Qt, QUrl, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFrame,
    QTextFrameFormat,
    QTextImageFormat,
)
from PySide6.QtWidgets import QTextBrowser

from store.keys import now
from suggest_app.formatting import day, moment
from suggest_app.ui.theme import colors, font
from suggest_app.ui.widgets import set_kind

LONG_MESSAGE = 3000  # characters; the rest unfolds a part at a time, as laying out a megabyte takes seconds
NEWEST = 20  # messages; older ones unfold the same way
AT_FIRST = 8000  # characters of the newest messages, which fill a few screens and are laid out within a frame
_INDENT, _GAP = 48, 3
_SHORT = 280  # characters of a chat message, whose author and time follow it on the same line
_AUTHORS = {"user": "Customer", "assistant": "Your team"}


@dataclass(frozen=True, slots=True)
class Bubble:
    role: str  # "user", "assistant", "note" (private) or "event" (automatic mail and the like)
    text: str
    author: str = ""
    at: datetime | None = None
    quoted: str = ""
    attachments: tuple[str, ...] = ()
    remark: str = ""  # such as the state of a reply's delivery


class ConversationView(QTextBrowser):
    attachment_chosen = Signal(int, int)  # the bubble's position, then the attachment's

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        self.setUndoRedoEnabled(False)
        self._bubbles: list[Bubble] = []
        self._frames: list[tuple[QTextFrame, str]] = []
        self._unfolded: dict[str, int] = {}
        self._thumbnails: dict[tuple[int, int], QImage] = {}  # by the bubble's position and the attachment's
        self._stays_at_newest = False  # until the reader scrolls or unfolds something
        self.setAccessibleName("Conversation")
        self.document().setDocumentMargin(0)
        set_kind(self, "bare")
        self.anchorClicked.connect(self._follow)
        self.verticalScrollBar().actionTriggered.connect(self._leave_newest)

    def display(self, bubbles: Iterable[Bubble]) -> None:
        """Show the conversation, scrolled to the start of its newest message."""
        self._bubbles, self._unfolded, self._thumbnails = list(bubbles), {}, {}
        self._write()
        self._stays_at_newest = True
        self._scroll_to_newest()

    def show_thumbnails(self, thumbnails: dict[tuple[int, int], QImage]) -> None:
        self._thumbnails = thumbnails
        self._rewrite()
        self._scroll_to_newest()

    def turn_page(self, step: int) -> None:
        """Scroll by most of what is in sight, so that the last lines are still there to read on from."""
        self._leave_newest()
        bar = self.verticalScrollBar()
        if step < 0 and not bar.value() and self._first_shown():
            below = bar.maximum()
            self._follow(QUrl("older"))
            bar.setValue(bar.maximum() - below)
        bar.setValue(bar.value() + step * bar.pageStep() * 4 // 5)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Keep the newest message in sight. The first ticket is written before the view has its size."""
        super().resizeEvent(event)
        self._scroll_to_newest()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange) and self._bubbles:
            self._rewrite()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(0, -self.verticalScrollBar().value())
            for frame, role in self._frames:
                _paint_bubble(painter, self._bounds(frame), role)
        super().paintEvent(event)

    def _scroll_to_newest(self) -> None:
        if self._stays_at_newest and self._frames:
            self.document().documentLayout().documentSize()  # sets the scroll range
            self.verticalScrollBar().setValue(round(self._bounds(self._frames[-1][0]).top()) - _GAP)

    def _leave_newest(self) -> None:
        self._stays_at_newest = False

    def _bounds(self, frame: QTextFrame) -> QRectF:
        look = frame.frameFormat()
        outer = self.document().documentLayout().frameBoundingRect(frame)
        return outer.adjusted(look.leftMargin() + 0.5, _GAP + 0.5, -look.rightMargin() - 0.5, -_GAP - 0.5)

    def _follow(self, link: QUrl) -> None:
        name = link.toString()
        if name.startswith("attachment/"):
            self.attachment_chosen.emit(*map(int, name.split("/")[1:]))
            return
        self._leave_newest()
        hide = name.startswith("quote/") and name in self._unfolded
        if hide:
            del self._unfolded[name]
        else:
            self._unfolded[name] = self._unfolded.get(name, 0) + 1
        self._rewrite()

    def _rewrite(self) -> None:
        position = self.verticalScrollBar().value()
        self._write()
        self.document().documentLayout().documentSize()  # finishes the layout, which sets the scroll range
        self.verticalScrollBar().setValue(position)

    def _first_shown(self) -> int:
        sizes = accumulate(min(len(each.text), LONG_MESSAGE) for each in self._bubbles[: -NEWEST - 1 : -1])
        return max(
            0, len(self._bubbles) - bisect(list(sizes), AT_FIRST) - NEWEST * self._unfolded.get("older", 0)
        )

    def _write(self) -> None:
        self._frames = []
        self.document().clear()
        cursor = QTextCursor(self.document())
        cursor.beginEditBlock()
        if first := self._first_shown():
            cursor.setBlockFormat(_spacing(alignment=Qt.AlignmentFlag.AlignCenter))
            cursor.insertText(f"Show earlier messages ({first})", _link("older"))
        else:
            cursor.setBlockCharFormat(_ink("text", 1))  # Qt keeps an empty line before the first frame too
        for position in range(first, len(self._bubbles)):
            self._write_bubble(cursor, position)
        cursor.endEditBlock()

    def _write_bubble(self, cursor: QTextCursor, position: int) -> None:
        bubble = self._bubbles[position]
        self._frames.append((cursor.insertFrame(_frame(bubble.role)), bubble.role))
        color = "muted" if bubble.role == "event" else "text"
        if bubble.role in _AUTHORS and len(bubble.text) <= _SHORT and "\n" not in bubble.text.strip():
            cursor.insertText(f"{bubble.text.strip()}    ", _ink(color, self.font().pixelSize()))
            _write_heading(cursor, bubble, is_trailing=True)
        else:
            _write_heading(cursor, bubble)
            self._write_text(cursor, bubble.text, f"text/{position}", color)
        self._write_thumbnails(cursor, position)
        if bubble.quoted:
            self._write_quote(cursor, bubble.quoted, position)
        for number, name in enumerate(bubble.attachments):
            cursor.insertBlock(_spacing())
            cursor.insertText(f"Attachment: {name}", _link(f"attachment/{position}/{number}"))
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.setBlockCharFormat(_ink("text", 1))  # Qt keeps an empty line after each frame

    def _write_thumbnails(self, cursor: QTextCursor, position: int) -> None:
        names = {
            f"attachment/{at}/{n}": image for (at, n), image in self._thumbnails.items() if at == position
        }
        if names:
            cursor.insertBlock(_spacing())
        for name, image in names.items():
            self.document().addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
            look = QTextImageFormat()
            look.merge(_link(name))
            look.setName(name)
            look.setWidth(image.width() / self.devicePixelRatio())
            cursor.insertImage(look)
            cursor.insertText("  ", _ink("text", 12))

    def _write_quote(self, cursor: QTextCursor, quoted: str, position: int) -> None:
        shown = f"quote/{position}" in self._unfolded
        cursor.insertBlock(_spacing())
        cursor.insertText("Hide quoted text" if shown else "Show quoted text", _link(f"quote/{position}"))
        if shown:
            self._write_text(cursor, quoted, f"quoted/{position}", "muted")

    def _write_text(self, cursor: QTextCursor, text: str, name: str, color: str) -> None:
        limit = LONG_MESSAGE * 4 ** self._unfolded.get(name, 0)
        cursor.insertBlock(_spacing())
        for number, paragraph in enumerate(re.split(r"\n\s*\n", text[:limit].strip())):
            if number:
                cursor.insertBlock(_spacing(8))  # less than an empty line, so that more of a mail is in sight
            cursor.insertText("\u2028".join(paragraph.splitlines()), _ink(color, self.font().pixelSize()))
        if len(text) > limit:
            cursor.insertText(f"… Show more ({len(text) - limit:,} characters)", _link(name))


def _write_heading(cursor: QTextCursor, bubble: Bubble, is_trailing: bool = False) -> None:
    """Write the author and the time. After a short message they stay in one piece, and today's date goes."""
    author = bubble.author[: 30 if is_trailing else 80] or _AUTHORS.get(bubble.role, "")
    when = moment(bubble.at) if bubble.at else ""
    if is_trailing:
        parts = author, when.removeprefix(f"{day(now())}, "), bubble.remark
        cursor.insertText(" · ".join(filter(None, parts)).replace(" ", "\xa0"), _ink("muted", 11))
        return
    if bubble.role == "note":
        cursor.insertText("Private note, never sent   ", _ink("warning", 12, QFont.Weight.DemiBold))
    cursor.insertText(f"{author}   " if author else "", _ink("text", 12, QFont.Weight.DemiBold))
    cursor.insertText("  ·  ".join(filter(None, [when, bubble.remark])), _ink("muted", 12))


def _paint_bubble(painter: QPainter, bounds: QRectF, role: str) -> None:
    theme = colors()
    fill, edge = {
        "user": (theme.surface, theme.border),
        "assistant": (theme.accent_soft, theme.accent_soft),
        "note": (theme.warning_soft, theme.warning),
    }.get(role, (theme.canvas, theme.border))
    painter.setBrush(QColor(fill))
    painter.setPen(QPen(QColor(edge), 1, Qt.PenStyle.DashLine if role == "note" else Qt.PenStyle.SolidLine))
    painter.drawRoundedRect(bounds, 10, 10)


def _frame(role: str) -> QTextFrameFormat:
    look = QTextFrameFormat()
    look.setPadding(9)
    look.setTopMargin(_GAP)
    look.setBottomMargin(_GAP)
    look.setLeftMargin(0 if role == "user" else _INDENT)
    look.setRightMargin(_INDENT if role == "user" else 0)
    return look


def _spacing(above: int = 4, alignment: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeading) -> QTextBlockFormat:
    look = QTextBlockFormat()
    look.setTopMargin(above)
    look.setAlignment(alignment)
    look.setLineHeight(3, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    return look


def _ink(color: str, pixels: int, weight: QFont.Weight = QFont.Weight.Normal) -> QTextCharFormat:
    return QTextCharFormat(_mixed_ink(getattr(colors(), color), pixels, weight))


@cache
def _mixed_ink(color: str, pixels: int, weight: QFont.Weight) -> QTextCharFormat:
    look = QTextCharFormat()
    look.setFont(font(pixels, weight))
    look.setForeground(QColor(color))
    return look


def _link(name: str) -> QTextCharFormat:
    look = _ink("accent", 12, QFont.Weight.Medium)
    look.setAnchor(True)
    look.setAnchorHref(name)
    return look
