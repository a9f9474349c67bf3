"""Reads the words that cells hold: yes and no, roles, sorts of message, ids and placeholders."""

import re
import unicodedata
from functools import lru_cache

from suggest_app.importers.threads import Kind, Role

_YES = {"true", "t", "yes", "y", "1", "10", "x", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "si"}
_NO = {"false", "f", "no", "n", "0", "00", "falsch", "nein", "faux", "non", "falso"}
_CUSTOMER = re.compile(
    "customer|user|enduser|cliente?|requester|visitor|contact|lead|kunde|in(bound|coming)?|received"
)
_AGENT = re.compile(
    "(support)?agente?|assistant|admin|staff|support|operator|team|rep|out(bound|going)?|sent"
)
_NOTE = re.compile(
    r"\b((?<!credit )(?<!delivery )notes?|notiz|nota|priv(ate?|ad[oa]|ée?)|intern(al|[aeo]r?)?|whisper|draft"
    r"|hidden|(agents?|staff) only|(internal|private)(note|comment)|memo|annotation|confidential"
    r"|restricted|work ?notes?|(not|non) ?public|side conversation)\b"
)
_WORD_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_MACHINE = re.compile(r"(chat)?bot|system|trigger|auto(mat(ic|ed|ion)|reply|respon)\w*|ai(agent)?")
_NOTHING = {"n/a", "#n/a", "na", "nan", "null", "none", "-", "--", "–", "—"}
_PLACEHOLDERS = {"N/A", "n/a", "#N/A", "nan", "NaN", "NULL", "null", "-", "--", "–", "—"}
_CLOSED = {"closed", "solved", "resolved", "done", "deleted", "spam"}
_NO_REPLY = re.compile(r"(no|do[-_.]?not)[-_.]?reply", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+?\d\d", re.IGNORECASE)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Return the text without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text[:100]).casefold()))


def words_of(text: str) -> str:
    """Return the words in lower case with a space between, also from camelCase and snake_case."""
    return _WORD_GAP.sub(" ", text[:100]).casefold().strip()


def flag_of(cell: str) -> bool | None:
    word = plain(cell)
    return True if word in _YES else False if word in _NO else None


def role_of(cell: str) -> Role | None:
    word = plain(cell)
    if _CUSTOMER.fullmatch(word):
        return "user"
    return "assistant" if _AGENT.fullmatch(word) or kind_of(cell) != "public" else None


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    """Return what a role, a type of message or an author's name says about its readers."""
    if len(cell) <= 40 and "@" not in cell and _NOTE.search(words_of(cell)):
        return "note"
    return "automatic" if _MACHINE.fullmatch(plain(cell)) else "public"


def is_nothing(cell: str) -> bool:
    """Tell whether this is how people and programs fill a cell that has no value."""
    return len(cell) < 5 and cell.casefold() in _NOTHING


def is_placeholder(cell: str) -> bool:
    """Tell whether a cell of prose has no value. There, "None" is an answer and "Nan" a name."""
    return cell in _PLACEHOLDERS


def is_closed(status: str) -> bool:
    return plain(status) in _CLOSED


def is_no_reply(address: str) -> bool:
    """Tell whether an address takes no replies. It is then a program's, which may write for many people."""
    return bool(_NO_REPLY.match(address))


def id_of(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # what pandas makes of a column of ids with gaps


def is_rounded(cell: str) -> bool:
    """Tell whether a spreadsheet has cut this id to something like 1.23E+11, which many ids share."""
    return bool(_ROUNDED.fullmatch(cell))
