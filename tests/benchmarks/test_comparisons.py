import math
from functools import partial

import numpy as np
import pytest
import torch

from benchmarks.networks import decoding
from benchmarks.networks.replying import acts, articles, conversations
from benchmarks.networks.replying.adversuc import Shown, adversuc
from benchmarks.networks.replying.tone import Fusion, LanguageModel, PoliteRL
from benchmarks.networks.replying.variants import PlainNewGCA, cross_entropy
from engine.networks.newgca import Config, NewGCA
from engine.networks.vocabulary import END, Vocabulary
from engine.networks.word_vectors import WordVectors
from engine.records import Conversation, Example, Message
from engine.training.loop import Plan, fit
from engine.training.writing import Pair, log_probabilities, make_batches

VOCABULARY = Vocabulary(["<pad>", "<start>", "<end>", "<unknown>", " bag", " seat", " sorry", " great"])
BAG, SEAT, SORRY, GREAT = range(4, 8)
CONFIG = Config(len(VOCABULARY), embedding=8, context=8, answer=16, hidden=24, sentence_vector=2, dropout=0)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def batch_of(pairs):
    (batch,) = make_batches(pairs, torch.device("cpu"))
    return batch


def taught(network, batch, loss=cross_entropy):
    fit(network, [batch], loss(network, VOCABULARY), Plan(40, 0.03, math.inf), lambda *_: None)
    return network


def conditions(network, batch):
    return network.condition(batch.context, batch.vector, batch.tone)


def writes_each_reply(network, batch):
    written = decoding.greedy(network, conditions(network, batch), torch.zeros(len(VOCABULARY)))
    return written == batch.reply[:, 1:].tolist()


def word_by_word(network, batch):
    told = conditions(network, batch)
    state, chances = network.first_state(told), []
    for token in batch.reply.T[:-1]:
        state = network.step(token, state)
        chances.append(network.logits(told, state[0]).softmax(1))
    return torch.stack(chances, dim=1)


def chat(*texts, reply):
    messages = [Message(("user", "assistant")[at % 2], text) for at, text in enumerate(texts)]
    example = Example("", "", Conversation(tuple(messages)), "")
    return conversations.with_turns(example, Pair([GREAT], torch.zeros(2), 0.0, [reply]), VOCABULARY)


@pytest.mark.parametrize("name", conversations.VARIANTS)
def test_only_hred_reads_the_words_of_earlier_turns_and_their_order(name):
    pairs = [chat(first, "sorry", second, reply=BAG) for first, second in (("bag", "seat"), ("seat", "bag"))]
    one, swapped = conditions(conversations.VARIANTS[name].network(CONFIG).eval(), batch_of(pairs))
    assert one.allclose(swapped, atol=1e-6) != ("HRED" in name)


@pytest.mark.parametrize("name", conversations.VARIANTS)
def test_a_conversation_is_read_alike_in_any_batch_and_only_the_product_uses_the_vector(name):
    network, short = conversations.VARIANTS[name].network(CONFIG).eval(), chat("bag", reply=BAG)
    alone, both = batch_of([short]), batch_of([short, chat("a", "seat", "b", reply=SEAT)])
    read = conditions(network, alone)
    torch.testing.assert_close(conditions(network, both)[both.reply[:, 1] == BAG], read)
    assert conditions(network, alone._replace(vector=torch.ones(1, 2))).equal(read) != ("product" in name)


ARTICLES = batch_of(
    [Pair([BAG], torch.tensor([0.0, 0, side, -side]), 0.0, [word]) for side, word in ((1, BAG), (-1, SEAT))]
    * 4
)


@pytest.mark.parametrize("name", articles.VARIANTS)
def test_the_reply_follows_the_article_when_there_is_one(name):
    network = taught(articles.VARIANTS[name].network(CONFIG), ARTICLES)
    assert writes_each_reply(network, ARTICLES) == (name != "No article")


def test_the_recall_gate_decodes_as_it_trains_and_is_the_articles_only_way_in():
    network, other = articles.RecallGate(CONFIG).eval(), ARTICLES._replace(vector=-ARTICLES.vector)
    torch.testing.assert_close(word_by_word(network, ARTICLES), log_probabilities(network, ARTICLES).exp())
    assert not log_probabilities(network, ARTICLES).allclose(log_probabilities(network, other))
    network.from_word.bias.data[-CONFIG.answer :] = -100
    torch.testing.assert_close(log_probabilities(network, ARTICLES), log_probabilities(network, other))


def test_a_link_names_its_page_in_any_language():
    text = "See https://help.example/en/kb/junk#w_train and https://help.example/kb/junk/?a=1."
    assert articles.linked_pages(text) == ["junk", "junk"]


MOODS = batch_of(
    [Pair([topic], torch.zeros(2), 0.0, [mood]) for topic in (BAG, SEAT) for mood in (SORRY, GREAT)] * 4
)


def test_fusion_mixes_the_chances_of_a_replier_and_of_a_model_that_ignores_the_question():
    replier, language_model = NewGCA(CONFIG).eval(), LanguageModel(CONFIG).eval()
    own, general = word_by_word(replier, MOODS), word_by_word(language_model, MOODS)
    torch.testing.assert_close(general[:, 0], general[:1, 0].expand(len(general), -1))
    fused = word_by_word(Fusion(replier, language_model, 0.8), MOODS)
    torch.testing.assert_close(fused, 0.2 * own + 0.8 * general)


@pytest.mark.parametrize(("tone", "word"), [(-0.8, SORRY), (0.8, GREAT)])
def test_polite_rl_favours_the_rewarded_tone_where_the_data_has_both_equally(tone, word):
    network = taught(PlainNewGCA(CONFIG), MOODS)
    taught(network, MOODS, partial(PoliteRL, tone=tone, weight=2))
    chances = word_by_word(network, MOODS)
    assert chances[:, 0, word].min() > 0.7
    assert chances[:, 1, END].min() > 0.7


def test_adversuc_is_nought_for_a_giveaway_and_a_half_for_noise_or_a_copy():
    first, second = (
        Shown(rows, np.arange(300)) for rows in np.random.default_rng(0).normal(size=(2, 300, 200))
    )
    assert (
        adversuc(
            first._replace(features=first.features + 1), second._replace(features=second.features - 1), 0
        )
        == 0
    )
    assert adversuc(first, second, 0) == pytest.approx(
        0.5, abs=0.07
    )  # scored on what it saw, it would be 0.2
    assert adversuc(first, first, 0) == 0.5


SAID = [
    [(7, "Sorry."), (2, "Please send us your bag tag today.")],
    [(7, "Sorry."), (2, "Kindly do send us your bag tag now.")],
    [(7, "So sorry."), (5, "We will send us your bag tag home.")],
]


def test_templates_take_the_commonest_wording_first_and_the_teams_order():
    templates = acts.Templates(SAID)
    assert templates.write([2, 7], 0) == "Sorry. Please send us your bag tag today."
    assert templates.write([7], 1) == templates.write([7], 2) == "So sorry."


def test_class_ngrams_recombine_the_sentences_of_one_act_and_no_other():
    ngrams = acts.ClassNgrams(SAID, seed=0)
    assert {ngrams.write([2], 0) for _ in range(50)} == {
        f"{start} send us your bag tag {end}."
        for start in ("Please", "Kindly do")
        for end in ("today", "now")
    }


@pytest.mark.parametrize("name", acts.VARIANTS)
def test_steered_networks_decode_as_they_train_and_only_sc_lstm_uses_its_acts_up(name):
    network = acts.VARIANTS[name].network(CONFIG).eval()
    intents = torch.randn(len(MOODS.tone), 3, 2) * torch.tensor([[1], [1], [0]])
    outputs, left = network.steered(conditions(network, MOODS), intents, MOODS.reply[:, :-1])
    torch.testing.assert_close(
        word_by_word(acts.Steered(network, intents), MOODS), network.score(outputs).softmax(2)
    )
    assert (left[:, 1, :2] < left[:, 0, :2]).all() if "SC-LSTM" in name else (left[..., :2] == 1).all()
    assert not left[..., 2].any()


def test_the_judge_counts_acts_that_are_missing_or_repeated():
    encoder = WordVectors()
    judge = acts.Judge(encoder, encoder.text_vectors(["Sorry.", "Your refund is coming.", "Goodbye."]))
    written = "Sorry. Your refund is coming. So sorry! Penguins swim."
    assert judge.score([[0, 1, 2]], [[written]]) == pytest.approx({"acts done": 2 / 3, "twice": 1 / 3})
