"""Tells what kind of table each sheet is, and hands it to its reader."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from suggest_app.importers import jira, table_rows
from suggest_app.importers.cell_values import id_of, plain, role_of
from suggest_app.importers.column_mapping import Mapping, TableLayout, guess_mapping
from suggest_app.importers.files import UNKNOWN_FORMAT, InputFile, Unreadable
from suggest_app.importers.sheets import Sheet, read_delimited, read_workbook
from suggest_app.importers.threads import Failure, ImportNotice, Item, Member, Person

_TABLE_SUFFIXES = {".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods"}
_USUAL_ENCODINGS = "utf", "ascii", "windows-1252"  # any other is a guess that the user should hear of
_ZENDESK_CSV = "Zendesk's CSV export holds no message text. Use its JSON export, which has the comments"
_PURPOSES = {
    "message": "hold the messages",
    "reply": "hold the team's replies",
    "role": "say who wrote each message",
    "conversation": "tell the conversations apart",
}


@dataclass(frozen=True)
class TableChoices:
    """What the user has said about how tables are to be read."""

    mappings: dict[str, Mapping] = field(default_factory=dict)  # whole ones, by the signature of a header
    columns: dict[str, str] = field(default_factory=dict)  # a field and its header, on top of the guess
    day_first: bool | None = None
    jira_all_public: bool = False  # no comment in the Jira files was internal


@dataclass
class TableReader:
    """Reads the tables of one import, and keeps what the user may want to say about them."""

    choices: TableChoices
    remembered: dict[str, Mapping]  # by the signature of a header
    needs_replies: bool
    layouts: list[TableLayout] = field(default_factory=list)  # of those that a user may map
    chosen: dict[str, Mapping] = field(default_factory=dict)  # the mappings among them that the user made
    has_any: bool = False
    has_jira: bool = False

    def read(self, file: InputFile, is_workbook: bool) -> Iterator[Item]:
        """Read each sheet. One without usual headers is only a notice, if another could be read."""
        refused, any_read = [], False
        known = self.remembered.keys() | self.choices.mappings.keys()
        for sheet in (read_workbook if is_workbook else read_delimited)(file, known):
            self.has_any = True
            try:
                yield from self._read_sheet(sheet)
                any_read = True
                if not sheet.encoding.startswith(_USUAL_ENCODINGS):
                    yield ImportNotice(
                        f"{file.name} was read as {sheet.encoding}. If that garbles it, save it as UTF-8"
                    )
            except Unreadable as error:
                refused.append((sheet.layout, str(error)))
        for layout, reason in refused:
            if any_read and not layout.mapping:
                yield ImportNotice(f"{layout.name} was left out: no usual headers")
            else:
                yield Failure(layout.name, reason)

    def _read_sheet(self, sheet: Sheet) -> Iterator[Item]:
        if sheet.columns("inresponsetotweetid"):
            from suggest_app.importers import twitter  # NumPy takes a while to load

            return twitter.read(sheet, self.choices.day_first)
        if jira.recognises(sheet):
            self.has_jira = True
            return jira.read(sheet, self.choices.day_first, self.choices.jira_all_public)
        return self._read_mapped(sheet)

    def _read_mapped(self, sheet: Sheet) -> Iterator[Item]:
        layout, remembered = sheet.layout, self.remembered.get(sheet.layout.signature)
        own = _users_mapping(layout, self.choices, remembered)
        layout.mapping = own if own is not None else remembered or guess_mapping(layout)
        if not (layout.mapping or _is_regular(layout) or sheet.file.path.suffix.lower() in _TABLE_SUFFIXES):
            raise Unreadable(UNKNOWN_FORMAT)
        if "message" not in layout.mapping and _lists_people(sheet):
            return _members(sheet)
        self.layouts.append(layout)
        if own is None and not remembered:
            _check_resolution(sheet)
        _check(sheet, self.needs_replies)
        if own:
            self.chosen[layout.signature] = own
        return table_rows.read(sheet, self.choices.day_first)


def _users_mapping(layout: TableLayout, choices: TableChoices, remembered: Mapping | None) -> Mapping | None:
    if not choices.columns:
        return choices.mappings.get(layout.signature)
    columns = {plain(title): column for column, title in enumerate(layout.header)}
    named = {
        name: columns[plain(title)]
        for name, title in choices.columns.items()
        if title and plain(title) in columns
    }
    base = remembered or guess_mapping(layout)
    if missing := [title for name, title in choices.columns.items() if title and name not in named]:
        if not named and "message" not in base:
            return None  # another table of the same import, such as a list of users
        raise Unreadable(f'there is no column "{missing[0]}". {_columns_of(layout)}')
    kept = {name: column for name, column in base.items() if column not in named.values()}
    return {name: column for name, column in kept.items() if name not in choices.columns} | named


def _is_regular(layout: TableLayout) -> bool:
    """Tell whether the first rows are all of one width, as prose with commas in it is not."""
    return bool(layout.sample) and all(len(cells) == len(layout.header) > 1 for cells in layout.sample[:10])


def _check_resolution(sheet: Sheet) -> None:
    """Ask about a "Resolution" column. Some teams keep their reply there, and others an internal summary."""
    column, mapping = sheet.column("resolution"), sheet.layout.mapping
    has_answers = mapping.keys() & {"reply", "role", "inbound", "outbound"}
    if column is not None and "message" in mapping and not has_answers:
        title = sheet.layout.header[column]
        raise Unreadable(
            f'"{title}" may hold internal summaries. In the import window, choose it as the reply if '
            f"customers got that text, or else choose None. Or use --map reply={title} or --map reply="
        )


def _check(sheet: Sheet, needs_replies: bool) -> None:
    layout = sheet.layout
    name = _missing_field(layout, needs_replies)
    if name == "message" and len(sheet.columns("requester", "assignee", "subject", "via", "replies")) >= 3:
        raise Unreadable(_ZENDESK_CSV)
    if name:
        cure = f"Choose it in the import window, or with --map {name}=COLUMN"
        raise Unreadable(f"no column is known to {_PURPOSES[name]}. {cure}. {_columns_of(layout)}")


def _missing_field(layout: TableLayout, needs_replies: bool) -> str | None:
    mapping = layout.mapping
    if "message" not in mapping:
        return "message"
    if "reply" in mapping:
        return None
    if layout.has_a_row_a_message:
        only_questions = not needs_replies and not mapping.keys() & {"role", "inbound", "outbound"}
        return None if "conversation" in mapping or only_questions else "conversation"
    ids = layout.values(mapping["conversation"]) if "conversation" in mapping else []
    return "role" if len(set(ids)) < len(ids) else "reply" if needs_replies else None


def _columns_of(layout: TableLayout) -> str:
    return f"The columns are: {', '.join(filter(None, layout.header))[:200]}"


def _lists_people(sheet: Sheet) -> bool:
    has_columns = sheet.columns("id") and sheet.columns("role") and sheet.columns("name", "email")
    return bool(has_columns) and not sheet.columns("ticketid")


def _members(sheet: Sheet) -> Iterator[Member]:
    columns = [sheet.column(title) for title in ("name", "email", "id", "role")]
    for _, cells in sheet.rows:
        name, email, id, role = ("" if column is None else cells[column].strip() for column in columns)
        yield Member(Person(name, email, id_of(id)), role_of(role) or "user")
