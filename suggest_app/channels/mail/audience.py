"""Works out whom a mail was between, from its thread or from the ticket that it answers.

What the team writes in a thread, but not to the customer, is a private note.
"""

from collections.abc import Sequence

from store import mailboxes
from store.database import Connection
from store.duplicates import TicketRef
from suggest_app.importers.threads import Headers, Kind, Person, Post, Thread


def mark_staff_talk(posts: Sequence[Post]) -> None:
    """Make notes of forwards to colleagues and suppliers, and of their answers. Roles must be settled."""
    customers: set[str] = set()
    private = {post.id for post in posts if post.kind == "note"}
    for post in posts:
        if post.headers is None or post.kind in ("note", "automatic"):
            continue
        sender, recipients = senders_of(post), recipients_of(post)
        apart = bool(customers and recipients) and not customers & recipients
        if apart and (
            post.role == "assistant" or (post.headers.in_reply_to in private and not customers & sender)
        ):
            post.kind = "note"
            private.add(post.id)
        elif post.role != "assistant":
            customers |= sender
    if _is_begun_by_the_team(posts):
        for post in posts:
            if post.headers and (post.role, post.kind) == ("assistant", "public"):
                post.kind = "unknown"


def _is_begun_by_the_team(posts: Sequence[Post]) -> bool:
    """Say whether the team wrote first. Then nothing tells a customer from a supplier."""
    first = next((post for post in posts if post.kind != "automatic"), None)
    if not (first and first.headers and first.role == "assistant") or ancestors_of(first):
        return False
    askers = senders_of(first) - {first.author.email.casefold()}
    return not any(post.role != "assistant" and askers & senders_of(post) for post in posts)


def make_request(posts: Sequence[Post]) -> None:
    """Make a request of what one colleague or program of the team sent to the team, if nobody has answered.

    As the team's own mail it would never be open.
    """
    spoken = [post for post in posts if post.kind in ("public", "unknown")]
    if spoken and spoken[0].is_for_team and len({post.author.key for post in spoken}) == 1:
        for post in spoken:
            post.role, post.kind = "user", "public"


def continue_request(connection: Connection, home: TicketRef, posts: list[Post]) -> list[Post]:
    """Prepare what the team's own side adds to a ticket, and return the posts that are worth keeping.

    A colleague who asked stays the customer. One who only comments on a stored mail adds just their note.
    """
    for post in posts:
        if post.is_for_team and post.kind != "note" and post.author.email.lower() == home.customer_address:
            post.role, post.kind = "user", "public"
    first = posts[0]
    if first.is_for_team and first.headers and first.headers.via and not first.attachments:
        said = (post.text.split() for post in stored_posts(connection, home.id).values())
        return posts[1:] if first.text.split() in said else posts
    return posts


def senders_of(post: Post) -> set[str]:
    addresses = post.author.email, *(post.headers.reply_to if post.headers else ())
    return {address.casefold() for address in addresses if address}


def recipients_of(post: Post) -> set[str]:
    return {address.casefold() for address in (*post.headers.to, *post.headers.cc)} if post.headers else set()


def ancestors_of(post: Post) -> list[str]:
    """List the ids of the mails that a post answers, the nearest last."""
    links = (*post.headers.references, post.headers.in_reply_to) if post.headers else ()
    return [id for id in dict.fromkeys(links) if id]


def is_announcement(post: Post) -> bool:
    """Say whether a mail went to many in blind copy. Those who answer it are strangers to each other."""
    named = recipients_of(post)
    return named <= senders_of(post) and bool(named or post.role == "assistant")


def stored_posts(connection: Connection, ticket_id: str) -> dict[str, Post]:
    """Read a ticket's mails by message id. Replies that were sent from here have no headers."""
    posts = {}
    for row in mailboxes.mail_in(connection, ticket_id):
        author = Person(email=row.headers.pop("sender", ""))
        headers = Headers(**row.headers) if row.headers else None
        posts[row.id] = Post(row.role, row.text, row.mail_id, None, author, row.kind, row.original, headers)
    return posts


def mark_staff_talk_in(
    connection: Connection, ticket_id: str, posts: Sequence[Post]
) -> list[tuple[str, Kind]]:
    """Mark the notes among new posts. Return the stored messages that they show to be private too."""
    stored = stored_posts(connection, ticket_id)
    public = {message_id: post for message_id, post in stored.items() if post.kind == "public"}
    openings = [post for post in posts if not ancestors_of(post)]
    mark_staff_talk([*openings, *stored.values(), *filter(ancestors_of, posts)])
    return [(message_id, post.kind) for message_id, post in public.items() if post.kind != "public"]


def belongs(connection: Connection, home: TicketRef, thread: Thread) -> bool:
    """Say whether someone other than the ticket's customer is part of that conversation.

    They are if they write to the customer too, or answer one of its mails that was no announcement.
    """
    if any(home.customer_address.casefold() in recipients_of(post) for post in thread.posts):
        return True
    cited = {id for post in thread.posts for id in (post.id, *ancestors_of(post))}
    stored = stored_posts(connection, home.id).values()
    return any(post.id in cited and not (post.headers and is_announcement(post)) for post in stored)
