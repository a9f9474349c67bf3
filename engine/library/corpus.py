"""The team's past replies as sentences with slots, each with the customer who got it. Needs no torch."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from engine.config import MAX_CHARACTERS
from engine.library.disk_cache import Report, Table, keep_only, key_of
from engine.privacy.masking import Masker, Span, customer_text, spans_in, usage_in
from engine.privacy.names import capitalised_words, is_ordinary
from engine.privacy.proper_names import ProperNames, Usage
from engine.records import Conversation, Example
from engine.text.cleaning import Signatures, reply_body
from engine.text.language import NEGATION, content_words, language_of
from engine.text.tokens import sentences

_HANDLE = re.compile(r"\s*\.?(@\w+)")
_RECOUNT = 0.01  # of the examples; counting at each approval is slow, and an uncounted name is masked anyway


class CorpusReply(NamedTuple):
    example: Example
    key: int  # a hash of all that is derived from the example
    customer: int
    sentences: tuple[str, ...]  # each with the white space before it
    has_start: bool
    has_end: bool
    echoed: frozenset[str]  # its content words that the customer had written
    language: str


class _Parsed(NamedTuple):
    """What can be told of a reply without the rest of the desk."""

    customer: str
    sentences: tuple[str, ...]
    spans: dict[int, list[Span]]  # by sentence
    capitals: list[str]
    usage: Usage
    has_start: bool
    has_end: bool
    echoed: frozenset[str]
    language: str


class Corpus:
    """Parses each example once, and decides afresh at each update what is a name, a signature or shared."""

    def __init__(self, cache: Path | None = None) -> None:
        self.replies: list[CorpusReply] = []
        self.masker, self._signatures = Masker(), Signatures()
        self._proper, self._counted = ProperNames(), set[int]()
        self._table = Table(cache, "replies")
        self._parsed: dict[int, _Parsed] = {}
        self._keys: dict[int, tuple[int, Example]] = {}  # by the object's id, which holding it keeps unique

    def update(self, examples: Sequence[Example], report: Report | None = None) -> None:
        self._keys = {id(each): self._keys.get(id(each)) or (example_key(each), each) for each in examples}
        keys = [self._keys[id(each)][0] for each in examples]
        rows = self._table.get(keys, examples, lambda some: list(map(_parse, some)), report)
        self._parsed = {k: self._parsed.get(k) or _unpack(row) for k, row in zip(keys, rows, strict=True)}
        parsed = [self._parsed[key] for key in keys]
        self._signatures = Signatures(each.sentences for each in parsed)
        if len(self._counted.symmetric_difference(keys)) > _RECOUNT * len(keys):
            usages, authors = ((p.customer, p.usage) for p in parsed), {e.context.agent for e in examples}
            self._proper, self._counted = ProperNames(usages, authors), set(keys)
        self.masker = Masker(
            (
                (each.customer, each.sentences[place][span.start : span.end], span)
                for each in parsed
                for place, spans in each.spans.items()
                for span in spans
            ),
            (word for each in parsed for word in each.capitals),
            self._proper,
        )
        numbers: defaultdict[str, int] = defaultdict(lambda: len(numbers))
        self.replies = [
            CorpusReply(
                example, key, numbers[each.customer], self._slotted(each, example.context.agent), *each[5:]
            )
            for example, key, each in zip(examples, keys, parsed, strict=True)
        ]

    def as_reusable(self, text: str, conversation: Conversation) -> str:
        """Word a reply to this conversation as the next customer would get it."""
        parsed = _unpack(_parse(Example("", "", conversation, text)))
        return "".join(self._slotted(parsed, conversation.agent))

    def _slotted(self, parsed: _Parsed, author: str) -> tuple[str, ...]:
        slotted = list(parsed.sentences)
        for place, spans in parsed.spans.items():
            slotted[place] = self.masker.slotted(slotted[place], spans)
        return tuple(slotted[place] for place in self._signatures.kept(parsed.sentences, author))


def forget_all_but(examples: Sequence[Example], cache: Path) -> None:
    """Leave in the cache no word or vector of any other example, whichever release wrote it."""
    corpus = Corpus(cache)
    corpus.update(examples)
    kept = {key_of(part.strip()) for each in corpus.replies for part in each.sentences}
    keep_only(cache, kept.union(each.key for each in corpus.replies), spared=("classifier-", "passages-"))


def example_key(example: Example) -> int:
    asked = example.context
    about = example.conversation_id, asked.customer_name, asked.customer_email, asked.subject, example.reply
    return key_of(
        "\0".join([*about, *(each.role[0] + each.content[:MAX_CHARACTERS] for each in asked.messages)])
    )


def _parse(example: Example) -> list:
    """Give the fields of `_Parsed` in the types that JSON has."""
    body, name = reply_body(example.reply), example.context.customer_name
    said, parts = customer_text(example.context)[-4 * MAX_CHARACTERS :], sentences(body.text)
    spans = [(place, spans) for place, part in enumerate(parts) if (spans := spans_in(part, said, name))]
    addressed = {parts[place][span.start : span.end] for place, found in spans for span in found}
    capitals = [word for word in capitalised_words(body.text) if word not in addressed]
    echoed = sorted(content_words(body.text) & content_words(f"{name}\n{said}") - {NEGATION})
    language = language_of(body.text) or language_of(said)
    customer, usage = _customer_of(example), usage_in(example.context, example.reply)
    return [customer, parts, spans, capitals, usage, body.has_start, body.has_end, echoed, language]


def _unpack(row: list) -> _Parsed:
    raw = _Parsed(*row)
    spans = {place: [Span(*span) for span in found] for place, found in row[2]}
    return raw._replace(
        sentences=tuple(raw.sentences), spans=spans, usage=Usage(*raw.usage), echoed=frozenset(raw.echoed)
    )


def _customer_of(example: Example) -> str:
    """Tell customers apart by address, handle or name, and only then by conversation."""
    asked, handle = example.context, _HANDLE.match(example.reply)
    name = "" if " " not in asked.customer_name and is_ordinary(asked.customer_name) else asked.customer_name
    return (
        asked.customer_email or (handle and handle[1]) or name
    ).casefold() or f" {example.conversation_id}"
