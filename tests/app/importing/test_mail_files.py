from email.message import EmailMessage

import pytest

from store.schema import attachments
from suggest_app.workflows.importing import undo

SHOP = "help@shop.example"


def mail(id, sender, to, text, answers=None, file=None, **headers):
    message = EmailMessage()
    headers |= {"Message-ID": f"<{id}@x>", "From": sender, "To": to, "Subject": "Order"}
    headers |= {"Date": f"Mon, 04 Mar 2024 09:{id:02}:00 +0100"} | (
        {"In-Reply-To": f"<{answers}@x>"} if answers else {}
    )
    for name, value in headers.items():
        message[name] = value
    message.set_content(text)
    if file:
        message.add_attachment(file, "image", "png", filename="../mug.png")
    return message.as_bytes()


QUESTION = mail(1, "Ann Lee <ann@home.example>", SHOP, "Late", file=b"picture")
ANSWER = mail(3, "sam@shop.example", "ann@home.example", "Sorry", 1)


def test_the_team_is_found_by_the_address_that_customers_write_to(desk):
    colleague = mail(2, "bo@home.example", SHOP, "Please hurry", 1)
    for name, content in {"c": QUESTION, "b": colleague, "a": ANSWER}.items():
        desk.write(f"mail/{name}.eml", content)
    counts = desk.load("mail")
    assert desk.pairs == [("Please hurry", "Sorry")]
    assert counts.notices[0] == "Taken as agents: sam@shop.example"
    assert (desk.tickets[0].customer_name, desk.messages[0].utc_offset) == ("Ann Lee", 60)


def test_a_customer_who_answers_the_teams_mail_is_no_agent(desk):
    mails = [
        QUESTION,
        mail(3, SHOP, "ann@home.example", "Sorry", 1),
        mail(4, SHOP, "cy@else.example", "Your mug is back in stock"),
        mail(5, "cy@else.example", SHOP, "Good", 4),
    ]
    desk.load("all.mbox", b"".join(b"From x Mon Mar  4 09:00:00 2024\n" + one + b"\n" for one in mails))
    assert [message.role for message in desk.messages] == ["user", "assistant", "assistant", "user"]


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 1, 0), (1, 0, 2)])
def test_mails_that_come_one_by_one_make_one_ticket(desk, order):
    """osTicket#1426: an answer from someone in copy opened a second ticket."""
    mails = (
        QUESTION,
        ANSWER,
        mail(
            4,
            "bo@home.example",
            f"{SHOP}, ann@home.example",
            "Well?",
            3,
            References="<1@x> <3@x>",
            Cc="ann@home.example",
        ),
    )
    for number in order:
        desk.load("one.eml", mails[number], "tickets", agents=["@shop.example"])
    assert (desk.threads, desk.tickets[0].status) == ([["Late", "Sorry", "Well?"]], "open")


def test_a_forward_in_a_later_import_is_a_note(desk):
    desk.load("a.eml", QUESTION, "tickets")
    desk.load("b.eml", mail(2, SHOP, "depot@else.example", "MARKER", 1), "tickets", agents=[SHOP])
    assert ([message.kind for message in desk.messages], desk.tickets[0].status) == (
        ["public", "note"],
        "open",
    )


def test_a_forward_that_came_before_its_question_becomes_a_note(desk):
    desk.load("Sent/b.eml", mail(2, SHOP, "depot@else.example", "MARKER", 1))
    desk.load("Sent/c.eml", mail(3, SHOP, "ann@home.example", "Sorry", 1))
    desk.load("a.eml", QUESTION)
    assert (desk.pairs, desk.tickets[0].customer_name) == ([("Late", "Sorry")], "Ann Lee")


def test_automatic_mail_is_set_aside_and_reopens_nothing(desk):
    """osTicket#6380: filtered mail must stay visible."""
    away = {"Auto-Submitted": "auto-replied"}
    for content in (
        QUESTION,
        ANSWER,
        mail(4, "ann@home.example", SHOP, "Away", 3, **away),
        mail(5, "cy@else.example", SHOP, "Away", **away),
    ):
        counts = desk.load("one.eml", content, "tickets", agents=["@shop.example"])
    assert [ticket.status for ticket in desk.tickets] == ["waiting", "set_aside"]
    assert "set aside" in next(counts.remarks())


@pytest.mark.on_both
def test_a_reused_message_id_loses_no_mail(desk):
    for text in "Late", "Another matter", "Late":
        desk.load("one.eml", mail(1, "ann@home.example", SHOP, text), "tickets")
    assert [message.text for message in desk.messages] == ["Late", "Another matter"]


@pytest.mark.parametrize(
    ("change", "added"),
    [
        ((b"cGljdHVyZQ==", b"b3RoZXI="), 1),
        ((b"04 Mar", b"11 Mar"), 1),
        ((b"Subject: Order", b"Subject: Invoice"), 1),
        ((b"ann@home", b"bo@home"), 1),
        ((b"Subject: Order", b"Subject: [help] Order"), 0),
        ((b"Late\n", b"Late\n\nYou get this mail from the list\n"), 0),
    ],
)
def test_the_same_id_and_words_are_a_copy_only_of_the_same_sending(desk, change, added):
    desk.load("a.eml", QUESTION, "tickets")
    assert [desk.load("b.eml", QUESTION.replace(*change), "tickets").added for _ in "12"] == [added, 0]


@pytest.mark.on_both
def test_unanswered_history_is_queued_by_importing_it_as_tickets(desk):
    for number, content in enumerate([QUESTION, ANSWER, mail(5, "cy@else.example", SHOP, "Well?")]):
        desk.write(f"mail/{number}.eml", content)
    desk.load("mail")
    counts = desk.load("mail", as_="tickets")
    assert ([ticket.status for ticket in desk.tickets], counts.added) == (["history", "open"], 0)
    undo(desk.workspace, counts.import_id)
    assert [ticket.status for ticket in desk.tickets] == ["history", "history"]


@pytest.mark.on_both
def test_attachments_are_kept_until_the_import_is_undone(desk):
    counts = desk.load("a.eml", QUESTION, "tickets")
    [kept] = desk.rows(attachments)
    assert (desk.workspace.attachments / kept.digest).read_bytes() == b"picture"
    undo(desk.workspace, counts.import_id)
    assert list(desk.workspace.attachments.iterdir()) == []


def test_mail_shows_its_progress_and_stops_at_the_next_mail(desk):
    mails = (mail(number, f"{number}@home.example", SHOP, "Late") for number in range(10))
    desk.write("a.mbox", b"".join(b"From x Mon Mar  4 09:00:00 2024\n" + one + b"\n" for one in mails))
    shares = []

    def cancel_halfway(progress):
        shares.append(progress.fraction)
        if progress.fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        desk.load("a.mbox", on_progress=cancel_halfway)
    assert (shares, desk.messages) == (sorted(shares), [])
    assert len(set(shares)) > 10 and shares[-1] < 0.6


SUPPLIER = "sales@depot.example"
WITH_A_SUPPLIER = (
    mail(1, SHOP, SUPPLIER, "Your price?"),
    mail(2, SUPPLIER, SHOP, "Ten", 1),
    mail(3, SHOP, SUPPLIER, "MARKER pays nine", 2, References="<1@x> <2@x>"),
)


@pytest.mark.parametrize("imports", ["012", "0 1 2", "2 1 0", "12 0", "1 0 2"])
def test_a_thread_that_the_team_began_is_kept_but_not_learned_from(desk, imports):
    for numbers in imports.split():
        for number in numbers:
            desk.write(f"{numbers}/{number}.eml", WITH_A_SUPPLIER[int(number)])
        desk.load(numbers, agents=[SHOP])
    assert (len(desk.messages), desk.pairs) == (3, [])


def test_a_contact_form_is_not_the_team_beginning(desk):
    desk.write("m/1.eml", mail(1, "site@shop.example", SHOP, "Late", **{"Reply-To": "ann@home.example"}))
    desk.write("m/2.eml", mail(2, "ann@home.example", SHOP, "Well?", 1))
    desk.write("m/3.eml", mail(3, SHOP, "ann@home.example", "Sorry", 2))
    desk.load("m", agents=["@shop.example"])
    assert desk.pairs == [("Well?", "Sorry")]


def test_accents_have_one_spelling(desk):
    desk.load("a.eml", mail(1, "ann@home.example", SHOP, "Cafe\u0301"), "tickets")
    assert desk.threads == [["Caf\u00e9"]]


@pytest.mark.parametrize("imports", ["0123", "0 1 2 3", "02 13", "01 23"])
def test_strangers_with_one_message_id_stay_apart(desk, imports):
    form = "A visitor has filled in the contact form of your site: {}"
    mails = [mail(1, f"{name}@home.example", SHOP, form.format(name)) for name in ("ann", "bo")]
    mails += [mail(id, SHOP, f"{name}@home.example", f"Hi {name}", 1) for id, name in ((2, "ann"), (3, "bo"))]
    for numbers in [*imports.split(), "0123"]:
        for number in numbers:
            desk.write(f"{numbers}/{number}.eml", mails[int(number)])
        desk.load(numbers, agents=[SHOP])
    assert sorted(desk.threads) == [[form.format(name), f"Hi {name}"] for name in ("ann", "bo")]


@pytest.mark.parametrize("line_end", [b"\r", b"\r\n"])
@pytest.mark.parametrize("separator", [b"", b"From x Mon Mar  4 09:00:00 2024\n"])
def test_any_line_ends_are_read(desk, line_end, separator):
    files = [separator + QUESTION + b"\n" + separator + ANSWER] if separator else [QUESTION, ANSWER]
    for number, content in enumerate(files):
        desk.write(f"mail/{number}", content.replace(b"\n", line_end))
    desk.load("mail")
    assert desk.pairs == [("Late", "Sorry")] and desk.rows(attachments)[0].size == len(b"picture")


def test_undo_keeps_the_mail_that_a_later_file_held(desk):
    for name, content in {"a": QUESTION, "b": ANSWER}.items():
        desk.write(f"mail/{name}.eml", content)
    first = desk.load("mail")
    desk.load("mail/a.eml", as_="tickets")
    undo(desk.workspace, first.import_id)
    assert (desk.threads, len(list(desk.workspace.attachments.iterdir()))) == ([["Late"]], 1)
