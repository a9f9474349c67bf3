"""The words by which files say who wrote a message, and who could read it."""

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
_PUBLIC = re.compile("(public|external|öffentlich|públic[oa])(reply|comment|message)?|everyone")
_NOTE = re.compile(
    r"\b((?<!credit )(?<!delivery )notes?|notiz|nota|priv(ate?|ad[oa]|ée?)|intern(al|[aeo]r?)?|whisper|draft"
    r"|hidden|(agents?|staff) only|(internal|private)(note|comment))\b"
)
_WORD_GAP = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")
_MACHINE = re.compile(r"(chat)?bot|system|trigger|auto(mat(ic|ed|ion)|reply|respon)\w*|ai(agent)?")
_NOTHING = {"n/a", "#n/a", "na", "nan", "null", "none", "-", "--", "–", "—"}
_CLOSED = {"closed", "solved", "resolved", "done", "deleted", "spam"}
_NO_REPLY = re.compile(r"(no|do[-_.]?not)[-_.]?reply", re.IGNORECASE)
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+?\d\d", re.IGNORECASE)


@lru_cache(maxsize=4096)
def plain(text: str) -> str:
    """Without case, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text[:100]).casefold()))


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
    """What a role, a type of message or an author's name says about its readers."""
    if len(cell) <= 40 and "@" not in cell and _NOTE.search(_WORD_GAP.sub(" ", cell).casefold()):
        return "note"
    return "automatic" if _MACHINE.fullmatch(plain(cell)) else "public"


def is_public(cell: str) -> bool | None:
    """For a column that holds either yes and no, or "public" and "private"."""
    if _PUBLIC.fullmatch(plain(cell)):
        return True
    return False if kind_of(cell) == "note" else flag_of(cell)


def is_private(cell: str) -> bool | None:
    """For a column that holds either yes and no, or "private" and "public". Left empty, it says no."""
    if (flag := flag_of(cell or "no")) is not None:
        return flag
    return None if (public := is_public(cell)) is None else not public


def kind_in(fields: dict[str, str]) -> Kind:
    """The most guarded of what a message's fields say. An empty "public" says nothing."""
    kinds = {kind_of(fields.get(name, "")) for name in ("role", "type", "author")}
    public, private = is_public(fields.get("public", "yes")), is_private(fields.get("private", ""))
    if "note" in kinds or public is False or private:
        return "note"
    if "automatic" in kinds:
        return "automatic"
    return "unknown" if None in (public, private) else "public"


def is_nothing(cell: str) -> bool:
    """Whether this is how people and programs fill a cell that has no value."""
    return len(cell) < 5 and cell.casefold() in _NOTHING


def is_closed(status: str) -> bool:
    return plain(status) in _CLOSED


def is_no_reply(address: str) -> bool:
    """Then it is a program's, which may write for many people."""
    return bool(_NO_REPLY.match(address))


def id_of(cell: str) -> str:
    return cell.strip().removesuffix(".0")  # what pandas makes of a column of ids with gaps


def is_rounded(cell: str) -> bool:
    """Whether a spreadsheet has cut this id to something like 1.23E+11, which many ids share."""
    return bool(_ROUNDED.fullmatch(cell))
