"""Imports help articles and macros. Importing a source again brings the workspace in line with it."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from engine.records import Progress
from store import documents, imports
from store.database import Connection
from store.documents import DocumentKind
from store.keys import new_id, now
from suggest_app.importers.documents import Source, read_source
from suggest_app.importers.helpdesk_documents import Document
from suggest_app.importers.job import ImportCounts
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS, Failure
from suggest_app.workspace import Workspace

_CONTENT = {"articles": ("title", "text", "url", "internal"), "macros": ("title", "text")}


@dataclass
class DocumentCounts(ImportCounts):
    """Counts each article or macro that was read. One that replaced an earlier wording counts as added."""

    kind: DocumentKind = "articles"
    replaced: int = 0
    withdrawn: int = 0
    internal: int = 0
    documents: dict[str, tuple[Source, Document]] = field(default_factory=dict, repr=False)  # by id

    def summary(self) -> str:
        return super().summary().replace("Messages", self.kind.capitalize(), 1)

    def remarks(self, at_most: int | None = None) -> Iterator[str]:
        counts = {
            "Replaced by a new wording": self.replaced,
            "Withdrawn, as their source no longer has them": self.withdrawn,
            "Internal, so shown to agents and never put in a reply": self.internal,
        }
        yield from (f"{words}: {count:,}" for words, count in counts.items() if count)
        yield from super().remarks(at_most)


def import_documents(
    workspace: Workspace,
    paths: Sequence[Path],
    kind: DocumentKind,
    on_progress: Callable[[Progress], object] = lambda progress: None,
) -> DocumentCounts:
    """Import files, folders and ZIPs in one transaction. Each path is a source of its own."""
    workspace.require_supervisor(f"import {kind}")
    return save_sources(workspace, [read_source(path, kind, on_progress) for path in paths], kind)


def preview_documents(
    paths: Sequence[Path], kind: DocumentKind, on_progress: Callable[[Progress], object]
) -> DocumentCounts:
    """Read the files without saving anything."""
    return _sort_out([read_source(path, kind, on_progress) for path in paths], kind)


def save_sources(workspace: Workspace, sources: Sequence[Source], kind: DocumentKind) -> DocumentCounts:
    """Add what is new, replace what changed, and withdraw what these sources no longer have."""
    counts, import_id = _sort_out(sources, kind), new_id()
    with workspace.database.write() as connection:
        _save(connection, sources, counts, import_id)
        if counts.added or counts.withdrawn:
            name = Path(sources[0].name).name + (f" and {len(sources) - 1} more" if sources[1:] else "")
            imports.start(connection, import_id, name, kind, now())
            imports.finish(connection, import_id, counts.totals)
            counts.import_id, counts.has_news = import_id, True
    return counts


def _sort_out(sources: Sequence[Source], kind: DocumentKind) -> DocumentCounts:
    """Count what cannot go in, and give each of the other documents an id that none shares."""
    counts, usable = DocumentCounts(kind=kind), list[tuple[Source, Document]]()
    for source in sources:
        list(counts.sift(item for item in source.found if not isinstance(item, Document)))
        for document in (item for item in source.found if isinstance(item, Document)):
            if len(document.text) > MAX_MESSAGE_CHARACTERS:
                reason = f"longer than the limit of {MAX_MESSAGE_CHARACTERS:,} characters"
                counts.failures.append(Failure(document.file, reason))
                source.unread.add(document.file)
            elif document.text:
                usable.append((source, document))
            else:
                counts.skips["no text"] += 1
    shared, seen = Counter(document.id for _, document in usable), Counter[str]()
    for source, document in usable:
        name = document.long_id if document.long_id and shared[document.id] > 1 else document.id
        if name in counts.documents and replace(counts.documents[name][1], file=document.file) == document:
            counts.skips["repeated in the files"] += 1
            continue
        seen[name] += 1
        counts.documents[name if seen[name] == 1 else f"{name} ({seen[name]})"] = source, document
        counts.internal += document.internal
    return counts


def _save(connection: Connection, sources: Sequence[Source], counts: DocumentCounts, import_id: str) -> None:
    kind, fields = counts.kind, _CONTENT[counts.kind]
    stored = {row.external_id: row for row in documents.standing(connection, kind)}
    new: list[dict[str, Any]] = []
    replaced, moved = list[str](), dict[str, dict[str, Any]]()
    for name, (source, document) in counts.documents.items():
        content = {each: getattr(document, each) for each in fields}
        place, row = {"source": source.name, "file": document.file}, stored.pop(name, None)
        if row and all(getattr(row, each) == content[each] for each in fields):
            counts.already_present += 1
            moved |= {} if (row.source, row.file) == tuple(place.values()) else {row.id: place}
            continue
        new.append(content | place | {"external_id": name, "import_id": import_id})
        replaced += [row.id] if row else []
        if row and row.source != source.name:
            counts.notices.append(f"{name} takes the place of the one from {row.source}")
    gone = [row.id for row in stored.values() if any(_covers(source, row) for source in sources)]
    documents.withdraw(connection, kind, replaced + gone, import_id)
    documents.update(connection, kind, moved)
    documents.add(connection, kind, new)
    counts.added, counts.replaced, counts.withdrawn = len(new), len(replaced), len(gone)


def _covers(source: Source, row: Any) -> bool:
    """Tell whether this reading would have found a stored document, were it still there."""
    return row.source == source.name and not any(f"{row.file}/".startswith(f"{n}/") for n in source.unread)
