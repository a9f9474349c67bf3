"""Defines the commands that connect a helpdesk and sync with it."""

import getpass
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from suggest_app.cli.terminal import AsJson, open_workspace, say_either, tell
from suggest_app.errors import UserError


def connect(
    context: typer.Context,
    kind: Annotated[str, typer.Argument(help="zendesk, freshdesk, zammad, chatwoot or rt.")],
    url: Annotated[str, typer.Argument(help="The address of any of its pages.")],
    client_id: Annotated[str, typer.Option(metavar="ID", help="Zendesk's OAuth client.")] = "",
    authority: Annotated[
        Path | None, typer.Option(metavar="PEM", help="Your own certificate authority.", show_default=False)
    ] = None,
) -> None:
    """Sign in to the team's helpdesk. It asks for the token, or for Zendesk opens the browser."""
    from suggest_app.channels.helpdesks import accounts
    from suggest_app.channels.helpdesks.settings import SECRET_VARIABLE, settings_for

    settings = settings_for(kind.lower(), url, client_id, str(authority.resolve()) if authority else "")
    workspace, token = open_workspace(context), ""
    if not (settings.oauth or os.environ.get(SECRET_VARIABLE)):
        token = getpass.getpass(f"{settings.name} token: ") if sys.stdin.isatty() else sys.stdin.readline()
        if not token.strip():
            raise UserError(f"No token was given. Type it, pipe it in, or set {SECRET_VARIABLE}.")
    settings = accounts.connect(workspace, settings, token)
    tell(f"Connected to {settings.url} as {settings.user_name}. Open the window, or run `suggest-app sync`.")


def disconnect(context: typer.Context) -> None:
    """Forget the helpdesk's sign-in. Its tickets stay."""
    from suggest_app.channels.helpdesks import accounts

    accounts.disconnect(open_workspace(context))
    tell("No helpdesk is connected now.")


def sync(context: typer.Context, as_json: AsJson = False) -> None:
    """Send the outbox, then fetch from the helpdesk, the mailbox and the watched folder."""
    from suggest_app.channels.mail.health import read_health
    from suggest_app.workflows.sync import sync_all

    workspace = open_workspace(context)
    added, health = sync_all(workspace, tell), read_health(workspace)
    counts = {"added": added, "waiting": health.waiting, "to_decide": health.troubled}
    words = "New messages: {added:,}. Outbox: {waiting:,} waiting, {to_decide:,} to decide."
    say_either(as_json, counts, words.format(**counts))
    if problems := dict.fromkeys(filter(None, [*health.problems, health.obstacle])):
        raise UserError(" ".join(problems))
    if not health.sources:
        raise UserError(
            "Nothing is connected. Run `suggest-app connect`, or connect a mailbox in the window."
        )
