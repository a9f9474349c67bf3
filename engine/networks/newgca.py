"""NewGCA (Ludwig 2017) with the sentiment label of LFT (Niu and Bansal 2018).

One LSTM reads the context and another the answer so far. They meet only in the hidden layer, so one pass
of the answer LSTM gives the state of every prefix, and the context is read once. The intents that a reply
should carry out join them there, through the reading gate of SC-LSTM (Wen et al. 2015).
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.networks.vocabulary import PAD

State = tuple[Tensor, Tensor]

TONE_ANCHORS = 9
GATE_WIDTH = 64
_OPEN = 3.0  # the gate starts out keeping 95% of an intent at each word


@dataclass(frozen=True)
class Config:
    vocabulary: int
    embedding: int = 192
    context: int = 64
    answer: int = 256
    hidden: int = 512
    sentence_vector: int = 384
    dropout: float = 0.3
    gate: int = 0  # the reading gate's width; a model of format 1 has none


class ReadingGate(nn.Module):
    """Keeps each intent in view until the answer has carried it out.

    An intent is given as a vector and not as a number, so one that arose after training is understood too.
    """

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.from_answer = nn.Linear(config.answer, config.gate)
        self.from_intent = nn.Linear(config.sentence_vector, config.gate)
        self.to_hidden = nn.Linear(config.sentence_vector, config.hidden)

    def forward(self, intents: Tensor, answer_states: Tensor) -> Tensor:
        """Give how much of each intent [B, K, D] is left after each state [B, T, A]: [B, T, K]."""
        keys = self.from_intent(4 * intents).transpose(1, 2)
        kept = F.logsigmoid(_OPEN + (self.from_answer(answer_states) @ keys).float())
        return kept.cumsum(1).exp() * intents.any(2)[:, None]  # rows of zeros are padding

    def condition(self, intents: Tensor, left: Tensor) -> Tensor:
        """Turn what is left [B, T, K] of intents [B, K, D] into its share of the hidden layer [B, T, H]."""
        told = self.to_hidden(4 * intents)
        return left.to(told.dtype) @ told


class NewGCA(nn.Module):
    def __init__(self, config: Config) -> None:
        super().__init__()
        self.config = config
        self.embedding = nn.Embedding(config.vocabulary, config.embedding)
        self.context_lstm = nn.LSTM(config.embedding, config.context, batch_first=True)
        self.answer_lstm = nn.LSTM(config.embedding, config.answer, batch_first=True)
        self.from_context = nn.Linear(config.context + config.sentence_vector + TONE_ANCHORS, config.hidden)
        self.from_answer = nn.Linear(config.answer, config.hidden, bias=False)
        self.to_embedding = nn.Linear(config.hidden, config.embedding)
        self.output_bias = nn.Parameter(torch.zeros(config.vocabulary))
        self.gate = ReadingGate(config) if config.gate else None
        nn.init.normal_(self.embedding.weight, std=0.1)

    def forward(self, context: Tensor, sentence_vector: Tensor, tone: Tensor, answer: Tensor) -> Tensor:
        """Score the next token after every prefix of the answers [B, T], in one pass: [B, T, V]."""
        states, _ = self.read_answer(answer)
        return self.logits(self.condition(context, sentence_vector, tone)[:, None], states)

    def steered(self, condition: Tensor, intents: Tensor, answer: Tensor) -> tuple[Tensor, Tensor]:
        """Give the outputs [B, T, E] given intents [B, K, D], with what is left of each [B, T, K]."""
        assert self.gate
        states, _ = self.read_answer(answer)
        left = self.gate(intents, states)
        return self.output(condition[:, None] + self.gate.condition(intents, left), states), left

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        """Turn ids [B, S], unit vectors [B, D] and tones [B] into their share of the hidden layer [B, H].

        One context may serve many tones.
        """
        states, _ = self.context_lstm(self._embed(context))
        last = ((context != PAD).sum(1) - 1).clamp(min=0)
        read = states[torch.arange(len(context), device=context.device), last]
        context_side = torch.cat([read, sentence_vector * 4], dim=1).expand(len(tone), -1)
        joined = torch.cat([context_side, tone_label(tone)], dim=1)
        return self.from_context(joined.to(self.embedding.weight.dtype))

    def read_answer(self, answer: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        """Read ids [B, T], and give the state after each prefix [B, T, A]."""
        return self.answer_lstm(self._embed(answer), state)

    def step(self, token: Tensor, state: State) -> State:
        """Read one more token [B]. The cell costs a third of what the layer does for a single step."""
        weights = self.answer_lstm.all_weights[0]
        return torch.lstm_cell(self.embedding(token), state, *weights)

    def first_state(self, conditions: Tensor) -> State:
        zeros = self.embedding.weight.new_zeros(len(conditions), self.config.answer)
        return zeros, zeros

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        """Score the next token [..., V] from [..., H] and [..., A]."""
        return self.score(self.output(condition, answer_states))

    def output(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        """Predict the next token's embedding [..., E] from [..., H] and [..., A]."""
        return self.to_embedding(F.relu(condition + self.from_answer(self._drop(answer_states))))

    def score(self, outputs: Tensor, among: Tensor | slice = slice(None)) -> Tensor:
        """Score all tokens, or some. The output layer is tied to the embedding."""
        return F.linear(outputs, self.embedding.weight[among], self.output_bias[among])

    def _embed(self, ids: Tensor) -> Tensor:
        return self._drop(self.embedding(ids))

    def _drop(self, values: Tensor) -> Tensor:
        """Apply one dropout mask to a sequence [B, T, D], as one for each word took a tenth of training."""
        if not self.training:
            return values
        return values * F.dropout(torch.ones_like(values[:, :1]), self.config.dropout)


def tone_label(tone: Tensor) -> Tensor:
    """Blend each tone [B] from its two nearest anchors [B, 9], so that -1 need not mirror +1."""
    anchors = torch.linspace(-1, 1, TONE_ANCHORS, device=tone.device)
    return (1 - (tone[:, None] - anchors).abs() * (TONE_ANCHORS - 1) / 2).clamp(min=0) * 2
