import csv
import io
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.importers.dates import parse_date
from suggest_app.importers.plain_text import encoding_of
from suggest_app.importers.tables import TableChoices
from suggest_app.workflows.importing import undo

PAIRS = [("Où est ma commande, s’il vous plaît?", 'It says "sent";\nsorry.'), ("Can I pay €20?", "Yes")]
MESSAGES = [
    ["Ticket ID", "Created", "Role", "Public", "Body"],
    ["7", "2024-03-15 09:45", "Agent", "TRUE", "We will swap it."],
    ["8", "2024-03-02 09:35", "Customer", "TRUE", "Do you ship abroad?"],
    ["7", "2024-03-14 09:30", "Customer", "TRUE", "Wrong size"],
    ["7", "2024-03-14 09:40", "Agent", "FALSE", "MARKER"],
    ["8", "2024-03-03 10:35", "Agent", "TRUE", "We do."],
]
FROM_MESSAGES = [("Wrong size", "We will swap it."), ("Do you ship abroad?", "We do.")]


def table(rows, delimiter=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize(
    ("encoding", "delimiter"), [("utf-8", "|"), ("utf-8-sig", ","), ("utf-16", "\t"), ("cp1252", ";")]
)
def test_pairs_as_spreadsheets_save_them(desk, encoding, delimiter):
    rows = [["Support, March"], [], ["", ""], [" QUESTION", "answer "], PAIRS[0], ["", ""], PAIRS[1], []]
    counts = desk.load("export", table(rows, delimiter, encoding))
    assert (desk.pairs, counts.failed, counts.skipped) == (PAIRS, 0, 0)


@pytest.mark.parametrize(
    "header", ["message,reply", "instruction,response", "Body,Answer", "Ticket Description,Resolution"]
)
def test_usual_headers(desk, header):
    desk.load("a.csv", f"{header}\nLate,Sorry\n")
    assert desk.pairs == [("Late", "Sorry")]


@given(st.text(st.characters(codec="utf-8", min_codepoint=160), min_size=1))
def test_utf8_is_never_taken_for_windows_1252(text):
    assert encoding_of(f"question,answer\n{text},b\n".encode()) == "utf_8"


def test_the_first_accent_may_come_late_and_another_code_page_is_refused(desk):
    late = desk.load(
        "a.csv", table([["question", "answer"], ["a" * 600_000, "b"], ["café", "é"]], encoding="cp1252")
    )
    assert (late.failed, desk.pairs[1]) == (0, ("café", "é"))
    other = desk.load("b.csv", table([["question", "answer"], ["Привет", "Здравствуйте"]], encoding="cp1251"))
    mixed = desk.load("c.csv", f"question,answer\ncafé,{'b' * 300_000}\n".encode() + b"cr\xe8me,x\n")
    for counts in other, mixed:
        assert (counts.added, "Save it as CSV UTF-8" in counts.failures[0].reason) == (0, True)


def test_a_row_a_message_in_any_order_with_false_as_text(desk):
    counts = desk.load("a.csv", table(MESSAGES))
    assert (desk.pairs, counts.set_apart) == (FROM_MESSAGES, {"note": 1})


def test_a_workbook_with_typed_cells_and_a_sheet_of_notes(desk):
    book = openpyxl.Workbook()
    book.active.append(["Exported by Sam"])
    sheet = book.create_sheet("Data")
    sheet.append(MESSAGES[0])
    for id, date, role, public, body in MESSAGES[1:]:
        sheet.append([int(id), datetime.fromisoformat(date), role, public == "TRUE", body])
    book.save(saved := io.BytesIO())
    assert desk.load("book", saved.getvalue()).failed == 0
    assert desk.pairs == FROM_MESSAGES
    assert desk.load("a.csv", table(MESSAGES)).added == 0


@pytest.mark.parametrize(
    ("header", "shown", "hidden"),
    [
        ("public", "yes", "no"),
        ("public", "1", ""),
        ("Visibility", "Public", "Internal"),
        ("private", "", "x"),
        ("Internal?", "FALSE", "TRUE"),
        ("Is private note", "no", "yes"),
        ("Visible to customer", "yes", "no"),
        ("Type", "Reply", "Private note"),
        ("Type", "Credit note", "Internal note (agents only)"),
        ("Entry kind", "Reply", "Whisper"),
        ("Comment visibility", "Public", "Internal"),
        ("Audience", "Everyone", "Agents only"),
        ("Privacy", "Public", "Private"),
        ("From", "Jan Noteboom", "InternalNote"),
    ],
)
def test_ways_to_mark_a_private_note(desk, header, shown, hidden):
    rows = [
        ["1", "customer", "Late", shown],
        ["1", "agent", "MARKER", hidden],
        ["1", "agent", "Sorry", shown],
    ]
    desk.load("a.csv", table([["ticket", "role", "text", header], *rows]))
    assert desk.pairs == [("Late", "Sorry")]
    assert "MARKER" not in repr(desk.approved)


def test_the_first_mark_of_a_note_may_come_late(desk):
    rows = [["1", "customer", "Late", ""]] * 70 + [["1", "agent", "MARKER", "yes"]]
    assert desk.load("a.csv", table([["ticket", "role", "text", "Private note?"], *rows])).set_apart == {
        "note": 1
    }


def test_a_cell_that_says_there_is_no_reply_is_no_reply(desk):
    desk.load("a.csv", "question,answer\na,N/A\nb,-\nc,nan\nd,No\n", "tickets")
    assert (desk.pairs, [one.status for one in desk.tickets].count("open")) == ([("d", "No")], 3)


def test_salesforce_mail_is_threaded_by_its_case_and_loses_its_quotes(desk):
    answer = "Sorry\n\nOn Mon, Jan 1, 2024 Ann wrote:\n> Late"
    rows = [["02s1", "500A", "true", "Late<br>and wet"], ["02s2", "500A", "false", answer]]
    desk.load("a.csv", table([["Id", "ParentId", "Incoming", "TextBody"], *rows]))
    assert (desk.pairs, desk.messages[1].original) == ([("Late\nand wet", "Sorry")], answer)
    counts = desk.load("b.csv", table([["Id", "Unusual", "Incoming", "TextBody"], *rows]), "tickets")
    assert "--map conversation=" in counts.failures[0].reason


def test_a_mapping_is_asked_for_and_then_remembered(desk, cli):
    path = desk.write("a.csv", "Nr;Sie;Wir\n1;Hallo?;Ja\n")
    refused = cli("import", path, "--as", "history")
    assert refused.code == 1
    assert "--map message=COLUMN. The columns are: Nr, Sie, Wir" in refused.err
    assert (
        'no column "Du"'
        in cli("import", path, "--as", "history", "--map", "message=Du", "--map", "reply=Wir").err
    )
    assert cli("import", path, "--as", "history", "--map", "message=sie", "--map", "reply=Wir").code == 0
    desk.load("b.csv", "April\nNR,SIE,WIR\n1,Wann?,Morgen\n")
    assert desk.pairs == [("Hallo?", "Ja"), ("Wann?", "Morgen")]


def test_questions_alone_are_tickets_but_no_history(desk):
    text = "Ticket ID,Subject,Description,Status,Full name\n1,Mug,Broken,Open,Ann Lee\n2,Lid,Lost,Closed,Bo\n"
    assert "--map reply=" in desk.load("a.csv", text).failures[0].reason
    desk.load("a.csv", as_="tickets")
    assert [(one.status, one.customer_name) for one in desk.tickets] == [("open", "Ann Lee"), ("done", "Bo")]


def test_zendesks_csv_names_the_export_that_is_needed(desk):
    counts = desk.load(
        "a.csv", "Id,Requester,Assignee,Subject,Status,Via,Replies\n1,Ann,Sam,Mug,Open,Web,2\n"
    )
    assert counts.added == 0
    assert "JSON export" in counts.failures[0].reason


def test_rounded_ids_never_join_strangers(desk):
    counts = desk.load("a.csv", "ticket,role,text\n1.23E+11,customer,Late\n1.23E+11,agent,Sorry\n")
    assert (counts.failed, "rounded" in counts.failures[0].reason) == (2, True)
    desk.load("b.csv", "id,question,answer\n1.23E+11,a,b\n1.23E+11,c,d\n")
    assert desk.threads == [["a", "b"], ["c", "d"]]


def test_a_row_with_too_many_cells_fails_and_typed_quotes_stay(desk):
    counts = desk.load("a.tsv", 'question\tanswer\n"Fragile" it said\tSorry\na\tb\tc\nHi\tHello\n')
    assert desk.pairs == [('"Fragile" it said', "Sorry"), ("Hi", "Hello")]
    assert [failure.where for failure in counts.failures] == ["a.tsv, line 3"]


@pytest.mark.parametrize(
    "text",
    ["2024-03-04T10:30:00+01:00", "04.03.2024 09:30", "4 March 2024 9:30 AM", "04/Mar/24 9:30 AM",
     "2024/03/04 09:30", "4/mär/24 9:30", "45355.395833333",
     "1709544600", "1709544600000", "Mar 4, 2024 4:30 EST"],
)  # fmt: skip
def test_date_spellings(text):
    assert parse_date(text, day_first=True) == datetime(2024, 3, 4, 9, 30, tzinfo=UTC)


def test_day_or_month_first_is_decided_for_the_column_or_asked(desk):
    text = "ticket,date,role,text\n1,02/03/2024,agent,Sorry\n1,03/02/2024,customer,Late\n"
    assert "--day-first" in desk.load("a.csv", text).failures[0].reason
    assert desk.load("a.csv", choices=TableChoices(day_first=True)).added == 2
    assert desk.load("b.csv", text + "2,25/02/2024,customer,Hi\n").added == 1
    assert desk.pairs == [("Late", "Sorry")]
    assert {message.utc_offset for message in desk.messages} == {None}


@pytest.mark.parametrize(
    ("header", "month"),
    [
        ("Summary,Issue key,Reporter,Reporter Id,Created,Description,Comment,Comment,Comment", "Jan"),
        (
            "Resumen,Clave de incidencia,Informador,ID del informador,Creada,Descripción" + ",Comentario" * 3,
            "ene",
        ),
    ],
)
def test_jira_keeps_every_comment_and_learns_from_none_of_the_teams(desk, header, month):
    at = f"27/{month}/22 8:20 AM"
    comments = [f"{at};557:a;MARKER root cause", f"{at};557:a;Reset it; then retry", f"{at};qm:1;Thanks"]
    desk.load(
        "a.csv", table([header.split(","), ["Login", "HELP-1", "Ann", "qm:1", at, "x" * 140_000, *comments]])
    )
    assert [(one.kind, one.text[:20]) for one in desk.messages[1:]] == [
        ("unknown", "MARKER root cause"), ("unknown", "Reset it; then retry"), ("public", "Thanks"),
    ]  # fmt: skip
    assert desk.messages[0].sent_at == datetime(2022, 1, 27, 8, 20, tzinfo=UTC)
    assert (desk.pairs, desk.load("a.csv").added) == ([], 0)


def test_jiras_comments_are_learned_once_the_user_says_that_all_were_public(desk, cli):
    comment = "27/Jan/22 8:20 AM;557:a;Hi [~accountid:qm:1], see [this|https://example.com] !a.png|width=9!"
    rows = [["Summary", "Issue key", "Description", "Comment"], ["Login", "HELP-1", "Locked out", comment]]
    path = desk.write("a.csv", table(rows))
    assert "--jira-all-public" in cli("import", path, "--as", "history").err
    counts = desk.load("a.csv", choices=TableChoices(jira_all_public=True))
    assert (counts.added, desk.pairs) == (0, [("Locked out", "Hi, see this (https://example.com)")])
    undo(desk.workspace, counts.import_id)
    assert (len(desk.messages), desk.pairs) == (2, [])
    assert cli("import", path, "--as", "history", "--jira-all-public").code == 0
    assert (desk.load("a.csv").changed, len(desk.pairs)) == ({}, 1)


@pytest.mark.parametrize("title", ["Customer email", "Customer name"])
def test_joined_files_that_each_count_from_one_join_no_customers(desk, title):
    header = ["id", title, "question", "answer"]
    rows = [header, ["1", "ann@a.example", "Late", "Sorry"], ["1", "", "Well?", "Soon"]]
    rows += [header, ["1", "bo@b.example", "Broken", "A new one"]]
    assert [desk.load("a.csv", table(rows)).added for _ in range(2)] == [6, 0]
    assert desk.threads == [["Late", "Sorry", "Well?", "Soon"], ["Broken", "A new one"]]


@pytest.mark.parametrize(("title", "rows_before"), [("Channel", 0), ("Activity", 0), ("Event type", 70)])
def test_a_note_is_known_under_other_headers(desk, title, rows_before):
    rows = [["Ticket", "Role", title, "Body"], *[["1", "Customer", "Email", "Hi"]] * rows_before]
    rows += [["2", "Customer", "Email", "Late"], ["2", "Agent", "Internal note", "MARKER"]]
    desk.load("a.csv", table([*rows, ["2", "Agent", "Email", "Sorry"]]))
    assert desk.pairs == [("Late", "Sorry")]
