from itertools import product

import pytest
import torch

from benchmarks.networks import decoding
from engine.networks import hardware
from engine.networks.hardware import pick_device
from engine.networks.newgca import tone_label
from engine.networks.vocabulary import END, PAD, START, UNKNOWN
from engine.records import EngineError
from engine.training.writing import Pair, log_probabilities, make_batches, running_polarity

PAIRS = [
    Pair([4, 5, 6], torch.tensor([0.5, -0.5, 0.5, 0.5]), -0.7, [7, 8, 9, 10]),
    Pair([11], torch.zeros(4), 0.4, [5, 5]),
    Pair([6, 7, 8, 9, 4], torch.tensor([1.0, 0, 0, 0]), 1.0, [11, 4, 6]),
]
BIAS = torch.zeros(12).index_fill(0, torch.tensor([PAD, START, UNKNOWN]), -torch.inf)

pytestmark = pytest.mark.usefixtures("no_gradients")


@pytest.fixture
def no_gradients():
    with torch.no_grad():
        yield


def naive_next_word(network, pair, answer):
    """NewGCA as published: read both texts from their start, join the results, and apply two dense layers."""
    context = network.context_lstm(network.embedding(torch.tensor(pair.context)))[0][-1]
    so_far = network.answer_lstm(network.embedding(torch.tensor([START, *answer])))[0][-1]
    joined = torch.cat([context, 4 * pair.vector, tone_label(torch.tensor([pair.tone]))[0], so_far])
    first_layer = torch.cat([network.from_context.weight, network.from_answer.weight], dim=1)
    hidden = (first_layer @ joined + network.from_context.bias).relu()
    return (network.embedding.weight @ network.to_embedding(hidden) + network.output_bias).log_softmax(0)


def naive_likelihood(network, pair, reply, bias=0):
    steps = [(naive_next_word(network, pair, reply[:at]) + bias).log_softmax(0) for at in range(len(reply))]
    return sum(step[token] for step, token in zip(steps, reply, strict=True))


def conditions(network, pairs):
    each = [
        network.condition(torch.tensor([p.context]), p.vector[None], torch.tensor([p.tone])) for p in pairs
    ]
    return torch.cat(each)


def test_whole_reply_training_gives_the_word_by_word_probabilities(network):
    (batch,) = make_batches(PAIRS, torch.device("cpu"))
    whole = log_probabilities(network, batch)
    for row, pair in enumerate(sorted(PAIRS, key=lambda pair: len(pair.reply))):
        for at in range(len(pair.reply) + 1):
            torch.testing.assert_close(whole[row, at], naive_next_word(network, pair, pair.reply[:at]))


def test_cached_decoding_gives_the_word_by_word_probabilities(network):
    for pair, condition in zip(PAIRS, conditions(network, PAIRS), strict=True):
        state = network.first_state(condition[None])
        for at, token in enumerate([START, *pair.reply]):
            state = network.step(torch.tensor([token]), state)
            cached = network.logits(condition, state[0])[0].log_softmax(0)
            torch.testing.assert_close(cached, naive_next_word(network, pair, pair.reply[:at]))


def test_batched_greedy_decoding_writes_what_the_naive_network_would(network):
    network.embedding.weight.mul_(30)
    for pair, written in zip(
        PAIRS, decoding.greedy(network, conditions(network, PAIRS), BIAS, 8), strict=True
    ):
        naive = []
        while len(naive) < 8 and END not in naive:
            naive.append(int((naive_next_word(network, pair, naive) + BIAS).argmax()))
        assert written == naive


def test_a_wide_beam_finds_the_likeliest_replies(network):
    words = range(4, 12)
    every_reply = [[END], *map(list, product(words, [*words, END]))]
    for pair, found in zip(
        PAIRS, decoding.beam(network, conditions(network, PAIRS), BIAS, 9, 2), strict=True
    ):
        assert (
            found == sorted(every_reply, key=lambda reply: -naive_likelihood(network, pair, reply, BIAS))[:9]
        )


def test_sampling_follows_the_distribution_and_its_seed(network):
    network.embedding.weight.mul_(10)
    many = conditions(network, PAIRS[:1]).expand(4000, -1)
    first, again = (
        decoding.sample(network, many, BIAS, torch.Generator().manual_seed(1), 1.0, 1) for _ in "12"
    )
    shares = torch.tensor(first).flatten().bincount(minlength=12) / 4000
    torch.testing.assert_close(
        shares, (naive_next_word(network, PAIRS[0], []) + BIAS).softmax(0), atol=0.03, rtol=0
    )
    assert first == again
    assert shares[[PAD, START, UNKNOWN]].sum() == 0


def test_running_polarity_averages_the_words_that_carry_sentiment():
    words = torch.tensor([[[0.0, 0], [0.8, 1], [0, 0], [-0.4, 1]]])
    torch.testing.assert_close(running_polarity(words), torch.tensor([[0, 0.8, 0.8, 0.2]]))


@pytest.mark.parametrize(
    ("cuda", "mps", "expected"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")]
)
def test_auto_prefers_cuda_then_mps(monkeypatch, cuda, mps, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    monkeypatch.setattr(hardware, "_fault", lambda _: "")
    assert pick_device("auto").type == expected
    if not cuda:
        with pytest.raises(EngineError, match="no cuda device"):
            pick_device("cuda")


def test_a_graphics_card_that_cannot_compute_is_passed_over(monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(hardware, "_fault", lambda name: "no kernel image" * (name != "cpu"))
    assert pick_device("auto").type == "cpu"
    assert "no kernel image" in hardware.device_notice("auto") and not hardware.device_notice("cpu")
    with pytest.raises(EngineError, match="no kernel image"):
        pick_device("cuda")
