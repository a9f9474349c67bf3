from itertools import count, cycle
from pathlib import Path

import pytest
import torch

import engine
from engine.networks.encoder_files import encoder_folder
from engine.networks.newgca import Config, NewGCA
from engine.records import Conversation, Example, Message

ASSETS = Path(__file__).parents[2] / "assets"
NAMES = ["Ines Duarte", "Koji Mori", "Lars Eklund", "Mona Saleh", "Piet Bakker", "Zofia Nowak", "Tariq Aziz"]
# A made-up shop: the ways in which its team answers, and the questions that get those answers.
SHOP = {
    (
        "Hi {}, I'm sorry for the wait. Could you send me your order number?",
        "Sorry about the delay, {}. Could you send me your order number? I will take a look.",
        "Hi {}, thanks for getting in touch. Parcels take up to ten days. Do check the tracking page.",
    ): (
        "Where is my order?",
        "My order still hasn't arrived.",
        "It has been two weeks and no parcel has arrived.",
    ),
    (
        "Hi {}, you can choose a new password with the reset link on the sign-in page.",
        "Hi {}, I'm sorry about that. Please clear your cookies and try the reset link again.",
    ): (
        "I forgot my password.",
        "I can't log in to my account.",
        "My password does not work and I can't log in.",
    ),
    (
        "Hi {}, I'm so sorry about the damage. Could you send me a photo?",
        "Oh no, {}! Repairs are free for two years. Please fill in the form on the warranty page.",
    ): ("My tent pole snapped.", "The zip on my new tent is broken.", "The stove arrived broken."),
    ("Hi {}, exchanges are free. Print the label from your orders page. Have a great day!",): (
        "Can I exchange my boots for a bigger size?",
        "The jacket is too small, can I exchange it?",
        "How do exchanges work?",
    ),
    ("Hi {}, use the Unsubscribe link at the foot of any newsletter.",): (
        "Please stop sending me the newsletter.",
        "How do I get off your newsletter?",
        "I get too many marketing mails.",
    ),
    (
        "Thank you so much, {}! We love to hear that. Have a great day!",
        "You're welcome, {}! Enjoy your trip.",
    ): (
        "I love my new tent, thank you!",
        "The boots are wonderful.",
        "That fixed it, thanks!",
    ),
}


@pytest.fixture(scope="session")
def starter():
    return ASSETS / "starter"


@pytest.fixture(scope="session")
def history(pair):
    """Each answer to each of its questions, four times over."""
    names = cycle(NAMES)
    rows = [
        (q, a) for _ in range(4) for answers, questions in SHOP.items() for a in answers for q in questions
    ]
    return [
        pair(question, answer.format((name := next(names)).split()[0]), name) for question, answer in rows
    ]


@pytest.fixture(scope="session")
def shop(starter, history):
    """The shop's engine. Tests that change the library make their own."""
    desk = engine.Engine(starter, device="cpu")
    desk.update_library(history)
    return desk


@pytest.fixture
def desk(starter):
    return engine.Engine(starter, device="cpu")


@pytest.fixture(scope="session")
def ask():
    def conversation(*texts, name="", **more):
        roles = ["user", "assistant"] * len(texts)
        return Conversation(tuple(map(Message, roles, texts)), name, **more)

    return conversation


@pytest.fixture(scope="session")
def pair(ask):
    """Each example is to a new customer, unless it gives the address."""
    numbers = count()

    def example(question, reply, name="", email="", agent="", **more):
        key = str(next(numbers))
        asked = ask(question, name=name, customer_email=email or f"{key}@example.com", agent=agent)
        return Example(key, key, asked, reply, **more)

    return example


@pytest.fixture(scope="session")
def habit(pair):
    """The same answer to four customers, which makes it the team's own."""
    return lambda question, reply, **more: [pair(question, reply, name, **more) for name in NAMES[:4]]


@pytest.fixture(scope="session")
def cards(ask):
    def texts(desk, asked, tone=None, **more):
        ticket = ask(asked, **more) if isinstance(asked, str) else asked
        return [item.text for item in desk.suggest(ticket, tone).items]

    return texts


@pytest.fixture
def real_encoder(monkeypatch):
    """The default encoder, which `.ci/run` downloads."""
    monkeypatch.delenv("SUGGEST_ENCODER")
    if not encoder_folder():
        pytest.skip("needs the sentence encoder: run suggest-app once")


@pytest.fixture(params=["as this machine has", "without bfloat16"])
def precision(request, monkeypatch):
    if request.param == "without bfloat16":
        monkeypatch.setattr("engine.networks.hardware.fast_dtype", lambda _: torch.float32)


@pytest.fixture
def network():
    torch.manual_seed(0)
    return NewGCA(
        Config(vocabulary=12, embedding=8, context=6, answer=10, hidden=16, sentence_vector=4)
    ).eval()


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory, history):
    """A real, untrained BERT, small enough to train in a test."""
    pytest.importorskip("transformers")
    from tokenizers.implementations import BertWordPieceTokenizer
    from tokenizers.processors import BertProcessing
    from transformers import BertConfig, BertModel

    folder, tokenizer = tmp_path_factory.mktemp("encoder"), BertWordPieceTokenizer()
    texts = [text for example in history for text in (example.reply, example.context.messages[-1].content)]
    tokenizer.train_from_iterator(texts, vocab_size=1500, show_progress=False)
    tokenizer.post_processor = BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.save(str(folder / "tokenizer.json"))
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=1500, **sizes)).save_pretrained(folder)
    return folder
