"""Finding the library's replies by what their customers asked."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache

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
from engine.library.intents import Intents
from engine.library.library import Library, LibraryReply
from engine.library.topics import Topics
from engine.library.word_index import WordIndex
from engine.records import Conversation, Example, Macro, Message, SimilarTicket
from engine.text.acts import Act, Floats
from engine.text.language import ENGLISH
from engine.text.questions import question_of, team_text, telling, unanswered
from engine.text.tokens import WORD_CODES, word_codes

AGEING = 2000  # replies, over fewer of which a team seldom changes its ways
SHOWN_CHARACTERS = 600  # of a similar ticket's question; the ticket itself has the rest


class TfidfIndex:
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


def _word_sets(texts: Sequence[str]) -> sparse.csr_array:
    return code_bags(["".join(set(text)) for text in texts])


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
        self.fits = (weights.answer * answers).add_(self.asked, alpha=weights.question)
        self.words = TfidfIndex([row[1] for row in self.questions.rows])
        self.voices = TfidfIndex([row[2] for row in self.questions.rows])
        self.are_follow_ups = np.array([bool(row[2]) for row in self.questions.rows], bool)
        self.tones = np.array([reply.tone for reply in replies], np.float32)
        self.are_reusable = np.array([reply.needs is not None for reply in replies], bool)
        self.condole = np.array([reply.acts for reply in replies], int) & Act.CONDOLENCE > 0
        self.ages = np.linspace(min(1, len(replies) / AGEING), 0, len(replies), dtype=np.float32)
        self._agents = np.array([each.context.agent for each in self.questions.examples], object)
        languages = Counter(reply.language for reply in replies if reply.language)
        self.languages = {language for language, count in languages.items() if count >= MIN_CUSTOMERS}
        self.usual_language = languages.most_common(1)[0][0] if languages else ENGLISH
        self._languages = np.array([reply.language or self.usual_language for reply in replies], object)
        self.topics = Topics(library, self.asked, self._languages)
        self._masks: dict[tuple[str, str], NDArray[np.bool_]] = {}
        self.typical = library.reply_vectors.sum(0) / (len(replies) + 20)  # a few replies show no type
        self._rows = {reply.origin_id: row for row, reply in enumerate(library.replies)}
        free = {each.text: row for row, each in enumerate(replies) if each.needs == frozenset()}
        self.stock = np.array(list(free.values()), int)  # a row for each wording that any customer may get
        self._stock_words = _word_sets([replies[row].codes for row in self.stock])
        self._stock_lengths = np.array([len(replies[row].codes) for row in self.stock], np.float32)
        self._stock_vectors = torch.from_numpy(library.reply_vectors[self.stock])
        self.masked_question = lru_cache(maxsize=2048)(self._masked_question)
        self.similar_ticket = lru_cache(maxsize=2048)(self._similar_ticket)
        self.intents = Intents(library)
        self._read_written(encoding)

    @cached_property
    def word_index(self) -> WordIndex:
        """Only shorthand and notes are looked up in the replies' own words."""
        return WordIndex(self.library)

    def centrality(self, likely: Sequence[LibraryReply], weights: Floats) -> Floats:
        """Estimate how close each of `stock` is to the likely replies, from their mean words and vector."""
        lengths = np.array([len(each.codes) for each in likely], np.float32)
        words = self._stock_words @ (_word_sets([each.codes for each in likely]).T @ weights)
        mean = weights @ np.stack([each.vector for each in likely]) - self.weights.blandness * self.typical
        shared = 2 * words / (self._stock_lengths + weights @ lengths + 1e-6)
        return shared + self.weights.meaning * (self._stock_vectors @ torch.from_numpy(mean)).numpy()

    def familiarity(self, cosines: Floats) -> float:
        """Rate a question by its cosines to past ones: above 0 when the team has answered such a question.

        It takes one very close question, or several fairly close ones, as one fair match is often chance.
        """
        closest = np.sort(cosines)[::-1][:5]
        return float(max(closest[0] - 0.15, closest.mean())) - self.weights.familiar if len(closest) else -1.0

    def familiarities(self, vectors: Sequence[Tensor]) -> list[float]:
        return [self.familiarity(row) for row in (torch.stack(list(vectors)) @ self.asked.T).numpy()]

    def row_of(self, example_id: str | None) -> int | None:
        return self._rows.get(example_id)

    def _masked_question(self, row: int) -> str:
        """Give what a past customer asked, with slots for all that identifies them."""
        asked = self.questions.examples[row].context
        return self.library.corpus.masker.question(
            "".join(unanswered(asked))[:SHOWN_CHARACTERS], asked
        ).strip()

    def _similar_ticket(self, row: int) -> SimilarTicket:
        example = self.questions.examples[row]
        reply = self.library.corpus.masker.named(self.library.replies[row].text, example.context)
        return SimilarTicket(example.id, example.conversation_id, self.masked_question(row), reply)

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
        self.endorsed = np.array(rows, int)
        self.endorsed_questions, self.cues = vectors[: len(rows)], vectors[len(rows) :]
        self.endorsed_replies = torch.from_numpy(self.library.reply_vectors[self.endorsed])
        self.cue_starts = np.cumsum([0, *map(len, COURTESIES.values())])[:-1]
