"""Imports files as history or as tickets, previews an import without saving, and undoes a past one."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from engine.records import Progress
from store import documents, imports, models, shared_files
from suggest_app.errors import UserError
from suggest_app.importers.detection import Reader
from suggest_app.importers.job import ImportCounts, ImportJob, Mode
from suggest_app.importers.roster import AgentCandidate, OnProgress, Roster, Team, guess_agents, with_roles
from suggest_app.importers.saving import write
from suggest_app.importers.tables import TableChoices, TableReader
from suggest_app.importers.threads import Member, Thread, clean_text
from suggest_app.workflows import library_cache
from suggest_app.workspace import Workspace

PAIRS = 10  # about what the preview shows without scrolling
SAMPLE_THREADS = 200  # enough to find that many pairs, whoever is ticked as an agent


def import_paths(
    workspace: Workspace,
    paths: Sequence[Path],
    as_: Mode,
    agents: Collection[str] | None = None,
    choices: TableChoices | None = None,
    on_progress: OnProgress = lambda progress: None,
    gently: bool = False,
) -> ImportCounts:
    """Import files, folders and ZIPs. Without `agents` they are guessed, where a file does not say.

    When it is cancelled or fails as a whole, what it added is taken out again.
    """
    if as_ == "history":
        workspace.require_supervisor("import history")
    counts, reader = ImportCounts(), reader_for(workspace, as_, choices, on_progress)
    roster = Roster([*workspace.load(Team).addresses, *(agents or ())])
    decide = (lambda: guess_agents(roster, as_, counts)) if agents is None else None
    threads = with_roles(counts.sift(reader.read(paths)), roster, decide, on_progress)
    try:
        with closing(threads):
            write(ImportJob(workspace, as_, _name_of(paths), counts, gently), threads)
    except BaseException:
        if counts.import_id and workspace.role == "supervisor":  # an agent may delete nothing
            undo(workspace, counts.import_id)
        raise
    if counts.import_id and not counts.has_news and workspace.role == "supervisor":
        with workspace.database.write() as connection:
            if imports.forget_if_same_file(connection, counts.import_id):
                counts.import_id = None
    _remember(workspace, reader.tables)
    if not any(counts.totals.values()):
        counts.notices.append("The files hold no messages")
    return counts


def reader_for(
    workspace: Workspace, mode: Mode, choices: TableChoices | None, on_progress: OnProgress
) -> Reader:
    with workspace.database.read() as connection:
        remembered = imports.mappings(connection)
    return Reader(
        TableReader(choices or TableChoices(), remembered, needs_replies=mode == "history"), on_progress
    )


def _name_of(paths: Sequence[Path]) -> str:
    name = clean_text(paths[0].absolute().name)
    return name if len(paths) == 1 else f"{name} and {len(paths) - 1} more"


def _remember(workspace: Workspace, tables: TableReader) -> None:
    if tables.chosen:
        with workspace.database.write() as connection:
            for signature, mapping in tables.chosen.items():
                imports.remember_mapping(connection, signature, mapping)


@dataclass
class ImportPreview:
    """Holds the start of an import, for the user to check before anything is saved."""

    roster: Roster
    counts: ImportCounts  # what went wrong in the part that was read
    tables: TableReader
    threads: list[Thread] = field(default_factory=list)  # the first, and the first with more than one post
    agents: set[str] = field(default_factory=set)  # the keys of the candidates who seem to be agents

    @property
    def candidates(self) -> list[AgentCandidate]:
        return self.roster.undecided()

    def pairs(self, agents: Collection[str]) -> list[tuple[str, str]]:
        """Return ten questions with their replies, given these agents. Unanswered ones fill what is left."""
        roster = self.roster.choosing(agents)
        threads = [
            roster.settle(replace(thread, posts=[replace(post) for post in thread.posts]))
            for thread in self.threads
        ]
        said = [[post for post in thread.posts if post.kind == "public"] for thread in threads]
        answered = [
            (question.text, reply.text)
            for posts in said
            for question, reply in pairwise(posts)
            if (question.role, reply.role) == ("user", "assistant")
        ]
        unanswered = [(posts[-1].text, "") for posts in said if posts and posts[-1].role == "user"]
        return [*answered, *unanswered][:PAIRS]

    def has_replies(self) -> bool:
        return any(post.role == "assistant" for thread in self.threads for post in thread.posts)

    def named_agents(self) -> list[str]:
        """Return the agents among the first threads whom the files themselves mark as such."""
        posts = (post for thread in self.threads for post in thread.posts if post.role == "assistant")
        names = (
            post.author.name or post.author.email or post.author.id for post in posts if post.kind == "public"
        )
        return list(dict.fromkeys(filter(None, names)))


def preview(
    workspace: Workspace,
    paths: Sequence[Path],
    as_: Mode,
    choices: TableChoices | None = None,
    on_progress: OnProgress = lambda progress: None,
) -> ImportPreview:
    """Read without saving: the start of each file, and the whole of those that do not name the agents."""
    reader = reader_for(workspace, as_, choices, on_progress)
    found = ImportPreview(Roster(workspace.load(Team).addresses), ImportCounts(), reader.tables)
    with closing(reader.read_each(paths)) as files:
        for items in files:
            _look_at(found.counts.sift(items), found)
    found.agents = {candidate.person.key for candidate in found.roster.guess()}
    found.agents |= {one.person.key for one in found.candidates if found.roster.is_agent(one.person)}
    return found


def _look_at(items: Iterable[Thread | Member], found: ImportPreview) -> None:
    roles_are_given = True
    for number, item in enumerate(items):
        if isinstance(item, Member):
            found.roster.add(item)
            continue
        if not all(post.role for post in item.posts):
            roles_are_given = False
            found.roster.observe(item)
        if len(found.threads) < (SAMPLE_THREADS if len(item.posts) > 1 else PAIRS):
            found.threads.append(replace(item, posts=[replace(post, attachments=()) for post in item.posts]))
        if roles_are_given and number >= SAMPLE_THREADS and item.source in ("native", "twitter", "table"):
            return


def confirm_agents(
    workspace: Workspace, candidates: Iterable[AgentCandidate], agents: Collection[str]
) -> None:
    """Remember the user's answer, by address: other files may give the same id or name to a customer."""
    addresses = set(workspace.load(Team).addresses)
    for person in (candidate.person for candidate in candidates if candidate.person.email):
        (addresses.add if person.key in agents else addresses.discard)(person.email.casefold())
    workspace.save(Team(sorted(addresses)))


@dataclass(frozen=True)
class PastImport:
    id: str
    name: str
    mode: str
    added: int | None  # None while it runs, and after a crash
    at: datetime

    def describe(self) -> str:
        added = "unfinished" if self.added is None else f"{self.added:,} added"
        return f"{self.at.astimezone():%Y-%m-%d %H:%M}  {self.name}, as {self.mode}: {added}"


@dataclass(frozen=True)
class Undone:
    removed: int
    kept: int
    kind: str = "messages"  # or "articles" or "macros"
    withdrawn_models: Sequence[str] = ()  # by name

    def summary(self) -> str:
        said = f"{self.kind.capitalize()} removed: {self.removed:,}."
        if self.kept:
            why = "in tickets that have later messages or a draft, or that another import holds"
            said += f" Kept: {self.kept:,}, {why}."
        if names := ", ".join(self.withdrawn_models):
            said += f" Models that had learned from them, and are no longer used: {names}. Train again."
        return said


def past_imports(workspace: Workspace, limit: int = 50) -> list[PastImport]:
    with workspace.database.read() as connection:
        rows = imports.standing(connection, limit)
    return [
        PastImport(row.id, row.name, row.mode, (row.counts or {}).get("added"), row.created_at)
        for row in rows
    ]


def undo(
    workspace: Workspace, import_id: str, on_progress: Callable[[Progress], object] = lambda progress: None
) -> Undone:
    """Take out what an import added, and withdraw the models that learned it.

    It stays listed until the end, so a crash can be recovered from.
    """
    workspace.require_supervisor("undo an import")
    with workspace.database.read() as connection:
        past = imports.get(connection, import_id)
    if past is None or past.undone_at:
        raise UserError(f"There is no import {import_id!r} to undo. `suggest-app imports` lists them.")
    if past.mode in ("articles", "macros"):
        with workspace.database.write() as connection:
            imports.finish_undo(connection, import_id)
            return Undone(documents.undo_import(connection, import_id), 0, past.mode)
    removed, after, digests, withdrawn = 0, "", set[str](), set[str]()
    while True:
        with workspace.database.write() as connection:
            ids, files = imports.remove_some(connection, import_id, after)
            withdrawn |= models.withdraw(connection, models.taught_by(connection, ids))
        if not ids:
            break
        removed, after, digests = removed + len(ids), ids[-1], digests | files
        on_progress(Progress("Undoing", removed / max(removed, (past.counts or {}).get("added", 0))))
    with workspace.database.write() as connection:
        kept = imports.finish_undo(connection, import_id)
        for digest in imports.unused_attachments(connection, digests):
            (workspace.attachments / digest).unlink(missing_ok=True)
        shared_files.drop_unused_attachments(connection)
        names = [name for model_id, name in models.names(connection).items() if model_id in withdrawn]
    with suppress(OSError):  # the next reading of the library tries again
        library_cache.forget_missing(workspace)
    return Undone(removed, kept, withdrawn_models=names)
