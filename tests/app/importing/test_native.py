import json

import pytest

from suggest_app.importers.files import InputFile
from suggest_app.importers.json_records import read_records


def test_the_command_counts_messages_and_a_second_import_adds_nothing(desk, cli):
    path = desk.write("a.jsonl", desk.line("1", "Hi", "Hello") + desk.line(None, "Late", "Sorry", "OK"))
    first, second = (cli("import", path, "--as", "history", "--json") for _ in range(2))
    assert first.rows == [{"added": 5, "already_present": 0, "skipped": 0, "failed": 0}]
    assert second.rows == [{"added": 0, "already_present": 5, "skipped": 0, "failed": 0}]
    assert {ticket.status for ticket in desk.tickets} == {"history"}
    assert len(cli("imports", "--json").rows) == 1


def test_tickets_are_open_only_while_they_wait_for_an_agent(desk):
    customer = {"name": "Zoë", "email": "Zoe@example.com"}
    lines = desk.line("1", "Hi", subject="Café", customer=customer) + desk.line("2", "Hi", "Hello")
    desk.load("a.jsonl", lines, "tickets")
    waiting, answered = desk.tickets
    assert (waiting.status, waiting.subject, waiting.preview) == ("open", "Café", "Hi")
    assert (waiting.customer_name, waiting.customer_address) == ("Zoë", "zoe@example.com")
    assert answered.status == "waiting"


@pytest.mark.parametrize(
    "bad",
    [
        b'{"id": "2", "messages": [{"role"',
        b"oops",
        b"[1, 2]",
        b'{"messages": "Hi"}',
        b'{"messages": []}',
        b'{"messages": [{"role": "king", "content": "Hi"}]}',
        b'{"messages": [{"role": "user", "content": null}]}',
        b'{"messages": [{"role": "user", "content": "caf\xe9"}]}',
        b'{"messages": ' + b"[" * 100_000,
    ],
    ids=lambda bad: ascii(bad[:50]),
)
@pytest.mark.parametrize("place", [0, 2])
def test_a_bad_line_is_reported_with_its_number_and_the_rest_goes_in(desk, bad, place):
    lines = [desk.line(id, "Hi", id).encode() for id in "ab"]
    lines.insert(place, bad + b"\n")
    counts = desk.load("a.jsonl", b"".join(lines))
    assert [failure.where for failure in counts.failures] == [f"a.jsonl, line {place + 1}"]
    assert counts.totals == {"added": 4, "already_present": 0, "skipped": 0, "failed": 1}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("shape", ["windows", "list", "indented"])
def test_json_as_people_save_it(desk, encoding, shape):
    records = [json.loads(desk.line(id, "Où? 😡", "Ici")) for id in "12"]
    lines = [
        json.dumps(record, ensure_ascii=False, indent=2 if shape == "indented" else None)
        for record in records
    ]
    text = f"[{', '.join(lines)}]" if shape == "list" else "\r\n\r\n".join(lines)
    desk.load("export.txt", text.encode(encoding))
    assert desk.pairs == [("Où? 😡", "Ici")] * 2


def test_a_list_longer_than_the_buffer_is_read_item_by_item(desk):
    path = desk.write("a.json", [{"n": number, "text": "é" * 300} for number in range(1500)])
    found = list(read_records(InputFile(path, "a.json")))
    assert [(line, record["n"]) for line, record in found] == [(2 + 4 * n, n) for n in range(1500)]


def test_text_that_a_database_refuses_is_mended(desk):
    desk.load("a.jsonl", desk.line("1", "a\0b \ud83d", "c\r\nd", subject="\ud83d\0"))
    assert desk.pairs == [("ab ?", "c\nd")]


def test_instructions_and_empty_messages_are_counted_as_skipped(desk):
    said = [
        {"role": role, "content": text}
        for role, text in [("system", "Be kind"), ("user", "Hi"), ("user", " ")]
    ]
    counts = desk.load("a.jsonl", {"messages": said})
    assert counts.totals == {"added": 1, "already_present": 0, "skipped": 2, "failed": 0}


@pytest.mark.parametrize("format", ["messages", "csv"])
def test_imported_pairs_are_exported_and_can_be_imported_again(desk, cli, format):
    """label-studio#889: imported annotations were shown, but exported as nothing."""
    desk.load("a.jsonl", desk.line("1", "Is it dishwasher safe?", "Yes, it is."))
    out = desk.folder / "out.txt"
    assert cli("export", out, "--include-history", "--format", format).code == 0
    assert cli("imports", "--undo", "last").code == 0
    assert desk.load("out.txt").failures == []
    assert desk.pairs == [("Is it dishwasher safe?", "Yes, it is.")]


@pytest.mark.parametrize(
    "mark",
    [
        {"public": "false"},
        {"internal": 1},
        {"type": "note"},
        {"visibility": "private"},
        {"is_private": True},
        {"isInternal": "yes"},
        {"ISPRIVATE": 1},
        {"direction": "internal"},
        {"private": "perhaps"},
        {"visible_to_customer": False},
        {"visibility": {"role": "Admins"}},
        {"metadata": {"agent_only": True}},
        {"tags": ["vip", "internal"]},
        {"messageType": "PrivateNote"},
        {"role": "note"},
        {"is_note": True},
        {"is_agent_note": True},
        {"IsExternallyVisible": False},
    ],
)
def test_ways_to_mark_a_private_note(desk, mark):
    plain = {"role": "assistant", "content": "Sorry", "private": "false", "public": None, "type": "text"}
    plain |= {"internal_id": 1, "note": "Checked twice", "source": "email"}
    note = {"role": "assistant", "content": "MARKER", **mark}
    desk.load("a.json", {"messages": [{"role": "user", "content": "Late"}, note, plain]})
    assert desk.pairs == [("Late", "Sorry")]


def test_a_private_conversation_is_private_throughout(desk):
    desk.load(
        "a.jsonl",
        desk.line("1", "Hi", "MARKER", is_private=True) + desk.line("2", "Late", "Sorry", tags=["notes"]),
    )
    assert desk.pairs == [("Late", "Sorry")]
