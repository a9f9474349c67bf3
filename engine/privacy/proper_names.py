"""Which words of a text may name someone, for a reader outside its conversation.

Names cannot be listed, so the rule is the gate's: a capitalised word is masked unless something vouches
for it. English vouches for its words. The desk vouches for what it writes in lower case and for what three
customers' conversations hold, unless that is what its people are called.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import distribution
from itertools import chain, compress, pairwise
from pathlib import Path
from typing import NamedTuple

import regex

from engine.config import MIN_CUSTOMERS
from engine.privacy.identifiers import MONTH
from engine.privacy.names import SALUTATION, TITLE, is_ordinary
from engine.privacy.sign_offs import SignOff, sign_offs
from engine.text import english
from engine.text.language import ENGLISH, language_of
from engine.text.tokens import LINK

# Slots, links, handles and words with digits are matched only to be passed over.
_WORD = regex.compile(
    rf"(?:\{{\w+\}}|{LINK}|@\w+|\w*[\d_]\w*)(*SKIP)(*FAIL)"
    r"|(?:\p{Lu}'(?=\p{Lu}))?\p{L}[\p{L}\p{M}]*(?:'t\b)?"
)
# As in Ada, McKay and O'Neil, but not in PayPal, IDs or Sooo.
_NAME_SHAPE = regex.compile(r"(?!.*(.)\1\1)(?:(?:Mac|\p{Lu}\p{Ll}?'?)(?=...))?\p{Lu}[\p{Ll}\p{M}]+")
_FORM_OF_ADDRESS = regex.compile(rf"{SALUTATION}\b|{TITLE}")
_OPENS_SENTENCE = regex.compile(r"(?<=(?:\A|(?<!,\n*)\n|[^\w\s,&}]|\d|://\S{1,200}) *|\A.{0,40},\n+)")
_UNDER_SHORT_LINE = regex.compile(r"(?<=\n\p{L}+(?: \p{L}+)?[.!]?\n)")
_BETWEEN_NAMES = regex.compile(r"-| (?:\p{Lu}\.? )?")
_GOES_ON = regex.compile(r"[,'-]? ?[\p{Ll}\d]|,\n")
_AFTER_GERMAN_ARTICLE = regex.compile(  # or after an inflected adjective
    r"(?<=\b(?:\p{Ll}*ein|\p{Ll}+e[mnrs]?"
    r"|(?i:[dk]?eine?[mnrs]?|meine?[mnrs]?|d(?:as|ie|e[mnrs])|[ai]m|zu[mr]|vom)) )"
)
_PREFIXED = regex.compile(r"(?:Un|Re|De|Dis|Pre)(\p{Ll}{4,})")
_NEXT_WORD = regex.compile(r" (\p{L}+)")
_MONTH = regex.compile(MONTH)
_MANY = 10  # customers, who outweigh the signs that a word is a name
_PERSONAL = 5  # a word is somebody's name if it is that to more than one in so many who use it


class Usage(NamedTuple):
    """How some messages write the words that are not plain English.

    Each field holds case-folded words with spaces between them, as a large desk has millions.
    """

    lower: str
    inner: str  # capitalised within a sentence, also two in a row, as in "calvin_klein"
    opening: str  # capitalised where any word would be
    personal: str  # given, greeted or signed as a name
    raised: str  # capitalised by the customer before the team had written, and not as their name


def usage(texts: Iterable[str], names: Iterable[str], unprompted: str) -> Usage:
    """Note how the texts write their words.

    `names` are those that their people go by. `unprompted` is what of them the customer began a ticket with.
    """
    given = {name.casefold() for name in names}
    lower, inner, opening, personal = set[str](), set(given), set[str](), set(given)
    for text in texts:
        found = [each for each in _WORD.finditer(text) if not _is_plain(each[0])]
        lower.update(each[0].casefold() for each in found if each[0].islower())
        capitals = [each for each in found if not each[0].islower()]
        for each in capitals:
            (opening if _opens_sentence(each) else inner).add(each[0].casefold())
        inner.update(_pair(a, b) for a, b in pairwise(capitals) if a.end() + 1 == b.start())
        for start, end, _ in sign_offs(text) if capitals else ():
            if not _names_a_business(text[start:end]):
                personal.update(each[0].casefold() for each in capitals if start <= each.start() < end)
    personal.update([pair for pair in inner if personal.issuperset(pair.split("_"))])
    opening -= english.WORD_NAMES
    own = " ".join(unprompted[start:end] for start, end, _ in sign_offs(unprompted))
    raised = (inner | opening).intersection(_WORD.findall(unprompted.casefold()))
    raised.difference_update(given, _WORD.findall(own.casefold()))
    fields = lower - given - english.WORD_NAMES, inner, opening, personal, raised
    return Usage(*(" ".join(sorted(field)) for field in fields))


class ProperNames:
    """Knows which words a desk's conversations share, and which of them are its people's names."""

    def __init__(self, usages: Iterable[tuple[str, Usage]] = (), authors: Iterable[str] = ()) -> None:
        """Learn from each customer's usages, and from the names of the team's `authors`."""
        by_customer: defaultdict[str, list[Usage]] = defaultdict(list)
        for customer, each in usages:
            by_customer[customer].append(each)
        merged = [list(map(" ".join, zip(*some, strict=True))) for some in by_customer.values()]
        lower, inner, _, personal, raised = (_holders(each[n] for each in merged) for n in range(5))
        held = _holders(map(" ".join, merged))
        self._words = {word for word, count in lower.items() if count > 1 and 2 * count >= inner[word]}
        self._people = {word for word, count in personal.items() if _PERSONAL * count > held[word]}
        self._people -= {word for word in self._words if lower[word] >= _lower_case_needed(word)}
        # A firm may sign with its own name, which its customers know before it answers.
        self._people -= {word for word, count in raised.items() if count >= max(_MANY, personal[word] / 3)}
        team = {
            word for each in authors if not _names_a_business(each) for word in _WORD.findall(each.casefold())
        }
        certain = {word for word in self._people if word in inner or personal[word] > 1}
        self._people |= team
        self._capitalised = inner.keys()
        self._in_any_case = (certain | team) - self._words
        self._shared = {word for word, count in held.items() if count >= MIN_CUSTOMERS} | self._words
        self._shared -= self._people

    def is_word(self, word: str) -> bool:
        """Tell whether the desk often writes the word in lower case, as it does no name."""
        return word.casefold() in self._words and word.casefold() in self._shared

    def masked(self, text: str) -> str:
        """Replace each word of a tidied text that may be a name with `{name}`."""
        found = list(_WORD.finditer(text))
        signed = {place: each for each in sign_offs(text) for place in range(each.start, each.end)}
        is_name = [self._is_name(each, signed.get(each.start())) for each in found]
        if not any(is_name):
            return text
        for a, b in pairwise(range(len(found))):
            if (is_name[a] or is_name[b]) and _BETWEEN_NAMES.fullmatch(
                text, found[a].end(), found[b].start()
            ):
                if _pair(found[a], found[b]) in self._shared:
                    is_name[a] = is_name[b] = False
                else:
                    is_name[a] |= found[a][0].istitle() and found[a][0].lower() in english.WORD_NAMES
                    is_name[b] |= self._is_family_name(found[b][0])
        for each in reversed(list(compress(found, is_name))):
            if not _FORM_OF_ADDRESS.match(text, each.start()):
                text = f"{text[: each.start()]}{{name}}{text[each.end() :]}"
        return text

    def _is_name(self, found: regex.Match[str], sign_off: SignOff | None) -> bool:
        word, key, start = found[0], found[0].casefold(), found.start()
        is_signed, is_closed = sign_off is not None, sign_off is not None and sign_off.is_closed
        if len(word) < 2 or (_is_plain(word) and not is_closed):
            return False
        if _is_plain(word) or key in self._shared:  # only the line under "Kind regards," outweighs that
            is_first = is_closed and found.string[start - 1] == "\n"
            return is_first and word.istitle() and (not _is_plain(word) or english.is_proper_noun(word))
        is_name_shaped = bool(_NAME_SHAPE.fullmatch(word))
        if key in english.WORD_NAMES:
            return is_name_shaped and (is_signed or _is_used_as_name(found))
        if key in self._people and is_name_shaped:
            return True
        if _is_public(key):
            return False
        if is_closed or (key in self._in_any_case and len(word) > 2 + word.isupper()):
            return True
        if found.string.endswith("#", 0, start):
            return is_name_shaped and english.is_proper_noun(word)
        if word.islower():
            return _is_name_in_lower_case(found, key in self._capitalised)
        if word.isupper():
            return len(word) > 3 and (is_signed or english.is_proper_noun(word))
        return is_name_shaped and (is_signed or not _is_capital_explained(found))

    def _is_family_name(self, word: str) -> bool:
        """Tell whether a word after a name is part of it, as in "Rosa Brown"."""
        is_name = english.is_proper_noun(word) if _is_plain(word) else word.casefold() not in self._shared
        return is_name and bool(_NAME_SHAPE.fullmatch(word))


def _lower_case_needed(word: str) -> int:
    """Say how many customers must write a word in lower case for "Grazie" to sign off and be no name."""
    return _MANY if english.is_proper_noun(word) else MIN_CUSTOMERS


def _holders(customers: Iterable[str]) -> Counter[str]:
    """Count the customers who have each word."""
    return Counter(chain.from_iterable(set(words.split()) for words in customers))


def _is_capital_explained(found: regex.Match[str]) -> bool:
    """Tell whether grammar gives a rare word its capital. Only English has a dictionary to ask instead."""
    word, text, (start, end) = found[0], found.string, found.span()
    is_english = not is_foreign(_passage(found))
    is_german = not is_english and _language(_passage(found)) == "de"
    if not _opens_sentence(found):
        return is_german and bool(_AFTER_GERMAN_ARTICLE.match(text, start))
    if len(word) > 3 and english.is_proper_noun(word):
        return False
    if is_english:
        return bool(len(word) < 3 and _GOES_ON.match(text, end)) or bool(
            (derived := _PREFIXED.fullmatch(word)) and _is_plain(derived[1])
        )
    return bool(_GOES_ON.match(text, end) or (is_german and _AFTER_GERMAN_ARTICLE.match(text, end + 1)))


def _is_name_in_lower_case(found: regex.Match[str], is_capitalised_elsewhere: bool) -> bool:
    """Tell whether a rare word signs a message, or is a known name from someone who uses no capitals."""
    word, text = found[0], found.string
    is_last = found.end() + 1 >= len(text)
    if is_last and _UNDER_SHORT_LINE.match(text, found.start()):
        return True
    is_listed = len(word) > 3 and english.is_proper_noun(word) and english.part_of_speech(word) in ("", "NNP")
    if not (is_listed or (is_capitalised_elsewhere and len(word) > 2)) or _is_plain(word.removesuffix("s")):
        return False
    return (is_last and is_listed) or (text[1:].replace("I", "i").islower() and not is_foreign(text))


def _passage(found: regex.Match[str]) -> str:
    """Give the word's line, or its whole message when the line is too short to show a language."""
    text = found.string
    line = text[text.rfind("\n", 0, found.start()) + 1 :].partition("\n")[0]
    return line if _language(line) else text


def is_foreign(text: str) -> bool:
    """Tell whether the text is known not to be English."""
    return _language(text) not in ("", ENGLISH)


def _opens_sentence(found: regex.Match[str]) -> bool:
    return bool(_OPENS_SENTENCE.match(found.string, found.start()))


def _is_used_as_name(found: regex.Match[str]) -> bool:
    """Tell "Grace was kind" and "ask Grace" from "Hope this helps" and "in May"."""
    if _MONTH.fullmatch(found[0].lower()):
        return False
    if not _opens_sentence(found):
        return True
    following = _NEXT_WORD.match(found.string, found.end())
    return not following or english.part_of_speech(following[1]) in ("VBD", "VBZ", "MD")


_language = lru_cache(maxsize=256)(language_of)


def _pair(first: regex.Match[str], second: regex.Match[str]) -> str:
    return f"{first[0]}_{second[0]}".casefold()


@lru_cache(maxsize=65536)
def _is_plain(word: str) -> bool:
    return is_ordinary(word) or word.endswith("'t")


def _names_a_business(name: str) -> bool:
    """Tell "Acme Support" from a person."""
    return any(map(english.names_a_business, name.split()[1:]))


def _is_public(word: str) -> bool:
    """Tell whether English knows the word as no person: a month, a country, a nationality or a brand."""
    tag = english.part_of_speech(word.title())
    is_known = not tag.startswith("NN") if tag else english.is_everyday(word)
    is_known |= english.part_of_speech(word) == "UH"
    return is_known or word in _places_and_companies() or bool(_MONTH.fullmatch(word))


@cache
def _places_and_companies() -> frozenset[str]:
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-entities.txt")))
    rows = (line.lower().split() for line in path.read_text("utf-8").splitlines())
    return frozenset(row[0] for row in rows if row[1:] in (["loc"], ["org"]))
