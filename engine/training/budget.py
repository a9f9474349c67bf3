"""The stages of training, and the time that each may take."""

import time

from engine.records import OnProgress, Progress
from engine.training.loop import Report

READING, MATCHING = "Reading the replies", "Learning to match"
REREADING, WRITING = "Reading the questions", "Learning to write"
_SHARES = {READING: 0.08, MATCHING: 0.6, REREADING: 0.12, WRITING: 0.2}


class Budget:
    """Shares the time between the stages, and turns their progress into the whole job's."""

    def __init__(self, seconds: float, on_progress: OnProgress) -> None:
        self._seconds, self._on_progress, self._started = seconds, on_progress, time.monotonic()

    def spent(self) -> float:
        return time.monotonic() - self._started

    def allowance(self, stage: str) -> float:
        left = max(self._seconds - self.spent(), 0.2 * self._seconds)
        return left * _SHARES[stage] / (1 - self._before(stage))

    def stage(self, name: str) -> Report:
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
