"""Defines the commands that back up, restore, check and erase."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from suggest_app.cli.terminal import open_workspace, say, tell
from suggest_app.errors import UserError


def backup(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The file to write, or a folder for it.")],
) -> None:
    """Write the whole workspace to one file. The window may stay open."""
    from suggest_app.workflows.backup import back_up

    tell(f"Backed up to {back_up(open_workspace(context), file)}.")


def restore(
    context: typer.Context, file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup.")]
) -> None:
    """Replace the workspace's data by a backup. What it replaces is kept as another backup."""
    from suggest_app.workflows import backup

    tell(backup.restore(context.obj, file).summary)


def check(context: typer.Context) -> None:
    """Check the database, the attachments and the models, and clear what a crash left behind."""
    from suggest_app.workflows import integrity

    faults = integrity.check(open_workspace(context))
    say("\n".join(faults) or "The database, the attachments and the models are whole.")
    raise typer.Exit(1 if faults else 0)


def erase(
    context: typer.Context,
    who: Annotated[
        list[str], typer.Argument(metavar="WHO...", help="An address, handle, name or ticket id.")
    ],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase a customer for good, after showing what will go."""
    from suggest_app.workflows import erasure

    workspace = open_workspace(context)
    chosen = [erasure.named(workspace, name) for name in who]
    if not yes:
        footprint = erasure.survey(workspace, chosen)
        say("\n".join([*map(str, chosen), f"Will be erased: {footprint.summary}.", *footprint.remarks()]))
        if not _agrees(f"Erase {erasure.names_of(chosen)} for good?"):
            raise UserError("Nothing was erased. Answer yes, or add --yes.")
    footprint = erasure.erase(workspace, chosen)
    say("\n".join([*map(str, chosen if yes else ()), f"Erased: {footprint.summary}.", *footprint.remarks()]))
    raise typer.Exit(1 if footprint.obstacle else 0)


def _agrees(question: str) -> bool:
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
