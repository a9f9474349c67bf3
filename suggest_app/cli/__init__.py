"""Runs the command line. It lists all commands, and defines those that open the window.

Each command imports its workflow when it runs, so that the others start quickly.
"""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperGroup

from suggest_app.cli import (
    backup,
    export,
    helpdesks,
    importing,
    library,
    models,
    replies,
    review,
    suggesting,
    team,
)
from suggest_app.cli.terminal import open_workspace, say, tell
from suggest_app.errors import EXPECTED, explain
from suggest_app.runtime import logs

if TYPE_CHECKING:
    from suggest_app.workspace import Workspace


def demo(context: typer.Context) -> None:
    """Open the window on a made-up shop, kept apart from your data."""
    from suggest_app.workflows.demo import open_demo

    show_window(context.with_resource(open_demo(context.obj)))


def launcher(
    context: typer.Context,
    remove: Annotated[bool, typer.Option("--remove", help="Take it out again.")] = False,
) -> None:
    """Add Suggest to this computer's menu of applications."""
    from suggest_app.ui import launcher

    if remove:
        tell(f"Removed {launcher.place()}." if launcher.remove() else "There is no launcher to remove.")
    else:
        folder = open_workspace(context).folder
        launcher.add(folder)
        tell(f"Added {launcher.place()}, which opens {folder}.")


def show_window(workspace: "Workspace") -> None:
    from suggest_app.ui.app import run

    run(workspace)


COMMANDS: dict[str, dict[str, Any]] = {
    "The window": {"demo": demo, "launcher": launcher},
    "Bringing tickets in": {
        "import": importing.import_files,
        "imports": importing.imports,
        "mail": importing.mail,
        "connect": helpdesks.connect,
        "disconnect": helpdesks.disconnect,
        "sync": helpdesks.sync,
    },
    "Answering": {
        "tickets": replies.tickets,
        "suggest": suggesting.suggest,
        "rewrite": suggesting.rewrite,
        "reply": replies.reply,
        "note": replies.note,
    },
    "Supervising": {
        "log": replies.log,
        "review": review.review,
        "library": library.app,
        "export": export.export,
        "report": export.report,
    },
    "Models": {
        "train": models.train,
        "evaluate": models.evaluate,
        "models": models.models,
        "pins": models.pins,
    },
    "Your data": {
        "backup": backup.backup,
        "restore": backup.restore,
        "check": backup.check,
        "erase": backup.erase,
    },
    "Several machines": {"team": team.app},
}


class _UnderHeadings(TyperGroup):
    """Lists the commands under headings. Typer's own headings need rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for heading, names in COMMANDS.items():
            with formatter.section(heading):
                rows = [(f"{name:8}", self.commands[name].get_short_help_str(200)) for name in names]
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_UnderHeadings,
    epilog="suggest-app COMMAND --help shows a command's options.",
    add_completion=False,
    rich_markup_mode=None,
)
for name, command in chain.from_iterable(map(dict.items, COMMANDS.values())):
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


@app.callback(invoke_without_command=True)
def start(
    context: typer.Context,
    workspace: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder that holds your data.", show_default=False)
    ] = None,
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    """Reply suggestions for support teams. With no command, opens the window."""
    if version:
        from importlib import metadata

        say(f"suggest-app {metadata.version('suggest-app')}")
        raise typer.Exit
    context.obj = workspace
    if context.invoked_subcommand is None:
        show_window(open_workspace(context))


def main(complain: Callable[[str], None] = tell) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    run = typer.main.get_command(app)  # calling `app` itself would replace our sys.excepthook
    try:
        # On Windows, typer would otherwise expand %NAME%, ~ and * inside the text of a reply.
        sys.exit(run(prog_name="suggest-app", standalone_mode=False, windows_expand_args=False) or 0)
    except typer.TyperException as error:
        complain(" ".join([*error.format_message().split(), "(--help shows the usage)"]))
        sys.exit(error.exit_code)
    except EXPECTED as error:
        complain(" ".join(explain(error).splitlines()))
        sys.exit(1)
    except UnicodeEncodeError:
        complain("The command line holds text that is not UTF-8. Set the terminal to UTF-8.")
        sys.exit(1)


def program(complain: Callable[[str], None] = tell) -> None:
    """Set up a process that only runs a command, and run it."""
    if sys.getfilesystemencoding() == "ascii":  # in which torch cannot load from a path such as /home/zoë
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Searching the imported modules for garbage, on the way in and out, took a third of a command's time.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    logs.keep_private()
    main(complain)
