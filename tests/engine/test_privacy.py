"""What one customer was told never reaches another."""

import random

import pytest

import engine
from engine.records import Macro

QUESTION = "My order still hasn't arrived and I want a refund"
ALPHABETS = ["bdgkptvzaeiou", "бвгджзклаеиоу", "βγδζθκλαεηιο", "بتثجحخدذرزسش", "癌症離婚破產監獄戒酒懷孕葬禮"]
FRAMES = [
    "Hi Ada, I'm sorry for the wait. We know about your {}.",
    "Hi Ada, I'm sorry for the {} wait. Could you send me your order number?",
    "Your temporary password is {}.",
    "{}",
]
PLAIN_WORDS = ["purple monkey window", "cancer treatment", "closed for fraud", "42 Willow Lane", "$83.17"]


def planted(pair, seed):
    """Secrets in five scripts and in plain English, each told three times to one customer."""
    chance = random.Random(seed)
    made_up = ["".join(chance.choices(letters, k=7)) for letters in ALPHABETS for _ in range(3)]
    told = {secret: chance.choice(FRAMES).format(secret) for secret in [*made_up, *PLAIN_WORDS]}
    asked = {secret: chance.choice([QUESTION, f"{QUESTION}. It is about {secret}."]) for secret in told}
    examples = [
        pair(asked[s], told[s], "Ada Byron", f"ada{n}@example.com") for n, s in enumerate(told) for _ in "abc"
    ]
    return told, examples


def everything_offered(desk, ticket, told):
    shown = [item.text for tone in (None, -1, 0, 1) for item in desk.suggest(ticket, tone).items]
    for _ in range(6):
        shown += [item.text for item in desk.suggest(ticket, exclude=shown).items]
    for secret, reply in told.items():
        start = reply.index(secret)
        shown += [
            reply[:end] + desk.complete(ticket, reply[:end]) for end in range(max(0, start - 2), start + 3)
        ]
    return " ".join(shown)


@pytest.mark.parametrize("seed", range(2))
def test_words_told_to_one_customer_reach_no_card_or_completion(starter, history, pair, ask, tmp_path, seed):
    told, examples = planted(pair, seed)
    engine.train([*history, *examples], tmp_path / "model", starter, device="cpu", seed=seed)
    for model in (starter, tmp_path / "model"):
        desk = engine.Engine(model, device="cpu")
        desk.update_library([*history, *examples])
        offered = everything_offered(desk, ask(QUESTION), told)
        assert "order number" in offered
        assert [secret for secret in told if secret[:6] in offered] == []
    assert not any(secret in (tmp_path / "model" / "vocabulary.json").read_text() for secret in told)


def test_a_model_that_learned_a_secret_does_not_complete_it(starter, history, pair, ask, tmp_path):
    """As the first release's models did, and as one does whose examples were since withdrawn."""
    told = [pair("I cannot log in", "Your temporary password was purple monkey window.") for _ in range(60)]
    engine.train(told, tmp_path / "model", starter, device="cpu")
    desk = engine.Engine(tmp_path / "model", device="cpu")
    desk.update_library(history)
    assert "monkey" not in desk.complete(ask("I cannot log in"), "Your temporary password was purple ")


@pytest.mark.parametrize(
    "reply",
    [
        "Call 800-555-0100 or see https://shop.example/help about Bluetooth 4.12.0.7 on OS X. It costs $18.",
        "Our showroom is in Portland, Maine.",
        "Die Sendung kommt in drei Werktagen an.",
    ],
)
def test_what_three_customers_were_told_is_offered_word_for_word(desk, history, pair, cards, reply):
    question = "Wann kommt meine Bestellung endlich an?" if "Sendung" in reply else "Where do I find you?"
    for customers in (["a@x", "b@x", "c@x"], ["a@x", "b@x", "b@x", "A@x"]):
        desk.update_library([*history, *(pair(question, reply, email=each) for each in customers)])
        assert (reply in cards(desk, question)) == (len(customers) == 3)


def test_a_word_that_was_only_echoed_must_be_in_the_new_ticket(desk, history, pair, cards):
    towns = ["Denver"] * 3 + ["Boise", "Tulsa", "Omaha"]
    desk.update_library(
        [*history, *(pair(f"Do you deliver to {t}?", f"Yes, we deliver daily to {t}.") for t in towns)]
    )
    assert cards(desk, "Do you deliver to Denver?")[0] == "Yes, we deliver daily to Denver."
    assert not any(town in card for card in cards(desk, "Do you deliver to Reno?") for town in towns)


def test_leaving_out_a_negation_is_saying_something_new(desk, habit, pair, cards):
    desk.update_library(
        [*habit("Can I?", "We do not accept opened tins."), pair("Can I?", "We do accept opened tins.")]
    )
    assert cards(desk, "Can I?")[0] == "We do not accept opened tins."
    assert "We do accept opened tins." not in cards(desk, "Can I?")


def test_a_one_off_reply_is_only_a_similar_ticket_with_slots(desk, history, pair, ask):
    example = pair(
        "Is my kayak 88213 ready? Ada Byron", "Hi Ada, kayak 88213 goes to 42 Willow Lane.", "Ada Byron"
    )
    desk.update_library([*history, example])
    found = desk.suggest(ask("Is my kayak ready?"))
    assert not any("kayak" in card.text for card in found.items)
    assert (found.similar[0].conversation_id, found.similar[0].question, found.similar[0].reply) == (
        example.conversation_id,
        "Is my kayak {reference} ready? {customer_name}",
        "Hi {customer_name}, kayak {reference} goes to {address}.",
    )
    own = desk.suggest(ask("Is my kayak ready?", id=example.conversation_id))
    assert example.conversation_id not in [each.conversation_id for each in own.similar]


def test_the_supervisors_list_is_what_the_gate_lets_through(desk, history, pair):
    general = [
        pair("Do you rent out kayaks?", f"We rent kayaks {how}. Please book at the desk.")
        for how in ("daily", "hourly")
    ]
    desk.update_library(
        [*history, *general, pair("Refund me", "I have refunded your kayak.")], [Macro("m", "T", "Ok.")]
    )
    assert desk.entries()[0].macro.id == "m"
    assert len(desk.entries()) == 1 + len(
        {each.reply.replace(each.context.customer_name.split()[0], "") for each in history}
    )
    assert [(each.text, each.would_answer) for each in desk.proposals()] == [(general[1].reply, 2)]
