"""Lists models, chooses the one that suggests, and lets one training at a time add another."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

import engine
from engine.networks.model_card import read_card
from engine.records import Device, EngineError, OnProgress, Progress
from engine.text.language import is_mostly_english
from store import examples, models
from store.models import STARTER
from suggest_app.errors import UserError
from suggest_app.formatting import moment
from suggest_app.workflows.library_cache import cache_folder
from suggest_app.workflows.shared_files import fetch_model
from suggest_app.workspace import Workspace

RECENT_REPLIES = 500  # so many that a day in another language does not change the encoder
FETCHING_MULTILINGUAL = "Downloading the multilingual encoder (470 MB), as many replies are not in English"


@dataclass(frozen=True)
class ModelInfo:
    id: str
    name: str
    active: bool
    parent_name: str = ""
    parent_id: str | None = None
    created_at: datetime | None = None
    card: dict[str, Any] | None = None
    comparison: dict[str, Any] | None = None
    withdrawn: bool = False

    @property
    def description(self) -> str:
        if self.created_at is None:
            return "Comes with Suggest"
        if self.withdrawn:
            return "Learned a message that has since been made private or taken out"
        return f"Trained from {self.parent_name} on {moment(self.created_at)}"


def folder_of(workspace: Workspace, model_id: str) -> Path:
    starter = Path(str(files("suggest_app.assets"))) / "starter"
    return starter if model_id == STARTER else workspace.models / model_id


def wants_multilingual(workspace: Workspace) -> bool:
    """Say whether the team needs the multilingual encoder, as its recent replies are not mostly English."""
    with workspace.database.read() as connection:
        return not is_mostly_english(examples.recent_replies(connection, RECENT_REPLIES))


def fetch_encoder(workspace: Workspace, on_progress: OnProgress = None) -> bool:
    """Download the encoder that suits the team, or else the English one. Say whether either is there."""

    def explained(step: Progress) -> None:
        if on_progress:
            on_progress(replace(step, stage=FETCHING_MULTILINGUAL))

    has_multilingual = wants_multilingual(workspace) and engine.fetch_encoder(explained, multilingual=True)
    return has_multilingual or engine.fetch_encoder(on_progress)


def open_engine(workspace: Workspace, model_id: str, device: Device = "auto") -> "engine.Engine":
    fetch_model(workspace, model_id)
    return engine.Engine(
        folder_of(workspace, model_id), cache_folder(workspace), device, wants_multilingual(workspace)
    )


def open_last_good(
    workspace: Workspace, lineage: list[str], device: Device = "auto"
) -> tuple[str, "engine.Engine", str]:
    """Open the first model of `lineage` that loads. Returns its id, its engine, and why any was skipped."""
    with workspace.database.read() as connection:
        names = models.names(connection)
    notice = ""
    for model_id in lineage[:-1]:
        try:
            opened = open_engine(workspace, model_id, device)
        except EngineError as error:
            notice = notice or f"{names[model_id]} cannot be used. {error}"
        else:
            return model_id, opened, notice and f"{notice} Using {names[model_id]}."
    return STARTER, open_engine(workspace, STARTER, device), notice and f"{notice} Using the starter model."


def all_models(workspace: Workspace) -> list[ModelInfo]:
    """List the models, newest first, down to the starter."""
    with workspace.database.read() as connection:
        active, withdrawn = models.active_id(connection), models.withdrawn(connection)
        rows, names = models.trained(connection), models.names(connection)
    trained = [
        ModelInfo(
            name=names[row.id],
            active=row.id == active,
            parent_name=names.get(row.parent_id, ""),
            withdrawn=row.id in withdrawn,
            **row._asdict(),
        )
        for row in rows
    ]
    return [*trained, ModelInfo(STARTER, names[STARTER], active == STARTER)]


def find(workspace: Workspace, model_id: str | None = None) -> ModelInfo:
    """Find the model with this id, name or number, or else the active one."""
    wanted = (model_id or "").lower()
    for model in all_models(workspace):
        if (
            model.id == model_id
            or model.name.lower() in (wanted, f"model {wanted}")
            or (model_id is None and model.active)
        ):
            return model
    raise UserError(f"There is no model {model_id!r}. Use an id or a name that `suggest-app models` lists.")


def activate(workspace: Workspace, model_id: str) -> ModelInfo:
    workspace.require_supervisor("choose the model")
    if (model := find(workspace, model_id)).withdrawn:
        raise UserError(
            f"{model.name} learned a message that has since been made private or taken out. Train a new one."
        )
    fetch_model(workspace, model.id)
    read_card(folder_of(workspace, model.id))  # refuses one that is missing, damaged or from a newer release
    with workspace.database.write() as connection:
        models.activate(connection, model.id)
    return model


def roll_back(workspace: Workspace) -> ModelInfo:
    """Go back to the model that the active one was trained from, and return it."""
    parent_id = find(workspace).parent_id
    if parent_id is None:
        raise UserError("The starter model is active, so there is nothing to roll back to.")
    return activate(workspace, parent_id)


@contextmanager
def training_lock(workspace: Workspace) -> Iterator[Path]:
    """Keep any other training from starting, and yield the folder for this one's files."""
    try:
        lock = FileLock(workspace.folder / "training.lock").acquire(blocking=False)
    except Timeout:
        raise UserError("This workspace is already training. Wait for that to end, or cancel it.") from None
    folder = workspace.cache / "training"
    with lock:
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)  # with whatever a killed run left
