"""Opens a workspace: the one folder that holds the database, models, attachments and settings."""

import getpass
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any, Self, TypeVar

from platformdirs import user_data_path

from store.database import Database
from store.database.postgres import Server
from store.database.sqlite import refuse_network_drive
from store.roles import Role
from suggest_app.errors import UserError
from suggest_app.runtime.atomic_files import remove, replacing

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class Profile:
    name: str = ""
    signature: str = ""


@dataclass(frozen=True)
class TeamDatabase:
    url: str = ""  # without its password; empty while the workspace has its own SQLite file
    password_in_keyring: bool = False
    role: Role = "agent"  # as last seen, for a window that opens while the server is away

    def server(self) -> Server:
        if not self.password_in_keyring:
            return Server(self.url)
        from suggest_app.runtime import credentials  # the keyring is slow to import

        return Server(self.url, credentials.load_database_password(self.url))


def default_folder(name: str = "workspace") -> Path:
    return user_data_path("suggest-app", appauthor=False) / name


class Workspace:
    def __init__(self, folder: Path | None = None, server: Server | None = None) -> None:
        """Open or create a workspace. While joining a team, `server` replaces the settings' database."""
        self.folder = (folder or default_folder()).expanduser().absolute()
        self.attachments = self.folder / "attachments"
        self.models = self.folder / "models"
        self.cache = self.folder / "cache"  # safe to delete
        self._settings = self.folder / "settings"
        self.database_file = self.folder / "suggest.db"
        place = server or self._place()
        self._create_folders()
        self.database = Database(place, self._back_up, on_shut_out=self._delete_copies)
        self.role = self.database.role or self.load(TeamDatabase).role
        if not server:
            self._follow_team()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        self.database.close()

    @property
    def agent(self) -> str:
        """The name that this user's replies and reviews are logged under."""
        return self.load(Profile).name or getpass.getuser()

    def require_supervisor(self, action: str) -> None:
        """Refuse an agent at once. The database would refuse too, but later and in vaguer words."""
        if self.role != "supervisor":
            raise UserError(f"Only a supervisor may {action}. Ask one, or ask to be given that role.")

    def load(self, kind: type[Settings]) -> Settings:
        """Read settings: a dataclass of JSON values with defaults, and never a secret.

        Each has a file that is named after its class, so renaming the class would lose what users stored.
        """
        path = self._settings_file(kind)
        if not path.exists():
            return kind()
        known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
        try:
            return kind(
                **{key: value for key, value in json.loads(path.read_bytes()).items() if key in known}
            )
        except (ValueError, AttributeError) as error:
            raise UserError(f"The settings in {path} cannot be read. Mend or delete that file.") from error

    def save(self, settings: Any) -> None:
        with replacing(self._settings_file(type(settings))) as draft:
            draft.write_text(json.dumps(asdict(settings), indent=2), "utf-8")

    def _back_up(self, database: Database) -> None:
        from suggest_app.backup_archive import keep_before_upgrade

        keep_before_upgrade(self.folder, database)

    def _delete_copies(self) -> None:
        """Delete this machine's copies of the team's data. Whoever is let in again fetches them anew."""
        copies = [path for path in self.cache.glob("*") if path.suffix != ".desk"]  # open windows' locks
        if not any(self.folder.glob("suggest*.db")):  # or they belong to the file that a move left
            copies += [*self.attachments.glob("*"), *self.models.glob("*")]
        for path in copies:
            with suppress(OSError):  # Windows keeps an open file, and the next refusal tries again
                remove(path)

    def _follow_team(self) -> None:
        team = self.load(TeamDatabase)
        if team.url and not self.database.is_shared:
            self.close()
            raise UserError("This workspace has just moved to PostgreSQL. Start Suggest again.")
        if team.url and team.role != self.role:
            self.save(replace(team, role=self.role))

    def _place(self) -> Path | Server:
        if (team := self.load(TeamDatabase)).url:
            return team.server()
        refuse_network_drive(self.database_file)
        return self.database_file

    def _settings_file(self, kind: type) -> Path:
        return self._settings / f"{kind.__name__.lower()}.json"

    def _create_folders(self) -> None:
        try:
            if not self._settings.exists():
                self.folder.mkdir(parents=True, exist_ok=True)
                self.folder.chmod(0o700)
            for folder in (self.attachments, self.models, self.cache, self._settings):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise UserError(
                f"{self.folder} cannot be a workspace ({error.strerror}). Choose a folder you can write to."
            ) from error
