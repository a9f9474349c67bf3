"""Numbered steps of a desk's work, and what must be true of those that were acknowledged."""

import json
from collections import Counter
from collections.abc import Callable
from email import message_from_bytes
from pathlib import Path

from sqlalchemy import select

from engine.records import Progress
from store.schema import messages, reviews
from suggest_app import backup_archive
from suggest_app.importers import saving
from suggest_app.importers.threads import Attachment, Headers, Person, Post, Thread
from suggest_app.runtime.atomic_files import PARTIAL, replacing
from suggest_app.workflows import (
    backup,
    drafts,
    export,
    importing,
    integrity,
    models,
    queue,
    review,
    sending,
    training,
)
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.export import ExportOptions
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workspace import Workspace

HISTORY, IMPORTED, REVIEWED = 45, 100, 5  # conversations; tickets in a file; replies in a decision
_THINGS = "tent", "stove", "lamp", "map", "kettle"


class Workload:
    """A step that was cut short may be asked for again, as a person would."""

    def __init__(self, workspace: Workspace, out: Path, inbox: Path) -> None:
        self.workspace, self.out, self.inbox = workspace, out, inbox
        self.on_progress: Callable[[Progress], None] = lambda progress: None

    def prepare(self) -> None:
        asked = [(f"Where is my {thing}?", f"Your {thing} is on its way.") for thing in _THINGS]
        posts = [[Post("user", question), Post("assistant", reply)] for question, reply in asked]
        threads = [Thread("native", f"old {n}", list(posts[n % len(posts)])) for n in range(HISTORY)]
        saving.import_threads(self.workspace, threads, "history")
        for number in range(REVIEWED):
            sending.send_reply(
                self.workspace, sending.Reply(self._ticket(f"seen {number}"), "Seen."), deliver=False
            )
        self._ticket("drafted")

    def do(self, task: str, step: int) -> None:
        getattr(self, f"_{task}")(step)

    def faults(self, done: Counter[str]) -> list[str]:
        """`done` counts each task's acknowledged steps."""
        found = integrity.check(self.workspace)
        found += [f"{path.name} was left" for path in self.workspace.folder.rglob(f"{PARTIAL}*")]
        found += ["a training's files were left"] * (self.workspace.cache / "training").exists()
        return [*found, *self._row_faults(done), *self._file_faults(done)]

    def write_inbox(self, step: int) -> Path:
        """The file for a step of import, outside the disks that are put in trouble."""
        if not (path := self.inbox / f"{step}.jsonl").exists():
            with replacing(path) as draft:
                draft.write_text("".join(_ticket_line(step, number) for number in range(IMPORTED)), "utf-8")
        return path

    def _import(self, step: int) -> None:
        importing.import_paths(self.workspace, [self.write_inbox(step)], "tickets")

    def _reply(self, step: int) -> None:
        asked = read_snapshot(self.workspace, self._ticket(f"mail {step}"))
        if asked.status == "open":
            answer = sending.Reply(asked.ticket_id, f"Reply {step} ends", seen=asked.seen)
            sending.send_reply(self.workspace, answer)

    def _draft(self, step: int) -> None:
        ticket_id, draft = self._ticket("drafted"), drafts.Draft(f"{step} " * 5000)
        drafts.autosave(self.workspace, ticket_id, draft)
        drafts.save(self.workspace, ticket_id, draft)

    def _review(self, step: int) -> None:
        seen = [reply["id"] for reply in queue.all_replies(self.workspace) if reply["text"] == "Seen."]
        review.reject(self.workspace, seen, str(step), overrule=True)

    def _export(self, step: int) -> None:
        export.export(
            MaskedLibrary(self.workspace), self.out / "pairs.jsonl", ExportOptions(include_history=True)
        )

    def _backup(self, step: int) -> None:
        backup.back_up(self.workspace, self.out / "backup.zip")

    def _train(self, step: int) -> None:
        models.activate(self.workspace, "starter")  # to which the whole history is new
        training.train(
            self.workspace, training.TrainingOptions(minutes=0.005, device="cpu"), self.on_progress
        )

    def _ticket(self, name: str) -> str:
        """A mail with an attachment, whose answer becomes an .eml draft."""
        mail_id = f"<{name.replace(' ', '.')}@example.org>"
        post = Post("user", name, mail_id, author=Person("", "pat@example.org"), headers=Headers(mail_id))
        post.attachments = (Attachment("photo", "image/png", name.encode() * 2000),)
        saving.import_threads(self.workspace, [Thread("mail", mail_id, [post])])
        return read_snapshot(self.workspace, mail_id).ticket_id

    def _row_faults(self, done: Counter[str]) -> list[str]:
        with self.workspace.database.read() as connection:
            said = Counter(connection.scalars(select(messages.c.text)))
            decided = Counter(connection.scalars(select(reviews.c.reason)))
        logged = Counter(reply["text"] for reply in queue.all_replies(self.workspace))
        imported = Counter(text.partition(",")[0] for text in said if text.startswith("Import"))
        draft = drafts.read(self.workspace, read_snapshot(self.workspace, "<drafted@example.org>").ticket_id)
        holds = {
            "a reply was lost": all(logged[f"Reply {step} ends"] for step in range(done["reply"])),
            "something was doubled": all(
                n == 1 for text, n in said.items() if text.startswith(("Reply", "Import"))
            ),
            "an import was lost": all(
                imported[f"Import {step}"] == 2 * IMPORTED for step in range(done["import"])
            ),
            "a decision was lost": all(decided[str(step)] for step in range(done["review"])),
            "half a decision was made": all(count % REVIEWED == 0 for count in decided.values()),
            "a draft was lost": int(draft.text.partition(" ")[0] or -1) >= done["draft"] - 1,
            "a model was lost": len(models.all_models(self.workspace)) > done["train"],
        }
        return [fault for fault, is_fine in holds.items() if not is_fine]

    def _file_faults(self, done: Counter[str]) -> list[str]:
        letters = [
            message_from_bytes(path.read_bytes()) for path in self.workspace.folder.glob("drafts/*.eml")
        ]
        pairs, backup = self.out / "pairs.jsonl", self.out / "backup.zip"
        holds = {
            "a letter was lost": len(letters) >= done["reply"],
            "a letter is half written": all(" ends" in letter.as_string() for letter in letters),
            "the export is not whole": _lines(pairs) == HISTORY if pairs.exists() else not done["export"],
            "the backup is not whole": backup_archive.is_backup(backup)
            if backup.exists()
            else not done["backup"],
        }
        return [fault for fault, is_fine in holds.items() if not is_fine]


def _ticket_line(step: int, number: int) -> str:
    said = [{"role": "user", "content": f"Import {step}, ticket {number}, part {part}"} for part in "ab"]
    return json.dumps({"id": f"{step}-{number}", "messages": said}) + "\n"


def _lines(path: Path) -> int:
    return len([json.loads(line) for line in path.read_bytes().splitlines()])
