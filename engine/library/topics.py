"""Which words of a reply take something about the ticket for granted, as "baggage" does in an apology."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from torch import Tensor
from torch.nn import functional as F

from engine.library.library import Library, LibraryReply
from engine.text.language import ENGLISH

TOPICAL = 0.28  # how alike the questions that get a word must be for it to have a topic
USUAL_ECHO = 0.28  # customers write the commonest words by chance about so often
SLACK = 0.05  # by which a ticket may be further from a topic than its usual questions are
_PRIOR_USES = 3  # so that two uses that agree by chance make no topic


class Topics:
    """A word has a topic when the team uses it after its customer did, or only for questions of one kind."""

    def __init__(self, library: Library, asked: Tensor, languages: NDArray) -> None:
        """`asked` holds the vector of each reply's question [replies, D], and `languages` its language."""
        self._echo_rates, self._means, centred = library.gate.echo_rates, dict[str, Tensor](), asked.clone()
        for language in set(languages):  # or each language would be a topic, and each of its words topical
            is_in = torch.from_numpy(languages == language)
            self._means[language] = asked[is_in].mean(0)
            centred[is_in] -= self._means[language]
        uses: defaultdict[str, list[int]] = defaultdict(list)
        for row, reply in enumerate(library.replies):
            for sentence in reply.sentences:
                for word in sentence.words if sentence.needs is not None else ():
                    uses[word].append(row)
        rows = np.array([row for each in uses.values() for row in each], np.int32)
        counts = np.array([0, *map(len, uses.values())])
        which = sparse.csr_array(
            (np.ones(len(rows), np.float32), rows, counts.cumsum()), (len(uses), len(asked))
        )
        centres = which @ F.normalize(centred, dim=1).numpy() / (counts[1:, None] + _PRIOR_USES)
        strengths = np.linalg.norm(centres, axis=1)
        topical, words = np.flatnonzero(strengths > TOPICAL), list(uses)
        self._columns = {words[row]: column for column, row in enumerate(topical)}
        self._strengths = strengths[topical]
        self._directions = torch.from_numpy(centres[topical] / strengths[topical, None]).float()

    def distances(self, question: Tensor, language: str) -> list[float]:
        """Give how much further a question lies from each topic than the topic's own questions do."""
        direction = F.normalize(question - self._means.get(language, 0.0), dim=0)
        return (self._strengths - (self._directions @ direction).numpy()).tolist()

    def presumption(self, reply: LibraryReply, said: Collection[str], distances: list[float]) -> float:
        """Measure what a reply takes for granted of a ticket with these words and `distances`."""
        # Only English has its function words set aside. Elsewhere they would be the words echoed most.
        total, echo_rates = 0.0, self._echo_rates if reply.language == ENGLISH else {}
        for word in {word for each in reply.sentences for word in each.words if word.lower() not in said}:
            distance = distances[self._columns[word]] - SLACK if word in self._columns else 0.0
            total += max(0.0, distance, echo_rates.get(word, 0.0) - USUAL_ECHO)
        return (
            total / max(1.0, len(reply.codes) / 20) ** 2
        )  # in a long answer, one such word is only a detail
