"""Does a letter answer each request of a mail? python -m benchmarks.letters DESK [--model FOLDER]

Each mail is two or three first questions from the history's last conversations, between a greeting, filler
and a signature. Only questions that get a confident card by themselves are used. A request counts as answered
when the first card has the main sentence, or one near it in meaning, of a card that it gets alone.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from statistics import fmean

import engine
from benchmarks.desks import add_engine_options, read_examples, split
from engine.privacy.names import split_greeting
from engine.records import Conversation, Example, Message
from engine.text.acts import SUBSTANCE
from engine.text.cleaning import without_handles
from engine.text.tokens import sentences

MAILS, SAME_ANSWER = 100, 0.75
FILLER = (
    "I hope you are all keeping well.",
    "I have been with you for years and have always been happy.",
    "Sorry to bother you with this.",
)

Question = tuple[str, list[str]]  # and the sentences of substance in its own cards


def asked(text: str) -> Conversation:
    return Conversation((Message("user", text),))


def questions(desk: engine.Engine, tickets: Sequence[Example]) -> Iterator[Question]:
    acts = desk._library.encoding.team.acts
    for ticket in (each for each in tickets if len(each.context.messages) == 1):
        text = " ".join(without_handles(ticket.context.messages[0].content).split("\n\n", 1)[-1].split())
        if 5 < len(text.split()) < 80 and (found := desk.suggest(asked(text))).confident and not found.letter:
            cards = [
                [part.strip() for part in sentences(split_greeting(each.text)[1])] for each in found.items
            ]
            telling = [
                [p for p, a in zip(c, acts(c, desk.embed(c)), strict=True) if a & SUBSTANCE] for c in cards
            ]
            if telling[0]:
                yield text, [max(each, key=len) for each in telling if each]


def mails(found: Sequence[Question]) -> Iterator[tuple[str, list[Question]]]:
    chance = random.Random(0)
    for _ in range(MAILS):
        some = chance.sample(found, chance.choice((2, 3)))
        paragraphs = ["Hello,", chance.choice(FILLER), *(text for text, _ in some), "Kind regards,\nAlex"]
        yield "\n\n".join(paragraphs), some


def answered(desk: engine.Engine, mail: str, some: Sequence[Question]) -> list[bool]:
    cards = desk.suggest(asked(mail)).items
    said = desk.embed([part.strip() for part in sentences(cards[0].text if cards else "-")])
    return [bool((desk.embed(own) @ said.T).max() >= SAME_ANSWER) for _, own in some]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_engine_options(parser)
    options = parser.parse_args()
    history, held_out = split(read_examples(options.desk / "history.jsonl"), 300)
    desk = engine.Engine(options.model, options.cache, options.device)
    desk.update_library(history)
    found = list(questions(desk, held_out))
    share = fmean(each for mail in mails(found) for each in answered(desk, *mail))
    print(f"{share:.3f} of the requests are answered, in {MAILS} mails of {len(found)} questions")


if __name__ == "__main__":
    main()
