"""The one optimisation loop, with its schedule and early stopping, and the time that each stage may take."""

import copy
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar

import torch
from torch import Tensor, nn

from engine.networks.hardware import mixed_precision
from engine.records import OnProgress, Progress

Batch = TypeVar("Batch")
READING, MATCHING = "Reading the replies", "Learning to match"
REREADING, WRITING = "Reading the questions", "Learning to write"
_SHARES = {READING: 0.08, MATCHING: 0.6, REREADING: 0.12, WRITING: 0.2}


class ReportStep(Protocol):
    def __call__(self, done: float, loss: float | None = None) -> None: ...


WARM_UP = 0.08  # the share of the steps over which the rate rises
PATIENCE = 2  # epochs without a gain
REPORT_SECONDS = 0.5


@dataclass(frozen=True)
class Plan:
    epochs: int
    rate: float
    seconds: float
    weight_decay: float = 0.01


def fit(
    module: nn.Module,
    batches: Sequence[Batch],
    loss_of: Callable[[Batch], Tensor],
    plan: Plan,
    report: ReportStep,
    validation_loss: Callable[[], float] | None = None,
) -> None:
    """Train the module in place. With `validation_loss`, it ends on the epoch that did best."""
    parameters = [parameter for parameter in module.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        parameters, plan.rate, (0.9, 0.98), weight_decay=plan.weight_decay, fused=True
    )
    schedule, best = _Schedule(plan, len(batches), report), _Best(module)
    for _ in range(plan.epochs):
        module.train()
        for index in torch.randperm(len(batches)).tolist():
            optimiser.param_groups[0]["lr"] = schedule.rate()
            with mixed_precision(parameters[0].device):
                loss = loss_of(batches[index])
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(parameters, 1.0, foreach=parameters[0].device.type != "mps")
            optimiser.step()
            schedule.advance(loss.detach())
            if schedule.done >= 1:
                break
        module.eval()
        if (validation_loss and not best.still_improving(validation_loss())) or schedule.done >= 1:
            break
    best.restore()


class _Schedule:
    """Follows the steps, so that a seed gives the same model, unless the clock is running out first."""

    def __init__(self, plan: Plan, batches: int, report: ReportStep) -> None:
        self._plan, self._report = plan, report
        self._steps, self._taken = plan.epochs * batches, 0
        self._started = self._reported = time.monotonic()
        self._losses: list[Tensor] = []
        self.done = 0.0

    def rate(self) -> float:
        rising = (self.done + 1 / self._steps) / WARM_UP
        return self._plan.rate * min(1, rising, (1.02 - self.done) / 0.7)

    def advance(self, loss: Tensor) -> None:
        now, self._taken = time.monotonic(), self._taken + 1
        spent = (now - self._started) / max(self._plan.seconds, 1e-3)
        self.done = min(1.0, max(self._taken / self._steps, spent if spent > 0.25 else 0))
        self._losses.append(loss)
        # Reading a loss stalls a GPU, so it is done at intervals.
        if self._taken == 1 or now - self._reported > REPORT_SECONDS or self.done >= 1:
            self._report(self.done, torch.stack(self._losses).mean().item())
            self._reported, self._losses = now, []


class _Best:
    def __init__(self, module: nn.Module) -> None:
        self._module, self._loss, self._misses = module, float("inf"), 0
        self._weights: dict[str, Tensor] = {}

    def still_improving(self, loss: float) -> bool:
        if loss < self._loss:
            self._loss, self._misses, self._weights = loss, 0, copy.deepcopy(self._module.state_dict())
        else:
            self._misses += 1
        return self._misses <= PATIENCE

    def restore(self) -> None:
        if self._weights:
            self._module.load_state_dict(self._weights)


class Budget:
    """Shares the time between the stages, and turns their progress into the whole job's."""

    def __init__(self, seconds: float, on_progress: OnProgress) -> None:
        self._seconds, self._on_progress, self._started = seconds, on_progress, time.monotonic()

    def spent(self) -> float:
        return time.monotonic() - self._started

    def allowance(self, stage: str) -> float:
        left = max(self._seconds - self.spent(), 0.2 * self._seconds)
        return left * _SHARES[stage] / (1 - self._before(stage))

    def stage(self, name: str) -> ReportStep:
        began = self.spent()

        def report(done: float, loss: float | None = None) -> None:
            fraction, worked = self._before(name) + _SHARES[name] * done, _SHARES[name] * done
            left = (self.spent() - began) / worked * (1 - fraction) if done > 0.02 else None
            if self._on_progress:
                self._on_progress(
                    Progress(name, fraction, left and min(left, max(0, self._seconds - self.spent())), loss)
                )

        return report

    def _before(self, stage: str) -> float:
        return sum(list(_SHARES.values())[: list(_SHARES).index(stage)])
