"""Defines the commands that bring tickets in from files or from mail, and undo an import."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from suggest_app.cli.terminal import AsJson, open_workspace, progress_bar, say_either, tell
from suggest_app.errors import UserError


def import_files(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files, folders or ZIPs.")],
    as_: Annotated[
        Literal["history", "tickets", "articles", "macros"],
        typer.Option("--as", help="History is only learned from, and tickets also enter the queue."),
    ],
    agents: Annotated[
        list[str] | None,
        typer.Option(
            "--agent", metavar="WHO", help="An agent's address, name or id, or @domain. Repeatable."
        ),
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="FIELD=COLUMN", help="What a table's column holds. Repeatable; remembered."
        ),
    ] = None,
    day_first: Annotated[
        bool | None,
        typer.Option("--day-first/--month-first", help="How to read 01/02/2024.", show_default=False),
    ] = None,
    jira_all_public: Annotated[
        bool,
        typer.Option("--jira-all-public", help="No comment in the Jira files was internal: learn from all."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Import conversations, help articles or macros, from files or from another helpdesk's export."""
    from suggest_app.importers import tables
    from suggest_app.workflows import documents, importing

    workspace = open_workspace(context)
    choices = tables.TableChoices({}, dict(map(_column, columns or ())), day_first, jira_all_public)
    with progress_bar() as show:
        counts = (
            documents.import_documents(workspace, paths, as_, show)
            if as_ == "articles" or as_ == "macros"
            else importing.import_paths(workspace, paths, as_, agents or None, choices, show)
        )
    for remark in counts.remarks():
        tell(remark)
    say_either(as_json, counts.totals, counts.summary())
    if counts.failed and not (counts.added or counts.already_present):
        raise typer.Exit(1)


def imports(
    context: typer.Context,
    undo: Annotated[str | None, typer.Option(metavar="ID", help='Undo this import, or the "last".')] = None,
    as_json: AsJson = False,
) -> None:
    """List the latest imports, or undo one."""
    from suggest_app.workflows import importing

    workspace = open_workspace(context)
    past = importing.past_imports(workspace)
    if undo:
        with progress_bar() as show:
            undone = importing.undo(workspace, past[0].id if undo == "last" and past else undo, show)
        say_either(as_json, {"removed": undone.removed, "kept": undone.kept}, undone.summary())
        return
    for one in past:
        say_either(as_json, vars(one) | {"at": one.at.isoformat()}, f"{one.id}  {one.describe()}")


def _column(pair: str) -> tuple[str, str]:
    from suggest_app.importers.column_mapping import FIELDS

    name, equals, title = pair.partition("=")
    if not equals or name not in FIELDS:
        raise UserError(f"--map takes FIELD=COLUMN, where FIELD is one of: {', '.join(FIELDS)}.")
    return name, title


def mail(context: typer.Context, as_json: AsJson = False) -> None:
    """Send the outbox, then fetch new tickets from the mailbox and the watched folder."""
    from suggest_app.channels.mail.health import read_health
    from suggest_app.workflows import sync

    workspace = open_workspace(context)
    added = sync.sync(workspace)
    health = read_health(workspace)
    counts = {"added": added, "waiting": health.waiting, "to_decide": health.troubled}
    words = "New messages: {added:,}. Outbox: {waiting:,} waiting, {to_decide:,} to decide."
    say_either(as_json, counts, words.format(**counts))
    if problems := [*health.problems, *filter(None, [health.obstacle])]:
        raise UserError(" ".join(problems))
    if not health.sources:
        raise UserError("No mailbox or folder is connected. Connect one in the window, under Mail settings.")
