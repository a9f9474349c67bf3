"""Each part on the command line. A figure is one command, from its start to its exit."""

import json
import shutil
import subprocess
import sys

from benchmarks.end_to_end import mail_traffic
from benchmarks.end_to_end.measuring import Desk, timed

PROGRAM = "from suggest_app.cli import program; program()"


def run(step: str, desk: Desk, *words: object) -> str:
    command = [sys.executable, "-c", PROGRAM, "--workspace", desk.workspace, *map(str, words)]
    with timed(step, apart=True):
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


def starting(desk: Desk) -> None:
    run("Help", desk, "--help")
    run("Start", desk, "imports")
    run("First suggestion", desk, "suggest", "--", desk.questions[0])
    shutil.rmtree(desk.workspace / "cache")
    run("First suggestion, no cache", desk, "suggest", "--", desk.questions[0])


def importing(desk: Desk) -> None:
    for path in desk.exports:
        run(f"Import {path.name}", desk, "import", path, "--as", "history")
    run("Undo an import", desk, "imports", "--undo", "last")


def answering(desk: Desk) -> None:
    run("List all tickets", desk, "tickets", "--json")
    run("20 suggestions", desk, "suggest", "--file", desk.folder / "questions")
    run("20 rewrites", desk, "rewrite", "--file", desk.folder / "replies", "--tone", "1")
    run("Reply", desk, "reply", "open-0", "--text", "It left today.")


def supervising(desk: Desk) -> None:
    log = run("List the log", desk, "log", "--json")
    waiting = next(reply for reply in map(json.loads, log.rstrip().split("\n")) if not reply["review"])
    run("Review: approve", desk, "review", waiting["id"], "--approve")
    run("Export", desk, "export", desk.folder / "pairs.jsonl", "--include-history")


def learning(desk: Desk) -> None:
    run("List the models", desk, "models")
    run("Evaluate", desk, "evaluate")
    run("Train", desk, "train")


def mail(desk: Desk) -> None:
    mail_traffic.customers_write(desk)
    run("Fetch mail", desk, "mail")
    mail_traffic.agents_answer(desk)
    run("Send mail", desk, "mail")


def care(desk: Desk) -> None:
    run("Back up", desk, "backup", desk.folder / "backup.zip")
    run("Check", desk, "check")
    run("Erase a customer", desk, "erase", "c7@example.com", "--yes")
    run("Restore", desk, "restore", desk.folder / "backup.zip")


def team(desk: Desk) -> None:
    run("Move to PostgreSQL", desk, "team", "move", (desk.folder / "url").read_text("utf-8"))
