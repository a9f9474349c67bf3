"""Adds Suggest to the menu of applications, as a desktop file, a Start menu shortcut or an app bundle."""

import platform
import plistlib
import re
import shlex
import shutil
import sys
from importlib.resources import files
from pathlib import Path
from subprocess import list2cmdline

from platformdirs import user_applications_path, user_data_path

from suggest_app.errors import UserError

APP_ID = "suggest-app"  # by which the desktop matches an open window to its launcher

_ICON = str(files("suggest_app.assets") / "icon.svg")
_PURPOSE = "Answer support tickets with suggested replies"


def place() -> Path:
    name = {"win32": "Suggest.lnk", "darwin": "Suggest.app"}.get(sys.platform, f"{APP_ID}.desktop")
    return user_applications_path() / name


def add(workspace: Path) -> None:
    """Add a launcher that opens this workspace, in place of any earlier one."""
    python = Path(sys.executable)
    # Without -P, a folder named `engine` or `store` where the launcher starts could be imported as ours.
    arguments = ["-P", "-m", "suggest_app.cli.desktop", "--workspace", str(workspace)]
    place().parent.mkdir(parents=True, exist_ok=True)
    if sys.platform == "win32":
        write_shortcut(place(), python.with_name("pythonw.exe"), arguments)  # which opens no console
    elif sys.platform == "darwin":
        write_bundle(place(), [str(python), *arguments])
    else:
        write_desktop_entry(place(), [str(python), *arguments])


def remove() -> bool:
    """Remove the launcher. Returns False when there was none."""
    path = place()
    if not path.exists():
        return False
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    return True


def write_desktop_entry(path: Path, command: list[str]) -> None:
    # GLib looks for the program before it turns %% back into %, so Python's path cannot come first.
    words = ["sh", "-c", 'exec "$0" "$@"', *command]
    entry = {
        "Type": "Application",
        "Name": "Suggest",
        "Comment": _PURPOSE,
        "Icon": _ICON,
        "Exec": " ".join(map(_quoted, words)),
        "Categories": "Office;",
        "StartupWMClass": APP_ID,
    }
    lines = (f"{key}={value}".replace("\\", r"\\").replace("\n", r"\n") for key, value in entry.items())
    path.write_text("\n".join(["[Desktop Entry]", *lines, ""]), "utf-8", "surrogateescape")


def _quoted(word: str) -> str:
    return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("%", "%%") + '"'


def write_bundle(path: Path, command: list[str]) -> None:
    contents = path / "Contents"
    facts = {
        "CFBundlePackageType": "APPL",
        "CFBundleName": "Suggest",
        "CFBundleIdentifier": f"local.{APP_ID}",
        "CFBundleExecutable": APP_ID,
        "CFBundleIconFile": "icon.icns",
        "LSArchitecturePriority": [platform.machine()],  # a script has none, and would start under Rosetta
    }
    script = contents / "MacOS" / APP_ID
    script.parent.mkdir(parents=True, exist_ok=True)
    script.write_text(f"#!/bin/sh\nexec {shlex.join(command)}\n", "utf-8")
    script.chmod(0o755)
    (contents / "Info.plist").write_bytes(plistlib.dumps(facts))
    draw_icon(contents / "Resources" / "icon.icns", 512)


def write_shortcut(path: Path, program: Path, arguments: list[str]) -> None:
    """Write a Windows shortcut with IShellLink. WScript.Shell would lose letters outside the code page."""
    import pythoncom
    from win32com.propsys import propsys, pscon
    from win32com.shell import shell

    link = pythoncom.CoCreateInstance(
        shell.CLSID_ShellLink, None, pythoncom.CLSCTX_INPROC_SERVER, shell.IID_IShellLink
    )
    link.SetPath(str(program))
    link.SetArguments(list2cmdline(arguments))
    link.SetDescription(_PURPOSE)
    link.SetIconLocation(str(draw_icon(user_data_path(APP_ID, appauthor=False) / "icon.ico", 256)), 0)
    properties = link.QueryInterface(propsys.IID_IPropertyStore)
    properties.SetValue(pscon.PKEY_AppUserModel_ID, propsys.PROPVARIANTType(APP_ID))
    properties.Commit()
    link.QueryInterface(pythoncom.IID_IPersistFile).Save(str(path), 0)


def draw_icon(path: Path, pixels: int) -> Path:
    """Draw the icon into a file, in the format that the path's suffix names."""
    from PySide6.QtCore import QSize
    from PySide6.QtGui import QImageReader

    reader = QImageReader(_ICON)
    reader.setScaledSize(QSize(pixels, pixels))
    path.parent.mkdir(parents=True, exist_ok=True)
    if not reader.read().save(str(path)):
        raise UserError(f"{path} cannot be written. Check the folder and its free space.")
    return path
