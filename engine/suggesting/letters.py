"""One letter for a mail with several requests: a greeting, an answer to each in turn, and a closing."""

from collections.abc import Callable, Sequence

from engine.library.courtesies import CLOSING, GREETING
from engine.library.index import Index
from engine.library.library import LibraryReply
from engine.privacy.names import split_greeting
from engine.privacy.slots import fill, without_name
from engine.records import Letter, Request, Suggestion
from engine.rewriting.splicing import capitalised
from engine.suggesting.reading import Query, Reading, is_question
from engine.text.acts import STATEMENT, SUBSTANCE, Act
from engine.text.language import ENGLISH, content_words
from engine.text.tokens import sentences

BLURRED = 0.035  # of familiarity, as set on validation mails with one request and with several
SAME_ANSWER = 0.8  # the cosine from which a letter would say the same twice
# Shares of the cosine from which a macro answers. Below them, a statement or a question is beside the point.
ON_TOPIC, ON_TOPIC_QUESTION = 0.5, 0.2

_FRAME = int(Act.GREETING | Act.CLOSING | Act.SIGNOFF | Act.CHEER | Act.THANKS)
_ANSWERING = int(SUBSTANCE | Act.APOLOGY)


def has_several_requests(ticket: Reading, index: Index) -> bool:
    """Say whether a mail's parts are questions by themselves, and not the details of one problem.

    One problem is most like a past question when read whole. Several blur each other, and are more so apart.
    """
    if not ticket.requests or ticket.conversation.messages[-1].role != "user":  # it has had its letter
        return False
    whole, *parts = index.familiarities([ticket.whole.vector, *(each.vector for each in ticket.requests)])
    questions = [place for place, each in enumerate(ticket.requests) if is_question(each.text)]
    best, second, *_ = sorted(parts, reverse=True)
    # A later question that is as familiar alone as the whole mail does not lean on what came before it.
    stands_alone = any(parts[n] >= whole - BLURRED and parts[n] > parts[0] >= 0 for n in questions)
    slack = BLURRED * (3 if len(questions) > 1 or stands_alone else 1)
    return best >= whole + BLURRED or second >= whole - slack or whole < 0


def compose(
    ticket: Reading,
    index: Index,
    answers: Sequence[Sequence[LibraryReply]],
    present: Callable[[LibraryReply, str], Suggestion],
) -> Letter | None:
    """Join each request's answers. None when no request has one, or the requests turn out to be one."""
    served: list[tuple[str, list[LibraryReply]]] = []
    for query, replies in zip(ticket.requests, answers, strict=True):
        useful = [each for each in replies if _answers(each, query, index.weights.answering)]
        same = [n for n, (_, given) in enumerate(served) if given and _covers(given[0], query, useful)]
        if same:  # two questions with one answer are one request
            served[same[0]] = f"{served[same[0]][0]} {query.text}", served[same[0]][1]
        elif useful or is_question(query.text):
            served.append((query.text, useful))
    best = [replies[0] for _, replies in served if replies]
    if not best or len(served) < 2:
        return None
    greetings, _, closings = zip(*map(_unframed, best), strict=True)
    is_english = best[0].language in (ENGLISH, "")
    stock = [text * (is_english and not index.library.is_retired(text)) for text in (GREETING, CLOSING)]
    greeting, closing = next(filter(None, greetings), stock[0]), next(filter(None, closings[::-1]), stock[1])
    requests = (
        Request(text, tuple(present(reply, _unframed(reply)[1]) for reply in replies))
        for text, replies in served
    )
    return Letter(fill(greeting, ticket.slots), tuple(requests), fill(closing, ticket.slots))


def _answers(reply: LibraryReply, query: Query, answering: float) -> bool:
    """Say whether a reply says something, and says it about this request."""
    least = ON_TOPIC if reply.acts & STATEMENT else ON_TOPIC_QUESTION
    return bool(reply.acts & SUBSTANCE) and float(query.topic.numpy() @ reply.vector) >= least * answering


def _covers(given: LibraryReply, query: Query, own: Sequence[LibraryReply]) -> bool:
    """Say whether an earlier answer says what this request's own would, or has its words when it has none."""
    if own:
        return float(given.vector @ own[0].vector) >= SAME_ANSWER
    asked = content_words(query.text)
    return 2 * len(asked & content_words(given.text)) >= len(asked)


def _unframed(reply: LibraryReply) -> tuple[str, str, str]:
    """Split a reply into its greeting, its answer and its closing."""
    greeting, rest = split_greeting(reply.text)
    frame = [each.text for each in reply.sentences if each.acts & _FRAME and not each.acts & _ANSWERING]
    parts = sentences(rest)
    inner = [n for n, part in enumerate(parts) if not any(each.endswith(part.strip()) for each in frame)]
    start, end = (inner[0], inner[-1] + 1) if inner else (0, len(parts))
    answer, closing = ("".join(some).strip() for some in (parts[start:end], parts[end:]))
    return greeting and f"{greeting},", capitalised(without_name(answer)), without_name(closing)
