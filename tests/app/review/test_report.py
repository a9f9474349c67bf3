import csv
from datetime import date, timedelta

import pytest
from sqlalchemy import select

from store.filters import Filter
from store.keys import now
from store.schema import messages
from suggest_app.workflows import usage
from suggest_app.workflows.masked_library import MaskedLibrary
from suggest_app.workflows.topics import OTHER, topics_of
from tests.team import OFFER, answer

RETURNS = "Ysolde here. Can I return the jacket for a refund?"


def written_again(workspace, reply_id, days_ago, after):
    sent = now() - timedelta(days_ago)
    with workspace.database.write() as connection:
        connection.execute(messages.update().filter_by(id=reply_id).values(sent_at=sent))
        ticket_id = connection.scalar(select(messages.c.ticket_id).filter_by(id=reply_id))
        asked = messages.update().filter_by(ticket_id=ticket_id, role="user")
        connection.execute(asked.values(sent_at=sent - timedelta(1)))
        again = {"role": "user", "kind": "public", "text": "Well?", "sent_at": sent + timedelta(after)}
        connection.execute(messages.insert().values(ticket_id=ticket_id, **again))


@pytest.mark.on_both
def test_each_figure_has_its_count_and_the_period_before(workspace, cli, tmp_path):
    for _ in range(10):
        answer(workspace, "By hand.", None, days_ago=30)
    ids = [answer(workspace, question=RETURNS, customer="Ysolde Marr", days_ago=10) for _ in range(10)]
    written_again(workspace, ids[0], 10, after=1)
    written_again(workspace, ids[1], 10, after=5)
    written_again(workspace, ids[2], 10, after=6)
    answer(workspace, agent="=<b>Al</b>", seconds=44)
    out = tmp_path / "r.html"
    assert cli("report", out).code == 0
    rows = list(csv.DictReader(out.with_suffix(".csv").read_text("utf-8-sig").splitlines()))
    overall = [(row["value"], row["count"]) for row in rows if row["by"] == "all"]
    assert overall[:4] == [("1.0", "11"), ("1.0", "11"), ("44.0", "1"), ("0.1", "10")]
    assert overall[4:] == [("0.0", "10"), ("0.0", "10"), ("", "0"), ("0.0", "10")]
    for by in ("week", "topic", "agent"):
        assert (
            sum(int(row["count"]) for row in rows if (row["by"], row["measure"]) == (by, "typing_saved"))
            == 21
        )
    assert "'=<b>Al</b>" in {row["name"] for row in rows}
    page = out.read_text("utf-8")
    assert (
        "44 s</b><small>on 1 of 11 replies (few)" in page and "was 0% on 10<br><strong>beyond chance" in page
    )
    assert "refund" in page and not [
        text for text in ("<b>Al", "Well", "Ysolde", "ysolde", OFFER, "http") if text in page
    ]


def test_an_empty_report_says_so_and_no_other_file_is_lost(cli, tmp_path):
    assert cli("report", tmp_path / "r.html").code == cli("report", tmp_path / "r.html").code == 0
    assert "No reply was sent" in (tmp_path / "r.html").read_text("utf-8")
    (pairs := tmp_path / "pairs.csv").write_text("question,reply")
    for words in (
        [tmp_path / "pairs.html"],
        [pairs],
        [tmp_path / "r.html", "--days", 0],
        [tmp_path / "no/r.html"],
    ):
        assert cli("report", *words).code == 1
    assert pairs.read_text() == "question,reply"


def test_questions_with_no_shared_word_have_no_topic():
    assert topics_of(["Hi @acme, a refund"] * 3) == ["Refund"] * 3
    assert topics_of([]) == [] and topics_of(["Owls", ""]) == [OTHER] * 2
    assert topics_of(["Owls?"] * 3 + ["A refund"] * 3 + ["Tents"]) == ["Owls"] * 3 + ["Refund"] * 3 + [OTHER]


def test_of_the_filters_in_insights_only_the_days_apply(workspace, tmp_path):
    (
        answer(workspace, agent="Rosa"),
        answer(workspace, agent="Theo"),
        answer(workspace, agent="Ana", days_ago=5),
    )
    chosen = Filter(agent="Rosa", first_day=date.today(), last_day=date.today())
    usage.write_report(MaskedLibrary(workspace), tmp_path / "r.html", chosen)
    rows = csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines())
    assert {row["name"] for row in rows if row["by"] == "agent"} == {"Rosa", "Theo"}
