import json
import re
import shutil
from pathlib import Path

import pytest
import typer

from store.database import copying
from suggest_app.cli import app
from suggest_app.workflows.demo import open_demo
from suggest_app.workflows.queue import all_replies, all_tickets

LATE = "My order is late. Where is it?"


def test_every_command_and_option_is_in_the_docs():
    docs = (Path(__file__).parents[2] / "docs" / "commands.md").read_text("utf-8")
    sections = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## |\Z)", docs, re.MULTILINE | re.DOTALL))
    for name, command in typer.main.get_command(app).commands.items():
        under = getattr(command, "commands", {})
        parameters = [each for part in (command, *under.values()) for each in part.params]
        options = [option for each in parameters for option in each.opts if option.startswith("--")]
        assert [word for word in (*under, *options) if word not in sections[name]] == [], name


def test_a_ticket_cannot_steer_the_terminal(cli, load):
    load([text := "[red]Hi\x1b[2J\x9b\u2028there"], as_="tickets")
    assert "[red]Hi[2J" in cli("tickets").out
    assert cli("tickets", "--json").rows[0]["messages"][0]["content"].startswith(text[:7])
    assert not re.search("[\x1b\x9b\u2028]", cli("tickets").out + cli("tickets", "--json").out)


def test_suggest_works_on_an_empty_workspace(cli):
    [row] = cli("suggest", LATE, "--tone", "-0.5", "--json").rows
    assert {card["source"] for card in row["suggestions"]} == {"courtesy"} and not row["confident"]
    assert row["ms"] > 0


def test_a_bad_line_is_named_and_the_rest_answered(cli, tmp_path):
    ticket = json.dumps({"id": 7, "messages": [{"role": "user", "content": LATE}]})
    (path := tmp_path / "tickets.jsonl").write_text(f'{ticket}\n{{"id": 8}}\n\n{{oops\n{ticket}\n', "utf-16")
    run = cli("suggest", "--file", path, "--json")
    assert (run.code, [row["id"] for row in run.rows]) == (1, [7, 7])
    assert re.findall(r"line (\d)", run.err) == ["2", "4"]


def test_a_pick_is_what_suggest_showed(cli, load, tmp_path):
    load([LATE, "Sorry for the wait, Ada. It is on its way."], customer="Ada Byron")
    [ticket_id] = load([LATE], as_="tickets", customer="Grace Hopper")
    (path := tmp_path / "tickets.jsonl").write_text(cli("tickets", "--json").out, "utf-8")
    [shown] = [
        row["suggestions"] for row in cli("suggest", "--file", path, "--json").rows if row["id"] == ticket_id
    ]
    assert cli("reply", ticket_id, "--pick", len(shown), "--text", "It comes today.").code == 0
    [reply] = cli("log", "--json").rows
    assert [card["text"] for card in reply["shown"]] == [card["text"] for card in shown]
    assert (reply["suggested"], reply["text"], reply["model"]) == (
        shown[-1]["text"],
        "It comes today.",
        "starter",
    )


def test_a_helpdesks_placeholder_blocks_a_reply(cli, load):
    [ticket_id] = load([LATE], as_="tickets")
    run = cli("reply", ticket_id, "--text", "Hi {{ticket.requester.first_name}}, it comes today.")
    assert run.code == 1 and "still holds {{ticket.requester.first_name}}" in run.err


def test_a_second_reply_must_be_meant(cli, load):
    [ticket_id] = load([LATE], as_="tickets")
    codes = [cli("reply", ticket_id, "--text", "Soon.", *extra).code for extra in ([], [], ["--follow-up"])]
    assert (codes, len(cli("log", "--json").rows)) == ([0, 1, 0], 1)
    first, again = (cli("reply", ticket_id, "--text", "Today.", "--follow-up").out.strip() for _ in range(2))
    assert first == again == cli("log", "--json").rows[-1]["id"]
    assert [reply["text"] for reply in cli("log", "--json").rows] == ["Soon.", "Today."]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["suggest"], "either"),
        (["suggest", "Hi", "--tone", "nan"], "not a tone"),
        (["suggest", "--file", "none.jsonl"], "no file"),
        (["reply", "none", "--text", "Hi"], "no ticket"),
        (["reply", "none"], "--pick"),
        (["models", "--rollback"], "nothing to roll back"),
        (["models", "--activate", "../x"], "no model"),
        (["train", "--minutes", "0"], "above 0"),
        (["train", "--glove", "none.txt"], "no file"),
        (["reply", "caf\udce9", "--text", "Hi"], "not UTF-8"),
        (["evaluate"], "needs more than"),
    ],
)
def test_a_mistake_gets_one_line(cli, words, cause):
    run = cli(*words)
    assert (run.code, run.out, len(run.err.splitlines())) == (1, "", 1)
    assert cause in run.err


def test_the_demo_is_filled_once_and_kept_apart(workspace):
    for _ in range(2):
        with open_demo(workspace.folder) as demo:
            statuses = [ticket["status"] for ticket in all_tickets(demo)]
            replies = list(all_replies(demo))
        assert statuses.count("open") >= 40
        assert statuses.count("history") >= 400
        assert len(replies) == statuses.count("waiting") > 5
    assert list(all_tickets(workspace)) == []


def test_a_mistyped_command_is_one_line_too(cli):
    run = cli("import", "a.csv")
    assert (run.code, run.err.count("\n"), "history, tickets" in run.err) == (2, 1, True)


def test_suggesting_stores_nothing_and_the_cache_can_be_deleted(workspace, cli, load):
    def stored():
        with workspace.database.read() as connection:
            return copying.counts(connection)

    load(*[[LATE, "Sorry for the wait. It is on its way."]] * 3)
    before, first = stored(), cli("suggest", LATE).out
    shutil.rmtree(workspace.cache)
    assert "on its way" in first and cli("suggest", LATE).out == first
    assert stored() == before
