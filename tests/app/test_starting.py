"""Starting the program as its own process, on machines that lack something."""

import json
import os
import subprocess
import sys

import pytest

HEAVY = {"torch", "PySide6", "nltk", "numpy", "scipy", "alembic", "psycopg"}
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays and libraries")


@pytest.fixture
def start(workspace):
    def start_(*words, before="", **environment):
        code = f"import atexit, sys; {before}\nfrom suggest_app.cli import program; program()"
        kept = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
        command = [sys.executable, "-c", code, "--workspace", workspace.folder, *words]
        return subprocess.run(
            command, env=kept | environment, capture_output=True, encoding="utf-8", timeout=120
        )

    return start_


def test_commands_without_a_model_import_nothing_heavy(start, tmp_path):
    def run(*words, heavy=HEAVY):
        done = start(*words, before=f"atexit.register(lambda: print({heavy} & set(sys.modules)))")
        *lines, imported = done.stdout.splitlines()
        assert (done.returncode, imported) == (0, "set()"), (words, done.stderr)
        return lines

    ticket = {"id": "late", "messages": [{"role": "user", "content": "Where is my order?"}]}
    (path := tmp_path / "tickets.jsonl").write_text(json.dumps(ticket), "utf-8")
    run("import", path, "--as", "tickets")
    [reply_id] = run("reply", "late", "--text", "It comes today.")
    run("review", reply_id, "--approve")
    # An export gives each reply's tone, and TextBlob, which scores it, brings these three.
    run("export", tmp_path / "pairs.jsonl", heavy=HEAVY - {"nltk", "numpy", "scipy"})
    for command in ("tickets", "log", "models", "imports"):
        assert run(command)
    for option in ("--help", "--version"):
        assert run(option, heavy=HEAVY | {"sqlalchemy", "rich"})


@pytest.mark.parametrize("environment", [ASCII, {"PYTHONIOENCODING": "cp1252"}])
def test_text_goes_in_and_out_whole_in_any_locale(start, load, environment):
    [ticket_id] = load(["Where is my parcel?"], as_="tickets")
    start("reply", ticket_id, "--text", text := "Voilà 📦 100% %PATH% *", **environment)
    assert json.loads(start("log", "--json", **environment).stdout)["text"] == text


def test_a_bug_is_reported_without_its_message(start):
    run = start("bug", before="from suggest_app.cli import app; app.command('bug')(lambda: int('Ada Byron'))")
    assert run.stderr.endswith("ValueError\n")


@on_linux
def test_a_missing_display_gets_one_line(start):
    run = start(QT_QPA_PLATFORM="")
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "Run this on a desktop" in run.stderr


@on_linux
@pytest.mark.parametrize("library", ["libEGL.so.1", "libxcb-icccm.so.4"], ids=["at import", "in the plugin"])
def test_a_missing_library_gets_one_line(start, tmp_path, library):
    (tmp_path / library).touch()  # the loader stops at this empty one
    run = start(QT_QPA_PLATFORM="xcb", LD_LIBRARY_PATH=str(tmp_path))
    assert (run.returncode, run.stderr.count("\n")) == (1, 1)
    assert "Qt cannot load" in run.stderr and "sudo apt install" in run.stderr


def test_the_launcher_and_its_children_get_streams_where_there_are_none():
    code = "import sys; sys.stdout = sys.stderr = None; import suggest_app.cli.desktop; sys.stderr.write('é')"
    subprocess.run([sys.executable, "-c", code], check=True)
