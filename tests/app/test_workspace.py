import stat
import sys
import threading

import pytest

from suggest_app.errors import UserError
from suggest_app.runtime.atomic_files import replacing
from suggest_app.workspace import Profile, Workspace


@pytest.mark.skipif(sys.platform == "win32", reason="Windows keeps a user's folders private by itself")
def test_only_the_owner_can_enter(tmp_path):
    (tmp_path / "made before").mkdir(0o755)
    for name in ("made before", "new/100% café?"):
        with Workspace(tmp_path / name) as workspace:
            assert stat.S_IMODE(workspace.folder.stat().st_mode) == 0o700


def test_a_file_is_no_workspace(tmp_path):
    (path := tmp_path / "history.jsonl").touch()
    with pytest.raises(UserError, match="cannot be a workspace"):
        Workspace(path)


def test_settings_are_kept(workspace):
    workspace.save(Profile("Zoë", "Zoë\nSupport"))
    with Workspace(workspace.folder) as again:
        assert (again.load(Profile), again.agent) == (Profile("Zoë", "Zoë\nSupport"), "Zoë")


def test_broken_settings_are_named(workspace):
    (workspace.folder / "settings" / "profile.json").write_text("{")
    with pytest.raises(UserError, match=r"profile\.json"):
        workspace.load(Profile)


def test_settings_are_saved_while_another_thread_reads_them(workspace):
    """Windows refuses to replace a file that is open."""
    workspace.save(Profile("Sam"))
    with (workspace.folder / "settings" / "profile.json").open("rb") as reading:
        (closing := threading.Timer(0.1, reading.close)).start()
        workspace.save(Profile("Samira"))
        closing.join()
    assert workspace.agent == "Samira"


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), replacing(path) as draft:
        draft.write_text("new")
        raise ZeroDivisionError
    assert [each.read_text() for each in tmp_path.iterdir()] == ["old"]
