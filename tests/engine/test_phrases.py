import random

import pytest

from engine.text.phrases import BarredPhrases, Phrase


@pytest.mark.parametrize(
    ("old", "new", "text", "expected"),
    [
        ("30 days", "14 days", "In 30 days. A 30-day rule, 30days!", "In 14 days. A 14-day rule, 14days!"),
        ("30 days", "14 days", "Thirty days, or THIRTY DAYS", "Fourteen days, or FOURTEEN DAYS"),
        ("30 days", "21 days", "thirty (30) days’ notice", "twenty-one (21) days’ notice"),
        ("30 days", "8 days", "A 30‑day trial, a thirty-day one", "An 8‑day trial, an eight-day one"),
        ("30-day", "14-day", "You have 30\u00a0days.", "You have 14\u00a0days."),
        ("30 days", "2 weeks", "a 30-day cap, a 30 day one, 30 Days", "a 2-week cap, a 2 week one, 2 Weeks"),
        ("30-day", "2-week", "within 30 days", "within 2 weeks"),
        ("30 days", "1 month", "30 days, a 30-day rule", "1 month, a 1-month rule"),
        ("1 day", "3 days", "in one day, by one-day post", "in three days, by three-day post"),
        ("5-7 business days", "3-4 business days", "5 to 7 Business Days", "3-4 Business Days"),
        ("store credit", "exchange", "Store credits, or a store-credit", "Exchanges, or an exchange"),
        ("prepaid label", "QR code", "Print pre-paid labels.", "Print QR codes."),
        ("$30", "$45", "Over $30.00, or thirty dollars", "Over $45, or $45"),
        ("30 jours", "1 mois", "sous 30 jours", "sous 1 mois"),
        ("30天", "14天", "请在30天内退货", "请在14天内退货"),
        ("www.a.test/help", "https://b.test", "See https://a.test/help/.", "See https://b.test."),
        ("Gold", "Premium", "our Gold plan, GOLD", "our Premium plan, PREMIUM"),
    ],
)  # fmt: skip
def test_a_phrase_is_replaced_in_the_form_that_it_has(old, new, text, expected):
    assert Phrase(old).replace(text, Phrase(new)) == expected


@pytest.mark.parametrize(
    "text",
    [
        "130 days",
        "1.30 days",
        "one hundred and thirty days",
        "thirty-one days",
        "20-30 days",
        "It costs 30. Days pass.",
        "30 daylight hours",
        "https://shop.test/30-days",
    ],
)
def test_another_number_or_word_is_not_the_phrase(text):
    assert not BarredPhrases(["30 days"]).occur_in(text)


def test_no_phrases_bar_nothing():
    assert not BarredPhrases(["", " - ", "?"])
    assert not BarredPhrases([]).occur_in("30 days")


def test_a_replaced_phrase_is_gone_and_the_new_one_is_found():
    chance = random.Random(0)
    numbers = {"30": "thirty", "14": "fourteen", "1": "one", "8": "eight", "45": "forty-five"}
    for _ in range(300):
        old, new = chance.sample(list(numbers), 2)
        unit = chance.choice(["day", "days", "Day", "DAYS"])
        said = chance.choice([old, numbers[old], numbers[old].title()]) + chance.choice(" -–") + unit
        text = f"Hi {{customer_name}}, it is a {said} rule ({said})."
        wanted = Phrase(f"{new} {chance.choice(['days', 'weeks', 'working days'])}")
        replaced = Phrase(f"{old} days").replace(text, wanted)
        assert len(wanted.spans(replaced)) == 2
        assert not Phrase(f"{old} days").occurs_in(replaced)
        assert replaced.startswith("Hi {customer_name}, it is a")
