"""Times every feature through the window, the command line and Python, at two sizes, with peak memory.

    python -m benchmarks.end_to_end [--history FILE] [--messages 500] [--seed 0] [--only PART]...

A part is a function of the same name in `window`, `commands` and `python`, wherever it has that interface.
Each runs in a new process on its own copy of the desk, once `inputs` has set the scene.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from enum import StrEnum
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from benchmarks.end_to_end import inputs
from benchmarks.end_to_end.measuring import Desk, Figure, measure
from suggest_app.ui.theme import ASSETS

Part = StrEnum("Part", "starting importing answering supervising learning mail care team")
INTERFACES = "window", "commands", "python"
GROWTH = 10

Figures = dict[str, dict[str, list[Figure]]]  # by step and interface: the small desk's, then the large one's


def main(
    history: Annotated[Path, typer.Option(help="Conversations to draw on.")] = ASSETS / "demo/history.jsonl",
    messages: Annotated[int, typer.Option(help="In the small desk.")] = 500,
    seed: int = 0,
    only: list[Part] | None = None,
) -> None:
    figures: Figures = {}
    with TemporaryDirectory() as scratch:
        os.environ["PYTHONDONTWRITEBYTECODE"] = ""  # modules are compiled once, as pip leaves them
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
        desks = [inputs.make(Path(scratch, str(n)), history, n, seed) for n in (messages, GROWTH * messages)]
        for part, interface, desk in product(only or Part, INTERFACES, desks):
            print(f"{part}, {interface}, {desk.messages:,} messages", file=sys.stderr)
            for figure in run(str(part), interface, desk):
                figures.setdefault(figure.step, {}).setdefault(interface, []).append(figure)
    print(*table(figures), sep="\n")


def run(part: str, interface: str, original: Desk) -> list[Figure]:
    with TemporaryDirectory() as scratch:
        desk = original._replace(folder=shutil.copytree(original.folder, Path(scratch, "desk")))
        with inputs.scene(part, desk) as is_possible:
            return measure(f"benchmarks.end_to_end.{interface}", part, desk) if is_possible else []


def table(figures: Figures) -> Iterator[str]:
    """Markdown. A cell gives the small desk's figure, then the large one's."""
    rows = [["Step", "Window, ms", "MB", "Stall, ms", "Command, ms", "MB", "Python, ms", "MB"]]
    for step, found in figures.items():
        window, command, python = (cells(*found[each]) if each in found else [""] * 3 for each in INTERFACES)
        rows.append([step, *window, *command[:2], *python[:2]])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    return (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def cells(small: Figure, large: Figure) -> list[str]:
    return [
        f"{small.ms:,.0f} → {large.ms:,.0f} (×{large.ms / small.ms:.1f})",
        f"{small.megabytes:.0f} → {large.megabytes:.0f}",
        f"{small.stall:.0f} → {large.stall:.0f}" if small.stall else "",
    ]


if __name__ == "__main__":
    sys.stdout.reconfigure(encoding="utf-8")
    typer.run(main)
