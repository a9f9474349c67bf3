"""The question that each of the library's replies answers: as the encoder reads it, and as agents see it."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from torch import Tensor

from engine.config import most_useful
from engine.library.corpus import example_key
from engine.library.disk_cache import Report
from engine.library.encoding import Encoding
from engine.library.library import Library
from engine.records import Conversation, Example, Macro, Message, SimilarTicket
from engine.text.questions import question_of, team_text, telling, unanswered
from engine.text.tokens import word_codes

SHOWN_CHARACTERS = 600  # of a similar ticket's question; the ticket itself has the rest
SAMPLE = 200  # examples, as hashing them all would slow each approval


class Prepared(NamedTuple):
    """What is slow to derive from a past conversation, in the types that JSON has."""

    messages: list[list[str]]  # each a role and a text
    codes: str  # of what was asked
    voice: str


class PastQuestions:
    """Has a row for each of the library's replies. A macro answers its title."""

    def __init__(self, library: Library) -> None:
        self._library, macros = library, list(map(_macro_example, library.macros))
        self._keys = [each.key for each in library.past] + list(map(example_key, macros))
        self.examples = [each.example for each in library.past] + macros
        rows = library.encoding.table("questions").get(self._keys, self.examples, self._prepare)
        self.prepared = list(map(Prepared._make, rows))
        self.masked = lru_cache(maxsize=2048)(self._masked)
        self.similar_ticket = lru_cache(maxsize=2048)(self._similar_ticket)

    def __getitem__(self, row: int) -> list[Message]:
        return [Message(*message) for message in self.prepared[row].messages]  # type: ignore[arg-type]

    def vectors(self, report: Report) -> Tensor:
        encoding, encoder = self._library.encoding, self._library.encoding.encoder
        name, rows = _table_name("questions", encoding), range(len(self._keys))
        vectors = encoding.vectors(
            name, self._keys, rows, lambda some: encoder.question_vectors([self[row] for row in some]), report
        )
        # A retired or empty reply gets no vector, so the vectors alone cannot tell what has been read.
        read = [each.key for each in self._library.corpus.replies]
        encoding.table(_table_name("read", encoding)).get(read, read, lambda some: [True] * len(some))
        return vectors

    def _prepare(self, examples: Sequence[Example]) -> list[Prepared]:
        rows = []
        for example in examples:
            parts = unanswered(example.context)
            asked = "".join(parts[n] for n in telling(parts, self._library.encoding.customer_by_words.acts))
            question = question_of(example.context, asked)
            said = [[message.role, message.content] for message in question]
            rows.append(Prepared(said, word_codes(question[-1].content), voice_of(example.context)))
        return rows

    def _masked(self, row: int) -> str:
        """Give what a past customer asked, with slots for all that identifies them."""
        asked, masker = self.examples[row].context, self._library.corpus.masker
        return masker.question("".join(unanswered(asked)), asked)[:SHOWN_CHARACTERS].strip()

    def _similar_ticket(self, row: int) -> SimilarTicket:
        example, library = self.examples[row], self._library
        reply = library.corpus.masker.named(library.replies[row].text, example.context)
        return SimilarTicket(example.id, example.conversation_id, self.masked(row), reply)


def count_unread(examples: Sequence[Example], encoding: Encoding) -> int:
    """Estimate how many of the examples the encoder has yet to read, from a sample of them."""
    useful = most_useful([each.reviewed for each in examples])
    sample = [example_key(examples[place]) for place in useful[:: max(1, len(useful) // SAMPLE)]]
    unknown = encoding.table(_table_name("read", encoding)).count_unknown(sample)
    return unknown * len(useful) // max(1, len(sample))


def _table_name(content: str, encoding: Encoding) -> str:
    return f"{content}-{encoding.encoder.base_hash}{encoding.encoder.tuned_hash}"


def voice_of(conversation: Conversation) -> str:
    """Give the words in which the team has written so far, sign-offs and all."""
    return word_codes(" ".join(text[:300] for text in team_text(conversation)[-3:]))


def _macro_example(macro: Macro) -> Example:
    return Example(macro.id, "", Conversation((Message("user", macro.title),)), macro.text)
