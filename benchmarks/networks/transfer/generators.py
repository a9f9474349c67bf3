"""The two generators of chapter 8. Both have what `benchmarks.networks.decoding` asks of a network."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.networks.newgca import Config, NewGCA, State
from engine.networks.vocabulary import END, PAD

COPY_BONUS = 5.0  # for each word of the source, so that one vector need not hold which rare words there were


class Generator(nn.Module, ABC):
    embedding: nn.Embedding
    width: int  # A, of a state

    @abstractmethod
    def encode(self, source: Tensor, tone: Tensor) -> Tensor:
        """Ids [B, S] and the wanted tones [B] to a code [B, C]."""

    @abstractmethod
    def first_state(self, conditions: Tensor) -> State: ...

    @abstractmethod
    def read(self, conditions: Tensor, words: Tensor) -> Tensor:
        """Teacher forcing: ids [B, T] to the state after each [B, T, A]."""

    @abstractmethod
    def advance(self, word: Tensor, state: State) -> State:
        """Read one more word, embedded [B, E]."""

    @abstractmethod
    def scores(self, code: Tensor, states: Tensor) -> Tensor:
        """[..., C] and [..., A] to [..., V]."""

    def conditions(self, source: Tensor, tone: Tensor) -> Tensor:
        """Each word's bonus, then the code: [B, V + C]."""
        code = self.encode(source, tone)
        bonus = code.new_zeros(len(source), self.embedding.num_embeddings).scatter_(1, source, COPY_BONUS)
        bonus[:, :END] = 0
        return torch.cat([bonus, code], dim=1)

    def step(self, token: Tensor, state: State) -> State:
        return self.advance(self.embedding(token), state)

    def logits(self, conditions: Tensor, states: Tensor) -> Tensor:
        bonus, code = conditions.tensor_split([self.embedding.num_embeddings], dim=-1)
        return self.scores(code, states) + bonus

    def run_free(self, conditions: Tensor, start: Tensor, steps: int) -> Tensor:
        """The states [B, steps, A] while it reads its own words, and zeros after it has ended.

        Each word is the likeliest, but gradients flow as if it were the expected one (straight through).
        """
        state, going = (
            self.step(start, self.first_state(conditions)),
            torch.ones_like(start, dtype=torch.bool),
        )
        states, vectors = [state[0]], self.embedding.weight.detach().to(conditions.dtype)
        for _ in range(steps - 1):
            logits = self.logits(conditions, state[0])  # [B, V]
            word, expected = logits.argmax(1), logits.softmax(1) @ vectors
            state, going = (
                self.advance(vectors[word] + expected - expected.detach(), state),
                going & (word != END),
            )
            states.append(state[0] * going[:, None])
        return torch.stack(states, dim=1)


class CrossAligned(Generator):
    """Shen et al. 2017: one GRU reads the source, and its last state beside a style vector starts another."""

    def __init__(self, vectors: Tensor, width: int = 512) -> None:
        super().__init__()
        (words, embedding), style = vectors.shape, width // 8
        self.embedding, self.width = nn.Embedding.from_pretrained(vectors.clone(), freeze=False), width
        self.style = nn.Linear(1, style)
        self.encoder = nn.GRU(embedding, width - style, batch_first=True)
        self.decoder = nn.GRU(embedding, width, batch_first=True)
        self.to_embedding = nn.Linear(width, embedding)
        self.output_bias = nn.Parameter(torch.zeros(words))

    def encode(self, source: Tensor, tone: Tensor) -> Tensor:
        _, content = self.encoder(self.embedding(source.flip(1)))  # backwards, to end where writing begins
        style = self.style(tone[:, None])
        return torch.cat([style, content[0].to(style.dtype)], dim=1)

    def first_state(self, conditions: Tensor) -> State:
        code = conditions[:, -self.width :].contiguous()
        return code, code  # a GRU has no cell

    def read(self, conditions: Tensor, words: Tensor) -> Tensor:
        return self.decoder(self.embedding(words), self.first_state(conditions)[0][None])[0]

    def advance(self, word: Tensor, state: State) -> State:
        output = torch.gru_cell(word, state[0], *self.decoder.all_weights[0])
        return output, output

    def scores(self, code: Tensor, states: Tensor) -> Tensor:
        return F.linear(self.to_embedding(states), self.embedding.weight, self.output_bias)


class TextGAN(Generator):
    """NewGCA+LFT. The source is its context, and the sum of the source's words its sentence vector."""

    def __init__(self, vectors: Tensor, width: int = 256) -> None:
        super().__init__()
        words, embedding = vectors.shape
        self.newgca = NewGCA(Config(words, embedding, width, width, 4 * width, embedding, dropout=0.0))
        self.newgca.embedding.weight.data.copy_(vectors)
        self.embedding, self.width = self.newgca.embedding, width

    def encode(self, source: Tensor, tone: Tensor) -> Tensor:
        bag = (self.embedding(source) * (source != PAD)[..., None]).sum(1)
        return self.newgca.condition(source, F.normalize(bag), tone)

    def first_state(self, conditions: Tensor) -> State:
        return self.newgca.first_state(conditions)

    def read(self, conditions: Tensor, words: Tensor) -> Tensor:
        return self.newgca.read_answer(words)[0]

    def advance(self, word: Tensor, state: State) -> State:
        return torch.lstm_cell(word, state, *self.newgca.answer_lstm.all_weights[0])

    def scores(self, code: Tensor, states: Tensor) -> Tensor:
        return self.newgca.logits(code, states)
