"""Defines the commands that replace and bar phrases in the library."""

from typing import Annotated

import typer

from suggest_app.cli.terminal import AsJson, open_workspace, say, say_either, tell
from suggest_app.errors import UserError
from suggest_app.formatting import day

Old = Annotated[str, typer.Argument(metavar="OLD", help="A phrase, in any of its spellings.")]
Preview = Annotated[bool, typer.Option("--preview", help="Show what would change, and change nothing.")]

app = typer.Typer(rich_markup_mode=None)


@app.callback(invoke_without_command=True)
def library(context: typer.Context, as_json: AsJson = False) -> None:
    """List the phrases that were replaced or barred, or change one."""
    if context.invoked_subcommand:
        return
    from suggest_app.workflows.phrase_changes import rules

    for rule in rules(open_workspace(context)):
        about = {"old": rule.old, "new": rule.new or None, "author": rule.author}
        about["changed_at"] = rule.created_at.isoformat(timespec="seconds")
        say_either(as_json, about, f"{day(rule.created_at):12} {rule.old} → {rule.new or '(barred)'}")


@app.command()
def replace(
    context: typer.Context,
    old: Old,
    new: Annotated[str, typer.Argument(metavar="NEW", help="What to say instead.")],
    preview: Preview = False,
) -> None:
    """Replace a phrase in replies, macros and the review queue, and bar it from then on."""
    if not new.strip():
        raise UserError("The new phrase is empty. To bar one outright, use `suggest-app library bar`.")
    _change(context, old, new, preview)


@app.command()
def bar(context: typer.Context, old: Old, preview: Preview = False) -> None:
    """Keep every text that says a phrase out of suggestions, training and exports."""
    _change(context, old, "", preview)


@app.command()
def undo(context: typer.Context, old: Old) -> None:
    """Take back the latest replacement or bar of a phrase."""
    from suggest_app.workflows import phrase_changes

    tell(f"Took back the change of “{phrase_changes.undo(open_workspace(context), old).old}”.")


def _change(context: typer.Context, old: str, new: str, only_shows: bool) -> None:
    from suggest_app.workflows import phrase_changes
    from suggest_app.workflows.masked_library import MaskedLibrary

    workspace = open_workspace(context)
    workspace.require_supervisor("change a phrase")
    found = phrase_changes.preview(MaskedLibrary(workspace), old, new)
    for change in found.changes:
        say("\n".join([f"{change.where}:", f"  - {change.before}", *[f"  + {change.after}"] * bool(new)]))
    tell(f"{found.summary} {found.about_articles}".rstrip())
    if not only_shows:
        phrase_changes.apply(workspace, old, new)
        tell(f"{'Replaced and barred' if new else 'Barred'} it. `suggest-app library undo OLD` undoes that.")
