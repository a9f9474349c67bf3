import json

from benchmarks.odd_tickets import import_one, odd_texts
from engine.records import Conversation, Message
from suggest_app.workflows.suggesting import Suggester

TEXTS = odd_texts()
PARCEL = "Where is my parcel?", "Sorry for the wait. Your parcel is on its way."


def test_every_odd_ticket_gets_an_answer_and_nonsense_gets_no_confidence(load, cli, tmp_path):
    load(*[PARCEL] * 3)
    lines = ({"id": name, "messages": [{"role": "user", "content": text}]} for name, text in TEXTS.items())
    (path := tmp_path / "odd.jsonl").write_text("\n".join(map(json.dumps, lines)))
    run = cli("suggest", "--file", path, "--json")
    assert (run.code, [row["id"] for row in run.rows]) == (0, list(TEXTS))
    assert all(row["suggestions"] or row["language"] not in ("", "en") for row in run.rows)
    assert {row["id"] for row in run.rows if row["confident"]} <= {"ordinary", "long, prose"}


def test_odd_tickets_are_imported_unless_empty_and_can_be_typed_at(workspace, load, cli, tmp_path):
    load(*[PARCEL] * 3)
    suggester = Suggester(workspace)
    for name, text in TEXTS.items():
        import_one(workspace, tmp_path / "odd.jsonl", name, text)
        completion = suggester.complete(Conversation((Message("user", text),)), "Sorry for the wa")
        assert completion.startswith("it") or (name != "ordinary" and not completion)
    imported = {row["imported_id"] for row in cli("tickets", "--json").rows if row["status"] == "open"}
    assert imported >= TEXTS.keys() - {"empty", "white space"}
