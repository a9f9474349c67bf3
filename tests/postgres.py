"""A private PostgreSQL server on loopback, for tests and benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from unittest import mock

import psutil
import psycopg

from store import migrations, team
from store.database import Database
from store.database.postgres import Server
from suggest_app.workspace import TeamDatabase, Workspace

HOST = "127.0.0.1"
FOUNDER = "founder"  # as in docs/team.md: may create roles, and is no superuser


def programs():
    """The folder that holds initdb, or None."""
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
    initdb = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *debian]))
    return initdb and Path(initdb).resolve().parent


class Postgres:
    """While it is entered, this process and its children find everyone's password through PGPASSFILE."""

    def __init__(self, durable=False):
        self.password = secrets.token_hex()
        self._durable, self._numbers = durable, count(1)
        self._user = "postgres" if os.name == "posix" and os.getuid() == 0 else None  # it refuses root
        with socket.create_server((HOST, 0)) as listener:
            self.port = listener.getsockname()[1]

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="suggest-postgres-"))
        self.data = self.folder / "data"
        try:
            self._create()
            self.start()
            self._prepare()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_error):
        self.stop("immediate")
        os.environ.pop("PGPASSFILE", None)
        shutil.rmtree(self.folder)

    def start(self):
        if not (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "start", "--wait", "--timeout=300", "--log", self.folder / "log")

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        if (self.data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "--timeout=300", "--mode", mode)

    @contextmanager
    def frozen(self):
        """Its connections stay open, and new ones are accepted, but nothing answers."""
        server = psutil.Process(int((self.data / "postmaster.pid").read_text("utf-8").split()[0]))
        server.suspend()
        processes = server.children()
        try:
            for process in processes:
                process.suspend()
            yield
        finally:
            for process in (*processes, server):
                process.resume()

    @contextmanager
    def encrypted(self, key_and_certificate):
        (path := self.data / "server.pem").write_bytes(key_and_certificate)
        path.chmod(0o600)
        shutil.chown(path, path.parent.owner())
        self._restart_with("ssl = on\nssl_cert_file = 'server.pem'\nssl_key_file = 'server.pem'\n")
        try:
            yield
        finally:
            self._restart_with("")

    @contextmanager
    def speaking(self, language):
        """The server words its errors in this language, if it has the translation."""
        with mock.patch.dict(os.environ, LANGUAGE=language):
            self._restart_with("lc_messages = 'C.UTF-8'")
        try:
            yield
        finally:
            self._restart_with("")

    def url(self, database, user=FOUNDER):
        return f"postgresql://{user}@{HOST}:{self.port}/{database}"

    def execute(self, statement, database="postgres"):
        """As the server's administrator."""
        with psycopg.connect(self.url(database, "postgres"), autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def empty_database(self, options="TEMPLATE template0"):
        """Its URL."""
        name = f"desk{next(self._numbers)}"
        self.execute(f"CREATE DATABASE {name} OWNER {FOUNDER} {options}")
        return self.url(name)

    def new_desk(self):
        """The URL of a database with the schema and the two roles, and no rows."""
        url = self.empty_database("TEMPLATE schema")
        with closing(Database(Server(url), as_found=True)) as database, database.lock() as connection:
            team.found_team(connection)
        return url

    def drop(self, url):
        self.execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def add_person(self, workspace, role):
        """Their URL. Logins belong to the whole server, so each gets a new name."""
        name = f"{role}{next(self._numbers)}"
        with workspace.database.write() as connection:
            team.add(connection, name, role, self.password)
        return workspace.database.place.url_for(name)

    def _restart_with(self, settings):
        self.stop()
        (self.data / "postgresql.auto.conf").write_text(settings, "utf-8")
        self.start()

    def _create(self):
        (secret := self.folder / "password").write_text(self.password, "utf-8")
        (passwords := self.folder / "pgpass").write_text(f"{HOST}:{self.port}:*:*:{self.password}\n", "utf-8")
        passwords.chmod(0o600)
        os.environ["PGPASSFILE"] = str(passwords)
        if self._user:
            shutil.chown(self.folder, self._user)
            shutil.chown(secret, self._user)
        # As on most servers, text does not sort as bytes.
        locale = "--encoding=UTF8", "--locale=C", "--locale-provider=icu", "--icu-locale=en-US"
        self._run("initdb", "--no-sync", "-U", "postgres", "-A", "scram-sha-256", "--pwfile", secret, *locale)
        with (self.data / "postgresql.conf").open("a", encoding="utf-8") as settings:
            settings.write(f"listen_addresses = '{HOST}'\nport = {self.port}\nunix_socket_directories = ''\n")
            settings.write(f"max_connections = 400\nfsync = {self._durable}\n")

    def _prepare(self):
        self.execute(f"CREATE ROLE {FOUNDER} LOGIN CREATEROLE PASSWORD '{self.password}'")
        self.execute(f"CREATE DATABASE schema OWNER {FOUNDER}")
        with (
            closing(Database(Server(self.url("schema")), as_found=True)) as empty,
            empty.lock() as connection,
        ):
            migrations.upgrade(connection)

    def _run(self, program, *arguments):
        command = [programs() / program, "--pgdata", self.data, *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self.folder, stdout=subprocess.DEVNULL)


def workspace_on(url, folder):
    """A workspace that has joined the database."""
    workspace = Workspace(folder, Server(url))
    workspace.save(TeamDatabase(url, role=workspace.role))
    return workspace
