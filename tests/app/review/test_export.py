import csv
import hashlib
import io
import json
import os
import stat
from itertools import cycle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.privacy.masking import Masker
from engine.records import Conversation, Example, Message
from store.filters import Filter
from suggest_app.errors import UserError
from suggest_app.workflows import export as workflow_export
from suggest_app.workflows import export_formats, review
from suggest_app.workflows.export import ExportOptions
from suggest_app.workflows.export_formats import ExportPair, Format
from suggest_app.workflows.masked_library import MaskedLibrary
from tests.team import OFFER, QUESTION, answer, history, ticket

EDIT = "I am sorry for the wait. Your parcel left us today."
FACTS = {"id", "tone", "polarity", "suggested", "edited", "model"}
# As in TRL's "Dataset formats and types", conversational column.
TRL_KEYS = {
    "messages": {"messages"},
    "prompt-completion": {"prompt", "completion"},
    "preference": {"prompt", "chosen", "rejected"},
    "unpaired": {"prompt", "completion", "label"},
}


@pytest.fixture
def out(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "pairs.jsonl"


@pytest.fixture
def export(cli, out):
    def run(*options, to=out):
        ran = cli("export", to, *options)
        assert ran.code == 0, ran.err
        return [json.loads(line) for line in to.read_text("utf-8").splitlines()]

    return run


def approved(workspace, *args, **fields):
    reply_id = answer(workspace, *args, **fields)
    review.approve(workspace, [reply_id])
    return reply_id


def test_only_replies_approved_in_review_are_exported(workspace, export):
    history(workspace, "Do you ship abroad?", "Yes, we do.")
    answer(workspace, "Still waiting for review.")
    review.reject(workspace, [answer(workspace, "A bad reply.")])
    reply_id = approved(workspace, EDIT, tone=-0.4)
    messages = [{"role": "user", "content": QUESTION}, {"role": "assistant", "content": EDIT}]
    facts = {"tone": -0.4, "polarity": -0.25, "suggested": OFFER, "edited": True, "model": "starter"}
    assert export() == [{"id": reply_id, "messages": messages, **facts}]
    assert [row["messages"][-1]["content"] for row in export("--include-history")] == ["Yes, we do.", EDIT]


def test_preference_sets_the_corrected_edit_against_its_suggestion(workspace, export):
    answer(workspace)
    review.correct(workspace, review.load_queue(workspace, "waiting", Filter()).groups[0][0], EDIT)
    approved(workspace)
    approved(workspace, "Written by hand.", None)
    approved(workspace, "We will call 555-201-7788 today.", "We will call {phone} today.")
    [row] = export("--format", "preference")
    assert (row["chosen"][0]["content"], row["rejected"][0]["content"]) == (EDIT, OFFER)


@pytest.mark.on_both
def test_unpaired_labels_rejections_false(workspace, export):
    approved(workspace, EDIT)
    review.reject(workspace, [answer(workspace, "Just wait.")])
    rows = export("--format", "unpaired")
    assert [(row["completion"][0]["content"], row["label"]) for row in rows] == [
        (EDIT, True),
        ("Just wait.", False),
    ]
    assert rows[1]["prompt"] == [{"role": "user", "content": QUESTION}]


@pytest.mark.parametrize("format", list(Format))
def test_no_personal_detail_and_no_note_is_exported(workspace, cli, out, format):
    secrets = ["Quillon", "Vashti", "quillon@example.com", "FH-204817", "4111 1111 1111 1111"]
    question = "I am Quillon Vashti, quillon@example.com. Order FH-204817 went on card 4111 1111 1111 1111."
    asked = {"question": question, "customer": "Quillon Vashti", "note": "A marmoset of a customer"}
    approved(
        workspace, "Hi Quillon, order FH-204817 left today.", "Hi Quillon, where is order FH-204817?", **asked
    )
    review.reject(workspace, [answer(workspace, "No, Quillon.", None, **asked)])
    assert cli("export", out, "--format", format).code == 0
    written = "".join(path.read_text("utf-8") for path in out.parent.iterdir())
    assert "Hi {customer_name}, order {order_number} left today." in written
    assert not [secret for secret in [*secrets, "marmoset"] if secret in written]
    cli("export", out, "--format", format, "--keep-personal")
    written = out.read_text("utf-8")
    assert all(secret in written for secret in secrets) and "marmoset" not in written


def test_a_long_reply_is_exported_whole(workspace, export):
    approved(workspace, "This is one step of many. " * 400 + "That is the end.", None)
    text = export()[0]["messages"][-1]["content"]
    assert text.count("one step") == 400 and text.endswith("That is the end.")


@pytest.mark.parametrize("format", TRL_KEYS)
def test_hugging_face_datasets_loads_each_format(workspace, export, out, tmp_path, format):
    datasets = pytest.importorskip("datasets")
    history(workspace, "Do you ship abroad?", "Yes, we do.")
    approved(workspace, EDIT)
    approved(workspace, "Sorry! It left today 📦", tone=1)
    train = export("--format", format, "--include-history", "--validation", "0.3")
    files = {"train": str(out), "validation": str(out.with_name("pairs.validation.jsonl"))}
    loaded = datasets.load_dataset(
        "json", data_files=files, cache_dir=str(tmp_path / "hub"), keep_in_memory=True
    )
    assert set(loaded["validation"].column_names) == TRL_KEYS[format] | FACTS
    assert loaded["train"].to_list() == train
    assert None not in [value for side in loaded.values() for row in side for value in row.values()]


def test_an_export_can_be_imported_again(workspace, export, cli, out):
    approved(workspace, EDIT)
    [row] = export()
    assert cli("import", out, "--as", "history", "--json").rows[0]["added"] == 2
    assert [ticket["messages"] for ticket in cli("tickets", "--json").rows] == [row["messages"]] * 2


def test_csv_opens_in_excel_with_formulas_as_text(workspace, cli, out):
    questions = ["=1+1", "+1 for this", "-5 degrees", "@shop 你好", " =A1"]
    for question in questions:
        approved(workspace, question=question, tone=-0.5)
    table = out.with_suffix(".CSV")
    cli("export", table, "--keep-personal")
    assert table.read_bytes().startswith(b"\xef\xbb\xbfid,question,reply")
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["question"], row["tone"]) for row in rows] == [(f"'{text}", "-0.5") for text in questions]


@given(st.text(min_size=1))
def test_any_text_survives_on_one_line_and_in_one_cell(text):
    pair = ExportPair("1", (Message("user", text),), text, 0.0, 0.0)
    [line] = export_formats.as_written([pair], Format.MESSAGES).splitlines()
    assert json.loads(line)["messages"][1]["content"] == text
    [row] = csv.DictReader(io.StringIO(export_formats.as_written([pair], Format.CSV), newline=""))
    assert row["reply"] in (text, f"'{text}") and row["reply"][0] not in "=+-@"


def test_since_last_holds_what_is_new_or_corrected(workspace, export, cli, out):
    first, _ = approved(workspace), approved(workspace)
    export()
    assert "nothing is new" in cli("export", out.with_name("b.jsonl"), "--since-last").err
    assert len(export("--since-last", "--format", "unpaired", to=out.with_name("c.jsonl"))) == 2
    review.correct(
        workspace, review.load_queue(workspace, "approved", Filter()).groups[-1][0], EDIT, overrule=True
    )
    new = approved(workspace)
    assert "would lose its pairs" in cli("export", out, "--since-last").err
    assert [row["id"] for row in export("--since-last", to=out.with_name("b.jsonl"))] == [first, new]


def test_filters_narrow_an_export(workspace, export, cli, out):
    history(workspace, "Is the kettle loud?", "It is quiet.")
    approved(workspace)
    theos = approved(workspace, EDIT, agent="Theo", tone=0.9)
    for options in (["--agent", "Theo"], ["--tone", "cheerful"], ["--outcome", "edited"]):
        assert [row["id"] for row in export("--include-history", *options)] == [theos]
    assert len(export("--include-history", "--text", "kettle", "--from", "0001-01-01")) == 1
    assert "no approved reply matches" in cli("export", out, "--to", "2001-01-01").err


@given(st.lists(st.integers(0, 30), min_size=2, unique=True), st.floats(0.01, 0.99))
def test_a_split_parts_no_conversation_and_leaves_no_side_empty(numbers, share):
    examples = [Example(f"{n}.{turn}", str(n), Conversation(()), "") for n in numbers for turn in range(2)]
    train, validation = (
        {e.conversation_id for e in side} for side in workflow_export.split(examples, share).values()
    )
    assert train and validation and not train & validation and len(train | validation) == len(numbers)


@pytest.mark.on_both
def test_the_manifest_describes_the_files(workspace, export, out):
    for _ in range(5):
        approved(workspace)
    export("--validation", "0.4", "--agent", "Rosa", "--text", "parcel", "--outcome", "unchanged")
    manifest = json.loads(out.with_name("pairs.jsonl.manifest.json").read_text("utf-8"))
    assert (manifest["count"], manifest["keep_personal"]) == (5, False)
    assert manifest["filter"] == {"agent": "{agent}", "text": "{text}", "outcome": "unchanged"}
    for file in manifest["files"]:
        content = out.with_name(file["name"]).read_bytes()
        assert (hashlib.sha256(content).hexdigest(), content.count(b"\n")) == (file["sha256"], file["count"])


def test_a_failed_export_leaves_the_old_file_and_is_not_remembered(workspace, export, cli, out, monkeypatch):
    approved(workspace)
    out.write_text("the old export")

    def full_disk(_descriptor):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("os.fsync", full_disk)
        assert "disk is full" in cli("export", out).err
    assert [path.read_text() for path in out.parent.iterdir()] == ["the old export"]
    assert len(export("--since-last", to=out.with_name("new.jsonl"))) == 1


@pytest.mark.on_both
def test_an_export_cancelled_at_any_step_writes_nothing_and_can_be_run_again(workspace, out, monkeypatch):
    monkeypatch.setattr("suggest_app.workflows.masked_library._STEP", 1)
    for name in ("Quillon", "Ysolde"):
        approved(workspace, f"Hi {name}, it left today.", None, customer=f"{name} Marr")
    for allowed in range(5):
        steps = iter(range(allowed, allowed - 99, -1))

        def cancel_once(_progress, steps=steps):
            if next(steps) == 0:
                raise UserError("Cancelled")

        masked = MaskedLibrary(workspace, cancel_once)
        with pytest.raises(UserError, match="Cancelled"):
            workflow_export.export(masked, out, ExportOptions())
        assert list(out.parent.iterdir()) == []
        pairs = workflow_export.preview(masked, ExportOptions(since_last=True)).pairs
        assert [pair.reply for pair in pairs] == ["Hi {customer_name}, it left today."] * 2


def test_an_empty_export_says_why_and_writes_nothing(workspace, cli, out):
    history(workspace, "Do you ship abroad?", "Yes, we do.")
    reply_id = answer(workspace)
    run = cli("export", out)
    assert run.code == 1 and "Review the 1 waiting, or include the 1 from imported history" in run.err
    review.approve(workspace, [reply_id])
    assert "no approved reply is an edit" in cli("export", out, "--format", "preference").err
    assert cli("export", out, "--preview").rows[0]["id"] == reply_id
    assert not list(out.parent.iterdir())


def test_a_bad_destination_is_refused(workspace, cli, out):
    approved(workspace)
    places = {
        out.parent: "is a folder",
        out / "deeper.jsonl": "no folder",
        workspace.database_file: "own files",
    }
    for place, cause in places.items():
        assert cause in cli("export", place).err
    assert "between 0 and 1" in cli("export", out, "--validation", "10").err


@given(
    st.lists(st.builds(Message, st.sampled_from(["user", "assistant"]), st.sampled_from(["", " ", "a", "b"])))
)
def test_turns_meet_the_rule_of_chat_templates(messages):
    turns = export_formats.alternating(messages)
    roles = [turn.role for turn in turns]
    assert not roles or [*roles, "assistant"] == ["user", "assistant"] * (len(roles) // 2 + 1)
    assert all(turn.content.strip() for turn in turns)
    asked = [each.content for each in messages if each.role == "user" and each.content.strip()]
    assert [word for turn in turns[::2] for word in turn.content.split()] == asked


def test_a_chat_is_exported_in_turns_and_a_reply_to_no_words_is_left_out(workspace, export):
    posts = ("assistant", "Welcome!"), ("user", "Hello"), ("user", "Are you open?"), ("assistant", "Yes.")
    ticket(workspace, *posts, status="history")
    history(workspace, "@shop", "How can we help?")
    [row] = export("--include-history")
    assert [turn["content"] for turn in row["messages"]] == ["Hello\n\nAre you open?", "Yes."]


@pytest.mark.parametrize(
    ("turns", "last"),
    [
        (["Help.", "Your username and order ID?", "wzorn19, 55012873"], "{secret}, {reference}"),
        (["My username is wzorn.", "I found wzorn."], "I found {secret}."),
        (["Help.", "The username would be wz1a."], "The username would be {secret}."),
        (["Help.", "May I have your first name?", "Ysolde"], "{customer_name}"),
        (["Help.", "Hi Ysolde, go on.", "Put Ysolde Banter on it"], "Put {customer_name} on it"),
        (["It goes to 12 Elm Ave Newark,CA 8776."], "It goes to {address}."),
        (["Help.", "Hey there! PayPal should work."], "Hey there! PayPal should work."),
        (["I lost my username.", "One moment.", "Thanks.", "It is wzorn1."], "It is {secret}."),
        (["I forgot my username :("], "I forgot my username :("),
        (["I see Error code: 17 on my iPhone7."], "I see Error code: 17 on my iPhone7."),
        (["Help.", "@ysolde Sorry! To mend it, open the (1/2)"], "Sorry! To mend it, open the (1/2)"),
    ],
)
def test_masking_follows_what_was_asked_and_leaves_other_words(turns, last):
    messages = tuple(map(Message, cycle(["user", "assistant"]), turns))
    assert Masker().messages(Conversation(messages))[-1].content == last


def test_a_name_that_only_one_reply_says_is_masked(load, cli, tmp_path):
    load(["Great crew!", "We appreciate your feedback, Nathaniel!"], ["Any seats?", "Gwen, sadly not."])
    cli("export", tmp_path / "out.jsonl", "--include-history")
    written = (tmp_path / "out.jsonl").read_text("utf-8")
    assert "your feedback, {name}!" in written and "{name}, sadly not." in written


def test_since_last_spares_an_earlier_validation_file_too(workspace, cli, out):
    approved(workspace), approved(workspace)
    (earlier := out.with_stem("pairs.validation")).write_text("earlier pairs")
    assert "would lose its pairs" in cli("export", out, "--since-last", "--validation", "0.5").err
    assert earlier.read_text() == "earlier pairs"


@pytest.mark.parametrize("room", range(3))
def test_no_file_is_replaced_until_the_disk_has_taken_all_three(workspace, cli, out, monkeypatch, room):
    approved(workspace), approved(workspace)
    taken = set()

    def fsync(descriptor):
        if stat.S_ISREG((file := os.fstat(descriptor)).st_mode):
            taken.add(file.st_ino)
        if len(taken) > room:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", fsync)
    assert "disk is full" in cli("export", out, "--validation", "0.5").err
    assert not list(out.parent.iterdir())


def test_a_conversation_keeps_its_side_as_the_export_grows():
    examples = [Example(str(n), str(n), Conversation(()), "") for n in range(200)]
    early, late = (workflow_export.split(some, 0.2) for some in (examples[:50], examples))
    assert all(set(early[side]) < set(late[side]) for side in ("train", "validation"))


def test_earlier_messages_are_exported_whole_up_to_forty(load, export):
    load([f"Step {n}. {'It goes on. ' * 400 * (n == 30)}The end." for n in range(46)])
    *earlier, _ = export("--include-history")[-1]["messages"]
    assert 38 <= len(earlier) <= 40 and str(earlier).count("It goes on.") == 400


def test_a_link_is_a_slot_until_three_customers_were_given_it(load, export):
    load(*[["How?", "See https://shop.example/help for that."]] * 3)
    load(["Where?", "See https://shop.example/mine for that."])
    replies = {row["messages"][-1]["content"] for row in export("--include-history")}
    assert replies == {"See https://shop.example/help for that.", "See {link} for that."}
