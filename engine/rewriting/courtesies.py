"""The phrases that carry a reply's tone and none of its facts.

Li et al. find them by counting which words go with each tone. At a help desk that also finds "delay" and
"refund", so here they are a closed grammar: what it does not describe is never deleted and never added.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from engine.text.tokens import LINK


def _any(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


SMILE = _any(
    r"[\U0001f600-\U0001f60f\U0001f617-\U0001f61d\U0001f642\U0001f917\U0001f389☺]\ufe0f?",
    r"(?<!\S)[:;]-?[)D](?!\w)",
)
NAME = r"(?-i:(?!I\b)[A-Z][^\W\d_]*|\{customer_name\})"
_HELLO = (
    "(?:hi|hiya|hello|hey|dear|good (?:morning|afternoon|evening|day))(?: there|, there(?=[.!,])| again)?"
)
GREETING = rf"{_HELLO}(?:,? (?:(?:mrs?|ms|dr)\.? )?{NAME}(?![\w'])){{0,2}}"
THANKING = re.compile("thank|appreciate", re.IGNORECASE)

_VERY = "(?:(?:so|very|truly|really|terribly|deeply|extremely|awfully|incredibly|genuinely|sincerely) ){0,3}"
_WE, _WE_ARE, _US = "(?:i|we)", "(?:(?:i'm|i am|we're|we are) )", "(?:us|me)"
_GREAT = f"{_VERY}(?:great|awesome|wonderful|fantastic|excellent|brilliant|lovely|amazing|terrific)"
_GLAD = f"{_VERY}(?:glad|happy|pleased|delighted|thrilled)"
_SINCERE = "(?:(?:very|most) )?(?:sincere(?:st)? |deepest )?"
SORRY = _any(
    f"{_WE_ARE}?{_VERY}sorry",
    f"(?:(?:please|pls) accept )?(?:(?:my|our) )?{_SINCERE}apolog(?:y|ies)",
    f"{_WE}(?: do| can only| must|(?: would|'d) like to| want to)? {_VERY}(?:do )?apologi[sz]e",
    f"{_WE} (?:do )?{_VERY}regret",
    f"(?<=and |but )(?:{_VERY}(?:apologi[sz]e|regret(?= hearing))|(?:am|are) {_VERY}sorry)",
)
_SAD = _any(f"{_WE_ARE}{_VERY}(?:sad|saddened|disappointed)", "(?:that's|that is|this is) disappointing")
_TROUBLE = "(?:inconveniences?|troubles?|frustrations?|disappointment|confusion|hassle|upset)"
_CAUSED = "(?: (?:that )?(?:this|it|that)(?: may have| might have| has|'s| is)?)? caus(?:ed|ing)"
_THIS = "(?: (?:all (?:of )?)?(?:this|that|it))"
_NOTHING_NAMED = _any(
    f" (?:(?:for|about) )?(?:the|any|all the|this|your) {_TROUBLE}(?: (?:and|or) {_TROUBLE})?"
    f"(?:{_CAUSED}(?: you| by this)?)?",
    f" (?:about|for){_THIS}",
    " to keep you waiting",
    " to disappoint(?: you)?",
)
_HEAR = " (?:to (?:hear|learn|read|see|know)|hearing)"
_THANKS_FOR = _any(
    f"(?:(?:many )?thanks|(?:{_WE} )?thank you)(?: so much| very much)? for ",
    rf"{_WE} {_VERY}appreciate (?:you (?=\w+ing))?",
)
_REACHED = "(?:reach(?:ed|ing) out|(?:got|getting) in touch|contact(?:ed|ing) us)(?: (?:to|with) us)?"
_READY = _any(
    f"(?:(?:{_WE_ARE}|{_WE}(?:'d| would) be )(?:always )?)?(?:more than )?{_GLAD}",
    f"{_WE}(?:'d| would) love",
    f"{_WE_ARE}here",
)
_DAY = "(?:rest of (?:your|the) )?(?:day|night|evening|weekend|one)"

# A phrase opens a clause. It ends that clause too, perhaps with the customer's name, or else leads into it.
_LEAD = rf"(?:^|[.!?…,;\n–—]|\s-|{SMILE}|\b(?:and|but) |^{GREETING} )[^\S\n]*\b"
_STOP = rf"\s*(?:[.!,;…\n–—]|- |$|{SMILE})"
_GOES_ON = r" (?:but|if|and (?:i|we|will|would|hope|thank|thanks|appreciate|understand|please|can))\b"
_END = f"(?=(?:,? {NAME}){{0,2}}(?:{_STOP}|{_GOES_ON}))"
_CLAUSE = r"(?=(?:you|your|it|this|that|the|there|things|they|he|she|we|i|our|my)\b)"
_OUR_CLAUSE = rf"(?={_WE}\b|(?:this|that|it|there)\b[^.!?,]{{0,40}}\b{_WE} can)"
_NOT_IN_A_LIST = "(?<![,;–—-] )(?<![,;])(?<!and )(?<!but )"  # "soft, lovely, and warm" describes something

_KINDS = {  # the first that fits
    "hedge": _any(
        rf"{SORRY}(?: to (?:say|tell you|inform you)(?: that|,? but|,)?|,? but|,(?=(?-i: [a-z]| I\b))) ",
        rf"{_WE_ARE}afraid(?: that|,)? (?!(?:not|so|of|to|for)\b)(?=\S+ \w)",
        r"(?:unfortunately|sadly|regrettably|regretfully),? (?=\w)(?!(?:not|so)\W*$|for\b)",
    ),
    "dismay": f"(?:oo?h,? no+|oh dear|uh[- ]oh|(?:hmm+,? )?that's {_VERY}(?:odd|strange|weird))(?={_STOP})",
    "sympathy": f"(?:{SORRY}|{_SAD}){_HEAR}(?:(?: about| of)?{_THIS}(?: happened)?)?{_END}",
    "apology": f"{SORRY}{_NOTHING_NAMED}?(?: again)?{_END}",
    "sorry_at": f"{SORRY}(?:{_HEAR} (?:about|of)| (?:about|for)(?= your (?!wait|delay))) ",
    "sorry_for": f"{SORRY} (?:for|about|regarding) ",
    "sorry_we": f"{SORRY}(?: that)? {_OUR_CLAUSE}",
    "sorry_that": rf"{SORRY}(?:{_HEAR} (?=\w)| {_CLAUSE})",
    "thanks": _any(
        f"{_THANKS_FOR}(?:your (?:patience|message)|letting {_US} know|bearing with {_US}|{_REACHED}){_END}",
        f"(?:thanks|thank you){_END}",
    ),
    "thanks_for": _any(
        f"{_THANKS_FOR}(?:your patience with|bearing with {_US} despite)(?: {_US})? ",
        f"{_THANKS_FOR}(?:letting {_US} know(?: about)?|understanding that) ",
        f"{_WE} understand ",
    ),
    "thanking": "(?:thanks|thank you)(?: so much| very much)?(?= for | again)",
    "offer": f"{_READY} to (?:help|assist)(?: you)?(?: with{_THIS})?{_END}",
    "welcome": _any(
        f"(?:(?:it's |it is )?(?:always )?{_GREAT}|{_WE_ARE}?(?:always )?{_GLAD}) to hear from you{_END}",
        f"{_WE_ARE}?{_GLAD} (?:that )?you {_REACHED}{_END}",
    ),
    "farewell": f"(?:(?:(?:{_WE} )?hope you )?have an? (?:{_GREAT}|good|nice) {_DAY}|take care){_END}",
    "delight": f"(?:{_WE_ARE}?{_GLAD}|(?:that's |that is )?{_GREAT}) to hear{_THIS}?{_END}",
    "glad_that": f"(?:{_WE_ARE}?{_GLAD}|{_GREAT}) to hear {_CLAUSE}",
    "reaction": _NOT_IN_A_LIST
    + _any(f"(?:that's |that is |sounds )?{_GREAT}(?: news)?", "yay", "woo-?hoo", r"perfect(?=\W+\w)")
    + "(?=[!.,]|$)",
}
_COURTESY = re.compile(
    _any(
        _LEAD + _any(*(f"(?P<{kind}>{pattern})" for kind, pattern in _KINDS.items())),
        rf"(?P<aside>,? unfortunately(?:,(?= )|(?={_STOP}))|(?<=\w) unfortunately(?= \w))",
        f"(?P<smile>{SMILE})",
    ),
    re.IGNORECASE,
)
_VERBATIM = re.compile(
    _any(LINK, r'"[^"\n]{1,300}"', r"“[^”\n]{1,300}”", r"(?<!\w)'[^\n]{1,300}?'(?!\w)", "(?m:^>.*)")
)


class Courtesy(NamedTuple):
    kind: str
    start: int
    end: int
    text: str


def blanked(text: str) -> str:
    """Blank out links and quotations, which are never edited. The text keeps its length."""
    return _VERBATIM.sub(lambda found: "#" * len(found[0]), text.replace("’", "'").replace("‘", "'"))


@lru_cache(maxsize=16384)
def courtesies(text: str) -> tuple[Courtesy, ...]:
    """Find the text's courtesies, in order."""
    matches = ((found.lastgroup or "", found) for found in _COURTESY.finditer(blanked(text)))
    return tuple(Courtesy(kind, *found.span(kind), found[kind]) for kind, found in matches)
