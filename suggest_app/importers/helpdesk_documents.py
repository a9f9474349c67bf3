"""Reads the help articles and macros in the JSON of Zendesk, Freshdesk and Zammad.

The functions take parsed JSON, so a file and a live helpdesk's answers are read alike. An article is
internal unless the JSON shows that anyone may read it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime

from store.keys import now
from suggest_app.importers.article_text import laid_out
from suggest_app.importers.json_records import Record, at, each, text_of
from suggest_app.importers.plain_text import html_to_text
from suggest_app.importers.threads import ImportNotice, Skip, clean_text
from suggest_app.placeholders import has_conditions, with_slots

_FRESHDESK_PUBLISHED, _FRESHDESK_EVERYONE = 2, 1  # an article's status, and its folder's visibility
_MAX_WRAPPING = 4  # levels of lists and objects around a record
_UNKNOWN_FOLDER = (
    "Some Freshdesk articles are kept as internal, as the files do not say who may read their folder. "
    "Import the JSON of the folders with them"
)
_NO_BODY = "Zammad left out the text. Fetch the answer with include_contents"


@dataclass(frozen=True)
class Document:
    """A help article or a macro, as a reader found it."""

    id: str
    title: str
    text: str
    url: str = ""
    internal: bool = False
    file: str = ""  # that it is from
    long_id: str = ""  # used where two share an id: a file's path, or an id with its language


Found = Document | Skip | ImportNotice
Answers = Iterable[tuple[str, object]]  # parsed JSON, each value with the name of the file that held it


def articles_in(answers: Answers) -> Iterator[Found]:
    """Read articles. Freshdesk's folders and Zammad's texts may be in other answers than their articles."""
    records = [(file, record) for file, value in answers for record in _records(value)]
    folders = {text_of(one["id"]): one["visibility"] for _, one in records if {"id", "visibility"} <= {*one}}
    assets: defaultdict[str, dict[str, tuple[str, Record]]] = defaultdict(dict)
    for file, record in records:
        if "title" in record and "body" in record:
            yield _zendesk_article(record, file)
        elif "title" in record and "description" in record and "status" in record:
            yield from _freshdesk_article(record, folders, file)
        for table in filter(_is_zammad_table, record):
            assets[table].update({key: (file, at(record, table, key)) for key in at(record, table)})
    yield from _zammad_articles(assets)


def macros_in(answers: Answers) -> Iterator[Found]:
    """Read Zendesk's macros, Freshdesk's canned responses and Zammad's text modules."""
    for file, record in ((file, record) for file, value in answers for record in _records(value)):
        if not record.keys() & {"actions", "content", "content_html", "text", "perform"}:
            continue
        actions = {text_of(one.get("field")): one.get("value") for one in each(record.get("actions"))}
        if record.get("active") is False:
            yield Skip("not active")
        elif text_of(actions.get("comment_mode_is_public")).lower() in ("false", "0"):
            yield Skip("it writes a private note")
        else:
            title = text_of(record.get("title") or record.get("name"))
            yield macro(text_of(record.get("id")), title, _macro_text(record, actions), file)


def macro(external_id: str, title: str, text: str, file: str) -> Document | Skip:
    """Make a macro whose placeholders are slots. Without an id, its title identifies it."""
    if has_conditions(text):
        return Skip("its wording depends on conditions that only the helpdesk can judge")
    text = with_slots(clean_text(text).replace("\r\n", "\n").strip())
    title = " ".join((clean_text(title).strip() or text[:60]).split())
    return Document(external_id or title, title, text, file=file)


def _records(value: object, depth: int = 0) -> Iterator[Record]:
    """Yield the records within whatever wraps them, such as {"articles": [...]}."""
    if isinstance(value, dict) and (
        (value.keys() & {"title", "name"} and "assets" not in value) or any(map(_is_zammad_table, value))
    ):
        if "id" in value or depth == 0 or value.keys().isdisjoint({"body", "description"}):
            yield value
    elif isinstance(value, dict | list) and depth < _MAX_WRAPPING:
        for part in value.values() if isinstance(value, dict) else value:
            yield from _records(part, depth + 1)


def _is_zammad_table(key: str) -> bool:
    return key.startswith("KnowledgeBase")


def _article(record: Record, body: object, url: object, is_public: bool, file: str, version: str) -> Document:
    title, link = " ".join(text_of(record.get("title")).split()), text_of(url)
    link = link if link.startswith(("https://", "http://")) else ""
    name = text_of(record.get("id")) or title
    return Document(
        name, title or name, laid_out(text_of(body), link), link, not is_public, file, f"{name}/{version}"
    )


def _zendesk_article(record: Record, file: str) -> Document:
    segments = [record[key] for key in ("user_segment_id", "user_segment_ids") if key in record]
    is_public = record.get("draft") is False and bool(segments) and not any(segments)
    locale = text_of(record.get("locale"))
    return _article(record, record["body"], record.get("html_url"), is_public, file, locale)


def _freshdesk_article(record: Record, folders: dict[str, object], file: str) -> Iterator[Found]:
    visibility = at(record, "folder").get("visibility") or record.get("folder_visibility")
    visibility = visibility or folders.get(text_of(record.get("folder_id")))
    is_published = record["status"] == _FRESHDESK_PUBLISHED
    if is_published and visibility is None:
        yield ImportNotice(_UNKNOWN_FOLDER)
    is_public = is_published and visibility == _FRESHDESK_EVERYONE
    language = text_of(record.get("language"))
    yield _article(record, record["description"], record.get("url"), is_public, file, language)


def _zammad_articles(assets: dict[str, dict[str, tuple[str, Record]]]) -> Iterator[Found]:
    def row(table: str, key: object) -> Record:
        return assets[f"KnowledgeBase{table}"].get(text_of(key), ("", {}))[1]

    is_online = all(base.get("active") is not False for _, base in assets["KnowledgeBase"].values())
    for key, (file, translation) in assets["KnowledgeBaseAnswerTranslation"].items():
        answer = row("Answer", translation.get("answer_id"))
        content = row("AnswerTranslationContent", translation.get("content_id", key))
        if _has_come(answer.get("archived_at")):
            yield Skip("archived")
        elif "body" not in content:
            yield Skip(_NO_BODY)
        else:
            record = translation | {"id": translation.get("answer_id")}
            is_public = is_online and _has_come(answer.get("published_at"))
            yield _article(record, content["body"], "", is_public, file, key)


def _has_come(moment: object) -> bool:
    """Tell whether a time has passed. Zammad dates a planned publication in the future."""
    try:
        return datetime.fromisoformat(text_of(moment)) <= now()
    except (ValueError, TypeError):
        return False


def _macro_text(record: Record, actions: Record) -> str:
    plain = actions.get("comment_value") or record.get("text")
    plain = plain[-1] if isinstance(plain, list) else plain  # Zendesk may put a channel first
    if markup := actions.get("comment_value_html") or record.get("content_html"):
        return html_to_text(text_of(markup))
    content = text_of(plain or record.get("content"))
    return as_plain_text(content)


def as_plain_text(text: str) -> str:
    """Lay out a macro that is HTML, as Zammad's are once they have two lines. Leave any other as it is."""
    is_html = any(tag in text.lower() for tag in ("<br", "</p>", "</div>", "</a>", "</li>", "</b>", "&nbsp;"))
    return html_to_text(text) if is_html else text
