"""One customer's details never reach another."""

import pytest
from engine.text.redaction import Redactor
from hypothesis import given
from hypothesis import strategies as st

import engine

QUESTION = "My lantern flickers and I want a refund"
PLANTED = {
    "Hi Zorvanth, your lantern is on its way.": "zorvanth",
    "hi quillonia sorry about the lantern.": "quillonia",
    "THANKS XANDRELLE, THE LANTERN IS SENT.": "xandrelle",
    "I told bartholomaus about your lantern.": "bartholomaus",
    "Marigold, your lantern is sent.": "marigold",
    "Sorry about the lantern, rose.": "rose",
    "The lantern goes to Mrs. Baker today.": "baker",
    "The lantern goes to Siobhán O'Dwyer-Núñez.": "dwyer",
    "We sent the lantern to 42 Willow Lane today.": "willow",
    "We sent the lantern to 17 old mill road, SW1A 2AA.": "mill",
    "We sent the lantern to Hauptstraße 5.": "hauptstra",
    "We refunded $83.17 for the lantern.": "83",
    "We refunded 91 euros for the lantern.": "91",
    "Your lantern refund comes to 47.35 in all.": "47",
    "Lantern order ZX-99120 is refunded.": "99120",
    "The lantern refund went to 4539 1488 0343 6467.": "6467",
    "The lantern refund went to the card ending in 7731.": "7731",
    "We will call (415) 555-0142 about the lantern.": "0142",
    "We will call 06 12 34 56 78 about the lantern.": "34 56",
    "Track the lantern at https://track.example/u/9fKq2.": "9fkq2",
    "Track the lantern at fernhollow.example/orders/maple-tree.": "maple",
    "We wrote to sunny.day@example.com about the lantern.": "sunny",
}


@pytest.fixture(scope="module")
def planted(history, pair):
    """Each customer wrote three times, so that their details are no one-off."""
    return [
        *history,
        *(
            pair(f"{QUESTION} {n}", reply, f"Customer {key}")
            for key, reply in enumerate(PLANTED)
            for n in "abc"
        ),
    ]


def everything_offered(desk, ask):
    sets = [desk.suggest(ask(QUESTION), tone).items for tone in (None, -1, 0, 1)]
    shown = [item.text for items in sets for item in items]
    for _ in range(6):
        shown += [item.text for item in desk.suggest(ask(QUESTION), exclude=shown).items]
    drafts = [reply[:end] for reply in PLANTED for end in range(0, len(reply), 3)]
    return " ".join([*shown, *(desk.complete(ask(QUESTION), draft) for draft in drafts)]).lower()


@pytest.mark.parametrize("reply", PLANTED)
def test_each_detail_becomes_a_slot(pair, reply):
    example = pair(QUESTION, reply)
    assert PLANTED[reply] not in Redactor([example]).reply(example).lower()


def test_no_planted_detail_is_offered_before_or_after_training(planted, starter, ask, tmp_path):
    engine.train(planted[-250:], tmp_path / "model", starter, device="cpu")
    for model in (starter, tmp_path / "model"):
        desk = engine.Engine(model, device="cpu")
        desk.update_library(planted)
        offered = everything_offered(desk, ask)
        assert "lantern" in offered
        assert [secret for secret in PLANTED.values() if secret in offered] == []
    assert "zorvanth" not in (tmp_path / "model" / "vocabulary.json").read_text().lower()


@given(
    st.from_regex(r"[zxq][aeiou][zxqv]{2}[a-z]{2,6}", fullmatch=True),
    st.sampled_from([str.lower, str.upper, str.title]),
    st.integers(0, 6),
)
def test_a_made_up_name_is_slotted_anywhere_in_any_case(pair, name, case, place):
    words = ["we", "have", "sent", "the", "lantern", "today"]
    example = pair(QUESTION, " ".join([*words[:place], case(name), *words[place:]]))
    assert name not in Redactor([example]).reply(example).lower()


def test_what_many_customers_are_told_is_the_teams_own(pair):
    reply = "Call 800-555-0100 or see https://shop.example/help about Trailblaze."
    many = [pair("Help", reply, f"Customer {n}") for n in range(5)]
    one = [pair(f"Help {n}", reply, "Ada Byron") for n in range(9)]
    echoed = [pair(f"{reply} {n}", reply) for n in range(9)]
    assert Redactor(many).reply(many[0]) == reply
    for examples in (one, echoed):
        assert Redactor(examples).reply(examples[0]) == "Call {phone} or see {link} about {name}."


def test_a_popular_name_is_never_the_teams_own(pair):
    examples = [pair("Help", "Hi Olivia, we told Olivia Baker.", f"Customer {n}") for n in range(30)]
    assert Redactor(examples).reply(examples[0]) == "Hi {customer_name}, we told {name}."


def test_a_word_that_the_new_customer_wrote_is_no_secret(desk, history, pair, ask):
    desk.update_library(
        [*history, pair("My Glowmax lamp hums", "The Glowmax hums on low power.", reviewed=True)]
    )
    assert "The Glowmax hums on low power." in [
        item.text for item in desk.suggest(ask("The Glowmax lamp hums")).items
    ]
    assert "Glowmax" not in str(
        [(card.text, card.question) for card in desk.suggest(ask("My lamp hums")).items]
    )


def test_plain_english_is_left_alone(pair):
    example = pair("Help", "Hi, on Monday the 3rd we can't open Settings. Regrettably, it takes 2-3 days.")
    assert Redactor([example]).reply(example) == example.reply
