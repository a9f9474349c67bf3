"""Teaching NewGCA to write: whole replies, with the tone label and the sentiment loss."""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from engine.networks.encoder import Question, by_length
from engine.networks.hardware import mixed_precision
from engine.networks.model_folder import Model
from engine.networks.newgca import NewGCA
from engine.networks.vocabulary import END, PAD, START, Vocabulary
from engine.text.tone import tone_of, word_polarity
from engine.training.loop import Plan, ReportStep, fit

SENTIMENT_WEIGHT = 1.0  # the thesis's lambda
VECTOR_DROPOUT = 0.15  # the network must also work without the sentence encoder
VECTOR_NOISE = 0.08  # the encoder has seen these pairs, so their vectors give the reply away
MAX_REPLY_TOKENS = 160  # bounds the memory of a batch
MAX_INTENTS = 4  # of one reply; an agent seldom asks for more
STEERED_SHARE = 0.5  # of the replies; the network must also write when nothing is asked for
SCORED_TOKENS = 768  # of the vocabulary in a batch, as scoring them all takes half of the time
INTENT_SHARE = 0.75  # of a steered reply's intents, as an agent names only some


class Pair(NamedTuple):
    context: list[int]
    vector: Tensor
    tone: float
    reply: list[int]
    intents: Tensor | None = None  # [K, D]


class Batch(NamedTuple):
    context: Tensor  # [B, S]
    vector: Tensor  # [B, D]
    tone: Tensor  # [B]
    reply: Tensor  # [B, T], from START to END
    intents: Tensor | None = None  # [B, K, D]


def make_pairs(
    model: Model, questions: Sequence[Question], replies: list[str], vectors: Tensor
) -> list[Pair]:
    return [
        Pair(model.context_ids(question), vector, tone_of(reply), model.vocabulary.encode(reply))
        for question, vector, reply in zip(questions, model.sentence_vectors(vectors), replies, strict=True)
    ]


def with_intents(pairs: Sequence[Pair], intents: Sequence[Tensor], width: int) -> list[Pair]:
    """Give each pair the vectors [K, D] of what its reply does, padded to one shape."""
    return [
        pair._replace(intents=F.pad(some, (0, width - some.shape[1], 0, MAX_INTENTS - len(some))))
        for pair, some in zip(pairs, intents, strict=True)
    ]


def make_batches(pairs: Sequence[Pair], device: torch.device) -> list[Batch]:
    """Batch all of the pairs by length, and move them to the device once."""
    replies = [[START, *pair.reply, END][:MAX_REPLY_TOKENS] for pair in pairs]
    # A small desk needs enough steps to learn, and a GPU needs large batches to be busy.
    tokens = min(1200 if device.type == "cpu" else 32768, max(400, sum(map(len, replies)) // 100))
    return [
        Batch(
            padded([pairs[row].context for row in rows]).to(device),
            torch.stack([pairs[row].vector for row in rows]).to(device),
            torch.tensor([pairs[row].tone for row in rows], device=device),
            padded([replies[row] for row in rows]).to(device),
            _stacked([pairs[row].intents for row in rows], device),
        )
        for rows in by_length([len(reply) for reply in replies], tokens)
    ]


def _stacked(rows: list[Tensor | None], device: torch.device) -> Tensor | None:
    given = [row for row in rows if row is not None]
    return torch.stack(given).to(device) if given else None


def padded(rows: list[list[int]]) -> Tensor:
    return pad_sequence([torch.tensor(row or [PAD]) for row in rows], batch_first=True)


def log_probabilities(network: NewGCA, batch: Batch) -> Tensor:
    """Give the next token's distribution after every prefix of every reply [B, T - 1, V], in one pass."""
    return network(batch.context, _noisy_vector(network, batch), batch.tone, batch.reply[:, :-1]).log_softmax(
        2
    )


def steered_outputs(network: NewGCA, batch: Batch, intents: Tensor) -> Tensor:
    """Give the network's outputs [B, T - 1, E] when some of the intents are asked for.

    SC-LSTM's cost for an intent that is left open is not added, as it taught the gate to drop them unsaid.
    """
    is_asked = torch.rand_like(intents[:, :, :1]) < INTENT_SHARE
    intents = intents * (is_asked & (torch.rand_like(intents[:, :1, :1]) < STEERED_SHARE))
    condition = network.condition(batch.context, _noisy_vector(network, batch), batch.tone)
    return network.steered(condition, intents, batch.reply[:, :-1])[0]


def sample_tokens(truth: Tensor, weights: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Choose the true tokens and others by their weights [V]. Give their sorted ids, and each one's chance.

    This is priority sampling (Duffield et al. 2007): a sum over them, divided by the chances, is unbiased.
    """
    weights = weights.index_fill(0, truth.flatten(), math.inf)
    count = max(count, int(weights.isinf().sum()) * 3 // 2)  # a GPU's batch holds most of the vocabulary
    priorities, tokens = F.pad(weights / torch.rand_like(weights), (0, 1)).topk(min(count, len(weights)) + 1)
    tokens = tokens[:-1].sort().values
    return tokens, (weights[tokens] / priorities[-1]).clamp(max=1)


def _noisy_vector(network: NewGCA, batch: Batch) -> Tensor:
    if not network.training:
        return batch.vector
    vector = batch.vector + VECTOR_NOISE * torch.randn_like(batch.vector)
    return vector * (torch.rand_like(batch.tone) > VECTOR_DROPOUT)[:, None]


def running_polarity(words: Tensor) -> Tensor:
    """Give each prefix's mean polarity [B, T], from each word's polarity and whether it has one [B, T, 2]."""
    total, count = words.float().cumsum(1).unbind(2)
    return total / count.clamp(min=1)


class Loss:
    """Cross-entropy, plus the error between the running polarity of the true reply and the predicted one."""

    polarity = staticmethod(running_polarity)

    def __init__(self, network: NewGCA, vocabulary: Vocabulary) -> None:
        polarities = torch.tensor([word_polarity(piece) for piece in vocabulary.pieces])
        self._network = network
        self._uses = torch.ones_like(network.output_bias)  # of each token so far
        self._sentiment = torch.stack([polarities, polarities != 0], dim=1).to(network.output_bias.device)

    def __call__(self, batch: Batch) -> Tensor:
        truth = batch.reply[:, 1:].contiguous()
        predicted, tokens = self._predict(batch, truth)
        surprise = -predicted.gather(2, torch.searchsorted(tokens, truth)[..., None]).squeeze(2).float()
        error = self.polarity(predicted.exp() @ self._sentiment[tokens]) - self.polarity(
            self._sentiment[truth]
        )
        real = truth != PAD
        return ((surprise + SENTIMENT_WEIGHT * error.abs()) * real).sum() / real.sum()

    def _predict(self, batch: Batch, truth: Tensor) -> tuple[Tensor, Tensor]:
        """Give the log-probabilities [B, T, N] of some tokens [N], in which a sample stands for the rest."""
        if batch.intents is None:
            return log_probabilities(self._network, batch), torch.arange(len(self._uses), device=truth.device)
        self._uses += truth.flatten().bincount(minlength=len(self._uses))
        tokens, chances = sample_tokens(truth, self._uses, SCORED_TOKENS)
        scores = self._network.score(steered_outputs(self._network, batch, batch.intents), tokens)
        return (scores - chances.log().to(scores.dtype)).log_softmax(2), tokens


@torch.no_grad()
def perplexity(network: NewGCA, batches: Sequence[Batch]) -> float:
    surprise = count = 0.0
    for batch in batches:
        truth = batch.reply[:, 1:]
        with mixed_precision(truth.device):
            predicted = log_probabilities(network, batch).gather(2, truth[..., None]).squeeze(2)
        surprise -= predicted[truth != PAD].float().sum().item()
        count += (truth != PAD).sum().item()
    return math.exp(surprise / count)


def teach_writing(
    model: Model, pairs: Sequence[Pair], held_out: Sequence[Pair], plan: Plan, report: ReportStep
) -> float:
    """Train until the held-out conversations stop gaining, and return the perplexity on them."""
    network, device = model.network, model.network.output_bias.device
    validate = partial(perplexity, network, make_batches(held_out, device))
    fit(network, make_batches(pairs, device), Loss(network, model.vocabulary), plan, report, validate)
    return validate()
