"""Six ways to write a reply. All share NewGCA's inputs, embedding and output layer."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks.networks.replying.contest import Variant
from engine.networks.model_folder import CONTEXT_TOKENS
from engine.networks.newgca import Config, NewGCA, State
from engine.networks.vocabulary import PAD, Vocabulary
from engine.training.writing import Batch, Loss, log_probabilities


class PlainNewGCA(NewGCA):
    """NewGCA without LFT: it is told the same tone whatever is asked."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return super().condition(context, sentence_vector, torch.zeros_like(tone))


class Seq2Seq(PlainNewGCA):
    """Sutskever et al. 2014: the context only sets the decoder's first state."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.from_context = nn.Linear(self.from_context.in_features, 2 * config.answer)
        self.hidden_bias = nn.Parameter(torch.zeros(config.hidden))

    def forward(self, context: Tensor, sentence_vector: Tensor, tone: Tensor, answer: Tensor) -> Tensor:
        conditions = self.condition(context, sentence_vector, tone)
        output, cell = self.first_state(conditions)  # [B, A] each
        states, _ = self.read_answer(answer, (output[None], cell[None]))
        return self.logits(conditions, states)

    def first_state(self, conditions: Tensor) -> State:
        output, cell = conditions.to(self.hidden_bias.dtype).chunk(2, dim=1)
        return output.tanh(), cell.contiguous()

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        return super().logits(self.hidden_bias, answer_states)


class AttentiveSeq2Seq(Seq2Seq):
    """Bahdanau et al. 2014: the context is also read both ways, and the decoder looks at it for each word.

    It looks after its LSTM (Luong et al. 2015), so that a whole reply still trains in one pass.
    """

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self.both_ways = nn.LSTM(config.embedding, config.answer // 2, batch_first=True, bidirectional=True)
        self.from_attention = nn.Linear(config.answer, config.hidden)

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        """The first state in two rows, then a row for each token, zero for padding: [B, 2 + S, A]."""
        first = super().condition(context, sentence_vector, tone).unflatten(1, (2, -1))
        context = F.pad(context, (0, CONTEXT_TOKENS - context.shape[1]))  # it is read backwards too
        memory = self.both_ways(self._embed(context))[0] * (context != PAD)[..., None]
        return torch.cat([first, memory.expand(len(tone), -1, -1)], dim=1)

    def first_state(self, conditions: Tensor) -> State:
        return super().first_state(conditions[:, :2].flatten(1))

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        memory = condition[:, 2:]  # [B, S, A]
        queries = answer_states.reshape(len(memory), -1, memory.shape[2])  # [B, T, A], or T = 1 for a step
        scores = (queries @ memory.mT).masked_fill((memory == 0).all(2)[:, None], -1e4)  # [B, T, S]
        seen = (scores.softmax(2) @ memory).view_as(answer_states)
        return NewGCA.logits(self, self.from_attention(seen), answer_states)


def cross_entropy(network: NewGCA, _: Vocabulary) -> Callable[[Batch], Tensor]:
    """Equation 7.3 alone, which is lambda = 0."""
    return lambda batch: F.nll_loss(
        log_probabilities(network, batch).flatten(0, 1), batch.reply[:, 1:].flatten(), ignore_index=PAD
    )


class WordLoss(Loss):
    """Equation 7.5: the error in each word's own polarity, not in that of the reply so far."""

    @staticmethod
    def polarity(words: Tensor) -> Tensor:
        return words[..., 0].float()


DEFAULT = "NewGCA+LFT, lambda 1"
VARIANTS = {
    "Seq2Seq": Variant(Seq2Seq, cross_entropy),
    "Seq2Seq with attention": Variant(AttentiveSeq2Seq, cross_entropy),
    "NewGCA": Variant(PlainNewGCA, cross_entropy),
    "NewGCA+LFT, lambda 0": Variant(NewGCA, cross_entropy),
    DEFAULT: Variant(NewGCA, Loss),
    "NewGCA+LFT, equation 7.5": Variant(NewGCA, WordLoss),
}
