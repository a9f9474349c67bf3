"""Reads the text of a PDF as paragraphs. A small PDF can unpack to gigabytes, so a child process reads it."""

import logging
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from engine.records import Progress
from suggest_app.importers.files import InputFile
from suggest_app.importers.guarded_reading import read_in_child
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS

MAX_SECONDS = 30  # of processor time: pypdf reads some tens of pages a second
_FULL_LINE = 0.85  # of the usual width; with the next word, a wrapped line would have passed this

_LIST_ITEM = re.compile(r"(?:[-*•◦▪\x7f\uf0b7]|\d{1,2}[.)])\s")
_BULLET = re.compile(r"^[*•◦▪\x7f\uf0b7]\s+")
_CURE = "Save it as text"


def pdf_text(file: InputFile) -> tuple[str, str]:
    """Return a PDF's first line where that looks like a title, and the rest of its text."""
    text = _paragraphs(_body_lines(read_in_child(file, _pages, seconds=MAX_SECONDS, cure=_CURE)))
    first, _, rest = text.partition("\n")
    return (first[2:], rest.strip()) if first.startswith("# ") and rest.strip() else ("", text)


def _pages(on_progress: Callable[[Progress], object], path: Path) -> list[str] | str:
    """Return each page's text, or why it cannot be read. Runs in the child."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # it remarks on each flaw that it works around
    pages, size = [], 0
    try:
        for page in pypdf.PdfReader(path).pages:
            on_progress(Progress(path.name, 0))  # the chance to cancel
            pages.append(page.extract_text())
            if (size := size + len(pages[-1])) > MAX_MESSAGE_CHARACTERS:
                return f"longer than the limit of {MAX_MESSAGE_CHARACTERS:,} characters. Split it"
    except (pypdf.errors.FileNotDecryptedError, pypdf.errors.DependencyError):
        return "this PDF is locked. Save a copy without a password"
    except Exception:  # a damaged PDF fails in any way
        return f"not a readable PDF. {_CURE}"
    return pages if "".join(pages).strip() else f"this PDF holds only pictures, as a scan does. {_CURE}"


def _body_lines(pages: list[str]) -> list[str]:
    """List the lines, without the header or footer that most pages have, whatever its page number."""
    cut = [[" ".join(line.split()) for line in page.splitlines() if line.strip()] for page in pages]
    edges = Counter(edge for lines in cut for edge in set(map(_unnumbered, lines[:1] + lines[-1:])))
    repeated = {edge for edge, count in edges.items() if count > max(1, len(pages) / 2)}
    return [
        line
        for lines in cut
        for place, line in enumerate(lines)
        if 0 < place < len(lines) - 1 or _unnumbered(line) not in repeated
    ]


def _unnumbered(line: str) -> str:
    return re.sub(r"\d+", "0", line)


def _paragraphs(lines: list[str]) -> str:
    """Join the lines that the page's width broke. A short line that stands alone is a heading."""
    width = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    blocks: list[list[str]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        is_wrapped = len(before) + len(line.split()[0]) > _FULL_LINE * width or line[0].islower()
        if blocks and is_wrapped and not _LIST_ITEM.match(line):
            blocks[-1].append(line)
        else:
            blocks.append([line])
    parts, was_item = [], False
    for place, block in enumerate(blocks, 1):
        text, is_item = " ".join(block), bool(_LIST_ITEM.match(block[0]))
        is_heading = not is_item and len(text) < width * 0.7 and re.fullmatch(r"[^\d:]*[^\W\d]\??", text)
        mark = "# " if is_heading and place < len(blocks) else ""
        parts += ["\n" if is_item and was_item else "\n\n", mark, _BULLET.sub("- ", text)]
        was_item = is_item
    return "".join(parts).strip()
