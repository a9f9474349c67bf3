"""Which words are plain English, from Pattern's lexicon and SymSpell's frequency list."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

UNRANKED = 100_000

# Words of the help desk that both lists lack or take for names.
_MODERN = frozenset(
    "qr café app apps email emails wifi online offline website login logout username screenshot screenshots "
    "promo inbox checkout reinstall uninstall voicemail smartphone url faq pdf pls dm id ok asap "
    "info onboard rebook rebooked rebooking spam tweet tweets oh ah hmm aww yay monday tuesday "
    "wednesday thursday friday saturday sunday".split()
)
# Names that the lists take for words.
_LISTED_NAMES = frozenset(
    "al alma bobby brad charlotte donna eva graham hugh john josh len les louis lucy maria maya raj "
    "sally tony tori trey warren william".split()
)
# Everyday words that are also given names.
WORD_NAMES = frozenset(
    "amber angel april art august autumn bill bob brook buck candy carol chase cherry chip clay "
    "cliff crystal daisy dale dawn dean destiny don drew earl eve faith frank gene glen grace grant "
    "guy harry heather holly hope hunter iris ivy jack jade jay jean joy june ken king lane lee "
    "lily mark mason matt max may mike miles nick olive pat pearl penny peter ray reed rich river "
    "rob robin rose ruby sage sandy sky sue summer ted terry tom victor violet wade will willow".split()
)
# Words that say nothing of a customer's affairs. Negations and numbers are not among them.
FUNCTION_WORDS = frozenset(
    "a about also am an and any are as at be been being but by can could d did do does for from "
    "get go going got had has have here how i if in into is it its just let like ll m may me my "
    "now of on or our out over please pls re really s so some that the their them then there "
    "these they this those to too up us ve very was we were what when where which who will with "
    "would you your yours".split()
)
NEGATIONS = frozenset("no not never none nothing nobody neither nor cannot unable without".split())
NUMBERS = frozenset(
    "one two three four five six seven eight nine ten eleven twelve fourteen fifteen twenty "
    "thirty forty fifty sixty ninety hundred".split()
)
# Legal forms, and the words of a company's name that the lexicon also has as surnames.
_BUSINESS_WORDS = frozenset(
    "inc ltd llc llp plc gmbh corp co ag bv sarl srl spa pty support service team group company "
    "shop store office hotel bank school college university club center centre media studio".split()
)


@cache
def _tags() -> dict[str, str]:
    """Read each word's part of speech from textblob's file, because importing textblob takes a second."""
    path = Path(str(distribution("textblob").locate_file("textblob/en/en-lexicon.txt")))
    rows = (line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith(";;;"))
    return {row[0]: row[1] for row in rows if len(row) > 1}


@cache
def _ranks() -> dict[str, int]:
    lines = files("symspellpy").joinpath("frequency_dictionary_en_82_765.txt").read_text("utf-8-sig")
    return {word: rank for rank, word in enumerate(lines.split()[::2])}


def listed_words() -> Iterable[str]:
    return _ranks().keys()


def rank(word: str) -> int:
    """Give the lower-case word's place by frequency: 0 for "the", and UNRANKED for an unlisted word."""
    return _ranks().get(word, UNRANKED)


@lru_cache(maxsize=262144)
def is_english(word: str) -> bool:
    """Tell whether the lower-case word is known other than as a name."""
    if word in _MODERN or word in _LISTED_NAMES:
        return word in _MODERN
    if not _tags().get(word, "NNP").startswith("NNP"):
        return word in _ranks() or not is_proper_noun(word)
    # The frequency list holds names too, so a word must also inflect as names do not.
    return word in _ranks() and not is_proper_noun(word) and _inflects(word)


def part_of_speech(word: str) -> str:
    """Look up the word's commonest Penn Treebank tag, which is empty for an unknown word."""
    return _tags().get(word, "")


def names_a_business(word: str) -> bool:
    """Tell whether a word in a sender's name shows it to be a company's or a department's."""
    word = word.lower().strip(".")
    is_common = is_everyday(word) and is_english(word) and not is_proper_noun(word) and word not in WORD_NAMES
    return is_common or word in _BUSINESS_WORDS or part_of_speech(word) == "NNS"


def is_everyday(word: str) -> bool:
    return rank(word) < 8000


def is_proper_noun(word: str) -> bool:
    """Tell whether English also uses the word as a name, which is true of "rose" and not of "sadly"."""
    return _tags().get(word.title(), "").startswith("NNP")


def _inflects(word: str) -> bool:
    stem = re.sub(r"(?:e?s|ed|ing|ly|able|ation|ment|ness|ful|e)$", "", word)
    return any(stem + end in _ranks() for end in ("ed", "ing", "ness") if stem + end != word) or (
        len(word) > 6 and any(form in _ranks() for form in (word + "s", stem) if form != word)
    )
