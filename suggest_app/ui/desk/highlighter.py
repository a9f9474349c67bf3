"""Highlights a draft's bold text, links, slots and typos, at the positions that Qt counts."""

import re
from collections.abc import Iterable

from PySide6.QtGui import QColor, QFont, QSyntaxHighlighter, QTextCharFormat, QTextDocument

from suggest_app.placeholders import BLANK
from suggest_app.ui.theme import colors
from suggest_app.workflows.spelling import WORD

Span = tuple[int, int]

BOLD = re.compile(r"\*\*[^\s*](?:[^*]{0,500}[^\s*])?\*\*")
_LINK = re.compile(r"\[[^\[\]]{1,300}\]\((?:https?://|mailto:)[^\s()]+\)")


def qt_length(text: str) -> int:
    """Count a text's characters as Qt does, for which an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Highlighter(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument) -> None:
        super().__init__(document)
        self._misspelt: frozenset[str] = frozenset()

    def slots(self, text: str) -> list[Span]:
        return _spans(text, BLANK.finditer(text))

    def typos(self, text: str) -> list[Span]:
        words = WORD.finditer(text) if self._misspelt else ()
        return _spans(text, (word for word in words if word[0] in self._misspelt))

    def set_misspelt(self, words: frozenset[str]) -> None:
        if words != self._misspelt:
            self._misspelt = words
            self.rehighlight()

    def highlightBlock(self, text: str) -> None:
        bold, link, slot, typo = (QTextCharFormat() for _ in range(4))
        bold.setFontWeight(QFont.Weight.Bold)
        link.setForeground(QColor(colors().accent))
        slot.setBackground(QColor(colors().warning_soft))
        slot.setForeground(QColor(colors().warning))
        typo.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
        typo.setUnderlineColor(QColor(colors().danger))
        marked = [
            (_spans(text, pattern.finditer(text)), look) for pattern, look in ((BOLD, bold), (_LINK, link))
        ]
        for spans, look in (*marked, (self.slots(text), slot), (self.typos(text), typo)):
            for start, end in spans:
                self.setFormat(start, end - start, look)


def _spans(text: str, matches: Iterable[re.Match[str]]) -> list[Span]:
    spans, read, position = [], 0, 0
    for match in matches:
        start = position + qt_length(text[read : match.start()])
        read, position = match.end(), start + qt_length(match[0])
        spans.append((start, position))
    return spans
