import copy
from itertools import product

import pytest
import torch

from benchmarks.networks.transfer import support
from benchmarks.networks.transfer.adversarial import DESIGNS, Rewriter, contend, echoes, warm_up
from benchmarks.networks.transfer.corpus import Text, joined, read_yelp
from benchmarks.networks.transfer.discriminators import Discriminator, Shown
from benchmarks.networks.transfer.judges import Fluency, StyleClassifier, bleu
from benchmarks.networks.transfer.reading import Reader
from benchmarks.networks.transfer.retrieval import DeleteRetrieveGenerate
from engine.networks.vocabulary import END, START, UNKNOWN

DISHES = "soup pizza tea cake".split()
REVIEWS = [
    Text(f"{whose} {dish} was {verdict}.", tone)
    for whose, dish in product(["the", "our", "my", "his"], DISHES)
    for verdict, tone in (("awful", -1.0), ("lovely", 1.0))
]


@pytest.fixture(scope="module")
def reader():
    return Reader(REVIEWS)


@pytest.fixture(scope="module")
def warmed_up(reader):
    def generator(design):
        torch.manual_seed(0)
        network = design.generator(torch.randn(len(reader.vocabulary), 32) * 0.3, width=32)
        warm_up(network, reader, 150)
        return network

    return {name: generator(design) for name, design in DESIGNS.items()}


@pytest.mark.parametrize("name", DESIGNS)
def test_each_network_learns_to_turn_the_verdict_and_keep_the_dish(name, reader, warmed_up):
    generator = copy.deepcopy(warmed_up[name])
    contend(generator, reader, 10, DESIGNS[name])
    rewrite = Rewriter(generator, reader, threshold=1.0)
    for dish in DISHES:
        assert rewrite(f"our {dish} was awful.", 0.8) == f"our {dish} was lovely."
        assert rewrite(f"our {dish} was lovely.", -0.8) == f"our {dish} was awful."


@pytest.mark.parametrize("name", DESIGNS)
def test_free_running_has_the_states_of_its_own_words_and_zeros_after_them(name, reader, warmed_up):
    generator = warmed_up[name]
    conditions = Rewriter(generator, reader, 1.0).conditions("my tea was awful.", 1)
    free = generator.run_free(conditions, torch.tensor([START]), 8)
    forced = generator.read(conditions, torch.tensor([[START, *reader.encode("my tea was lovely.")]]))
    torch.testing.assert_close(free[:, :6], forced, atol=1e-4, rtol=0)
    assert not free[:, 6:].any()


def test_a_discriminator_and_the_generator_each_learn_from_their_own_loss_alone():
    torch.manual_seed(0)
    discriminator, label = Discriminator(4), torch.ones(3)
    lesson, attempt = (Shown(torch.randn(3, 5, 4, requires_grad=True), label) for _ in range(2))
    for bias, is_heeded in ((2.0, True), (-2.0, False)):
        discriminator.verdict.bias.data.fill_(bias)
        sides = [discriminator.verdict.weight, lesson.states, attempt.states]
        own, real, written = torch.autograd.grad(
            discriminator.play(lesson, attempt, 1), sides, allow_unused=True
        )
        torch.testing.assert_close(own, torch.autograd.grad(discriminator(lesson), sides[0])[0])
        assert real is None and written.any() == is_heeded


def test_markers_are_swapped_for_retrieved_ones_and_all_else_stays(reader, warmed_up):
    rewrite = DeleteRetrieveGenerate(REVIEWS, Rewriter(warmed_up["TextGAN"], reader, 1.0), threshold=1.0)
    assert rewrite("our gazpacho was awful.", 1) == "our gazpacho was lovely."
    assert rewrite("our soup was late.", 1) is None


def test_only_the_sources_own_tone_is_masked_and_a_run_gets_one_mask(reader):
    words = torch.tensor([reader.encode("lovely tea was awful awful.")])
    masked = reader.masked(words, torch.tensor([-1.0]), 1.0)
    assert reader.vocabulary.decode(masked[0]) == "lovely tea was<start>.<pad>"


def test_rare_words_come_back_in_order(reader):
    text = "the gazpacho was lovely at Zia's."
    assert reader.decode([*reader.encode(text), END], text) == text


def test_a_number_may_be_copied_but_not_made_up(reader):
    bias, ids = reader.bias(reader.encode("soup!7")), reader.vocabulary.ids
    assert bias[[ids["7"], ids[" lovely"], END]].tolist() == [0, 0, 0]
    assert bias[[ids["8"], UNKNOWN, START]].isinf().all()


def test_only_a_word_said_more_often_than_in_the_source_is_an_echo():
    assert echoes([4, 4, 5, 5, 5, 6, 6], source=[4, 4, 5]) == 2


def test_the_classifier_counts_the_texts_that_have_their_tone():
    claims = [
        Text("lovely bread", 1.0),
        Text("an awful day", -1.0),
        Text("awful soup", 1.0),
        Text("awful", -1.0),
    ]
    assert StyleClassifier(REVIEWS).agreement(claims) == 0.75


def test_bleu_ignores_how_the_corpus_spells_and_nothing_else():
    source = joined("it 's $ 5 , and i did n't mind .")
    assert bleu([source], [joined("It's $5, and I didn't mind. ")]) == pytest.approx(100)
    assert 0 < bleu([source], ["it's $5, and i did mind."]) < 80


def test_a_rewrite_that_turns_a_no_into_a_yes_has_lost_a_particular():
    asked = [("We can't refund order 4471.", -0.8)] * 2
    scores = support.scores(
        asked, [f"We're so sorry. We {verb} refund order 4471." for verb in ("can't", "can")]
    )
    assert (scores["Right kind of tone"], scores["Particulars kept"]) == ("100.0%", "50.0%")


def test_no_sentence_is_both_taught_and_scored(tmp_path):
    for name in ("negative", "positive"):
        lines = [f"{name} {number} ." for number in range(600)]
        (tmp_path / f"train.{name}.txt").write_text("\n".join(lines * 2), "utf-8")
        (tmp_path / f"test.{name}.tsv").write_text(f"{lines[0]}\tThe Opposite.\n", "utf-8")
    yelp = read_yelp(tmp_path)
    everything = [*yelp.taught, *yelp.validation, *yelp.test]
    assert len(everything) == len(set(everything)) == 1200
    assert (yelp.test[0], yelp.rewrites[0]) == (Text("negative 0.", -1), "the opposite.")


def test_fluency_is_the_models_own_perplexity_whatever_the_padding(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.WordLevel({"Tea": 0, "was": 1, "cold": 2, "<s>": 3}))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>").save_pretrained(tmp_path)
    torch.manual_seed(0)
    sizes = {"n_embd": 8, "n_layer": 1, "n_head": 1, "bos_token_id": 3, "eos_token_id": 3}
    model = GPT2LMHeadModel(GPT2Config(vocab_size=4, initializer_range=0.5, **sizes)).eval()
    model.save_pretrained(tmp_path)
    short, long = (model(ids, labels=ids).loss for ids in map(torch.tensor, ([[3, 0]], [[3, 0, 1, 2]])))
    expected = ((short + 3 * long) / 4).exp().item()
    assert Fluency(str(tmp_path)).perplexity(["tea", "tea was cold"]) == pytest.approx(expected, rel=0.03)
