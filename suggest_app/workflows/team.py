"""Moves a workspace to PostgreSQL, joins one there, and keeps the team's people and signature."""

import secrets
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from engine.records import Progress
from store import SignInFailed, team
from store.database import Database
from store.database.postgres import Server
from store.roles import Role
from store.team import TeamMember
from suggest_app.errors import UserError
from suggest_app.formatting import counted
from suggest_app.placeholders import PLACEHOLDER
from suggest_app.runtime import credentials
from suggest_app.workflows import shared_files
from suggest_app.workspace import Profile, TeamDatabase, Workspace

_AGENT_NAME = "{agent_name}"


@dataclass(frozen=True)
class Moved:
    counts: dict[str, int]  # rows, by table
    retired: Path
    notices: list[str]

    @property
    def summary(self) -> str:
        counts = (
            counted(self.counts[f"{name}s"], name) for name in ("ticket", "message", "attachment", "model")
        )
        return f"Moved {', '.join(counts)}. The old file is kept as {self.retired}."


@dataclass(frozen=True)
class Invitation:
    url: str
    password: str

    def instructions(self, name: str) -> str:
        joining = f'{name} joins with:  suggest-app team join "{self.url}"'
        return f"{joining}\nThe password, shown only now:  {self.password}"


@dataclass(frozen=True)
class SharedSignature:
    text: str = ""  # the team's, as it was last put in this machine's profile


def signed_in(server: Server) -> Server:
    """Return the server once it has accepted its name and password. Nothing is changed or kept."""
    try:
        with closing(Database(server, as_found=True)) as shared, shared.read():
            return server
    except SignInFailed as error:  # its own advice is to join, which may be what has just failed
        raise SignInFailed(
            f"The database {server} did not accept that name and password, and nothing was changed. "
            "Check the name in the address, and type the password again."
        ) from error


def move(workspace: Workspace, server: Server, on_progress: Callable[[Progress], object]) -> Moved:
    """Move all of a workspace to the server, or nothing. It is closed afterwards, and next opens there."""
    if workspace.database.is_shared:
        raise UserError(f"This workspace already uses {workspace.database.place}, so it has nothing to move.")
    with closing(Database(server, as_found=True)) as shared, workspace.database.alone() as source:
        with shared.lock() as target:
            settings = _remember(server, "supervisor")
            counts = team.move(source, target, lambda share: on_progress(Progress("Moving", share)))
            team.take_name(target, workspace.agent)
            notices = shared_files.upload_all(target, workspace)
        workspace.save(settings)
    return Moved(counts, _retire(workspace.database_file), notices)


def join(folder: Path | None, server: Server) -> TeamMember:
    """Point a workspace at a team's database. It takes a folder, so it works after a new password too."""
    signed_in(server)  # before any folder is made
    with Workspace(folder, server) as workspace:
        with workspace.database.read() as connection:
            me = TeamMember(team.me(connection), workspace.role)
        _leave_own_file(workspace, _remember(server, me.role))
        profile = workspace.load(Profile)
        with workspace.database.write() as connection:
            if not (profile.name and team.take_name(connection, profile.name)):
                workspace.save(replace(profile, name=me.name))
    return me


def members(workspace: Workspace) -> tuple[list[TeamMember], str]:
    """List the team's members, and name the one who asks."""
    with _shared(workspace).read() as connection:
        return team.everyone(connection), team.me(connection)


def signature(workspace: Workspace) -> str:
    with workspace.database.read() as connection:
        return team.setting(connection, "signature") or ""


def share_signature(workspace: Workspace, text: str) -> None:
    """Set the signature of everyone who has none of their own. An empty text takes it away."""
    workspace.require_supervisor("set the team's signature")
    text = text.replace("\r\n", "\n").strip()
    if blank := PLACEHOLDER.search(text.replace(_AGENT_NAME, "")):
        raise UserError(f"Nothing would fill {blank[0]} in a signature. Only {_AGENT_NAME} is filled.")
    with workspace.database.write() as connection:
        team.change_setting(connection, "signature", text)
    follow_signature(workspace)


def follow_signature(workspace: Workspace) -> None:
    """Copy the team's signature into this user's profile, unless they wrote their own.

    Sending reads the profile, so it needs no database for this.
    """
    wanted = signature(workspace).replace(_AGENT_NAME, workspace.agent)
    profile, before = workspace.load(Profile), workspace.load(SharedSignature).text
    if profile.signature in ("", before) and profile.signature != wanted:
        workspace.save(replace(profile, signature=wanted))
        workspace.save(SharedSignature(wanted))


def add(workspace: Workspace, name: str, role: Role | None = None) -> Invitation:
    """Add a person, or give a member a new password. With no role, a member's stays and others are agents."""
    workspace.require_supervisor("add people")
    password = secrets.token_hex(12)
    with _shared(workspace).write() as connection:
        team.add(connection, name, role or dict(team.everyone(connection)).get(name, "agent"), password)
    return Invitation(Server(workspace.load(TeamDatabase).url).url_for(name), password)


def remove(workspace: Workspace, name: str) -> None:
    workspace.require_supervisor("remove people")
    with _shared(workspace).write() as connection:
        team.remove(connection, name)


def _shared(workspace: Workspace) -> Database:
    if not workspace.database.is_shared:
        raise UserError("This workspace serves one machine. Share it with `suggest-app team move URL`.")
    return workspace.database


def _remember(server: Server, role: Role) -> TeamDatabase:
    if server.password:
        try:
            credentials.save_database_password(server.url, server.password)
        except UserError as error:
            raise UserError(
                f"{error} Or put the password in PostgreSQL's password file, ~/.pgpass."
            ) from error
    return TeamDatabase(server.url, bool(server.password), role)


def _leave_own_file(workspace: Workspace, settings: TeamDatabase) -> None:
    """Retire the SQLite file, unless it holds work that the team lacks. This also ends a cut-short move."""
    if not workspace.database_file.exists():
        workspace.save(settings)
        return
    with closing(Database(workspace.database_file, as_found=True)) as own, own.alone() as source:
        with workspace.database.read() as target:
            if not team.is_contained(source, target):
                raise UserError(
                    "This workspace has tickets of its own, which joining would hide. "
                    "Join from a new one: `suggest-app --workspace DIR team join URL`."
                )
        workspace.save(settings)
    _retire(workspace.database_file)


def _retire(file: Path) -> Path:
    return file.rename(file.with_suffix(f".retired-{datetime.now():%Y%m%d-%H%M%S}.db"))
