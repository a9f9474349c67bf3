"""Help articles as passages, found by meaning, by words, and by the links in the team's own replies."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from engine.library.disk_cache import Report
from engine.library.encoding import Encoding
from engine.library.word_index import TfidfIndex
from engine.records import Article, Example, Passage
from engine.text.acts import Floats
from engine.text.tokens import LINK, sentences, word_codes

PASSAGE_WORDS = 100  # about what the encoder reads, and what a customer will read in a reply
# Beside a passage's cosine: its article's title, the rare words shared, and the team's links.
TITLE, WORDS, LINKS = 0.25, 1.0, 0.8

_HEADING = re.compile(r"#+ ")
_LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s|\s{2,}")


class PassageMatch(NamedTuple):
    passage: Passage
    cosine: float
    vector: Floats


class Articles:
    def __init__(
        self, articles: Sequence[Article], examples: Sequence[Example], encoding: Encoding, report: Report
    ) -> None:
        """`examples` are in the order of the index's rows."""
        cut = [(article, list(passages(article))) for article in articles]
        self._articles = [article for article, found in cut if found]
        self._passages = [text for _, found in cut for _, text in found]
        self._starts = np.cumsum([0, *(len(found) for _, found in cut if found)])
        vectors = encoding.texts("passages", encoded_texts(self._articles), report)
        self._titles, self._vectors = vectors.split([len(self._articles), len(self._passages)])
        self._words = TfidfIndex(
            [word_codes(f"{each.title} {each.title} {each.text}") for each in self._articles]
        )
        self._passage_words = TfidfIndex(list(map(word_codes, self._passages)))
        pages = {_page(each.url): place for place, each in enumerate(self._articles) if each.url}
        self._linked: defaultdict[int, set[int]] = defaultdict(set)
        for row, example in enumerate(examples if pages else ()):
            for link in re.findall(LINK, example.reply):
                if _page(link) in pages:
                    self._linked[row].add(pages[_page(link)])

    def search(
        self, topic: Tensor, codes: str, rows: NDArray[np.intp], weights: Floats, least: float
    ) -> list[PassageMatch]:
        """Find the best three articles, given a ticket's vector and words, and its likely replies' rows.

        One that the team has not linked for such a ticket needs a passage with the `least` cosine.
        """
        if not self._articles:
            return []
        cosines, votes = (self._vectors @ topic).numpy(), np.zeros(len(self._articles))
        for row, weight in zip(rows.tolist() if self._linked else (), weights, strict=False):
            votes[list(self._linked.get(row, ()))] += weight
        fits = cosines + WORDS / 2 * self._passage_words.cosines(codes)
        best = np.maximum.reduceat(fits, self._starts[:-1])
        scores = best + TITLE * (self._titles @ topic).numpy() + WORDS * self._words.cosines(codes)
        matches = []
        for place in np.argsort(-scores - LINKS * np.sqrt(votes))[:3]:
            article, start = self._articles[place], self._starts[place]
            row = start + fits[start : self._starts[place + 1]].argmax()
            passage = Passage(article.id, article.title, self._passages[row], article.url, article.internal)
            if cosines[row] >= least or votes[place] > 0:
                matches.append(PassageMatch(passage, float(cosines[row]), self._vectors[row].numpy()))
        return matches


def encoded_texts(articles: Sequence[Article]) -> list[str]:
    """List the titles, and then each passage under its title."""
    titled = [f"{each.title}. {heading}: {text}" for each in articles for heading, text in passages(each)]
    return [article.title for article in articles] + titled


def passages(article: Article) -> Iterator[tuple[str, str]]:
    """Yield each passage with its heading. A long section is cut between paragraphs, never in a list."""
    blocks: list[str] = []
    heading = ""
    for block in _blocks(article.text):
        is_heading, is_full = _HEADING.match(block), len(" ".join([*blocks, block]).split()) > PASSAGE_WORDS
        goes_on = _LIST_ITEM.match(block) or (blocks and blocks[-1].endswith(":"))
        if blocks and (is_heading or (is_full and not goes_on)):
            yield heading, "\n\n".join(blocks).strip()
            blocks = []
        if is_heading:
            heading = block.lstrip("# ")
        else:
            blocks.append(block)
    if blocks:
        yield heading, "\n\n".join(blocks).strip()


def _blocks(text: str) -> Iterator[str]:
    """Yield the headings and paragraphs. A page that is one long paragraph is cut between sentences."""
    for block in re.split(r"\n\s*\n|\n(?=#+ )", re.sub(r"(?m)^(#+ .*)$", "\\1\n", text)):
        if len(block.split()) <= 2 * PASSAGE_WORDS or "\n" in block:
            yield from [block.strip("\n").rstrip()] if block.strip() else []
            continue
        run = ""
        for sentence in sentences(block):
            run += sentence
            if len(run.split()) >= PASSAGE_WORDS * 0.7:
                yield run.strip()
                run = ""
        yield from [run.strip()] if run.strip() else []


def _page(link: str) -> str:
    """Name a link's page whatever its language, query or anchor: by its leading number, or its last part."""
    last = re.split(r"[?#]", link)[0].rstrip("/").rpartition("/")[2].lower()
    return number[0] if (number := re.match(r"\d{4,}", last)) else last
