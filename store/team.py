"""Sets up a team's PostgreSQL database from an SQLite file, and keeps its people and settings.

Each person is a login that belongs to one of the team's two roles.
"""

import re
import secrets
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, func, inspect, select, text

from store import NotAllowed, StoreError, migrations, roles
from store.database import copying
from store.schema import macros, messages, name_owners, team_settings

_NAME = re.compile(r"(?!pg_|public$|none$)\w[\w.@ -]*(?<! )")
_NAME_BYTES = 63

# Whoever may create roles can take over a whole server. So supervisors only get these two functions, which
# run as the account that made the database, and touch no login that it did not make for this team.
_FOUNDING = """
CREATE ROLE {team}_agent;
CREATE ROLE {team}_supervisor;
GRANT {team}_supervisor TO CURRENT_USER;
REVOKE ALL ON DATABASE {database} FROM PUBLIC;
GRANT CONNECT, TEMPORARY ON DATABASE {database} TO {team}_agent, {team}_supervisor;
REVOKE CREATE ON SCHEMA public FROM PUBLIC;
GRANT USAGE ON SCHEMA public TO {team}_agent;
GRANT USAGE, CREATE ON SCHEMA public TO {team}_supervisor;

CREATE FUNCTION remove_person(person text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ BEGIN
    PERFORM FROM pg_roles WHERE rolname = person AND shobj_description(oid, 'pg_authid') = '{team}';
    IF NOT FOUND THEN RETURN false; END IF;
    EXECUTE 'REVOKE {team}_agent, {team}_supervisor FROM ' || quote_ident(person);
    EXECUTE 'ALTER ROLE ' || quote_ident(person) || ' NOLOGIN PASSWORD NULL';
    RETURN true;
END $$;

CREATE FUNCTION add_person(person text, supervises boolean, verifier text) RETURNS boolean LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$ BEGIN
    IF NOT public.remove_person(person) THEN
        IF EXISTS (SELECT FROM pg_roles WHERE rolname = person) THEN RETURN false; END IF;
        EXECUTE 'CREATE ROLE ' || quote_ident(person);
        EXECUTE 'COMMENT ON ROLE ' || quote_ident(person) || ' IS ''{team}''';
    END IF;
    EXECUTE 'ALTER ROLE ' || quote_ident(person) || ' LOGIN PASSWORD ' || quote_literal(verifier);
    EXECUTE 'GRANT {team}_' || CASE WHEN supervises THEN 'supervisor' ELSE 'agent' END
        || ' TO ' || quote_ident(person);
    RETURN true;
END $$;

REVOKE ALL ON FUNCTION add_person, remove_person FROM PUBLIC;
GRANT EXECUTE ON FUNCTION add_person, remove_person TO {team}_supervisor;
"""
_MEMBERS = text("""
    SELECT DISTINCT pg_get_userbyid(member), substring(rolname FROM '[a-z]+$')
    FROM pg_auth_members JOIN pg_roles ON pg_roles.oid = roleid
    WHERE rolname = :team || '_supervisor'
        OR rolname = :team || '_agent' AND NOT pg_has_role(member, :team || '_supervisor', 'MEMBER')
    ORDER BY 2 DESC, 1""")

OLDEST_SERVER = 15  # before it, anyone may create functions in a database

_FACTS = """SELECT current_setting('server_version_num')::int / 10000, current_setting('server_encoding'),
    rolsuper OR rolcreaterole AND pg_has_role(datdba, 'USAGE')
    FROM pg_roles, pg_database WHERE rolname = current_user AND datname = current_database()"""


Setting = Literal["signature", "pinned_questions"]


class TeamMember(NamedTuple):
    name: str
    role: roles.Role


def setting(connection: Connection, name: Setting) -> Any:
    """Read one of the settings that the team shares, which is None until it is set."""
    return connection.scalar(select(team_settings.c.value).filter_by(name=name))


def change_setting(connection: Connection, name: Setting, value: object) -> None:
    connection.execute(team_settings.delete().filter_by(name=name))
    connection.execute(team_settings.insert().values(name=name, value=value))


def found_team(connection: Connection) -> None:
    """Close the database to all but two new roles. Roles are server-wide, so each team has its own."""
    team = f"suggest_{secrets.token_hex(4)}"
    database = connection.dialect.identifier_preparer.quote(
        connection.scalar(select(func.current_database()))
    )
    connection.exec_driver_sql(_FOUNDING.format(team=team, database=database))
    roles.grant(connection, team)


def me(connection: Connection) -> str:
    return connection.execute(select(func.current_user())).scalar_one()


def take_name(connection: Connection, name: str) -> bool:
    """Reserve a name for this login. Returns False when another login has it; SQLite has no logins."""
    return connection.dialect.name == "sqlite" or bool(connection.scalar(select(func.take_name(name))))


def everyone(connection: Connection) -> list[TeamMember]:
    """List the team's members, supervisors first."""
    return [TeamMember(*row) for row in connection.execute(_MEMBERS, {"team": roles.team_name(connection)})]


def add(connection: Connection, name: str, role: roles.Role, password: str) -> None:
    """Add a person to the team. One who is in it already gets this role and password instead."""
    _check_name(connection, name)
    _reserve(connection, name)
    libpq = connection.connection.pgconn
    verifier = libpq.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    if not connection.scalar(select(func.add_person(name, role == "supervisor", verifier))):
        raise StoreError(
            f"The server has an account {name!r} that this team did not make. Choose another name."
        )


def remove(connection: Connection, name: str) -> None:
    """Remove a person from the team. A window that they have open loses every right at once."""
    _check_name(connection, name)
    if not connection.scalar(select(func.remove_person(name))):
        raise StoreError(f"Nobody was added as {name!r}. Use a name that `suggest-app team add` was given.")


def _reserve(connection: Connection, login: str) -> None:
    """Reserve a login's own name for it, so that everyone has a name to work under."""
    owner = connection.scalar(select(name_owners.c.login).filter_by(name=login))
    if owner is None:
        connection.execute(name_owners.insert().values(name=login, login=login))
    elif owner != login:
        raise StoreError(f"{owner} already works under the name {login!r}. Choose another.")


def _check_name(connection: Connection, name: str) -> None:
    if not _NAME.fullmatch(name) or len(name.encode()) > _NAME_BYTES:
        raise StoreError(
            f"{name!r} cannot be a name. Use up to {_NAME_BYTES} letters, digits, dots and dashes."
        )
    if name == me(connection):
        raise StoreError("You cannot change or remove yourself. Ask another supervisor.")


def move(source: Connection, target: Connection, on_progress: copying.OnProgress) -> dict[str, int]:
    """Copy the schema and the rows, and create the roles, all in `target`'s one transaction."""
    _check(target)
    copied = copying.copy(source, target, on_progress)
    found_team(target)
    take_name(target, me(target))
    return copied


def is_contained(source: Connection, target: Connection) -> bool:
    """Say whether `source` is empty or was moved to `target`, to judge by its latest message and macro."""
    for table in (messages, macros) if migrations.revision_of(source) else ():
        latest = source.scalar(select(table.c.id).order_by(table.c.id.desc()).limit(1))
        if latest and not target.scalar(select(table.c.id).where(table.c.id == latest)):
            return False
    return True


def _check(target: Connection) -> None:
    if inspect(target).get_table_names():
        raise StoreError(
            "That database is not empty. Create a new one, or join its team with `suggest-app team join`."
        )
    version, encoding, may_found = target.exec_driver_sql(_FACTS).one()
    if version < OLDEST_SERVER:
        raise StoreError(f"That server runs PostgreSQL {version}. Use {OLDEST_SERVER} or later.")
    if encoding != "UTF8":
        raise StoreError(
            f"That database holds only {encoding} text. Make one with `createdb -E UTF8 -T template0`."
        )
    if not may_found:
        raise NotAllowed(
            "Your account must own the database and be allowed to create roles. "
            "Make them with `createuser --createrole` and `createdb --owner`."
        )
