"""Exports approved replies: chooses the pairs, previews them, and writes the files with a manifest."""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from functools import lru_cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

from engine.config import MAX_EXAMPLES
from engine.records import Example
from engine.text.cleaning import reply_body, without_handles
from engine.text.tone import polarity, tone_of
from store import examples as stored
from store import exports, removals, reviews
from store.database import Connection
from store.filters import Filter
from store.keys import new_id, now
from suggest_app.errors import UserError
from suggest_app.runtime.atomic_files import clear_leftovers, flush, replacing
from suggest_app.workflows.export_formats import ExportPair, Format, alternating, write
from suggest_app.workflows.library import as_examples, example_at, oldest_first
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.policy import Policy
from suggest_app.workspace import Workspace

PREVIEWED = 3  # pairs, which fill the dialog and are masked at once


@dataclass(frozen=True)
class ExportOptions:
    format: Format = Format.MESSAGES
    filter: Filter = field(default_factory=Filter)
    include_history: bool = False
    since_last: bool = False
    keep_personal: bool = False
    validation: float = 0.0  # the share of conversations set apart


class ExportSelection:
    """Chooses the examples at once, but makes a pair only when asked, so that a preview is quick."""

    def __init__(self, masked: MaskedLibrary, options: ExportOptions) -> None:
        self._masked, self._options = masked, options
        with masked.reading() as connection:
            self._facts = exports.logged_facts(connection)
            self._rejected = (
                _rejected(connection, masked.library.policy) if options.format is Format.UNPAIRED else {}
            )
            self.examples = self._decided(connection)
            self._narrow(connection)

    def pairs(self, examples: list[Example]) -> Iterator[ExportPair]:
        for some in self._masked.in_steps("Exporting", examples):
            yield from map(self._pair, some)

    def _pair(self, example: Example) -> ExportPair:
        facts, reply = self._facts.get(example.id), self._text(example, example.reply)
        said = example.context.messages if self._options.keep_personal else self._masked.context(example)
        pick = self._pick(example)
        return ExportPair(
            id=example.id,
            context=alternating(said),
            reply=reply,
            tone=float(tone_of(reply) if not facts or facts.tone is None else facts.tone),
            polarity=round(float(polarity(reply)), 3),
            suggested=self._suggested(example),
            edited=bool(pick and pick.split() != example.reply.split()),
            model=facts.model_id if facts else "",
            approved=example.id not in self._rejected,
        )

    def _decided(self, connection: Connection) -> list[Example]:
        approved = self._masked.library.examples
        wanted = _approved(self._masked, connection, history=self._options.include_history)
        if wanted or self._rejected:
            return wanted + list(self._rejected.values())
        waiting = sum(reviews.count(connection, "waiting", Filter()).values())
        cures = [f"Review the {waiting:,} waiting" if waiting else "Answer a ticket and approve the reply"]
        cures += [f"include the {len(approved):,} from imported history"] if approved else []
        raise UserError(f"Nothing to export: no reply is approved in review. {', or '.join(cures)}.")

    def _narrow(self, connection: Connection) -> None:
        options = self._options
        if options.filter != Filter():
            matching = exports.matching(connection, options.filter)
            self._keep(
                lambda example: example.id in matching, "no approved reply matches the filters. Loosen them"
            )
        if options.since_last:
            old = exports.already_exported(connection, options.format)
            is_reworded = self._masked.library.policy.is_reworded_since
            why = f"nothing is new since the last {options.format} export. Review more, or export them all"
            self._keep(lambda each: each.id not in old or is_reworded(each.reply, old[each.id]), why)
        if options.format is Format.PREFERENCE:
            self._keep(
                self._replaces_suggestion,
                "no approved reply is an edit of a suggestion. Choose another format",
            )
        why = "the approved replies are empty, or answer no words of a customer's. Approve others"
        self._keep(self._has_both_sides, why)

    def _has_both_sides(self, example: Example) -> bool:
        """Say whether the question and the reply would each keep some words, without masking them."""
        asked = (each.content for each in example.context.messages if each.role == "user")
        if self._options.keep_personal:
            return any(map(str.strip, asked)) and bool(example.reply.strip())
        return any(map(_question_has_words, asked)) and _reply_has_words(example.reply)

    def _keep(self, wanted: Callable[[Example], bool], why_none: str) -> None:
        steps = self._masked.in_steps("Counting", self.examples)
        self.examples = [example for some in steps for example in some if wanted(example)]
        if not self.examples:
            raise UserError(f"Nothing to export: {why_none}.")

    def _replaces_suggestion(self, example: Example) -> bool:
        """Say whether the reply differs from its pick once both are masked: filling a slot is no edit."""
        return self._suggested(example).split() not in ([], self._text(example, example.reply).split())

    def _suggested(self, example: Example) -> str:
        pick = self._pick(example)
        return self._text(example, pick) if pick and not self._masked.library.policy.bars(pick) else ""

    def _pick(self, example: Example) -> str:
        facts = self._facts.get(example.id)
        return self._masked.library.policy.reworded(facts.suggested or "", example.id) if facts else ""

    def _text(self, example: Example, text: str) -> str:
        return text if self._options.keep_personal else self._masked.reply(example, text)


@lru_cache(MAX_EXAMPLES)  # each change of an option counts the pairs again
def _question_has_words(text: str) -> bool:
    return bool(without_handles(text))


@lru_cache(MAX_EXAMPLES)
def _reply_has_words(text: str) -> bool:
    return bool(reply_body(text, len(text)).text)


def _approved(masked: MaskedLibrary, connection: Connection, *, history: bool) -> list[Example]:
    """List the approved examples, with those too old for the library unless their wording is retired."""
    library = masked.library
    if library.is_whole:
        return [example for example in library.examples if example.reviewed or history]
    found = as_examples(
        sorted(library.policy.applied(stored.approved(connection, history=history)), key=oldest_first)
    )
    if not library.retired:
        return found
    held, is_retired = {example.id for example in library.examples}, _retirement_test(library.retired)
    stepped = chain.from_iterable(masked.in_steps("Reading older replies", found))
    return [each for each in stepped if each.id in held or not is_retired(masked.as_reusable(each))]


def _retirement_test(retired: set[str]) -> Callable[[str], bool]:
    """Ask the engine's library what is retired. That loads torch, so only a very large desk comes here."""
    from engine.library.library import Library
    from engine.networks.word_vectors import WordVectors

    library = Library(WordVectors())
    library.update((), (), retired, lambda _: None)
    return library.is_retired


def _rejected(connection: Connection, policy: Policy) -> dict[str, Example]:
    """Collect the rejected replies, but for those in whose conversation the team said a barred phrase."""

    def is_allowed(example: Example) -> bool:
        earlier = (each.content for each in example.context.messages if each.role == "assistant")
        return not any(map(policy.bars, (example.reply, *earlier)))

    found = (example_at(connection, row.ticket_id, row.id, row.text) for row in exports.rejected(connection))
    return {example.id: example for example in found if example.context.messages and is_allowed(example)}


@dataclass(frozen=True)
class ExportPreview:
    counts: dict[str, int]  # by split
    pairs: list[ExportPair]


def preview(masked: MaskedLibrary, options: ExportOptions) -> ExportPreview:
    selection = ExportSelection(masked, options)
    counts = {name: len(examples) for name, examples in split(selection.examples, options.validation).items()}
    return ExportPreview(counts, list(selection.pairs(selection.examples[:PREVIEWED])))


def export(masked: MaskedLibrary, out: Path, options: ExportOptions) -> dict[str, Any]:
    """Write the files and return their manifest. No file is replaced until all are complete."""
    masked.workspace.require_supervisor("export")
    export_id, out = new_id(), out.expanduser().resolve()
    _check_destination(masked.workspace, out, options)
    with masked.workspace.database.read() as connection:
        removal = removals.last_removal(connection)
    selection = ExportSelection(masked, options)
    clear_leftovers(out.parent)
    with ExitStack() as drafts:
        manifest = _write_all(drafts, out, selection, options)
        with masked.workspace.database.write() as connection:
            removals.refuse_if_removed_since(connection, removal, "export")
            exports.record(
                connection, export_id, str(out), manifest, [each.id for each in selection.examples]
            )
    with masked.workspace.database.write() as connection:
        exports.finish(connection, export_id, options.format)
    return manifest


def split(examples: list[Example], share: float) -> dict[str, list[Example]]:
    """Split the examples by their conversation's id, so that each keeps its side in every export."""
    if not share:
        return {"train": examples}
    if not 0 < share < 1:
        raise UserError("The validation share must lie between 0 and 1, such as 0.1.")
    lots = {example.conversation_id: _lot(example.conversation_id) for example in examples}
    if len(lots) < 2:
        raise UserError("A split needs two conversations, and there is one. Export it without a split.")
    drawn = sorted(lots.values())
    limit = min(max(share, drawn[0]), drawn[-2])  # leaves neither side empty
    return {
        "train": [example for example in examples if lots[example.conversation_id] > limit],
        "validation": [example for example in examples if lots[example.conversation_id] <= limit],
    }


def _lot(conversation_id: str) -> float:
    """Draw a number from 0 to 1 that is always the same for this conversation."""
    return int.from_bytes(hashlib.sha256(conversation_id.encode()).digest()[:6]) / 2**48


def _check_destination(workspace: Workspace, out: Path, options: ExportOptions) -> None:
    if not out.parent.is_dir():
        raise UserError(f"There is no folder {out.parent}. Name a file in a folder that exists.")
    if out.exists() and not out.is_file():
        raise UserError(f"{out} is a folder or a device. Name a file.")
    if workspace.folder.resolve() in out.parents and out.suffix.lower() not in (".jsonl", ".csv"):
        raise UserError(f"{out} could overwrite the workspace's own files. Export to another folder.")
    for path in (out, _path_of(out, "validation")) if options.validation else (out,):
        if options.since_last and path.exists():
            raise UserError(f"{path} exists, and would lose its pairs to the new ones. Choose another name.")


def _path_of(out: Path, side: str) -> Path:
    return out if side == "train" else out.with_stem(f"{out.stem}.{side}")


def _write_all(
    drafts: ExitStack, out: Path, selection: ExportSelection, options: ExportOptions
) -> dict[str, Any]:
    files = []
    manifest_draft = drafts.enter_context(replacing(out.with_name(f"{out.name}.manifest.json")))
    for name, examples in split(selection.examples, options.validation).items():
        path = _path_of(out, name)
        draft = drafts.enter_context(replacing(path))
        with draft.open("w", encoding="utf-8", newline="") as file:
            write(file, selection.pairs(examples), options.format)
        flush(draft)  # a disk may only now say that it is full, and no file has been replaced yet
        files.append({"name": path.name, "split": name, "count": len(examples), "sha256": _digest(draft)})
    manifest = _manifest(options, files)
    manifest_draft.write_text(json.dumps(manifest, indent=2) + "\n", "utf-8")
    flush(manifest_draft)
    return manifest


def _manifest(options: ExportOptions, files: list[dict[str, Any]]) -> dict[str, Any]:
    """Describe an export. This travels with the files, so it names no customer or agent from a filter."""
    chosen = {name: str(value) for name, value in asdict(options.filter).items() if value}
    if not options.keep_personal:
        chosen |= {name: f"{{{name}}}" for name in ("agent", "text") if name in chosen}
    return {
        "created_at": now().isoformat(timespec="seconds"),
        "created_by": f"suggest-app {version('suggest-app')}",
        "count": sum(file["count"] for file in files),
        **asdict(options),
        "filter": chosen,
        "files": files,
    }


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
