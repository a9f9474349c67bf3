import sys
from pathlib import PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import psutil
import pytest

from store import StoreError
from store.database.postgres import Server
from store.database.sqlite import is_remote
from suggest_app.workflows import team
from suggest_app.workspace import Workspace


def mount(mountpoint, fstype, device="/dev/sda"):
    return SimpleNamespace(mountpoint=mountpoint, fstype=fstype, device=device)


POSIX = [
    mount("/", "ext4"),
    mount("/home", "autofs"),
    mount("/home", "nfs4", "files:/home"),
    mount("/home/ann/local", "xfs"),
    mount("/mnt/office", "cifs", "//files/office"),
    mount("/mnt/ssh", "fuse.sshfs", "ann@files:"),
    mount("/Volumes/ssh", "macfuse", "ann@files:/"),
    mount("/media/stick", "fuseblk"),
]


def test_the_nearest_mount_decides():
    remote = ["/home/ann", "/mnt/office/desk", "/mnt/ssh/desk", "/Volumes/ssh/desk"]
    local = ["/var/desk", "/homely", "/home/ann/local/desk", "/media/stick/desk"]
    assert [path for path in remote + local if is_remote(PurePosixPath(path), POSIX)] == remote


def test_windows_shares_are_remote():
    remote = [r"\\files\office\desk", r"\\?\UNC\files\office\desk"]
    local = [r"C:\desk", r"\\?\C:\desk"]
    assert [path for path in remote + local if is_remote(PureWindowsPath(path), ())] == remote


def test_a_workspace_on_a_network_drive_is_refused_before_anything_is_written(tmp_path, monkeypatch):
    if sys.platform == "win32":
        monkeypatch.setattr("ctypes.windll.kernel32.GetDriveTypeW", lambda root: 4)
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount(str(tmp_path.resolve()), "nfs")])
    with pytest.raises(StoreError, match=r"network drive.*team move"):
        Workspace(tmp_path / "desk")
    assert list(tmp_path.iterdir()) == []


def test_a_workspace_that_has_joined_a_team_may_be_on_a_network_drive(postgres, tmp_path, monkeypatch):
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: [mount(str(tmp_path.resolve()), "nfs")])
    team.join(tmp_path / "desk", Server(postgres.new_desk()))
    with Workspace(tmp_path / "desk") as desk:
        assert desk.database.is_shared
