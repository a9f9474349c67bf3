"""Choosing the rewrite: the facts must hold, the tone must land, and the network ranks what is left."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from engine.rewriting.courtesies import blanked, courtesies
from engine.rewriting.phrasebook import Phrasebook
from engine.rewriting.versions import versions
from engine.text import english
from engine.text.cleaning import margins
from engine.text.tokens import LINK, sentences
from engine.text.tone import tone_miss, tone_of

FAMILIAR = 20_000  # rarer English words are often everyday ones of another language
FINALISTS = 8  # the network scores only so many, as it is the slow part
PROGRESS = 0.2  # a rewrite that does not reach the tone must come this much nearer to be worth reading
ANOTHER_KIND = 0.99  # a miss past this is an apology where cheer was asked for, or the like
# Beside its miss, a version pays for its distance from the tone and for each courtesy. The team's own phrases
# and the network's likelihood only break near ties.
AIM, PER_PHRASE, OWN_PHRASE, FLUENCY = 0.3, 0.08, 0.03, 0.03

Likelihood = Callable[[Sequence[str]], Sequence[float]]  # of each text, as the mean logarithm for a token
_PIECE = re.compile(rf"{LINK}|\{{\w+\}}|[@#]?\w+(?:['.,:/@-]\w+)*|[^\w\s.,;!…–—-]")
_INTERJECTION = re.compile(r"(?i)\b(?:oo?h,? no+|uh[- ]oh|woo-?hoo|hmm+)\b")


def rewrites(draft: str, tone: float, book: Phrasebook, within: float = 0.0) -> Iterator[str]:
    """Yield the versions that say the same and miss the tone by at most `within`. The sign-off stays."""
    start, end = margins(draft)
    body = draft[start:end]
    would_pity_good_news = tone <= -0.5 and "congrat" in body.lower()
    if would_pity_good_news or not _is_english(body):
        return
    for version in versions(body, tone, book):
        if version != body and tone_miss(version, tone) <= within and keeps_facts(body, version):
            yield draft[:start] + _with_apostrophes_of(body, version) + draft[end:]


def nearer(draft: str, tone: float, book: Phrasebook) -> list[str]:
    """List the rewrites that are worth an agent's reading. A draft that has the tone already gets none."""
    miss = tone_miss(draft, tone)
    within = min(ANOTHER_KIND, max(0.0, miss - PROGRESS))
    return list(dict.fromkeys(rewrites(draft, tone, book, within))) if miss else []


def best(draft: str, candidates: Sequence[str], tone: float, book: Phrasebook, likelihood: Likelihood) -> str:
    """Choose the candidate that is nearest to the tone, adds least, and is likeliest to the network."""
    costs = {
        text: tone_miss(text, tone) + AIM * abs(tone_of(text) - tone) + _wordiness(text, book)
        for text in candidates
    }
    finalists = sorted(costs, key=costs.__getitem__)[:FINALISTS]
    fluency = dict(zip(finalists, likelihood([_news(draft, text) for text in finalists]), strict=True))
    return min(finalists, key=lambda text: costs[text] - FLUENCY * fluency[text])


def _wordiness(text: str, book: Phrasebook) -> float:
    return sum(PER_PHRASE - OWN_PHRASE * book.is_the_teams(each.text) for each in courtesies(text))


def _news(draft: str, text: str) -> str:
    """Join the sentences that changed. The rest is the same in every candidate, however long."""
    old = {sentence.strip() for sentence in sentences(draft)}
    return " ".join(new for sentence in sentences(text) if (new := sentence.strip()) not in old)


def _is_english(text: str) -> bool:
    found = re.findall(r"(?<![\w@#'])[^\W\d_]+", re.sub(r"\{\w+\}|n't", "", blanked(text)))
    telling = [word for word in found if word.islower()] or [word.lower() for word in found[:1]]
    known = sum(
        english.is_english(word) and (english.rank(word) < FAMILIAR or word == "ok") for word in telling
    )
    return known > 0.55 * len(telling)


def _with_apostrophes_of(draft: str, text: str) -> str:
    return text.replace("'", "’") if "’" in draft and "'" not in draft else text


def keeps_facts(before: str, after: str) -> bool:
    """Tell whether two texts have the same words outside their courtesies, and the same particulars."""
    return _facts(before) == _facts(after)


def particulars(text: str) -> list[str]:
    """List the text's names, numbers, links, slots, negations and questions, in order."""
    pieces = _pieces(_INTERJECTION.sub("", text))
    return [_plain(piece) for piece in pieces if _is_particular(piece)]


@lru_cache(maxsize=4096)
def _facts(text: str) -> tuple[list[str], list[str]]:
    return _statement(text), particulars(text)


def _statement(text: str) -> list[str]:
    """List every word outside the courtesies, less the conjunctions that tie those on."""
    for courtesy in reversed(courtesies(text)):
        text = f"{text[: courtesy.start]} {text[courtesy.end :]}"
    return [piece for piece in map(_plain, _pieces(text)) if piece not in ("and", "but")]


def _pieces(text: str) -> list[str]:
    return _PIECE.findall(text.replace("’", "'"))


def _is_particular(piece: str) -> bool:
    word = piece.lower()
    is_name = piece[0].isupper() and not english.is_english(word.partition("'")[0])
    return is_name or word in english.NEGATIONS or bool(re.search(r"[\d{/@?]|n't$", word))


def _plain(piece: str) -> str:
    """Lower a piece's first letter, as a word may come to open a sentence, or cease to."""
    return piece[0].lower() + piece[1:]
