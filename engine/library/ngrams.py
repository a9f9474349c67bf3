"""Which token follows which in the team's replies, as far as three customers were sent the same run."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from engine.config import MIN_CUSTOMERS
from engine.library.corpus import CorpusReply
from engine.text.tokens import tokens

STOP = ""  # the start and the end of a reply
LONGEST_CONTEXT = 3  # tokens; longer ones are the likely replies' business
DISCOUNT = 0.9  # of a count, which is left for what shorter contexts expect
WORDS_SHARE, MOST_WORDS = 0.9, 300  # of what no context expects, for the words that begin as typed
MAX_TOKENS = 400_000  # of the latest replies, which keeps the counting short


class TeamNgrams:
    """An n-gram model with absolute discounting. It counts customers, so that no one's affairs stand out."""

    def __init__(self, replies: Sequence[CorpusReply]) -> None:
        ids: defaultdict[str, int] = defaultdict(lambda: len(ids))
        stream, customers = list[int](), list[int]()
        for reply in reversed(replies):
            if len(stream) < MAX_TOKENS:
                stream += [ids[STOP]] * LONGEST_CONTEXT
                stream += [ids[token] for part in reply.sentences for token in _tokens(part)]
                stream.append(ids[STOP])
                customers += [reply.customer] * (len(stream) - len(customers))
        self._ids, self._tokens = dict(ids), list(ids)
        said, to = np.array(stream, np.int64), np.array(customers, np.int64)
        is_padding = (said == 0) & (np.roll(said, 1) == 0)
        contexts, self._tables = np.zeros_like(said), []
        for length in range(LONGEST_CONTEXT + 1):
            self._tables.append(_count(contexts[~is_padding], said[~is_padding], to[~is_padding]))
            contexts = contexts * (len(ids) + 1) + np.roll(said, length + 1)
        _, common, chances = self._tables[0]
        self._words = sorted(zip(map(self._tokens.__getitem__, common), chances.tolist(), strict=True))

    def next_tokens(self, before: Sequence[str], begun: str) -> tuple[dict[str, float], float]:
        """Give the next tokens' chances, and the chance that is left. `begun` is what is typed of one."""
        recent = [*[STOP] * LONGEST_CONTEXT, *before][-LONGEST_CONTEXT:]
        context, found = 0, []
        for token, (contexts, following, chances) in zip(reversed(recent), self._tables[1:], strict=True):
            context = context * (len(self._ids) + 1) + self._ids.get(token, len(self._ids))
            rows = slice(*contexts.searchsorted([context, context + 1]))
            found.append((following[rows].tolist(), chances[rows].tolist()))
        result, left = defaultdict[str, float](float), 1.0
        for some, shares in reversed(found):
            for token_id, share in zip(some, shares, strict=True):
                result[self._tokens[token_id]] += left * share
            left *= 1 - sum(shares)
        if begun.strip():
            first = bisect_left(self._words, (begun,))
            for word, share in self._words[first : first + MOST_WORDS]:
                if not word.startswith(begun):
                    break
                result[word] += left * share * WORDS_SHARE
            left *= 1 - WORDS_SHARE
        return result, left


def _count(contexts: NDArray, said: NDArray, customers: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """List the contexts in order, each with a token that enough customers got after it, and its chance."""
    order = np.lexsort((customers, said, contexts))
    contexts, said, customers = contexts[order], said[order], customers[order]
    is_new_context, is_new_token, is_new_customer = (
        np.diff(a, prepend=-1) != 0 for a in (contexts, said, customers)
    )
    starts = np.flatnonzero(is_new_context | is_new_token)
    counts = np.add.reduceat(is_new_context | is_new_token | is_new_customer, starts, dtype=np.float32)
    totals = np.bincount(groups := is_new_context[starts].cumsum(), counts)[groups]
    kept = counts >= MIN_CUSTOMERS
    return contexts[starts][kept], said[starts][kept], ((counts - DISCOUNT) / totals)[kept]


@lru_cache(maxsize=65536)
def _tokens(sentence: str) -> list[str]:
    return tokens(" " + sentence.strip())
