"""Makes plain text: guesses the encoding of bytes, and lays out HTML as its reader would see it.

Quotations in HTML come out marked by ">", as in a plain mail.
"""

import re

import chardet
from lxml import etree

# What spreadsheets and mail programs write. With all that chardet knows, a lone euro sign reads as Hebrew.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32",
    *(f"cp{number}" for number in range(1250, 1259)), "cp874", "cp932", "cp949", "gb18030", "big5hkscs",
    "euc-jis-2004", "mac-roman", "iso8859-2", "iso8859-5", "iso8859-7", "cp866", "koi8-r",
)  # fmt: skip

_UNSEEN = frozenset({"script", "style", "title", "template"})
_PARAGRAPHS = frozenset({"p", "h1", "h2", "h3", "h4", "h5", "h6", "hr", "pre", "ol", "ul"})
_HIDDEN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_PIECE = re.compile(r".{1,10000}[^<]*", re.DOTALL)  # ends before a tag
_MOST_OPEN_TAGS = 300
_DEEPEST_QUOTE = 5
_LINES = _PARAGRAPHS | {"address", "article", "blockquote", "dd", "div", "dt", "li", "section", "table", "tr"}


def encoding_of(sample: bytes) -> str:
    """Name the encoding of bytes that declare none."""
    found = chardet.detect(sample, include_encodings=_ENCODINGS, prefer_superset=True)
    return (found["encoding"] or "utf-8").lower()


def html_to_text(html: str) -> str:
    """Lay out HTML as text, with the addresses of links. Hidden parts are left out; nothing is fetched."""
    page = _Page()
    # Events, not a tree: lxml's trees silently end at a depth that unclosed tags easily reach.
    parser = etree.HTMLParser(target=page, encoding="utf-8", huge_tree=True)
    parser.feed(b"<body>")
    for piece in _PIECE.finditer(html):
        parser.feed(piece[0].encode(errors="replace"))
        if page.depth > _MOST_OPEN_TAGS:  # each closing tag searches the open ones, so start afresh
            parser.close()
            parser.feed(b"<body>")
    parser.close()
    return page.text()


class _Page:
    """Lays out the parser's events as lines."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._open: list[tuple[bool, str]] = []  # whether each element is a paragraph, and its link
        self._numbers: list[int | None] = []  # the last item of each open list; None for bullets
        self._bullet = ""
        self._link_start = 0
        self._hidden = self._quoted = self._preformatted = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._hidden or tag in _UNSEEN or _HIDDEN.search(attributes.get("style", "")):
            self._hidden += 1
            return
        # Outlook makes each line a <p> without margins.
        spaced = tag in _PARAGRAPHS and "Mso" not in attributes.get("class", "") and not self._numbers
        self._open.append((spaced, attributes.get("href", "") if tag == "a" else ""))
        if tag in _LINES or tag == "br":
            self._end_line(even_if_empty=tag == "br", spaced=spaced)
        self._enter(tag)

    def _enter(self, tag: str) -> None:
        self._quoted += tag == "blockquote"
        self._preformatted += tag == "pre"
        if tag in ("ol", "ul"):
            self._numbers.append(0 if tag == "ol" else None)
        elif tag == "li":
            self._bullet = self._next_bullet()
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        elif tag == "a":
            self._link_start = len(self._pieces)

    def _next_bullet(self) -> str:
        if not self._numbers or self._numbers[-1] is None:
            return "- "
        self._numbers[-1] += 1
        return f"{self._numbers[-1]}. "

    def end(self, tag: str) -> None:
        if self._hidden:
            self._hidden -= 1
            return
        spaced, link = self._open.pop()
        if link.startswith(("http://", "https://")):
            self._add_address(link)
        if tag in _LINES:
            self._end_line(spaced=spaced)
        self._quoted -= tag == "blockquote"
        self._preformatted -= tag == "pre"
        if tag in ("ol", "ul"):
            self._numbers.pop()

    def _add_address(self, link: str) -> None:
        label = "".join(self._pieces[self._link_start :]).strip()
        self._link_start = len(self._pieces)
        if label and label.rstrip("/") not in (link.rstrip("/"), link.partition("//")[2].rstrip("/")):
            self._pieces.append(f" ({link})")

    def data(self, text: str) -> None:
        if self._hidden:
            return
        first, *others = text.split("\n") if self._preformatted else [text]
        self._pieces.append(first)
        for line in others:
            self._end_line(even_if_empty=True)
            self._pieces.append(line)

    def _end_line(self, even_if_empty: bool = False, spaced: bool = False) -> None:
        raw = "".join(self._pieces)
        self._pieces, self._link_start = [], 0
        if text := raw.rstrip() if self._preformatted else " ".join(raw.split()):
            self._lines.append("> " * min(self._quoted, _DEEPEST_QUOTE) + self._bullet + text)
            self._bullet = ""
        if spaced or (not text and (even_if_empty or "\xa0" in raw)):
            self._lines.append("")

    def close(self) -> None:
        self._end_line()

    @property
    def depth(self) -> int:
        return len(self._open) + self._hidden

    def text(self) -> str:
        return re.sub(r"\n{3,}", "\n\n", "\n".join(self._lines)).strip("\n")
