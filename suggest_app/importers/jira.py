"""Reads Jira's CSV, which has a row for each issue and a column for each comment.

It does not say which comments were internal, so the team's are of unknown visibility, unless the user
says that all were public.
"""

import re
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter

from suggest_app.importers.dates import DateColumn
from suggest_app.importers.files import Unreadable
from suggest_app.importers.sheets import Sheet
from suggest_app.importers.spool import Spool
from suggest_app.importers.threads import (
    Attachment,
    ImportNotice,
    Item,
    Kind,
    Person,
    Post,
    Role,
    Thread,
    clean_text,
)

# Headers follow the language of Jira's menus: English, Spanish, German, French.
_KEY = "issuekey", "clavedeincidencia", "vorgangsschlüssel", "clédeticket"
_COMMENT = "comment", "comentario", "kommentar", "commentaire"
_ATTACHMENT = "attachment", "adjunto", "archivoadjunto", "anhang", "piècejointe"
_FIELDS = {
    "key": _KEY,
    "summary": ("summary", "resumen", "zusammenfassung", "résumé"),
    "description": ("description", "descripción", "beschreibung"),
    "reporter": ("reporter", "informador", "autor", "rapporteur"),
    "reporter_id": ("reporterid", "iddelinformador", "autorid", "iddurapporteur"),
    "created": ("created", "creada", "erstellt", "création"),
    "resolved": ("resolved", "resuelta", "erledigt", "résolu"),
}
_HOW_TO_LEARN = (
    "Jira does not say which comments were internal. If none was, say so in the import window, "
    "or import again with --jira-all-public"
)
_LINK = re.compile(r"\[([^\[\]|\n]*)\|(https?://[^\[\]|\s]+)(?:\|[\w-]+)?\]")
_MARKUP = re.compile(  # a mention, a picture, an attachment, or the tags around a block
    r" ?\[[~^][^\[\]\n]*\]| ?![^!\s][^!\n]{0,200}\.(?:png|jpe?g|gif)(?:\|[^!\n]{0,200})?!"
    r"|\{(?:code|noformat|quote|color|panel)(?::[^{}\n]*)?\}"
)

Comment = list[str]  # date, author, text


def recognises(sheet: Sheet) -> bool:
    return bool(sheet.columns(*_KEY) and sheet.columns(*_FIELDS["summary"]))


def read(sheet: Sheet, day_first: bool | None, all_public: bool) -> Iterator[Item]:
    columns = {name: sheet.column(*titles) for name, titles in _FIELDS.items()}
    comment_columns, calendar = sheet.columns(*_COMMENT), DateColumn(sheet.layout.name, day_first)
    if columns["description"] is None and not comment_columns:
        raise Unreadable('this Jira export holds no message text. Use "Export CSV (all fields)"')
    file_columns = sheet.columns(*_ATTACHMENT)
    kind: Kind = "public" if all_public else "unknown"
    with Spool[tuple[dict[str, str], list[Comment], list[str]]]() as spool:
        for _, cells in sheet.rows:
            issue = {
                name: "" if column is None else clean_text(cells[column]).strip()
                for name, column in columns.items()
            }
            comments = [
                _split(clean_text(cells[column])) for column in comment_columns if cells[column].strip()
            ]
            for date in _dates(issue, comments):
                calendar.observe(date)
            if issue["key"] and (comments or issue["description"] or issue["created"]):  # not a footer
                spool.add((issue, comments, [clean_text(cells[column]).strip() for column in file_columns]))
        calendar.settle(_dates(issue, comments) for issue, comments, _ in spool)
        yield from (_thread(*parts, calendar, kind) for parts in spool)
    yield from calendar.notices()
    if comment_columns and not all_public:
        yield ImportNotice(_HOW_TO_LEARN)


def _split(cell: str) -> Comment:
    parts = cell.split(";", 2)
    return parts if len(parts) == 3 and any(map(str.isdigit, parts[0])) else ["", "", cell]


def _dates(issue: dict[str, str], comments: list[Comment]) -> list[str]:
    return [issue["created"], *(comment[0] for comment in comments)]


def _thread(
    issue: dict[str, str], comments: list[Comment], files: list[str], calendar: DateColumn, kind: Kind
) -> Thread:
    reporter = Person(issue["reporter"], id=issue["reporter_id"])
    opening = issue["description"] or issue["summary"]
    posts = [_post("user", opening, calendar.read(issue["created"]), reporter, "public")]
    for date, author, text in comments:
        is_reporter = bool(author) and author in (reporter.id, reporter.name)
        on_portal = author.startswith("qm:")  # only they cannot write an internal comment
        role: Role = "user" if is_reporter or on_portal else "assistant"
        person = reporter if is_reporter else Person(id=author)
        posts.append(_post(role, text, calendar.read(date), person, "public" if on_portal else kind))
    for cell in filter(None, files):
        _attach(cell, posts)
    if all(post.sent_at for post in posts):
        posts.sort(key=attrgetter("sent_at"))
    return Thread("jira", issue["key"], posts, issue["summary"], reporter, bool(issue["resolved"]))


def _attach(cell: str, posts: list[Post]) -> None:
    """Attach a file (date;author;name;link) to the first message that names it, or the opening."""
    about, _, link = cell.rpartition(";")
    name = about.split(";", 2)[-1] or link.rpartition("/")[2]
    post = next((post for post in posts if name in (post.original or post.text)), posts[0])
    post.attachments += (Attachment(name, "", link=link, stated_size=0),)


def _post(role: Role, markup: str, at: datetime | None, author: Person, kind: Kind) -> Post:
    text = _LINK.sub(lambda link: link[2] if link[1] in ("", link[2]) else f"{link[1]} ({link[2]})", markup)
    text = _MARKUP.sub("", text).strip() or markup
    return Post(role, text, "", at, author, kind, None if text == markup else markup)
