import os
import shutil
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import count, cycle
from json import loads
from pathlib import Path

import pytest
from hypothesis import settings

from store.keys import new_id
from suggest_app import cli as command_line
from suggest_app.importers.saving import import_threads
from suggest_app.importers.threads import Person, Post, Thread
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workspace import Profile, Workspace
from tests.postgres import Postgres, programs, workspace_on

os.environ["SUGGEST_ENCODER"] = "off"
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["QT_QPA_PLATFORM"] = "offscreen"
if "PYTEST_XDIST_WORKER" in os.environ:  # each worker has one core, and torch's threads would fight for it
    os.environ["OMP_NUM_THREADS"] = "1"
if sys.platform == "win32":  # offscreen, Qt finds no font there, and draws every letter as a wide box
    os.environ.setdefault("QT_QPA_FONTDIR", str(Path(os.environ["WINDIR"], "Fonts")))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

ROLES = "user", "assistant"
MEMORY_DISK, ROOM_NEEDED = Path("/dev/shm"), 4 * 2**30  # bytes; a container's is often far smaller


@pytest.fixture(autouse=True)
def no_real_workspace(monkeypatch, tmp_path):
    monkeypatch.setattr("suggest_app.workspace.user_data_path", lambda *_, **__: tmp_path / "user-data")


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="give every test its workspace on PostgreSQL")


def pytest_configure(config):
    config.addinivalue_line("markers", "on_both: runs with `workspace` on SQLite, and on PostgreSQL")
    config.addinivalue_line("markers", "on_postgresql: runs with `workspace` on PostgreSQL")
    if not (config.option.basetemp or hasattr(config, "workerinput")):
        keep_files_in_memory(config)


def keep_files_in_memory(config):
    """Spare the run its waits for the disk, where there is room. With `--basetemp` the files stay on disk."""
    if MEMORY_DISK.is_dir() and shutil.disk_usage(MEMORY_DISK).free > ROOM_NEEDED:
        folder = tempfile.TemporaryDirectory(prefix="suggest-", dir=MEMORY_DISK, ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        Path(folder.name).chmod(0o711)  # servers that run as other users have their folders inside
        tempfile.tempdir = os.environ["TMPDIR"] = folder.name


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("on_both") and "database_kind" in metafunc.fixturenames:
        metafunc.parametrize("database_kind", ["sqlite", "postgresql"])


@pytest.fixture
def database_kind(request):
    is_shared = request.node.get_closest_marker("on_postgresql") or request.config.getoption("--postgresql")
    return "postgresql" if is_shared else "sqlite"


@pytest.fixture(scope="session")
def postgres_server():
    if not programs():
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL: apt install postgresql")
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres(postgres_server):
    """A test may stop it, and need not start it again."""
    yield postgres_server
    postgres_server.start()


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """An SQLite file with the schema and no rows. Copying it spares each test all the migrations."""
    with Workspace(tmp_path_factory.mktemp("empty")) as empty:
        return empty.database_file


@pytest.fixture
def workspace(request, tmp_path, database_kind, empty_database):
    if database_kind == "sqlite":
        (tmp_path / "workspace").mkdir()
        shutil.copy(empty_database, tmp_path / "workspace")
        with Workspace(tmp_path / "workspace") as opened:
            yield opened
        return
    postgres = request.getfixturevalue("postgres")
    with workspace_on(url := postgres.new_desk(), tmp_path / "workspace") as opened:
        yield opened
    postgres.start()
    postgres.drop(url)


@pytest.fixture
def colleague(request, workspace, tmp_path):
    """Opens another desk on PostgreSQL, with its own folder and login."""
    numbers = count()

    def open_desk(name="Ben", role="agent"):
        url = request.getfixturevalue("postgres").add_person(workspace, role)
        desk = desks.enter_context(workspace_on(url, tmp_path / f"desk {next(numbers)}"))
        desk.save(Profile(name))
        return desk

    with ExitStack() as desks:
        yield open_desk


@pytest.fixture
def database(workspace):
    return workspace.database


@pytest.fixture
def connection(database):
    """One open write transaction, for tests of the store alone."""
    with database.write() as opened:
        yield opened


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the public samples in ../shared")
    return folder


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [loads(line) for line in self.out.splitlines()]


@pytest.fixture
def cli(workspace, monkeypatch, capsys):
    """Runs `suggest-app` on the workspace, in this process."""

    def run(*arguments):
        words = ["suggest-app", "--workspace", workspace.folder, *arguments]
        monkeypatch.setattr(sys, "argv", list(map(str, words)))
        with pytest.raises(SystemExit) as ended:
            command_line.main()
        return Run(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def load(workspace):
    """Imports conversations, each a list of texts that the customer and the team take turns to write."""

    def load_(*conversations, as_="history", customer=""):
        threads = [
            Thread(
                "native", new_id(), [Post(*turn) for turn in zip(cycle(ROLES), texts)], "", Person(customer)
            )
            for texts in conversations
        ]
        import_threads(workspace, threads, as_)
        return [read_snapshot(workspace, thread.id).ticket_id for thread in threads]

    return load_
