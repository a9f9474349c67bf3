import json
from base64 import b64encode
from datetime import UTC, datetime

import pytest
from asn1crypto import cms
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.channels.mail import mime
from suggest_app.channels.mail.audience import mark_staff_talk
from suggest_app.channels.mail.bounces import written_by
from suggest_app.channels.mail.mbox import is_maildir, looks_like_mail, read_mail
from suggest_app.channels.mail.parsing import read_message
from suggest_app.errors import UserError
from suggest_app.importers.threads import MAX_ATTACHMENT_BYTES, MAX_RECORD_BYTES, Failure, Skip, Thread
from tests.mail_servers import ANN, US, mail

SEPARATOR = b"From 17@xxx Tue Aug 05 08:00:23 +0200 2008\n"
HEAD = b"From: ann@home.example\nSubject: Hi\n"
FIRST = "<1@home.example>"


def post_of(message):
    return read_message(bytes(message)).posts[0]


def mbox(path, *mails):
    path.write_bytes(b"".join(SEPARATOR + bytes(one) + b"\n" for one in mails))
    return path


def texts(items):
    return [[post.text for post in item.posts] for item in items if isinstance(item, Thread)]


def test_every_public_mail_is_recognised_and_read(shared):
    inbox = shared / "data" / "inbox"
    for path in [*inbox.glob("*/*.eml"), *inbox.glob("*/*.mbox"), inbox / "sisimai" / "mbox-0"]:
        items = list(read_mail([path]))
        assert looks_like_mail(path.read_bytes()[:4096]), path
        assert texts(items) and not any(isinstance(item, Failure) for item in items), path
    bounces = [post for thread in read_mail([inbox / "sisimai" / "mbox-0"]) for post in thread.posts]
    assert [post.kind for post in bounces].count("automatic") == len(bounces) - 1 == 36  # one is a forward


def test_public_bounces_and_auto_replies_are_told_from_people(shared):
    folder = shared / "data" / "inbox" / "sisimai"
    for name, kind in json.loads((folder / "expected.json").read_bytes()).items():
        assert written_by(mime.parse((folder / name).read_bytes())) == kind.replace("not_bounce", "person")


def test_threads_follow_headers_across_files_and_never_subjects(tmp_path):
    late = mail("Any news?", "<3@home.example>", references="<gone@x> <2@shop.example>")
    other = mail("Mine too.", "<9@other.example>", "bo@other.example")
    answer = mail(
        "Tomorrow.", "<2@shop.example>", US, in_reply_to=FIRST, date="Sun, 02 Jun 2024 09:00:00 +0000"
    )
    items = list(read_mail([mbox(tmp_path / "Inbox", late, other, mail()), mbox(tmp_path / "Sent", answer)]))
    assert texts(items) == [["Where is my parcel?", "Tomorrow.", "Any news?"], ["Mine too."]]
    assert [post.role for post in items[0].posts] == [None, "assistant", None]


def test_strangers_who_answer_one_announcement_stay_apart(tmp_path):
    news = mail("We have moved.", "<news@shop.example>", US, to="undisclosed-recipients:;")
    answers = [
        mail(name, f"<{name}@x>", f"{name}@x.example", in_reply_to=news["Message-ID"]) for name in "ab"
    ]
    files = [mbox(tmp_path / "Inbox", *answers), mbox(tmp_path / "Sent", news)]
    assert texts(read_mail(files[:1])) == [["a"], ["b"]]
    assert sorted(texts(read_mail(files))) == [["We have moved."], ["a"], ["b"]]


def test_takeout_leaves_out_spam_and_drafts_in_any_language_and_dates_by_the_separator(tmp_path):
    labels = ["Inbox,Spam", "Entwürfe", "Papierkorb,Gesendet", "Chat", "Gesendet"]
    mails = [mail(id=f"<{n}@x>", x_gmail_labels=label, date=None) for n, label in enumerate(labels)]
    *skipped, thread = read_mail([mbox(tmp_path / "All mail.mbox", *mails)])
    assert skipped == [Skip("spam"), Skip("draft"), Skip("trash"), Skip("chat")]
    assert thread.posts[0].role == "assistant"
    assert thread.posts[0].sent_at == datetime(2008, 8, 5, 6, 0, 23, tzinfo=UTC)


def test_from_lines_in_an_mbox_body_stay_in_it(tmp_path):
    path = mbox(tmp_path / "box", HEAD + b"\nHi\n>From me\n\nFrom 3 May 2024 at 10:00 on\nwe are away")
    assert texts(read_mail([path])) == [["Hi\nFrom me\n\nFrom 3 May 2024 at 10:00 on\nwe are away"]]


def test_a_maildir_is_read_by_its_folders_and_flags(tmp_path):
    answer = mail("Tomorrow.", "<2@shop.example>", US, in_reply_to=FIRST)
    files = {"new/1.host": mail(), ".Sent/cur/2.host!2,S": answer, "cur/3.host;2,ST": mail(id="<3@x>")}
    for name, content in (files | {".Junk/new/4": mail(id="<4@x>"), "tmp/5": mail(id="<5@x>")}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(bytes(content))
    items = list(read_mail([tmp_path]))
    assert is_maildir(tmp_path) and not is_maildir(tmp_path / "tmp")
    assert items[:2] == [Skip("spam"), Skip("trash")]
    assert texts(items) == [["Where is my parcel?", "Tomorrow."]]


@pytest.mark.parametrize(
    ("label", "encoding"),
    [
        ("X-UNKNOWN", "utf-8"),
        ("us-ascii", "utf-8"),
        ("iso-8859-1", "cp1252"),
        ("base64", "utf-8"),
        ("", "cp1252"),
    ],
)
def test_a_wrong_or_unknown_charset_still_gives_the_text(label, encoding):
    text = "The café’s lamp cost 20 €."
    assert (
        post_of(HEAD + f'Content-Type: text/plain; charset="{label}"\n\n{text}'.encode(encoding)).text == text
    )


@pytest.mark.parametrize(
    "name", [b'="\xff\xfe.pdf"', b'="=?nope?B?%%%?="', b"*=nope''%ff.pdf", b"*0*=a; filename*=b"]
)
def test_a_badly_encoded_attachment_name_costs_neither_body_nor_file(name):
    parts = (
        b"--b\n\nSee the bill.\n--b\nContent-Disposition: attachment; filename" + name + b"\n\nPDF\n--b--\n"
    )
    post = post_of(HEAD + b"Content-Type: multipart/mixed; boundary=b\n\n" + parts)
    assert (post.text, post.attachments[0].content) == ("See the bill.", b"PDF")
    assert post.attachments[0].name.encode()


def test_html_stands_in_for_an_empty_plain_part_and_the_original_is_kept():
    message = mail("")
    message.add_alternative(
        "It came.<div>On 3 Jun 2024, Shop wrote:<blockquote>News?</blockquote></div>", "html"
    )
    post = post_of(message)
    assert (post.text, post.original) == ("It came.", "It came.\nOn 3 Jun 2024, Shop wrote:\n> News?")


@pytest.mark.parametrize(
    "stub", ["Bitte HTML aktivieren.", "View it at https://x.example/where-is-my-parcel"]
)
def test_html_replaces_a_plain_part_that_only_stands_in_for_it(stub):
    message = mail(stub)
    message.add_alternative("<p>Where is my parcel?</p>", "html")
    assert post_of(message).text == "Where is my parcel?"


def test_an_opaquely_signed_mail_shows_its_text_and_files():
    inner = mail()
    inner.add_attachment(b"PDF", "application", "pdf", filename="bill.pdf")
    content = {"content_type": "data", "content": bytes(inner)}
    signed = {"version": "v1", "digest_algorithms": [], "encap_content_info": content, "signer_infos": []}
    message = mail()
    message.set_content(
        cms.ContentInfo({"content_type": "signed_data", "content": signed}).dump(),
        "application",
        "pkcs7-mime",
    )
    post = post_of(message)
    assert (post.text, [file.name for file in post.attachments]) == ("Where is my parcel?", ["bill.pdf"])


@pytest.mark.parametrize(("kind", "cause"), [("ms-tnef", "winmail.dat"), ("pkcs7-mime", "encrypted")])
def test_a_text_that_cannot_be_opened_is_named(kind, cause):
    message = mail()
    message.set_content(b"\x30\x03sealed", "application", kind)
    post = post_of(message)
    assert cause in post.text and post.attachments[0].content == b"\x30\x03sealed"


@pytest.mark.parametrize(
    ("label", "encoding", "text"),
    [
        ("gb2312", "gbk", "訂單 – 台灯"),
        ("ks_c_5601-1987", "cp949", "똠방 주문"),
        ("iso-2022-jp", "iso-2022-jp", "注文について"),
        ("iso-8859-1", "utf-8", "Größe"),
        ("utf-8", "cp1251", "Где моя посылка? Она ещё не пришла."),
        ("unknown-8bit", "cp1250", "Gdzie jest moja przesyłka? Zamówiłem ją w środę."),
    ],
)
def test_a_label_that_is_too_narrow_or_wrong_garbles_neither_subject_nor_text(label, encoding, text):
    word = f"=?{label}?B?{b64encode(text.encode(encoding)).decode()}?="
    head = f"From: a@b.example\nSubject: Re: {word}\nContent-Type: text/plain; charset={label}\n\n"
    thread = read_message(head.encode() + text.encode(encoding))
    assert (thread.subject, thread.posts[0].text) == (f"Re: {text}", text)


def test_an_emoji_reaction_is_automatic():
    message = mail("👍", in_reply_to="<2@shop.example>")
    message.add_alternative('{"version": 1, "emoji": "👍"}', "vnd.google.email-reaction+json")
    assert post_of(message).kind == "automatic"


def test_flowed_lines_lose_the_space_that_delsp_added():
    raw = HEAD + b"Content-Type: text/plain; format=flowed; delsp=yes\n\nThe porce \nlain is  \nbroken."
    assert post_of(raw).text == "The porcelain is broken."


def test_flowed_lines_are_joined():
    raw = HEAD + b"Content-Type: text/plain; format=flowed\n\nThe lamp \nis quite \nbroken.\nAnn\n-- \nLtd"
    assert post_of(raw).text == "The lamp is quite broken.\nAnn"


def test_a_mail_without_an_id_gets_the_same_one_however_it_was_saved():
    raw = bytes(mail(id=None))
    assert post_of(raw).id == post_of(b"\xef\xbb\xbf" + raw.replace(b"\r\n", b"\n")).id
    assert post_of(raw).id != post_of(mail("Other words", id=None)).id


def test_a_contact_form_is_a_person_and_a_subject_alone_is_no_auto_reply():
    form = post_of(mail(sender=US, reply_to=ANN, auto_submitted="auto-generated"))
    assert (form.kind, form.author.email) == ("public", "ann@home.example")
    assert post_of(mail(subject="Automatic reply: how do I set one up?")).kind == "public"
    assert post_of(mail(x_auto_response_suppress="All")).kind == "public"


def test_a_forward_to_a_supplier_and_its_answer_are_notes():
    posts = [
        post_of(mail()),
        post_of(mail("Is it lost?", "<2@x>", US, to="depot@x.example", in_reply_to=FIRST)),
        post_of(mail("We sold it twice.", "<3@x>", "depot@x.example", in_reply_to="<2@x>")),
        post_of(mail("It is on its way.", "<4@x>", US, to=ANN, in_reply_to=FIRST)),
    ]
    for post in posts:
        post.role = "assistant" if post.author.email == US else "user"
    mark_staff_talk(posts)
    assert [post.kind for post in posts] == ["public", "note", "note", "public"]


def test_mail_past_a_limit_fails_by_name_and_the_rest_is_read(tmp_path):
    nested = HEAD + b"Content-Type: message/rfc822\n\n" * 2000
    with (huge := tmp_path / "huge.eml").open("wb") as file:
        file.write(HEAD + b"\n")
        file.truncate(MAX_RECORD_BYTES + 1)
    items = list(read_mail([mbox(tmp_path / "box", nested, HEAD + b"\n" + b"x" * 2_000_001, mail()), huge]))
    assert [(item.where, item.reason) for item in items if isinstance(item, Failure)] == [
        ("box, mail 1", "Its parts are nested more than 30 deep"),
        ("box, mail 2", "Its text is longer than 2,000,000 characters"),
        ("huge.eml", "It is larger than 50 MB"),
    ]
    assert texts(items) == [["Where is my parcel?"]]


def test_an_attachment_past_the_limit_is_named_and_left_out():
    post = post_of(HEAD + b"Content-Type: video/mp4; name=a.mp4\n\n" + b"x" * (MAX_ATTACHMENT_BYTES + 1))
    assert [file.content for file in post.attachments] == [b"Left out, larger than 25 MB: a.mp4"]


PIECES = [
    b"\n",
    b"\n\n",
    b"--b\n",
    b"\xff",
    b"\0",
    b"=?utf-7?q?+2AA-?=",
    b"=?utf-8?b?",
    b"<a@b>",
    b"(",
    b'"',
    b";",
]
PIECES += [
    b"\nContent-Type: " + kind for kind in (b"multipart/mixed; boundary=b", b"message/rfc822", b"text/html")
]
PIECES += [
    b"\nTo: ",
    b"\nDate: 1 Jan 99999 1:1 +9999",
    b"\nContent-Transfer-Encoding: base64",
    b"; charset*=\0''x",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_damaged_mail_is_read_or_refused_and_can_always_be_stored(pieces):
    try:
        thread = read_message(HEAD.rstrip() + b"".join(pieces))
    except UserError:
        return
    post = thread.posts[0]
    words = [
        thread.subject,
        post.text,
        post.author.name,
        *post.headers.to,
        *(f.name for f in post.attachments),
    ]
    assert b"\0" not in "".join(words).encode()
