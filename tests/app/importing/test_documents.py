import json
from zipfile import ZipFile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from store import documents, library
from suggest_app.errors import UserError
from suggest_app.importers.article_text import ArticlePage, from_html, from_markdown, from_text
from suggest_app.importers.helpdesk_documents import Document, articles_in, macros_in
from suggest_app.placeholders import PLACEHOLDER, with_slots
from suggest_app.workflows import importing
from suggest_app.workflows.documents import import_documents

MARKDOWN = """---
title: Returns: how they work
url: https://shop.example/returns/  # the live page
---
Returns are **free** within ~~30~~ 60 days,
*with* the tags on. ![A parcel](parcel.png)

## Steps
1. Open [your orders](../orders).
1. Choose <your item>.

> **Note:**Keep the receipt.

3. Print the label.

```
# not a heading
```
"""
SENDABLE = """Returns are free within 60 days, with the tags on.

# Steps

1. Open your orders (https://shop.example/orders).
2. Choose <your item>.

Note:Keep the receipt.

3. Print the label.

  # not a heading"""


def standing(workspace, kind="articles"):
    with workspace.database.read() as connection:
        return {row.external_id: row.text for row in documents.standing(connection, kind)}


def pdf_of(*lines):
    stream = "BT /F 10 Tf 50 750 Td 14 TL " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<<{font}>>>>",
        f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream",
    ]
    body = "".join(f"{n} 0 obj\n{each}\nendobj\n" for n, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R>>\nstartxref\n0\n%%EOF".encode()


def test_markdown_becomes_text_that_can_be_sent():
    assert from_markdown(MARKDOWN) == ArticlePage(
        "Returns: how they work", SENDABLE, "https://shop.example/returns/"
    )


@pytest.mark.parametrize("read", [from_markdown, from_text])
def test_a_source_line_gives_the_link(read):
    page = read("# Returns\n\nSource: https://shop.example/r\nThey are free.\n")
    assert page == ArticlePage("Returns", "They are free.", "https://shop.example/r")


def test_a_web_page_loses_its_furniture():
    page = from_html(
        '<title>Shop</title><link rel="canonical" href="https://shop.example/a/b"><nav>Home</nav><main>'
        '<h1>Sizes</h1><h2>Boots</h2><p>See <a href="/chart">the <b>chart</b></a>.<img alt="A boot"></p>'
        "<table><tr><th>US</th><th>EU</th></tr><tr><td>9</td><td>42</td></tr></table></main><footer>©</footer>"
    )
    text = "# Boots\n\nSee the chart (https://shop.example/chart).\n\nUS | EU\n9 | 42"
    assert page == ArticlePage("Sizes", text, "https://shop.example/a/b")


@pytest.mark.parametrize(
    "field", ["draft: true", "published: false", "visibility: staff", 'status = "draft"']
)
def test_front_matter_can_make_an_article_internal(field):
    assert from_markdown(f"---\n{field}\n---\nText").internal
    assert not from_markdown("---\ndraft: false\n---\nText").internal


@given(
    st.lists(st.sampled_from([*"#*-<>[]()|`\n\x0c\0 a1.", "<h2>", "<pre>", "<ol start=3>", "<a href=//[>"]))
)
def test_any_page_can_be_read(parts):
    for read in (from_markdown, from_html, from_text):
        assert "\n\n\n" not in read("Source: https://a.example\n" + "".join(parts)).text


@pytest.mark.on_both
def test_importing_again_replaces_and_withdraws_within_that_source_and_can_be_undone(desk, workspace):
    for name in ("kb/a.md", "kb/b.md", "kb/c.txt", "kb/logo.png", "other/d.md"):
        desk.write(name, f"About {name}")
    import_documents(workspace, [desk.folder / "kb", desk.folder / "other"], "articles")
    first = standing(workspace)
    assert list(first) == ["a.md", "b.md", "c.txt", "d.md"]
    desk.write("kb/a.md", "New words")
    (desk.folder / "kb/b.md").unlink()
    desk.write("kb/c.txt", "x" * 6_000_000)  # what cannot be read stays as it was
    counts = import_documents(workspace, [desk.folder / "kb"], "articles")
    assert (counts.added, counts.replaced, counts.withdrawn, counts.failed) == (1, 1, 1, 1)
    assert standing(workspace) == {"a.md": "New words", "c.txt": first["c.txt"], "d.md": first["d.md"]}
    assert import_documents(workspace, [desk.folder / "kb"], "articles").import_id is None
    importing.undo(workspace, counts.import_id)
    assert standing(workspace) == first


@pytest.mark.on_both
def test_imports_of_articles_are_undone_in_any_order(desk, workspace):
    ids = []
    for wording in ("First", "Second", "Third"):
        desk.write("kb/a.md", wording)
        ids.append(import_documents(workspace, [desk.folder / "kb"], "articles").import_id)
    importing.undo(workspace, ids[1])
    assert standing(workspace) == {"a.md": "Third"}
    importing.undo(workspace, ids[2])
    assert standing(workspace) == {"a.md": "First"}


@pytest.mark.parametrize("failed", ["", "title,text\n"])
def test_a_failed_export_withdraws_nothing(desk, workspace, failed):
    for content in ("title,text\nHours,9 to 5\n", failed):
        counts = import_documents(workspace, [desk.write("macros.csv", content)], "macros")
    assert counts.failed == 1 and standing(workspace, "macros") == {"Hours": "9 to 5"}


def test_a_zip_with_a_pdf_and_two_files_of_one_name(desk, workspace):
    wrapped = "Wash the bag in a front-loading machine, on a gentle cycle, with", "soap for down."
    with ZipFile(path := desk.write("kb.zip", b""), "w") as archive:
        archive.writestr("care.pdf", pdf_of("Washing down", *wrapped, "1. Rinse twice.", "2. Dry on low."))
        archive.writestr("en/index.html", "<p>Hello</p>")
        archive.writestr("internal/index.html", "<p>Grüße</p>".encode("utf-16"))
    counts = import_documents(workspace, [path], "articles")
    assert standing(workspace) == {
        "care.pdf": " ".join(wrapped) + "\n\n1. Rinse twice.\n2. Dry on low.",
        "kb.zip/en/index.html": "Hello",
        "kb.zip/internal/index.html": "Grüße",
    }
    assert counts.internal == 1


@pytest.mark.parametrize(
    ("limit", "name", "content", "cause"),
    [
        ("pdf_text.MAX_SECONDS", "care.pdf", pdf_of("Rinse twice."), "limit of 0 seconds"),
        ("documents.MAX_JSON_BYTES", "kb.json", '[{"title": "Care", "body": "Rinse."}]', "limit of 0 MB"),
    ],
)
def test_a_file_past_its_limit_is_refused_alone(desk, workspace, monkeypatch, limit, name, content, cause):
    monkeypatch.setattr(f"suggest_app.importers.{limit}", 0)
    desk.write(f"kb/{name}", content)
    desk.write("kb/hours.md", "9 to 5")
    counts = import_documents(workspace, [desk.folder / "kb"], "articles")
    assert standing(workspace) == {"hours.md": "9 to 5"} and cause in " ".join(counts.remarks())


@pytest.mark.on_postgresql
def test_an_agent_cannot_import_articles(desk, colleague):
    with pytest.raises(UserError, match="supervisor"):
        import_documents(colleague(), [desk.write("a.md", "Text")], "articles")


def publicity(*answers):
    found = articles_in(("file", answer) for answer in answers)
    return {each.id: not each.internal for each in found if isinstance(each, Document)}


def test_a_helpdesks_article_is_internal_unless_it_is_shown_to_be_public():
    open_to_all = {"title": "T", "body": "B", "draft": False, "user_segment_id": None}
    changes = {}, {"draft": True}, {"user_segment_id": 7}, {"user_segment_ids": [7]}
    zendesk = [open_to_all | {"id": n} | change for n, change in enumerate(changes, 1)]
    zendesk.append({"id": 5, "title": "T", "body": "B"})
    assert publicity({"articles": zendesk}) == {"1": True} | dict.fromkeys("2345", False)
    freshdesk = [
        {"id": n, "title": "T", "description": "B", "status": status, "folder_id": folder}
        for n, (status, folder) in enumerate([(2, 10), (1, 10), (2, 11), (2, 12)], 1)
    ]
    folders = [{"id": 10, "name": "All", "visibility": 1}, {"id": 11, "name": "Agents", "visibility": 3}]
    assert publicity(freshdesk, folders) == {"1": True} | dict.fromkeys("234", False)
    past = "2020-01-01T00:00:00.000Z"
    states = {"published_at": past}, {"internal_at": past}, {"published_at": "2999-01-01T00:00:00Z"}
    states += ({"published_at": past, "archived_at": past},)
    zammad = {
        "KnowledgeBaseAnswer": dict(zip("1234", states, strict=True)),
        "KnowledgeBaseAnswerTranslation": {
            n: {"title": "T", "answer_id": n, "content_id": 9} for n in "1234"
        },
    }
    texts = {"id": 1, "assets": {"KnowledgeBaseAnswerTranslationContent": {"9": {"body": "B"}}}}
    assert publicity(zammad, texts) == {"1": True, "2": False, "3": False}


def test_the_helpdesks_macros_get_slots_and_private_ones_stay_out():
    def zendesk(number, *actions):
        return {"id": number, "title": "T", "actions": [{"field": f, "value": v} for f, v in actions]}

    answer = [
        zendesk(1, ("comment_value", "Hi {{ticket.requester.first_name}}!\n{{current_user.signature}}")),
        zendesk(2, ("comment_value", "Fraud?"), ("comment_mode_is_public", "false")),
        {"id": 3, "title": "T", "content": "a b", "content_html": "<p>Ticket {{ticket.id}}</p><p>Done</p>"},
        {"id": 4, "name": "T", "content": "Hi #{ticket.customer.firstname},<br>I am #{user.firstname}."},
        {"id": 5, "name": "T", "content": "Old", "active": False},
    ]
    assert [each.text for each in macros_in([("file", answer)]) if isinstance(each, Document)] == [
        "Hi {customer_name}!",
        "Ticket {ticket_number}\n\nDone",
        "Hi {customer_name},\nI am {agent_name}.",
    ]


def test_a_retired_macro_stays_retired_until_its_source_changes(desk, workspace, cli):
    def titles_after(text):
        path = desk.write("macros.csv", f"Our macros\nTitle;Text\nHours;{text}\n")
        assert cli("import", path, "--as", "macros").code == 0
        with workspace.database.write() as connection:
            in_use = library.macros_in_use(connection)
            for macro in in_use:
                library.retire_macro(connection, macro.id)
        return [macro.text for macro in in_use]

    assert [titles_after(text) for text in ("9 to 5", "9 to 5", "8 to 4")] == [["9 to 5"], [], ["8 to 4"]]


@pytest.mark.parametrize(
    "spelling",
    [
        "{{ticket.requester.first_name}}", "{{ ticket.requester.name | default: 'there' }}",
        "{{Customer Name}}",
        "#{ticket.customer.firstname}", "{%customer.firstName,fallback=there%}", "{CUSTOMER_NAME}", "%{name}",
        "[Customer name]", "<first name>", "*|FNAME|*", "{customer_name}",
    ],
)  # fmt: skip
def test_a_placeholder_is_known_in_any_spelling(spelling):
    assert PLACEHOLDER.search(f"Hi {spelling}, hello")[0] == spelling
    assert with_slots(f"Hi {spelling}, hello") == "Hi {customer_name}, hello"


@pytest.mark.parametrize(
    "text", ["Open [Gmail]/Sent", 'Send {"a": 1}', "Ann <ann@example.com>", "5% to 10%", ":-{ }"]
)
def test_ordinary_brackets_are_no_placeholders(text):
    assert not PLACEHOLDER.search(text)


def test_the_recorded_answers_of_real_helpdesks(shared):
    def recorded(name):
        return [(name, json.loads((shared / "data/helpdesks" / name).read_bytes())["response"]["body"])]

    [article] = articles_in(recorded("zendesk/recorded/article_create.json"))
    assert (article.id, article.internal) == ("33153706537619", True) and "/hc/en-us/" in article.url
    assert next(macros_in(recorded("zendesk/recorded/macros.json"))).text.startswith("Hello {customer_name}.")


def test_a_page_past_the_limit_is_refused_and_its_article_stays(workspace, tmp_path):
    (path := tmp_path / "returns.md").write_text("# Returns\nThey are free.")
    import_documents(workspace, [path], "articles")
    path.write_text("word " * 1_100_000)
    [failure] = import_documents(workspace, [path], "articles").failures
    assert "5 MB" in failure.reason and standing(workspace) == {"returns.md": "They are free."}
