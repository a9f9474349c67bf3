"""Finding the library's replies by what their customers asked."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from engine.config import MIN_CUSTOMERS, Weights
from engine.library.corpus import example_key
from engine.library.courtesies import COURTESIES
from engine.library.disk_cache import Report
from engine.library.encoding import Encoding
from engine.library.library import Library
from engine.records import Conversation, Example, Macro, Message, SimilarTicket
from engine.text.acts import Act, Floats
from engine.text.language import ENGLISH
from engine.text.questions import question_of, team_text, telling, unanswered
from engine.text.tokens import WORD_CODES, word_codes

SHOWN_CHARACTERS = 600  # of a similar ticket's question; the ticket itself has the rest


class WordIndex:
    """TF-IDF cosines between texts that are given as `word_codes`. It is rebuilt in milliseconds."""

    def __init__(self, texts: Sequence[str]) -> None:
        bags = code_bags(texts).tocsc()
        bags.sum_duplicates()
        uses = np.diff(bags.indptr)
        self._rarity = np.log((1 + len(texts)) / (0.5 + uses)).astype(np.float32)
        bags.data = (1 + np.log(bags.data)) * np.repeat(self._rarity, uses)
        self._bags, self._lengths = bags, np.sqrt(bags.power(2).sum(1)) + 1e-6

    def cosines(self, text: str) -> Floats:
        columns = np.array(sorted(set(map(ord, text))), np.int32)
        weights = self._rarity[columns]
        return self._bags[:, columns] @ weights / (self._lengths * (np.linalg.norm(weights) + 1e-6))


def code_bags(texts: Sequence[str]) -> sparse.csr_array:
    """Count the codes of each text [texts, WORD_CODES]."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), np.int32)
    starts = np.cumsum([0, *map(len, texts)])
    return sparse.csr_array((np.ones(len(codes), np.float32), codes.copy(), starts), (len(texts), WORD_CODES))


class Questions:
    """The question that each of the library's replies answers. A macro answers its title."""

    def __init__(self, library: Library) -> None:
        self._encoding, macros = library.encoding, list(map(macro_example, library.macros))
        self.keys = [each.key for each in library.past] + list(map(example_key, macros))
        self.examples = [each.example for each in library.past] + macros
        self.rows = self._encoding.table("questions").get(self.keys, self.examples, self._prepare)

    def __getitem__(self, row: int) -> list[Message]:
        return [Message(*message) for message in self.rows[row][0]]

    def vectors(self, report: Report) -> Tensor:
        encoder = self._encoding.encoder
        name, rows = f"questions-{encoder.base_hash}{encoder.tuned_hash}", range(len(self.keys))
        return self._encoding.vectors(
            name, self.keys, rows, lambda some: encoder.question_vectors([self[row] for row in some]), report
        )

    def _prepare(self, examples: Sequence[Example]) -> list[list]:
        rows = []
        for example in examples:
            parts = unanswered(example.context)
            asked = "".join(parts[n] for n in telling(parts, self._encoding.customer_by_words.acts))
            question = question_of(example.context, asked)
            said = [[message.role, message.content] for message in question]
            rows.append([said, word_codes(question[-1].content), voice_of(example.context)])
        return rows


def macro_example(macro: Macro) -> Example:
    return Example(macro.id, "", Conversation((Message("user", macro.title),)), macro.text)


def voice_of(conversation: Conversation) -> str:
    """Give the words in which the team has written so far, sign-offs and all."""
    return word_codes(" ".join(text[:300] for text in team_text(conversation)[-3:]))


class Index:
    """Arrays with a row for each of the library's replies, by which `find_neighbours` scores them all."""

    def __init__(self, library: Library, weights: Weights, report: Report) -> None:
        replies, encoding = library.replies, library.encoding
        self.library, self.weights, self.questions = library, weights, Questions(library)
        self.asked = self.questions.vectors(report)
        answers = encoding.encoder.as_answers(torch.from_numpy(library.reply_vectors))
        self.fits = answers.mul_(weights.answer).add_(self.asked, alpha=weights.question)
        self.words = WordIndex([row[1] for row in self.questions.rows])
        self.voices = WordIndex([row[2] for row in self.questions.rows])
        self.are_follow_ups = np.array([bool(row[2]) for row in self.questions.rows], bool)
        self.tones = np.array([reply.tone for reply in replies], np.float32)
        self.are_reusable = np.array([reply.needs is not None for reply in replies], bool)
        self.condole = np.array([reply.acts for reply in replies], int) & Act.CONDOLENCE > 0
        self.ages = np.linspace(1, 0, len(replies), dtype=np.float32)
        self._agents = np.array([each.context.agent for each in self.questions.examples], object)
        languages = Counter(reply.language for reply in replies if reply.language)
        self.languages = {language for language, count in languages.items() if count >= MIN_CUSTOMERS}
        self.usual_language = languages.most_common(1)[0][0] if languages else ENGLISH
        self._languages = np.array([reply.language or self.usual_language for reply in replies], object)
        self._masks: dict[tuple[str, str], NDArray[np.bool_]] = {}
        self.typical = library.reply_vectors.sum(0) / (len(replies) + 20)  # a few replies show no type
        self._rows = {reply.origin_id: row for row, reply in enumerate(library.replies)}
        self.masked = lru_cache(maxsize=2048)(self._masked)
        self._read_written(encoding)

    def row_of(self, example_id: str | None) -> int | None:
        return self._rows.get(example_id)

    def _masked(self, row: int) -> SimilarTicket:
        """Give a past reply and its question with slots for all that identifies their customer."""
        example = self.questions.examples[row]
        asked, masker = example.context, self.library.corpus.masker
        question = masker.question("".join(unanswered(asked))[:SHOWN_CHARACTERS], asked)
        reply = masker.named(self.library.replies[row].text, asked)
        return SimilarTicket(example.id, example.conversation_id, question.strip(), reply)

    def written_by(self, agent: str) -> NDArray[np.bool_]:
        return self._mask("agent", self._agents, agent)

    def written_in(self, language: str) -> NDArray[np.bool_]:
        return self._mask("language", self._languages, language)

    def _mask(self, name: str, values: NDArray, value: str) -> NDArray[np.bool_]:
        if (name, value) not in self._masks:
            self._masks[name, value] = values == value
        return self._masks[name, value]

    def _read_written(self, encoding: Encoding) -> None:
        """Encode the questions of macros, approvals and courtesies, which tuning has seen nothing of."""
        examples = self.questions.examples
        rows = [n for n, each in enumerate(examples) if each.reusable_text or n >= len(self.library.past)]
        cues = [cue for each in COURTESIES.values() for cue in each]
        vectors = encoding.texts("cues", [*(self.questions[row][-1].content for row in rows), *cues])
        self.endorsed, self.endorsed_questions, self.cues = (
            np.array(rows, int),
            *vectors.split([len(rows), len(cues)]),
        )
        self.endorsed_replies = torch.from_numpy(self.library.reply_vectors[self.endorsed])
        self.cue_starts = np.cumsum([0, *map(len, COURTESIES.values())])[:-1]
