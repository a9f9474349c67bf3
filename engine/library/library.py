"""The one library: every reply that the team stands behind, and which of its sentences may be reused."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, reduce
from itertools import chain, pairwise
from operator import or_
from pathlib import Path

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from engine.config import MIN_CUSTOMERS, most_useful
from engine.library.corpus import Corpus, CorpusReply
from engine.library.courtesies import COURTESIES, GREETING
from engine.library.disk_cache import Report, key_of
from engine.library.encoding import Encoding
from engine.library.ngrams import TeamNgrams
from engine.networks.model_folder import Encoder
from engine.privacy.gate import Gate, Needs, Use
from engine.privacy.names import capitalised_words, introduced, is_ordinary, split_greeting, without_vocatives
from engine.records import Conversation, Example, Macro, Source
from engine.text import english
from engine.text.acts import STATEMENT, Floats
from engine.text.language import ENGLISH, NEGATION, content_words, language_of, stem
from engine.text.phrases import BarredPhrases
from engine.text.tokens import identity, sentences, word_codes, words
from engine.text.tone import Feeling, feeling, joint_tone

_VARYING = frozenset([NEGATION, *map(stem, english.NUMBERS)])
TYPED = -1  # the row of a sentence that is not in the library, such as an agent's own, and so has no vector
_LENGTH_POWER = 0.6  # a long sentence says more than a short one, but not in proportion


@dataclass(slots=True, eq=False)
class Sentence:
    text: str  # with slots, and without the white space around it
    identity: str
    words: list[str]  # its content words, and again in title case those that it writes like a name
    people: list[str]  # the stems of the names that it introduces, such as an agent's own
    codes: str
    feeling: Feeling
    acts: int = 0
    needs: Needs = None
    language: str = ""
    uses: int = 0
    row: int = 0  # of its vector
    # A reusable statement's words but for its numbers and negations, if another statement has the same.
    frame: tuple[str, ...] = ()

    def reworded(self, text: str) -> "Sentence":
        """Copy the sentence with a small change to its text. The copy shares its vector and its acts."""
        return replace(self, text=text, codes=word_codes(text), words=sorted(content_words(text)), frame=())


@dataclass(slots=True, eq=False)
class LibraryReply:
    """A wording with slots. It may be a card for a ticket that has the words that it needs."""

    text: str
    sentences: Sequence[Sentence]
    source: Source
    origin_id: str | None
    language: str
    needs: Needs
    vector: Floats = field(init=False)
    codes: str = field(init=False)
    feelings: Sequence[Feeling] = field(init=False)
    tone: float = field(init=False)
    acts: int = field(init=False)

    def __post_init__(self) -> None:
        self.codes = "".join([each.codes for each in self.sentences])
        self.feelings = [each.feeling for each in self.sentences]
        self.tone = joint_tone(self.feelings)
        self.acts = reduce(or_, [each.acts for each in self.sentences], 0)

    def path(self) -> list[tuple[str, Sentence]]:
        """Pair each sentence with the white space before it."""
        found, end = [], 0
        for sentence in self.sentences:
            start = self.text.index(sentence.text, end)
            found.append((self.text[end:start], sentence))
            end = start + len(sentence.text)
        return found


Step = tuple[str, Sentence | None]  # the white space before the next sentence, and it; None ends the reply


class Library:
    """Cards, completions, rewriting, training and the supervisor's page all take their text from here."""

    def __init__(self, encoder: Encoder, cache: Path | None = None) -> None:
        self.encoding, self.corpus, self.gate = Encoding(encoder, cache), Corpus(cache), Gate()
        self._sentences: dict[str, Sentence] = {}
        self._retired: set[str] = set()
        self.barred = BarredPhrases(())  # counts from the next update
        self.past: list[CorpusReply] = []  # oldest first
        self.replies: list[LibraryReply] = []  # one for each of `past`, and then one for each of `macros`
        self.macros: list[Macro] = []
        self.courtesies: list[LibraryReply] = []

    def update(
        self, examples: Sequence[Example], macros: Sequence[Macro], retired: Iterable[str], report: Report
    ) -> None:
        """Become exactly this set, deriving only what is new."""
        useful = [examples[place] for place in most_useful([each.reviewed for each in examples])]
        self.corpus.update(useful, lambda done: report(0.2 * done))
        self._retire(retired)
        self.past = [each for each in self.corpus.replies if self._stands(each)]
        self.macros = [each for each in macros if each.text.strip() and not self.is_retired(each.text)]
        courtesies = [f"{GREETING} {text}" for text in COURTESIES]
        approved = [each.example.reusable_text for each in self.past if each.example.reusable_text]
        written = {
            text: sentences(text.strip()) for text in (*approved, *(m.text for m in self.macros), *courtesies)
        }
        self._read(chain(*(each.sentences for each in self.past), *written.values()), report)
        self._judge(chain(*written.values()))
        self._find_rivals()
        self.replies = [
            self._verbatim(text, "library", each.example.id, each.language)
            if (text := each.example.reusable_text)
            else self._from_history(each)
            for each in self.past
        ]
        self.replies += [self._verbatim(each.text, "macro", each.id, "") for each in self.macros]
        self.courtesies = [self._verbatim(text, "courtesy", None, ENGLISH) for text in courtesies]
        self.reply_vectors = self._embed([*self.replies, *self.courtesies])[: len(self.replies)]
        for name in ("steps", "word_pairs", "ngrams"):
            self.__dict__.pop(name, None)

    @property
    def sentences(self) -> list[Sentence]:
        """List every different sentence, in the order of `sentence_vectors`."""
        return list(self._sentences.values())

    def is_retired(self, text: str) -> bool:
        """Say whether a supervisor has withdrawn this text, whomever it greets, or barred a phrase in it."""
        return (bool(self._retired) and _core(text) in self._retired) or self.barred.occur_in(text)

    def composed(self, paths: Iterable[Sequence[Step]], source: Source) -> list[LibraryReply]:
        """Make a reply of each path along `steps`."""
        replies = []
        for path in paths:
            parts = [sentence for _, sentence in path if sentence]
            text = "".join(space + sentence.text for space, sentence in path if sentence).strip()
            language = max(parts, key=lambda each: len(each.codes)).language
            replies.append(LibraryReply(text, parts, source, None, language, frozenset()))
        self._embed(replies)
        return replies

    @cached_property
    def steps(self) -> dict[str | None, list[Step]]:
        """The steps that the team has taken for three customers, by the identity of the sentence before.

        None stands for the start. Only sentences that any customer may get are on the way.
        """
        taken: defaultdict[tuple[str | None, str | None], list[tuple[int, Step]]] = defaultdict(list)
        for past in self.past:
            path: list[Step] = [(_space(part), self._sentences[part.strip()]) for part in past.sentences]
            whole = [*[("", None)] * past.has_start, *path, *[("", None)] * past.has_end]
            for (_, before), step in pairwise(whole):
                if all(each is None or each.needs == frozenset() for each in (before, step[1])):
                    start, end = (each.identity if each else None for each in (before, step[1]))
                    taken[start, end].append((past.customer, step))
        steps: defaultdict[str | None, list[Step]] = defaultdict(list)
        for (start, _), uses in taken.items():
            if len(uses) >= MIN_CUSTOMERS and len({customer for customer, _ in uses}) >= MIN_CUSTOMERS:
                steps[start].append(Counter(step for _, step in uses).most_common(1)[0][0])
        return dict(steps)

    @cached_property
    def word_pairs(self) -> set[tuple[str, str]]:
        """The `word_pairs` of the sentences that any customer may get."""
        return set(word_pairs(each.text for each in self._sentences.values() if each.needs == frozenset()))

    @cached_property
    def ngrams(self) -> TeamNgrams:
        return TeamNgrams(self.past)

    def _retire(self, texts: Iterable[str]) -> None:
        """A rejected reply comes as it was sent, and must be known with slots too."""
        slotted = [form for text in texts for form in (text, self.corpus.as_reusable(text, Conversation(())))]
        forms = [*slotted, *map(without_vocatives, slotted)]
        self._retired = set(map(_core, forms)) - {""}

    def _stands(self, past: CorpusReply) -> bool:
        return bool(past.sentences) and not self.is_retired(
            past.example.reusable_text or "".join(past.sentences)
        )

    def _read(self, parts: Iterable[str], report: Report) -> None:
        """Give each different sentence its words, its vector and its acts."""
        texts, known = list(dict.fromkeys(map(str.strip, parts))), self._sentences
        keys, encoding = list(map(key_of, texts)), self.encoding
        rows = encoding.table("sentences").get(keys, texts, lambda some: list(map(_describe, some)))
        name, encoder = encoding.encoder.base_hash, encoding.encoder
        self.sentence_vectors = encoding.vectors(
            f"sentences-{name}", keys, texts, encoder.text_vectors, lambda done: report(0.2 + 0.7 * done)
        )
        vectors = self.sentence_vectors.numpy()
        acts = encoding.table(f"acts-{name}").get(
            keys,
            range(len(texts)),
            lambda some: encoding.team.acts([_without_greeting(texts[n]) for n in some], vectors[list(some)]),
        )
        self._sentences = {
            text: known.get(text) or Sentence(text, row[0], row[1], row[2], row[3], Feeling(*row[4]), does)
            for text, row, does in zip(texts, rows, acts, strict=True)
        }
        for place, sentence in enumerate(self._sentences.values()):
            sentence.row, sentence.uses = place, 0

    def _judge(self, written: Iterable[str]) -> None:
        """Put the history through the gate. What was written for reuse needs nothing."""
        uses, ordered = [], list(self._sentences.values())
        for past in self.past:
            for part in past.sentences:
                sentence = self._sentences[part.strip()]
                sentence.language, sentence.uses = past.language, sentence.uses + 1
                uses.append(Use(sentence.row, past.customer, past.echoed))
        verdicts = self.gate.judge(
            list(self._sentences), [s.words for s in ordered], self.sentence_vectors, uses
        )
        names = {stem(name).title() for name in self.corpus.masker.names.known if not is_ordinary(name)}
        for sentence, needs in zip(ordered, verdicts, strict=True):
            people = [*sentence.people, *(word.lower() for word in names.intersection(sentence.words))]
            sentence.needs = needs if needs is None else needs.union(people)
        for part in written:
            self._sentences[part.strip()].needs = frozenset()

    def _find_rivals(self) -> None:
        """Give a frame to the statements that differ only in a number or a negation."""
        rivals: defaultdict[tuple[str, ...], list[Sentence]] = defaultdict(list)
        for sentence in self._sentences.values():
            sentence.frame = ()
            if sentence.needs is not None and sentence.acts & STATEMENT:
                rivals[tuple([w for w in sentence.words if w[0].isalpha() and w not in _VARYING])].append(
                    sentence
                )
        for frame, same in rivals.items():
            for sentence in same if len(frame) > 1 and any(s.words != same[0].words for s in same) else ():
                sentence.frame = frame

    def _from_history(self, past: CorpusReply) -> LibraryReply:
        parts = [self._sentences[part.strip()] for part in past.sentences]
        needs = [each.needs for each in parts if each.needs is not None]
        is_whole = past.has_start and past.has_end and len(needs) == len(parts)
        all_needs = frozenset[str]().union(*needs) if is_whole else None
        return LibraryReply(
            "".join(past.sentences), parts, "library", past.example.id, past.language, all_needs
        )

    def _verbatim(self, text: str, source: Source, origin_id: str | None, language: str) -> LibraryReply:
        parts = [self._sentences[part.strip()] for part in sentences(text.strip())]
        return LibraryReply(text.strip(), parts, source, origin_id, _language(text) or language, frozenset())

    def _embed(self, replies: Sequence[LibraryReply]) -> Floats:
        """Give each reply the sum of its sentences' vectors, so that a new wording needs no encoder."""
        parts = [each for reply in replies for each in reply.sentences]
        lengths = [(len(each.codes) + 0.1) * (each.row != TYPED) for each in parts]
        weights = np.array(lengths, np.float32) ** _LENGTH_POWER
        starts = np.cumsum([0, *(len(reply.sentences) for reply in replies)])
        shape = len(replies), len(self._sentences)
        sums = (
            sparse.csr_array((weights, [max(0, each.row) for each in parts], starts), shape)
            @ self.sentence_vectors.numpy()
        )
        sums /= np.linalg.norm(sums, axis=1, keepdims=True) + 1e-9
        for reply, vector in zip(replies, sums, strict=True):
            reply.vector = vector
        return sums


@lru_cache(maxsize=256)
def typed_sentence(text: str) -> Sentence:
    """Make a sentence of an agent's own words."""
    return Sentence(
        text, identity(text), [], [], word_codes(text), feeling(text), needs=frozenset(), row=TYPED
    )


def vectors_of(replies: Sequence[LibraryReply]) -> Tensor:
    """Stack the replies' vectors for torch, as NumPy's own threads would fight with those of the networks."""
    return torch.from_numpy(np.array([each.vector for each in replies]))


def reusable_sentences(reply: LibraryReply) -> Iterator[str]:
    """Yield those of a reply's sentences that any customer may get."""
    return (each.text for each in reply.sentences if each.needs == frozenset())


def word_pairs(texts: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Yield each word of the texts after the word before it, and again after nothing."""
    for found in map(words, texts):
        yield from (*pairwise(found), *(("", word) for word in found))


def _describe(text: str) -> list:
    """Give the fields of a `Sentence` that follow from its text, in the types that JSON has."""
    like_names = {(stem(word) or word).title() for word in capitalised_words(text) if not word.isupper()}
    people = [found for name in introduced(text) if (found := stem(name.split()[0]))]
    return [
        identity(text),
        sorted((content_words(text) | like_names) - {""}),
        people,
        word_codes(text),
        feeling(text),
    ]


def _without_greeting(text: str) -> str:
    return split_greeting(text)[1] or text


def _space(part: str) -> str:
    return re.split(r"\S", part, maxsplit=1)[0]


@lru_cache(maxsize=65536)
def _core(text: str) -> str:
    return identity(split_greeting(text)[1])


_language = lru_cache(maxsize=4096)(language_of)
