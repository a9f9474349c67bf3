from hypothesis import given
from hypothesis import strategies as st

from suggest_app.ui.diff_view import DifferenceView
from suggest_app.workflows.word_diff import differences

texts = st.text("ab'. \n😀", max_size=30)


@given(texts, texts)
def test_the_runs_rebuild_both_texts(before, after):
    runs = differences(before, after)
    assert "".join(text for mark, text in runs if mark != "insert") == before
    assert "".join(text for mark, text in runs if mark != "delete") == after


def test_a_replaced_word_stands_apart_from_its_replacement(qapp):
    view = DifferenceView()
    view.compare("Sorry, it is <b>late</b>", "Oops, it is <b>lost</b>")
    assert view.toPlainText() == "Sorry Oops, it is <b>late lost</b>"
