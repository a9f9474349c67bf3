"""python -m benchmarks.networks.replying.tone DESK WORK

Compares Niu and Bansal's (2018) three ways to reach a tone. Fusion and Polite-RL need a network for each
tone, so they spend half of their time on a NewGCA without a label, and share the rest between copies of it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean

import torch
from torch import Tensor
from torch.nn import functional as F

from benchmarks.networks import decoding
from benchmarks.networks.replying.contest import PLAN, Contest, Replier, command_line, cut_history
from benchmarks.networks.replying.variants import DEFAULT, VARIANTS, PlainNewGCA, cross_entropy
from benchmarks.networks.reporting import print_table, summary
from engine.networks.newgca import NewGCA, State
from engine.networks.vocabulary import END, PAD, START, Vocabulary
from engine.text.tone import tone_of
from engine.training.train import FINE_TUNING_PACE
from engine.training.writing import Batch, log_probabilities, padded

TONES = (-0.8, 0.0, 0.8)
FINE_TUNING = replace(PLAN, rate=PLAN.rate * FINE_TUNING_PACE)
FUSION_WEIGHTS = (0.5, 0.8)  # the language model's share
REWARD_WEIGHTS = (0.5, 2.0)  # beside the cross-entropy
SAMPLED_ROWS = 16  # of a batch: sampling for all would leave time for few steps


def nearest_tone(tone: float) -> float:
    return min(TONES, key=lambda each: abs(each - tone))


class LanguageModel(NewGCA):
    """NewGCA told nothing of the question or the tone."""

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return self.from_context.bias.expand(len(tone), -1)


class Fusion:
    """Writes by a weighted mean of two networks' chances. Their conditions and states lie side by side."""

    def __init__(self, replier: NewGCA, language_model: NewGCA, weight: float) -> None:
        self.parts, self.shares = (replier, language_model), (1 - weight, weight)

    def condition(self, context: Tensor, sentence_vector: Tensor, tone: Tensor) -> Tensor:
        return torch.cat([part.condition(context, sentence_vector, tone) for part in self.parts], dim=1)

    def first_state(self, conditions: Tensor) -> State:
        return _side_by_side([part.first_state(conditions) for part in self.parts])

    def step(self, token: Tensor, state: State) -> State:
        halves = zip(self.parts, state[0].chunk(2, dim=1), state[1].chunk(2, dim=1), strict=True)
        return _side_by_side([part.step(token, (output, cell)) for part, output, cell in halves])

    def logits(self, condition: Tensor, answer_states: Tensor) -> Tensor:
        halves = zip(self.parts, condition.chunk(2, dim=1), answer_states.chunk(2, dim=1), strict=True)
        first, second = (part.logits(*inputs).float().softmax(1) for part, *inputs in halves)
        return (self.shares[0] * first + self.shares[1] * second).log()


def _side_by_side(states: Sequence[State]) -> State:
    outputs, cells = zip(*states, strict=True)
    return torch.cat(outputs, dim=1), torch.cat(cells, dim=1)


class PoliteRL:
    """Cross-entropy, plus REINFORCE on sampled replies, which are rewarded for being near one tone."""

    def __init__(self, network: NewGCA, vocabulary: Vocabulary, tone: float, weight: float) -> None:
        self._network, self._vocabulary, self._tone, self._weight = network, vocabulary, tone, weight
        self._cross_entropy = cross_entropy(network, vocabulary)

    def __call__(self, batch: Batch) -> Tensor:
        some = Batch(*(field if field is None else field[:SAMPLED_ROWS] for field in batch))
        written = self._sample(some)
        texts = (self._vocabulary.decode(index for index in ids if index != END) for ids in written)
        rewards = torch.tensor([-abs(tone_of(text) - self._tone) for text in texts])
        replies = padded([[START, *ids] for ids in written])
        predicted = log_probabilities(self._network, some._replace(reply=replies))
        surprise = F.nll_loss(predicted.mT, replies[:, 1:], ignore_index=PAD, reduction="none").sum(1)
        reinforce = ((rewards - rewards.mean()) * surprise).mean()  # the mean reward is the baseline
        return self._cross_entropy(batch) + self._weight * reinforce

    @torch.no_grad()
    def _sample(self, batch: Batch) -> list[list[int]]:
        network = self._network.eval()
        conditions = network.condition(batch.context, batch.vector, batch.tone)
        bias = torch.zeros(len(self._vocabulary))
        written = decoding.sample(network, conditions, bias, torch.default_generator, temperature=1)
        network.train()
        return written


def score(contest: Contest, network_for: Callable[[float], Replier]) -> dict[str, float]:
    """Sample at every tone. Typing saved is at the one nearest the real reply's, as an agent would ask."""
    pairs = contest.apart.pairs
    samples = {tone: contest.samples(network_for(tone), torch.full((len(pairs),), tone)) for tone in TONES}
    written = [(text, tone) for tone in TONES for texts in samples[tone] for text in texts]
    wanted = [samples[nearest_tone(pair.tone)][at] for at, pair in enumerate(pairs)]
    return {
        "tone error": fmean(abs(tone_of(text) - tone) for text, tone in written),
        "typing saved": contest.typing_saved(wanted),
        "distinct": len(set(written)) / len(written),
    }


def compare(contest: Contest, seconds: float, seed: int) -> dict[str, dict[str, float]]:
    """Train and score every method with one seed."""
    labelled, effort = contest.trained(DEFAULT, VARIANTS[DEFAULT], seconds, seed)
    plain, shared = contest.trained("NewGCA", VARIANTS["NewGCA"], seconds / 2, seed)
    rows = {"LFT": score(contest, lambda _: labelled) | {"seconds": effort["seconds"]}}

    def copies(kind: type[NewGCA], name: str, lesson: Callable[[float], tuple]) -> tuple[dict, dict]:
        """Teach a copy of the plain network for each tone, by the loss and pairs that `lesson` gives."""
        networks, spent = {tone: kind(plain.config) for tone in TONES}, shared["seconds"]
        for tone, network in networks.items():
            network.load_state_dict(plain.state_dict())
            (loss, pairs), label = lesson(tone), f"{name}, tone {tone:+g}, seed {seed}"
            spent += contest.teach(network, label, loss, seconds / 2 / len(TONES), pairs, FINE_TUNING)[
                "seconds"
            ]
        return networks, {"seconds": spent}

    taught = contest.taught.pairs
    models, effort = copies(
        LanguageModel,
        "Language model",
        lambda tone: (cross_entropy, [pair for pair in taught if nearest_tone(pair.tone) == tone]),
    )
    for weight in FUSION_WEIGHTS:
        fused = {tone: Fusion(plain, model, weight) for tone, model in models.items()}
        rows[f"Fusion, weight {weight:g}"] = score(contest, fused.__getitem__) | effort
    for weight in REWARD_WEIGHTS:
        name = f"Polite-RL, weight {weight:g}"
        networks, effort = copies(
            PlainNewGCA,
            name,
            lambda tone, weight=weight: (partial(PoliteRL, tone=tone, weight=weight), taught),
        )
        rows[name] = score(contest, networks.__getitem__) | effort
    return rows


def main() -> None:
    options = command_line(__doc__, conversations=500, seconds=30).parse_args()
    contest = Contest(*cut_history(options), options.work)
    runs = [compare(contest, options.seconds, seed) for seed in range(options.seeds)]
    print_table({name: summary([run[name] for run in runs]) for name in runs[0]})


if __name__ == "__main__":
    main()
