"""Learning from what agents do with the cards, by REINFORCE (Williams 1992) with a baseline.

A card's advantage is its reward, less the usual reward at its position, as card 3 is taken less often
whatever it says. Each of its sentences gets a step of that size, so what is learned of one wording also
holds for the cards that share a part of it.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine.library.library import LibraryReply
from engine.privacy.names import split_greeting, without_vocatives
from engine.records import Impression
from engine.text.tokens import identity, sentences

TAKEN = 0.5  # of a pick's reward; the rest is for the typing that it saved
FLAGGED = -3.0  # the advantage of a card that an agent reported, on a scale where being passed over is -1
PATIENCE = 4  # impressions that count as neutral beforehand
BEYOND_CHANCE = 2.0  # standard errors; acting on less made the cards worse, as most picks are luck


class Picks:
    def __init__(self, impressions: Sequence[Impression] = ()) -> None:
        # One pick and one miss beforehand, so that a position's reward has a mean and a variance.
        rewards: defaultdict[int, list[float]] = defaultdict(lambda: [0.0, 1.0])
        for each in impressions:
            rewards[each.position] += [] if each.is_flagged else [_reward(each)]
        usual = {
            place: (np.mean(found), np.var(found) / np.mean(found) ** 2) for place, found in rewards.items()
        }
        sums: defaultdict[str, list[float]] = defaultdict(lambda: [0.0, 0.0, PATIENCE])
        for each in impressions:
            mean, variance = map(float, usual[each.position])
            advantage, variance = (FLAGGED, 0) if each.is_flagged else (_reward(each) / mean - 1, variance)
            for total in map(sums.__getitem__, _keys(each.text)):
                total[:] = total[0] + advantage, total[1] + variance, total[2] + 1
        losses = {key: -(gain + BEYOND_CHANCE * var**0.5) / n for key, (gain, var, n) in sums.items()}
        self._neglect = {key: loss for key, loss in losses.items() if loss > 0}

    def neglect(self, reply: LibraryReply) -> float:
        """Give how far the picks speak against a reply's worst sentence: near 1 if it is never taken."""
        return max(self._neglect.get(key, 0.0) for key in _keys(reply.text)) if self._neglect else 0.0


def _reward(impression: Impression) -> float:
    return 0.0 if impression.saved is None else TAKEN + (1 - TAKEN) * impression.saved


@lru_cache(maxsize=16384)
def _keys(text: str) -> tuple[str, ...]:
    """Name a card and each of its sentences, whomever it greets."""
    parts = list(filter(None, map(identity, sentences(without_vocatives(split_greeting(text)[1])))))
    return tuple({" ".join(parts), *parts})
