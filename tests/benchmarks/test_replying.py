import math

import pytest
import torch

from benchmarks.networks import decoding
from benchmarks.networks.replying.variants import VARIANTS, WordLoss, cross_entropy
from benchmarks.networks.runs import repeated, train_or_load
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import END, Vocabulary
from engine.text.tone import word_polarity
from engine.training.loop import Plan, fit
from engine.training.writing import Loss, Pair, log_probabilities, make_batches

VOCABULARY = Vocabulary("<pad> <start> <end> <unknown> bag seat sorry great".split())
BAG, SEAT, SORRY, GREAT = range(4, 8)
CONFIG = Config(len(VOCABULARY), embedding=8, context=8, answer=16, hidden=24, sentence_vector=2, dropout=0)
PAIRS = [
    Pair(context, torch.zeros(2), tone, [opening, context[-1]])
    for context in ([BAG], [BAG, SEAT])
    for tone, opening in ((-1.0, SORRY), (1.0, GREAT))
]
(BATCH,) = make_batches(PAIRS, torch.device("cpu"))


@pytest.mark.parametrize("name", VARIANTS)
def test_each_variant_learns_the_topic_and_only_lft_the_tone(name):
    torch.manual_seed(0)
    network = VARIANTS[name].network(CONFIG)
    loss = VARIANTS[name].loss(network, VOCABULARY)
    fit(network, [BATCH], loss, Plan(60, 0.03, math.inf), lambda *_: None)
    for context in ([BAG], [BAG, SEAT]):
        conditions = network.condition(torch.tensor([context]), torch.zeros(1, 2), torch.tensor([-1.0, 1.0]))
        apology, cheer = decoding.greedy(network, conditions, torch.zeros(len(VOCABULARY)))
        assert apology[1:] == cheer[1:] == [context[-1], END]
        assert (apology[0], cheer[0]) == (SORRY, GREAT) if "LFT" in name else apology == cheer


@pytest.mark.parametrize("name", ["Seq2Seq", "Seq2Seq with attention"])
def test_decoding_word_by_word_gives_the_probabilities_of_training(name):
    torch.manual_seed(0)
    network = VARIANTS[name].network(CONFIG).eval()
    conditions = network.condition(BATCH.context, BATCH.vector, BATCH.tone)
    state = network.first_state(conditions)
    for token, whole in zip(BATCH.reply.T, log_probabilities(network, BATCH).unbind(1), strict=False):
        state = network.step(token, state)
        torch.testing.assert_close(network.logits(conditions, state[0]).log_softmax(1), whole)


def test_equation_7_5_adds_the_error_in_each_words_own_polarity():
    network = NewGCA(CONFIG).eval()
    polarity = torch.tensor([word_polarity(piece) for piece in VOCABULARY.pieces])
    error = (log_probabilities(network, BATCH).exp() @ polarity - polarity[BATCH.reply[:, 1:]]).abs().mean()
    added = WordLoss(network, VOCABULARY)(BATCH) - cross_entropy(network, VOCABULARY)(BATCH)
    torch.testing.assert_close(added, error)
    assert not WordLoss(network, VOCABULARY)(BATCH).isclose(Loss(network, VOCABULARY)(BATCH))


def test_steps_are_spread_evenly_over_the_batches():
    steps = repeated("abc", 7)
    assert sorted(map(steps.count, "abc")) == [2, 2, 3]


def test_a_second_run_loads_what_the_first_trained(tmp_path):
    first, second, path = torch.nn.Linear(2, 2), torch.nn.Linear(2, 2), tmp_path / "work" / "weights.pt"
    train_or_load(first, path, lambda: {"seconds": 3.0})
    assert train_or_load(second, path, lambda: pytest.fail("trained twice")) == {"seconds": 3.0}
    assert second.weight.equal(first.weight)
