"""Each part through the workflows, which the window and the commands call too."""

import shutil
import subprocess
import sys
from collections import deque

from benchmarks.end_to_end import mail_traffic
from benchmarks.end_to_end.measuring import Desk, timed
from engine.records import Conversation, Message
from store.database.postgres import Server
from store.filters import Filter
from suggest_app.workflows import (
    assistance,
    coverage_gaps,
    erasure,
    evaluation,
    export,
    integrity,
    library_listing,
    models,
    queue,
    recurring_edits,
    review,
    sync,
    training,
    usage,
)
from suggest_app.workflows import team as teamwork
from suggest_app.workflows.backup import back_up, restore
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.export import ExportOptions
from suggest_app.workflows.importing import import_paths, undo
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.sending import Reply, send_reply
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workspace import Workspace

OPEN = """
import pathlib, sys
from suggest_app.workspace import Workspace
workspace = Workspace(pathlib.Path(sys.argv[1]))
"""
SUGGEST = f"""{OPEN}
from engine.records import Conversation, Message
from suggest_app.workflows.suggesting import Suggester
Suggester(workspace).suggest(Conversation((Message("user", sys.argv[2]),)))
"""
PAGE = 60


def starting(desk: Desk) -> None:
    def run(step: str, code: str) -> None:
        with timed(step, apart=True):
            subprocess.run([sys.executable, "-c", code, desk.workspace, desk.questions[0]], check=True)

    run("Start", OPEN)
    run("First suggestion", SUGGEST)
    shutil.rmtree(desk.workspace / "cache")
    run("First suggestion, no cache", SUGGEST)


def importing(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        for path in desk.exports:
            with timed(f"Import {path.name}"):
                counts = import_paths(workspace, [path], "history")
        with timed("Undo an import"):
            undo(workspace, counts.import_id)


def answering(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        with timed("List all tickets"):
            deque(queue.all_tickets(workspace), 0)
        with timed("Show a queue"):
            queue.listing(workspace, "waiting", "", PAGE)
        with timed("Search"):
            queue.listing(workspace, "waiting", "order", PAGE)
        write_replies(desk, Suggester(workspace))
        with timed("Reply"):
            send_reply(
                workspace,
                Reply(read_snapshot(workspace, "open-0").ticket_id, "It left today."),
                deliver=False,
            )


def write_replies(desk: Desk, suggester: Suggester) -> None:
    conversations = [Conversation((Message("user", text),)) for text in desk.questions]
    suggester.suggest(Conversation((Message("user", "Hello"),)))
    with timed("20 suggestions"):
        for conversation in conversations:
            suggester.suggest(conversation)
    with timed("50 keys, with completion"):
        for typed in range(1, 51):
            suggester.complete(conversations[0], desk.typing[:typed])
    with timed("20 rewrites"):
        for reply in desk.replies:
            assistance.rewrite(suggester, reply, 1)


def supervising(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        masked, suggester = MaskedLibrary(workspace), Suggester(workspace)
        suggester.refresh()  # as the window has done by then
        with timed("List the log"):
            deque(queue.all_replies(workspace), 0)
        with timed("Library: open"):
            library_listing.search(suggester)
        with timed("Library: search"):
            library_listing.search(suggester, "all", "sorry")
        with timed("Review: open"):
            group = review.load_queue(workspace, "waiting", Filter()).groups[0]
        with timed("Review: approve"):
            review.approve(workspace, [reply.id for reply in group])
        with timed("Export"):
            export.export(masked, desk.folder / "pairs.jsonl", ExportOptions(include_history=True))
        for step in ("Insights", "Insights again"):
            with timed(step):
                usage.report(workspace, Filter())
                recurring_edits.still_offered(suggester, recurring_edits.patterns(masked, Filter()))
                coverage_gaps.cluster(
                    suggester,
                    coverage_gaps.unanswered(suggester, coverage_gaps.candidates(masked, Filter())),
                )


def learning(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        with timed("List the models"):
            models.all_models(workspace)
        with timed("Train"):
            training.train(workspace, training.TrainingOptions(), lambda _: None)
        with timed("Evaluate"):
            evaluation.evaluate(workspace, "elder", lambda _: None)


def mail(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        mail_traffic.customers_write(desk)
        with timed("Fetch mail"):
            sync.sync(workspace)
        mail_traffic.agents_answer(desk)
        with timed("Send mail"):
            sync.sync(workspace)


def care(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace:
        with timed("Back up"):
            backup = back_up(workspace, desk.folder / "backup.zip")
        with timed("Check"):
            integrity.check(workspace)
        with timed("Erase a customer"):
            erasure.erase(workspace, erasure.find(workspace, "c7@example.com"))
        with timed("Restore"):
            restore(desk.workspace, backup)


def team(desk: Desk) -> None:
    with Workspace(desk.workspace) as workspace, timed("Move to PostgreSQL"):
        teamwork.move(workspace, Server((desk.folder / "url").read_text("utf-8")), lambda _: None)
