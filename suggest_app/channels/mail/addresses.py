"""Reads mail addresses, and tells whether one is ours, a colleague's, or a box that nobody reads."""

import re
from collections.abc import Iterable

from suggest_app.errors import UserError

MOST_RECIPIENTS = 100  # of one mail, which is all that a server must take (RFC 5321)

_ADDRESS = re.compile(r"(?<![\w.+'-])\w[\w.+'-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}")
_WHOLE_ADDRESS = re.compile(r"[\w!#$%&'*+/=^`{|}~.-]{1,64}@[\w-]+(?:\.[\w-]+)*")
# A name before angle brackets, as mail programs copy it: Ann Lee <ann@…>, or "Lee, Ann" <ann@…>.
_NAMED = re.compile(r"""(?:"[^"]*"|[^"<>@,;])*<([^<>]*)>""")
_NO_REPLY = re.compile(r"(?:^|[-_.+])(?:no|do[-_.]?not)[-_.]?reply|^mailer-daemon$", re.IGNORECASE)
# Anyone can get an address at these providers, so two people there are not colleagues.
_PUBLIC_PROVIDER = re.compile(
    r"(?:gmail|googlemail|outlook|hotmail|live|msn|yahoo|ymail|aol|icloud|me|gmx|web|t-online|orange|free"
    r"|libero|seznam|wp|proton|protonmail|fastmail|zoho|yandex|mail|qq|163|126|naver)\.(?:com?\.)?[a-z]{2,3}"
)


def is_address(text: str) -> bool:
    return len(text) <= 254 and bool(_WHOLE_ADDRESS.fullmatch(text))


def typed_addresses(field: str, text: str) -> tuple[str, ...]:
    """Read the addresses that an agent typed or pasted into a field. Anything else in it is an error."""
    if text.count("@") > MOST_RECIPIENTS or len(text) > 100 * MOST_RECIPIENTS:
        raise UserError(f"{field} takes at most {MOST_RECIPIENTS} addresses.")
    found = [each.removeprefix("mailto:") for each in re.findall(r"[^\s,;]+", _NAMED.sub(r",\1,", text))]
    for each in found:
        if not is_address(each):
            raise UserError(f"“{each[:60]}” in {field} is not a mail address. Correct it or take it out.")
    return tuple(found)


def addresses_in(text: str) -> list[str]:
    """List the addresses that a text names, in order and once each."""
    return list(dict.fromkeys(_ADDRESS.findall(text)))


def mailbox_of(address: str) -> str:
    """Give the mailbox that an address delivers to: help+orders@ is help@ (RFC 5233)."""
    local, at, domain = address.casefold().rpartition("@")
    return local.partition("+")[0] + at + domain


def is_unattended(address: str) -> bool:
    """Say whether the address tells us that nobody reads what is sent to it."""
    return bool(_NO_REPLY.search(address.rpartition("@")[0]))


def shares_organisation(address: str, others: Iterable[str]) -> bool:
    """Say whether the address is one of the others, or at the private domain of one, or at a subdomain."""
    domain = _domain(address)
    return any(
        mailbox_of(address) == mailbox_of(other) or _is_within(*sorted((domain, _domain(other)), key=len))
        for other in others
    )


def _domain(address: str) -> str:
    return address.casefold().rpartition("@")[2]


def _is_within(parent: str, domain: str) -> bool:
    return bool(parent) and f".{domain}".endswith(f".{parent}") and not _PUBLIC_PROVIDER.fullmatch(parent)
