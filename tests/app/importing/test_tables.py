import csv
import io
import random
from datetime import UTC, datetime

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.importers.csv_files import file_encoding
from suggest_app.importers.dates import parse_date
from suggest_app.importers.files import InputFile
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
    "header", ["message,reply", "instruction,response", "Body,Answer", "Ticket Description,Reply"]
)
def test_usual_headers(desk, header):
    desk.load("a.csv", f"{header}\nLate,Sorry\n")
    assert desk.pairs == [("Late", "Sorry")]


@given(text=st.text(st.characters(codec="utf-8", min_codepoint=160), min_size=1))
def test_utf8_is_never_taken_for_a_code_page(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "utf8.csv").write_text(f"question,answer\n{text},b\n", "utf-8")
    assert file_encoding(InputFile(path, path.name)) == "utf-8"


@pytest.mark.parametrize("rows_before", [0, 5000])
@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Przesyłka została wysłana dziś rano."),
        ("cp1250", "Kde je můj balík? Zásilka byla odeslána."),
        ("cp1251", "Здравствуйте, где моя посылка?"),
        ("cp1252", "Can I pay €20 at the café?"),
        ("cp1253", "Πού είναι το δέμα μου;"),
        ("cp1254", "Siparişiniz bu sabah gönderildi, yarın ulaşır."),
        ("cp932", "荷物はどこですか。今朝発送しました。"),
        ("gbk", "我的包裹在哪里？今天早上已发货。"),
        ("utf-16-le", "Grüße"),
    ],
)
def test_a_code_page_is_known_however_late_its_first_letter_comes(tmp_path, encoding, text, rows_before):
    whole = (
        "Question;Reply\n" + "Where is my order?;We sent it this morning, sorry for the wait.\n" * rows_before
    )
    (path := tmp_path / "a.csv").write_text(whole := f"{whole}{text};{text}\n", encoding)
    assert path.read_text(file_encoding(InputFile(path, path.name))) == whole


def test_an_unusual_code_page_is_named(desk):
    pair = "Gdzie jest moja przesyłka?", "Została wysłana dziś rano."
    counts = desk.load("a.csv", table([["question", "answer"], pair], ";", "cp1250"))
    assert (desk.pairs, "read as windows-1250" in counts.notices[0]) == ([pair], True)


def test_an_accent_at_the_end_of_a_long_cell_is_seen(desk):
    desk.load("a.csv", table([["question", "answer"], ["a" * 600_000, "café"]]))
    assert desk.pairs[0][1] == "café"


@pytest.mark.parametrize("order", [1, -1])
def test_utf8_joined_to_a_code_page_is_refused(desk, order):
    rows = [f"café,{'b' * 300_000}\n".encode(), b"cr\xe8me,x\n"]
    counts = desk.load("a.csv", b"question,answer\n" + b"".join(rows[::order]))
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
        ("Direction", "outbound", "internal"),
        ("Direction", "Outgoing", "sideways"),
        ("isInternal", "0", "1"),
        ("IS_PRIVATE", "f", "perhaps"),
        ("Agents only", "", "yes"),
        ("Hidden from customer", "no", "✓"),
        ("Public or private", "Public", "Tier 2"),
        ("Not public", "no", "yes"),
        ("Sent to customer", "Y", "N"),
        ("Customer-facing", "yes", "no"),
        ("Visible to", "Customer", "Tier 2"),
        ("Comment visibility", "Public", "Level 3"),
        ("Message type", "Public reply", "Huddle"),
        ("Tags", "Release notes", "internal"),
        ("Whatever", "", "Internal note"),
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


def test_every_column_that_marks_notes_counts_however_late(desk):
    header = ["ticket", "role", "text", "Private", "Internal", "Type", "Channel", "Visible to"]
    plain = ["no", "no", "Question", "Email", "All"]
    rows = [["1", "customer", "Late", *plain]] * 70
    for place, value in enumerate(["yes", "yes", "Note", "Note", "Tier 2"]):
        rows.append(["1", "agent", f"MARKER {place}", *plain[:place], value, *plain[place + 1 :]])
    counts = desk.load("a.csv", table([header, *rows]))
    assert counts.set_apart == {"note": 4, "unknown": 1}
    assert '"Tier 2" under "Visible to"' in counts.notices[0]


def test_columns_that_only_sound_like_marks_hide_nothing(desk):
    about = {
        "Internal ID": "A7",
        "Customer type": "Private",
        "Internal notes": "Call her",
        "Category": "Release notes",
    }
    about |= {"Public URL": "https://example.com", "Source": "System", "Status": "Open", "Notes": "VIP"}
    rows = [["1", "customer", "Late", *about.values()], ["1", "agent", "Sorry", *about.values()]]
    desk.load("a.csv", table([["ticket", "role", "text", *about], *rows]))
    assert desk.pairs == [("Late", "Sorry")]


def test_none_is_an_answer_and_a_placeholder_is_counted(desk):
    counts = desk.load("a.csv", "question,answer,name\na,None,Nan\nb,NA,\nc,0,\nd,none,\ne,N/A,NULL\n")
    assert ([reply for _, reply in desk.pairs], counts.skipped) == (["None", "NA", "0", "none"], 1)
    assert (desk.tickets[0].customer_name, desk.tickets[-1].customer_name or "") == ("Nan", "")


@pytest.mark.parametrize(
    ("header", "day", "asked", "answered"),
    [
        ("Date,Time", "2024-03-04", "09:00", "13:30:00"),
        ("Created date,Created time", "3/4/2024 12:00:00 AM", "9 a.m.", "1:30 PM"),
        ("Datum,Uhrzeit", "04.03.2024", "9.00", "13.30 Uhr"),
        ("Day,Time (UTC)", "45355", "0.375", "0,5625"),
        ("Date,Heure", "2024-03-04 00:00:00", "9h00", "15:30 GMT+2"),
    ],
)
def test_a_date_and_a_time_in_two_columns(desk, header, day, asked, answered):
    rows = [["1", "0:05", day, answered, "agent", "Sorry"], ["1", "0:09", day, asked, "customer", "Late"]]
    desk.load("a.csv", table([["ticket", "Handle time", *header.split(","), "role", "text"], *rows]))
    assert [(one.text, f"{one.sent_at:%H:%M}") for one in desk.messages] == [
        ("Late", "09:00"),
        ("Sorry", "13:30"),
    ]


@pytest.mark.parametrize("listing", ["oldest first", "newest first", "sorted by a spreadsheet"])
@pytest.mark.parametrize("longest_gap", [0, 1])
def test_rows_with_dates_only_keep_their_order_however_the_file_is_listed(desk, listing, longest_gap):
    chance, rows, threads = random.Random(1), [], []
    for id in range(1, 9):
        threads.append([f"Message {turn} of {id}" for turn in range(chance.randint(2, 5))])
        day = id
        for turn, text in enumerate(threads[-1]):
            rows.append([id, f"2024-03-{day:02}", ("customer", "agent")[turn % 2], text])
            day += chance.randint(0, longest_gap)
    rows.sort(key=lambda row: row[1], reverse=listing == "sorted by a spreadsheet")
    rows = rows[::-1] if listing == "newest first" else rows
    counts = desk.load("a.csv", table([["ticket", "date", "role", "text"], *rows]))
    assert (sorted(desk.threads), counts.notices) == (threads, [])


def test_an_order_that_is_only_a_guess_is_announced(desk):
    counts = desk.load(
        "a.csv", "ticket,date,role,text\n1,2024-03-04,agent,Sorry\n1,2024-03-04,customer,Late\n"
    )
    assert (desk.pairs, "listed newest first" in counts.notices[0]) == ([("Late", "Sorry")], True)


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


def test_a_resolution_is_a_reply_only_once_the_user_says_so(desk, cli):
    path = desk.write("a.csv", "Description,Resolution\nLate,Known complainer\n")
    for as_ in ("history", "tickets"):
        assert "internal summaries" in desk.load("a.csv", as_=as_).failures[0].reason and not desk.messages
    assert cli("import", path, "--as", "tickets", "--map", "reply=").code == 0 and desk.threads == [["Late"]]
    path = desk.write("b.csv", "Question,Resolution\nLost,We sent another\n")
    assert cli("import", path, "--as", "history", "--map", "reply=Resolution").code == 0
    desk.load("c.csv", "Question,Resolution\nWet,Dry it\n")
    assert desk.pairs == [("Lost", "We sent another"), ("Wet", "Dry it")]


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
     "1709544600", "1709544600000", "Mar 4, 2024 4:30 EST", "Mon Mar 04 2024 11:30:00 GMT+0200",
     "Mon Mar 04 2024 04:30:00 GMT-0500 (Eastern Standard Time)", "2024-03-04 11:30 UTC+2",
     "4/3/2024 15:00 (GMT+05:30)", "2024-03-04 06:30:00 UTC\u221203:00",
     "2024-03-04T10:30+01:00[Europe/Paris]",
     "Mon 04/03/2024 09:30", "09:30 04/03/2024", "2024-03-04 11:30 EET", "2024-03-04T11:30:00GMT+02:00"],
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
