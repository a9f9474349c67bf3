"""Tells an agent what supervisors corrected or rejected of their replies, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from store import reviews
from store.reviews import Row
from suggest_app.workspace import Workspace

LATEST = 200  # decisions; older ones teach nothing new


@dataclass(frozen=True)
class FeedbackSeen:
    review_id: str = ""  # the latest that this agent was shown


def latest(workspace: Workspace) -> Sequence[Row]:
    """List the corrections and rejections of this user's replies, newest first, and count them as seen."""
    with workspace.database.read() as connection:
        found = reviews.feedback(connection, workspace.agent, LATEST)
    if found:
        workspace.save(FeedbackSeen(found[0].review_id))
    return found


def unseen(workspace: Workspace) -> int:
    """Count the decisions that this user has not been shown, apart from their own."""
    with workspace.database.read() as connection:
        found = reviews.feedback(connection, workspace.agent, LATEST, workspace.load(FeedbackSeen).review_id)
    return sum(row.reviewer != row.agent for row in found)
