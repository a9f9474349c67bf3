"""Finding the library's replies by what their customers asked."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor

from engine.config import MIN_CUSTOMERS, Weights
from engine.library.courtesies import COURTESIES
from engine.library.disk_cache import Report
from engine.library.encoding import Encoding
from engine.library.intents import Intents
from engine.library.library import Library, LibraryReply, vectors_of
from engine.library.past_questions import PastQuestions
from engine.library.topics import Topics
from engine.library.word_index import SentenceIndex, TfidfIndex, code_bags
from engine.text.acts import Act, Floats
from engine.text.language import ENGLISH

AGEING = 2000  # replies, over fewer of which a team seldom changes its ways


def _word_sets(texts: Sequence[str]) -> sparse.csr_array:
    return code_bags(["".join(set(text)) for text in texts])


class Index:
    """Arrays with a row for each of the library's replies, by which `find_neighbours` scores them all."""

    def __init__(self, library: Library, weights: Weights, report: Report) -> None:
        replies, encoding = library.replies, library.encoding
        self.library, self.weights, self.questions = library, weights, PastQuestions(library)
        self.asked = self.questions.vectors(report)
        answers = encoding.encoder.as_answers(torch.from_numpy(library.reply_vectors))
        self.fits = (weights.answer * answers).add_(self.asked, alpha=weights.question)
        self.words = TfidfIndex([each.codes for each in self.questions.prepared])
        self.voices = TfidfIndex([each.voice for each in self.questions.prepared])
        self.are_follow_ups = np.array([bool(each.voice) for each in self.questions.prepared], bool)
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
        self.typical = torch.from_numpy(library.reply_vectors).sum(0) / (
            len(replies) + 20
        )  # a few show no type
        self._rows = {reply.origin_id: row for row, reply in enumerate(replies[: len(library.past)])}
        free = {each.text: row for row, each in enumerate(replies) if each.needs == frozenset()}
        self.stock = np.array(list(free.values()), int)  # a row for each wording that any customer may get
        self._stock_words = _word_sets([replies[row].codes for row in self.stock])
        self._stock_lengths = np.array([len(replies[row].codes) for row in self.stock], np.float32)
        self._stock_vectors = torch.from_numpy(library.reply_vectors[self.stock])
        self.open_courtesies = np.array([not library.is_retired(each.text) for each in library.courtesies])
        self.intents = Intents(library)
        self._read_written(encoding)

    @cached_property
    def sentence_index(self) -> SentenceIndex:
        """Only shorthand and notes are looked up in the replies' own words."""
        return SentenceIndex(self.library)

    def centrality(self, likely: Sequence[LibraryReply], weights: Floats) -> Floats:
        """Estimate how close each of `stock` is to the likely replies, from their mean words and vector."""
        lengths = np.array([len(each.codes) for each in likely], np.float32)
        words = self._stock_words @ (_word_sets([each.codes for each in likely]).T @ weights)
        mean = torch.from_numpy(weights) @ vectors_of(likely) - self.weights.blandness * self.typical
        shared = 2 * words / (self._stock_lengths + weights @ lengths + 1e-6)
        return shared + self.weights.meaning * (self._stock_vectors @ mean).numpy()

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
