"""People's names: whom a reply addresses, and which given name to greet a customer by."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from engine.config import MIN_CUSTOMERS
from engine.text import english

# A salutation that is missing here fails safe: the name stays in its sentence, which the gate holds back.
SALUTATION = (
    r"(?i:hi|hiya|hello|hey|dear|good (?:morning|afternoon|evening|day)|hallo|hoi|beste|liebe[r]?"
    r"|sehr geehrter?|guten tag|bonjour|salut|hola|ciao|salve|buongiorno|gentile|olá|hej|cześć|здравствуйте)"
    r"(?i:,? there| again)?"
)
TITLE = r"(?i:mrs?|ms|miss|mx|dr|prof|herr|frau|mme|sra?)(?:\. ?| )"
_NAME = r"(?!I\b)\p{Lu}[\p{L}\p{M}]*(?:['-]\p{Lu}[\p{L}\p{M}]*)*"
_USERNAME = r"(?!there\b)\w[\w.-]{2,30}"
_ENDS = r"(?= ?(?:[,.!?;:\n–—]|- |$|\p{So}|https?:))"
_ADDRESSING = regex.compile(
    rf"\b{SALUTATION}[,!]? (?P<greeted>(?:{TITLE})?{_NAME}(?:(?: {_NAME})?{_ENDS}|(?<!, {_NAME})(?= ))"
    rf"|{_USERNAME}(?=,))"
    rf"|\b(?P<lead>[\p{{L}}']+,?) (?P<inside>(?:{TITLE})?{_NAME}){_ENDS}"
    rf"|(?:^|(?<=[.!?] ))(?P<opening>(?:{TITLE})?{_NAME})(?=,| - )"
)
_GREETING = regex.compile(
    rf"\s*({SALUTATION}(?:[,!]? (?:\{{customer_name\}}|(?:{TITLE})?{_NAME}{_ENDS}))?)"
    r"(?: ?[,.!:–—-]+\s*|\n\s*)"
)
_CAPITALISED = regex.compile(rf"(?<=[\p{{L}}\d,;&}}] ){_NAME}")
_INTRODUCED = regex.compile(
    rf"\b(?i:name(?: is|'s|:)) (\p{{L}}[\p{{L}}'-]+(?: {_NAME}){{0,2}})"
    rf"|\b{TITLE}({_NAME}(?: {_NAME})?)|\b(?i:this is|i am|i'm) ({_NAME} {_NAME})"
)


class Vocative(NamedTuple):
    """A capitalised word that stands where a name would if the sentence spoke to someone."""

    lead: str  # the word before it; GREETED after a salutation, and empty at the start of a sentence
    text: str
    start: int


GREETED = "<greeted>"


def vocatives(text: str) -> Iterator[Vocative]:
    """Find the words that stand where a name would, as "Ada" does in "Thanks, Ada"."""
    for found in _ADDRESSING.finditer(text):
        group = next(name for name in ("greeted", "inside", "opening") if found[name])
        lead = GREETED if group == "greeted" else (found["lead"] or "").lower()
        if group != "inside" or lead.endswith(",") or lead in ("thanks", "you", "ok", "okay", "welcome"):
            yield Vocative(lead, found[group], found.start(group))


def without_vocatives(text: str) -> str:
    """Remove the names by which the text addresses someone. Ordinary English words stay."""
    for _, name, start in reversed(list(vocatives(text))):
        text = text if is_ordinary(name) else text[:start] + text[start + len(name) :]
    return text


def split_greeting(text: str) -> tuple[str, str]:
    """Split a reply into the salutation that opens it, with its name, and the rest."""
    found = _GREETING.match(text)
    return (found[1], text[found.end() :]) if found else ("", text)


def capitalised_words(text: str) -> list[str]:
    """List the words that are capitalised within a sentence."""
    return _CAPITALISED.findall(text)


def introduced(text: str) -> list[str]:
    """List the names that follow "my name is" or a title."""
    return ["".join(groups) for groups in _INTRODUCED.findall(text)]


class Names:
    """Learns from a team's replies which words are its customers' names.

    Where a name stands, many different words stand: "Sorry, Ada" and "Sorry, Bo", but only "Portland, Maine".
    """

    def __init__(self, addressed: Iterable[Vocative], elsewhere: Iterable[str]) -> None:
        """Learn from the replies' vocatives, and from the words that they capitalise `elsewhere`."""
        fillers: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for lead, text, _ in addressed:
            fillers[lead][text] += 1
        self._greeted, as_name, as_word = fillers[GREETED], Counter[str](), Counter(elsewhere)
        for lead, words in fillers.items():
            varies = len(words) >= MIN_CUSTOMERS and 2 * max(words.values()) < words.total()
            if lead:  # any word is capitalised at the start of a sentence
                (as_name if varies or lead == GREETED else as_word).update(words)
        self.known = {word for word, uses in as_name.items() if 2 * uses > as_word[word]}

    def is_addressee(self, vocative: Vocative) -> bool:
        """Tell whether the vocative is a customer's name, for a ticket that does not give the name."""
        lead, text, _ = vocative
        if lead == GREETED and not is_ordinary(text):
            return True
        return text in self.known and (not is_ordinary(text) or self._greeted[text] > 1)


def is_ordinary(word: str) -> bool:
    """Tell whether the word is an English one that few people have as a given name."""
    return english.is_english(word.lower().partition("'")[0]) and word.lower() not in english.WORD_NAMES


@lru_cache(maxsize=4096)
def given_name(name: str) -> str:
    """Give the name to greet a person by, or nothing when it may be a company, department or handle."""
    from nameparser import parse  # here, because the window would wait for it at its start

    first, _, rest = (part.strip() for part in name.partition(","))
    person = first if " " in first else name  # "Ada Byron, Acme" but "Byron, Ada"
    parts = [part for part in re.split(r"[\s,]+", person) if part]
    if not parts or re.search(r"[\d@&_/|()]", person) or (len(parts) == 1 and person.islower()):
        return ""
    if not person.isupper() and parts[0].isupper() and len(parts[0]) > 2:
        person = f"{parts[0]}, {' '.join(parts[1:])}"  # a family name in capitals comes first
    parsed = parse(person)
    is_word = is_ordinary(parsed.given) and english.is_everyday(parsed.given.lower())
    is_company = is_word or any(map(english.names_a_business, [*parts, *rest.split()[:1]]))
    if is_company or not regex.fullmatch(r"\p{L}[\p{L}\p{M}]+(?:['-]\p{L}+)*", parsed.given):
        return ""
    return parsed.given.title() if parsed.given.islower() or parsed.given.isupper() else parsed.given
