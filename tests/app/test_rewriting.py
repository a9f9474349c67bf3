import pytest

from engine.text.tone import tone_of
from suggest_app.workflows.assistance import drafts_in


@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\n")]
)
def test_each_line_of_a_file_gets_a_line(cli, tmp_path, encoding, ending):
    lines = ["Renée, it costs €5.", "", "We're so sorry about that.", "word " * 900 + "end", "It left today."]
    (path := tmp_path / "replies.txt").write_bytes((ending.join(lines) + ending).encode(encoding))
    run = cli("rewrite", "--file", path, "--tone", "-0.8", "--json")
    assert [row["changed"] for row in run.rows] == [True, False, False, False, True]
    assert run.rows[0]["text"] == "Renée, we're so sorry for the trouble. It costs €5."
    assert [row["text"] for row in run.rows[1:4]] == lines[1:4]
    assert "Line 3: The draft has this tone already" in run.err and "Line 4: A draft of over" in run.err
    assert run.code == 1


def test_what_looks_alike_in_a_file_is_read_alike(tmp_path):
    (path := tmp_path / "replies.txt").write_text("Rene\u0301e,\xa0it left. \n", "utf-8")
    assert drafts_in(path) == ["Renée, it left."]


def test_a_text_is_rewritten_and_a_tone_is_needed(cli):
    run = cli("rewrite", "It left today.", "--tone", "1")
    assert run.code == 0 and tone_of(run.out) >= 0.8 and "It left today." in run.out
    assert "needs a tone" in cli("rewrite", "It left today.", "--tone", "auto").err
