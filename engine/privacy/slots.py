"""Filling a reply's slots from the conversation that it will answer, only where the value is certain."""

import re

from engine.config import MAX_CHARACTERS
from engine.privacy.identifiers import identifiers, order_numbers
from engine.privacy.names import given_name
from engine.records import Conversation
from engine.text.tokens import SLOT

CUSTOMER_NAME = "{customer_name}"

_NAME = re.escape(CUSTOMER_NAME)
_STATED_NAME = re.compile(r"\b(?i:my name is|my name's) ([A-Z][^\W\d_]+(?: [A-Z][^\W\d_]+)?)")
# How a sentence stands without a name or an order number.
_OMISSIONS = [
    (re.compile(rf"\bDear {_NAME}"), "Hello"),
    (re.compile(rf"(^|[.!?] |\n){_NAME}(?:[,!.:]| -| (?=I\b))\s*(.?)"), lambda m: m[1] + m[2].upper()),
    (re.compile(rf"(?<=\w) {_NAME}(?= \w)"), ","),
    (re.compile(rf"(?:, ?|(?<=!) |(?<![.?]) |^){_NAME}(?:(?<=! {_NAME})[,.!])?"), ""),
    (re.compile(r"(?i)\b((?:your|the|that) order)(?: number| id)? #?\{order_number\}(?! is\W*$)"), r"\1"),
]


def fill(text: str, values: dict[str, str]) -> str:
    """Fill the slots that have a value, drop those that the sentence can do without, and keep the rest."""
    if "{" not in text:
        return text
    text = SLOT.sub(lambda slot: values.get(slot[0][1:-1], slot[0]), text)
    for pattern, rest in _OMISSIONS if "{" in text else ():
        text = pattern.sub(rest, text)  # type: ignore[call-overload]
    return text


def without_name(text: str) -> str:
    """Drop the slot for the customer's name, and keep the others."""
    return fill(text, {"order_number": "\0"}).replace("\0", "{order_number}")


def slot_values(conversation: Conversation) -> dict[str, str]:
    """Give the customer's and the agent's given names, and the customer's order number and address.

    A value counts only when the conversation has exactly one, as a wrong one is worse than a blank.
    """
    said = "\n".join(m.content[:MAX_CHARACTERS] for m in conversation.recent if m.role == "user")
    found = identifiers(said)
    references = {each.text.lstrip("#") for each in found if each.kind == "reference"}
    names = [conversation.customer_name] if conversation.customer_name else _STATED_NAME.findall(said)
    candidates = {
        "agent_name": {conversation.agent.partition(" ")[0]},
        "customer_name": set(map(given_name, names)),
        # A second number may be another order, whatever the customer calls it.
        "order_number": (orders := order_numbers(said)) and orders | references,
        "customer_email": {each.text.lower() for each in found if each.kind == "email"},
    }
    return {slot: values.pop() for slot, values in candidates.items() if len(values) == 1 and all(values)}
