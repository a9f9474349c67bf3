"""Holds what a reply's formatting, typed addresses and files become on their way out."""

from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from engine.records import Conversation, Message
from store import replies
from store.keys import new_id
from store.schema import library_edits
from suggest_app.channels.mail.compose import read_recipients
from suggest_app.channels.mail.parsing import read_message
from suggest_app.channels.markup import reply_html
from suggest_app.channels.protocol import Addressing
from suggest_app.errors import UserError
from suggest_app.importers import saving
from suggest_app.importers.threads import Attachment
from suggest_app.workflows import backup, drafts, erasure, queue, sending, tickets, triage
from suggest_app.workflows.sending import Reply
from tests.mail_servers import mail

PIECES = ["**", "*", "_", "\n- ", "\n1. ", "[a](", "![", "]", "(", ")", "<script>", '"', "&lt;", " ", "x"]
LINKS = ["javascript:alert(1)", "https://a.example", "data:text/html,x", " onclick=x"]


@given(st.lists(st.sampled_from(PIECES + LINKS)).map("".join))
def test_no_text_makes_html_that_runs_or_loads_anything(text):
    for element in html.fragment_fromstring(reply_html(text), create_parent="p").iter():
        assert element.tag in {"p", "br", "strong", "ul", "ol", "li", "a"}
        assert set(element.attrib) <= {"href", "title", "start", "value"}
        assert element.get("href", "https:").startswith("https:")


@pytest.mark.parametrize(
    "kept",
    ["2*3*4", "__init__.py", r"C:\_new\*", "+ 44 20 7946", "# 5", "> 3 kg", "`a`", "&amp;", "<b>", "---"],
)
def test_what_only_looks_like_markdown_stays_as_typed(kept):
    assert kept in unescape(reply_html(f"**Note**\n{kept}"))


def test_a_list_keeps_its_numbers():
    assert '<li value="7">No' in reply_html("3. Yes\n7. No")


def test_addresses_are_read_as_people_paste_them():
    typed = Addressing(
        '"Lee, Ann" <ann@x.example>; Bo <bo@x.example> cy@x.example,', "ANN@x.example", "mailto:di@x.example"
    )
    assert read_recipients(typed, False) == (
        ("ann@x.example", "bo@x.example", "cy@x.example"),
        (),
        ("di@x.example",),
    )
    with pytest.raises(UserError, match="Bcc"):
        read_recipients(typed, is_draft=True)
    with pytest.raises(UserError, match="not a mail address"):
        read_recipients(Addressing("ann@x.example\r\nBcc: x@y.example"), False)
    many = [f"{number}@x.example" for number in range(101)]
    assert len(read_recipients(Addressing(" ".join(many[1:])), False).to) == 100
    with pytest.raises(UserError, match="at most 100"):
        read_recipients(Addressing(" ".join(many)), False)


@pytest.mark.parametrize(
    ("text", "objects"),
    [
        ("Hi Maria, it left.", True),
        ("Dear Mr Jones,\nIt left.", True),
        ("Hi Sam, it left.", True),
        ("Hi Jose, it left.", False),
        ("Dear Mr Ruiz,\nIt left.", False),
        ("Hi Pepe!", False),
        ("Hi Team,\nMaria sent it.", False),
        ("I've attached the label.", True),
        ("Please find the label attached.", True),
        ("The label is attached.", True),
        ("Please attach a photo.", False),
        ("Thanks for the photo you attached. I see the crack.", False),
        ("The strap is attached to the lid. We have not attached a price.", False),
    ],
)
def test_a_wrong_name_and_a_forgotten_file_are_objected_to(text, objects):
    asked = Conversation((Message("user", "Hi Sam, where is it? Pepe"),), "José Ruiz", agent="Sam")
    assert bool(sending.objection(text, asked, "", lacks_files=True)) == objects


@pytest.mark.on_both
def test_a_drafts_file_is_limited_never_dropped_backed_up_and_erased(workspace, load, tmp_path_factory):
    [ticket_id], folder = load(["Where is it?"], as_="tickets"), tmp_path_factory.mktemp("files")
    (label := folder / "label.pdf").write_bytes(b"label")
    with (large := folder / "large.bin").open("wb") as file:
        file.truncate(drafts.MAX_ATTACHED_BYTES + 1)
    for refused, cause in ((large, "20 MB"), (folder, "folder"), (folder / "gone", "missing")):
        with pytest.raises(UserError, match=cause):
            drafts.attach(workspace, ticket_id, [label, refused], is_note=False)
    drafts.attach(workspace, ticket_id, [label], is_note=False)
    [kept] = tickets.read(workspace, ticket_id).files
    for seen, cause in (((), "changed meanwhile"), ((kept.id,), "cannot take files")):
        with pytest.raises(UserError, match=cause):
            sending.send_reply(workspace, Reply(ticket_id, "Here.", draft_files=seen))
    archive = backup.back_up(workspace, folder)
    drafts.detach(workspace, kept.id)
    backup.restore(workspace.folder, archive)
    assert tickets.read(workspace, ticket_id).files == (kept,)
    erasure.erase(workspace, [erasure.named(workspace, ticket_id)])
    with workspace.database.write() as connection:
        assert not replies.take_draft_files(connection, [kept.id])


def test_a_reply_and_a_note_take_twenty_files_each(workspace, load):
    [ticket_id], label = load(["Where is it?"], as_="tickets"), Attachment("a.pdf", "application/pdf", b"a")
    for is_note in (False, True):
        drafts.attach(workspace, ticket_id, [label] * 20, is_note)
        with pytest.raises(UserError, match="20 files"):
            drafts.attach(workspace, ticket_id, [label], is_note)
    assert len(tickets.read(workspace, ticket_id).files) == 40


@pytest.mark.on_postgresql
def test_an_agents_login_attaches_a_file_to_their_own_draft_and_sends_it(workspace, colleague):
    saving.import_threads(workspace, [read_message(bytes(mail()))])
    agent, [entry] = colleague(), queue.listing(workspace, "open", "", 1)
    drafts.attach(agent, entry.id, [Attachment("label.pdf", "application/pdf", b"label")], is_note=False)
    triage.record(agent, [triage.Triaged(entry.id, new_id(), is_grave=True)])
    [kept] = tickets.read(agent, entry.id).files
    assert not tickets.read(workspace, entry.id).files
    sent = sending.send_reply(agent, Reply(entry.id, "Here.", draft_files=(kept.id,)))
    assert b"label.pdf" in sent.path.read_bytes() and not tickets.read(agent, entry.id).files


def test_the_reply_command_warns_of_a_barred_phrase(workspace, load, cli):
    [ticket_id] = load(["Can I return it?"], as_="tickets")
    with workspace.database.write() as connection:
        connection.execute(library_edits.insert().values(action="barred", old_text="30 days", text="14 days"))
    assert "“30 days” is now “14 days”." in cli("reply", ticket_id, "--text", "Within 30 days.").err
