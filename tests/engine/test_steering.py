import random
from dataclasses import replace

import pytest
import torch

import engine
from engine.library.intents import SAME_INTENT, cluster
from engine.networks.newgca import NewGCA
from engine.records import EngineError
from engine.suggesting.shorthand import read_points
from engine.text.tokens import sentences

REFUND = "Where is my refund?"
SORRY, ASK = "I'm sorry for the wait.", "Could you send me your order number?"
TAKES, NEVER = "Refunds take 7 days to reach your card.", "We cannot refund gift cards."


@pytest.fixture(scope="module")
def refunds(starter, habit, pair):
    desk = engine.Engine(starter, device="cpu")
    desk.update_library(
        [
            *habit(REFUND, f"{SORRY} {ASK}"),
            *habit("Can I get my money back soon?", TAKES),
            *habit("Can I get my money back now?", NEVER),
            *habit("Do you ship abroad?", "We ship to Canada. Have a lovely day!"),
            pair(REFUND, "Your refund went to Mrs Quill's lawyer in Tromsø."),
        ]
    )
    return desk


@pytest.fixture
def said(refunds, ask):
    return lambda say, tone=None, **more: [
        each.text for each in refunds.suggest(ask(REFUND, **more), tone, say=say).items
    ]


def test_shorthand_becomes_the_teams_sentences_in_its_order_with_its_number(said):
    found = said("sorry, ask order no, refund 5 days")
    assert f"{SORRY} {ASK} Refunds take 5 days to reach your card." in found
    for text in found:
        assert (text.count("sorry"), text.count("order number"), text.count("5 days")) == (1, 1, 1)
        assert "7" not in text


@pytest.mark.parametrize(
    "typed", ["Voucher WX-4471 for Mr O'Neil", "Refund $5", "Refund 5 euros", "退款五天"]
)
def test_what_no_sentence_says_stays_as_typed_and_is_marked(refunds, ask, typed):
    cards = refunds.suggest(ask(REFUND), say=f"sorry, {typed}").items
    assert cards and all(typed in each.text and "sorry" in each.text and each.needs_check for each in cards)


def test_a_denial_is_neither_lost_nor_added(said):
    assert all(NEVER in text and TAKES not in text for text in said("no refund, sorry") or [""])
    assert all("cannot" not in text for text in said("refund card, sorry") or ["cannot"])


def test_shorthand_does_not_open_a_reply_that_one_customer_got(said):
    for say in ("refund lawyer", "refund went, sorry", "Quill"):
        assert all("Tromsø" not in text for text in said(say) or ["Tromsø"])


def test_a_tone_does_not_take_away_what_was_asked_for(said):
    assert all(
        "sorry" in text.lower() and "order number" in text for text in said("sorry, ask order no", 1) or [""]
    )


def test_each_likely_intent_can_be_asked_for_by_its_name(refunds, ask, said):
    names = refunds.suggest(ask(REFUND)).intents
    assert {"sorry for the wait", "ask send me your order"} & set(names)
    assert refunds.suggest(ask(REFUND), say=names[-1]).intents == names
    team = {SORRY, ASK, TAKES, NEVER}
    for name in names:
        assert team & {part.strip() for part in sentences(said(name)[0])}, name


def test_a_private_note_hints_at_the_reply_and_is_never_quoted(refunds, ask):
    for note, expected in (("Zebra", NEVER), ("Zebra: takes 7 days to reach her, I think", TAKES)):
        cards = refunds.suggest(ask("Can I get my money back?", notes=(note,))).items
        assert cards[0].text == expected and not any("Zebra" in each.text for each in cards)


def test_an_empty_library_words_shorthand_with_the_courtesies(desk, ask):
    text = desk.suggest(ask("My parcel is late"), say="sorry, ask order no, new parcel Friday").items[0].text
    assert "sorry" in text and "order number" in text and "New parcel Friday." in text


def test_too_much_shorthand_is_refused(said):
    for say in ("word " * 200, ", ".join(f"point {n}" for n in range(13))):
        with pytest.raises(EngineError, match="Shorten it"):
            said(say)


def test_any_shorthand_gives_cards_that_keep_its_numbers(refunds, said):
    chance = random.Random(0)
    parts = (
        "sorry ask no refund , , ; days order 5 1,500 $12.50 Canada {x} ? - thanks not 你好 gift #".split()
    )
    for _ in range(60):
        say = " ".join(chance.choices(parts, k=chance.randint(1, 7)))
        numbers = [number for point in read_points(say, refunds._index) for number in point.numbers]
        assert all(number in text for text in said(say) or [""] for number in numbers), say


def test_each_sentence_joins_one_cluster_of_its_own_kind():
    torch.manual_seed(0)
    centres, kinds = torch.eye(8)[torch.randint(8, (700,))], torch.randint(2, (700,)).numpy()
    vectors = torch.nn.functional.normalize(centres + 0.05 * torch.randn(700, 8), dim=1)
    found = cluster(vectors, kinds)
    is_alike = (centres @ centres.T > SAME_INTENT).numpy() & (kinds[:, None] == kinds)
    assert ((found[:, None] == found) == is_alike).all()


def test_the_reading_gate_only_closes_and_leaves_an_unsteered_reply_alone(network):
    network = NewGCA(replace(network.config, gate=4)).eval()
    context, vector, tone, answer = (
        torch.tensor([[5, 6]]),
        torch.randn(1, 4),
        torch.zeros(1),
        torch.tensor([[1, 7, 8]]),
    )
    condition, intents = network.condition(context, vector, tone), torch.randn(1, 2, 4)
    steered, left = network.steered(condition, intents, answer)
    unasked, _ = network.steered(condition, 0 * intents, answer)
    assert (left.diff(dim=1) <= 0).all() and (left <= 1).all()
    assert torch.allclose(
        network.score(unasked), network(context, vector, tone, answer)
    ) and not torch.allclose(steered, unasked)


def test_shorthand_in_a_language_that_the_team_lacks_stays_as_typed(refunds, ask):
    ticket = ask("Guten Tag, mein Zelt ist undicht und die Rechnung fehlt. Können Sie mir helfen?")
    cards = refunds.suggest(ticket, say="neues Zelt, Rechnung folgt").items
    assert [each.text for each in cards] == ["Neues Zelt. Rechnung folgt."]


def test_a_number_goes_into_no_sentence_that_only_shares_its_words(desk, habit, ask):
    desk.update_library(habit(REFUND, "Within 14 days we refund a difference."))
    assert "Refund 5 days." in desk.suggest(ask(REFUND), say="sorry, refund 5 days").items[0].text


def test_each_point_keeps_its_own_number_and_its_own_words(desk, habit, ask):
    both = "Refunds and exchanges take 7 days."
    desk.update_library([*habit("How long is the wait?", both), *habit("Paid?", "We charged your card.")])
    for say, kept in (
        ("refund 5 days, exchange 10 days", ("5 days", "10 days")),
        ("sorry, refund 1 day", ("Refund 1 day.",)),
        ("sorry, charged car", ("Charged car.",)),
        ("sorry, ask yes or no", ("yes or no",)),
    ):
        cards = desk.suggest(ask("How long is the wait?"), say=say).items
        assert cards and all(part in each.text for each in cards for part in kept), say


@pytest.fixture(scope="module")
def shop(starter, habit):
    desk = engine.Engine(starter, device="cpu")
    desk.update_library(
        [
            *habit(REFUND, f"{SORRY} {ASK}"),
            *habit(REFUND, "Send me your order number and I'll refund the difference today."),
            *habit(REFUND, "We refund price drops within 14 days."),
            *habit(REFUND, "I'm sorry about that. I apologize for the trouble. You can cancel it online."),
            *habit("Is it there?", "The item is in stock. I've cancelled the delivery for you."),
            *habit("It works now.", "Wonderful, I'm glad that fixed it! Exchanges are free."),
        ]
    )
    return desk


@pytest.mark.parametrize(
    ("say", "wanted", "unasked"),
    [
        ("sorry, ask order no, refund 5 days", "Refund 5 days.", ("price", "difference", "14")),
        ("sorry ask order no refund 5 days", "Refund 5 days.", ("price", "difference", "14")),
        ("sorry, out of stock", "Out of stock.", ("in stock",)),
        ("sorry, will cancel", "Will cancel.", ("can cancel", "cancelled")),
        ("sorry, cancel delivery", "Cancel delivery.", ("cancelled",)),
        ("sorry, exchange free", "Exchanges are free.", ("glad",)),
        ("sorry new pole free", "New pole free.", ("Exchanges",)),
        ("sorry, ask phone no", "Could you send me your phone number?", ("order",)),
        ("sorry, ask size", "Could you send me the size?", ("order",)),
        ("sorry, ask which order", "Could you tell me which order?", ("number",)),
        ("sorry, ask if it lights", "Could you tell me if it lights?", ("order",)),
        ("sorry, ask to restart it", "Could you restart it?", ("order",)),
    ],
)
def test_a_card_says_what_was_typed_once_and_no_more(shop, ask, say, wanted, unasked):
    cards = [each.text for each in shop.suggest(ask(REFUND), say=say).items]
    assert cards
    for text in cards:
        assert wanted in text and not any(each in text for each in unasked), text
        assert text.lower().count("sorry") + text.count("apologize") == 1, text
        assert text.count("order number") == ("order no" in say), text


def test_keywords_also_find_whole_instructions_that_miss_some_but_no_number(desk, habit, ask):
    steps = "Open Settings and clear the cache. I've reset your session too."
    desk.update_library(habit("It is slow.", steps))
    first, *others = desk.suggest(ask("It is slow."), say="cache corrupt rebuild").items
    assert "rebuild" in first.text.lower() and "reset" not in first.text
    assert (others[-1].text, others[-1].needs_check) == (steps, True)
    cards = desk.suggest(ask("It is slow."), say="cache corrupt rebuild version 7").items
    assert cards and all("version 7" in each.text.lower() for each in cards)
