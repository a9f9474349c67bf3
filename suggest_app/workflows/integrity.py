"""Checks a whole workspace: its database, attachments and models."""

from collections.abc import Iterator
from contextlib import suppress

from engine.networks.model_card import read_card
from engine.records import EngineError
from store import models as models_store
from store.database import snapshots
from store.shared_files import attachments_in_use
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.workflows import cleanup, models, shared_files
from suggest_app.workspace import Workspace


def check(workspace: Workspace) -> list[str]:
    """Return a line for each fault. What a crash left behind is no fault, and is cleared."""
    with workspace.database.read() as connection:
        if faults := snapshots.problems(connection):
            return [f"The database is damaged: {' '.join(faults[0].split())}. Restore a backup."]
    clear_crashed_work(workspace)
    cleanup.catch_up(workspace)
    return [*_attachments(workspace), *_models(workspace)]


def clear_crashed_work(workspace: Workspace) -> None:
    cleanup.clear_crashes(workspace)
    with suppress(UserError), models.training_lock(workspace):
        pass  # taking the lock clears a killed training's files


def _attachments(workspace: Workspace) -> Iterator[str]:
    with workspace.database.read() as connection:
        digests = attachments_in_use(connection)
    if bad := sum(not _is_whole(workspace, digest) for digest in digests):
        yield f"Missing or damaged: {counted(bad, 'attachment')}. Restore a backup."


def _is_whole(workspace: Workspace, digest: str) -> bool:
    """Say whether an attachment is intact. A team's machine first mends its copy from the database."""
    with suppress(UserError):
        return shared_files.attachment(workspace, digest).exists()
    return False


def _models(workspace: Workspace) -> Iterator[str]:
    with workspace.database.read() as connection:
        trained = models_store.trained(connection)
    for model in trained:
        try:
            shared_files.fetch_model(workspace, model.id)
            read_card(workspace.models / model.id)
        except EngineError as error:
            yield str(error)
