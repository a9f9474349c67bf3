import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from engine.evaluation import rouge, saved
from engine.library.corpus import Corpus
from engine.networks.vocabulary import UNKNOWN, Vocabulary
from engine.privacy.names import given_name, split_greeting
from engine.privacy.slots import fill, slot_values
from engine.records import EngineError
from engine.text.language import language_of
from engine.text.tokens import identity, sentences, tokens
from engine.text.tone import polarity, tone_of
from engine.training.warm_start import fit_vectors, read_vectors

PROSE = st.text("abI'. ,!?\n{}@/:é😀1", max_size=60) | st.text()


@given(PROSE)
def test_tokens_and_sentences_join_back_exactly(text):
    assert "".join(tokens(text)) == text == "".join(sentences(text))


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126)))
def test_any_ascii_text_is_spelled_without_the_unknown_token(text):
    vocabulary = Vocabulary.fit(["We're sorry.", "We're sorry!"])
    assert UNKNOWN not in vocabulary.encode(text)
    assert vocabulary.decode(vocabulary.encode(text)) == text


@given(PROSE)
def test_sentiment_stays_in_range(text):
    assert all(-1 <= measure(text) <= 1 for measure in (tone_of, polarity))


@pytest.mark.parametrize(
    ("written", "clean"),
    [
        ("@c123 Glad to help! *AJZ", "Glad to help!"),
        ("@9 Try this &gt; that /MU https://t.co/a", "Try this > that {link}"),
        ("@9 We're sorry. We will gladly... 1/2", "We're sorry."),
        ("@9 We will gladly... 1/2 @9 ...refund you. 2/2 ^Ann", "We will gladly refund you."),
        ("@9 refund you. Safe travels! ^Ann 2/2", "Safe travels!"),
        ("Boots are 1/2 price today.", "Boots are 1/2 price today."),
        ("Hi,\n\nIt is on its way.\n\nKind regards,\nAnn Lee\nSupport", "Hi,\n\nIt is on its way."),
        ("@9 Do let us know. Mike", "Do let us know."),
        ("1/2 a tablet is enough.", "1/2 a tablet is enough."),
        ("It contains:\n- Milk\n- Peanuts", "It contains:\n- Milk\n- Peanuts"),
        ("It is on its way.\nThanks", "It is on its way.\nThanks"),
    ],
)
def test_handles_sign_offs_and_broken_parts_are_removed(ask, written, clean):
    assert Corpus().as_reusable(written, ask("Help")) == clean


@pytest.mark.parametrize(
    ("text", "said", "name", "filled"),
    [
        ("Hi {customer_name}, hello.", "", "Ada Byron", "Hi Ada, hello."),
        ("Hi {customer_name}, hello.", "", "Byron, Ada", "Hi Ada, hello."),
        ("Hi {customer_name}, hello.", "", "ada@example.com", "Hi, hello."),
        ("Hi {customer_name}, hello.", "My name is Ada.", "", "Hi Ada, hello."),
        ("{customer_name}, we can help.", "", "", "We can help."),
        ("Sorry, {customer_name}. Try again.", "", "", "Sorry. Try again."),
        ("Dear {customer_name},", "", "", "Hello,"),
        ("{order_number} has shipped.", "Where is order #88213?", "", "88213 has shipped."),
        ("{order_number} has shipped.", "Order 88213 and order 88214", "", "{order_number} has shipped."),
        ("Your order {order_number} has shipped.", "", "", "Your order has shipped."),
        ("{order_number} is cancelled.", "Keep order 55512, not 88231.", "", "{order_number} is cancelled."),
        ("We refunded {amount}.", "I paid $40", "", "We refunded {amount}."),
    ],
)
def test_slots_are_filled_dropped_or_left_visible(ask, text, said, name, filled):
    assert fill(text, slot_values(ask(said, name=name))) == filled


def test_tone_corrects_pattern_for_support_language():
    rising = [
        "We are so very sorry, please accept our sincere apologies.",
        "Our sincere apologies.",
        "Sorry about that.",
        "Send a direct message to the right team.",
        "Glad to help.",
        "That's wonderful, have a great day!",
    ]
    tones = [tone_of(text) for text in rising]
    assert tones == sorted(set(tones))
    assert (tones[0], tones[3]) == (-1, 0)
    assert polarity("Our sincere apologies.") == 0.5
    assert tone_of("That isn't good.") < 0


@pytest.mark.parametrize(
    ("sender", "given"),
    [
        *((name, "Odile") for name in ("Odile Roux, PhD", "Roux, Odile", "Dr. Odile Roux", "ROUX Odile")),
        *(
            (name, "")
            for name in ("Mrs Roux", "Harbour Hotels, Inc", "Accounts Payable", "odile_77", "O. Roux")
        ),
    ],
)
def test_only_a_persons_given_name_is_greeted(sender, given):
    assert given_name(sender) == given


def test_there_belongs_to_a_greeting_only_when_it_ends_one():
    assert split_greeting("Hello, there. It left.") == ("Hello, there", "It left.")
    assert split_greeting("Hello, there is a delay.") == ("Hello", "there is a delay.")


def test_identity_ignores_only_what_does_not_change_the_meaning():
    assert identity("Students get 10% off, {customer_name}!") == identity("students get 10% off")
    assert len(set(map(identity, ["Get $10 off", "Get 10% off", "Get €10 off", "Get 1.0% off"]))) == 4


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("my order never came lol", "en"),
        ("Meine Bestellung ist nicht angekommen.", "de"),
        ("Non riesco più a scaricare la posta.", "it"),
        ("我的包裹在哪里？", "zh"),
        ("Rodriguez Domingo", ""),
        ("ok 12345", ""),
    ],
)
def test_a_language_is_told_or_left_open(text, language):
    assert language_of(text) == language


def test_measures():
    assert saved("we are sorry", "We are very sorry!") == 0.75
    assert saved("a b c d e", "f") == 0
    assert rouge("a b c", "a b c") == 1


def test_glove_puts_words_that_keep_the_same_company_together():
    torch.manual_seed(0)
    texts = [[4, pet, 5] for pet in (6, 7)] * 40 + [[8, tool, 9] for tool in (10, 11)] * 40
    vectors = torch.nn.functional.normalize(fit_vectors(texts, 12, 8), dim=1)
    assert vectors[6] @ vectors[7] > vectors[6] @ vectors[10] + 0.2


def test_a_glove_file_is_read_or_refused(tmp_path):
    vocabulary, path = Vocabulary([" Tent", " pole", " zzz"]), tmp_path / "glove.txt"
    path.write_bytes(b"\xef\xbb\xbftent 1 2\r\nother 0 0\r\npole 3 4\r\n")
    assert read_vectors(path, vocabulary, 3).tolist() == [[1, 2, 0], [3, 4, 0], [0, 0, 0]]
    path.write_text("tent one two")
    with pytest.raises(EngineError, match="not a readable GloVe file"):
        read_vectors(path, vocabulary, 3)
