"""Decides who the customer of a mail is, and whom a reply to it goes to.

From is often not the customer: a group, a contact form or a colleague may have passed the mail on. Where the
mail does not settle who wrote it, the reply has no recipient, and the agent is asked.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from email.message import Message

from suggest_app.channels.mail import mime, quotes
from suggest_app.channels.mail.addresses import (
    addresses_in,
    is_address,
    is_unattended,
    mailbox_of,
    shares_organisation,
)
from suggest_app.importers.threads import Headers, Person, Post, Thread

_FORM_LENGTH = 5000  # characters; a form's fields come first, and a log pasted below them may name anyone
_FORM_FIELD = re.compile(r"(?m)^(?:[^\n:：@]{1,40}[:：])?([^\n:：@]{0,80}@\S+)[ \t]*$")
_NAME_BEFORE_ADDRESS = re.compile(r"[\s*]*[\"']?([^<\[@]*?)[\"']?\s*[<\[]")
_SUBJECT_PREFIX = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:[^\W\d]{1,3}|Antw)\s?[:：]")  # "Re:", "WG:"
_MOST_FORWARDS = 4  # colleagues through whose hands one mail may have gone
_MOST_CHOICES = 8  # more would not help the agent to choose


@dataclass(frozen=True, slots=True)
class Origin:
    """Who wrote a mail, and how it reached us."""

    author: Person
    reply_to: tuple[str, ...] = ()
    via: str = ""  # the address of the group or form that sent it for them


@dataclass(frozen=True, slots=True)
class Recipients:
    """Whom a reply goes to. While `to` is empty the agent must say, perhaps with one of `choices`."""

    to: tuple[str, ...]
    cc: tuple[str, ...] = ()
    choices: tuple[str, ...] = ()


def origin_of(mail: Message, text: str) -> Origin:
    """Find the person who wrote a mail, as far as the mail alone shows it."""
    senders, answered = mime.people(mail, "From"), mime.people(mail, "Reply-To")
    reply_to = tuple(person.email for person in answered)
    if not senders:
        return Origin(Person(mime.header_text(mail.get("From", ""))), reply_to)
    sender = senders[0]
    others = [person for person in answered if person.key != sender.key]
    if person := _group_member(mail, sender, others) or _form_visitor(mail, sender, others, text):
        # A group may name itself in Reply-To, which would send the reply to all its members.
        group = {sender.key, *addresses_in(mail.get("List-Post", "").casefold())}
        return Origin(person, tuple(each for each in reply_to if each.casefold() not in group), sender.email)
    is_program = is_unattended(sender.email)  # its name is nobody's to greet
    return Origin(Person(email=sender.email) if is_program else sender, reply_to)


def _group_member(mail: Message, sender: Person, reply_to: list[Person]) -> Person | None:
    """Find the writer of a mail that a group sent under its own address, as DMARC makes it do."""
    if mail.get("List-Id") or mail.get("List-Post") or " via " in sender.name:
        named = [*_people(mail, "X-Original-From", "X-Original-Sender", "X-MailFrom"), *reply_to]
    else:
        named = _people(mail, "X-Original-From", "X-Original-Sender")
    if not named or named[0].key == sender.key:
        return None
    lists = addresses_in(mail.get("List-Post", "").casefold())
    if named[0].key in lists:  # the list only set Reply-To, and left From as it was
        return None
    name, via, _ = sender.name.partition(" via ")
    known = (person.name for person in named if person.key == named[0].key and person.name)
    return Person(next(known, name.strip("'\" ") if via else ""), named[0].email)


def _form_visitor(mail: Message, sender: Person, reply_to: list[Person], text: str) -> Person | None:
    """Find the person for whom a contact form wrote: in Reply-To, or else in the form's own fields."""
    readers = [person.email for person in _people(mail, "To", "Cc")]
    is_program = is_unattended(sender.email) or (bool(readers) and _are_all(sender.email, readers))
    is_inside = shares_organisation(sender.email, readers[:1])
    if not (reply_to or (is_program and is_inside)):
        return None
    form = text[:_FORM_LENGTH]
    fields = {each.key: each for each in map(_person_in, _FORM_FIELD.findall(form)) if each}
    if not reply_to:
        visitors = [each for each in fields.values() if not shares_organisation(each.email, readers)]
        return visitors[0] if len(visitors) == 1 else None
    visitor = reply_to[0] if reply_to[0].name else fields.get(reply_to[0].key, reply_to[0])
    is_outsider = not shares_organisation(visitor.email, [sender.email, *readers])
    # A person's second address in Reply-To comes under their own name, or in their own signature.
    is_another = (
        visitor.name != sender.name if visitor.name else visitor.key in fields and sender.name not in form
    )
    is_new = "In-Reply-To" not in mail
    return visitor if is_program or (is_outsider and (is_inside or (is_another and is_new))) else None


def follows_a_mail(headers: Headers) -> bool:
    """Say whether a mail answers or forwards another, and so may quote it."""
    return bool(headers.in_reply_to or headers.references or _SUBJECT_PREFIX.match(headers.subject))


def identify_customer(thread: Thread, is_agent: Callable[[Person], bool]) -> None:
    """Correct the first post of a thread when a colleague or a program of the team sent it to the team.

    A forward becomes the mail of its original sender, and the colleague's own words become a note.
    """
    post = thread.posts[0]
    if not post.headers or post.role == "assistant" or post.kind in ("automatic", "note"):
        return
    readers = [*post.headers.to, *post.headers.cc]
    inside = [
        reader
        for reader in readers
        if shares_organisation(reader, [post.author.email])
        or (is_agent(post.author) and is_agent(Person(email=reader)))
    ]
    # The team's own mail to an outsider, with a copy to itself, asks the team nothing.
    post.is_for_team = bool(inside) and (inside == readers or not _are_all(post.author.email, inside))
    if inside and inside == readers:
        for writer, text, comment in _forwards_in(post, post.headers):
            if not (shares_organisation(writer.email, readers) or is_agent(writer)):
                thread.posts[:1] = _unwrap(post, post.headers, writer, text, comment)
                return


def _forwards_in(post: Post, headers: Headers) -> Iterator[tuple[Person, str, str]]:
    """Yield the writer and the words of each mail that a post forwards, with the comments made on its way.

    The outermost comes first, as one colleague may forward another's forward.
    """
    for file in post.attachments:
        if file.content_type == "message/rfc822" and (attached := mime.attached_mail(file.content)):
            mail, text = attached
            if (writer := origin_of(mail, text).author).email and text:
                yield writer, quotes.fold(text, writer.name), post.text
    text, name, comments = post.original or post.text, post.author.name, []
    for _ in range(_MOST_FORWARDS):
        if not ((copy := quotes.first_copy(text)) and copy.text and (sender := _person_in(copy.sender))):
            return
        if not (follows_a_mail(headers) or copy.is_announced) and sender.email in post.text:
            return  # the fields may be a form's, and one of them the question
        comments.append(quotes.fold(copy.above, name))
        text, name = copy.text, sender.name
        yield sender, quotes.fold(text, name), "\n\n".join(filter(None, comments))


def _unwrap(post: Post, headers: Headers, writer: Person, text: str, comment: str) -> list[Post]:
    # The forwarder's Reply-To and Cc are for colleagues, and must not shape the reply to the customer.
    passed_on = replace(headers, reply_to=(), cc=(), via=post.author.email)
    whole = post.original or post.text
    question = replace(
        post, role="user", kind="public", text=text, author=writer, original=whole, headers=passed_on
    )
    if not comment:
        return [question]
    note_id = f"<note.{post.id[1:]}"
    about = Headers(note_id, in_reply_to=post.id, date=headers.date)
    return [question, Post("assistant", comment, note_id, post.sent_at, post.author, "note", headers=about)]


def recipients_of_reply(
    asked: Post,
    own: Collection[str],
    serves_own_domain: Callable[[frozenset[str]], bool] = lambda ours: False,
) -> Recipients:
    """Address a reply to all: Reply-To before the writer, and the others in Cc. Leave out the team.

    `own` holds the team's known addresses. A desk that `serves_own_domain`, such as a firm's IT desk, has
    its customers among its colleagues, so there a shared domain says nothing.
    """
    headers, writer = asked.headers or Headers(""), asked.author.email
    named = [*headers.to, *headers.cc, headers.via]
    ours = frozenset({*own, *_presumed_ours(headers, writer, own)})
    mailboxes = {mailbox_of(address) for address in (*ours, headers.via)}

    def reachable(addresses: Iterable[str]) -> list[str]:
        once = {address.casefold(): address for address in addresses if is_address(address)}
        return [one for one in once.values() if mailbox_of(one) not in mailboxes and not is_unattended(one)]

    def outsiders(addresses: Iterable[str]) -> list[str]:
        return [
            one
            for one in reachable(addresses)
            if not shares_organisation(one, ours) or serves_own_domain(ours)
        ]

    to = outsiders(headers.reply_to) or outsiders([writer])
    is_forward = asked.original and headers.via and not headers.reply_to
    if is_forward and shares_organisation(headers.via, ours) and serves_own_domain(ours):
        return Recipients((), (), (headers.via, *to))  # the forwarder may be the one who needs help
    if to:
        taken = {address.casefold() for address in to}
        return Recipients(tuple(to), tuple(one for one in outsiders(named) if one.casefold() not in taken))
    mentioned = outsiders([*named, *addresses_in((asked.original or asked.text)[:_FORM_LENGTH])])
    colleagues = [one for one in (*headers.reply_to, writer) if is_address(one) and not is_unattended(one)]
    return Recipients((), (), tuple(dict.fromkeys([*mentioned, *colleagues]))[:_MOST_CHOICES])


def _presumed_ours(headers: Headers, writer: str, own: Collection[str]) -> list[str]:
    """Guess by which address the mail reached us, when it names none that we were told of."""
    named = [*headers.to, *headers.cc]
    if any(shares_organisation(address, own) for address in named):
        return []
    if delivered := [address for address in (headers.via, headers.delivered_to) if address in named]:
        return delivered
    return [one for one in headers.to if not shares_organisation(one, [writer])] or list(headers.to)


def _are_all(address: str, others: Iterable[str]) -> bool:
    return all(mailbox_of(other) == mailbox_of(address) for other in others)


def _people(mail: Message, *headers: str) -> list[Person]:
    return [person for header in headers for person in mime.people(mail, header)]


def _person_in(line: str) -> Person | None:
    """Read "Ann Lee <ann@…>", Outlook's "Ann Lee [mailto:ann@…]" or a bare address."""
    if not (addresses := addresses_in(line)):
        return None
    name = _NAME_BEFORE_ADDRESS.match(line[: quotes.LONGEST_HEADING])
    return Person(name[1].strip("* ") if name else "", addresses[0])
