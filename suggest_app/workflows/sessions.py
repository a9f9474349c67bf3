"""Keeps a session alive, and claims the tickets that it works on."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress

from store import StoreError, sessions
from store.keys import new_id
from suggest_app.workspace import Workspace

RENEW_SECONDS = sessions.LIFE_SECONDS / 4


def renew(workspace: Workspace, session_id: str) -> None:
    with workspace.database.write() as connection:
        sessions.renew(connection, session_id, workspace.agent)


def leave(workspace: Workspace, session_id: str) -> None:
    with workspace.database.write() as connection:
        sessions.release_claims(connection, session_id)
        sessions.remove(connection, session_id)


@contextmanager
def session(workspace: Workspace) -> Iterator[str]:
    """Open a session for the length of a command. It lives from its first claim or lease."""
    session_id = new_id()
    try:
        yield session_id
    finally:
        with suppress(StoreError):  # the session then expires, and what the command did stands
            leave(workspace, session_id)


def claim_first(
    workspace: Workspace, session_id: str, wanted: Sequence[str], keeping: Collection[str] = ()
) -> str | None:
    """Claim the first of `wanted` that is free, and return it. All else but `keeping` is released."""
    with workspace.database.write() as connection:
        sessions.renew(connection, session_id, workspace.agent)
        kept = [each for each in keeping if sessions.claim(connection, each, session_id)]
        granted = next((each for each in wanted if sessions.claim(connection, each, session_id)), None)
        sessions.release_claims(connection, session_id, [*kept, granted] if granted else kept)
    return granted


def take_over(workspace: Workspace, ticket_id: str, session_id: str) -> None:
    """Make a ticket this agent's, and record in its timeline from whom it was taken."""
    with workspace.database.write() as connection:
        sessions.renew(connection, session_id, workspace.agent)
        sessions.take_over(connection, ticket_id, session_id, workspace.agent)
