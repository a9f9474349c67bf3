import random
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import engine
from engine.records import Impression, Macro
from engine.suggesting.picks import Picks

LATE = "My order still hasn't arrived and it's been two weeks"


def test_distinct_suggestions_fit_the_ticket_and_repeat(shop, ask):
    ticket = ask("I forgot my password and can't log in", name="Ada Byron")
    found = shop.suggest(ticket)
    assert found.confident and len({item.text for item in found.items}) == len(found.items) > 1
    assert found.items[0].text.startswith("Hi Ada, ") and "reset" in found.items[0].text
    assert found == shop.suggest(ticket)


def test_the_real_encoder_finds_an_answer_that_shares_no_word(real_encoder, starter, history, cards, ask):
    desk = engine.Engine(starter, device="cpu")
    desk.update_library(history)
    assert "Unsubscribe" in cards(desk, "Enough promotional emails already")[0]
    assert not desk.suggest(ask("Who won the election in Peru?")).confident
    assert desk.assess("We buried my dad on Friday, and I need to close his account.").concerns == (
        "bereavement",
    )
    assert desk.assess("My phone died and Sue passed me the charger.").concerns == ()
    assert desk.assess("My mug is broken").concerns == () != desk.assess("My arm is broken").concerns
    assert desk.assess("This is a disgrace.").mood < 0 < desk.assess("You people are fantastic!").mood


def test_newgca_writes_only_along_the_teams_steps(desk, habit, ask):
    first, middle, last = "Thanks for asking.", "The shop is open all week.", "Do come and see us."
    desk.update_library([*habit("Hours?", f"{first} {middle}"), *habit("Open?", f"{middle} {last}")])
    shown = []
    for _ in range(3):
        shown += desk.suggest(ask("Hours? Open?"), exclude=[card.text for card in shown]).items
    writer, ticket = desk._writer, desk._read(ask("Hours?")).whole
    paths = writer.write(writer.conditions(ticket.question, ticket.vector, [0] * 200), seed=0)
    written = {reply.text for reply in desk._library.composed(paths, "generated")}
    assert (
        written <= {f"{first} {middle}", f"{middle} {last}", middle, f"{first} {middle} {last}"}
        and len(written) > 1
    )


def test_an_empty_library_gets_courtesies_that_state_nothing(desk, ask):
    found = desk.suggest(ask(LATE, name="Ada Byron"))
    assert [(item.source, item.needs_check) for item in found.items] == [("courtesy", False)] * 3
    assert found.items[0].text.startswith("Hi Ada, ") and "order number" in found.items[0].text
    assert not found.confident


@pytest.mark.parametrize("ticket", [LATE, "I love my new tent, thank you!"])
@pytest.mark.parametrize("tone", [-1, -0.5, 0.5, 1])
def test_suggestions_have_the_tone_asked_for(shop, ask, ticket, tone):
    tones = [item.tone for item in shop.suggest(ask(ticket), tone).items]
    assert tones and tones == pytest.approx([tone] * len(tones), abs=0.35)


def test_more_suggestions_are_new(shop, ask):
    first = [item.text for item in shop.suggest(ask(LATE, name="Ada Byron")).items]
    more = [item.text for item in shop.suggest(ask(LATE, name="Ada Byron"), exclude=first).items]
    assert more and not set(first) & set(more)


def test_praise_gets_no_apology(shop, ask):
    assert all(item.tone >= 0 for item in shop.suggest(ask("The boots are wonderful, I love them!")).items)


@pytest.mark.parametrize("tone", [None, 0, 1])
@pytest.mark.parametrize(
    "grave", ["My wife passed away.", "I want to end my life.", "My lawyer will sue you."]
)
def test_grave_matters_get_no_cheer_at_any_tone(shop, ask, grave, tone):
    found = shop.suggest(ask(f"Thanks for the great tent, I love it! {grave}"), tone)
    assert found.concerns and found.items
    assert all(item.tone <= 0.25 and "!" not in item.text for item in found.items)


@pytest.mark.parametrize("text", ["Who won the election in Peru?", "😀", ""])
def test_with_no_good_match_only_what_is_safe_anyway_is_shown(shop, ask, text):
    found = shop.suggest(ask(text))
    assert not found.confident and not shop.is_confident(ask(text)) and shop.is_confident(ask(LATE))
    assert not any(word in item.text for item in found.items for word in ("free", "ten days", "reset"))


@pytest.mark.parametrize(
    "text", ["Meine Bestellung ist nicht angekommen.", "我的订单还没有到，请帮我查一下。"]
)
def test_no_card_is_in_another_language(shop, ask, text):
    found = shop.suggest(ask(text))
    assert (found.items, found.lacks_language) == ((), True)


@settings(max_examples=15)
@given(st.lists(st.text() | st.just("late " * 200_000), min_size=1, max_size=3))
def test_any_text_gets_cards_or_the_reason_why_not(shop, ask, messages):
    found = shop.suggest(ask(*messages))
    assert found.items or found.lacks_language


def test_nothing_is_said_twice_or_asked_for_again(shop, ask, cards):
    assert any("your order number" in card for card in cards(shop, LATE))
    assert not any("your order number" in card for card in cards(shop, f"{LATE}. It is FH-904417."))
    again = ask(
        "I can't log in", "Please clear your cookies and try the reset link again.", "I still can't log in"
    )
    assert not any("cookies" in card for card in cards(shop, again))


def test_a_claim_is_marked_and_leads_only_when_a_note_supports_it(desk, history, habit, ask):
    claim = "Your kayak was shipped this morning."
    desk.update_library([*history, *habit("Where is my kayak?", claim)])
    unproven = desk.suggest(ask("Where is my kayak?")).items
    assert (claim, True) in [(each.text, each.needs_check) for each in unproven[1:]] and not unproven[
        0
    ].needs_check
    proven = desk.suggest(ask("Where is my kayak?", notes=("Kayak shipped this morning",))).items[0]
    assert (proven.text, proven.needs_check) == (claim, True)


def test_a_bare_yes_or_no_is_a_claim_and_a_courtesy_or_rule_with_those_words_is_not(
    real_encoder, starter, habit, ask
):
    desk, question = engine.Engine(starter, device="cpu"), "May I bring a kayak?"
    verdicts = "Yes you can!", "That's correct.", "No, it is not.", "Yes, we sure do.", "Afraid not."
    others = "No problem, take your time.", "Yes, how may I help you?", "Yes, kayaks count as sports bags."
    for reply in (*verdicts, *others):
        desk.update_library(habit(question, reply))
        marks = {card.text: card.needs_check for card in desk.suggest(ask(question)).items}
        assert marks[reply] == (reply in verdicts), reply


def test_the_recent_of_two_numbers_wins_unless_they_answer_different_questions(desk, habit, cards):
    lamp, mattress = "How long do I have to return a lamp?", "Is there a trial period for the mattress?"
    old, new, other = (f"Returns are accepted within {days} days." for days in (60, 14, 100))
    desk.update_library([*habit(lamp, old), *habit(lamp, old), *habit(lamp, new), *habit(mattress, other)])
    assert cards(desk, lamp)[0] == new and old not in cards(desk, lamp)
    assert cards(desk, mattress)[0] == other


def test_only_an_approval_for_reuse_outvotes_the_history(desk, history, pair, ask, cards):
    approved = pair(
        LATE, reply := "Parcels take four days longer during the carriers' strike.", reviewed=True
    )
    desk.update_library([*history, approved])
    assert reply not in cards(desk, LATE)
    desk.update_library([*history, replace(approved, reusable_text=reply)])
    card = desk.suggest(ask("It's been two weeks and my order hasn't arrived")).items[0]
    assert (card.text, card.source, card.question) == (reply, "library", LATE)


def test_a_macro_is_found_by_its_title_and_keeps_its_blanks(desk, history, ask):
    desk.update_library(history, [Macro("m", "Do you rent out kayaks?", "Book at {link}, {customer_name}.")])
    card = desk.suggest(ask("Can I rent kayaks?", name="Ada")).items[0]
    assert (card.text, card.source) == ("Book at {link}, Ada.", "macro")


def test_retired_texts_stay_gone_from_every_source(desk, history, habit, cards):
    examples = [*history, *habit("Student discount?", "Students get 10% off.")]
    for given_examples in (examples, []):
        desk.update_library(given_examples)
        retired = cards(desk, LATE, name="Ada")
        desk.update_library(given_examples, retired=retired)
        assert not {text.replace("Bo", "Ada") for text in cards(desk, LATE, name="Bo")} & set(retired)
    desk.update_library(examples, retired=["Students get $10 off."])
    assert "Students get 10% off." in cards(desk, "Student discount?")


def test_the_answering_agents_own_wording_is_preferred(desk, habit, cards):
    ways = {
        "ann": "Just hold the button down for ten seconds.",
        "bo": "Give the side switch a long press.",
    }
    desk.update_library(
        [each for agent, way in ways.items() for each in habit("How do I reset it?", way, agent=agent)]
    )
    assert {agent: cards(desk, "How do I reset it?", agent=agent)[0] for agent in ways} == ways


def test_completion_finishes_words_and_forgets_deleted_ones(shop, ask):
    ticket = ask(LATE)
    offer = shop.complete(ticket, "Could you send me your order nu")
    assert offer.startswith("mber")
    assert shop.complete(ticket, "Xyzzyq") == ""
    assert shop.complete(ticket, "Could you send me your order nu") == offer


def test_evaluation_scores_the_engine_beside_search(desk, history):
    desk.update_library(history[:-30])
    result = engine.evaluate(desk, history[-30:])
    echoed = [replace(case.example, reply=case.suggestions.items[0].text) for case in result.cases]
    assert 0 < result.search["saved"] < result.scores["saved"] <= 1
    assert engine.evaluate(desk, echoed).scores["saved"] > 0.9


@pytest.mark.parametrize("tone", [None, -1])
def test_a_card_keeps_its_conditions_and_lists_but_not_its_signature(desk, history, habit, cards, tone):
    steps = "To pitch the tarp:\n1. Stake the corners.\n2. Raise the pole.\n\nNever do it near a fire."
    desk.update_library(
        [*history, *habit("How do I pitch the tarp?", f"Hi,\n\n{steps}\n\nKind regards,\nSam")]
    )
    about = [card for card in cards(desk, "How do I pitch my tarp?", tone) if "tarp" in card]
    assert about and all(steps in card and "Sam" not in card for card in about)


def test_a_contraction_does_not_make_a_second_card(desk, habit, cards):
    replies = ["You are welcome.", "You're welcome!", "Any time.", "Our pleasure."]
    desk.update_library([each for reply in replies for each in habit("Thanks", reply)])
    assert sum("welcome" in card and len(card) < 18 for card in cards(desk, "Thanks")) == 1


def test_another_language_is_no_topic_that_a_card_presumes(desk, history, habit, ask):
    reply = "Quale versione del programma stai usando?"
    asked = ["Il programma non si apre più da ieri.", "Non riesco a scaricare la posta sul computer."]
    desk.update_library([*history, *(each for question in asked for each in habit(question, reply))])
    found = desk.suggest(ask("Il programma non scarica più la posta da stamattina."))
    assert [(card.text, card.needs_check) for card in found.items] == [(reply, False)]


def test_picks_allow_for_position_and_for_luck(shop):
    good, bad = (reply for reply in list({each.text: each for each in shop._library.replies}.values())[:2])
    chance = random.Random(0)
    log = [Impression(f"Card {n}.", 1, 1.0 if chance.random() < 0.7 else None) for n in range(300)]
    log += [Impression(f"Card {n}.", 3, 1.0 if chance.random() < 0.1 else None) for n in range(300)]
    seldom = [Impression(good.text, 3, 1.0 if n % 10 == 0 else None) for n in range(60)]
    as_seldom_but_first = [replace(each, text=bad.text, position=1) for each in seldom]
    assert Picks([*log, *seldom]).neglect(good) == 0
    assert Picks([*log, *as_seldom_but_first]).neglect(bad) > 0.5
    assert Picks([*log, Impression(bad.text, 1)]).neglect(bad) == 0


def test_the_teams_ngrams_count_only_what_three_customers_were_sent(desk, pair, habit):
    rare = [pair("When?", "It arrives by zeppelin.", email="one@example.com") for _ in range(9)]
    desk.update_library([*habit("When?", "It arrives by post."), *rare])
    chances, left = desk._library.ngrams.next_tokens([" It", " arrives", " by"], " ")
    assert max(chances, key=chances.get) == " post" and " zeppelin" not in chances
    assert sum(chances.values()) + left == pytest.approx(1)
    assert " zeppelin" not in desk._library.ngrams.next_tokens([" by"], " zep")[0]


def test_a_change_of_tone_brings_in_no_barred_phrase(desk, history, cards):
    desk.update_library(history, barred=["sorry"])
    found = cards(desk, "I forgot my password and can't log in", -0.8)
    assert found and not any("sorry" in text.lower() for text in found)


def test_a_note_that_forbids_something_does_not_bear_it_out(desk, habit, ask):
    asked, claim, other = (
        "I want a refund",
        "I have refunded your order.",
        "Could you say why you want a refund?",
    )
    desk.update_library([*habit(asked, claim), *habit(asked, other)])
    firsts = [
        desk.suggest(ask(asked, notes=(note,))).items[0].text
        for note in ("Refunded this order.", "Do not refund this order.")
    ]
    assert firsts[0] == claim != firsts[1]


def test_a_name_that_is_also_a_function_word_does_not_pass_the_gate(desk, habit, pair):
    named = "I have passed your refund on to Will in our billing team."
    desk.update_library([*habit("Help?", named.replace(" Will in", "")), pair("Help?", named)])
    assert not any("Will" in entry.text for entry in desk.entries())


def test_a_cancelled_update_is_finished_before_the_next_suggestion(desk, history, cards):
    def cancel(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        desk.update_library(history, on_progress=cancel)
    assert "reset link" in cards(desk, "I forgot my password and can't log in")[0]
