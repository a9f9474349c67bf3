"""Shares attachments and models between machines: the database holds them, and folders are a cache."""

from hashlib import sha256
from pathlib import Path

from filelock import FileLock

from engine.networks.model_card import read_card
from engine.records import EngineError
from store import models, shared_files
from store.database import Connection
from store.shared_files import digest_of
from suggest_app.errors import UserError
from suggest_app.runtime.atomic_files import flush, remove, replacing, scratch
from suggest_app.workspace import Workspace


def attachment(workspace: Workspace, digest: str) -> Path:
    """Return an attachment's file on this machine, fetching it first if it is missing or damaged."""
    if digest_of(path := workspace.attachments / digest) == digest:
        return path
    with workspace.database.read() as connection:
        content = shared_files.attachment(connection, digest)
    if content is None or sha256(content).hexdigest() != digest:
        raise UserError("This attachment is missing or damaged. Restore a backup, or look in the mailbox.")
    with replacing(path) as draft:
        draft.write_bytes(content)
    return path


def fetch_model(workspace: Workspace, model_id: str) -> None:
    """Download the model's folder if the database holds it. The folder appears only when whole."""
    with workspace.database.read() as connection:
        digests, folder = shared_files.model_digests(connection, model_id), workspace.models / model_id
        if _matches(folder, digests):
            return
        try:
            with FileLock(workspace.folder / "fetching.lock"):
                if not _matches(folder, digests):  # unless another process has just fetched it
                    _download(connection, folder, digests)
        except OSError as error:
            raise EngineError(
                f"It cannot be saved in {folder} ({error.strerror}). Make room there."
            ) from error


def upload_model(connection: Connection, workspace: Workspace, model_id: str) -> None:
    """Put a model's files in a team's database. SQLite serves no other machine, so there it does nothing."""
    if connection.dialect.name != "sqlite" and not shared_files.model_digests(connection, model_id):
        read_card(folder := workspace.models / model_id)  # refuses a damaged one
        for path in filter(Path.is_file, sorted(folder.iterdir())):
            shared_files.put_model_file(connection, model_id, path)


def upload_all(connection: Connection, workspace: Workspace) -> list[str]:
    """Add the files that the database names but lacks. Returns notices about those that cannot be added."""
    lost, notices = 0, []
    for digest in shared_files.attachments_in_use(connection) - shared_files.attachments_kept(connection):
        if digest_of(path := workspace.attachments / digest) == digest:
            shared_files.put_attachment(connection, digest, path.read_bytes())
        else:
            lost += 1
    for model in models.trained(connection):
        try:
            upload_model(connection, workspace, model.id)
        except EngineError as error:
            notices.append(f"{models.names(connection)[model.id]} is not shared. {error}")
    return notices + [f"Attachments that were already missing or damaged: {lost:,}."] * bool(lost)


def _matches(folder: Path, digests: dict[str, str]) -> bool:
    return all(digest_of(folder / name) == digest for name, digest in digests.items())


def _download(connection: Connection, folder: Path, digests: dict[str, str]) -> None:
    with scratch(folder.parent) as draft:
        for name in digests:
            with (path := draft / Path(name).name).open("wb") as file:
                file.writelines(shared_files.model_pieces(connection, folder.name, name))
            flush(path)
        if not _matches(draft, digests):
            raise EngineError("The database's copy is damaged. Activate another model, or train again.")
        remove(folder)
        draft.rename(folder)
