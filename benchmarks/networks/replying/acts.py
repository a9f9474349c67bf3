"""python -m benchmarks.networks.replying.acts DESK WORK

Compares four ways to word given acts, which are the engine's intents. Each method learns from the reusable
sentences, and is asked for the acts of a validation ticket's real reply, in no order.
"""

import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

import torch
from torch import Tensor

from benchmarks.networks.decoding import State
from benchmarks.networks.replying.contest import Contest, Variant, command_line, cut_history
from benchmarks.networks.reporting import print_table, save_side_by_side, summary
from benchmarks.networks.runs import Effort
from engine.library.intents import SAME_INTENT, Intents
from engine.library.library import Library
from engine.networks.model_folder import Encoder
from engine.networks.newgca import GATE_WIDTH, Config, NewGCA, ReadingGate
from engine.text.tokens import sentences, tokens
from engine.text.tone import tone_of
from engine.training.writing import MAX_INTENTS, with_intents

HISTORY = 4  # tokens, which makes the 5-grams of Oh and Rudnicky
WIDTH = Config.sentence_vector
MAX_TOKENS = 64  # four sentences fit

Said = Sequence[tuple[int, str]]  # a reply's sentences, each after its act
Run = tuple[list[list[str]], Effort]  # three wordings of each set of acts, and what training took


class Templates:
    """Gives each act its commonest sentence, in the order in which the team usually does them."""

    def __init__(self, replies: Sequence[Said]) -> None:
        self._wordings, places = defaultdict(Counter), defaultdict(list)
        for reply in replies:
            for place, (act, text) in enumerate(reply):
                self._wordings[act][text] += 1
                places[act].append((place + 0.5) / len(reply))
        self._places = {act: fmean(found) for act, found in places.items()}

    def write(self, acts: Sequence[int], attempt: int) -> str:
        """Word the acts. Each later attempt takes the next commonest sentences."""
        return " ".join(self._sentence(act, attempt) for act in sorted(acts, key=self._places.__getitem__))

    def _sentence(self, act: int, attempt: int) -> str:
        return self._wordings[act].most_common(attempt + 1)[-1][0]


class ClassNgrams(Templates):
    """Oh and Rudnicky 2000: each act has an n-gram model of its own, from which its sentence is sampled."""

    def __init__(self, replies: Sequence[Said], seed: int) -> None:
        super().__init__(replies)
        self._chance, self._following = random.Random(seed), defaultdict(list)
        for act, text in (each for reply in replies for each in reply):
            found = tokens(" " + text)
            for at, token in enumerate([*found, ""]):
                self._following[act, *found[:at][-HISTORY:]].append(token)

    def _sentence(self, act: int, attempt: int) -> str:
        written: list[str] = []
        while token := self._chance.choice(self._following[act, *written[-HISTORY:]]):
            written.append(token)
        return "".join(written).strip()


class OpenGate(ReadingGate):
    """Never closes, so the network sees every act at every word, as Wen et al.'s RNN language model does."""

    def forward(self, intents: Tensor, answer_states: Tensor) -> Tensor:
        return intents.any(2)[:, None].float().expand(-1, answer_states.shape[1], -1)


def sc_lstm(config: Config) -> NewGCA:
    return NewGCA(replace(config, gate=GATE_WIDTH))


def rnn_given_acts(config: Config) -> NewGCA:
    network = sc_lstm(config)
    network.gate = OpenGate(network.config)
    return network


VARIANTS = {
    "RNN language model": Variant(rnn_given_acts),
    "SC-LSTM": Variant(sc_lstm),
}


class Steered:
    """Decodes a network with a gate, for one set of intents [B, K, D] in each row."""

    def __init__(self, network: NewGCA, intents: Tensor) -> None:
        self._network, self._intents, self.condition = network, intents, network.condition

    def first_state(self, conditions: Tensor) -> State:
        output, cell = self._network.first_state(conditions)
        return output, output, cell, self._intents, torch.ones(len(conditions), 1, 1)

    def step(self, token: Tensor, state: State) -> State:
        """The state starts with the LSTM's output beside the intents' share of the hidden layer."""
        gate, (_, output, cell, intents, left) = self._network.gate, state
        output, cell = self._network.step(token, (output, cell))
        left = left * gate(intents, output[:, None])
        return torch.cat([output, gate.condition(intents, left)[:, 0]], dim=1), output, cell, intents, left

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        output, share = answer_states.tensor_split([self._network.config.answer], dim=1)
        return self._network.logits(condition + share, output)


class Judge:
    """Tells which act a sentence does: the nearest, if it is as near as the engine's clusters require."""

    def __init__(self, encoder: Encoder, centres: Tensor) -> None:
        self._encoder, self._centres, self._vectors = encoder, centres, dict[str, Tensor]()

    def read(self, texts: Sequence[str]) -> None:
        """Encode the texts' sentences, which is far quicker for many at once."""
        new = sorted({part.strip() for text in texts for part in sentences(text)} - self._vectors.keys())
        self._vectors.update(zip(new, self._encoder.text_vectors(new), strict=True))

    def done(self, text: str, acts: Sequence[int]) -> Counter[int]:
        """Count the sentences that do each of these acts, in a text that has been read."""
        centres = self._centres[list(acts)]
        nearest = [(centres @ self._vectors[part.strip()]).max(0) for part in sentences(text)]
        return Counter(acts[place] for cosine, place in nearest if cosine >= SAME_INTENT)

    def score(self, asked: Sequence[Sequence[int]], samples: Sequence[Sequence[str]]) -> dict[str, float]:
        self.read([text for texts in samples for text in texts])
        cases = [
            (acts, self.done(text, acts))
            for acts, texts in zip(asked, samples, strict=True)
            for text in texts
        ]
        times = [done[act] for acts, done in cases for act in acts]
        return {"acts done": fmean(n > 0 for n in times), "twice": fmean(n > 1 for n in times)}


def learn_acts(contest: Contest, library: Library) -> tuple[list[Said], Tensor]:
    """Cut the contest's lessons to their reusable sentences, with acts. Give those and the acts' vectors."""
    intents, said, lessons, done = Intents(library), [], {}, []
    replies = {past.example.id: reply for past, reply in zip(library.past, library.replies, strict=True)}
    for row, (example, _, pair) in enumerate(zip(*contest.taught, strict=True)):
        if reusable := [each for each in replies[example.id].sentences if each.needs == frozenset()]:
            text = " ".join(each.text for each in reusable)
            said.append([(intents.of[each.row], each.text) for each in reusable if each.row in intents.of])
            lessons[row] = pair._replace(reply=contest.vocabulary.encode(text), tone=tone_of(text))
            done.append(intents.centres[intents.done_by(reusable)[:MAX_INTENTS]])
    contest.taught = contest.taught.only(list(lessons))._replace(
        pairs=with_intents(list(lessons.values()), done, WIDTH)
    )
    return said, intents.centres


def main() -> None:
    options = command_line(__doc__, conversations=500, seconds=30, variants=VARIANTS).parse_args()
    taught, apart = cut_history(options)
    contest = Contest(taught, apart, options.work)
    library = Library(contest.encoding.encoder, options.work)
    library.update(taught, (), (), lambda _: None)
    said, centres = learn_acts(contest, library)
    judge, known = (
        Judge(contest.encoding.encoder, centres),
        sorted({act for reply in said for act, _ in reply}),
    )
    judge.read(contest.apart.replies)
    asked = [list(judge.done(reply, known))[:MAX_INTENTS] for reply in contest.apart.replies]
    contest.apart = contest.apart.only([at for at, acts in enumerate(asked) if acts])
    asked, templates = list(filter(None, asked)), Templates(said)
    told = with_intents(contest.apart.pairs, [centres[acts] for acts in asked], WIDTH)
    intents = torch.stack([pair.intents for pair in told])
    # The tone must suit the acts, and the real reply's own would be a hint.
    tones = torch.tensor([tone_of(templates.write(acts, 0)) for acts in asked])

    def by_counts(learn: Callable[[], Templates]) -> Run:
        started, method = time.process_time(), learn()
        effort = {"seconds": time.process_time() - started}
        return [[method.write(acts, attempt) for attempt in range(3)] for acts in asked], effort

    def by_network(name: str, seed: int) -> Run:
        network, effort = contest.trained(name, VARIANTS[name], options.seconds, seed)
        return contest.samples(Steered(network, intents), tones, MAX_TOKENS), {"seconds": effort["seconds"]}

    methods: dict[str, Callable[[int], Run]] = {
        "Templates": lambda _: by_counts(partial(Templates, said)),
        "Class-based n-grams": lambda seed: by_counts(partial(ClassNgrams, said, seed)),
    } | {name: partial(by_network, name) for name in options.only}
    table, written = {}, {"Real reply": contest.apart.replies}
    for name, method in methods.items():
        runs = list(map(method, range(options.seeds)))
        written[name] = [texts[0] for texts in runs[0][0]]
        table[name] = summary(
            [
                judge.score(asked, samples) | {"typing saved": contest.typing_saved(samples)} | effort
                for samples, effort in runs
            ]
        )
    print(f"{len(known)} acts; {len(asked)} replies, with {fmean(map(len, asked)):.1f} acts each\n")
    print_table(table)
    save_side_by_side(written, options.work / "acts.jsonl")


if __name__ == "__main__":
    main()
