import io
import tracemalloc
import zipfile

import openpyxl
import pytest

from suggest_app.channels.clipboard import add_ticket
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_MESSAGE_CHARACTERS
from suggest_app.workflows import drafts
from suggest_app.workflows.importing import import_paths, past_imports, preview, undo


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_folders_and_zips_are_read_by_content_without_their_clutter(desk):
    desk.write("all/a.csv", desk.line("1", "Hi", "Hello"))
    desk.write("all/.DS_Store", b"\0\0\0")
    desk.write(
        "all/in/b.zip", zipped({"../../c.json": "question,answer\nLate,Sorry\n", "__MACOSX/c": "\0", "d": ""})
    )
    counts = desk.load("all")
    assert sorted(desk.pairs) == [("Hi", "Hello"), ("Late", "Sorry")]
    assert [(failure.where, failure.reason) for failure in counts.failures] == [
        ("all/in/b.zip/d", "the file is empty")
    ]


REFUSED = {
    "Outlook's own format": b"!BDN" + bytes(100),
    "not a format": b"\x89PNG\r\n\x1a\n" + bytes(100),
    "damaged": zipped({"a": "a" * 1000})[:50],
    "not a readable workbook": zipped({"xl/workbook.xml": "oops"}),
    "Office document": zipped({"[Content_Types].xml": ""}),
    "nested past the limit of 2": zipped({"b": zipped({"c": zipped({"d": ""})})}),
    "nested past the limit of 30": b"<helpdesk-tickets>" + b"<a>" * 100,
    "entities": b'<!DOCTYPE a [<!ENTITY b "c">]><helpdesk-tickets>&b;</helpdesk-tickets>',
    "500,000 tags": b"<helpdesk-tickets><helpdesk-ticket>" + b"<a/>" * 600_000,
    "3,000,000 parts": b'{"messages": [' + b"[]," * 1_600_000,
    "16,384 columns": b"question,answer" + b",x" * 20_000,
    "packed in an unusual way": zipped({"a.csv": "a"}, zipfile.ZIP_BZIP2),
    "folders nested": zipped({"a/" * 2000 + "b": "c"}),
    "2 MB for a ZIP of its size": zipped({"a.csv": "a,b\n" * 600_000}),
    "wider than the limit": b"question,answer\n" + (b'"\n",' + b"," * 1000) * 1200,
    "row at line 2 is longer than the limit of 50 MB": (
        'question,answer\nHi,"' + "😀\n" * 700_000 + '"'
    ).encode(),
    "empty lines": b"question,answer\n" + b"\n" * 1_200_000,
    "broken XML": b"<helpdesk-tickets><a></b>",
    "2,000,000 characters": b"question,answer\n" + b"a" * (MAX_MESSAGE_CHARACTERS + 1) + b",\n",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_its_cause(desk, cause):
    counts = desk.load("file", REFUSED[cause])
    assert counts.added == 0
    assert cause in counts.failures[0].reason


def test_a_zip_past_the_limit_is_not_unpacked(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.files.MAX_UNPACKED_BYTES", 1000)
    assert (
        "unpacks to more than"
        in desk.load("a.zip", zipped({"a": "a" * 600, "b": "b" * 600})).failures[0].reason
    )


def test_zips_in_a_zip_share_its_limit(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.files.MAX_UNPACKED_BYTES", 10_000)
    inner = [zipped({"a.jsonl": desk.line(id, "a" * 6000)}) for id in "12"]
    counts = desk.load("a.zip", zipped(dict(zip("bc", inner, strict=True))))
    assert (counts.added, [failure.where for failure in counts.failures]) == (1, ["a.zip/c"])


def test_a_file_of_nothing_but_failures_is_given_up(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.files.MAX_FAILURES", 5)
    counts = desk.load("a.jsonl", desk.line("1", "Hi") + "{}\n{\n" * 50)
    assert (counts.added, counts.failed, "given up at line 6" in counts.failures[-1].reason) == (1, 6, True)


def test_a_line_past_the_limit_costs_only_itself(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.files.MAX_RECORD_BYTES", 40_000)
    counts = desk.load("a.jsonl", desk.line("1", "Hi") + desk.line("2", "a" * 200_000) + desk.line("3", "Hi"))
    assert (counts.added, [failure.where for failure in counts.failures]) == (2, ["a.jsonl, line 2"])


@pytest.mark.parametrize(
    ("before", "after", "copies"),
    [
        ("question,answer\n", ",Yes\n", 1),
        ('{"messages": [{"role": "user", "content": "', '"}]}\n', 3),
        ('[\n{"messages": [{"role": "user", "content": "', '"}]}\n]', 3),
    ],
    ids=["table", "lines", "list"],
)
def test_a_huge_line_with_an_emoji_is_not_copied_over_and_over(desk, before, after, copies):
    """The emoji makes each character of a copy take four bytes."""
    characters = 13_000_000
    desk.write("huge", f"{before}😀{'word ' * (characters // 5)}{after}")
    tracemalloc.start()
    try:
        counts, peak = desk.load("huge"), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "longer than the limit" in counts.failures[0].reason and peak < copies * 4 * characters


def test_a_stray_cell_in_the_far_corner_of_a_sheet_is_refused(desk):
    book = openpyxl.Workbook()
    book.active.append(["question", "answer"])
    book.active["XFD1048576"] = "stray"
    book.save(saved := io.BytesIO())
    assert "cell far from" in desk.load("a.xlsx", saved.getvalue()).failures[0].reason


def test_a_wrong_path_is_one_line_and_imports_nothing(desk, cli):
    run = cli("import", desk.write("a.jsonl", desk.line("1", "Hi")), desk.folder / "b", "--as", "tickets")
    assert (run.code, run.err.count("\n"), desk.messages) == (1, 1, [])


def test_a_preview_shows_ten_pairs_and_saves_nothing(desk):
    path = desk.write("a.jsonl", "".join(desk.line(str(n), f"Q{n}", f"A{n}") for n in range(300)))
    assert preview(desk.workspace, [path], "history").pairs([]) == [(f"Q{n}", f"A{n}") for n in range(10)]
    assert desk.messages == []


def test_a_cancelled_import_leaves_nothing(desk, monkeypatch):
    monkeypatch.setattr("suggest_app.importers.saving.BATCH_BYTES", 100_000)
    path = desk.write("a.jsonl", "".join(desk.line(str(n), "Hi") for n in range(2100)))

    def interrupt(_progress):
        if desk.messages:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_paths(desk.workspace, [path], "tickets", on_progress=interrupt)
    assert (desk.tickets, past_imports(desk.workspace)) == ([], [])


@pytest.mark.on_both
def test_undo_gives_older_tickets_their_state_back(desk):
    desk.load("a.jsonl", desk.line("1", "Hi", "Hello"), "tickets")
    before = desk.tickets, desk.messages
    counts = desk.load("b.jsonl", desk.line("1", "Hi", "Hello", "More") + desk.line("2", "New"), "tickets")
    assert undo(desk.workspace, counts.import_id).removed == 2
    assert (desk.tickets, desk.messages) == before
    assert desk.load("b.jsonl").added == 2
    with pytest.raises(UserError, match="no import"):
        undo(desk.workspace, counts.import_id)


def test_undo_keeps_what_later_work_stands_on(desk, cli):
    first = desk.load("a.jsonl", "".join(desk.line(id, f"Hi {id}") for id in "123"), "tickets")
    assert cli("reply", "1", "--text", "Hello").code == 0
    second = desk.load("b.jsonl", desk.line("2", "Hi 2", "Hello"), "tickets")
    assert cli("imports", "--undo", first.import_id, "--json").rows == [{"removed": 1, "kept": 2}]
    undo(desk.workspace, second.import_id)
    assert desk.threads == [["Hi 1", "Hello"]]


@pytest.mark.on_both
def test_undo_keeps_what_a_later_file_held_until_that_is_undone_too(desk):
    lines = [desk.line(id, f"Hi {id}", "Hello") for id in "123"]
    first = desk.load("all.jsonl", "".join(lines))
    second = desk.load("some.jsonl", lines[0] + desk.line("2", "Hi 2"))
    third = desk.load("one.jsonl", lines[0])
    assert (second.has_news, undo(desk.workspace, first.import_id).kept) == (False, 3)
    assert desk.threads == [["Hi 1", "Hello"], ["Hi 2"]]
    undo(desk.workspace, second.import_id)
    assert desk.pairs == [("Hi 1", "Hello")]
    assert (undo(desk.workspace, third.import_id).removed, desk.tickets) == (2, [])


@pytest.mark.on_both
def test_a_file_that_was_imported_twice_is_undone_once(desk):
    other = desk.load("b.jsonl", desk.line("2", "Bye"))
    first = desk.load("a.jsonl", desk.line("1", "Hi"))
    assert desk.load("a.jsonl").import_id is None
    desk.load("a.jsonl", desk.line("2", "Bye"))  # the same name and size, but another file
    for counts in first, other:
        undo(desk.workspace, counts.import_id)
    assert desk.threads == [["Bye"]]


@pytest.mark.on_postgresql
def test_undo_keeps_what_an_agents_file_held(desk, colleague):
    first = desk.load("a.jsonl", desk.line("1", "Hi") + desk.line("2", "Bye"), "tickets")
    import_paths(colleague(), [desk.write("b.jsonl", desk.line("1", "Hi"))], "tickets")
    undo(desk.workspace, first.import_id)
    assert desk.threads == [["Hi"]]


def test_undo_keeps_a_ticket_with_a_draft(desk):
    counts = desk.load("a.jsonl", desk.line("1", "Hi") + desk.line("2", "Hello"), "tickets")
    drafts.save(desk.workspace, desk.tickets[0].id, drafts.Draft("Half a sente"))
    assert (undo(desk.workspace, counts.import_id).kept, desk.threads) == (1, [["Hi"]])


@pytest.mark.on_postgresql
def test_an_agent_imports_tickets_but_no_history_and_undoes_nothing(desk, colleague):
    agent, path = colleague(), desk.write("a.jsonl", desk.line("1", "Hi"))
    with pytest.raises(UserError, match="supervisor"):
        import_paths(agent, [path], "history")
    with pytest.raises(UserError, match="supervisor"):
        undo(agent, import_paths(agent, [path], "tickets").import_id)
    assert desk.threads == [["Hi"]]


def test_a_pasted_ticket_is_open_and_not_listed_as_an_import(desk):
    ids = [add_ticket(desk.workspace, "Late") for _ in range(2)]
    assert [(ticket.id, ticket.status) for ticket in desk.tickets] == [(id, "open") for id in ids]
    assert past_imports(desk.workspace) == []
    with pytest.raises(UserError, match="no text"):
        add_ticket(desk.workspace, " ")


def test_a_zip_whose_files_would_overwrite_each_other_is_refused(desk):
    twice = zipped({"a.jsonl": desk.line("1", "Hi"), "./a.jsonl": desk.line("2", "Hello")})
    assert "the same name" in desk.load("a.zip", twice).failures[0].reason
