"""Reading a ticket: what is asked, in which language and mood, and what has been said and given already."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from engine.config import MAX_CHARACTERS
from engine.library.encoding import Encoding
from engine.networks.encoder import Question
from engine.privacy.identifiers import identifiers, order_numbers
from engine.privacy.masking import customer_text
from engine.privacy.names import introduced
from engine.privacy.slots import slot_values
from engine.records import Assessment, Conversation
from engine.text.acts import ASKS_FOR_DETAIL, CONCERNS, Act
from engine.text.language import content_words, language_of
from engine.text.questions import question_of, team_text, telling, unanswered
from engine.text.tokens import sentences

MAX_SENTENCES = 40  # that the encoder reads of one ticket; the rest are judged by their words alone
MAX_REQUESTS = 5
SAME_REQUEST = 0.3  # the cosine from which two parts of a mail are about one thing
SURE = 0.6  # the chance from which a mood is shown

_ASKING = int(Act.REQUEST | Act.COMPLAINT)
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
    acts: int


@dataclass(frozen=True)
class Ticket:
    conversation: Conversation
    whole: Query
    requests: tuple[Query, ...]  # when there are several
    language: str
    assessment: Assessment
    words: frozenset[str]  # the content words of the conversation
    slots: dict[str, str]
    given: int  # the acts that would ask for what was given, or asked for, before


def read_ticket(conversation: Conversation, encoding: Encoding, languages: Collection[str]) -> Ticket:
    """`languages` are those that the team writes in."""
    parts, said = unanswered(conversation), customer_text(replace(conversation, messages=conversation.recent))
    said = said[-5 * MAX_CHARACTERS :]
    vectors, acts, assessment = classify(parts, sentences(said), encoding)
    kept = telling(parts, lambda _: acts)
    groups = [kept, *_requests(parts, kept, acts, vectors)]
    texts = ["".join(parts[n] for n in group).strip() for group in groups]
    questions = [question_of(conversation, text) for text in texts]
    whole, *requests = (
        Query(text, question, vector, _topic(parts, group, vectors), reduce(or_, [acts[n] for n in group], 0))
        for group, text, question, vector in zip(
            groups, texts, questions, encoding.encoder.question_vectors(questions), strict=True
        )
    )
    told = "\n".join(team_text(conversation))
    words = content_words(f"{conversation.customer_name}\n{said}")
    language = next(filter(None, (language_of(text, languages) for text in (whole.text, said, told))), "")
    given = _given(said) | reduce(or_, encoding.team_by_words.acts(sentences(told)), 0) & ASKS_FOR_DETAIL
    return Ticket(
        conversation,
        whole,
        tuple(requests),
        language,
        assessment,
        frozenset(words),
        slot_values(conversation),
        given,
    )


def classify(
    latest: Sequence[str], earlier: Sequence[str], encoding: Encoding
) -> tuple[Tensor, list[int], Assessment]:
    """Give the vectors and acts of a customer's latest sentences, and their mood and all their concerns.

    The encoder reads an earlier sentence only when its words hint at a grave matter.
    """
    texts, rough = [part.strip() for part in latest], encoding.customer_by_words
    others = list({part.strip() for part in earlier} - set(texts[:MAX_SENTENCES]))
    grave = [rough.labels.index(act) for act in CONCERNS]
    hints = rough.chances(others)[:, grave].max(1)
    hinted = [others[n] for n in np.argsort(-hints)[:5] if hints[n] > 0.03]
    read = [*hinted, *texts[:MAX_SENTENCES]]
    vectors = encoding.encoder.text_vectors(read)
    chances = encoding.customer.chances(read, vectors.numpy())
    acts = [*encoding.customer.decide(chances), *rough.acts(texts[MAX_SENTENCES:])]
    raised = reduce(or_, [each for each in acts if not each & Act.BOILERPLATE], 0)
    concerns = tuple(name for act, name in CONCERNS.items() if raised & act)
    best = dict(zip(encoding.customer.labels, chances[len(hinted) :].max(0, initial=0).tolist(), strict=True))
    pleased = max(best[Act.PRAISE], best[Act.THANKS]) * (1 - best[Act.REQUEST])
    mood = -best[Act.COMPLAINT] if best[Act.COMPLAINT] >= SURE else pleased * (1 - best[Act.COMPLAINT])
    assessment = Assessment(round(mood, 2) if abs(mood) >= SURE else 0.0, concerns)
    return (
        F.pad(vectors[len(hinted) :], (0, 0, 0, max(0, len(texts) - MAX_SENTENCES))),
        acts[len(hinted) :],
        assessment,
    )


def _requests(parts: Sequence[str], kept: list[int], acts: list[int], vectors: Tensor) -> list[list[int]]:
    """Group a mail's sentences by what they ask for. A message with one request gives no groups."""
    runs: list[list[int]] = []
    for place in kept:  # a run ends with its paragraph, or before a further question
        asks_again = runs and parts[place].endswith("?") and parts[runs[-1][-1]].endswith("?")
        if not runs or asks_again or any("\n\n" in part for part in parts[runs[-1][-1] + 1 : place + 1]):
            runs.append([])
        runs[-1].append(place)
    groups = [run for run in runs if any(acts[n] & _ASKING for n in run)]
    while len(groups) > 1:
        topics = torch.stack([_topic(parts, group, vectors) for group in groups])
        cosines = (topics @ topics.T).fill_diagonal_(-1)
        for row, group in enumerate(groups):  # "What can I do?" belongs to whatever it stands beside
            if len(content_words(" ".join(parts[n] for n in group))) < 2:
                cosines[row, abs(row - 1)] = 1
        first, second = sorted(divmod(int(cosines.argmax()), len(groups)))
        if cosines.max() < SAME_REQUEST and len(groups) <= MAX_REQUESTS:
            return groups
        groups[first] = sorted(groups[first] + groups.pop(second))
    return []


def _topic(parts: Sequence[str], group: list[int], vectors: Tensor) -> Tensor:
    weights = torch.tensor([len(parts[n]) ** 0.5 for n in group])
    return F.normalize(weights @ vectors[group], dim=0)


def _given(said: str) -> int:
    acts = sum({_GIVES.get(each.kind, 0) for each in identifiers(said)})
    return acts | Act.ASK_ORDER * bool(order_numbers(said)) | Act.ASK_NAME * bool(introduced(said))
