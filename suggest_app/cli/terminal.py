"""Gives every command its workspace, and ways to print."""

import json
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from engine.records import Progress
from suggest_app.errors import UserError
from suggest_app.formatting import time_left

if TYPE_CHECKING:
    from suggest_app.workspace import Workspace

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON, one object a line.")]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]")


def open_workspace(context: typer.Context) -> "Workspace":
    """Open the workspace that the command line names. It closes when the command ends."""
    from suggest_app.workflows.cleanup import catch_up
    from suggest_app.workspace import Workspace

    workspace = context.with_resource(Workspace(context.obj))
    if context.parent:  # a command: the window catches up without making anyone wait
        try:
            catch_up(workspace)
        except UserError as error:
            tell(str(error))
    return workspace


def say(text: str) -> None:
    """Print data, without the control characters by which a customer's text could steer the terminal."""
    print(_CONTROL.sub("", text))


def say_json(value: object) -> None:
    line = json.dumps(value, ensure_ascii=False)
    print(_CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", line))


def say_either(as_json: bool, value: object, text: str) -> None:
    if as_json:
        say_json(value)
    else:
        say(text)


def tell(text: str) -> None:
    """Print a remark, on standard error."""
    print(_CONTROL.sub("", text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Show progress as a bar on a terminal, and elsewhere as a line for each stage."""
    if not sys.stderr.isatty():
        yield _stage_lines()
        return
    from rich import console, progress

    stage, left = (
        progress.TextColumn(f"{{task.fields[{name}]}}", markup=False) for name in ("stage", "left")
    )
    columns = stage, progress.BarColumn(), progress.TaskProgressColumn(), left
    screen = console.Console(stderr=True)
    with progress.Progress(*columns, console=screen, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=1, visible=False, stage="", left="")
        yield lambda step: bar.update(
            task, completed=step.fraction, visible=True, stage=step.stage, left=time_left(step.seconds_left)
        )


def _stage_lines() -> Callable[[Progress], None]:
    told: set[str] = set()

    def show(step: Progress) -> None:
        if step.stage not in told:
            told.add(step.stage)
            tell(step.stage)

    return show
