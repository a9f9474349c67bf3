"""Which replies this ticket may get at all, and what is held against those that it may."""

from functools import cache

import numpy as np
from rapidfuzz.distance import Levenshtein

from engine.library.index import Index
from engine.library.library import LibraryReply, Sentence
from engine.privacy.slots import fill
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.picks import Picks
from engine.suggesting.reading import Reading
from engine.text.acts import NEEDS_CHECK, STATEMENT, SUBSTANCE, Act
from engine.text.cleaning import reply_body
from engine.text.language import NEGATION, content_words
from engine.text.questions import team_text
from engine.text.tokens import SLOT, word_codes
from engine.text.tone import NEUTRAL_BAND, joint_miss

TACTLESS = 0.3  # the miss of an apology for praise, or of cheer at a complaint
UNLIKELY = 0.15  # a manner that fewer of the likely replies have is a gamble that reads as a blunder
REPEATED = 0.7  # the share of a sentence's words from which it says what an earlier message said
PRESUMING = 0.08  # from which a reply takes too much for granted to be safe
STANDING_SHARE, STANDING_USES = 0.55, 10  # a claim that is made so constantly is the team's set answer

_CLAIM = int(Act.CLAIM)
_JOY = int(Act.CHEER | Act.RESOLVED)


class Penalties:
    def __init__(
        self, index: Index, ticket: Reading, neighbours: Neighbours, tone: float | None, picks: Picks
    ) -> None:
        self._index, self._ticket, self._neighbours = index, ticket, neighbours
        self._picks, self._presumption = picks, cache(self._presumption_of)
        self._distances = index.topics.distances(neighbours.query.vector, ticket.language_or_usual)
        self._is_grave, self.is_steered = ticket.is_grave, bool(ticket.points)
        self.asked = min(tone, 0.0) if tone is not None and self._is_grave else tone
        # An agent may ask to say something again.
        told = [reply_body(text).text for text in team_text(ticket.conversation) if not ticket.points]
        self._told_codes, self._told_words = list(map(word_codes, told)), list(map(content_words, told))
        self._support = content_words(" ".join(ticket.conversation.notes))
        self._asked_for = [each.words for each in ticket.points if each.words]
        likely, weights = neighbours.likely, neighbours.weights
        self._tones, acts = (
            np.array([each.tone for each in likely]),
            np.array([each.acts for each in likely], int),
        )
        mood, is_pleased = ticket.assessment.mood, ticket.assessment.mood > 0
        apologetic, cheerful = weights[self._tones <= -0.3].sum(), weights[self._tones >= 0.5].sum()
        # Praise gets no apology and a complaint no cheer, unless the likely replies say that it is sarcasm.
        self._lowest = -0.25 if apologetic < (0.5 if is_pleased else UNLIKELY) and mood >= 0 else -1.0
        self._highest = 0.49 if cheerful < (0.6 if mood < 0 else 0 if is_pleased else UNLIKELY) else 1.0
        is_settled = is_pleased or weights[acts & Act.RESOLVED > 0].sum() > 0.3
        barred = ticket.given | Act.CONDOLENCE * ("bereavement" not in ticket.assessment.concerns)
        barred |= Act.RESOLVED * (not is_settled)
        self._barred = int(barred) * (not self.is_steered) | _JOY * self._is_grave  # the agent knows better

    def tones(self, count: int) -> list[float]:
        """Give tones to write in: the one asked for, or an even spread of the likely ones."""
        if self.asked is not None or not len(self._tones):
            return [self.asked or 0.0] * count
        tones, shares = self._tones.clip(self._lowest, self._highest), (np.arange(count) + 0.5) / count
        return np.quantile(tones, shares, weights=self._neighbours.weights, method="inverted_cdf").tolist()

    def allows(self, reply: LibraryReply) -> bool:
        ticket = self._ticket
        if (
            reply.needs is None
            or not reply.needs <= ticket.words
            or reply.acts & self._barred
            or not reply.codes
        ):
            return False
        if self._is_grave and (reply.tone > NEUTRAL_BAND or any(each.cheer for each in reply.feelings)):
            return False
        if not self._neighbours.outdated.isdisjoint(reply.sentences):
            return False
        return not self._told_codes or not self._repeats(reply)

    def cost(self, reply: LibraryReply) -> float:
        """Give what is held against a reply, but for its tone."""
        if reply is self._neighbours.endorsed:
            return 0.0
        weights, blanks = self._index.weights, len(SLOT.findall(fill(reply.text, self._ticket.slots)))
        doubts = weights.off_topic * self._presumption(reply) + weights.claim * self.is_unproven(reply)
        return weights.blank * blanks + doubts

    def neglect(self, reply: LibraryReply) -> float:
        """Give how far agents' picks speak against a reply. What a supervisor wrote for the ticket stays."""
        return 0.0 if reply is self._neighbours.endorsed else self._picks.neglect(reply)

    def _gloats(self, reply: LibraryReply) -> bool:
        """An agent may ask to answer a complaint cheerfully, but it is never good to hear."""
        is_joyful = bool(reply.acts & Act.CHEER and reply.acts & Act.THANKS and not reply.acts & SUBSTANCE)
        return is_joyful and self._ticket.assessment.mood < 0

    def miss(self, reply: LibraryReply) -> float:
        """Give how far a reply is from the tone asked for, or else from those that suit the ticket."""
        if self.asked is not None:
            return joint_miss(reply.feelings, self.asked) + TACTLESS * self._gloats(reply)
        return TACTLESS * (
            reply is not self._neighbours.endorsed and not self._lowest <= reply.tone <= self._highest
        )

    def is_unproven(self, reply: LibraryReply) -> bool:
        """Say whether it claims or promises what no note bears out, and is not the team's set answer."""
        endorsed = self._neighbours.endorsed  # a supervisor may promise for such tickets, but knows no case
        doubtful = _CLAIM if endorsed and reply.origin_id == endorsed.origin_id else NEEDS_CHECK
        return bool(reply.acts & doubtful) and not all(
            self._is_supported(each) for each in reply.sentences if each.acts & doubtful
        )

    def _is_supported(self, claim: Sentence) -> bool:
        words = {word.lower() for word in claim.words}
        agrees = (NEGATION in words) == (NEGATION in self._support)
        if agrees and self._support and len(words & self._support) >= 0.5 * len(words):
            return True
        if any(each <= words for each in self._asked_for):
            return True
        likely = zip(self._neighbours.likely[:60], self._neighbours.weights, strict=False)
        share = sum(weight for reply, weight in likely if claim in reply.sentences)
        return claim.uses >= STANDING_USES and share >= STANDING_SHARE

    def _repeats(self, reply: LibraryReply) -> bool:
        if any(Levenshtein.normalized_similarity(reply.codes, told) >= 0.6 for told in self._told_codes):
            return True
        telling = (
            {w.lower() for w in each.words}
            for each in reply.sentences
            if each.acts & SUBSTANCE or len(each.words) > 3
        )
        return any(
            len(words & told) >= max(2, REPEATED * len(words))
            for words in telling
            for told in self._told_words
        )

    def is_harmless(self, reply: LibraryReply) -> bool:
        """Say whether it is harmless when beside the point. On a new subject, it may state nothing."""
        if self._neighbours.familiarity < 0 and (reply.acts & STATEMENT or reply.needs):
            return False
        return not self.is_unproven(reply)

    def presumes(self, reply: LibraryReply, leeway: float) -> bool:
        """Say whether it speaks of something, such as a delay, that this customer has not."""
        return reply is not self._neighbours.endorsed and self._presumption(reply) >= PRESUMING * leeway

    def _presumption_of(self, reply: LibraryReply) -> float:
        if reply.source == "courtesy":
            return 0.0
        return self._index.topics.presumption(reply, self._ticket.words, self._distances)
