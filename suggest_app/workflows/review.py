"""Lists logged replies for review, records the decisions, and tells each agent of those on their replies.

Replies that say the same are grouped, so that one decision covers them all. Each decision returns the ids
of the replies that it changed.
"""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from engine.config import MAX_CHARACTERS
from engine.privacy.identifiers import identifiers
from engine.text.cleaning import reply_body
from engine.text.english import NEGATIONS
from engine.text.language import ENGLISH, language_of
from engine.text.tokens import words
from store import filters, replies, reviews, tickets
from store.database import Connection
from store.filters import Filter
from store.reviews import Priority, Row, State, Verdict
from store.tickets import StoredMessage
from suggest_app.errors import UserError
from suggest_app.workflows.conversations import read_snapshot
from suggest_app.workflows.library import example_at
from suggest_app.workflows.library_listing import catalogue_of
from suggest_app.workflows.policy import Policy
from suggest_app.workflows.suggesting import Suggester
from suggest_app.workflows.word_diff import carry_over, changes
from suggest_app.workspace import Workspace

AT_ONCE = 1000  # replies; more than a day's, and the next follow when these are decided
LATEST_FEEDBACK = 200  # decisions; older ones teach nothing new

Group = tuple[Row, ...]

SAME_WORDS = 0.85  # the share of words that a group has in common, so about one in seven may differ

_WORD = re.compile(r"[\w'{}]+|[^\w\s.,!?;:]")
# One such word reverses or changes a promise, however alike the rest is.
_DECISIVE = re.compile("|".join([*NEGATIONS, ".*n't", r".*\d.*"]))


@dataclass(frozen=True)
class ReviewQueue:
    groups: list[Group]
    counts: dict[Priority, int]  # of all that match, also beyond the groups
    log_size: int


@dataclass(frozen=True)
class ReplyContext:
    """Holds what the agent saw when they wrote a reply."""

    messages: Sequence[StoredMessage]
    cards: Sequence[Row]  # the set that the pick came from, or else the last one shown
    flags: Sequence[Row]
    policy_note: str  # what a phrase rule does to the reply once it is approved


@dataclass(frozen=True)
class FeedbackSeen:
    review_id: str = ""  # the latest that this agent was shown


def load_queue(
    workspace: Workspace, state: State, chosen: Filter, apart: Collection[str] = ()
) -> ReviewQueue:
    """Read the queue. Only waiting replies are grouped, and none whose id is in `apart`."""
    with workspace.database.read() as connection:
        rows = reviews.queue(connection, state, chosen, AT_ONCE)
        listed = Counter(Priority(row.priority) for row in rows)
        counts = reviews.count(connection, state, chosen) if len(rows) == AT_ONCE else listed
        log_size = reviews.size(connection)
    return ReviewQueue(
        _grouped(rows, apart) if state == "waiting" else [(row,) for row in rows], counts, log_size
    )


def log_size(workspace: Workspace) -> int:
    with workspace.database.read() as connection:
        return reviews.size(connection)


def filter_choices(workspace: Workspace) -> tuple[dict[str, str], dict[str, str]]:
    with workspace.database.read() as connection:
        return filters.choices(connection)


def unchanged(workspace: Workspace, chosen: Filter) -> list[str]:
    """List the waiting replies that are a suggestion word for word, on tickets without a flag."""
    with workspace.database.read() as connection:
        return reviews.waiting_unchanged(connection, chosen)


def reply_context(workspace: Workspace, reply: Row) -> ReplyContext:
    with workspace.database.read() as connection:
        said = tickets.public_messages(connection, reply.ticket_id)
        shown, flags = replies.shown_with(connection, reply.id), reviews.flags_on(connection, reply.ticket_id)
        policy = Policy.read(connection)
    cards = [card for card in shown if card.source != "rewrite"]
    batch = max((card.batch for card in cards if reply.suggestion_id in (None, card.id)), default=0)
    before = list(takewhile(lambda message: message.id != reply.id, said))
    return ReplyContext(
        before, [card for card in cards if card.batch == batch], flags, _policy_note(policy, reply)
    )


def _policy_note(policy: Policy, reply: Row) -> str:
    text = reply.correction or reply.text
    if not (breaches := policy.breaches(text)):
        return ""
    if policy.bars(policy.reworded(text, reply.id)):
        return (
            f"{breaches[0]} Unless you correct that, this reply is never suggested, trained on or exported."
        )
    return f"{breaches[0]} Approved, this reply is learned in the new wording."


def _grouped(rows: list[Row], apart: Collection[str]) -> list[Group]:
    alone = {n for n, row in enumerate(rows) if row.id in apart or _stands_alone(row)}
    others = [n for n in range(len(rows)) if n not in alone]
    found = group_near_duplicates([_impersonal(rows[n]) for n in others])
    groups = [[n] for n in alone] + [[others[member] for member in group] for group in found]
    return [tuple(rows[n] for n in group) for group in sorted(groups)]


def _stands_alone(reply: Row) -> bool:
    """Say whether a reply stays out of groups: a flag must be seen, and a long text is compared in part."""
    return reply.priority == Priority.FLAGGED or len(reply.text) > MAX_CHARACTERS


def _impersonal(reply: Row) -> str:
    """Drop what differs from customer to customer. Amounts and links stay, as a wrong one matters."""
    text = reply_body(reply.text).text
    for found in reversed(identifiers(text)):
        if found.kind != "link":
            text = text[: found.start] + text[found.end :]
    names = set(words(reply.customer_name))
    return " ".join(piece for piece in text.split() if piece.lower().strip(",.!?:") not in names)


def group_near_duplicates(texts: Sequence[str]) -> list[list[int]]:
    """Group the texts' positions. Each member is close to its group's first, so groups cannot drift.

    Only English negations are known, so in any other language the words must all be the same.
    """
    groups: list[list[int]] = []
    firsts: dict[tuple[str, ...], dict[int, list[str]]] = {}
    for position, text in enumerate(texts):
        said = _WORD.findall(text.casefold().replace("’", "'"))
        rivals = firsts.setdefault(tuple(filter(_DECISIVE.fullmatch, said)), {})
        match = process.extractOne(
            said, rivals, scorer=Levenshtein.normalized_similarity, score_cutoff=SAME_WORDS
        )
        if match and (match[0] == said or language_of(text) == ENGLISH):
            groups[match[2]].append(position)
        else:
            rivals[len(groups)] = said
            groups.append([position])
    return groups


def approve(workspace: Workspace, reply_ids: Sequence[str], *, overrule: bool = False) -> list[str]:
    """Make training examples of the replies. Without `overrule`, a colleague's decision stands."""
    return _decide(workspace, dict.fromkeys(reply_ids), "approved", overrule)


def reusable_wording(suggester: Suggester, reply_id: str) -> str:
    """Word a logged reply as the next customer would get it, or as it was approved for reuse before."""
    with suggester.workspace.database.read() as connection:
        if not (reply := reviews.logged(connection, reply_id)):
            raise _unknown(reply_id)
        asked = example_at(connection, reply.ticket_id, reply.id).context
    text = reply.reusable_text or suggester.refresh().as_reusable(reply.correction or reply.text, asked)
    return suggester.library.policy.reworded(text, reply.id)


def approve_for_reuse(
    workspace: Workspace, wordings: Mapping[str, str], alike: Sequence[str] = (), *, overrule: bool = False
) -> list[str]:
    """Approve replies, and let any customer get exactly the wording that is given for each.

    Those `alike` are only approved, in the same decision, as their own wordings have not been read.
    """
    texts = dict.fromkeys(alike) | {reply_id: text.strip() for reply_id, text in wordings.items()}
    if empty := [reply_id for reply_id, text in texts.items() if text == ""]:
        raise UserError(f"Reply {empty[0]} has no text to reuse. Write one, or only approve it.")
    with workspace.database.write() as connection:
        standing = _verdicts(connection, texts)
        due = {key: text for key, text in texts.items() if not standing[key] or (overrule and text)}
        reviews.approve_for_reuse(connection, due, workspace.agent)
    return list(due)


def reject(
    workspace: Workspace, reply_ids: Sequence[str], reason: str = "", *, overrule: bool = False
) -> list[str]:
    """Bar the replies' texts for everyone."""
    return _decide(workspace, dict.fromkeys(reply_ids), "rejected", overrule, reason.strip())


def mark_misplaced(
    workspace: Workspace, reply_ids: Sequence[str], reason: str = "", *, overrule: bool = False
) -> list[str]:
    """Say that the replies were wrong for their tickets. Their texts stay on offer for others."""
    return _decide(workspace, dict.fromkeys(reply_ids), "misplaced", overrule, reason.strip())


def accept_once(workspace: Workspace, reply_ids: Sequence[str], *, overrule: bool = False) -> list[str]:
    """Say that the replies were fine, but that nothing is to be learned from them. It bars nothing."""
    return _decide(workspace, dict.fromkeys(reply_ids), "not_reused", overrule)


def times_used(suggester: Suggester, reply_id: str) -> int:
    """Count the uses of the library's wording that rejecting this reply would take away."""
    entry = catalogue_of(suggester).behind(reusable_wording(suggester, reply_id), ())
    return len(entry.example_ids) if entry else 0


def correct(
    workspace: Workspace, reply: Row, text: str, alike: Sequence[Row] = (), *, overrule: bool = False
) -> list[str]:
    """Approve a better wording. Those `alike` get the same changes where they fit, not the same text."""
    text, before = text.strip(), reply.correction or reply.text
    if not text:
        raise UserError("The correction is empty. Write the reply as it should be, or reject it.")
    added = " ".join(change.replacement for change in changes(before, text))
    if _is_personal(workspace, reply, added):
        alike = ()
    moved = set(words(added)) & set(words(before))  # may be a name that only this reply has
    alike = [other for other in alike if moved <= set(words(other.text))]
    carried = {other.id: carry_over(before, text, other.text) for other in alike}
    texts = {reply_id: merged for reply_id, merged in carried.items() if merged}
    return _decide(workspace, {reply.id: text} | texts, "corrected", overrule)


def undo(workspace: Workspace) -> list[str]:
    """Take back this user's latest decision."""
    with workspace.database.write() as connection:
        reply_ids = reviews.undo(connection, workspace.agent)
    if not reply_ids:
        raise UserError("There is no decision of yours to undo.")
    return reply_ids


def feedback(workspace: Workspace) -> Sequence[Row]:
    """List the corrections and rejections of this user's replies, newest first, and count them as seen."""
    with workspace.database.read() as connection:
        found = reviews.feedback(connection, workspace.agent, LATEST_FEEDBACK)
    if found:
        workspace.save(FeedbackSeen(found[0].review_id))
    return found


def unseen_feedback(workspace: Workspace) -> int:
    """Count the decisions that this user has not been shown, apart from their own."""
    seen = workspace.load(FeedbackSeen).review_id
    with workspace.database.read() as connection:
        found = reviews.feedback(connection, workspace.agent, LATEST_FEEDBACK, seen)
    return sum(row.reviewer != row.agent for row in found)


def _decide(
    workspace: Workspace, texts: Mapping[str, str | None], verdict: Verdict, overrule: bool, reason: str = ""
) -> list[str]:
    with workspace.database.write() as connection:
        standing = _verdicts(connection, texts)
        # Approving again must not wipe out a correction or a reusable wording.
        settled = {"approved": ("approved", "corrected")}.get(verdict, ())
        due = {
            key: text
            for key, text in texts.items()
            if not standing[key] or (overrule and standing[key] not in settled)
        }
        reviews.decide(connection, due, verdict, workspace.agent, reason)
    return list(due)


def _verdicts(connection: Connection, reply_ids: Collection[str]) -> dict[str, str | None]:
    standing = reviews.verdicts(connection, list(reply_ids))
    if unknown := [reply_id for reply_id in reply_ids if reply_id not in standing]:
        raise _unknown(unknown[0])
    return standing


def _unknown(reply_id: str) -> UserError:
    return UserError(f"There is no reply {reply_id!r}. Use an id that `suggest-app log` lists.")


def _is_personal(workspace: Workspace, reply: Row, added: str) -> bool:
    """Say whether the words hold this customer's name, or a number or an address from this ticket."""
    said = "\n".join(m.content for m in read_snapshot(workspace, reply.ticket_id).conversation.messages)
    named = set(words(added)) & set(words(reply.customer_name))
    return bool(named or any(found.text in said for found in identifiers(added)))
