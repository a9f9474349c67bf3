"""The command that approves and rejects logged replies."""

from typing import Annotated

import typer

from suggest_app.cli.terminal import open_workspace, tell
from suggest_app.errors import UserError
from suggest_app.formatting import counted


def review(
    context: typer.Context,
    replies: Annotated[list[str], typer.Argument(metavar="REPLY...", help="Ids that `log` lists.")],
    approve: Annotated[
        bool, typer.Option("--approve", help="Add them to the library and to exports.")
    ] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Never suggest their text again.")] = False,
    reason: Annotated[str, typer.Option(help="Why they are rejected.", show_default=False)] = "",
) -> None:
    """Approve or reject logged replies. The latest decision stands."""
    if approve == reject:
        raise UserError("Give either --approve or --reject.")
    if reason and approve:
        raise UserError("Only a rejection takes a reason. Leave out --reason.")
    from suggest_app.workflows import review

    workspace = open_workspace(context)
    if approve:
        review.approve(workspace, replies, overrule=True)
    else:
        review.reject(workspace, replies, reason, overrule=True)
    tell(f"{'Approved' if approve else 'Rejected'} {counted(len(set(replies)), 'reply')}.")
