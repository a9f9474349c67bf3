"""Shows what an agent may read and quote besides the cards: help articles, and similar tickets."""

import re
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent
from PySide6.QtWidgets import QFrame, QLabel, QPlainTextEdit, QSizePolicy, QStackedWidget, QTabBar, QWidget

from engine.records import Passage
from suggest_app.formatting import day
from suggest_app.ui.actions import ARTICLES, DeskAction
from suggest_app.ui.shell import Shell
from suggest_app.ui.stock import Stock
from suggest_app.ui.widgets import (
    FittingArea,
    Line,
    action_button,
    announce,
    chip,
    column,
    key_cap,
    label,
    plain_tip,
    prose,
    row,
    set_kind,
)
from suggest_app.workflows.assistance import PastReply
from suggest_app.workflows.library import article_text

INTERNAL = "This article is internal, so it cannot go into a reply."
NO_LINK = "This article has no link."

_AT_REST, _IN_USE = 108, 330  # the least height in pixels: the cards come first until the agent looks here
_ROOMY = 230  # pixels from which it shows more than the titles
_SHOWN = 1500  # characters of a passage or a paragraph; all of it is inserted
_USUAL_REPLIES, _USUAL_PARAGRAPHS = 3, 4
_TABS = "Articles", "Similar tickets"
_ARTICLES, _SIMILAR = range(2)


class Title(Line):
    """Names an article or a similar ticket, which a click opens."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(kind="medium")
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setMinimumHeight(19)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()


class ArticleRow(QWidget):
    """Shows an article's title and, while it is the current one, its passage or its whole text."""

    def __init__(self, position: int) -> None:
        super().__init__()
        self.passage, self.internal = prose(kind="paragraph"), chip("Internal", "warning")
        self.title, self.whole = Title(), QPlainTextEdit(readOnly=True)
        self.whole.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.whole.setFixedHeight(_IN_USE - 130)
        top = row(key_cap(ARTICLES[position]), (self.title, 1), self.internal, gap=6)
        self.setLayout(column(top, self.passage, self.whole, gap=3))
        self.fold(shows_passage=False)

    def display(self, passage: Passage) -> None:
        self.title.setText(passage.title)
        self.title.setToolTip(plain_tip(f"{passage.title}\n{passage.url}".strip()))
        self.internal.setVisible(passage.internal)
        self.passage.setText(passage.text[:_SHOWN])
        self.whole.setAccessibleName(passage.title)

    def fold(self, shows_passage: bool) -> None:
        self.passage.setVisible(shows_passage)
        self.whole.hide()

    def unfold(self, text: str) -> None:
        """Show the whole article, scrolled to its passage."""
        self.whole.setPlainText(re.sub(r"(?m)^# (.*)", lambda heading: heading[1].upper(), text))
        self.passage.hide()
        self.whole.show()
        self.whole.find(self.passage.text().partition("\n")[0])


class Paragraph(QLabel):
    """One paragraph of a past reply, which a click makes the current one."""

    clicked = Signal()

    def __init__(self) -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.setWordWrap(True)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        set_kind(self, "paragraph")
        set_kind(self, False, "active")
        self.to_insert = ""

    def display(self, wordings: tuple[str, str]) -> None:
        """Take a paragraph as it is shown, and as this customer would get it."""
        shown, self.to_insert = wordings
        self.setText(shown[:_SHOWN])
        set_kind(self, False, "active")

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit()


class ReplyRow(QWidget):
    """Shows a similar ticket's question, and under it the details: who answered it, and how."""

    chosen = Signal(Paragraph)

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[Paragraph] = []
        self._question, self._byline, self.details = Title(), Line(kind="small"), QWidget(visible=False)
        self._question.clicked.connect(lambda: self.chosen.emit(self.paragraphs[0]))
        self.details.setLayout(lines := column(self._byline, gap=2))
        self._stock = Stock(lines, self._make_paragraph, Paragraph.display, _USUAL_PARAGRAPHS)
        self.setLayout(column(self._question, self.details, gap=2))

    def display(self, reply: PastReply) -> None:
        self._question.setText(reply.question.replace("\n\n", " · ", 1))
        self._question.setToolTip(plain_tip(reply.question))
        self._byline.setText(" · ".join(filter(None, [day(reply.sent_at), reply.author])))
        self.paragraphs = self._stock.fill(list(reply.paragraphs.items()))

    def _make_paragraph(self, _position: int) -> Paragraph:
        made = Paragraph()
        made.clicked.connect(lambda: self.chosen.emit(made))
        return made


class References(QFrame):
    """Has a tab for each kind that the ticket has any of. The focus stays in the editor."""

    linked = Signal(str)
    quoted = Signal(str)  # an article's passage
    borrowed = Signal(str)  # a paragraph that another customer got

    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self.hide()
        self._has_any = self._is_compact = self._is_open = False
        set_kind(self, "references")
        self.articles: list[ArticleRow] = []
        self.paragraphs: list[Paragraph] = []
        self._similar: list[ReplyRow] = []
        self._shell = shell
        self._passages: tuple[Passage, ...] = ()
        self._replies: tuple[PastReply, ...] = ()
        self._article, self._paragraph = 0, -1
        self._footers: list[QWidget] = []
        self._build()

    def open(self, passages: tuple[Passage, ...], replies: tuple[PastReply, ...]) -> None:
        """Show another ticket's references, with nothing unfolded or chosen."""
        self._list_articles(passages)
        self._list_replies(replies)
        self._show_tabs(is_new=True)
        self.rest()

    def rest(self) -> None:
        """Give the room back to the cards."""
        self.setMinimumHeight(_AT_REST)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._open(self.height() >= _ROOMY)

    def display(self, passages: tuple[Passage, ...], replies: tuple[PastReply, ...]) -> None:
        """Show a ticket's references. What is there already stays as the agent left it."""
        is_new = not (self._passages or self._replies)
        if passages != self._passages:
            self._list_articles(passages)
        if replies != self._replies:
            self._list_replies(replies)
        self._show_tabs(is_new)

    def set_compact(self, is_on: bool) -> None:
        """Stay hidden while the window is compact, which has room only for the cards."""
        self._is_compact = is_on
        self.setVisible(self._has_any and not is_on)

    def open_article(self, position: int) -> None:
        """Show an article's passage. Asked again, show all of the article, and then fold it."""
        if position >= len(self.articles):
            return
        shown = self.articles[position]
        if shown.whole.isVisible():
            self._choose_article(position)
            self.rest()
        elif shown.passage.isVisible() and self.minimumHeight() == _IN_USE:
            work = partial(article_text, self._shell.workspace, self._passages[position].article_id)
            self._shell.tasks.read(self, work, partial(self._unfold, self.articles, position), key="article")
        else:
            self._choose_article(position)
            self._look_at(_ARTICLES, shown)
            announce(self, f"{shown.title.text()}: {shown.passage.text()}")

    def insert_link(self) -> None:
        if (passage := self._usable_passage()) and passage.url:
            self.linked.emit(passage.url)
            self.rest()
        elif passage:
            self._shell.notify(NO_LINK)

    def insert_passage(self) -> None:
        if passage := self._usable_passage():
            self.quoted.emit(passage.text)
            self.rest()

    def next_paragraph(self) -> None:
        if self.paragraphs:
            is_in_view = self.tabs.currentIndex() == _SIMILAR or self._paragraph < 0
            self._choose_paragraph((self._paragraph + is_in_view) % len(self.paragraphs))

    def take_paragraph(self) -> None:
        """Insert the current paragraph. Until one is in view, this only shows it."""
        if self._paragraph >= 0 and self.tabs.currentIndex() == _SIMILAR:
            self.borrowed.emit(self.paragraphs[self._paragraph].to_insert)
        else:
            self.next_paragraph()

    def _show_tabs(self, is_new: bool) -> None:
        passages, replies = self._passages, self._replies
        for tab, (name, count) in enumerate(zip(_TABS, (len(passages), len(replies)), strict=True)):
            self.tabs.setTabText(tab, f"{name} {count}")
            self.tabs.setTabVisible(tab, count > 0)
        if is_new or not (passages and replies):
            self.tabs.setCurrentIndex(_ARTICLES if passages else _SIMILAR)
        self._pages.setCurrentIndex(max(0, self.tabs.currentIndex()))
        self._similar_key.setVisible(bool(replies))
        self._has_any = bool(passages or replies)
        self.set_compact(self._is_compact)

    def _usable_passage(self) -> Passage | None:
        if not self._passages:
            return None
        self.tabs.setCurrentIndex(_ARTICLES)
        if (passage := self._passages[self._article]).internal:
            self._shell.warn(INTERNAL)
            return None
        return passage

    def _unfold(self, listed: list[ArticleRow], position: int, text: str | None) -> None:
        if text and listed is self.articles and position == self._article:  # else the agent has moved on
            listed[position].unfold(text)
            self._areas[_ARTICLES].reveal(listed[position])

    def _choose_article(self, position: int) -> None:
        self._article = position
        for place, each in enumerate(self.articles):
            each.fold(place == position and self._is_open)
        for passage in self._passages[position : position + 1]:
            self.link.setEnabled(bool(passage.url) and not passage.internal)
            self.quote.setEnabled(not passage.internal)

    def _choose_paragraph(self, position: int) -> None:
        self._paragraph = position
        for place, each in enumerate(self.paragraphs):
            set_kind(each, place == position, "active")
        self._look_at(_SIMILAR, self.paragraphs[position])
        announce(self, self.paragraphs[position].text())

    def _open(self, is_open: bool) -> None:
        """Show the passage and the past replies, or only a line for each article and each ticket."""
        if is_open != self._is_open:
            self._is_open = is_open
            self._choose_article(self._article)
            for part in (*(each.details for each in self._similar), *self._footers):
                part.setVisible(is_open)
            self._lists[_ARTICLES].setSpacing(8 if is_open else 3)
            self._lists[_SIMILAR].setSpacing(12 if is_open else 3)

    def _look_at(self, tab: int, part: QWidget) -> None:
        self.tabs.setCurrentIndex(tab)
        self.setMinimumHeight(_IN_USE)
        self._open(True)
        self._areas[tab].reveal(part)

    def _list_articles(self, passages: tuple[Passage, ...]) -> None:
        self._passages, self.articles = passages, self._article_stock.fill(passages)
        self._choose_article(0)
        self._areas[_ARTICLES].verticalScrollBar().setValue(0)

    def _list_replies(self, replies: tuple[PastReply, ...]) -> None:
        self._replies, self._similar, self._paragraph = replies, self._reply_stock.fill(replies), -1
        self.paragraphs = [paragraph for each in self._similar for paragraph in each.paragraphs]
        for each in self._similar:
            each.details.setVisible(self._is_open)
        self._areas[_SIMILAR].verticalScrollBar().setValue(0)

    def _make_article(self, position: int) -> ArticleRow:
        made = ArticleRow(position)
        made.title.clicked.connect(partial(self.open_article, position))
        return made

    def _make_reply(self, _position: int) -> ReplyRow:
        made = ReplyRow()
        made.chosen.connect(lambda paragraph: self._choose_paragraph(self.paragraphs.index(paragraph)))
        return made

    def _build(self) -> None:
        self.tabs = QTabBar(expanding=False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.tabs.setAccessibleName("References")
        set_kind(self.tabs, "low")
        self.link, self.quote, following, take = (
            action_button(action, handler, "quiet", text=f"{text}  {action.native_keys}")
            for action, handler, text in (
                (DeskAction.LINK, self.insert_link, "Link"),
                (DeskAction.PASSAGE, self.insert_passage, "Passage"),
                (DeskAction.SIMILAR, self.next_paragraph, "Paragraph"),
                (DeskAction.BORROW, self.take_paragraph, "Take"),
            )
        )
        self._lists, self._pages = (column(gap=3), column(gap=3)), QStackedWidget()
        articles, similar = self._lists
        self._article_stock = Stock(articles, self._make_article, ArticleRow.display, len(ARTICLES))
        self._reply_stock = Stock(similar, self._make_reply, ReplyRow.display, _USUAL_REPLIES)
        self._areas = [FittingArea(column(each, None, margin=(12, 5, 12, 2))) for each in self._lists]
        footers = (label("Insert", "small"), self.link, self.quote), (following, take)
        for name, area, footer in zip(_TABS, self._areas, footers, strict=True):
            area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            page, keys = QWidget(), QWidget(visible=False)
            keys.setLayout(row(None, *footer, gap=2, margin=(8, 0, 8, 4)))
            page.setLayout(column((area, 1), keys, gap=0))
            self._footers.append(keys)
            self._pages.addWidget(page)
            self.tabs.addTab(name)
        self.tabs.currentChanged.connect(self._pages.setCurrentIndex)
        self._similar_key = key_cap(DeskAction.SIMILAR)
        self.setLayout(column(row(6, self.tabs, self._similar_key, None, gap=0), (self._pages, 1), gap=0))
