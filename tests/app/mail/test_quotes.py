import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from suggest_app.channels.mail.parsing import read_message
from suggest_app.channels.mail.quotes import fold, refold
from suggest_app.importers.plain_text import html_to_text

HEADING = "On Mon, 3 Jun 2024 at 09:00, Shop <support@shop.example> wrote:"


def folded(path):
    if path.suffix == ".eml":
        return read_message(path.read_bytes()).posts[0].text
    text = path.read_text("utf-8", errors="replace")
    return fold(html_to_text(text) if path.suffix == ".html" else text)


@pytest.mark.parametrize("name", ["crisp_reply_text", "talon"])
def test_public_samples_fold_as_expected_and_keep_their_new_text(shared, name):
    folder = shared / "data" / "inbox" / name
    expected = json.loads((folder / "expected.json").read_bytes())
    pairs = [(folded(folder / file).split(), text.split()) for file, text in expected.items()]
    assert sum(got == wanted for got, wanted in pairs) >= 0.9 * len(pairs)
    for got, wanted in pairs:
        # talon expects two signatures to stay, which we fold.
        assert got[: len(wanted)] == wanted or wanted[len(got)] in ("Sent", "--")


@pytest.mark.parametrize(
    "old",
    [
        f"{HEADING}\n> Any news?",
        f"{HEADING}\n\nAny news?",
        "Am 03.06.2024 um 09:00 schrieb Shop <\nsupport@shop.example>:\n\n> Any news?",
        "----- Original Message -----\nFrom: Shop\nTo: Ann\n\nAny news?",
        "Date: Mon, 3 Jun 2024\nSubject: Hi\nFrom: support@shop.example\nTo: ann@home.example\n\nAny news?",
        "________________\nFrom: Shop\nSent: 3 June 2024\nTo: Ann\nSubject: Hi\n\nAny news?",
        "---------- Forwarded message ---------\nFrom: Bo\n\nAny news?",
        "Kimden: Shop\nGönderildi: 3 Haziran 2024 Pazartesi 09:00\nKime: Ann\nKonu: Hi\n\nAny news?",
        "*Από:* Shop <support@shop.example>\n*Στάλθηκε:* 3 Ιουνίου 2024 9:00\n*Προς:* Ann\n\nAny news?",
        "-----原始邮件-----\n发件人：Shop <support@shop.example>\n时间：2024年6月3日\n主题：Hi\n\nAny news?",
        "De : Shop <support@shop.example>\nEnvoyé : lundi 3 juin 2024 09:00\nÀ : Ann\nObjet : Hi\n\nNews?",
        "Shop <support@shop.example> ezt írta (időpont: 2024. jún. 3.,\nH, 9:00):\n\n> Any news?",
        "2024年6月3日(月) 9:00 Shop <support@shop.example>:\n> Any news?",
        "________\n\u200fمن: Shop <support@shop.example>\nتم الإرسال: ٣ يونيو ٢٠٢٤ ٩:٠٠\nإلى: Ann\n\nNews?",
        "\u202bב-3.6.2024, 9:00 מאת Shop <\u202asupport@shop.example\n\u202c>:\u202c\n> Any news?",
        "The Shop <\nsupport@shop.example> schrieb am Mo., 3. Juni 2024, 09:00:\n> Any news?",
        "Dne 03.06.2024 v 9:00 Shop napsal(a):\n> Any news?",
        "pon., 3 cze 2024 o 09:00 Shop Support Team <support@shop.example>\nnapisał(a):\n\n> Any news?",
        "Pada Sen, 3 Jun 2024 pukul 09.00 Shop\n<support@shop.example> menulis:\n\nAny news?",
        "On Mon, Jun 3,\n2024 at 9:00 AM Shop <support@shop.example> wrote:\n> Any news?",
        "-- \nAnn Lee, who signs with a whole sentence about herself.",
        "Sent from my iPhone",
        "This email is confidential and intended for the addressee only.",
    ],
)
def test_what_each_mail_program_adds_is_folded(old):
    assert fold(f"It came today.\n\n{old}") == "It came today."


@pytest.mark.parametrize(
    "text",
    [
        "Please change my flight.\n\nFrom: Paris\nTo: Rome\nDate: 3 May 2024",
        "I get this error:\n> Payment declined (402)",
        "Your colleague wrote:\n> We will refund you.\nSo where is it?",
        "On 3 May 2024 I wrote:\nthe lamp is broken",
        "Two things.\n--\nThe lamp is broken, can you send another?",
        "Hello\n--\nOrder 48213",
        "Send it here:\n\nAnn Lee\n12 Mill Road\nann@home.example",
        "Thanks,\nAnn\nann@home.example\nPS it is a gift",
        "The lamp broke.\nSent from China with no box.",
        "> only a quote",
        "My details:\n\nName: Ann Lee\nEmail: ann@home.example\nOrdered: 3 May 2024\nItem: a lamp",
        "Here they are.\n\nName: Ann\nWhen: 3 May 2024, 10:00\nWhere: Rome\nWhat: a lamp",
        "It failed on 3 May 2024 at 10:00 with this:\nPayment declined",
        "Two faults.\n\n----- The lamp -----\nColour: green\nFault: it flickers",
    ],
)
def test_new_text_that_looks_old_stays(text):
    assert fold(text, "Ann Lee") == text


def test_answers_between_and_below_quotes_stay():
    text = f"Hi,\n{HEADING}\n> Which size?\nmedium\n> Which colour?\n\nBlue.\n\n> Thanks\n"
    assert fold(text).split() == ["Hi,", "medium", "Blue."]


ASKED = "Hi Ann,\n\n1. Which colour is it?\n2. Is the bulb intact?\n\nSam\nThe Shop"
OUTLOOK = "Von: Shop <support@shop.example>\nGesendet: 3. Juni 2024 09:00\nAn: Ann\nBetreff: Hi\n\n"


@pytest.mark.parametrize(
    ("quote", "answers"),
    [
        (OUTLOOK + ASKED.replace("it?", "it? It is green.").replace("ct?", "ct?\nNo."), "It is green.\nNo."),
        (f"{HEADING}\n> " + ASKED.replace("it?", "it? Grün").replace("\n", "\n> "), "Grün"),
        (OUTLOOK + ASKED, ""),
        (f"{OUTLOOK}CAUTION: from outside.\n\n{ASKED}<https://shop.example>\n\nScanned by a gateway.", ""),
        (OUTLOOK + ASKED.replace("Sam\n", "Sam [cid:logo.png]\n").replace("is it", "is\nit"), ""),
        (OUTLOOK + "Quite another mail, about which colour it is.", ""),
        ("Shop schrieb:\n> " + ASKED.replace("\n", "\n> "), ""),
        (f"Shop, 3.6.2024 klo 9:00\n\n{ASKED}", ""),
    ],
)
def test_the_answered_mail_shows_what_is_new_in_a_quote(quote, answers):
    whole = f"See below.\n\n{quote}"
    assert refold(fold(whole), whole, ASKED) == f"See below.\n\n{answers}".strip()


def test_a_signature_folds_below_the_name_and_spares_a_postscript():
    assert fold("It came.\n\nBest,\nAnn\nBuyer, Home Ltd\nwww.home.example") == "It came.\n\nBest,\nAnn"
    assert fold("It came.\n-- \nAnn\n\nP.S. It is dented.") == "It came.\n\nP.S. It is dented."


def test_stray_and_unbreakable_spaces_change_nothing():
    assert (
        fold(f"It\xa0came. \n\nAnn \n\n{HEADING} \n> Any news?".replace("On ", "On\xa0")) == "It came.\n\nAnn"
    )


@given(st.lists(st.sampled_from([HEADING, "> old", "", "--", "From: a@b.c", "To: d", "Sent: 1", "x", "\f"])))
def test_the_first_line_survives_whatever_follows(lines):
    assert fold("\n".join(["The lamp broke.", *lines])).startswith("The lamp broke.")


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("", ""),
        ("<p>One\n two</p><p>a &lt;b&gt;<br>c</p>", "One two\n\na <b>\nc"),
        ("<div>a</div><div><br></div><div>b</div>", "a\n\nb"),
        ("<style>p{}</style><script>x()</script><i style='display: none'><b>no</b></i>yes", "yes"),
        ("<a href='https://x.example/h'>Help</a>", "Help (https://x.example/h)"),
        ("<a href='https://x.example/'>x.example</a><img src='https://x.example/i'>", "x.example"),
        ("<ol><li>a<li><p>b</p></ol><ul><li>c</ul>", "1. a\n2. b\n\n- c"),
        ("<table><tr><td>a<td>b<tr><td>c</table>", "a b\nc"),
        ("new<blockquote>old<br>older</blockquote>", "new\n> old\n> older"),
        ("<pre>a\n  b</pre>", "a\n  b"),
        ("<meta charset='koi8-r'>Grüße", "Grüße"),
        pytest.param("<div>" * 5000 + "deep", "deep", id="deep"),
    ],
)
def test_html_becomes_the_text_that_a_reader_sees(html, text):
    assert html_to_text(html) == text


@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "<li>", "</ol>", "<ol>", "</body>", "<pre>", "<td>", "<br>", "x"])
    )
)
def test_tag_soup_keeps_every_word(pieces):
    assert html_to_text("".join(pieces)).count("x") == pieces.count("x")
