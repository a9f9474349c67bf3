"""Defines the commands that share one workspace between machines."""

import sys
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from store import SignInFailed
from suggest_app.cli.terminal import AsJson, open_workspace, progress_bar, say, say_either, tell
from suggest_app.errors import UserError

if TYPE_CHECKING:
    from store.database.postgres import Server

Url = Annotated[str, typer.Argument(metavar="URL", help="postgresql://NAME@HOST/DATABASE, with no password.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="The name that they sign in with.")]

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def team(context: typer.Context, as_json: AsJson = False) -> None:
    """List the people who share this desk, or set up a team on PostgreSQL."""
    if context.invoked_subcommand:
        return
    from suggest_app.workflows.team import members

    workspace = open_workspace(context)
    everyone, _ = members(workspace)
    tell(f"The team of {workspace.database.place}:")
    for person in everyone:
        say_either(as_json, person._asdict(), f"{person.role:12}{person.name}")


@app.command()
def move(context: typer.Context, url: Url) -> None:
    """Move this workspace, whole, to an empty PostgreSQL database."""
    from suggest_app.workflows import team

    workspace, server = open_workspace(context), _signed_in(url)
    with progress_bar() as show:
        moved = team.move(workspace, server, show)
    for notice in moved.notices:
        tell(notice)
    say(moved.summary)
    say("Add your colleagues with `suggest-app team add NAME`.")


@app.command()
def join(context: typer.Context, url: Url) -> None:
    """Make this workspace a desk of a team."""
    from suggest_app.workflows import team

    me = team.join(context.obj, _signed_in(url))
    say(f"Joined as {me.name}, in the role of {me.role}. `suggest-app` opens the desk.")


@app.command()
def add(
    context: typer.Context,
    name: Name,
    role: Annotated[
        Literal["agent", "supervisor"] | None,
        typer.Option(help="What they may do. Without it, a newcomer is an agent and a member keeps theirs."),
    ] = None,
) -> None:
    """Add a person, or give one a new password or role."""
    from suggest_app.workflows import team

    say(team.add(open_workspace(context), name, role).instructions(name))


@app.command()
def remove(context: typer.Context, name: Name) -> None:
    """Take away a person's access. Their replies stay in the log."""
    from suggest_app.workflows import team

    team.remove(open_workspace(context), name)
    say(f"{name} can no longer use this desk.")


@app.command()
def signature(
    context: typer.Context,
    text: Annotated[
        str | None, typer.Argument(help="The new one. {agent_name} is each person's name.")
    ] = None,
) -> None:
    """Show or set the signature of everyone who has none of their own."""
    from suggest_app.workflows import team

    workspace = open_workspace(context)
    if text is not None:
        team.share_signature(workspace, text)
    say(team.signature(workspace))


def _signed_in(url: str) -> "Server":
    """Sign in, and ask for the password only when the server wants one that libpq does not have."""
    from store.database.postgres import Server
    from suggest_app.workflows.team import signed_in

    server = Server.at(url)
    try:
        return signed_in(server)
    except SignInFailed as error:
        if not sys.stdin.isatty():
            raise UserError(f"{error} It is asked for when this command runs in a terminal.") from error
    return signed_in(replace(server, password=typer.prompt("Password", hide_input=True, err=True)))
