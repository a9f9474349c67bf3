"""Reading a ticket: what is asked, in which language and mood, and what has been said and given already."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import compress, pairwise
from operator import or_
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.config import MAX_CHARACTERS
from engine.library.encoding import Encoding
from engine.library.index import Index
from engine.networks.encoder import Question
from engine.privacy.identifiers import identifiers, order_numbers
from engine.privacy.masking import customer_text
from engine.privacy.names import introduced
from engine.privacy.slots import slot_values
from engine.records import Assessment, Conversation
from engine.suggesting.shorthand import Point, read_points
from engine.text.acts import ASKS_FOR_DETAIL, CONCERNS, Act
from engine.text.language import content_words, language_of
from engine.text.questions import question_of, team_text, telling, unanswered
from engine.text.tokens import sentences, word_codes

MAX_SENTENCES = 40  # that the encoder reads of one ticket; the rest are judged by their words alone
MAX_REQUESTS = 5
NEW_QUESTION = 0.12  # by which a message alone must be more familiar than in its thread
TELLING_WORDS = 2  # with fewer, a question says nothing by itself
SAME_REQUEST = 0.6  # the cosine from which two parts of a mail are about one thing
# What is added to it within a paragraph: for a further question, and for the rest, which is mostly detail.
FURTHER_QUESTION, FURTHER_DETAIL = 0.3, 0.55
SURE = 0.5  # the chance from which a mood is shown
MAYBE_GRAVE = 0.33  # cheer is held back well before a warning is shown, as a sober card does no harm
MAYBE_ASKING = 0.2  # such a paragraph joins a letter only if the team has a good answer to it
SURELY_ASKING, PLAIN_WORDS = 0.95, 6  # the details of a problem score lower, or are shorter
HINTED = 0.08  # by its words alone, from which an earlier sentence is worth encoding

_QUESTION_MARK, _NUMBERED = re.compile("[?？؟]"), re.compile(r"\s*\(\d\) ")
_GIVES = {
    "email": Act.ASK_EMAIL,
    "phone": Act.ASK_PHONE,
    "address": Act.ASK_ADDRESS,
    "secret": Act.ASK_ACCOUNT,
}


@dataclass(frozen=True)
class Query:
    """A whole ticket or one of its requests, ready to be looked up."""

    text: str
    question: Question
    vector: Tensor  # of the question, by the tuned encoder
    topic: Tensor  # of its sentences, by the untuned one, which also suits texts that training never saw

    @cached_property
    def codes(self) -> str:
        return word_codes(self.question[-1].content)


@dataclass(frozen=True)
class Reading:
    conversation: Conversation
    whole: Query
    requests: tuple[Query, ...]  # when there are several
    language: str  # empty when it cannot be told
    language_or_usual: str
    assessment: Assessment
    is_grave: bool
    words: frozenset[str]  # the content words of the conversation
    slots: dict[str, str]
    given: int  # the acts that would ask for what was given, or asked for, before
    points: tuple[Point, ...] = ()  # what the agent wants the reply to do

    def steered(self, say: str, index: Index) -> "Reading":
        """Add an agent's shorthand. Its words open the gate as the customer's do, as the agent chose them."""
        points = tuple(read_points(say, index)) if say else ()
        words = self.words.union(*(each.words for each in points))
        return replace(self, points=points, words=words, requests=()) if points else self


class Classified(NamedTuple):
    vectors: Tensor  # [sentences, D]
    acts: list[int]
    asking: list[float]  # each one's chance of being a request
    assessment: Assessment
    is_grave: bool


def read_ticket(conversation: Conversation, index: Index) -> Reading:
    encoding = index.library.encoding
    parts, said = unanswered(conversation), customer_text(replace(conversation, messages=conversation.recent))
    said = said[-5 * MAX_CHARACTERS :]
    vectors, acts, asking, assessment, is_grave = classify(parts, sentences(said), encoding)
    acts = [each | Act.REQUEST * is_question(part) for each, part in zip(acts, parts, strict=True)]
    kept = telling(parts, lambda _: acts)
    groups = [kept, *_requests(parts, kept, acts, asking, vectors)]
    texts = ["".join(parts[n] for n in group).strip() for group in groups]
    questions = [question_of(conversation, text) for text in texts]
    may_be_new = len(questions[0]) > 1 and any(acts[n] & Act.REQUEST for n in kept)
    if may_be_new and len(content_words(texts[0])) > TELLING_WORDS:
        groups, texts, questions = [*groups, kept], [*texts, texts[0]], [*questions, questions[0][-1:]]
    whole, *requests = (
        Query(text, question, vector, _topic(parts, group, vectors))
        for group, text, question, vector in zip(
            groups, texts, questions, encoding.encoder.question_vectors(questions), strict=True
        )
    )
    if requests and len(requests[-1].question) < len(whole.question):
        alone = requests.pop()  # a new question in an old thread is better known without the thread
        cosines = (torch.stack([whole.vector, alone.vector]) @ index.asked.T).numpy()
        in_thread = index.familiarity(cosines[0, index.are_follow_ups])
        by_itself = index.familiarity(cosines[1, ~index.are_follow_ups])
        whole = alone if by_itself >= max(0.0, in_thread) + NEW_QUESTION else whole
    told = "\n".join(team_text(conversation))
    words = content_words(f"{conversation.customer_name}\n{said}")
    language = next(
        filter(None, (language_of(text, index.languages) for text in (whole.text, said, told))), ""
    )
    given = _given(said) | reduce(or_, encoding.team_by_words.acts(sentences(told)), 0) & ASKS_FOR_DETAIL
    return Reading(
        conversation,
        whole,
        tuple(requests),
        language,
        language or index.usual_language,
        assessment,
        is_grave,
        frozenset(words),
        slot_values(conversation),
        given,
    )


def classify(latest: Sequence[str], earlier: Sequence[str], encoding: Encoding) -> Classified:
    """Classify a customer's latest sentences. An earlier one counts only if it tells of a grave matter."""
    texts, rough, fine = [part.strip() for part in latest], encoding.customer_by_words, encoding.customer
    read, grave = texts[:MAX_SENTENCES], [fine.labels.index(act) for act in CONCERNS]
    others = sorted({part.strip() for part in earlier} - set(read))
    hints = rough.chances(others)[:, grave].max(1)  # the words choose which are worth the encoder's time
    hinted = [others[n] for n in np.argsort(-hints)[:5] if hints[n] > HINTED]
    vectors = encoding.encoder.text_vectors([*read, *hinted])
    chances = fine.chances([*read, *hinted], vectors.numpy())
    acts = fine.decide(chances)
    meant = [not each & Act.BOILERPLATE for each in acts]  # a disclaimer is no threat
    raised = reduce(or_, compress(acts, meant), 0)
    concerns = tuple(name for act, name in CONCERNS.items() if raised & act)
    best = dict(zip(fine.labels, chances[: len(read)].max(0, initial=0).tolist(), strict=True))
    pleased = max(best[Act.PRAISE], best[Act.THANKS]) * (1 - max(best[Act.REQUEST], best[Act.COMPLAINT]))
    mood = -best[Act.COMPLAINT] if best[Act.COMPLAINT] >= SURE else pleased * (pleased >= SURE)
    return Classified(
        F.pad(vectors[: len(read)], (0, 0, 0, len(texts) - len(read))),
        [*acts[: len(read)], *rough.acts(texts[len(read) :])],
        [*chances[: len(read), fine.labels.index(Act.REQUEST)].tolist(), *[0.0] * (len(texts) - len(read))],
        Assessment(round(mood, 2), concerns),
        bool(chances[meant][:, grave].max(initial=0) > MAYBE_GRAVE),
    )


def _requests(
    parts: Sequence[str], kept: list[int], acts: list[int], asking: list[float], vectors: Tensor
) -> list[list[int]]:
    """Group a mail's sentences by what they ask for. A message with one request gives no groups."""
    plain = {n for n in kept if is_question(parts[n]) or _is_plain_request(parts[n], asking[n])}
    groups = [
        run
        for run in _runs(parts, kept, acts, plain)
        if any(acts[n] & (Act.REQUEST | Act.COMPLAINT) or asking[n] > MAYBE_ASKING for n in run)
    ]
    while len(groups) > 1:
        likeness = _likeness(parts, groups, plain, vectors)
        if likeness.max() < SAME_REQUEST and len(groups) <= MAX_REQUESTS:
            return groups
        first, second = sorted(divmod(int(likeness.argmax()), len(groups)))
        groups[first] = sorted(groups[first] + groups.pop(second))
    return []


def _likeness(parts: Sequence[str], groups: list[list[int]], plain: set[int], vectors: Tensor) -> Tensor:
    """Rate for each two groups of sentences how far they are about one thing [groups, groups]."""
    topics = torch.stack([_topic(parts, group, vectors) for group in groups])
    likeness = (topics @ topics.T).fill_diagonal_(-1)
    for row, (one, other) in enumerate(pairwise(groups)):
        is_next = one[-1] < other[0] and not _breaks_between(parts, one[-1], other[0])
        if is_next and not _NUMBERED.match(parts[other[0]]):
            likeness[row, row + 1] += FURTHER_DETAIL if plain.isdisjoint(other) else FURTHER_QUESTION
    for row, group in enumerate(groups):  # "What can I do?" belongs to whatever it stands beside
        if len(content_words(" ".join(parts[n] for n in group))) < TELLING_WORDS:
            likeness[row, abs(row - 1)] = 1
    return likeness


def _is_plain_request(sentence: str, chance: float) -> bool:
    """Say whether a sentence without a question mark surely asks for something, and says by itself what."""
    return chance >= SURELY_ASKING and len(content_words(sentence)) >= PLAIN_WORDS


def _runs(parts: Sequence[str], kept: list[int], acts: list[int], plain: set[int]) -> list[list[int]]:
    """Cut a mail at its paragraphs and before each further request, leaving out its title."""
    runs: list[list[int]] = []
    has_title = len(parts) > 1 and "\n\n" in parts[1] and not parts[0].endswith(".")
    for place in kept[has_title and kept[0] == 0 :]:
        before = runs[-1] if runs else []
        follows_question = acts[place] & Act.REQUEST and any(is_question(parts[n]) for n in before)
        is_new = (
            place in plain and not is_question(parts[place]) and any(acts[n] & Act.REQUEST for n in before)
        )
        if not before or follows_question or is_new or _breaks_between(parts, before[-1], place):
            runs.append([])
        runs[-1].append(place)
    return runs if any("\n\n" in part for part in parts) or len(parts) > 4 else []


def _breaks_between(parts: Sequence[str], first: int, second: int) -> bool:
    return any("\n\n" in part for part in parts[first + 1 : second + 1])


def is_question(text: str) -> bool:
    return bool(_QUESTION_MARK.search(text) or _NUMBERED.match(text))


def _topic(parts: Sequence[str], group: list[int], vectors: Tensor) -> Tensor:
    weights = torch.tensor([len(parts[n]) ** 0.5 for n in group])
    return F.normalize(weights @ vectors[group], dim=0)


def _given(said: str) -> int:
    acts = sum({_GIVES.get(each.kind, 0) for each in identifiers(said)})
    return acts | Act.ASK_ORDER * bool(order_numbers(said)) | Act.ASK_NAME * bool(introduced(said))
