import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.records import EngineError
from engine.rewriting.rewriter import keeps_facts
from engine.text.tone import tone_miss, tone_of

TONES = -1, -0.8, -0.5, 0, 0.5, 0.8, 1
FACTS = [
    "We can't refund order #A-1042.",
    "Your parcel left on 3 May and will reach you by Friday.",
    "The steps are at https://help.example.com/sorry!/a?b=1",
    "I have refunded £12.50 to {customer_email}.",
    'If it says "Sorry, something went wrong!", restart the iPhone app.',
    "No, Marigold never received it.",
    "Could you send us the receipt?",
    "It is soft, lovely, and warm.",
    "Dr. Patel will call you.",
    "Zipwick, our courier, has it.",
    "Your password is sunshine!",
]
COURTESIES = [
    "Sorry about that.",
    "We're so sorry, Ada.",
    "Great!",
    "Thanks for reaching out!",
    "Oh no!",
    "🙂",
]


@pytest.fixture(scope="module")
def rewrite(starter):
    import engine

    untrained = engine.Engine(starter, device="cpu")
    return lambda draft, tone: (found := untrained.rewrite(draft, tone)) and found.text


@pytest.mark.parametrize(
    ("draft", "tone", "expected"),
    [
        (
            "Hi Ada, it left today. ^JB",
            -0.8,
            r"Hi Ada, we're so sorry for the trouble\. It left today\. \^JB",
        ),
        ("Hello, there. It left.", -0.8, r"Hello, there\. We're so sorry for the trouble\. It left\."),
        ("Hiya Ada! It left.", -0.8, r"Hiya Ada\. We're so sorry for the trouble\. It left\."),
        ("I'm sorry for the delay.", -1, r"I'm so very sorry for the delay\."),
        ("We're so very sorry it broke.", -0.5, r"We're sorry it broke\."),
        ("Unfortunately, it is sold out.", -0.8, r"We're so sorry, but it is sold out\."),
        (
            "That's great, Jo! It ships today! 🙂",
            -0.8,
            r"We're so sorry for the trouble, Jo\. It ships today\.",
        ),
        ("My apologies, Jo. Which seat was it?", 0, r"Thanks for your patience, Jo\. Which seat was it\?"),
        ("Sorry, but we don't ship there.", 0, r"We don't ship there\."),
        ("Awesome! It ships today!", 0, r"It ships today\."),
        ("Sorry for the long wait.", 0.8, r".*Thanks for your patience with the long wait\. Have a \w+ day!"),
        ("Sorry to hear it came late.", 0, r"Thanks for letting us know it came late\."),
        ("Could you send us a photo?", 0.8, r"[^.]+! Could you send us a photo\?"),
        ("We’ve sent it.", -0.8, r"We’re so sorry for the trouble\. We’ve sent it\."),
        (
            "Dear Ms Hill,\n\nIt left today.\n\nKind regards,\nSam",
            1,
            r"Dear Ms Hill,\n\nIt left today\. Have a \w+ day!\n\nKind regards,\nSam",
        ),
    ],
)
def test_it_works_before_any_training(rewrite, draft, tone, expected):
    assert re.fullmatch(expected, rewrite(draft, tone))


@given(st.lists(st.sampled_from(FACTS + COURTESIES), min_size=1, max_size=5), st.sampled_from(TONES))
def test_facts_stay_to_the_letter_and_the_tone_comes_nearer(rewrite, parts, tone):
    draft = " ".join(parts)
    text = rewrite(draft, tone) or draft
    assert all(text.count(fact) == draft.count(fact) for fact in FACTS)
    assert text.count("Ada") == draft.count("Ada")
    assert tone_miss(text, tone) <= tone_miss(draft, tone) + 0.3


@pytest.mark.parametrize("fact", FACTS)
def test_each_fact_can_be_made_apologetic_word_for_word(rewrite, fact):
    text = rewrite(f"Great! {fact}", -0.8)
    assert fact in text and tone_of(text) <= -0.5


@given(st.text(st.characters(codec="utf-8") | st.sampled_from(" .,!'\"\n")), st.sampled_from(TONES))
def test_any_text_is_rewritten_safely_or_left(rewrite, draft, tone):
    assert keeps_facts(draft, rewrite(draft, tone) or draft)


@pytest.mark.parametrize(
    "changed",
    [
        "We can refund Ada's $40 by Friday.",
        "We can't refund Eve's $40 by Friday.",
        "We can't refund Ada's $400 by Friday.",
        "We can't refund Ada's €40 by Friday.",
        "We can't refund Ada's $40.",
        "Can't we refund Ada's $40 by Friday?",
        "Sorry for the delay. We can't refund Ada's $40 by Friday.",
        "We can't refund Ada's $40 by Friday. We will call you.",
    ],
)
def test_the_check_catches_a_fact_that_is_lost_changed_or_gained(changed):
    draft = "We can't refund Ada's $40 by Friday."
    assert keeps_facts(draft, f"We're so sorry. {draft}") and not keeps_facts(draft, changed)


@pytest.mark.parametrize(
    ("draft", "tone"),
    [
        ("We are so sorry for your loss.", 0.8),
        ("I'm sorry that you were injured.", 0.8),
        ("I'm sorry your dog died. We cancelled the food.", 0),
        ("I'm so very sorry for the loss of your husband.", 0),
        ("Congratulations on your wedding!", -0.8),
        ("I can't apologise enough.", 0.8),
        ("I'm afraid not.", 0),
        ("Ihr Paket wurde heute verschickt und kommt morgen an.", 0.8),
        ("Su pedido no ha llegado a la tienda.", -0.8),
        ("Votre colis a été envoyé, il arrive demain.", -0.8),
        ("您的包裹已发出。", -0.8),
        ("We're so sorry about that.", -0.8),
    ],
)
def test_the_draft_stays_when_no_rewrite_is_right(rewrite, draft, tone):
    assert rewrite(draft, tone) is None


def test_a_refusal_gets_thanks_and_no_offer_of_help(rewrite):
    text = rewrite("We cannot cancel it. Could you return it instead?", 0.8)
    assert tone_of(text) >= 0.6 and "help" not in text


def test_the_teams_own_phrases_are_preferred(desk, pair, ask):
    desk.update_library(
        [
            pair(f"Where is parcel {n}?", f"We are terribly sorry for the inconvenience. It is in van {n}.")
            for n in range(4)
        ]
    )
    found = desk.rewrite("It left today.", -0.8, ask("Where is my parcel?"))
    assert (found.text, found.source) == (
        "We are terribly sorry for the inconvenience. It left today.",
        "rewrite",
    )


def test_a_past_reply_is_offered_at_any_tone(desk, habit, ask):
    desk.update_library(habit("Do you sell gift cards?", "Gift cards are on the offers page."))
    for tone in (-1, -0.5, 1):
        first = desk.suggest(ask("Do you sell gift cards?"), tone).items[0]
        assert "Gift cards are on the offers page." in first.text and not tone_miss(first.text, tone)


def test_a_draft_past_the_limit_is_refused(desk):
    with pytest.raises(EngineError, match="4,000 characters"):
        desk.rewrite("word " * 1000, 1)


def test_a_complaint_is_never_great_to_hear(shop, ask):
    cards = shop.suggest(ask("A pole on my new tent snapped. Really disappointed."), 1).items
    assert cards and not any(re.search("to hear(?! from)|wonderful to", card.text) for card in cards)
