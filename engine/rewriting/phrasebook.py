"""The courtesies that a rewrite may use: the team's own first, then a stock that needs no history."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from engine.rewriting.courtesies import SORRY, courtesies
from engine.text.tone import tone_of

CHOICES = 3  # of the team's, for each purpose
REUSED = 2  # a phrase that was written once may be a slip

APOLOGISING = re.compile(SORRY, re.IGNORECASE)
_FOR_NOTHING_NAMED = re.compile(r"(?i)(?:for|about) (?:this|that|(?:the|any) (?:trouble|inconvenience))$")
_STOCK = {
    "apology": [f"we're {very}sorry for the trouble" for very in ("", "so ", "so very ")],
    "sorry": ["we're sorry", "we're so sorry", "we're so very sorry"],
    "apologies": ["our apologies", "our sincere apologies", "please accept our sincere apologies"],
    "apologize": ["we apologize", "we sincerely apologize", "we very sincerely apologize"],
    "apologise": ["we apologise", "we sincerely apologise", "we very sincerely apologise"],
    "thanks": ["thanks for reaching out"],
    "offer": ["we're happy to help", "we'd love to help"],
    "welcome": [
        "we're so glad you reached out",
        "we're happy you got in touch",
        "we're glad you got in touch",
        "it's wonderful to hear from you",
    ],
    "farewell": ["have a wonderful day", "have a great day"],
}
_SINGULAR = {"we're": "I'm", "we'd": "I'd", "we": "I", "our": "my", "us": "me"}
_WE = re.compile(r"(?i)\b(?:we're|we'd|we|our|us)\b")
_I = re.compile(r"(?i)\b(?:i|my|me)\b")


class Phrasebook:
    def __init__(self, replies: Iterable[str] = ()) -> None:
        """Collect the courtesies of the replies that are most like the one to be rewritten."""
        self._uses: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for reply in replies:
            for purpose, phrase in _lendable(reply):
                self._uses[purpose][phrase] += 1

    def phrases(self, purpose: str, draft: str, tone: float) -> list[str]:
        """List the phrases for a purpose in the draft's own voice, "I" or "we", the nearest in tone first."""
        other_voice = _WE if _speaks_as_i(draft) else _I if _WE.search(draft) else None
        used = (phrase for phrase, uses in self._uses[purpose].most_common() if uses >= REUSED)
        own = [phrase for phrase in used if not (other_voice and other_voice.search(phrase))]
        stock = [in_voice_of(draft, phrase) for phrase in _STOCK.get(purpose, ())]
        nearest = sorted(own, key=lambda phrase: _distance(phrase, tone))[:CHOICES]
        return sorted(dict.fromkeys(nearest + stock), key=lambda phrase: _distance(phrase, tone))

    def is_the_teams(self, phrase: str) -> bool:
        return any(uses[_lower(phrase)] >= REUSED for uses in self._uses.values())


def speaker(phrase: str, draft: str) -> str:
    """Choose the text that settles whether a phrase's replacement says "I" or "we"."""
    return phrase if _WE.search(phrase) or _I.search(phrase) else draft


def _speaks_as_i(draft: str) -> bool:
    return bool(_I.search(draft)) and len(_I.findall(draft)) >= len(_WE.findall(draft))


def in_voice_of(draft: str, phrase: str) -> str:
    """Turn a stock phrase's "we" into "I" if the draft speaks as "I"."""
    return _WE.sub(lambda word: _SINGULAR[word[0]], phrase) if _speaks_as_i(draft) else phrase


def way_of_apologising(words: str) -> str:
    """Name an apology by its last word, which limits what may follow: nobody "apologises to hear"."""
    return words.split()[-1].lower().replace("apology", "apologies")


@lru_cache(maxsize=16384)
def _lendable(reply: str) -> list[tuple[str, str]]:
    """List the reply's courtesies that would suit any other reply, each with its purpose."""
    found = []
    for kind, _, _, text in courtesies(reply):
        if (sorry := APOLOGISING.match(text)) and (_WE.search(sorry[0]) or _I.search(sorry[0])):
            found.append((way_of_apologising(sorry[0]), _lower(sorry[0])))
        is_general = {"apology": _FOR_NOTHING_NAMED.search(text), "farewell": text.endswith(" day")}
        if is_general.get(kind, kind in ("offer", "welcome")):
            found.append((kind, _lower(text)))
    return found


def _lower(phrase: str) -> str:
    return re.sub(r"\bi\b", "I", phrase.lower())


@lru_cache(maxsize=4096)
def _distance(phrase: str, tone: float) -> float:
    return round(abs(tone_of(phrase + "!") - tone) * 4)  # coarse, so that the order of use decides the rest
