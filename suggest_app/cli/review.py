"""Defines the command that approves and rejects logged replies."""

from typing import TYPE_CHECKING, Annotated

import typer

from suggest_app.cli.suggesting import ready_suggester
from suggest_app.cli.terminal import open_workspace, say, tell
from suggest_app.errors import UserError
from suggest_app.formatting import counted

if TYPE_CHECKING:
    from suggest_app.workspace import Workspace


def review(
    context: typer.Context,
    replies: Annotated[list[str], typer.Argument(metavar="REPLY...", help="Ids that `log` lists.")],
    approve: Annotated[
        bool, typer.Option("--approve", help="Make them examples for training and exports.")
    ] = False,
    reuse: Annotated[
        bool, typer.Option("--reuse", help="With --approve: also offer them to other customers.")
    ] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Never suggest their text again.")] = False,
    no_reuse: Annotated[
        bool, typer.Option("--no-reuse", help="With --approve: they were fine, but learn nothing from them.")
    ] = False,
    misplaced: Annotated[
        bool, typer.Option("--misplaced", help="They were wrong for their tickets. It bars nothing.")
    ] = False,
    reason: Annotated[str, typer.Option(help="Why they are rejected or misplaced.", show_default=False)] = "",
) -> None:
    """Approve or reject logged replies. The latest decision stands."""
    if approve + reject + misplaced != 1:
        raise UserError("Give either --approve or --reject, or else --misplaced.")
    if no_reuse and (reuse or not approve):
        raise UserError("--no-reuse goes only with --approve, and without --reuse.")
    if reason and approve:
        raise UserError("Only a rejection takes a reason. Leave out --reason.")
    if reuse and not approve:
        raise UserError("A rejected reply cannot be reused. Give --approve --reuse, or --reject alone.")
    from suggest_app.workflows import review

    workspace = open_workspace(context)
    if reuse:
        _approve_for_reuse(workspace, replies)
        return
    if approve:
        (review.accept_once if no_reuse else review.approve)(workspace, replies, overrule=True)
    else:
        (review.reject if reject else review.mark_misplaced)(workspace, replies, reason, overrule=True)
    limit = ", but not for reuse" if no_reuse else " there only" if misplaced else ""
    tell(f"{'Approved' if approve else 'Rejected'} {counted(len(set(replies)), 'reply')}{limit}.")


def _approve_for_reuse(workspace: "Workspace", reply_ids: list[str]) -> None:
    """Approve the replies for reuse, and print each as the next customer would get it."""
    from suggest_app.workflows import library_listing, review

    workspace.require_supervisor("approve a reply for reuse")
    suggester = ready_suggester(workspace)
    wordings = {reply_id: review.reusable_wording(suggester, reply_id) for reply_id in reply_ids}
    review.approve_for_reuse(workspace, wordings, overrule=True)
    tell(f"Approved {counted(len(wordings), 'reply')} for reuse. Other customers may get:")
    say("\n\n".join(wordings.values()))
    for reply_id, text in wordings.items():
        if library_listing.is_retired(suggester, text):
            tell(f"Reply {reply_id}: {library_listing.RETIRED}")
