"""Whose names an export and a similar ticket lose, and which words they keep."""

import pytest

from engine.library.corpus import Corpus
from engine.privacy.masking import Masker
from engine.records import Conversation, Example, Message


def asking(text, **about):
    return Conversation((Message("user", text),), **about)


def masker_of(*pairs, agent=""):
    """Learn from questions and replies, each of another customer."""
    corpus = Corpus()
    corpus.update([Example(str(n), str(n), asking(q, agent=agent), a) for n, (q, a) in enumerate(pairs)])
    return corpus.masker


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("It left today.\n\nKind regards,\nRosa Klein", "It left today.\n\nKind regards,\n{name}"),
        ("It left.\n\nThanks,\nBrown\nCustomer Care", "It left.\n\nThanks,\n{name}\nCustomer Care"),
        ("Hi, it's Zuzu. It leaks. Cheers, Zuz", "Hi, it's {name}. It leaks. Cheers, {name}"),
        ("My son Tobias Young asked McKay and O'Neil.", "My son {name} asked {name} and {name}."),
        ("Siobhan said so. Grace was kind. -Will", "{name} said so. {name} was kind. -{name}"),
        ("it is for my wife sarah. thanks, priya", "it is for my wife {name}. thanks, {name}"),
        ("it never came\n\nthanks\ntamika", "it never came\n\nthanks\n{name}"),
        ("REFUND ME NOW\n\nTUNDE OYELARAN", "REFUND ME NOW\n\n{name}"),
        (
            "Le colis de Maëlle n'est pas arrivé.\n\nCordialement,\nJean-Luc",
            "Le colis de {name} n'est pas arrivé.\n\nCordialement,\n{name}",
        ),
        (
            "Meine Tochter Annika hat die Lampe schon bestellt.",
            "Meine Tochter {name} hat die Lampe schon bestellt.",
        ),
        ("Мой заказ не пришёл, его ждёт Ольга Петрова.", "Мой заказ не пришёл, его ждёт {name}."),
    ],
)
def test_a_name_needs_no_cue_and_no_history(text, masked):
    assert Masker().question(text, asking(text)) == Masker().reply(text, asking("Help")) == masked


@pytest.mark.parametrize(
    "text",
    [
        "Will it reach Canada in May? Hope so. Don't use PayPal, Bluetooth or the German IDs.",
        "Hello,\n\nPlease help\n\nOpen Settings, then Privacy.",
        "Hola, no funciona nada",
        "مرحبا، أين طلبي",
        "Buongiorno, vorrei cambiare la password. Ritengo che sia scaduta.",
    ],
)
def test_ordinary_words_need_no_history(text):
    assert Masker().question(text, asking(text)) == text


@pytest.mark.parametrize(("customers", "kept"), [(2, "{name}"), (3, "Brewmatic")])
def test_a_product_is_a_word_once_three_customers_have_it(customers, kept):
    masker = masker_of(*[("My Brewmatic leaks.", "Sorry!")] * customers)
    assert masker.reply("Descale the Brewmatic first.", asking("Help")) == f"Descale the {kept} first."


@pytest.mark.parametrize(
    ("reply", "agent"),
    [
        ("It left today.\n\nThanks\nXiomara Quist\nAcme Support", ""),
        ("Xiomara sent it today.", "Xiomara Quist"),
    ],
)
def test_an_agent_whom_every_customer_meets_is_still_a_person(reply, agent):
    masker = masker_of(*[("Where is it?", reply)] * 6, ("ok thanks xiomara", "Bye!"), agent=agent)
    assert "Xiomara" not in masker.reply(reply, asking("Help"))
    assert masker.question("xiomara at Quist's desk", asking("")) == "{name} at {name}'s desk"


def test_an_agent_above_a_long_footer_is_a_person():
    reply = (
        "It left today.\n\nKind regards,\nXiomara\n\n" + "This mail is confidential, so keep it safe.\n" * 20
    )
    assert masker_of(*[("Where?", reply)] * 3).reply("Ask Xiomara now.", asking("")) == "Ask {name} now."


@pytest.mark.parametrize(
    ("question", "reply"),
    [
        ("It leaks.", "Please send these:\n\n- Version of Brewmatic\n- A photo\n\nThank you."),
        ("My Brewmatic leaks.", "We will send another.\n\nBest,\nBrewmatic"),
    ],
)
def test_a_product_that_ends_the_teams_lines_is_no_person(question, reply):
    text = "Is my Brewmatic safe to use?"
    assert masker_of(*[(question, reply)] * 10).question(text, asking(text)) == text


def test_a_name_is_masked_in_lower_case_where_the_team_gave_it_a_capital():
    asked = "yo its dez, put it under aaliyah please"
    masker = masker_of((asked, "Hi Dez, it is under Aaliyah now."))
    assert masker.question(asked, asking(asked)) == "yo its {name}, put it under {name} please"


def test_a_brand_keeps_the_name_that_it_shares_with_an_agent():
    masker = masker_of(*[("My Calvin Klein boots leak.", "Sorry!")] * 3, agent="Rosa Klein")
    assert (
        masker.reply("Ask Klein for Calvin Klein boots.", asking("")) == "Ask {name} for Calvin Klein boots."
    )


def test_a_closing_in_another_language_stays_and_the_name_under_it_goes():
    mail = "Wir haben das Paket heute noch einmal verschickt.\n\nViele Grüße\n{}"
    masker = masker_of(*[("Wo bleibt mein Paket?", mail.format("Wiebke"))] * 3)
    assert masker.reply(mail.format("Wiebke"), asking("")) == mail.format("{name}")


def test_a_word_after_a_greeting_does_not_become_a_name_everywhere():
    asked = "No puedo abrir los correos para una cuenta."
    openings = ("Los correos siguen ahí.", "Para eso hay un menú.", "Una cuenta basta.")
    masker = masker_of(*[(asked, f"Hola {opening}") for opening in openings * 2])
    assert masker.question(asked, asking(asked)) == asked


def test_a_similar_ticket_names_no_third_party(desk, history, pair, ask):
    example = pair("Is the kayak for Ingeborg ready?", "Yes, Thaddeus took the kayak to her.")
    desk.update_library([*history, example])
    found = desk.suggest(ask("Is the kayak ready?")).similar[0]
    assert (found.question, found.reply) == (
        "Is the kayak for {name} ready?",
        "Yes, {name} took the kayak to her.",
    )
