"""Brings in the files that appear in the watched folder. They are read, never moved or changed."""

import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from store import mailboxes
from suggest_app.channels.mail import leases
from suggest_app.channels.mail.poller import run_check
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.errors import UserError
from suggest_app.importers import job
from suggest_app.importers.files import CLUTTER
from suggest_app.workflows import importing
from suggest_app.workspace import Workspace

_QUIET_SECONDS = 3  # a file that changed more recently may still be being written
_UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".download")


def check_folder(workspace: Workspace, settings: MailSettings, session_id: str) -> int:
    """Import the new files, unless another session does that. Returns how many messages were added."""
    lease = leases.folder_lease(workspace, settings)
    return run_check(workspace, lease, session_id, partial(take_new_files, workspace, settings)) or 0


def take_new_files(workspace: Workspace, settings: MailSettings) -> int:
    """Import the new files, and count the messages added. One that fails waits until it changes."""
    present = dict(_finished_files(Path(settings.watched_folder)))
    folder = leases.folder_lease(workspace, settings).name
    keys = {path: f"{folder}/{path.name.encode(errors='backslashreplace').decode()}" for path in present}
    with workspace.database.write() as connection:
        seen = mailboxes.file_stamps(connection, folder)
        for gone in seen.keys() - keys.values():
            mailboxes.forget_file(connection, gone)
    if not (new := [path for path, stamp in present.items() if seen.get(keys[path]) != stamp]):
        return 0
    # Together, as a helpdesk may put tickets in one file and their comments in another.
    counts = importing.import_paths(workspace, new, "tickets", settings.own_addresses, gently=True)
    with workspace.database.write() as connection:
        for path in new:
            mailboxes.remember_file(connection, keys[path], present[path], _first_failure(path, counts))
    return counts.added


def _finished_files(folder: Path) -> Iterator[tuple[Path, str]]:
    if not folder.is_dir():
        raise UserError(f"The watched folder {folder} is gone. Reconnect its drive, or choose another.")
    for path in sorted(folder.iterdir()):
        if path.is_file() and not path.name.startswith(CLUTTER) and path.suffix.lower() not in _UNFINISHED:
            facts = path.stat()
            if facts.st_size and abs(time.time() - facts.st_mtime) >= _QUIET_SECONDS:
                yield path, f"{facts.st_size} {facts.st_mtime_ns}"


def _first_failure(path: Path, counts: job.ImportCounts) -> str:
    name = path.name.encode(errors="replace").decode()
    is_here = re.compile(rf"{re.escape(name)}(?![\w.])").match  # "a.json" is not "a.jsonl"
    failures = (failure for failure in counts.failures if is_here(failure.where))
    return next((f"{failure.where}: {failure.reason}" for failure in failures), "")
