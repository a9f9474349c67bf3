from email import message_from_bytes, policy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.channels.mail import compose
from suggest_app.channels.mail.customer import recipients_of_reply
from suggest_app.channels.mail.settings import MailSettings
from suggest_app.importers.threads import Headers, Person, Post
from suggest_app.workflows.sending import add_signature

US = "support@shop.example"
HOSTILE = [
    "\r\n",
    "\n",
    "\u2028",
    "\x85",
    "\0",
    "Bcc: x@evil.example",
    "=?utf-8?q?=0D=0ABcc:_x?=",
    "é",
    '"',
    ",",
    " ",
]
hostile_text = st.lists(st.sampled_from(HOSTILE)).map("".join)


def letter(parent, subject="Hi", name="Shop"):
    people = recipients_of_reply(
        Post("user", "Hi", author=Person(email="ann@home.example"), headers=parent), [US]
    )
    envelope = compose.Envelope(people.to, people.cc, subject, parent)
    return compose.compose_mail(envelope, "Hello", "<2@shop.example>", MailSettings(US, name))


@given(hostile_text, hostile_text, hostile_text)
def test_no_subject_name_address_or_id_can_add_a_header(subject, name, other):
    parent = Headers("<1@x>", references=(f"<{other} >",), to=(US,), cc=(f"a{other}\n@x.example",))
    mail = message_from_bytes(letter(parent, subject, name), policy=policy.default)
    usual = "From", "Reply-To", "To", "Subject", "Date", "Message-ID", "In-Reply-To", "References"
    assert (tuple(mail.keys()[:8]), len(mail.keys())) == (usual, 10)
    assert [address.addr_spec for address in mail["From"].addresses] == [US]
    assert mail.get_body("plain").get_content().strip() == "Hello"


def test_a_long_message_id_goes_out_as_it_came():
    long_id = f"<{'AM0PR07MB' * 12}@outlook.example>"
    assert letter(Headers(long_id)).count(long_id.encode()) == 2


def test_an_id_that_we_made_up_is_not_cited():
    assert b"suggest.invalid" not in letter(Headers("<abc@suggest.invalid>"))


def test_a_subject_gets_one_re():
    assert compose.reply_subject("AW: RE: Lamp") == "Re: Lamp"


@pytest.mark.parametrize(
    ("text", "handle", "signature", "dressed"),
    [
        ("It left.", "", "", "It left."),
        ("It left.", "ann", "^Bo", "@ann It left. ^Bo"),
        ("Hi @Ann, it left ^Bo", "ann", "^Bo", "Hi @Ann, it left ^Bo"),
        ("Ask @anna.", "ann", "", "@ann Ask @anna."),
        ("It left.", "", "Best,\nBo", "It left.\n\nBest,\nBo"),
        ("It left.\n\nBest,", "", "Best,\nBo", "It left.\n\nBest,\nBo"),
        ("Ask for Bo", "", "Bo", "Ask for Bo\n\nBo"),
    ],
)
def test_handle_and_signature_are_added_once(text, handle, signature, dressed):
    assert add_signature(text, handle, signature) == dressed
    assert add_signature(dressed, handle, signature) == dressed
