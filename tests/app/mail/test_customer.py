import pytest

from suggest_app.channels.mail.parsing import read_message
from suggest_app.importers import saving
from suggest_app.workflows import queue, tickets
from tests.mail_servers import ANN, US, mail

ASKED = "Where is my parcel?"
TOM, SITE = "Tom Berg <tom@shop.example>", "Shop Site <www@web1.shop.example>"
HER = ["ann@home.example"]


@pytest.fixture
def take(workspace):
    """Imports mails one by one, and gives the last ticket as `tickets --json` does."""

    def take_(*mails, agents=()):
        for message in mails:
            saving.import_threads(workspace, [read_message(bytes(message))], agents=agents)
        return list(queue.all_tickets(workspace))[-1]

    return take_


def forward(heading, sender=TOM, **headers):
    return mail(
        f"MARKER, take this.\n\n{heading}\n\n{ASKED}", sender=sender, subject="Fwd: Parcel", **headers
    )


GMAIL = f"---------- Forwarded message ---------\nFrom: {ANN}\nDate: 3 Jun 2024\nSubject: Parcel\nTo: {TOM}"
ATTACHED = mail("MARKER, take this.", sender=TOM)
ATTACHED.add_attachment(mail(id="<0@x>", to=TOM))
FROM_ANN = {
    "group": mail(sender=f"'Ann Lee' via Shop <{US}>", reply_to=US, x_original_sender=HER[0]),
    "list": mail(sender="Ann Lee via Help <help@lists.example>", to="help@lists.example", reply_to=HER[0]),
    "form on our domain": mail(sender=SITE, reply_to=ANN),
    "form of a shop system": mail(sender="Shop <mailer@platform.example>", reply_to=ANN),
    "Gmail forward": forward(GMAIL, cc="boss@shop.example"),
    "Dutch Outlook forward": forward(
        "Van: Ann Lee [mailto:ann@home.example]\nVerzonden: 3 juni 2024 9:00\nAan: Tom\nOnderwerp: Parcel"
    ),
    "German Thunderbird forward": forward(
        f"-------- Weitergeleitete Nachricht --------\nBetreff: \tParcel\nDatum: \t3 Jun 2024 09:00\n"
        f"Von: \t{ANN}\nAn: \t{TOM}"
    ),
    "Apple forward": mail(
        f"MARKER\n\nBegin forwarded message:\n\n> From: {ANN}\n> Date: 3 June 2024\n> To: Tom\n>\n> {ASKED}",
        sender=TOM,
        subject="Fwd: Parcel",
    ),
    "forward of a forward": forward(f"{GMAIL.replace(ANN, 'eva@shop.example')}\n\nNot mine.\n\n{GMAIL}"),
    "forward as an attachment": ATTACHED,
}


@pytest.mark.parametrize("way", FROM_ANN)
def test_the_customer_is_whoever_wrote_the_mail_that_was_passed_on(take, way):
    ticket = take(FROM_ANN[way], FROM_ANN[way])
    assert ticket["customer"] == {"name": "Ann Lee", "email": HER[0]}
    assert (ticket["status"], ticket["to"], ticket["cc"]) == ("open", HER, [])
    assert ticket["messages"] == [{"role": "user", "content": ASKED}]


def test_a_forwarders_words_are_a_private_note(workspace, take):
    ticket = tickets.read(workspace, take(forward(GMAIL), agents=["@shop.example"])["id"])
    assert [(each.kind, each.text) for each in ticket.messages] == [
        ("public", ASKED),
        ("note", "MARKER, take this."),
    ]


@pytest.mark.parametrize(("sender", "to"), [("bo@home.example", US), ("bo@gmail.com", "shop@gmail.com")])
def test_a_customer_who_forwards_a_mail_stays_the_customer(take, sender, to):
    assert take(forward(GMAIL.replace(ANN, "desk@courier.example"), sender, to=to))["to"] == [sender]


@pytest.mark.parametrize(
    ("sender", "reply_to"), [("site-noreply@shop.example", None), ("Forms <forms@service.example>", HER[0])]
)
def test_a_forms_fields_are_no_quote_and_may_name_the_customer(take, sender, reply_to):
    text = f"New entry\n\nFrom: {ANN}\nDate: 3 June 2024 09:00\nTo: {US}\nSubject: Late\n\n{ASKED}"
    ticket = take(mail(text, sender=sender, reply_to=reply_to, auto_submitted="auto-generated"))
    assert (ticket["status"], ticket["to"], ticket["messages"][0]["content"]) == ("open", HER, text)


@pytest.mark.parametrize(
    ("sender", "text", "choices"),
    [
        (SITE, "E-Mail: ann@home.example", ("ann@home.example", "www@web1.shop.example")),
        (TOM, "Is the lamp in stock?", ("tom@shop.example",)),
        ("noreply@shop.example", "Mine: a@x.example\nHis: b@x.example", ("a@x.example", "b@x.example")),
        ("do_not_reply@bank.example", "A payment failed.", ()),
    ],
)
def test_no_reply_goes_unasked_to_a_colleague_or_a_no_reply_box(workspace, take, sender, text, choices):
    ticket = take(mail(text, sender=sender), agents=["@shop.example"])
    route = tickets.read(workspace, ticket["id"]).route
    assert (ticket["status"], route.to, route.choices) == ("open", (), choices)


def test_copies_leave_out_the_team_in_all_its_spellings(take):
    copies = "Support+Orders@shop.example, tom@shop.example, noreply@courier.example, bo@home.example"
    assert take(mail(cc=copies))["cc"] == ["bo@home.example"]


@pytest.mark.on_both
def test_a_desk_that_serves_its_own_firm_answers_colleagues_and_not_whom_they_forward(workspace, take):
    staff = [mail(id=f"<{number}@x>", sender=f"staff{number}@shop.example") for number in range(5)]
    saving.import_threads(workspace, [read_message(bytes(each)) for each in staff], "history")
    assert take(mail(sender=TOM))["to"] == ["tom@shop.example"]
    assert take(forward(GMAIL, id="<9@x>"))["to"] == []


def test_answers_typed_into_the_quote_of_a_stored_mail_are_shown(take):
    ours = mail("Which colour is it?", "<2@x>", US, to=ANN, in_reply_to="<1@home.example>")
    typed = f"See below.\n\nFrom: {US}\nTo: Ann\nSubject: Hi\n\nWhich colour is it? Green."
    answer = mail(typed, "<3@x>", in_reply_to="<2@x>", date="Mon, 03 Jun 2024 10:00:00 +0200")
    ticket = take(mail(), ours, answer, answer, agents=[US])
    assert [each["content"] for each in ticket["messages"]][2:] == ["See below.\n\nGreen."]


def test_a_colleague_who_asked_reopens_their_ticket(take):
    ours = mail("Yes.", "<2@x>", US, to=TOM, in_reply_to="<1@home.example>")
    again = mail("In green?", "<3@x>", TOM, in_reply_to="<2@x>", date="Mon, 03 Jun 2024 10:00:00 +0200")
    ticket = take(mail(sender=TOM), ours, again, agents=["@shop.example"])
    assert (ticket["status"], ticket["messages"][-1]) == ("open", {"role": "user", "content": "In green?"})


def test_a_colleagues_comment_on_a_stored_mail_does_not_repeat_it(take):
    comment = forward(GMAIL, id="<2@x>", in_reply_to="<1@home.example>")
    assert take(mail(), comment, comment)["messages"] == [{"role": "user", "content": ASKED}]


def test_a_question_in_a_field_of_a_form_is_not_taken_for_a_header(take):
    text = f"From: {ANN}\nSubject: Late\nMessage: {ASKED}\n\nThis mail was sent from your site."
    assert ASKED in take(mail(text, sender=SITE))["messages"][0]["content"]
