"""The engine's limits, and the weights by which it ranks. The weights were set on validation tickets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

MIN_CUSTOMERS = 3  # what the team has told so many is no one customer's affair
MIN_EXAMPLES = 30  # with fewer, training only learns them by heart
MAX_EXAMPLES = 40_000  # each is encoded and kept in memory, and older ones add little
MAX_CHARACTERS = 4000  # of one message, which keeps a pasted log from slowing a suggestion


@dataclass(frozen=True)
class Weights:
    """The defaults suit an encoder that training has tuned."""

    # The logarithm of a past reply's chance of being the reply to this ticket.
    question: float = 3.5  # its question's cosine to the ticket
    answer: float = 8.0  # its own fit to the ticket, which only training makes reliable
    words: float = 2.0  # the rare words that its question shares, which vectors blur
    stage: float = 0.5  # being, like the ticket, a first message or a follow-up
    voice: float = 6.0  # the likeness of what the team had written before it, as agents have habits
    agent: float = 3.5  # being by the agent who answers now
    recency: float = 2.0  # the newest reply over the oldest, as products and staff change
    mood: float = 0.0  # a tone that goes with the customer's mood, which a tuned encoder has learned
    shorthand: float = 0.5  # having the words of the agent's shorthand
    word_order: float = 1.2  # and each of them that is in the agent's order and spelling
    note: float = 0.3  # having those of the latest private note, which may be about anything
    grave: float = 2.0  # offering condolences in a grave matter, which outweighs the parcel concerned
    # What the ticket itself still counts for in steering. Clauses say what to do, and leave the words open.
    beside_keywords: float = 0.35
    beside_clauses: float = 0.9

    # A candidate's closeness to a likely reply.
    typing: float = 0.7  # the share of its typing saved, which alone favours short and bland replies
    phrases: float = 1.1  # shared pairs of words
    meaning: float = 0.7
    blandness: float = 0.5  # how much of what all replies have in common is left out of the meaning
    own_merit: float = 0.1  # without it, the third card is a long shot that reads as a mistake

    # Costs, on the scale of closeness.
    blank: float = 0.15  # for each slot that the agent must fill
    claim: float = 0.015  # a card that must be checked is slower to send
    off_topic: float = 0.15  # for taking for granted what this customer did not say
    unusual: float = 0.04  # for a statement that few of the likely replies make, as it is often wrong
    neglect: float = 2.0  # times its own closeness, for a card that agents always pass over
    off_tone: float = 1.5  # paid only when no reply can be brought to the tone that was asked for

    # When a match is good.
    familiar: float = 0.4  # the cosine from which past questions are about the same thing
    answering: float = 0.5  # the cosine from which a macro, an approved reply or an article answers
    confident: float = 0.55  # the expected closeness, with half the familiarity, from which cards get used

    def is_confident(self, familiarity: float, expected: float) -> bool:
        return familiarity >= 0 and expected + familiarity / 2 >= self.confident


TUNED = Weights()
PRETRAINED = replace(
    TUNED, question=9, answer=4, words=4, recency=4, stage=1.5, voice=2, mood=3, familiar=0.45, confident=0.51
)
WORD_VECTORS = replace(PRETRAINED, question=14, answer=5, familiar=0.25, answering=0.3)


def most_useful(reviewed: Sequence[bool], limit: int = 0) -> list[int]:
    """Choose the places of the examples to keep, in order: the latest, and reviewed before imported."""
    return sorted(sorted(range(len(reviewed)), key=reviewed.__getitem__)[-(limit or MAX_EXAMPLES) :])
