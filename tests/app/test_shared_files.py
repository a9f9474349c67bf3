"""Models and attachments reach the other desks through the database."""

import pytest

from store import NotAllowed, SignInFailed
from store import shared_files as stored
from store.schema import model_files
from suggest_app.errors import UserError
from suggest_app.workflows import importing, models, shared_files, team
from suggest_app.workflows.library_cache import cache_folder
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace
from tests.shared_files import ATTACHMENT, add_attachment, add_model

pytestmark = pytest.mark.on_postgresql


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_model_arrives_whole_and_is_fetched_again_when_damaged(workspace, colleague, monkeypatch):
    monkeypatch.setattr(stored, "PIECE_BYTES", 300_000)
    model_id, agent = add_model(workspace), colleague()
    shared_files.fetch_model(agent, model_id)
    (agent.models / model_id / "newgca.safetensors").write_bytes(b"damaged")
    (suggester := Suggester(agent)).refresh()
    assert suggester.model_id == model_id
    assert [path.name for path in agent.models.iterdir()] == [model_id]
    assert files(agent.models / model_id) == files(workspace.models / model_id)
    with pytest.raises(UserError, match="Only a supervisor"):
        models.roll_back(agent)


def test_a_model_that_is_damaged_in_the_database_never_appears(workspace, colleague):
    add_model(workspace)
    with workspace.database.write() as connection:
        connection.execute(model_files.update().filter_by(name="vocabulary.json").values(content=b"[]"))
    (suggester := Suggester(agent := colleague())).refresh()
    assert (suggester.model_id, list(agent.models.iterdir())) == ("starter", [])
    assert "copy is damaged" in suggester.notices[0]


def test_an_attachment_is_fetched_checked_and_leaves_the_database_with_its_import(workspace, colleague):
    digest, agent = add_attachment(workspace), colleague()
    shared_files.attachment(agent, digest).write_bytes(b"damaged")
    assert shared_files.attachment(agent, digest).read_bytes() == ATTACHMENT
    importing.undo(workspace, importing.past_imports(workspace)[0].id)
    (agent.attachments / digest).unlink()
    with pytest.raises(UserError, match="missing or damaged"):
        shared_files.attachment(agent, digest)


@pytest.fixture
def agent(workspace, colleague):
    """An agent whose machine has a model, an attachment and a cached file."""
    model_id, digest, agent = add_model(workspace), add_attachment(workspace), colleague()
    shared_files.fetch_model(agent, model_id)
    shared_files.attachment(agent, digest)
    cache_folder(agent).mkdir()
    (cache_folder(agent) / "words").write_text("Ann Lee's parcel")
    return agent


def copies(workspace):
    return [len(list(each.iterdir())) for each in (workspace.cache, workspace.attachments, workspace.models)]


@pytest.mark.parametrize("is_open", [True, False])
def test_a_removed_persons_machine_deletes_its_copies(workspace, agent, is_open):
    with pytest.raises(NotAllowed), agent.database.write() as connection:
        connection.execute(model_files.delete())
    assert copies(agent) == [1, 1, 1]  # a refused write is no removal
    team.remove(workspace, team.members(agent)[1])
    with pytest.raises((NotAllowed, SignInFailed)):
        team.signature(agent) if is_open else Workspace(agent.folder)
    assert copies(agent) == [0, 0, 0]


def test_the_file_that_a_move_left_keeps_its_attachments_and_models(workspace, agent):
    (agent.folder / "suggest.retired-20270101-090000.db").touch()
    team.remove(workspace, team.members(agent)[1])
    with pytest.raises(SignInFailed):
        Workspace(agent.folder)
    assert copies(agent) == [0, 1, 1]
