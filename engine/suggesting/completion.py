"""Finishing the agent's sentence with what NewGCA, the likely replies and the team's habits expect next."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from engine.library.library import Library, LibraryReply, word_pairs
from engine.library.ngrams import STOP
from engine.networks.newgca import State
from engine.networks.vocabulary import END, START
from engine.suggesting.neighbours import Neighbours
from engine.suggesting.reading import Reading
from engine.suggesting.writer import Writer
from engine.text.tokens import SLOT, tokens, words

CONFIDENCE = 0.57  # that all of the offer is right
FURTHER = 0.88  # for each token after the first, as it saves one key and puts the whole offer at risk
TYPED_ALONG = 3  # characters; an agent who types on so far has passed over the longer offer
MAX_TOKENS = 10  # a longer offer takes longer to read than to type
DRAFT_CHARACTERS = 1500  # the network remembers no more
TICKET_WORD = 1e-3  # the chance of each word of the ticket
UNHEARD_OF = 1e-3  # the chance of a word that nobody has written
NARROWING = 0.2  # the share of such words that is left after each typed character
TEAM = 0.6  # the share of the team's n-grams in what the likely replies leave open; NewGCA has the rest
DOUBT = 0.004  # the weight of replies at which they are trusted half as far as they ever are
TRUST = (0.0, 0.15, 0.3, 0.4, 0.5)  # in the likely replies, by the number of tokens that match


class LikelyNgrams:
    """What the likely replies themselves go on to say. Unlike the network, it knows today's approvals."""

    def __init__(self, neighbours: Neighbours, ticket: Reading) -> None:
        self._replies = [_reusable_tokens(reply, ticket) for reply in neighbours.likely]
        self._weights = neighbours.weights.tolist()
        self._places: defaultdict[str | None, list[tuple[int, int]]] = defaultdict(list)
        for row, reply in enumerate(self._replies):
            for at, (token, following) in enumerate(pairwise(reply)):
                if following is not None:
                    self._places[token].append((row, at))

    def next_tokens(self, before: Sequence[str]) -> dict[str, float]:
        """Give chances for the next token. They sum to the trust that they deserve."""
        before = [STOP, *before][1 - len(TRUST) :]
        votes: list[defaultdict[str, float]] = [defaultdict(float) for _ in TRUST]
        for row, at in self._places.get(before[-1], ()):
            reply, matched = self._replies[row], 1
            while matched < min(len(before), at + 1) and reply[at - matched] == before[-1 - matched]:
                matched += 1
            votes[matched][str(reply[at + 1])] += self._weights[row]
        chances: defaultdict[str, float] = defaultdict(float)
        left = 1.0
        for trust, vote in zip(reversed(TRUST), reversed(votes), strict=True):
            scale = left * trust / (sum(vote.values()) + DOUBT)
            for token, weight in vote.items():
                chances[token] += scale * weight
                left -= scale * weight
        return chances


def _reusable_tokens(reply: LibraryReply, ticket: Reading) -> list[str | None]:
    """List a reply's tokens, with None in the place of each sentence that the gate holds back."""
    found: list[str | None] = [STOP]
    for sentence in reply.sentences:
        is_open = sentence.needs is not None and sentence.needs <= ticket.words
        found += tokens(" " + sentence.text) if is_open else [None]
    return [*found, STOP]


class Completer:
    """Serves one conversation, and reads only the part of each draft that differs from the last."""

    def __init__(
        self, writer: Writer, conditions: Tensor, library: Library, ticket: Reading, neighbours: Neighbours
    ) -> None:
        """The network is a mixture of `conditions` [N, H]."""
        self._writer, self._conditions, self._library = writer, conditions, library
        self._ngrams, self._slots = LikelyNgrams(neighbours, ticket), ticket.slots
        said = " ".join(message.content[:1000] for message in ticket.conversation.messages[-3:])
        self._ticket = {" " + token.strip() for token in tokens(said) if len(token) > 3}
        self._ticket_words = set(words(f"{said} {' '.join(ticket.slots.values())}"))
        opened = {
            s.text for r in neighbours.likely for s in r.sentences if s.needs and s.needs <= ticket.words
        }
        self._opened_pairs = set(word_pairs(opened))
        self._read: list[str] = []
        even = torch.full((len(conditions),), 1 / len(conditions), device=conditions.device)
        self._steps = [self._step((writer.network.first_state(conditions[:1]), even, None), [START])]

    def complete(self, draft: str) -> str:
        """Give what to append to the draft, with its slots filled, or nothing when unsure."""
        if name := self._slots.get("customer_name"):  # the network knows only the slot
            draft = re.sub(rf"\b{re.escape(name)}\b", "{customer_name}", draft)
        offer = SLOT.sub(lambda slot: self._slots.get(slot[0][1:-1], "{"), self._continue(draft))
        offer = offer.partition("{")[0].rstrip() if "{" in offer else offer
        return "" if self._library.is_retired(draft + offer) else offer

    def _continue(self, draft: str) -> str:
        *before, typing = tokens(" " + draft[-DRAFT_CHARACTERS:].replace("’", "'"))
        offer, confidence, begun = "", 1.0, typing
        for _ in range(MAX_TOKENS):
            token, chance, space_follows = self._predict(before, begun)
            is_risky = len(offer) > len(typing) + 1 and (chance < FURTHER or len(typing) > TYPED_ALONG)
            if (
                confidence * chance < CONFIDENCE
                or is_risky
                or token == STOP
                or not self._passes(before, token, begun)
            ):
                # The space after a word is a key too, even when the next word is open.
                offer += " " * (len(offer) > len(typing) and space_follows >= FURTHER)
                break
            offer, confidence, before, begun = offer + token, confidence * chance, [*before, token], ""
        return offer[len(typing) :]

    def _passes(self, before: list[str], token: str, begun: str) -> bool:
        """Say whether reusable text has these words in a row. A word that the agent began need only be in it.

        A model from before the gate has learned every reply, so what it writes is checked too.
        """
        joins = token[0] != " " and bool(before)  # as the letters of a rare word do
        is_free = joins or len(begun.strip()) > 1 or not before or not before[-1][-1].isalnum()
        found = words(SLOT.sub("", before[-1] + token if joins else token))
        return token == begun or all(
            pair in self._library.word_pairs or pair in self._opened_pairs or pair[1] in self._ticket_words
            for pair in pairwise(["" if is_free else "".join(words(before[-1])[-1:]), *found])
        )

    def _predict(self, before: list[str], begun: str) -> tuple[str, float, float]:
        """The likeliest token that starts with `begun`, its chance, and the chance that a space is next."""
        writer, recalled = self._writer, self._ngrams.next_tokens(before)
        usual, left = self._library.ngrams.next_tokens(before, begun)
        rest = 1 - sum(recalled.values())
        known = self._chances(before) * rest * (1 - TEAM * (1 - left))
        others: dict[str, float] = {}
        for token, chance in (
            *recalled.items(),
            *((token, chance * rest * TEAM) for token, chance in usual.items()),
            *((token, TICKET_WORD) for token in self._ticket if len(begun) > 1),
        ):
            if (index := END if token == STOP else writer.vocabulary.ids.get(token)) is not None:
                known[index] += chance
            elif token.startswith(begun):
                others[token] = others.get(token, 0) + chance
        fitting = writer.tokens_starting(begun)
        total = known[fitting].sum() + sum(others.values()) + UNHEARD_OF * NARROWING ** len(begun)
        spaced = known[writer.tokens_starting(" ")].sum() + sum(c for t, c in others.items() if t[0] == " ")
        if len(fitting):
            best = int(fitting[known[fitting].argmax()])
            others[writer.spelling(best)] = known[best]
        token = max(others, key=others.__getitem__, default=STOP)
        return token, float(others.get(token, 0) / total), float(spaced / total)

    def _chances(self, before: list[str]) -> np.ndarray:
        same = next(
            (at for at, (old, new) in enumerate(zip(self._read, before, strict=False)) if old != new), None
        )
        if same is not None or len(before) > len(self._read):
            shared = len(self._read) if same is None else same
            del self._steps[shared + 1 :]
            for token in before[shared:]:
                self._steps.append(self._step(self._steps[-1], self._writer.vocabulary.spell([token])))
            self._read = before
        _, belief, chances = self._steps[len(before)]
        return (belief @ chances).cpu().numpy()

    def _step(
        self, step: tuple[State, Tensor, Tensor | None], ids: list[int]
    ) -> tuple[State, Tensor, Tensor]:
        """Read a word. Each condition is then believed in proportion to how well it foresaw the draft."""
        state, belief, chances = step
        if chances is not None:
            belief = belief * (chances[:, ids[0]] + 1e-9)
        for index in ids:
            state = self._writer.network.step(torch.tensor([index], device=belief.device), state)
        return (
            state,
            belief / belief.sum(),
            self._writer.network.logits(self._conditions, state[0]).float().softmax(1),
        )
