"""Finds what is still to fill in a reply: a letter's gaps, and placeholders in any helpdesk's spelling."""

import re
import unicodedata

_NAME = r"[^\W\d][\w.-]{0,80}(?: [\w.-]{1,30}){0,4}"
# Square and angle brackets also hold real words, such as the folder "[Gmail]", so these must name a blank.
_WANTED = (
    r"(?:insert|enter) [\w '-]{1,40}"
    r"|(?:(?:customer|client|user|agent|your|first|full|company|order|ticket|tracking)(?:'s)?[ _-]?){1,2}"
    r"(?:name|number|id|email|link)|name"
)
PLACEHOLDER = re.compile(
    r"\{\{\{?[^{}\n]{1,200}\}\}\}?"  # Zendesk, Freshdesk, Chatwoot
    r"|\{%[^{}\n]{1,200}%\}"  # Help Scout, and Liquid's conditions
    r"|#\{[^{}\n]{1,200}\}"  # Zammad
    rf"|[%$]?\{{[ !]?{_NAME} ?\}}"  # Suggest's own slots, and Salesforce
    rf"|\*\|\w{{1,40}}\|\*|\[\[{_NAME}\]\]|<<{_NAME}>>"  # mail merges
    rf"|\[(?:{_WANTED})\](?!\()|<(?:{_WANTED})>|%(?:{_WANTED})%",
    re.IGNORECASE,
)
GAP = re.compile(r"\[To answer: ([^\[\]\n]{0,300})\]")  # stands in a letter for a request without an answer
BLANK = re.compile(f"{GAP.pattern}|{PLACEHOLDER.pattern}", re.IGNORECASE)  # no reply is sent with one

_GIST = 110  # characters of a request, which is about two lines of a card

_CUSTOMER = r"(?:ticket)?(?:requester|customer|contact|client|user)?s?"
_AGENT = r"(?:ticket)?(?:currentuser|agent|assignee|owner|your)s?"
_ANY_NAME = r"(?:first|full|given|f)?name"
_SLOTS = {
    "customer_name": _CUSTOMER + _ANY_NAME,
    "customer_email": _CUSTOMER + "email",
    "agent_name": _AGENT + _ANY_NAME,
    "signature": f"(?:{_AGENT})?signature",
    "ticket_number": "ticket(?:id|number)",
    "order_number": "order(?:id|number|no)",
}
_CONDITION = re.compile(r"\{%-?\s*(?:if|unless|els|end|case|when|for|assign|capture|comment)")
_SIGNED = re.compile(r"(?:\s*\{signature\}|\n\s*\{agent_name\})\s*$")


def with_slots(text: str) -> str:
    """Turn each placeholder into a slot, and drop a closing signature, as each agent's own is added."""
    return _SIGNED.sub("", PLACEHOLDER.sub(_slot, text))


def gist(request: str) -> str:
    """Shorten a request to its last words, as the question tends to follow the story."""
    words = " ".join(request[-2 * _GIST :].split())
    if len(words) <= _GIST:
        return words
    tail = words[-_GIST:]
    start = re.search(r"(?<=[.!?:]) (?=.{20})", tail) or re.search(" ", tail)
    return f"…{tail[start.start() :] if start else tail}"


def gap_for(request: str) -> str:
    """Word the gap that the agent must fill with an answer to this request."""
    return f"[To answer: {gist(request).replace('[', '(').replace(']', ')')}]"


def without_gaps(text: str) -> str:
    return re.sub(rf"(?m)^ *{GAP.pattern} *$\n*| ?{GAP.pattern}", "", text).strip()


def has_conditions(text: str) -> bool:
    """Tell whether a template's wording depends on conditions that only its helpdesk can judge."""
    return bool(_CONDITION.search(text))


def _slot(placeholder: re.Match[str]) -> str:
    name = re.split(r"[|,]", placeholder[0].strip("{}[]<>%#$*|! "))[0]  # without filters and fallbacks
    if placeholder[0].startswith("#"):
        name = re.sub(r"^user\.", "agent.", name)  # Zammad's user is whoever writes the reply
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKD", name))
    words = re.findall("[a-z]+", spaced.encode("ascii", "ignore").decode().lower())
    known = (slot for slot, spellings in _SLOTS.items() if re.fullmatch(spellings, "".join(words)))
    return "{" + next(known, "_".join(words[words[:1] == ["ticket"] :] or words) or "detail") + "}"
