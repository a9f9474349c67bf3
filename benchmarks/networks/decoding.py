"""Writing replies with NewGCA: batched, and with the answer's state cached between words."""

from collections.abc import Callable
from typing import Protocol

import torch
from torch import Tensor

from engine.networks.vocabulary import END, START

MAX_TOKENS = 32

State = tuple[Tensor, ...]  # each with a row for each reply; the first is what the output layer reads


class Decoder(Protocol):
    """The part of NewGCA that writing needs."""

    def first_state(self, conditions: Tensor) -> State: ...
    def step(self, token: Tensor, state: State) -> State: ...
    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor: ...


def greedy(network: Decoder, conditions: Tensor, bias: Tensor, limit: int = MAX_TOKENS) -> list[list[int]]:
    """The likeliest token each time, for each of conditions [B, H]. -inf in `bias` [V] bans a token."""
    return _write(network, conditions, bias, limit, lambda logits: logits.argmax(1))


def sample(
    network: Decoder,
    conditions: Tensor,
    bias: Tensor,
    generator: torch.Generator,
    temperature: float = 0.7,
    limit: int = MAX_TOKENS,
) -> list[list[int]]:
    def draw(logits: Tensor) -> Tensor:
        cumulative = (logits / temperature).softmax(1).cumsum(1)  # several times faster than multinomial
        points = torch.rand(len(logits), 1, generator=generator).to(logits.device).clamp(min=1e-6)
        return torch.searchsorted(cumulative, points * cumulative[:, -1:]).squeeze(1)

    return _write(network, conditions, bias, limit, draw)


def _write(
    network: Decoder, conditions: Tensor, bias: Tensor, limit: int, choose: Callable[[Tensor], Tensor]
) -> list[list[int]]:
    """Each row's tokens, closed by END unless the limit came first. Finished rows leave the batch."""
    written: list[list[int]] = [[] for _ in conditions]
    unfinished, state = written, network.first_state(conditions)
    token = torch.full((len(written),), START, device=conditions.device)
    for _ in range(limit):
        state = network.step(token, state)
        token = choose(network.logits(conditions, state[0]) + bias)
        chosen = token.tolist()
        for row, index in zip(unfinished, chosen, strict=True):
            row.append(index)
        if END in chosen:
            going = token != END
            token, conditions, state = token[going], conditions[going], tuple(part[going] for part in state)
            if not (unfinished := [row for row in unfinished if row[-1] != END]):
                break
    return written


def beam(
    network: Decoder, conditions: Tensor, bias: Tensor, width: int, limit: int = MAX_TOKENS
) -> list[list[list[int]]]:
    """For each row of conditions [B, H], the `width` likeliest replies that the search finds, best first."""
    rows, device = len(conditions), conditions.device
    conditions = conditions.repeat_interleave(width, 0)
    state = network.first_state(conditions)
    paths = torch.full((rows * width, 1), START, device=device)
    totals = torch.full((rows, width), -torch.inf, device=device).index_fill_(1, paths.new_zeros(1), 0)
    stay_ended = torch.full_like(bias, -torch.inf).index_fill_(0, paths.new_tensor([END]), 0)
    for _ in range(limit):
        state = network.step(paths[:, -1], state)
        scores = (network.logits(conditions, state[0]) + bias).log_softmax(1)  # [B * W, V]
        scores = torch.where(paths[:, -1:] == END, stay_ended, scores)
        totals, best = (totals.view(-1, 1) + scores).view(rows, -1).topk(width)
        parent = (best // len(bias) + torch.arange(rows, device=device)[:, None] * width).flatten()
        paths = torch.cat([paths[parent], (best % len(bias)).view(-1, 1)], dim=1)
        state = tuple(part[parent] for part in state)
        if (paths[:, -1] == END).all():
            break
    found = paths[:, 1:].view(rows, width, -1).tolist()
    return [[path[: path.index(END) + 1] if END in path else path for path in row] for row in found]
