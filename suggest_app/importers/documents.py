"""Reads the help articles or the macros in a file, a folder or a ZIP."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from engine.records import Progress
from store.documents import DocumentKind
from suggest_app.errors import UserError
from suggest_app.importers import article_text
from suggest_app.importers.article_text import ArticlePage
from suggest_app.importers.cell_values import plain
from suggest_app.importers.column_mapping import signature_of
from suggest_app.importers.csv_files import file_encoding
from suggest_app.importers.files import InputFile, Unreadable, find_files
from suggest_app.importers.helpdesk_documents import (
    Document,
    Found,
    articles_in,
    as_plain_text,
    macro,
    macros_in,
)
from suggest_app.importers.json_records import head_text, read_records
from suggest_app.importers.sheets import Sheet, read_delimited, read_workbook
from suggest_app.importers.threads import MEGABYTE, Failure, Skip, clean_text
from suggest_app.runtime.atomic_files import scratch

MAX_PAGE_BYTES = 5 * MEGABYTE  # a long manual is a tenth of this, and Markdown takes seconds a megabyte
MAX_JSON_BYTES = 100 * MEGABYTE  # it is held in memory, and a helpdesk gives a hundred articles a file

_PAGES = {
    **dict.fromkeys((".md", ".markdown", ".mdx"), article_text.from_markdown),
    **dict.fromkeys((".html", ".htm", ".xhtml"), article_text.from_html),
    **dict.fromkeys((".txt", ".text"), article_text.from_text),
}
_PAGE_SUFFIXES = {*_PAGES, ".pdf"}
_JSON, _WORKBOOKS = (".json", ".jsonl", ".ndjson"), (".xlsx", ".xlsm", ".xls", ".ods")
_OTHER_FORMAT = {
    "articles": "not Markdown, HTML, text, PDF or JSON",
    "macros": "not a table or JSON",
}
_EMPTY = "the file is empty"  # as a failed export leaves it, so what it held before is not withdrawn
_INTERNAL_FOLDERS = {"internal", "private", "draft", "drafts"}
_TITLES = "title", "name", "macro", "macroname", "shortcut", "shortcode", "subject"
_TEXTS = "text", "content", "body", "reply", "response", "answer", "message", "comment", "template"
_MACRO_SIGNS = re.compile(r'"(?:macros|content_html|keywords)" *:|\A\W*title\W+text\b', re.IGNORECASE)
_ARTICLE_SIGNS = re.compile(r'"(?:articles?|folder_id|section_id|KnowledgeBase\w*)" *:')


@dataclass
class Source:
    """All that was read from one folder, ZIP, file or helpdesk."""

    name: str  # the same on each import, so that what is gone from it can be withdrawn
    found: list[Found | Failure] = field(default_factory=list)
    unread: set[str] = field(default_factory=set)  # files and folders that failed, whose documents stay


def read_source(path: Path, kind: DocumentKind, on_progress: Callable[[Progress], object]) -> Source:
    if not path.exists():
        raise UserError(f"There is no file or folder {path}. Check the path.")
    source, answers = Source(clean_text(str(path.resolve()))), list[tuple[str, object]]()
    with scratch() as folder:
        files = list(find_files(path, path.resolve().name, folder))
        if not files:
            raise UserError(f"There are no files in {path}. Choose the folder that holds the {kind}.")
        for done, file in enumerate(files):
            progress = Progress(f"Reading the {kind}", done / len(files))
            on_progress(progress)
            if isinstance(file, Failure):
                source.found.append(file)
                source.unread.add(file.where)
            else:
                file.report = lambda _, progress=progress: on_progress(progress)  # type: ignore[misc,assignment]
                _read_file(file, kind, source, answers)
    _read_answers(answers, kind, source)
    return source


def likely_kind(paths: Sequence[Path]) -> DocumentKind | None:
    """Guess by the first telling file whether these paths hold articles or macros."""
    with scratch() as folder:
        for file in (found for path in paths for found in find_files(path, path.name, folder)):
            if isinstance(file, Failure) or not file.path.is_file():
                continue
            if _MACRO_SIGNS.search(head := head_text(file)):
                return "macros"
            if file.path.suffix.lower() in _PAGE_SUFFIXES - {".txt"} or _ARTICLE_SIGNS.search(head):
                return "articles"
    return None


def _read_file(file: InputFile, kind: DocumentKind, source: Source, answers: list) -> None:
    """Add a file's documents to the source. JSON goes to `answers`, as an article may span files."""
    suffix, before = file.path.suffix.lower(), len(source.found) + len(answers)
    try:
        if suffix in _JSON and file.size > MAX_JSON_BYTES:
            raise Unreadable(f"larger than the limit of {MAX_JSON_BYTES // MEGABYTE} MB for {kind}. Split it")
        if suffix in _JSON:
            answers += [(file.name, value) for _, value in read_records(file)]
        elif kind == "articles" and suffix in _PAGE_SUFFIXES:
            source.found.append(_article(file))
        elif kind == "macros" and suffix in (*_WORKBOOKS, ".csv", ".tsv", ".txt"):
            known = {signature_of([title, text]) for title in _TITLES for text in _TEXTS}
            for sheet in (read_workbook if suffix in _WORKBOOKS else read_delimited)(file, known):
                source.found += _macros(sheet)
        elif "/" in file.name:  # a site's pictures and styles lie beside its pages
            source.found.append(Skip(_OTHER_FORMAT[kind]))
        else:
            raise Unreadable(_OTHER_FORMAT[kind])
        if before == len(source.found) + len(answers) and not file.failures:
            raise Unreadable(_EMPTY)
    except Unreadable as error:
        file.failures.append(Failure(file.name, str(error)))
    except OSError as error:
        file.failures.append(Failure(file.name, f"cannot be read ({error.strerror})"))
    if file.failures:
        source.found += file.failures
        source.unread.add(file.name)


def _read_answers(answers: list[tuple[str, object]], kind: DocumentKind, source: Source) -> None:
    try:
        found, reason = list((articles_in if kind == "articles" else macros_in)(answers)), ""
    except Unreadable as error:
        found, reason = [], str(error)
    source.found += found
    if answers and not found:
        reason = reason or f"no {kind} here in the shape that Zendesk, Freshdesk or Zammad gives them"
        names = dict.fromkeys(name for name, _ in answers)
        source.found += [Failure(name, reason) for name in names]
        source.unread.update(names)
    elif not any(isinstance(each, Skip) for each in found):  # a page may be an error that was saved
        source.unread |= {name for name, _ in answers} - {
            each.file for each in found if isinstance(each, Document)
        }


def _article(file: InputFile) -> Document:
    page, place = _page(file), PurePosixPath(file.name)
    if not (page.text or page.title):
        raise Unreadable(_EMPTY)
    title = page.title or re.sub(r"[-_\s]+", " ", place.stem).strip()
    internal = page.internal or not _INTERNAL_FOLDERS.isdisjoint(map(plain, place.parent.parts))
    return Document(place.name, title, page.text, page.url, internal, file.name, file.name)


def _page(file: InputFile) -> ArticlePage:
    if file.path.suffix.lower() == ".pdf":
        from suggest_app.importers.pdf_text import pdf_text  # few imports need a child process

        title, text = pdf_text(file)
        page = article_text.from_text(clean_text(text))
        return replace(page, title=clean_text(title) or page.title)
    if file.size > MAX_PAGE_BYTES:
        raise Unreadable(f"larger than the limit of {MAX_PAGE_BYTES // MEGABYTE} MB for one article")
    try:
        text = file.path.read_text(file_encoding(file))
    except (UnicodeError, Unreadable) as error:
        raise Unreadable("not text in one encoding. Save it as UTF-8") from error
    return _PAGES[file.path.suffix.lower()](clean_text(text).strip("\ufeff\x1a"))


def _macros(sheet: Sheet) -> Iterator[Found]:
    title, text = (
        next((column for name in names for column in sheet.columns(name)), None)
        for names in (_TITLES, _TEXTS)
    )
    if title is None or text is None:
        headers = ", ".join(filter(None, sheet.layout.header))[:200]
        raise Unreadable(f'macros need the columns "title" and "text". The columns are: {headers}')
    active = sheet.column("active")
    for _, cells in sheet.rows:
        if active is not None and plain(cells[active]) in ("false", "no", "0"):
            yield Skip("not active")
        else:
            yield macro("", cells[title], as_plain_text(cells[text]), sheet.file.name)
