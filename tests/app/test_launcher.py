import json
import plistlib
import shutil
import subprocess
import sys
from configparser import RawConfigParser
from pathlib import Path

import pytest
from PySide6.QtGui import QImage

from suggest_app.ui import launcher

AWKWARD = "a b 100%f Zoë \"q\" 'r' $HOME `x` \\s \\ ;&=\nend"

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's menu, and runs shell scripts")


@pytest.fixture
def echo(tmp_path):
    """A command that prints its argument, run by a Python whose path is awkward too."""
    (python := tmp_path / "100% = a b").symlink_to(sys.executable)
    return [str(python), "-c", "import json, sys; print(json.dumps(sys.argv[1:]))", AWKWARD]


@on_linux
def test_the_launcher_keeps_the_workspace_and_is_removed(cli, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert cli("launcher").code == cli("launcher").code == 0
    [path] = (tmp_path / "applications").iterdir()
    (entry := RawConfigParser()).read(path, "utf-8")
    assert entry["Desktop Entry"]["Exec"].endswith(f'"--workspace" "{workspace.folder}"')
    assert Path(entry["Desktop Entry"]["Icon"]).is_file()
    assert "Removed" in cli("launcher", "--remove").err and not path.exists()
    assert "no launcher" in cli("launcher", "--remove").err


@on_linux
@pytest.mark.skipif(not (shutil.which("gio") and shutil.which("desktop-file-validate")), reason="needs both")
def test_a_desktop_entry_is_valid_and_runs_its_command_exactly(echo, tmp_path):
    launcher.write_desktop_entry(path := tmp_path / "suggest-app.desktop", echo)
    assert subprocess.check_output(["desktop-file-validate", path]) == b""
    assert json.loads(subprocess.check_output(["gio", "launch", path])) == [AWKWARD]


@on_linux
def test_an_app_bundle_runs_its_command_exactly(echo, tmp_path):
    launcher.write_bundle(tmp_path, echo)
    contents = tmp_path / "Contents"
    facts = plistlib.loads((contents / "Info.plist").read_bytes())
    assert json.loads(subprocess.check_output([contents / "MacOS" / facts["CFBundleExecutable"]])) == [
        AWKWARD
    ]
    assert (contents / "Resources" / facts["CFBundleIconFile"]).read_bytes().startswith(b"icns")


@pytest.mark.skipif(sys.platform != "win32", reason="needs Windows' shell")
def test_a_windows_shortcut_keeps_any_folder_name(tmp_path, monkeypatch):
    import pythoncom
    from win32com.shell import shell

    monkeypatch.setattr(launcher, "user_applications_path", lambda: tmp_path / "Start menu")
    monkeypatch.setattr(launcher, "user_data_path", lambda *_, **__: tmp_path)
    launcher.add(folder := tmp_path / "Zoë 東京 100%")
    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.QueryInterface(pythoncom.IID_IPersistFile).Load(str(launcher.place()))
    assert link.GetArguments().endswith(f'--workspace "{folder}"')
    assert link.GetPath(0)[0].endswith("pythonw.exe") and Path(link.GetIconLocation()[0]).is_file()
    assert launcher.remove() and not launcher.place().exists()


def test_the_windows_icon_is_drawn_at_full_size(tmp_path):
    icon = QImage(str(launcher.draw_icon(tmp_path / "icon.ico", 256)))
    assert (icon.width(), icon.pixelColor(128, 10).name()) == (256, "#5457d6")
