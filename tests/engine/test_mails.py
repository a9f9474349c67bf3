"""Whole mails: their requests, the letter that answers them, and help articles."""

import pytest

from engine.library.articles import passages
from engine.records import Article

MAIL = """Dear team,

I hope you are well. Can I exchange my boots for a bigger size?

Also, do you sponsor mountain marathons?

And please stop sending me the newsletter.

Kind regards,
Helen"""
PITCHING = Article(
    "pitch.md",
    "Pitching a tarp",
    "# The site\n\nChoose level ground.\n\n# Pitching\n\nTo pitch the tarp:\n\n1. Stake it.\n\n2. Raise it.",
    "https://shop.example/help/pitching",
)
WASHING = Article("wash.md", "Washing down", "Wash a down bag by hand.", "https://shop.example/help/washing")


def test_the_first_card_answers_each_request_in_order_and_shows_a_gap(shop, ask):
    found = shop.suggest(ask(MAIL, name="Helen Marsh"))
    assert [bool(request.answers) for request in found.letter.requests] == [True, False, True]
    greeting, exchange, newsletter, _closing = found.items[0].text.split("\n\n")
    assert (greeting, newsletter) == ("Hi Helen,", "Use the Unsubscribe link at the foot of any newsletter.")
    assert exchange.startswith("Exchanges are free. Print the label from your orders page.")
    assert found.letter.text() == found.items[0].text


def test_a_mail_that_is_answered_gets_no_second_letter(shop, ask):
    assert shop.suggest(ask(MAIL, "Exchanges are free.")).letter is None


def test_the_subject_counts_until_it_is_answered(shop, ask, cards):
    assert "Unsubscribe" in cards(shop, "Please see the subject.", subject="Stop sending the newsletter")[0]
    later = ask("See subject", "Done.", "I forgot my password.", subject="Stop sending the newsletter")
    assert "reset link" in cards(shop, later)[0]


def test_a_banner_is_no_question_and_a_disclaimer_no_threat(shop, ask):
    banner = "CAUTION: This email originated from outside the organization. Do not click links."
    footer = "This message is confidential and may be legally privileged. Unauthorised use is prohibited."
    found = shop.suggest(ask(f"{banner}\n\nI forgot my password.\n\n{footer}"))
    assert "reset link" in found.items[0].text and not found.concerns and not found.letter


def test_a_passage_never_ends_within_its_steps():
    assert list(passages(PITCHING)) == [
        ("The site", "Choose level ground."),
        ("Pitching", "To pitch the tarp:\n\n1. Stake it.\n\n2. Raise it."),
    ]


@pytest.mark.parametrize("internal", [False, True])
def test_an_article_answers_with_no_history_unless_it_is_internal(desk, ask, internal):
    desk.update_library(
        [],
        articles=[
            WASHING,
            Article(*[getattr(PITCHING, f) for f in ("id", "title", "text", "url")], internal),
        ],
    )
    found = desk.suggest(ask("How do I pitch the tarp?"))
    assert (found.articles[0].article_id, found.articles[0].internal) == ("pitch.md", internal)
    assert [card.source for card in found.items].count("article") == (not internal) == found.confident
    assert found.items[0].text.endswith(f"2. Raise it.\n\nPitching a tarp: {PITCHING.url}") != internal


def test_articles_are_learned_from_the_teams_links(desk, pair, ask):
    linked = pair("My quilt smells", f"See {WASHING.url}?utm=1")
    for examples, best in (([], "pitch.md"), ([linked], "wash.md")):
        desk.update_library(examples, articles=[PITCHING, WASHING])
        assert desk.suggest(ask("My quilt smells of ground")).articles[0].article_id == best


def test_one_request_is_found_behind_a_long_story(shop, cards):
    story = "We drove across Iceland last summer with three children, two dogs and a borrowed trailer. " * 3
    assert "Unsubscribe" in cards(shop, f"Hi,\n\n{story}\n\nWould you stop sending me the newsletter?")[0]


def test_barred_phrases_leave_cards_and_completions(desk, history, cards, ask):
    desk.update_library(history, barred=["ten days"])
    assert not any("ten days" in card for card in cards(desk, "Where is my order?"))
    assert "days" not in desk.complete(ask("Where is my order?"), "Parcels take up to ten ")


def test_a_new_question_in_an_old_thread_is_read_alone(shop, ask):
    thread = ask(
        "My tent pole snapped.", "Could you send me a photo?", "How do exchanges work for a bigger size?"
    )
    assert "xchanges are free" in shop.suggest(thread).items[0].text
