"""NewGCA at work: writing replies out of the library's sentences, along the steps that the team has taken."""

import copy
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from engine.library.library import Step
from engine.networks.encoder import Question
from engine.networks.hardware import fast_dtype
from engine.networks.model_folder import Model
from engine.networks.vocabulary import END, PAD, START, UNKNOWN

MAX_TOKENS = 32  # of a written reply, and of a scored one; whole replies from the library serve beyond it
MAX_STEERED_TOKENS = 64
TEMPERATURE = 0.8

Trie = dict[int, Any]  # from each token to a further trie, or to the `Step` that it completes


class Writer:
    def __init__(self, model: Model) -> None:
        self._model, self.vocabulary = model, model.vocabulary
        self.device = model.network.output_bias.device
        self.network = copy.deepcopy(model.network).to(fast_dtype(self.device)).requires_grad_(False)
        self._pieces = np.array(self.vocabulary.pieces)
        self.tokens_starting = lru_cache(maxsize=4096)(self._tokens_starting)
        self.follow({})

    def follow(self, steps: dict[str | None, list[Step]]) -> None:
        """Write along these steps from now on."""
        self._trie_after = cache(lambda identity: self._trie(steps.get(identity, ())))

    def conditions(self, question: Question, vector: Tensor, tones: Sequence[float]) -> Tensor:
        """Tell the network of a question and each of the tones: [tones, H]."""
        context = torch.tensor([self._model.context_ids(question)], device=self.device)
        told = self._model.sentence_vectors(vector).to(self.device)[None]
        return self.network.condition(
            context, told, torch.tensor(tones, dtype=torch.float32, device=self.device)
        )

    def write(self, conditions: Tensor, seed: int) -> list[tuple[Step, ...]]:
        """Sample a path along the team's steps for each condition."""
        return self._sample(conditions, None, self._trie_after, MAX_TOKENS, seed)

    def write_for(self, conditions: Tensor, intents: Tensor, steps: Sequence[Step]) -> list[tuple[Step, ...]]:
        """Sample paths that carry out intents [K, D], out of these steps in any order.

        A network without a reading gate, such as the starter's, writes none.
        """
        if not self.network.gate or not len(intents):
            return []
        width, trie = self.network.config.sentence_vector, self._trie(steps)
        told = F.pad(intents, (0, width - intents.shape[1])).to(conditions)
        return self._sample(conditions, told[None], lambda _: trie, MAX_STEERED_TOKENS, seed=0)

    def _sample(
        self,
        conditions: Tensor,
        intents: Tensor | None,
        trie_after: Callable[[str | None], Trie],
        length: int,
        seed: int,
    ) -> list[tuple[Step, ...]]:
        """Sample token by token, as Smart Reply decodes over its trie."""
        network, chance = self.network, np.random.default_rng(seed)
        state, left = network.first_state(conditions), conditions.new_ones(len(conditions), 1, 1)
        going: list[tuple[tuple[Step, ...], Trie]] = [((), trie_after(None))] * len(conditions)
        tokens, finished = [START] * len(going), list[tuple[Step, ...]]()
        for _ in range(length if going[0][1] else 0):
            state, told = network.step(torch.tensor(tokens, device=self.device), state), conditions
            if network.gate and intents is not None:
                left = left * network.gate(intents, state[0][:, None])
                told = conditions + network.gate.condition(intents, left)[:, 0]
            is_choice = any(len(trie) > 1 for _, trie in going)
            scores = network.logits(told, state[0]).float().cpu().numpy() if is_choice else None
            rows, tokens, before, going = [], [], going, []
            for row, (path, trie) in enumerate(before):
                token = _draw(list(trie), None if scores is None else scores[row], chance)
                path, trie = _after(path, trie[token], trie_after, finished)
                if trie:
                    rows.append(row)
                    tokens.append(token)
                    going.append((path, trie))
            if not going:
                break
            if len(rows) < len(before):
                conditions, left, state = conditions[rows], left[rows], (state[0][rows], state[1][rows])
        return list(dict.fromkeys(filter(None, finished)))

    def likelihoods(self, condition: Tensor, texts: Sequence[str]) -> list[float]:
        """Give for each text the mean logarithm of its tokens' chances, given one condition [1, H]."""
        rows = [torch.tensor([START, *self.vocabulary.encode(text)[:MAX_TOKENS], END]) for text in texts]
        ids = pad_sequence(rows, batch_first=True, padding_value=PAD).to(self.device)
        logits = self.network.logits(condition, self.network.read_answer(ids[:, :-1])[0]).float()
        losses = F.cross_entropy(logits.transpose(1, 2), ids[:, 1:], ignore_index=PAD, reduction="none")
        return (-losses.sum(1) / (ids[:, 1:] != PAD).sum(1)).tolist()

    def spelling(self, index: int) -> str:
        """Give a token's text, which is empty for the end of a reply and the other special tokens."""
        return "" if index <= UNKNOWN else self.vocabulary.pieces[index]

    def _trie(self, steps: Sequence[Step]) -> Trie:
        """A sentence that only begins a longer one, such as "Thanks" without its stop, gives way to it."""
        root: Trie = {}
        spelled = [(self.vocabulary.encode(step[1].text) if step[1] else [END], step) for step in steps]
        for ids, step in sorted(spelled, key=lambda each: -len(each[0])):
            node = root
            for token in ids[:-1]:
                node = node.setdefault(token, {})
            node.setdefault(ids[-1], step)
        return root

    def _tokens_starting(self, begun: str) -> NDArray[np.intp]:
        return np.flatnonzero(np.strings.startswith(self._pieces, begun))


def _draw(options: list[int], scores: NDArray | None, chance: np.random.Generator) -> int:
    if scores is None or len(options) == 1:
        return options[0]
    return options[(scores[options] + TEMPERATURE * chance.gumbel(size=len(options))).argmax()]


def _after(
    path: tuple[Step, ...],
    reached: Trie | Step,
    trie_after: Callable[[str | None], Trie],
    finished: list[tuple[Step, ...]],
) -> tuple[tuple[Step, ...], Trie]:
    """Give the path and what may follow it, which is nothing once it ends or repeats a sentence."""
    if isinstance(reached, dict):
        return path, reached
    sentence = reached[1]
    if sentence is None:
        finished.append(path)
    if sentence is None or any(sentence.identity == each.identity for _, each in path if each):
        return path, {}
    return (*path, reached), trie_after(sentence.identity)
