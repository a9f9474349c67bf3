"""Tables, the texts behind them, and progress."""

import json
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean, stdev

from engine.training.loop import ReportStep


def print_table(rows: Mapping[str, Mapping[str, str]]) -> None:
    columns = list(next(iter(rows.values())))
    lines = [
        ["", *columns],
        ["---"] * (len(columns) + 1),
        *([name, *row.values()] for name, row in rows.items()),
    ]
    print(*(f"| {' | '.join(cells)} |" for cells in lines), sep="\n", end="\n\n", flush=True)


def summary(runs: Sequence[Mapping[str, float]]) -> dict[str, str]:
    """Give each figure's mean and standard deviation over the runs."""
    cells = {}
    for name in runs[0]:
        mean, spread = (measure([run[name] for run in runs]) for measure in (fmean, stdev))
        places = 3 if mean < 1 else 2 if mean < 100 else 1
        cells[name] = f"{mean:.{places}f} +- {spread:.{places}f}"
    return cells


def save_side_by_side(written: Mapping[str, list[str]], path: Path) -> None:
    """A line of JSON for each input, with what every method made of it."""
    rows = (dict(zip(written, texts, strict=True)) for texts in zip(*written.values(), strict=True))
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")


def progress(stage: str) -> ReportStep:
    def report(done: float, loss: float | None = None) -> None:
        print(f"{stage}: {done:.0%}, loss {loss:.3f}", end="\n" if done >= 1 else "\r", file=sys.stderr)

    return report
